"""Curves with bands, such as power curves and performance profiles."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from matplotlib.figure import Figure

from truedigits.formats.figures.canvas import (
    AXIS_HEIGHT,
    GREY,
    LINE,
    MARGIN,
    PALETTE,
    SMALL,
    WIDTH,
    Canvas,
    log_ticks,
    paper_style,
    shortened,
    span,
    ticks_for,
    width_of,
)
from truedigits.model.estimate import Interval

_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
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
) -> Figure:
    """A grid of panels over one legend."""
    kept = panels[:most_panels]
    labels = list(dict.fromkeys(curve.label for panel in kept for curve in panel.curves))
    looks = {
        label: {"color": PALETTE[index % len(PALETTE)], "linestyle": _DASHES[index % len(_DASHES)]}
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
        canvas.rules([((x, middle), (x + _KEY - 3, middle))], 1.1, **looks[label])
        canvas.text(x + _KEY, middle, shortened(label, width - _KEY - 2 * MARGIN))
    return canvas.figure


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
    looks: dict[str, dict[str, Any]],
    box: tuple[float, float, float, float],
) -> None:
    left, top, width, height = box
    drawn = [_on_axes(curve, panel.log) for curve in panel.curves if curve.label in looks]
    xs = [*(x for curve in drawn for x in curve.x), panel.x_mark]
    ys = [*(y for curve in drawn for y in (*curve.y, *curve.low, *curve.high)), panel.y_mark]
    y_limits = (
        span(panel.y_limits, 0.02) if panel.y_limits else span(y for y in ys if y is not None)
    )
    y_ticks = log_ticks(y_limits, 1.6 * height) if "y" in panel.log else None
    widest = max(
        (width_of(t, SMALL) for t in (y_ticks or ticks_for(y_limits, height))[1]), default=0
    )
    inset = MARGIN + LINE + widest + 8
    axes = canvas.plot(left + inset, top, width - inset, height)
    x_limits = span((x for x in xs if x is not None), 0.04 * any(c.marked for c in drawn))
    x_ticks = log_ticks(x_limits, width - inset, panel.x_ticks) if "x" in panel.log else None
    canvas.x_axis(axes, x_limits, shortened(panel.x_axis, width), own=x_ticks)
    canvas.y_axis(axes, y_limits, own=y_ticks)
    turned: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "ha": "center"}
    y_title = shortened(panel.y_axis, height + 10)
    canvas.text(left + MARGIN + 6, top + height / 2 - 2.5, y_title, **turned)
    middle = left + (inset + width) / 2
    canvas.text(middle, top - LINE + 1, shortened(panel.title, width - inset), ha="center")
    for mark, line in ((panel.x_mark, axes.axvline), (panel.y_mark, axes.axhline)):
        if mark is not None:
            line(mark, color=GREY, linewidth=0.6, linestyle=(0, (1, 2)))
    for curve in drawn:
        look = looks[curve.label]
        if len(curve.low):
            band: dict[str, Any] = {"color": look["color"], "step": "post" if panel.steps else None}
            axes.fill_between(curve.x, curve.low, curve.high, alpha=0.15, linewidth=0, **band)
        dots: dict[str, Any] = {"marker": "o", "markersize": 2.2} if curve.marked else {}
        style = "steps-post" if panel.steps else "default"
        axes.plot(curve.x, curve.y, drawstyle=style, **dots, **look)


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
