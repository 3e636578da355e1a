"""`compute: judged`: a judge's scores, corrected by human labels of a random part of the items.

Each run is corrected by its own labels. Its pseudo-values then carry the noise of the labelling
into differences, clusters and averages, whichever items each system had labelled.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from truedigits.config.study import Study
from truedigits.config.table import MethodName, TableSpec
from truedigits.errors import count, refusal
from truedigits.inference.computed import CellRows
from truedigits.inference.linearized import normalized
from truedigits.inference.means import StatisticalTest
from truedigits.inference.metrics import MetricReader
from truedigits.inference.observations import FEW_EVENTS, Observations, observations_of
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate, Interval
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import Key, Levels
from truedigits.scores.scores import Runs, Scores
from truedigits.stats.arrays import Floats, Ints, Mask, codes
from truedigits.stats.crossed import cluster_df
from truedigits.stats.prediction_powered import CorrectedMean
from truedigits.stats.spread import SHARE, UNBOUNDED, ItemNoise

FEWEST_LABELS = 10
FEWEST_CLUSTERS = 5
_UNSEEN = 2
"""The guard stands for this many labels of a kind that the sample missed."""

_UNSUITED = {
    "anova": ("`kind: anova`", "Compare the systems in a leaderboard or a comparison."),
    "power": (
        "the planning of a study's size",
        "A comparison reports the detectable effect and the power with the labels at hand.",
    ),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Corrected(Observations):
    """Observations whose item noise is mostly that of the choice of the labelled items."""

    each_run: tuple[CorrectedMean, ...]
    is_share: bool
    span: float
    """The range of the scores that normalising maps to 1."""

    @cached_property
    def labelled(self) -> Mask:
        """The items that have a label in any run."""
        return np.asarray(np.any([run.labelled for run in self.each_run], axis=0))

    @property
    def guarded_noise(self) -> ItemNoise:
        """A sum has many degrees of freedom, so no large t quantile hides the slope's error."""
        noise, df = self.spread.items, self.most_df
        assert noise
        slope_error = df / (df - 1) if self._is_simple else 1.0
        return replace(noise.times(slope_error), guard=noise.guard)

    def with_label_counts(self) -> Corrected:
        df: float = int(self.labelled.sum()) - 2
        if self.clusters is not None:
            df = min(df, cluster_df(codes(self.clusters[self.labelled])))
        fewest = min(int(run.labelled.sum()) for run in self.each_run)
        return replace(self, n_labels=fewest, most_df=df)

    def of_runs(self, kept: Mask) -> Observations:
        own = replace(self, each_run=tuple(compress(self.each_run, kept)))
        return Observations.of_runs(own.with_label_counts(), kept)

    def on_fixed_test_set(self) -> Observations:
        """The labelled items stay a sample."""
        return self

    @property
    def _is_simple(self) -> bool:
        """One run on independent items, whose variance has a closed form."""
        return self.n_runs == 1 and self.clusters is None

    def _noise(self) -> ItemNoise:
        if self._is_simple:
            noise = ItemNoise.of(self.each_run[0].variance / self.span**2, self.most_df)
        else:
            found = super()._noise()
            assert found
            noise = found
        guard = _UNSEEN / (int(self.labelled.sum()) * self.span) ** 2
        if not self.is_share:
            # A rating can be off by one step unseen. Once enough are, they speak for themselves.
            step = _step(np.array([run.human for run in self.each_run]))
            guard = max(guard * step**2 - _UNSEEN * noise.total / FEW_EVENTS, 0.0)
        return replace(noise, df=min(noise.df, self.most_df), guard=guard)


