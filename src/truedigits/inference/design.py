"""The default interval for each shape of data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from truedigits.config.study import Study
from truedigits.inference.effect_sizes import effect_sizes
from truedigits.inference.observations import Average, Pair, Sample, sample_of
from truedigits.model.estimate import Estimate, Interval
from truedigits.model.findings import BuildWarning, Quantity
from truedigits.scores.scores import Scores
from truedigits.stats.crossed import bounded_mean
from truedigits.stats.proportions import mcnemar_p, miettinen_nurminen, score_p, tango, wilson
from truedigits.stats.spread import SHARE, UNBOUNDED, Spread, symmetric, wilson_form


class Design:
    """Estimates and differences, as fractions. Computed metrics and chosen methods extend it."""

    def __init__(self, scores: Scores, study: Study) -> None:
        self.scores, self.study, self.rules = scores, study, study.rules
        self._bounded: dict[tuple[str | None, str], bool] = {}
        self._pair: Pair | None = None

    def cell(self, system: str, task: str | None, metric: str) -> Sample | None:
        """The `sample`, with its valid range and under the rules in force."""
        if (sample := self.sample(system, task, metric)) is None:
            return None
        sample = replace(sample, within=self._range(sample))
        return sample.on_fixed_test_set() if self.rules.test_set == "fixed" else sample

    def sample(self, system: str, task: str | None, metric: str) -> Sample | None:
        if (runs := self.scores.runs(system, task, metric)) is None:
            return None
        if (task, metric) not in self._bounded:
            self._bounded[task, metric] = self._is_bounded(task, metric)
        sample = sample_of(runs, metric, bounded=self._bounded[task, metric])
        ends, n = self.study.task(task).normalize, sample.n_items
        if ends and n and sample.grid is None and self.study.metric(metric).type == "proportion":
            return replace(sample, stderr=_normalized_binomial_se(sample.value, n, ends))
        return sample

    def estimate(self, sample: Sample) -> Estimate:
        return described(self._mean(sample), sample)

    def difference(self, a: Sample, b: Sample) -> Estimate:
        """a - b, with a p value that agrees with its interval."""
        pair = self.pair(a, b)
        return described(self._difference(pair), a, b, spread=pair.spread)

    def p(self, a: Sample, b: Sample) -> float | None:
        """The p of `difference`, without the search for its limits."""
        if type(self).difference is not Design.difference:
            return self.difference(a, b).p
        pair = self.pair(a, b)
        if pair.discordant:
            return mcnemar_p(*pair.discordant)
        if pair.counts:
            return score_p(*pair.counts)
        return pair.spread.p(pair.value) if pair.has_uncertainty else None

    def effects(self, a: Sample, b: Sample, difference: Estimate) -> dict[str, Quantity]:
        return effect_sizes(self.pair(a, b), difference, self.rules)

    def warnings(self, samples: Sequence[Sample]) -> list[BuildWarning]:
        """What a method has to say about one column, once it is analysed."""
        return []

    def pair(self, a: Sample, b: Sample) -> Pair:
        """The steps of one comparison share its work, and the next one frees the memory."""
        if self._pair is None or self._pair.a is not a or self._pair.b is not b:
            self._pair = Pair(a, b)
        return self._pair

    def _mean(self, sample: Sample) -> Estimate:
        level, method, spread = self.rules.level, _method(sample), sample.spread
        if not sample.has_uncertainty:
            why = "on a fixed test set" if sample.fixed_test_set else "and no items or N"
            return Estimate(value=sample.value, method=method, reason=f"there is one run, {why}")
        if not (sample.binomial and sample.n_items):
            return symmetric(sample.value, spread, level=level, method=method, within=sample.within)
        if sample.successes is not None:
            return replace(
                wilson(sample.successes, sample.n_items, level=level), value=sample.value
            )
        if sample.grid is not None:
            return bounded_mean(sample.grid, spread, sample.clusters, level=level, method=method)
        units = sample.effective_items if isinstance(sample, Average) else sample.n_items
        return wilson_form(sample.value, spread, level=level, method=method, units=units)

    def _difference(self, pair: Pair) -> Estimate:
        level, method = self.rules.level, _pair_method(pair)
        if pair.discordant:
            return tango(*pair.discordant, len(pair.a.by_item), level=level)
        if pair.counts:
            return miettinen_nurminen(*pair.counts, level=level)
        if not pair.has_uncertainty:
            return Estimate(value=pair.value, method=method, reason="a system has only one run")
        (a_low, a_high), (b_low, b_high) = pair.a.within, pair.b.within
        within = (a_low - b_high, a_high - b_low)
        return symmetric(pair.value, pair.spread, level=level, method=method, null=0, within=within)

    def _is_bounded(self, task: str | None, name: str) -> bool:
        """Decided for the whole column, so that all of its cells get one method."""
        metric = self.study.metric(name)
        every = [r for s in self.scores.systems if (r := self.scores.runs(s, task, name))]
        if any(runs.facts.normalized for runs in every):
            return False
        if metric.type is not None:
            return metric.type == "proportion"
        per_item = [runs for runs in every if runs.items is not None]
        if not per_item or not (metric.percent or all(runs.binary for runs in per_item)):
            return False
        return all(runs.values.min() >= 0 and runs.values.max() <= 1 for runs in every)

    def _range(self, sample: Sample) -> Interval:
        metric = self.study.metric(sample.metric)
        if sample.bounded:
            return SHARE
        if self.study.task(sample.task).normalize:
            return UNBOUNDED
        if formula := metric.formula:
            low, high = formula.low, formula.high
            return -math.inf if low is None else low, math.inf if high is None else high
        return (-math.inf, 1.0) if metric.percent else UNBOUNDED


def described(estimate: Estimate, *samples: Sample, spread: Spread | None = None) -> Estimate:
    """With what varies in it, and the sizes behind it: of two samples, the smaller."""
    first, spread = samples[0], spread or samples[0].spread
    cells = first.parts if isinstance(first, Average) else samples
    varies = ["seeds"] * bool(spread.runs)
    if spread.items:
        varies.append("clusters" if any(cell.n_clusters for cell in cells) else "items")
    return replace(
        estimate,
        varies=tuple(varies) if estimate.ci else (),
        n_seeds=min(sample.n_seeds for sample in samples),
        n_items=min(sample.n_items or 0 for sample in samples) or None,
        n_clusters=min(sample.n_clusters or 0 for sample in samples) or None,
        n_tasks=len(cells) if isinstance(first, Average) else None,
    )


def _method(sample: Sample) -> str:
    seeds = sample.n_seeds > 1
    if isinstance(sample, Average):
        if sample.same_items:
            return "average-by-item"
        return "average-by-run" if sample.by_run else "average"
    if sample.spread.items is None:
        return "t"
    if sample.grid is None:
        return "seeds-binomial" if sample.binomial else "reported-se"
    if sample.clusters is not None:
        return "two-term-clustered" if seeds else "cluster-jackknife"
    return "two-term" if seeds else "bounded-t" if sample.bounded else "t"


def _pair_method(pair: Pair) -> str:
    a, b = pair.a, pair.b
    method = _method(max(a, b, key=lambda sample: (sample.clusters is not None, sample.n_seeds)))
    if pair.parts:
        return method
    if pair.spread.items is None:
        equal = a.n_seeds == b.n_seeds
        return "paired-t" if pair.paired_seeds else "welch" if equal else "per-term-t"
    if pair.same_items:
        return "paired-t" if method == "t" else method
    if a.grid is None and b.grid is None:
        return method
    return "welch" if _method(a) == _method(b) == "t" else "unpaired-items"


def _normalized_binomial_se(value: float, n: int, ends: tuple[float, float]) -> float:
    """Two imagined successes and failures keep it above 0 (Agresti and Coull 1998)."""
    share = ((ends[0] + value * (ends[1] - ends[0])) * n + 2) / (n + 4)
    return math.sqrt(max(share * (1 - share), 0.0) / n) / abs(ends[1] - ends[0])
