"""The digits of one number, and of the cells in one column. docs/digits.md has the rule."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property
from statistics import median_high

from truedigits.model.estimate import Estimate, Interval, Style
from truedigits.model.findings import PLAIN, Entry, Scale
from truedigits.model.rounded import Rounded, RoundedP
from truedigits.precision.decimals import (
    at_unit,
    ceil_log10,
    decimal,
    digits_of,
    unit_clear_of,
    unit_for_digits,
)

_Z95 = 1.959963984540054
_PARTICLE_DATA_GROUP = Decimal("3.55")
_LOPSIDED = Decimal("0.3")


def has_width(ci: Interval | None) -> bool:
    """Whether an interval is wider than float noise."""
    return ci is not None and ci[1] - ci[0] > 1e-11 * max(abs(ci[0]), abs(ci[1]))


def supported_unit(ci95: Interval, *, strict: bool = False) -> int:
    """The smallest power of ten that is at least the SE, or with `strict` the interval's width."""
    width = ci95[1] - ci95[0]
    return ceil_log10(decimal(width if strict else width / (2 * _Z95)))


def interval_unit(ci: Interval, scale: Scale = PLAIN) -> int:
    """Two digits of the half-width where it starts with 100 to 354, and otherwise one."""
    half_width = (decimal(ci[1]) - decimal(ci[0])) / 2
    return capped((half_width / _PARTICLE_DATA_GROUP).adjusted(), scale)


def bare(
    value: float,
    ci95: Interval | None,
    scale: Scale = PLAIN,
    *,
    strict: bool = False,
    column: int | None = None,
) -> Rounded:
    """A number with no interval beside it. `column` is a unit that may coarsen it."""
    if ci95 is None or not has_width(ci95):
        return _without_uncertainty(value, scale)
    x, own = decimal(value), supported_unit(ci95, strict=strict)
    unit = own if column is None else max(own, column)
    if is_percentage(scale):
        unit = capped(unit, scale)
    else:
        while unit >= own and abs(at_unit(x, unit)) < Decimal(1).scaleb(unit + 1):
            unit -= 1
    unit = unit_clear_of(x, unit, (*perfect_scores(scale), *excluded_null(ci95, scale)))
    measure = "width of the 95% interval" if strict else "standard error"
    size = (ci95[1] - ci95[0]) / (1 if strict else 2 * _Z95)
    rule = f"The {measure} is {_about(size)}, which supports steps of {step_text(own)}."
    if unit < own:
        rule += f" Steps of {step_text(unit)} are printed, since coarser ones would mislead."
    elif unit > own:
        rule += f" The column prints steps of {step_text(unit)}."
    return Rounded(value=digits_of(x, unit), unit=unit, unsupported=unit < own, rule=rule)


def with_decimals(
    value: float, ci95: Interval | None, scale: Scale, decimals: int, *, strict: bool = False
) -> Rounded:
    """A number with no interval beside it, at a count of decimals that the config fixes."""
    x = decimal(value)
    unit = unit_clear_of(x, -decimals, (*perfect_scores(scale), *excluded_null(ci95, scale)))
    rule = f"`decimals` sets steps of {step_text(-decimals)}."
    if ci95 is None or not has_width(ci95):
        unsupported, rule = True, f"{rule} Its uncertainty is unknown."
    else:
        own = supported_unit(ci95, strict=strict)
        unsupported, rule = unit < own, f"{rule} The data support steps of {step_text(own)}."
    return Rounded(value=digits_of(x, unit), unit=unit, unsupported=unsupported, rule=rule)


def beside_score(value: float, ci: Interval | None, scale: Scale, unit: int) -> Rounded:
    """A difference with the last digit of its score, unless that would hide a real one."""
    x = decimal(value)
    unit = unit_clear_of(x, unit, excluded_null(ci, scale))
    return Rounded(value=digits_of(x, unit), unit=unit, rule="It has the digits of its score.")


def exact(value: float, unit: int) -> Rounded:
    """A number that has no noise. Its thousands are set apart, and it never rounds to 0."""
    x = decimal(value, 15)
    unit = unit_clear_of(x, unit, (Decimal(0),))
    return Rounded(
        value=f"{at_unit(x, unit):,f}", unit=unit, rule="It is exact, apart from rounding."
    )


