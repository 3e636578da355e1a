"""The keys of a leaderboard."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import model_validator

from truedigits.config.base import Names, Presentation
from truedigits.config.table import ScoresSpec


class Spec(ScoresSpec):
    best_within: Literal["table", "group"] = "table"
    """Among which systems bold marks the best."""
    heading: Presentation[str | None] = None
    """What stands above the systems' names."""
    transpose: Presentation[bool] = False
    """Tasks as rows, and systems as columns."""
    sort: Presentation[Literal["best-first", "best-last"] | None] = None
    sort_by: Presentation[str | None] = None
    """A task or a metric. By default the average, or else the first column."""
    describe: Presentation[Names] = ()
    """Descriptor columns, from each system's `about`."""
    arrows: Presentation[bool | None] = None
    """Show each metric's direction. By default, only if lower is better for any."""
    bold: Presentation[bool] = True
    second_best: Presentation[bool] = False
    differences: Presentation[Names] = ()
    """Systems whose difference from the baseline gets a row."""
    significance: Presentation[bool] = False
    """Mark the cells that differ from the baseline."""

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        for key in ("differences", "significance"):
            if getattr(self, key) and self.baseline is None:
                raise ValueError(f"`{key}` needs a `baseline` to compare with")
        return self
