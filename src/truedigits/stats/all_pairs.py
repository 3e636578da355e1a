"""The p values of all pairs of many systems at once.

These are `Spread.p` and `score_p` on arrays, since a large leaderboard has millions of pairs. Each
function gives one p for each pair, in the order of `pairs_of`. It is `NO_TEST` for a pair
that has no test, and NaN for one that must be tested by itself.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from truedigits.model.estimate import P_FLOOR
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.spread import ItemNoise, Spread, Term

NO_TEST = math.inf
"""It is below no threshold."""

_CANCELLED = 1e-6
"""A variance below this share of those that it was subtracted from has too few digits left."""
_CONSTANT = 1e-10
"""Paired differences that vary by less than this share of the scores may be float noise."""

_Variance = tuple[Floats, Floats]
"""For each pair, one part of its variance, and that part's degrees of freedom."""


@lru_cache(maxsize=1)
def pairs_of(n: int) -> Ints:
    """2 × pairs: the first and the second of each pair of n systems."""
    return np.array(np.triu_indices(n, 1))


def shares_p(successes: Floats, trials: Floats) -> Floats:
    """By the score test of two independent proportions."""
    (k_a, k_b), (n_a, n_b) = _sides(successes), _sides(trials)
    share = (k_a + k_b) / (n_a + n_b)
    variance = share * (1 - share) * (1 / n_a + 1 / n_b) * (n_a + n_b) / (n_a + n_b - 1)
    z = np.abs(k_a / n_a - k_b / n_b) / np.sqrt(np.where(variance > 0, variance, np.inf))
    return np.asarray(2 * special.ndtr(-z))


def means_p(values: Floats, spreads: Sequence[Spread], paired_runs: Floats | None = None) -> Floats:
    """For means with at most one run term each, whose item noise adds up and has no residual.

    `paired_runs` is systems × runs, where the runs are paired.
    """
    runs = _independent(spreads) if paired_runs is None else [_paired(paired_runs)]
    noises = [(n.total, n.df, n.guard) for s in spreads for n in [s.items or ItemNoise(0.0)]]
    totals, dfs, guards = map(_sides, np.array(noises).T)
    items = _pooled(totals, dfs)
    guard = guards.sum(axis=0), np.full(guards.shape[1], np.inf)
    p = _p(np.abs(np.subtract(*_sides(values))), [*runs, items, guard])
    # With fewer items than runs, `Spread.half_width` takes the items' quantile for the runs too.
    for variance, df in runs:
        p[(variance > 0) & (items[1] < df)] = np.nan
    return p


def _sides(values: Floats) -> Floats:
    """2 × pairs: the value of the first system of each pair, and that of the second."""
    return np.asarray(values.take(pairs_of(len(values))))


def _pooled(variances: Floats, dfs: Floats) -> _Variance:
    """The sum of the two sides, with Satterthwaite's degrees of freedom."""
    total = variances.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        df = 1 / ((variances / total) ** 2 / dfs).sum(axis=0)
    return total, np.where(total > 0, df, dfs.min(axis=0))


def _independent(spreads: Sequence[Spread]) -> list[_Variance]:
    """As in `Spread.terms`, only equally many runs share Welch's degrees of freedom."""
    terms = (spread.runs[0] if spread.runs else Term(0.0, math.inf, 1) for spread in spreads)
    variances, dfs, sizes = map(_sides, np.array([(t.variance, t.df, t.n) for t in terms]).T)
    alike, (total, df) = sizes[0] == sizes[1], _pooled(variances, dfs)
    return [
        (np.where(alike, total, variances[0]), np.where(alike, df, dfs[0])),
        (np.where(alike, 0.0, variances[1]), dfs[1]),
    ]


def _paired(runs: Floats) -> _Variance:
    n = runs.shape[1]
    covariance = np.cov(runs) / n
    apart = _sides(covariance.diagonal()).sum(axis=0)
    variance = apart - 2 * covariance[*pairs_of(len(runs))]
    least = np.maximum(_CANCELLED * apart, (_CONSTANT * np.abs(runs).max()) ** 2)
    return np.where(variance > least, variance, np.nan), np.full(len(variance), n - 1.0)


def _p(distance: Floats, parts: Sequence[_Variance]) -> Floats:
    """The alpha at which each interval reaches 0, where each part has its own t quantile."""
    parts = [part for part in parts if part[0].any()] or parts
    variances, dfs = np.array(parts).swapaxes(0, 1)
    total = variances.sum(axis=0)
    t = distance / np.sqrt(np.where(total > 0, total, np.nan))
    fewest = np.where(variances > 0, dfs, np.inf).min(axis=0)
    most = np.where(variances > 0, dfs, 0).max(axis=0)
    p = 2 * special.stdtr(fewest, -t)
    if (mixed := (fewest < most) & (t > 0)).any():
        bracket = p[mixed], 2 * special.stdtr(most[mixed], -t[mixed])
        p[mixed] = _inverted(variances[:, mixed] / distance[mixed] ** 2, dfs[:, mixed], bracket)
    return np.where(total == 0, NO_TEST, p)


def _inverted(variances: Floats, dfs: Floats, bracket: tuple[Floats, Floats]) -> Floats:
    """`p_by_inversion` for a distance of 1. It is NaN where the bracket misses the root."""
    from scipy.optimize import elementwise

    def excess(depth: Floats, pairs: Ints) -> Floats:
        own = pairs.astype(np.intp)  # The search may hand them on as floats.
        quantiles = special.stdtrit(dfs[:, own], np.exp(-depth * depth) / 2)
        reach = np.sqrt((quantiles**2 * variances[:, own]).sum(axis=0))
        return np.asarray(np.log1p(reach) - math.log(2))

    low, high = (np.sqrt(-np.log(np.maximum(p, P_FLOOR))) for p in bracket)
    found = elementwise.find_root(
        excess, (low, high), args=(np.arange(dfs.shape[1]),), tolerances={"xatol": 1e-11}
    )
    return np.where(found.success, np.exp(-(found.x**2)), np.nan)
