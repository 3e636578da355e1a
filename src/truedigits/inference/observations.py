"""What one cell is estimated from, and what is paired between two cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from truedigits.model.estimate import Interval
from truedigits.model.keys import AVERAGE
from truedigits.scores.coded import Coded, Floats, Ints
from truedigits.scores.runs import Runs
from truedigits.stats.crossed import (
    binomial_noise,
    count_units,
    guarded,
    is_binary,
    item_noise,
    residual_variance,
)
from truedigits.stats.spread import (
    UNBOUNDED,
    ItemNoise,
    Spread,
    Term,
    differences,
    mean_term,
    separate_runs,
    shared_runs,
    summed,
    weighted_noise,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """One system's scores on one task by one metric, as fractions."""

    system: str
    task: str | None
    metric: str
    seeds: tuple[str, ...] = ()
    """Empty where the files name none."""
    runs: Floats
    """Each seed's value."""
    grid: Floats | None = None
    """Seeds × items, where the items are known and count as a sample."""
    items: Coded | None = None
    clusters: Ints | None = None
    """Each item's cluster, coded 0, 1, 2, ..."""
    n_items: int | None = None
    stderr: float | None = None
    """The standard error over items, where it comes with a total."""
    bounded: bool = False
    """A mean of scores in [0, 1], to which the binomial rule applies."""
    linearized: bool = False
    """The grid holds the pseudo-values of a computed metric, which are no item's scores."""
    within: Interval = UNBOUNDED
    paired_seeds: bool = False
    fixed_test_set: bool = False
    files: tuple[str, ...] = ()

    @cached_property
    def value(self) -> float:
        return float(self.runs.mean())

    @property
    def n_seeds(self) -> int:
        return len(self.runs)

    @cached_property
    def by_item(self) -> Floats:
        """Each item's mean over the seeds."""
        assert self.grid is not None
        return np.asarray(self.grid[0] if len(self.grid) == 1 else self.grid.mean(axis=0))

    @property
    def by_seed(self) -> dict[str, float]:
        return dict(zip(self.seeds, self.runs.tolist(), strict=False))

    @property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else count_units(len(self.clusters), self.clusters)

    @cached_property
    def successes(self) -> float | None:
        """The number right, where this is one run's share of independent items."""
        if not (self.binomial and self.n_seeds == 1 and self.n_items and self.clusters is None):
            return None
        if self.grid is not None:
            return float(self.grid.sum()) if is_binary(self.grid) else None
        return min(round(self.value * self.n_items, 6), self.n_items)

    @property
    def binomial(self) -> bool:
        """Whether the number of items bounds their variance."""
        return self.bounded and self.n_items is not None and not self.fixed_test_set

    @cached_property
    def spread(self) -> Spread:
        return Spread(mean_term(self.runs), self._noise())

    @property
    def guarded_noise(self) -> ItemNoise | None:
        """The item noise as a part of a sum, where Wilson's form cannot guard the edges."""
        noise = self.spread.items
        return guarded(noise, self.n_items) if noise and self.binomial and self.n_items else noise

    @property
    def has_uncertainty(self) -> bool:
        return self.n_seeds > 1 or self.spread.items is not None

    def on_fixed_test_set(self) -> Sample:
        return replace(self, grid=None, items=None, clusters=None, stderr=None, fixed_test_set=True)

    def _noise(self) -> ItemNoise | None:
        if self.grid is not None:
            residual = residual_variance(self.grid, self.clusters)
            return item_noise(self.by_item, residual, self.clusters)
        if self.binomial and self.n_items:
            return binomial_noise(self.value, self.n_items)
        if self.stderr:
            return ItemNoise.of(
                self.stderr**2, max(self.n_items - 1, 1) if self.n_items else math.inf
            )
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class Average(Sample):
    """One system's weighted mean over tasks. It has `runs` where its tasks share their seeds."""

    parts: tuple[Sample, ...]
    weights: tuple[float, ...]
    """They sum to 1."""
    separate: bool
    """Each task is declared to have runs of its own."""
    same_items: bool
    """Every task has the same items, and each is one test case, as in a translated benchmark."""

    @cached_property
    def value(self) -> float:
        return math.fsum(w * part.value for w, part in zip(self.weights, self.parts, strict=True))

    @property
    def n_seeds(self) -> int:
        return min(part.n_seeds for part in self.parts)

    @cached_property
    def by_item(self) -> Floats:
        """Each item's average over the tasks, where these have the same items."""
        return np.asarray(np.average([p.by_item for p in self.parts], axis=0, weights=self.weights))

    @property
    def successes(self) -> None:
        return None

    @cached_property
    def spread(self) -> Spread:
        noise = weighted_noise([part.guarded_noise for part in self.parts], self.weights)
        if noise and self.same_items:
            noise = replace(
                item_noise(self.by_item, noise.residual, self.clusters), guard=noise.guard
            )
        return Spread(self.seed_terms([part.by_seed for part in self.parts]), noise)

    @property
    def has_uncertainty(self) -> bool:
        return all(part.has_uncertainty for part in self.parts)

    @property
    def by_run(self) -> bool:
        """Whether some seed counts as one run on several tasks."""
        seeds = [seed for part in self.parts if part.n_seeds > 1 for seed in part.seeds]
        return not self.separate and len(set(seeds)) < len(seeds)

    @property
    def effective_items(self) -> float:
        """The size of one test set that is as precise as these together."""
        sizes = [part.n_clusters or part.n_items or math.inf for part in self.parts]
        if self.same_items:
            return sizes[0]
        return 1 / sum(w * w / n for w, n in zip(self.weights, sizes, strict=True))

    def seed_terms(self, tasks: Sequence[dict[str, float]]) -> tuple[Term, ...]:
        return (separate_runs if self.separate else shared_runs)(tasks, self.weights)


