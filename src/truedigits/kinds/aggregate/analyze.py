"""Each system across many tasks, and against the baseline."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import get_args

import numpy as np

from truedigits.config.study import Rules, Study
from truedigits.errors import count, listing, refusal
from truedigits.inference.averages import average_columns
from truedigits.inference.bootstrap import few_units
from truedigits.inference.contest import Column, task_columns
from truedigits.inference.design import described
from truedigits.inference.effect_sizes import magnitude
from truedigits.inference.observations import Average, Pair, Sample, average_of
from truedigits.inference.power import power_check
from truedigits.inference.selection import select_systems
from truedigits.inference.verdicts import judge, rank
from truedigits.inference.warnings import cautions
from truedigits.kinds.aggregate.spec import IMPROVEMENT, POOLED_EFFECT, TASK_EFFECT, Spec, Statistic
from truedigits.model.estimate import Estimate, Interval
from truedigits.model.findings import (
    DIFFERENCE,
    POINTS,
    TWO_DIGITS,
    WIN_CHANCE,
    BuildWarning,
    Comparison,
    Entry,
    Findings,
    Quantity,
    Scale,
)
from truedigits.model.keys import Key, Levels
from truedigits.scores.coded import Floats
from truedigits.scores.scores import Scores
from truedigits.stats.aggregate import (
    Suite,
    TaskEffect,
    Unit,
    effect_over_runs,
    improvement,
    pool,
    variance_term,
    with_tasks,
)
from truedigits.stats.bootstrap import BootstrapDistribution, Resampled, independent_sum
from truedigits.stats.spread import ItemNoise, Spread, Term, differences, summed, symmetric

_UNSEEN = "a task has one run and no items; `task_set: sampled` gives an interval over tasks"


def suite_of(cells: tuple[Sample, ...], weights: tuple[float, ...], *, shared: bool) -> Suite:
    runs = [cell.by_seed or {"": cell.value} for cell in cells]
    return Suite(runs, weights, shared)


@dataclass(frozen=True, eq=False)
class Summarized:
    """One statistic of one system. Its parts are kept, since many pairs use them."""

    name: str
    scores: Average
    spec: Spec
    rules: Rules
    _replicates: dict[str, Resampled] = field(default_factory=dict, init=False)

    @cached_property
    def suite(self) -> Suite:
        # Whoever asks for the bootstrap expects it to be stratified by task.
        shared = self.scores.by_run and (self.spec.same_runs or not self.spec.method)
        return suite_of(self.scores.parts, self.scores.weights, shared=bool(shared))

    @cached_property
    def value(self) -> float:
        return self.suite.statistic(self.name).value(self.suite.weights)

    @property
    def within(self) -> Interval:
        low, high = self.scores.within
        return (0.0, 1 - low) if self.name == "optimality_gap" else (low, high)

    @property
    def sampled(self) -> bool:
        return self.spec.task_set == "sampled"

    @property
    def _bootstraps(self) -> bool:
        return bool(self.spec.method) and (self.sampled or self.scores.n_seeds > 1)

    @cached_property
    def runs(self) -> tuple[Term, ...]:
        return variance_term(self.name, self.suite.own_unit, self.suite)

    @cached_property
    def slopes(self) -> Floats:
        noise = np.sqrt([part.spread.variance for part in self.scores.parts])
        return np.abs(self.suite.statistic(self.name).slopes(self.suite.weights, noise))

    def replicates(self, *, paired: bool) -> Resampled:
        """Paired systems get the same resamples, and others their own."""
        unit: Unit = "tasks" if self.sampled else self.suite.own_unit
        stream = unit if paired or self.sampled else f"{unit}/{self.scores.system}"
        if stream not in self._replicates:
            drawn = self.suite.resample(self.name, unit, self.rules.resamples, stream)
            self._replicates[stream] = drawn
        return self._replicates[stream]

    def estimate(self) -> Estimate:
        if self.sampled:
            spread = with_tasks(self.name, self.runs if self.suite.shared else (), self.suite)
        else:
            spread = Spread(self.runs, _item_noise(self.scores, self.slopes))
        drawn = self.replicates(paired=False) if self._bootstraps else None
        found = self._interval(self.value, spread, drawn, self.within, self.scores.has_uncertainty)
        return self._described(replace(found, p=None), spread, self.scores)

    def minus(self, other: Summarized) -> tuple[Estimate, Spread]:
        pair = Pair(self.scores, other.scores)
        value = float(differences(np.array([self.value]), np.array([other.value]))[0])
        spread, drawn = self._spread_of_difference(other, pair), None
        if self._bootstraps and other._bootstraps:
            paired = pair.paired_seeds or self.sampled
            a, b = (each.replicates(paired=paired) for each in (self, other))
            drawn = a.paired_minus(b) if paired else independent_sum([a, b], [1, -1])
        within = self.within[0] - other.within[1], self.within[1] - other.within[0]
        found = self._interval(value, spread, drawn, within, pair.has_uncertainty)
        return self._described(found, spread, self.scores, other.scores), spread

    def _spread_of_difference(self, other: Summarized, pair: Pair) -> Spread:
        if self.sampled and not (self.suite.shared or other.suite.shared):
            runs: tuple[Term, ...] = ()
        elif pair.paired_seeds:
            runs = variance_term(self.name, self.suite.own_unit, self.suite, other.suite)
        else:
            runs = self.runs + other.runs
        if self.sampled:
            return with_tasks(self.name, runs, self.suite, other.suite)
        return Spread(runs, _item_noise_of_pair(pair, self.slopes, other.slopes))

    def _interval(
        self, value: float, spread: Spread, drawn: Resampled | None, within: Interval, known: bool
    ) -> Estimate:
        method = (
            "over-tasks" if self.sampled else "by-run-t" if self.suite.shared else "stratified-t"
        )
        if not (known or self.sampled):
            return Estimate(value=value, method=method, reason=_UNSEEN)
        real = spread.variance if self.sampled else spread.run_variance
        if (
            drawn
            and real
            and (found := BootstrapDistribution(drawn, bca=self.spec.method == "bca")).varies
        ):
            return replace(
                found.estimate(self.rules.alpha, 0), method=f"stratified-{self.spec.method}"
            )
        return symmetric(
            value, spread, level=self.rules.level, method=method, null=0, within=within
        )

    def _described(self, found: Estimate, spread: Spread, *samples: Sample) -> Estimate:
        found = described(found, *samples, spread=spread)
        if found.ci and found.method in ("stratified-bootstrap", "stratified-bca"):
            return replace(found, varies=("tasks",) if self.sampled else ("seeds",))
        if found.ci and self.sampled:
            return replace(found, varies=("seeds",) * bool(spread.runs) + ("tasks",))
        return found


def _reweighted(scores: Average, slopes: Floats) -> Average:
    return replace(scores, weights=tuple((slopes / slopes.sum()).tolist()))


def _item_noise(scores: Average, slopes: Floats) -> ItemNoise | None:
    """That of an average in which each task weighs what it does in the summary."""
    noise = _reweighted(scores, slopes).spread.items if slopes.any() else None
    return noise and noise.times(float(slopes.sum()) ** 2)


def _item_noise_of_pair(pair: Pair, a: Floats, b: Floats) -> ItemNoise | None:
    """Items cancel as far as a task weighs the same for both systems. The rest adds."""
    assert isinstance(pair.a, Average) and isinstance(pair.b, Average)
    common, noises = np.sqrt(a * b), []
    if common.any():
        both = Pair(_reweighted(pair.a, common), _reweighted(pair.b, common)).spread.items
        noises.append(both and both.times(float(common.sum()) ** 2))
    for scores, own in ((pair.a, a), (pair.b, b)):
        noises.append(_item_noise(scores, np.sqrt(np.maximum(own * own - a * b, 0))))
    known = [noise for noise in noises if noise]
    return summed(known) if known else None


@dataclass(frozen=True, eq=False)
class _SummaryPair(Pair):
    own: Spread

    @property
    def spread(self) -> Spread:
        return self.own


def chosen_statistics(column: Column, spec: Spec, study: Study) -> tuple[Statistic, ...]:
    """The optimality gap needs a scale on which 1 is the goal."""
    first = next(iter(averages(column).values()))
    scaled = study.task(first.parts[0].task).normalize or first.within[1] == 1
    has_goal = bool(scaled) and column.higher_is_better
    if spec.statistics is None:
        return tuple(name for name in get_args(Statistic) if has_goal or name != "optimality_gap")
    if "optimality_gap" in spec.statistics and not has_goal:
        raise refusal(
            f"`optimality_gap` is the shortfall below 1, but 1 is no goal for `{column.metric}`.",
            "Give every task `normalize: [worst, goal]`, or remove it from `statistics`.",
        )
    return tuple(dict.fromkeys(spec.statistics))


def averages(column: Column) -> dict[str, Average]:
    return {name: each for name, each in column.samples.items() if isinstance(each, Average)}


class Summaries:
    """One statistic of every system that has all the tasks."""

    def __init__(self, name: Statistic, column: Column, spec: Spec, study: Study) -> None:
        self.name, self.column, self.study = name, column, study
        self.systems = {
            system: Summarized(name, scores, spec, study.rules)
            for system, scores in averages(column).items()
        }
        self.rises = column.higher_is_better and name != "optimality_gap"

    def entries(self) -> Iterator[Entry]:
        each, factor = self.systems, self.column.factor
        values = {s: each[s].value for s in each if self.study.system(s).ranked}
        ranks = rank(
            values,
            lambda a, b: each[a].minus(each[b])[0].p,
            higher_is_better=self.rises,
            alpha=self.study.rules.alpha,
        ).ranks
        for system, own in each.items():
            yield Entry(
                key=Key.of(system=system, metric=self.column.metric, statistic=self.name),
                estimate=own.estimate().scaled(factor),
                scale=self._scale(own),
                rank=ranks.get(system),
                files=own.scores.files,
                labels=self._labels(own),
            )

    def comparisons(self, baseline: str | None) -> Iterator[Comparison]:
        if baseline is None or (b := self.systems.get(baseline)) is None:
            return
        column, sesoi = self.column, self.study.metric(self.column.metric).sesoi
        for system, a in self.systems.items():
            if a is b:
                continue
            difference, spread = a.minus(b)
            # More seeds or items are no remedy where the tasks are what varies.
            target = None if a.sampled else sesoi
            pair = _SummaryPair(a.scores, b.scores, spread)
            extras, labels = power_check(pair, target, column.factor, self.study.rules)
            yield Comparison(
                key=Key.of(
                    system=system, baseline=baseline, metric=column.metric, statistic=self.name
                ),
                estimate=difference.scaled(column.factor),
                scale=POINTS if column.percent else DIFFERENCE,
                extras=extras,
                labels={} if a.sampled else labels,
                higher_is_better=self.rises,
                sesoi=sesoi,
            )

    def _labels(self, own: Summarized) -> dict[str, str]:
        parts = own.scores.parts
        return {
            "better": "higher" if self.rises else "lower",
            "scores": "normalized" if self.study.task(parts[0].task).normalize else "raw",
            "metrics": "one" if all(p.metric == self.column.metric for p in parts) else "own",
        }

    def _scale(self, own: Summarized) -> Scale:
        if self.name != "optimality_gap":
            return self.column.scale
        high = own.within[1] * self.column.factor
        return Scale(self.column.scale.unit, low=0.0, high=high if math.isfinite(high) else None)


@dataclass(frozen=True, eq=False)
class Contest:
    """The tasks that both have. Scores are turned so that higher is better on each."""

    system: str
    baseline: str
    columns: Sequence[Column]
    spec: Spec
    study: Study

    def improvement(self) -> Entry:
        a, b = self._suites
        sampled = self.spec.task_set == "sampled"
        found = improvement(a, b, level=self.study.rules.level, sampled_tasks=sampled)
        found = replace(found, n_seeds=self._n_seeds, n_tasks=len(self.columns))
        return Entry(key=self._key(IMPROVEMENT), estimate=found, scale=WIN_CHANCE)

    def task_effects(self) -> Iterator[Entry]:
        for column, effect in self._effects.items():
            key = replace(
                self._key(TASK_EFFECT), setting=Levels.of(task=column.task), metric=column.metric
            )
            labels = {"over": self._over or ""}
            yield Entry(key=key, estimate=effect.estimate, scale=DIFFERENCE, labels=labels)

    def pooled(self) -> Comparison | None:
        """None where fewer than two tasks have an effect."""
        known = [each for each in self._effects.values() if each.estimate.value is not None]
        if len(known) < 2:
            return None
        shared = any(suite.shared for suite in self._suites)
        found = pool(known, shared=shared, level=self.study.rules.level)
        value, method = found.pooled.value or 0.0, found.pooled.method
        extras = {
            "tau2": Quantity(Estimate(value=found.tau2, method=method), TWO_DIGITS),
            "i2": Quantity(Estimate(value=100 * found.i2, method=method), TWO_DIGITS),
        }
        if found.prediction:
            prediction = Estimate(
                value=value, ci=found.prediction, method=method, varies=("tasks",)
            )
            extras["prediction"] = Quantity(prediction, DIFFERENCE)
        return Comparison(
            key=self._key(POOLED_EFFECT),
            estimate=replace(found.pooled, n_seeds=self._n_seeds),
            scale=DIFFERENCE,
            extras=extras,
            labels={
                "over": self._over or "",
                "magnitude": magnitude(value, self.study.rules.bands),
            },
        )

    def warnings(self) -> Iterator[BuildWarning]:
        who = f"`{self.system}` against `{self.baseline}`"
        flat = [c.task for c, effect in self._effects.items() if effect.estimate.value is None]
        if self._over is None:
            message = "takes several seeds of both on every task, or else per-item scores"
            yield BuildWarning("no-pooled-effect", f"A pooled effect of {who} {message}.")
        elif len(self._effects) - len(flat) < 2:
            message = "takes two tasks on which the scores vary"
            yield BuildWarning("no-pooled-effect", f"A pooled effect of {who} {message}.")
        elif flat:
            yield BuildWarning(
                "constant-task",
                f"The pooled effect of {who} leaves out {listing(flat)}, where no score varies.",
                "The pooled effect leaves out tasks on which neither system's score varies.",
            )
        if self._over == "seeds" and self._n_seeds < 3:
            message = f"With two seeds, each task's g of {who} rests on an SD that is mostly noise."
            yield BuildWarning("rough-effects", message)

    def _key(self, statistic: str) -> Key:
        metric = self.spec.metrics[0]
        return Key.of(
            system=self.system, baseline=self.baseline, metric=metric, statistic=statistic
        )

    def _cells(self, system: str) -> list[Sample]:
        return [column.samples[system] for column in self.columns]

    @property
    def _n_seeds(self) -> int:
        return min(cell.n_seeds for cell in self._cells(self.system) + self._cells(self.baseline))

    @cached_property
    def _suites(self) -> tuple[Suite, Suite]:
        return self._suite(self.system), self._suite(self.baseline)

    def _suite(self, system: str) -> Suite:
        cells = self._cells(system)
        weights = [self.study.task(cell.task).weight or 1.0 for cell in cells]
        runs = [
            {run: _sign(column) * x for run, x in (cell.by_seed or {"": cell.value}).items()}
            for column, cell in zip(self.columns, cells, strict=True)
        ]
        return Suite(
            runs, weights, average_of(cells, weights, "", same_runs=self.spec.same_runs).by_run
        )

    @cached_property
    def _over(self) -> str | None:
        """Whose SD is the unit. It is the same on all tasks, since the two are not comparable."""
        if self._n_seeds > 1:
            return "seeds"
        cells = self._cells(self.system) + self._cells(self.baseline)
        return "items" if all(_item_variance(cell) is not None for cell in cells) else None

    @cached_property
    def _effects(self) -> dict[Column, TaskEffect]:
        if self._over == "items":
            return {column: self._over_items(column) for column in self.columns}
        runs = zip(self.columns, *(suite.runs for suite in self._suites), strict=True)
        level = self.study.rules.level
        return {c: effect_over_runs(a, b, level=level) for c, a, b in runs if self._over}

    def _over_items(self, column: Column) -> TaskEffect:
        """The difference and its interval, in units of the pooled SD of the items' scores."""
        a, b = column.samples[self.system], column.samples[self.baseline]
        found, spread = column.design.difference(a, b), column.design.pair(a, b).spread
        sd = math.sqrt(sum(_item_variance(cell) or 0.0 for cell in (a, b)) / 2)
        if not (sd and found.ci):
            return TaskEffect(Estimate(value=None, method=found.method, reason="no score varies"))
        low, high = sorted(_sign(column) * limit for limit in found.ci)
        turned = replace(found, value=_sign(column) * (found.value or 0.0), ci=(low, high), p=None)
        return TaskEffect(turned.scaled(1 / sd), (spread.variance + spread.guard) / sd**2)


