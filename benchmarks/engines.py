"""One translator in several engines: its speed, its size and its BLEU. For chapter 23."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import torch

from benchmarks.timing import TURNS, sentences_per_second
from experiments.setting import record
from minitx import Translator, data, deploy, training

METHOD = (
    f"the shipped model on two CPU threads, from text to text, median of {TURNS} turns; sentences "
    "a second on Multi30k's validation split, greedy for 64 one at a time and for 160 in batches "
    "of 32, and with a beam of 4 for the same batches; BLEU on test 2016, with that beam"
)
_WORK = {"alone": (64, 1, 1), "batched": (160, 32, 1), "beam": (160, 32, 4)}  # count, batch, beam
_ENGINES = ("generate", "torch", "ONNX FP32", "ONNX FP16", "ONNX INT8", "CTranslate2 INT8")
# On some machines the threads of so small a model only get in each other's way.
_SINGLE = ("ONNX INT8, one thread", "CTranslate2 INT8, one thread")


@cache
def _engine(name: str, root: Path) -> Translator:
    torch.set_num_threads(1 if name in _SINGLE else 2)
    if name.startswith(("ONNX", "torch")):
        return Translator.load(root / name.partition(",")[0], engine="fast")
    from benchmarks import peers

    (root / name).mkdir(exist_ok=True)
    ours = Translator.load()
    if name == "generate":
        return peers.Generate(ours)
    return peers.CTranslate2(ours, root / name, torch.get_num_threads())


def _translate(name: str, root: Path, sentences: list[str], batch: int, beam: int) -> list[str]:
    engine, starts = _engine(name, root), range(0, len(sentences), batch)
    return [text for n in starts for text in engine.translate(sentences[n : n + batch], beam)]


def _megabytes(folder: Path) -> float:
    weights = (p for p in folder.iterdir() if p.suffix in (".onnx", ".safetensors", ".bin"))
    return round(sum(path.stat().st_size for path in weights) / 1e6, 1)


def main() -> None:
    ours, (german, english) = Translator.load(), zip(*data.multi30k("test"), strict=True)
    timed = [text for text, _ in data.multi30k("validation")]
    names = list(_ENGINES + _SINGLE)
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ours.save(root / "torch")
        for precision in ("fp32", "fp16", "int8"):
            deploy.export(ours, root / f"ONNX {precision.upper()}", precision)
        # A process for each, since in one their pools of threads slow each other down.
        spawn = multiprocessing.get_context("spawn")
        homes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in names}

        def run(name: str, sentences: list[str], batch: int, beam: int) -> list[str]:
            return homes[name].submit(_translate, name, root, sentences, batch, beam).result()

        rows = sentences_per_second(run, names, timed, _WORK)
        found = {name: run(name, list(german), len(german), 4) for name in _ENGINES}
        for name, texts in found.items():
            rows[name]["bleu"] = round(training.score(texts, english).bleu, 2)
            rows[name]["same"] = sum(map(str.__eq__, texts, found["torch"])) / len(texts)
            rows[name]["megabytes"] = _megabytes(root / name.replace("generate", "torch"))
    print(*rows.values(), sep="\n")
    record("engines", METHOD, list(rows.values()), home="benchmarks")


if __name__ == "__main__":
    main()
