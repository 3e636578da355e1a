"""The default intervals of computed metrics: the delta method, shaped at the edges."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import count
from truedigits.inference.computed import (
    PER_ITEM,
    PER_RUN,
    SUMS,
    CellRows,
    class_name,
    own_statistics,
)
from truedigits.inference.design import Design, described
from truedigits.inference.linearized import Computed, linearized, normalized, runs_of
from truedigits.inference.observations import Average, Sample, sample_of
from truedigits.model.estimate import Estimate, Interval
from truedigits.model.findings import BuildWarning
from truedigits.scores.scores import Scores
from truedigits.stats.delta import allowing_bias, shaped
from truedigits.stats.metrics import CalibrationError


class ComputedDesign(Design):
    """A metric without `compute` is left to the designs for means."""

    def __init__(self, scores: Scores, study: Study) -> None:
        super().__init__(scores, study)
        self.said: list[BuildWarning] = []
        self._cells: dict[tuple[str | None, str], dict[str, CellRows]] = {}
        self._undefined: set[tuple[str, str | None, str]] = set()

    def sample(self, system: str, task: str | None, metric: str) -> Sample | None:
        declared = self.study.metric(metric)
        if declared.compute is None:
            return super().sample(system, task, metric)
        if (runs := self.scores.runs(system, task, *declared.inputs)) is None:
            return None
        cell, ends = CellRows(metric, declared, runs, self.said), self.study.task(task).normalize
        if runs.items is None and declared.compute not in SUMS and not declared.function:
            remedy = "Give the source an `item` column, or set `rows: items`."
            raise cell.refusal("it needs a row for each item", remedy)
        self._check_labels(cell)
        if declared.compute in PER_ITEM:
            grid = normalized(PER_ITEM[declared.compute](cell, ends), ends)
            return replace(sample_of(runs, metric, bounded=not ends, grid=grid), stderr=None)
        statistics = own_statistics(cell) if declared.function else PER_RUN[declared.compute](cell)
        pooled = bool(declared.function) or declared.compute in SUMS
        each = runs_of(cell, statistics, pooled=pooled)
        if failed := [i for i, run in enumerate(each) if math.isnan(run.value)]:
            where = f" in seed `{runs.seeds[failed[0]]}`" if len(each) > 1 else ""
            self._leave_out(cell, statistics[failed[0]].undefined + where)
            return None
        return linearized(cell, each, ends)

    def _range(self, sample: Sample) -> Interval:
        """A function's percentages are taken to end at 100, unless a run shows otherwise."""
        metric = self.study.metric(sample.metric)
        if not isinstance(sample, Computed):
            return super()._range(sample)
        capped = metric.function and metric.percent and sample.ends == (0, 1)
        return (-math.inf, 1.0) if capped and sample.runs.max() <= 1 else sample.limits

    def estimate(self, sample: Sample) -> Estimate:
        parts = _computed(sample)
        if not parts or not (sample.spread.items and sample.has_uncertainty):
            return super().estimate(sample)
        forms, spread = {part.form for part, _ in parts}, sample.spread
        form = forms.pop() if len(forms) == 1 else "plain"
        if isinstance(sample, Average):
            form = form if form == "wilson" and len(parts) == len(sample.parts) else "plain"
        elif form == "plain":
            spread = replace(spread, items=sample.guarded_noise)
        share = math.hypot(*(weight * part.resolution for part, weight in parts))
        level, within = self.rules.level, sample.within
        found = shaped(sample.value, spread, form, level=level, within=within, resolution=share)
        found = allowing_bias(found, *_sides(_bias(sample)), within)
        return described(replace(found, method=_method(sample)), sample)

    def difference(self, a: Sample, b: Sample) -> Estimate:
        found, pair = super().difference(a, b), self.pair(a, b)
        if not (_computed(a) and pair.spread.items and found.ci):
            return found
        (a_down, a_up), (b_down, b_up) = _sides(_bias(a)), _sides(_bias(b))
        if any(sides := (a_down + b_up, a_up + b_down)):
            within = a.within[0] - b.within[1], a.within[1] - b.within[0]
            distance = max(pair.value - sides[0], -pair.value - sides[1], 0.0)
            found = replace(allowing_bias(found, *sides, within), p=pair.spread.p(distance))
        return replace(found, method=_method(a, b))

    def warnings(self, samples: Sequence[Sample]) -> list[BuildWarning]:
        return list(self.said)

    def _leave_out(self, cell: CellRows, reason: str) -> None:
        """One system's undefined metric leaves its cell empty. Everyone's is a mistake."""
        task, inputs = cell.runs.task, cell.metric.inputs
        self._undefined.add((cell.runs.system, task, cell.name))
        systems = [s for s in self.scores.systems if self.scores.runs(s, task, *inputs)]
        if all((system, task, cell.name) in self._undefined for system in systems):
            raise cell.refusal(reason, "Check the columns in the metric's `of`, and their values.")
        note = (
            f"An empty cell may mean that its metric is undefined: {reason.split(' in seed')[0]}."
        )
        cell.warn("undefined", f"it is undefined, since {reason}. The cell stays empty.", note)

    def _check_labels(self, cell: CellRows) -> None:
        """Systems that disagree about an item's label probably number their items differently."""
        column, role = cell.metric.columns(cell.name)[0]
        if column != "label" and (role != "text" or cell.metric.function):
            return
        seen = self._cells.setdefault((cell.runs.task, cell.name), {})
        first = seen.setdefault(str(cell.runs.items and cell.runs.items.at(0)), cell)
        grids = np.concatenate([_labels(first)[:1], _labels(cell)])
        differ = np.zeros(grids.shape[1], bool)
        for one, other in pairwise(grids):
            differ |= one != other
        if differ.any() and cell.runs.items:
            whose = "its seeds" if first is cell else f"it and `{first.runs.system}`"
            cell.warn(
                "labels-differ",
                f"`{column}` differs between {whose} for "
                f"{count(int(differ.sum()), 'item')}, such as "
                f"`{cell.runs.items.at(int(differ.argmax()))}`. If the files list their items in "
                "different orders, give each item an id that is the same in all of them.",
            )


