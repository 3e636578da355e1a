"""The keys of an A/B test."""

from __future__ import annotations

from pydantic import PositiveFloat

from truedigits.config.source import ColumnUse
from truedigits.config.study import Study
from truedigits.config.table import SomeMetrics, TableSpec


class Spec(TableSpec):
    """Each arm of an experiment against the control, with a decision. The arm is the `system`, and
    the unit is the `item`."""

    adjusts_intervals = False

    metrics: SomeMetrics
    baseline: str
    """The control arm."""
    allocation: dict[str, PositiveFloat] = {}
    """Each arm's planned share of the units, on any scale, as in `{control: 9, banner: 1}`. By
    default the shares are equal."""

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        return tuple(
            use.model_copy(update={"separate": True}) for use in super().column_uses(study)
        )
