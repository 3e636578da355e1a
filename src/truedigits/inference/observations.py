"""What one cell is estimated from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate, chain, compress, pairwise
from typing import Any

import numpy as np
import pandas as pd

from truedigits.model.estimate import Estimate, Interval
from truedigits.model.keys import AVERAGE, TASK, Key, system_name
from truedigits.model.variance import (
    CLUSTERS,
    ITEMS,
    RUNS,
    SEEDS,
    Assumption,
    VarianceSource,
)
from truedigits.scores.replication import Replication
from truedigits.scores.scores import Alignment, GridIds, Runs, RunSummary, align
from truedigits.stats.arrays import Floats, Ints, Mask
from truedigits.stats.crossed import (
    binomial_noise,
    count_units,
    guarded,
    is_binary,
    item_noise,
    residual_variance,
)
from truedigits.stats.dependent_runs import means_by, on_shared_data, overlapping, stretched
from truedigits.stats.spread import (
    SHARE,
    UNBOUNDED,
    ItemNoise,
    RunValues,
    Spread,
    Term,
    mean_term,
    noise_bound,
    pooled,
    shared_runs,
    term_bound,
    weighted_noise,
)

FEW_EVENTS = 8
"""A variance of under this many guards rests on very few items."""

_PLAIN_SEEDS = Replication()

Margin = RunValues | Term
"""Values that can be taken as independent or, of a summary, just the variance of their mean."""
Margins = dict[VarianceSource, Margin]
"""One for each source of variance among a cell's runs."""
RunTerms = dict[VarianceSource, Term]


@dataclass(frozen=True)
class Moderated:
    """A seed variance that the other systems of a contest helped to estimate."""

    term: Term
    most_df: float
    """What the whole contest has, and so the most that a difference can have."""


@dataclass(frozen=True)
class GivenMean:
    """A mean of runs that are known only by their summary."""

    value: float
    summary: RunSummary

    def term(self, test_share: float | None = None) -> Term | None:
        """None without a spread or a number of runs. `test_share` is that of overlapping splits."""
        n, sd = self.summary.n, self.summary.sd
        if n is None or sd is None:
            return None
        # A spread that was rounded to 0 may be as large as half a step.
        variance = (sd or (self.summary.sd_step or 0) / 2) ** 2 / n
        step = self.summary.step or 0
        # Rounding adds a uniform error. Below one SE, it costs less than a point of coverage.
        rounding = step**2 / 12 if step**2 > variance * (1 + 1e-9) else 0.0
        overlap = 1 + n * test_share / (1 - test_share) if test_share else 1
        return Term(variance * overlap + rounding, n - 1, n)

    @property
    def is_coarse(self) -> bool:
        """Whether rounding in the files widens its interval."""
        term = self.term()
        return term is not None and term.variance > (self.summary.sd or 0) ** 2 / term.n


