"""Read, update and write the catalogues."""

import io
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po, write_po

from scripts.translations import LOCALE

TEMPLATE = LOCALE / "minitx.pot"
_HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=utf-8\\n"\n'


def path_of(language: str, domain: str) -> Path:
    return LOCALE / language / "LC_MESSAGES" / f"{domain}.po"


def updated(language: str, domain: str, template: Catalog) -> Catalog:
    """The English of today. Where it has changed, the old translation is kept and marked fuzzy."""
    path = path_of(language, domain)
    catalogue = read_po(io.BytesIO(path.read_bytes() if path.exists() else b""))
    catalogue.locale = read_po(io.BytesIO(path_of(language, "minitx").read_bytes())).locale
    catalogue.update(template)
    return catalogue


def as_file(catalogue: Catalog) -> bytes:
    """With no dates or line numbers, so that it changes only when a message does."""
    header = _HEADER
    if catalogue.locale:
        header += f'"Language: {catalogue.locale}\\n"\n'
        header += f'"Plural-Forms: {catalogue.plural_forms}\\n"\n'
    for message in catalogue:
        message.flags &= {"fuzzy"}
    options = {"omit_header": True, "ignore_obsolete": True, "include_previous": True}
    write_po(file := io.BytesIO(), catalogue, width=100, include_lineno=False, **options)
    return f"{header}\n".encode() + file.getvalue()


def forms(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    """A message, or each of its plural forms."""
    return [text] if isinstance(text, str) else list(text or [""])


def is_fresh(message: Message) -> bool:
    return all(forms(message.string)) and not message.fuzzy
