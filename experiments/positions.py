"""What are positions worth, and what does a learned table look like? For chapter 02."""

from itertools import product
from typing import Any

from torch import Tensor, nn
from tqdm import tqdm

from experiments.setting import SEEDS, Setting, record
from minitx import Config
from minitx.nn import LearnedPositions, Parts
from minitx.training import Plan

METHOD = (
    "Multi30k; 2 + 2 layers of width 64; 1,200 steps of 800 tokens; "
    "greedy BLEU on the validation split; three seeds"
)
# Later rows are hardly trained, since few captions are that long.
_ROWS_KEPT = 32


class NoPositions(nn.Module):
    """Leaves the embeddings as they are."""

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x


KINDS = {
    "learned": Parts(positions=lambda config: LearnedPositions(256, config.d_model)),
    "sinusoidal": Parts(),
    "none": Parts(positions=lambda config: NoPositions()),
}


def main() -> None:
    setting = Setting(vocab_size=2000)
    config = Config(len(setting.tokenizer), 64, 4, 2, 2, 256, dropout=0.0)
    runs = []
    for seed, kind in tqdm(list(product(SEEDS, KINDS))):
        plan = Plan(steps=1200, batch_tokens=800, peak_rate=5e-3, seed=seed)
        model, _ = setting.train(config, plan, KINDS[kind])
        run: dict[str, Any] = {"positions": kind, "seed": seed, "bleu": setting.bleu(model)}
        if isinstance(model.positions, LearnedPositions) and seed == SEEDS[0]:
            rows = model.positions.weight[:_ROWS_KEPT].tolist()
            run["table"] = [[round(value, 3) for value in row] for row in rows]
        runs.append(run)
    record("positions", METHOD, runs)


if __name__ == "__main__":
    main()
