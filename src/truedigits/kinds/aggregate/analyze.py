"""Each system across many tasks, and against the baseline."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import get_args

import numpy as np

from truedigits.config.study import Rules, Study
from truedigits.errors import count, listing, refusal
from truedigits.inference.averages import average_contests
from truedigits.inference.bootstrap import few_units
from truedigits.inference.contest import Contest, contests_of
from truedigits.inference.design import Design
from truedigits.inference.effect_sizes import magnitude
from truedigits.inference.failures import with_failures
from truedigits.inference.guards import selection_corrected
from truedigits.inference.observations import Average, Observations, average_of, described
from truedigits.inference.pair import Pair
from truedigits.inference.power import power_check
from truedigits.inference.selection import select_systems
from truedigits.inference.ties import rank
from truedigits.inference.verdicts import judge
from truedigits.inference.warnings import interval_warnings
from truedigits.kinds.aggregate.spec import (
    IMPROVEMENT,
    POOLED_EFFECT,
    TASK_EFFECT,
    Spec,
    SummaryName,
)
from truedigits.model.estimate import Estimate, Interval, alpha_of, with_ci95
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
from truedigits.model.keys import TASK, Key
from truedigits.model.variance import ITEMS, TASKS, VarianceSource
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
from truedigits.stats.arrays import Floats
from truedigits.stats.bootstrap import BootstrapDistribution, Resampled, independent_sum
from truedigits.stats.spread import (
    ItemNoise,
    RunValues,
    Spread,
    Term,
    difference,
    pooled,
    summed,
    symmetric,
)

_UNSEEN = "a task has one run and no items; `task_set: sampled` gives an interval over tasks"
_STRATIFIED = BuildWarning(
    "same-runs",
    "The bootstrap takes each task to have runs of its own. If so, state `same_runs: false`; if a "
    "seed is one checkpoint on every task, its intervals are too narrow without `same_runs: true`.",
)


def _suite_of(scores: Average, *, shared: bool) -> Suite:
    return Suite([_runs_of(part) for part in scores.parts], scores.weights, shared)


def _runs_of(cell: Observations) -> RunValues:
    """A cell whose run has no name has just the one."""
    return cell.by_run or {"": cell.value}


@dataclass(frozen=True, eq=False)
class Summarized:
    """One statistic of one system. Its parts are kept, since many pairs use them."""

    name: str
    scores: Average
    spec: Spec
    design: Design
    _resampled: dict[str, Resampled] = field(default_factory=dict, init=False)

    @property
    def rules(self) -> Rules:
        return self.design.rules

    @cached_property
    def _as_average(self) -> int:
        """1 where it gets the interval of a leaderboard's average, and -1 that of 1 minus it."""
        if not self.rules.same_intervals or self.sampled or self.spec.method:
            return 0
        is_shortfall = self.name == "optimality_gap" and self.scores.within[1] <= 1
        return -1 if is_shortfall else int(self.name == "mean")

    @cached_property
    def suite(self) -> Suite:
        # Whoever asks for the bootstrap expects it to be stratified by task.
        shared = self.scores.shares_runs and (self.spec.same_runs or not self.spec.method)
        return _suite_of(self.scores, shared=bool(shared))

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
        over_runs = self.scores.n_runs > 1 and self.scores.has_independent_runs
        return bool(self.spec.method) and (self.sampled or over_runs)

    @cached_property
    def runs(self) -> tuple[Term, ...]:
        plain = variance_term(self.name, self.suite.own_unit, self.suite)
        if self.scores.has_independent_runs:
            return plain
        return _by_design(plain, self.scores.spread.runs, self.scores.plain_term)

    @cached_property
    def slopes(self) -> Floats:
        noise = np.sqrt([part.spread.variance for part in self.scores.parts])
        return np.abs(self.suite.statistic(self.name).slopes(self.suite.weights, noise))

    def resampled(self, *, paired: bool) -> Resampled:
        """Paired systems get the same resamples, and others their own."""
        unit: Unit = "tasks" if self.sampled else self.suite.own_unit
        stream = unit if paired or self.sampled else f"{unit}/{self.scores.system}"
        if stream not in self._resampled:
            drawn = self.suite.resample(self.name, unit, self.rules.resamples, stream)
            self._resampled[stream] = drawn
        return self._resampled[stream]

    def estimate(self) -> Estimate:
        if self._as_average and self.scores.has_uncertainty:
            average = self.design.estimate(self.scores)
            return average if self._as_average > 0 else _shortfall(average)
        if self.sampled:
            spread = with_tasks(self.name, self.runs if self.suite.shared else (), self.suite)
        else:
            spread = Spread(self.runs, _item_noise(self.scores, self.slopes))
        drawn = self.resampled(paired=False) if self._bootstraps else None
        known = self.scores.has_uncertainty

        def at(level: float) -> Estimate:
            return self._interval(self.value, spread, drawn, self.within, known, level)

        found = replace(with_ci95(at, self.rules.level), p=None)
        return self._described(found, spread, self.scores)

    def minus(self, other: Summarized) -> tuple[Estimate, Spread]:
        pair = Pair(self.scores, other.scores)
        if self._as_average and self._as_average == other._as_average and pair.has_uncertainty:
            sides = (self.scores, other.scores)[:: self._as_average]
            return self.design.difference(*sides), pair.spread
        value = difference(self.value, other.value)
        spread, drawn = self._spread_of_difference(other, pair), None
        if self._bootstraps and other._bootstraps:
            paired = pair.paired_runs or self.sampled
            a, b = (each.resampled(paired=paired) for each in (self, other))
            drawn = a.paired_minus(b) if paired else independent_sum([a, b], [1, -1])
        within = self.within[0] - other.within[1], self.within[1] - other.within[0]

        def at(level: float) -> Estimate:
            found = self._interval(value, spread, drawn, within, pair.has_uncertainty, level)
            return self._described(found, spread, self.scores, other.scores)

        return selection_corrected(pair, at, self.rules.level), spread

    def _spread_of_difference(self, other: Summarized, pair: Pair) -> Spread:
        if self.sampled and not (self.suite.shared or other.suite.shared):
            runs: tuple[Term, ...] = ()
        elif pair.paired_runs:
            runs = variance_term(self.name, self.suite.own_unit, self.suite, other.suite)
            if not pair.has_independent_runs:
                runs = _by_design(runs, pair.spread.runs, pair.plain_term)
        elif any(pair.borrowed):
            own = pooled([*self.scores.spread.runs, *other.scores.spread.runs])
            runs = _by_design(self.runs + other.runs, pair.spread.runs, own)
        else:
            runs = self.runs + other.runs
        if self.sampled:
            return with_tasks(self.name, runs, self.suite, other.suite)
        return Spread(runs, _item_noise_of_pair(pair, self.slopes, other.slopes))

    def _interval(
        self,
        value: float,
        spread: Spread,
        drawn: Resampled | None,
        within: Interval,
        known: bool,
        level: float,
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
                found.estimate(alpha_of(level), 0), method=f"stratified-{self.spec.method}"
            )
        return symmetric(value, spread, level=level, method=method, null=0, within=within)

    def _described(self, found: Estimate, spread: Spread, *cells: Observations) -> Estimate:
        found, runs = described(found, *cells, spread=spread), self.scores.replicate.plural
        if found.ci and found.method in ("stratified-bootstrap", "stratified-bca"):
            return replace(found, varies=(TASKS.plural if self.sampled else runs,))
        if found.ci and self.sampled:
            return replace(found, varies=(runs,) * bool(spread.runs) + (TASKS.plural,))
        return found


