"""Does an average follow from the values beside it?

A table seldom says what its average is over, so every usual choice is tried, and the one that
explains the most rows is taken as the author's. Only the rows that break it are reported.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from statistics import fmean, geometric_mean, harmonic_mean
from typing import NamedTuple

from truedigits.audit import words
from truedigits.audit.numbers import Number, ValueSpan, printed_like, span_like
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.sizes import TableSizes
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole

_Pool = tuple[Lane, ...]
_MAX_SEARCHED = 30
_BY_CHANCE = 0.02
_NOT_SHOWN = re.compile(
    r"not shown|omitted|subset|selected|representative|appendix|\ball \d+|normali[sz]ed", re.I
)
_COMBINES = re.compile(r"pool|aggregat|\bfusion|merg|readout|ensembl", re.IGNORECASE)
"""Among ways to combine things, a row `Mean` is a method like the others."""


class _Averaging(NamedTuple):
    """One way in which an average may have been taken."""

    pool: _Pool
    name: str = "mean"
    mean: Callable[[Sequence[float]], float] = fmean
    pairs: str = "each"
    """Of `84.1/85.2`: `each` counts, their `mean`, the `first` or the `last`."""


@dataclass(frozen=True)
class _AveragedRow:
    lane: Lane
    printed: Number
    parts: list[ValueSpan]
    computed: ValueSpan
    complete: bool

    @property
    def slack(self) -> float:
        """How far rounding alone can move the printed average from the computed one."""
        return (self.computed.width + self.printed.step) / 2

    @property
    def gap(self) -> float:
        return self.computed.gap(self.printed.span)


def check_averages(table: PrintedTable, sizes: TableSizes, report: AuditReport) -> None:
    for view in (table, table.transposed()):
        for column in view.having(LaneRole.AVERAGE):
            pools = _pools_for(view, column)
            if (
                pools
                and len(view.having(LaneRole.VALUE, LaneRole.AVERAGE)) > 2
                and any(view.numbers(column))
            ):
                _check(view, column, pools, sizes, report)


def _check(
    table: PrintedTable, column: Lane, pools: list[_Pool], sizes: TableSizes, report: AuditReport
) -> None:
    way, rows = _Averaging(pools[0]), list[_AveragedRow]()
    best = -1.0
    for position, candidate in enumerate(_averagings(table, pools, sizes)):
        tried = list(_averaged_rows(table, column, candidate))
        # An unusual way must do clearly better, since one in many fits a row by chance.
        score = sum(not row.gap for row in tried) - (position >= len(pools)) / 2
        if score > best:
            way, rows, best = candidate, tried, score
        if tried and not any(row.gap for row in tried):
            way, rows = candidate, tried
            break
    wrong = [row for row in rows if row.gap and row.complete]
    fits = sum(not row.gap for row in rows)
    # `Overall` and `All` need not be plain means, so one row that fits says little.
    enough = fits > 1 or not wrong or words.AVERAGE_ALONE.search(column.name)
    if fits < len(wrong) or not rows or not enough:
        _check_weighted(table, column, pools, report)
        return
    report.checked["average"] += fits + len(wrong)
    if not wrong:
        return
    usual = way == _Averaging(way.pool) and way.pool in pools
    # Leaving a column out may only imitate its small weight.
    weighable = _weighable(rows) or (not usual and _any_weighable(table, column, pools))
    if weighable and words.WEIGHTED.search(f"{table.caption} {column.name}"):
        return
    # A row of equal values fits any weights.
    telling = [row for row in rows if not row.gap and len(set(row.parts)) > 1]
    for row in wrong:
        # Under other weights, each row that fits the plain mean would be a coincidence.
        chance = prod(min(each.slack / row.gap, 1) for each in telling)
        unweighted = not weighable or (fits > 1 and chance < _BY_CHANCE * (1 if usual else 0.1))
        sure = unweighted and (usual or fits > 2) and (len(wrong) == 1 or fits >= 2 * len(wrong))
        excused = _has_excuse(table, column, row, pools)
        _report(
            table, column, way, row, fits, "error" if sure and not excused else "warning", report
        )


def _has_excuse(table: PrintedTable, column: Lane, row: _AveragedRow, pools: list[_Pool]) -> bool:
    """Cut off or rounded twice, marked as special, or an average over other columns."""
    cell = table.cell(row.lane, column)
    if (
        row.gap <= row.printed.step / 2
        or (cell and cell.marked)
        or re.search("[†‡*]", row.lane.name)
    ):
        return True
    others = (
        each
        for pool in pools
        for each in _averaged_rows(table, column, _Averaging(pool), [row.lane])
    )
    return any(not each.gap for each in others)


def _report(
    table: PrintedTable,
    column: Lane,
    way: _Averaging,
    row: _AveragedRow,
    fits: int,
    severity: Severity,
    report: AuditReport,
) -> None:
    typed = [str(table.number(row.lane, lane)) for lane in way.pool]
    values = ", ".join(typed) if len(typed) <= 12 else f"its {len(typed)} values"
    message = (
        f"{column} of {row.lane} is {row.printed}, but the {way.name} of {values} is "
        f"{printed_like(row.computed.middle, row.printed)} (rounding allows "
        f"{span_like(row.computed, row.printed)})."
    )
    if fits:
        others = "other averages" if fits > 1 else "other average"
        message += f" That {way.name} gives {fits} {others} there."
    remedy = "Recompute it, or say in the caption how it is weighted and what it covers."
    report.add(AuditFinding("average", severity, row.printed.place, message, remedy))


def _check_weighted(
    table: PrintedTable, column: Lane, pools: list[_Pool], report: AuditReport
) -> None:
    """No usual way explains most rows, so the weights are unknown or some values unseen."""
    if not words.AVERAGE_ALONE.search(column.name) or (table.turned and len(pools[0]) < 2):
        return
    way = _Averaging(pools[0])
    rows = [row for row in _averaged_rows(table, column, way) if row.complete]
    named = any(words.AVERAGE_ALONE.fullmatch(words.without_units(n)) for n in column.names)
    weighted = words.WEIGHTED.search(f"{table.caption} {column.name}")
    wrong = [row for row in rows if row.gap]
    # An average that is far from every value beside it is a mean of something else.
    related = any(0.5 < row.printed.value / (row.computed.middle or 1) < 2 for row in rows)
    if not (wrong and related and (named or weighted)) or _NOT_SHOWN.search(table.caption):
        report.skip(table.place, f"{column}: it is no mean of the values that are shown")
        return
    if _any_weighable(table, column, pools):
        if weighted or len(rows) > 1:
            report.skip(
                table.place, f"{column}: it fits a weighted mean, whose weights are unknown"
            )
            return
    elif len(rows) <= _MAX_SEARCHED:
        wrong = [row for row in wrong if _weighable([r for r in rows if r is not row])] or wrong
    worst = max(wrong, key=lambda row: row.gap)
    # No weights put a mean outside its values. In a long table, hidden columns are likelier.
    outside = [
        row
        for row in rows
        if not ValueSpan.of(e for s in row.parts for e in s).meets(row.printed.span)
    ]
    sure = outside == [worst] and len(rows) <= 2 < len(worst.parts) and len(pools) == 1
    if table.turned and (column is not table.columns[-1] or _COMBINES.search(table.caption)):
        sure = False
    _report(table, column, way, worst, 0, "error" if sure else "warning", report)


def _any_weighable(table: PrintedTable, column: Lane, pools: list[_Pool]) -> bool:
    by_pool = (
        [r for r in _averaged_rows(table, column, _Averaging(pool)) if r.complete] for pool in pools
    )
    return any(rows and _weighable(rows) for rows in by_pool)


def _weighable(rows: list[_AveragedRow]) -> bool:
    length = max((len(row.parts) for row in rows), default=0)
    full = [row for row in rows if len(row.parts) == length]
    return _weights_exist([row.parts for row in full], [row.printed.span for row in full])


def _weights_exist(rows: list[list[ValueSpan]], averages: list[ValueSpan]) -> bool:
    """Whether weights that are not negative and sum to 1 put each row's mean in its span."""
    if not rows:
        return True
    from scipy.optimize import linprog

    scale = max(abs(end) for row in rows for span in row for end in span) or 1.0
    bounds = []
    for row, average in zip(rows, averages, strict=True):
        bounds.append([(span.low - average.high) / scale for span in row])
        bounds.append([(average.low - span.high) / scale for span in row])
    size = len(rows[0])
    solved = linprog([0] * size, bounds, [0] * len(bounds), [[1] * size], [1])
    infeasible = 2
    return bool(solved.status != infeasible)


