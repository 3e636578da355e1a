"""Columns of one count of decimals and one form: `rounding: column` and `skewed: column`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property

from truedigits.model.estimate import Estimate, Style
from truedigits.model.findings import Scale
from truedigits.model.likeness import grouped
from truedigits.model.rounded import Rounded
from truedigits.precision import rule
from truedigits.precision.decimals import (
    at_unit,
    decimal,
    digits_of,
    unit_clear_of,
    unit_for_digits,
)
from truedigits.precision.powers import exponent_of, in_powers_of_ten

# How many digits a whole column may gain for the sake of one cell.
_MOST_EXTRA = 2
# The exponents from which a number is tiny or huge, and from which it joins one that is.
_TINY, _SMALL, _LARGE, _HUGE = -5, -3, 4, 6


@dataclass(frozen=True, eq=False)
class Unrounded:
    """A defined value that is yet to be rounded."""

    estimate: Estimate
    scale: Scale
    task: str | None = None
    style: Style = "interval"
    sd: float | None = None
    strict: bool = False

    @cached_property
    def x(self) -> Decimal:
        return decimal(self.estimate.value or 0)

    @cached_property
    def shown(self) -> float | None:
        """The size of the uncertainty that is printed beside it."""
        estimate, value = self.estimate, self.estimate.value or 0
        if self.style == "sd":
            return self.sd if self.sd and rule.has_width((value, value + self.sd)) else None
        if self.style == "se":
            return rule.se_of(estimate)
        if self.style == "bare" or not (estimate.ci and rule.has_width(estimate.ci)):
            return None
        return (estimate.ci[1] - estimate.ci[0]) / 2

    @cached_property
    def own_unit(self) -> int | None:
        """What the digit rule gives it alone, if its uncertainty is known."""
        estimate, shown = self.estimate, self.shown
        if shown and self.style == "sd":
            return rule.sd_unit(shown, estimate.n_seeds or 2, estimate.ci, self.scale)
        if shown:
            return rule.se_unit(shown, self.scale)
        if (ci := estimate.ci95 or estimate.ci) and rule.has_width(ci):
            return rule.capped(rule.supported_unit(ci, strict=self.strict), self.scale)
        return None

    @cached_property
    def exponent(self) -> int:
        return max(abs(self.x), decimal(self.shown or 0)).adjusted() if self.x or self.shown else 0

    @cached_property
    def _unit_of_size(self) -> int | None:
        """The unit that keeps its first two digits, if it is read by its size."""
        two_digits = unit_for_digits(self.x, 2)
        supported = two_digits if self.own_unit is None else max(self.own_unit, two_digits)
        if self.scale.null == 0:
            # A change in percent that stands alone has no limits to show what rounding hides.
            return supported if self.style == "bare" else None
        if self.scale.null in (None, 1) and not rule.is_percentage(self.scale):
            return supported if self.shown else two_digits
        return None

    def coarsest(self, unit: int, *, keep_size: bool = True) -> int:
        """The unit, from this one down, at which it is neither wiped out nor passes for perfect."""
        if keep_size and self.x and (needed := self._unit_of_size) is not None:
            unit = min(unit, needed)
        # A ratio of 0 would be an infinite effect, and `0.00 ± 0.00` would be no result at all.
        vanishes = self.scale.null is None and not at_unit(decimal(self.shown or 1), unit)
        zero = [Decimal(0)] * (self.scale.null == 1 or vanishes)
        avoid = (
            *rule.perfect_scores(self.scale),
            *rule.excluded_null(self.estimate.ci, self.scale),
        )
        return unit_clear_of(self.x, unit, (*avoid, *zero))

    def at(self, unit: int, why: str) -> Rounded:
        estimate, scale, value = self.estimate, self.scale, self.estimate.value or 0
        if not self.shown:
            ci = estimate.ci95 or estimate.ci
            number = rule.with_decimals(value, ci, scale, -unit, strict=self.strict)
        elif self.style in ("pm", "interval"):
            number = rule.with_interval(value, estimate.ci, scale, decimals=-unit)
        else:
            number = Rounded(value=digits_of(self.x, unit), unit=unit, rule="")
        if self.style == "sd" and self.sd is not None:
            number = replace(number, sd=digits_of(decimal(self.sd), unit))
        elif self.style == "se" and self.shown:
            number = replace(number, se=digits_of(decimal(self.shown), unit))
        own = "Its uncertainty is unknown."
        if self.own_unit is not None:
            own = f"Its uncertainty calls for steps of {rule.step_text(self.own_unit)}."
        return replace(number, rule=f"{own} {why} steps of {rule.step_text(unit)}.")

    def in_powers(self) -> Rounded:
        own = self.exponent - 2 if self.own_unit is None else self.own_unit
        unit = self.coarsest(min(own, self.exponent - 1), keep_size=False)
        return in_powers_of_ten(self.at(unit, "As a power of ten, it prints"), self.exponent)


def alike(
    numbers: Sequence[Unrounded],
    decimals: int | None = None,
    beside: Mapping[Unrounded, int] | None = None,
) -> list[Rounded]:
    """The numbers of one quantity in a table. Tasks of like precision share their unit too.

    `beside` has the unit of each difference's scores, for which its column may gain one digit.
    """
    by_task = grouped(numbers, lambda number: number.task)
    columns = list(filter(None, (_ordinary(every, decimals) for every in by_task.values())))
    rounded: dict[Unrounded, Rounded] = {}
    for column, unit in _units(columns) if decimals is None else ((c, -decimals) for c in columns):
        if beside and decimals is None and max(beside.get(n, unit) for n in column) == unit - 1:
            unit -= 1
        rounded |= {
            number: _in_column(number, unit, fixed=decimals is not None) for number in column
        }
    return [rounded.get(number) or number.in_powers() for number in numbers]


def _in_column(number: Unrounded, unit: int, *, fixed: bool) -> Rounded:
    """At the column's unit, unless that would wipe it out or bury it in meaningless digits."""
    own = number.coarsest(unit, keep_size=not fixed)
    if not rule.is_percentage(number.scale):
        padding = (unit if number.own_unit is None else number.own_unit) - unit
        if (own < unit and number.exponent <= _SMALL and not fixed) or (
            number.exponent >= _LARGE and padding > _MOST_EXTRA
        ):
            return number.in_powers()
        if padding > 2 * _MOST_EXTRA and not fixed:
            own = number.coarsest(unit + padding)
    setter = "`decimals` sets" if fixed else "The column prints"
    return number.at(own, setter if own == unit else "Not to mislead, it has")


