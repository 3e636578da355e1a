"""Does a printed difference follow from the two values that it compares?"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from truedigits.audit import words
from truedigits.audit.conventions import (
    CONVINCING,
    Candidates,
    Convention,
    DerivedNumber,
    Recomputed,
    explanations,
    has_other_reading,
)
from truedigits.audit.manuscript import LocatedText
from truedigits.audit.numbers import NUMBER, UNSIGNED, ValueSpan, captured, printed_like, span_like
from truedigits.audit.operands import (
    COMPARABLE,
    FORMULAS,
    PLAIN,
    nearest_differences,
    usual_differences,
)
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole

_MAX_DIFFERENCES = 400
_NOT_OF_MEANS = re.compile(
    r"median|hodges|shared items|in common|intersect|unrounded|normali[sz]ed", re.IGNORECASE
)
_FROM_TO = rf"from (?P<old>{UNSIGNED}) ?%? to (?P<new>{UNSIGNED}) ?%?"
_BY = rf"(?P<gain>{NUMBER}) ?(?P<unit>%|pp|(?:percentage )?points?|(?=\)))"
_GAINS = [
    re.compile(pattern)
    for pattern in (
        rf"{_FROM_TO},? \(?(?:by|an? (?:absolute )?(?:gain|improvement|increase|drop) of) {_BY}",
        rf"{_FROM_TO} \((?=[-+]){_BY}\)",
        rf"\bby {_BY},? \(?{_FROM_TO}",
        rf"(?P<new>\d+\.\d+) ?%? (?:vs\.?|versus|against) (?P<old>\d+\.\d+) ?%?(?: for \S+)? "
        rf"\((?=[-+]){_BY}\)",
    )
]
_VARIES_A_SETTING = re.compile(r"^(?:\w+, )?[A-Z]\w+ing\b|\b(?:when|as|by) (?:we |\w+ing )")


def check_differences(table: PrintedTable, report: AuditReport) -> None:
    for view in (table, table.transposed()):
        for columns in view.alike(LaneRole.DIFFERENCE):
            apart = (
                DerivedNumber(row, column, value)
                for column in columns
                for row, _, value in view.numbers(column)
                if row.role in COMPARABLE
            )
            _check_by_unit(view, apart, report)
    beside_their_values = (
        DerivedNumber(row, column, cell.delta)
        for column in table.having(*COMPARABLE)
        for row, cell, _ in table.numbers(column)
        if cell.delta
    )
    _check_by_unit(table, beside_their_values, report)
    for column in table.having(LaneRole.VALUE)[1:]:
        _check_unnamed(table, column, report)


def _check_by_unit(
    table: PrintedTable, deltas: Iterable[DerivedNumber], report: AuditReport
) -> None:
    by_unit = defaultdict(list)
    for delta in deltas:
        # A zero at the edge of a block marks the row that the others are compared with.
        block = table.block_of(delta.row)
        if delta.printed.value or delta.row not in (block[0], block[-1]):
            by_unit[_unit_of(table, delta)].append(delta)
    for alike in by_unit.values():
        if len(alike) > _MAX_DIFFERENCES:
            place = alike[_MAX_DIFFERENCES].printed.place
            report.skip(place, "the differences from here on: too many")
        _check(table, alike[:_MAX_DIFFERENCES], report)


def _unit_of(table: PrintedTable, delta: DerivedNumber) -> str:
    """A percent sign sets a difference apart only if the values beside it have none."""
    own = table.cell(delta.row, delta.column)
    if own is None or delta.printed.unit == "×":
        return delta.printed.unit
    if own.delta is delta.printed:
        return "" if own.percent else delta.printed.unit
    beside = (cell for cell in table.cells_of(delta.row) if cell is not own)
    return "%" if own.percent and not any(cell.percent for cell in beside) else ""


def _check(table: PrintedTable, deltas: list[DerivedNumber], report: AuditReport) -> None:
    candidates = usual_differences(table, deltas)
    held = [each for each in explanations(deltas, candidates) if each.holds]
    if not held and not (len(deltas) == 1 and _check_lone(table, deltas[0], candidates, report)):
        report.skip(table.place, f"{deltas[0].column}: it is not clear what is compared with what")
    for fit in held:
        convention = fit.convention
        report.note_checked("difference", *(each.derived.printed for each in fit.results))
        for wrong in fit.departures:
            if _is_mean_of_others(wrong.derived, deltas):
                continue
            # A mean of each item's relative gap is close to the gap of the means, but not equal.
            is_close = convention.formula != PLAIN and wrong.gap < 0.02 * wrong.scatter
            is_odd = FORMULAS[convention.formula].cost > 1 or str(wrong.terms[1]).startswith("+")
            doubt = is_close or is_odd or not wrong.scatter or _NOT_OF_MEANS.search(table.caption)
            if doubt or not fit.is_slip(wrong) or has_other_reading(wrong, convention, candidates):
                _report(wrong, convention, "warning", fit.cause(wrong) or "doubt", report)
            else:
                _report(wrong, convention, "error", None, report)
        for wrong in _with_odd_signs(fit.fits):
            _report(wrong, convention, "warning", "sign", report)


def _check_lone(
    table: PrintedTable, delta: DerivedNumber, candidates: Candidates, report: AuditReport
) -> bool:
    """One difference shows no convention, but it should follow from one of the usual ones."""
    usual = {each: results[delta] for each, results in candidates.items() if each.cost <= 2}
    sure, cell = _has_one_meaning(table, delta), table.cell(delta.row, delta.column)
    heading = words.without_units(delta.column.own_name)
    # `3700 -7078` may be a range.
    is_marked = cell and cell.delta and re.search("[()↑↓%]", cell.text.plain)
    if any(not r.gap and (r.weight > 0 or each.formula == PLAIN) for each, r in usual.items()):
        report.note_checked("difference", delta.printed)
    elif usual and (sure or is_marked or words.DIFFERENCE_ALONE.fullmatch(heading)):
        report.note_checked("difference", delta.printed)
        nearest = min(usual, key=lambda each: (each.formula != PLAIN, usual[each].gap))
        sure = sure and not (usual[nearest].is_near or _NOT_OF_MEANS.search(table.caption))
        _report(usual[nearest], nearest, "error" if sure else "warning", None, report)
    return report.has_checked(delta.printed)


def _check_unnamed(table: PrintedTable, column: Lane, report: AuditReport) -> None:
    """A column such as `Collapse %` can show by its values alone that it is a difference."""
    numbers = (DerivedNumber(row, column, value) for row, _, value in table.numbers(column))
    values = [each for each in numbers if each.printed.decimals and each.printed.value]
    if not 4 <= len(values) <= _MAX_DIFFERENCES:
        return
    for fit in explanations(values, nearest_differences(table, values)):
        if fit.results and fit.is_plain_to_see and fit.support > CONVINCING * len(values):
            report.note_checked("difference", *(each.derived.printed for each in fit.results))
            for wrong in fit.far:
                _report(wrong, fit.convention, "warning", None, report)


def _is_mean_of_others(delta: DerivedNumber, deltas: list[DerivedNumber]) -> bool:
    """The mean of relative gains is not the relative gain of the means."""
    row, column = delta.row, delta.column
    down = (d for d in deltas if d.column is column and d.row.role is LaneRole.VALUE)
    across = (d for d in deltas if d.row is row and d.column.role is LaneRole.VALUE)
    lines = (
        [each.printed.span for each in line]
        for lane, line in ((row, down), (column, across))
        if lane.role is LaneRole.AVERAGE
    )
    means = (ValueSpan.mean(line) for line in lines if line)
    return any(mean.meets(delta.printed.span) for mean in means)


def _has_one_meaning(table: PrintedTable, delta: DerivedNumber) -> bool:
    """Whether a lone difference stands in a table of the two values that it must compare."""
    values = [v.value for lane in table.having(*COMPARABLE) for _, _, v in table.numbers(lane)]
    heading = words.without_units(delta.column.own_name)
    what, *baseline = re.split(r" (?:vs\.?|over|from) ", heading, maxsplit=1)
    shown = {words.simplified(lane.own_name) for lane in table.lanes}
    named = delta.column.role is not LaneRole.DIFFERENCE or (
        words.DIFFERENCE_ALONE.fullmatch(what) and shown.issuperset(map(words.simplified, baseline))
    )
    return bool(named) and len(values) == 2 and abs(delta.printed.value) < min(values)


def _with_odd_signs(fits: list[Recomputed]) -> Iterator[Recomputed]:
    """Either value may come first, and plus may mean better, but not in one cell alone."""

    def is_new_minus_old(result: Recomputed) -> bool:
        new, old = result.terms
        return (new.value > old.value) == (result.derived.printed.value > 0)

    clear = [each for each in fits if abs(each.derived.printed.value) > 2 * each.slack]
    for result in clear if any(each.derived.printed.signed for each in fits) else ():
        row, column = result.derived.row, result.derived.column
        others = [each for each in clear if each is not result]
        in_line = [e for e in others if row is e.derived.row or column is e.derived.column]
        usual = {is_new_minus_old(each) for each in in_line or others}
        if len(others) < 2:
            # Beside its own value, a change is from the other value to this one.
            usual = usual | {True} if column.role is not LaneRole.DIFFERENCE else {True, False}
        lower = words.direction(f"{row.name} {column.name}") == -1
        if is_new_minus_old(result) not in usual and not lower:
            yield result


def _report(
    wrong: Recomputed,
    convention: Convention,
    severity: Severity,
    cause: str | None,
    report: AuditReport,
) -> None:
    derived, (new, old), printed = wrong.derived, wrong.terms, wrong.derived.printed
    span = FORMULAS[convention.formula].span(new.span, old.span)
    why = f"rounding allows {span_like(span, printed)}" if wrong.gap else "check its sign"
    message = (
        f"the difference at {derived.row}, {derived.column} is {printed}, but "
        f"{convention.formula.format(new=new, old=old)} = {printed_like(span.middle, printed, 0)} "
        f"({why})."
    )
    remedy = "Recompute it, or say in the caption what it compares."
    report.add(AuditFinding("difference", severity, printed.place, message, remedy, cause=cause))


def check_gain(sentence: LocatedText, report: AuditReport) -> None:
    """`from 61.0 to 63.0, a gain of 2.0 points`, where the words tie the gain to the pair."""
    for match in (match for pattern in _GAINS for match in pattern.finditer(sentence.plain)):
        old, new, gain = (captured(sentence, match, name) for name in ("old", "new", "gain"))
        # In `by 2 points, from 1 to 5 shots`, the pair is no pair of scores.
        if not (old.decimals and new.decimals) or _VARIES_A_SETTING.search(sentence.plain):
            continue
        report.note_checked("difference", gain)
        change, allowed = new.span.minus(old.span).size, gain.span.size.widened(gain.step / 2)
        readings = [change, change.times(100)]
        if match["unit"] == "%":
            bases = (old.span, new.span, ValueSpan(100, 100).minus(old.span).size)
            readings += [change.over(base).times(100) for base in bases]
        if not any(allowed.meets(reading) for reading in readings):
            size = printed_like(abs(new.value - old.value), new, 0)
            message = f"{old} and {new} differ by {size}, not by {gain}."
            report.add(AuditFinding("difference", "error", gain.place, message, "Correct one."))