def sample_of(runs: Runs, metric: str, *, bounded: bool, grid: Floats | None = None) -> Sample:
    """From a column as it was read, or from a `grid` that was computed from its rows."""
    grid = runs.values if grid is None else grid
    per_item = runs.items is not None and grid.shape[1] > 1
    return Sample(
        system=runs.system,
        task=runs.task,
        metric=metric,
        seeds=runs.seeds,
        runs=grid.mean(axis=1),
        grid=grid if per_item else None,
        items=runs.items if per_item else None,
        clusters=_clusters(runs.clusters) if per_item else None,
        n_items=runs.n_items,
        stderr=runs.facts.stderr,
        bounded=bounded,
        paired_seeds=runs.facts.paired_seeds,
        files=runs.files,
    )


def average_of(
    parts: Sequence[Sample],
    weights: Sequence[float],
    metric: str,
    *,
    same_runs: bool | None = None,
    same_items: bool = False,
) -> Average:
    """Unless `same_runs` is false, equal seed ids count as one run, which is valid either way."""
    first, shares = parts[0], np.array(weights) / math.fsum(weights)
    aligned = same_runs is not False and all(part.seeds == first.seeds for part in parts)
    sizes = [part.n_items or 0 for part in (parts[:1] if same_items else parts)]
    return Average(
        system=first.system,
        task=AVERAGE,
        metric=metric,
        seeds=first.seeds if aligned else (),
        runs=(shares[:, None] * [part.runs for part in parts]).sum(0) if aligned else np.empty(0),
        clusters=first.clusters if same_items else None,
        n_items=sum(sizes) if all(sizes) else None,
        bounded=all(part.bounded for part in parts),
        within=(min(p.within[0] for p in parts), max(p.within[1] for p in parts)),
        paired_seeds=all(part.paired_seeds for part in parts),
        fixed_test_set=first.fixed_test_set,
        files=tuple(dict.fromkeys(file for part in parts for file in part.files)),
        parts=tuple(parts),
        weights=tuple(shares.tolist()),
        separate=same_runs is False,
        same_items=same_items,
    )


def share_items(parts: Sequence[Sample]) -> bool:
    """Whether these tasks all have per-item scores under the same ids."""
    ids = [part.items.codes for part in parts if part.items is not None]
    return len(ids) == len(parts) and all(np.array_equal(each, ids[0]) for each in ids)


def _clusters(labels: Coded | None) -> Ints | None:
    """None where there is one cluster, or one for each item: neither can change the variance."""
    if labels is None:
        return None
    distinct, codes = np.unique(labels.codes, return_inverse=True)
    return codes if 1 < len(distinct) < len(codes) else None


FEW_EVENTS = 8
"""A variance of under this many guards rests on very few items."""


