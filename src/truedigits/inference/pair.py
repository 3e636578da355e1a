"""What is paired between two cells, and the variance of their difference."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from truedigits.inference.observations import (
    FEW_EVENTS,
    Average,
    Observations,
    RunTerms,
    with_capped_df,
)
from truedigits.model.estimate import Interval
from truedigits.model.keys import Key
from truedigits.model.variance import SEEDS, TEMPLATES
from truedigits.scores.scores import Alignment, align
from truedigits.stats.arrays import Floats
from truedigits.stats.crossed import item_noise, residual_variance
from truedigits.stats.spread import (
    ItemNoise,
    Spread,
    Term,
    difference,
    differences,
    noise_bound,
    pooled,
    summed,
)


@dataclass(frozen=True, eq=False)
class Pair:
    """A system `a` and its baseline `b`."""

    a: Observations
    b: Observations

    @cached_property
    def value(self) -> float:
        return difference(self.a.value, self.b.value)

    @cached_property
    def parts(self) -> tuple[Pair, ...]:
        """Each task's pair, where two averages are compared."""
        if isinstance(self.a, Average) and isinstance(self.b, Average):
            return tuple(map(Pair, self.a.parts, self.b.parts))
        return ()

    @property
    def leaves(self) -> tuple[Pair, ...]:
        """The pairs of measured cells behind it."""
        return tuple(leaf for part in self.parts for leaf in part.leaves) or (self,)

    @property
    def key(self) -> Key:
        return replace(self.a.key, against=self.b.key.compared)

    @property
    def within(self) -> Interval:
        """The range that the difference can have."""
        return self.a.within[0] - self.b.within[1], self.a.within[1] - self.b.within[0]

    @property
    def same_items(self) -> bool:
        return self._alignment.same_items

    @cached_property
    def paired_runs(self) -> bool:
        if self.parts:
            return all(part.paired_runs for part in self.parts)
        return self._alignment.paired_runs

    @cached_property
    def _alignment(self) -> Alignment:
        return align(self.a.ids, self.b.ids)

    @cached_property
    def by_item(self) -> Floats:
        """The difference on each of the same items."""
        return differences(self.a.by_item, self.b.by_item)

    @cached_property
    def by_run(self) -> Floats:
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
        return Spread(self._run_terms(), self._noise())

    @property
    def has_uncertainty(self) -> bool:
        """False where one side is a bare number, which must not be taken as exact."""
        if self.parts:
            return all(part.has_uncertainty for part in self.parts)
        if self.a.is_bare_mean or self.b.is_bare_mean:
            return False
        if self.spread.items is not None:
            return True
        prompted = TEMPLATES in (*self.a.terms, *self.b.terms)
        known = all(
            side.n_runs > 1 or lent or (side.deterministic and not prompted)
            for side, lent in zip((self.a, self.b), self.borrowed, strict=True)
        )
        return known and bool(self.spread.runs)

    @cached_property
    def borrowed(self) -> tuple[RunTerms, RunTerms]:
        """What a takes over from b, and b from a."""
        return self.b.lent_to(self.a), self.a.lent_to(self.b)

    @property
    def has_independent_runs(self) -> bool:
        return self.a.has_independent_runs and self.b.has_independent_runs

    @property
    def plain_term(self) -> Term | None:
        """The variance of its paired runs as it would be for independent seeds."""
        return self.a.run_terms([{SEEDS: p.a.named(p.by_run)} for p in self.leaves]).get(SEEDS)

    @property
    def tried(self) -> int | None:
        """The wider of the two searches."""
        return max(self.a.tried, self.b.tried) if self.a.tried and self.b.tried else None

    def _run_terms(self) -> tuple[Term, ...]:
        a, b = self.a, self.b
        if self.paired_runs:
            return tuple(a.run_terms([p.a.margins(p.by_run) for p in self.leaves]).values())
        # A lent variance is the lender's own estimate again, and brings no degrees of freedom.
        terms = tuple(
            replace(own, variance=own.variance + lent[source].variance) if source in lent else own
            for side, lent in zip((a, b), self.borrowed[::-1], strict=True)
            for source, own in side.terms.items()
        )
        if a.moderated and b.moderated and a.n_runs == b.n_runs:
            both = pooled(terms)
            return (replace(both, df=min(both.df, a.moderated.most_df)),)
        return terms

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
        if self.paired_runs and self.a.grid is not None and self.b.grid is not None:
            residual = residual_variance(differences(self.a.grid, self.b.grid), clusters)
        noise, guard = item_noise(self.by_item, residual, clusters), a.guard + b.guard
        if clusters is not None and self.a.n_runs == self.b.n_runs == 1:
            # The jackknife stands alone once enough items differ for it to be trusted.
            guard = max(guard - noise.total / FEW_EVENTS, 0.0)
        return with_capped_df(replace(noise, guard=guard), self.a, self.b)

    def _noise_of_average(self, a: Average) -> ItemNoise | None:
        noises = [part.spread.items for part in self.parts]
        if a.is_bound or (isinstance(self.b, Average) and self.b.is_bound):
            return noise_bound(noises, a.weights)
        noise = a.summed_noise(noises)
        if noise is None or not a.same_items:
            return noise
        if self.leaves[0].same_items:
            own = item_noise(self.by_item, noise.residual, a.clusters)
            return with_capped_df(replace(own, guard=noise.guard), a, self.b)
        return summed([each for side in (a, self.b) if (each := side.spread.items)])