# --- The ways in which an average may have been taken --------------------------------------------


def _pools_for(table: PrintedTable, column: Lane) -> list[_Pool]:
    """The sets of columns that an average here would usually cover, the likeliest first."""
    values = [lane for lane in table.having(LaneRole.VALUE) if any(table.numbers(lane))]
    averages = [lane for lane in table.having(LaneRole.AVERAGE) if lane is not column]
    start = max((lane.index for lane in averages if lane.index < column.index), default=-1)
    end = min((lane.index for lane in averages if lane.index > column.index), default=10**9)
    named = [name for name in column.names if name and words.role_of(name) is not LaneRole.AVERAGE]
    pools = [
        *([lane for lane in values if name in lane.names] for name in reversed(named)),
        [lane for lane in values if start < lane.index < column.index],
        [lane for lane in values if column.index < lane.index < end],
        values,
        [lane for lane in values if lane.block == column.block],
        [lane for lane in values if lane.index < column.index],
        averages,
        # A task may be called `SE` or `Count`.
        [
            lane
            for lane in table.columns
            if lane.role not in (LaneRole.AVERAGE, LaneRole.DIFFERENCE)
        ],
        [lane for lane in averages if lane.own_name == column.own_name],
        *([lane for lane in values if lane.own_name == name] for name in _repeated(values)),
    ]
    return list(dict.fromkeys(tuple(pool) for pool in pools if len(pool) > 1))


