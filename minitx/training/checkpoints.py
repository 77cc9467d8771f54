"""Stop a run, and later go on as if it had never stopped."""

from collections import defaultdict
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from minitx.training.loop import Trainer


def save_checkpoint(path: Path, trainer: Trainer, notes: dict[str, str]) -> None:
    """Store the weights, Adam's averages, the clock, the random state and the caller's notes."""
    tensors = {f"model/{name}": value for name, value in trainer.model.state_dict().items()}
    for index, state in trainer.optimizer.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": value for name, value in state.items()}
    tensors["random/cpu"] = torch.get_rng_state()
    device = next(trainer.model.parameters()).device
    if device.type != "cpu":
        tensors[f"random/{device.type}"] = torch.get_device_module(device).get_rng_state(device)
    clock = {"steps": str(trainer.steps), "seconds": str(trainer.seconds)}
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, metadata=notes | clock)
    partial.replace(path)  # in one move, so that a crash leaves the last checkpoint whole


def read_notes(path: Path) -> dict[str, str]:
    """The notes that were saved with a checkpoint."""
    with safe_open(path, framework="pt") as file:
        return file.metadata() or {}


def load_checkpoint(path: Path, trainer: Trainer) -> None:
    """Put a new trainer into the state that was saved."""
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in load_file(path).items():
        group, _, name = key.rpartition("/")
        groups[group][name] = value.clone()  # lets go of the file, which will be replaced
    trainer.model.load_state_dict(groups.pop("model"))
    random = groups.pop("random")
    torch.set_rng_state(random.pop("cpu"))
    device = next(trainer.model.parameters()).device
    if device.type in random:
        torch.get_device_module(device).set_rng_state(random[device.type], device)
    adam = {int(group.removeprefix("adam/")): state for group, state in groups.items()}
    trainer.optimizer.load_state_dict(trainer.optimizer.state_dict() | {"state": adam})
    notes = read_notes(path)
    trainer.steps, trainer.seconds = int(notes["steps"]), float(notes["seconds"])
