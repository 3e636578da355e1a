"""The Scores of a table that reads several sources."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from truedigits.config.source import Roles
from truedigits.errors import InputError, Problem
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels
from truedigits.model.variance import ITEMS
from truedigits.readers.harnesses import setup_warnings
from truedigits.scores import checks, tidy
from truedigits.scores.categoricals import with_codes
from truedigits.scores.log import Exclusion
from truedigits.scores.naming import cell_name, keys_at, place_of, problem_at
from truedigits.scores.scores import ColumnInfo, Scores
from truedigits.scores.tidy import NUMBER, numbers, put
from truedigits.scores.warnings import DATA_CODES, data_warnings
from truedigits.stats.arrays import Mask

_REMEDY = (
    "Its sources must give every run the same items. Read them in one source with "
    "`incomplete: intersect`, or leave the others out with `exclude`."
)


def join(parts: Sequence[Scores]) -> Scores:
    """All rows of all parts, which have the same roles.

    A result that two of them hold is refused, as are uneven items.
    """
    if len(parts) == 1:
        return parts[0]
    roles = parts[0].roles
    if any(part.roles != roles for part in parts):
        raise ValueError("Scores with different roles cannot be joined")
    frame = tidy.concat_frames([part.frame.copy(deep=False) for part in parts])
    tidy.sort_categories(frame, always=True)
    frame = tidy.sort_rows(frame, roles.identity)
    paired = {name for part in parts for (_, name), info in part.info.items() if not info.separate}
    shares = (info.test_share for part in parts for info in part.info.values())
    share = next(filter(None, shares), None)
    gridded = {name for part in parts for _, name in part.info}
    problems = checks.share_clusters(frame, roles, separate=not paired)
    for column in dict.fromkeys(
        [*tidy.with_prefix(frame, NUMBER), *tidy.with_prefix(frame, tidy.TEXT)]
    ):
        has = tidy.has_value(frame, column)
        scored = has & (column in gridded)
        overlaps = partial(checks.overlaps, frame, roles=roles, test_share=share)
        asked = scored | _dropped(frame, column, parts)
        uneven = list(overlaps(asked, separate=column not in paired))
        if not uneven and (asked != scored).any():
            uneven = list(overlaps(scored, separate=True))
        problems += (
            list(_held_twice(frame, has, roles, column))
            or list(checks.half_keyed(frame, has, roles))
            or [overlap.problem(frame, roles, column, _REMEDY) for overlap in uneven]
        )
    info = _joined_info(parts, problems)
    if problems:
        raise InputError(*dict.fromkeys(problems))
    scores = Scores(_merged(frame, roles), info, roles=roles)
    # Whether a seed is missing or a run is odd shows only beside all the others.
    own = (each for part in parts for each in _beside_the_others(part, scores))
    kept = [each for each in own if each.code not in DATA_CODES]
    notes = {each.note for each in kept}
    unlike = (each for each in _unlike_setups(parts) if each.note not in notes)
    return replace(scores, warnings=tuple(dict.fromkeys([*kept, *unlike, *data_warnings(scores)])))


def _beside_the_others(part: Scores, joined: Scores) -> Iterator[BuildWarning]:
    """A source's warnings, with no note that a level was excluded which the table shows."""
    notes = {
        each.warning(): _exclusion_note(each, part, joined)
        for each in part.exclusions
        if each.name in joined.roles.factors
    }
    return (replace(each, note=notes.get(each, each.note)) for each in part.warnings)


def _exclusion_note(excluded: Exclusion, part: Scores, joined: Scores) -> str | None:
    """Nothing is said of a level that another source supplies in the place of this one's."""
    factor, cells, shown = excluded.name, {*joined.cells}, joined.levels(excluded.name)
    gone = [level for level in excluded.values if level not in shown]
    in_part = [
        level
        for level in excluded.values
        if level in shown and not all(cell | {factor: level} in cells for cell in part.cells)
    ]
    notes = excluded.note(gone), excluded.note(in_part, in_part=True)
    return " ".join(filter(None, notes)) or None


def _unlike_setups(parts: Sequence[Scores]) -> Iterator[BuildWarning]:
    """Among sources that meet in a contest. Others may run a task in two ways on purpose."""
    rivals: dict[tuple[Levels, str], dict[Scores, None]] = {}
    for part in (part for part in parts if part.setups):
        for cell, column in part.info:
            rivals.setdefault((part.roles.setting_of(cell), column), {})[part] = None
    by_task = ((setting.get(TASK), tuple(own)) for (setting, _), own in rivals.items())
    for task, own in dict.fromkeys(by_task):
        yield from setup_warnings(each for p in own for each in p.setups if each.task == task)


def _dropped(frame: pd.DataFrame, column: str, parts: Sequence[Scores]) -> Mask:
    """The rows of the cells that may lack some of their items by `missing: drop-own`."""
    found, item = np.zeros(len(frame), bool), tidy.ids(frame, ITEMS.key).codes
    known = (entry for part in parts for entry in part.info.items())
    if cells := {cell for (cell, name), info in known if name == column and info.own_items}:
        for cell, rows in tidy.cell_rows(frame, parts[0].roles.factors).items():
            found[rows] = (cell in cells) & (item[rows] >= 0)
    return found


def _held_twice(frame: pd.DataFrame, has: Mask, roles: Roles, column: str) -> Iterator[Problem]:
    rows = np.flatnonzero(has)
    repeats = ~tidy.is_start(*(codes[rows] for codes in tidy.key_codes(frame, roles.identity)))
    if repeats.any():
        first, again = rows[repeats.argmax() - 1 :][:2].tolist()
        yield problem_at(
            frame,
            again,
            f"duplicate result: `{column}` of {keys_at(frame, roles.identity, first)} is in "
            f"two of the table's sources; it is also in {place_of(frame, first)}.",
            "Narrow `files` or `where` of one of them.",
        )


def _merged(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """One row for rows with equal keys, each of which brought other columns."""
    first = tidy.starts(*tidy.key_codes(frame, roles.identity))
    if len(first) == len(frame):
        return frame
    merged = frame.take(first).reset_index(drop=True)
    for name in tidy.with_prefix(frame, NUMBER):
        put(merged, NUMBER + name, np.fmax.reduceat(numbers(frame, name), first))
    for name in tidy.with_prefix(frame, tidy.TEXT):
        text = tidy.texts(frame, name)
        put(merged, tidy.TEXT + name, with_codes(text, np.maximum.reduceat(text.codes, first)))
    return merged


def _joined_info(
    parts: Sequence[Scores], problems: list[Problem]
) -> dict[tuple[Levels, str], ColumnInfo]:
    info: dict[tuple[Levels, str], ColumnInfo] = {}
    for (cell, column), new in (entry for part in parts for entry in part.info.items()):
        if (old := info.get((cell, column))) is None:
            info[cell, column] = new
            continue
        if old.n_items and new.n_items and old.n_items != new.n_items:
            message = (
                f"one source gives {cell_name(cell)} {old.n_items:,} items, "
                f"and another {new.n_items:,}."
            )
            problems.append(Problem(message, "Declare `n_items` once, under `tasks`."))
        info[cell, column] = replace(
            old,
            paired_seeds=old.paired_seeds and new.paired_seeds,
            n_items=old.n_items or new.n_items,
            stderr=None,
            own_items=old.own_items or new.own_items,
            test_share=max(old.test_share or 0, new.test_share or 0) or None,
            tried=old.tried and new.tried,
        )
    return info
