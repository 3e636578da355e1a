"""Giving every row its full set of keys, and making one row of those that share them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from truedigits.config.source import SAMPLE, STEP, Request
from truedigits.errors import Problem, count, listing
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK
from truedigits.model.levels import NO_LEVEL
from truedigits.model.variance import CLUSTERS, ITEMS
from truedigits.scores import tidy
from truedigits.scores.categoricals import (
    arrow_names,
    concat_ids,
    from_names,
    in_natural_order,
    no_ids,
    used,
    with_codes,
)
from truedigits.scores.filling import mark_only_items
from truedigits.scores.log import ReadLog
from truedigits.scores.mapping import numbered_key, required_factors
from truedigits.scores.naming import name_at, place_of, problem_at
from truedigits.scores.tidy import FILE, NUMBER, STATE, State, ids, numbers, put, states
from truedigits.stats.arrays import Floats, Ints, Mask


def identify(frame: pd.DataFrame, request: Request, log: ReadLog) -> pd.DataFrame:
    """Add the keys that `rows` implies, and set aside the rows that cannot be placed."""
    for key in request.roles.keys:
        if key not in frame:
            put(frame, key, no_ids(len(frame)))
    if request.source.incomplete == "fill":
        mark_only_items(frame, request)
    frame = _without_other_records(frame, request, log)
    if (numbered := numbered_key(request)) == STEP:
        _number_rows(frame, STEP, request)
    for factor in request.roles.optional:
        _fill_levels(frame, factor, request, log)
    for key in request.roles.tentative:
        _drop_if_needless(frame, key, request)
    if numbered and numbered != STEP:
        _number_rows(frame, numbered, request)
    if request.has_battles:
        _number_battles(frame, request, log)
    unplaced = np.zeros(len(frame), bool)
    has_tasks = tidy.tasks(frame).notna().any()
    for key in [*required_factors(request), *[TASK] * bool(has_tasks)]:
        lacking = (ids(frame, key).codes < 0) & ~unplaced
        if key in request.roles.compared:
            lacking &= ~tidy.marked(frame, tidy.ONLY_ITEM)
        log.problems += _keyless(frame, key, np.flatnonzero(lacking), request, log)
        unplaced |= lacking
    for key in (CLUSTERS.key,) if request.has_battles else (SAMPLE, CLUSTERS.key):
        if (stray := (ids(frame, key).codes >= 0) & (ids(frame, ITEMS.key).codes < 0)).any():
            log.problems.append(_without_item(frame, key, int(stray.argmax()), request))
            unplaced |= stray
    for key in tidy.with_prefix(frame, tidy.GIVEN):
        del frame[tidy.GIVEN + key]
    return tidy.take_rows(frame, ~unplaced) if unplaced.any() else frame


def occurrence(frame: pd.DataFrame, keys: Sequence[str], steps: Floats | None = None) -> Ints:
    """For each row, how many agree with it in `keys` and `steps` in earlier files and lines."""
    table = pd.DataFrame({"keys": tidy.combined_codes(frame, keys)}, copy=False)
    if steps is not None:
        table["step"] = steps
    order = np.argsort(ids(frame, FILE).codes, kind="stable")
    earlier = np.empty(len(frame), np.int64)
    earlier[order] = table.take(order).groupby([*table], sort=False, dropna=False).cumcount()
    return earlier


def merge_rows(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Fold sorted rows with equal keys into one, where each brings other columns.

    Rows that both hold one column stay apart, for the schema to refuse. On a curve a blank was
    not logged, and a value that was logged twice is one value.
    """
    is_first = tidy.is_start(*tidy.key_codes(frame, request.roles.identity))
    if is_first.all():
        return frame
    first, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    columns, selected = tidy.score_columns(frame), bool(request.source.select)
    on_curve = np.full(len(frame), selected)
    if (steps := tidy.steps(frame)) is not None and not selected:
        on_curve = (np.fmin.reduceat(steps, first) < np.fmax.reduceat(steps, first))[group]
    clash = np.full(len(first), not columns)
    for name in columns:
        tidy.clear(frame, name, on_curve & (states(frame, name) == State.BLANK.value))
        rows = np.flatnonzero(states(frame, name) != State.ABSENT.value)
        again = group[rows[1:]] == group[rows[:-1]]
        if selected and tidy.holds_numbers(frame, name):
            again &= numbers(frame, name)[rows[1:]] != numbers(frame, name)[rows[:-1]]
        clash[group[rows[1:][again]]] = True
    for name in columns:
        rows = np.flatnonzero((states(frame, name) != State.ABSENT.value) & ~clash[group])
        _move(frame, name, rows, first[group[rows]])
    return tidy.take_rows(frame, is_first | clash[group])


