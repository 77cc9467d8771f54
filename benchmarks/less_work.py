"""A student and a shortlist against plain CTranslate2, each at its best threads. For chapter 23."""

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
from minitx.fast import onnx_runtime, search

METHOD = (
    f"two CPU cores, from text to text, median of {TURNS} turns; sentences a second on Multi30k's "
    "validation split, greedy for 128 one at a time and for 384 in batches of 32, and with a beam "
    "of 4 for the same batches; BLEU on test 2016, in batches of 32"
)
_WORK = {"alone": (128, 1, 1), "batched": (384, 32, 1), "beam": (384, 32, 4)}  # count, batch, beam
_PEERS = {  # threads for each worker, and workers
    "plain CTranslate2, one thread": (1, 1),
    "plain CTranslate2, two threads": (2, 1),
    "plain CTranslate2, two workers": (1, 2),
}
_EXPORTS = {  # the model, and whether it has a shortlist
    "teacher": (None, False),
    "teacher and shortlist": (None, True),
    "student": ("student", False),
    "student and shortlist": ("student", True),
}
_OTHERS = {
    f"{engine}, {words}": threads
    for engine in ("ONNX INT8", "torch")
    for words, threads in {"one thread": 1, "two threads": 2}.items()
}


@cache
def _engine(name: str, root: Path) -> Translator:
    torch.set_num_threads(_OTHERS.get(name, 2))
    # Left alone, these two engines take the number of threads that this benchmark finds faster.
    search._FEW_ROWS = onnx_runtime._FEW_ROWS = 0
    if name in _PEERS:
        from benchmarks import peers

        return peers.CTranslate2(Translator.load(), root / name, *_PEERS[name])
    return Translator.load(root / name.partition(",")[0], engine="fast")


def _translate(name: str, root: Path, sentences: list[str], batch: int, beam: int) -> list[str]:
    engine, starts = _engine(name, root), range(0, len(sentences), batch)
    return [text for n in starts for text in engine.translate(sentences[n : n + batch], beam)]


def _export(root: Path) -> None:
    teacher = Translator.load()
    teacher.save(root / "torch")
    deploy.export(teacher, root / "ONNX INT8", "int8")
    learned = deploy.learn_shortlist(data.encode_pairs(teacher.tokenizer, data.multi30k("train")))
    for name, (model, shortlisted) in _EXPORTS.items():
        shortlist = learned if shortlisted else None
        deploy.export(
            Translator.load(model), root / name, "int8", format="ctranslate2", shortlist=shortlist
        )


def main() -> None:
    german, english = zip(*data.multi30k("test"), strict=True)
    timed = [text for text, _ in data.multi30k("validation")]
    names = [*_OTHERS, *_PEERS, *_EXPORTS]
    with ExitStack() as stack:
        _export(root := Path(stack.enter_context(tempfile.TemporaryDirectory())))
        # A process for each, since in one their pools of threads slow each other down.
        spawn = multiprocessing.get_context("spawn")
        homes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in names}

        def run(name: str, sentences: list[str], batch: int, beam: int) -> list[str]:
            return homes[name].submit(_translate, name, root, sentences, batch, beam).result()

        rows = sentences_per_second(run, names, timed, _WORK)
        for name in (name for name in rows if "two" not in name):
            for key, beam in {"bleu_greedy": 1, "bleu": 4}.items():
                rows[name][key] = round(
                    training.score(run(name, list(german), 32, beam), english).bleu, 2
                )
    print(*rows.values(), sep="\n")
    record("less_work", METHOD, list(rows.values()), home="benchmarks")


if __name__ == "__main__":
    main()
