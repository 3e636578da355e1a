"""Tails, quantiles and noncentrality limits, without `scipy.stats`, which is slow to import.

The noncentralities of t and F are found by search: scipy's `nctdtrinc` and `ncfdtrinc` are often
wrong in the fifth digit, and in the tails in the second.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from scipy import special

from truedigits.model.estimate import Interval
from truedigits.stats.normal import z_critical
from truedigits.stats.roots import find_root

_SLOW_NCP = 300
"""Beyond this noncentrality, scipy's series for t takes milliseconds."""
_SERIES_ENDS = 1e5
"""Beyond this one, its series for F are slow, and Patnaik's (1949) form is as good."""

_NODES = np.linspace(-8.5, 8.5, 341)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()
"""A grid and its weights, for averages over a standard normal."""


def t_cdf(t: float, df: float) -> float:
    return float(special.stdtr(df, t))


def t_quantile(q: float, df: float) -> float:
    return float(special.stdtrit(df, q))


def t_critical(level: float, df: float) -> float:
    """The multiplier of a two-sided interval: 2.776 at 95% with 4 df."""
    return -t_quantile((1 - level) / 2, df)


def t_df(level: float, critical: float) -> float:
    """The degrees of freedom at which `t_critical` has this value."""
    return float(special.stdtridf((1 - level) / 2, -critical))


def t_p(t: float, df: float) -> float:
    """The two-sided p value of a t statistic."""
    return 2 * t_cdf(-abs(t), df)


def chi2_sf(x: float, df: float) -> float:
    return float(special.chdtrc(df, x))


def chi2_quantile(q: float, df: float) -> float:
    return 2 * float(special.gammaincinv(df / 2, q))


def f_sf(f: float, df1: float, df2: float) -> float:
    return float(special.fdtrc(df1, df2, f))


def f_quantile(q: float, df1: float, df2: float) -> float:
    return float(special.fdtri(df1, df2, q))


def noncentral_t_cdf(t: float, df: float, ncp: float) -> float:
    """P(T <= t) for a noncentral t. Never NaN, which scipy returns in the far tails."""
    cdf = float(special.nctdtr(df, ncp, t)) if abs(ncp) <= _SLOW_NCP else math.nan
    return min(max(cdf, 0.0), 1.0) if math.isfinite(cdf) else _integrated_t_cdf(t, df, ncp)


def _integrated_t_cdf(t: float, df: float, ncp: float) -> float:
    """T = (Z + ncp) / S. Average the cdf of the wider of Z and t S over the narrower."""
    if t < 0:
        return 1 - _integrated_t_cdf(-t, df, -ncp)
    if t * t > 2 * df:
        return float(_WEIGHTS @ special.chdtrc(df, df * (np.maximum(_NODES + ncp, 0) / t) ** 2))
    s = np.sqrt(special.chdtri(df, special.ndtr(_NODES)) / df)
    return float(_WEIGHTS @ special.ndtr(t * s - ncp))


@lru_cache(maxsize=64)  # d and g ask for the same limits
def t_noncentrality(t: float, df: float, level: float) -> Interval:
    """The noncentralities under which `t` lies on the edge of either tail."""
    return _t_lower_limit(t, df, level), -_t_lower_limit(-t, df, level)


def _t_lower_limit(t: float, df: float, level: float) -> float:
    z = z_critical(level)

    def excess(ncp: float) -> float:
        """On the scale of z, where it is nearly a straight line and few steps are needed."""
        return -z - float(special.ndtri(noncentral_t_cdf(-t, df, -ncp)))

    # The limit is a quantile of Z + t S, which is nearly normal unless df is small.
    spread = math.sqrt(1 + t * t / (2 * df))
    guess = t * (1 - 1 / (4 * df)) - z * spread
    reach = spread / math.sqrt(df)
    while excess(guess - reach) < 0 or excess(guess + reach) > 0:
        reach *= 2
    return find_root(excess, guess - reach, guess + reach, xtol=1e-12 * spread)


def f_noncentrality(f: float, df1: float, df2: float | None, level: float) -> Interval:
    """Limits for the noncentrality behind F. Without `df2`, F is chi-square over its `df1`.

    Inverted as it stands, a very small F gives [0, 0], which would claim that there is exactly no
    effect. So the upper limit is never taken from an F below its null quantile at 2 alpha.
    """
    tail = (1 - level) / 2
    q = min(4 * tail, 0.5)
    least = chi2_quantile(q, df1) / df1 if df2 is None else f_quantile(q, df1, df2)
    return _f_limit(f, df1, df2, 1 - tail), _f_limit(max(f, least), df1, df2, tail)


def _f_limit(f: float, df1: float, df2: float | None, below: float) -> float:
    """The noncentrality under which the share `below` of F lies below `f`; 0 if there is none."""
    if _noncentral_f_cdf(f, df1, df2, 0.0) <= below:
        return 0.0
    if df2 is None and f * df1 < _SERIES_ENDS / 2:
        return float(special.chndtrinc(f * df1, df1, below))
    high = 2 * f * df1 + 10
    while _noncentral_f_cdf(f, df1, df2, high) > below:
        high *= 2
    return find_root(lambda ncp: _noncentral_f_cdf(f, df1, df2, ncp) - below, 0.0, high, xtol=1e-13)


def _noncentral_f_cdf(f: float, df1: float, df2: float | None, ncp: float) -> float:
    if 0 < ncp < _SERIES_ENDS:
        exact = (
            special.chndtr(f * df1, df1, ncp) if df2 is None else special.ncfdtr(df1, df2, ncp, f)
        )
        if math.isfinite(exact):
            return float(exact)
    df, central = (df1 + ncp) ** 2 / (df1 + 2 * ncp), f * df1 / (df1 + ncp)
    return float(special.chdtr(df, central * df)) if df2 is None else 1 - f_sf(central, df, df2)
