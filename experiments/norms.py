"""Does Pre-LN train deep stacks more easily than Post-LN? For chapter 06."""

from itertools import product
from statistics import mean
from typing import Literal

from tqdm import tqdm

from experiments.setting import SEEDS, Setting, record
from minitx import Config
from minitx.training import Plan

METHOD = (
    "Multi30k; width 64; 400 steps of 500 tokens; Adam, peak rate 0.003, falling to zero; "
    "warm-up for none or 30% of the run; loss on the validation split; three seeds"
)
_NORMS: tuple[Literal["pre", "post"], ...] = ("post", "pre")
_WINDOW = 10  # steps averaged into one point of a curve


def main() -> None:
    setting = Setting(vocab_size=2000)
    runs = []
    for seed, depth, norm, warmup in tqdm(list(product(SEEDS, (2, 8), _NORMS, (0.0, 0.3)))):
        config = Config(len(setting.tokenizer), 64, 4, depth, depth, 256, dropout=0.0, norm=norm)
        plan = Plan(steps=400, batch_tokens=500, warmup=warmup, seed=seed)
        model, losses = setting.train(config, plan)
        curve = [round(mean(losses[i : i + _WINDOW]), 3) for i in range(0, len(losses), _WINDOW)]
        runs.append(
            {"depth": depth, "norm": norm, "warmup": bool(warmup), "seed": seed}
            | {"loss": setting.loss(model), "window": _WINDOW, "curve": curve}
        )
    record("norms", METHOD, runs)


if __name__ == "__main__":
    main()
