"""Tails, quantiles and noncentrality limits, without `scipy.stats`, which is slow to import."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from truedigits.model.estimate import Interval
from truedigits.stats.roots import find_root

_SLOW_NCP = 300
"""Beyond this, scipy's series takes milliseconds."""
_NODES = np.linspace(-8.5, 8.5, 341)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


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
    return min(max(cdf, 0.0), 1.0) if math.isfinite(cdf) else _integrated_cdf(t, df, ncp)


def _integrated_cdf(t: float, df: float, ncp: float) -> float:
    """T = (Z + ncp) / S. Average the cdf of the wider of Z and t S over the narrower."""
    if t < 0:
        return 1 - _integrated_cdf(-t, df, -ncp)
    if t * t > 2 * df:
        return float(_WEIGHTS @ special.chdtrc(df, df * (np.maximum(_NODES + ncp, 0) / t) ** 2))
    s = np.sqrt(special.chdtri(df, special.ndtr(_NODES)) / df)
    return float(_WEIGHTS @ special.ndtr(t * s - ncp))


_SERIES_ENDS = 1e5
"""Beyond this noncentrality scipy's series are slow, and Patnaik's (1949) form is as good."""


def f_noncentrality(f: float, df1: float, df2: float | None, level: float) -> Interval:
    """Limits for the noncentrality behind F. Without `df2`, F is chi-square over its `df1`.

    Inverted as it stands, a very small F gives [0, 0], which would claim that there is exactly no
    effect. So the upper limit is never taken from an F below its null quantile at 2 alpha.
    """
    tail = (1 - level) / 2
    q = min(4 * tail, 0.5)
    least = chi2_quantile(q, df1) / df1 if df2 is None else f_quantile(q, df1, df2)
    return _limit(f, df1, df2, 1 - tail), _limit(max(f, least), df1, df2, tail)


def _limit(f: float, df1: float, df2: float | None, below: float) -> float:
    if _cdf(f, df1, df2, 0.0) <= below:
        return 0.0
    high = 2 * f * df1 + 10
    while _cdf(f, df1, df2, high) > below:
        high *= 2
    return find_root(lambda ncp: _cdf(f, df1, df2, ncp) - below, 0.0, high, xtol=1e-11)


def _cdf(f: float, df1: float, df2: float | None, ncp: float) -> float:
    if 0 < ncp < _SERIES_ENDS:
        exact = (
            special.chndtr(f * df1, df1, ncp) if df2 is None else special.ncfdtr(df1, df2, ncp, f)
        )
        if math.isfinite(exact):
            return float(exact)
    df, central = (df1 + ncp) ** 2 / (df1 + 2 * ncp), f * df1 / (df1 + ncp)
    return float(special.chdtr(df, central * df)) if df2 is None else 1 - f_sf(central, df, df2)
