"""Time several pieces of work in one run."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import torch

TURNS = 5


def milliseconds(work: Mapping[str, Callable[[], object]], turns: int = TURNS) -> dict[str, float]:
    """The median for each. They take turns, so that a change in the load falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(1 + turns):
        for name, run in work.items():
            started = time.perf_counter()
            run()
            times[name].append(1000 * (time.perf_counter() - started))
    return {name: round(statistics.median(taken[1:]), 2) for name, taken in times.items()}


def counts_per_second(runs: Mapping[str, Iterator[int]], warm: int, turns: int) -> dict[str, float]:
    """Each run yields how much it has just done. They take turns, and the first are not counted."""
    seconds, counts = dict.fromkeys(runs, 0.0), dict.fromkeys(runs, 0)
    for turn in range(warm + turns):
        for name, run in runs.items():
            started, count = time.perf_counter(), next(run)
            if turn >= warm:
                seconds[name] += time.perf_counter() - started
                counts[name] += count
    return {name: counts[name] / seconds[name] for name in runs}


def matrix_products(side: int) -> Iterator[int]:
    """A run that counts FLOPs, to find the machine's peak."""
    a, b, out = torch.randn(3, side, side)
    while True:
        torch.mm(a, b, out=out)
        yield 2 * side**3


def sentences_per_second(
    run: Callable[[str, list[str], int, int], object],
    names: list[str],
    sentences: list[str],
    work: Mapping[str, tuple[int, int, int]],
) -> dict[str, dict[str, Any]]:
    """A row for each engine. `work` has a count of sentences, a batch size and a beam size."""
    rows: dict[str, dict[str, Any]] = {name: {"name": name} for name in names}
    for kind, (count, batch, beam) in work.items():
        turns = {name: partial(run, name, sentences[:count], batch, beam) for name in names}
        for name, taken in milliseconds(turns).items():
            rows[name][kind] = round(1000 * count / taken)
    return rows
