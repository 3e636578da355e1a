"""The tidy frame behind Scores: the names of its columns, and how to find and cite its rows.

It has a categorical column for each key, `file` and `line`, and a column of numbers or of texts
for each field that a table uses. A `line` of -1 - i is row i of a table without lines, and 0 is
no line at all.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truedigits.errors import Problem
from truedigits.model.keys import TASK, Levels
from truedigits.readers.natural import natural_key
from truedigits.scores.coded import Floats, Ints

Mask = NDArray[np.bool_]

FILE = "file"
LINE = "line"
NUMBER = "number:"
TEXT = "text:"
"""The prefixes of value columns. A field can be read both ways, and can have a key's name."""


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


def categorical(names: Iterable[str | None]) -> pd.Categorical:
    """With its categories in natural order."""
    every = list(names)
    distinct = sorted({name for name in every if name is not None}, key=natural_key)
    return pd.Categorical(every, pd.Index(distinct, dtype=str))


def used(column: pd.Categorical) -> tuple[str, ...]:
    """The categories that occur, in order."""
    codes = np.unique(column.codes)
    return tuple(column.categories[codes[codes >= 0]].tolist())


def compact(column: pd.Categorical) -> pd.Categorical:
    """`remove_unused_categories`, at a cost that does not grow with the unused ones."""
    codes = np.unique(column.codes[column.codes >= 0])
    ranks = np.where(column.codes < 0, -1, np.searchsorted(codes, column.codes))
    return pd.Categorical.from_codes(ranks, column.categories[codes])


def starts(*columns: Ints) -> Ints:
    """In sorted columns, the first row of each stretch of equal rows."""
    new = np.zeros(len(columns[0]), bool)
    new[:1] = True
    for column in columns:
        new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(new)


def stretches(*columns: Ints) -> list[slice]:
    """In sorted columns, each stretch of equal rows."""
    return [slice(*ends) for ends in pairwise([*starts(*columns).tolist(), len(columns[0])])]


def cell_rows(frame: pd.DataFrame, factors: Sequence[str]) -> dict[Levels, slice]:
    """Each cell's rows, in a frame that is sorted by these factors."""
    columns = [ids(frame, factor) for factor in factors]
    parts = stretches(*(column.codes for column in columns), np.broadcast_to(0, len(frame)))
    levels: list[list[Any]] = [
        column[[part.start for part in parts]].tolist() for column in columns
    ]
    return {
        Levels({f: v for f, v in zip(factors, row, strict=True) if isinstance(v, str)}): part
        for part, *row in zip(parts, *levels, strict=True)
    }


def cell_name(cell: Levels) -> str:
    """`ours` on `mnli`, for a message."""
    name = f"`{cell.without(TASK).name}`"
    return f"{name} on `{cell[TASK]}`" if TASK in cell else name


def name_at(rows: pd.DataFrame, key: str, row: int) -> str | None:
    """A key or the file of the row at this position."""
    name = ids(rows, key)[row]
    return name if isinstance(name, str) else None


def problem_at(
    rows: pd.DataFrame, row: int, message: str, remedy: str | None = None, *details: str | None
) -> Problem:
    """A problem that cites the file and line of the row at this position."""
    file, line = name_at(rows, FILE, row), int(rows[LINE].iloc[row])
    if line < 0:
        file = f"{file}, row {-1 - line} (from 0)"
    return Problem(message, remedy, file, max(line, 0) or None, tuple(filter(None, details)))
