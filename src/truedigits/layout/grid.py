"""The rows and columns of a table, from its results."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TypeVar

from truedigits.layout.cells import text_cell
from truedigits.model.keys import NO_LEVELS, Key, Levels
from truedigits.model.rounded import RoundedEntry
from truedigits.model.table import Cell, Column, Row, RowGroup
from truedigits.model.text import Text, Words

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

ColumnsAndRows = tuple[tuple[Column, ...], tuple[RowGroup, ...]]
ColumnOf = tuple[Column, Callable[[T], Cell]]
"""A column of a table that has a row for each result, and what it shows of a result."""


@dataclass(frozen=True, kw_only=True)
class Position:
    """A place along one axis of a table, which can become a row or a column."""

    path: tuple[Text, ...]
    """Its headings, the outermost first."""
    levels: Levels = NO_LEVELS
    """Those that it stands for, in the order of `path`."""
    group: str | None = None
    """A heading over its neighbouring rows, or a spanner over its neighbouring columns."""
    section: str = ""
    """A rule parts neighbouring rows of different sections."""


def crossed(
    stubs: Sequence[str],
    rows: Sequence[Position],
    columns: Sequence[Position],
    cells: Iterable[Sequence[Cell]],
) -> ColumnsAndRows:
    """The rows' paths fill the columns that `stubs` head, and the columns' become spanners.

    `cells` has a sequence for each row, with a cell for each column.
    """
    made = (
        (position, Row((*stub, *own)))
        for position, stub, own in zip(rows, _stubs(rows, len(stubs)), cells, strict=True)
    )
    groups = (
        RowGroup(tuple(row for _, row in members), Text.of(group or ""))
        for (group, _), members in groupby(made, key=lambda each: (each[0].group, each[0].section))
    )
    headed = (number_column(*filter(None, [each.group]), *each.path) for each in columns)
    return (*map(text_column, stubs), *headed), tuple(groups)


def rows_of(results: Iterable[T], columns: Sequence[ColumnOf[T]]) -> tuple[Row, ...]:
    return tuple(Row(tuple(cell(each) for _, cell in columns)) for each in results)


def text_column(heading: Words) -> Column:
    return Column((Text.of(heading),), "left")


def number_column(*header: Words) -> Column:
    """`header` runs from the outermost spanner down to the column's own heading."""
    return Column(tuple(map(Text.of, header)))


def grouped(items: Iterable[T], by: Callable[[T], K]) -> dict[K, list[T]]:
    """The items by what `by` says of them, in the order in which they first come."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return groups


def block_of(key: Key) -> Key:
    """The setting and the metric, which the results of one block share."""
    return Key(setting=key.setting, metric=key.metric)


def by_block(entries: Iterable[RoundedEntry]) -> dict[Key, list[RoundedEntry]]:
    return grouped(entries, lambda each: block_of(each.entry.key))


def _stubs(rows: Sequence[Position], depth: int) -> Iterator[list[Cell]]:
    """Each row's headings. An outer one is left blank where its level is that of the row above."""
    for above, row in pairwise((Position(path=()), *rows)):
        headings = [*row.path, *[Text()] * (depth - len(row.path))]
        for i, factor in enumerate(list(row.levels)[: depth - 1]):
            if above.levels.get(factor) != row.levels[factor]:
                break
            headings[i] = Text()
        yield [text_cell(heading) for heading in headings]
