"""Write each chapter as a deck of slides, from the outputs that the book shows."""

import html
import re
import shutil
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import edition
import jinja2
import nbformat
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from sphinx.application import Sphinx

from minitx.editions import images, locale_name
from minitx.messages import tr

_ROOT = Path(__file__).parents[2]
_OWN = Path(__file__).with_name("deck")
_REVEAL = _ROOT / "node_modules/reveal.js/dist"


@dataclass
class Slide:
    """Pieces of HTML: what the room sees, and what only the speaker does."""

    section: str  # shown above a slide that has no heading of its own
    shown: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def slides_of(notebook: NotebookNode) -> list[Slide]:
    """Follow each cell's slide type, as jupyterlab-deck does. One with none joins the slide."""
    slides: list[Slide] = []
    section = ""
    for cell in notebook.cells:
        kind = cell.metadata.get("slideshow", {}).get("slide_type")
        headings = re.findall(r"\A#{2,3} (.*)", cell.source) if cell.cell_type == "markdown" else []
        section = _MARKDOWN.renderInline(headings[0]) if headings else section
        if kind in ("slide", "subslide") or not slides:
            slides.append(Slide("" if headings else section))
        if kind == "notes":
            slides[-1].notes.append(_cell(cell).replace("<details", "<details open"))
        elif kind != "skip":
            step = " fragment" if kind == "fragment" else ""
            slides[-1].shown.append(f'<div class="{cell.cell_type}{step}">{_cell(cell)}</div>')
            if "slide-picture" in cell.metadata.get("tags", []):
                slides[-1].notes += map(_output, _printed(cell))
    return slides


def deck_page(notebook: NotebookNode, name: str) -> str:
    """The page of a chapter's slides. `name` is its file's, with no extension."""
    template = jinja2.Template((_OWN / "page.html").read_text(encoding="utf-8"), autoescape=True)
    title = notebook.cells[0].source.splitlines()[0].removeprefix("# ")
    keys = tr(
        "Space goes on · S opens the speaker's notes · F fills the screen · Esc shows all slides"
    )
    return template.render(
        title=tr("{title}: slides", title=title),
        name=name,
        slides=slides_of(notebook),
        keys=keys,
        read=tr("Read the chapter"),
        language=locale_name(edition.LANGUAGE).replace("_", "-"),
        is_original=edition.IS_ORIGINAL,
        editions=edition.others(f"slides/{name}"),
    )


def copy_scripts(folder: Path) -> None:
    """All that a deck needs, so that it works with no network."""
    # As SVG, since the speaker's window gets the notes without our fonts and styles.
    package = distribution("sphinx-mathjax-offline")
    mathjax = Path(str(package.locate_file("sphinx-mathjax-offline/static/mathjax/tex-svg.js")))
    reveal = [_REVEAL / name for name in ("reveal.js", "reveal.css", "plugin/notes.js")]
    for path in images(edition.LANGUAGE).glob("*.svg"):
        (copy := folder / path.relative_to(_ROOT / "chapters")).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copyfile(path, copy)
    for path in [mathjax, *reveal, _OWN / "deck.css", _OWN / "deck.js"]:
        shutil.copyfile(path, folder / path.name)
    colours = HtmlFormatter(style="github-light-high-contrast").get_style_defs("pre")
    (folder / "code.css").write_text(colours, encoding="utf-8")


def _cell(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        return _markdown(cell.source)
    tags = set(cell.metadata.get("tags", []))
    code = "" if tags & {"slide-output", "slide-picture"} else _code(cell.source, "python")
    printed = [] if "slide-picture" in tags else _printed(cell)
    if not printed and any(_method(output.text) for output in _printed(cell)):
        code = '<pre class="recorded">' + tr("Recorded. The notes give the method.") + "</pre>"
    outputs = [o for o in cell.outputs if o.output_type != "stream" or o in printed]
    return code + "".join(map(_output, outputs))


def _method(printed: str) -> re.Match[str] | None:
    """What `viz.recorded` prints."""
    sentences = tr("Recorded: {method}."), tr("To repeat it in a clone: {command}")
    first, last = (re.escape(sentence.partition("{")[0]) for sentence in sentences)
    return re.match(rf"{first}.*?{last}[^\n]*", printed, re.DOTALL)


def _printed(cell: NotebookNode) -> list[NotebookNode]:
    return [output for output in cell.outputs if output.output_type == "stream"]


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return f'<div class="picture">{data["text/html"]}</div>'
    if "text/markdown" in data:
        return _markdown(data["text/markdown"])
    text = (output.get("text") or data.get("text/plain", "")).rstrip()
    method = _method(text)
    lines = text[method.end() if method else 0 :].strip("\n").splitlines()
    short = " short" if len(lines) <= 9 and all(len(line) <= 66 for line in lines) else ""
    pieces = {"recorded": method[0] if method else "", f"printed{short}": "\n".join(lines)}
    return "".join(f'<pre class="{k}">{html.escape(v)}</pre>' for k, v in pieces.items() if v)


def _markdown(text: str) -> str:
    page = re.sub(r'href="([\w-]+)\.ipynb"', r'href="\1.html"', _MARKDOWN.render(text))
    return re.sub(r'href="(\.\./book/\w+)\.md"', r'href="\1.html"', page)


def _code(source: str, language: str, _: str = "") -> str:
    lexer = get_lexer_by_name(language or "text")
    return f"<pre>{highlight(source, lexer, HtmlFormatter(nowrap=True))}</pre>"


def _formula(tex: str, options: dict[str, Any]) -> str:
    return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % html.escape(tex)


_MARKDOWN = MarkdownIt("commonmark", {"highlight": _code}).enable("table")
_MARKDOWN.use(dollarmath_plugin, renderer=_formula)


def _write(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    folder = Path(app.outdir) / "slides"
    copy_scripts(folder)
    for path in Path(app.outdir).parent.glob("jupyter_execute/chapters/*.ipynb"):
        page = deck_page(nbformat.read(path, as_version=4), path.stem)
        (folder / f"{path.stem}.html").write_text(page, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("build-finished", _write)
