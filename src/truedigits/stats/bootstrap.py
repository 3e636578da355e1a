"""Percentile and BCa bootstrap intervals (Efron 1987), with p values that agree with them."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from truedigits.model.estimate import Estimate, Interval
from truedigits.stats.arguments import probability, whole
from truedigits.stats.arrays import Floats, Ints, codes, numbers
from truedigits.stats.normal import normal_cdf, normal_quantile
from truedigits.stats.spread import is_constant

Seed = int | str
"""What fixes the random numbers: a number, or a description of the analysis."""

_BATCH = 2**17
"""The numbers in one batch of resamples, which then stays in the processor's cache."""
_MANY_UNITS = 4096
"""From this many units on, topping up Poisson counts beats drawing units."""
_FEW_VALUES = 16
"""With no more distinct values than this, drawing their counts beats drawing units."""
_TIE = 1e-9
"""Draws within this share of their range count as equal."""


def bootstrap_interval(
    statistic: Callable[..., float],
    *columns: ArrayLike,
    clusters: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    method: Literal["percentile", "bca"] = "percentile",
    resamples: int = 10_000,
    level: float = 0.95,
    null: float | None = None,
    seed: Seed = 0,
) -> Estimate:
    """Any statistic of some columns, with a bootstrap interval.

    Args:
        statistic: A function that takes each column as an array and returns a number.
        *columns: Its arguments, of one length. Rows are drawn whole, so the columns stay paired.
        clusters: A label for each row. Whole clusters are then drawn.
        strata: A label for each row. Each stratum then keeps its size.
        method: `percentile`, or `bca` for Efron's (1987) bias-corrected and accelerated limits.
        resamples: The number of resamples, at least 100.
        level: The confidence level.
        null: If given, the value that `p` is computed against.
        seed: A number or a text that fixes the random numbers.

    Returns:
        An Estimate. Its p, if any, is the alpha at which a limit reaches `null`.

    Examples:
        >>> from statistics import median
        >>> bootstrap_interval(median, [1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 5, 9, 20]).ci
        (3.0, 5.0)
    """
    if method not in ("percentile", "bca"):
        raise ValueError(f"method must be percentile or bca, not {method!r}")
    data = [np.asarray(column) for column in columns]
    labels = [codes(each) for each in (clusters, strata) if each is not None]
    if len({len(each) for each in (*data, *labels)}) != 1 or not data:
        raise ValueError("give at least one column; columns, clusters and strata need one length")
    units = np.arange(len(data[0])) if clusters is None else codes(clusters)
    stratum_of = np.zeros(units.max() + 1, int)
    if strata is not None:
        stratum_of[units] = codes(strata)
        if (stratum_of[units] != codes(strata)).any():
            raise ValueError("a cluster must lie within one stratum")

    def at(counts: ArrayLike) -> float:
        rows = np.repeat(np.arange(len(units)), np.asarray(counts, np.intp)[units])
        return float(statistic(*(column[rows] for column in data)))

    value = float(numbers([at(np.ones_like(stratum_of))], "the statistic")[0])
    draws = _stratified_draws(at, stratum_of, whole(resamples, "resamples", least=100), seed)
    influence = _jackknife(at, stratum_of) if method == "bca" else np.zeros(1)
    distribution = BootstrapDistribution(Resampled(value, draws, influence), bca=method == "bca")
    return distribution.estimate(round(1 - probability(level, "level"), 12), null)


def _stratified_draws(
    at: Callable[[ArrayLike], float], stratum_of: Ints, resamples: int, seed: Seed
) -> Floats:
    sizes, place = np.bincount(stratum_of), np.argsort(np.argsort(stratum_of, kind="stable"))
    streams = [
        (row for batch in count_batches(int(size), resamples, f"{seed}/{i}") for row in batch)
        for i, size in enumerate(sizes)
    ]
    return np.array([at(np.concatenate(parts)[place]) for parts in zip(*streams, strict=True)])


def _jackknife(at: Callable[[ArrayLike], float], stratum_of: Ints) -> Floats:
    sizes, every = np.bincount(stratum_of), np.arange(len(stratum_of))
    without = np.array([at(1 * (every != unit)) for unit in every])
    influence = (np.bincount(stratum_of, without) / sizes)[stratum_of] - without
    return np.asarray(np.nan_to_num(influence * ((sizes - 1) / sizes)[stratum_of]))


