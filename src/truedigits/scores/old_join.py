"""The Scores of a table that reads several sources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from truedigits.errors import InputError, Problem
from truedigits.readers.keys import ID_KEYS, where_is
from truedigits.scores import grids
from truedigits.scores.coded import Coded, Ints, pack, recode, sort_order, starts
from truedigits.scores.oddities import CODES, oddities
from truedigits.scores.old_scores import Facts, Place, Rows, Scores, present

_REMEDY = (
    "Its sources must give every run the same items. Read them in one source with "
    "`incomplete: intersect`, or leave the others out with `exclude`."
)


def join(parts: Sequence[Scores]) -> Scores:
    """All rows of all parts. A result that two of them hold is refused, as are uneven items."""
    if len(parts) == 1:
        return parts[0]
    table = _stacked([part.table for part in parts])
    table = table.take(sort_order(pack([table.keys[key] for key in ID_KEYS])))
    ids = pack([table.keys[key] for key in ID_KEYS])
    paired = {
        place[2] for part in parts for place, known in part.facts.items() if not known.separate
    }
    problems = list(grids.share_clusters(table, separate=not paired))
    for column in dict.fromkeys([*table.numbers, *table.texts]):
        has = present(table, column)
        overlaps = grids.overlaps(table, has, separate=column not in paired)
        uneven = (overlap.problem(table, column, _REMEDY) for overlap in overlaps)
        twice = _twice(table, ids, np.flatnonzero(has), column)
        problems += list(twice) or list(grids.half_keyed(table, has)) or uneven
    facts = _facts(parts, problems)
    if problems:
        raise InputError(*dict.fromkeys(problems))
    scores = Scores(_merged(table, ids), facts)
    # Whether a seed is missing or a run is odd shows only beside all the others.
    kept = (warning for part in parts for warning in part.warnings if warning.code not in CODES)
    return replace(scores, warnings=tuple(dict.fromkeys([*kept, *oddities(scores)])))


def _stacked(tables: Sequence[Rows]) -> Rows:
    def coded(groups: Sequence[Mapping[str, Coded]]) -> dict[str, Coded]:
        return {
            name: _unified(
                [
                    group.get(name) or Coded.constant(None, len(table))
                    for group, table in zip(groups, tables, strict=True)
                ]
            )
            for name in dict.fromkeys(name for group in groups for name in group)
        }

    numbers = {
        name: np.concatenate([t.numbers.get(name, np.full(len(t), np.nan)) for t in tables])
        for name in dict.fromkeys(name for table in tables for name in table.numbers)
    }
    return Rows(
        coded([table.keys for table in tables]),
        numbers,
        coded([table.texts for table in tables]),
        np.concatenate([table.lines for table in tables]),
    )


def _unified(parts: Sequence[Coded]) -> Coded:
    names = Coded.of(name for part in parts for name in part.names)
    new = np.split(names.codes, np.cumsum([len(part.names) for part in parts])[:-1])
    codes = [recode(part.codes, each) for part, each in zip(parts, new, strict=True)]
    return Coded(names.names, np.concatenate(codes))


def _twice(table: Rows, ids: Ints, rows: Ints, column: str) -> Iterator[Problem]:
    for i in np.flatnonzero(ids[rows[1:]] == ids[rows[:-1]])[:1].tolist():
        yield table.problem(
            int(rows[i + 1]),
            f"duplicate result: `{column}` of {table.identity(int(rows[i]))} is in two of the "
            f"table's sources; it is also in {table.place(int(rows[i]))}.",
            "Narrow `files` or `where` of one of them.",
        )


def _merged(table: Rows, ids: Ints) -> Rows:
    """One row for rows with equal keys, each of which brought other columns."""
    first = starts(ids)
    if len(first) == len(table):
        return table
    return replace(
        table.take(first),
        numbers={name: np.fmax.reduceat(column, first) for name, column in table.numbers.items()},
        texts={
            name: Coded(column.names, np.maximum.reduceat(column.codes, first))
            for name, column in table.texts.items()
        },
    )


def _facts(parts: Sequence[Scores], problems: list[Problem]) -> dict[Place, Facts]:
    facts: dict[Place, Facts] = {}
    for part in parts:
        for place, new in part.facts.items():
            old = facts.get(place)
            if old and old.n_items and new.n_items and old.n_items != new.n_items:
                message = (
                    f"one source gives {where_is(*place[:2])} {old.n_items:,} items, "
                    f"and another {new.n_items:,}."
                )
                problems.append(Problem(message, "Declare `n_items` once, under `tasks`."))
            facts[place] = (
                new
                if old is None
                else replace(
                    old,
                    paired_seeds=old.paired_seeds and new.paired_seeds,
                    n_items=old.n_items or new.n_items,
                    stderr=None,
                )
            )
    return facts
