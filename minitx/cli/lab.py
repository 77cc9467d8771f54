"""`minitx lab`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from minitx.resources import bundled


def lab(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FOLDER] [-- JUPYTER OPTIONS]",
            help="Where your copies of the chapters live. [default: minitx-course]",
        ),
    ] = None,
) -> None:
    """Copy the chapters to FOLDER and open JupyterLab. Your edits are never overwritten."""
    options = list(arguments or [])
    named = options and not options[0].startswith("-")
    folder = Path(options.pop(0) if named else "minitx-course").resolve()
    first = copy_chapters(folder)
    typer.echo(f"Your copies of the chapters are in {folder}.", err=True)
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    command += [f"--LabApp.default_url=/lab/tree/{first}", *options]
    if sys.platform == "win32":  # where exec would hand the console back while Jupyter runs
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)  # Ctrl-C then goes to Jupyter alone


def copy_chapters(folder: Path) -> str:
    """Copy the notebooks and images that `folder` lacks. Returns the first chapter's name."""
    chapters = bundled("chapters")
    notebooks = sorted(chapters.glob("*.ipynb"))
    for original in [*notebooks, *chapters.glob("images/*")]:
        copy = folder / original.relative_to(chapters)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    return notebooks[0].name
