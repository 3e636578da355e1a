"""Which two values a printed difference may compare, and by which formula."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from truedigits.audit import words
from truedigits.audit.conventions import Candidates, Convention, DerivedNumber, Recomputed
from truedigits.audit.manuscript import GlyphStyle
from truedigits.audit.numbers import Number, ValueSpan
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole

COMPARABLE = (LaneRole.VALUE, LaneRole.AVERAGE, LaneRole.SETTING, LaneRole.SUMMARY)
_NEAREST = 7
_MAX_REFERENCES = 24
_RAREST = 5.5
"""The cost past which a convention is not tried."""


class _Operands(NamedTuple):
    choice: Hashable
    cost: float
    new: Number | None
    old: Number | None


class _Formula(NamedTuple):
    cost: float
    applies: Callable[[float, float], bool]
    span: Callable[[ValueSpan, ValueSpan], ValueSpan]


_ONE, _HUNDRED = ValueSpan(1, 1), ValueSpan(100, 100)
PLAIN, _RELATIVE, _RATIO = "{new} - {old}", "100 × ({new} - {old}) / {old}", "{new} / {old}"
FORMULAS = {
    PLAIN: _Formula(0, lambda new, old: True, ValueSpan.minus),
    _RELATIVE: _Formula(
        1, lambda new, old: old > 0, lambda new, old: new.over(old).minus(_ONE).times(100)
    ),
    "100 × ({new} - {old})": _Formula(
        1,
        lambda new, old: max(abs(new), abs(old)) <= 1,
        lambda new, old: new.minus(old).times(100),
    ),
    "100 × ({new} - {old}) / {new}": _Formula(
        2, lambda new, old: new > 0, lambda new, old: _ONE.minus(old.over(new)).times(100)
    ),
    "100 × ({new} - {old}) / (100 - {old})": _Formula(
        3,
        lambda new, old: 50 < old < 100,
        lambda new, old: new.minus(old).over(_HUNDRED.minus(old)).times(100),
    ),
    _RATIO: _Formula(0, lambda new, old: old > 0, ValueSpan.over),
}


def usual_differences(table: PrintedTable, deltas: list[DerivedNumber]) -> Candidates:
    """What may give numbers that a heading, a sign or their place marks as differences."""
    turned = table.transposed()
    stated = {(delta.row, delta.column) for delta in deltas}
    anywhere = {delta.row for delta in deltas}

    def operands(delta: DerivedNumber) -> Iterator[_Operands]:
        row = delta.row
        rows = {each for each in table.rows if (each, delta.column) in stated}
        columns = {each for each in table.columns if (row, each) in stated}
        for subject, cost, column in _subjects(table, delta.column):
            new = table.number(row, column)
            for choice, more, old in _references(table, row, column, rows):
                yield _Operands((subject, "row", choice), cost + more, new, old)
            if subject == "own":
                for choice, more, old in _references(table, row, column, anywhere):
                    yield _Operands((subject, "plain row", choice), cost + more + 0.5, new, old)
            for choice, more, old in _references(turned, column, row, columns):
                yield _Operands((subject, "column", choice), cost + more, new, old)

    return _candidates(table, deltas, operands)


def nearest_differences(table: PrintedTable, values: list[DerivedNumber]) -> Candidates:
    """What may give an unnamed column: the two columns before it, or one and a reference row."""
    own = {each.row for each in values}
    origin = next((row for row in table.rows if row not in own), None)
    before = table.columns[: values[0].column.index][-2:]

    def operands(delta: DerivedNumber) -> Iterator[_Operands]:
        numbers = [table.number(delta.row, lane) for lane in before]
        yield _Operands("before", 0, numbers[-1], numbers[0])
        for lane, number in zip(before, numbers, strict=True):
            yield _Operands(lane, 1, number, table.number(origin, lane) if origin else None)

    return _candidates(table, values, operands)


def _candidates(
    table: PrintedTable,
    deltas: list[DerivedNumber],
    operands: Callable[[DerivedNumber], Iterator[_Operands]],
) -> Candidates:
    """Only sizes are compared here, since authors subtract in either order."""
    candidates: Candidates = defaultdict(dict)
    says_relative = re.search(r"\b[Rr]el(?:ative)?\b", table.caption)
    for delta in deltas:
        size, unit = delta.printed.value, delta.printed.unit
        cell = table.cell(delta.row, delta.column)
        typed = f"{delta.column.own_name} {cell and cell.text.plain}"
        relative = says_relative or re.search(r"%|\b[Rr]el", typed)
        formulas = [f for f in FORMULAS if (f == _RATIO) == (unit == "×")]
        known: dict[tuple[Number, Number, str], Recomputed] = {}
        for choice, cost, new, old in operands(delta):
            if not new or not old or new is old or new.unit != old.unit:
                continue
            if unit == "×" and (new.value > old.value) != (size > 1):
                new, old = old, new
            for text in formulas:
                formula = FORMULAS[text]
                total = cost + formula.cost * (not relative or text != _RELATIVE)
                if total >= _RAREST or not formula.applies(new.value, old.value):
                    continue
                if (new, old, text) not in known:
                    span = formula.span(new.span, old.span).size.times(math.copysign(1, size))
                    # Against a zero, every value is its own difference.
                    scatter = abs(size - (unit == "×")) if new.value and old.value else 0
                    known[new, old, text] = Recomputed(delta, span, (new, old), scatter)
                candidates[Convention(choice, text, total)][delta] = known[new, old, text]
    return dict(candidates)


def _subjects(table: PrintedTable, column: Lane) -> Iterator[tuple[Hashable, float, Lane]]:
    """The columns whose values the differences in `column` may be about."""
    if column.role is not LaneRole.DIFFERENCE:
        yield "own", 0, column
        return
    values = table.having(*COMPARABLE)
    before = [lane for lane in reversed(values) if lane.index < column.index]
    after = [lane for lane in values if lane.index > column.index]
    named = [
        lane for lane in before if all(words.mentions(column.name, n) for n in lane.names if n)
    ]
    yield from (("named", 0, lane) for lane in named[:1])
    yield from ((-at, math.log(at), lane) for at, lane in enumerate(before[:_NEAREST], 1))
    yield from ((at, 1 + math.log(at), lane) for at, lane in enumerate(after[:2], 1))
    yield from ((lane, 1, lane) for lane in before[_NEAREST:][-2:])


def _references(
    table: PrintedTable, row: Lane, column: Lane, stated: set[Lane]
) -> Iterator[tuple[Hashable, float, Number | None]]:
    """The values in a column that a row may be compared with. `stated` rows have a difference."""
    rows = [each for each in table.rows if each.role in COMPARABLE and each is not row]
    blank = [each for each in rows if each not in stated]
    block = [each for each in rows if each.block == row.block]
    above = [each for each in reversed(rows) if each.index < row.index]
    cells = ((each, table.cell(each, column)) for each in blank)
    picks: dict[Hashable, tuple[float, list[Lane]]] = {
        "the last without one": (0, [each for each in above if each not in stated]),
        "the next without one": (1, [each for each in blank if each.index > row.index]),
        "its namesake": (1, [each for each in blank if each.own_name == row.own_name]),
        "underlined": (1, [r for r, cell in cells if cell and GlyphStyle.SET_APART in cell.style]),
        **{("above", at): (1 + math.log(at + 1), above[at:]) for at in range(_NEAREST)},
        **{("of its block", at): (2, block[at:]) for at in range(_NEAREST)},
        **{each: (2, [each]) for each in blank[:_MAX_REFERENCES]},
    }
    last = max(
        (r.index for r in table.rows[: row.index] if r.role is LaneRole.DIFFERENCE), default=-1
    )
    scopes: dict[Hashable, list[Lane]] = {"all": rows, "block": block}
    scopes["since the last difference"] = [each for each in above if each.index > last]
    for level, label in enumerate(row.names):
        named = [e for e in blank if label and (label in e.names or e.own_name.startswith(label))]
        picks["named by", level] = (2, named)
        scopes["peers", level] = [each for each in rows if each.differs_only_at(level, row)]
    for choice, (cost, found) in picks.items():
        yield from ((choice, cost, _reference_in(table, each, column)) for each in found[:1])
    lower = words.direction(f"{column.name} {row.name}") == -1
    for scope, rivals in scopes.items():
        for every in (False, True):
            alike = (r for r in rivals if r.role is row.role and (every or r not in stated))
            numbers = [number for each in alike if (number := table.number(each, column))]
            if ordered := sorted(numbers, key=lambda number: number.value):
                yield (scope, every, "best"), 1, ordered[0 if lower else -1]
                yield (scope, every, "worst"), 2, ordered[-1 if lower else 0]


def _reference_in(table: PrintedTable, row: Lane, column: Lane) -> Number | None:
    """A reference row may have one value for all columns."""
    if own := table.number(row, column):
        return own
    values = [value for each in table.columns if (value := table.number(row, each))]
    return values[0] if len(values) == 1 else None
