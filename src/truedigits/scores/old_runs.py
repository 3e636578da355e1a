"""One system's results on one task as a seeds × items grid, and how two such grids pair up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from truedigits.scores.coded import Coded, Floats, Ints
from truedigits.scores.origins import Traced


@dataclass(frozen=True)
class Facts:
    """What is known about one column of one system on one task, beyond its rows."""

    paired_seeds: bool = False
    n_items: int | None = None
    """The N behind totals: the file's, else the task's, else the source's."""
    stderr: float | None = None
    """The standard error that the file reports for a single total, on the scale of the scores."""
    normalized: bool = False
    """The task's `normalize` was applied, so this is no proportion and has no fixed range."""
    scale: float = 1.0
    """The source's `scale`. A threshold on the files' scale must be multiplied by it."""
    separate: bool = False
    """Its items are its own, whatever ids other systems use."""


@dataclass(frozen=True, eq=False)
class Rows(Traced):
    """Columns of equal length, sorted by system, task, seed, item and sample."""

    keys: Mapping[str, Coded]
    """Every one of `KEYS`, and `file`."""
    numbers: Mapping[str, Floats]
    """NaN where a row has no value."""
    texts: Mapping[str, Coded]
    lines: Ints
    """Each row's line in its file; -1 - i for row i of a table without lines; or 0."""

    def text(self, name: str) -> Coded:
        """A text column or a key."""
        return self.texts[name] if name in self.texts else self.keys[name]

    def take(self, rows: Ints | slice) -> Rows:
        return Rows(
            {name: column.take(rows) for name, column in self.keys.items()},
            {name: column[rows] for name, column in self.numbers.items()},
            {name: column.take(rows) for name, column in self.texts.items()},
            self.lines[rows],
        )


@dataclass(frozen=True, eq=False)
class Runs:
    """A complete grid of seeds × items. Totals have one column; no seed ids means one row."""

    system: str
    task: str | None
    column: str
    """The column that `values` holds."""
    rows: Rows
    """The rows behind the grid: seed by seed, item by item, sample by sample."""
    seeds: tuple[str, ...]
    """The seeds' ids, or () where the files name none."""
    items: Coded | None
    """One code an item, comparable within one `Scores`. None for totals."""
    clusters: Coded | None
    """Each item's cluster."""
    counts: Ints
    """Seeds × items: how many rows (samples) each cell has."""
    facts: Facts = field(default_factory=Facts)

    @property
    def n_seeds(self) -> int:
        return int(self.counts.shape[0])

    @property
    def n_items(self) -> int | None:
        """The items counted, or the N declared for totals."""
        return self.facts.n_items if self.items is None else int(self.counts.shape[1])

    @cached_property
    def has_samples(self) -> bool:
        return len(self.rows) > self.counts.size

    @cached_property
    def values(self) -> Floats:
        """Seeds × items, with samples averaged."""
        sums = self.sums(self.rows.numbers[self.column])
        return sums / self.counts if self.has_samples else sums

    @cached_property
    def binary(self) -> bool:
        """Whether these are per-item scores that are all 0 or 1 (before samples are averaged)."""
        each = self.rows.numbers[self.column]
        plain = self.items is not None and not self.facts.normalized
        return plain and bool(((each == 0) | (each == 1)).all())

    @cached_property
    def files(self) -> tuple[str, ...]:
        return self.rows.keys["file"].used()

    def sums(self, per_row: Floats) -> Floats:
        """Seeds × items: the sum over each cell's samples of one number a row."""
        if self.has_samples:
            per_row = np.add.reduceat(per_row, np.cumsum(self.counts) - self.counts.ravel())
        return per_row.reshape(self.counts.shape)

    def positions(self) -> tuple[Ints, Ints]:
        """For each row, the index of its seed and of its item in the grid."""
        cells = np.repeat(np.arange(self.counts.size), self.counts.ravel())
        return np.divmod(cells, self.counts.shape[1])

    def with_seeds(self, seeds: Sequence[str]) -> Runs:
        """Only those of its seeds that are in `seeds`."""
        keep = np.array([seed in seeds for seed in self.seeds])
        if keep.all():
            return self
        return replace(
            self,
            rows=self.rows.take(np.flatnonzero(keep[self.positions()[0]])),
            seeds=tuple(seed for seed in self.seeds if seed in seeds),
            counts=self.counts[keep],
        )


@dataclass(frozen=True)
class Alignment:
    """How the grids of several systems on one task relate."""

    items: Literal["same", "disjoint", "totals", "mixed"]
    """`same`: column j is one item in every grid. `disjoint`: independent samples.
    `totals`: none has items. `mixed`: only some have items, or only some share theirs."""
    paired_seeds: bool
    """Row i is one seed in every grid, and the sources declare that this pairs them."""


def align(*grids: Runs) -> Alignment:
    """How grids from one `Scores` pair up. Items never overlap in part: reading refuses that."""
    first = grids[0]
    paired = bool(first.seeds) and all(
        grid.facts.paired_seeds and grid.seeds == first.seeds for grid in grids
    )
    sets = [grid.items.codes for grid in grids if grid.items is not None]
    if len(sets) < len(grids):
        return Alignment("mixed" if sets else "totals", paired)
    # Two sets are equal or disjoint, so their first items tell which.
    owners = [grid.system if grid.facts.separate else None for grid in grids]
    distinct = len({(int(codes[0]), owner) for codes, owner in zip(sets, owners, strict=True)})
    return Alignment(
        "same" if distinct == 1 else "disjoint" if distinct == len(sets) else "mixed", paired
    )