def _ordinary(column: Sequence[Unrounded], decimals: int | None) -> list[Unrounded]:
    """Those that are not printed as powers of ten for their size alone."""

    def is_padded(number: Unrounded, exponent: int) -> bool:
        return number.exponent >= exponent and (number.own_unit is None or number.own_unit > 1)

    plain = [number for number in column if not rule.is_percentage(number.scale)]
    least = _LARGE if any(is_padded(number, _HUGE) for number in plain) else _HUGE
    # A small difference is no tiny quantity, unless all of them are.
    tiny = [number.exponent <= _TINY for number in plain]
    has_tiny = decimals is None and (any(tiny) if column[0].scale.null is None else all(tiny))
    apart = {n for n in plain if is_padded(n, least) or (has_tiny and n.exponent <= _SMALL)}
    return [number for number in column if number not in apart]


def _units(columns: Sequence[list[Unrounded]]) -> Iterable[tuple[list[Unrounded], int]]:
    """Those within one digit of the usual unit make one column."""
    units = [_usual_unit(column) for column in columns]
    usual = rule.median_unit(units) or 0
    near = [column for column, unit in zip(columns, units, strict=True) if abs(unit - usual) <= 1]
    groups = [near, *([column] for column in columns if column not in near)]
    for group in filter(None, groups):
        numbers = [number for column in group for number in column]
        unit = _usual_unit(numbers)
        for column in group:
            # No task's uncertainties may vanish, or all round up to one step.
            firsts = (unit_for_digits(decimal(each.shown), 1) for each in column if each.shown)
            unit = min(unit, unit if (first := rule.median_unit(firsts)) is None else first)
        needs = (number.coarsest(unit) for number in numbers)
        yield numbers, min((need for need in needs if need >= unit - _MOST_EXTRA), default=unit)


def _usual_unit(numbers: Sequence[Unrounded]) -> int:
    # A perfect score's narrow interval says little of how precise its neighbours are.
    inner = [n for n in numbers if n.estimate.value not in (n.scale.low, n.scale.high)] or numbers
    known = [(number, unit) for number in inner if (unit := number.own_unit) is not None]
    if (shown := rule.median_unit(unit for number, unit in known if number.shown)) is not None:
        return shown
    if known:
        # With nothing beside them, no digit may say more than the data do.
        return max(unit for _, unit in known)
    three_digits, last = rule.given_units([number.x for number in numbers if number.x])
    return rule.capped(max(three_digits or 0, min(last, 0)), numbers[0].scale)


def in_one_form(column: Sequence[tuple[Unrounded, Rounded]]) -> list[Rounded]:
    """± the larger distance or, if that would mislead in any cell, both distances in all."""
    symmetric = [_symmetric(number, rounded) for number, rounded in column]
    if all(symmetric):
        return [rounded for rounded in symmetric if rounded]
    return [_two_sided(number, rounded) for number, rounded in column]


def _symmetric(number: Unrounded, rounded: Rounded) -> Rounded | None:
    ci, scale, x = number.estimate.ci, number.scale, number.x
    if ci is None or rounded.plus is None:
        return rounded
    low, high, printed = decimal(ci[0]), decimal(ci[1]), Decimal(rounded.value)
    half = at_unit(decimal(max(x - low, high - x), 9), rounded.unit, ROUND_CEILING)
    is_skewed = abs((high - x) - (x - low)) > Decimal(1).scaleb(rounded.unit)
    ends = (decimal(end) for end in (scale.low, scale.high) if end is not None)
    barred = (*ends, *(rule.excluded_null(ci, scale) if is_skewed else ()))
    if any(printed - half < end <= low or high <= end < printed + half for end in barred):
        return None
    return _with_distances(rounded, half, half)


def _two_sided(number: Unrounded, rounded: Rounded) -> Rounded:
    ci, printed = number.estimate.ci, Decimal(rounded.value)
    if ci is None or rounded.plus is None:
        return rounded
    below = printed - at_unit(decimal(ci[0]), rounded.unit, ROUND_FLOOR)
    above = at_unit(decimal(ci[1]), rounded.unit, ROUND_CEILING) - printed
    return replace(_with_distances(rounded, below, above), two_sided=True)


def _with_distances(rounded: Rounded, below: Decimal, above: Decimal) -> Rounded:
    own = replace(
        rounded, minus=digits_of(below, rounded.unit), plus=digits_of(above, rounded.unit)
    )
    exponent = exponent_of(rounded)
    return own if exponent is None else in_powers_of_ten(own, exponent)
