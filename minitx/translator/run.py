"""One training run, from pairs of sentences to a model folder."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from minitx.data.batching import encode_pairs
from minitx.data.tokenizer import Tokenizer
from minitx.device import pick_device
from minitx.errors import InputError
from minitx.nn.config import Config
from minitx.nn.transformer import Transformer
from minitx.training.checkpoints import load_checkpoint, read_notes, save_checkpoint
from minitx.training.loop import Plan, Step, Trainer
from minitx.translator import folder
from minitx.translator.recipes import MAX_PIECES, Recipe, choose_recipe

CHECKPOINT = "checkpoint.safetensors"
MAX_TOKENS = 256  # in either sentence of a training pair
_CHECKPOINT_SECONDS = 30


class Run:
    """A run that leaves a checkpoint in `out` as it goes, and a model folder when it ends."""

    def __init__(
        self, pairs: Sequence[tuple[str, str]], out: Path, tokenizer: Tokenizer, recipe: Recipe
    ) -> None:
        self.out, self.tokenizer = out, tokenizer
        encoded = encode_pairs(tokenizer, pairs)
        self.examples = [e for e in encoded if all(0 < len(ids) <= MAX_TOKENS for ids in e)]
        if not self.examples:
            raise InputError(f"no pair has from 1 to {MAX_TOKENS} tokens on both sides")
        torch.manual_seed(recipe.plan.seed)
        self.model = Transformer(recipe.config).to(pick_device())
        self.trainer = Trainer(self.model, self.examples, recipe.plan)
        self._notes = {
            "format_version": str(folder.FORMAT_VERSION),
            "config": json.dumps(asdict(recipe.config)),
            "plan": json.dumps(asdict(recipe.plan)),
            "tokenizer": tokenizer.to_json(),
            "data": hashlib.sha256(json.dumps(self.examples).encode()).hexdigest(),
        }

    @classmethod
    def start(
        cls,
        pairs: Sequence[tuple[str, str]],
        out: Path,
        steps: int | None,
        minutes: float | None,
        seed: int,
    ) -> "Run":
        """Learn a tokenizer, choose a recipe, and set up a new model."""
        folder.refuse_to_overwrite(out)
        if (out / CHECKPOINT).exists():
            raise InputError(f"{out} holds an unfinished run; add --resume, or use another folder")
        tokenizer = Tokenizer.train((text for pair in pairs for text in pair), MAX_PIECES)
        recipe = choose_recipe(len(pairs), len(tokenizer), steps, minutes, seed)
        return cls(pairs, out, tokenizer, recipe)

    @classmethod
    def resume(cls, pairs: Sequence[tuple[str, str]], out: Path) -> "Run":
        """Take up an unfinished run with the plan that it began with."""
        folder.refuse_to_overwrite(out)
        if not (out / CHECKPOINT).exists():
            raise InputError(f"{out} holds no run to resume; leave out --resume to start one")
        with folder.reading(out / CHECKPOINT) as path:
            notes = read_notes(path)
            folder.check_version(path, int(notes["format_version"]))
            recipe = Recipe(
                Config(**json.loads(notes["config"])), Plan(**json.loads(notes["plan"]))
            )
            run = cls(pairs, out, Tokenizer(notes["tokenizer"]), recipe)
            if run._notes["data"] != notes["data"]:
                raise InputError(f"the run in {out} began with other data; give the same again")
            load_checkpoint(path, run.trainer)
        return run

    def train(self) -> Iterator[Step]:
        """Train to the end of the plan, yielding after each update, then write the model."""
        self.out.mkdir(parents=True, exist_ok=True)
        saved_at = self._checkpoint()  # at once, to find out now if the folder cannot be written
        for step in self.trainer.run():
            if self.trainer.seconds - saved_at > _CHECKPOINT_SECONDS:
                saved_at = self._checkpoint()
            yield step
        folder.write_folder(self.out, self.model, self.tokenizer)
        (self.out / CHECKPOINT).unlink()

    def _checkpoint(self) -> float:
        save_checkpoint(self.out / CHECKPOINT, self.trainer, self._notes)
        return self.trainer.seconds
