"""One proportion. Away from the ends, Wilson's interval loads no scipy, so `digits` is quick."""

from __future__ import annotations

import math

from truedigits.model.estimate import Estimate, Interval
from truedigits.stats.normal import z_critical


def wilson(k: float, n: int, *, level: float = 0.95, edge_fix: bool = True) -> Estimate:
    """k successes in n trials, with Wilson's (1927) score interval.

    Within three successes of either end it covers as little as 84%, so `edge_fix` moves that
    limit out to the Poisson one (Brown, Cai and DasGupta 2001). k need not be whole, since it
    may come from a rounded accuracy.
    """
    check_counts(k, n)
    low, high = wilson_limits(k / n, n, z_critical(level))
    if edge_fix:
        near = 2 if n <= 50 else 3
        if 1 <= (hits := round(k)) <= near:
            low = min(low, _poisson_limit(hits, 1 - level) / n)
        if 1 <= (misses := round(n - k)) <= near:
            high = max(high, 1 - _poisson_limit(misses, 1 - level) / n)
    return _share(k, n, (low, high), "wilson")


def clopper_pearson(k: float, n: int, *, level: float = 0.95) -> Estimate:
    """k successes in n trials, with the interval that never covers less than its level."""
    from scipy.special import betaincinv

    from truedigits.stats.arguments import probability

    check_counts(k, n)
    tail = (1 - probability(level, "level")) / 2
    low = float(betaincinv(k, n - k + 1, tail)) if k > 0 else 0.0
    high = float(betaincinv(k + 1, n - k, 1 - tail)) if k < n else 1.0
    return _share(k, n, (low, high), "clopper-pearson")


def wilson_limits(p: float, n: float, critical: float) -> Interval:
    """Every true share from which p lies within `critical` standard errors."""
    shrink = critical * critical / n
    middle = p + shrink / 2
    half = math.sqrt(shrink * p * (1 - p) + shrink * shrink / 4)
    low, high = (middle - half) / (1 + shrink), (middle + half) / (1 + shrink)
    return max(low, 0.0) if p > 0 else 0.0, min(high, 1.0) if p < 1 else 1.0


def check_counts(k: float, n: int) -> None:
    if not (n >= 1 and 0 <= k <= n):
        raise ValueError(f"expected between 0 and n successes in n >= 1 trials, not {k} in {n}")


def _poisson_limit(k: int, alpha: float) -> float:
    """The rate at which k or more events have probability alpha."""
    from scipy.special import gammaincinv

    return float(gammaincinv(k, alpha))


def _share(k: float, n: int, ci: Interval, method: str) -> Estimate:
    p = k / n
    se = math.sqrt(p * (1 - p) / n)
    return Estimate(value=p, ci=ci, se=se, method=method, varies=("items",), n_items=n)