def with_interval(
    value: float,
    ci: Interval | None,
    scale: Scale = PLAIN,
    *,
    column: int | None = None,
    decimals: int | None = None,
) -> Rounded:
    """A number with its limits, rounded outward. `column` is a unit that its neighbours share."""
    if ci is None or not has_width(ci):
        if decimals is not None:
            return with_decimals(value, None, scale, decimals)
        return _without_uncertainty(value, scale)
    x, low, high = decimal(value), decimal(ci[0]), decimal(ci[1])
    own = interval_unit(ci, scale)
    unit = _shared(x, own, column, scale) if decimals is None else -decimals
    excluded = excluded_null(ci, scale)
    # A ratio of 0 would be an infinite effect.
    zero = (Decimal(0),) if scale.null == 1 and low > 0 else ()
    value_unit = unit_clear_of(x, unit, (*perfect_scores(scale), *excluded, *zero))
    rule = f"The interval's half-width is {_about((ci[1] - ci[0]) / 2)}, "
    rule += f"which calls for steps of {step_text(own)}."
    if unit != own:
        setter = "The column shares" if decimals is None else "`decimals` sets"
        rule += f" {setter} steps of {step_text(unit)}."
    if value_unit != unit:
        rule += f" Fewer digits would read as {digits_of(x, unit)}."
    minus, plus = _distances(x, low, high, unit, value_unit, scale)
    return Rounded(
        value=digits_of(x, value_unit),
        low=_limit(low, unit, (*excluded, *zero), ROUND_FLOOR),
        high=_limit(high, unit, excluded, ROUND_CEILING),
        minus=minus,
        plus=plus,
        unit=value_unit,
        rule=rule,
    )


def sd_unit(sd: float, n: int, ci: Interval | None, scale: Scale = PLAIN) -> int:
    """One digit of an SD, or two where n >= 1 + 50 m² for its leading value m."""
    spread = decimal(sd)
    leading = spread.scaleb(-spread.adjusted())
    unit = capped(unit_for_digits(spread, 2 if n >= 1 + 50 * leading**2 else 1), scale)
    return max(unit, interval_unit(ci, scale)) if ci and has_width(ci) else unit


def with_sd(
    value: float,
    sd: float,
    n: int,
    ci: Interval | None,
    scale: Scale = PLAIN,
    *,
    column: int | None = None,
    decimals: int | None = None,
) -> Rounded:
    """A mean with the (positive) standard deviation of its `n` runs."""
    x, spread = decimal(value), decimal(sd)
    unit = _shared(x, sd_unit(sd, n, ci, scale), column, scale) if decimals is None else -decimals
    value_unit = unit_clear_of(x, unit, perfect_scores(scale))
    return Rounded(
        value=digits_of(x, value_unit),
        sd=digits_of(spread, min(unit, unit_for_digits(spread, 1))),
        unit=value_unit,
        rule=f"The SD of {n} runs is {_about(sd)}; its column prints steps of {step_text(unit)}.",
    )


def se_unit(se: float, scale: Scale = PLAIN) -> int:
    return interval_unit((-se, se), scale)


def with_se(
    value: float, se: float, scale: Scale, *, column: int | None = None, decimals: int | None = None
) -> Rounded:
    """A value with its (positive) standard error, which is rounded like a half-width."""
    x = decimal(value)
    unit = _shared(x, se_unit(se, scale), column, scale) if decimals is None else -decimals
    unit = unit_clear_of(x, unit, perfect_scores(scale))
    return Rounded(
        value=digits_of(x, unit),
        se=digits_of(decimal(se), unit),
        unit=unit,
        rule=f"The standard error is {_about(se)}; its column prints steps of {step_text(unit)}.",
    )


def statistic(value: float, scale: Scale) -> Rounded:
    """A count, or a number such as F that has no uncertainty of its own."""
    x = decimal(value)
    if scale.unit == "count":
        return Rounded(value=digits_of(x, 0), unit=0, rule="A count is exact.")
    unit = min(unit_for_digits(x, scale.digits), 0)
    text = digits_of(x, unit)
    if scale.high is not None and x < (top := decimal(scale.high)) <= at_unit(x, unit):
        unit = min(unit_for_digits(top / 2, scale.digits), 0)
        text = ">" + digits_of(x, unit, ROUND_FLOOR)
    return Rounded(value=text, unit=unit, rule=f"It prints {scale.digits} significant digits.")


