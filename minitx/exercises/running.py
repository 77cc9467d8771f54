"""Run one case, in a way that neither the case nor the caller's state is changed."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from minitx.exercises.comparing import same
from minitx.exercises.exercise import Case


@dataclass
class Outcome:
    """What a call returned or raised, and which arguments it changed."""

    value: Any = None
    error: Exception | None = None
    changed: list[str] = field(default_factory=list)

    def matches(self, other: "Outcome") -> bool:
        if self.error or other.error:
            return bool(self.error and other.error)
        return same(self.value, other.value)


def run(call: Callable[..., Any], case: Case, seed: int = 0) -> Outcome:
    """Call on copies of the arguments. The same seed gives the same dropout."""
    arguments = copy.deepcopy(dict(case.arguments))
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        try:
            value = call(*arguments.values())
        except Exception as error:
            return Outcome(error=error)
    data = [name for name, given in arguments.items() if isinstance(given, Tensor | list)]
    changed = [name for name in data if not same(arguments[name], case.arguments[name])]
    return Outcome(value, changed=changed)


def gradients(call: Callable[..., Any], case: Case) -> Outcome:
    """The gradient of a random mix of the results, by name of argument or weight."""
    arguments = copy.deepcopy(dict(case.arguments))
    inputs: dict[str, Tensor] = {}
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        for name, given in arguments.items():
            if isinstance(given, nn.Module):
                inputs |= dict(given.named_parameters())
            elif isinstance(given, Tensor) and given.is_floating_point():
                inputs[name] = given.requires_grad_()
        try:
            torch.default_generator.manual_seed(0)
            value = call(*arguments.values())
            torch.default_generator.manual_seed(1)
            results = value if isinstance(value, tuple | list) else [value]
            mix = torch.stack([(r * torch.randn(r.shape)).sum() for r in results]).sum()
            if mix.requires_grad:
                mix.backward()
        except Exception as error:
            return Outcome(error=error)
    return Outcome(
        {n: torch.zeros_like(t) if t.grad is None else t.grad for n, t in inputs.items()}
    )