@dataclass(frozen=True, eq=False)
class Resampled:
    """A statistic in the data and in each resample."""

    value: float
    draws: Floats
    """NaN where a resample leaves the statistic undefined."""
    influence: Floats
    """What each unit adds to the statistic's error. Its skew is BCa's acceleration."""

    def paired_minus(self, other: Resampled) -> Resampled:
        """The difference from a statistic of the same units in the same resamples."""
        draws = self.draws - other.draws
        if is_constant(draws[np.isfinite(draws)], abs(self.value) / _TIE**0.5):
            draws = np.full_like(draws, self.value - other.value)
        return Resampled(self.value - other.value, draws, self.influence - other.influence)


def independent_sum(parts: Sequence[Resampled], weights: Sequence[float]) -> Resampled:
    """The weighted sum of statistics whose units were resampled apart: strata, tasks, arms."""
    pairs = list(zip(weights, parts, strict=True))
    return Resampled(
        sum(weight * part.value for weight, part in pairs),
        np.sum([weight * part.draws for weight, part in pairs], axis=0),
        np.concatenate([weight * part.influence for weight, part in pairs]),
    )


class BootstrapDistribution:
    """Reads limits and p values off a statistic's resamples."""

    def __init__(self, resampled: Resampled, *, bca: bool = False) -> None:
        self.value = resampled.value
        self.draws = np.sort(resampled.draws[np.isfinite(resampled.draws)])
        self.undefined = 1 - len(self.draws) / len(resampled.draws)
        """The share of resamples that were left out."""
        tail = len(self.draws) // 40
        self.varies = len(self.draws) > 1 and not is_constant(self.draws[[tail, -1 - tail]])
        """Whether a 95% interval would have any width."""
        self.method = "bca" if bca else "bootstrap"
        self._influence = resampled.influence if bca else None

    @property
    def se(self) -> float:
        return float(self.draws.std(ddof=1))

    @property
    def smallest_p(self) -> float:
        return 2 / (len(self.draws) + 1)

    def estimate(self, alpha: float, null: float | None = None) -> Estimate:
        """Where bias puts the value outside the limits, the interval reaches out to it."""
        if not self.varies:
            reason = "nearly every resample gives the same value"
            return Estimate(value=self.value, method=self.method, reason=reason)
        low, high = self.limits(alpha)
        ci = min(low, self.value), max(high, self.value)
        estimate = Estimate(value=self.value, ci=ci, se=self.se, method=self.method)
        return estimate if null is None else with_p(estimate, self.p(null), null, alpha)

    def limits(self, alpha: float) -> Interval:
        """Order statistics, as in Davison and Hinkley (1997), so that `p` agrees exactly."""
        size, z = len(self.draws), normal_quantile(alpha / 2)
        low, high = (
            min(max(math.ceil(normal_cdf(tail) * (size + 1) - 1e-9) - 1, 1), size)
            for tail in (self._corrected(z), -self._corrected(-z))
        )
        return self._snapped(self.draws[low - 1]), self._snapped(self.draws[size - high])

    def p(self, null: float = 0.0) -> float:
        """The alpha at which a limit reaches the null. It is never below 2 / (resamples + 1)."""
        size = len(self.draws)
        below, above = self._at_most(null), size - self._less_than(null)
        fewer, side = (below, 1) if below <= above else (above, -1)
        if 2 * (fewer + 1) > size:
            return 1.0
        z = side * self._uncorrected(side * normal_quantile((fewer + 1) / (size + 1)))
        return min(max(2 * normal_cdf(z), self.smallest_p), 1.0)

    @cached_property
    def _bias_and_acceleration(self) -> tuple[float, float]:
        if self._influence is None:
            return 0.0, 0.0
        size = len(self.draws)
        below = (self._less_than(self.value) + self._at_most(self.value)) / 2
        bias = normal_quantile(min(max(below, 0.5), size - 0.5) / size)
        u = self._influence / (np.abs(self._influence).max() or 1.0)
        return bias, float((u**3).sum() / (6 * ((u**2).sum() or 1.0) ** 1.5))

    def _corrected(self, z: float) -> float:
        bias, acceleration = self._bias_and_acceleration
        return bias + (bias + z) / max(1 - acceleration * (bias + z), 1e-9)

    def _uncorrected(self, z: float) -> float:
        bias, acceleration = self._bias_and_acceleration
        return (z - bias) / max(1 + acceleration * (z - bias), 1e-9) - bias

    @cached_property
    def _tie(self) -> float:
        return _TIE * float(self.draws[-1] - self.draws[0])

    def _snapped(self, draw: float) -> float:
        return float(draw) if abs(draw) > self._tie else 0.0

    def _at_most(self, x: float) -> int:
        return int(np.searchsorted(self.draws, x + self._tie, "right"))

    def _less_than(self, x: float) -> int:
        return int(np.searchsorted(self.draws, x - self._tie, "left"))


