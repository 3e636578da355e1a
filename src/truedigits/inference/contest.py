"""A contest: the cells that compete in one setting by one metric, on the printed scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from truedigits.config.study import Study
from truedigits.config.table import DeltaForm, MethodName, TableSpec
from truedigits.errors import listing, refusal
from truedigits.inference.borrowing import with_borrowing
from truedigits.inference.design import Design, design_for
from truedigits.inference.effect_sizes import effect_sizes, relative
from truedigits.inference.failures import with_failures
from truedigits.inference.judged import check_table
from truedigits.inference.observations import Observations, described, n_levels
from truedigits.inference.pair import Pair
from truedigits.inference.power import power_check
from truedigits.inference.selection import select_settings, select_systems
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    DIFFERENCE,
    EXACT,
    POINTS,
    Comparison,
    Entry,
    Quantity,
    Scale,
)
from truedigits.model.keys import TASK, Key, Levels
from truedigits.scores.naming import cell_name, setting_name
from truedigits.scores.scores import Scores
from truedigits.stats.arrays import Floats
from truedigits.stats.spread import Spread, is_constant, symmetric


@dataclass(frozen=True, eq=False)
class Contest:
    design: Design
    setting: Levels
    """The levels that it holds fixed, such as the task."""
    metric: str
    cells: dict[str, Observations]
    """By system, in the table's order. A system without results here is absent."""
    higher_is_better: bool
    percent: bool
    group: str | None = None
    """The group of tasks that it averages."""

    @property
    def task(self) -> str | None:
        return self.setting.get(TASK)

    @property
    def name(self) -> str:
        """For a message."""
        return ", ".join(Key(setting=self.setting, group=self.group).place) or self.metric

    @property
    def place(self) -> str:
        """`acc` on `mnli`, for a message."""
        return " on ".join(
            f"`{name}`" for name in (self.metric, setting_name(self.setting)) if name
        )

    @property
    def key(self) -> Key:
        """Of a result that belongs to no one system."""
        return Key(setting=self.setting, metric=self.metric)

    @property
    def is_exact(self) -> bool:
        return self.design.study.metric(self.metric).exact

    @property
    def is_selected(self) -> bool:
        """Whether its metric chose among candidates or steps for some cell."""
        return any(cell.tried != 1 for cell in self.cells.values())

    @property
    def multiplier(self) -> float:
        """From fractions to the printed scale."""
        return 100.0 if self.percent else 1.0

    @cached_property
    def scale(self) -> Scale:
        ranges = [cell.within for cell in self.cells.values()]
        ends = min(low for low, _ in ranges), max(high for _, high in ranges)
        low, high = (end * self.multiplier if math.isfinite(end) else None for end in ends)
        if not self.percent:
            return Scale(low=low, high=high)
        return Scale("percent" if high == 100 else "points", low=low, high=high)

    def entry(self, system: str) -> Entry:
        cell = self.cells[system]
        if self.is_exact:
            return self._exact_entry(cell)
        sd, sd_step = cell.sd, cell.given.summary.sd_step if cell.given else None
        entry = Entry(
            key=cell.key,
            estimate=self.design.estimate(cell).scaled(self.multiplier),
            scale=self.scale,
            sd=sd and sd * self.multiplier,
            sd_step=sd_step and sd_step * self.multiplier,
            runs={run: value * self.multiplier for run, value in cell.by_run.items()},
            files=cell.files,
            n_levels=_rolled_up(cell),
        )
        return with_failures(entry, [cell], self.design.rules.level)

    def comparison(self, system: str, baseline: str, form: DeltaForm = "difference") -> Comparison:
        """Not yet judged: its verdict depends on its family."""
        design, a, b = self.design, self.cells[system], self.cells[baseline]
        difference, pair = design.difference(a, b), design.pair(a, b)
        sesoi = design.study.metric(self.metric).sesoi
        scale = POINTS if self.percent else DIFFERENCE
        extras, labels = power_check(pair, sesoi, self.multiplier, design.rules)
        if form != "difference":
            extras[form] = relative(form, pair, design, higher_is_better=self.higher_is_better)
        return Comparison(
            key=pair.key,
            estimate=difference.scaled(self.multiplier),
            scale=scale,
            extras=extras | self._runs_only(pair, scale),
            labels=labels,
            higher_is_better=self.higher_is_better,
            sesoi=sesoi,
            effects=effect_sizes(pair, difference, design.rules),
            n_levels=_rolled_up(a),
        )

    def p(self, system: str, other: str) -> float | None:
        return self.design.p(self.cells[system], self.cells[other])

    def p_of_order(self, system: str, other: str) -> float | None:
        """Of the order in which two cells stand. The items that both have may reverse it."""
        a, b = self.cells[system], self.cells[other]
        p = self.design.p(a, b)
        is_reversed = self.design.pair(a, b).value * (a.value - b.value) < 0
        return 1.0 if p is not None and is_reversed else p

    def known_p(self, systems: Sequence[str]) -> Floats:
        """Systems × systems: those of `p_of_order` that are quick to find at once, else NaN."""
        return self.design.test.known_p([self.cells[system] for system in systems])

    def _exact_entry(self, cell: Observations) -> Entry:
        if any(leaf.sd if leaf.given else not is_constant(leaf.runs) for leaf, _ in cell.leaves):
            raise refusal(
                f"`{self.metric}` is declared `exact`, but differs between the runs of "
                f"{cell_name(cell.key.levels)}.",
                "Remove `exact`, so that it gets an interval.",
            )
        estimate = Estimate(value=cell.value * self.multiplier, method="exact")
        return Entry(key=cell.key, estimate=estimate, scale=EXACT, files=cell.files)

    def _runs_only(self, pair: Pair, scale: Scale) -> dict[str, Quantity]:
        """Beside an interval whose item term is only a bound, for want of per-item scores."""
        totals = any(p.a.grid is None or p.b.grid is None for p in pair.leaves)
        if pair.tried != 1:
            return {}
        if not (totals and pair.spread.items and min(pair.a.n_runs, pair.b.n_runs) > 1):
            return {}
        spread, level = Spread(pair.spread.runs), self.design.rules.level
        method = "paired-t" if pair.paired_runs else "welch" if spread.df else "per-term-t"
        estimate = symmetric(pair.value, spread, level=level, method=method, null=0)
        estimate = replace(described(estimate, pair.a, pair.b, spread=spread), n_items=None)
        return (
            {"fixed_test_set": Quantity(estimate.scaled(self.multiplier), scale)}
            if estimate.ci
            else {}
        )


