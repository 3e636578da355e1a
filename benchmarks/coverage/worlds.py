"""Simulated benchmarks whose true scores are known, and the product's view of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import ndtr, ndtri, stdtrit

from truedigits.config.study import Study
from truedigits.inference.design import design_for
from truedigits.inference.observations import Observations
from truedigits.model.keys import Key
from truedigits.scores.scores import GridIds, Scores
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.spread import SHARE, UNBOUNDED

DESIGN = design_for(Scores(pd.DataFrame(), {}), Study(), "score")
"""Observations are made here and not read, so it needs no scores."""


@dataclass(frozen=True, kw_only=True)
class World:
    """A latent normal score with cluster, item, item-by-system, seed and residual effects.

    With an `accuracy` an answer is right where its latent score is above a threshold. Without
    one the latent score is the score, and its true mean is 0.
    """

    seeds: int = 1
    items: int = 100
    accuracy: float | None = None
    seed_sd: float = 0.0
    cluster_share: float = 0.0
    cluster_sizes: tuple[int, ...] | None = None
    """Relative sizes."""
    samples: int = 1
    """Answers to each item, which are averaged."""

    @property
    def truth(self) -> float:
        return self.accuracy or 0.0

    @cached_property
    def clusters(self) -> Ints | None:
        if self.cluster_sizes is None:
            return None
        ends = np.cumsum(self.cluster_sizes) / sum(self.cluster_sizes) * self.items
        return np.unique(np.searchsorted(ends, np.arange(self.items) + 0.5), return_inverse=True)[1]

    def difficulty(self, rng: Generator) -> Floats:
        """A standard normal effect of each item, correlated within clusters."""
        own = rng.standard_normal(self.items)
        if self.clusters is None:
            return own
        shared = rng.standard_normal(self.clusters.max() + 1)[self.clusters]
        return math.sqrt(self.cluster_share) * shared + math.sqrt(1 - self.cluster_share) * own

    def scores(self, rng: Generator, common: Floats, luck: Floats | None = None) -> Floats:
        """Seeds × items, on a test set of difficulty `common`. `luck` is each seed's effect."""
        luck = rng.standard_normal(self.seeds) if luck is None else luck
        latent = math.sqrt(0.6) * common + math.sqrt(0.2) * self.difficulty(rng)
        latent = latent + self.seed_sd * luck[:, None]
        if self.accuracy is None:
            return latent + math.sqrt(0.2) * rng.standard_normal(latent.shape)
        chance = ndtr(
            (latent + ndtri(self.accuracy) * math.hypot(1, self.seed_sd)) / math.sqrt(0.2)
        )
        return rng.binomial(self.samples, chance) / self.samples

    def sample(
        self, rng: Generator, common: Floats | None = None, luck: Floats | None = None
    ) -> Observations:
        """Without `common`, on a test set that no other system shares."""
        first_item = 0 if common is not None else int(rng.integers(1, 2**62))
        grid = self.scores(rng, self.difficulty(rng) if common is None else common, luck)
        return _sample(
            grid.mean(axis=1),
            self.accuracy is not None,
            grid=grid,
            items=first_item + np.arange(self.items),
            clusters=self.clusters,
            n_items=self.items,
        )


def totals(runs: Floats, n_items: int | None = None) -> Observations:
    """Each seed's total: a share of `n_items`, or else any number."""
    return _sample(runs, n_items is not None, n_items=n_items)


def named(cell: Observations, system: str) -> Observations:
    return replace(cell, key=Key.of(system=system, metric="score"))


def with_paired_seeds(cell: Observations, paired: bool = True) -> Observations:
    return replace(cell, ids=replace(cell.ids, paired=paired))


def t_limits(*groups: Floats, z: bool = False) -> tuple[float, float]:
    """The naive interval of a mean, or of a difference of two: every value is independent."""
    centre = groups[0].mean() - sum(group.mean() for group in groups[1:])
    se = math.sqrt(sum(group.var(ddof=1) / group.size for group in groups))
    half = se * (ndtri(0.975) if z else stdtrit(sum(group.size - 1 for group in groups), 0.975))
    return centre - half, centre + half


def _sample(
    runs: Floats, bounded: bool, items: Ints | None = None, **known: object
) -> Observations:
    return Observations(
        key=Key.of(system="simulated", metric="score"),
        ids=GridIds(tuple(map(str, range(len(runs)))), items=items),
        runs=runs,
        bounded=bounded,
        within=SHARE if bounded else UNBOUNDED,
        **known,
    )
