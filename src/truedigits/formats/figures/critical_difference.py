"""The critical-difference diagram of Demšar (2006), "Statistical comparisons of classifiers"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from truedigits.formats.figures.canvas import (
    BLUE,
    GREY,
    INK,
    MARGIN,
    SMALL,
    TICK,
    WIDTH,
    Canvas,
    paper_style,
    shortened,
    ticks_for,
    width_of,
)

_PITCH, _BAR, _ARM = 11.5, 4.5, 24.0
_LABEL_ROOM, _LEAST_AXIS = 150.0, 110.0


@dataclass(frozen=True)
class MeanRank:
    label: str
    rank: float
    text: str
    """The rank, rounded."""


@paper_style()
def critical_difference(
    systems: Sequence[MeanRank],
    groups: Sequence[tuple[float, float]],
    *,
    difference: float | None = None,
    difference_label: str = "CD",
    note: str = "",
    width: float = WIDTH,
) -> Figure:
    """Mean ranks on a line, best at the left. A bar joins each group's first and last rank."""
    ordered = sorted(systems, key=lambda system: system.rank)
    half = (len(ordered) + 1) // 2
    sides = (ordered[:half], ordered[half:][::-1])
    arm = max(_ARM, *(width_of(system.text, SMALL) + 6 for system in ordered))
    left, right = (
        MARGIN + arm + 3 + max((min(width_of(s.label), _LABEL_ROOM) for s in side), default=0)
        for side in sides
    )
    width = max(width, left + _LEAST_AXIS + right)
    length = width - left - right
    # A critical difference can be longer than the whole scale.
    worst = max(len(ordered), 1 + (difference or 0), 2)

    def x(rank: float) -> float:
        return left + length * (rank - 1) / (worst - 1)

    axis = MARGIN + 13 + (16 if difference else 0)
    tiers = _tiers([(x(first), x(last)) for first, last in groups])
    first_row = axis + _BAR * (max(tiers, default=0) + 1) + _PITCH
    canvas = Canvas(width, first_row + _PITCH * (half - 0.5), note)

    ticks = sorted({1.0, *ticks_for((1, len(ordered)), length * 1.5, whole=True)[0]})
    marks = (((x(tick), axis), (x(tick), axis - TICK)) for tick in ticks)
    canvas.rules([((x(1), axis), (x(len(ordered)), axis)), *marks], color=INK)
    for tick in ticks:
        canvas.text(x(tick), axis - 8, f"{tick:g}", SMALL, ha="center")
    if difference:
        y, ends = axis - 17, (x(1), x(1 + difference))
        caps = (((end, y - 2), (end, y + 2)) for end in ends)
        canvas.rules([((ends[0], y), (ends[1], y)), *caps], color=INK)
        canvas.text(sum(ends) / 2, y - 6.5, difference_label, SMALL, ha="center")
    _name(canvas, [(s, x(s.rank)) for s in sides[0]], axis, first_row, left - arm)
    _name(canvas, [(s, x(s.rank)) for s in sides[1]], axis, first_row, width - right + arm)
    bars = [
        ((x(first) - 0.3, axis + _BAR * (tier + 1)), (x(last) + 0.3, axis + _BAR * (tier + 1)))
        for (first, last), tier in zip(groups, tiers, strict=True)
    ]
    canvas.rules(bars, 2.2, color=BLUE, capstyle="round")
    return canvas.figure


def _tiers(bars: Sequence[tuple[float, float]]) -> list[int]:
    """For each bar, the first tier on which it touches no earlier one."""
    ends: dict[int, float] = {}
    tiers = []
    for start, end in bars:
        tier = next((tier for tier, last in ends.items() if last + 9 < start), len(ends))
        ends[tier] = end
        tiers.append(tier)
    return tiers


def _name(
    canvas: Canvas, side: Sequence[tuple[MeanRank, float]], axis: float, top: float, edge: float
) -> None:
    """Lead a line from each rank down and out to `edge`, where the name stands."""
    leads = []
    for index, (system, x) in enumerate(side):
        y = top + _PITCH * index
        outward, far, near = (-1, "right", "left") if edge < x else (1, "left", "right")
        leads.append(((x, axis), (x, y), (edge, y)))
        canvas.text(edge + 3 * outward, y, shortened(system.label, _LABEL_ROOM), ha=far)
        canvas.text(edge - outward, y - 4.2, system.text, SMALL, ha=near, color=GREY)
    canvas.rules(leads, color=INK)
