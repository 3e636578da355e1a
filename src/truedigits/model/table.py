"""A laid-out table, in no particular format."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from truedigits.model.estimate import Style
from truedigits.model.keys import Key
from truedigits.model.rounded import Rounded, is_zero
from truedigits.model.text import Face, Text

Align = Literal["left", "center", "number"]

_DARKEST = 24


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A number, text, or a number and then text (`110M`). With neither, the cell is blank."""

    number: Rounded | None = None
    style: Style = "bare"
    """Which of the number's uncertainties is printed."""
    signed: bool = False
    """A positive number gets a plus."""
    text: Text = field(default_factory=Text)
    key: Key | None = None
    """The result that the cell prints."""
    part: str | None = None
    """Which of that result's further numbers (`p`, `mde`, `dz`), if not its own value."""
    face: Face | None = None
    """Of its value: bold or underlined."""
    marks: tuple[str, ...] = ()
    """Superscripts that a note explains."""
    more: tuple[Cell, ...] = ()
    """What else stands in it: a second metric after a slash, or an aside."""
    aside: bool = False
    """As one of `more`, it is set small or in parentheses."""
    shade: float | None = None
    """How dark its background is, from 0 to 1."""

    @property
    def needs_brackets(self) -> bool:
        """As an aside: a zero or a text has no sign to set it apart from an uncertainty."""
        return self.number is None or is_zero(self.number.value)

    @property
    def tint(self) -> int:
        """Its `shade` as a percentage of blue that leaves the digits legible in print."""
        return round((self.shade or 0) * _DARKEST)

    @property
    def bold(self) -> bool:
        return self.face == "bold"


@dataclass(frozen=True)
class Column:
    header: tuple[Text, ...]
    """From the outermost spanner down to the column's own heading. Neighbours that start alike
    share a spanner."""
    align: Align = "number"
    """`number` aligns on the decimal point."""
    highlight: bool = False


@dataclass(frozen=True)
class Row:
    cells: tuple[Cell, ...]
    """One for each column."""
    highlight: bool = False
    rule: int | None = None
    """The column (from 0) at which a light rule above it starts."""


@dataclass(frozen=True)
class RowGroup:
    """Rows that a rule sets apart, under a heading if they have a label."""

    rows: tuple[Row, ...]
    label: Text = field(default_factory=Text)


@dataclass(frozen=True)
class Heading:
    """A cell of the header, which starts at column `first` (from 0) and covers `span` columns."""

    text: Text
    first: int
    span: int


@dataclass(frozen=True, kw_only=True)
class Table:
    columns: tuple[Column, ...]
    groups: tuple[RowGroup, ...]
    caption: Text = field(default_factory=Text)
    """A kind gives a default, which the config's `caption` replaces."""
    notes: tuple[Text, ...] = ()
    """Full sentences, printed as one paragraph."""
    methods: tuple[str, ...] = ()
    """The ids of the methods behind its numbers."""
    marks_by_group: bool = False
    """Marks hold within each group of rows, so even a format without rules must part them."""

    def __post_init__(self) -> None:
        if any(len(row.cells) != len(self.columns) for row in self.rows):
            raise ValueError("every row must have one cell for each column")

    @property
    def rows(self) -> tuple[Row, ...]:
        return tuple(row for group in self.groups for row in group.rows)

    @property
    def cells(self) -> tuple[Cell, ...]:
        """All of them, also those that share another's place."""
        return tuple(each for row in self.rows for cell in row.cells for each in (cell, *cell.more))

    @property
    def header_rows(self) -> tuple[tuple[Heading, ...], ...]:
        """Spanners first, and the columns' own headings last. Short headers sit at the bottom."""
        depth = max(len(column.header) for column in self.columns)
        paths = [(Text(),) * (depth - len(c.header)) + c.header for c in self.columns]
        spanners = tuple(_spanners([path[:end] for path in paths]) for end in range(1, depth))
        return (*spanners, tuple(Heading(path[-1], i, 1) for i, path in enumerate(paths)))


def _spanners(paths: list[tuple[Text, ...]]) -> tuple[Heading, ...]:
    # A blank never spans, so its position stands in for its path.
    runs = groupby(range(len(paths)), key=lambda i: paths[i] if paths[i][-1] else i)
    covered = [list(run) for _, run in runs]
    return tuple(Heading(paths[run[0]][-1], run[0], len(run)) for run in covered)
