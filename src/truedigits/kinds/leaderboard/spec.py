"""The keys of a leaderboard."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from truedigits.config.base import Names, Presentation
from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec
from truedigits.model.keys import TASK, Key


def _false_or_names(value: object) -> object:
    return False if str(value).lower() == "false" else value


WHY_EMPTY = {
    "undefined": "its metric is undefined",
    "all-failed": "every run failed",
    "missing-dropped": "every score is missing",
}
"""By the warning that explains it in the note, the reason for a row without any value."""


class Spec(ScoresSpec):
    """Each system's score on each task, with its interval and with the best in bold."""

    best_within: Literal["table", "group"] = "table"
    """With `table`, all systems compete for bold. With `group`, each group of systems has its own
    best."""
    rank_intervals: Annotated[bool | Names, Field(union_mode="left_to_right")] = False
    """`true` prints an interval for the rank beside each score. A list of tasks or metrics, such as
    `[average]`, does so only for those."""
    heading: Presentation[str | None] = None
    """The heading of the first column. By default, the factor's name."""
    transpose: Presentation[bool] = False
    """Swaps the rows and the columns."""
    sort: Presentation[Literal["best-first", "best-last"] | None] = None
    """Sorts the rows by their unrounded scores, within each block and group."""
    sort_by: Presentation[str | None] = None
    """The task or metric to sort by. By default the average, or else the first column."""
    describe: Presentation[Names] = ()
    """Headings from the systems' `about`, each of which becomes a column."""
    arrows: Presentation[bool | None] = None
    """Shows each metric's direction as ↑ or ↓. By default they are shown if lower is better for any
    metric."""
    second_best: Presentation[bool] = False
    """The same as `underline: second`."""
    differences: Presentation[Names] = ()
    """Systems that get a row with their difference from the baseline."""
    significance: Presentation[bool] = False
    """Puts ∗ on the cells that differ significantly from the baseline, in either direction."""

    delta: Presentation[Literal["inline", "column", "row"] | None] = None
    """Prints each difference from the baseline: small beside the score (`inline`), or in a `column`
    or a `row` of its own."""
    delta_on: Presentation[Names] = ()
    """The tasks or metrics that get a `delta`, such as `[average]`. By default, all."""
    overall: Names = ()
    """Metrics, such as a time or a cost, that get one column beside the tasks. It holds their mean
    over the tasks, or their value in a source that has no `task`. List them in `metrics` too, after
    the first."""
    joined: Presentation[Names] = ()
    """Metrics that share a cell, as in `81.2 / 88.4`. A task that lacks the last ones prints
    without them."""
    group_headings: Presentation[
        Annotated[Literal[False] | Names, BeforeValidator(_false_or_names)]
    ] = ()
    """Outer factors of `rows` that print as headings over their rows, and not as a column. With
    `false`, not even a `group` of rows gets a heading, and only a rule sets it apart."""
    shade: Presentation[Literal["rank", "value"] | None] = None
    """Shades each cell by its `rank` or its `value` among the cells that it competes with. The
    better it is, the darker. LaTeX needs the packages `xcolor` and `colortbl`. Markdown has no
    shading."""

    @property
    def options(self) -> dict[str, Any]:
        return ({"underline": "second"} if self.second_best else {}) | super().options

    @property
    def axes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """A task that `where` fixes is named in the caption, like any other fixed factor."""
        rows, columns = super().axes
        if self.columns is None and len(self.where.get(TASK, ())) == 1 and not self.average:
            columns = tuple(name for name in columns if name != TASK)
        return rows, columns

    @property
    def tasks_are_columns(self) -> bool:
        return TASK not in self.axes[self.transpose]

    def contest_of(self, key: Key, study: Study) -> object:
        group = study.system(key.compared).group if self.best_within == "group" else None
        return super().contest_of(key, study), group

    def has_rank_interval(self, key: Key) -> bool:
        wanted = self.rank_intervals
        return wanted if isinstance(wanted, bool) else key.task in wanted or key.metric in wanted

    @model_validator(mode="after")
    def _names_are_the_tables_own(self) -> Self:
        rows, headings = self.axes[self.transpose], self.group_headings or ()
        if headings != rows[:-1][: len(headings)]:
            raise ValueError("`group_headings` must be the first of `rows`, and not all of them")
        if stray := [name for name in self.overall if name not in self.metrics[1:]]:
            raise ValueError(f"`overall` names `{stray[0]}`: list it in `metrics`, after the first")
        if self.rank_intervals and not self.compared:
            raise ValueError("`rank_intervals` needs a factor such as `system` in `rows`")
        return self

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        for key in ("differences", "significance", "delta"):
            if getattr(self, key) and self.baseline is None and self.against is None:
                raise ValueError(f"`{key}` needs a `baseline` to compare with")
        return self
