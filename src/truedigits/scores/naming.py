"""How a message names a cell, or a row of the tidy frame with its file and line."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from truedigits.errors import Problem
from truedigits.model.keys import TASK, Key, Levels, system_name
from truedigits.readers.sheet import FILE, LINE
from truedigits.scores.tidy import FIELD, ids


def cell_name(cell: Levels) -> str:
    """`ours` on `mnli`, for a message."""
    if (system := system_name(cell)) is None:
        return f"`{cell[TASK]}`" if TASK in cell else "the table's one cell"
    name = f"`{system}`"
    return f"{name} on `{cell[TASK]}`" if TASK in cell else name


def in_note(cell: Levels) -> str:
    """`ours` and `7b` on `mnli`, for a warning's note, which prints each as its label."""
    others = " and ".join(f"`{level}`" for level in cell.without(TASK).values())
    return " on ".join(filter(None, (others, f"`{cell[TASK]}`" if TASK in cell else "")))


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


def setting_name(setting: Levels) -> str:
    """`shifted, size 500`. It is empty where a table has only one setting."""
    return ", ".join(Key(setting=setting).place)
