"""A task and a metric together, for tables that report on each such pair by itself."""

from __future__ import annotations

from collections.abc import Iterable

from truedigits.config.table import TableSpec
from truedigits.layout import labels
from truedigits.layout.view import View
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedEntry
from truedigits.model.text import Text


def measure_of(key: Key) -> Key:
    return Key.of(task=key.task, metric=key.metric)


def with_statistic(view: View[TableSpec], statistic: str) -> list[RoundedEntry]:
    return [each for key, each in view.entries.items() if key.statistic == statistic]


def by_measure(entries: Iterable[RoundedEntry]) -> dict[Key, list[RoundedEntry]]:
    blocks: dict[Key, list[RoundedEntry]] = {}
    for each in entries:
        blocks.setdefault(measure_of(each.entry.key), []).append(each)
    return blocks


def in_sentence(view: View[TableSpec], key: Key) -> Text:
    """`accuracy on MNLI`."""
    metric = "normalized " * view.is_normalized(key.task)
    name = metric + labels.metric_in_sentence(view.study, key.metric)
    return Text.of(name, " on ", labels.task_label(view.study, key.task)) if key.task else name


def heading(view: View[TableSpec], key: Key) -> Text:
    """The task, and the metric where it is not the same throughout."""
    task = labels.task_label(view.study, key.task)
    metric = labels.metric_label(view.study, key.metric)
    return (
        task if task and len(view.metrics) == 1 else Text.join(", ", filter(None, [task, metric]))
    )
