"""Boxes, arrows and matrices in one visual language. README.md says how to use them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Literal

from minitx.editions import translation
from minitx.messages import ENGLISH

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
Side = Literal["left", "right", "above", "below"]

MAX_WIDTH, MAX_HEIGHT = 360, 420  # a phone's page, and a slide under its heading
_SIZE, _SMALL, _LINE = 15, 13, 18
# For a light page and a dark one. These are the widgets' colours.
_PAPER, _INK = ("#ffffff", "#171c23"), ("#1f2630", "#e8ecf1")
COLOURS = {
    "plain": ("#535e6c", "#aeb8c5"),
    "query": ("#0b62b8", "#79b8ff"),
    "key": ("#a84e00", "#ffb366"),
    "value": ("#00704f", "#5fd6ab"),
    "attention": ("#5b45c4", "#bcaeff"),
    "layer": ("#006c80", "#6fd3e6"),
    "norm": ("#6b6400", "#d9d06a"),
    "token": ("#9c2f7c", "#f2a0d8"),
    "loss": ("#b3261e", "#ff9d94"),
}
_MARKUP = re.compile(r"`([^`]*)`|([_^])\{([^}]*)\}")


@dataclass(frozen=True)
class Box:
    """Where something was drawn: its centre and size, and points on its edge for arrows."""

    x: float
    y: float
    width: float
    height: float

    def top(self, shift: float = 0) -> Point:
        return self.x + shift, self.y - self.height / 2

    def bottom(self, shift: float = 0) -> Point:
        return self.x + shift, self.y + self.height / 2

    def left(self, shift: float = 0) -> Point:
        return self.x - self.width / 2, self.y + shift

    def right(self, shift: float = 0) -> Point:
        return self.x + self.width / 2, self.y + shift


@dataclass(frozen=True)
class _Label:
    """It is set only when the file is written, so that each language has the same drawing."""

    x: float
    y: float
    text: str
    small: bool
    style: str

    def svg(self, text: str) -> str:
        lines = text.split("\n")
        size, step = (_SMALL, _LINE - 2) if self.small else (_SIZE, _LINE)
        first = self.y - step * (len(lines) - 1) / 2 + 0.35 * size
        spans = "".join(
            f'<tspan x="{_n(self.x)}" y="{_n(first + step * i)}">{_marked_up(line)}</tspan>'
            for i, line in enumerate(lines)
        )
        return f"<text{self.style}>{spans}</text>"


class Panel:
    """One SVG file. The origin is its top left corner, and later things cover earlier ones."""

    def __init__(self, name: str, width: int, height: int, title: str = "") -> None:
        if width > MAX_WIDTH or height > MAX_HEIGHT:
            raise ValueError(f"{name} exceeds {MAX_WIDTH} × {MAX_HEIGHT}; split it into panels")
        self.name, self.width, self.height = name, width, height
        self._elements: list[str | _Label] = []
        self._kinds: set[str] = set()
        if title:
            self.text(width / 2, 20, title, bold=True)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        kind: str | None = None,
        anchor: Anchor = "middle",
        *,
        small: bool = False,
        bold: bool = False,
    ) -> None:
        """Lines of text, centred on the height `y`, in the colour of a kind or else in ink."""
        style = f' class="{kind}"' * bool(kind) + f' font-size="{_SMALL}"' * small
        style += ' font-weight="bold"' * bold + f' text-anchor="{anchor}"' * (anchor != "middle")
        self._kinds |= {kind} if kind else set()
        self._elements.append(_Label(x, y, text, small, style))

    def box(
        self,
        x: float,
        y: float,
        text: str,
        kind: str = "plain",
        width: float | None = None,
        height: float | None = None,
        *,
        tensor: bool = False,
        dashed: bool = False,
        small: bool = False,
    ) -> Box:
        """An operation, filled and rounded, around the centre (x, y). A `tensor` is an outline."""
        lines = _MARKUP.sub(lambda m: m[1] or m[3], text).split("\n")
        width = width or round(8.2 * max(map(len, lines))) + 20
        box = Box(x, y, width, height or _LINE * len(lines) + 12)
        self._rectangle(box, kind, 0 if tensor else 0.14, 0 if tensor else 7, dashed=dashed)
        self.text(x, y, text, kind if tensor and kind != "plain" else None, small=small)
        return box

    def circle(
        self, x: float, y: float, text: str = "", kind: str = "plain", radius: float = 13
    ) -> Box:
        """An operation of one sign, such as +, or a node of a graph."""
        box = Box(x, y, 2 * radius, 2 * radius)
        self._rectangle(box, kind, 0.14, radius)
        if text:
            self.text(x, y, text)
        return box

    def group(self, corner: Point, opposite: Point, label: str = "", kind: str = "plain") -> Box:
        """A dashed frame around what is repeated or belongs together. Draw it first."""
        (left, top), (right, bottom) = corner, opposite
        box = Box((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
        self._rectangle(box, kind, 0.04, 10, dashed=True, stroke=1)
        if label:
            self.text(left + 8, top + 13, label, kind, "start", small=True)
        return box

    def grid(
        self,
        corner: Point,
        rows: Sequence[Sequence[str]],
        kind: str | Callable[[int, int], str] = "plain",
        cell: Point = (26, 26),
        fill: float | Callable[[int, int], float] = 0.14,
    ) -> list[list[Box]]:
        """A matrix or a row of tokens. `kind` and `fill`, from 0 to 1, may go by row and column."""
        (left, top), (width, height) = corner, cell
        boxes = [
            [
                Box(left + (c + 0.5) * width, top + (r + 0.5) * height, *cell)
                for c in range(len(row))
            ]
            for r, row in enumerate(rows)
        ]
        for r, row in enumerate(boxes):
            for c, box in enumerate(row):
                colour = kind(r, c) if callable(kind) else kind
                self._rectangle(box, colour, fill(r, c) if callable(fill) else fill, 0, stroke=1)
                if rows[r][c]:
                    self.text(box.x, box.y, rows[r][c], small=True)
        return boxes

    def line(
        self, *points: Point, kind: str = "plain", dashed: bool = False, thick: bool = False
    ) -> None:
        """A line through points, with no head."""
        style = f' stroke-width="{4 if thick else 1.6}"' + ' stroke-dasharray="5 4"' * dashed
        self._add("polyline", kind, f' points="{_points(points)}"{style}')

    def arrow(
        self,
        *points: Point,
        label: str = "",
        side: Side | None = None,
        kind: str = "plain",
        dashed: bool = False,
        thick: bool = False,
    ) -> None:
        """An arrow through points. Its label stands beside the middle of the longest stretch."""
        (x0, y0), (x1, y1) = points[-2:]
        length, head = math.hypot(x1 - x0, y1 - y0), 11 if thick else 8
        dx, dy = head * (x1 - x0) / length, head * (y1 - y0) / length
        x, y = x1 - dx, y1 - dy
        self.line(*points[:-1], (x, y), kind=kind, dashed=dashed, thick=thick)
        tip = [(x1, y1), (x - dy / 2, y + dx / 2), (x + dy / 2, y - dx / 2)]
        self._add("polygon", kind, f' points="{_points(tip)}"')
        if label:
            (x0, y0), (x1, y1) = max(pairwise(points), key=lambda ends: math.dist(*ends))
            x, y, half = (x0 + x1) / 2, (y0 + y1) / 2, 4 + 8 * len(label.split("\n"))
            places: dict[Side, tuple[float, float, Anchor]] = {
                "left": (x - 8, y, "end"),
                "right": (x + 8, y, "start"),
                "above": (x, y - half, "middle"),
                "below": (x, y + half, "middle"),
            }
            x, y, anchor = places[side or ("right" if abs(y1 - y0) > abs(x1 - x0) else "above")]
            self.text(x, y, label, kind, anchor, small=True)

    def labels(self) -> list[str]:
        """Every text in it, for the translators."""
        return [element.text for element in self._elements if isinstance(element, _Label)]

    def svg(self, language: str = ENGLISH) -> str:
        """The file. It has its own background, so it is readable on any page."""

        def drawn(one: str | _Label) -> str:
            if isinstance(one, str):
                return one
            return one.svg(translation(one.text, language, "diagrams", self.name) or one.text)

        # Or a browser might draw Chinese with the Japanese forms of the characters.
        tag = f'lang="{language}" ' * (language != ENGLISH)
        size = f'width="{self.width}" height="{self.height}"'
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" {tag}{size} '
                f'viewBox="0 0 {self.width} {self.height}" font-size="{_SIZE}" '
                'font-family="Arial, Helvetica, sans-serif" text-anchor="middle">',
                "<!-- Written by `python -m diagrams`. Edit the source in diagrams/. -->",
                "<style>",
                "text, polygon { fill: currentColor } polyline { fill: none }",
                "rect, polyline { stroke: currentColor; stroke-linejoin: round }",
                "rect { fill: currentColor } .paper { stroke: #80808060; stroke-width: 2 }",
                self._colours(0),
                f"@media (prefers-color-scheme: dark) {{ {self._colours(1)} }}",
                "</style>",
                f'<rect class="paper" {size} rx="8"/>',
                *map(drawn, self._elements),
                "</svg>\n",
            ]
        )

    def _colours(self, mode: int) -> str:
        own = (f".{kind} {{ color: {COLOURS[kind][mode]} }}" for kind in sorted(self._kinds))
        return f"svg {{ color: {_INK[mode]} }} .paper {{ color: {_PAPER[mode]} }} {' '.join(own)}"

    def _rectangle(
        self,
        box: Box,
        kind: str,
        fill: float,
        radius: float,
        dashed: bool = False,
        stroke: float = 1.6,
    ) -> None:
        place = f' x="{_n(box.left()[0])}" y="{_n(box.top()[1])}" rx="{_n(radius)}"'
        size = f' width="{_n(box.width)}" height="{_n(box.height)}"'
        style = f' fill-opacity="{round(fill, 2):g}" stroke-width="{stroke}"'
        self._add("rect", kind, place + size + style + ' stroke-dasharray="5 4"' * dashed)

    def _add(self, tag: str, kind: str | None, attributes: str) -> None:
        if kind:
            self._kinds.add(kind)
            attributes = f' class="{kind}"{attributes}'
        self._elements.append(f"<{tag}{attributes}></{tag}>")


def _marked_up(line: str) -> str:
    """`code`, x_{below} and x^{above}. Firefox has no baseline-shift, so they move by dy."""

    def span(found: re.Match[str]) -> str:
        if found[1] is not None:
            font = "Menlo, Consolas, DejaVu Sans Mono, monospace"
            return f'<tspan font-family="{font}" font-size="95%">{found[1]}</tspan>'
        shift = 4 if found[2] == "_" else -5
        back = f'<tspan dy="{-shift}">&#8203;</tspan>'
        return f'<tspan dy="{shift}" font-size="80%">{found[3]}</tspan>{back}'

    return _MARKUP.sub(span, escape(line, quote=False))


def _n(number: float) -> str:
    return f"{round(number, 1) + 0.0:g}"  # the sum makes -0.0 into 0


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{_n(x)},{_n(y)}" for x, y in points)
