"""The keys of a table of counts."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from truedigits.config.base import Names, Presentation
from truedigits.config.source import ColumnUse, Source
from truedigits.config.study import Study
from truedigits.config.table import Factors, PlacedSpec
from truedigits.model.keys import TASK

TOTAL = "total"
"""The level that stands for all of a factor's levels together."""


_Statistics = Literal["count", "distinct", "sum", "metrics"]


class Spec(PlacedSpec):
    """The statistics of a data set, from a row for each item. Its `metrics` are fields to give the
    plain mean of. The columns follow the order of the keys in your config. It takes no `baseline`,
    `compare`, `systems` or `tune`."""

    takes_own_items = True

    rows: Factors | None = (TASK,)
    """The factors that make the rows, the outermost first. `metric` stands for the statistics."""
    count: Annotated[bool | str | None, Field(union_mode="left_to_right")] = None
    """Whether the number of items is printed, or a heading for it. By default it is printed first,
    unless each cell is one row of `metrics`, as in a file of finished statistics."""
    sum: Names = ()
    """Fields to add up, such as tokens or hours."""
    distinct: Names = ()
    """Fields whose different values are counted, such as classes or speakers."""
    total: Factors = ()
    """Factors of `rows` or `columns` that get a further level, `total`, over all of theirs."""
    key_order: Presentation[SkipJsonSchema[tuple[_Statistics, ...]]] = ()
    """The keys of the statistics as the config has them, since a job's spec has them sorted."""

    @model_validator(mode="before")
    @classmethod
    def _keep_the_order(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {"key_order": [key for key in data if key in get_args(_Statistics)], **data}

    @model_validator(mode="after")
    def _only_describes(self) -> Self:
        for key in ("baseline", "compare", "tune", "systems"):
            if getattr(self, key):
                raise ValueError(f"a table of counts compares nothing, so it takes no `{key}`")
        if stray := [name for name in self.total if name not in self.placed]:
            raise ValueError(f"`total` names `{stray[0]}`, so put it in `rows` or `columns`")
        if self.count is False and not (self.metrics or self.sum or self.distinct):
            raise ValueError("without `count`, it needs `metrics`, `sum` or `distinct`")
        return self

    @property
    def compared(self) -> tuple[str, ...]:
        return ()

    @property
    def statistics(self) -> list[tuple[str, str | None]]:
        """Each with its field, in the order of the keys. A count that is not stated comes first."""
        keys = dict.fromkeys(("count",) * ("count" not in self.key_order) + self.key_order)
        return [
            ("mean" if key == "metrics" else key, name)
            for key in keys
            for name in ([None] if key == "count" else getattr(self, key))
        ]

    def reading(self, source: Source) -> Source:
        """A row without an id is one item."""
        return super().reading(source).model_copy(update={"rows": source.rows or "items"})

    def is_exact(self, metric: str | None, study: Study) -> bool:
        return True

    def metrics_in_use(self, study: Study) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.metrics, *self.sum, *self.distinct)))

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        numbers = (
            ColumnUse(name=n, role="metric", tasks=self.tasks) for n in (*self.metrics, *self.sum)
        )
        texts = (ColumnUse(name=name, role="text", tasks=self.tasks) for name in self.distinct)
        return (*numbers, *texts)