@dataclass(frozen=True, eq=False, kw_only=True)
class Observations:
    """One cell's scores by one metric, as fractions."""

    key: Key
    ids: GridIds
    """What it can be paired by."""
    replication: Replication = field(default_factory=Replication)
    runs: Floats
    """Each run's value. Empty where those are unknown."""
    given: GivenMean | None = None
    step: float | None = None
    """To which the files rounded its value, where they hold summaries."""
    grid: Floats | None = None
    """Runs × items, where the items are known and count as a sample."""
    items: pd.Categorical | None = None
    """The names of the grid's items."""
    clusters: Ints | None = None
    """Each item's cluster, coded 0, 1, 2, ..."""
    own_items: bool = False
    """It lost items that a rival may have."""
    before_fixing: Observations | None = None
    """Under `test_set: fixed`, the same cell with its items."""
    n_items: int | None = None
    stderr: float | None = None
    """The standard error over items, where it comes with a total."""
    bounded: bool = False
    """A mean of scores in [0, 1], to which the binomial rule applies."""
    linearized: bool = False
    """The grid holds the pseudo-values of a computed metric, which are no item's scores."""
    within: Interval = UNBOUNDED
    fixed_test_set: bool = False
    files: tuple[str, ...] = ()
    n_labels: int | None = None
    """The fewest human labels in any run, where those correct a judge's scores."""
    most_df: float = math.inf
    """A limit on the degrees of freedom of the items, where only a few of them are labelled."""
    signature: str | None = None
    deterministic: bool = False
    borrows: bool = False
    """It lacks a kind of run that a rival has, and is taken to vary as that rival does."""
    moderated: Moderated | None = None
    n_failed: int | None = None
    """The runs that were left out, where the metric says which count as failed."""
    failed_if: str | None = None
    """Such as `below 60%`."""
    tried: int | None = 1
    """From how many candidates it was chosen by this very score. None where each run was,
    or each of its parts."""
    choice: str = ""

    @property
    def replicate(self) -> VarianceSource:
        """What one of its runs is called."""
        return self.replication.unit

    @property
    def system(self) -> str:
        return self.key.system or ""

    @property
    def task(self) -> str | None:
        return self.key.task

    @property
    def metric(self) -> str:
        return self.key.metric or ""

    @property
    def place(self) -> str:
        """The system and its task, for `listing` to quote."""
        return "` on `".join(filter(None, (system_name(self.key.levels), self.task)))

    @cached_property
    def value(self) -> float:
        return self.given.value if self.given else float(self.runs.mean())

    @property
    def n_runs(self) -> int:
        return (self.given.summary.n or 1) if self.given else len(self.runs)

    @property
    def has_summaries(self) -> bool:
        """Whether some of its runs are known only by their summary."""
        return any(leaf.given for leaf, _ in self.leaves)

    @property
    def is_bare_mean(self) -> bool:
        """A mean of runs whose noise is unknown. Nothing can stand in for that."""
        return self.given is not None and self.given.term() is None

    @cached_property
    def by_item(self) -> Floats:
        """Each item's mean over the runs."""
        assert self.grid is not None
        return np.asarray(self.grid[0] if len(self.grid) == 1 else self.grid.mean(axis=0))

    @property
    def by_run(self) -> dict[str, float]:
        return dict(zip(self.ids.runs, self.runs.tolist(), strict=False))

    @property
    def leaves(self) -> tuple[tuple[Observations, float], ...]:
        """The measured cells behind it, with their weights."""
        return ((self, 1.0),)

    @property
    def item_ids(self) -> GridIds:
        """Its `items` are those of `by_item`, where that is known."""
        return self.ids

    @property
    def effective_items(self) -> float:
        """The size of one test set that is as precise."""
        return self.n_clusters or self.n_items or math.inf

    @property
    def item_source(self) -> VarianceSource:
        """What is independent along the items."""
        return ITEMS if self.clusters is None else CLUSTERS

    @property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else count_units(len(self.clusters), self.clusters)

    @cached_property
    def successes(self) -> float | None:
        """The number right, where this is one run's share of independent items."""
        if not (self.binomial and len(self.runs) == 1 and self.n_items and self.clusters is None):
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
        return Spread(tuple(self.terms.values()), self._noise())

    @cached_property
    def terms(self) -> RunTerms:
        """What each source of variance among its runs adds to the variance of its value."""
        if self.moderated:
            return {self.replicate: self.moderated.term}
        return self.run_terms([leaf.margins(leaf.runs) for leaf, _ in self.leaves])

    @property
    def plain_term(self) -> Term | None:
        """Its runs' variance as it would be for independent seeds."""
        if self.has_summaries:
            return None
        if not self.moderated and all(leaf.replication == _PLAIN_SEEDS for leaf, _ in self.leaves):
            return self.terms.get(SEEDS)
        runs: list[Margins] = [{SEEDS: leaf.named(leaf.runs)} for leaf, _ in self.leaves]
        return self.run_terms(runs).get(SEEDS)

    @property
    def sd(self) -> float | None:
        """Of its runs."""
        if self.given:
            return self.given.summary.sd
        term = self.plain_term if self.n_runs > 1 else None
        return math.sqrt(term.variance * term.n) if term else None

    @property
    def has_independent_runs(self) -> bool:
        return all(leaf.replication.is_independent for leaf, _ in self.leaves)

    @cached_property
    def assumes(self) -> tuple[Assumption, ...]:
        leaves = [leaf for leaf, _ in self.leaves]
        holds: dict[Assumption, object] = {
            "corrected-t": any(leaf.replication.test_share for leaf in leaves),
            "crossed-runs": any(leaf.replication.crossing for leaf in leaves),
            "borrowed-run": any(leaf.borrows for leaf in leaves),
            "borrowed-variance": self.moderated,
            "deterministic": any(leaf.deterministic and leaf.n_runs == 1 for leaf in leaves),
            "converged-runs": self.n_failed,
            "selected": (self.tried or 1) > 1,
            "withheld": self.tried is None,
        }
        return tuple(name for name in holds if holds[name])

    @property
    def guarded_noise(self) -> ItemNoise | None:
        """The item noise as a part of a sum, where Wilson's form cannot guard the edges."""
        noise = self.spread.items
        return guarded(noise, self.n_items) if noise and self.binomial and self.n_items else noise

    @property
    def has_uncertainty(self) -> bool:
        return not self.is_bare_mean and (self.n_runs > 1 or self.spread.items is not None)

    def field_values(self) -> dict[str, Any]:
        """To make a subclass from."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def of_runs(self, kept: Mask) -> Observations:
        ids = replace(self.ids, runs=tuple(compress(self.ids.runs, kept)))
        grid = None if self.grid is None else self.grid[kept]
        return replace(self, ids=ids, runs=self.runs[kept], grid=grid)

    def on_fixed_test_set(self) -> Observations:
        if self.replication.test_share:  # Splits have no one test set.
            return self
        ids = self.ids.without_items()
        return replace(
            self,
            ids=ids,
            grid=None,
            items=None,
            clusters=None,
            stderr=None,
            fixed_test_set=True,
            before_fixing=self if self.grid is not None else None,
        )

    def of_items(self, kept: Mask) -> Observations:
        """Its mean scores on only these items, of which there are several."""
        if self.before_fixing:
            own = replace(self.before_fixing, borrows=self.borrows, moderated=self.moderated)
            return own.of_items(kept).on_fixed_test_set()
        assert self.grid is not None
        assert self.items is not None
        items, grid = self.items[kept], self.grid[:, kept]
        return replace(
            self,
            ids=replace(self.ids, items=items.codes),
            runs=grid.mean(axis=1),
            grid=grid,
            items=items,
            clusters=None if self.clusters is None else _clusters(self.clusters[kept]),
            n_items=len(items),
        )

    def unpaired(self) -> Observations:
        """As if no other cell had its runs or its items."""
        return replace(self, ids=GridIds(self.ids.runs), items=None)

    def named(self, values: Floats) -> RunValues:
        """One value a run, by the run's name."""
        names = self.ids.runs or map(str, range(len(values)))
        return dict(zip(names, values.tolist(), strict=True))

    def margins(self, values: Floats) -> Margins:
        """Of one value a run. A source that does not vary here has none."""
        how = self.replication
        if self.given:
            return {how.source: term} if (term := self.given.term(how.test_share)) else {}
        margins = {how.source: self.named(values)}
        if how.crossing and len(values) > 1:
            across, own = zip(*(how.crossing[run] for run in self.ids.runs), strict=True)
            # Both hold the runs' own noise. Taking it out of one would cover 90% at two seeds.
            margins = {how.source: means_by(values, own), how.across: means_by(values, across)}
        if how.test_share:
            margins[how.source] = overlapping(margins[how.source], how.test_share)
        return {source: own for source, own in margins.items() if len(own) > 1}

    def run_terms(self, margins: Sequence[Margins]) -> RunTerms:
        """From the margins of each of `leaves`."""
        return {
            source: term
            for source, own in margins[0].items()
            for term in ((own,) if isinstance(own, Term) else mean_term(np.array([*own.values()])))
        }

    def lent_to(self, other: Observations) -> RunTerms:
        """What `other` would have, if its one seed or template varied as these do."""
        return {
            source: replace(term, variance=term.variance * term.n)
            for source, term in self.terms.items()
            if other.borrows and source in other.lacks(self)
        }

    def lacks(self, other: Observations) -> list[VarianceSource]:
        """The sources that vary among another cell's runs, and of which it has just one."""
        if self.given or self.replication.test_share or other.replication.test_share:
            return []
        known = (*self.terms, *[SEEDS] * self.deterministic)
        return [source for source in other.terms if source not in known]

    def _noise(self) -> ItemNoise | None:
        if self.is_bare_mean:
            return None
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
class Average(Observations):
    """One system's weighted mean over tasks, or over other levels such as languages.

    It has `runs` where its parts share their runs. A part may itself be an average.
    """

    parts: tuple[Observations, ...]
    weights: tuple[float, ...]
    """They sum to 1."""
    over: tuple[str, ...] = (TASK,)
    """The factors in which its parts differ."""
    separate: bool
    """Each part is declared to have runs of its own."""
    same_items: bool
    """Every part has the same items, and each is one test case, as in a translated benchmark."""

    @cached_property
    def value(self) -> float:
        return math.fsum(w * part.value for w, part in zip(self.weights, self.parts, strict=True))

    @property
    def n_runs(self) -> int:
        return min(part.n_runs for part in self.parts)

    @cached_property
    def leaves(self) -> tuple[tuple[Observations, float], ...]:
        weighted = zip(self.parts, self.weights, strict=True)
        return tuple((leaf, w * share) for part, w in weighted for leaf, share in part.leaves)

    @cached_property
    def is_bound(self) -> bool:
        """Its parts share items that cannot be matched, so only a bound on their noise is known."""
        return self.same_items and not align(*(part.item_ids for part in self.parts)).same_items

    @property
    def item_ids(self) -> GridIds:
        return self.parts[0].item_ids if self.same_items and not self.is_bound else self.ids

    @property
    def guards_as_one(self) -> bool:
        """Whether an item of a kind that the sample missed would go wrong in all parts at once.

        The plain average over tasks with matched items keeps the guard that it was released with.
        """
        plain = TASK in self.over and len(self.leaves) == len(self.parts) and not self.is_bound
        return self.same_items and not plain

    @cached_property
    def by_item(self) -> Floats:
        """Each item's average over the parts, where these have the same items."""
        return np.asarray(np.average([p.by_item for p in self.parts], axis=0, weights=self.weights))

    @property
    def item_source(self) -> VarianceSource:
        return item_source(*self.parts)

    @property
    def successes(self) -> None:
        return None

    @cached_property
    def spread(self) -> Spread:
        noise = self.summed_noise([part.guarded_noise for part in self.parts])
        if noise and self.same_items and not self.is_bound:
            own = item_noise(self.by_item, noise.residual, self.clusters)
            noise = with_capped_df(replace(own, guard=noise.guard), self)
        return Spread(tuple(self.terms.values()), noise)

    @property
    def guarded_noise(self) -> ItemNoise | None:
        return self.spread.items

    @property
    def has_uncertainty(self) -> bool:
        return all(part.has_uncertainty for part in self.parts)

    @property
    def shares_runs(self) -> bool:
        """Whether some id counts as one run in several parts."""
        names = [
            name
            for part in self.parts
            for name in {n for leaf, _ in part.leaves if leaf.n_runs > 1 for n in leaf.ids.runs}
        ]
        return not self.separate and len(set(names)) < len(names)

    @property
    def effective_items(self) -> float:
        sizes = [part.effective_items for part in self.parts]
        if self.same_items:
            return min(sizes)
        return 1 / sum(w * w / n for w, n in zip(self.weights, sizes, strict=True))

    def summed_noise(self, noises: Sequence[ItemNoise | None]) -> ItemNoise | None:
        """From one for each part, as far as that is possible without the items' own scores."""
        bound = noise_bound(noises, self.weights)
        if self.is_bound:
            return bound
        noise = weighted_noise(noises, self.weights)
        return (
            replace(noise, guard=bound.guard) if noise and bound and self.guards_as_one else noise
        )

    def run_terms(self, margins: Sequence[Margins]) -> RunTerms:
        return {
            source: term
            for source in dict.fromkeys(chain(*margins))
            for term in self._term([own.get(source, {}) for own in margins], source)
        }

    def lent_to(self, other: Observations) -> RunTerms:
        if not other.borrows:
            return {}
        return self.run_terms(
            [
                {
                    source: _of_one_run(own)
                    for source, own in leaf.margins(leaf.runs).items()
                    if theirs.borrows and source in theirs.lacks(leaf)
                }
                for (leaf, _), (theirs, _) in zip(self.leaves, other.leaves, strict=True)
            ]
        )

    def _term(self, values: Sequence[Margin], source: VarianceSource) -> tuple[Term, ...]:
        weights = [weight for _, weight in self.leaves]
        if source.axis == "splits":
            data_sets = [None if self.same_items else leaf.task for leaf, _ in self.leaves]
            together = zip(values, on_shared_data(_known(values), weights, data_sets), strict=True)
            values = [own if isinstance(own, Term) else new for own, new in together]
            if len({*data_sets}) < len(data_sets):
                return _maybe_shared(values, weights)
        if not self.separate:
            return _maybe_shared(values, weights)
        ends = pairwise(accumulate((len(part.leaves) for part in self.parts), initial=0))
        terms = [term for i, j in ends for term in _maybe_shared(values[i:j], weights[i:j])]
        return (pooled(terms),) if terms else ()