def _sign(column: Column) -> int:
    return 1 if column.higher_is_better else -1


def _item_variance(cell: Sample) -> float | None:
    if cell.grid is not None and not cell.linearized:
        return float(np.var(cell.grid, axis=1, ddof=1).mean())
    return cell.value * (1 - cell.value) if cell.binomial else None


_STRATIFIED = BuildWarning(
    "same-runs",
    "The bootstrap takes each task to have runs of its own. If so, state `same_runs: false`; if a "
    "seed is one checkpoint on every task, its intervals are too narrow without `same_runs: true`.",
)


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    columns = task_columns(scores, spec, study)
    if len(columns) < 2:
        raise refusal(
            "an aggregate needs at least two tasks, but there is only one.",
            "Give the source a `task` key, or use `kind: leaderboard`.",
        )
    contests = list(_contests(columns, select_systems(scores, spec, study), spec, study))
    column, warnings = _common_scale(columns, spec, study, required=not contests)
    names = chosen_statistics(column, spec, study) if column else ()
    summaries = [Summaries(name, column, spec, study) for name in names if column]
    entries = [entry for each in summaries for entry in each.entries()]
    comparisons = [found for each in summaries for found in each.comparisons(spec.baseline)]
    for contest in contests:
        entries += [contest.improvement(), *contest.task_effects()]
        comparisons += filter(None, [contest.pooled()])
        warnings += contest.warnings()
    judged = judge(comparisons, study.rules)
    warnings += cautions(columns, judged, study)
    warnings += _cautions(column, spec, study) if column else []
    return Findings(
        estimates=tuple(entries),
        comparisons=judged,
        warnings=tuple(dict.fromkeys(warnings)),
        curves=_profiles(column) if column else {},
    )


