"""Validated results as one tidy DataFrame, each cell's grid of runs × items, and how grids pair up.

This is the only place where systems are aligned, and it is always by id.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from truedigits.codec import from_json, to_json
from truedigits.config.source import Roles
from truedigits.errors import listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import Levels
from truedigits.model.likeness import grouped
from truedigits.model.variance import CLUSTERS, FOLDS, ITEMS, SEEDS, SOURCES, SPLITS, VarianceSource
from truedigits.readers.sheet import RunSetup
from truedigits.scores import tidy
from truedigits.scores.categoricals import names_of
from truedigits.scores.log import Exclusion
from truedigits.scores.naming import cell_name
from truedigits.scores.replication import Replication, on_the_same_folds, replication_of, run_names
from truedigits.scores.tidy import FILE, NUMBER
from truedigits.stats.arrays import Floats, Ints, Mask

SUMS_UP = "summary-level"
"""The code that marks a level which a table may show, but must not combine with the others."""


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """What a file says of the runs behind a mean, on the scale of the scores."""

    n: int | None
    """None where it gives a spread, but no number of runs."""
    sd: float | None = None
    step: float | None = None
    """To which the mean was rounded, if it was."""
    sd_step: float | None = None

    @property
    def hides_runs(self) -> bool:
        """False for a lone run."""
        return self.n != 1


@dataclass(frozen=True)
class ColumnInfo:
    """What is known about one column of one cell, beyond its rows."""

    paired_seeds: bool = False
    """The source declares that runs with equal names are paired across cells."""
    n_items: int | None = None
    """The N behind totals: the file's, else the one that the config states."""
    stderr: float | None = None
    """The standard error that the file reports for a single total, on the scale of the scores."""
    normalized: bool = False
    """The task's `normalize` was applied, so this is no proportion and has no fixed range."""
    scale: float = 1.0
    """The source's `scale`. A threshold on the files' scale must be multiplied by it."""
    separate: bool = False
    """Its items are its own, whatever ids other systems use."""
    test_share: float | None = None
    """As the source states it."""
    in_percent: bool = False
    """The files write it with a percent sign, which divided it by 100."""
    tried: int | None = 1
    """From how many candidates the cell was chosen by this very column. None where each of its
    runs was."""
    choice: str = ""
    """It tells apart the choices that several cells share."""
    own_items: bool = False
    """`missing: drop-own` took items from this cell that its rivals may have."""
    summary: RunSummary | None = None
    """Where its one row is a finished summary."""

    @property
    def hides_runs(self) -> bool:
        return self.summary is not None and self.summary.hides_runs


@dataclass(frozen=True)
class CellShape:
    """How much data one cell has."""

    cell: Levels
    columns: tuple[str, ...]
    n_seeds: int
    n_items: int | None
    per_item: bool
    """False for totals, whose `n_items` was declared."""
    n_clusters: int | None
    max_samples: int
    n_files: int
    replicate: str = SEEDS.key
    """What its runs are called."""


