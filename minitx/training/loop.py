"""The training loop."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from minitx.data.batching import Batch, Example, collate, length_buckets
from minitx.errors import InputError
from minitx.nn.config import PAD
from minitx.training import clipping, loss, schedules


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to train, and for how long: give either `steps` or `minutes`."""

    steps: int | None = None
    minutes: float | None = None
    peak_rate: float = 3e-3
    warmup: float = 0.1  # a fraction of the run, so that it can never outlast the run
    smoothing: float = 0.1
    max_norm: float = 1.0
    batch_tokens: int = 1200
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.steps is None) == (self.minutes is None):
            raise InputError("give the length of the run in steps or in minutes, but not both")
        for name in ("steps", "minutes", "peak_rate", "max_norm", "batch_tokens"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name}={value} must be a finite number above 0")
        if not 0 <= self.warmup < 1:
            raise InputError(f"warmup={self.warmup} must be a fraction of the run, such as 0.1")


@dataclass(frozen=True)
class Step:
    """What happened in one update."""

    number: int
    loss: float
    rate: float
    tokens: int


class Trainer:
    """Trains any module that is called as ``model(source, target)``. Iterate over `run()`."""

    def __init__(self, model: nn.Module, examples: Sequence[Example], plan: Plan) -> None:
        if not examples:
            raise InputError("there are no examples to train on")
        self.model, self.plan, self._examples = model, plan, examples
        self.optimizer = torch.optim.Adam(
            model.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True
        )
        self.steps, self.seconds = 0, 0.0

    @property
    def progress(self) -> float:
        """How much of the run is done, from 0 to 1."""
        if self.plan.minutes is not None:
            return min(1.0, self.seconds / (60 * self.plan.minutes))
        return self.steps / (self.plan.steps or 1)

    def run(self) -> Iterator[Step]:
        """Train until the plan is used up, yielding after each update."""
        device = next(self.model.parameters()).device
        for indices in itertools.islice(self._batches(), self.steps, None):
            if self.progress >= 1:
                break
            started = time.perf_counter()
            step = self._update(collate([self._examples[i] for i in indices]).to(device))
            self.steps += 1
            self.seconds += time.perf_counter() - started
            yield step
        self.model.eval()

    def _update(self, batch: Batch) -> Step:
        plan = self.plan
        # Half a step ahead, so that neither the first nor the last update has a rate of zero.
        middle = self.progress + (0.5 / plan.steps if plan.steps else 1e-4)
        rate = schedules.triangle_rate(middle, plan.peak_rate, plan.warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = rate

        self.model.train()
        logits = self.model(batch.source, batch.target)
        value = loss.sequence_loss(logits, batch.labels, plan.smoothing)
        if not value.isfinite():
            raise InputError(f"the loss is {value} at step {self.steps + 1}; try a lower rate")
        self.optimizer.zero_grad()
        value.backward()
        clipping.clip_gradients(self.model.parameters(), plan.max_norm)
        self.optimizer.step()
        return Step(self.steps + 1, value.item(), rate, int((batch.labels != PAD).sum()))

    def _batches(self) -> Iterator[list[int]]:
        # The order depends on the seed alone, so the step count is the position in the data.
        for epoch in itertools.count():
            seed = self.plan.seed * 1_000_003 + epoch
            yield from length_buckets(self._examples, self.plan.batch_tokens, seed)