def _repeated(lanes: list[Lane]) -> list[str]:
    names = [lane.own_name for lane in lanes[:_MAX_SEARCHED]]
    return [name for name in dict.fromkeys(names) if names.count(name) > 1]


def _averagings(table: PrintedTable, pools: list[_Pool], sizes: TableSizes) -> Iterator[_Averaging]:
    yield from (_Averaging(pool) for pool in pools)
    paired = any(cell and cell.others for line in table.cells for cell in line)
    ways = ("each", "mean", "first", "last") if paired else ("each",)
    for pool in pools:
        yield from (_Averaging(pool, pairs=way) for way in ways[1:])
        if len(weights := _item_counts(table, pool, sizes)) == len(pool):
            yield _Averaging(pool, "mean, weighted by N,", partial(_weighted, weights), "first")
        yield _Averaging(
            pool, "geometric mean", lambda xs: geometric_mean([max(x, 1e-9) for x in xs])
        )
        yield _Averaging(
            pool, "harmonic mean", lambda xs: harmonic_mean([max(x, 1e-9) for x in xs])
        )
    for pool in (pool for pool in pools[:4] if len(pool) <= _MAX_SEARCHED):
        parts = [pool[:i] + pool[i + 1 :] for i in range(len(pool))]
        parts += [part for i in (2, 3, 4) for part in (pool[i:], pool[:-i])]
        parts += [pool[i::step] for step in (2, 3) for i in range(step)]
        yield from (
            _Averaging(part, pairs=way) for part in parts if len(part) > 1 for way in ways[:2]
        )


def _item_counts(table: PrintedTable, pool: _Pool, sizes: TableSizes) -> list[int]:
    row = table.rows[0]
    found = (sizes.size(lane, row) if table.turned else sizes.size(row, lane) for lane in pool)
    return [size.n for size in found if size]


def _weighted(weights: list[int], values: Sequence[float]) -> float:
    return fmean(values, weights if len(weights) == len(values) else None)


def _averaged_rows(
    table: PrintedTable, column: Lane, way: _Averaging, only: list[Lane] | None = None
) -> Iterator[_AveragedRow]:
    for lane in only or table.rows:
        printed = table.number(lane, column)
        if printed is None or lane.role not in (LaneRole.VALUE, LaneRole.AVERAGE):
            continue
        cells = [table.cell(lane, each) for each in way.pool if table.number(lane, each)]
        groups = [(cell.value, *cell.others) for cell in cells if cell and cell.value]
        if len(groups) < 2:
            continue
        # A row that ends in 0 throughout was copied with fewer digits, and padded.
        padded = all(n.decimals > 1 and str(n).endswith("0") for group in groups for n in group)
        spans = [[(n.coarser() if padded else n).span for n in group] for group in groups]
        parts = [span for group in spans for span in _counted(group, way.pairs)]
        computed = ValueSpan(*(way.mean(ends) for ends in zip(*parts, strict=True)))
        yield _AveragedRow(lane, printed, parts, computed, len(groups) == len(way.pool))


def _counted(spans: list[ValueSpan], pairs: str) -> list[ValueSpan]:
    if pairs == "mean":
        return [ValueSpan(*(fmean(ends) for ends in zip(*spans, strict=True)))]
    return {"each": spans, "first": spans[:1], "last": spans[-1:]}[pairs]
