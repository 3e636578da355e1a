"""What `incomplete` does about runs that lack items."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from truedigits.config.source import Request
from truedigits.errors import Problem, count
from truedigits.model.findings import BuildWarning
from truedigits.scores.coded import Mask
from truedigits.scores.draft import Draft
from truedigits.scores.grids import Overlap, overlaps
from truedigits.scores.log import Log


def incomplete_runs(draft: Draft, name: str, expected: Mask, request: Request) -> Iterator[Problem]:
    if request.source.incomplete == "error":
        for overlap in overlaps(draft, expected, request.separate(name)):
            yield overlap.problem(draft, name, _remedy(overlap, request))


def intersect(draft: Draft, name: str, request: Request, log: Log) -> None:
    """Keep the items that every run has, after `incomplete: intersect` or `missing: drop`."""
    for overlap in list(overlaps(draft, draft.valued(name), request.separate(name))):
        shared, total = overlap.shared(), len(overlap.every())
        if not len(shared):
            log.problems.append(overlap.problem(draft, name, _remedy(overlap, request)))
            continue
        tally = f"{len(shared):,} of {count(total, 'item')}"
        on_task = "" if overlap.task is None else f" on {overlap.task}"
        shortest = min(overlap.runs, key=lambda run: len(run.items))
        log.warnings.append(
            BuildWarning(
                "intersected",
                f"Only the {tally}{on_task} for which every run has `{name}` are used. "
                f"`{shortest.system}` has the fewest, {len(shortest.items):,}. If the hard items "
                "are the ones that failed, the scores are too good.",
                f"Scores{on_task} use the {tally} that every run completed.",
                task=overlap.task,
                metric=name,
            )
        )
        for run in overlap.runs:
            extra = ~np.isin(draft.keys["item"].codes[run.rows], shared)
            draft.clear(name, np.flatnonzero(extra) + run.rows.start)


def _remedy(overlap: Overlap, request: Request) -> str:
    on_source = f"on source `{request.name}`"
    if len(overlap.shared()):
        return (
            f"Finish the run, or set `incomplete: intersect` {on_source} to use only the "
            f"{count(len(overlap.shared()), 'item')} that all runs share."
        )
    if request.source.rows == "items":
        return (
            "If every file lists the same test cases in the same order, set `rows: aligned-items` "
            f"{on_source}. Otherwise name their id with `columns: {{item: FIELD}}`."
        )
    return (
        "No item is in every run. If these are the folds of a cross-validation, match them with "
        "`*` and not as `seed`, so that together they form one test set."
    )
