"""Collect the package's messages in a gettext template. `make messages` runs this."""

import io
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import write_po

PACKAGE = Path(__file__).parents[1] / "minitx"
TEMPLATE = PACKAGE / "locale/minitx.pot"
_KEYWORDS: dict[str, Any] = {"tr": (1,), "ntr": (1, 2), "N_": (1,)}
_HEADER = b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'


def messages(path: Path) -> Iterator[Any]:
    """Those of one file: each a string, or a singular and a plural."""
    if path.suffix == ".toml":
        for question in tomllib.loads(path.read_text(encoding="utf-8"))["question"]:
            yield question["text"]
            yield from (text for pair in [question["right"], *question["wrong"]] for text in pair)
    else:
        language = "python" if path.suffix == ".py" else "javascript"
        options = {"template_string": True, "parse_template_string": True, "jsx": False}
        for _, message, _, _ in extract_from_file(language, path, _KEYWORDS, options=options):
            yield message


def template() -> bytes:
    """With no dates or line numbers, so that it changes only when a message does."""
    catalogue, file = Catalog(), io.BytesIO()
    paths = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.js"), *PACKAGE.rglob("quizzes/*.toml")]
    paths += [*PACKAGE.parent.glob("book/browser/*.py"), *PACKAGE.parent.glob("book/browser/*.js")]
    for name in sorted(path.relative_to(PACKAGE.parent).as_posix() for path in paths):
        for message in messages(PACKAGE.parent / name):
            catalogue.add(message, locations=[(name, 0)])
    write_po(file, catalogue, width=100, omit_header=True, include_lineno=False)
    return _HEADER + file.getvalue()


if __name__ == "__main__":
    TEMPLATE.parent.mkdir(exist_ok=True)
    TEMPLATE.write_bytes(template())
