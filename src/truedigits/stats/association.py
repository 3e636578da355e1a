"""How strongly two variables go together, and whether counts fit their planned shares."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from truedigits.model.estimate import Estimate
from truedigits.stats.arguments import probability
from truedigits.stats.arrays import NOISE, Floats, counts, matched
from truedigits.stats.distributions import chi2_sf, f_noncentrality, t_p
from truedigits.stats.normal import z_critical


def pearson_r(x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> Estimate:
    """Pearson's correlation, with Fisher's (1921) z interval.

    Args:
        x: One variable, with at least 3 values. An interval needs 4.
        y: The other, in the same order.
        level: The confidence level.

    Returns:
        An Estimate, with the p of the t test against 0.

    Examples:
        >>> r = pearson_r([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 7, 8])
        >>> r.value, r.ci, r.p
        (0.901..., (0.334..., 0.989...), 0.0140...)
    """
    a, b = matched(x, y, least=3)
    if any(each.std() <= NOISE * np.abs(each).max() for each in (a, b)):
        return Estimate(value=None, method="fisher-z", reason="a variable does not vary")
    return correlation_of(float(np.corrcoef(a, b)[0, 1]), len(a), level=level)


def correlation_of(r: float, n: int, *, level: float = 0.95) -> Estimate:
    """Pearson's r with Fisher's interval and the t test, from its value and its number of pairs."""
    z = z_critical(level)
    if 1 - abs(r) <= NOISE:
        reason = "the points lie on a line"
        return Estimate(value=math.copysign(1, r), df=n - 2, method="fisher-z", reason=reason)
    p = t_p(r * math.sqrt((n - 2) / (1 - r * r)), n - 2)
    if n < 4:
        reason = "an interval needs at least 4 pairs"
        return Estimate(value=r, p=p, df=n - 2, method="fisher-z", reason=reason)
    middle, half = math.atanh(r), z / math.sqrt(n - 3)
    ci = math.tanh(middle - half), math.tanh(middle + half)
    return Estimate(value=r, ci=ci, p=p, df=n - 2, method="fisher-z")


def variance_inflation(x: Floats, y: Floats) -> float:
    """The variance of r in these data, over what Fisher's interval takes it to be."""
    a, b = ((each - each.mean()) / each.std() for each in (x, y))
    r = float((a * b).mean())
    pull = a * b - r * (a * a + b * b) / 2
    return float((pull**2).mean()) / (1 - r * r) ** 2 if 1 - abs(r) > NOISE else 1.0


def r_squared(x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The share of variance that a straight line explains.

    Args:
        x: One variable, with at least 3 values. An interval needs 4.
        y: The other, in the same order.
        level: The confidence level.

    Returns:
        An Estimate, whose interval holds the square of every r in that of `pearson_r`.

    Examples:
        >>> r2 = r_squared([1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 7, 8])
        >>> r2.value, r2.ci
        (0.812..., (0.112..., 0.978...))
    """
    return squared(pearson_r(x, y, level=level))


def squared(r: Estimate) -> Estimate:
    """r² from r, with limits that hold the square of every r within its own."""
    if r.value is None or r.ci is None:
        return replace(r, value=r.value and r.value**2)
    low, high = sorted(limit**2 for limit in r.ci)
    return replace(r, value=r.value**2, ci=(0.0 if r.ci[0] <= 0 <= r.ci[1] else low, high))


def cramers_v(table: ArrayLike, *, level: float = 0.95, corrected: bool = False) -> Estimate:
    """Cramér's (1946) V: how strongly the rows and columns of a table of counts go together.

    Args:
        table: The counts, with at least 2 rows and 2 columns. Empty ones are left out.
        level: The confidence level.
        corrected: Whether to remove the estimate's upward bias (Bergsma 2013).

    Returns:
        An Estimate, with the p of Pearson's chi-square test. The interval inverts the noncentral
        chi-square, and is widened where need be to hold the estimate.

    Examples:
        >>> v = cramers_v([[20, 10, 5], [10, 15, 15]])
        >>> v.value, v.p
        (0.347..., 0.0108...)
    """
    observed = counts(table)
    observed = observed[observed.any(1)][:, observed.any(0)]
    if min(observed.shape) < 2:
        return Estimate(value=None, method="noncentral-chi2", reason="a variable does not vary")
    (rows, columns), n = observed.shape, float(observed.sum())
    chi2, df, most = chi_square(observed), (rows - 1) * (columns - 1), min(rows, columns) - 1
    value = math.sqrt(chi2 / (n * most))
    if corrected and n > most + 1:
        value = math.sqrt(max(chi2 / n - df / (n - 1), 0) / (most - most * most / (n - 1)))
    limits = f_noncentrality(chi2 / df, df, None, probability(level, "level"))
    low, high = (math.sqrt(ncp / (n * most)) for ncp in limits)
    value = min(value, 1.0)
    ci = min(low, value), min(max(high, value), 1.0)
    return Estimate(value=value, ci=ci, df=df, p=chi2_sf(chi2, df), method="noncentral-chi2")


def expected_counts(observed: Floats) -> Floats:
    """The counts to expect if rows and columns are independent."""
    return np.asarray(np.outer(observed.sum(1), observed.sum(0)) / observed.sum())


def chi_square(observed: Floats) -> float:
    """Pearson's statistic, without Yates's correction."""
    expected = expected_counts(observed)
    return float(((observed - expected) ** 2 / expected).sum())


def fisher_exact_p(table: ArrayLike) -> float:
    """Fisher's exact test of a 2 × 2 table.

    Args:
        table: The counts, as two rows of two.

    Returns:
        The two-sided p value: the chance, given the margins, of a table no likelier than this one.

    Examples:
        >>> fisher_exact_p([[8, 2], [1, 5]])
        0.0349...
    """
    observed = counts(table)
    if observed.shape != (2, 2):
        raise ValueError(f"table must be 2 x 2, but has shape {observed.shape}")
    (first, second), left = observed.sum(1), observed[:, 0].sum()
    k = np.arange(max(left - second, 0), min(first, left) + 1)
    logs = -sum(special.gammaln(cell + 1) for cell in (k, first - k, left - k, second - left + k))
    weights = np.exp(logs - np.max(logs))
    own = weights[int(observed[0, 0] - k[0])]
    return float(weights[weights <= own * (1 + 1e-7)].sum() / weights.sum())


def sample_ratio(counts: ArrayLike, planned: ArrayLike) -> Estimate:
    """Pearson's chi-square of the counts against positive shares, which need not sum to 1."""
    observed, shares = matched(counts, planned, least=2)
    expected = observed.sum() * shares / shares.sum()
    chi2, df = float(((observed - expected) ** 2 / expected).sum()), len(observed) - 1
    return Estimate(value=chi2, df=df, p=chi2_sf(chi2, df), method="sample-ratio")
