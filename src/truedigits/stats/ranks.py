"""The rank tests of Wilcoxon, Mann and Whitney, and Friedman, with their intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from truedigits.model.estimate import Estimate
from truedigits.stats.arguments import finite, probability, whole
from truedigits.stats.arrays import Floats, Ints, matched, numbers
from truedigits.stats.distributions import chi2_sf, f_sf
from truedigits.stats.normal import normal_p, z_critical
from truedigits.stats.roots import find_root
from truedigits.stats.spread import Spread, mean_term, wilson_form

_EXACT_PAIRS = 200
_EXACT_VALUES = 100
"""The largest samples whose p is counted exactly, unless the caller chooses."""
_EXACT_BELOW = 50
"""The same for `pseudomedian`, as in R. More would take minutes for a hundred systems."""

_DIGITS = 10
"""Values that agree in this many significant digits tie."""
_GRID = np.linspace(-9, 35, 2201)
"""Where the largest of several standard normals can lie."""


def without_noise(values: ArrayLike) -> Floats:
    """Values at 10 significant digits, so that means which are equal in decimal tie."""
    x = np.asarray(values, dtype=float)
    exponent = np.floor(np.log10(np.abs(x), out=np.zeros_like(x), where=x != 0))
    scale = 10.0 ** np.minimum(_DIGITS - 1 - exponent, 300)
    return np.asarray(np.round(x * scale) / scale)


def midranks(values: ArrayLike) -> Floats:
    """The ranks of a vector: 1 for the smallest, and their mean rank for equal values."""
    _, index, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[index], dtype=float)


@dataclass(frozen=True)
class RankTest:
    """The outcome of a two-sided rank test."""

    statistic: float
    """U, the pairs that x wins with ties as halves; or V, the sum of the positive ranks."""
    effect: float
    """The rank-biserial correlation, from -1 to 1. For two samples it is Cliff's delta."""
    n: int
    """How many values were ranked."""
    p: float
    exact: bool
    """Whether p was counted, and not approximated."""


def mann_whitney(
    x: ArrayLike, y: ArrayLike, *, exact: bool | None = None, continuity: bool = True
) -> RankTest:
    """Mann and Whitney's (1947) test that values of x tend to lie above or below those of y.

    Args:
        x: One sample.
        y: An independent one.
        exact: Whether p is counted exactly, allowing for ties. By default it is, up to 100 values.
        continuity: Whether the normal approximation has a continuity correction.

    Returns:
        A RankTest: U as `statistic`, Cliff's delta as `effect`, `n`, `p` and `exact`.

    Examples:
        >>> test = mann_whitney([3, 6, 7, 8, 9], [1, 2, 4, 5])
        >>> test.statistic, test.p
        (18.0, 0.0634...)
    """
    x, y = numbers(x, "x"), numbers(y, "y")
    m, n = len(x), len(y)
    ranks = midranks(without_noise(np.concatenate([x, y])))
    u = float(ranks[:m].sum()) - m * (m + 1) / 2
    distance = abs(u - m * n / 2)
    if exact is None:
        exact = m + n <= _EXACT_VALUES
    if exact:
        ways = _subsets_by_sum(_doubled(ranks), min(m, n))
        p = _tail(ways, min(m, n) * (m + n + 1), 2 * distance)
    else:
        p = _normal_tail(distance, m * n * float(ranks.var()) / (m + n - 1), continuity)
    return RankTest(u, 2 * u / (m * n) - 1, m + n, p, exact)


def signed_rank(
    x: ArrayLike,
    y: ArrayLike,
    *,
    exact: bool | None = None,
    continuity: bool = True,
    pratt: bool = False,
) -> RankTest:
    """Wilcoxon's (1945) test that the paired differences x - y tend to one side of 0.

    Args:
        x: One system's score on each unit.
        y: The other's, in the same order.
        exact: Whether p is counted exactly, allowing for ties. By default it is, up to 200 pairs
            that differ.
        continuity: Whether the normal approximation has a continuity correction.
        pratt: Whether differences of 0 are dropped after ranking, not before.

    Returns:
        A RankTest: the sum of the positive ranks as `statistic`, the rank-biserial correlation as
        `effect`, `n`, `p` and `exact`.

    Examples:
        >>> test = signed_rank([5, 9, 7, 12, 8, 14], [6, 7, 4, 8, 3, 8])
        >>> test.statistic, test.p
        (20.0, 0.0625)
    """
    differences = _differences(*matched(x, y))
    if not pratt:
        differences = differences[differences != 0]
    ranks = midranks(np.abs(differences))
    v = float(ranks[differences > 0].sum())
    ranks = ranks[differences != 0]
    total = float(ranks.sum())
    if not total:
        return RankTest(0.0, 0.0, 0, 1.0, True)
    distance = abs(v - total / 2)
    if exact is None:
        exact = ranks.size <= _EXACT_PAIRS
    if exact:
        p = _tail(_signs_by_sum(_doubled(ranks)), total, 2 * distance)
    else:
        p = _normal_tail(distance, float(ranks @ ranks) / 4, continuity)
    return RankTest(v, 2 * v / total - 1, ranks.size, p, exact)


