"""Checks that sorted rows form whole grids, and what `missing` and `incomplete` do if not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from truedigits import vocabulary
from truedigits.config.source import ColumnUse, Request, Roles
from truedigits.errors import Problem, count, listing, plural
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Key, Levels, system_name
from truedigits.model.variance import CLUSTERS, FOLDS, ITEMS, SEEDS, TEMPLATES
from truedigits.scores import tidy
from truedigits.scores.categoricals import used, with_codes
from truedigits.scores.log import ReadLog
from truedigits.scores.naming import cell_name, in_note, keys_at, name_at, place_of, problem_at
from truedigits.scores.replication import are_splits
from truedigits.scores.spellings import misspelling
from truedigits.scores.tidy import FILE, NUMBER, STATE, State, ids, numbers, put, states
from truedigits.stats.arrays import Ints, Mask

_FILL = "If an absent item is a failure, set `incomplete: fill` and `missing: 0`."
_TOO_FEW = "Finish the runs, leave them out with `exclude`, or count a failure with `missing: 0`."

# --- Missing scores ------------------------------------------------------------------------------


def expected_rows(
    frame: pd.DataFrame, uses: Sequence[ColumnUse], request: Request, log: ReadLog
) -> Mask:
    """The rows that should have this column. A cell that lacks it altogether has none."""
    name = uses[0].name
    logged, per_item = states(frame, name) < State.BLANK.value, ids(frame, ITEMS.key).codes >= 0
    if logged.all():
        return logged
    expected, empty = np.zeros(len(frame), bool), np.zeros(len(frame), bool)
    for cell, rows in tidy.cell_rows(frame, request.roles.factors).items():
        own = logged[rows]
        if not own.any() and request.source.missing == 0 and name in request.answer_columns:
            own = states(frame, name)[rows] == State.BLANK.value  # It answered nothing.
        if own.any():
            # Totals of one metric may stand beside items of another.
            items = per_item[rows]
            expected[rows] = np.where(items, (own & items).any(), (own & ~items).any())
            continue
        empty[rows] = True
        if any(use.applies_to(cell.get(TASK)) and not use.optional for use in uses):
            message = (
                f"{cell_name(cell)} has no `{name}` ({place_of(frame, rows.start)}), "
                "so its cell stays empty."
            )
            log.warnings.append(BuildWarning("no-data", message, levels=cell, metric=name))
    tidy.clear(frame, name, empty)
    return expected


def is_missing(states: Ints) -> Mask:
    return np.asarray((states == State.NAN.value) | (states >= State.BLANK.value))


def settle_missing(
    frame: pd.DataFrame, name: str, expected: Mask, request: Request, log: ReadLog
) -> Mask:
    """Drop or fill as `missing` says. Returns the rows that must still have a value."""
    own, policy = states(frame, name).copy(), request.source.missing
    gaps = expected & is_missing(own)
    drops = policy in ("drop", "drop-own")
    unanswered = tidy.holds_texts(frame, name) and not drops
    can_fill = not unanswered or (policy == 0 and name in request.answer_columns)
    if policy == "error" or not can_fill or not gaps.any():
        return expected
    code = "missing-dropped" if drops else "missing-filled"
    fate = "left out" if drops else "counted as wrong" if unanswered else f"counted as {policy:g}"
    noun = "answer" if unanswered else "score"
    for cell, rows in tidy.cell_rows(frame, request.roles.factors).items():
        if not (here := np.flatnonzero(gaps[rows]) + rows.start).size:
            continue
        own[here] = State.PERCENT if (own[rows] == State.PERCENT.value).any() else State.OK
        tally = f"{len(here):,} of {count(int(expected[rows].sum()), noun)}"
        was = "was" if len(here) == 1 else "were"
        message = (
            f"{cell_name(cell)}: {tally} of `{name}` {was} missing and {fate}, "
            f"as `missing` says (the first is in {place_of(frame, int(here[0]))})."
        )
        note = f"For {in_note(cell) or 'this table'}, {tally} {was} missing and {fate}."
        together = f"In {{n}} cells, missing {noun}s were {fate}."
        log.warnings.append(BuildWarning(code, message, note, cell, name, together))
    if drops:
        tidy.clear(frame, name, gaps)
    elif unanswered:
        tidy.give_no_answer(frame, name, gaps)
    else:
        put(frame, STATE + name, own)
        put(frame, NUMBER + name, np.where(gaps, policy, numbers(frame, name)))
    return expected & ~gaps


# --- Keys that only some rows have ---------------------------------------------------------------


def half_keyed(frame: pd.DataFrame, has: Mask, roles: Roles) -> Iterator[Problem]:
    """Among the rows in `has`, those that lack a key which other rows of their cell have."""
    for key in (key for key in roles.keys if key not in roles.factors):
        named = ids(frame, key).codes >= 0
        if not named.any() or not (unnamed := has & ~named).any():
            continue
        for rows in tidy.cell_rows(frame, roles.factors).values():
            if unnamed[rows].any() and (others := has[rows] & named[rows]).any():
                row, other = (rows.start + int(mask.argmax()) for mask in (unnamed[rows], others))
                yield problem_at(
                    frame,
                    row,
                    f"this row of {keys_at(frame, roles.factors, row)} has no {key}, but "
                    f"{place_of(frame, other)} has one.",
                    "Fill it in. If this row is a total or a summary, leave it out.",
                )


def parts_as_folds(frame: pd.DataFrame, request: Request) -> Iterator[Problem]:
    """Some tools call the training and the test set folds, and their mean is no score."""
    if FOLDS.key not in request.roles.replicates or len(folds := used(ids(frame, FOLDS.key))) < 2:
        return
    if parts := [name for name in folds if vocabulary.LIKE_PART.fullmatch(name.casefold())]:
        yield problem_at(
            frame,
            int(np.argmax(ids(frame, FOLDS.key) == parts[0])),
            f"`fold` is `{parts[0]}`, which is a part of the data, and no fold of it.",
            f"Keep one of {listing(folds)} with `where: {{fold: NAME}}` on source "
            f"`{request.name}`, or leave this one out with `exclude`.",
        )


def share_clusters(frame: pd.DataFrame, roles: Roles, *, separate: bool) -> list[Problem]:
    """Give each item its cluster in every system's rows, and refuse an item in two clusters."""
    item, cluster = ids(frame, ITEMS.key), ids(frame, CLUSTERS.key)
    if not len(cluster.categories):
        return []
    codes, problems = cluster.codes.copy(), []
    for cells in _pairable(frame, roles, separate):
        of_item = np.full(len(item.categories) + 1, -1, codes.dtype)
        for rows in cells.values():
            named = codes[rows] >= 0
            of_item[item.codes[rows][named]] = codes[rows][named]
        for rows in cells.values():
            shared = of_item[item.codes[rows]]
            if (differs := (codes[rows] >= 0) & (codes[rows] != shared)).any():
                row = rows.start + int(differs.argmax())
                message = (
                    f"item `{item[row]}` is in the cluster `{cluster[row]}` here, and in "
                    f"`{cluster.categories[shared[row - rows.start]]}` elsewhere."
                )
                remedy = (
                    "Give an item one cluster. If ids restart in each cluster, make them unique."
                )
                problems.append(problem_at(frame, row, message, remedy))
                break
            codes[rows] = shared
    put(frame, CLUSTERS.key, with_codes(cluster, codes))
    return problems


