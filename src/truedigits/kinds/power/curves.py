"""Where the analysis leaves a power curve for the figure."""

from __future__ import annotations

from truedigits.model.keys import Key
from truedigits.prose.macros import result_key


def curve_names(key: Key) -> tuple[str, str]:
    """In `Findings.curves`: the true differences, and the power at each."""
    where = Key.of(system=key.system, task=key.task, metric=key.metric)
    return result_key("difference", where), result_key("power", where)
