"""A figure that is laid out by hand in points, and looks and saves the same everywhere."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO, StringIO
from itertools import pairwise
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from truedigits.formats import MARK
from truedigits.formats.typography import in_figure
from truedigits.model.estimate import Interval
from truedigits.model.text import printable

_FONTS = ["STIXGeneral", "DejaVu Sans"]
"""They ship with matplotlib, so every machine embeds the same glyphs. The first matches the Times
of most venues, and is the quickest to embed; the second supplies what it lacks."""
_SIZE = 8.5
SMALL = 7.5
_LEAST_TYPE = ContextVar("least type", default=0.0)
WIDTH = 397.0
MARGIN = 3.0
LINE = 9.0
TICK = 2.5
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

_OURS: dict[str, Any] = {
    "font.family": _FONTS,
    "font.size": _SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "lines.linewidth": 1.1,
    "lines.solid_capstyle": "butt",
    "pdf.fonttype": 42,
    # The PDF writer of matplotlib 3.11 reads this too, or it embeds the font again for `−`.
    "ps.fonttype": 42,
    "svg.hashsalt": "truedigits",
}
# Setting `backend` would load pyplot.
_SETTINGS: Any = {
    key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
} | _OURS
# Since matplotlib 3.11, one ligature makes a PDF embed its font twice, which is most of its cost.
_NO_LIGATURES: dict[str, Any] = (
    {"fontfeatures": ["-liga"]} if hasattr(Text, "set_fontfeatures") else {}
)


@contextmanager
def paper_style() -> Iterator[None]:
    """Our settings for the length of a block or, as a decorator, of a call.

    matplotlib reads them both when it makes an artist and when it draws one.
    """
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
    return "".join(char if char.isprintable() else " " for char in printable(text))


@cache
def _advance(char: str) -> float:
    """A character's width at size 1, between two bars so that its side bearings count."""
    font = FontProperties(family=_FONTS, size=1)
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
    return [in_figure(text) for text in texts]


class Canvas:
    """A figure whose parts are placed in points from its top left corner.

    matplotlib's layout engines would draw it several times over.
    """

    def __init__(self, width: float, height: float, note: str = "") -> None:
        lines = _wrapped(note, width - 2 * MARGIN, SMALL)
        leading = LINE * (_allowed(SMALL) / SMALL)
        self.width = width
        self.height = height + leading * len(lines) + MARGIN * (2 if lines else 1)
        self.figure = Figure(figsize=(width / 72, self.height / 72), dpi=72)
        for index, line in enumerate(lines):
            self.text(
                MARGIN, height + MARGIN + leading * (index + 0.5), line, size=SMALL, color=GREY
            )

    def text(self, x: float, y: float, text: str, size: float = _SIZE, **looks: Any) -> None:
        """One line, with its middle at `y`."""
        if text:
            size = _allowed(size)
            baseline = 1 - (y + 0.3 * size) / self.height
            self.figure.text(
                x / self.width, baseline, _one_line(text), size=size, **_NO_LIGATURES, **looks
            )

    def plot(self, left: float, top: float, width: float, height: float) -> Axes:
        """An empty, transparent plot area. Its ticks come from `x_axis` and `y_axis`."""
        bottom = self.height - top - height
        box = (left / self.width, bottom / self.height, width / self.width, height / self.height)
        axes = self.figure.add_axes(box)
        axes.set_axis_off()
        return axes

    def x_axis(
        self,
        axes: Axes,
        limits: Interval,
        title: str,
        *,
        whole: bool = False,
        own: Ticks | None = None,
    ) -> None:
        """A rule under the plot, with as many ticks as have room."""
        left, top, width, height = self._box(axes)
        axes.set_xlim(limits)
        ticks, labels = own or ticks_for(limits, width, whole=whole)
        places = [left + width * (tick - limits[0]) / (limits[1] - limits[0]) for tick in ticks]
        y = top + height
        self.rules([((left, y), (left + width, y)), *(((x, y), (x, y + TICK)) for x in places)])
        for x, label in zip(places, labels, strict=True):
            self.text(self._inside(x, label, SMALL), y + 7.5, label, SMALL, ha="center")
        self.text(self._inside(left + width / 2, title, _SIZE), y + 17.5, title, ha="center")

    def y_axis(self, axes: Axes, limits: Interval, *, own: Ticks | None = None) -> None:
        left, top, _, height = self._box(axes)
        axes.set_ylim(limits)
        ticks, labels = own or ticks_for(limits, 1.6 * height)
        places = [top + height * (limits[1] - tick) / (limits[1] - limits[0]) for tick in ticks]
        marks = (((left - TICK, y), (left, y)) for y in places)
        self.rules([((left, top), (left, top + height)), *marks])
        for y, label in zip(places, labels, strict=True):
            self.text(left - TICK - 2, y, label, SMALL, ha="right")

    def rules(
        self, paths: Iterable[Sequence[tuple[float, float]]], width: float = 0.6, **looks: Any
    ) -> None:
        """Lines through points of the canvas."""
        lines = [[(x / self.width, 1 - y / self.height) for x, y in path] for path in paths]
        looks.setdefault("color", GREY)
        self.figure.add_artist(LineCollection(lines, linewidths=width, **looks))

    def _box(self, axes: Axes) -> tuple[float, float, float, float]:
        left, bottom, width, height = axes.bbox.bounds
        return left, self.height - bottom - height, width, height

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
    digits = in_figure(f"{value / 1000**thousands:.6g}")
    return digits.removeprefix("1×") + " kMBT"[thousands].strip()


@paper_style()
def as_pdf(figure: Figure) -> bytes:
    """With its fonts embedded as TrueType, since many venues refuse Type 3."""
    out = BytesIO()
    metadata = {"Creator": MARK, "Producer": None, "CreationDate": None}
    figure.savefig(out, format="pdf", metadata=metadata)
    return out.getvalue()


@paper_style()
def as_svg(figure: Figure) -> str:
    """From its `<svg>` tag on, with glyphs as outlines: few browsers have our font."""
    out = StringIO()
    figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + out.getvalue().partition("<svg")[2]
