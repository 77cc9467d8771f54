import gzip

import pytest

from minitx import InputError
from minitx.data.table import read_table
from minitx.data.text import read_lines, read_parallel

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
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(file, text):
    assert read_table(file(text)).pairs == PAIRS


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
    assert read_table(path) == ([("Hund", "dog")], tuple(names.split(";")))
    assert len(read_table(path, header=False).pairs) == 2


@pytest.mark.parametrize("row", ["ja;yes", "Mann;man", "Ich lerne Deutsch;English"])
def test_a_first_pair_of_ordinary_words_is_no_header(file, row):
    assert read_table(file(row)).header is None


def test_numbers_can_be_the_sentences(file):
    assert read_table(file("1,one,\n2,two,\n")).pairs == [("1", "one"), ("2", "two")]


def test_an_unusual_header_can_be_declared(file):
    assert read_table(file("Frage\tAntwort\na\tb\n"), header=True).pairs == [("a", "b")]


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
    ],
)
def test_a_broken_or_ambiguous_table_names_the_cause(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(file(text))