class JudgedMetric(MetricReader):
    """The mean that humans would have given, or the judge's own where there is no label."""

    def __init__(
        self, scores: Scores, study: Study, name: str, warnings: list[BuildWarning]
    ) -> None:
        super().__init__(scores, study, name, warnings)
        self._judge, self._human = self.declared.inputs[0], self.declared.human_column
        self._first: dict[bool, CellRows] = {}
        """A cell with labels, and one without."""
        self._shares: dict[Levels, bool] = {}

    def observe(self, key: Key) -> Observations | None:
        if (runs := self.scores.runs(key.levels, self._judge)) is None:
            return None
        rows, ends = CellRows(key, self.declared, runs, self.warnings), self._ends(key)
        rows.require_items()
        human = self._human_grid(rows)
        has_labels = not np.isnan(human).all()
        self._check_alike(rows, has_labels)
        column = self._human if self._human and has_labels else self._judge
        is_share = self._is_share(rows, column)
        if has_labels:
            return self._corrected(rows, human, is_share)
        message = (
            f"`{self.name}` has no human label, so it is the judge's own score, and its intervals "
            f"leave out the judge's bias. To correct it, label a random sample of each system's "
            f"items, and list that column after `{self._judge}` in `of`."
        )
        note = f"`{self.name}` is the judge's score, with no human check."
        self.warnings.append(BuildWarning("judge-only", message, note, metric=self.name))
        grid = normalized(runs.values, ends)
        return observations_of(runs, key, bounded=is_share and not ends, grid=grid)

    def _ends(self, key: Key) -> Interval | None:
        return self.study.task(key.task).normalize

    def _values(self, runs: Runs, column: str | None) -> Floats:
        if column is None or not runs.holds_numbers(column):
            return np.full(int(runs.counts.sum()), np.nan)
        return runs.numbers(column)

    def _human_grid(self, rows: CellRows) -> Floats:
        """Runs × items: the mean of the labelled samples, or NaN."""
        runs, values = rows.runs, self._values(rows.runs, self._human)
        given = ~np.isnan(values)
        every = len(self.scores.rows(runs.cell, self._human)) if self._human else 0
        if unused := every - int(given.sum()):
            rows.warn(
                "unused-labels",
                f"`{self._judge}` is missing beside {count(unused, 'human label')}, which "
                "cannot be used. Check that both name their systems, runs and items alike.",
            )
        with np.errstate(invalid="ignore"):
            return np.asarray(runs.sums(np.where(given, values, 0.0)) / runs.sums(1.0 * given))

    def _check_alike(self, rows: CellRows, has_labels: bool) -> None:
        self._first.setdefault(has_labels, rows)
        if len(self._first) > 1:
            raise self._first[False].refusal(
                f"it has no human label, while {self._first[True].place} has some, and a judge's "
                "own score cannot stand beside a corrected one",
                f"Label at least {FEWEST_LABELS} random items there too, leave it out of the "
                f"table, or show the judge's scores throughout with `of: [{self._judge}]`.",
            )

    def _is_share(self, rows: CellRows, column: str) -> bool:
        """Decided for the whole contest, so that all of its cells get one method."""
        metric = self.declared
        if metric.type == "continuous":
            return False
        if metric.type == "proportion" or (metric.percent and not self._ends(rows.key)):
            own = self._values(rows.runs, column)
            remedy = "For ratings, remove `percent` and `type`. For percentages, set a `scale`."
            rows.require(~((own < 0) | (own > 1)), column, "is a share (0 to 1)", remedy)
        if (setting := rows.key.setting) not in self._shares:
            every = (self._values(runs, column) for runs in self._rivals(rows.key, self._judge))
            self._shares[setting] = not any(((own < 0) | (own > 1)).any() for own in every)
        return self._shares[setting]

    def _corrected(self, rows: CellRows, human: Floats, is_share: bool) -> Corrected:
        runs, ends = rows.runs, self._ends(rows.key)
        cell = observations_of(runs, rows.key, bounded=False)
        each = [CorrectedMean(*pair) for pair in zip(runs.values, human, strict=True)]
        units = [self._units(rows, i, run.labelled, cell.clusters) for i, run in enumerate(each)]
        grid = np.array([run.pseudo_values(n) for run, n in zip(each, units, strict=True)])
        within = SHARE if is_share else UNBOUNDED
        values = np.clip([run.value for run in each], *within)
        low, high = sorted(normalized(np.array(within), ends).tolist())
        cell = replace(
            cell,
            runs=normalized(values, ends),
            grid=normalized(grid, ends),
            linearized=True,
            stderr=None,
            within=(low, high),
        )
        return Corrected(
            **cell.field_values(),
            each_run=tuple(each),
            is_share=is_share,
            span=ends[1] - ends[0] if ends else 1.0,
        ).with_label_counts()

    def _units(self, rows: CellRows, run: int, labelled: Mask, clusters: Ints | None) -> int:
        """The independent items or clusters that have a label in one run."""
        runs, n = rows.runs, int(labelled.sum())
        which = f"{runs.replicate.key} `{runs.seeds[run]}`" if runs.n_seeds > 1 else "it"
        if n < FEWEST_LABELS:
            remedy = "Label a random sample of its items; 100 or more give a useful interval."
            if runs.n_seeds > 1:
                remedy += (
                    f" Each {runs.replicate.key} needs its own labels, since the judge may miss "
                    f"how they differ. Or keep the labelled {runs.replicate.plural} with `where`."
                )
            raise rows.refusal(
                f"{which} has a human label in `{self._human}` for {count(n, 'item')}, "
                f"and correcting the judge takes at least {FEWEST_LABELS}",
                remedy,
            )
        if clusters is not None and (n := len(np.unique(clusters[labelled]))) < FEWEST_CLUSTERS:
            raise rows.refusal(
                f"{which} has human labels in {count(n, 'cluster')}, and correcting the judge "
                f"takes at least {FEWEST_CLUSTERS}",
                "Label a random sample of the items of all clusters.",
            )
        return n


def _step(human: Floats) -> float:
    """The least by which two ratings differ, or 1 where all are equal."""
    gaps = np.diff(np.unique(human[~np.isnan(human)]))
    return float(gaps.min()) if len(gaps) else 1.0


@dataclass(frozen=True)
class JudgedTest(StatisticalTest):
    """The intervals for means, which a corrected cell's noise makes prediction-powered ones."""

    fallback: StatisticalTest

    def estimate(self, cell: Observations, level: float) -> Estimate:
        return _named(self.fallback.estimate(cell, level))

    def difference(self, pair: Pair, level: float) -> Estimate:
        return _named(self.fallback.difference(pair, level))


def _named(estimate: Estimate) -> Estimate:
    if not estimate.n_labels or estimate.test_share:
        return estimate
    return replace(estimate, method="ppi-two-term" if (estimate.n_seeds or 1) > 1 else "ppi")


def check_table(spec: TableSpec, study: Study, method: MethodName | None) -> None:
    """Refuse an analysis that would take every item for a labelled one."""
    for name in spec.metrics_in_use(study):
        if not study.metric(name).human_column:
            continue
        why = f"cannot allow for the few human labels behind `{name}`."
        if method:
            raise refusal(f"`method: {method}` {why}", "Remove `method` from the table.")
        if spec.kind in _UNSUITED:
            analysis, remedy = _UNSUITED[spec.kind]
            raise refusal(f"{analysis} {why}", remedy)
