"""How many digits one typed number deserves. Only per-seed values load numpy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from truedigits.errors import count, refusal
from truedigits.model.estimate import Estimate
from truedigits.model.findings import PERCENT, PLAIN, Scale
from truedigits.precision import rule
from truedigits.precision.decimals import decimal
from truedigits.stats.normal import z_critical
from truedigits.stats.proportions import wilson


@dataclass(frozen=True, kw_only=True)
class DigitSupport:
    """Its fields are the names in `truedigits digits --json`."""

    supported: str
    """It starts with `~` where the data support even fewer digits."""
    interval: str | None
    percent: bool
    value: float
    ci: tuple[float, float] | None
    se: float | None
    method: str
    n_items: int | None
    n_seeds: int | None
    rule: str
    typed_supported: bool | None = None
    n_needed: int | None = None
    """The items that the typed digits need, at this value."""
    n_needed_rule_of_thumb: int | None = None
    """The same at 50%, rounded up: 3,000, 300,000 or 30 million."""
    se_needed: float | None = None
    notes: tuple[str, ...] = ()


def of_counts(k: int, n: int) -> DigitSupport:
    if k > n:
        raise refusal(f"{k:,} of {n:,} is more than all.", "Write the count first: 110/164.")
    return _support(wilson(k, n).scaled(100), PERCENT)


def of_share(typed: Decimal, percent: bool, n: int) -> DigitSupport:
    """A number above 1 is a percentage even without its sign."""
    whole = _whole([typed], percent)
    share = float(typed / whole)
    support = _support(wilson(share * n, n).scaled(100), PERCENT, shift=0 if whole == 100 else -2)
    step = float(_step(typed) / whole)
    variance = share * (1 - share)
    # At 0% and 100% the interval is z² / (N + z²) wide, and its SE is that over 2z.
    at_edge = z_critical(0.95) / (2 * step) - z_critical(0.95) ** 2
    needed = math.ceil(decimal(max(variance / step**2, at_edge, 1)))
    nearest = round(share * n)
    notes = []
    if abs(nearest / n - share) > step / 2 * (1 + 1e-9):
        notes.append(
            f"No count out of {n:,} gives {typed:f}: the nearest is {nearest:,}, or "
            f"{whole * nearest / n:.{_decimals(typed) + 1}f}. A mean over runs could."
        )
    return replace(
        _with_typed_digits(support, typed),
        n_needed=needed,
        n_needed_rule_of_thumb=max(round(0.3 / step**2), 1),
        notes=(*support.notes, *notes),
    )


def of_value(typed: Decimal, percent: bool, se: float) -> DigitSupport:
    value, half = float(typed), z_critical(0.95) * se
    estimate = Estimate(value=value, ci=(value - half, value + half), se=se, method="normal")
    scale = Scale("points") if percent and not 0 <= value <= 100 else PERCENT if percent else PLAIN
    return replace(
        _with_typed_digits(_support(estimate, scale), typed), se_needed=float(_step(typed))
    )


def of_seeds(typed: Sequence[Decimal], percent: bool, n: int | None) -> DigitSupport:
    from truedigits.stats.crossed import totals_mean
    from truedigits.stats.means import mean_t

    if n is None:
        estimate = replace(mean_t([float(each) for each in typed]), n_seeds=len(typed))
        return _support(estimate, PERCENT if percent else PLAIN)
    whole = _whole(typed, percent)
    estimate = totals_mean([float(each / whole) for each in typed], n)
    return _support(estimate.scaled(100), PERCENT, shift=0 if whole == 100 else -2)


def _whole(typed: Sequence[Decimal], percent: bool) -> int:
    if not 0 <= min(typed) <= max(typed) <= 100:
        raise refusal(
            "--n is for a share of items, which lies between 0 and 100%.",
            "For any other number, give its standard error with --se, or each seed's value.",
        )
    return 100 if percent or max(typed) > 1 else 1


def _support(estimate: Estimate, scale: Scale, shift: int = 0) -> DigitSupport:
    """With a `shift` of -2, a percentage is rounded as one and then printed as a fraction."""
    assert estimate.value is not None
    bare = rule.bare(estimate.value, estimate.ci, scale)
    full = rule.with_interval(estimate.value, estimate.ci, scale)
    notes, why = [], bare.rule
    if full.low is None:
        notes.append("These values do not vary. If they come from seeds, was the seed used?")
    elif bare.unsupported:
        notes.append("The ~ says that even these digits are more than the data support.")
    if shift:
        estimate, why = estimate.scaled(10.0**shift), f"In points: {why}"
    value, low, high = (_shifted(part or "0", shift) for part in (full.value, full.low, full.high))
    return DigitSupport(
        supported="~" * bare.unsupported + _shifted(bare.value, shift),
        interval=f"{value} [{low}, {high}]" if full.low is not None else None,
        percent=scale.unit != "plain" and not shift,
        value=estimate.value or 0.0,
        ci=estimate.ci if full.low is not None else None,
        se=estimate.se,
        method=estimate.method,
        n_items=estimate.n_items,
        n_seeds=estimate.n_seeds,
        rule=why,
        notes=tuple(notes),
    )


def _shifted(digits: str, shift: int) -> str:
    return f"{Decimal(digits).scaleb(shift):f}" if shift else digits


def _with_typed_digits(support: DigitSupport, typed: Decimal) -> DigitSupport:
    if support.ci is None or not rule.has_width(support.ci):
        return support
    return replace(support, typed_supported=rule.supported_unit(support.ci) <= -_decimals(typed))


def _decimals(typed: Decimal) -> int:
    return -int(typed.as_tuple().exponent)


def _step(typed: Decimal) -> Decimal:
    return Decimal(1).scaleb(-_decimals(typed))


def describe(support: DigitSupport) -> list[str]:
    sign = "%" * support.percent
    sizes = {"seed": support.n_seeds, "item": support.n_items}
    basis = " and ".join(count(n, noun) for noun, n in sizes.items() if n)
    lines = [f"Supported:      {support.supported}{sign}"]
    if support.interval:
        lines.append(f"With 95% CI:    {support.interval}" + f" (over {basis})" * bool(basis))
    lines.append(f"Why:            {support.rule}")
    if support.typed_supported is not None:
        need = f"a standard error of at most {support.se_needed or 0:g}"
        if support.n_needed and support.n_needed_rule_of_thumb:
            need = (
                f"about {count(int(decimal(support.n_needed, 3)), 'item')} "
                f"(rule of thumb, for any score: {_in_words(support.n_needed_rule_of_thumb)})"
            )
        outcome = "are supported. They need" if support.typed_supported else "would need"
        lines.append(f"Typed digits:   {outcome} {need}.")
    return [*lines, *(f"Note:           {note}" for note in support.notes)]


def _in_words(n: int) -> str:
    for size, word in ((10**9, "billion"), (10**6, "million")):
        if n >= size:
            return f"{n // size:,} {word}"
    return f"{n:,}"
