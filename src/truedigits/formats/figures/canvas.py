"""A figure that is laid out by hand in points, and looks and saves the same everywhere."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from itertools import pairwise
from typing import Any, Literal
from xml.etree import ElementTree

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from truedigits.formats import MARK
from truedigits.formats.figures.shapes import BROWSER_FONTS, FONTS, Label, Lines, Point, Shape
from truedigits.formats.typography import in_figure
from truedigits.model.estimate import Interval
from truedigits.model.text import Text, printable

_SIZE = 8.5
SMALL = 7.5
_LEAST_TYPE = ContextVar("least type", default=0.0)
WIDTH = 397.0
MARGIN = 3.0
LINE = 9.0
TICK = 2.5
THIN, THICK = 0.6, 1.1
"""The widths of an axis, and of a line that shows data."""
AXIS_HEIGHT = 24.0
"""The room under a plot for its ticks and their title."""

INK = "#1a1a1a"
GREY = "#666666"
RULE = "#e4e4e4"
BAND = "#ececec"
# Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white.
BLUE, VERMILION = "#0072b2", "#d55e00"
PALETTE = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)

Ticks = tuple[list[float], list[str]]
"""Their places on an axis, and their labels."""
Anchor = Literal["left", "center", "right"]
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}

# The PDF writer of matplotlib 3.11 reads `ps.fonttype` too, or it embeds the font again for `−`.
_OURS = {"pdf.fonttype": 42, "ps.fonttype": 42}
# Setting `backend` would load pyplot.
_SETTINGS: Any = {
    key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
} | _OURS


@contextmanager
def paper_style() -> Iterator[None]:
    """Our settings, and not the user's, for the length of a block or of a decorated call."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # The PDF shows a box there, which says so more plainly than a Python warning does.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


@contextmanager
def no_type_below(points: float) -> Iterator[None]:
    """For the figures that are made in this block."""
    token = _LEAST_TYPE.set(points)
    try:
        yield
    finally:
        _LEAST_TYPE.reset(token)


def _allowed(size: float) -> float:
    return max(size, _LEAST_TYPE.get())


def _one_line(text: str) -> str:
    """Without line breaks, or the control characters that an SVG file may not hold."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " for char in printable(text))


@cache
def _advance(char: str) -> float:
    """A character's width at size 1, between two bars so that its side bearings count."""
    font = FontProperties(family=FONTS, size=1)
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{char}|", "||")
    )
    return float(with_it - without)


def width_of(text: str, size: float = _SIZE) -> float:
    return _allowed(size) * sum(map(_advance, _one_line(text)))


def shortened(text: str, room: float, size: float = _SIZE) -> str:
    """Cut in the middle, since the names of models tend to differ at their ends."""
    text = printable(text)
    fitted, keep = text, min(len(text) // 2, int(room / size * 2))
    while keep > 0 and width_of(fitted, size) > room + 0.01:
        fitted, keep = f"{text[:keep]}…{text[-keep:]}", keep - 1
    return fitted


def _wrapped(text: str, room: float, size: float = _SIZE) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(shortened(word, room, size))
    return lines


def _tick_labels(ticks: Sequence[float]) -> list[str]:
    """Each tick in full, with just the digits that its step needs and a true minus sign."""
    largest = max(map(abs, ticks), default=0.0) or 1.0
    step = min((b - a for a, b in pairwise(ticks)), default=largest)
    place = math.floor(math.log10(step) + 1e-6)
    if 1e-4 <= largest < 1e7:
        texts = [f"{tick:z.{max(-place, 0)}f}" for tick in ticks]
    else:
        digits = max(math.floor(math.log10(largest)) - place, 0)
        texts = [f"{tick:.{digits}e}" if abs(tick) > step / 2 else "0" for tick in ticks]
    return [in_figure(Text.marked(text, "number")) for text in texts]


@dataclass(frozen=True)
class Plot:
    """A part of the canvas that has scales. Values grow to the right and upward."""

    left: float
    top: float
    width: float
    height: float
    x_limits: Interval
    y_limits: Interval

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, value: float) -> float:
        first, last = self.x_limits
        return self.left + self.width * (value - first) / (last - first)

    def y(self, value: float) -> float:
        first, last = self.y_limits
        return self.bottom - self.height * (value - first) / (last - first)

    def at(self, x: float, y: float) -> Point:
        return self.x(x), self.y(y)

    def upright(self, x: float) -> tuple[Point, Point]:
        """The ends of a line from top to bottom at this value."""
        return (self.x(x), self.top), (self.x(x), self.bottom)

    def level(self, y: float) -> tuple[Point, Point]:
        """The ends of a line from left to right at this value."""
        return (self.left, self.y(y)), (self.right, self.y(y))


