"""Whatever a person reads passes through here, so that it can be translated.

A message is a whole sentence or a whole label, written in English where it is used, with
named placeholders. `make messages` collects them in `locale/`.
"""

import gettext
import io
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel.messages.catalog import Catalog

_LOCALE = Path(__file__).with_name("locale")
ENGLISH = "en"


def languages() -> list[str]:
    """English, and each language that has catalogues."""
    return [ENGLISH, *sorted(path.parent.name for path in _LOCALE.glob("*/LC_MESSAGES"))]


def code_of(name: str) -> str:
    """A language without its region: "zh" for "zh_CN" or "zh-Hans"."""
    return name.lower().replace("-", "_").partition("_")[0]


def language() -> str:
    """The one that `MINITX_LANG` names, or else English."""
    named = code_of(os.environ.get("MINITX_LANG", ENGLISH))
    return named if named == ENGLISH or named in languages() else ENGLISH


def use(language: str) -> None:
    """From now on, in this process and in those that it starts."""
    os.environ["MINITX_LANG"] = language
    catalogue.cache_clear()


@cache
def read_catalogue(language: str, domain: str = "minitx") -> "Catalog":
    """The package's messages, or the text of a page such as "chapters/03-attention"."""
    from babel.messages.pofile import read_po  # here, so that English needs no Babel

    path = _LOCALE / language / "LC_MESSAGES" / f"{domain}.po"
    return read_po(io.BytesIO(path.read_bytes() if path.is_file() else b""))


def compiled(language: str) -> bytes:
    """The package's messages as a .mo file, which leaves out the stale translations."""
    if (ready := _LOCALE / language / "LC_MESSAGES/minitx.mo").is_file():
        return ready.read_bytes()  # as in the browser, which has no Babel
    from babel.messages.mofile import write_mo

    write_mo(file := io.BytesIO(), read_catalogue(language))
    return file.getvalue()


@cache
def catalogue() -> gettext.NullTranslations:
    """The translations for `language()`. A message that has none stays English."""
    if language() == ENGLISH:
        return gettext.NullTranslations()
    return gettext.GNUTranslations(io.BytesIO(compiled(language())))


def tr(message: str, /, **values: object) -> str:
    """The message in the reader's language, filled in as by `str.format` if there are values."""
    text = catalogue().gettext(message)
    return text.format(**values) if values else text


def ntr(singular: str, plural: str, n: int, /, **values: object) -> str:
    """The form of a message that fits the count, which it may show as `{n}`."""
    return catalogue().ngettext(singular, plural, n).format(n=n, **values)


def N_(message: str) -> str:
    """Mark a constant for the catalogue. Whoever shows it passes it to `tr`."""
    return message
