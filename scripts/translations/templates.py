"""Collect the English: the package's messages, the diagrams' labels, and each page's passages."""

import ast
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file

import diagrams
from minitx.editions import has_words, passages
from scripts.translations import ROOT

_KEYWORDS: dict[str, Any] = {"tr": (1,), "ntr": (1, 2), "N_": (1,)}
_SOURCES = (
    "minitx/**/*.py",
    "minitx/**/*.js",
    "minitx/exercises/quizzes/*.toml",
    "book/browser/*.py",
    "book/browser/*.js",
    "book/_extensions/*.py",
    "book/_toc.yml",
    "chapters/*.ipynb",
    "experiments/results/*.json",
)
_PAGES = "README.md", "book/*.md", "chapters/*.md", "docs/*.md", "minitx/**/*.md"
_STAY_ENGLISH = "book/api", "book/glossary", "book/names", "docs/contributing"


def templates() -> dict[str, Catalog]:
    """By domain: "minitx", "diagrams", and each page's path without its extension."""
    found = {"minitx": Catalog(), "diagrams": Catalog()}
    for name in _names(_SOURCES):
        for message in _messages(ROOT / name):
            found["minitx"].add(message, locations=[(name, 0)])
    for panel in diagrams.panels():
        for label in filter(has_words, panel.labels()):
            found["diagrams"].add(label, context=panel.name)
    for page in (name.removesuffix(".md") for name in _names(_PAGES)):
        if page not in _STAY_ENGLISH and not Path(page).suffix:  # README.zh is a translation
            found[page] = Catalog()
            for passage in (one for text in _markdown(page) for one in passages(text)):
                found[page].add(passage.text)
    for message in (message for template in found.values() for message in template):
        message.flags.clear()  # Babel takes "5% of" for a format
    return found


def _names(patterns: tuple[str, ...]) -> list[str]:
    return sorted(path.relative_to(ROOT).as_posix() for one in patterns for path in ROOT.glob(one))


def _markdown(page: str) -> list[str]:
    if (notebook := ROOT / f"{page}.ipynb").exists():
        return _cells(notebook, "markdown")
    return [(ROOT / f"{page}.md").read_text(encoding="utf-8")]


def _cells(notebook: Path, kind: str) -> list[str]:
    cells = json.loads(notebook.read_bytes())["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == kind]


def _messages(path: Path) -> Iterator[Any]:
    """Those of one file: each a string, or a singular and a plural."""
    if path.suffix == ".toml":
        for question in tomllib.loads(path.read_text(encoding="utf-8"))["question"]:
            yield question["text"]
            yield from (text for pair in [question["right"], *question["wrong"]] for text in pair)
    elif path.suffix == ".ipynb":
        yield _cells(path, "markdown")[0].partition("\n")[0].removeprefix("# ")  # for `progress`
        yield from (text for code in _cells(path, "code") for text in _alt_texts(code))
    elif path.suffix == ".json":
        yield json.loads(path.read_bytes())["method"]
    elif path.suffix == ".yml":
        yield from (part["caption"] for part in yaml.safe_load(path.read_bytes())["parts"])
    else:
        language = "python" if path.suffix == ".py" else "javascript"
        options = {"template_string": True, "parse_template_string": True, "jsx": False}
        for _, message, _, _ in extract_from_file(language, path, _KEYWORDS, options=options):
            yield message


def _alt_texts(code: str) -> Iterator[str]:
    """Each is a literal, which is given to `viz.figure` or first named `alt`."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("viz"), "figure"), [ast.Constant(str(text)), *_]):
                yield text
            case ast.Assign([ast.Name("alt")], ast.Constant(str(text))):
                yield text
