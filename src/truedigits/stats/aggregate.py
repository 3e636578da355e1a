"""One number for a system's runs on many tasks, after Agarwal et al. (2021).

Two systems are compared by the probability of improvement, or by pooling each task's effect size.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from truedigits.model.estimate import Estimate
from truedigits.model.variance import SEEDS, TASKS
from truedigits.stats.arrays import NOISE, Floats, Ints, numbers
from truedigits.stats.bootstrap import (
    BootstrapDistribution,
    Resampled,
    Seed,
    batch_sizes,
    draw_counts,
    generator,
)
from truedigits.stats.delta import Statistic, share, tally, total
from truedigits.stats.effects import bias_correction, hedges_g, newcombe_limits, summary
from truedigits.stats.meta import MetaAnalysis, meta_analysis
from truedigits.stats.normal import z_critical
from truedigits.stats.ranks import midranks, without_noise
from truedigits.stats.spread import (
    ItemNoise,
    RunValues,
    Spread,
    Term,
    mean_term,
    separate_runs,
    shared_runs,
    symmetric,
    wilson_form,
)

Unit = Literal["runs", "seeds", "tasks"]
"""What is drawn anew: each task's own runs, runs that span the tasks (`seeds`), or tasks.

These words also seed the resampling, so changing one would change every bootstrap interval.
"""

_MEDIAN_RESAMPLES = 2000
"""Enough to give the median's SD to within 2%."""


def aggregate_scores(
    tasks: Sequence[ArrayLike],
    statistic: Literal["mean", "median", "iqm", "optimality_gap"] = "iqm",
    *,
    level: float = 0.95,
) -> Estimate:
    """One number for a system's runs on several tasks (Agarwal et al. 2021).

    Args:
        tasks: For each task, the scores of at least 2 runs of its own. Tasks count equally.
        statistic: `iqm` (the mean of the middle half of all scores), `mean`, `median` (of the
            tasks' means) or `optimality_gap` (the mean shortfall below 1).
        level: The confidence level.

    Returns:
        An Estimate, with a t interval for new runs on the same tasks.

    Examples:
        >>> tasks = [[0.2, 0.3, 0.4, 0.1], [0.5, 0.6, 0.8, 0.7], [0.7, 0.9, 3.0, 1.0]]
        >>> aggregate_scores(tasks).value
        0.616...
    """
    if statistic not in _STATISTICS:
        raise ValueError(f"statistic must be one of {', '.join(_STATISTICS)}, not {statistic!r}")
    runs = [{str(i): x for i, x in enumerate(numbers(task, "a task", least=2))} for task in tasks]
    if not runs:
        raise ValueError("there must be at least one task")
    suite = Suite(runs, [1.0] * len(runs))
    value = suite.statistic(statistic).value(suite.weights)
    spread = Spread(variance_term(statistic, "runs", suite))
    estimate = symmetric(value, spread, level=level, method="stratified-t")
    return replace(
        estimate, varies=(SEEDS.plural,), n_seeds=int(suite.sizes.min()), n_tasks=len(runs)
    )


class AggregateStatistic(Statistic):
    """A function of every run's score. `tasks` gives each score's task, coded 0, 1, 2, ..."""

    def __init__(self, scores: Floats, tasks: Ints) -> None:
        self.scores, self.tasks = scores, tasks

    @abstractmethod
    def slopes(self, weights: Floats, noise: Floats) -> Floats:
        """How far it moves when a task's scores all rise by 1. `noise` is each task's SE."""


class _Mean(AggregateStatistic):
    def at(self, weights: Floats) -> Floats:
        return share(total(weights, self.scores), weights.sum(axis=1))

    def gradient(self, weights: Floats) -> Floats:
        return np.asarray((self.scores - self.value(weights)) / weights.sum())

    def slopes(self, weights: Floats, noise: Floats) -> Floats:
        return np.asarray(np.bincount(self.tasks, weights) / weights.sum())


class _OptimalityGap(_Mean):
    """The mean shortfall below 1. A score above 1 makes up for nothing."""

    def __init__(self, scores: Floats, tasks: Ints) -> None:
        super().__init__(np.maximum(1 - scores, 0), tasks)

    def slopes(self, weights: Floats, noise: Floats) -> Floats:
        return np.asarray(-np.bincount(self.tasks, weights * (self.scores > 0)) / weights.sum())


