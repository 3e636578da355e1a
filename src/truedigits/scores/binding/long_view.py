"""One sheet as long rows under our names."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truedigits.readers.fields import dotted
from truedigits.readers.patterns import is_star
from truedigits.readers.sheet import ABSENT, Column, Sheet
from truedigits.scores import cells
from truedigits.scores.binding.mapping import Plan
from truedigits.scores.coded import Coded, Ints, Mask


@dataclass
class LongView:
    """All records for the plan's first cell, then all for the second, and so on."""

    sheet: Sheet
    plan: Plan
    fixed: dict[str, str]
    decimal: str | None

    def __len__(self) -> int:
        return len(self.sheet.lines) * max(len(self.plan.cells), 1)

    def __contains__(self, name: str) -> bool:
        plan = self.plan
        in_cells = bool(plan.cells) and name in plan.cells[0]
        return name in self.fixed or name in plan.plain or name in plan.wide or in_cells

    @cached_property
    def records(self) -> Ints | slice:
        """Each row's record."""
        if not self.plan.cells:
            return slice(None)
        return np.tile(np.arange(len(self.sheet.lines)), len(self.plan.cells))

    @cached_property
    def _cell_of_row(self) -> Ints:
        return np.repeat(np.arange(len(self.plan.cells)), len(self.sheet.lines))

    def lines(self) -> Ints:
        lines = self.sheet.lines
        if isinstance(lines, range):
            return np.arange(lines.start, lines.stop, lines.step, dtype=np.int32)[self.records]
        return np.array(lines, np.int32)[self.records]

    def exists(self) -> Mask:
        """A record with a shorter list than others lacks some cells, but never all of them."""
        columns, cells = self.sheet.columns, self.plan.cells
        if not cells or len(self.sheet.lines) < 2 or set(cells[0]) == {"system"}:
            return np.ones(len(self), bool)
        has = np.zeros((len(cells), len(self.sheet.lines)), bool)
        for row, fields in zip(has, self.plan.signs, strict=True):
            for column in map(columns.__getitem__, fields):
                row |= [cell is not ABSENT for cell in column] if isinstance(column, list) else True
        has[0] |= ~has.any(axis=0)
        return has.ravel()

    def row_ids(self, first: int) -> Coded:
        """Ids that only the rows of one record, or of one entry of its list, share.

        Among several records, a list's entries are more likely samples, so they get no ids.
        """
        path, size = self.sheet.file.path, len(self.sheet.lines)
        entries = Coded.of(
            "".join(f".{value}" for name, value in cell.items() if is_star(name) and size == 1)
            for cell in self.plan.cells or [{}]
        )
        names = [f"{path}#{first + i}{entry}" for entry in entries.names for i in range(size)]
        return Coded(names, np.add.outer(entries.codes * size, np.arange(size)).ravel())

    def coded(self, name: str) -> Coded:
        if name in self.fixed:
            return Coded.constant(self.fixed[name], len(self))
        column, rows = self._column(name)
        return cells.to_coded(column).take(rows)

    def numbers(self, name: str) -> cells.Numbers:
        return self._numbers(*self._column(name))

    def field_numbers(self, field: str) -> cells.Numbers:
        return self._numbers(self.sheet.columns[field], self.records)

    def fields(self, name: str) -> Coded:
        """What the file calls the field that holds `name`, row by row."""
        if name in self.plan.wide:
            shown = [dotted(field or name) for field in self.plan.wide[name]]
            return Coded(shown, self._cell_of_row)
        return Coded.constant(dotted(self.plan.plain.get(name, name)), len(self))

    def _numbers(self, column: Column, rows: Ints | slice) -> cells.Numbers:
        found = cells.to_numbers(column, self.decimal, self.sheet.delimiter)
        return cells.Numbers(found.values[rows], found.states[rows])

    def _column(self, name: str) -> tuple[Column, Ints | slice]:
        """The cells that hold `name`, and which of them belongs to each row."""
        plan, columns = self.plan, self.sheet.columns
        if name in self.fixed:
            return [self.fixed[name]], np.zeros(len(self), np.int8)
        if name in plan.plain:
            return columns[plan.plain[name]], self.records
        if name in plan.wide:
            gap = [ABSENT] * len(self.sheet.lines)
            parts = [columns[field] if field else gap for field in plan.wide[name]]
            return cells.stacked(parts), slice(None)
        return [cell[name] for cell in plan.cells], self._cell_of_row
