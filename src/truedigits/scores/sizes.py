"""The N behind each column's totals, and whether the scores bear it out."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from truedigits import vocabulary
from truedigits.config.source import Request, Roles
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels, system_name
from truedigits.model.likeness import grouped
from truedigits.model.shares import fits_count
from truedigits.model.variance import FOLDS, ITEMS
from truedigits.scores import tidy
from truedigits.scores.log import ReadLog
from truedigits.scores.mapping import is_metric
from truedigits.scores.naming import cell_name, field_at, place_of
from truedigits.scores.scores import ColumnInfo, Scores
from truedigits.stats.arrays import Floats, Ints

Infos = dict[tuple[Levels, str], ColumnInfo]


_MOST_SUBTASKS = 300


def size_columns(
    frame: pd.DataFrame, name: str, prefixes: Iterable[str] = (tidy.N_ITEMS, tidy.TOOL_N)
) -> list[Floats]:
    """Each row's N for a column: from a field that the config names, and then from the tool."""
    held = (prefix + name for prefix in prefixes if tidy.holds_numbers(frame, prefix + name))
    return [tidy.numbers(frame, column) for column in held]


def stated_sizes(columns: Iterable[Floats], rows: Ints | slice) -> list[int]:
    """From the least, those of the first column that has any in these rows."""
    each = ({math.ceil(n) for n in own[rows].tolist() if 0 < n < math.inf} for own in columns)
    return sorted(next(filter(None, each), ()))


def check_items(
    cell: Levels, name: str, rows: Ints, frame: pd.DataFrame, request: Request
) -> Iterator[BuildWarning]:
    """Holds a cell's number of items against any N that is stated beside them."""
    declared = request.declared_size(name, cell.get(TASK))
    named = size_columns(frame, name, [tidy.N_ITEMS])
    if not (declared or named):
        return
    counted = [len(np.unique(tidy.ids(frame, ITEMS.key).codes[rows]))]
    if stated_sizes(named, rows) not in ([], [1], counted):
        yield _as_items(name, "each has an `n_items` of its own", request)
    yield from _different_sizes(cell, name, counted, declared)


def with_sizes(
    info: Infos,
    totals: Mapping[tuple[Levels, str], Ints],
    frame: pd.DataFrame,
    request: Request,
    log: ReadLog,
) -> Infos:
    """Each column of totals with its N. `totals` has the rows in which it has a value."""
    if not any(
        size_columns(frame, name) or request.declared_size(name, task)
        for name, task in {(name, cell.get(TASK)) for cell, name in totals}
    ):
        return info
    sized = dict(info)
    has_folds = FOLDS.key in request.roles.replicates and frame[FOLDS.key].notna().any()
    in_splits = has_folds or request.source.test_share  # Each has only a part of the N.
    by_contest = grouped(totals, lambda each: (request.roles.setting_of(each[0]), each[1]))
    for (setting, name), keys in by_contest.items():
        declared = request.declared_size(name, setting.get(TASK))
        counted = [totals[key] for key in keys if _is_counted(info[key]) and not in_splits]
        shares = _Shares(frame, request, name, setting)
        named, of_tool = (size_columns(frame, name, [own]) for own in (tidy.N_ITEMS, tidy.TOOL_N))
        unnamed = [own for own in counted if of_tool and not stated_sizes(named, own)]
        if name in request.source.own_sizes:
            of_tool = []
        elif refuted := shares.refuting_the_tool(unnamed, of_tool):
            log.warnings += [refuted] * (not declared)
            of_tool = []
        for cell, _ in keys:
            sizes = stated_sizes([*named, *of_tool], totals[cell, name])
            # What the files hold outranks what is declared.
            sized[cell, name] = replace(info[cell, name], n_items=min(sizes, default=declared))
            log.warnings += _different_sizes(cell, name, sizes, declared)
        log.warnings += shares.doubting_the_config(counted, [*named, *of_tool], declared)
    log.warnings += _uneven_sizes(sized, request.roles)
    log.warnings += _one_size_for_two_parts(sized, frame, request)
    return sized


def _is_counted(info: ColumnInfo) -> bool:
    """A mean of runs is no count, and a reported error takes the place of N."""
    return not (info.normalized or info.hides_runs or info.stderr)


@dataclass(frozen=True)
class _Shares:
    """One column's totals in one setting, which should be whole numbers out of their N."""

    frame: pd.DataFrame
    request: Request
    name: str
    setting: Levels

    def refuting_the_tool(self, cells: list[Ints], sizes: list[Floats]) -> BuildWarning | None:
        """A tool may count windows of text, or sentences where the score is over tokens."""
        if (found := self._misfit(cells, sizes, None)) is None:
            return None
        return self._warning(
            f"{found} that its file reports. So that is not its N, and is not used. Give the "
            f"number of test cases as `n_items` on source `{self.request.name}`."
        )

    def doubting_the_config(
        self, cells: list[Ints], sizes: list[Floats], declared: int | None
    ) -> Iterator[BuildWarning]:
        if found := self._misfit(cells, sizes, declared):
            yield self._warning(
                f"{found} that `n_items` gives. Unless an item can be partly right, that N and "
                "the interval are wrong. Correct it, or state this metric's own, as in "
                f"`n_items: {{{self.name}: N}}` on source `{self.request.name}`."
            )

    def _warning(self, message: str) -> BuildWarning:
        return BuildWarning("not-a-count", message, levels=self.setting, metric=self.name)

    def _misfit(self, cells: list[Ints], sizes: list[Floats], declared: int | None) -> str | None:
        frame, name, metric = self.frame, self.name, self.request.study.metric(self.name)
        is_share = metric.type == "proportion" and not metric.formula
        if not (is_share and cells and (sizes or declared) and tidy.holds_numbers(frame, name)):
            return None
        rows, field = np.concatenate(cells).tolist(), field_at(frame, name, cells[0][0])
        if not vocabulary.may_count_items(name, field.rpartition(".")[2], metric.label or ""):
            return None
        shares, written = tidy.numbers(frame, name), frame[tidy.UNSCALED + name].to_numpy()
        for row in rows:
            n = min(stated_sizes(sizes, slice(row, row + 1)), default=declared)
            if n and shares[row] and not fits_count(written[row], written[row] / shares[row], n):
                return (
                    f"`{field_at(frame, name, row)}` is {written[row]:.10g} in "
                    f"{place_of(frame, row)}, which is no whole number out of the {n:,} items"
                )
        return None


