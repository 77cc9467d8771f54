"""What the experiments share: the corpus, the judges, and the result file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

import minitx
from minitx.data import Tokenizer, collate, encode_pairs, multi30k
from minitx.data.batching import Example, length_buckets
from minitx.nn import Parts
from minitx.training import Plan, Trainer, score

SEEDS = (0, 1, 2)


class Setting:
    """Multi30k's training split to learn from, and its validation split to judge by."""

    def __init__(self, vocab_size: int) -> None:
        train, self.validation = multi30k("train"), multi30k("validation")
        self.tokenizer = Tokenizer.train((text for pair in train for text in pair), vocab_size)
        self.examples = encode_pairs(self.tokenizer, train)

    def train(
        self, config: minitx.Config, plan: Plan, parts: Parts = Parts()
    ) -> tuple[minitx.Transformer, list[float]]:
        """A new model, and its training loss at each step."""
        torch.manual_seed(plan.seed)
        model = minitx.Transformer(config, parts).to(minitx.pick_device())
        return model, [step.loss for step in Trainer(model, self.examples, plan).run()]

    @torch.no_grad()
    def loss(self, model: Any, examples: Sequence[Example] | None = None) -> float:
        """Cross-entropy for each token, with no smoothing; by default, on the validation split."""
        examples = examples or encode_pairs(self.tokenizer, self.validation)
        total = tokens = 0.0
        for indices in length_buckets(examples, 2000, seed=0):
            batch = collate([examples[i] for i in indices]).to(minitx.pick_device())
            count = int((batch.labels != minitx.PAD).sum())
            total += count * minitx.sequence_loss(model(*batch[:2]), batch.labels).item()
            tokens += count
        return round(total / tokens, 3)

    def bleu(
        self, model: Any, beam_size: int = 1, pairs: Sequence[tuple[str, str]] | None = None
    ) -> float:
        """BLEU; by default, on the validation split."""
        german, english = zip(*pairs or self.validation, strict=True)
        translations = minitx.Translator(model, self.tokenizer).translate(german, beam_size)
        return round(score(translations, english).bleu, 2)


def record(name: str, method: str, runs: list[dict[str, Any]], home: str = "experiments") -> None:
    """Write results/NAME.json, one run on each line."""
    head = json.dumps({"command": f"python -m {home}.{name}", "method": method})
    body = ",\n".join(json.dumps(run, separators=(",", ":")) for run in runs)
    path = Path(__file__).parent / "results" / f"{name}.json"
    path.write_text(f'{head[:-1]}, "runs": [\n{body}\n]}}\n', encoding="utf-8")