def _pairable(frame: pd.DataFrame, roles: Roles, separate: bool) -> list[dict[Levels, slice]]:
    """The cells among which an id means one item: a setting's, unless systems are `separate`."""
    groups: dict[Levels, dict[Levels, slice]] = {}
    for cell, rows in tidy.cell_rows(frame, roles.factors).items():
        groups.setdefault(cell if separate else roles.setting_of(cell), {})[cell] = rows
    return list(groups.values())


# --- Runs that lack items ------------------------------------------------------------------------


@dataclass(frozen=True, eq=False)
class _RunItems:
    cell: Levels
    rows: slice
    items: Ints
    """Runs with equal items share one array."""


@dataclass(frozen=True)
class Overlap:
    """Runs on one task that should have the same items, and do not."""

    runs: list[_RunItems]
    of_one_split: bool = False

    def item_sets(self) -> list[Ints]:
        return list({id(run.items): run.items for run in self.runs}.values())

    def shared(self) -> Ints:
        return reduce(np.intersect1d, self.item_sets())

    def every(self) -> Ints:
        return np.unique(np.concatenate(self.item_sets()))

    def problem(self, frame: pd.DataFrame, roles: Roles, column: str, remedy: str) -> Problem:
        every, item = self.every(), ids(frame, ITEMS.key)
        short = [run for run in self.runs if len(run.items) < len(every)]
        run = min(short, key=lambda run: len(run.items))
        lacking = np.setdiff1d(every, run.items)
        other = next(each for each in self.runs if lacking[0] in each.items)
        row = other.rows.start + int(np.argmax(item.codes[other.rows] == lacking[0]))
        return Problem(
            f"{keys_at(frame, roles.run, run.rows.start)} is incomplete: it has `{column}` "
            f"for {len(run.items):,} of {count(len(every), 'item')}, and lacks "
            f"{listing(item.categories[lacking].tolist(), 3)}.",
            remedy,
            name_at(frame, FILE, run.rows.start),
            details=(
                f"`{item[row]}` is in {place_of(frame, row)}.",
                *[f"{count(len(short) - 1, 'more run')} also lack items."] * (len(short) > 1),
            ),
        )


