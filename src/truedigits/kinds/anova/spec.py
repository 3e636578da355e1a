"""The keys of an analysis of variance."""

from __future__ import annotations

from pydantic import Field, field_validator

from truedigits.config.base import Names, Presentation
from truedigits.config.source import ColumnUse
from truedigits.config.study import Study
from truedigits.config.table import SomeMetrics, TableSpec
from truedigits.model.estimate import Style

_NO_FACTORS = {
    "task": "each task is analysed by itself; `kind: ranks` and `kind: aggregate` span tasks",
    "seed": "seeds are what effects are tested against; `paired_seeds: true` makes them blocks",
    **dict.fromkeys(("item", "sample", "cluster"), "a factor must have one value for each run"),
}


class Spec(TableSpec):
    """An analysis of variance: whether the systems, or the factors of an ablation, make any
    difference, and how much of the variance they explain. With the factor `system`, a `baseline`
    limits the pairwise differences to those against it."""

    metrics: SomeMetrics
    factor: Names = Field(("system",), min_length=1)
    """The fields whose effects are tested, such as `[augment, dropout]`. Each must have one value
    for each run."""
    follow_up: Presentation[bool] = True
    """Prints the pairwise differences, if a task has at most 28. They are always in the JSON and
    the sentences."""
    style: Presentation[Style | None] = "interval"
    """What follows each value, as under the standard's `style`."""

    @field_validator("factor")
    @classmethod
    def _usable(cls, factors: tuple[str, ...]) -> tuple[str, ...]:
        for name in factors:
            if name in _NO_FACTORS:
                raise ValueError(f"`{name}` cannot be a factor: {_NO_FACTORS[name]}")
        return tuple(dict.fromkeys(factors))

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        fields = (
            ColumnUse(name=f, role="text", tasks=self.tasks) for f in self.factor if f != "system"
        )
        return (*super().column_uses(study), *fields)
