"""Is a beam of 3 to 5 enough? For chapter 11."""

from tqdm import tqdm

from experiments.setting import SEEDS, Setting, record
from minitx import Config
from minitx.training import Plan

METHOD = (
    "Multi30k; three models from different seeds, "
    "each of 3 + 2 layers of width 128 and trained for 1,200 steps; "
    "length penalty 0.6; BLEU on the validation split"
)


def main() -> None:
    setting = Setting(vocab_size=4000)
    config = Config(len(setting.tokenizer), 128, 4, 3, 2, 384, dropout=0.0)
    runs = []
    for seed in tqdm(SEEDS):
        model, _ = setting.train(config, Plan(steps=1200, batch_tokens=1200, seed=seed))
        runs += [
            {"seed": seed, "beam": size, "bleu": setting.bleu(model, size)}
            for size in (1, 2, 3, 5, 8, 16)
        ]
    record("beams", METHOD, runs)


if __name__ == "__main__":
    main()
