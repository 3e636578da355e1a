"""The keys of a table of ranks."""

from __future__ import annotations

from typing import Annotated, Literal

from truedigits.config.base import Names
from truedigits.config.table import TableSpec, exactly_one

_ONE_METRIC = exactly_one("systems are ranked by one metric; make a table for each")


class Spec(TableSpec):
    """Mean ranks of several systems over many tasks, with Friedman's test and a test of every pair.
    Wins, ties and losses are counted against the `baseline`, or else against the best ranked
    system."""

    takes_summaries = True
    takes_own_items = True
    adjusts_intervals = False
    combines_tasks = True

    metrics: Annotated[Names, _ONE_METRIC]
    """The one metric to rank by. Every system needs it on every task."""
    posthoc: Literal["wilcoxon", "nemenyi"] | None = None
    """How pairs are tested. `wilcoxon` tests two systems' own scores. `nemenyi` tests their mean
    ranks, and marks nothing in bold. By default it is `wilcoxon`, or `nemenyi` where the tasks'
    metrics differ or only some are normalised."""
