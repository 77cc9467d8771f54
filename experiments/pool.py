"""Run an experiment's jobs two at a time, each on one thread."""

import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

import torch
from tqdm import tqdm

from experiments.setting import Setting

Row = dict[str, Any]
setting_for = cache(Setting)  # one for each process and vocabulary


def run_all(run: Callable[[Row], Row], jobs: Iterable[Row]) -> list[Row]:
    """Each job's settings, joined with what `run` measured for it."""
    jobs, spawn = list(jobs), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, spawn, torch.set_num_threads, (1,)) as pool:
        rows = []
        for job, result in zip(jobs, tqdm(pool.map(run, jobs), total=len(jobs)), strict=True):
            rows.append(job | result)
            tqdm.write(str(rows[-1]))
        return rows
