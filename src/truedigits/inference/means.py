"""What any statistical test offers, and the default one for a mean of scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from truedigits.inference.all_pairs import p_of_totals
from truedigits.inference.observations import Average, Observations, described
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate
from truedigits.model.keys import TASK
from truedigits.stats.arrays import Floats
from truedigits.stats.crossed import bounded_mean
from truedigits.stats.delta import shaped
from truedigits.stats.proportions import mcnemar_p, miettinen_nurminen, score_p, tango, wilson
from truedigits.stats.spread import SHARE, symmetric, wilson_form


class StatisticalTest(ABC):
    """Intervals and p values from observations, whichever metric made those."""

    @abstractmethod
    def estimate(self, cell: Observations, level: float) -> Estimate:
        """The cell's value and its interval."""

    @abstractmethod
    def difference(self, pair: Pair, level: float) -> Estimate:
        """a - b, with a p value that agrees with its interval."""

    def p(self, pair: Pair, level: float) -> float | None:
        """The p of `difference`, where a test can find it without the limits."""
        return self.difference(pair, level).p

    def known_p(self, cells: Sequence[Observations]) -> Floats:
        """Cells × cells: the p values that a test can find all at once. The rest are NaN."""
        return np.full((len(cells), len(cells)), np.nan)

    def expect(self, cell: Observations) -> None:  # noqa: B027
        """Told of each cell before any is estimated, for a test that shares work among them."""

    def check(self, cells: Sequence[Observations]) -> None:  # noqa: B027
        """Given a whole contest once it is analysed, for a test that may have to warn of it."""


class MeanTest(StatisticalTest):
    """The interval that suits the shape of the data: runs, items, both, or clusters."""

    def estimate(self, cell: Observations, level: float) -> Estimate:
        return described(_mean(cell, level), cell)

    def difference(self, pair: Pair, level: float) -> Estimate:
        return described(_difference(pair, level), pair.a, pair.b, spread=pair.spread)

    def p(self, pair: Pair, level: float) -> float | None:
        if pair.discordant:
            return mcnemar_p(*pair.discordant)
        if pair.counts:
            return score_p(*pair.counts)
        return pair.spread.p(pair.value) if pair.has_uncertainty else None

    def known_p(self, cells: Sequence[Observations]) -> Floats:
        return p_of_totals(cells)


def _mean(cell: Observations, level: float) -> Estimate:
    method, spread = _method(cell), cell.spread
    if reason := _unknown_noise(cell):
        return Estimate(value=cell.value, method=method, reason=reason)
    if not cell.has_uncertainty:
        why = "on a fixed test set" if cell.fixed_test_set else "and no items or N"
        return Estimate(value=cell.value, method=method, reason=f"there is one run, {why}")
    if not (cell.binomial and cell.n_items):
        return symmetric(cell.value, spread, level=level, method=method, within=cell.within)
    if cell.successes is not None:
        return replace(wilson(cell.successes, cell.n_items, level=level), value=cell.value)
    if cell.grid is not None:
        return bounded_mean(cell.grid, spread, cell.clusters, level=level, method=method)
    units = cell.effective_items if isinstance(cell, Average) else cell.n_items
    if isinstance(cell, Average) and cell.guards_as_one and spread.items:
        # One set of items stands behind it, so its edges are guarded as those of one share are.
        spread = replace(spread, items=replace(spread.items, guard=0.0))
        found = shaped(
            cell.value, spread, "wilson", level=level, within=SHARE, resolution=1 / units
        )
        return replace(found, method=method)
    return wilson_form(cell.value, spread, level=level, method=method, units=units)


def _difference(pair: Pair, level: float) -> Estimate:
    if pair.discordant:
        return tango(*pair.discordant, len(pair.a.by_item), level=level)
    if pair.counts:
        return miettinen_nurminen(*pair.counts, level=level)
    value, method = pair.value, _pair_method(pair)
    if not pair.has_uncertainty:
        reason = _unknown_noise(pair.a, pair.b) or "a system has only one run"
        return Estimate(value=value, method=method, reason=reason)
    return symmetric(value, pair.spread, level=level, method=method, null=0, within=pair.within)


def _unknown_noise(*cells: Observations) -> str | None:
    bare = any(leaf.is_bare_mean for cell in cells for leaf, _ in cell.leaves)
    return "a mean comes without its spread or its number of runs" if bare else None


def _bounds_runs(cell: Observations) -> bool:
    """Whether it is an average of summaries that may share their runs."""
    if not (isinstance(cell, Average) and cell.has_summaries):
        return False
    return not cell.separate or any(map(_bounds_runs, cell.parts))


def _method(cell: Observations) -> str:
    several = cell.n_runs > 1
    if "corrected-t" in cell.assumes:
        return "corrected-t"
    if isinstance(cell, Average):
        if _bounds_runs(cell):
            return "average-of-summaries"
        if _rests_on_bound(cell):
            return "average-bound"
        kind = "average" if TASK in cell.over else "roll-up"
        if cell.same_items:
            return f"{kind}-by-item"
        return f"{kind}-by-run" if cell.shares_runs else kind
    if cell.spread.items is None:
        return "t"
    if cell.grid is None:
        return "seeds-binomial" if cell.binomial else "reported-se"
    if cell.clusters is not None:
        return "two-term-clustered" if several else "cluster-jackknife"
    return "two-term" if several else "bounded-t" if cell.bounded else "t"


def _rests_on_bound(cell: Observations) -> bool:
    return isinstance(cell, Average) and (cell.is_bound or any(map(_rests_on_bound, cell.parts)))


def _pair_method(pair: Pair) -> str:
    a, b = pair.a, pair.b
    method = _method(
        max(a, b, key=lambda cell: (_bounds_runs(cell), cell.clusters is not None, cell.n_runs))
    )
    if pair.parts or method == "corrected-t":
        return method
    if pair.spread.items is None:
        if min(a.n_runs, b.n_runs) == 1 and pair.has_uncertainty:
            return method
        equal = a.n_runs == b.n_runs
        return "paired-t" if pair.paired_runs else "welch" if equal else "per-term-t"
    if pair.same_items:
        return "paired-t" if method == "t" else method
    if a.grid is None and b.grid is None:
        return method
    return "welch" if _method(a) == _method(b) == "t" else "unpaired-items"
