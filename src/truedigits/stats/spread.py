"""The sampling variance of a mean, kept in parts, and the interval that follows from it.

Every design for means comes down to a Spread. It gives the interval, the p value that agrees
with it, and what more runs or more items would buy. The runs may be seeds, folds or templates.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from truedigits.model.estimate import Estimate, Interval
from truedigits.stats.arguments import probability
from truedigits.stats.arrays import Floats
from truedigits.stats.distributions import t_p, t_quantile
from truedigits.stats.normal import SMALLEST_P, normal_quantile, z_critical
from truedigits.stats.proportions import wilson_limits
from truedigits.stats.roots import p_by_inversion

UNBOUNDED = (-math.inf, math.inf)
SHARE = (0.0, 1.0)
SHARE_DIFFERENCE = (-1.0, 1.0)
"""The ranges within which an interval can be kept."""

_FLOAT_NOISE = 1e-14
"""Values within this share of their size are equal."""

RunValues = Mapping[str, float]
"""One task's value in each run, by the run's id."""


@dataclass(frozen=True)
class Term:
    """The estimated variance of a mean over `n` units, with its degrees of freedom."""

    variance: float
    df: float
    n: float

    def resized(self, n: float) -> Term:
        """The term to expect from `n` units."""
        return Term(self.variance * self.n / n, self.df * (n - 1) / (self.n - 1), n)


@dataclass(frozen=True)
class ItemNoise:
    """What the choice of test items adds to the variance of a mean."""

    total: float
    """The variance of the mean if the runs at hand were the only ones."""
    df: float = math.inf
    residual: float = 0.0
    """The part of `total` that also shows as variation between runs."""
    extra: float = 0.0
    """The part that does not."""
    guard: float = 0.0
    """A variance for outcomes so rare that the sample may hold none of them."""

    @classmethod
    def of(cls, total: float, df: float = math.inf, residual: float = 0.0) -> ItemNoise:
        return cls(total, df, residual, max(total - residual, 0.0))

    def times(self, factor: float) -> ItemNoise:
        """With every variance multiplied by `factor`."""
        parts = (self.residual * factor, self.extra * factor, self.guard * factor)
        return ItemNoise(self.total * factor, self.df, *parts)


@dataclass(frozen=True)
class Spread:
    """One Term for each independent set of runs, and the noise of the items, if any."""

    runs: tuple[Term, ...] = ()
    items: ItemNoise | None = None

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """Equally many runs share Welch's df. Otherwise each set keeps its own t quantile."""
        if len(self.runs) > 1 and len({term.n for term in self.runs}) == 1:
            return (pooled(self.runs),)
        return tuple(term for term in self.runs if term.variance > 0)

    @property
    def run_variance(self) -> float:
        return sum(term.variance for term in self.runs)

    @cached_property
    def variance(self) -> float:
        if self.items is None:
            return self.run_variance
        return max(self.run_variance + self.items.extra, self.items.total, self.items.residual)

    @property
    def guard(self) -> float:
        return self.items.guard if self.items else 0.0

    @property
    def df(self) -> float | None:
        """The degrees of freedom, where the interval is a plain t interval."""
        if self.items is None:
            return self.terms[0].df if len(self.terms) == 1 else None
        plain = not self.runs and not self.guard and math.isfinite(self.items.df)
        return self.items.df if plain else None

    def half_width(self, alpha: float) -> float:
        """Each term has its own quantile; never below the runs-only or items-only half-width."""
        square = sum(_quantile(alpha, term.df) ** 2 * term.variance for term in self.terms)
        if self.items:
            t2 = _quantile(alpha, self.items.df) ** 2
            square = max(square + t2 * self.items.extra, t2 * self.variance)
            square += normal_quantile(alpha / 2) ** 2 * self.items.guard
        return math.sqrt(square)

    def p(self, distance: float) -> float | None:
        """The alpha at which the interval reaches a null at this distance from the estimate."""
        if self.variance + self.guard == 0:
            return None
        if (df := self.df) is not None:
            return max(t_p(distance / math.sqrt(self.variance), df), SMALLEST_P)
        return p_by_inversion(self.half_width, distance)

    def with_runs(self, n: float) -> Spread:
        """The spread to expect with `n` runs in each set."""
        runs = tuple(term.resized(n) for term in self.runs)
        if self.items is None:
            return Spread(runs)
        residual = self._shared * sum(t.variance for t in runs) / (self.run_variance or 1.0)
        items = replace(self.items, total=self.items.extra + residual, residual=residual)
        return Spread(runs, items)

    def with_items(self, factor: float) -> Spread:
        """The spread to expect with `factor` times as many items."""
        if self.items is None:
            return self
        keep = 1 - self._shared * (1 - 1 / factor) / (self.run_variance or 1.0)
        runs = tuple(replace(term, variance=term.variance * keep) for term in self.runs)
        df = max((self.items.df + 1) * factor - 1, 1.0)
        return Spread(
            runs, replace(self.items.times(1 / factor), df=df, guard=self.guard / factor**2)
        )

    @property
    def _shared(self) -> float:
        """The part of the run variance that more items reduce as well."""
        return min(self.items.residual, self.run_variance) if self.items else 0.0