def _rolled_up(cell: Observations) -> dict[str, int]:
    return {factor: n for factor, n in n_levels(cell).items() if factor != TASK}


def contests_of(
    scores: Scores, spec: TableSpec, study: Study, method: MethodName | None = None
) -> list[Contest]:
    """Setting by setting, and within a setting metric by metric. None is empty."""
    check_table(spec, study, method)
    systems = select_systems(scores, spec, study)
    designs = {name: design_for(scores, study, name, method) for name in spec.metrics_in_use(study)}
    contests = []
    for setting in select_settings(scores, spec, study):
        task = setting.get(TASK)
        for metric in spec.metrics_of(task, study):
            design = designs[metric]
            cells = {
                name: cell
                for name, levels in systems.items()
                if (cell := design.observe(Key(compared=levels, setting=setting, metric=metric)))
            }
            if cells:
                rises, percent = study.higher_is_better(metric, task), study.metric(metric).percent
                if not study.metric(metric).exact:
                    cells = with_borrowing(cells, study.rules)
                contests.append(Contest(design, setting, metric, cells, rises, percent))
    if not contests:
        warned = (each for design in designs.values() for each in design.warnings(()))
        if failed := next((each for each in warned if each.code == "all-failed"), None):
            raise refusal("no run is left.", failed.message)
        raise refusal(
            f"none of the table's systems has {listing(spec.metrics)} on any of its tasks.",
            "Check the table's `systems`, `tasks` and `metrics`; `truedigits check` lists what "
            "the files hold.",
        )
    return contests
