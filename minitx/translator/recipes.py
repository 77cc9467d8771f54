"""Which model to train and how, given the time, the corpus and the device."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from minitx.data.batching import Example
from minitx.device import pick_device
from minitx.nn.config import Config
from minitx.training import processes
from minitx.training.plan import Plan, best_precision


@dataclass(frozen=True)
class Hyperparameters:
    """The model's sizes, how to train it, and the factor for `scale_initial_weights`."""

    config: Config
    plan: Plan
    init_scale: float = 1.0
    from_corpus: bool = False  # whether `initialise_from_corpus` follows


class _Size(NamedTuple):
    below: float  # the size is for runs of fewer tokens than this
    vocab_size: int
    shape: tuple[int, int, int, int, int]  # d_model, heads, layers of each stack, d_ff
    batch_tokens: int
    peak_rate: float
    weight_decay: float = 0.1
    from_corpus: bool = False


# Tuned on Multi30k's validation split, but for the last, which is scaled up from the others.
_SIZES = (
    _Size(6e5, 6000, (128, 4, 1, 2, 256), 1000, 0.008, from_corpus=True),
    _Size(1.5e6, 6000, (128, 4, 2, 2, 256), 1000, 0.008, from_corpus=True),
    _Size(4.5e6, 6000, (128, 4, 2, 2, 256), 1400, 0.01),
    _Size(9e6, 6000, (128, 4, 3, 3, 384), 1800, 0.008, weight_decay=0.2, from_corpus=True),
    _Size(1e8, 4000, (128, 4, 3, 3, 512), 1800, 0.008),
    _Size(float("inf"), 8000, (256, 8, 4, 4, 1024), 4000, 0.004),
)
_DROPOUT = (6, 0.0), (18, 0.1), (30, 0.15), (float("inf"), 0.25)  # by epochs
_TINY_CORPUS = 5000  # pairs
_MOST_TOKENS_FOR_A_PAIR = 1000  # about 60 epochs: more time than that would not help a larger model
_LATIN_LETTERS = 200


def choose_vocab_size(texts: Sequence[str], overrides: Mapping[str, Any]) -> int:
    """A large alphabet, as Chinese has, comes on top, or it would leave no room for merges."""
    letters = {letter for text in texts for letter in text}
    return _size(len(texts) // 2, overrides).vocab_size + max(0, len(letters) - _LATIN_LETTERS)


def choose_recipe(
    n_pairs: int, examples: Sequence[Example], vocab_size: int, overrides: Mapping[str, Any]
) -> Hyperparameters:
    """`overrides` are fields of a `Plan`, which override the choice, and include the length."""
    if n_pairs < _TINY_CORPUS:
        plan: dict[str, Any] = {"batch_tokens": 600, "fast": True}
        return Hyperparameters(
            Config(vocab_size, 64, 4, 2, 2, 256, 0.1), Plan(**plan | dict(overrides))
        )
    size = _size(n_pairs, overrides)
    epochs = _tokens(overrides) / sum(len(target) + 1 for _, target in examples)
    dropout = next(rate for most, rate in _DROPOUT if epochs < most)
    plan = {"batch_tokens": size.batch_tokens, "peak_rate": size.peak_rate}
    plan |= {"weight_decay": size.weight_decay}
    plan |= {"optimizer": "muon", "precision": best_precision(), "fast": True}
    plan |= {"warmup": 0.05} if size.from_corpus else {}
    config = Config(vocab_size, *size.shape, dropout)
    return Hyperparameters(config, Plan(**plan | dict(overrides)), 0.3, size.from_corpus)


def _size(n_pairs: int, overrides: Mapping[str, Any]) -> _Size:
    tokens = min(_tokens(overrides), n_pairs * _MOST_TOKENS_FOR_A_PAIR)
    return next(size for size in _SIZES if tokens < size.below)


def _tokens(overrides: Mapping[str, Any]) -> float:
    """Roughly how many labels the run will see. Not timed, so that the choice is repeatable."""
    if steps := overrides.get("steps"):
        batches = overrides.get("accumulate", 1) * processes.count()
        return steps * batches * overrides.get("batch_tokens", 1600)
    device = pick_device()
    if device.type == "cpu":
        fast = overrides.get("precision", best_precision()) == "bf16"
        speed = (12_000 if fast else 6000) * min(torch.get_num_threads(), 8) ** 0.8
    else:
        speed = 60_000 if device.type == "cuda" else 30_000
    return 60 * overrides["minutes"] * speed * processes.count()