class _InterquartileMean(AggregateStatistic):
    """The mean of all M scores without the lowest and the highest floor(M / 4)."""

    def __init__(self, scores: Floats, tasks: Ints) -> None:
        super().__init__(scores, tasks)
        self.order = np.argsort(scores, kind="stable")
        self.sorted = scores[self.order]
        self.cut = (len(scores) // 4) / len(scores)

    def at(self, weights: Floats) -> Floats:
        """Summation by parts, which spares sorting each resample."""
        below = np.cumsum(weights[:, self.order], axis=1)
        whole = below[:, -1:].copy()
        np.clip(below, self.cut * whole, (1 - self.cut) * whole, out=below)
        ends = (1 - self.cut) * self.sorted[-1] - self.cut * self.sorted[0]
        steps = total(below[:, :-1], np.diff(self.sorted)) / whole[:, 0]
        return np.asarray((ends - steps) / (1 - 2 * self.cut))

    def gradient(self, weights: Floats) -> Floats:
        winsorised = np.clip(self.scores, *self._kept(weights))
        centred = winsorised - np.average(winsorised, weights=weights)
        return np.asarray(centred / ((1 - 2 * self.cut) * weights.sum()))

    def slopes(self, weights: Floats, noise: Floats) -> Floats:
        low, high = self._kept(weights)
        kept = np.bincount(self.tasks, weights * (low <= self.scores) * (self.scores <= high))
        return np.asarray(kept / kept.sum())

    def _kept(self, weights: Floats) -> tuple[float, float]:
        below = np.cumsum(weights[self.order]) / weights.sum()
        first, last = np.searchsorted(below, [self.cut + 1e-12, 1 - self.cut - 1e-12])
        return float(self.sorted[first]), float(self.sorted[last])


class _Median(AggregateStatistic):
    """The median of the tasks' means."""

    def at(self, weights: Floats) -> Floats:
        means, sizes = self._by_task(weights)
        return np.asarray(np.take_along_axis(means, _middle(means, sizes), axis=1).mean(axis=1))

    def gradient(self, weights: Floats) -> Floats:
        """Only its shares matter, for the degrees of freedom: it is too rough for a variance."""
        means, sizes = (each[0] for each in self._by_task(weights[None, :]))
        deviations = (self.scores - means[self.tasks]) / sizes[self.tasks]
        noise = np.sqrt(np.bincount(self.tasks, (weights * deviations) ** 2))
        return np.asarray(self.slopes(weights, noise)[self.tasks] * deviations)

    def slopes(self, weights: Floats, noise: Floats) -> Floats:
        """Root mean squares under that noise, which bound the variance from above."""
        means, sizes = self._by_task(weights[None, :])
        shaken = means + noise * generator("median").standard_normal((200, len(noise)))
        middle = _middle(shaken, np.broadcast_to(sizes, shaken.shape))
        slopes = (middle[:, :, None] == np.arange(len(noise))).mean(axis=1)
        return np.asarray(np.sqrt((slopes**2).mean(axis=0)))

    def _by_task(self, weights: Floats) -> tuple[Floats, Floats]:
        count = int(self.tasks.max()) + 1
        sizes = tally(weights, self.tasks, count)
        return share(tally(weights * self.scores, self.tasks, count), sizes, 0.0), sizes


def _middle(means: Floats, sizes: Floats) -> Ints:
    """For each row, the two tasks whose mean is the weighted median. They may be one task."""
    order = np.argsort(means, axis=1)
    below = np.cumsum(np.take_along_axis(sizes, order, axis=1), axis=1)
    places = [(below < half * below[:, -1:]).sum(axis=1) for half in (0.5 - 1e-12, 0.5 + 1e-12)]
    return np.take_along_axis(order, np.column_stack(places), axis=1)


_STATISTICS: dict[str, type[AggregateStatistic]] = {
    "mean": _Mean,
    "median": _Median,
    "iqm": _InterquartileMean,
    "optimality_gap": _OptimalityGap,
}


@dataclass(frozen=True, eq=False)
class Suite:
    """One system's runs on several tasks."""

    runs: Sequence[RunValues]
    """For each task, the score of each run by its id."""
    task_weights: Sequence[float]
    shared: bool = False
    """An id is one run, which was scored on every task."""

    @cached_property
    def scores(self) -> Floats:
        return np.array([score for task in self.runs for score in task.values()], float)

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(task) for task in self.runs])

    @cached_property
    def tasks(self) -> Ints:
        return np.repeat(np.arange(len(self.runs)), self.sizes)

    @cached_property
    def weights(self) -> Floats:
        """Each score's weight, so that a task with more runs does not count for more."""
        return np.asarray((np.array(self.task_weights) / self.sizes)[self.tasks])

    @property
    def own_unit(self) -> Unit:
        return "seeds" if self.shared else "runs"

    def statistic(self, name: str) -> AggregateStatistic:
        return _STATISTICS[name](self.scores, self.tasks)

    def profile(self) -> tuple[Floats, Floats]:
        """The performance profile: each distinct score, and the share of runs above it."""
        levels, index = np.unique(self.scores, return_inverse=True)
        below = np.cumsum(np.bincount(index, self.weights))
        return levels, 1 - below / below[-1]

    def units(self, unit: Unit) -> tuple[Ints, list[int]]:
        """Each score's unit, and how many consecutive units each stratum holds."""
        if unit == "runs":
            return np.arange(len(self.scores)), self.sizes.tolist()
        if unit == "tasks":
            return self.tasks, [len(self.runs)]
        ids = [run for task in self.runs for run in task]
        code = {run: i for i, run in enumerate(dict.fromkeys(ids))}
        return np.array([code[run] for run in ids]), [len(code)]

    def resample(self, name: str, unit: Unit, resamples: int, seed: Seed) -> Resampled:
        """The stratified bootstrap. Suites of one shape get the same resamples from one seed."""
        statistic, rng = self.statistic(name), generator(seed)
        units, strata = self.units(unit)
        alike = [(size, len(list(same))) for size, same in groupby(strata)]
        draws = []
        for batch in batch_sizes(resamples, 4 * len(units)):
            counts = np.hstack(
                [draw_counts(rng, batch * k, n).reshape(batch, -1) for n, k in alike]
            )
            draws.append(
                statistic.at((counts if unit == "runs" else counts[:, units]) * self.weights)
            )
        influence = np.bincount(units, self.influence(name, unit)).astype(float)
        return Resampled(statistic.value(self.weights), np.concatenate(draws), influence)

    def influence(self, name: str, unit: Unit) -> Floats:
        """What each score adds to the error: around its task's mean, unless tasks are drawn."""
        each = self.weights * self.statistic(name).gradient(self.weights)
        if unit == "tasks":
            return each
        # From the first run, so that a task whose runs are equal gives exactly 0.
        each = each - each[np.cumsum(self.sizes) - self.sizes][self.tasks]
        return np.asarray(each - (np.bincount(self.tasks, each) / self.sizes)[self.tasks])


