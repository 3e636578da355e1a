"""The tidy frame behind Scores: its columns, and how to order and store its rows.

It has a categorical column for each key, `file` and `line`, and a column of numbers or of texts
for each field that a table uses. A `line` of -1 - i is row i of a table without lines, and 0 is
no line at all. Until it is validated, further columns say how each value stood in its file.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from truedigits.model.keys import TASK, Levels
from truedigits.readers.sheet import FILE as FILE
from truedigits.readers.sheet import LINE as LINE
from truedigits.scores.categoricals import (
    concat_ids,
    from_arrow,
    in_natural_order,
    names_of,
    no_ids,
    to_arrow,
    with_codes,
)
from truedigits.stats.arrays import Floats, Ints, Mask

# Prefixes, since a field can be read as both number and text, and can have a key's name.
NUMBER = "number:"
TEXT = "text:"

NO_ANSWER = ""
"""The text of a missing prediction that counts as wrong."""

# The prefixes of the columns that validation uses and then drops.
STATE = "state:"
"""Each value's `State`."""
FIELD = "field:"
"""What the file calls each value's field."""
UNSCALED = "unscaled:"
"""Each number as the file has it."""
GIVEN = "given:"
"""For a key, whether the record has its field, even if blank."""

UNWANTED = "@unwanted"
"""The rows of systems that are left out, which stay only to name their items."""
CLOSING = "@closing"
"""The items that end their file and have a summary's name."""
ONLY_ITEM = "@only item"
"""The rows that name an item of the test set, and are no results."""

# Numbers that are read for validation's own use, under names that no metric has.
STEPS = "@step"
BEST = "@best"
N_ITEMS = "@n:"
TOOL_N = "@tool n:"
"""The N that a tool gives, unlike one in a field that the config names."""
STDERR = "@stderr:"
SPREAD = "@spread:"
N_RUNS = "@runs:"
MEAN_STEP = "@mean step:"
SPREAD_STEP = "@spread step:"
"""A step is what the last written digit stands for."""
BESIDE_A_VALUE = (N_ITEMS, TOOL_N, STDERR, SPREAD, N_RUNS, MEAN_STEP, SPREAD_STEP)


class State(IntEnum):
    """What a file has in the place of a value. Up to PERCENT, that is a value."""

    OK = 0
    PERCENT = 1
    NAN = 2
    """A score that failed."""
    INVALID = 3
    AMBIGUOUS = 4
    """Such as 1,234, where nothing shows whether the mark groups thousands."""
    BLANK = 5
    ABSENT = 6
    """The record lacks the field, or nothing needs it there."""


# --- Columns -------------------------------------------------------------------------------------


def holds_numbers(rows: pd.DataFrame, column: str) -> bool:
    return NUMBER + column in rows


def holds_texts(rows: pd.DataFrame, column: str) -> bool:
    return TEXT + column in rows


def numbers(rows: pd.DataFrame, column: str) -> Floats:
    """NaN where a row has no value."""
    return rows[NUMBER + column].to_numpy()


def texts(rows: pd.DataFrame, column: str) -> pd.Categorical:
    """A text column, or else the key of that name."""
    return ids(rows, TEXT + column if holds_texts(rows, column) else column)


def ids(rows: pd.DataFrame, key: str) -> pd.Categorical:
    """A key or `file`. Its categories are in natural order, and not all of them need occur."""
    return cast(pd.Categorical, rows[key].array)


def states(rows: pd.DataFrame, column: str) -> Ints:
    return rows[STATE + column].to_numpy()


def marked(rows: pd.DataFrame, column: str) -> Mask:
    """A column of flags, which a frame may lack."""
    return rows[column].to_numpy() if column in rows else np.zeros(len(rows), bool)


def has_value(rows: pd.DataFrame, column: str) -> Mask:
    """Which rows have a number or a text in `column`, or else a key of that name."""
    found = np.zeros(len(rows), bool)
    for name in columns_for(rows, column):
        found |= rows[name].notna().to_numpy()
    return found


def columns_for(rows: pd.DataFrame, column: str) -> list[str]:
    """The frame's own names for a field or a key."""
    first = NUMBER + column if holds_numbers(rows, column) else column
    return [name for name in (first, TEXT + column) if name in rows and name != LINE]


def with_prefix(rows: pd.DataFrame, prefix: str) -> list[str]:
    """The fields that have a column with this prefix."""
    return [name.removeprefix(prefix) for name in rows.columns if name.startswith(prefix)]


def score_columns(rows: pd.DataFrame) -> list[str]:
    """Before validation, the fields that were read for a table's use."""
    return sorted({*with_prefix(rows, STATE)} - {STEPS, BEST})


def tasks(rows: pd.DataFrame) -> pd.Categorical:
    return ids(rows, TASK) if TASK in rows else no_ids(len(rows))


def steps(rows: pd.DataFrame) -> Floats | None:
    """Each row's step, or None if no file names any."""
    return numbers(rows, STEPS) if holds_numbers(rows, STEPS) else None


def in_tasks(rows: pd.DataFrame, chosen: Callable[[str | None], object]) -> Mask:
    """The rows whose task is `chosen`."""
    task = tasks(rows)
    flags = np.array([bool(chosen(name)) for name in [*names_of(task), None]])
    return np.ones(len(rows), bool) if flags.all() else flags[task.codes]


def put(frame: pd.DataFrame, name: str, values: Any) -> None:
    """`frame[name] = values`, without the copy."""
    with warnings.catch_warnings():
        # pandas advises against over 100 separate columns, but joining them would copy them all.
        warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
        frame[name] = pd.Series(values, frame.index, copy=False)


