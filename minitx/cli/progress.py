"""`minitx progress`."""

from pathlib import Path
from typing import Annotated

import typer

from minitx.classroom.copies import language_of
from minitx.cli.lab import course_folder
from minitx.cli.language import switch_to
from minitx.messages import ENGLISH, tr


def progress(
    folder: Annotated[
        Path | None,
        typer.Argument(help=tr("Your course folder. [default: the one that `minitx lab` opens]")),
    ] = None,
) -> None:
    from minitx.exercises import kept_parts, overview

    if folder is None:
        course = course_folder(None)
        folder = course if course.is_dir() and not Path(kept_parts.FOLDER).is_dir() else Path()
    if (language := language_of(folder.expanduser())) not in (None, ENGLISH):
        switch_to(str(language))
    typer.echo(str(overview.progress(folder)).encode(errors="replace"))  # UTF-8 in any locale