def variance_term(
    name: str, unit: Unit, suite: Suite, minus: Suite | None = None
) -> tuple[Term, ...]:
    """The variance from drawing `unit` anew: of a statistic, or of a paired difference."""
    signed = [(1, suite), *([(-1, minus)] if minus else [])]
    if unit == "tasks":
        by_task = [sign * np.bincount(s.tasks, s.influence(name, unit)) for sign, s in signed]
        terms = _over_tasks(name, np.sum(by_task, axis=0))
    else:
        by_run = [sign * s.influence(name, unit) for sign, s in signed]
        terms = _over_runs(suite, np.sum(by_run, axis=0), unit)
    if not terms:
        return ()
    (term,), variance = terms, terms[0].variance
    if name == "median":
        drawn = [s.resample(name, unit, _MEDIAN_RESAMPLES, name) for _, s in signed]
        distribution = BootstrapDistribution(drawn[0].paired_minus(drawn[1]) if minus else drawn[0])
        variance = _median_sd(distribution, unit) ** 2 * term.n / (term.n - 1)
    real = variance > (NOISE * np.abs(suite.scores).max()) ** 2
    return (replace(term, variance=variance if real else 0.0),)


def with_tasks(
    name: str, shared: tuple[Term, ...], suite: Suite, minus: Suite | None = None
) -> Spread:
    """The tasks are a sample. Their spread holds all noise but that of runs which they share."""
    (tasks,) = variance_term(name, "tasks", suite, minus)
    each = [s for s in (suite, minus) if s and shared]
    residual = sum(term.variance for s in each for term in variance_term(name, "runs", s))
    residual = min(residual, sum(term.variance for term in shared))
    return Spread(shared, ItemNoise.of(tasks.variance, tasks.df, residual))


def _over_runs(suite: Suite, influence: Floats, unit: Unit) -> tuple[Term, ...]:
    by_task = np.split(influence, np.cumsum(suite.sizes)[:-1])
    runs = [
        dict(zip(ids, each, strict=True)) for ids, each in zip(suite.runs, by_task, strict=True)
    ]
    return (shared_runs if unit == "seeds" else separate_runs)(runs, suite.sizes.tolist())


