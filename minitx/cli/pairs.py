"""What `train` and `evaluate` share: a table of sentence pairs."""

from pathlib import Path
from typing import Annotated

import typer

from minitx.data.table import read_table
from minitx.training import processes

Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether a table's first row names its columns."),
]


def read_pairs(path: Path, header: bool | None) -> list[tuple[str, str]]:
    """Read a table, and say what was taken for its header."""
    table = read_table(path, header)
    if table.header and processes.rank() == 0:
        names = " into ".join(table.header)
        typer.echo(f"Translating {names}, by the header; --no-header keeps that row.", err=True)
    return table.pairs