def _different_sizes(
    cell: Levels, name: str, sizes: list[int], declared: int | None
) -> Iterator[BuildWarning]:
    if sizes and len({*sizes, declared or sizes[0]}) > 1:
        found = " or ".join(f"{size:,}" for size in sizes)
        against = f", but `n_items` says {declared:,}" if declared else ""
        message = (
            f"{cell_name(cell)} was scored on {found} items{against}. "
            f"N = {sizes[0]:,} is used; check that no run was cut short."
        )
        yield BuildWarning("different-n", message, levels=cell, metric=name)


def _uneven_sizes(info: Infos, roles: Roles) -> Iterator[BuildWarning]:
    sizes: dict[tuple[Levels, str], dict[int, Levels]] = {}
    for (cell, name), known in info.items():
        if known.n_items and not known.separate:
            sizes.setdefault((roles.setting_of(cell), name), {}).setdefault(known.n_items, cell)
    for (setting, name), cells in sizes.items():
        task = setting.get(TASK)
        if len(cells) > 1:
            low, high = min(cells), max(cells)
            yield BuildWarning(
                "different-n",
                f"{cell_name(cells[low])} was scored on {low:,} items, but "
                f"`{system_name(cells[high])}` on {high:,}, so they did not take "
                "the same test.",
                "The systems were scored on different numbers of items"
                + ("." if task is None else f" on `{task}`."),
                levels=setting,
                together="On {n} tasks, the systems were scored on different numbers of items.",
                metric=name,
            )


def _one_size_for_two_parts(
    info: Infos, frame: pd.DataFrame, request: Request
) -> Iterator[BuildWarning]:
    """A validation set is seldom as large as the test set."""
    source, study = request.source, request.study
    sized = {name: known.n_items for (_, name), known in info.items() if known.n_items}
    shares = (n for n in (*sized, *request.elsewhere) if study.metric(n).type == "proportion")
    shared = (name for name in shares if name not in source.own_sizes)
    parts = {name: vocabulary.part_of(name, source.columns.get(name, "")) for name in shared}
    for name in (name for name in sized if parts.get(name)):
        # Where rows give their own N, that of another table's metric is not known here.
        unseen = None if size_columns(frame, name) else sized[name]
        unlike = (each for each in parts if parts[each] not in (None, parts[name]))
        other = next((each for each in unlike if sized.get(each, unseen) == sized[name]), None)
        if other and not size_columns(frame, name, [tidy.TOOL_N]):
            first, second = sorted([name, other])
            yield BuildWarning(
                "shared-n",
                f"One `n_items` holds for both `{first}` and `{second}`, which seem to be scores "
                f"on two sets. Give each its own on source `{request.name}`, as in "
                f"`n_items: {{{first}: N, {second}: N}}`.",
                metric=name,
            )


def totals_as_items(scores: Scores, request: Request) -> Iterator[BuildWarning]:
    """Subjects that are read as items give an N of a few dozen, and each the same weight."""
    columns = request.source.columns
    in_path = (re.search(r"(\w+)[=/_-]\{item\b", text) for text in request.source.files)
    fields = (columns.get(ITEMS.key, ""), *(found[1] for found in in_path if found))
    like_task = next((name for name in fields if vocabulary.names_subtasks(name)), None)
    for name, grids in grouped(scores.grids, lambda grid: grid.column).items():
        grid = next((each for each in grids if each.items is not None), None)
        if not grid or grid.items is None or not 1 < (n := len(grid.items)) <= _MOST_SUBTASKS:
            continue
        if not is_metric(request, name, grid.cell.get(TASK)) or grid.binary:
            continue
        # Test cases, queries and patients are numbered.
        are_named = 2 * sum(bool(re.search(r"\d", str(each))) for each in grid.items) < n
        is_share = vocabulary.counts_items(name, columns.get(name, "").rpartition(".")[2])
        if are_named and (like_task or is_share):
            why = f"`{like_task}` sounds like" if like_task else "an accuracy is a total over"
            yield _as_items(name, f"{why} a group of test cases", request)


def _as_items(name: str, why: str, request: Request) -> BuildWarning:
    return BuildWarning(
        "totals-as-items",
        f"The rows of `{name}` are read as single items, but {why}. As items they count alike "
        "whatever their size, and N is their number. If they are subtasks, map them as `task` on "
        f"source `{request.name}`, and set `average_over: [task]`.",
        metric=name,
    )
