"""Plots with one estimate a row: the forest plot, and each run as a dot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from truedigits.formats.figures.canvas import (
    AXIS_HEIGHT,
    BAND,
    BLUE,
    GREY,
    INK,
    MARGIN,
    RULE,
    VERMILION,
    WIDTH,
    Canvas,
    paper_style,
    shortened,
    span,
    width_of,
)
from truedigits.model.estimate import Interval

MAX_ROWS = 120
MAX_PANELS = 30

Tone = Literal["plain", "better", "worse", "unresolved", "summary"]
# Shape and fill repeat what colour says, for print in grey.
_MARKERS: dict[Tone, tuple[str, str, str]] = {
    "plain": ("o", INK, INK),
    "better": ("o", BLUE, BLUE),
    "worse": ("s", VERMILION, VERMILION),
    "unresolved": ("o", GREY, "white"),
    "summary": ("D", INK, INK),
}
_PITCH, _GAP, _INDENT = 11.5, 8.0, 6.0
_LABEL_ROOM, _LEAST_PLOT = 190.0, 80.0


@dataclass(frozen=True)
class PlotRow:
    label: str
    value: float | None
    ci: Interval | None = None
    text: str = ""
    """The rounded numbers, which a forest plot prints at the right."""
    tone: Tone = "plain"
    section: str = ""
    """In a forest plot, a heading over the adjacent rows that share it."""
    dots: tuple[float, ...] = ()


@dataclass(frozen=True)
class RowPanel:
    """Rows that share a scale."""

    rows: Sequence[PlotRow]
    axis: str
    title: str = ""
    null: float | None = None
    """Where a line marks no effect."""
    sesoi: float | None = None
    """The half-width of a band around `null`."""


@paper_style()
def forest(panels: Sequence[RowPanel], *, note: str = "", width: float = WIDTH) -> Figure:
    """Estimates with their intervals and digits, in panels one under the other."""
    panels, note = _within_limits(panels, note, MAX_ROWS)
    lines = [_with_headings(panel.rows) for panel in panels]
    rows = [row for panel in panels for row in panel.rows]
    left = _label_room(rows)
    right = max((width_of(row.text) + _GAP for row in rows if row.text), default=_GAP) + MARGIN
    width = max(width, left + _LEAST_PLOT + right)
    heights = [_PITCH * (len(own) + bool(p.title)) for p, own in zip(panels, lines, strict=True)]
    canvas = Canvas(width, sum(heights) + len(panels) * (AXIS_HEIGHT + MARGIN), note)
    top = MARGIN
    for panel, own in zip(panels, lines, strict=True):
        if panel.title:
            _heading(canvas, top, panel.title)
            top += _PITCH
        _draw(canvas, panel, own, left, top, width - left - right)
        for index, line in enumerate(own):
            if isinstance(line, str):
                _heading(canvas, top + _PITCH * index, line)
            else:
                y = top + _PITCH * (index + 0.5)
                _label(canvas, y, line)
                canvas.text(width - MARGIN, y, line.text, ha="right")
        top += _PITCH * len(own) + AXIS_HEIGHT + MARGIN
    return canvas.figure


@paper_style()
def dots(panels: Sequence[RowPanel], *, note: str = "", width: float = WIDTH) -> Figure:
    """Each row's dots around its estimate, in a grid. Every panel must list the same rows."""
    kept = [replace(panel, rows=panel.rows[:MAX_ROWS]) for panel in panels]
    left = _label_room(kept[0].rows)
    width = max(width, left + _LEAST_PLOT + _GAP)
    across = min(max(int((width - left) / (_LEAST_PLOT + _GAP)), 1), len(kept))
    down = min(math.ceil(min(len(kept), MAX_PANELS) / across), MAX_ROWS // len(kept[0].rows))
    kept = kept[: min(down * across, MAX_PANELS)]
    across = math.ceil(len(kept) / down)
    title = _PITCH * any(panel.title for panel in kept)
    step = (width - left) / across
    pitch = title + _PITCH * len(kept[0].rows) + AXIS_HEIGHT + MARGIN
    canvas = Canvas(width, down * pitch, _with_omission(note, kept, panels))
    for index, panel in enumerate(kept):
        x, top = left + step * (index % across), MARGIN + title + pitch * (index // across)
        room = step - (2 * _GAP if across > 1 else _GAP)
        canvas.text(x + room / 2, top - _PITCH / 2, shortened(panel.title, step - 4), ha="center")
        _draw(
            canvas, replace(panel, axis=shortened(panel.axis, step - 4)), panel.rows, x, top, room
        )
        for place, row in enumerate(panel.rows if index % across == 0 else ()):
            _label(canvas, top + _PITCH * (place + 0.5), row)
    return canvas.figure


def _within_limits(panels: Sequence[RowPanel], note: str, room: int) -> tuple[list[RowPanel], str]:
    kept = []
    for panel in panels[:MAX_PANELS]:
        if room > 0:
            kept.append(replace(panel, rows=panel.rows[:room]))
            room -= len(panel.rows)
    return kept, _with_omission(note, kept, panels)


def _with_omission(note: str, kept: Sequence[RowPanel], panels: Sequence[RowPanel]) -> str:
    shown, total = (sum(len(panel.rows) for panel in some) for some in (kept, panels))
    return note if shown == total else f"{note} Only the first {shown} of {total:,} are shown."


def _with_headings(rows: Sequence[PlotRow]) -> list[PlotRow | str]:
    lines: list[PlotRow | str] = []
    for index, row in enumerate(rows):
        if row.section and (index == 0 or rows[index - 1].section != row.section):
            lines.append(row.section)
        lines.append(row)
    return lines


def _label_room(rows: Sequence[PlotRow]) -> float:
    widths = (min(width_of(r.label), _LABEL_ROOM) + _INDENT * bool(r.section) for r in rows)
    return MARGIN + max(widths, default=0) + _GAP


def _label(canvas: Canvas, y: float, row: PlotRow) -> None:
    canvas.text(MARGIN + _INDENT * bool(row.section), y, shortened(row.label, _LABEL_ROOM))


def _heading(canvas: Canvas, top: float, text: str) -> None:
    canvas.text(MARGIN, top + _PITCH / 2, shortened(text, canvas.width - 2 * MARGIN), color=GREY)


def _draw(
    canvas: Canvas,
    panel: RowPanel,
    lines: Sequence[PlotRow | str],
    left: float,
    top: float,
    width: float,
) -> None:
    axes = canvas.plot(left, top, width, _PITCH * len(lines))
    placed = {y: line for y, line in enumerate(lines) if isinstance(line, PlotRow)}
    shown = [x for row in panel.rows for x in (row.value, *(row.ci or ()), *row.dots)]
    null, sesoi = panel.null, panel.sesoi
    band = (null - sesoi, null + sesoi) if null is not None and sesoi else ()
    limits = span(x for x in (*shown, null, *band) if x is not None)
    canvas.x_axis(axes, limits, shortened(panel.axis, canvas.width - 2 * MARGIN))
    axes.set_ylim(len(lines) - 0.5, -0.5)
    if band:
        axes.axvspan(band[0], band[1], color=BAND, linewidth=0, zorder=0)
    axes.hlines(list(placed), *limits, color=RULE, linewidth=0.4, zorder=0.5)
    if null is not None:
        axes.axvline(null, color=GREY, linewidth=0.6, zorder=1)
    _scatter(axes, placed)
    for tone, (shape, edge, fill) in _MARKERS.items():
        own = {y: row for y, row in placed.items() if row.tone == tone and row.value is not None}
        if bars := [(y, *row.ci) for y, row in own.items() if row.ci]:
            axes.hlines(*zip(*bars, strict=True), color=edge, zorder=3)
        if points := [(row.value, y) for y, row in own.items()]:
            axes.plot(*zip(*points, strict=True), shape, ms=3.6, mec=edge, mfc=fill, zorder=4)


def _scatter(axes: Axes, placed: dict[int, PlotRow]) -> None:
    """Spread a row's dots over its height in a fixed pattern, so that equal values stay apart."""
    golden = (math.sqrt(5) - 1) / 2
    points = [
        (value, y + 0.66 * ((index * golden + 0.2) % 1 - 0.5))
        for y, row in placed.items()
        for index, value in enumerate(sorted(row.dots))
    ]
    if points:
        axes.plot(*zip(*points, strict=True), "o", ms=2.8, mew=0, color=BLUE, alpha=0.6, zorder=2)