def _known(margins: Sequence[Margin]) -> list[RunValues]:
    return [{} if isinstance(own, Term) else own for own in margins]


def _of_one_run(margin: Margin) -> Margin:
    if isinstance(margin, Term):
        return replace(margin, variance=margin.variance * margin.n)
    return stretched(margin, len(margin))


def _maybe_shared(margins: Sequence[Margin], weights: Sequence[float]) -> tuple[Term, ...]:
    """The run term of a mean over parts that may share runs. Summaries allow only a bound."""
    terms = shared_runs(_known(margins), weights)
    given = [
        replace(own, variance=own.variance * weight**2)
        for own, weight in zip(margins, weights, strict=True)
        if isinstance(own, Term)
    ]
    return (term_bound([*terms, *given]),) if given else terms


def observations_of(
    runs: Runs, key: Key, *, bounded: bool, grid: Floats | None = None
) -> Observations:
    """From a column as it was read, or from a `grid` that was computed from its rows."""
    grid = runs.values if grid is None else grid
    per_item = runs.items is not None and grid.shape[1] > 1
    return Observations(
        key=key,
        ids=runs.ids if per_item else runs.ids.without_items(),
        replication=runs.replication,
        runs=grid.mean(axis=1),
        grid=grid if per_item else None,
        items=runs.items if per_item else None,
        clusters=_clusters(runs.clusters.codes) if per_item and runs.clusters is not None else None,
        own_items=runs.info.own_items,
        n_items=runs.n_items,
        stderr=runs.info.stderr,
        bounded=bounded,
        within=SHARE if bounded else UNBOUNDED,
        files=runs.files,
        tried=runs.info.tried,
        choice=runs.info.choice,
    )


