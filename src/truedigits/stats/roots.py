"""Limits and p values that are found by searching for a root."""

from __future__ import annotations

import math
from collections.abc import Callable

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