@dataclass(frozen=True, eq=False)
class Scores:
    """Every row of a source, with its origin. Proportions are fractions.

    For each cell and column, the rows that have a value form a complete grid of runs and items,
    unless the runs are splits. Within a task, two cells' items are either the same or disjoint,
    unless one of them has `own_items`.
    """

    frame: pd.DataFrame
    """Sorted by `roles.identity`. The module `tidy` has its layout and its accessors."""
    info: Mapping[tuple[Levels, str], ColumnInfo]
    """An entry for each column that a cell has, unless it is sparse and so forms no grid."""
    warnings: tuple[BuildWarning, ...] = ()
    roles: Roles = field(default_factory=Roles)
    exclusions: tuple[Exclusion, ...] = ()
    setups: tuple[RunSetup, ...] = ()
    """`join` holds these two against a table's other sources."""
    _grids: dict[tuple[Levels, tuple[str, ...]], Runs | None] = field(
        default_factory=dict, init=False, repr=False
    )
    _groups: dict[frozenset[str], dict[Levels, list[Levels]]] = field(
        default_factory=dict, init=False, repr=False
    )
    _layouts: dict[Hashable, Runs] = field(default_factory=dict, init=False, repr=False)
    _names: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)
    _gaps: dict[str, Mask | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def cells(self) -> tuple[Levels, ...]:
        """Each combination of levels that has rows, in natural order."""
        return tuple(self._cell_rows)

    def levels(self, factor: str) -> tuple[str | None, ...]:
        """Those that have rows, in natural order. None, first, stands for rows without a level."""
        codes = self._codes[factor][[rows.start for rows in self._cell_rows.values()]]
        names = self._categories(factor)
        return tuple(names[code] if code >= 0 else None for code in np.unique(codes).tolist())

    def runs(self, cell: Levels, column: str, *more: str) -> Runs | None:
        """The grid of the cell's rows that have all of these columns, or None if there are none."""
        key = (cell, (column, *more))
        if (grid := self._grids.get(key)) is None:
            grid = self._grids[key] = self._grid(*key)
        return grid

    @cached_property
    def grids(self) -> tuple[Runs, ...]:
        """That of each cell and column."""
        return tuple(grid for cell, column in self.info if (grid := self.runs(cell, column)))

    def rows(self, levels: Levels, *columns: str, across: Collection[str] = ()) -> pd.DataFrame:
        """One cell's rows that have all `columns` (or keys).

        With `across`, those of all the cells that differ from `levels` only in these factors.
        """
        if across:
            alike = self._alike_but_for(frozenset(across)).get(levels.without(*across), ())
            parts = [self._cell_rows[cell] for cell in alike]
            return self.frame.iloc[self._having(np.r_[(slice(0, 0), *parts)], columns)]
        return self.frame.iloc[self._having(self._cell_rows.get(levels, slice(0, 0)), columns)]

    def without_factors(
        self, factors: Collection[str], kept: Mapping[Levels, Collection[str] | None]
    ) -> Scores:
        """Only the cells in `kept`, no longer told apart by `factors`.

        Of each cell, the runs with these names stay, or all for None.
        """
        positions = []
        for cell, names in kept.items():
            rows: Ints = np.r_[self._cell_rows[cell]]
            if names is not None:
                rows = self._of_runs(rows, names)
            positions.append(rows)
        frame = self.frame.iloc[np.concatenate(positions)].drop(columns=list(factors))
        changes = {
            role: tuple(name for name in names if name not in factors)
            for role, names in self.roles.model_dump().items()
        }
        roles = Roles(**changes)
        info = {
            (cell.without(*factors), column): known
            for (cell, column), known in self.info.items()
            if cell in kept
        }
        frame = tidy.sort_rows(frame.reset_index(drop=True), roles.identity)
        return Scores(frame, info, self.warnings, roles)

    @cached_property
    def by_run(self) -> Scores:
        """With each run as a cell of its own, since a split has items of its own."""
        roles = self.roles.model_copy(update={"factors": self.roles.run})
        info = {
            (run, column): self.info[cell, column]
            for run in tidy.cell_rows(self.frame, roles.factors)
            for cell in [run.without(*roles.replicates)]
            for column in self._columns.get(cell, ())
        }
        return Scores(self.frame, info, roles=roles)

    def describe(self) -> tuple[CellShape, ...]:
        """Cells × runs × items, as `truedigits check` prints them."""
        columns = self._columns
        return tuple(self._shape(cell, columns[cell]) for cell in self.cells if cell in columns)

    def save(self, path: Path) -> None:
        """Write a Feather file. Equal Scores give equal bytes."""
        distinct: dict[ColumnInfo, int] = {}
        entries = tuple(
            (cell.by_factor, column, distinct.setdefault(known, len(distinct)))
            for (cell, column), known in self.info.items()
        )
        roles = self.roles.model_dump()
        metadata = _Metadata(
            tuple(distinct), entries, self.warnings, roles, self.exclusions, self.setups
        )
        tidy.write_feather(self.frame, to_json(metadata), path)

    @classmethod
    def load(cls, path: Path) -> Scores:
        frame, text = tidy.read_feather(path)
        stored = from_json(_Metadata, text)
        info = {(Levels(cell), column): stored.infos[i] for cell, column, i in stored.entries}
        return cls(
            frame, info, stored.warnings, Roles(**stored.roles), stored.exclusions, stored.setups
        )

    @cached_property
    def _columns(self) -> dict[Levels, list[str]]:
        columns: dict[Levels, list[str]] = {}
        for cell, column in self.info:
            columns.setdefault(cell, []).append(column)
        return columns

    @cached_property
    def _cell_rows(self) -> dict[Levels, slice]:
        return tidy.cell_rows(self.frame, self.roles.factors)

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        """Each column as a numpy array or a Categorical, which slice far faster than a frame."""
        return {
            str(name): column.array if column.dtype == "category" else column.to_numpy()
            for name, column in self.frame.items()
        }

    @cached_property
    def _codes(self) -> dict[str, Ints]:
        arrays = self._arrays.items()
        return {name: own.codes for name, own in arrays if isinstance(own, pd.Categorical)}

    def _alike_but_for(self, factors: frozenset[str]) -> dict[Levels, list[Levels]]:
        if factors not in self._groups:
            self._groups[factors] = grouped(self.cells, lambda cell: cell.without(*factors))
        return self._groups[factors]

    def _categories(self, key: str) -> list[str]:
        if key not in self._names:
            self._names[key] = names_of(self._arrays[key])
        return self._names[key]

    def _of_runs(self, rows: Ints, names: Collection[str]) -> Ints:
        """Those of a cell's rows whose run has one of these names."""
        codes = {key: self._codes[key][rows] for key in self.roles.replicates}
        first = tidy.starts(*codes.values())
        wanted = [
            "+".join(self._categories(key)[own[i]] for key, own in codes.items() if own[i] >= 0)
            in names
            for i in first.tolist()
        ]
        return np.asarray(rows[np.repeat(wanted, np.diff(first, append=len(rows)))])

    def _lacking(self, column: str) -> Mask | None:
        """The rows without a value in this column, or None if every row has one."""
        if column not in self._gaps:
            lacking = ~tidy.has_value(self.frame, column)
            self._gaps[column] = lacking if lacking.any() else None
        return self._gaps[column]

    def _having(self, rows: slice | Ints, columns: Collection[str]) -> slice | Ints:
        for lacking in map(self._lacking, columns):
            if lacking is not None and lacking[rows].any():
                rows = np.r_[rows][~lacking[rows]]
        return rows

    def _grid(self, cell: Levels, columns: tuple[str, ...]) -> Runs | None:
        rows = self._having(self._cell_rows.get(cell, slice(0, 0)), columns)
        if not len(self._codes[ITEMS.key][rows]):
            return None
        known = self.info.get((cell, columns[0]))
        info = known or ColumnInfo()
        # Each column alone forms a whole grid, but dropped samples can leave holes in several.
        is_whole = len(columns) == 1 and known is not None
        # Most cells have the same runs and items, and how those are laid out is worked out once.
        keys = (*self.roles.replicates, ITEMS.key, CLUSTERS.key)
        ids = is_whole, info.test_share, *[self._codes[key][rows].tobytes() for key in keys]
        if ids not in self._layouts:
            self._layouts[ids] = self._laid_out(cell, columns, rows, info, is_whole=is_whole)
        return replace(self._layouts[ids], cell=cell, column=columns[0], info=info, _rows=rows)

    def _laid_out(
        self,
        cell: Levels,
        columns: tuple[str, ...],
        rows: slice | Ints,
        info: ColumnInfo,
        *,
        is_whole: bool,
    ) -> Runs:
        item = self._codes[ITEMS.key][rows]
        replicates = {key: self._codes[key][rows] for key in self.roles.replicates}
        runs, points = tidy.starts(*replicates.values()), tidy.starts(*replicates.values(), item)
        names = {
            key: [self._categories(key)[code] for code in codes[runs].tolist()]
            for key, codes in replicates.items()
            if codes[0] >= 0
        }
        replication, split_items = replication_of(names, info.test_share), None
        if replication.test_share and item[0] >= 0:
            split_items = SplitItems.of(item[points], len(runs))
            if not info.test_share and split_items.share > replication.test_share * 1.001:
                replication = replace(replication, source=SPLITS, test_share=split_items.share)
            if split_items.share and self._repeats_folds(replicates, item, points, names):
                replication = on_the_same_folds(names, replication.test_share or 0)
            points = runs
        elif not is_whole and len(points) != len(runs) * len(np.unique(item)):
            raise refusal(
                f"{cell_name(cell)} has {listing(columns)} together for different items in "
                f"different {SOURCES[self.roles.replicates[0]].plural}.",
                "Fill in the gaps, or leave those items out with `exclude`.",
            )
        shape = len(runs), len(points) // len(runs)
        if len(points) == len(item):
            counts = np.broadcast_to(np.int64(1), shape)
        else:
            counts = np.diff(points, append=len(item)).reshape(shape)

        def of_items(key: str) -> pd.Categorical | None:
            column: pd.Categorical = self._arrays[key][rows]
            return column[points[: shape[1]]] if column.codes[0] >= 0 and not split_items else None

        return Runs(
            cell=cell,
            column=columns[0],
            replication=replication,
            levels=names,
            seeds=run_names(names),
            split_items=split_items,
            items=of_items(ITEMS.key),
            clusters=of_items(CLUSTERS.key),
            counts=counts,
            info=info,
            _scores=self,
            _rows=rows,
        )

    @staticmethod
    def _repeats_folds(
        replicates: Mapping[str, Ints], item: Ints, points: Ints, names: Mapping[str, list[str]]
    ) -> bool:
        """Whether several seeds all put each item in one and the same fold."""
        if {key for key in names if len({*names[key]}) > 1} != {SEEDS.key, FOLDS.key}:
            return False
        placed = np.unique(np.c_[item[points], replicates[FOLDS.key][points]], axis=0)
        return len(placed) == len(np.unique(item)) < len(points)

    def _shape(self, cell: Levels, columns: list[str]) -> CellShape:
        grids = [grid for column in columns if (grid := self.runs(cell, column))]
        grid = max(grids, key=lambda grid: grid.counts.size)
        return CellShape(
            cell,
            tuple(columns),
            (grid.info.summary and grid.info.summary.n) or grid.n_seeds,
            grid.n_items,
            grid.items is not None or grid.split_items is not None,
            None if grid.clusters is None else len(np.unique(grid.clusters.codes)),
            1 if grid.split_items else int(grid.counts.max()),
            len({file for each in grids for file in each.files}),
            grid.replicate.key,
        )


@dataclass(frozen=True)
class SplitItems:
    """What the items' ids show of a cell's splits."""

    n: int
    """In all splits together."""
    share: float
    """Of those, in one split. It is 0 where the ids do not tell the splits apart."""

    @classmethod
    def of(cls, items: Ints, n_splits: int) -> SplitItems:
        """From each split's distinct items, end to end."""
        times = np.unique(items, return_counts=True)[1]
        size = len(items) / n_splits
        # Ids that start again in each fold are in every one, but for the last few.
        restart = (times == n_splits).sum() > 0.8 * size
        return cls(len(times), 0.0 if restart else size / len(times))


@dataclass(frozen=True, eq=False, kw_only=True)
class Runs:
    """One cell's complete grid of runs × items. Totals have one column; a nameless run, one row.

    So have splits, whose rows stand as the samples of one total each.
    """

    cell: Levels
    column: str
    """The column that `values` holds."""
    replication: Replication
    levels: Mapping[str, Sequence[str]]
    """Run by run, of each replicate that the files name."""
    seeds: tuple[str, ...]
    """The runs' names, joined by `+` for several replicates. Empty if the files name none."""
    split_items: SplitItems | None
    """Where the runs are splits, and have a row for each of their items."""
    items: pd.Categorical | None
    """Each item's id, or None for totals. The codes are comparable within one Scores."""
    clusters: pd.Categorical | None
    """Each item's cluster."""
    counts: Ints
    """Runs × items: the number of samples, each of which is a row."""
    info: ColumnInfo
    _scores: Scores = field(repr=False)
    _rows: slice | Ints = field(repr=False)

    @property
    def replicate(self) -> VarianceSource:
        """What one run is called."""
        return self.replication.unit

    @property
    def n_seeds(self) -> int:
        return int(self.counts.shape[0])

    @property
    def n_items(self) -> int | None:
        """The items counted, or the N declared for totals."""
        if self.split_items:
            return self.split_items.n
        return self.info.n_items if self.items is None else int(self.counts.shape[1])

    @property
    def ids(self) -> GridIds:
        items = None if self.items is None else self.items.codes
        paired = self.info.paired_seeds or self.replication.test_share is not None
        return GridIds(self.seeds, paired, items)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The rows behind the grid: run by run, item by item, sample by sample."""
        return self._scores.frame.iloc[self._rows]

    @property
    def has_samples(self) -> bool:
        return len(self._scores._codes[ITEMS.key][self._rows]) > self.counts.size

    @cached_property
    def values(self) -> Floats:
        """Runs × items, with samples averaged."""
        sums = self.sums(self.numbers(self.column))
        return sums / self.counts if self.has_samples else sums

    @cached_property
    def binary(self) -> bool:
        """Whether these are per-item scores that are all 0 or 1 (before samples are averaged)."""
        if self.items is None or self.info.normalized:
            return False
        each = self.numbers(self.column)
        return bool(((each == 0) | (each == 1)).all())

    @cached_property
    def files(self) -> tuple[str, ...]:
        names = self._scores._categories(FILE)
        codes = pd.unique(self._scores._codes[FILE][self._rows]).tolist()
        return tuple(names[code] for code in sorted(codes) if code >= 0)

    def holds_numbers(self, column: str) -> bool:
        return NUMBER + column in self._scores._arrays

    def holds_texts(self, column: str) -> bool:
        return tidy.TEXT + column in self._scores._arrays

    def numbers(self, column: str) -> Floats:
        """One for each of `rows`."""
        values: Floats = self._scores._arrays[NUMBER + column][self._rows]
        return values

    def texts(self, column: str) -> pd.Categorical:
        """A text column, or else a key, for each of `rows`. It keeps the unused categories."""
        name = tidy.TEXT + column if self.holds_texts(column) else column
        values: pd.Categorical = self._scores._arrays[name][self._rows]
        return values

    def sums(self, per_row: Floats) -> Floats:
        """Runs × items: the sum over the samples of one number a row."""
        if self.has_samples:
            per_row = np.add.reduceat(per_row, self.first_rows().ravel())
        return per_row.reshape(self.counts.shape)

    def first_rows(self) -> Ints:
        """Runs × items: the position of each one's first row."""
        return np.asarray(np.cumsum(self.counts).reshape(self.counts.shape) - self.counts)

    def positions(self) -> tuple[Ints, Ints]:
        """For each row, the index of its run and of its item in the grid."""
        points = np.repeat(np.arange(self.counts.size), self.counts.ravel())
        return np.divmod(points, self.counts.shape[1])


@dataclass(frozen=True, eq=False)
class GridIds:
    """The ids along the two sides of a grid, which decide what it can be paired with."""

    runs: tuple[str, ...] = ()
    paired: bool = False
    """The source declares that runs with equal names are paired."""
    items: Ints | None = None
    """Codes that are comparable within one Scores. None where items are no sample, or unknown."""

    def without_items(self) -> GridIds:
        return replace(self, items=None)


@dataclass(frozen=True)
class Alignment:
    """What some grids share."""

    same_items: bool
    """Column j is the same item in every grid."""
    paired_runs: bool
    """Row i is the same run in every grid, there are several, and the sources pair them."""


def align(first: GridIds, *others: GridIds) -> Alignment:
    """How grids from one Scores pair up: those of systems on a task, or of a system's tasks."""
    same_items = first.items is not None and all(
        other.items is not None and np.array_equal(other.items, first.items) for other in others
    )
    same_runs = all(other.paired and other.runs == first.runs for other in others)
    return Alignment(same_items, first.paired and len(first.runs) > 1 and same_runs)


def common_items(a: GridIds, b: GridIds) -> tuple[Mask, Mask] | None:
    """The columns of each grid that the other has too, where their items overlap only in part."""
    if a.items is None or b.items is None or align(a, b).same_items:
        return None
    # Both are sorted by id, so what is left of them lines up.
    in_b, in_a = np.isin(a.items, b.items), np.isin(b.items, a.items)
    return (in_b, in_a) if in_b.any() else None


@dataclass(frozen=True)
class _Metadata:
    infos: tuple[ColumnInfo, ...]
    """The distinct ones, which are few."""
    entries: tuple[tuple[dict[str, str], str, int], ...]
    """Each cell and column, with its place in `infos`."""
    warnings: tuple[BuildWarning, ...]
    roles: dict[str, tuple[str, ...]]
    exclusions: tuple[Exclusion, ...]
    setups: tuple[RunSetup, ...]
