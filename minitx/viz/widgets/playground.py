"""The shipped translator, for any sentence, even on the site."""

from collections.abc import Sequence

from minitx.translator.translator import Translator
from minitx.viz.widgets.attention_explorer import AttentionExplorer


class Playground(AttentionExplorer):
    """The explorer on the shipped model, which the course's site runs in the reader's browser."""

    _module = "playground"

    def __init__(self, sentences: Sequence[str]) -> None:
        super().__init__(Translator.load(engine="reference"), sentences)
