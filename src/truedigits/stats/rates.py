"""Rates within a group of items, such as its false positive rate, and gaps between groups."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from truedigits.model.estimate import Estimate
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.crossed import cluster_codes, count_units, item_noise, residual_variance
from truedigits.stats.normal import z_critical
from truedigits.stats.proportions import miettinen_nurminen, wilson
from truedigits.stats.spread import Spread, mean_term, summed, symmetric


@dataclass(frozen=True)
class Rate:
    """A share, and the number of independent trials that would be as precise."""

    value: float
    size: int
    effective: bool = False
    """Runs, samples or clusters stand behind it, so `size` is no plain count."""

    @classmethod
    def of(cls, hits: Floats, trials: Floats, clusters: Ints | None, *, level: float) -> Rate:
        """From runs × items, with at least one trial.

        Runs and clusters shrink the size by their design effect, and again by the ratio of the
        normal quantile to theirs (Korn and Graubard 1998). It never exceeds one run's trials.
        """
        value, size = float(hits.sum() / trials.sum()), float(trials.sum()) / len(trials)
        if len(trials) == 1 and clusters is None and not (hits % 1).any() and size % 1 == 0:
            return cls(value, int(size))
        used = trials.any(axis=0)
        ids = None if clusters is None else cluster_codes(clusters[used], int(used.sum()))
        influence = (hits - value * trials)[:, used] / trials[:, used].mean()
        spread = _spread(influence, ids)
        if spread is None or not 0 < value < 1 or spread.variance == 0:
            size = min(size, count_units(int(used.sum()), ids))
        else:
            margin = spread.half_width(1 - level) / z_critical(level)
            size = min(size, value * (1 - value) / margin**2)
        return cls(value, max(int(size), 1), effective=True)

    def estimate(self, *, level: float) -> Estimate:
        estimate = wilson(self.value * self.size, self.size, level=level)
        return replace(estimate, value=self.value, method=_method(estimate, self))

    def minus(self, other: Rate, *, level: float) -> Estimate:
        """The gap to a separate group, with its score interval and test."""
        counts = self.value * self.size, self.size, other.value * other.size, other.size
        estimate = miettinen_nurminen(*counts, level=level)
        return replace(estimate, method=_method(estimate, self, other))

    def standardized(self, other: Rate, *, level: float) -> Estimate:
        """Cohen's h, with limits that combine the two Wilson intervals (Zou and Donner 2008).

        The usual h ± z √(1/n + 1/m) fails in the small groups where h is most wanted.
        """
        (a, a_down, a_up), (b, b_down, b_up) = (_angles(rate, level) for rate in (self, other))
        ci = a - b - math.hypot(a_down, b_up), a - b + math.hypot(a_up, b_down)
        return Estimate(value=a - b, ci=ci, method="combined-wilson")


@dataclass(frozen=True)
class Surplus:
    """The mean of outcome minus predicted probability: calibration in the large."""

    value: float
    sd: float
    spread: Spread | None
    """None for a single item or cluster."""

    @classmethod
    def of(cls, residuals: Floats, clusters: Ints | None) -> Surplus:
        """From runs × items."""
        ids = None if clusters is None else cluster_codes(clusters, residuals.shape[1])
        spread = _spread(residuals, ids)
        if spread and spread.items:
            # A small group may hold no surprising outcome at all, and so seem not to vary.
            guard = 2 / count_units(residuals.shape[1], ids) ** 2
            spread = replace(spread, items=replace(spread.items, guard=guard))
        return cls(float(residuals.mean()), float(residuals.std()), spread)

    def estimate(self, *, level: float) -> Estimate:
        return _residual_mean(self.value, self.spread, level, most=1.0)

    def minus(self, other: Surplus, *, level: float) -> Estimate:
        a, b = self.spread, other.spread
        both = None
        if a and a.items and b and b.items:
            both = Spread(a.runs + b.runs, summed([a.items, b.items]))
        return _residual_mean(self.value - other.value, both, level, most=2.0)

    def standardized(self, other: Surplus, *, level: float) -> Estimate:
        """The gap and its limits in SDs of the other group's residuals, as in Glass's delta."""
        if other.sd < 1e-9:
            return Estimate(value=None, method="scaled-difference", reason="the scores do not vary")
        estimate = self.minus(other, level=level).scaled(1 / other.sd)
        return replace(estimate, method="scaled-difference")


def _spread(grid: Floats, clusters: Ints | None) -> Spread | None:
    if count_units(grid.shape[1], clusters) < 2:
        return None
    noise = item_noise(grid.mean(axis=0), residual_variance(grid, clusters), clusters)
    return Spread(mean_term(grid.mean(axis=1)), noise)


def _residual_mean(value: float, spread: Spread | None, level: float, most: float) -> Estimate:
    method = "guarded-t"
    if spread is None:
        return Estimate(value=value, method=method, reason="a group has one item or cluster")
    return symmetric(value, spread, level=level, method=method, null=0, within=(-most, most))


def _method(estimate: Estimate, *rates: Rate) -> str:
    return estimate.method + "-effective" * any(rate.effective for rate in rates)


def _angles(rate: Rate, level: float) -> tuple[float, float, float]:
    """The rate on the arcsine scale, and the distances down and up to its limits."""
    shares = (rate.value, *(rate.estimate(level=level).ci or ()))
    angle, low, high = (2 * math.asin(math.sqrt(share)) for share in shares)
    return angle, angle - low, high - angle