def _by_design(
    summary: Sequence[Term], mean: Sequence[Term], plain: Term | None
) -> tuple[Term, ...]:
    """A summary's run terms, raised as the design raises those of the mean above `plain`."""
    if not (plain and plain.variance):
        return tuple(summary)
    factor = sum(term.variance for term in summary) / plain.variance
    return tuple(replace(term, variance=term.variance * factor) for term in mean)


def _shortfall(average: Estimate) -> Estimate:
    ci, ci95 = (limits and (1 - limits[1], 1 - limits[0]) for limits in (average.ci, average.ci95))
    return replace(average, value=1 - (average.value or 0), ci=ci, ci95=ci95)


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


def _chosen_statistics(contest: Contest, spec: Spec, study: Study) -> tuple[SummaryName, ...]:
    """The optimality gap needs a scale on which 1 is the goal."""
    has_goal = _ends_at_one(contest, study) and contest.higher_is_better
    if spec.statistics is None:
        return tuple(name for name in get_args(SummaryName) if has_goal or name != "optimality_gap")
    if "optimality_gap" in spec.statistics and not has_goal:
        raise refusal(
            f"`optimality_gap` is the shortfall below 1, but 1 is no goal for `{contest.metric}`.",
            "Give every task `normalize: [worst, goal]`, or remove it from `statistics`.",
        )
    return tuple(dict.fromkeys(spec.statistics))