def average_of(
    parts: Sequence[Observations],
    weights: Sequence[float],
    metric: str,
    *,
    over: tuple[str, ...] = (TASK,),
    same_runs: bool | None = None,
    same_items: bool = False,
) -> Average:
    """Unless `same_runs` is false, equal ids count as one run, which is valid either way."""
    first, shares = parts[0], np.array(weights) / math.fsum(weights)
    aligned = same_runs is not False and all(part.ids.runs == first.ids.runs for part in parts)
    aligned &= all(len(part.runs) == len(first.runs) for part in parts)
    sizes = [part.n_items or 0 for part in parts]
    failed = [part.n_failed for part in parts if part.n_failed is not None]
    tried = [part.tried or 0 for part in parts]
    choices = {part.choice for part in parts if part.tried != 1}
    alike = len({part.replicate for part in parts if part.n_runs > 1}) < 2
    how = next((part for part in parts if part.n_runs > 1), first).replication
    setting = first.key.setting.without(*{*over} - {TASK})
    # The files of only some levels may name the clusters of the items that all share.
    clustered = next((p for p in parts if p.clusters is not None and TASK not in over), first)
    return Average(
        key=replace(
            first.key, setting=setting | {TASK: AVERAGE} if TASK in over else setting, metric=metric
        ),
        ids=GridIds(first.ids.runs if aligned else ()),
        replication=how if alike else Replication(RUNS),
        runs=(shares[:, None] * [part.runs for part in parts]).sum(0) if aligned else np.empty(0),
        clusters=clustered.clusters if same_items else None,
        n_items=(max if same_items else sum)(sizes) if all(sizes) else None,
        bounded=all(part.bounded for part in parts),
        within=(min(p.within[0] for p in parts), max(p.within[1] for p in parts)),
        fixed_test_set=first.fixed_test_set,
        files=files_of(parts),
        deterministic=first.deterministic,
        borrows=any(part.borrows for part in parts),
        n_failed=sum(failed) if failed else None,
        # The luck of several choices adds up, while their noise averages out.
        tried=max(tried) if all(tried) and len(choices) < 2 else None,
        choice=min(choices, default=""),
        parts=tuple(parts),
        weights=tuple(shares.tolist()),
        over=over,
        separate=same_runs is False,
        same_items=same_items,
    )


