"""Curves with bands, such as power curves and performance profiles."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from truedigits.formats.figures.canvas import (
    AXIS_HEIGHT,
    GREY,
    LINE,
    MARGIN,
    PALETTE,
    SMALL,
    THICK,
    THIN,
    WIDTH,
    Canvas,
    Plot,
    log_ticks,
    paper_style,
    shortened,
    span,
    ticks_for,
    width_of,
)
from truedigits.formats.figures.shapes import Area, Dots, Lines, Point
from truedigits.model.estimate import Interval

_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))
_DOTTED = (1, 2)
MAX_CURVES = 14
MAX_PANELS = 12
_KEY, _GAP, _LEAST_PANEL = 16.0, 10.0, 125.0


@dataclass(frozen=True)
class Curve:
    label: str
    """Curves with the same label look the same in every panel."""
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    """The edges of a band, if it has one."""
    marked: bool = False
    """Draw a dot at each point."""


@dataclass(frozen=True)
class CurvePanel:
    curves: Sequence[Curve]
    x_axis: str
    y_axis: str
    title: str = ""
    y_limits: Interval | None = None
    x_mark: float | None = None
    y_mark: float | None = None
    """Where a dotted line stands, such as at the sesoi and at the target power."""
    steps: bool = False
    """Hold each value until the next x."""
    log: Collection[str] = ()
    """Which of `x` and `y` are logarithmic. The curves' values there are above 0."""
    x_ticks: Mapping[float, str] = field(default_factory=dict)
    """The ticks of a logarithmic x axis, where they are not to be round numbers."""


@paper_style()
def curves(
    panels: Sequence[CurvePanel],
    *,
    note: str = "",
    width: float = WIDTH,
    most_panels: int = MAX_PANELS,
) -> Canvas:
    """A grid of panels over one legend."""
    kept = panels[:most_panels]
    labels = list(dict.fromkeys(curve.label for panel in kept for curve in panel.curves))
    looks = {
        label: (PALETTE[index % len(PALETTE)], _DASHES[index % len(_DASHES)])
        for index, label in enumerate(labels[:MAX_CURVES])
    }
    shown = sum(curve.label in looks for panel in kept for curve in panel.curves)
    if shown < (total := sum(len(panel.curves) for panel in panels)):
        note += f" Only {shown} of {total:,} curves are shown."
    down = math.ceil(len(kept) / max(int(width / _LEAST_PANEL), 1))
    across = math.ceil(len(kept) / down)
    step = width / across
    title = (LINE + MARGIN) * any(panel.title for panel in kept)
    height = min(0.55 * step, 140.0)
    pitch = 2 * MARGIN + title + height + AXIS_HEIGHT
    legend = _legend([label for label in looks if label], width)
    canvas = Canvas(width, down * pitch + (legend[-1][2] + LINE + MARGIN if legend else 0), note)
    for index, panel in enumerate(kept):
        left, top = step * (index % across), 2 * MARGIN + title + pitch * (index // across)
        _draw(canvas, panel, looks, (left, top, step - _GAP, height))
    for label, x, y in legend:
        middle = down * pitch + MARGIN + y + LINE / 2
        canvas.add(Lines([((x, middle), (x + _KEY - 3, middle))], THICK, *looks[label]))
        canvas.text(x + _KEY, middle, shortened(label, width - _KEY - 2 * MARGIN))
    return canvas


def _legend(labels: Sequence[str], width: float) -> list[tuple[str, float, float]]:
    """Each label with its place, flowing like words."""
    places, x, y = [], MARGIN, 0.0
    for label in labels:
        needed = _KEY + width_of(label)
        if x > MARGIN and x + needed > width - MARGIN:
            x, y = MARGIN, y + LINE + 1
        places.append((label, x, y))
        x += needed + _GAP
    return places


def _draw(
    canvas: Canvas,
    panel: CurvePanel,
    looks: Mapping[str, tuple[str, Sequence[float]]],
    box: tuple[float, float, float, float],
) -> None:
    left, top, width, height = box
    drawn = [_on_axes(curve, panel.log) for curve in panel.curves if curve.label in looks]
    xs = [*(x for curve in drawn for x in curve.x), panel.x_mark]
    ys = [*(y for curve in drawn for y in (*curve.y, *curve.low, *curve.high)), panel.y_mark]
    y_limits = (
        span(panel.y_limits, 0.02) if panel.y_limits else span(y for y in ys if y is not None)
    )
    y_ticks = (log_ticks if "y" in panel.log else ticks_for)(y_limits, 1.6 * height)
    inset = MARGIN + LINE + max((width_of(label, SMALL) for label in y_ticks[1]), default=0) + 8
    x_limits = span((x for x in xs if x is not None), 0.04 * any(c.marked for c in drawn))
    plot = Plot(left + inset, top, width - inset, height, x_limits, y_limits)
    x_ticks = log_ticks(x_limits, plot.width, panel.x_ticks) if "x" in panel.log else None
    y_title = shortened(panel.y_axis, height + 10)
    canvas.text(left + MARGIN + 3.5, top + height / 2, y_title, align="center", upward=True)
    middle = plot.left + plot.width / 2
    canvas.text(middle, top - LINE + 1, shortened(panel.title, plot.width), align="center")

    def path(x: Sequence[float], y: Sequence[float]) -> list[Point]:
        points = [*map(plot.at, x, y)]
        return _in_steps(points) if panel.steps else points

    for curve in drawn:
        if len(curve.low):
            outline = path(curve.x, curve.low) + path(curve.x, curve.high)[::-1]
            canvas.add(Area(outline, looks[curve.label][0], opacity=0.15))
    for mark, ends in ((panel.x_mark, plot.upright), (panel.y_mark, plot.level)):
        if mark is not None:
            canvas.add(Lines([ends(mark)], THIN, GREY, _DOTTED))
    for curve in drawn:
        color, dashes = looks[curve.label]
        canvas.add(Lines([path(curve.x, curve.y)], THICK, color, dashes))
        if curve.marked and len(curve.x):
            canvas.add(Dots([*map(plot.at, curve.x, curve.y)], 2.2, color, color))
    canvas.x_axis(plot, shortened(panel.x_axis, width), x_ticks)
    canvas.y_axis(plot, y_ticks)


def _in_steps(points: list[Point]) -> list[Point]:
    corners = (((x, before), (x, y)) for (_, before), (x, y) in pairwise(points))
    return points[:1] + [point for pair in corners for point in pair]


def _on_axes(curve: Curve, log: Collection[str]) -> Curve:
    """A logarithmic axis is a plain one of exponents. A band that reaches 0 ends a power below."""
    if "x" in log:
        curve = replace(curve, x=[*map(math.log10, curve.x)])
    if "y" in log:
        floor = min(curve.y, default=1) / 10
        y, low, high = (
            [math.log10(v if v > 0 else floor) for v in own]
            for own in (curve.y, curve.low, curve.high)
        )
        curve = replace(curve, y=y, low=low, high=high)
    return curve
