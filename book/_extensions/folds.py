"""Fold the answer to each prediction, until the reader asks for it."""

from itertools import groupby
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

from minitx.messages import tr


def is_answer(cell: NotebookNode) -> bool:
    """Whether this cell gives away what the reader was asked to predict."""
    return "answer" in cell.metadata.get("tags", [])


def with_answers_folded(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Each run of answers between two new cells, which the slides skip."""

    def edge(text: str) -> NotebookNode:
        return new_markdown_cell(text, metadata={"slideshow": {"slide_type": "skip"}})

    opening = '<details class="answer">\n<summary>' + tr("Show the answer") + "</summary>"
    folded: list[NotebookNode] = []
    for answers, run in groupby(cells, is_answer):
        listed = list(run)
        folded += [edge(opening), *listed, edge("</details>")] if answers else listed
    return folded


def _drop_label(_: Sphinx, __: str, ___: str, context: dict[str, Any], ____: Any) -> None:
    """Let a folded cell be called by the words that it shows, as voice control needs."""
    if "body" in context:
        context["body"] = context["body"].replace(' aria-label="Toggle hidden content"', "")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _drop_label)
