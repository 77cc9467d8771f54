"""Let a folded cell be called by the words that it shows, as voice control needs."""

from typing import Any

from sphinx.application import Sphinx


def _drop_label(_: Sphinx, __: str, ___: str, context: dict[str, Any], ____: Any) -> None:
    if "body" in context:
        context["body"] = context["body"].replace(' aria-label="Toggle hidden content"', "")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _drop_label)
