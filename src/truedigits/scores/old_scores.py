"""Validated long data: the only place where systems are aligned, and always by id."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from truedigits.errors import listing, refusal
from truedigits.model.codec import from_json, to_json
from truedigits.model.findings import BuildWarning
from truedigits.readers.keys import where_is
from truedigits.scores import archive
from truedigits.scores.coded import Coded, Floats, Ints, Mask, starts
from truedigits.scores.old_runs import Alignment, Facts, Rows, Runs, align

__all__ = ["Alignment", "Coded", "Facts", "Rows", "Runs", "Scores", "Shape", "align"]

Place = tuple[str, str | None, str]
"""A system, a task and a column."""


@dataclass(frozen=True)
class _Header:
    facts: tuple[tuple[Place, Facts], ...]
    warnings: tuple[BuildWarning, ...]


@dataclass(frozen=True)
class Shape:
    """What was found for one system on one task."""

    system: str
    task: str | None
    columns: tuple[str, ...]
    n_seeds: int
    n_items: int | None
    per_item: bool
    """False for totals, whose `n_items` was declared."""
    n_clusters: int | None
    max_samples: int
    n_files: int


@dataclass(frozen=True, eq=False)
class Scores:
    """Every row of a source, with its origin. Proportions are fractions.

    For each system, task and column the rows that have a value form a complete grid of seeds and
    items, and two systems' items are either the same or disjoint.
    """

    table: Rows
    facts: Mapping[Place, Facts]
    """An entry for each column that a system has on a task."""
    warnings: tuple[BuildWarning, ...] = ()
    _grids: dict[tuple[str | None, ...], Runs | None] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def systems(self) -> tuple[str, ...]:
        """In natural order."""
        return tuple(dict.fromkeys(system for system, _ in self._blocks))

    @cached_property
    def tasks(self) -> tuple[str | None, ...]:
        """In natural order. None stands for rows without a task."""
        task = self.table.keys["task"]
        codes = sorted({int(task.codes[rows.start]) for rows in self._blocks.values()})
        return tuple(task.names[code] if code >= 0 else None for code in codes)

    @cached_property
    def _blocks(self) -> dict[tuple[str, str | None], slice]:
        return {(system, task): rows for system, task, rows in self.table.blocks()}

    def has(self, system: str, task: str | None, column: str) -> bool:
        return (system, task, column) in self.facts

    def runs(self, system: str, task: str | None, column: str, *more: str) -> Runs | None:
        """The grid of the rows that have all of these columns, or None if there are none."""
        key = (system, task, column, *more)
        if key not in self._grids:
            rows = self.rows(column, *more, system=system, task=task)
            if more and not _is_whole(rows):
                raise refusal(
                    f"{where_is(system, task)} has {listing([column, *more])} together for "
                    "different items in different seeds.",
                    "Fill in the gaps, or leave those items out with `exclude`.",
                )
            facts = self.facts.get((system, task, column), Facts())
            self._grids[key] = _grid(system, task, column, rows, facts) if len(rows) else None
        return self._grids[key]

    def rows(self, *columns: str, task: str | None, system: str | None = None) -> Rows:
        """The rows of one task that have all `columns` (or keys): of one system, or of all."""
        if system is not None:
            rows = self.table.take(self._blocks.get((system, task), slice(0)))
        else:
            blocks = [block for (_, name), block in self._blocks.items() if name == task]
            rows = self.table.take(np.r_[(slice(0, 0), *blocks)])
        keep = np.ones(len(rows), bool)
        for column in columns:
            keep &= present(rows, column)
        return rows if keep.all() else rows.take(np.flatnonzero(keep))

    def describe(self) -> tuple[Shape, ...]:
        """Systems × tasks × seeds × items, as `truedigits check` prints them."""
        columns: dict[tuple[str, str | None], list[str]] = {}
        for system, task, column in self.facts:
            columns.setdefault((system, task), []).append(column)
        return tuple(
            self._shape(*block, columns[block]) for block in self._blocks if block in columns
        )

    def _shape(self, system: str, task: str | None, columns: list[str]) -> Shape:
        grids = [grid for column in columns if (grid := self.runs(system, task, column))]
        grid = max(grids, key=lambda grid: grid.counts.size)
        return Shape(
            system,
            task,
            tuple(columns),
            grid.n_seeds,
            grid.n_items,
            grid.items is not None,
            None if grid.clusters is None else len(np.unique(grid.clusters.codes)),
            int(grid.counts.max()),
            len({file for each in grids for file in each.files}),
        )

    def save(self, path: Path) -> None:
        """Write exactly `path`. Equal Scores give equal bytes."""
        rows = self.table
        columns: dict[str, Coded | Floats | Ints] = {"lines:": rows.lines}
        columns |= {f"keys:{name}": column for name, column in rows.keys.items()}
        columns |= {f"numbers:{name}": column for name, column in rows.numbers.items()}
        columns |= {f"texts:{name}": column for name, column in rows.texts.items()}
        archive.write(path, to_json(_Header(tuple(self.facts.items()), self.warnings)), columns)

    @classmethod
    def load(cls, path: Path) -> Scores:
        text, columns = archive.read(path)
        header = from_json(_Header, text)
        keys, numbers, texts = (
            archive.group(columns, kind) for kind in ("keys", "numbers", "texts")
        )
        return cls(
            Rows(keys, numbers, texts, columns["lines:"]), dict(header.facts), header.warnings
        )


def present(rows: Rows, column: str) -> Mask:
    """Which rows have a value in `column`."""
    found = np.zeros(len(rows), bool)
    if column in rows.numbers:
        found |= ~np.isnan(rows.numbers[column])
    elif column in rows.keys:
        found |= rows.keys[column].codes >= 0
    if column in rows.texts:
        found |= rows.texts[column].codes >= 0
    return found


def _is_whole(rows: Rows) -> bool:
    """Each column alone forms a whole grid, but dropped samples can leave holes in several."""
    seed, item = rows.keys["seed"].codes, rows.keys["item"].codes
    return len(starts(seed, item)) == len(starts(seed)) * len(np.unique(item))


def _grid(system: str, task: str | None, column: str, rows: Rows, facts: Facts) -> Runs:
    seed, item, cluster = (rows.keys[key] for key in ("seed", "item", "cluster"))
    cells, seeds = starts(seed.codes, item.codes), seed.take(starts(seed.codes))
    shape = len(seeds.codes), len(cells) // len(seeds.codes)
    if len(cells) == len(rows):
        counts = np.broadcast_to(np.int64(1), shape)
    else:
        counts = np.diff(cells, append=len(rows)).reshape(shape)
    first = cells[: counts.shape[1]]
    items = item.take(first) if item.codes[0] >= 0 else None
    clusters = cluster.take(first) if cluster.codes[0] >= 0 else None
    return Runs(system, task, column, rows, seeds.used(), items, clusters, counts, facts)
