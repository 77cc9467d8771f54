"""`minitx export` and `minitx serve`."""

import socket
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from minitx import deploy, storage
from minitx.chat import Assistant
from minitx.cli.pairs import Header, Reverse, read_corpus
from minitx.cli.translate import Model, Provider, is_language_model
from minitx.deploy.exporting import Precision
from minitx.errors import InputError, needing_extra
from minitx.finetuning import Classifier
from minitx.messages import tr
from minitx.translator.run import TranslationTask, encode_usable
from minitx.translator.translator import Translator, locate


class _Format(StrEnum):
    onnx = "onnx"
    ctranslate2 = "ctranslate2"
    gguf = "gguf"


def export(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help=tr("A new folder for the export."))],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FOLDER",
            help=tr("The model. [default: the shipped translator, or for gguf the assistant]"),
        ),
    ] = None,
    int8: Annotated[
        bool, typer.Option("--int8", help=tr("Quantise to 8 bits, for a CPU."))
    ] = False,
    fp16: Annotated[bool, typer.Option("--fp16", help=tr("Use 16-bit floats, for a GPU."))] = False,
    format: Annotated[
        _Format,
        typer.Option(
            case_sensitive=False,
            help=tr(
                "onnx for a translator or a classifier, ctranslate2 for the fastest translator, "
                "and gguf for a language model."
            ),
        ),
    ] = _Format.onnx,
    shortlist: Annotated[
        str | None,
        typer.Option(
            metavar="DATA",
            help=tr(
                "For ctranslate2: learn a vocabulary shortlist from the model's training pairs, "
                "named as for train --data."
            ),
        ),
    ] = None,
    header: Header = None,
    reverse: Reverse = False,
) -> None:
    if int8 and fp16:
        raise InputError(tr("choose one of --int8 and --fp16"))
    precision: Precision = "int8" if int8 else "fp16" if fp16 else "fp32"
    if shortlist is not None and format != _Format.ctranslate2:
        raise InputError(tr("a shortlist needs the format ctranslate2"))
    if format == _Format.gguf:
        _export_gguf(model or "assistant", out, precision)
        return
    loaded, learned = _load(None if model is None else Path(model)), None
    if shortlist is not None and isinstance(loaded, Translator):
        pairs = read_corpus(shortlist, None, None, header, reverse)
        learned = deploy.learn_shortlist(
            encode_usable(TranslationTask(pairs).pairs, loaded.tokenizer)
        )
    chosen: Any = format.value
    deploy.export(loaded, out, precision, format=chosen, shortlist=learned)
    size = sum(path.stat().st_size for path in out.iterdir() if path.suffix in (".onnx", ".bin"))
    typer.echo(tr("Wrote {out}, of {size:.1f} MB.", out=out, size=size / 1e6), err=True)


def _export_gguf(model: str, out: Path, precision: Precision) -> None:
    with needing_extra("deploy"):
        from minitx.deploy.llama_cpp import write_gguf

    path = out if out.suffix.lower() == ".gguf" else out / "model.gguf"
    write_gguf(Assistant.load(model), path, precision)
    size = path.stat().st_size / 1e6
    typer.echo(tr("Wrote {out}, of {size:.1f} MB.", out=path, size=size), err=True)


def _load(model: Path | None) -> Translator | Classifier:
    if model and is_language_model(model):
        raise InputError(tr("{name} is a language model; add --format gguf", name=model))
    kind = storage.Folder(path := locate(model)).kind
    return Classifier.load(path) if kind == "classifier" else Translator.load(path)


def serve(
    model: Model = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help=tr("0 takes any free port."))] = 8000,
    host: Annotated[
        str, typer.Option(help=tr("The default accepts only requests from this machine."))
    ] = "127.0.0.1",
    batch: Annotated[int, typer.Option(min=1, help=tr("The most sentences in a batch."))] = 32,
    queue: Annotated[int, typer.Option(min=1, help=tr("The most sentences that may wait."))] = 512,
    cache: Annotated[int, typer.Option(min=0, help=tr("How many results to cache."))] = 10_000,
    provider: Provider = None,
) -> None:
    with needing_extra("deploy"):
        import uvicorn

        from minitx.deploy.server import HeaderTimeout, create_app

    translator = Translator.load(model, provider=provider, engine="fast")
    app = create_app(deploy.Service(translator, batch, queue, cache))
    try:  # bound here, so that a port in use gets one line, and the port that 0 gives is known
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            tr(
                "cannot listen on {host}:{port}: {reason}",
                host=host,
                port=port,
                reason=error.strerror,
            )
        ) from None
    # Or each answer's second packet would wait 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host
    typer.echo(
        tr(
            "Serving on http://{name}:{port} until Ctrl-C.",
            name=name,
            port=listener.getsockname()[1],
        ),
        err=True,
    )
    uvicorn.Server(uvicorn.Config(app, http=HeaderTimeout, log_level="warning")).run([listener])
