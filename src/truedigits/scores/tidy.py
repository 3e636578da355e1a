"""The tidy frame behind Scores: its columns, and how to order, store and cite its rows.

It has a categorical column for each key, `file` and `line`, and a column of numbers or of texts
for each field that a table uses. A `line` of -1 - i is row i of a table without lines, and 0 is
no line at all. Until it is validated, further columns say how each value stood in its file.

A key can have millions of categories, which pandas hashes whenever it makes, compares or joins
categoricals. The functions here work on the codes and leave the names to pyarrow.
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
import pyarrow.compute as pc

from truedigits.errors import Problem
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels
from truedigits.readers.natural import natural_key
from truedigits.readers.sheet import FILE as FILE
from truedigits.readers.sheet import LINE as LINE
from truedigits.stats.arrays import Floats, Ints, Mask

# Prefixes, since a field can be read as both number and text, and can have a key's name.
NUMBER = "number:"
TEXT = "text:"

# The prefixes of the columns that validation uses and then drops.
STATE = "state:"
"""Each value's `State`."""
FIELD = "field:"
"""What the file calls each value's field."""
UNSCALED = "unscaled:"
"""Each number as the file has it."""
GIVEN = "given:"
"""For a key, whether the record has its field, even if blank."""

# Numbers that are read for validation's own use, under names that no metric has.
STEPS = "@step"
BEST = "@best"
N_ITEMS = "@n"
STDERR = "@stderr:"

_MAX_NATURAL = 50_000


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


def in_tasks(rows: pd.DataFrame, chosen: Callable[[str | None], object]) -> Mask:
    """The rows whose task is `chosen`."""
    task = tasks(rows)
    flags = np.array([bool(chosen(name)) for name in [*task.categories.tolist(), None]])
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


# --- Categoricals --------------------------------------------------------------------------------


def categorical(names: Iterable[str | None]) -> pd.Categorical:
    """With its categories in natural order."""
    every = pa.array(list(names), pa.large_string())
    return in_natural_order(from_names(np.arange(len(every)), every), always=True)


def sort_categories(frame: pd.DataFrame, *, always: bool = False) -> None:
    for name in frame.select_dtypes("category").columns.tolist():
        put(frame, name, in_natural_order(ids(frame, name), always=always))


def no_ids(size: int) -> pd.Categorical:
    return _from_distinct(np.full(size, -1, np.int8), pa.array([], pa.large_string()))


def from_names(codes: Ints, names: pa.Array) -> pd.Categorical:
    """Row i has `names[codes[i]]`. Names may repeat or be null, and the code -1 is no name."""
    distinct = names.dictionary_encode()
    new = distinct.indices.fill_null(-1).to_numpy()
    return _from_distinct(_recoded(codes, new, len(distinct.dictionary)), distinct.dictionary)


def with_codes(column: pd.Categorical, codes: Ints) -> pd.Categorical:
    """Other rows with the same categories."""
    return pd.Categorical.from_codes(codes, dtype=column.dtype, validate=False)


def arrow_names(column: pd.Categorical) -> pa.Array:
    names = pa.array(column.categories.array, pa.large_string())
    return names.combine_chunks() if isinstance(names, pa.ChunkedArray) else names


def used(column: pd.Categorical) -> tuple[str, ...]:
    """The categories that occur, in order."""
    codes = np.unique(column.codes)
    return tuple(column.categories[codes[codes >= 0]].tolist())


def compact(column: pd.Categorical) -> pd.Categorical:
    """`remove_unused_categories`, at a cost that does not grow with the unused ones."""
    codes = np.unique(column.codes[column.codes >= 0])
    ranks = np.where(column.codes < 0, -1, np.searchsorted(codes, column.codes))
    return _from_distinct(ranks, arrow_names(column).take(codes))


def in_natural_order(column: pd.Categorical, *, always: bool = False) -> pd.Categorical:
    """The order of items decides a bootstrap's draws, so it is part of the results.

    Very many names get a quicker order, unless `always`.
    """
    names = arrow_names(column)
    if always or len(names) <= _MAX_NATURAL:
        keys = [natural_key(name) for name in names.to_pylist()]
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    else:
        # So many names are ids that nobody reads, and by length first is nearly natural order.
        table = pa.table({"length": pc.binary_length(names), "name": names})
        order = pc.sort_indices(table, [("length", "ascending"), ("name", "ascending")]).to_numpy()
    if (order[1:] > order[:-1]).all():
        return column
    return _from_distinct(_recoded(column.codes, np.argsort(order), len(names)), names.take(order))


