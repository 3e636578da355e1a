"""The delta method: a computed metric as a grid of pseudo-values, and its default intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from truedigits.inference.computed import CellRows
from truedigits.inference.means import StatisticalTest
from truedigits.inference.observations import Average, Observations, described, observations_of
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate, Interval
from truedigits.stats.arrays import Floats, Ints, Mask
from truedigits.stats.delta import Form, Statistic, allowing_bias, shaped
from truedigits.stats.metrics import CalibrationError
from truedigits.stats.spread import ItemNoise


@dataclass(frozen=True)
class RunStatistic:
    """The metric of one run, as a function of how much each of its rows weighs."""

    statistic: Statistic
    items: Ints
    """Each row's item."""
    weights: Floats

    @cached_property
    def value(self) -> float:
        return self.statistic.value(self.weights)

    def at(self, counts: Floats) -> Floats:
        """For each row of resamples × items."""
        if len(self.items) > counts.shape[1]:  # Otherwise each item is one row, of weight 1.
            counts = counts.take(self.items, axis=1)
            counts *= self.weights
        return self.statistic.at(counts)

    def pseudo_values(self) -> Floats:
        """One number an item. Their mean is the metric, and varies as the metric does."""
        influence = np.bincount(self.items, self.weights * self.statistic.gradient(self.weights))
        return np.asarray(self.value + len(influence) * (influence - influence.mean()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Linearized(Observations):
    """Observations whose grid varies as the metric does, so that tests for means apply."""

    each_run: tuple[RunStatistic, ...]
    limits: Interval
    """The metric's range, after any normalising."""
    ends: Interval = (0.0, 1.0)
    """The values that map to 0 and 1."""

    @property
    def form(self) -> Form:
        forms = {run.statistic.form for run in self.each_run}
        return forms.pop() if len(forms) == 1 and self.ends == (0, 1) else "plain"

    @cached_property
    def resolution(self) -> float:
        """The share of the range by which one item, or one cluster, could move the metric."""
        shares = [run.statistic.resolution(run.weights) for run in self.each_run]
        share = math.fsum(shares) / len(shares)
        silent = self.spread.items is not None and self.spread.items.total == 0
        return max(share, 1 / self.n_clusters) if share and silent and self.n_clusters else share

    @cached_property
    def bias(self) -> float:
        """How far the value is likely to lie above the truth at most; below it, if negative."""
        total = math.fsum(run.statistic.bias(run.weights) for run in self.each_run)
        return 0.0 if self.grid is None else total / self.n_runs / (self.ends[1] - self.ends[0])

    @property
    def guarded_noise(self) -> ItemNoise | None:
        if not (self.spread.items and self.resolution):
            return self.spread.items
        width = self.limits[1] - self.limits[0]
        step = self.each_run[0].statistic.usual_step * self.resolution * width
        return replace(self.spread.items, guard=step * step)

    def of_runs(self, kept: Mask) -> Observations:
        own = replace(self, each_run=tuple(compress(self.each_run, kept)))
        return Observations.of_runs(own, kept)

    def at(self, counts: Floats) -> Floats:
        """The mean over the runs, for each row of resamples × items."""
        return normalized(np.mean([run.at(counts) for run in self.each_run], axis=0), self.ends)


def normalized(values: Floats, ends: Interval | None) -> Floats:
    return (values - ends[0]) / (ends[1] - ends[0]) if ends else values


def runs_of(
    cell: CellRows, statistics: list[Statistic], *, pooled: bool
) -> tuple[RunStatistic, ...]:
    """Unless rows are `pooled`, an item's samples share one vote."""
    runs, items = cell.runs.positions()
    weights = np.ones(len(items)) if pooled else 1 / cell.runs.counts[runs, items]
    return tuple(
        RunStatistic(statistic, items[rows], weights[rows])
        for statistic, rows in zip(statistics, cell.by_run(), strict=True)
    )


def linearized(cell: CellRows, runs: tuple[RunStatistic, ...], ends: Interval | None) -> Linearized:
    grid = normalized(np.array([run.pseudo_values() for run in runs]), ends)
    plain = observations_of(cell.runs, cell.key, bounded=False, grid=grid)
    computation = cell.metric.computation
    assert computation
    low = -math.inf if computation.low is None else computation.low
    high = math.inf if computation.high is None else computation.high
    limits = sorted(normalized(np.array([low, high]), ends).tolist())
    exact = normalized(np.array([run.value for run in runs]), ends)
    within = limits[0], limits[1]
    plain = replace(plain, runs=exact, linearized=True, stderr=None, within=within)
    return Linearized(
        **plain.field_values(),
        each_run=runs,
        limits=within,
        ends=ends or (0.0, 1.0),
    )


@dataclass(frozen=True)
class DeltaTest(StatisticalTest):
    """Shapes an interval at the edges of the metric's range, and allows for the metric's bias."""

    fallback: StatisticalTest
    """For observations that are plain means."""

    def estimate(self, cell: Observations, level: float) -> Estimate:
        parts = _linearized_parts(cell)
        if not parts or not (cell.spread.items and cell.has_uncertainty):
            return self.fallback.estimate(cell, level)
        forms, spread = {part.form for part, _ in parts}, cell.spread
        form = forms.pop() if len(forms) == 1 else "plain"
        if isinstance(cell, Average):
            form = form if form == "wilson" and len(parts) == len(cell.leaves) else "plain"
        elif form == "plain":
            spread = replace(spread, items=cell.guarded_noise)
        share = _resolution(cell)
        found = shaped(cell.value, spread, form, level=level, within=cell.within, resolution=share)
        found = allowing_bias(found, *_bias(cell), cell.within)
        return described(replace(found, method=_method(cell)), cell)

    def difference(self, pair: Pair, level: float) -> Estimate:
        found = self.fallback.difference(pair, level)
        if not (_linearized_parts(pair.a) and pair.spread.items and found.ci):
            return found
        (a_down, a_up), (b_down, b_up) = _bias(pair.a), _bias(pair.b)
        if any(sides := (a_down + b_up, a_up + b_down)):
            distance = max(pair.value - sides[0], -pair.value - sides[1], 0.0)
            found = replace(allowing_bias(found, *sides, pair.within), p=pair.spread.p(distance))
        return replace(found, method=_method(pair.a, pair.b))


def is_calibration(cell: Observations) -> bool:
    """Its bias is as large as its noise at any N, which resampling cannot allow for."""
    runs = (part.each_run[0] for part, _ in _linearized_parts(cell))
    return any(isinstance(run.statistic, CalibrationError) for run in runs)


def _linearized_parts(cell: Observations) -> list[tuple[Linearized, float]]:
    """The cell itself, or those behind an average, with their weights."""
    return [(leaf, weight) for leaf, weight in cell.leaves if isinstance(leaf, Linearized)]


def _resolution(cell: Observations) -> float:
    """An item that all parts share moves them all, where separate items seldom act together."""
    if not isinstance(cell, Average):
        return cell.resolution if isinstance(cell, Linearized) else 0.0
    shares = [w * _resolution(part) for w, part in zip(cell.weights, cell.parts, strict=True)]
    return math.fsum(shares) if cell.guards_as_one else math.hypot(*shares)


def _bias(cell: Observations) -> tuple[float, float]:
    """How far below and how far above the value the truth may lie."""
    bias = math.fsum(weight * part.bias for part, weight in _linearized_parts(cell))
    return max(bias, 0.0), max(-bias, 0.0)


def _method(*cells: Observations) -> str:
    return "delta-two-term" if any(cell.n_runs > 1 for cell in cells) else "delta"
