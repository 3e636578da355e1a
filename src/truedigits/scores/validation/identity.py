"""Giving every row its full set of keys, and putting rows in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from truedigits.config.source import Request
from truedigits.errors import Problem, count, listing
from truedigits.model.findings import BuildWarning
from truedigits.readers.keys import ID_KEYS, KEYS
from truedigits.scores.cells import NO_FIELD, as_names
from truedigits.scores.coded import NONE, Coded, Ints, pack, sort_order, starts
from truedigits.scores.draft import STEPS, Draft, unified
from truedigits.scores.log import Log
from truedigits.scores.numerals import State


def identify(draft: Draft, request: Request, log: Log) -> None:
    """Add the keys that `rows` implies, and set aside the rows that cannot be placed."""
    for key in KEYS:
        draft.keys.setdefault(key, Coded.constant(None, len(draft), NO_FIELD))
    _without_other_records(draft, log)
    if request.source.rows == "seeds":
        _number_rows(draft, "seed", ["system", "task", "item", "sample"], request)
    elif request.source.rows == "aligned-items":
        _number_rows(draft, "item", ["file", "system", "task", "seed", "sample"], request)
    elif request.source.rows == "samples":
        _number_rows(draft, "sample", ["file", "system", "task", "seed", "item"], request)
    for key in KEYS[1:]:
        np.maximum(draft.keys[key].codes, NONE, out=draft.keys[key].codes)
    codes = {key: draft.keys[key].codes for key in KEYS}
    unplaced = codes["system"] < 0
    log.problems += _keyless(draft, "system", np.flatnonzero(unplaced), request, log)
    if (codes["task"] >= 0).any():
        rows = np.flatnonzero((codes["task"] < 0) & ~unplaced)
        log.problems += _keyless(draft, "task", rows, request, log)
        unplaced[rows] = True
    for key in ("sample", "cluster"):
        if (stray := (codes[key] >= 0) & (codes["item"] < 0)).any():
            log.problems.append(_without_item(draft, key, int(stray.argmax()), request))
            unplaced |= stray
    if unplaced.any():
        draft.keep(~unplaced)


def sort(draft: Draft) -> None:
    """By the keys. Rows with equal keys stay in the order of their files and lines."""
    packed = pack([draft.keys[key] for key in (*ID_KEYS, "file")])
    if (packed[1:] < packed[:-1]).any():
        order = sort_order(packed)
        del packed
        draft.keep(order)


def occurrence(draft: Draft, within: Sequence[Coded]) -> Ints:
    """For each row, how many earlier rows agree with it in all of `within`."""
    order = sort_order(pack([*within, draft.keys["file"]]))
    first = starts(pack(within)[order])
    earlier = np.empty(len(draft), np.int64)
    earlier[order] = np.arange(len(draft)) - np.repeat(first, np.diff(first, append=len(draft)))
    return earlier


def step_codes(draft: Draft) -> Coded:
    """The steps as codes, for `pack`."""
    distinct, codes = np.unique(draft.numbers[STEPS], return_inverse=True)
    return Coded([""] * len(distinct), codes)


def _number_rows(draft: Draft, key: str, within: Sequence[str], request: Request) -> None:
    given = draft.keys[key]
    if not (unnamed := given.codes == NO_FIELD).any():
        return
    columns = [draft.keys[name] for name in (*within, key)]
    if request.source.select and STEPS in draft.numbers:
        columns.append(step_codes(draft))
    earlier = occurrence(draft, columns)
    numbers = pa.array(np.arange(earlier.max() + 1) + 1).cast(pa.string())
    both = unified([given, Coded(as_names(numbers), earlier)])
    codes = np.where(unnamed, both.codes[len(draft) :], both.codes[: len(draft)])
    draft.keys[key] = Coded(both.names, codes)


def _without_other_records(draft: Draft, log: Log) -> None:
    """Leave out records, such as a log's header line, that have neither a system nor a score."""
    other = draft.keys["system"].codes == NO_FIELD
    if other.all() or not other.any():
        return
    for states in draft.states.values():
        other &= states == State.ABSENT.value
    if other.any():
        first = min(np.flatnonzero(other).tolist(), key=draft.place)
        message = (
            f"Left out {count(int(other.sum()), 'record')} with neither a system nor a score, "
            f"such as {draft.place(first)}."
        )
        log.warnings.append(BuildWarning("other-records", message))
        draft.keep(~other)


def _keyless(draft: Draft, key: str, rows: Ints, request: Request, log: Log) -> Iterator[Problem]:
    files = draft.keys["file"].codes[rows]
    _, first, sizes = np.unique(files, return_index=True, return_counts=True)
    for row, size in zip(rows[first].tolist(), sizes.tolist(), strict=True):
        if draft.keys[key].names or draft.keys[key].codes[row] != NO_FIELD:
            more = f"The same goes for {count(size - 1, 'more row')} here." if size > 1 else None
            remedy = "Fill it in on every row, or remove the rows that are no results."
            yield draft.problem(row, f"this row has no {key}.", remedy, more)
            continue
        yield Problem(
            f"nothing says which {key} the results of source `{request.name}` belong to.",
            f"Put `{{{key}}}` in `files`, name its field with `columns: {{{key}: FIELD}}`, "
            f"or set `constants: {{{key}: NAME}}`.",
            draft.keys["file"].at(row),
            details=(f"Its fields are {listing(log.first_seen().fields, 20)}.",),
        )
        return


def _without_item(draft: Draft, key: str, row: int, request: Request) -> Problem:
    return draft.problem(
        row,
        f"this row has the {key} `{draft.keys[key].at(row)}` but no item.",
        f"Name the test case's field with `columns: {{item: FIELD}}` on source `{request.name}`. "
        f"If `{key}` is the test case's own id, that is `columns: {{item: {key}}}`; if it is "
        f"something else, set it aside with `columns: {{unused: {key}}}`.",
    )
