import random
import unicodedata

import pytest

from minitx import UNK, InputError
from minitx.data import Characters, Tokenizer

TEXT = 'Ein Mädchen, "groß" (T-Shirt) <pad>.'
TOKENIZER = Tokenizer.train([TEXT], 40)


def test_text_survives_the_round_trip_and_a_typed_special_token_stays_text():
    ids = Tokenizer(TOKENIZER.to_json()).encode(TEXT)
    assert TOKENIZER.decode([1, *ids, 2, 0]) == TEXT
    assert min(ids) > UNK


@pytest.mark.parametrize(
    "typed",
    [unicodedata.normalize("NFD", TEXT), f"\ufeff {TEXT}\r\n", TEXT.replace(" ", "\u00a0\t")],
)
def test_what_cannot_be_seen_changes_nothing(typed):
    assert TOKENIZER.encode(typed) == TOKENIZER.encode(TEXT)


def test_the_special_ids_are_fixed():
    assert TOKENIZER.tokens(range(4)) == TOKENIZER.pieces(range(4))
    assert TOKENIZER.tokens(range(4)) == ["<pad>", "<sos>", "<eos>", "<unk>"]
    assert TOKENIZER.encode("狗")[-1] == UNK


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("我喜欢茶。 tea", "▁ 我 喜 欢 茶 。 ▁tea"),
        ("お茶がTom好き", "▁ お 茶 が Tom 好 き"),
        ("ฉันชอบ น้ำ", "▁ ฉั น ช อ บ ▁ น้ ำ"),
    ],
)
def test_a_small_corpus_without_spaces_stays_in_characters_and_gains_no_spaces(text, tokens):
    tokenizer = Tokenizer(Tokenizer.train(iter([text] * 3), 100).to_json())
    assert tokenizer.tokens(tokenizer.encode(text)) == tokens.split()
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_a_corpus_whose_frequent_pairs_fill_the_vocabulary_keeps_its_merges():
    # 4 special tokens, 6 characters with "▁", and room for one merge.
    tokenizer = Tokenizer.train(["我喜欢", "你喜欢", "他喜欢"], 11)
    assert tokenizer.tokens(tokenizer.encode("我喜欢")) == ["▁", "我", "喜欢"]


def test_stored_characters_keep_their_ids():
    restored = Characters.from_json(Characters('b\n"a狗<').to_json())
    assert restored.encode('\n"<ab狗?') == [4, 5, 6, 7, 8, 9, UNK]
    assert restored.tokens([0, 9]) == restored.pieces([0, 9]) == ["<pad>", "狗"]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"characters": ["b", "a"]}', TOKENIZER.to_json()], ids=len
)
def test_other_json_is_no_vocabulary_of_characters(text):
    with pytest.raises(InputError, match="what Characters.to_json wrote"):
        Characters.from_json(text)


def test_encoding_word_by_word_gives_the_same_ids(translator):
    rng, letters = random.Random(0), "ab Hund  ,.▁\t\u00a0\u200b\u0308\u00ad公😀<pad>"
    texts = ["".join(rng.choices(letters, k=rng.randrange(12))) for _ in range(2000)]
    assert translator.tokenizer._encode_all(texts) == list(map(translator.tokenizer.encode, texts))