def concat_ids(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    """`union_categoricals`."""
    names = [arrow_names(part) for part in parts]
    distinct = pa.concat_arrays(names).dictionary_encode()
    new = np.split(distinct.indices.to_numpy(), np.cumsum([len(each) for each in names])[:-1])
    size = len(distinct.dictionary)
    codes = [_recoded(part.codes, own, size) for part, own in zip(parts, new, strict=True)]
    return _from_distinct(np.concatenate(codes), distinct.dictionary)


def _recoded(codes: Ints, new: Ints, n_names: int) -> Ints:
    return np.append(new, -1).astype(np.min_scalar_type(-1 - n_names))[codes]


def _from_distinct(codes: Ints, names: pa.Array) -> pd.Categorical:
    categories = pd.Index(pd.arrays.ArrowStringArray(names.cast(pa.large_string())))
    # The public constructor tests that names are distinct, which takes a second for each million.
    dtype = cast(Any, pd.CategoricalDtype)._from_fastpath(categories, ordered=False)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


# --- Whole frames --------------------------------------------------------------------------------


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

    def array(column: pd.Series[Any]) -> pa.Array:
        if not isinstance(values := column.array, pd.Categorical):
            return pa.array(column.to_numpy())
        codes = pa.array(values.codes, mask=values.codes < 0)
        return pa.DictionaryArray.from_arrays(codes, arrow_names(values), safe=False)

    arrays = {name: array(column) for name, column in frame.items()}
    batch = pa.record_batch(arrays, metadata={"truedigits": metadata})
    with path.open("wb") as stream, pa.ipc.new_file(stream, batch.schema) as writer:
        writer.write_batch(batch)


def read_feather(path: Path) -> tuple[pd.DataFrame, str]:
    def column(array: pa.Array) -> Any:
        if pa.types.is_dictionary(array.type):
            return _from_distinct(array.indices.fill_null(-1).to_numpy(), array.dictionary)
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
    names = [ids(frame, factor).categories.tolist() for factor in factors]
    columns = list(zip(factors, names, codes, strict=True))
    return {
        Levels({f: own[c[rows.start]] for f, own, c in columns if c[rows.start] >= 0}): rows
        for rows in stretches(*codes)
    }


# --- Wording -------------------------------------------------------------------------------------


def system_name(cell: Levels) -> str | None:
    """The levels of all factors but the task."""
    return cell.without(TASK).name


def cell_name(cell: Levels) -> str:
    """`ours` on `mnli`, for a message."""
    name = f"`{system_name(cell)}`"
    return f"{name} on `{cell[TASK]}`" if TASK in cell else name


def cell_warning(
    cell: Levels, column: str, code: str, message: str, note: str | None = None
) -> BuildWarning:
    """A warning for only those tables that show this cell and column."""
    return BuildWarning(code, message, note, system_name(cell), cell.get(TASK), column)


def name_at(rows: pd.DataFrame, key: str, row: int) -> str | None:
    """A key or the file of the row at this position."""
    name = ids(rows, key)[row]
    return name if isinstance(name, str) else None


def keys_at(rows: pd.DataFrame, keys: Iterable[str], row: int) -> str:
    """system `a`, item `q2`."""
    named = ((key, name_at(rows, key, row)) for key in keys)
    return ", ".join(f"{key} `{name}`" for key, name in named if name is not None)


def field_at(rows: pd.DataFrame, column: str, row: int) -> str:
    return name_at(rows, FIELD + column, row) or column


def place_of(rows: pd.DataFrame, row: int) -> str:
    """`a.csv, line 3`."""
    problem = problem_at(rows, row, "")
    return f"{problem.file}, line {problem.line}" if problem.line else str(problem.file)


def problem_at(
    rows: pd.DataFrame, row: int, message: str, remedy: str | None = None, *details: str | None
) -> Problem:
    """A problem that cites the file and line of the row at this position."""
    file, line = name_at(rows, FILE, row), int(rows[LINE].iloc[row])
    if line < 0:
        file = f"{file}, row {-1 - line} (from 0)"
    return Problem(message, remedy, file, max(line, 0) or None, tuple(filter(None, details)))
