"""The keys of an aggregate."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import model_validator

from truedigits.config.base import Names, Presentation, one_or_more
from truedigits.config.table import KnownMethod, TableSpec, exactly_one

SummaryName = Literal["mean", "median", "iqm", "optimality_gap"]
Shown = Literal["differences", "improvement", "effect"]

IMPROVEMENT, TASK_EFFECT, POOLED_EFFECT = "improvement", "g", "pooled_g"
"""The further statistics of a table with a baseline."""

_ONE_METRIC = exactly_one("an aggregate takes one metric; a task can have its own `metric`")


class Spec(TableSpec):
    """One number for each system over many tasks. A `baseline` adds differences, the probability of
    improvement and the pooled effect."""

    combines_tasks = True

    metrics: Annotated[Names, _ONE_METRIC]
    """The one metric to sum up. A task may have its own `metric`."""
    statistics: Annotated[tuple[SummaryName, ...], one_or_more(SummaryName)] | None = None
    """The summaries to give. `median` is that of the tasks' means, `iqm` is the interquartile mean,
    and `optimality_gap` is the mean shortfall below 1. By default all, but the gap only for
    normalised scores and shares. `[]` leaves only the comparisons with the baseline."""
    task_set: Literal["fixed", "sampled"] = "fixed"
    """With `fixed`, the intervals are for new runs and items on these tasks. With `sampled` they
    are for new tasks too, which also works with one run a task."""
    same_runs: bool | None = None
    """`true` if a seed is one checkpoint that was scored on every task, and `false` if each task
    was trained apart, which gives narrower intervals."""
    same_items: bool = False
    """Set it to `true` if an item's id means the same test case on every task."""
    method: KnownMethod | None = None
    """`bootstrap` or `bca` resamples each task's runs, as rliable does. With few runs, those
    intervals are too narrow. An aggregate takes no other method."""
    show: Presentation[Annotated[tuple[Shown, ...], one_or_more(Shown)] | None] = None
    """Which comparisons with the baseline the table prints. By default the differences, and under
    the standard's `diagnostics` all three, with τ², I² and the prediction interval. `[]` gives a
    column for each statistic."""

    @model_validator(mode="after")
    def _has_something_to_show(self) -> Self:
        if self.method not in (None, "bootstrap", "bca"):
            raise ValueError("an aggregate's `method` is `bootstrap` or `bca`")
        if self.statistics == () and self.baseline is None:
            raise ValueError("without `statistics`, an aggregate needs a `baseline`")
        return self