class Canvas:
    """A figure whose parts are placed in points from its top left corner, the last on top."""

    def __init__(self, width: float, height: float, note: str = "") -> None:
        lines = _wrapped(note, width - 2 * MARGIN, SMALL)
        leading = LINE * (_allowed(SMALL) / SMALL)
        self.width = width
        self.height = height + leading * len(lines) + MARGIN * (2 if lines else 1)
        self.shapes: list[Shape] = []
        for index, line in enumerate(lines):
            self.text(MARGIN, height + MARGIN + leading * (index + 0.5), line, SMALL, color=GREY)

    def add(self, shape: Shape) -> None:
        self.shapes.append(shape)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = _SIZE,
        *,
        align: Anchor = "left",
        color: str = INK,
        upward: bool = False,
    ) -> None:
        """One line, with half its height at this point and aligned to it."""
        if text:
            size, width = _allowed(size), width_of(text, size)
            back, drop = width * _ALIGNMENTS[align], 0.3 * size
            start = (x + drop, y + back) if upward else (x - back, y + drop)
            self.add(Label(_one_line(text), start, width, size, color, upward))

    def rules(self, paths: Iterable[Sequence[Point]], color: str = GREY) -> None:
        self.add(Lines(list(paths), THIN, color))

    def x_axis(self, plot: Plot, title: str, own: Ticks | None = None) -> None:
        """A rule under the plot, with as many ticks as have room."""
        ticks, labels = own or ticks_for(plot.x_limits, plot.width)
        places, y = [*map(plot.x, ticks)], plot.bottom
        self.rules([((plot.left, y), (plot.right, y)), *(((x, y), (x, y + TICK)) for x in places)])
        for x, label in zip(places, labels, strict=True):
            self.text(self._inside(x, label, SMALL), y + 7.5, label, SMALL, align="center")
        middle = self._inside(plot.left + plot.width / 2, title, _SIZE)
        self.text(middle, y + 17.5, title, align="center")

    def y_axis(self, plot: Plot, own: Ticks) -> None:
        ticks, labels = own
        places, x = [*map(plot.y, ticks)], plot.left
        self.rules([((x, plot.top), (x, plot.bottom)), *(((x - TICK, y), (x, y)) for y in places)])
        for y, label in zip(places, labels, strict=True):
            self.text(x - TICK - 2, y, label, SMALL, align="right")

    def _inside(self, middle: float, text: str, size: float) -> float:
        half = width_of(text, size) / 2 + 1
        return min(max(middle, half), self.width - half)


def span(values: Iterable[float], margin: float = 0.06) -> Interval:
    """Limits around the values, which are apart even if the values are all equal or absent."""
    every = list(values) or [0.0]
    low, high = (0.0 if abs(end) < 1e-100 else end for end in (min(every), max(every)))
    if high - low <= 1e-11 * abs(high):
        return low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    return low - margin * (high - low), high + margin * (high - low)


def ticks_for(limits: Interval, length: float, *, whole: bool = False) -> Ticks:
    """Round values within the limits, few enough that their labels stay apart."""
    low, high = limits
    slack = 1e-9 * (high - low)
    for bins in range(max(2, min(8, int(length / 26))), 0, -1):
        locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole)
        ticks = [
            float(t) for t in locator.tick_values(low, high) if low - slack <= t <= high + slack
        ]
        labels = _tick_labels(ticks)
        gap = length * (ticks[1] - ticks[0]) / (high - low) if len(ticks) > 1 else length
        if all(width_of(label, SMALL) + 5 < gap for label in labels):
            break
    return ticks, labels


def log_ticks(limits: Interval, length: float, named: Mapping[float, str] | None = None) -> Ticks:
    """For limits that are exponents: the first set of round values whose labels stay apart."""
    low, high = limits
    powers = range(math.floor(low), math.ceil(high) + 1)
    plain = ticks_for((10**low, 10**high), length)[0] if high - low < 1 else []
    options = [
        [m * 10.0**p for p in powers for m in (1, 2, 5)],
        *([10.0**p for p in powers[::n]] for n in range(1, 30)),
    ]
    for values in filter(None, [sorted(named or ()), plain, *options]):
        kept = [
            value
            for value in values
            if value > 0 and low - 1e-9 <= math.log10(value) <= high + 1e-9
        ]
        ticks = [math.log10(value) for value in kept]
        labels = [(named or {}).get(value) or _in_short(value) for value in kept]
        gaps = (length * (b - a) / (high - low) for a, b in pairwise(ticks))
        needs = ((width_of(a, SMALL) + width_of(b, SMALL)) / 2 + 5 for a, b in pairwise(labels))
        if all(gap > need for gap, need in zip(gaps, needs, strict=True)):
            break
    return ticks, labels


def _in_short(value: float) -> str:
    """`20k` or `1B`."""
    thousands = min(int(math.log10(value) + 1e-9) // 3, 4) if 1e3 <= value < 1e15 else 0
    digits = Text.marked(f"{value / 1000**thousands:.6g}", "number")
    return in_figure(digits).removeprefix("1×") + " kMBT"[thousands].strip()


class _Shapes(Artist):
    """A whole canvas as one of matplotlib's artists."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def draw(self, renderer: RendererBase) -> None:
        page = Affine2D().scale(1, -1).translate(0, self._canvas.height)
        for shape in self._canvas.shapes:
            shape.draw(renderer, page)


@paper_style()
def as_pdf(canvas: Canvas) -> bytes:
    """With its fonts embedded as TrueType, since many venues refuse Type 3."""
    figure, out = Figure(figsize=(canvas.width / 72, canvas.height / 72), dpi=72), BytesIO()
    figure.add_artist(_Shapes(canvas))
    metadata = {"Creator": MARK, "Producer": None, "CreationDate": None}
    figure.savefig(out, format="pdf", metadata=metadata)
    return out.getvalue()


def as_svg(canvas: Canvas) -> str:
    """From its `<svg>` tag on, with its text as text."""
    width, height = f"{canvas.width:.2f}", f"{canvas.height:.2f}"
    size = {"width": f"{width}pt", "height": f"{height}pt", "viewBox": f"0 0 {width} {height}"}
    looks = {"font-family": BROWSER_FONTS, "style": "background: white"}
    svg = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **size, **looks})
    svg.extend([shape.svg() for shape in canvas.shapes])
    return ElementTree.tostring(svg, encoding="unicode")