def _ends_at_one(contest: Contest, study: Study) -> bool:
    """Whether its tasks have one scale: they are normalised, or their scores are shares."""
    first = next(iter(_averages(contest).values()))
    return bool(study.task(first.parts[0].task).normalize) or first.within[1] == 1


def _averages(contest: Contest) -> dict[str, Average]:
    return {name: each for name, each in contest.cells.items() if isinstance(each, Average)}


class Summaries:
    """One statistic of every system that has all the tasks."""

    def __init__(self, name: SummaryName, contest: Contest, spec: Spec, study: Study) -> None:
        self.name, self.contest, self.study = name, contest, study
        self.systems = {
            system: Summarized(name, scores, spec, contest.design)
            for system, scores in _averages(contest).items()
        }
        self.rises = contest.higher_is_better and name != "optimality_gap"

    def entries(self) -> Iterator[Entry]:
        each, multiplier = self.systems, self.contest.multiplier
        values = {
            s: each[s].value for s in each if self.study.system(each[s].scores.key.compared).ranked
        }
        ranking = rank(
            values,
            lambda a, b: each[a].minus(each[b])[0].p,
            higher_is_better=self.rises,
            rules=self.study.rules,
        )
        for own in each.values():
            entry = Entry(
                key=_over_tasks(own.scores.key, self.name),
                estimate=own.estimate().scaled(multiplier),
                scale=self._scale(own),
                files=own.scores.files,
                labels=self._labels(own),
            )
            yield ranking.ranked(with_failures(entry, [own.scores], self.study.rules.level))

    def comparisons(self, baseline: str | None) -> Iterator[Comparison]:
        if baseline is None or (b := self.systems.get(baseline)) is None:
            return
        contest, sesoi = self.contest, self.study.metric(self.contest.metric).sesoi
        for a in self.systems.values():
            if a is b:
                continue
            gap, spread = a.minus(b)
            # More runs or items are no remedy where the tasks are what varies.
            target = None if a.sampled else sesoi
            pair = _SummaryPair(a.scores, b.scores, spread)
            extras, labels = power_check(pair, target, contest.multiplier, self.study.rules)
            yield Comparison(
                key=_over_tasks(pair.key, self.name),
                estimate=gap.scaled(contest.multiplier),
                scale=POINTS if contest.percent else DIFFERENCE,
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
            "metrics": "one" if all(p.metric == self.contest.metric for p in parts) else "own",
        }

    def _scale(self, own: Summarized) -> Scale:
        if self.name != "optimality_gap":
            return self.contest.scale
        high = own.within[1] * self.contest.multiplier
        return Scale(self.contest.scale.unit, low=0.0, high=high if math.isfinite(high) else None)


