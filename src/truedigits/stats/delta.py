"""The delta method, for metrics that are not a mean over items."""

from __future__ import annotations

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from truedigits.model.estimate import Estimate, Interval
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.distributions import chi2_quantile
from truedigits.stats.spread import Spread, symmetric, wilson_form

Form = Literal["plain", "wilson", "fisher", "log"]
"""The shape of an interval: symmetric, Wilson's, or symmetric after artanh or log."""

_METHOD = "delta"
_GROUPS = 100
"""The jackknife leaves out this many groups in turn, so that its cost does not grow with N."""
_FEW_EVENTS = 3.5
"""With no more hits or misses than this, a limit moves out to the Poisson one."""


class Statistic(ABC):
    """One run's metric as a function of how much each of its rows counts."""

    form: Form = "plain"
    undefined = "it cannot be computed from these rows"
    """Why `at` can be NaN."""
    usual_step = 0.5
    """The part of `resolution`, a worst case, that guards a difference. Chosen by simulation."""

    @abstractmethod
    def at(self, weights: Floats) -> Floats:
        """The metric under each row of a resamples × rows matrix; NaN where it is undefined."""

    @abstractmethod
    def gradient(self, weights: Floats) -> Floats:
        """How fast the metric changes with each row's weight: its empirical influence."""

    def value(self, weights: Floats) -> float:
        return float(self.at(weights[None, :])[0])

    def resolution(self, weights: Floats) -> float:
        """The share of the range by which one item of a kind not yet seen could move the metric."""
        return 0.0

    def bias(self, weights: Floats) -> float:
        """How far the metric may lie above its true value on average; below it, if negative."""
        return 0.0


class Function(Statistic):
    """`function(*columns)`. A row's weight says how often the function is given that row."""

    undefined = "the function returned NaN or infinity"

    def __init__(
        self, function: Callable[..., Any], columns: Sequence[NDArray[Any]], units: Ints
    ) -> None:
        """`units` gives each row's item or cluster, coded 0, 1, 2, ..."""
        self.function, self.columns, self.units = function, columns, units

    def at(self, weights: Floats) -> Floats:
        every = np.arange(len(self.units))
        return np.array([self._on(np.repeat(every, row.astype(np.intp))) for row in weights])

    def gradient(self, weights: Floats) -> Floats:
        """A grouped jackknife, spread over the rows so that the variance over units is kept."""
        count = int(self.units.max()) + 1
        group = np.arange(count) % _GROUPS
        rows = [np.flatnonzero(group[self.units] != g) for g in range(min(count, _GROUPS))]
        without = np.array([self._on(kept) for kept in rows])
        if not np.isfinite(without).any():
            return np.zeros(len(weights))
        change = np.nan_to_num(np.nanmean(without) - without) * (len(rows) - 1) / len(rows)
        by_unit = (change / np.sqrt(np.bincount(group)))[group]
        return np.asarray((by_unit / np.bincount(self.units))[self.units])

    def _on(self, rows: Ints) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                value = float(self.function(*(column[rows] for column in self.columns)))
        except Exception:  # It ran on the full data, so this resample lacks something it needs.
            return math.nan
        return value if math.isfinite(value) else math.nan


def tally(weights: Floats, codes: Ints, size: int) -> Floats:
    """Resamples × size: the total weight of the rows that have each code."""
    cells = codes + size * np.arange(len(weights))[:, None]
    sums = np.bincount(cells.ravel(), weights.ravel(), size * len(weights))
    return np.asarray(sums, float).reshape(-1, size)


def total(*factors: Floats) -> Floats:
    """The sum of the products along the last axis. BLAS adds in an order that varies by threads."""
    return np.asarray(np.einsum(",".join(["...i"] * len(factors)) + "->...", *factors))


def share(part: Floats, whole: Floats, otherwise: float = np.nan) -> Floats:
    """part / whole, or `otherwise` where the whole is 0."""
    out = np.full(np.broadcast(part, whole).shape, otherwise)
    return np.asarray(np.divide(part, whole, out=out, where=whole != 0))


def shaped(
    value: float, spread: Spread, form: Form, *, level: float, within: Interval, resolution: float
) -> Estimate:
    """Limits that lean away from the edge of the metric's range, as its estimates do."""
    if resolution and form in ("wilson", "fisher"):
        return _bounded(value, spread, level, within, resolution)
    plain = symmetric(value, spread, level=level, method=_METHOD, within=within)
    if plain.ci is None:
        return plain
    half = spread.half_width(1 - level)
    if form == "fisher" and abs(value) < 1:
        z, reach = math.atanh(value), half / (1 - value * value)
        return replace(plain, ci=(math.tanh(z - reach), math.tanh(z + reach)), df=None)
    if form == "log" and value > 0:
        factor = math.exp(half / value) if half < value else 1 + (math.e - 1) * half / value
        ci = max(value / factor, within[0]), min(value * factor, within[1])
        return replace(plain, ci=ci, df=None)
    return plain


def allowing_bias(estimate: Estimate, down: float, up: float, within: Interval) -> Estimate:
    """With limits that reach this much further down and up."""
    if estimate.ci is None or not (down or up):
        return estimate
    ci = max(estimate.ci[0] - down, within[0]), min(estimate.ci[1] + up, within[1])
    return replace(estimate, ci=ci, df=None)


def _bounded(
    value: float, spread: Spread, level: float, within: Interval, resolution: float
) -> Estimate:
    """Wilson's form on the range, with the Poisson edge fix where few items miss or hit."""
    start, width = within[0], within[1] - within[0]
    part, unit = min(max((value - start) / width, 0.0), 1.0), _narrowed(spread, width)
    estimate = wilson_form(part, unit, level=level, method=_METHOD, units=1 / resolution)
    low, high = estimate.ci or (0.0, 1.0)
    if 0 < part < 1 and unit.variance:
        size = part * (1 - part) / unit.variance
        low = min(low, _poisson_share(part, size, level))
        high = max(high, 1 - _poisson_share(1 - part, size, level))
    ci = min(start + width * low, value), max(start + width * high, value)
    return Estimate(value=value, ci=ci, se=math.sqrt(spread.variance), method=_METHOD)


def _poisson_share(part: float, size: float, level: float) -> float:
    events = part * size
    return chi2_quantile(1 - level, 2 * events) / (2 * size) if events <= _FEW_EVENTS else part


def _narrowed(spread: Spread, width: float) -> Spread:
    """The spread of the metric divided by `width`."""
    runs = tuple(replace(term, variance=term.variance / width**2) for term in spread.runs)
    return Spread(runs, spread.items and spread.items.times(width**-2))
