"""Chapter 15."""

import statistics

import torch
from jaxtyping import Float
from torch import Tensor

from minitx.exercises.exercise import Case, Exercise, Wrong

State = Float[Tensor, "batch d_model"]


def _step(wrong: Wrong, scores: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    write, keep, news, show = scores.chunk(4, dim=-1)
    if "interleaved" in wrong:
        write, keep, news, show = scores.unflatten(-1, (-1, 4)).unbind(-1)
    write, keep = (keep, write) if "swapped" in wrong else (write, keep)
    if "open" not in wrong:
        write, keep, show = write.sigmoid(), keep.sigmoid(), show.sigmoid()
    if "raw" not in wrong:
        news = news.sigmoid() if "news" in wrong else news.tanh()
    new = (1 - keep if "inverted" in wrong else keep) * cell + write * news
    shown = cell if "old" in wrong else new
    hidden = show * (shown if "unbounded" in wrong else shown.tanh())
    return (new, hidden) if "order" in wrong else (hidden, new)


def lstm_step(scores: Float[Tensor, "batch 4*d_model"], cell: State) -> tuple[State, State]:
    """From the four blocks of scores, in torch's order, to the new (hidden, cell)."""
    return _step(frozenset(), scores, cell)


def _gap(wrong: Wrong, a: list[float], b: list[float]) -> float:
    variance = statistics.pvariance if "biased" in wrong else statistics.variance
    counts = (1, 1) if "no_count" in wrong else (len(a), len(a if "one_count" in wrong else b))
    parts = variance(a) / counts[0], variance(b) / counts[1]
    error = sum(part**0.5 for part in parts) if "added" in wrong else sum(parts) ** 0.5
    gap = (statistics.mean(a) - statistics.mean(b)) / (error**2 if "no_root" in wrong else error)
    return -gap if "sign" in wrong else abs(gap) if "absolute" in wrong else gap


def gap_in_errors(a: list[float], b: list[float]) -> float:
    """Welch's t: how many standard errors the mean of `a` lies above that of `b`."""
    return _gap(frozenset(), a, b)


EXERCISES = [
    Exercise(
        reference=lstm_step,
        chapter=15,
        cases=lambda: [
            Case(
                "a width of 1",
                {"scores": torch.tensor([[0.0, 2.0, 1.0, -1.0]]), "cell": torch.tensor([[0.5]])},
            ),
            Case("a batch", {"scores": torch.randn(2, 12), "cell": torch.randn(2, 3)}),
        ],
        outputs=("hidden state", "cell"),
        imitate=_step,
        mistakes={
            "swapped": "the gates for writing and for keeping have changed places.",
            "interleaved": "the four blocks stand one after another, and are not interleaved.",
            "open": "a gate must lie between 0 and 1.",
            "news": "the news must be able to be negative.",
            "raw": "the news must lie between -1 and 1.",
            "inverted": "a keep gate of 1 should keep the cell, and here it clears it.",
            "old": "the hidden state shows the old cell.",
            "unbounded": "the cell can grow without limit, and is shown without being squashed.",
            "order": "the two results are in the wrong order.",
        },
        gradients=True,
        runs=None,
    ),
    Exercise(
        reference=gap_in_errors,
        chapter=15,
        cases=lambda: [
            Case("three seeds each", {"a": [4.0, 6.0, 8.0], "b": [1.0, 2.0, 3.0]}),
            Case("the second is larger", {"a": [1.0, 2.0, 3.0], "b": [2.0, 5.0, 8.0]}),
            Case("more seeds on one side", {"a": [5.0, 7.0], "b": [1.0, 2.0, 3.0, 6.0]}),
        ],
        outputs=("gap",),
        imitate=_gap,
        mistakes={
            "biased": "the variance divides by n. Estimated from a sample, it divides by n - 1.",
            "no_count": "that is the spread of single runs, and a mean is steadier than one run.",
            "one_count": "the two sides can have different numbers of runs.",
            "added": "the two standard errors are added, but it is variances that add.",
            "no_root": "the gap is divided by a variance.",
            "sign": "the sign is the wrong way round.",
            "absolute": "the sign is lost, and with it which side is ahead.",
        },
        runs=None,
    ),
]