def smallest_rank_p(m: int, n: int | None = None) -> float:
    """The least p that m pairs, or samples of m and n, can give. Below 1e-13 it is rough."""
    if n is None:
        return 2.0 ** (1 - min(m, 50))
    return 2 / math.comb(m + n, min(m, n, 25))


def _differences(x: Floats, y: Floats) -> Floats:
    """x - y without the float noise of its operands, which would break ties and hide zeros."""
    size = np.maximum(np.abs(x), np.abs(y))
    scale = 10.0 ** np.minimum(12 - np.ceil(np.log10(np.where(size > 0, size, 1))), 300)
    return without_noise(np.round((x - y) * scale) / scale)


def _doubled(ranks: Floats) -> Ints:
    """Twice each midrank, which is a whole number."""
    return np.rint(2 * ranks).astype(np.int64)


def _signs_by_sum(ranks: Ints) -> Floats:
    """The probability of each sum of the ranks that a fair coin keeps."""
    ways = np.zeros(ranks.sum() + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
        ways /= 2
    return ways


def _subsets_by_sum(ranks: Ints, size: int) -> Floats:
    """How many subsets of this size have each sum."""
    ways = np.zeros((size + 1, np.sort(ranks)[-size:].sum() + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] = ways[1:, rank:] + ways[:-1, :-rank]
    return np.asarray(ways[size])


def _tail(ways: Floats, centre: float, distance: float) -> float:
    """The share of the ways whose sum lies at least `distance` from `centre`."""
    far = np.abs(np.arange(ways.size) - centre) >= distance - 1e-9
    return min(float(ways[far].sum() / ways.sum()), 1.0)


def _normal_tail(distance: float, variance: float, continuity: bool) -> float:
    if variance == 0:
        return 1.0
    return normal_p(max(distance - 0.5 * continuity, 0) / math.sqrt(variance))


def pseudomedian(x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The Hodges-Lehmann (1963) centre of x - y, with the p of Wilcoxon's signed-rank test.

    It is the median of the averages of every two differences. Like the test, it drops equal pairs.
    """
    a, b = matched(x, y)
    differ = without_noise(a) != without_noise(b)
    a, b, n, method = a[differ], b[differ], int(differ.sum()), "hodges-lehmann"
    if n == 0:
        return Estimate(value=0.0, p=1.0, method=method, reason="the scores are equal throughout")
    p = signed_rank(a, b, exact=n < _EXACT_BELOW).p
    gaps = without_noise(a - b)
    averages = np.sort(np.add.outer(gaps, gaps)[np.triu_indices(n)]) / 2
    value, outside = float(np.median(averages)), _averages_outside(n, level)
    if outside < 0:
        reason = "too few scores differ for an interval at this level"
        return Estimate(value=value, p=p, method=method, reason=reason)
    # Turn the estimate positive, so that only the lower limit can be near zero.
    sign = math.copysign(1.0, value)
    averages = averages if sign > 0 else -averages[::-1]
    low, high = float(averages[outside]), float(averages[-1 - outside])
    # Equal differences shift the test's critical value a little, and the limit must follow it.
    resolved = p < 1 - level and value != 0
    low = max(low, float(averages[averages > 0][0])) if resolved else min(low, 0.0)
    return Estimate(value=value, ci=(low, high) if sign > 0 else (-high, -low), p=p, method=method)


@cache
def _averages_outside(n: int, level: float) -> int:
    """The largest signed-rank sum that rejects: so many averages lie beyond each limit."""
    if n >= _EXACT_BELOW:
        sd = math.sqrt(n * (n + 1) * (2 * n + 1) / 24)
        return math.ceil(n * (n + 1) / 4 - z_critical(level) * sd - 0.5) - 1
    chances = _signs_by_sum(np.arange(1, n + 1))
    return int((2 * chances.cumsum() < 1 - level).sum()) - 1


@dataclass(frozen=True)
class Friedman:
    """Whether k systems differ in rank over n tasks."""

    mean_ranks: tuple[float, ...]
    """Rank 1 is the highest score."""
    chi2: float
    """Corrected for ties, with k - 1 df."""
    p: float
    kendalls_w: float
    """How far the tasks agree on the order, from 0 to 1."""
    iman_davenport_f: float | None
    """With k - 1 and (k - 1)(n - 1) df. None where all tasks agree, which makes it infinite."""
    iman_davenport_p: float | None


def task_ranks(scores: ArrayLike) -> Floats:
    """Each system's rank in each row of a tasks × systems matrix. Rank 1 is the highest score."""
    return np.array([midranks(-row) for row in without_noise(scores)])


def friedman_test(scores: ArrayLike) -> Friedman:
    """Friedman's test that systems have one mean rank over tasks (Demšar 2006).

    Args:
        scores: A row for each task and a column for each system. Rank 1 is the highest score.

    Returns:
        A Friedman: `mean_ranks`, `chi2`, `p`, `kendalls_w`, and Iman and Davenport's F form of the
        test as `iman_davenport_f` and `iman_davenport_p`.

    Examples:
        >>> test = friedman_test([[3, 5, 6], [4, 7, 6], [2, 5, 8], [5, 7, 9]])
        >>> test.mean_ranks, test.p
        ((3.0, 1.75, 1.25), 0.0387...)
    """
    ranks = task_ranks(numbers(scores, "scores", least=2, ndim=2))
    n, k = ranks.shape
    means = ranks.mean(axis=0)
    between = n * float(((means - (k + 1) / 2) ** 2).sum())
    within = float(((ranks - means) ** 2).sum())
    w = between / (between + within) if between else 0.0
    chi2 = n * (k - 1) * w
    f = (n - 1) * between / within if within else None if between else 0.0
    f_p = None if f is None else f_sf(f, k - 1, (k - 1) * (n - 1))
    return Friedman(tuple(means.tolist()), chi2, chi2_sf(chi2, k - 1), w, f, f_p)


def mean_rank(ranks: ArrayLike, n_systems: int, *, level: float = 0.95) -> Estimate:
    """One system's mean rank over a sample of tasks, with limits between 1 and `n_systems`.

    Wilson's form keeps a width for a system that came first on every task.
    """
    every, steps = numbers(ranks, "ranks", least=2), n_systems - 1
    shares = (every - 1) / steps
    spread = Spread(mean_term(shares))
    estimate = wilson_form(
        float(shares.mean()), spread, level=level, method="bounded-rank", units=len(every)
    ).scaled(steps)
    ci = estimate.ci and (estimate.ci[0] + 1, estimate.ci[1] + 1)
    return replace(estimate, value=float(every.mean()), ci=ci)


def critical_difference(n_systems: int, n_tasks: int, *, alpha: float = 0.05) -> float:
    """Nemenyi's threshold for a gap between two mean ranks (Demšar 2006).

    Args:
        n_systems: The number of systems that were ranked.
        n_tasks: The number of tasks that they were ranked on.
        alpha: The significance level, over all pairs of systems.

    Returns:
        The gap beyond which two mean ranks differ.

    Examples:
        >>> critical_difference(4, 14)
        1.25...
    """
    se, alpha = _rank_se(n_systems, n_tasks), probability(alpha, "alpha")
    return se * _critical_range(n_systems, alpha)


@cache
def elimination_cut(n_systems: int, *, alpha: float = 0.05) -> float:
    """The p value below which a pair's gap exceeds what the range of so many systems allows."""
    if n_systems <= 2:
        return alpha
    return float(2 * special.ndtr(-_critical_range(n_systems, alpha) / math.sqrt(2)))


def nemenyi_p(gap: float, n_systems: int, n_tasks: int) -> float:
    """Nemenyi's test of a gap between two mean ranks (Demšar 2006).

    Args:
        gap: One mean rank minus the other.
        n_systems: The number of systems that were ranked.
        n_tasks: The number of tasks that they were ranked on.

    Returns:
        The p value, which already allows for all pairs of systems.

    Examples:
        >>> nemenyi_p(1.5, 4, 14)
        0.0113...
    """
    return _range_sf(abs(finite(gap, "gap")) / _rank_se(n_systems, n_tasks), n_systems)


def _rank_se(n_systems: int, n_tasks: int) -> float:
    k, n = whole(n_systems, "n_systems", least=2), whole(n_tasks, "n_tasks", least=1)
    return math.sqrt(k * (k + 1) / (12 * n))


def _critical_range(k: int, alpha: float) -> float:
    return find_root(lambda q: _range_sf(q, k) - alpha, 0.0, 40.0)


def _range_sf(q: float, k: int) -> float:
    """P(the range of k standard normals > q), in a form that keeps its digits in the tail."""
    if q == 0:
        return 1.0
    top = special.ndtr(_GRID)
    with np.errstate(divide="ignore"):
        some_far_below = -np.expm1((k - 1) * np.log1p(-special.ndtr(_GRID - q) / top))
    density = k * np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi) * top ** (k - 1)
    return min(float(np.trapezoid(density * some_far_below, _GRID)), 1.0)
