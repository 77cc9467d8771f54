"""Give each chapter the outputs that its test recorded, and first test those that have none."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import edition
import folds
import glossary
import live_exercises
import nbformat
import recordings
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from sphinx.util.logging import getLogger
from translated_outputs import translate_outputs

from minitx.editions import translated

_SETTINGS = Path(__file__).parents[2] / "pyproject.toml"


def _chapters(env: BuildEnvironment) -> dict[str, Path]:
    pages = sorted(page for page in env.found_docs if page.startswith("chapters/"))
    return {page: Path(env.doc2path(page)) for page in pages}


def _execute_stale(app: Sphinx, env: BuildEnvironment, *_: Any) -> list[str]:
    chapters = _chapters(env)
    if stale := [path for path in chapters.values() if not recordings.is_fresh(path)]:
        for path in stale:
            recordings.forget(path)
        options = ["-q", "-c", str(_SETTINGS), f"--rootdir={app.srcdir}"]
        options += ["-n", "auto", f"--maxprocesses={len(stale)}"] if len(stale) > 1 else []
        subprocess.run([sys.executable, "-m", "pytest", *options, *stale], check=False)
        if failed := [path.name for path in stale if not recordings.path_of(path).is_file()]:
            raise ExtensionError(f"these chapters did not pass, as shown above: {failed}")
    _refuse_failed_runs(chapters.values())
    return list(chapters)  # to be read again, since Sphinx does not watch the recordings


def _refuse_failed_runs(chapters: Iterable[Path]) -> None:
    """With CI=true the site is for publishing. Otherwise it may be a draft, built offline."""
    refused: list[str] = []
    for chapter in chapters:
        executed = nbformat.read(recordings.path_of(chapter), as_version=4)
        refused += [f"{chapter.name}: {reason}" for reason in recordings.failures(executed)]
        for reason in recordings.shortcomings(executed):
            if os.environ.get("CI", "").lower() == "true":
                refused.append(f"{chapter.name}: {reason}")
            else:  # not a warning, which would fail `make book`
                getLogger(__name__).info(f"Do not publish this build. {chapter.name}: {reason}")
    if refused:
        advice = "the site must not show these runs; the next build executes them again"
        raise ExtensionError("\n".join([advice, *refused]))


def _read_recording(app: Sphinx, page: str, source: list[str]) -> None:
    if chapter := _chapters(app.env).get(page):
        notebook = nbformat.read(recordings.path_of(chapter), as_version=4)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                text = translated(cell.source, edition.LANGUAGE, page)
                if not edition.IS_ORIGINAL:
                    text = text.replace("](images/", f"](images/{edition.LANGUAGE}/")
                cell.source = glossary.with_meanings(text)
        translate_outputs(notebook.cells)
        live_exercises.tag_cells(notebook.cells)
        notebook.cells = folds.with_answers_folded(notebook.cells)
        source[0] = nbformat.writes(notebook)


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", _execute_stale)
    app.connect("source-read", _read_recording)