def overlaps(
    frame: pd.DataFrame, has: Mask, roles: Roles, *, separate: bool, test_share: float | None
) -> Iterator[Overlap]:
    """Among the rows in `has`: runs of a cell that differ in items, or cells that half do.

    A split has items of its own, so it is held only against the same split elsewhere.
    """
    splitting = [key for key in roles.replicates if key != TEMPLATES.key]
    replicates, item = tidy.key_codes(frame, roles.replicates), ids(frame, ITEMS.key).codes
    if item.max(initial=-1) < 0:
        return
    for cells in _pairable(frame, roles, separate):
        by_split: dict[tuple[int, ...], list[_RunItems]] = {}
        sets: dict[bytes, Ints] = {}
        for cell, block in cells.items():
            if item[block].max() < 0:
                continue
            parts = tidy.stretches(*(codes[block] for codes in replicates))
            first = [block.start + part.start for part in parts]
            levels = {key: ids(frame, key).codes[first].tolist() for key in splitting}
            n_folds, n_seeds = (len({*levels.get(key, ())}) for key in (FOLDS.key, SEEDS.key))
            is_split = are_splits(n_folds, n_seeds, test_share)
            for part, *split in zip(parts, *levels.values(), strict=True):
                rows = slice(block.start + part.start, block.start + part.stop)
                codes = item[rows][has[rows] & (item[rows] >= 0)]
                if len(codes := codes[tidy.starts(codes)]):
                    run = _RunItems(cell, rows, sets.setdefault(codes.tobytes(), codes))
                    by_split.setdefault(tuple(split) * is_split, []).append(run)
        for split_levels, runs in by_split.items():
            if len(distinct := Overlap(runs).item_sets()) > 1:
                groups = (Overlap(own, bool(split_levels)) for own in _connected(runs, distinct))
                yield from (group for group in groups if len(group.item_sets()) > 1)


def incomplete_runs(
    frame: pd.DataFrame, name: str, expected: Mask, request: Request
) -> Iterator[Problem]:
    if request.source.incomplete == "intersect":
        return
    found = list(_overlaps_in(frame, name, expected, request))
    misspelt = misspelling(frame, request) if found else None
    for overlap in found:
        if request.source.rows == "items" and _has_a_row_a_run(overlap):
            yield _runs_as_items(frame, overlap, request)
        else:
            yield overlap.problem(frame, request.roles, name, misspelt or _remedy(overlap, request))


def _has_a_row_a_run(overlap: Overlap) -> bool:
    return all(run.rows.stop - run.rows.start == 1 for run in overlap.runs)


def _runs_as_items(frame: pd.DataFrame, overlap: Overlap, request: Request) -> Problem:
    row, keys = overlap.runs[0].rows.start, request.roles.replicates
    key = next((key for key in keys if name_at(frame, key, row) is not None), keys[0])
    return Problem(
        f"each row has a {key} of its own, so the rows are runs. But `kind: counts` and "
        "`rows: items` take each row for one item of a data set.",
        f"For the mean over the {plural(key)}, use `kind: leaderboard`, without `rows: items`. If "
        f"the rows are items after all, set `columns: {{unused: {key}}}` on source "
        f"`{request.name}`.",
        name_at(frame, FILE, row),
    )


def intersect(frame: pd.DataFrame, name: str, has: Mask, request: Request, log: ReadLog) -> Mask:
    """Keep the items that every run `has`. Returns the rows that lose their value by that."""
    return _keep_shared(frame, name, _overlaps_in(frame, name, has, request), request, log)


def drop_within_cells(frame: pd.DataFrame, name: str, request: Request, log: ReadLog) -> None:
    """After `missing: drop-own`, an item that one run lost is lost to its cell's other runs."""
    roles, item = request.roles, ids(frame, ITEMS.key).codes
    valued = states(frame, name) <= State.PERCENT.value
    # Splits are paired by their totals, which must therefore be over the same items.
    splits = (each for each in _overlaps_in(frame, name, valued, request) if each.of_one_split)
    valued &= ~_keep_shared(frame, name, splits, request, log)
    share, extra = request.source.test_share, np.zeros(len(frame), bool)
    for overlap in overlaps(frame, valued, roles, separate=True, test_share=share):
        cell, shared = overlap.runs[0].cell, overlap.shared()
        tally = f"{len(shared):,} of {count(len(overlap.every()), 'item')}"
        if not len(shared):
            log.problems.append(overlap.problem(frame, roles, name, _TOO_FEW))
        log.warnings.append(
            BuildWarning(
                "intersected",
                f"Only the {tally} for which every run of {cell_name(cell)} has `{name}` are used "
                "for it. If the hard items are the ones that failed, its score is too good.",
                f"For {in_note(cell) or 'this table'}, scores use the {tally} that all of its "
                "runs completed.",
                cell,
                name,
                "In {n} cells, scores use only the items that all of their runs completed.",
            )
        )
        for run in overlap.runs:
            extra[run.rows] = ~np.isin(item[run.rows], shared)
    tidy.clear(frame, name, extra)
    valued &= ~extra
    for cell, rows in tidy.cell_rows(frame, roles.factors).items():
        left = item[rows][valued[rows]]
        # One item would be read as a total, and so as independent of the others' items.
        if len(left) and 0 <= left.min() == left.max() and np.ptp(item[rows][item[rows] >= 0]):
            message = f"{cell_name(cell)} has `{name}` for only one item."
            log.problems.append(problem_at(frame, rows.start, message, _TOO_FEW))


