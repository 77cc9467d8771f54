import gzip
import io
import sys
import tracemalloc
import unicodedata

import pytest

from minitx import InputError
from minitx.data import read_pairs
from minitx.data.pairs import read_pairs_and_header
from minitx.data.text import normalize, read_lines, read_parallel

PAIRS = [("Ja, gern", "Yes, gladly"), ("Tür", "NA")]


@pytest.fixture
def file(tmp_path):
    def write(content, name="file.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("text", ["a\n\nb\u2028c\n", "\ufeffa\r\n\r\nb\u2028c", "a\r\rb\u2028c\r"])
def test_only_line_endings_end_a_line(file, text):
    assert read_lines(file(text)) == ["a", "", "b\u2028c"]
    assert read_lines(file(gzip.compress(text.encode()), "a.gz")) == ["a", "", "b\u2028c"]


def test_text_that_is_not_utf8_names_its_line(file):
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        read_lines(file("a\nTür\n".encode("cp1252")))


def test_parallel_files_must_be_equally_long_apart_from_blank_ends(file):
    assert read_parallel(file("a\n\n\n", "de"), file("b", "en")) == [("a", "b")]
    with pytest.raises(InputError, match="has 2 lines but .* has 1"):
        read_parallel(file("a\nb\n", "de"), file("c\n", "en"))


@pytest.mark.parametrize(
    "text",
    [
        "Ja, gern\tYes, gladly\nTür\tNA\n",
        "Ja, gern;Yes, gladly\r\n\r\n;\r\nTür;NA",
        '\ufeffDE,EN\n"Ja, gern", "Yes, gladly"\nTür,NA,,\n',
        "My sentences\n\nGerman\tEnglish\nJa, gern\tYes, gladly\nTür\tNA\n",
        "Ja, gern\tYes, gladly\tCC-BY 2.0\nTür\tNA\tCC-BY 2.0\n",
        "77\tJa, gern\t1276\tYes, gladly\n78\tTür\t5\tNA\n",
        "My sentences;;\nid;de;en\n1;Ja, gern;Yes, gladly\n2;Tür;NA\n",
        "Target\tSource\nYes, gladly\tJa, gern\nNA\tTür\n",
        "Ziel;Quelle\nYes, gladly;Ja, gern\nNA;Tür\n",
        "Zieltext;Ausgangstext\nYes, gladly;Ja, gern\nNA;Tür\n",
        "译文;原文\nYes, gladly;Ja, gern\nNA;Tür\n",
        "de;en\nJa, gern;Yes, gladly\nde;en\nTür;NA\n",
        "Ja, gern\tYes, gladly\rTür\tNA\n",
        '{"de": "Ja, gern", "en": "Yes, gladly"}\r\n\r\n{"en": "NA", "de": "T\\u00fcr"}',
        '{"id": "a", "translation": {"de": "Ja, gern", "en": "Yes, gladly"}}\n'
        '{"id": "b", "translation": {"de": "Tür", "en": "NA"}}\n',
        '{"id": "a", "target": "Yes, gladly", "source": "Ja, gern"}\n'
        '{"id": "b", "target": "NA", "source": "Tür"}\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(file, text):
    assert read_pairs(file(text)) == PAIRS


@pytest.mark.parametrize(
    "names",
    [
        "Deutsch;Englisch",
        "de-DE;en_US",
        "suomi;Polski",
        "deu;cmn",
        "德语;英文",
        "English (UK);Source text",
    ],
)
def test_language_names_and_codes_are_a_header_unless_declared_otherwise(file, names):
    path = file(f"{names}\nHund;dog\n")
    assert read_pairs_and_header(path) == ([("Hund", "dog")], tuple(names.split(";")))
    assert len(read_pairs(path, header=False)) == 2


@pytest.mark.parametrize("row", ["ja;yes", "Mann;man", "Ich lerne Deutsch;English"])
def test_a_first_pair_of_ordinary_words_is_no_header(file, row):
    assert read_pairs_and_header(file(row))[1] is None


def test_numbers_can_be_the_sentences(file):
    assert read_pairs(file("1,one,\n2,two,\n")) == [("1", "one"), ("2", "two")]


def test_an_unusual_header_can_be_declared(file):
    assert read_pairs(file("Frage\tAntwort\na\tb\n"), header=True) == [("a", "b")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\tb\nc\nd\te\n", "line 2"),
        ("a,b;c\n", "commas and at semicolons"),
        ("\n", "no sentence"),
        ("x,a,b\ny,c,d\n", "at commas, the row has 3"),
        ("x\ta, b\tc\ny\td\te\n", "line 1: split at tabs, the row has 3"),
        ("1,a,b\n2,c,d\nlost\n", "line 3"),
        ("a,b\nc,d\n1,5 m,1.5 m\n", "line 3"),
        ("a|b\n", "at tabs, semicolons or commas, the row has 1"),
        ("1\ta\t2\tb\n3\tc\t4\td\n5\te\t6\tf\n?\tg\t8\th\n", "line 4"),
        ("1\ta\t2\tb\n3\tc\t4\td\n5\te\n7\tg\t8\th\n", "line 3"),
        ('"a",b\nc,d\n"5" e",f\ng,h\n', "line 3: a quote"),
        ('"a"\t"b"\n"c"\t"d"\n"5" e"\t"f"\n', "line 3: a quote"),
        ('"a, b"\tc\n"d, e"\tf\ng\th\n"i\tj\nk\tl\n', "line 4: a quote"),
        ('a,"b\nc"\nd,"e\nf,g\n', "line 3: a quote"),
        ('a,b\nKomm.,"Come.\nHund.,Dog.\nJetzt.,Now."\n', "line 2: a quote"),
        ("a\tb\nc\rd\te\n", "line 2"),
        ('{"de": "a", "en": "b"}\n{"de": "c", "en": "d"\n', "line 2: .* not a valid JSON"),
        ('{"de": "a", "en": "b"\n{"de": "c", "en": "d"}\n', "line 1: .* not a valid JSON"),
        ('{"de": "a", "en": "\\ud800"}', "line 1: .* not a valid JSON"),
        ('[{"de": "a", "en": "b"}]', "one on each line"),
        ('{"de": "a", "en": "b"}\n{"de": "c", "fr": "d"}', r"line 2: .*\['de', 'fr'\]"),
        ('{"de": "a", "en": "b"}\n{"de": "c", "en": ["d"]}', "line 2"),
        ('{"de": "a", "en": "b", "fr": "c"}', "keep just two"),
    ],
)
def test_a_broken_or_ambiguous_table_names_the_cause(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(file(text))


@pytest.mark.parametrize(
    "pairs",
    [
        [("Komm her.", '"Come here.'), ("Ein Hund.", "A dog."), ("Sofort.", 'Right now."')],
        [('"Komm', "Come"), ('her."', "here")],
        [('"Halt!"', '"Stop!"'), ('"Ja", sagte er.', '"Yes," he said.'), ('5" lang', "long")],
        [('{"a": 1}', "one"), ("{b}", "two")],
    ],
)
def test_the_quotes_of_sentences_between_tabs_are_kept(file, pairs):
    assert read_pairs(file("".join(f"{a}\t{b}\n" for a, b in pairs))) == pairs


@pytest.mark.parametrize("separator", "\t;,")
@pytest.mark.parametrize("cell", ["Dear Ann,\nyes, 1,000; no", "long, " * 25_000 + "."], ids=len)
def test_a_cell_in_quotes_may_be_long_and_hold_line_breaks(file, separator, cell):
    text = f'a{separator}b\n"{cell}"{separator}c\n'
    assert read_pairs(file(text)) == [("a", "b"), (cell, "c")]


@pytest.mark.parametrize(
    "text",
    [
        "Hi.\t嗨。\tCC-BY 2.0 (France) Attribution: tatoeba.org #538123 (CM)\n",
        "538123\tHi.\t891077\t嗨。\n",
        '{"translation": {"en": "Hi.", "zh": "嗨。"}}\n',
    ],
)
def test_reverse_swaps_the_columns_of_a_download(file, text, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    file(gzip.compress(text.encode()), "pairs.gz")
    assert read_pairs("~/pairs.gz", reverse=True) == [("嗨。", "Hi.")]


def test_a_carriage_return_inside_a_sentence_shifts_no_line(file):
    de, en = file("a\rb\nc\nd\ne\n", "de"), file("A\r\nC\r\nD\rd\r\nE\r\n", "en")
    assert read_parallel(de, en) == [("a b", "A"), ("c", "C"), ("d", "D d"), ("e", "E")]


@pytest.mark.parametrize(("name", "pack"), [("big.txt", bytes), ("big.gz", gzip.compress)])
def test_the_size_limit_holds_after_unpacking_and_takes_no_memory(file, monkeypatch, name, pack):
    monkeypatch.setattr("minitx.data.text.MAX_FILE_BYTES", 10**7)
    assert read_lines(file(pack(b"a" * 10**7), name)) == ["a" * 10**7]
    path = file(pack(b"a" * (10**7 + 1)), name)
    tracemalloc.start()
    for read in (read_pairs, lambda path: read_parallel(path, path)):
        with pytest.raises(InputError, match="limit of 10,000,000 bytes"):
            read(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**6


def test_a_pipe_is_read_only_up_to_its_limit(monkeypatch):
    monkeypatch.setattr("minitx.data.text.MAX_PIPE_BYTES", 2 * 10**6)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * 2 * 10**6)))
    assert read_lines(None) == ["a" * 2 * 10**6]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * 10**7)))
    with pytest.raises(InputError, match="standard input .* limit of 2,000,000 bytes"):
        read_lines(None)
    assert sys.stdin.buffer.tell() < 3 * 10**6


