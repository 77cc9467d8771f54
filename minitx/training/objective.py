"""The training objective: the one part of training that differs between families."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from jaxtyping import Float
from torch import Tensor, nn

from minitx.data import batching
from minitx.data.batching import Batch, Example
from minitx.data.specials import Specials, specials_of
from minitx.decoding.state import evaluating
from minitx.device import device_of
from minitx.errors import InputError
from minitx.fast.loss import fast_loss
from minitx.fast.support import serves
from minitx.messages import tr
from minitx.training import loss
from minitx.training.plan import Plan


class Objective(Protocol):
    """Tells `Trainer` how to turn examples, of any kind, into a loss."""

    def length(self, example: Any, /) -> int:
        """How many of a batch's tokens the example takes up."""

    def labels(self, example: Any, /) -> int:
        """How many of its predictions count in the loss."""

    def loss(self, model: Any, examples: Sequence[Any], plan: Plan, /) -> Float[Tensor, ""]:
        """The mean over a batch's labels. Draw random numbers from torch, which is seeded."""


class Translation:
    """Predict each token of the target from the source and the tokens before it."""

    def length(self, example: Example) -> int:
        return batching.pair_length(example)

    def labels(self, example: Example) -> int:
        return len(example[1]) + 1

    def loss(self, model: nn.Module, examples: Sequence[Example], plan: Plan) -> Float[Tensor, ""]:
        specials = specials_of(model)
        batch = _collate(examples, specials).to(device_of(model))
        if plan.fast and serves(model, "loss"):
            return fast_loss(model, batch, plan.smoothing)
        logits = model(batch.source, batch.target)
        return loss.sequence_loss(logits, batch.labels, plan.smoothing, specials.pad)


def _collate(examples: Sequence[Example], specials: Specials) -> Batch:
    if specials == Specials():
        return batching.collate(examples)
    pad, start, end = specials.pad, specials.start, specials.ends[0]
    rows = [([*source, end], [start, *target], [*target, end]) for source, target in examples]
    return Batch(*(batching.pad(side, pad_id=pad) for side in zip(*rows, strict=True)))


def mean_loss(model: nn.Module, examples: Sequence[Any], objective: Objective) -> float:
    """The mean loss per label, with no label smoothing or dropout, and with a fixed seed."""
    if not len(examples):
        raise InputError(tr("there are no examples to evaluate on"))
    plan, total = Plan(steps=1, smoothing=0.0), 0.0
    with evaluating(model), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        for indices in batching.length_buckets(examples, 4096, 0, length=objective.length):
            batch = [examples[index] for index in indices]
            total += sum(map(objective.labels, batch)) * float(objective.loss(model, batch, plan))
    return total / sum(map(objective.labels, examples))
