"""A computed metric as a grid of pseudo-values, on which the designs for means can work."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from truedigits.inference.computed import CellRows
from truedigits.inference.observations import Sample, sample_of
from truedigits.model.estimate import Interval
from truedigits.scores.coded import Floats, Ints
from truedigits.stats.delta import Form, Statistic
from truedigits.stats.spread import ItemNoise


@dataclass(frozen=True)
class Run:
    statistic: Statistic
    items: Ints
    """Each row's item."""
    weights: Floats

    @cached_property
    def value(self) -> float:
        return self.statistic.value(self.weights)

    def pseudo_values(self) -> Floats:
        """One number an item. Their mean is the metric, and varies as the metric does."""
        influence = np.bincount(self.items, self.weights * self.statistic.gradient(self.weights))
        return np.asarray(self.value + len(influence) * (influence - influence.mean()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Computed(Sample):
    each_run: tuple[Run, ...]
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
        return 0.0 if self.grid is None else total / self.n_seeds / (self.ends[1] - self.ends[0])

    @property
    def guarded_noise(self) -> ItemNoise | None:
        if not (self.spread.items and self.resolution):
            return self.spread.items
        width = self.limits[1] - self.limits[0]
        step = self.each_run[0].statistic.usual_step * self.resolution * width
        return replace(self.spread.items, guard=step * step)

    def at(self, counts: Floats) -> Floats:
        """The mean over the runs, for each row of resamples × items."""
        each = [run.statistic.at(counts[:, run.items] * run.weights) for run in self.each_run]
        return normalized(np.mean(each, axis=0), self.ends)


def normalized(values: Floats, ends: Interval | None) -> Floats:
    return (values - ends[0]) / (ends[1] - ends[0]) if ends else values


def runs_of(cell: CellRows, statistics: list[Statistic], *, pooled: bool) -> tuple[Run, ...]:
    """Unless rows are `pooled`, an item's samples share one vote."""
    seeds, items = cell.runs.positions()
    weights = np.ones(len(items)) if pooled else 1 / cell.runs.counts[seeds, items]
    return tuple(
        Run(statistic, items[rows], weights[rows])
        for statistic, rows in zip(statistics, cell.by_seed(), strict=True)
    )


def linearized(cell: CellRows, runs: tuple[Run, ...], ends: Interval | None) -> Computed:
    grid = normalized(np.array([run.pseudo_values() for run in runs]), ends)
    plain = sample_of(cell.runs, cell.name, bounded=False, grid=grid)
    formula = cell.metric.formula
    assert formula
    low = -math.inf if formula.low is None else formula.low
    high = math.inf if formula.high is None else formula.high
    limits = sorted(normalized(np.array([low, high]), ends).tolist())
    exact = normalized(np.array([run.value for run in runs]), ends)
    sample = replace(plain, runs=exact, linearized=True, stderr=None)
    return Computed(
        **{field.name: getattr(sample, field.name) for field in fields(sample)},
        each_run=runs,
        limits=(limits[0], limits[1]),
        ends=ends or (0.0, 1.0),
    )
