"""The normal distribution, from the standard library, for code that must not load numpy."""

from __future__ import annotations

import math
from statistics import NormalDist

from truedigits.stats.arguments import probability

SMALLEST_P = 1e-300
"""A p value never underflows to 0."""

_STANDARD = NormalDist()


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def normal_quantile(q: float) -> float:
    return _STANDARD.inv_cdf(q)


def z_critical(level: float) -> float:
    """The multiplier of a two-sided interval: 1.960 at 95%."""
    return -normal_quantile((1 - probability(level, "level")) / 2)


def normal_p(z: float) -> float:
    """The two-sided p value of a z statistic."""
    return 2 * normal_cdf(-abs(z))
