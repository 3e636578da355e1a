"""Cells for an HTML table. CSS cannot align on the decimal point, so each gets room to do so."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from truedigits.formats.numbers import cell_suffix, cell_value, uncertainty_text
from truedigits.model.table import Cell, Table
from truedigits.model.text import Text

# In widths of a digit. They err on the wide side, since the reader's font is unknown.
_WIDTHS = dict.fromkeys(" .,/", 0.5) | dict.fromkeys("[]", 0.7) | dict.fromkeys("+-±<>", 1.35)


@dataclass(frozen=True)
class Aligned:
    """`value` is set flush right against `tail`, which takes up `room` digits' widths."""

    value: Text
    tail: Text
    room: str


def aligner(table: Table) -> Callable[[Cell, int], Aligned]:
    """A function of a cell and the index of its column."""
    columns = zip(*(row.cells for row in table.rows), strict=True)
    widest = [_widest(cells) for cells in columns]

    def aligned(cell: Cell, column: int) -> Aligned:
        room = widest[column] - _width(_fraction(cell)) if cell.number else 0
        return Aligned(cell_value(cell), _tail(cell), f"{room:z.3g}")

    return aligned


def _widest(cells: Sequence[Cell]) -> float:
    return max((_width(_fraction(c) + _tail(c).plain) for c in cells if c.number), default=0)


def _fraction(cell: Cell) -> str:
    return "".join(cell.number.value.partition(".")[1:]) if cell.number else ""


def _tail(cell: Cell) -> Text:
    uncertainty = uncertainty_text(cell.number, cell.style) if cell.number else ""
    return Text.of(uncertainty, cell_suffix(cell))


def _width(text: str) -> float:
    return sum(_WIDTHS.get(char, 1.0) for char in text)
