"""Which model to train, given the corpus and the time."""

from dataclasses import dataclass

from minitx.nn.config import Config
from minitx.training.loop import Plan

MAX_PIECES = 4000
_SMALL_CORPUS = 15_000  # pairs
_LONG_STEPS, _LONG_MINUTES = 3000, 12  # on two cores, both are about eight passes over Multi30k


@dataclass(frozen=True)
class Recipe:
    """The model's sizes, and how to train it."""

    config: Config
    plan: Plan


def choose_recipe(
    n_pairs: int, vocab_size: int, steps: int | None, minutes: float | None, seed: int
) -> Recipe:
    """A short run wants a small model and no dropout. A long one would overfit without it."""
    if n_pairs < _SMALL_CORPUS:
        config, batch_tokens = Config(vocab_size, 64, 4, 2, 2, 256, dropout=0.1), 600
    elif (steps or 0) > _LONG_STEPS or (minutes or 0) > _LONG_MINUTES:
        config, batch_tokens = Config(vocab_size, 128, 4, 3, 3, 512, dropout=0.15), 1400
    else:
        config, batch_tokens = Config(vocab_size, 128, 4, 3, 2, 384, dropout=0.0), 1200
    return Recipe(config, Plan(steps=steps, minutes=minutes, batch_tokens=batch_tokens, seed=seed))
