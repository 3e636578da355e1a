"""Does a printed difference follow from the two values that it compares?

As with averages, the pair and the formula that explain the most differences are the author's.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from truedigits.audit import sentences, words
from truedigits.audit.manuscript import LocatedText
from truedigits.audit.numbers import Number, ValueSpan, printed_like, span_like
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole

_NEAREST_COLUMNS = 8
_MAX_REFERENCES = 16
_MAX_DIFFERENCES = 120
_COMPARABLE = (LaneRole.VALUE, LaneRole.AVERAGE, LaneRole.SETTING, LaneRole.SUMMARY)
_NOT_OF_MEANS = re.compile(r"median|hodges|shared items|in common|intersect|unrounded", re.I)
_POINTS = re.compile(r"(?<=\d) ?(?:pp|(?:percentage )?points?)\b")
_HEDGE = re.compile(r"\b(?:over|than|about|nearly|almost|up to|average|while|and|within)\b")


class _Difference(NamedTuple):
    """A difference that the table prints."""

    row: Lane
    column: Lane
    printed: Number
    inside: bool
    """It stands in the cell of its own value, as in `63.0 (+2.0)`."""


class _Derivation(NamedTuple):
    """How the author may have got every difference in a column."""

    pair: str
    formula: str
    sign: str
    """`same`, `opposite` or `size`."""

    @property
    def way(self) -> tuple[str, str]:
        return self.pair, self.formula


@dataclass(frozen=True)
class _Subtraction:
    """One way to get a difference from two printed values."""

    new: Number
    old: Number
    formula: str

    @property
    def span(self) -> ValueSpan:
        change = self.new.span.minus(self.old.span)
        match self.formula:
            case "relative":
                return self.new.span.over(self.old.span).minus(ValueSpan(1, 1)).times(100)
            case "points":
                return change.times(100)
            case "of the error":
                return change.over(ValueSpan(100, 100).minus(self.old.span)).times(100)
        return change

    def is_telling(self, printed: Number) -> bool:
        """A zero, or a difference that rounding could swallow, fits too many derivations."""
        return bool(self.new.value and self.old.value) and self.span.width < abs(printed.value)

    def __str__(self) -> str:
        change = f"{self.new} - {self.old}"
        return {
            "plain": change,
            "relative": f"100 × ({change}) / {self.old}",
            "points": f"100 × ({change})",
            "of the error": f"100 × ({change}) / (100 - {self.old})",
        }[self.formula]


def check_differences(table: PrintedTable, report: AuditReport) -> None:
    for view in (table, table.transposed()):
        for column in view.having(LaneRole.DIFFERENCE):
            deltas = [
                _Difference(row, column, value, inside=False)
                for row, _, value in view.numbers(column)
                if row.role in _COMPARABLE
            ]
            _check(view, deltas, report)
    inside = [
        _Difference(row, column, cell.delta, inside=True)
        for column in table.having(*_COMPARABLE)
        for row, cell, _ in table.numbers(column)
        if cell.delta
    ]
    _check(table, inside, report)


def _check(table: PrintedTable, deltas: list[_Difference], report: AuditReport) -> None:
    if len(deltas) > _MAX_DIFFERENCES:
        report.skip(
            deltas[_MAX_DIFFERENCES].printed.place, "the differences from here down: too many"
        )
        deltas = deltas[:_MAX_DIFFERENCES]
    ways_of = {delta: dict(_subtractions(table, delta)) for delta in deltas}
    fits = _fits(ways_of)
    if not fits:
        if deltas:
            report.skip(table.place, f"{deltas[0].column}: the values compared are not shown")
        return
    support = {
        derivation: sum(ways_of[d][derivation.way].is_telling(d.printed) for d in fitting)
        for derivation, fitting in fits.items()
    }

    def merit(derivation: _Derivation) -> tuple[bool, float, int]:
        signs_ignored = derivation.sign == "size" and any(delta.printed.signed for delta in deltas)
        complete = len(fits[derivation]) == len(deltas) > 2 and not signs_ignored
        return complete, support[derivation] - 1.5 * signs_ignored, len(fits[derivation])

    derivation = max(fits, key=merit)
    judged = [delta for delta in deltas if derivation.way in ways_of[delta]]
    wrong = [
        delta for delta in judged if delta not in fits[derivation] and not _is_origin(table, delta)
    ]
    backed = support[derivation] >= max(len(wrong), 2)
    forced = len(wrong) == 1 and _is_forced(table, deltas[0], derivation.formula)
    if wrong and not (backed or (forced and (support[derivation] or len(deltas) == 1))):
        report.skip(table.place, f"{deltas[0].column}: it is not clear what is compared with what")
        return
    report.checked["difference"] += len(judged)
    most_fit = len(wrong) == 1 or support[derivation] >= 2 * len(wrong)
    for delta in wrong:
        way = ways_of[delta][derivation.way]
        span = dict(_signed(way.span, delta.printed))[derivation.sign]
        # A second baseline may explain it, or a sign that means `better`.
        rivals = (
            each for each in fits if each.formula == derivation.formula or not support[derivation]
        )
        excused = any(delta in fits[each] for each in rivals) or _has_excuse(table, delta, span)
        _report(delta, way, span, "error" if most_fit and not excused else "warning", report)


def _fits(
    ways_of: dict[_Difference, dict[tuple[str, str], _Subtraction]],
) -> dict[_Derivation, set[_Difference]]:
    fits: dict[_Derivation, set[_Difference]] = {}
    for delta, ways in ways_of.items():
        for (pair, formula), way in ways.items():
            for sign, span in _signed(way.span, delta.printed):
                fitting = fits.setdefault(_Derivation(pair, formula, sign), set())
                if span.meets(delta.printed.span):
                    fitting.add(delta)
    return fits


def _is_origin(table: PrintedTable, delta: _Difference) -> bool:
    """A zero at the edge of a block marks the row that the others are compared with."""
    block = [row for row in table.rows if row.block == delta.row.block]
    return not delta.printed.value and delta.row in (block[0], block[-1])


def _is_forced(table: PrintedTable, delta: _Difference, formula: str) -> bool:
    """Whether the table leaves only one thing that the difference can be."""
    heading = delta.column.own_name
    relative = "%" in heading or heading.lower().startswith("rel")
    what, *baseline = re.split(r" (?:vs\.?|over|from) ", words.without_units(heading), maxsplit=1)
    shown_here = {words.simplified(lane.own_name) for lane in (*table.rows, *table.columns)}
    named = delta.inside or (
        words.DIFFERENCE_ALONE.fullmatch(what)
        and shown_here.issuperset(map(words.simplified, baseline))
    )
    few = len(table.having(LaneRole.VALUE, LaneRole.AVERAGE, LaneRole.SUMMARY)) <= 2
    return bool(named) and few and (formula == "plain" or (relative and formula == "relative"))


def _has_excuse(table: PrintedTable, delta: _Difference, computed: ValueSpan) -> bool:
    """Cut off or rounded twice, or not a difference of the printed means at all."""
    close = computed.gap(delta.printed.span) <= delta.printed.step / 2
    return close or bool(_NOT_OF_MEANS.search(table.caption))


def _report(
    delta: _Difference,
    way: _Subtraction,
    span: ValueSpan,
    severity: Severity,
    report: AuditReport,
) -> None:
    printed = delta.printed
    message = (
        f"the difference at {delta.row}, {delta.column} is {printed}, but {way} = "
        f"{printed_like(way.span.middle, printed, 0)} (rounding allows {span_like(span, printed)})."
    )
    remedy = "Recompute it, or say in the caption what it compares."
    report.add(AuditFinding("difference", severity, printed.place, message, remedy))


def _signed(span: ValueSpan, printed: Number) -> Iterator[tuple[str, ValueSpan]]:
    yield "same", span
    yield "opposite", span.times(-1)
    yield "size", span.size if printed.value >= 0 else span.size.times(-1)


def _subtractions(
    table: PrintedTable, delta: _Difference
) -> Iterator[tuple[tuple[str, str], _Subtraction]]:
    for name, new, old in _pairs(table, delta):
        if new and old and new is not old:
            formulas = ["plain"]
            formulas += ["relative"] * (old.value > 0) + ["of the error"] * (50 < old.value < 100)
            formulas += ["points"] * (abs(old.value) <= 1 and abs(new.value) <= 1)
            yield from (((name, formula), _Subtraction(new, old, formula)) for formula in formulas)


def _pairs(
    table: PrintedTable, delta: _Difference
) -> Iterator[tuple[str, Number | None, Number | None]]:
    """Every usual choice of the two values, under a name that is the same for each difference."""
    row, at = delta.row, delta.column.index
    values = table.having(*_COMPARABLE)
    near = sorted(values, key=lambda lane: (lane.index > at, abs(lane.index - at)))
    if delta.inside:
        subjects = [("own", delta.column)]
        for lane in near[1:_NEAREST_COLUMNS]:
            for name in (f"column {lane.index}", f"{lane.index - at} columns on"):
                yield name, table.number(row, delta.column), table.number(row, lane)
    else:
        near = list(dict.fromkeys([*near[:_NEAREST_COLUMNS], *values[:2], *near[-2:]]))
        subjects = [(f"column {lane.index}", lane) for lane in near]
        for new, old in permutations(near, 2):
            yield f"{new.index} - {old.index}", table.number(row, new), table.number(row, old)
        for lane in near[:2]:
            rest = [table.number(row, other) for other in values if other is not lane]
            for name, extreme in _extremes(rest):
                yield f"{lane.index} - {name}", table.number(row, lane), extreme
    for subject, lane in subjects:
        for name, old_value in _references(table, delta, lane):
            yield f"{subject} against {name}", table.number(row, lane), old_value


def _references(
    table: PrintedTable, delta: _Difference, lane: Lane
) -> Iterator[tuple[str, Number | None]]:
    row = delta.row
    rows = [each for each in table.rows if each.role in _COMPARABLE]
    blank = [each for each in rows if not _states_change(table, each, delta)]
    chosen = {
        "the last without one": [each for each in blank if each.index < row.index][-1:],
        "the next without one": [each for each in blank if each.index > row.index][:1],
        "the row above": [each for each in rows if each.index < row.index][-1:],
        "its block's first": [each for each in rows if each.block == row.block][:1],
        "its namesake": [e for e in blank if e.own_name == row.own_name and e is not row][:1],
    }
    for name, found in chosen.items():
        yield from ((name, table.number(each, lane)) for each in found)
    for each in dict.fromkeys([*blank, *rows][:_MAX_REFERENCES]):
        yield f"row {each.index}", table.number(each, lane)
    yield from _extremes([table.number(each, lane) for each in blank if each is not row])
    block = [table.number(each, lane) for each in blank if each.block == row.block]
    yield from ((f"its block's {name}", value) for name, value in _extremes(block))


def _states_change(table: PrintedTable, row: Lane, delta: _Difference) -> bool:
    cell = table.cell(row, delta.column)
    change = cell and (cell.delta if delta.inside else cell.value)
    return bool(change and change.value)


def _extremes(numbers: list[Number | None]) -> Iterator[tuple[str, Number]]:
    if ordered := sorted(filter(None, numbers), key=lambda number: number.value):
        yield "highest", ordered[-1]
        yield "lowest", ordered[0]


def check_gain(sentence: LocatedText, report: AuditReport) -> None:
    """`from 61.0 to 63.0, a gain of 2.0 points`, or `63.0 against 61.0, better by 2.0 points`."""
    plain = sentence.plain
    if not _POINTS.search(plain):
        return
    free = sentences.free_numbers(sentence)
    gains = [number for match, number in free if _POINTS.match(plain, match.end())]
    ends = [(match, number) for match, number in free if number not in gains]
    if len(gains) != 1 or len(ends) != 2:
        return
    (first, old), (second, new), gain = *ends, gains[0]
    from_to = plain[: first.start()].endswith("from ") and plain[: second.start()].endswith(" to ")
    alike = old.decimals == new.decimals > 0 and min(old.value, new.value) > 3 * abs(gain.value)
    compared = " by " in plain or gain.signed
    if not (from_to or (alike and compared and not _HEDGE.search(plain))):
        return
    report.checked["difference"] += 1
    change, allowed = new.span.minus(old.span).size, gain.span.size.widened(gain.step / 2)
    if not allowed.meets(change) and not allowed.meets(change.times(100)):
        severity: Severity = "error" if from_to and not _HEDGE.search(plain) else "warning"
        size = printed_like(abs(new.value - old.value), new, 0)
        message = f"{old} and {new} differ by {size}, not by {gain} points."
        report.add(
            AuditFinding("difference", severity, gain.place, message, "Correct one of them.")
        )
