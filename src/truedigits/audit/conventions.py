"""Which convention gives the averages or differences of a table, and which of them depart from it.

A table seldom says what its average covers or what its Δ compares. Each usual convention is tried
on all such numbers, and weighed by its log likelihood. A number that fits counts as far as it would
have been unlikely to fit by luck, and a convention starts with a cost if it is unusual or one of
many. All weights are natural logarithms of odds.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from truedigits.audit.numbers import Number, ValueSpan
from truedigits.audit.table import Lane

MISTAKE = 3.0
"""About one printed number in twenty is taken to be wrong."""
CONVINCING = 2.0
"""Evidence of about seven to one."""
_MOST_FROM_ONE_FIT = 5.0


class Convention(NamedTuple):
    """One way to work out an average or a difference."""

    choice: Hashable
    """Which values it takes. The name is the same for every number that follows it."""
    formula: str
    cost: float


@dataclass(frozen=True, eq=False)
class DerivedNumber:
    """A printed number that should follow from others."""

    row: Lane
    column: Lane
    printed: Number


@dataclass(frozen=True, eq=False)
class Recomputed:
    """What one convention gives in place of a derived number."""

    derived: DerivedNumber
    span: ValueSpan
    terms: tuple[Number, ...]
    scatter: float
    """About how far off a wrong convention would be."""
    complete: bool = True
    """No term is missing from the table."""

    @property
    def slack(self) -> float:
        """How far rounding alone can move the printed number from the computed one."""
        return (self.span.width + self.derived.printed.step) / 2

    @cached_property
    def gap(self) -> float:
        return self.span.gap(self.derived.printed.span)

    @property
    def is_near(self) -> bool:
        """Whether it fits, or misses only as a number that was cut off or rounded twice would."""
        return self.gap <= self.derived.printed.step / 2

    @cached_property
    def surprise(self) -> float:
        """How unlikely a wrong convention would be to fit."""
        return math.log(max(self.scatter / self.slack, 1))

    @cached_property
    def weight(self) -> float:
        """The evidence for its convention, which is negative where it does not fit."""
        if not self.is_near:
            return -MISTAKE
        surprise = min(self.surprise, _MOST_FROM_ONE_FIT)
        return max(surprise - CONVINCING, 0) if self.gap else surprise


Candidates = dict[Convention, dict[DerivedNumber, Recomputed]]


@dataclass(frozen=True)
class ConventionFit:
    """A convention, and the numbers that it is taken to govern."""

    convention: Convention
    results: list[Recomputed]

    @property
    def fits(self) -> list[Recomputed]:
        return [each for each in self.results if not each.gap]

    @property
    def departures(self) -> list[Recomputed]:
        return [each for each in self.results if each.gap and each.complete]

    @cached_property
    def far(self) -> list[Recomputed]:
        """The departures by more than a last digit."""
        return [each for each in self.departures if not each.is_near]

    @cached_property
    def support(self) -> float:
        # The same numbers twice are no more evidence than once.
        distinct = {
            tuple(map(str, (each.derived.printed, *each.terms))): each
            for each in self.results
            if each.is_near
        }
        return sum(each.weight for each in distinct.values()) - self.convention.cost

    @property
    def holds(self) -> bool:
        """Whether it explains most numbers, and better than luck would."""
        wrong, cost = len(self.far), self.convention.cost
        agree = len(self.fits) + len(self.departures) - wrong
        if not cost:
            return agree >= max(wrong, 1) and (self.support > 0 or not wrong)
        net = self.support - MISTAKE * max(wrong - 1, 0)
        if cost < CONVINCING:
            return len(self.fits) >= 5 * max(wrong, 1) or (agree >= wrong and net > 1)
        return agree > wrong and net > CONVINCING

    @property
    def is_plain_to_see(self) -> bool:
        """The stricter test for numbers that no heading calls derived. They must also vary."""
        printed = ValueSpan.of(each.derived.printed.value for each in self.results)
        varies = all(printed.width > 10 * each.slack for each in self.fits)
        return varies and len(self.fits) >= max(3, 2 * len(self.departures))

    @property
    def departures_are_rare(self) -> bool:
        return len(self.far) <= max(len(self.fits) / 3, 1)

    def is_slip(self, departure: Recomputed) -> bool:
        """Whether it stands so alone that the convention, and not this number, is to be trusted."""
        cost = self.convention.cost
        return (
            not departure.is_near
            and len(self.far) <= max(len(self.fits) / 6, 1)
            and (not cost or (len(self.fits) > 1 and self.support > CONVINCING + cost))
            and not self._is_systematic(departure.derived)
        )

    def _is_systematic(self, number: DerivedNumber) -> bool:
        """Whether most of its row, or of its column, departs with it."""
        rows = [each for each in self.results if each.derived.row.own_name == number.row.own_name]
        columns = [each for each in self.results if each.derived.column is number.column]
        counts = ((sum(each in self.far for each in line), len(line)) for line in (rows, columns))
        return any(wrong > 1 and 2 * wrong >= size for wrong, size in counts)

    def cause(self, departure: Recomputed) -> str | None:
        """What several departures have in common, so that one finding can speak for all."""
        if departure.is_near:
            return "last digit"
        return None if self.departures_are_rare else "widespread"


def explanations(numbers: list[DerivedNumber], candidates: Candidates) -> list[ConventionFit]:
    """The table's convention, and that of any row, column or block which shows one of its own."""

    def weight(convention: Convention, number: DerivedNumber) -> float:
        result = candidates[convention].get(number)
        return result.weight if result else -MISTAKE

    def likeliest(part: list[DerivedNumber]) -> Convention:
        merit = {c: sum(weight(c, number) for number in part) - c.cost for c in candidates}
        best = max(merit, key=merit.__getitem__)
        # One number is too little evidence for an unusual convention.
        usual = (each for each in merit if each.cost <= best.cost - CONVINCING)
        fit = explained(max(usual, key=merit.__getitem__, default=best), part)
        is_enough = len(fit.far) == 1 < len(fit.fits) == len(part) - 1 and fit.holds
        return fit.convention if is_enough else best

    def explained(convention: Convention, part: list[DerivedNumber]) -> ConventionFit:
        results = candidates[convention]
        return ConventionFit(convention, [results[number] for number in part if number in results])

    if not candidates:
        return []
    chosen = dict.fromkeys(numbers, likeliest(numbers))
    for part in _parts(numbers):
        weights = [weight(chosen[number], number) for number in part]
        # One departure is more likely a slip than a convention of its own.
        if sum(each < 0 for each in weights) > 1:
            own = likeliest(part)
            gain = sum(weight(own, number) for number in part) - own.cost - sum(weights)
            local = explained(own, part)
            if gain > MISTAKE and local.support > CONVINCING + 2 * MISTAKE * len(local.far):
                chosen.update(dict.fromkeys(part, own))
    return [
        explained(convention, [number for number in numbers if chosen[number] == convention])
        for convention in dict.fromkeys(chosen.values())
    ]


def has_other_reading(result: Recomputed, chosen: Convention, candidates: Candidates) -> bool:
    """Whether this number follows from a convention that is as usual, or that gives every one."""
    for convention, results in candidates.items():
        if (other := results.get(result.derived)) and not other.gap and other.weight > 1:
            is_usual = (
                convention.cost <= max(chosen.cost, 1) and convention.formula == chosen.formula
            )
            gives_all = len(results) >= len(candidates[chosen]) and not any(
                r.gap for r in results.values()
            )
            if is_usual or gives_all:
                return True
    return False


def _parts(numbers: list[DerivedNumber]) -> Iterator[list[DerivedNumber]]:
    """The numbers of each column, then of each block, then of each row."""
    parts: dict[tuple[int, Hashable], list[DerivedNumber]] = defaultdict(list)
    for number in numbers:
        for key in enumerate((number.column, number.row.block, number.row)):
            parts[key].append(number)
    for key in sorted(parts, key=lambda key: key[0]):
        if 1 < len(parts[key]) < len(numbers):
            yield parts[key]
