"""Give a learner's module the weights of the package's."""

from typing import Any

import torch
from torch import nn

from minitx.errors import InputError
from minitx.exercises.exercise import Exercise


def bind(exercise: Exercise, solution: Any, original: nn.Module) -> nn.Module:
    """An instance of `solution` that shares the submodules and parameters of `original`."""
    with torch.random.fork_rng(devices=[]):
        mine = solution(*exercise.sizes(original))
    shared = dict(original.named_children()) | dict(original.named_parameters(recurse=False))
    trained = {name.split(".")[0] for name, _ in original.named_parameters()}
    own = {name.split(".")[0] for name, _ in mine.named_parameters()}
    if own != trained:
        raise InputError(
            f"the trained {exercise.name} has weights in {_listed(trained)}, but yours has them in "
            f"{_listed(own)}. Keep __init__ as the exercise gave it: weights that are renamed, "
            "kept in a plain list or made inside forward are never trained, saved or loaded."
        )
    if (weight := next(original.parameters(), None)) is not None:
        mine.to(weight.device)  # for any buffer that the learner added
    mine.train(original.training)
    for name, part in shared.items():
        setattr(mine, name, part)
    return mine


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(names)) or "nothing"
