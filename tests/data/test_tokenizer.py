import unicodedata

import pytest

from minitx import UNK
from minitx.data import Tokenizer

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
    assert TOKENIZER.pieces(range(4)) == ["<pad>", "<sos>", "<eos>", "<unk>"]
    assert TOKENIZER.encode("狗")[-1] == UNK
