"""Tell a row that names its columns from a pair of sentences."""

import re
import unicodedata
from functools import cache

import babel
from babel.core import get_global

_TARGET = frozenset({"target", "tgt", "trg", "output", "translation", "reference", "übersetzung"})
_OTHER = frozenset({"source", "src", "input", "original", "sentence", "text", "quelle", "ziel"})
_CHINESE = frozenset({"英文", "德文", "法文", "日文", "汉语", "原文", "译文"})
_NAMED_IN = "en", "de", "fr", "es", "it", "pt", "ru", "zh", "zh_Hant", "ja", "ko"


def names_a_column(cell: str) -> bool:
    """True for such as "Deutsch", "de", "en-US", "English (UK)" and "source_text"."""
    return _core(cell) in _column_names()


def names_the_target(cell: str) -> bool:
    """True for such as "target" and "Translation"."""
    return _core(cell) in _TARGET


def _core(cell: str) -> str:
    qualifier = r"\s*\(.*\)$|[-_][a-z]{2}$|[-_]han[st]$|[-_ ](text|sentence|language)$"
    return re.sub(qualifier, "", unicodedata.normalize("NFC", cell[:100]).casefold())


@cache
def _column_names() -> frozenset[str]:
    # Only languages with a two-letter code: the rest have codes such as "man" and "was".
    codes = {code for code in map(str, babel.Locale("en").languages) if len(code) == 2}
    longer = {long for long, code in get_global("language_aliases").items() if code in codes}
    names = {babel.Locale.parse(w).languages.get(code) for w in _NAMED_IN for code in codes}
    names |= {babel.Locale(c).language_name for c in codes if babel.localedata.exists(c)}
    known = codes | longer | {name.casefold() for name in names if name}
    return _TARGET | _OTHER | _CHINESE | known
