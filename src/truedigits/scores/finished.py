"""Finished summaries: rows that hold the mean of several runs, its spread and their number."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from truedigits.config.source import Request, SpreadKind, spread_name
from truedigits.errors import Problem, suggestion
from truedigits.model.keys import TASK, Levels
from truedigits.model.variance import ITEMS
from truedigits.scores import mapping, tidy
from truedigits.scores.log import ReadLog
from truedigits.scores.naming import field_at, name_at, problem_at
from truedigits.scores.scores import RunSummary
from truedigits.scores.tidy import State, numbers, states
from truedigits.stats.arrays import Floats

_UNROUNDED = 1e-6
"""Numbers whose last digit is a smaller share of them were written in full."""
_DROPPED_ZEROS = 0.1
"""A program writes any zero as `0` or `0.0`, which says nothing of its rounding."""


def summaries_in(
    frame: pd.DataFrame, request: Request, log: ReadLog
) -> dict[tuple[Levels, str], RunSummary]:
    """By cell and column, on the scale of the scores. The frame is sorted and scaled."""
    found: dict[tuple[Levels, str], RunSummary] = {}
    for name in tidy.with_prefix(frame, tidy.NUMBER + tidy.N_RUNS):
        column = _SummaryColumn(frame, name, request)
        log.problems += column.unfound(log)
        for cell, block in column.cells.items():
            rows = np.flatnonzero(column.valued[block]) + block.start
            if problem := next(filter(None, map(column.problem, rows.tolist())), None):
                log.problems.append(problem)
            elif len(rows) == 1 and not column.part_of_a_run(row := int(rows[0])):
                found[cell, name] = summary = column.summary(cell, row)
                log.problems += column.too_wide(cell, row, summary)
    return found


def as_sd(spread: float, kind: SpreadKind | None, n: int) -> float:
    if kind == "ci":
        from truedigits.stats.distributions import t_critical  # Few sources need scipy.

        spread /= t_critical(0.95, n - 1)
    return spread if kind == "sd" else spread * math.sqrt(n)


class _SummaryColumn:
    """One metric's rows in a source that has summaries."""

    def __init__(self, frame: pd.DataFrame, name: str, request: Request) -> None:
        self.frame, self.name, self.request = frame, name, request
        self.cells = tidy.cell_rows(frame, request.roles.factors)
        self.valued = states(frame, name) <= State.PERCENT.value
        self.counts, self.spreads = self._beside(tidy.N_RUNS), self._beside(tidy.SPREAD)
        self.mean_steps = self._beside(tidy.MEAN_STEP)
        self.spread_steps = self._beside(tidy.SPREAD_STEP)
        self.finest_mean = self._finest(self.mean_steps)
        self.finest_spread = self._finest(np.where(self.spreads > 0, self.spread_steps, np.nan))

    def _beside(self, prefix: str) -> Floats:
        if not tidy.holds_numbers(self.frame, prefix + self.name):
            return np.full(len(self.frame), np.nan)
        return np.where(self.valued, numbers(self.frame, prefix + self.name), np.nan)

    def _finest(self, steps: Floats) -> Floats:
        """In each row's task, since `0.8` beside `0.812` has most likely lost its zeros."""
        by_task = pd.Series(steps).groupby(tidy.tasks(self.frame).codes)
        return np.asarray(by_task.transform("min"), float)

    def unfound(self, log: ReadLog) -> Iterator[Problem]:
        source, first = self.request.source, log.first_file()
        is_read = tidy.holds_numbers(self.frame, tidy.SPREAD + self.name)
        if self.name in source.spreads and not is_read and not log.problems:
            theirs = source.columns[spread_name(self.name)]
            yield Problem(
                f"no field fits `{theirs}`, which `{source.spread_kind(self.name)}` of source "
                f"`{self.request.name}` gives for `{self.name}`.",
                suggestion(theirs, first.fields),
                first.file,
            )

    def part_of_a_run(self, row: int) -> str | None:
        """The key by which this row is one run's, or one item's."""
        keys = (*self.request.roles.replicates, ITEMS.key)
        return next((key for key in keys if tidy.ids(self.frame, key).codes[row] >= 0), None)

    def problem(self, row: int) -> Problem | None:
        if math.isnan(spread := self.spreads[row]):
            return None
        field = field_at(self.frame, self.name, row)
        if key := self.part_of_a_run(row):
            message = (
                f"`{field}` has a spread, as a mean of all runs does, but this row is of the "
                f"{key} `{name_at(self.frame, key, row)}`."
            )
            remedy = (
                "If the spread is over something else, such as one run's episodes, read only the "
                f"mean. If this field is no {key}, set it aside with `columns: {{unused: FIELD}}`."
            )
        elif not 0 <= spread < 1e100:
            message = f"the spread of `{field}` is {spread:.10g}, which no runs can have."
            remedy = f"Check the field under `sd` or `se` of source `{self.request.name}`."
        elif spread and self.counts[row] == 1:
            message = f"`{field}` has a spread of {spread:.10g}, but `n_seeds` is 1."
            remedy = (
                "Give the number of runs that the spread is over. If it is over test items, read "
                "only the mean, and declare `n_items`."
            )
        else:
            return None
        return problem_at(self.frame, row, message, remedy)

    def summary(self, cell: Levels, row: int) -> RunSummary:
        request, source = self.request, self.request.source
        in_percent = states(self.frame, self.name)[row] == State.PERCENT.value
        factor = mapping.distance_factor(request, self.name, cell.get(TASK), in_percent=in_percent)
        spread, count = float(self.spreads[row]), self.counts[row]
        n = None if math.isnan(count) else int(count)
        mean_step, spread_step = self._steps(row)
        step = mean_step * factor or None
        if math.isnan(spread) or n == 1:
            return RunSummary(n=n or 1, step=step)
        if n is None:
            return RunSummary(n=None, step=step)
        to_sd = as_sd(factor, source.spread_kind(self.name), n)
        return RunSummary(n=n, sd=spread * to_sd, step=step, sd_step=spread_step * to_sd or None)

    def _steps(self, row: int) -> tuple[float, float]:
        """To which the mean and the spread were rounded, or 0 where they were not."""
        own, spread_step = self.mean_steps[row], self.spread_steps[row]
        if self.spreads[row] == 0 and spread_step >= _DROPPED_ZEROS:
            others = self.finest_spread[row]
            spread_step = min(spread_step, self.finest_mean[row] if np.isnan(others) else others)
        # `81 ± 1` is coarse in itself, whatever its neighbours have.
        step = np.fmax(self.finest_mean[row], np.minimum(own, spread_step))
        least = _UNROUNDED * abs(self.frame[tidy.UNSCALED + self.name].iloc[row])
        if not step > least:
            return 0.0, 0.0
        return float(step), float(spread_step) if spread_step > least else 0.0

    def too_wide(self, cell: Levels, row: int, summary: RunSummary) -> Iterator[Problem]:
        """Scores within a range can vary only so much (Bhatia and Davis 2000)."""
        request, name, n = self.request, self.name, summary.n
        bounded = mapping.is_bounded(request, name, cell.get(TASK))
        kind = request.study.metric(name).type
        if not (n and summary.sd and bounded and mapping.is_fraction(request, name)):
            return
        mean, lowest = numbers(self.frame, name)[row], 0 if kind == "proportion" else -1
        most = (max((mean - lowest) * (1 - mean), 0) + (summary.step or 0) + 1e-9) * n / (n - 1)
        if kind != "continuous" and summary.sd - (summary.sd_step or 0) > math.sqrt(most):
            yield problem_at(
                self.frame,
                row,
                f"the spread of `{field_at(self.frame, name, row)}` is {self.spreads[row]:.10g}, "
                f"which is more than {n:,} scores of at most 100% can have at this mean.",
                "Write the mean and its spread on one scale, and check what kind of spread it is.",
            )
