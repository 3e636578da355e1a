"""Scores that should be there and are not, and what `missing` does about them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from truedigits.config.source import ColumnUse, Request
from truedigits.errors import count
from truedigits.model.findings import BuildWarning
from truedigits.readers.keys import where_is
from truedigits.scores.coded import Mask
from truedigits.scores.draft import Draft
from truedigits.scores.log import Log
from truedigits.scores.numerals import State


def expected_rows(draft: Draft, needs: Sequence[ColumnUse], log: Log) -> Mask:
    """The rows that should have this column. A system that lacks it on a whole task has none."""
    name = needs[0].name
    states, item = draft.states[name], draft.keys["item"].codes
    expected = np.zeros(len(draft), bool)
    for system, task, rows in draft.blocks():
        if (logged := states[rows] < State.BLANK.value).any():
            # Totals of one metric may stand beside items of another.
            per_item = item[rows] >= 0
            expected[rows] = np.where(
                per_item, (logged & per_item).any(), (logged > per_item).any()
            )
            continue
        draft.clear(name, rows)
        if any(need.applies_to(task) and not need.optional for need in needs):
            message = (
                f"{where_is(system, task)} has no `{name}` ({draft.place(rows.start)}), "
                "so its cell stays empty."
            )
            log.warnings.append(BuildWarning("no-data", message, None, system, task, name))
    return expected


def settle(draft: Draft, name: str, expected: Mask, request: Request, log: Log) -> Mask:
    """Drop or fill as `missing` says. Returns the gaps that remain, which are errors."""
    states, policy = draft.states[name], request.source.missing
    gaps: Mask = expected & ((states == State.NAN.value) | (states >= State.BLANK.value))
    if policy == "error" or (policy != "drop" and name in draft.texts) or not gaps.any():
        return gaps
    for system, task, rows in draft.blocks():
        if not (here := np.flatnonzero(gaps[rows]) + rows.start).size:
            continue
        tally = f"{len(here):,} of {count(int(expected[rows].sum()), 'score')}"
        if policy == "drop":
            draft.clear(name, here)
            code, fate = "missing-dropped", "left out"
        else:
            in_percent = (states[rows] == State.PERCENT.value).any()
            states[here] = State.PERCENT if in_percent else State.OK
            draft.numbers[name][here] = policy
            code, fate = "missing-filled", f"counted as {policy:g}"
        was = "was" if len(here) == 1 else "were"
        place = draft.place(int(here[0]))
        subject = system if task is None else f"{system} on {task}"
        log.warnings.append(
            BuildWarning(
                code,
                f"{where_is(system, task)}: {tally} of `{name}` {was} missing and {fate}, "
                f"as `missing` says (the first is in {place}).",
                f"For {subject}, {tally} {was} missing and {fate}.",
                system,
                task,
                name,
            )
        )
    return np.zeros(len(draft), bool)
