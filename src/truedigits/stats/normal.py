"""The normal distribution, from the standard library alone."""

from __future__ import annotations

import math
from statistics import NormalDist

SMALLEST_P = 1e-300
"""A p value never underflows to 0."""

_STANDARD = NormalDist()


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def normal_quantile(q: float) -> float:
    return _STANDARD.inv_cdf(q)


def z_critical(level: float) -> float:
    """The multiplier of a two-sided interval: 1.960 at 95%."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, but is {level}")
    return -normal_quantile((1 - level) / 2)


def normal_p(z: float) -> float:
    """The two-sided p value of a z statistic."""
    return 2 * normal_cdf(-abs(z))
