"""What `train`, `evaluate` and `export` share: pairs of sentences."""

from pathlib import Path
from typing import Annotated

import typer

from minitx.data import phrasebook
from minitx.data.corpora import multi30k
from minitx.data.pairs import read_pairs_and_header
from minitx.data.text import read_parallel
from minitx.errors import InputError
from minitx.messages import tr
from minitx.training import processes

Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help=tr("Whether a table's first row names its columns.")),
]
Reverse = Annotated[bool, typer.Option("--reverse", help=tr("Swap the source and the target."))]


def read_pairs(path: Path, header: bool | None, reverse: bool) -> list[tuple[str, str]]:
    """Read a table, and say which columns were taken for the source and the target."""
    pairs, names = read_pairs_and_header(path, header, reverse)
    if names and processes.rank() == 0:
        source, target = names
        typer.echo(
            tr(
                "Translating {source} into {target}, by the columns' names. If a table's first row "
                "is a pair, add --no-header.",
                source=source,
                target=target,
            ),
            err=True,
        )
    return pairs


def read_corpus(
    data: str | None, source: Path | None, target: Path | None, header: bool | None, reverse: bool
) -> list[tuple[str, str]]:
    """The pairs of a corpus that is named, of a table, or of two files."""
    if data is None and source and target:
        pairs = [pair for pair in read_parallel(source, target) if "".join(pair).strip()]
    elif data is None or source or target:
        raise InputError(tr("give either --data, or both --source and --target"))
    elif data.lower() == "multi30k":
        pairs = multi30k("train")
    elif data.lower() == "phrasebook":
        pairs = phrasebook.pairs("train")
    elif Path(data).exists():
        return read_pairs(Path(data), header, reverse)
    else:
        raise InputError(
            tr("{data} is neither multi30k, phrasebook nor a file that exists", data=data)
        )
    return [pair[::-1] for pair in pairs] if reverse else pairs
