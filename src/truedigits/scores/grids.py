"""Checking that sorted rows form whole grids, whose items are the same or disjoint."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from truedigits.errors import Problem, count, listing
from truedigits.readers.keys import RUN
from truedigits.scores.coded import NONE, Ints, Mask, starts, stretches
from truedigits.scores.origins import Block, Traced


@dataclass(frozen=True, eq=False)
class Run:
    system: str
    rows: slice
    items: Ints


@dataclass(frozen=True)
class Overlap:
    """Runs on one task that should have the same items, and do not."""

    task: str | None
    runs: list[Run]

    def item_sets(self) -> list[Ints]:
        return list({id(run.items): run.items for run in self.runs}.values())

    def shared(self) -> Ints:
        return reduce(np.intersect1d, self.item_sets())

    def every(self) -> Ints:
        return np.unique(np.concatenate(self.item_sets()))

    def problem(self, table: Traced, column: str, remedy: str) -> Problem:
        every = self.every()
        short = sorted(
            (run for run in self.runs if len(run.items) < len(every)), key=lambda r: len(r.items)
        )
        run, names = short[0], table.keys["item"].names
        lacking = np.setdiff1d(every, run.items)
        other = next(each for each in self.runs if lacking[0] in each.items)
        row = other.rows.start + int(np.argmax(table.keys["item"].codes[other.rows] == lacking[0]))
        return Problem(
            f"{table.identity(run.rows.start, RUN)} is incomplete: it has `{column}` for "
            f"{len(run.items):,} of {count(len(every), 'item')}, and lacks "
            f"{listing((names[code] for code in lacking.tolist()), 3)}.",
            remedy,
            table.keys["file"].at(run.rows.start),
            details=(
                f"`{names[int(lacking[0])]}` is in {table.place(row)}.",
                *[f"{count(len(short) - 1, 'more run')} also lack items."] * (len(short) > 1),
            ),
        )


def _pairable(table: Traced, separate: bool) -> list[list[Block]]:
    """The blocks among which an id means one item: a task's, unless systems are `separate`."""
    groups: dict[tuple[str | None, str | None], list[Block]] = {}
    for block in table.blocks():
        groups.setdefault((block[0] if separate else None, block[1]), []).append(block)
    return list(groups.values())


def overlaps(table: Traced, has: Mask, separate: bool) -> Iterator[Overlap]:
    """Among the rows in `has`: seeds of a system that differ in items, or systems that half do."""
    seed, item = table.keys["seed"].codes, table.keys["item"].codes
    for blocks in _pairable(table, separate):
        task = blocks[0][1]
        runs: list[Run] = []
        sets: dict[bytes, Ints] = {}
        for system, _, block in blocks:
            for part in stretches(seed[block]) if item[block].max() >= 0 else ():
                rows = slice(block.start + part.start, block.start + part.stop)
                codes = item[rows][has[rows] & (item[rows] >= 0)]
                if len(codes := codes[starts(codes)]):
                    runs.append(Run(system, rows, sets.setdefault(codes.tobytes(), codes)))
        if len(sets) > 1:
            groups = (Overlap(task, group) for group in _connected(runs, list(sets.values())))
            yield from (group for group in groups if len(group.item_sets()) > 1)


def _connected(runs: list[Run], sets: list[Ints]) -> list[list[Run]]:
    """Runs in groups that are tied together by a shared item or by their system."""
    index = {id(codes): i for i, codes in enumerate(sets)}
    items = np.concatenate(sets)
    order = np.argsort(items, kind="stable")
    owner = np.repeat(np.arange(len(sets)), [len(codes) for codes in sets])[order]
    shared = items[order][1:] == items[order][:-1]
    ties = [divmod(t, len(sets)) for t in np.unique((owner[1:] * len(sets) + owner[:-1])[shared])]
    first = {run.system: index[id(run.items)] for run in runs}
    ties += [(first[run.system], index[id(run.items)]) for run in runs]
    group = np.arange(len(sets))
    for a, b in ties:
        group[group == group[a]] = group[b]
    groups: dict[int, list[Run]] = {}
    for run in runs:
        groups.setdefault(int(group[index[id(run.items)]]), []).append(run)
    return list(groups.values())


def half_keyed(table: Traced, has: Mask) -> Iterator[Problem]:
    """Rows that lack a key which other rows of their system and task have."""
    for key in ("seed", "item", "sample", "cluster"):
        named = table.keys[key].codes >= 0
        if not named.any() or not (unnamed := has & ~named).any():
            continue
        for _, _, rows in table.blocks():
            if unnamed[rows].any() and (others := has[rows] & named[rows]).any():
                row, other = (rows.start + int(mask.argmax()) for mask in (unnamed[rows], others))
                yield table.problem(
                    row,
                    f"this row of {table.identity(row, RUN[:2])} has no {key}, but "
                    f"{table.place(other)} has one.",
                    "Fill it in. If this row is a total or a summary, leave it out.",
                )


def share_clusters(table: Traced, separate: bool) -> Iterator[Problem]:
    """Give each item its cluster in every system's rows, and refuse an item in two clusters."""
    item, cluster = table.keys["item"], table.keys["cluster"]
    if not cluster.names:
        return
    for blocks in _pairable(table, separate):
        of_item = np.full(len(item.names) + 2, NONE, cluster.codes.dtype)
        for _, _, rows in blocks:
            named = cluster.codes[rows] >= 0
            of_item[item.codes[rows][named]] = cluster.codes[rows][named]
        for _, _, rows in blocks:
            codes, shared = cluster.codes[rows], of_item[item.codes[rows]]
            if (differs := (codes >= 0) & (codes != shared)).any():
                at = int(differs.argmax())
                yield table.problem(
                    rows.start + at,
                    f"item `{item.at(rows.start + at)}` is in the cluster "
                    f"`{cluster.names[codes[at]]}` here, and in `{cluster.names[shared[at]]}` "
                    "elsewhere.",
                    "Give an item one cluster. If ids restart in each cluster, make them unique.",
                )
                break
            codes[:] = shared
