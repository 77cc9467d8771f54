"""Stop a run, and later go on as if it had never stopped."""

import json
from collections import defaultdict
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load, save
from torch import Tensor

from minitx.files import write_atomically
from minitx.training.loop import Trainer


def save_checkpoint(path: Path, trainer: Trainer, notes: dict[str, str] | None = None) -> None:
    """Store the weights, the optimisers' averages, the clock and the caller's notes.

    The batches, the rate and the dropout all follow from the plan and the clock.
    """
    tensors = {f"model/{name}": value for name, value in trainer.model.state_dict().items()}
    for number, optimizer in enumerate(trainer._optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{number}/{index}/{key}": value for key, value in state.items()}
    clock = [trainer.steps, trainer.seconds, trainer._gradients.scaler.state_dict()]
    # Copies, since safetensors refuses tensors that share memory, as tied weights do.
    copies = {name: value.cpu().contiguous().clone() for name, value in tensors.items()}
    write_atomically(Path(path), save(copies, (notes or {}) | {"clock": json.dumps(clock)}))


def read_notes(path: Path) -> dict[str, str]:
    """The notes that were saved with a checkpoint."""
    with safe_open(path, framework="pt") as file:
        return file.metadata() or {}


def load_checkpoint(path: Path, trainer: Trainer) -> None:
    """Put a new trainer, of the same model, examples and plan, into the state that was saved."""
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in load(Path(path).read_bytes()).items():
        group, _, name = key.rpartition("/")
        groups[group][name] = value.clone()
    trainer.model.load_state_dict(groups.pop("model"))
    states: list[dict[int, dict[str, Tensor]]] = [{} for _ in trainer._optimizers]
    for group, state in groups.items():
        number, index = map(int, group.split("/")[1:])
        states[number][index] = state
    for optimizer, kept in zip(trainer._optimizers, states, strict=True):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": kept})
    trainer.steps, trainer.seconds, scaler = json.loads(read_notes(path)["clock"])
    trainer._gradients.scaler.load_state_dict(scaler)
