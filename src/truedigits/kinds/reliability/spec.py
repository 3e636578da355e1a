"""The keys of a reliability report."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from truedigits.config.base import Presentation
from truedigits.config.table import SomeMetrics, TableSpec
from truedigits.model.estimate import Style


class Spec(TableSpec):
    """How consistently a test's items order the systems, and which items may have bad labels. It
    also shows how the best system's lead over the `baseline`, or else over the runner-up, would
    change without those items."""

    replicates = ("seed", "template")

    metrics: SomeMetrics
    respondents: Literal["system", "seed", "sample"] = "system"
    """Who takes the test: each `system` with its seeds averaged, each run (`seed`), or each
    repeated answer of a run (`sample`)."""
    list_items: int = Field(10, ge=0, le=200)
    """How many of the weakest items the table lists."""
    style: Presentation[Style | None] = "interval"
    """What follows each value, as under the standard's `style`."""
