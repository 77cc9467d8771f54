"""Show what a model generates with the learner's parts, beside its output with the package's."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from minitx.exercises.catalogue import find, in_translator
from minitx.exercises.checker import judge
from minitx.exercises.report import describe
from minitx.exercises.substitution import swap
from minitx.messages import N_, tr

_SENTENCES = ("Ein kleiner Hund rennt mit einem roten Ball über die Wiese.", "Zwei Frauen lachen.")
_SEARCHES = {
    1: N_("{sentence} (greedy decoding)"),
    4: N_("{sentence} (beam search)"),
}  # by beam size


class _Words(NamedTuple):
    """What a comparison says in each case."""

    unwritten: str
    stopped: str
    same: str
    different: str


_OF_TRANSLATOR = _Words(
    N_("No part has been written yet. Once one is, this cell runs the translator with it."),
    N_("The translator stopped."),
    N_("The translations are the same."),
    N_("The translations differ."),
)
_OF_MODEL = _Words(
    N_("No part has been written yet. Once one is, this cell runs the model with it."),
    N_("The model stopped."),
    N_("The results are the same."),
    N_("The results differ."),
)


def translate_with(parts: Mapping[str, Any], sentences: Sequence[str] = _SENTENCES) -> None:
    """Print what the shipped translator says with `parts` inside it, by exercise name.

    Untouched stubs are left out, and an exception in a part is printed, not raised.
    """
    from minitx.translator.translator import Translator  # here, so that checking needs only torch

    parts = {name: part for name, part in parts.items() if in_translator(find(name).name)}
    if not (parts := _attempted(parts, _OF_TRANSLATOR)):
        return
    translator = Translator.load(engine="reference")
    translator.model.cpu()  # where the parts were checked
    sizes = list(_SEARCHES) if parts.keys() & {"beam_search", "Cache"} else [1]
    _compare(
        parts,
        lambda: [text for n in sizes for text in translator.translate(sentences, n)],
        [tr(_SEARCHES[n], sentence=sentence) for n in sizes for sentence in sentences],
        _OF_TRANSLATOR,
    )


def run_with(parts: Mapping[str, Any], write: Callable[[], str]) -> None:
    """`translate_with` for any model: print what `write()` returns without `parts`, and with."""
    if parts := _attempted(parts, _OF_MODEL):
        _compare(parts, lambda: [write()], [tr("The model's output")], _OF_MODEL)


def _attempted(parts: Mapping[str, Any], words: _Words) -> dict[str, Any]:
    written = {name: part for name, part in parts.items() if judge(find(name), part).attempted}
    if not written:
        print(tr(words.unwritten))
        if parts:
            print(tr("It needs one of: {names}.", names=", ".join(parts)))
    return written


def _compare(
    parts: Mapping[str, Any],
    write: Callable[[], list[str]],
    headings: list[str],
    words: _Words,
) -> None:
    before = write()
    try:
        with ExitStack() as stack:
            calls = {name: stack.enter_context(swap(find(name), parts[name])) for name in parts}
            after = write()
    except Exception as error:
        print(tr(words.stopped), "\n".join(describe(error)))
        return
    for heading, theirs, mine in zip(headings, before, after, strict=True):
        print(heading)
        print("  " + tr("package: {text}", text=theirs))
        print("  " + tr("yours:   {text}", text=mine or tr("(nothing)")))
    ran = [f"{name} ×{calls[name].count:,}" for name in parts if calls[name].count]
    idle = [name for name in parts if not calls[name].count]
    # A part that the learner's own code calls by name is not counted.
    for line, names in [
        (N_("Your code that ran: {names}."), ran),
        (N_("Called only from your other parts, if at all: {names}."), idle),
    ]:
        if names:
            print(textwrap.fill(tr(line, names=", ".join(names)), 88))
    if ran:
        print(tr(words.same if before == after else words.different))
