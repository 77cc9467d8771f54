"""`minitx lab`."""

import itertools
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from minitx.classroom.copies import copy_chapters, course_around, language_of, originals
from minitx.cli.language import Language, set_jupyterlab_language, switch_to
from minitx.errors import InputError
from minitx.messages import ENGLISH, N_, language, tr

_DEFAULT = "minitx-course"


def lab(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FOLDER] [my_parts.zip] [-- JUPYTER OPTIONS]",
            help=tr(
                "The folder for your copies of the chapters, and a zip file of your work from the "
                "site, to put into them. [default: the course that you are in, or else {default}]",
                default=_DEFAULT,
            ),
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help=tr("A folder from `minitx fetch`, in place of downloads.")
        ),
    ] = None,
    lang: Language = None,
) -> None:
    lang = lang and switch_to(lang)
    if data is not None:
        if not (data / "multi30k").is_dir():
            raise InputError(
                tr("{data} is not a folder from `minitx fetch`: it has no multi30k", data=data)
            )
        os.environ["MINITX_DATA"] = str(data.resolve())  # the kernels start in another folder
    options = list(arguments or [])
    leading = itertools.takewhile(lambda given: not given.startswith("-"), list(options))
    work = [w for w in leading if w.lower().endswith(".zip") and not Path(w).is_dir()]
    options = [given for given in options if given not in work]
    named = options and not options[0].startswith("-")
    folder = course_folder(options.pop(0) if named else None)
    had = language_of(folder)
    if not lang and had not in (None, ENGLISH):
        switch_to(str(had))
    notices = copy_chapters(folder, language=lang or had or language())
    if lang and lang != language_of(folder):
        notices.append(tr("A handout keeps its language, so only the messages change."))
    set_jupyterlab_language(folder)
    for file in work:
        notices += _bring_in(Path(file).expanduser(), folder)
    if (folder / _DEFAULT).is_dir() and course_around(folder / _DEFAULT) != folder:
        notices.append(
            tr(
                "It holds a second course, which `minitx lab {folder}` opens.",
                folder=folder / _DEFAULT,
            )
        )
    where = tr("Your copies of the chapters are in {folder}.", folder=folder)
    typer.echo("\n".join([where, *notices]), err=True)
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    command += [f"--LabApp.default_url=/lab/tree/{originals()[0].name}", *options]
    if sys.platform == "win32":  # where exec would hand the console back while Jupyter runs
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)  # Ctrl-C then goes to Jupyter alone


def _bring_in(file: Path, folder: Path) -> list[str]:
    """Keep the parts that have passed, and put each answer in the place of its stub."""
    from minitx.exercises import answer_notebook, archive, kept_parts  # these are slow to import

    archive.import_kept(file, folder / kept_parts.FOLDER)
    drafts = archive.unpacked(file)[1]
    left = answer_notebook.put_into_chapters(drafts, folder)
    placed = [name for name in drafts if name not in left]
    notices = [
        (N_("Your code is now in the chapters' cells: {names}."), placed),
        (
            N_("You had edited these cells, so they stay: {names}. The other code is in {file}."),
            left,
        ),
    ]
    where = f"{file}/{kept_parts.FOLDER}/{answer_notebook.NAME}"
    return [tr(text, names=", ".join(names), file=where) for text, names in notices if names]


def course_folder(named: str | None) -> Path:
    """Inside a course, both `minitx lab` and the command that made the course open that one."""
    around = course_around(Path())
    if around and (
        named is None or (Path(named) == Path(around.name) and not Path(named).exists())
    ):
        return around
    return Path(named or _DEFAULT).resolve()
