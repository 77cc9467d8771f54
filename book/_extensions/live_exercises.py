"""Let a reader do the exercises in the page: tag their cells, and add the script that runs them."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import browser_files
from nbformat import NotebookNode
from sphinx.application import Sphinx

from minitx.exercises.answer_notebook import exercise_of

_RUNS = re.compile(r"(?:\w+ = )?exercises\.(translate_with|progress|load_kept)\(.*\)", re.DOTALL)
_USES_ANSWERS = re.compile(r"exercises\.(check|run_with)\(")


def tag_cells(cells: list[NotebookNode]) -> None:
    """`book/browser/page.js` finds the cells by the classes that these tags become."""
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        tags = cell.metadata.get("tags", [])
        if name := exercise_of(cell):
            cell.metadata.tags = [*tags, f"exercise-{name}"]
        elif runs := _RUNS.fullmatch(cell.source):
            cell.metadata.tags = [*tags, f"runs-{runs[1]}"]
        elif _USES_ANSWERS.search(cell.source) and "demonstration" not in tags:
            cell.metadata.tags = [*tags, "needs-notebook"]


@cache
def _megabytes(site: Path) -> int:
    return round(browser_files.build(site / "_static/exercises") / 1e6)


def _add_script(app: Sphinx, page: str, _: str, context: dict[str, Any], __: Any) -> None:
    if re.search(r"tag_(exercise|runs)-", context.get("body", "")):
        data: Any = {
            "data-chapter": Path(page).name,
            "data-megabytes": str(_megabytes(Path(app.outdir))),
        }
        app.add_js_file("exercises/page.js", loading_method="defer", **data)
        app.add_css_file("exercises/page.css")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", lambda app: _megabytes(Path(app.outdir)) and None)
    app.connect("html-page-context", _add_script)
