"""A table's contests: one for each task and metric, and the averages over tasks."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

from truedigits.config.study import Study
from truedigits.config.table import MethodName, TableSpec
from truedigits.errors import listing, refusal
from truedigits.inference.choice import design_for
from truedigits.inference.design import Design, described
from truedigits.inference.observations import Pair, Sample
from truedigits.inference.power import power_check
from truedigits.inference.selection import select_systems, select_tasks
from truedigits.model.findings import (
    DIFFERENCE,
    POINTS,
    Comparison,
    Entry,
    Quantity,
    Rank,
    Scale,
)
from truedigits.model.keys import Key
from truedigits.scores.scores import Scores
from truedigits.stats.spread import Spread, symmetric


@dataclass(frozen=True, eq=False)
class Column:
    design: Design
    task: str | None
    metric: str
    samples: dict[str, Sample]
    """By system, in the table's order. A system without results here is absent."""
    higher_is_better: bool
    percent: bool

    @property
    def factor(self) -> float:
        return 100.0 if self.percent else 1.0

    @cached_property
    def scale(self) -> Scale:
        ranges = [sample.within for sample in self.samples.values()]
        ends = min(low for low, _ in ranges), max(high for _, high in ranges)
        low, high = (end * self.factor if math.isfinite(end) else None for end in ends)
        if not self.percent:
            return Scale(low=low, high=high)
        return Scale("percent" if high == 100 else "points", low=low, high=high)

    def entry(self, system: str, rank: Rank | None = None) -> Entry:
        sample = self.samples[system]
        terms = sample.spread.runs if sample.n_seeds > 1 else ()
        return Entry(
            key=Key.of(system=system, task=self.task, metric=self.metric),
            estimate=self.design.estimate(sample).scaled(self.factor),
            scale=self.scale,
            sd=math.sqrt(terms[0].variance * terms[0].n) * self.factor if terms else None,
            rank=rank,
            runs={seed: value * self.factor for seed, value in sample.by_seed.items()},
            files=sample.files,
        )

    def comparison(self, system: str, baseline: str) -> Comparison:
        """Not yet judged: its verdict depends on its family."""
        design, a, b = self.design, self.samples[system], self.samples[baseline]
        difference, pair = design.difference(a, b), design.pair(a, b)
        sesoi = design.study.metric(self.metric).sesoi
        scale = POINTS if self.percent else DIFFERENCE
        extras, labels = power_check(pair, sesoi, self.factor, design.rules)
        return Comparison(
            key=Key.of(system=system, baseline=baseline, task=self.task, metric=self.metric),
            estimate=difference.scaled(self.factor),
            scale=scale,
            extras=extras | self._seeds_only(pair, scale),
            labels=labels,
            higher_is_better=self.higher_is_better,
            sesoi=sesoi,
            effects=design.effects(a, b, difference),
        )

    def p(self, system: str, other: str) -> float | None:
        return self.design.p(self.samples[system], self.samples[other])

    def _seeds_only(self, pair: Pair, scale: Scale) -> dict[str, Quantity]:
        """Beside an interval whose item term is only a bound, for want of per-item scores."""
        totals = any(p.a.grid is None or p.b.grid is None for p in pair.parts or [pair])
        if not (totals and pair.spread.items and min(pair.a.n_seeds, pair.b.n_seeds) > 1):
            return {}
        spread, level = Spread(pair.spread.runs), self.design.rules.level
        method = "paired-t" if pair.paired_seeds else "welch" if spread.df else "per-term-t"
        estimate = symmetric(pair.value, spread, level=level, method=method, null=0)
        estimate = replace(described(estimate, pair.a, pair.b, spread=spread), n_items=None)
        return (
            {"fixed_test_set": Quantity(estimate.scaled(self.factor), scale)} if estimate.ci else {}
        )


def task_columns(
    scores: Scores, spec: TableSpec, study: Study, method: MethodName | None = None
) -> list[Column]:
    """Task by task, and within a task metric by metric. None is empty."""
    systems = select_systems(scores, spec, study)
    designs = {name: design_for(scores, study, name, method) for name in spec.metrics_in_use(study)}
    columns = []
    for task in select_tasks(scores, spec, study):
        for metric in spec.metrics_of(task, study):
            cells = {system: designs[metric].cell(system, task, metric) for system in systems}
            if samples := {system: cell for system, cell in cells.items() if cell}:
                rises, percent = study.higher_is_better(metric, task), study.metric(metric).percent
                columns.append(Column(designs[metric], task, metric, samples, rises, percent))
    if not columns:
        raise refusal(
            f"none of the table's systems has {listing(spec.metrics)} on any of its tasks.",
            "Check the table's `systems`, `tasks` and `metrics`; `truedigits check` lists what "
            "the files hold.",
        )
    return columns