def _move(frame: pd.DataFrame, name: str, rows: Ints, targets: Ints) -> None:
    source = np.arange(len(frame))
    source[targets] = rows
    beside = (NUMBER + prefix for prefix in tidy.BESIDE_A_VALUE)
    own = [prefix + name for prefix in (STATE, tidy.FIELD, tidy.TEXT, NUMBER, *beside)]
    # A message about a value should point to the row that had one.
    for column in filter(frame.__contains__, [*own, FILE, tidy.LINE]):
        put(frame, column, frame[column].array[source])
    clusters = ids(frame, CLUSTERS.key)
    codes = clusters.codes.copy()
    np.maximum.at(codes, targets, codes[rows])
    put(frame, CLUSTERS.key, with_codes(clusters, codes))


def _drop_if_needless(frame: pd.DataFrame, key: str, request: Request) -> None:
    """It is needed where two rows differ in nothing else."""
    others = [name for name in request.roles.identity if name != key]
    steps = tidy.steps(frame)
    again = occurrence(frame, others, steps) > occurrence(frame, [*others, key], steps)
    if not again.any():
        put(frame, key, no_ids(len(frame)))


def _given(frame: pd.DataFrame, key: str) -> Mask:
    return tidy.marked(frame, tidy.GIVEN + key)


def _number_battles(frame: pd.DataFrame, request: Request, log: ReadLog) -> None:
    """Battles form no grid: each row is one more sample, whatever its file, run or item."""
    steps = tidy.steps(frame)
    pooled = {key: len(used(ids(frame, key))) for key in request.roles.replicates}
    if steps is not None and not request.source.select and STEP not in request.roles.factors:
        pooled[STEP] = len(np.unique(steps[~np.isnan(steps)]))
    for key in (key for key, n in pooled.items() if n > 1):
        message = (
            f"The battles of {count(pooled[key], key)} are rated together, and the intervals "
            f"cover only the prompts. To rate one {key}, fix it with `where`."
        )
        note = f"Battles of {count(pooled[key], key)} are pooled."
        log.warnings.append(BuildWarning("pooled-rows", message, note))
    for key in (*request.roles.replicates, SAMPLE):
        put(frame, key, no_ids(len(frame)))
    earlier = occurrence(frame, request.roles.identity, steps if request.source.select else None)
    put(frame, SAMPLE, in_natural_order(_numerals(earlier)))


def _numerals(earlier: Ints, first: int = 1) -> pd.Categorical:
    numerals = pa.array(np.arange(earlier.max() + 1) + first)
    return from_names(earlier, numerals.cast(pa.large_string()))


def _number_rows(frame: pd.DataFrame, key: str, request: Request) -> None:
    """Runs are counted across files; items, samples and steps start again in each."""
    if (given := _given(frame, key)).all():
        return
    roles = request.roles
    keys = roles.identity if key in roles.replicates else (FILE, *roles.identity)
    steps = tidy.steps(frame) if request.source.select else None
    earlier = occurrence(frame, keys, steps)
    if steps is not None and key in roles.replicates:
        # Counted step by step, the end of a longer run would go to a shorter one.
        in_file = occurrence(frame, (FILE, *keys), steps)
        runs = pd.Series(ids(frame, FILE).codes.astype(np.int64) * len(frame) + in_file)
        earlier = (
            runs.groupby(tidy.combined_codes(frame, keys)).rank("dense").to_numpy(np.int64) - 1
        )
    both = in_natural_order(concat_ids([ids(frame, key), _numerals(earlier, int(key != STEP))]))
    own, counted = both.codes[: len(frame)], both.codes[len(frame) :]
    put(frame, key, with_codes(both, np.where(given, own, counted)))