def with_p(estimate: Estimate, p: float, null: float, alpha: float) -> Estimate:
    """A limit on the last resample, or on a tie, may disagree with p. The cautious one wins."""
    low, high = estimate.ci or (null, null)
    if p < alpha and not low <= null <= high:
        return replace(estimate, p=p)
    return replace(estimate, ci=(min(low, null), max(high, null)), p=max(p, alpha))


def generator(seed: Seed) -> np.random.Generator:
    """Random numbers that depend on `seed` alone."""
    digest = hashlib.sha256(str(seed).encode()).digest()
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest)))


def batch_sizes(resamples: int, width: int) -> Iterator[int]:
    """How many resamples each batch holds, where one resample takes `width` numbers."""
    step = max(_BATCH // width, 1)
    return (min(step, resamples - start) for start in range(0, resamples, step))


def count_batches(n: int, resamples: int, seed: Seed) -> Iterator[Floats]:
    """All resamples of n units, a batch at a time. Equal arguments give equal resamples."""
    rng = generator(seed)
    return (draw_counts(rng, size, n) for size in batch_sizes(resamples, n))


def draw_counts(rng: np.random.Generator, resamples: int, n: int) -> Floats:
    """Resamples × n: each row draws n of n units, with replacement."""
    if n >= _MANY_UNITS:
        return _topped_up(rng, resamples, n)
    picks = rng.integers(0, n, (resamples, n))
    picks += np.arange(0, resamples * n, n)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


def _topped_up(rng: np.random.Generator, resamples: int, n: int) -> Floats:
    """The same distribution, from a quarter of the random bits and without scattered writes.

    Given their total, Poisson counts are multinomial. So draw ones that fall a little short of n,
    and add the missing draws one by one.
    """
    counts, table = np.empty((resamples, n)), _poisson_table(n)
    for row in counts:
        missing = -1
        while missing < 0:
            bits = rng.bit_generator.random_raw(n // 4 + 1).astype("<u8", copy=False).view("<u2")
            drawn = table.take(bits[:n])
            missing = n - int(drawn.sum(dtype=np.uint32))
        row[:] = drawn
        np.add.at(row, rng.integers(0, n, missing), 1.0)
    return counts


@lru_cache(maxsize=4)
def _poisson_table(n: int) -> NDArray[np.uint8]:
    """The count for each of 65,536 random numbers. Its probabilities are right to 1 / 65,536."""
    cdf = special.pdtr(np.arange(16), 1 - 2.5 / math.sqrt(n))
    return np.searchsorted(cdf, (np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)


def resampled_sums(rows: Floats, resamples: int, seed: Seed) -> Floats:
    """For each row of k × units, its sum in each resample. All rows share the resamples.

    The values are put on a grid on which every partial sum is exact. The result then cannot
    depend on the order in which BLAS adds, which varies with threads and with the other rows.
    """
    n = rows.shape[1]
    origin = rows.min(axis=1, keepdims=True)
    step = np.ldexp(1.0, np.frexp(np.ptp(rows, axis=1, keepdims=True) * n)[1] - 52)
    steps = np.ascontiguousarray(np.rint((rows - origin) / step).T)
    sums = [counts @ steps for counts in count_batches(n, resamples, seed)]
    return np.asarray(np.concatenate(sums).T * step + n * origin)


def has_few_values(values: Floats) -> bool:
    return all(len(np.unique(part)) <= _FEW_VALUES for part in (values[:200], values))


def resampled_discrete_means(values: Floats, resamples: int, seed: Seed) -> Floats:
    """The mean in each resample, from one multinomial draw over the distinct values."""
    distinct, counts = np.unique(values, return_counts=True)
    # So that b - a gets the same resamples as a - b.
    if values[np.argmax(values != 0)] < 0:
        distinct, counts = distinct[::-1], counts[::-1]
    drawn = generator(seed).multinomial(len(values), counts / len(values), size=resamples)
    return np.asarray(np.einsum("rv,v->r", drawn, distinct) / len(values))