def alignment(cells: Sequence[Observations]) -> Alignment:
    return align(*(cell.ids for cell in cells))


def item_source(*cells: Observations) -> VarianceSource:
    """Clusters, where any of these cells has them."""
    return CLUSTERS if any(cell.item_source is CLUSTERS for cell in cells) else ITEMS


def described(estimate: Estimate, *cells: Observations, spread: Spread | None = None) -> Estimate:
    """With what varies in it, and the sizes behind it: of several cells, the smallest."""
    first, spread = cells[0], spread or cells[0].spread
    among_runs = dict.fromkeys(source for cell in cells for source in cell.terms)
    sources = [*(among_runs or [first.replicate])] * bool(spread.runs)
    if spread.items:
        sources.append(first.item_source if isinstance(first, Average) else item_source(*cells))
    return replace(
        estimate,
        **_sizes(cells),
        varies=tuple(source.plural for source in sources) if estimate.ci else (),
        n_tasks=n_levels(first).get(TASK),
    )


def n_levels(cell: Observations) -> dict[str, int]:
    """How many levels of each factor are averaged in a cell."""
    if not isinstance(cell, Average):
        return {}
    inner = (factor for part in cell.parts for factor in n_levels(part))
    return {
        factor: len({leaf.key.setting.get(factor) for leaf, _ in cell.leaves})
        for factor in (*cell.over, *inner)
    }