def test_a_texts_length_is_that_of_its_nfc_but_a_hopeless_one_is_not_normalised(monkeypatch):
    assert normalize(unicodedata.normalize("NFD", "ᾂ" * 5), 5, "it") == "ᾂ" * 5
    with pytest.raises(InputError, match="line 2 has 6 characters, and the limit is 5"):
        normalize("u\u0308" * 6, 5, "line 2")
    monkeypatch.setattr("minitx.data.text.unicodedata", None)
    with pytest.raises(InputError, match="60,001 characters"):
        normalize("a" + "\u0301" * 30_000 + "\u0316" * 30_000, 1000, "it")


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.jsonl", '{"id": 1, "de": "Ein Hund.", "en": ["A dog.", "A hound."]}', 1),
        ("a.jsonl", '{"de": "Ein Hund.", "translation": {"lang": "en", "text": "A dog."}}', 1),
        ("a.json", '["Ein Hund.", "A dog."]', 1),
        ("a.tsv", '"Er: ""ja"""\t"He: ""yes"""\na\tb\nc\td\ne\tf\n"Ja", so\t"Yes," so\n', 5),
    ],
)
def test_what_could_be_taken_for_other_pairs_is_refused_by_line(tmp_path, name, text, line):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"line {line}:"):
        read_pairs(tmp_path / name)


def test_a_quotation_over_several_rows_joins_none_if_a_space_follows_each_comma(tmp_path):
    rows = [("Komm her.", '"Come here.'), ("Ein Hund.", "A dog."), ("Sofort.", 'Right now."')]
    (tmp_path / "a.csv").write_text("\n".join(map(", ".join, rows)), encoding="utf-8")
    with pytest.raises(InputError, match="line 1:"):
        read_pairs(tmp_path / "a.csv")


def test_a_dialogue_without_spaces_does_not_make_tatoebas_quotes_those_of_csv(file):
    pairs = [
        ("Hi.", "你好。"),
        ('"Yes," he said.', "“对。”他说。"),
        ("Go.", "走。"),
        ("No.", "不。"),
    ]
    pairs += [('"Who?" "Me."', '"谁？""我。"')]
    assert read_pairs(file("".join(f"{a}\t{b}\tCC-BY 2.0 (France)\n" for a, b in pairs))) == pairs