@dataclass(frozen=True, eq=False)
class Pair:
    """A system `a` and its baseline `b`."""

    a: Sample
    b: Sample

    @cached_property
    def value(self) -> float:
        return float(differences(np.array([self.a.value]), np.array([self.b.value]))[0])

    @cached_property
    def parts(self) -> tuple[Pair, ...]:
        """Each task's pair, where two averages are compared."""
        if isinstance(self.a, Average) and isinstance(self.b, Average):
            return tuple(map(Pair, self.a.parts, self.b.parts))
        return ()

    @cached_property
    def same_items(self) -> bool:
        """Two sets of items are equal or disjoint, so their first ones tell which."""
        a, b = self.a.items, self.b.items
        return a is not None and b is not None and bool(a.codes[0] == b.codes[0])

    @cached_property
    def paired_seeds(self) -> bool:
        if self.parts:
            return all(part.paired_seeds for part in self.parts)
        declared = self.a.paired_seeds and self.b.paired_seeds
        return declared and self.a.n_seeds > 1 and self.a.seeds == self.b.seeds

    @cached_property
    def by_item(self) -> Floats:
        """The difference on each of the same items."""
        return differences(self.a.by_item, self.b.by_item)

    @cached_property
    def by_seed(self) -> Floats:
        """The difference in each of the paired runs."""
        return differences(self.a.runs, self.b.runs)

    @cached_property
    def discordant(self) -> tuple[int, int] | None:
        """The items that only a and only b got right, where each has one run on the same items."""
        a, b = self.a.successes, self.b.successes
        if a is None or b is None or not self.same_items:
            return None
        both = float(np.einsum("i,i", self.a.by_item, self.b.by_item))
        return round(a - both), round(b - both)

    @property
    def counts(self) -> tuple[float, int, float, int] | None:
        """k_a, n_a, k_b, n_b, where these are two shares whose items cannot be paired."""
        a, b = self.a, self.b
        if a.successes is None or b.successes is None or self.same_items:
            return None
        return a.successes, a.n_items or 0, b.successes, b.n_items or 0

    @cached_property
    def spread(self) -> Spread:
        return Spread(self._seed_terms(), self._noise())

    @property
    def has_uncertainty(self) -> bool:
        """False where one side is a bare number, which must not be taken as exact."""
        if self.parts:
            return all(part.has_uncertainty for part in self.parts)
        return min(self.a.n_seeds, self.b.n_seeds) > 1 or self.spread.items is not None

    def _seed_terms(self) -> tuple[Term, ...]:
        if not self.paired_seeds:
            return self.a.spread.runs + self.b.spread.runs
        if isinstance(self.a, Average):
            gaps = [dict(zip(p.a.seeds, p.by_seed.tolist(), strict=True)) for p in self.parts]
            return self.a.seed_terms(gaps)
        return mean_term(self.by_seed)

    def _noise(self) -> ItemNoise | None:
        if isinstance(self.a, Average):
            return self._noise_of_average(self.a)
        a, b = self.a.guarded_noise, self.b.guarded_noise
        if a is None or b is None:
            return None
        if not self.same_items:
            return summed([a, b])
        if self.discordant:  # The same variance, without a pass over the items.
            n = len(self.a.by_item)
            variance = max(sum(self.discordant) / n - self.value**2, 0.0) / (n - 1)
            return ItemNoise(variance, n - 1, extra=variance, guard=a.guard + b.guard)
        residual = a.residual + b.residual
        clusters = self.b.clusters if self.a.clusters is None else self.a.clusters
        if self.paired_seeds and self.a.grid is not None and self.b.grid is not None:
            residual = residual_variance(differences(self.a.grid, self.b.grid), clusters)
        noise, guard = item_noise(self.by_item, residual, clusters), a.guard + b.guard
        if clusters is not None and self.a.n_seeds == self.b.n_seeds == 1:
            # The jackknife stands alone once enough items differ for it to be trusted.
            guard = max(guard - noise.total / FEW_EVENTS, 0.0)
        return replace(noise, guard=guard)

    def _noise_of_average(self, a: Average) -> ItemNoise | None:
        noise = weighted_noise([part.spread.items for part in self.parts], a.weights)
        if noise is None or not a.same_items:
            return noise
        if self.parts[0].same_items:
            return replace(item_noise(self.by_item, noise.residual, a.clusters), guard=noise.guard)
        return summed([each for side in (a, self.b) if (each := side.spread.items)])