def is_calibration(sample: Sample) -> bool:
    """Its bias is as large as its noise at any N, which resampling cannot allow for."""
    runs = (part.each_run[0] for part, _ in _computed(sample))
    return any(isinstance(run.statistic, CalibrationError) for run in runs)


def _bias(sample: Sample) -> float:
    return math.fsum(weight * part.bias for part, weight in _computed(sample))


def _computed(sample: Sample) -> list[tuple[Computed, float]]:
    """The computed cells in a sample, with their weights."""
    if isinstance(sample, Average):
        parts = zip(sample.parts, sample.weights, strict=True)
        return [(part, weight) for part, weight in parts if isinstance(part, Computed)]
    return [(sample, 1.0)] if isinstance(sample, Computed) else []


def _sides(bias: float) -> tuple[float, float]:
    return max(bias, 0.0), max(-bias, 0.0)


def _method(*samples: Sample) -> str:
    return "delta-two-term" if any(sample.n_seeds > 1 for sample in samples) else "delta"


def _labels(cell: CellRows) -> np.ndarray:
    """Seeds × items: each item's label, in a form that compares across systems."""
    column, counts = cell.metric.inputs[0], cell.runs.counts
    first = (np.cumsum(counts) - counts.ravel()).reshape(counts.shape)
    if dict(cell.metric.columns(cell.name))[column] == "number":
        return np.asarray(cell.numbers(column)[first], np.float32)
    text = cell.text(column)
    classes = np.array([class_name(name) for name in text.names], object)
    return np.asarray(classes[text.codes[first]])
