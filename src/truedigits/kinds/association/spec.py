"""The keys of an association."""

from __future__ import annotations

from typing import Self

from pydantic import model_validator

from truedigits.config.base import Names, Presentation
from truedigits.config.source import ColumnUse
from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.model.estimate import Style


class Spec(TableSpec):
    """How strongly two fields go together, such as a design choice and an outcome. It takes no
    `baseline`."""

    replicates = ("seed",)

    x: str
    """The design choice: a field, a metric that is read from the files, or `system`."""
    y: str
    """The outcome: a field, a metric that is read from the files, or `system`."""
    categorical: Names = ()
    """The name of `x` or of `y`, to take its numbers as categories. Text, and any field with just
    two values, always counts as categories."""
    reference: str | None = None
    """The level of `x` that the others are compared with. By default, the first in natural
    order."""
    positive: str | None = None
    """Where `y` has two values, the one whose odds are given. By default, the last."""
    style: Presentation[Style | None] = "interval"
    """What follows each value, as under the standard's `style`."""

    @model_validator(mode="after")
    def _two_fields(self) -> Self:
        if self.x == self.y:
            raise ValueError("`x` and `y` must be two different fields")
        if "task" in (self.x, self.y):
            raise ValueError("`task` cannot be `x` or `y`: each task is analysed by itself")
        if stray := [name for name in self.categorical if name not in (self.x, self.y)]:
            raise ValueError(f"`categorical` names `{stray[0]}`, which is neither `x` nor `y`")
        if self.baseline is not None:
            raise ValueError("an association has no `baseline`; `reference` names a level of `x`")
        return self

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        fields = [name for name in (self.x, self.y) if name != "system"]
        metrics = [name for name in fields if name in study.metrics or name in self.metrics]
        columns = [column for name in metrics for column in study.metric(name).columns(name)]
        columns += [(name, "text") for name in fields if name not in metrics]
        return tuple(ColumnUse(name=name, role=role, tasks=self.tasks) for name, role in columns)