def _contests(
    columns: Sequence[Column], systems: Sequence[str], spec: Spec, study: Study
) -> Iterator[Contest]:
    for system in systems:
        common = [c for c in columns if system in c.samples and spec.baseline in c.samples]
        if spec.baseline is not None and system != spec.baseline and len(common) > 1:
            yield Contest(system, spec.baseline, common, spec, study)


def _common_scale(
    columns: Sequence[Column], spec: Spec, study: Study, *, required: bool
) -> tuple[Column | None, list[BuildWarning]]:
    """The scores of the systems that have every task, if the tasks' scales can be pooled."""
    if spec.statistics == () and not required:
        return None, []
    found, warnings = average_columns(
        columns, spec, study, same_runs=spec.same_runs, same_items=spec.same_items
    )
    if spec.method:
        warnings = [_STRATIFIED if each.code == _STRATIFIED.code else each for each in warnings]
    if found and spec.statistics != ():
        return found[0], warnings
    if required or spec.statistics:
        reasons = [warning.message for warning in warnings if warning.code == "no-average"]
        reason = " ".join(reasons) or "No system shares two tasks with the baseline."
        raise refusal("there is nothing to aggregate.", reason)
    return None, warnings


def _cautions(column: Column, spec: Spec, study: Study) -> Iterator[BuildWarning]:
    systems = averages(column)
    first, n_tasks = next(iter(systems.values())), len(next(iter(systems.values())).parts)
    if not (study.task(first.parts[0].task).normalize or first.within[1] == 1):
        yield BuildWarning(
            "not-normalized",
            f"`{column.metric}` is pooled as it is, so tasks with large scores count for more. "
            "If their scales differ, give every task `normalize: [worst, best]`.",
            "Scores are pooled without normalising.",
        )
    if spec.method:
        yield from _of_bootstrap(list(systems.values()), spec)
    if spec.task_set == "fixed" and (
        bare := [s for s in systems if not systems[s].has_uncertainty]
    ):
        yield BuildWarning(
            "no-runs",
            f"Some task of {listing(bare)} has one run and no items, so there is no interval for "
            f"these {count(n_tasks, 'task')}. `task_set: sampled` gives one over tasks.",
        )


def _of_bootstrap(systems: Sequence[Average], spec: Spec) -> Iterator[BuildWarning]:
    metric, seeds = systems[0].metric, min(each.n_seeds for each in systems)
    if spec.task_set == "sampled":
        yield from few_units(metric, len(systems[0].parts), "tasks")
        return
    if seeds > 1:
        yield from few_units(metric, seeds, "seeds")
    if seeds == 1 or any(each.spread.items for each in systems):
        yield BuildWarning(
            "runs-only-bootstrap",
            "An aggregate's bootstrap resamples runs and not items, so it holds for these test "
            "sets only. Where a task has one run, the default interval is used.",
        )


def _profiles(column: Column) -> dict[str, tuple[float, ...]]:
    curves = {}
    for system, scores in averages(column).items():
        levels, shares = suite_of(scores.parts, scores.weights, shared=False).profile()
        curves[f"{system}/score"] = tuple((levels * column.factor).tolist())
        curves[f"{system}/share_above"] = tuple(shares.tolist())
    return curves
