"""Warnings about results that are valid but look like an accident."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from truedigits.config.source import Roles
from truedigits.errors import count, listing
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import SYSTEM, TASK, Levels, system_name
from truedigits.model.levels import as_decimal
from truedigits.model.likeness import grouped
from truedigits.model.variance import ITEMS, SOURCES, VarianceSource
from truedigits.readers.fields import folded
from truedigits.scores.categoricals import names_of, used
from truedigits.scores.naming import cell_name
from truedigits.scores.scores import Runs, Scores
from truedigits.scores.tidy import ids
from truedigits.stats.arrays import Floats

# By the number of other runs: how many of their SDs away a run must lie. Normal seeds get there
# in about 1 of 100 experiments at most.
_FAR = {2: 300.0, 3: 25.0, 4: 14.0, 5: 10.0, 6: 9.0, 7: 8.0}
_FAR_FROM_MANY = 7.0
_MAX_NAMES = 20_000
_UNLIKE_RUNS = 10
"""On how many items runs must differ, before two that agree on all are a surprise."""

DATA_CODES = frozenset(
    [
        "missing-seeds",
        "identical-seeds",
        "outlier-run",
        "copied-run",
        "totals-beside-items",
        "similar-ids",
        "different-items",
    ]
)
"""The warnings that `data_warnings` alone gives, and gives anew for joined or tuned scores."""


def data_warnings(scores: Scores) -> Iterator[BuildWarning]:
    """What recurs for several metrics, or for one system on many tasks, is said once."""
    distinct: dict[str, BuildWarning] = {}
    for warning in _each_warning(scores):
        distinct[warning.message] = (
            replace(warning, metric=None) if warning.message in distinct else warning
        )
    alike: dict[tuple[str | None, ...], list[BuildWarning]] = {}
    for warning in distinct.values():
        alike.setdefault((warning.code, warning.system, warning.metric), []).append(warning)
    for first, *rest in alike.values():
        if len(rest) < 3 or first.task is None:
            yield from (first, *rest)
        else:
            tasks = listing((warning.task for warning in rest), 5)
            message = f"{first.message} Likewise on {tasks}."
            yield replace(first, message=message, levels=first.levels.without(TASK))


def _each_warning(scores: Scores) -> Iterator[BuildWarning]:
    # A property of the items, such as their length, is the same in all seeds. Scores then differ.
    per_item = (g for g in scores.grids if g.counts.shape[1] > 1 and g.holds_numbers(g.column))
    seeded = {g.cell for g in per_item if not _are_identical(g)}
    by_system = grouped(scores.grids, lambda g: (g.cell.without(TASK), g.column)).values()
    most = {grid: top for own in by_system for top in [max(own, key=_seed_count)] for grid in own}
    for (_, name), grids in grouped(scores.grids, lambda g: (g.cell.get(TASK), g.column)).items():
        fullest = max(grids, key=_seed_count)
        for grid in grids:
            yield from _missing_seeds(grid, max(fullest, most[grid], key=_seed_count))
        yield from _totals_beside_items(grids)
        yield from _different_items(grids, scores.roles)
        if fullest.holds_numbers(name) and not fullest.holds_texts(name):
            yield from _mixed_scales(grids)
            for grid in grids:
                yield from () if grid.cell in seeded else _identical_seeds(grid)
                yield from _outlying_runs(grid)
                yield from _copied_runs(grid)
    for key in scores.roles.replicates:
        yield from _unlike_seeds(SOURCES[key], ids(scores.frame, key))
    for key in (*scores.roles.run, ITEMS.key):
        further = key in scores.roles.factors and key not in (SYSTEM, TASK)
        yield from _similar_ids(key, ids(scores.frame, key), by_value=further)


def far_from_the_rest(values: Floats) -> list[int]:
    """The runs, at most a third of all, that lie far from the others by those others' spread."""
    scores = values.tolist()  # On a few runs, numpy's calls would take ten times as long.
    middle, n = statistics.median(scores), len(scores)
    order = sorted(range(n), key=lambda run: abs(scores[run] - middle))
    near = [scores[run] - middle for run in order]
    sums, squares = [*accumulate(near)], [*accumulate(each * each for each in near)]
    for rest in range(n - n // 3, n):
        mean = sums[rest - 1] / rest
        spread = math.sqrt(abs(squares[rest - 1] - rest * mean * mean) / (rest - 1))
        gap = abs(near[rest] - mean)
        # Scores on a small test set tie by chance, so the gap must also be large in itself.
        floor = abs(middle) * (0.02 if spread > 1e-9 * gap else 0.1)
        strictness = 1 if rest == n - 1 else 2
        if gap > max(strictness * _FAR.get(rest, _FAR_FROM_MANY) * spread, floor):
            return sorted(order[rest:])
    return []


def _seed_count(grid: Runs) -> int:
    return len(grid.seeds)


def _about(grid: Runs, code: str, message: str) -> BuildWarning:
    text = f"{cell_name(grid.cell)} {message}"
    return BuildWarning(code, text, levels=grid.cell, metric=grid.column)


def _missing_seeds(grid: Runs, fullest: Runs) -> Iterator[BuildWarning]:
    if 0 < len(grid.seeds) < len(fullest.seeds):
        source, have = (grid if grid.n_seeds > 1 else fullest).replicate, set(grid.seeds)
        lacking = [seed for seed in fullest.seeds if seed not in have]
        is_named = have <= {*fullest.seeds} and len(fullest.levels) == 1
        which = f" (it lacks {listing(lacking, 5)})" if is_named else ""
        n = len(fullest.seeds)
        theirs = f"{n}" if source == fullest.replicate else fullest.replicate.count(n)
        yield _about(
            grid,
            "missing-seeds",
            f"has {count(len(grid.seeds), source.key, source.plural)}{which}, but "
            f"{cell_name(fullest.cell)} has {theirs}. "
            "If runs failed, say so in the paper: the rest flatter the system.",
        )


def _unlike_seeds(source: VarianceSource, seeds: pd.Categorical) -> Iterator[BuildWarning]:
    """`{seed}` takes every column, also one that holds a model's size."""
    names = names_of(seeds)
    words = [name for name in names if not any(map(str.isdigit, name))]
    if 0 < len(words) <= len(names) / 2 and (found := {*words} & {*used(seeds)}):
        yield BuildWarning(
            "unlike-seeds",
            f"Read as {source.plural}, though the others are numbered: {listing(sorted(found))}. "
            f"If these are no runs, leave them out with `exclude: {{{source.key}: [NAME]}}`.",
        )


def _are_identical(grid: Runs) -> bool:
    return bool((grid.values == grid.values[0]).all())


def _identical_seeds(grid: Runs) -> Iterator[BuildWarning]:
    if grid.n_seeds > 1 and grid.column not in ("label", "group") and _are_identical(grid):
        yield _about(
            grid,
            "identical-seeds",
            f"has the same `{grid.column}` in all {grid.n_seeds} {grid.replicate.plural}. Unless "
            f"the method is deterministic, the {grid.replicate.key} was ignored or a file was "
            "copied.",
        )


def _outlying_runs(grid: Runs) -> Iterator[BuildWarning]:
    if grid.n_seeds < 3:
        return
    means = grid.values.sum(axis=1) / grid.counts.shape[1]
    if not (far := far_from_the_rest(means)):
        return
    rest = np.delete(means, far)
    noise = 0 if grid.items is None else grid.values.std() / np.sqrt(grid.counts.shape[1])
    if grid.split_items:
        noise = grid.numbers(grid.column).std() / np.sqrt(grid.counts.min())
    if grid.items is None and not grid.split_items:
        noise = _counting_noise(means, rest, grid.n_items)
    if abs(means[far] - rest.mean()).max() > 3 * noise:
        runs = ", ".join(
            f"{grid.replicate.key} `{grid.seeds[i]}` has {means[i]:.4g}" for i in far[:5]
        )
        yield _about(
            grid,
            "outlier-run",
            f"has {count(len(far), 'run')} far from the others in `{grid.column}`: {runs}, against "
            f"{rest.min():.4g} to {rest.max():.4g}. Nothing was left out, but with failed runs an "
            "interval can be too narrow. Look at the run. If it failed, say what counts as failed "
            "with the metric's `failed`.",
        )


def _counting_noise(totals: Floats, rest: Floats, n: int | None) -> float:
    """How far totals that count rare events differ by chance alone."""
    if totals.min() < 0:
        return 0.0
    if n and totals.max() <= 1:
        return math.sqrt(totals.mean() * (1 - totals.mean()) / n)
    if np.ptp(rest):
        return 0.0
    # Runs that tie are counts, or shares of a small test set.
    return 0.01 if totals.max() < 1 else math.sqrt(totals.mean()) * (not np.any(totals % 1))


def _copied_runs(grid: Runs) -> Iterator[BuildWarning]:
    """Two runs that agree on every item, where the others disagree on many."""
    if grid.n_seeds < 3 or grid.items is None:
        return
    alike = grouped(range(grid.n_seeds), lambda run: grid.values[run].tobytes()).values()
    firsts = [grid.values[runs[0]] for runs in alike]
    # Runs that collapsed to one answer agree too.
    twins = next((runs for runs in alike if runs[1:] and np.ptp(grid.values[runs[0]])), None)
    if twins and min(((a != b).sum() for a, b in pairwise(firsts)), default=0) >= _UNLIKE_RUNS:
        yield _about(
            grid,
            "copied-run",
            f"has the same `{grid.column}` on every item in the {grid.replicate.plural} "
            f"{listing(grid.seeds[run] for run in twins)}, unlike the others. If one is a copy, "
            "remove it, since it makes the interval too narrow.",
        )


def _totals_beside_items(grids: Sequence[Runs]) -> Iterator[BuildWarning]:
    per_item = [grid for grid in grids if grid.items is not None]
    for grid in grids:
        if per_item and grid.items is None:
            yield _about(
                grid,
                "totals-beside-items",
                f"has only totals of `{grid.column}`, while `{system_name(per_item[0].cell)}` has "
                "a score for each item, so the two cannot be paired.",
            )


def _different_items(grids: Sequence[Runs], roles: Roles) -> Iterator[BuildWarning]:
    """Items must match only within a contest, since a factor such as a language has its own."""
    fullest: dict[Levels, Runs] = {}
    whole = (grid for grid in grids if not grid.info.own_items)
    per_item = (grid for grid in whole if grid.items is not None and roles.compared)
    for grid in sorted(per_item, key=lambda grid: -(grid.n_items or 0)):
        other = fullest.setdefault(grid.cell.without(*roles.compared, *roles.optional), grid)
        apart = roles.setting_of(grid.cell) != roles.setting_of(other.cell)
        if apart and grid.n_items != other.n_items:
            yield _about(
                grid,
                "different-items",
                f"has {count(grid.n_items or 0, 'item')}, but {cell_name(other.cell)} has "
                f"{other.n_items:,}. If they took the same test, a run is incomplete.",
            )
            return


def _mixed_scales(grids: Sequence[Runs]) -> Iterator[BuildWarning]:
    """Runs whose top scores fall into two camps, a factor of 100 apart."""
    if grids[0].info.normalized or any(grid.values.min() < 0 for grid in grids):
        return
    if len(by_scale := grouped(grids, lambda grid: grid.info.scale)) > 1:
        # Sources with scales of their own are meant to differ in their files.
        for own in by_scale.values():
            yield from _mixed_scales(own)
        return
    tops = [grid.values.max(axis=1) / abs(grid.info.scale) for grid in grids]
    every = np.concatenate(tops)
    low, high = every[(every > 0) & (every <= 1)], every[every > 1]
    if len(low) and not len(high) and grids[0].info.scale == 0.01:
        found = f"is never above 1 in the files, yet `scale` takes `{grids[0].column}` for percent"
        yield _about(grids[0], "mixed-scales", f"{found}. If these are fractions, remove `scale`.")
    elif len(low) and len(high) and 20 * low.max() < high.min() and high.max() <= 100:
        small, large = (
            next(grid for grid, top in zip(grids, tops, strict=True) if value in top)
            for value in (low.max(), high.min())
        )
        yield BuildWarning(
            "mixed-scales",
            f"{cell_name(small.cell)} has {low.max():.4g} for `{small.column}` where "
            f"`{system_name(large.cell)}` has {high.min():.4g}. If one is a fraction and the other "
            "a percentage, read each in a source of its own and set `scale`.",
            levels=small.cell.only(TASK),
            metric=small.column,
        )


def _similar_ids(key: str, column: pd.Categorical, *, by_value: bool) -> Iterator[BuildWarning]:
    seen: dict[object, str] = {}
    for name in names_of(column) if len(column.categories) <= _MAX_NAMES else ():
        whole = name.removesuffix(".0")
        loose: object = (
            whole if as_decimal(whole) is not None or key == ITEMS.key else folded(name).rstrip(".")
        )
        if by_value and (number := as_decimal(name)) is not None:
            loose = number  # One script writes 1e-4, and another 0.0001.
        if (other := seen.setdefault(loose, name)) != name:
            yield BuildWarning(
                "similar-ids",
                f"{listing([other])} and {listing([name])} are read as two {key}s, since ids are "
                "text. If they are one, spell it one way.",
            )
            return
