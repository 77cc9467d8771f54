"""Write a translator or a classifier as a folder for another engine."""

import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, get_args

import torch

from minitx import storage
from minitx.data.tokenizer import Tokenizer
from minitx.decoding.state import context_of
from minitx.deploy.shortlist import Shortlist
from minitx.errors import InputError, needing_extra
from minitx.fast.support import obstacle
from minitx.finetuning import Classifier
from minitx.messages import tr
from minitx.translator.translator import Translator

Precision = Literal["fp32", "fp16", "int8"]


def export(
    model: Translator | Classifier,
    folder: str | Path,
    precision: Precision = "fp32",
    *,
    format: Literal["onnx", "ctranslate2"] = "onnx",
    shortlist: Shortlist | None = None,
) -> None:
    """Write a folder that the model's own `load` opens. An existing model is never overwritten.

    "ctranslate2" is for a translator of the standard parts, and only it can take a `shortlist`.
    """
    if format not in ("onnx", "ctranslate2"):
        raise InputError(
            tr("the format must be onnx or ctranslate2, not {format!r}", format=format)
        )
    if shortlist is not None and format != "ctranslate2":
        raise InputError(tr("a shortlist needs the format ctranslate2"))
    if precision not in get_args(Precision):
        raise InputError(
            tr("the precision must be fp32, fp16 or int8, not {precision!r}", precision=precision)
        )
    if not isinstance(model, Translator | Classifier):
        raise TypeError(
            tr("export takes a Translator or a Classifier, not a {kind}", kind=type(model).__name__)
        )
    folder = Path(folder).expanduser()
    storage.refuse_to_overwrite(folder, [storage.CONFIG, storage.WEIGHTS])
    own: Any = copy.deepcopy(model.model).cpu().float().eval().requires_grad_(False)
    config = own.bert.config if isinstance(model, Classifier) else getattr(own, "config", None)
    if config is None:
        raise InputError(
            tr("a {kind} cannot be exported, only the course's models", kind=type(own).__name__)
        )
    settings, files = storage.tokenizer_entry(model.tokenizer, config.vocab_size)
    settings["model"] = asdict(config)
    if isinstance(model, Translator):
        settings |= {"kind": "translator", "note": model._caveat, "max_length": context_of(own)}
    else:
        settings |= {"kind": "classifier", "labels": model.labels, "max_length": model._max_length}
    if format == "onnx":
        entries, more = {"onnx": precision}, _graphs(own, isinstance(model, Translator), precision)
    else:
        entries, more = _for_ctranslate2(own, model.tokenizer, precision, shortlist)
    storage.write_folder(folder, settings | entries, files | more)


def _graphs(model: Any, translates: bool, precision: Precision) -> dict[str, bytes]:
    with needing_extra("deploy"):
        from minitx.deploy import graphs, int8

    dtype = torch.float16 if precision == "fp16" else torch.float32
    found = (graphs.translator_graphs if translates else graphs.classifier_graphs)(model, dtype)
    for graph in found.values() if precision == "int8" else ():
        int8.quantise_graph(graph)
    return {f"{name}.onnx": graph.SerializeToString() for name, graph in found.items()}


def _for_ctranslate2(
    model: Any, tokenizer: Any, precision: Precision, shortlist: Shortlist | None
) -> tuple[dict[str, Any], dict[str, bytes]]:
    with needing_extra("ctranslate2"):
        from minitx.fast import ctranslate

    if (reason := obstacle(model, "search")) or not isinstance(tokenizer, Tokenizer):
        advice = tr(
            "CTranslate2 takes only a translator of the standard parts, with a data.Tokenizer. "
            "Export this model to ONNX."
        )
        raise InputError(f"{advice} {reason}".strip())
    tokens = tokenizer.tokens(range(len(tokenizer)))
    if shortlist and max(shortlist.allowed(shortlist.by_source)) >= len(tokens):
        raise InputError(tr("the shortlist has ids that this tokenizer lacks; learn it again"))
    return ctranslate.converted(model, tokens, precision, shortlist)
