"""Planning from stated numbers: an effect size, two proportions, or how often systems disagree."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from truedigits.stats import power as formulas
from truedigits.stats.roots import find_root


@dataclass(frozen=True)
class Target:
    alpha: float
    power: float
    n: int | None
    """The size that the experiment already has in mind."""


@dataclass(frozen=True, kw_only=True)
class StudySize:
    """A plan, with the fields of its JSON. What was not asked for is None."""

    test: str
    unit: str
    """What n counts."""
    effect: float | None
    standardized: bool = False
    """Whether `effect` is in SDs."""
    n_required: int | None = None
    n_normal: float | None = None
    """By the normal approximation."""
    power_at_n: float | None = None
    detectable: float | None = None
    """At n, on the scale of `effect`."""


def for_means(effect: float | None, sd: float | None, target: Target, *, paired: bool) -> StudySize:
    """Plan a t test. `effect` has the units of `sd`, which for pairs is that of the differences."""
    alpha, power, n = target.alpha, target.power, target.n
    unit = sd or 1.0
    d = effect and effect / unit
    return StudySize(
        test="paired t test" if paired else "two-sample t test",
        unit="pairs of seeds (or items)" if paired else "seeds (or items) per system",
        effect=effect,
        standardized=sd is None,
        n_required=formulas.t_sample_size(d, paired=paired, alpha=alpha, power=power)
        if d
        else None,
        n_normal=d and formulas.normal_sample_size(d, paired=paired, alpha=alpha, power=power),
        power_at_n=d and n and formulas.t_power(d, n, paired=paired, alpha=alpha),
        detectable=n and unit * formulas.t_detectable(n, paired=paired, alpha=alpha, power=power),
    )


def for_proportions(baseline: float, other: float, target: Target) -> StudySize:
    """Plan a test of two proportions, where each system has items of its own."""
    alpha, power, n = target.alpha, target.power, target.n
    gap = round(other - baseline, 12)
    sd = math.sqrt((baseline + other) * (2 - baseline - other)) / 2

    def power_of(size: float) -> float:
        rate = min(max(baseline + math.copysign(size, gap), 0), 1)
        return formulas.proportions_power(baseline, rate, n or 1, alpha=alpha)

    return StudySize(
        test="score test of two independent proportions",
        unit="items per system",
        effect=gap,
        n_required=formulas.proportions_sample_size(baseline, other, alpha=alpha, power=power),
        n_normal=formulas.normal_sample_size(gap / sd, alpha=alpha, power=power),
        power_at_n=n and power_of(gap),
        detectable=n and _detectable(power_of, 1 - baseline if gap > 0 else baseline, power),
    )


def for_shared_items(gap: float | None, discordance: float, target: Target) -> StudySize:
    """Plan McNemar's test. `discordance` is the share of items that just one system gets right."""
    alpha, power, n = target.alpha, target.power, target.n

    def shares(size: float) -> tuple[float, float]:
        return (discordance + abs(size)) / 2, max(discordance - abs(size), 0) / 2

    def needed(exact: bool) -> int | None:
        if not gap:
            return None
        return formulas.mcnemar_sample_size(*shares(gap), alpha=alpha, power=power, exact=exact)

    normal = needed(exact=False)
    # The search for the exact n may look at a few times the approximate one.
    exact = max(normal or 0, n or 0) * discordance < formulas.MOST_DISCORDANT / 4

    def power_of(size: float) -> float:
        return formulas.mcnemar_power(*shares(size), n or 1, alpha=alpha, exact=exact)

    return StudySize(
        test="exact McNemar test" if exact else "McNemar's test, by its normal approximation",
        unit="items, shared by both systems",
        effect=gap,
        n_required=needed(exact),
        n_normal=normal,
        power_at_n=gap and n and power_of(gap),
        detectable=n and _detectable(power_of, discordance, power),
    )


def _detectable(power_of: Callable[[float], float], most: float, power: float) -> float | None:
    if power_of(most) < power:
        return None
    return find_root(lambda size: power_of(size) - power, 0.0, most, xtol=1e-9)