@dataclass(frozen=True, eq=False)
class HeadToHead:
    """A system and the baseline on the tasks that both have.

    Scores are turned so that higher is better on each.
    """

    system: str
    baseline: str
    contests: Sequence[Contest]
    spec: Spec
    study: Study

    @property
    def obstacle(self) -> str | None:
        """Why their runs cannot be set against each other as plain draws."""
        cells = self._cells(self.system) + self._cells(self.baseline)
        if any(cell.tried != 1 for cell in cells):
            return "the scores were selected on themselves"
        if any(cell.n_failed for cell in cells):
            return "they would say nothing of the runs that failed"
        if any(cell.n_labels for cell in cells):
            return "a judge's corrected scores vary mostly by which items were labelled"
        if not all(cell.has_independent_runs for cell in cells):
            return "splits and crossed templates are no independent runs"
        return None

    def improvement(self) -> Entry:
        a, b = self._suites
        sampled = self.spec.task_set == "sampled"
        found = improvement(a, b, level=self.study.rules.level, sampled_tasks=sampled)
        found = replace(self._with_runs(found), n_tasks=len(self.contests))
        return Entry(key=self._key(IMPROVEMENT), estimate=found, scale=WIN_CHANCE)

    def task_effects(self) -> Iterator[Entry]:
        for contest, effect in self._effects.items():
            key = replace(self._key(TASK_EFFECT), setting=contest.setting, metric=contest.metric)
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
                value=value, ci=found.prediction, method=method, varies=(TASKS.plural,)
            )
            extras["prediction"] = Quantity(prediction, DIFFERENCE)
        return Comparison(
            key=self._key(POOLED_EFFECT),
            estimate=self._with_runs(found.pooled),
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
            runs = self._replicate.plural
            message = f"takes several {runs} of both on every task, or else per-item scores"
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
        if self._over == self._replicate.plural and self._n_runs < 3:
            message = f"each task's g of {who} rests on an SD that is mostly noise."
            yield BuildWarning("rough-effects", f"With two {self._over}, {message}")

    def _key(self, statistic: str) -> Key:
        cells = self.contests[0].cells
        key = Pair(cells[self.system], cells[self.baseline]).key
        return replace(_over_tasks(key, statistic), metric=self.spec.metrics[0])

    def _cells(self, system: str) -> list[Observations]:
        return [contest.cells[system] for contest in self.contests]

    def _with_runs(self, estimate: Estimate) -> Estimate:
        return replace(estimate, replicate=self._replicate.key, n_seeds=self._n_runs)

    @property
    def _replicate(self) -> VarianceSource:
        return self.contests[0].cells[self.system].replicate

    @property
    def _n_runs(self) -> int:
        return min(cell.n_runs for cell in self._cells(self.system) + self._cells(self.baseline))

    @cached_property
    def _suites(self) -> tuple[Suite, Suite]:
        return self._suite(self.system), self._suite(self.baseline)

    def _suite(self, system: str) -> Suite:
        cells = self._cells(system)
        weights = [self.study.task(cell.task).weight or 1.0 for cell in cells]
        runs = [
            {run: _sign(contest) * x for run, x in _runs_of(cell).items()}
            for contest, cell in zip(self.contests, cells, strict=True)
        ]
        return Suite(
            runs, weights, average_of(cells, weights, "", same_runs=self.spec.same_runs).shares_runs
        )

    @cached_property
    def _over(self) -> str | None:
        """Whose SD is the unit. It is the same on all tasks, since the two are not comparable."""
        if self._n_runs > 1:
            return self._replicate.plural
        cells = self._cells(self.system) + self._cells(self.baseline)
        return ITEMS.plural if all(_item_variance(cell) is not None for cell in cells) else None

    @cached_property
    def _effects(self) -> dict[Contest, TaskEffect]:
        if self._over == ITEMS.plural:
            return {contest: self._over_items(contest) for contest in self.contests}
        runs = zip(self.contests, *(suite.runs for suite in self._suites), strict=True)
        level = self.study.rules.level
        return {c: effect_over_runs(a, b, level=level) for c, a, b in runs if self._over}

    def _over_items(self, contest: Contest) -> TaskEffect:
        """The difference and its interval, in units of the pooled SD of the items' scores."""
        a, b = contest.cells[self.system], contest.cells[self.baseline]
        found, spread = contest.design.difference(a, b), contest.design.pair(a, b).spread
        sd = math.sqrt(sum(_item_variance(cell) or 0.0 for cell in (a, b)) / 2)
        if not (sd and found.ci):
            return TaskEffect(Estimate(value=None, method=found.method, reason="no score varies"))
        low, high = sorted(_sign(contest) * limit for limit in found.ci)
        turned = replace(found, value=_sign(contest) * (found.value or 0.0), ci=(low, high), p=None)
        return TaskEffect(turned.scaled(1 / sd), (spread.variance + spread.guard) / sd**2)


def _over_tasks(key: Key, statistic: str) -> Key:
    return replace(key, setting=key.setting.without(TASK), statistic=statistic)


def _sign(contest: Contest) -> int:
    return 1 if contest.higher_is_better else -1


def _item_variance(cell: Observations) -> float | None:
    if cell.grid is not None and not cell.linearized:
        return float(np.var(cell.grid, axis=1, ddof=1).mean())
    return cell.value * (1 - cell.value) if cell.binomial else None


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    contests = contests_of(scores, spec, study)
    if len(contests) < 2:
        raise refusal(
            "an aggregate needs at least two tasks, but there is only one.",
            "Give the source a `task` key, or use `kind: leaderboard`.",
        )
    pairings = list(_pairings(contests, select_systems(scores, spec, study), spec, study))
    required = all(pairing.obstacle for pairing in pairings)
    contest, warnings = _common_scale(contests, spec, study, required=required)
    names = _chosen_statistics(contest, spec, study) if contest else ()
    summaries = [Summaries(name, contest, spec, study) for name in names if contest]
    entries = [entry for each in summaries for entry in each.entries()]
    comparisons = [found for each in summaries for found in each.comparisons(spec.baseline)]
    for pairing in pairings:
        if why := pairing.obstacle:
            message = "The probability of improvement and the pooled effect are left out"
            warnings.append(BuildWarning("dependent-runs", f"{message}, since {why}."))
            continue
        entries += [pairing.improvement(), *pairing.task_effects()]
        comparisons += filter(None, [pairing.pooled()])
        warnings += pairing.warnings()
    judged = judge(comparisons, study.rules)
    warnings += interval_warnings(contests, judged, study)
    warnings += _warnings(contest, spec, study) if contest else []
    return Findings(
        estimates=tuple(entries),
        comparisons=judged,
        warnings=tuple(dict.fromkeys(warnings)),
        curves=_profiles(contest) if contest else {},
    )


def _pairings(
    contests: Sequence[Contest], systems: Iterable[str], spec: Spec, study: Study
) -> Iterator[HeadToHead]:
    for system in systems:
        common = [c for c in contests if system in c.cells and spec.baseline in c.cells]
        if spec.baseline is not None and system != spec.baseline and len(common) > 1:
            yield HeadToHead(system, spec.baseline, common, spec, study)


def _common_scale(
    contests: Sequence[Contest], spec: Spec, study: Study, *, required: bool
) -> tuple[Contest | None, list[BuildWarning]]:
    """The scores of the systems that have every task, if the tasks' scales can be pooled."""
    if spec.statistics == () and not required:
        return None, []
    found, warnings = average_contests(
        contests, spec, study, same_runs=spec.same_runs, same_items=spec.same_items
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


def _warnings(contest: Contest, spec: Spec, study: Study) -> Iterator[BuildWarning]:
    systems = _averages(contest)
    n_tasks = len(next(iter(systems.values())).parts)
    if not _ends_at_one(contest, study):
        yield BuildWarning(
            "not-normalized",
            f"`{contest.metric}` is pooled as it is, so tasks with large scores count for more. "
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
    metric, n_runs = systems[0].metric, min(each.n_runs for each in systems)
    if spec.task_set == "sampled":
        yield from few_units(metric, len(systems[0].parts), TASKS.plural)
        return
    if not all(each.has_independent_runs for each in systems):
        message = "The bootstrap needs independent runs, so the default interval is used."
        yield BuildWarning("no-bootstrap", message, message)
        return
    if n_runs > 1:
        yield from few_units(metric, n_runs, systems[0].replicate.plural)
    if n_runs == 1 or any(each.spread.items for each in systems):
        yield BuildWarning(
            "runs-only-bootstrap",
            "An aggregate's bootstrap resamples runs and not items, so it holds for these test "
            "sets only. Where a task has one run, the default interval is used.",
        )


def _profiles(contest: Contest) -> dict[str, tuple[float, ...]]:
    curves = {}
    for system, scores in _averages(contest).items():
        levels, shares = _suite_of(scores, shared=False).profile()
        curves[f"{system}/score"] = tuple((levels * contest.multiplier).tolist())
        curves[f"{system}/share_above"] = tuple(shares.tolist())
    return curves
