"""What a translation must share with its English."""

import re
from collections import Counter
from collections.abc import Iterator

from minitx.editions import VERBATIM

_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
_IN_PROSE = {
    "links": re.compile(r"\]\([^)]*\)"),
    "HTML tags": re.compile(r"</?(?:a|b|br|code|em|i|kbd|sub|sup|strong)\b[^>]*>"),
    "table cells": re.compile(r"(?<!\\)\|"),
    "bold marks": re.compile(r"\*\*"),
}


def differences(english: str, translation: str, domain: str) -> Iterator[str]:
    """Each says what differs. The order of the parts is free."""
    kinds = {"code or formulas": [_verbatim(text) for text in (english, translation)]}
    if domain == "minitx":
        kinds["placeholders"] = [
            Counter({*_PLACEHOLDER.findall(t)}) for t in (english, translation)
        ]
    elif domain != "diagrams":
        prose = [VERBATIM.sub("", text) for text in (english, translation)]
        kinds |= {k: [Counter(p.findall(text)) for text in prose] for k, p in _IN_PROSE.items()}
        if "\n" in translation:
            yield "a passage must be one line"
        if prose[1].count("*") % 2 > prose[0].count("*") % 2:
            yield "an emphasis is not closed"
    for kind, (theirs, ours) in kinds.items():
        if theirs != ours:
            yield f"{kind}: it lacks {[*theirs - ours]}, and adds {[*ours - theirs]}"


def _verbatim(text: str) -> Counter[str]:
    # A translation may repeat a name where the English has a pronoun.
    return Counter({found[0] for found in VERBATIM.finditer(text)})
