"""What the widgets that give a sentence to a model have in common."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from minitx.aliases import tokens_of
from minitx.data.bpe import ALPHABET
from minitx.data.tokenizer import Tokenizer
from minitx.errors import InputError
from minitx.messages import N_, tr
from minitx.translator.translator import MAX_CHARACTERS, Translator
from minitx.viz.widgets.base import Json, check_size

MAX_SENTENCES = 8
MAX_TOKENS = 80


def check_sentences(tokenizer: Any, sentences: Sequence[str]) -> None:
    """Refuse what is too long to draw, before any time goes into running the model."""
    if isinstance(sentences, str):
        raise TypeError(tr('pass a list of sentences, even for one: ["Ein Hund rennt."]'))
    check_size("len(sentences)", len(sentences), MAX_SENTENCES)
    for sentence in sentences:
        if len(sentence) > MAX_CHARACTERS:
            message = N_("a sentence must have from 1 to {most:,} characters, not {count:,}")
            raise InputError(tr(message, most=MAX_CHARACTERS, count=len(sentence)))
        if not (ids := tokenizer.encode(sentence)):
            raise InputError(tr("the sentence is empty; type a few words"))
        if len(ids) > MAX_TOKENS:
            message = N_(
                "a sentence must have from 1 to {most} tokens for this widget, not {count}"
            )
            raise InputError(tr(message, most=MAX_TOKENS, count=len(ids)))


def token_label(tokenizer: Any, token_id: int) -> str:
    """A token's text. Bytes that are only part of a character are written as in <0xE4>."""
    text = tokenizer.decode([token_id])
    if text and "\N{REPLACEMENT CHARACTER}" not in text:
        return text
    token = tokens_of(tokenizer, [token_id])[0]
    if not text or not set(token) <= set(ALPHABET):
        return token
    # This handler turns each undecodable byte into the character at 0xDC00 plus that byte.
    text = bytes(map(ALPHABET.index, token)).decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: f"<0x{ord(byte[0]) - 0xDC00:X}>", text)


def sentence_data(translator: Translator, examples: list[Json]) -> Json:
    """The examples, with a warning for the reader who types one of their own."""
    return {"examples": examples, "note": translator._caveat} | limits_on_site(translator)


def limits_on_site(given: Any) -> Json:
    """The site can take a reader's sentence only for the shipped translator, or its tokenizer."""
    if isinstance(given, Translator):
        same = bool(given._caveat)  # only a shipped model has one
        same = same and all(map(torch.equal, _weights(given), _weights(_shipped())))
    else:
        same = isinstance(given, Tokenizer) and given.to_json() == _shipped().tokenizer.to_json()
    return {"limits": {"characters": MAX_CHARACTERS, "tokens": MAX_TOKENS}} if same else {}


@cache
def _shipped() -> Translator:
    return Translator.load(engine="reference")


def _weights(translator: Translator) -> list[torch.Tensor]:
    return [weight.cpu() for weight in translator.model.parameters()]
