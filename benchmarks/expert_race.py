"""`minitx train` against an expert's `torch.nn.Transformer`. It takes about twenty minutes.

With `--tuning` it first repeats the expert's tuning runs, which take 40 minutes more.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

import minitx
from benchmarks import baseline, expert
from benchmarks.expert import Trial
from experiments.setting import SEEDS, Setting, record
from minitx.data import multi30k
from minitx.fast.initialisation import initialise_from_corpus
from minitx.fast.loss import keep_freed_memory
from minitx.training import Trainer, score
from minitx.translator.run import TranslationTask

Run = dict[str, Any]
_RESULT = Path(__file__).parents[1] / "experiments/results/expert_race.json"
_EXPERT_SECONDS, _OUR_SECONDS, _LONGER = 120, (20, 40), (60, 300)
_SAMPLE_SECONDS = 30
_TUNING_TOKENS = 1_700_000  # about what the expert reads in two minutes
_SMALLER = Trial(0.008, 1000)
_TRIALS = [
    *(Trial(rate) for rate in (0.01, 0.006, 0.015)),
    Trial(batch_tokens=2000),
    Trial(weight_decay=0.3),
    Trial(init_scale=0.6),
    Trial(warmup=0.03),
    _SMALLER,
    _SMALLER._replace(init_scale=1.0),
    _SMALLER._replace(momentum=0.95),
    Trial(0.006, 700),
    Trial(init_scale=0.6, momentum=0.95),
    Trial(0.008, warmup=0.2, init_scale=1.0, momentum=0.95),
]
# A small batch is slower for each token, so the size is chosen against the clock.
_TIMED = Trial(0.006, 700), _SMALLER._replace(momentum=0.95), Trial(init_scale=0.6)


class _Runner:
    """A run that counts only its own time, so that several can take turns."""

    def __init__(self, about: Run, translator: Any, steps: Iterator[Any]) -> None:
        self.about, self.translator, self._steps = about, translator, steps
        self.progress, self.tokens = 0.0, 0

    def step(self) -> None:
        self.progress, self.tokens = next(self._steps)

    def result(self) -> Run:
        run = self.about | {"tokens": self.tokens}
        for split in ("validation", "test") if self.translator else ():
            german, english = zip(*multi30k(split), strict=True)
            run[split] = round(score(self.translator.translate(german, 1), english).bleu, 2)
        print(run, flush=True)
        return run


def _ours(seconds: int, seed: int, **about: Any) -> _Runner:
    """What the command sets up. The time that it takes to set the embeddings counts as training."""
    task = TranslationTask(multi30k("train"))
    setup = task.start({"minutes": seconds / 60, "seed": seed})
    trainer = Trainer(setup.model, setup.examples, setup.plan, setup.objective)
    spare, started = minitx.Transformer(setup.model.config), time.perf_counter()
    initialise_from_corpus(spare, setup.examples)
    trainer.seconds = time.perf_counter() - started

    def steps() -> Iterator[tuple[float, int]]:
        tokens = 0
        for step in trainer.run():
            yield trainer.progress, (tokens := tokens + step.tokens)

    about = {"side": "minitx", "seconds": seconds, "seed": seed} | about
    return _Runner(about, minitx.Translator(setup.model, setup.tokenizer, "fast"), steps())


def _theirs(setting: Setting, trial: Trial, seed: int) -> _Runner:
    torch.manual_seed(seed)
    model: Any = expert.Expert(len(setting.tokenizer), trial)
    about = {"side": "expert", "seconds": _EXPERT_SECONDS, "seed": seed} | trial._asdict()
    steps = expert.train(model, setting.examples, seed, seconds=_EXPERT_SECONDS)
    return _Runner(about, minitx.Translator(model, setting.tokenizer), steps)


def _tutorial() -> _Runner:
    """A sample of the tutorial's speed, which says how this machine compares with `race`'s."""
    setting = Setting(vocab_size=4000)
    model: Any = baseline.Baseline(baseline.tutorial_shape(len(setting.tokenizer)))

    def steps() -> Iterator[tuple[float, int]]:
        updates, used, tokens = baseline.train(model, setting.examples, minutes=1e3), 0.0, 0
        while True:
            started = time.perf_counter()
            tokens += next(updates)
            used += time.perf_counter() - started
            yield used / _SAMPLE_SECONDS, tokens

    return _Runner({"side": "tutorial", "seconds": _SAMPLE_SECONDS}, None, steps())


def _race(*runners: _Runner) -> list[Run]:
    """They advance side by side, since a shared machine's speed changes from minute to minute."""
    while (last := min(runners, key=lambda runner: runner.progress)).progress < 1:
        goal = min(1.0, last.progress + 0.04)
        while last.progress < goal:
            last.step()
    return [runner.result() for runner in runners]


def _beside_other_work(programs: int) -> list[Run]:
    runner = _ours(_OUR_SECONDS[0], SEEDS[0], busy_programs=programs)
    others = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(programs)]
    try:
        while runner.progress < 1:
            runner.step()
    finally:
        for other in others:
            other.kill()
            other.wait()
    return [runner.result()]


def tune(setting: Setting, trial: Trial) -> Run:
    """By tokens and not by time, so that the machine's speed does not choose the winner."""
    torch.manual_seed(0)
    model = expert.Expert(len(setting.tokenizer), trial)
    deque(expert.train(model, setting.examples, 0, tokens=_TUNING_TOKENS), maxlen=0)
    return {"side": "tuning"} | trial._asdict() | {"validation": setting.bleu(model)}


def prepare() -> Setting:
    os.environ["MINITX_DEVICE"] = "cpu"
    # Or the runs would push each other's compiled kernels out of the cache.
    os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = os.environ["LRU_CACHE_CAPACITY"] = "16384"
    warnings.filterwarnings("ignore", "enable_nested_tensor")
    keep_freed_memory()  # the allocator is no part of the contest
    return Setting(vocab_size=6000)


def main() -> None:
    setting = prepare()
    if "--tuning" in sys.argv:
        runs = [tune(setting, trial) for trial in _TRIALS]
        for run in _race(*(_theirs(setting, trial, SEEDS[0]) for trial in _TIMED)):
            runs.append({key: run[key] for key in run if key != "test"} | {"side": "tuning"})
    else:
        runs = [run for run in json.loads(_RESULT.read_bytes())["runs"] if run["side"] == "tuning"]
    ranked = sorted(runs, key=lambda run: -run["validation"])
    size = next(run["batch_tokens"] for run in ranked if "seconds" in run)
    best = next(run for run in ranked if run["batch_tokens"] == size)
    trial = Trial(*(best[name] for name in Trial._fields))
    runners = [_theirs(setting, trial, seed) for seed in SEEDS]
    runners += [_ours(seconds, seed) for seconds in _OUR_SECONDS for seed in SEEDS]
    runners += [_ours(seconds, SEEDS[0]) for seconds in _LONGER]
    runs += _race(*runners, _tutorial())
    runs += [run for programs in (0, 1, 2) for run in _beside_other_work(programs)]
    method = (
        "Multi30k on two cores, in bf16; `minitx train` against torch.nn.Transformer with Muon and "
        "a compiled loss, taking turns; greedy BLEU; three seeds, but one from a minute on"
    )
    record("expert_race", method, runs, home="benchmarks")


if __name__ == "__main__":
    main()
