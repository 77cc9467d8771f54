"""Is a beam of 3 to 5 enough? For chapter 11."""

from tqdm import tqdm

from experiments.setting import SEEDS, Setting, record
from minitx.translator.recipes import MAX_PIECES, choose_recipe

METHOD = (
    "Multi30k; three models from different seeds, each trained as by `minitx train --steps 1200`; "
    "length penalty 0.6; BLEU on the validation split"
)


def main() -> None:
    setting = Setting(MAX_PIECES)
    runs = []
    for seed in tqdm(SEEDS):
        recipe = choose_recipe(len(setting.examples), len(setting.tokenizer), 1200, None, seed)
        model, _ = setting.train(recipe.config, recipe.plan)
        runs += [
            {"seed": seed, "beam": size, "bleu": setting.bleu(model, size)}
            for size in (1, 2, 3, 5, 8, 16)
        ]
    record("beams", METHOD, runs)


if __name__ == "__main__":
    main()
