"""What `minitx train` gives a `Run`: a tokenizer, examples and a model, from pairs of sentences."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import torch

from minitx.data.batching import Example, encode_pairs
from minitx.data.tokenizer import Tokenizer
from minitx.errors import InputError
from minitx.fast.initialisation import initialise_from_corpus
from minitx.messages import tr
from minitx.nn.config import Config
from minitx.nn.transformer import Transformer
from minitx.training.initialisation import scale_initial_weights
from minitx.training.objective import Translation
from minitx.training.plan import Plan
from minitx.training.run import Setup
from minitx.translator.recipes import Hyperparameters, choose_recipe, choose_vocab_size

MAX_TOKENS = 256  # in either sentence of a training pair
_MAX_CHARACTERS = 20 * MAX_TOKENS  # a longer line is not worth the tokenizer's time

Pairs = Sequence[tuple[str, str]]


class TranslationTask:
    """The `Task` of training a translator."""

    command = "train"

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = [p for p in pairs if all(0 < len(s.strip()) <= _MAX_CHARACTERS for s in p)]

    def start(self, overrides: Mapping[str, Any]) -> Setup:
        texts = [text for pair in self.pairs for text in pair]
        tokenizer = Tokenizer.train(texts, choose_vocab_size(texts, overrides))
        examples = encode_usable(self.pairs, tokenizer)
        recipe = choose_recipe(len(self.pairs), examples, len(tokenizer), overrides)
        setup = _setup(tokenizer, examples, recipe)
        if recipe.from_corpus:
            initialise_from_corpus(setup.model, examples)
        return setup

    def resume(self, plan: Plan, notes: Mapping[str, str]) -> Setup:
        tokenizer, config = Tokenizer(notes["tokenizer"]), Config(**json.loads(notes["config"]))
        return _setup(
            tokenizer, encode_usable(self.pairs, tokenizer), Hyperparameters(config, plan)
        )


def _setup(tokenizer: Tokenizer, examples: list[Example], recipe: Hyperparameters) -> Setup:
    torch.manual_seed(recipe.plan.seed)
    model = Transformer(recipe.config)
    scale_initial_weights(model, recipe.init_scale)
    notes = {
        "config": json.dumps(asdict(recipe.config)),
        "data": hashlib.sha256(json.dumps(examples).encode()).hexdigest(),
    }
    return Setup(model, tokenizer, examples, recipe.plan, Translation(), notes)


def encode_usable(pairs: Pairs, tokenizer: Tokenizer) -> list[Example]:
    """The ids of the pairs that are neither empty nor too long."""
    if type(tokenizer) is Tokenizer:
        ids = tokenizer._encode_all([text for pair in pairs for text in pair])
        encoded = list(zip(ids[::2], ids[1::2], strict=True))
    else:
        encoded = encode_pairs(tokenizer, pairs)
    examples = [e for e in encoded if all(0 < len(ids) <= MAX_TOKENS for ids in e)]
    if not examples:
        raise InputError(tr("no pair has from 1 to {limit} tokens on both sides", limit=MAX_TOKENS))
    return examples
