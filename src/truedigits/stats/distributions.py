"""Tails, quantiles and noncentrality limits, without `scipy.stats`, which is slow to import."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special

from truedigits.model.estimate import Interval

SMALLEST_P = 1e-300
"""A p value never underflows to 0."""
_DEEPEST = 1e-100
"""Inversion stops here, before quantiles with 1 df overflow when they are squared."""


def find_root(f: Callable[[float], float], low: float, high: float, *, xtol: float = 0.0) -> float:
    """The x between `low` and `high` where f changes sign, to 13 digits or within `xtol`.

    Chandrupatla (1997): inverse quadratic interpolation where that is safe, else bisection.
    f may be infinite at the ends.
    """
    a, b, fa, fb = low, high, f(low), f(high)
    if fa == 0 or fb == 0:
        return a if fa == 0 else b
    if (fa > 0) == (fb > 0):
        raise ValueError(f"no sign change between {low} and {high}")
    step = 0.5
    for _ in range(500):
        x = a + step * (b - a)
        fx = f(x)
        if (fx > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, fx
        best = a if abs(fa) < abs(fb) else b
        tolerance = 2e-14 * abs(best) + xtol
        if fa == 0 or abs(b - a) <= 2 * tolerance:
            break
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        step = 0.5
        if phi * phi < xi and (1 - phi) * (1 - phi) < 1 - xi:
            step = fa / (fb - fa) * fc / (fb - fc)
            step += (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        least = tolerance / abs(b - a)
        step = min(max(step, least), 1 - least)
    return best


def p_by_inversion(reach: Callable[[float], float], distance: float) -> float:
    """The alpha at which an interval just touches a null that lies `distance` from its estimate.

    `reach(alpha)` is how far the interval extends towards the null; it shrinks as alpha grows.
    It takes alpha rather than a level, since 1 - alpha cannot express a tiny p.
    """
    distance = abs(distance)
    if distance == 0 or reach(1.0) >= distance:
        return 1.0
    if reach(_DEEPEST) <= distance:
        return _DEEPEST

    # On these scales a normal interval is nearly a straight line, and few steps are needed.
    def excess(depth: float) -> float:
        return math.log1p(reach(math.exp(-depth * depth)) / distance) - math.log(2)

    return math.exp(-(find_root(excess, 0.0, math.sqrt(-math.log(_DEEPEST)), xtol=1e-11) ** 2))


def score_limit(value: float, variance: Callable[[float], float], z: float, end: float) -> float:
    """The hypothesis towards `end` that lies z of its own standard errors from `value`."""
    if value == end:
        return end

    def excess(hypothesis: float) -> float:
        if hypothesis == value:  # Inside by definition, also where the variance there is 0.
            return -1.0
        return abs(hypothesis - value) - z * math.sqrt(max(variance(hypothesis), 0.0))

    return find_root(excess, value, end, xtol=1e-15) if excess(end) > 0 else end


Floats = NDArray[np.float64]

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