def _keep_shared(
    frame: pd.DataFrame, name: str, found: Iterable[Overlap], request: Request, log: ReadLog
) -> Mask:
    item, extra = ids(frame, ITEMS.key).codes, np.zeros(len(frame), bool)
    for overlap in found:
        if not len(shared := overlap.shared()):
            remedy = _remedy(overlap, request)
            log.problems.append(overlap.problem(frame, request.roles, name, remedy))
            continue
        shortest = min(overlap.runs, key=lambda run: len(run.items))
        setting = request.roles.setting_of(shortest.cell)
        tally = f"{len(shared):,} of {count(len(overlap.every()), 'item')}"
        labelled = f" on {in_note(setting)}" if setting else ""
        on_task = f" on {', '.join(Key(setting=setting).place)}" if setting else ""
        log.warnings.append(
            BuildWarning(
                "intersected",
                f"Only the {tally}{on_task} for which every run has `{name}` are used. "
                f"`{system_name(shortest.cell)}` has the fewest, {len(shortest.items):,}. "
                "If the hard items are the ones that failed, the scores are too good.",
                f"Scores{labelled} use the {tally} that every run completed.",
                together="In {n} settings, scores use only the items that every run completed.",
                levels=setting,
                metric=name,
            )
        )
        for run in overlap.runs:
            extra[run.rows] = ~np.isin(item[run.rows], shared)
    tidy.clear(frame, name, extra)
    return extra


def _overlaps_in(frame: pd.DataFrame, name: str, has: Mask, request: Request) -> Iterator[Overlap]:
    separate, share = request.separate(name), request.source.test_share
    return overlaps(frame, has, request.roles, separate=separate, test_share=share)


def _connected(runs: list[_RunItems], sets: list[Ints]) -> list[list[_RunItems]]:
    """Runs in groups that are tied together by a shared item or by their cell."""
    index = {id(codes): i for i, codes in enumerate(sets)}
    items = np.concatenate(sets)
    order = np.argsort(items, kind="stable")
    owner = np.repeat(np.arange(len(sets)), [len(codes) for codes in sets])[order]
    shared = items[order][1:] == items[order][:-1]
    ties = [divmod(t, len(sets)) for t in np.unique((owner[1:] * len(sets) + owner[:-1])[shared])]
    first = {run.cell: index[id(run.items)] for run in runs}
    ties += [(first[run.cell], index[id(run.items)]) for run in runs]
    group = np.arange(len(sets))
    for a, b in ties:
        group[group == group[a]] = group[b]
    groups: dict[int, list[_RunItems]] = {}
    for run in runs:
        groups.setdefault(int(group[index[id(run.items)]]), []).append(run)
    return list(groups.values())


def _remedy(overlap: Overlap, request: Request) -> str:
    on_source = f"on source `{request.name}`"
    if overlap.of_one_split and 2 * len(overlap.shared()) < len(overlap.every()):
        return (
            "Systems are compared split by split, so all need the same splits. To count each "
            f"system's predictions as one test set, set `ignore: [{FOLDS.key}]` {on_source}."
        )
    if len(overlap.shared()):
        return (
            f"Finish the run, or set `incomplete: intersect` {on_source} to use only the "
            f"{count(len(overlap.shared()), 'item')} that all runs share. {_FILL}"
        )
    if request.source.rows == "items":
        return (
            "If every file lists the same test cases in the same order, set `rows: aligned-items` "
            f"{on_source}. Otherwise name their id with `columns: {{item: FIELD}}`."
        )
    return (
        "No item is in every run. If these are the folds of a cross-validation, name them with "
        f"`columns: {{{FOLDS.key}: FIELD}}` or, in format version 2, with `{{{FOLDS.key}}}` in "
        "`files`. For random splits, state their `test_share`. " + _FILL
    )