def _fill_levels(frame: pd.DataFrame, factor: str, request: Request, log: ReadLog) -> None:
    """A factor need not apply to every row, as a rank does not to full tuning."""
    column = ids(frame, factor)
    if not (blank := column.codes < 0).any():
        return
    # A table's other sources may be the ones that have it.
    if not len(column.categories) and not any(use.optional for use in request.column_uses):
        log.problems += _keyless(frame, factor, np.flatnonzero(blank), request, log)
    elif (blank & ~tidy.marked(frame, tidy.ONLY_ITEM)).any() and not (
        blank.all() or factor in request.roles.tuned or _is_switch(factor, request)
    ):
        message = (
            f"`{factor}` is empty in {count(int(blank.sum()), 'row')}, such as "
            f"{place_of(frame, int(blank.argmax()))}, so it is taken not to apply there. "
            "If an empty cell means the same as the one above, fill it in."
        )
        log.warnings.append(BuildWarning("no-level", message))
    names = pa.concat_arrays([arrow_names(column), pa.array([NO_LEVEL], pa.large_string())])
    codes = np.where(blank, len(names) - 1, column.codes.astype(np.int32))
    put(frame, factor, in_natural_order(from_names(codes, names)))


def _is_switch(factor: str, request: Request) -> bool:
    return request.study.factor(factor).print == "check"


def _without_other_records(frame: pd.DataFrame, request: Request, log: ReadLog) -> pd.DataFrame:
    """Leave out records, such as a log's header line, that have neither a system nor a score."""
    factors = required_factors(request)
    other = np.full(len(frame), bool(factors)) & ~tidy.marked(frame, tidy.ONLY_ITEM)
    for factor in factors:
        other &= ~_given(frame, factor)
    if other.all() or not other.any():
        return frame
    for name in tidy.with_prefix(frame, STATE):
        other &= states(frame, name) == State.ABSENT.value
    if not other.any():
        return frame
    first = min(map(partial(place_of, frame), np.flatnonzero(other).tolist()))
    message = (
        f"Left out {count(int(other.sum()), 'record')} with neither a {' nor a '.join(factors)} "
        f"nor a score, such as {first}."
    )
    log.warnings.append(BuildWarning("other-records", message))
    return tidy.take_rows(frame, ~other)


def _keyless(
    frame: pd.DataFrame, key: str, rows: Ints, request: Request, log: ReadLog
) -> Iterator[Problem]:
    files, given = ids(frame, FILE).codes[rows], _given(frame, key)
    _, first, sizes = np.unique(files, return_index=True, return_counts=True)
    for row, size in zip(rows[first].tolist(), sizes.tolist(), strict=True):
        if len(ids(frame, key).categories) or given[row]:
            more = f"The same goes for {count(size - 1, 'more row')} here." if size > 1 else None
            remedy = "Fill it in on every row, or remove the rows that are no results."
            yield problem_at(frame, row, f"this row has no {key}.", remedy, more)
            continue
        yield Problem(
            f"nothing says which {key} the results of source `{request.name}` belong to.",
            f"Put `{{{key}}}` in `files`, name its field with `columns: {{{key}: FIELD}}`, "
            f"or set `constants: {{{key}: NAME}}`.",
            name_at(frame, FILE, row),
            details=(f"Its fields are {listing(log.first_file().fields, 20)}.",),
        )
        return


def _without_item(frame: pd.DataFrame, key: str, row: int, request: Request) -> Problem:
    return problem_at(
        frame,
        row,
        f"this row has the {key} `{name_at(frame, key, row)}` but no item.",
        f"Name the test case's field with `columns: {{item: FIELD}}` on source `{request.name}`. "
        f"If `{key}` is the test case's own id, that is `columns: {{item: {key}}}`; if it is "
        f"something else, set it aside with `columns: {{unused: {key}}}`.",
    )
