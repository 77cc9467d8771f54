"""A page of the course in another language: its prose is translated, and its code is not."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from minitx.messages import ENGLISH, N_, read_catalogue
from minitx.resources import bundled

NOTICE = N_("A model translated this edition from the English. No native speaker has reviewed it.")
LANGUAGE_KEY = "minitx_language"  # in a notebook's metadata
_MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["inline", "lheading"])
_NOT_MARKDOWN = re.compile(r"\A---\n.*?\n---\n|^ *\$\$\n.*?\$\$$|^% [^\n]*", re.DOTALL | re.M)
_SUMMARY = re.compile(r"(?<=<summary>).*(?=</summary>)")
VERBATIM = re.compile(r"(`+).+?\1|(?<!\\)\$[^$]+\$")  # code, or a formula
_EMPHASIS = {"strong": re.compile(r"\*\*(\S.*?)\*\*"), "em": re.compile(r"\*([^\s*][^*]*)\*")}


class Passage(NamedTuple):
    """What is translated as a whole: a heading, a paragraph, a list's item or a table's row."""

    start: int
    end: int
    text: str  # on one line, so that wrapping it anew leaves its translation fresh
    is_heading: bool = False


def passages(markdown: str) -> Iterator[Passage]:
    """Those that hold a word, in order."""
    blanked = _NOT_MARKDOWN.sub(lambda found: re.sub(r".", " ", found[0]), markdown)
    starts = [0, *(found.end() for found in re.finditer("\n", blanked)), len(blanked)]
    tokens = _MARKDOWN.parse(blanked)
    for token, following in zip(tokens, tokens[1:] + tokens[-1:], strict=True):
        first, last = (starts[line] for line in token.map or (0, 0))
        block = blanked[first:last].rstrip()
        spans = []
        if token.type in ("paragraph_open", "heading_open"):
            spans = [(block.index(following.content.partition("\n")[0]), len(block))]
        elif token.type == "tr_open":
            spans = [(block.index("|"), len(block))]
        elif token.type == "html_block":
            spans = [found.span() for found in _SUMMARY.finditer(block)]
        for start, end in spans:
            text = re.sub(r" *\n *", " ", block[start:end])
            if has_words(text):
                yield Passage(first + start, first + end, text, token.type == "heading_open")


def has_words(text: str) -> bool:
    """Whether there is anything to translate, besides code and formulas."""
    return bool(re.search(r"[A-Za-z]{2}", VERBATIM.sub("", text)))


def translation(text: str, language: str, page: str, context: str | None = None) -> str | None:
    """One passage of a page such as "docs/teaching", unless its translation is missing or stale."""
    entry = read_catalogue(language, page).get(text, context)
    return str(entry.string) if entry and entry.string and not entry.fuzzy else None


def translated(markdown: str, language: str, page: str) -> str:
    """What has no fresh translation stays English."""
    if language != ENGLISH:
        for passage in reversed(list(passages(markdown))):
            if text := translation(passage.text, language, page):
                markdown = markdown[: passage.start] + _emphasised(text) + markdown[passage.end :]
    return markdown


def translated_notebook(text: str, language: str, page: str) -> str:
    """A notebook's JSON. Its cells keep their ids, and its code cells everything."""
    if language == ENGLISH:
        return text
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = translated("".join(cell["source"]), language, page).splitlines(True)
    prose = [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
    prose[-1]["source"].append(f"\n\n{_notice(language)}")
    notebook["metadata"][LANGUAGE_KEY] = language
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def with_notice(markdown: str, language: str) -> str:
    """Say under a page's title who translated it."""
    return re.sub(
        r"^# .*", lambda title: f"{title[0]}\n\n{_notice(language)}", markdown, count=1, flags=re.M
    )


def locale_name(language: str) -> str:
    """Such as "zh_CN", as Sphinx and JupyterLab know it. Babel would add the script."""
    locale = read_catalogue(language).locale
    return "_".join(filter(None, [language, locale.territory if locale else None]))


def images(language: str) -> Path:
    """The folder of the diagrams."""
    return bundled("chapters") / "images" / ("" if language == ENGLISH else language)


def script_messages(language: str, is_wanted: Callable[[str], bool]) -> dict[str, object]:
    """For JavaScript: the translations of the messages of the source files that are wanted."""
    return {
        entry.id if isinstance(entry.id, str) else entry.id[0]: entry.string
        for entry in read_catalogue(language)
        if any(is_wanted(path) for path, _ in entry.locations)
        and (entry.string and all(entry.string) and not entry.fuzzy)
    }


def _notice(language: str) -> str:
    return f"<small>{translation(NOTICE, language, 'minitx') or NOTICE}</small>"


def _emphasised(text: str) -> str:
    """With tags, since Markdown leaves ** as it is between Chinese punctuation and a letter."""
    for tag, pattern in _EMPHASIS.items():
        prose = VERBATIM.sub(lambda found: "x" * len(found[0]), text)
        for found in reversed(list(pattern.finditer(prose))):
            inside = text[found.start(1) : found.end(1)]
            text = f"{text[: found.start()]}<{tag}>{inside}</{tag}>{text[found.end() :]}"
    return text