def p_value(p: float, alpha: float = 0.05) -> RoundedP:
    """Two decimals, one significant digit below 0.01, and more where alpha would be blurred."""
    x, threshold = decimal(p), decimal(alpha)
    if x < (floor := min(Decimal("0.001"), threshold)):
        return RoundedP("<", f"{floor:f}")
    if x > Decimal("0.99"):
        return RoundedP(">", "0.99")
    unit = min(unit_for_digits(x, 1), -2)
    while at_unit(x, unit).compare(threshold) != x.compare(threshold):
        unit -= 1
    return RoundedP("=", digits_of(x, unit))


def _without_uncertainty(value: float, scale: Scale, finest: int | None = None) -> Rounded:
    """Three significant digits, but no zeros beyond the unit `finest`, where the data end."""
    x = decimal(value)
    unit = capped(unit_for_digits(x, 3), scale)
    if finest is not None:
        unit = max(unit, min(finest, 0))
    unit = unit_clear_of(x, unit, perfect_scores(scale))
    rule = "Its uncertainty is unknown, so it prints at most three significant digits."
    return Rounded(value=digits_of(x, unit), unit=unit, unsupported=True, rule=rule)


def is_percentage(scale: Scale) -> bool:
    return scale.unit in ("percent", "points")


def capped(unit: int, scale: Scale) -> int:
    """A percentage never rounds to tens: 67 would print as 70."""
    return min(unit, 0) if is_percentage(scale) else unit


def perfect_scores(scale: Scale) -> tuple[Decimal, ...]:
    """Perfect scores, which only a perfect score may print as."""
    if scale.unit == "percent":
        return Decimal(0), Decimal(100)
    return () if scale.high is None else (decimal(scale.high),)


def excluded_null(ci: Interval | None, scale: Scale) -> tuple[Decimal, ...]:
    """The null, where the interval rules it out."""
    if ci is None or scale.null is None or decimal(ci[0]) <= decimal(scale.null) <= decimal(ci[1]):
        return ()
    return (decimal(scale.null),)


def _shared(x: Decimal, own: int, column: int | None, scale: Scale) -> int:
    """The column's unit, as far as it neither wipes this cell out nor adds two digits to it."""
    if column is None:
        return own
    column = max(column, own - 1)
    return column if is_percentage(scale) else min(column, max(own, unit_for_digits(x, 2)))


def _limit(x: Decimal, unit: int, excluded: tuple[Decimal, ...], outward: str) -> str:
    """A limit that excludes the null still does so once it is printed."""
    finer = unit
    for null in excluded:
        while at_unit(x, finer, outward).compare(null) != x.compare(null):
            finer -= 1
        if finer < unit - 2:
            return f"{'>' if x > null else '<'}{null:f}"
    return digits_of(x, finer, outward)


def _distances(
    x: Decimal, low: Decimal, high: Decimal, unit: int, value_unit: int, scale: Scale
) -> tuple[str, str]:
    """The half-width twice, or each limit's own distance where a ± would mislead."""
    half_width = (high - low) / 2
    printed, half = at_unit(x, value_unit), at_unit(decimal(half_width, 9), unit, ROUND_CEILING)
    skew = abs((high - x) - (x - low))
    lopsided = skew > max(_LOPSIDED * half_width, Decimal(1).scaleb(unit))
    too_low = scale.low is not None and printed - half < decimal(scale.low) <= low
    too_high = scale.high is not None and printed + half > decimal(scale.high) >= high
    if not (lopsided or too_low or too_high):
        return f"{half:f}", f"{half:f}"
    below = printed - at_unit(low, unit, ROUND_FLOOR)
    above = at_unit(high, unit, ROUND_CEILING) - printed
    return digits_of(below, value_unit), digits_of(above, value_unit)


def _about(x: float) -> str:
    return f"{decimal(x, 2):f}"


def step_text(unit: int) -> str:
    return f"{Decimal(1).scaleb(unit):f}"


