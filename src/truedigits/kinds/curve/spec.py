"""The keys of a curve."""

from __future__ import annotations

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import model_validator

from truedigits.config.base import Names, one_or_more
from truedigits.kinds.leaderboard import spec as leaderboard
from truedigits.model.keys import METRIC, SYSTEM, TASK
from truedigits.model.levels import as_size

_LogAxis = Literal["x", "y"]

_MOST_IN_TABLE = 5


class Spec(leaderboard.Spec):
    """A learning or scaling curve. Its table is a leaderboard of a few of the points."""

    x: str
    """The factor on the horizontal axis. Its levels are numbers, or sizes such as `564M` and `7b`.
    With `step`, the source's `select` is set aside."""
    log: Annotated[tuple[_LogAxis, ...], one_or_more(_LogAxis)] = ()
    """The axes that are logarithmic. A point at 0 or below is left out of the figure, with a
    warning."""
    at: Names = ()
    """The levels of `x` that the table shows and tests. By default all, if there are at most seven,
    and otherwise five that include the last."""

    @model_validator(mode="after")
    def _x_has_no_other_role(self) -> Self:
        others = (
            TASK,
            METRIC,
            *self.compare,
            *self.average_over,
            *(self.tune.over if self.tune else ()),
        )
        if self.x in others:
            raise ValueError(f"`x` cannot be `{self.x}`, which has another role")
        return self

    @property
    def axes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        rows, columns = super().axes
        return rows, columns if self.x in (*rows, *columns) else (*columns, self.x)

    @property
    def compared(self) -> tuple[str, ...]:
        if self.compare or SYSTEM in self.placed:
            return super().compared
        rows, columns = self.axes
        return tuple(name for name in (*columns, *rows) if name not in (TASK, METRIC, self.x))[-1:]

    def in_table(self, levels: Collection[str]) -> set[str]:
        """Of one task's levels of `x`. A system without one, as a fixed reference is, stays."""
        sizes = {level: size for level in levels if (size := as_size(level)) is not None}
        if self.at:
            wanted = {*map(as_size, self.at)}
            return {level for level in levels if sizes.get(level) in (None, *wanted)}
        order, rest = sorted(sizes, key=sizes.__getitem__), {*levels} - {*sizes}
        last = len(order) - 1
        if last < _MOST_IN_TABLE + 2:
            return {*levels}
        return rest | {order[round(last * (i + 1) / _MOST_IN_TABLE)] for i in range(_MOST_IN_TABLE)}