@lru_cache(maxsize=256)
def _quantile(alpha: float, df: float) -> float:
    return normal_quantile(alpha / 2) if df == math.inf else t_quantile(alpha / 2, df)


def is_constant(values: Floats, size: float = 0.0) -> bool:
    """Whether values differ by float noise alone; `size` is that of what they were made from."""
    low, high = float(values.min()), float(values.max())
    return high - low <= _FLOAT_NOISE * max(size, abs(low), abs(high))


def _beyond_noise(gap: float, size: float) -> float:
    return gap if abs(gap) > _FLOAT_NOISE * size else 0.0


def difference(a: float, b: float) -> float:
    """a - b, exactly 0 where they differ by float noise alone."""
    return _beyond_noise(a - b, abs(a))


def differences(a: Floats, b: Floats) -> Floats:
    """a - b, exactly constant where it varies by float noise alone."""
    if a.shape != b.shape:
        raise ValueError(f"paired scores must have one shape, not {a.shape} and {b.shape}")
    d = a - b
    size = float(np.abs(a).max())
    if not is_constant(d, size):
        return d
    return np.full_like(d, _beyond_noise(d.flat[0], size))


def mean_term(values: Floats) -> tuple[Term, ...]:
    """The variance of the mean of independent values; nothing for a single value."""
    n = len(values)
    if n < 2:
        return ()
    return (Term(0.0 if is_constant(values) else float(values.var(ddof=1)) / n, n - 1, n),)


def satterthwaite(parts: Iterable[tuple[float, float]]) -> float:
    """The df of a sum of independent variances, each given with its own df."""
    every = list(parts)
    total = sum(variance for variance, _ in every)
    if total == 0:
        return min(df for _, df in every)
    inverse = sum((variance / total) ** 2 / df for variance, df in every)
    return 1 / inverse if inverse else math.inf


def pooled(terms: Sequence[Term]) -> Term:
    """The sum of independent terms."""
    df = satterthwaite((term.variance, term.df) for term in terms)
    return Term(sum(term.variance for term in terms), df, min(term.n for term in terms))


def term_bound(terms: Sequence[Term]) -> Term:
    """The most that a sum of terms can vary, however they go together: as the sum of their SDs."""
    variance = math.fsum(math.sqrt(term.variance) for term in terms) ** 2
    return Term(variance, min(term.df for term in terms), min(term.n for term in terms))


def summed(noises: Sequence[ItemNoise]) -> ItemNoise:
    """The noise of a sum or difference of means over independent sets of items."""
    return ItemNoise(
        total=sum(noise.total for noise in noises),
        df=satterthwaite((noise.total, noise.df) for noise in noises),
        residual=sum(noise.residual for noise in noises),
        extra=sum(noise.extra for noise in noises),
        guard=sum(noise.guard for noise in noises),
    )