class ColumnDigits:
    """Rounds the estimates of one column, which share their last digit as far as is honest."""

    def __init__(
        self, entries: Sequence[Entry], *, strict: bool, decimals: int | None = None
    ) -> None:
        self.scale, self.strict, self.decimals = entries[0].scale, strict, decimals
        self._entries, self._estimates = entries, [entry.estimate for entry in entries]

    @cached_property
    def interval_unit(self) -> int | None:
        return median_unit(interval_unit(ci, self.scale) for ci, _ in self._limits)

    @cached_property
    def bare_unit(self) -> int | None:
        return median_unit(supported_unit(ci95, strict=self.strict) for _, ci95 in self._limits)

    @cached_property
    def sd_unit(self) -> int | None:
        return median_unit(
            sd_unit(*spread, entry.estimate.ci, self.scale)
            for entry in self._entries
            if (spread := spread_of(entry))
        )

    @cached_property
    def se_unit(self) -> int | None:
        return median_unit(se_unit(se, self.scale) for e in self._estimates if (se := se_of(e)))

    @cached_property
    def finest(self) -> int | None:
        """Without an uncertainty, 8 beside 21 reads 8.0 and 21.0, and not 8.00."""
        usual, last = self._given_units
        return None if usual is None else min(usual, last)

    @cached_property
    def exact_unit(self) -> int:
        """Exact numbers keep the digits that they were given with, unless those go on and on."""
        usual, last = self._given_units
        return min(last if usual is None or last >= usual - 1 else usual, 0)

    @cached_property
    def _limits(self) -> list[tuple[Interval, Interval]]:
        # A perfect score's narrow interval says little of how precise its neighbours are.
        inner = (e for e in self._estimates if e.value not in (self.scale.low, self.scale.high))
        return [(e.ci, e.ci95 or e.ci) for e in inner if e.ci and has_width(e.ci)]

    @cached_property
    def _given_units(self) -> tuple[int | None, int]:
        return given_units([decimal(e.value) for e in self._estimates if e.value])

    def detailed(self, entry: Entry) -> Rounded | None:
        """With its interval, whatever the table's style."""
        value, ci = entry.estimate.value, entry.estimate.ci
        if value is None:
            return None
        if self.scale.unit == "exact":
            return exact(value, self.exact_unit if self.decimals is None else -self.decimals)
        if self.scale.exact:
            return statistic(value, self.scale)
        if not has_width(ci) and self.decimals is None:
            return _without_uncertainty(value, self.scale, self.finest)
        return with_interval(
            value, ci, self.scale, column=self.interval_unit, decimals=self.decimals
        )

    def in_style(self, entry: Entry, style: Style) -> Rounded | None:
        """A number that is read against a null keeps its interval in every style."""
        estimate, scale, decimals = entry.estimate, self.scale, self.decimals
        if (
            estimate.value is None
            or style in ("pm", "interval")
            or scale.null is not None
            or scale.exact
        ):
            return self.detailed(entry)
        if style == "sd" and (spread := spread_of(entry)):
            return with_sd(
                estimate.value, *spread, estimate.ci, scale, column=self.sd_unit, decimals=decimals
            )
        if style == "se" and (se := se_of(estimate)):
            return with_se(estimate.value, se, scale, column=self.se_unit, decimals=decimals)
        ci95 = estimate.ci95 or estimate.ci
        if decimals is not None:
            number = with_decimals(estimate.value, ci95, scale, decimals, strict=self.strict)
        elif has_width(ci95):
            number = bare(estimate.value, ci95, scale, strict=self.strict, column=self.bare_unit)
        else:
            number = _without_uncertainty(estimate.value, scale, self.finest)
        if style == "sd" and entry.sd is not None:
            return replace(number, sd=digits_of(decimal(0), min(number.unit, 0)))
        return number


def spread_of(entry: Entry) -> tuple[float, int] | None:
    """The SD and the number of runs behind it, where the runs really differ."""
    value = entry.estimate.value
    if value is None or entry.sd is None or not has_width((value, value + entry.sd)):
        return None
    return entry.sd, entry.estimate.n_seeds or 2


def se_of(estimate: Estimate) -> float | None:
    """None where it would pass for certainty, as that of a perfect score does."""
    return estimate.se if has_width(estimate.ci) and estimate.se else None


def median_unit(units: Iterable[int]) -> int | None:
    """The coarser one on a tie."""
    return median_high(found) if (found := list(units)) else None


def given_units(values: Sequence[Decimal]) -> tuple[int | None, int]:
    """The usual unit of three significant digits, and the finest one that any value has."""
    usual = median_unit(unit_for_digits(value, 3) for value in values)
    return usual, min((int(value.normalize().as_tuple().exponent) for value in values), default=0)
