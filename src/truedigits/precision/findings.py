"""The digits of a whole table's results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Literal, TypeVar

from truedigits.errors import count
from truedigits.model.estimate import Estimate, Style
from truedigits.model.findings import (
    EXACT,
    BuildWarning,
    Comparison,
    Entry,
    Findings,
    Result,
    Scale,
)
from truedigits.model.keys import AVERAGE, NO_LEVELS, Key
from truedigits.model.likeness import grouped
from truedigits.model.rounded import (
    Rounded,
    RoundedComparison,
    RoundedEntry,
    RoundedFindings,
    RoundedP,
)
from truedigits.precision import rule
from truedigits.precision.columns import Unrounded, alike, in_one_form
from truedigits.precision.decimals import at_unit, decimal, unit_for_digits
from truedigits.precision.powers import exponent_of, in_powers_of_ten
from truedigits.precision.rule import ColumnDigits

T = TypeVar("T")

RELATIVE = ("percent", "ratio")
"""The extras that give a difference relative to its baseline."""
_ON_THE_METRICS_SCALE = (
    "mean",
    "median",
    "iqm",
    "optimality_gap",
    "pseudomedian",
    "difference",
    "sum",
    "summary",
)


def round_findings(
    findings: Findings,
    *,
    style: Style = "pm",
    styles: Mapping[str, Style] | None = None,
    digits: Literal["default", "strict"] = "default",
    decimals: int | None = None,
    decimals_by_name: Mapping[str, int] | None = None,
    digits_like: Mapping[str, str] | None = None,
    rounding: Literal["cell", "column"] = "cell",
    skewed: Literal["cell", "column"] = "cell",
    tasks_are_columns: bool = True,
    metrics_are_columns: bool = True,
    alpha: float = 0.05,
) -> RoundedFindings:
    """Every number of a table as digits. No p value is rounded onto or across `alpha`.

    `styles` and `decimals_by_name` go by a result's levels or its metric. An exact metric in
    `digits_like` takes the last place of the metric that it names there.
    """
    rounder = _Rounder(
        digits == "strict", decimals, decimals_by_name or {}, alpha, metrics_are_columns
    )
    own_styles = [_by_name(entry.key, styles or {}, style) for entry in findings.estimates]
    of_entries = [
        list(rounder.slots(*pair)) for pair in zip(findings.estimates, own_styles, strict=True)
    ]
    of_comparisons, of_summaries = (
        [list(rounder.slots(each, "interval")) for each in differences]
        for differences in (findings.comparisons, findings.summaries)
    )
    slots = list(chain(*of_entries, *of_comparisons, *of_summaries))
    if rounding == "column":
        exact = rounder.by_cell([slot for slot in slots if slot.number.scale.exact])
        numbers = {slot: _exact_in_powers(slot, number) for slot, number in exact.items()}
        numbers |= _by_column([slot for slot in slots if slot not in exact])
    else:
        numbers = rounder.by_cell(slots)
    numbers = {slot: _within_the_files(slot, number) for slot, number in numbers.items()}
    if digits_like:
        numbers |= _like_their_means(numbers, digits_like)
    if skewed == "column":
        numbers = _in_one_form(numbers, by_task=tasks_are_columns)

    def digits_of(own: Sequence[_ResultPart]) -> _Parts:
        found: _Parts = defaultdict(dict)
        for slot in filter(numbers.__contains__, own):
            found[slot.part][slot.name] = numbers[slot]
        return found

    estimates = tuple(
        map(rounder.entry, findings.estimates, own_styles, map(digits_of, of_entries))
    )
    scores = {each.entry.key: each.number for each in estimates if each.number}
    comparisons = tuple(
        rounder.comparison(each, digits_of(own), scores)
        for each, own in zip(findings.comparisons, of_comparisons, strict=True)
    )
    summaries = tuple(
        rounder.comparison(each, digits_of(own), {})
        for each, own in zip(findings.summaries, of_summaries, strict=True)
    )
    if rounding == "column":
        comparisons = _with_relatives_alike(comparisons, rounder)
    return RoundedFindings(
        style=style,
        estimates=estimates,
        comparisons=comparisons,
        warnings=(
            *findings.warnings,
            *rounder.warnings(estimates, comparisons, any_digits=rounding == "column"),
        ),
        summaries=summaries,
        tunings=findings.tunings,
        family=findings.family,
    )


@dataclass(frozen=True, eq=False)
class _ResultPart:
    """One number of a result, and its place there."""

    result: Result
    part: Literal["number", "detailed", "extras", "effects"]
    name: str
    number: Unrounded
    decimals: int | None
    apart: bool
    """Whether other metrics have columns of their own."""

    @property
    def quantity(self) -> tuple[object, ...]:
        """What the numbers that may share a column have in common."""
        key, scale = self.result.key, self.number.scale
        metric = key.metric if self.apart or not rule.is_percentage(scale) else None
        kind = type(self.result), metric, key.statistic, self.part, self.name
        return *kind, self.number.style, scale.unit, scale.null, self.decimals


_Parts = dict[str, dict[str, Rounded]]


def _by_column(slots: Sequence[_ResultPart]) -> dict[_ResultPart, Rounded]:
    """The scores come first among `slots`, so that their differences can take their decimals."""
    found: dict[_ResultPart, Rounded] = {}
    score_units: dict[tuple[str | None, str | None], int] = {}
    for own in grouped(slots, lambda slot: slot.quantity).values():
        first, keys = own[0], [slot.result.key for slot in own]
        on_scale = first.part == "number" and keys[0].statistic in _ON_THE_METRICS_SCALE
        beside = {}
        if on_scale and isinstance(first.result, Comparison):
            for slot, key in zip(own, keys, strict=True):
                # A summary has no task, and must agree with the average.
                if (place := (key.metric, key.task or AVERAGE)) in score_units:
                    beside[slot.number] = score_units[place]
        rounded = alike([slot.number for slot in own], first.decimals, beside)
        found.update(zip(own, rounded, strict=True))
        if on_scale and isinstance(first.result, Entry):
            for key, number in zip(keys, rounded, strict=True):
                place = key.metric, key.task or AVERAGE
                score_units[place] = max(number.unit, score_units.get(place, number.unit))
    return found


def _exact_in_powers(slot: _ResultPart, number: Rounded) -> Rounded:
    """Only a round number is shortened, or one that is too long for a float to hold."""
    x = slot.number.x.normalize()
    if slot.number.scale != EXACT or -6 < x.adjusted() < 12:
        return number
    if len(x.as_tuple().digits) > 4:
        if x.adjusted() < 15:
            return number
        x = at_unit(x, unit_for_digits(x, 3))
    unit = min(int(x.as_tuple().exponent), x.adjusted() - 1)
    return in_powers_of_ten(replace(number, value=f"{x:f}", unit=unit), x.adjusted())


def _within_the_files(slot: _ResultPart, number: Rounded) -> Rounded:
    """No digit is printed beyond those to which a finished summary was rounded."""
    own, result = slot.number, slot.result
    if not own.estimate.step or slot.name or own.scale.exact:
        return number
    steps = [own.estimate.step]
    if own.style == "sd" and isinstance(result, Entry) and result.sd_step and not result.sd:
        steps.append(result.sd_step)  # Further zeros would claim that the runs agree in them.
    if (unit := rule.capped(decimal(max(steps), 9).adjusted(), own.scale)) <= number.unit:
        return number
    coarser = own.at(own.coarsest(unit, keep_size=False), "The files give it only in")
    exponent = exponent_of(number)
    return coarser if exponent is None else in_powers_of_ten(coarser, exponent)


def _like_their_means(
    numbers: Mapping[_ResultPart, Rounded], digits_like: Mapping[str, str]
) -> dict[_ResultPart, Rounded]:
    """With fewer digits than its mean, a best run could seem to lie below it."""
    scores = {slot.result.key: slot for slot in numbers if slot.part == "number"}
    found = {}
    for slot in (each for each in numbers if each.number.scale == EXACT):
        key = slot.result.key
        like = digits_like.get(key.metric or "")
        mean = scores.get(replace(key, metric=like)) if like else None
        if mean and scores[key].decimals is None:
            own = rule.exact(slot.number.estimate.value or 0, numbers[mean].unit)
            exponent = exponent_of(numbers[mean])
            found[slot] = own if exponent is None else in_powers_of_ten(own, exponent)
    return found


def _in_one_form(
    numbers: Mapping[_ResultPart, Rounded], *, by_task: bool
) -> dict[_ResultPart, Rounded]:
    found = dict(numbers)
    limited = (slot for slot, number in numbers.items() if number.plus is not None)
    for own in grouped(
        limited, lambda slot: (slot.quantity, by_task and slot.number.task)
    ).values():
        found.update(zip(own, in_one_form([(s.number, numbers[s]) for s in own]), strict=True))
    return found


def _with_relatives_alike(
    comparisons: Sequence[RoundedComparison], rounder: _Rounder
) -> tuple[RoundedComparison, ...]:
    """Percentages and ratios that stand without an interval get one count of decimals too."""
    bare = [dict(each.bare) for each in comparisons]
    results = [each.comparison for each in comparisons]
    for form in RELATIVE:
        having = (pair for pair in zip(results, bare, strict=True) if form in pair[1])
        for own in grouped(having, lambda pair: pair[0].key.metric).values():
            extras = ((result.extras[form], result.key.task) for result, _ in own)
            numbers = [
                Unrounded(q.estimate, q.scale, t, "bare", strict=rounder.strict) for q, t in extras
            ]
            rounded = alike(numbers, rounder.decimals_by_name.get(form))
            for (_, forms), number in zip(own, rounded, strict=True):
                forms[form] = number
    return tuple(replace(each, bare=own) for each, own in zip(comparisons, bare, strict=True))


def _by_name(key: Key, options: Mapping[str, T], default: T) -> T:
    """A level outranks the metric, since it names fewer cells."""
    names = (*key.setting.values(), *key.compared.values(), key.metric) if options else ()
    return next((options[name] for name in names if name is not None and name in options), default)


@dataclass(frozen=True)
class _Rounder:
    strict: bool
    decimals: int | None
    decimals_by_name: Mapping[str, int]
    alpha: float
    metrics_are_columns: bool

    def decimals_of(self, key: Key) -> int | None:
        if key.statistic in ("count", "distinct"):
            return None
        named = self.decimals_by_name if key.statistic in _ON_THE_METRICS_SCALE else {}
        return _by_name(key, named, self.decimals)

    def column_of(self, entry: Entry) -> object:
        """It does not depend on where the table places a factor, and so neither do the digits."""
        key = entry.key
        task = None if entry.scale == EXACT else key.task
        return task, key.metric, key.statistic, entry.scale, self.decimals_of(key)

    def slots(self, result: Entry | Comparison, style: Style) -> Iterator[_ResultPart]:
        key, apart = result.key, self.metrics_are_columns
        if result.estimate.value is not None:
            sd, decimals = getattr(result, "sd", None), self.decimals_of(key)
            # A number that is read against a null keeps its interval in every style.
            style = style if result.scale.null is None else "interval"
            number = Unrounded(result.estimate, result.scale, key.task, style, sd, self.strict)
            yield _ResultPart(result, "number", "", number, decimals, apart)
            if style not in ("pm", "interval"):
                yield _ResultPart(
                    result, "detailed", "", replace(number, style="interval"), decimals, apart
                )
        for part in ("extras", "effects"):
            for name, each in getattr(result, part, {}).items():
                if each.estimate.value is not None:
                    decimals = self.decimals_by_name.get(name) if name in RELATIVE else None
                    number = Unrounded(each.estimate, each.scale, key.task)
                    yield _ResultPart(result, part, name, number, decimals, apart)

    def by_cell(self, slots: Sequence[_ResultPart]) -> dict[_ResultPart, Rounded]:
        entries = (s.result for s in slots if isinstance(s.result, Entry) and s.part == "number")
        columns = {
            (column, task): digits
            for column, own in grouped(entries, self.column_of).items()
            for task, digits in self._by_task(own)
        }
        found = {}
        for slot in slots:
            result, number = slot.result, slot.number
            if isinstance(result, Entry) and not slot.name:
                own = columns[self.column_of(result), result.key.task].in_style(
                    result, number.style
                )
            elif isinstance(result, Entry) and result.scale == number.scale == EXACT:
                # A difference of exact values has their digits.
                column = columns[self.column_of(result), result.key.task]
                own = column.detailed(replace(result, estimate=number.estimate))
            else:
                own = _rounded(number.estimate, number.scale, slot.decimals)
            if own:
                found[slot] = own
        return found

    def _by_task(self, entries: Sequence[Entry]) -> Iterator[tuple[str | None, ColumnDigits]]:
        """Exact values share their digits across tasks, unless a task's are far smaller."""
        digits = partial(
            ColumnDigits, strict=self.strict, decimals=self.decimals_of(entries[0].key)
        )
        shared, tasks = digits(entries), grouped(entries, lambda each: each.key.task)
        for task, own in tasks.items():
            alone = digits(own)
            is_smaller = len(tasks) > 1 and alone.exact_unit < shared.exact_unit - 1
            yield task, alone if is_smaller else shared

    def entry(self, entry: Entry, style: Style, parts: _Parts) -> RoundedEntry:
        number = parts["number"].get("")
        return RoundedEntry(
            entry=entry,
            style=style,
            number=number,
            detailed=parts["detailed"].get("", number),
            p=self._p(entry.estimate.p),
            extras=parts["extras"],
        )

    def comparison(
        self, comparison: Comparison, parts: _Parts, scores: Mapping[Key, Rounded]
    ) -> RoundedComparison:
        number = parts["number"].get("")
        return RoundedComparison(
            comparison=comparison,
            number=number,
            detailed=number,
            p=self._p(comparison.estimate.p),
            p_adjusted=self._p(comparison.p_adjusted),
            sesoi=None if comparison.sesoi is None else f"{decimal(comparison.sesoi):f}",
            effects=parts["effects"],
            extras=parts["extras"],
            bare=dict(self._bare(comparison, scores)),
        )

    def warnings(
        self,
        estimates: Sequence[RoundedEntry],
        comparisons: Sequence[RoundedComparison],
        *,
        any_digits: bool,
    ) -> Iterator[BuildWarning]:
        """`any_digits` says that a column may give a value more than three."""
        doubtful = [each.entry for each in estimates if each.number and each.number.unsupported]
        fixed = [entry for entry in doubtful if self.decimals_of(entry.key) is not None]
        known = [entry for entry in doubtful if rule.has_width(entry.estimate.ci)]
        if noisy := sum(self.decimals_of(entry.key) is None for entry in known):
            yield BuildWarning(
                "digits",
                f"The data do not support the last printed digit of {count(noisy, 'value')}. "
                "`style: pm` or `style: interval` shows how uncertain they are.",
                note=f"The data do not support the last digit of {_share(noisy, len(estimates))}.",
            )
        relatives = sum(
            number.unsupported
            for each in comparisons
            for form, number in each.bare.items()
            if form in RELATIVE and form in self.decimals_by_name
        )
        if forced := len(known) - noisy + relatives:
            yield BuildWarning(
                "unsupported-digits",
                f"For {count(forced, 'value')}, `decimals` prints more digits than the data "
                "support. With `style: pm`, a reader sees how uncertain they are.",
            )
        if unknown := len(doubtful) - len(known):
            note = "Values of unknown uncertainty are given to at most three significant digits."
            yield BuildWarning(
                "no-interval",
                f"No interval can be given for {count(unknown, 'value')}, so no digit there is "
                "known to be true. Add seeds or per-item scores, or declare `n_items` for a "
                "proportion.",
                note="Values without an interval are of unknown uncertainty."
                if fixed or any_digits
                else note,
            )

    def _bare(
        self, comparison: Comparison, scores: Mapping[Key, Rounded]
    ) -> Iterator[tuple[str, Rounded]]:
        estimate, key = comparison.estimate, comparison.key
        score, other = (
            scores.get(replace(key, compared=side, against=NO_LEVELS))
            for side in (key.compared, key.against)
        )
        if score and estimate.value is not None:
            # Beside a power of ten, the larger of the two scores sets the digits.
            if other and (exponent_of(other) or exponent_of(score)):
                score = max(score, other, key=lambda each: each.unit)
            number = rule.beside_score(estimate.value, estimate.ci, comparison.scale, score.unit)
            exponent = exponent_of(score)
            yield "difference", number if exponent is None else in_powers_of_ten(number, exponent)
        for form in filter(comparison.extras.__contains__, RELATIVE):
            own, scale = comparison.extras[form].estimate, comparison.extras[form].scale
            if own.value is None:
                continue
            arguments = own.value, own.ci95 or own.ci, scale
            if (decimals := self.decimals_by_name.get(form)) is None:
                yield form, rule.bare(*arguments, strict=self.strict)
            else:
                yield form, rule.with_decimals(*arguments, decimals, strict=self.strict)

    def _p(self, p: float | None) -> RoundedP | None:
        return None if p is None else rule.p_value(p, self.alpha)


def _rounded(estimate: Estimate, scale: Scale, decimals: int | None) -> Rounded | None:
    if estimate.value is None:
        return None
    if scale.exact:
        return rule.statistic(estimate.value, scale)
    return rule.with_interval(estimate.value, estimate.ci, scale, decimals=decimals)


def _share(part: int, whole: int) -> str:
    return "these values" if part == whole else f"{part} of these values"
