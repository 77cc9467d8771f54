"""Show a translation by the learner's parts beside the package's."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from minitx.exercises import failures
from minitx.exercises.catalogue import find
from minitx.exercises.judging import judge
from minitx.exercises.swapping import swap
from minitx.translator.translator import Translator

_SENTENCES = ("Ein kleiner Hund rennt mit einem roten Ball über die Wiese.", "Zwei Frauen lachen.")
_SEARCHES = {"greedy": 1, "beam": 4}


def translate_with(parts: Mapping[str, Any], sentences: Sequence[str] = _SENTENCES) -> None:
    """Print what the shipped translator says with `parts` inside it, by exercise name.

    Untouched stubs are left out, and an exception in a part is printed, not raised.
    """
    parts = {name: part for name, part in parts.items() if judge(find(name), part).attempted}
    parts = {name: part for name, part in parts.items() if find(name).runs}
    if not parts:
        print("No part has been written yet. Once one is, this cell runs the translator on it.")
        return
    translator = Translator.load()
    searches = _SEARCHES if parts.keys() & {"beam_search", "Cache"} else {"greedy": 1}
    before = {search: translator.translate(sentences, size) for search, size in searches.items()}
    try:
        with ExitStack() as stack:
            calls = {name: stack.enter_context(swap(find(name), parts[name])) for name in parts}
            after = {s: translator.translate(sentences, size) for s, size in searches.items()}
    except Exception as error:
        print(f"The translator stopped. {failures.explain(error)}")
        return
    for search in searches:
        for sentence, theirs, mine in zip(sentences, before[search], after[search], strict=True):
            print(f"{sentence} ({search})\n  package: {theirs}\n  yours:   {mine or '(nothing)'}")
    ran = [f"{name} ×{calls[name].count:,}" for name in parts if calls[name].count]
    idle = [name for name in parts if not calls[name].count]
    # A part that the learner's own code calls by name passes no counter.
    titles = {"Your code that ran": ran, "Called only from your other parts, if at all": idle}
    for title, names in titles.items():
        if names:
            print(textwrap.fill(f"{title}: {', '.join(names)}.", 88))
    if ran:
        print("The translations are the same." if before == after else "The translations differ.")
