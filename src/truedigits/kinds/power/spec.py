"""The keys of a power report, and the names of its curves."""

from __future__ import annotations

from truedigits.config.table import SomeMetrics, TableSpec
from truedigits.model.keys import Key


class Spec(TableSpec):
    """What the study can detect on each task, and how many seeds or items the metric's `sesoi`
    would take. With a `baseline` each system has a row. Without one, each task has the row of its
    noisiest pair."""

    takes_summaries = True

    metrics: SomeMetrics


def curve_names(key: Key) -> tuple[str, str]:
    """The names in `Findings.curves` of the true differences, and of the power at each."""
    where = (key.system, sorted(key.setting.items()), key.metric)
    return f"difference {where}", f"power {where}"
