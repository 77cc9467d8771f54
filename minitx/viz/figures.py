"""matplotlib figures in the course's theme, with alt text, for light pages and dark ones."""

import html
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler
from IPython.display import display
from matplotlib.figure import Figure

from minitx.messages import tr

_INK = "#1f2630"  # on a page, it is replaced by the colour of the text around the figure
_THEME: dict[Any, Any] = {
    # The widgets' hues, at a lightness that shows on white and on black.
    "axes.prop_cycle": cycler(color=["#2f7fd6", "#d9730d", "#14996f", "#c2559f", "#808a99"]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 12,
    "font.size": 11,
    "grid.alpha": 0.15,
    "legend.frameon": False,
    "lines.linewidth": 2,
} | dict.fromkeys(
    ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "grid.color"],
    _INK,
)


@contextmanager
def figure(
    alt: str, columns: int = 1, size: tuple[float, float] = (7.0, 3.2), share_y: bool = False
) -> Iterator[Any]:
    """Yield axes to draw on, one for each column, then show them. `alt` says what is seen."""
    with matplotlib.rc_context(_THEME):
        drawing = Figure(figsize=size, layout="constrained")
        yield drawing.subplots(1, columns, sharey=share_y)
        alt = alt and tr(alt)  # the catalogue has those of the chapters
        display({"text/html": _inline_svg(drawing, alt), "text/plain": alt}, raw=True)


def _inline_svg(drawing: Figure, alt: str) -> str:
    file = io.StringIO()
    # Tight, since the layout can push the labels of a square heatmap over the edge.
    drawing.savefig(file, format="svg", transparent=True, dpi=150, bbox_inches="tight")
    text = file.getvalue()
    text = re.sub(r"<(metadata|style)\b.*?</\1>", "", text[text.index("<svg") :], flags=re.DOTALL)
    width = 1.1 * 96 * drawing.get_tightbbox().width
    style = f"width: 100%; max-width: {width:.0f}px; height: auto; stroke-linejoin: round"
    opening = f'<svg role="img" aria-label="{html.escape(alt)}" style="{style}"'
    return opening + text.removeprefix("<svg").replace(_INK, "currentColor")
