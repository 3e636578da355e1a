"""The keys of an analysis of variance."""

from __future__ import annotations

from pydantic import Field, field_validator

from truedigits.config.base import Names, Presentation
from truedigits.config.source import ColumnUse
from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.model.estimate import Style

_NO_FACTORS = {
    "task": "each task is analysed by itself; `kind: ranks` and `kind: aggregate` span tasks",
    "seed": "seeds are what effects are tested against; `paired_seeds: true` makes them blocks",
    **dict.fromkeys(("item", "sample", "cluster"), "a factor must have one value for each run"),
}


class Spec(TableSpec):
    metrics: Names = Field(min_length=1)
    factor: Names = Field(("system",), min_length=1)
    """The fields whose effects are tested. Each has one value for each run."""
    follow_up: Presentation[bool] = True
    """Print the pairwise differences."""
    style: Presentation[Style | None] = "interval"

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
