"""What every table of rows can say about where a row came from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from truedigits.errors import Problem
from truedigits.readers.keys import ID_KEYS
from truedigits.scores.coded import Coded, Ints, stretches

Block = tuple[str, str | None, slice]
"""A system, a task and their rows."""


class Traced:
    keys: Mapping[str, Coded]
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def blocks(self) -> list[Block]:
        """Each system and task with its rows, which must be sorted."""
        system, task = self.keys["system"], self.keys["task"]
        return [
            (system.at(rows.start) or "", task.at(rows.start), rows)
            for rows in stretches(system.codes, task.codes)
        ]

    def place(self, row: int) -> str:
        """`a.csv, line 3`."""
        problem = self.problem(row, "")
        return f"{problem.file}, line {problem.line}" if problem.line else str(problem.file)

    def identity(self, row: int, keys: Sequence[str] = ID_KEYS) -> str:
        """system `a`, item `q2`."""
        named = ((key, self.keys[key].at(row)) for key in keys)
        return ", ".join(f"{key} `{name}`" for key, name in named if name is not None)

    def problem(
        self, row: int, message: str, remedy: str | None = None, *details: str | None
    ) -> Problem:
        file, line = self.keys["file"].at(row), int(self.lines[row])
        if line < 0:
            file = f"{file}, row {-1 - line} (from 0)"
        return Problem(message, remedy, file, max(line, 0) or None, tuple(filter(None, details)))
