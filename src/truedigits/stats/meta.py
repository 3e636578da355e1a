"""Meta-analysis: one summary of effects that were measured on several tasks."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from truedigits.model.estimate import Estimate, Interval
from truedigits.model.variance import TASKS
from truedigits.stats.arrays import Floats, matched
from truedigits.stats.distributions import chi2_sf, t_critical
from truedigits.stats.means import mean_t
from truedigits.stats.roots import find_root
from truedigits.stats.spread import ItemNoise, Spread, symmetric

Pooling = Literal["unweighted", "reml", "dl", "fixed"]
PooledTest = Literal["truncated", "hartung-knapp", "z"]


@dataclass(frozen=True)
class MetaAnalysis:
    """The mean effect over tasks, and how much the tasks differ."""

    pooled: Estimate
    """The mean effect, with its p against 0."""
    tau2: float
    """The variance of the true effects between tasks."""
    i2: float
    """The share of the observed variance that is between tasks, from 0 to 1."""
    q: float
    p_q: float
    """Cochran's test of one common effect."""
    prediction: Interval | None
    """Where the effect on a new task is expected. It needs three tasks."""


def meta_analysis(
    effects: ArrayLike,
    variances: ArrayLike,
    *,
    pooling: Pooling = "unweighted",
    test: PooledTest = "truncated",
    level: float = 0.95,
) -> MetaAnalysis:
    """Pool an effect that was measured on each of several tasks.

    Args:
        effects: Each task's effect. There must be at least 2.
        variances: The sampling variance of each.
        pooling: `unweighted` is Student's t over tasks, which needs no trust in the variances.
            `reml` and `dl` (DerSimonian and Laird 1986) weight by precision. `fixed` does too, and
            assumes one common effect.
        test: For `reml` and `dl`: `hartung-knapp` (2001); `truncated`, which is the same but cannot
            shrink the standard error; or `z`.
        level: The confidence level.

    Returns:
        A MetaAnalysis: the Estimate `pooled`, `tau2`, `i2`, Cochran's `q` and `p_q`, and the
        `prediction` interval for a new task.

    Examples:
        >>> meta = meta_analysis([0.1, 0.5, 0.9, 0.3], [0.02, 0.03, 0.05, 0.01], pooling="dl")
        >>> meta.pooled.value, meta.tau2
        (0.407..., 0.0532...)
    """
    y, v = matched(effects, variances, least=2)
    if (v <= 0).any():
        raise ValueError("variances must be above 0")
    if pooling not in _TAU2 or test not in get_args(PooledTest):
        raise ValueError(f"unknown pooling {pooling!r} or test {test!r}")
    k, tau2, q = len(y), _TAU2[pooling](y, v), _weighted_squares(y, v)
    if pooling == "unweighted":
        pooled, typical = mean_t(y, level=level, null=0), float(v.mean())
        # The spread of the observed effects: tau2 is too often 0 by chance to be relied on here.
        reach = t_critical(level, k - 1) * math.sqrt(float(y.var(ddof=1)) * (1 + 1 / k))
    else:
        pooled = _weighted(y, v + tau2, "z" if pooling == "fixed" else test, level)
        typical = (k - 1) / _weight_spread(v)
        reach = t_critical(level, max(k - 2, 1)) * math.sqrt(tau2 + (pooled.se or 0.0) ** 2)
    centre = pooled.value or 0.0
    return MetaAnalysis(
        pooled=replace(pooled, method=f"meta-{pooling}", varies=(TASKS.plural,), n_tasks=k),
        tau2=tau2,
        i2=tau2 / (tau2 + typical),
        q=q,
        p_q=chi2_sf(q, k - 1),
        prediction=(centre - reach, centre + reach) if k > 2 and reach else None,
    )


def _weighted(y: Floats, v: Floats, test: PooledTest, level: float) -> Estimate:
    variance, df = 1 / float((1 / v).sum()), math.inf
    if test != "z":
        df = len(y) - 1
        variance *= max(_weighted_squares(y, v) / df, 1.0 if test == "truncated" else 0.0)
    spread = Spread(items=ItemNoise.of(variance, df))
    mean = float(np.average(y, weights=1 / v))
    return symmetric(mean, spread, level=level, method=test, null=0)


def _weighted_squares(y: Floats, v: Floats) -> float:
    return float(((y - np.average(y, weights=1 / v)) ** 2 / v).sum())


def _weight_spread(v: Floats) -> float:
    w = 1 / v
    return float(w.sum() - (w * w).sum() / w.sum())


def _unweighted_tau2(y: Floats, v: Floats) -> float:
    """Hedges (1983): the observed variance less what sampling explains."""
    return max(float(y.var(ddof=1) - v.mean()), 0.0)


def _dersimonian_laird_tau2(y: Floats, v: Floats) -> float:
    return max((_weighted_squares(y, v) - len(y) + 1) / _weight_spread(v), 0.0)


def _reml_tau2(y: Floats, v: Floats) -> float:
    def slope(tau2: float) -> float:
        residuals = (y - np.average(y, weights=1 / (v + tau2))) / (v + tau2)
        return float((residuals**2).sum()) - _weight_spread(v + tau2)

    if slope(0.0) <= 0:
        return 0.0
    high = float(y.var(ddof=1))
    while slope(high) > 0:
        high *= 2
    return find_root(slope, 0.0, high)


_TAU2: dict[str, Callable[[Floats, Floats], float]] = {
    "unweighted": _unweighted_tau2,
    "reml": _reml_tau2,
    "dl": _dersimonian_laird_tau2,
    "fixed": lambda y, v: 0.0,
}