def sized(estimate: Estimate, *cells: Observations) -> Estimate:
    """With the fewest runs, items and clusters that any of these cells has."""
    return replace(estimate, **_sizes(cells))


def with_provenance(estimate: Estimate, *cells: Observations) -> Estimate:
    """With the fewest human labels behind these cells, and sacreBLEU's signatures."""
    return replace(estimate, **_provenance([leaf for cell in cells for leaf, _ in cell.leaves]))


def _sizes(cells: Sequence[Observations]) -> dict[str, Any]:
    repeated = next((cell for cell in cells if cell.n_runs > 1), cells[0])
    leaves = [leaf for cell in cells for leaf, _ in cell.leaves]
    shares = (leaf.replication.test_share for leaf in leaves)
    counted = all(leaf.given.summary.n for leaf in leaves if leaf.given)
    crossed = tuple((source.key, int(term.n)) for source, term in repeated.terms.items())
    is_whole = len(crossed) > 1 and math.prod(n for _, n in crossed) == repeated.n_runs
    return _provenance(leaves) | {
        "replicate": repeated.replicate.key,
        "crossed": crossed if is_whole else (),
        "test_share": next(filter(None, shares), None),
        "assumes": tuple(dict.fromkeys(name for cell in cells for name in cell.assumes)),
        "n_seeds": min(cell.n_runs for cell in cells) if counted else None,
        "step": max(leaf.step or 0 for leaf in leaves) or None,
        "n_items": min(cell.n_items or 0 for cell in cells) or None,
        "n_clusters": min(cell.n_clusters or 0 for cell in cells) or None,
    }


def _provenance(leaves: Sequence[Observations]) -> dict[str, Any]:
    return {
        "n_labels": min((leaf.n_labels for leaf in leaves if leaf.n_labels), default=None),
        "signatures": tuple(dict.fromkeys(leaf.signature for leaf in leaves if leaf.signature)),
    }


def files_of(cells: Iterable[Observations]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(file for cell in cells for file in cell.files))


def with_capped_df(noise: ItemNoise, *cells: Observations) -> ItemNoise:
    most = min(leaf.most_df for cell in cells for leaf, _ in cell.leaves)
    return replace(noise, df=min(noise.df, most))


def _clusters(labels: Ints) -> Ints | None:
    """None where there is one cluster, or one for each item: neither can change the variance."""
    distinct, codes = np.unique(labels, return_inverse=True)
    return codes if 1 < len(distinct) < len(codes) else None