def _over_tasks(name: str, influence: Floats) -> tuple[Term, ...]:
    """The IQM rests on the tasks that it keeps, which gives Yuen's (1974) degrees of freedom."""
    k = len(influence)
    kept = k - 2 * (k // 4) if name == "iqm" else k
    return tuple(replace(term, df=kept - 1) for term in mean_term(k * influence))


def _median_sd(distribution: BootstrapDistribution, unit: Unit) -> float:
    """A precise neighbour cuts off one tail of a noisy middle task, so look at the longer one."""
    if not distribution.varies or unit == "tasks":
        return distribution.se * distribution.varies
    middle = float(np.median(distribution.draws))
    reach = max(abs(limit - middle) for limit in distribution.limits(0.05))
    return max(distribution.se, reach / z_critical(0.95))


def improvement(a: Suite, b: Suite, *, level: float, sampled_tasks: bool = False) -> Estimate:
    """The mean over tasks of P(A > B) + P(A = B) / 2.

    For fixed tasks the interval is Newcombe's score interval, with each task's variance taken at
    the common value. That variance is concave, so tasks that differ make the interval cautious.
    """
    weights = np.array(a.task_weights) / sum(a.task_weights)
    placed = [_placements(x, y) for x, y in zip(a.runs, b.runs, strict=True)]
    wins = np.array([np.mean(list(of_a.values())) for of_a, _ in placed])
    value = min(float((weights * wins).sum()), 1.0)
    run_terms = tuple(
        term
        for suite, side in zip((a, b), zip(*placed, strict=True), strict=True)
        for term in (shared_runs(side, weights.tolist()) if suite.shared else ())
    )
    if sampled_tasks:
        (tasks,) = mean_term(len(wins) * weights * (wins - value))
        spread = Spread(run_terms, ItemNoise.of(tasks.variance, tasks.df))
        units = 1 / float((weights**2).sum())
        estimate = wilson_form(
            value, spread, level=level, method="improvement-over-tasks", units=units
        )
        return replace(estimate, varies=(SEEDS.plural,) * bool(run_terms) + (TASKS.plural,))
    low, high = newcombe_limits(value, a.sizes, b.sizes, level, weights)
    # A run that is scored on every task may win or lose on all of them together.
    if run_terms and (
        wider := wilson_form(value, Spread(run_terms), level=level, method="", units=math.inf).ci
    ):
        low, high = min(low, wider[0]), max(high, wider[1])
    return Estimate(value=value, ci=(low, high), method="improvement", varies=(SEEDS.plural,))


def _placements(a: RunValues, b: RunValues) -> tuple[RunValues, RunValues]:
    """For each run of either system, the share of its pairs that `a` wins."""
    x, y = (without_noise(list(runs.values())) for runs in (a, b))
    both = midranks(np.concatenate([x, y]))
    of_a, of_b = (
        (both[: len(x)] - midranks(x)) / len(y),
        1 - (both[len(x) :] - midranks(y)) / len(x),
    )
    return dict(zip(a, of_a.tolist(), strict=True)), dict(zip(b, of_b.tolist(), strict=True))


@dataclass(frozen=True)
class TaskEffect:
    """One task's effect size, with what pooling over tasks needs."""

    estimate: Estimate
    variance: float = 0.0
    runs: tuple[RunValues, ...] = ()
    """Each system's runs in the effect's unit, where that is the SD over runs."""


def effect_over_runs(a: RunValues, b: RunValues, *, level: float) -> TaskEffect:
    """g, with the unbiased estimate of its variance (Hedges 1983)."""
    x, y = summary(list(a.values())), summary(list(b.values()))
    g, df = hedges_g(x, y, level=level), x.n + y.n - 2
    if g.value is None:
        return TaskEffect(g)
    shrink = bias_correction(df)
    variance = 1 / x.n + 1 / y.n + (1 - (df - 2) / (df * shrink**2)) * g.value**2
    unit = math.sqrt(((x.n - 1) * x.sd**2 + (y.n - 1) * y.sd**2) / df) / shrink
    runs = tuple({run: score / unit for run, score in each.items()} for each in (a, b))
    return TaskEffect(replace(g, varies=(SEEDS.plural,), n_seeds=min(x.n, y.n)), variance, runs)


def pool(effects: Sequence[TaskEffect], *, shared: bool, level: float) -> MetaAnalysis:
    """The unweighted mean effect, with the tasks as a sample.

    A `shared` run that is lucky on every task shifts all effects alike, which their spread cannot
    show. Runs and tasks are then crossed, as runs and items are in the two-term interval.
    """
    values, k = without_noise([each.estimate.value or 0.0 for each in effects]), len(effects)
    analysis = meta_analysis(values, [effect.variance for effect in effects], level=level)
    sides = list(zip(*(effect.runs for effect in effects), strict=True))
    if not (shared and sides):
        return analysis
    run_terms = tuple(term for side in sides for term in shared_runs(side, [1 / k] * k))
    residual = sum(term.variance for side in sides for term in separate_runs(side, [1 / k] * k))
    centre, over_tasks = analysis.pooled.value or 0.0, (analysis.pooled.se or 0.0) ** 2
    spread = Spread(run_terms, ItemNoise.of(over_tasks, k - 1, residual))
    pooled = symmetric(centre, spread, level=level, method=analysis.pooled.method, null=0)
    new_task = Spread(run_terms, ItemNoise.of(over_tasks * (k + 1), k - 1, residual))
    reach = new_task.half_width(1 - level)
    return replace(
        analysis,
        pooled=replace(pooled, varies=(SEEDS.plural, TASKS.plural), n_tasks=k),
        prediction=analysis.prediction and (centre - reach, centre + reach),
    )
