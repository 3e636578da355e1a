"""Does an average follow from the values beside it?"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import combinations
from statistics import fmean, geometric_mean, harmonic_mean, median_low

from truedigits.audit import words
from truedigits.audit.conventions import (
    CONVINCING,
    Candidates,
    Convention,
    ConventionFit,
    DerivedNumber,
    Recomputed,
    explanations,
    has_other_reading,
)
from truedigits.audit.numbers import Number, ValueSpan, printed_like, span_like
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.sizes import TableSizes, whole_number
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import SCORES, LaneRole

_Averaging = Callable[[Sequence[float]], float]
_MAX_SEARCHED = 30
_Pools = Iterator[tuple[Hashable, float, list[Lane]]]
"""Sets of columns that an average may cover, each with a name and a cost."""
_USUAL, _LESS_USUAL, _UNUSUAL, _RARE, _ONE_OF_MANY = 0, 1, 2, 3, 4
"""The costs of a set of columns, and of a kind of mean."""
_VAGUE_HEADING, _NO_HEADING = 1.5, 4
"""The costs of taking a column such as `Overall`, or any other, for an average."""
_MEANS: dict[str, _Averaging] = {"geometric mean": geometric_mean, "harmonic mean": harmonic_mean}
_BY_N, _FITTED = "mean, weighted by N,", "mean, with the weights that fit best,"
_PAIRS: dict[str, Callable[[list[ValueSpan]], list[ValueSpan]]] = {
    "each": lambda spans: spans,
    "mean": lambda spans: [ValueSpan.mean(spans)],
    "first": lambda spans: spans[:1],
    "last": lambda spans: spans[-1:],
}
"""The ways in which a cell such as `84.1/85.2` can enter an average."""
_UNWEIGHTED = re.compile(r"macro(?![- ]?f)|unweighted|equal(?:ly)? weight|arithmetic mean", re.I)
_NOT_SHOWN = re.compile(
    r"not shown|omitted|subset|selected|representative|appendix|\ball \d+|normali[sz]ed", re.I
)
_COMBINES = re.compile(r"pool|aggregat|\bfusion|merg|readout|ensembl", re.IGNORECASE)
"""Among ways to combine things, a row `Mean` is a method like the others."""
_WITHOUT = re.compile(r"(?:without|w/o|excl\w*\.?|except) ([\w-]+)", re.IGNORECASE)
_PRECISION = re.compile(r"P\b|Prec", re.IGNORECASE)
_OF_CLASSES = re.compile(r"\bm(?:AP|IoU|Acc|AUC|F1|CE|Dice|DSC)\b")


def check_averages(table: PrintedTable, sizes: TableSizes, report: AuditReport) -> None:
    for view in (table, table.transposed()):
        for columns in view.alike(LaneRole.AVERAGE):
            _check(view, columns, sizes, report)
        # A column such as `mAP` or `Score` shows by its values alone that it is an average.
        for column in _outer_columns(view):
            _check(view, [column], sizes, report)


def _sounds_averaged(column: Lane) -> bool:
    return column.role is LaneRole.AVERAGE or bool(_OF_CLASSES.search(column.name))


def _outer_columns(table: PrintedTable) -> list[Lane]:
    values = table.having(LaneRole.VALUE)
    blocks = [[lane for lane in values if lane.block == b] for b in {v.block for v in values}]
    outer = {lanes[end] for lanes in blocks for end in (0, -1)}
    if table.turned:
        outer = {lanes[0] for lanes in blocks if len(lanes) == 1} | set(values[-1:])
    return [lane for lane in values if lane in outer or _OF_CLASSES.search(lane.name)]


def _check(
    table: PrintedTable, columns: list[Lane], sizes: TableSizes, report: AuditReport
) -> None:
    averages = [
        DerivedNumber(row, column, value)
        for column in columns
        for row, _, value in table.numbers(column)
        if (value.decimals or column.role is LaneRole.AVERAGE)
        and (
            row.role in SCORES
            or (
                row.role in (LaneRole.DIFFERENCE, LaneRole.SETTING, LaneRole.SD)
                and not (value.unit or report.has_checked(value))
            )
        )
    ]
    candidates = _candidates(table, averages, sizes)
    held = [
        each
        for each in explanations(averages, candidates)
        if each.holds
        and (each.convention.formula != _FITTED or len(each.far) <= (len(each.fits) + 4) // 8)
    ]
    is_named = columns[0].role is LaneRole.AVERAGE
    if not _sounds_averaged(columns[0]):
        held = [each for each in held if each.is_plain_to_see]
    if is_named and candidates and not held:
        _report_unexplained(table, columns[0], candidates, report)
    for explanation in held:
        judged = (*explanation.fits, *explanation.departures)
        report.note_checked("average", *(each.derived.printed for each in judged))
        # Fitted weights are too rough to judge a last digit.
        fitted = explanation.convention.formula == _FITTED
        for wrong in explanation.far if fitted else explanation.departures:
            sure = not fitted and _is_mistake(table, wrong, explanation)
            sure = sure and not has_other_reading(wrong, explanation.convention, candidates)
            fits = len(explanation.fits)
            more = f" That gives {fits} of the other averages there." * bool(fits)
            severity: Severity = "error" if sure else "warning"
            cause = explanation.cause(wrong) or (None if sure else explanation.convention.formula)
            _report(wrong, explanation.convention, severity, cause, report, more)


def _is_mistake(table: PrintedTable, wrong: Recomputed, explanation: ConventionFit) -> bool:
    """Whether the other averages bear the convention out, and nothing excuses this one."""
    convention, derived = explanation.convention, wrong.derived
    cell = table.cell(derived.row, derived.column)
    if not explanation.is_slip(wrong) or (cell and cell.marked) or derived.row.role not in SCORES:
        return False
    if convention.formula in _MEANS and convention.formula.split()[0] not in table.caption:
        return False
    if derived.row.footnote_marks.intersection(table.caption):
        return False
    # An F1 may be the mean of others, or the harmonic mean of its precision and recall.
    is_f1 = any(lane.own_name.startswith("F") for lane in (derived.row, derived.column))
    if is_f1 and any(_PRECISION.match(lane.own_name) for lane in table.lanes):
        return False
    # Were this number right, under other weights, then each one that fits would do so by luck.
    distance = wrong.gap + wrong.slack
    telling = (each for each in explanation.fits if each.scatter or _lies_outside(wrong))
    support = sum(math.log(max(distance / each.slack, 1)) for each in telling) - convention.cost
    return support > CONVINCING


def _lies_outside(result: Recomputed) -> bool:
    """No weights put a mean outside its values."""
    values = ValueSpan.of(end for term in result.terms for end in term.span)
    return not values.meets(result.derived.printed.span)


def _report_unexplained(
    table: PrintedTable, column: Lane, candidates: Candidates, report: AuditReport
) -> None:
    """No convention gives most of the averages, so one finding speaks for all."""
    usual = min(candidates, key=lambda convention: convention.cost)
    results = [each for each in candidates[usual].values() if each.complete]
    wrong = sorted((each for each in results if each.gap), key=lambda each: -each.gap)
    context = f"{table.caption} {column.name}"
    # An average that is mostly beyond the values beside it is a mean of something else.
    outside = [each for each in wrong if _lies_outside(each)]
    related = len(outside) <= max(len(results) / 2, 1) and all(
        0.5 < each.derived.printed.value / (each.span.middle or 1) < 2 for each in outside
    )
    related &= not (table.turned and _COMBINES.search(context))
    is_promised = not usual.cost or ConventionFit(usual, results).support > 3 * CONVINCING
    if not wrong or not is_promised or not related or _NOT_SHOWN.search(context):
        report.skip(table.place, f"{column}: it is no mean of the values that are shown")
    elif words.WEIGHTED.search(context) and not outside and not _UNWEIGHTED.search(column.name):
        report.skip(table.place, f"{column}: it is a weighted mean, whose weights are not given")
    else:
        report.note_checked("average", *(each.derived.printed for each in results))
        # A row `Mean` may be a baseline, and values in ascending order may be quantiles.
        values = [term.value for term in results[0].terms]
        sure = len(results) == 1 and outside and not table.turned and values != sorted(values)
        severity: Severity = "error" if sure else "warning"
        for each in (*outside, *(each for each in wrong if each not in outside)):
            _report(each, usual, severity, "widespread", report)


def _report(
    wrong: Recomputed,
    convention: Convention,
    severity: Severity,
    cause: str | None,
    report: AuditReport,
    more: str = "",
) -> None:
    derived, terms, printed = wrong.derived, wrong.terms, wrong.derived.printed
    values = ", ".join(map(str, terms)) if len(terms) <= 12 else f"its {len(terms)} values"
    message = (
        f"{derived.column} of {derived.row} is {printed}, but the {convention.formula} of {values} "
        f"is {printed_like(wrong.span.middle, printed)} (rounding allows "
        f"{span_like(wrong.span, printed)}).{more}"
    )
    remedy = "Recompute it, or say in the caption how it is weighted and what it covers."
    report.add(AuditFinding("average", severity, printed.place, message, remedy, cause=cause))


# --- The conventions -----------------------------------------------------------------------------


def _candidates(
    table: PrintedTable, averages: list[DerivedNumber], sizes: TableSizes
) -> Candidates:
    candidates: Candidates = defaultdict(dict)
    paired = any(cell and cell.others for line in table.cells for cell in line)
    for column in dict.fromkeys(average.column for average in averages):
        own = [average for average in averages if average.column is column]
        doubt = _cost_of_heading(column)
        for choice, cost, pool in _pools(table, column):
            for formula, extra, mean in _means(table, own, pool, cost, sizes):
                for pairs in _PAIRS if paired and formula == "mean" else ["each"]:
                    total = doubt + cost + extra + (pairs != "each")
                    convention = Convention((choice, pairs), formula, total)
                    for average in own:
                        if result := _recomputed(table, average, pool, mean, pairs):
                            candidates[convention][average] = result
    return dict(candidates)


def _cost_of_heading(column: Lane) -> float:
    """`Avg.` promises a mean of its neighbours, which `Overall` and `Avg. length` do not."""
    if any(map(words.is_plain_average, column.names)):
        return 0
    return _VAGUE_HEADING if _sounds_averaged(column) else _NO_HEADING


def _pools(table: PrintedTable, column: Lane) -> _Pools:
    """What the average in `column` may cover, with the likeliest sets first."""
    others = [lane for lane in table.columns if lane is not column and any(table.numbers(lane))]
    # Under `Time: Average`, times are what is averaged.
    of_settings = LaneRole.SETTING in map(words.role_of, column.names[:-1])
    role = LaneRole.SETTING if of_settings else LaneRole.VALUE
    values = [lane for lane in others if lane.role is role]
    averages = [lane for lane in others if lane.role is LaneRole.AVERAGE]
    scores = [lane for lane in others if lane.role in SCORES]
    usual = _usual_pools(column, values, averages)
    yield from ((name, _USUAL, pool) for name, pool in usual.items())
    less_usual = {
        "averages": averages,
        "averages named alike": [lane for lane in averages if lane.own_name == column.own_name],
        # A task may be called `SE` or `Count`.
        "any": [c for c in others if c.role not in (LaneRole.AVERAGE, LaneRole.DIFFERENCE)],
        "averages too": scores,
        "its block's averages too": [lane for lane in scores if lane.block == column.block],
    }
    yield from ((name, _LESS_USUAL, pool) for name, pool in less_usual.items())
    if _sounds_averaged(column):
        yield from _searched_pools(column, values)
        yield from _parts_of(next((pool for pool in usual.values() if len(pool) > 2), []))


def _usual_pools(
    column: Lane, values: list[Lane], averages: list[Lane]
) -> dict[Hashable, list[Lane]]:
    """The columns that its heading names, that share its spanners, or that stand beside it."""
    pools: dict[Hashable, list[Lane]] = {}
    if left_out := _WITHOUT.search(column.name):
        rest = [lane for lane in values if not words.mentions(lane.name, left_out[1])]
        pools["as its heading says"] = rest
    names = [name for name in column.names if name and words.role_of(name) is not LaneRole.AVERAGE]
    for at, shared in enumerate([names, *([name] for name in reversed(names))]):
        if shared:
            pools["named alike", at] = [lane for lane in values if set(shared) <= set(lane.names)]
    start = max((lane.index for lane in averages if lane.index < column.index), default=-1)
    end = min((lane.index for lane in averages if lane.index > column.index), default=math.inf)
    before = [lane for lane in values if start < lane.index < column.index]
    return pools | {
        "before": before,
        "after": [lane for lane in values if column.index < lane.index < end],
        "its block": [lane for lane in values if lane.block == column.block],
        "the block before": [lane for lane in before if lane.block == before[-1].block],
        "all": values,
    }


def _searched_pools(column: Lane, values: list[Lane]) -> _Pools:
    """Sets from anywhere in the table, which are tried only where a heading promises a mean."""
    naming_it = [lane for lane in values if words.mentions(lane.name, column.own_name)]
    yield "naming it", _LESS_USUAL, naming_it
    yield "all before", _LESS_USUAL, [lane for lane in values if lane.index < column.index]
    for name in dict.fromkeys(name for lane in values[:_MAX_SEARCHED] for name in lane.names):
        yield ("named", name), _UNUSUAL, [lane for lane in values if name in lane.names]


def _parts_of(pool: list[Lane]) -> _Pools:
    """All columns but one, a stretch of neighbours, and every second or third column."""
    size = len(pool) if len(pool) <= _MAX_SEARCHED else 0
    for at in range(size):
        yield ("without", at), _ONE_OF_MANY, pool[:at] + pool[at + 1 :]
    for first, last in combinations(range(size + 1), 2):
        if first == 0 or last == size or size <= _MAX_SEARCHED / 3:
            yield ("from", first, last), _ONE_OF_MANY, pool[first:last]
    for step in (2, 3):
        yield from ((("every", step, at), _RARE, pool[at::step]) for at in range(step))


def _means(
    table: PrintedTable,
    averages: list[DerivedNumber],
    pool: list[Lane],
    cost: float,
    sizes: TableSizes,
) -> Iterator[tuple[str, float, _Averaging]]:
    """The kinds of mean to try, each with its cost. An unusual set gets only the plain mean."""
    column, row = averages[0].column, averages[0].row
    context = f"{table.caption} {column.name}"
    yield "mean", _USUAL, fmean
    is_plain = _UNWEIGHTED.search(context) and not words.WEIGHTED.search(context)
    if cost or len(pool) < 2 or is_plain or _UNWEIGHTED.search(column.name):
        return
    for name, mean in _MEANS.items():
        yield name, _USUAL if name.split()[0] in context.lower() else _UNUSUAL, mean
    if column.role is not LaneRole.AVERAGE:
        return
    counts = [_count_of(table, row, lane, sizes) for lane in pool]
    if all(counts) and len(set(counts)) > 1:
        extra = _USUAL if words.WEIGHTED.search(context) else _LESS_USUAL
        yield _BY_N, extra, partial(_weighted, counts)
    plain = (_recomputed(table, average, pool, fmean, "first") for average in averages)
    full = [each for each in plain if each and each.complete and len(each.terms) == len(pool)]
    if len(full) > len(pool) and 3 * sum(not each.is_near for each in full) > len(full):
        # Each free weight can be spent on one row, which then says nothing for the fit.
        spent = sorted(each.surprise for each in full)[1 - len(pool) :]
        yield _FITTED, _UNUSUAL + sum(spent), partial(_weighted, _fitted_weights(full))


def _count_of(table: PrintedTable, row: Lane, lane: Lane, sizes: TableSizes) -> int:
    """A heading such as `Law (73)` states no N, but its number may be tried as a weight."""
    if size := sizes.size(lane, row) if table.turned else sizes.size(row, lane):
        return size.n
    found = re.search(r"\((\d[\d,]{0,9})\)$", lane.own_name)
    return whole_number(found[1]) if found else 0


def _weighted(weights: Sequence[float], values: Sequence[float]) -> float:
    return fmean(values, weights if len(weights) == len(values) else None)


def _fitted_weights(rows: list[Recomputed]) -> list[float]:
    """Fitted by least absolute deviations, so that one wrong row does not move them."""
    import numpy as np
    from scipy.optimize import linprog

    values = np.array([[term.value for term in row.terms] for row in rows])
    printed = np.array([row.derived.printed.value for row in rows])
    (m, n), errors = values.shape, -np.eye(len(rows))
    limits = np.block([[values, errors], [-values, errors]]), np.r_[printed, -printed]
    solved = linprog([0] * n + [1] * m, *limits, [[1] * n + [0] * m], [1])
    return [1.0] * n if solved.x is None else [float(weight) for weight in solved.x[:n]]


def _recomputed(
    table: PrintedTable, average: DerivedNumber, pool: list[Lane], mean: _Averaging, pairs: str
) -> Recomputed | None:
    cells = [table.cell(average.row, lane) for lane in pool if table.number(average.row, lane)]
    groups: list[list[Number]] = [
        [each.value for each in (cell, *cell.others) if each.value and each.unit == cell.unit]
        for cell in cells
        if cell
    ]
    terms = tuple(term for group in groups for term in group)
    # A row that ends in 0 throughout was copied with fewer digits, and padded.
    padded = all(term.may_be_padded for term in terms)
    spans = ([(term.coarser() if padded else term).span for term in group] for group in groups)
    parts = [span for group in spans for span in _PAIRS[pairs](group)]
    # The row of means gives the total of a count.
    is_total = not average.printed.decimals and average.printed.value == sum(t.value for t in terms)
    if len(parts) < 2 or is_total or len({term.unit for term in terms}) > 1:
        return None
    if mean in _MEANS.values() and min(part.low for part in parts) <= 0:
        return None
    span = ValueSpan.mean(parts, mean)
    deviation = median_low(abs(part.middle - span.middle) for part in parts)
    scatter = deviation / math.sqrt(len(parts) / 2)
    return Recomputed(average, span, terms, scatter, len(groups) == len(pool))