def clear(frame: pd.DataFrame, column: str, rows: Mask) -> None:
    """Make these values absent."""
    if not rows.any():
        return
    put(frame, STATE + column, np.where(rows, np.int8(State.ABSENT), states(frame, column)))
    if holds_numbers(frame, column):
        put(frame, NUMBER + column, np.where(rows, np.nan, numbers(frame, column)))
    if holds_texts(frame, column):
        text = texts(frame, column)
        put(frame, TEXT + column, with_codes(text, np.where(rows, -1, text.codes)))


def give_no_answer(frame: pd.DataFrame, column: str, rows: Mask) -> None:
    """Give these rows the empty text, which no label is."""
    text = texts(frame, column)
    text = text if NO_ANSWER in text.categories else text.add_categories([NO_ANSWER])
    codes = np.where(rows, int(np.argmax(text.categories == NO_ANSWER)), text.codes)
    put(frame, TEXT + column, in_natural_order(with_codes(text, codes)))
    put(frame, STATE + column, np.where(rows, np.int8(State.OK), states(frame, column)))


# --- Whole frames --------------------------------------------------------------------------------


def sort_categories(frame: pd.DataFrame, *, always: bool = False) -> None:
    for name in frame.select_dtypes("category").columns.tolist():
        put(frame, name, in_natural_order(ids(frame, name), always=always))


def concat_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all. The parts are emptied column by column, so that memory is not doubled."""
    if len(frames) == 1:
        return frames[0]
    kinds: dict[Any, Any] = {name: kind for frame in frames for name, kind in frame.dtypes.items()}
    columns: dict[Any, Any] = {}
    for name, kind in kinds.items():
        if isinstance(kind, pd.CategoricalDtype):
            columns[name] = concat_ids(
                [cast(Any, f.pop(name).array) if name in f else no_ids(len(f)) for f in frames]
            )
        else:
            absent = {"f": np.nan, "i": State.ABSENT, "b": False}[kind.kind]
            columns[name] = np.concatenate(
                [f.pop(name) if name in f else np.full(len(f), absent, kind) for f in frames]
            )
    return pd.DataFrame(columns, copy=False)


def take_rows(frame: pd.DataFrame, rows: Ints | Mask) -> pd.DataFrame:
    """`frame.iloc[rows]`, numbered from 0. `frame` is emptied, so that memory is not doubled."""
    taken = {name: frame.pop(name).array[rows] for name in frame.columns.tolist()}
    return pd.DataFrame(taken, copy=False)


def sort_rows(frame: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A stable sort, with rows that lack a key first. `frame` may be emptied."""
    combined = combined_codes(frame, keys)
    if (combined[1:] >= combined[:-1]).all():
        return frame
    order = np.argsort(combined, kind="stable")
    del combined
    return take_rows(frame, order)


def combined_codes(frame: pd.DataFrame, keys: Sequence[str]) -> Ints:
    """One integer a row, which orders and equates rows as these keys together do."""
    combined, size = np.zeros(len(frame), np.int64), 1
    for column in (ids(frame, key) for key in keys):
        if (width := len(column.categories) + 1) == 1:
            continue
        if size * width >= 2**63:
            combined, size = np.unique(combined, return_inverse=True)[1], len(frame)
        combined *= width
        combined += column.codes
        size *= width
    return combined


def write_feather(frame: pd.DataFrame, metadata: str, path: Path) -> None:
    """Equal frames give equal bytes, whichever types pandas chose for their categories."""
    arrays = {
        name: to_arrow(ids(frame, name)) if kind == "category" else pa.array(frame[name].to_numpy())
        for name, kind in zip(frame.columns, frame.dtypes, strict=True)
    }
    batch = pa.record_batch(arrays, metadata={"truedigits": metadata})
    with path.open("wb") as stream, pa.ipc.new_file(stream, batch.schema) as writer:
        writer.write_batch(batch)


def read_feather(path: Path) -> tuple[pd.DataFrame, str]:
    def column(array: pa.Array) -> Any:
        if pa.types.is_dictionary(array.type):
            return from_arrow(array)
        return array.to_numpy(zero_copy_only=False)

    with path.open("rb") as stream:
        batch = pa.ipc.open_file(stream).get_batch(0)
    frame = pd.DataFrame({name: column(batch[name]) for name in batch.schema.names}, copy=False)
    return frame, batch.schema.metadata[b"truedigits"].decode()


# --- Sorted rows ---------------------------------------------------------------------------------


def is_start(*columns: Ints) -> Mask:
    """In sorted columns, which rows differ from the one before."""
    new = np.zeros(len(columns[0]), bool)
    new[:1] = True
    for column in columns:
        new[1:] |= column[1:] != column[:-1]
    return new


def starts(*columns: Ints) -> Ints:
    """In sorted columns, the first row of each stretch of equal rows."""
    return np.flatnonzero(is_start(*columns))


def stretches(*columns: Ints) -> list[slice]:
    """In sorted columns, each stretch of equal rows."""
    return [slice(*ends) for ends in pairwise([*starts(*columns).tolist(), len(columns[0])])]


def key_codes(frame: pd.DataFrame, keys: Iterable[str]) -> list[Ints]:
    return [ids(frame, key).codes for key in keys]


def cell_rows(frame: pd.DataFrame, factors: Sequence[str]) -> dict[Levels, slice]:
    """Each cell's rows, in a frame that is sorted by these factors."""
    codes = key_codes(frame, factors)
    blocks = stretches(*codes)
    first = [rows.start for rows in blocks]
    names = [[*names_of(ids(frame, factor)), None] for factor in factors]
    levels = [
        [own[i] for i in each[first].tolist()] for own, each in zip(names, codes, strict=True)
    ]
    return {
        Levels(
            {f: level for f, level in zip(factors, cell, strict=True) if level is not None}
        ): rows
        for rows, *cell in zip(blocks, *levels, strict=True)
    }
