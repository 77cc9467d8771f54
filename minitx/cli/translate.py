"""`minitx translate` and `minitx evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from minitx import storage
from minitx.chat.folder import TEMPLATE
from minitx.cli.pairs import Header, Reverse, read_pairs
from minitx.data.text import normalize, read_lines, read_parallel
from minitx.errors import InputError
from minitx.families.loading import locate
from minitx.messages import tr
from minitx.training.metrics import score
from minitx.translator.translator import Translator

_MAX_REFERENCE = 5000  # characters; a translation may be several times as long as its source


def is_language_model(model: str | Path) -> bool:
    """Whether this names a shipped one, or the folder of a GPT or of an assistant."""
    folder = Path(locate(str(model)))
    if (folder / TEMPLATE).is_file():
        return True
    return folder.is_dir() and storage.Folder(folder).kind == "GPT"


def _refuse_language_model(model: Path | None) -> Path | None:
    if model and is_language_model(model):
        raise InputError(
            tr(
                "{model} holds a language model, which is for `minitx generate` or `minitx chat`; "
                "`minitx train` makes a translator",
                model=model,
            )
        )
    return model


Model = Annotated[
    Path | None,
    typer.Option(
        metavar="NAME|FOLDER",
        help=tr(
            "A model folder, or student for the faster shipped model. "
            "[default: the shipped German to English]"
        ),
        callback=_refuse_language_model,
    ),
]
Provider = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=tr("For an export: cpu, cuda or tensorrt. [default: cpu]")),
]
BeamSize = Annotated[
    int, typer.Option(metavar="N", help=tr("The beam size; 1 is greedy decoding."))
]


def translate(
    file: Annotated[
        Path | None,
        typer.Argument(help=tr("UTF-8 text, a sentence a line. [default: standard input]")),
    ] = None,
    model: Model = None,
    beam: BeamSize = 4,
    provider: Provider = None,
) -> None:
    translator = Translator.load(model, provider=provider, engine="fast")
    file = None if file == Path("-") else file
    if file is None and sys.stdin.isatty():
        windows = sys.platform == "win32"
        how = (
            tr("Type sentences, then Ctrl-Z and Enter.")
            if windows
            else tr("Type sentences, then Ctrl-D.")
        )
        typer.echo(f"{translator._caveat} {how}".strip(), err=True)
    lines = read_lines(file)
    translations = translator.translate(lines, beam, progress=len(lines) > 1)
    # As bytes, so that the output is UTF-8 whatever the locale.
    sys.stdout.buffer.write("".join(f"{line}\n" for line in translations).encode())
    sys.stdout.buffer.flush()


def evaluate(
    source: Annotated[Path, typer.Argument(help=tr("Sentences, one on each line, or a table."))],
    reference: Annotated[
        Path | None,
        typer.Argument(help=tr("Their correct translations, if SOURCE is not a table.")),
    ] = None,
    model: Model = None,
    beam: BeamSize = 4,
    header: Header = None,
    provider: Provider = None,
    reverse: Reverse = False,
) -> None:
    if reference:
        pairs = read_parallel(reference, source) if reverse else read_parallel(source, reference)
    else:
        pairs = read_pairs(source, header, reverse)
    # NFC, so that a reference with decomposed umlauts scores the same.
    references = [
        normalize(text, _MAX_REFERENCE, tr("reference {number}", number=n))
        for n, (_, text) in enumerate(pairs, 1)
    ]
    translator = Translator.load(model, provider=provider, engine="fast")
    translations = translator.translate([s for s, _ in pairs], beam, progress=True)
    typer.echo(score(translations, references))
