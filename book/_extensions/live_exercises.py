"""Let a reader do the exercises in the page: tag their cells, and add the script that runs them."""

import re
from pathlib import Path
from typing import Any

import browser_files
import edition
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


def _folder(app: Sphinx) -> Path:
    return edition.english_site(app) / "_static/exercises"


def _add_script(app: Sphinx, page: str, _: str, context: dict[str, Any], __: Any) -> None:
    if re.search(r"tag_(exercise|runs)-", context.get("body", "")):
        megabytes = round(browser_files.download_size(_folder(app)) / 1e6)
        data: Any = {"data-chapter": Path(page).name, "data-megabytes": str(megabytes)}
        app.add_js_file(f"{edition.TO_SHARED}exercises/page.js", loading_method="defer", **data)
        app.add_css_file(f"{edition.TO_SHARED}exercises/page.css")


def setup(app: Sphinx) -> None:
    if edition.IS_ORIGINAL:
        app.connect("builder-inited", lambda app: browser_files.build(_folder(app)))
    app.connect("html-page-context", _add_script)
