"""Folding rows with equal keys into one, where each brings other columns."""

from __future__ import annotations

import numpy as np

from truedigits.readers.keys import ID_KEYS
from truedigits.scores.coded import Ints, Mask, pack, starts
from truedigits.scores.draft import N_ITEMS, STDERR, STEPS, Draft
from truedigits.scores.numerals import State


def merge_rows(draft: Draft, *, selected: bool) -> None:
    """Rows that both hold one column stay apart, for validation to refuse.

    On a curve a blank was not logged, and a value that was logged twice is one value.
    """
    packed = pack([draft.keys[key] for key in ID_KEYS])
    if (packed[1:] != packed[:-1]).all():
        return
    first = starts(packed)
    group = np.repeat(np.arange(len(first)), np.diff(first, append=len(draft)))
    columns = [name for name in draft.states if not name.startswith("@")]
    on_curve = np.full(len(draft), selected)
    if STEPS in draft.states and not selected:
        steps = draft.numbers[STEPS]
        on_curve = (np.fmin.reduceat(steps, first) < np.fmax.reduceat(steps, first))[group]
    clash = np.zeros(len(first), bool)
    for name in columns:
        draft.clear(name, on_curve & (draft.states[name] == State.BLANK.value))
        clash[_clashes(draft, name, group, selected)] = True
    if not columns:
        clash[:] = True
    for name in columns:
        rows = np.flatnonzero((draft.states[name] != State.ABSENT.value) & ~clash[group])
        _move(draft, name, rows, first[group[rows]])
    keep: Mask = clash[group]
    keep[first] = True
    draft.keep(keep)


def _clashes(draft: Draft, name: str, group: Ints, selected: bool) -> Ints:
    rows = np.flatnonzero(draft.states[name] != State.ABSENT.value)
    again = group[rows[1:]] == group[rows[:-1]]
    if selected and name in draft.numbers:
        again &= draft.numbers[name][rows[1:]] != draft.numbers[name][rows[:-1]]
    return np.asarray(group[rows[1:][again]])


def _move(draft: Draft, name: str, rows: Ints, targets: Ints) -> None:
    arrays = [draft.states[name], draft.fields[name].codes]
    arrays += [draft.texts[name].codes] if name in draft.texts else []
    numbers = [draft.numbers[each] for each in (name, STDERR + name) if each in draft.numbers]
    for array in (*arrays, *numbers):
        array[targets] = array[rows]
    if N_ITEMS in draft.numbers:
        np.fmin.at(draft.numbers[N_ITEMS], targets, draft.numbers[N_ITEMS][rows])
    # A message about a value should point to the row that had one.
    for origin in (draft.lines, draft.keys["file"].codes):
        origin[targets] = origin[rows]
    clusters = draft.keys["cluster"].codes
    np.maximum.at(clusters, targets, clusters[rows])
