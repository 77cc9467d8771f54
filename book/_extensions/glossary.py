"""Read the glossary, and show a term's meaning where a chapter links to it."""

import html
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import edition
from docutils.nodes import make_id
from sphinx.application import Sphinx

from minitx.editions import translated, translation

CHAPTERS = Path(__file__).parents[2] / "chapters"
LINK = re.compile(r"\[([^\]]+)\]\(glossary\.md#([^)]+)\)")
_ENTRY = re.compile(r"^### (.+)\n\n(.+)\n\n(?:Also: (.+?) · )?<span", re.MULTILINE)
# A learner's folder has these two pages beside the chapters, and the site has them in book/.
_BESIDE = re.compile(r"\]\((glossary|names)\.md\)")


@dataclass(frozen=True)
class Term:
    """An entry of the glossary."""

    name: str
    meaning: str
    synonyms: tuple[str, ...]

    @property
    def anchor(self) -> str:
        """What JupyterLab calls its heading."""
        return self.name.replace("`", "").replace(" ", "-")


@cache
def terms() -> dict[str, Term]:
    """Each entry, by its anchor."""
    entries = _ENTRY.findall((CHAPTERS / "glossary.md").read_text(encoding="utf-8"))
    found = (Term(n, m, tuple(filter(None, also.split(", ")))) for n, m, also in entries)
    return {term.anchor: term for term in found}


def with_meanings(markdown: str) -> str:
    """A chapter's text, with its links to the glossary as the site has them."""

    def link(found: re.Match[str]) -> str:
        term = terms()[found[2]]
        address = f"../book/glossary.html#{make_id(term.name)}"
        meaning = translation(term.meaning, edition.LANGUAGE, "chapters/glossary") or term.meaning
        meaning = html.escape(meaning.replace("`", ""))
        tooltip = f'data-bs-toggle="tooltip" title="{meaning}"'  # the theme draws it
        return f'<a class="term" href="{address}" {tooltip}>{found[1]}</a>'

    return _BESIDE.sub(r"](../book/\1.md)", LINK.sub(link, markdown))


def _include(_: Sphinx, page: str, source: list[str]) -> None:
    if page in ("book/glossary", "book/names"):
        text = (CHAPTERS / f"{Path(page).name}.md").read_text(encoding="utf-8")
        text = translated(text, edition.LANGUAGE, page.replace("book/", "chapters/"))
        source[0] = re.sub(r"\]\(([\w-]+\.ipynb)\)", r"](../chapters/\1)", text)


def setup(app: Sphinx) -> None:
    app.connect("source-read", _include)
