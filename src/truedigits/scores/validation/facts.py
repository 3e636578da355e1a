"""What is known about each system, task and column beyond its rows: N and the reported error."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from truedigits.config.source import Request
from truedigits.model.findings import BuildWarning
from truedigits.readers.keys import where_is
from truedigits.scores.coded import Floats, Ints
from truedigits.scores.draft import N_ITEMS, STDERR, Draft
from truedigits.scores.log import Log
from truedigits.scores.numerals import State
from truedigits.scores.old_scores import Facts, Place
from truedigits.scores.validation.scaling import normal_ends


def gather(draft: Draft, columns: list[str], request: Request, log: Log) -> dict[Place, Facts]:
    source, facts = request.source, {}
    valued = {name: draft.valued(name) for name in columns}
    for system, task, block in draft.blocks():
        for name in columns:
            if not len(rows := np.flatnonzero(valued[name][block]) + block.start):
                continue
            place, ends = (system, task, name), normal_ends(request, name, task)
            factor = 1 / (ends[1] - ends[0]) if ends else source.scale.get(name, 1.0)
            errors = _stated(draft, STDERR + name, rows[:2])
            if draft.states[name][rows[0]] == State.PERCENT and not ends:
                errors = errors / 100
            facts[place] = Facts(
                paired_seeds=source.paired_seeds,
                n_items=_n_items(draft, rows, place, request, log),
                stderr=float(errors[0] * abs(factor)) if len(rows) == len(errors) == 1 else None,
                normalized=ends is not None,
                separate=request.separate(name),
                scale=source.scale.get(name, 1.0),
            )
    log.warnings += _uneven_sizes(facts)
    return facts


def _stated(draft: Draft, column: str, rows: Ints) -> Floats:
    values = draft.numbers[column][rows] if column in draft.numbers else np.zeros(0)
    return values[np.isfinite(values) & (values > 0)]


def _n_items(draft: Draft, rows: Ints, place: Place, request: Request, log: Log) -> int | None:
    """The N of totals. What the files hold outranks what is declared."""
    system, task, name = place
    declared = request.study.task(task).n_items or request.source.n_items
    items = draft.keys["item"].codes[rows]
    if items[0] >= 0:
        sizes = [len(np.unique(items))] if declared else []
    else:
        sizes = np.unique(np.ceil(_stated(draft, N_ITEMS, rows))).astype(int).tolist()
    if sizes and len({*sizes, declared or sizes[0]}) > 1:
        found = " or ".join(f"{size:,}" for size in sizes)
        against = f", but `n_items` says {declared:,}" if declared else ""
        message = (
            f"{where_is(system, task)} was scored on {found} items{against}. "
            f"N = {sizes[0]:,} is used; check that no run was cut short."
        )
        log.warnings.append(BuildWarning("different-n", message, None, system, task, name))
    return None if items[0] >= 0 else sizes[0] if sizes else declared


def _uneven_sizes(facts: Mapping[Place, Facts]) -> Iterator[BuildWarning]:
    sizes: dict[tuple[str | None, str], dict[int, str]] = {}
    for (system, task, name), known in facts.items():
        if known.n_items and not known.separate:
            sizes.setdefault((task, name), {}).setdefault(known.n_items, system)
    for (task, name), systems in sizes.items():
        if len(systems) > 1:
            low, high = min(systems), max(systems)
            yield BuildWarning(
                "different-n",
                f"{where_is(systems[low], task)} was scored on {low:,} items, but "
                f"`{systems[high]}` on {high:,}, so they did not take the same test.",
                "The systems were scored on different numbers of items"
                + ("." if task is None else f" on {task}."),
                task=task,
                metric=name,
            )