def separate_runs(tasks: Sequence[RunValues], weights: Sequence[float]) -> tuple[Term, ...]:
    """The run term of a mean over tasks with runs of their own, with Satterthwaite's (1946) df."""
    terms = [
        term
        for runs, weight in zip(tasks, weights, strict=True)
        for term in mean_term(weight * np.array(list(runs.values())))
    ]
    return (pooled(terms),) if terms else ()


def shared_runs(tasks: Sequence[RunValues], weights: Sequence[float]) -> tuple[Term, ...]:
    """The same where one id may be one run, scored on several tasks.

    Each run's deviations are summed over its tasks before they are squared. With the same ids
    everywhere, that is the variance of the runs' averages. It holds for separate runs too.
    """
    influence: defaultdict[str, float] = defaultdict(float)
    counts, size = [], 0.0
    for runs, weight in zip(tasks, weights, strict=True):
        if (n := len(runs)) > 1:
            mean = sum(runs.values()) / n
            counts.append(n)
            size = max(size, abs(weight * mean))
            for run, value in runs.items():
                influence[run] += weight * (value - mean) / math.sqrt(n * (n - 1))
    if not counts:
        return ()
    if len(influence) == sum(counts):
        return separate_runs(tasks, weights)
    se = math.hypot(*influence.values())
    return (Term(se * se if se > 1e-13 * size else 0.0, min(counts) - 1, min(counts)),)


def weighted_noise(
    noises: Sequence[ItemNoise | None], weights: Sequence[float]
) -> ItemNoise | None:
    """The item noise of the average, where each task has items of its own."""
    known = [noise.times(w * w) for noise, w in zip(noises, weights, strict=True) if noise]
    return summed(known) if known else None


def noise_bound(noises: Sequence[ItemNoise | None], weights: Sequence[float]) -> ItemNoise | None:
    """The most that an average's items can add, however its parts' errors go together.

    By the Cauchy-Schwarz inequality, the SD of a sum is at most the sum of the SDs.
    """
    known = [noise.times(w * w) for noise, w in zip(noises, weights, strict=True) if noise]

    def bound(part: str) -> float:
        return math.fsum(math.sqrt(getattr(noise, part)) for noise in known) ** 2

    if not known:
        return None
    df = min(noise.df for noise in known)
    return ItemNoise(bound("total"), df, *map(bound, ("residual", "extra", "guard")))


def symmetric(
    value: float,
    spread: Spread,
    *,
    level: float,
    method: str,
    null: float | None = None,
    within: Interval = UNBOUNDED,
) -> Estimate:
    """The value plus and minus the half-width, cut to a valid range; with a p, given a null."""
    probability(level, "level")
    if not spread.runs and spread.items is None:
        return Estimate(value=value, method=method, reason="there is only one value")
    if spread.variance + spread.guard == 0:
        return Estimate(value=value, method=method, reason="the values do not vary")
    half = spread.half_width(1 - level)
    return Estimate(
        value=value,
        ci=(max(value - half, within[0]), min(value + half, within[1])),
        se=math.sqrt(spread.variance),
        method=method,
        df=spread.df,
        p=None if null is None else spread.p(value - null),
    )


def wilson_form(
    mean: float, spread: Spread, *, level: float, method: str, units: float, most: float = math.inf
) -> Estimate:
    """Wilson's limits for a mean of scores in [0, 1], at the sample size that its variance implies.

    `units` is the number of independent items, and `most` caps the implied size. The limits
    reach at least as far as items of a kind that the sample missed could move the mean.
    """
    mean = min(max(mean, 0.0), 1.0)
    z = z_critical(level)
    missed = z * z / (units + z * z)
    low, high = mean * (1 - missed), mean + (1 - mean) * missed
    variance = spread.variance + spread.guard
    if 0 < mean < 1 and (variance > 0 or math.isfinite(most)):
        size = min(mean * (1 - mean) / variance, most) if variance else most
        critical = spread.half_width(1 - level) / math.sqrt(variance) if variance else z
        limits = wilson_limits(mean, size, critical)
        low, high = min(low, limits[0]), max(high, limits[1])
    return Estimate(value=mean, ci=(low, high), se=math.sqrt(spread.variance), method=method)
