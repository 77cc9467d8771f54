"""Put a recorded chapter's widgets, reports and alt texts into the edition's language.

Each cell carries the messages that it made, with their arguments, so nothing is executed again.
"""

import html
import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from nbformat import NotebookNode

from minitx.messages import ENGLISH, catalogue, language

MESSAGES = "minitx_messages"  # the key in a cell's metadata
_STATE = re.compile(r'(?<= data-state=")[^"]*')
_WIDGET_TEXT = re.compile(r"(?<=<noscript>)[^<]*")
_ALT_TEXT = re.compile(r'(?<=<svg role="img" aria-label=")[^"]*')


class Said(NamedTuple):
    """A line of `message_log`."""

    text: str
    key: str
    n: int | None
    filled: dict[str, str]


class _Replacer:
    """A sentence is replaced wherever it stands, and a single word only where it stands alone."""

    def __init__(self, said: Iterable[Said]) -> None:
        self._said = {" ".join(one.text.split()): one for one in said if one.text.strip()}
        phrases = (text for text in self._said if " " in text or text.endswith(":"))
        self._phrases = sorted(phrases, key=len, reverse=True)

    def __call__(self, text: str, escape: Callable[[str], str] = str) -> str:
        if whole := self._said.get(text):
            return self._translation(whole)
        flat = " ".join(re.sub(r"(?<=\w-)\n *", "", text).split())
        for phrase in self._phrases:
            # An error's message may have been given a capital, and a long one wrapped.
            if escape(phrase[1:]) in flat:
                new = escape(self._translation(self._said[phrase]))
                text = _pattern(escape(phrase)).sub(new.replace("\\", r"\\"), text)
        return text

    def _translation(self, said: Said) -> str:
        found = catalogue()
        text = found.gettext(said.key) if said.n is None else found.ngettext(said.key, "", said.n)
        if not text or text == said.key:
            return said.text
        # An argument may be a message too, or a list of them.
        inner = _Replacer(s for s in self._said.values() if len(s.text) < len(said.text))

        def filled(found: re.Match[str]) -> str:
            argument = inner(said.filled.get(found[0], found[0][0]))
            return ", ".join(map(inner, argument.split(", ")))

        return re.sub(r"\{\{|\}\}|\{[^{}]*\}", filled, text) if said.filled else text

    def in_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.in_json(one) for key, one in value.items()}
        if isinstance(value, list):
            return [self.in_json(one) for one in value]
        return self(value) if isinstance(value, str) else value

    def in_html(self, page: str) -> str:
        def attribute(found: re.Match[str]) -> str:
            return html.escape(self(html.unescape(found[0])))

        def state(found: re.Match[str]) -> str:
            data = self.in_json(json.loads(html.unescape(found[0])))
            return html.escape(json.dumps(data, separators=(",", ":"), ensure_ascii=False))

        if _STATE.search(page):
            return _WIDGET_TEXT.sub(attribute, _STATE.sub(state, page, 1), 1)
        if _ALT_TEXT.search(page):  # the plot's own labels are code, and stay English
            return _ALT_TEXT.sub(attribute, page)
        return self(self(page, html.escape))


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, phrase[1:].split(" "))).replace(r"\-", r"-\s*")
    first = re.escape(phrase[0] + phrase[0].upper())
    return re.compile(f"(?<![A-Za-z])[{first}]{words}(?![A-Za-z])")


def translate_outputs(cells: list[NotebookNode]) -> None:
    """In place. The cells lose their messages, which no reader needs."""
    earlier: list[Said] = []
    for cell in cells:
        own = [Said(*entry) for entry in cell.metadata.pop(MESSAGES, [])]
        replace = _Replacer([*earlier, *own])
        # A report may be shown cells after it was made. A short label may by then be plain data.
        earlier += [said for said in own if len(said.text.split()) > 2]
        for output in cell.get("outputs", []) if language() != ENGLISH else ():
            data = output.get("data", {})
            if "text" in output:
                output.text = replace(output.text)
            if "text/plain" in data:
                data["text/plain"] = replace(data["text/plain"])
            if "text/html" in data:
                data["text/html"] = replace.in_html(data["text/html"])
            if "text/markdown" in data:  # a listing, whose code may quote any earlier message
                local = _Replacer(own)
                data["text/markdown"] = local(local(data["text/markdown"], html.escape))
