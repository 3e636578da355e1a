"""A source's rows between reading and validation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truedigits.readers.natural import natural_key
from truedigits.scores import archive
from truedigits.scores.cells import NO_FIELD, as_arrow, as_names
from truedigits.scores.coded import Coded, Floats, Ints, Mask, recode, smallest_type
from truedigits.scores.numerals import State
from truedigits.scores.origins import Traced

# Columns of our own, under names that no metric has.
STEPS = "@step"
BEST = "@best"
N_ITEMS = "@n"
STDERR = "@stderr:"

_GROUPS = ("keys", "texts", "fields", "numbers", "states")
_MAX_NATURAL = 50_000


@dataclass
class Draft(Traced):
    """Columns of equal length. It changes in place, so that a large source is held only once."""

    lines: Ints
    keys: dict[str, Coded] = field(default_factory=dict)
    texts: dict[str, Coded] = field(default_factory=dict)
    numbers: dict[str, Floats] = field(default_factory=dict)
    states: dict[str, Ints] = field(default_factory=dict)
    """The `State` of each cell of a text or number column."""
    fields: dict[str, Coded] = field(default_factory=dict)
    """What the file calls each cell's column."""

    def keep(self, rows: Ints | Mask) -> None:
        self.lines = self.lines[rows]
        for group in _GROUPS:
            columns = getattr(self, group)
            for name, column in columns.items():
                columns[name] = column.take(rows) if isinstance(column, Coded) else column[rows]

    def valued(self, column: str) -> Mask:
        return self.states[column] <= State.PERCENT.value

    def clear(self, column: str, rows: Ints | Mask | slice) -> None:
        """Make these cells absent."""
        self.states[column][rows] = State.ABSENT
        if column in self.numbers:
            self.numbers[column][rows] = np.nan
        if column in self.texts:
            self.texts[column].codes[rows] = NO_FIELD

    def field_at(self, column: str, row: int) -> str:
        return self.fields[column].at(row) or column

    def columns(self) -> dict[str, Any]:
        """Every column, named for `archive`."""
        return {"lines:": self.lines} | {
            f"{group}:{name}": column
            for group in _GROUPS
            for name, column in getattr(self, group).items()
        }

    @classmethod
    def of_columns(cls, columns: dict[str, Any]) -> Draft:
        return cls(columns["lines:"], **{g: archive.group(columns, g) for g in _GROUPS})


def concatenated(drafts: Sequence[Draft]) -> Draft:
    """One draft, with each column's names distinct and in order. The parts are emptied."""
    whole = Draft(np.concatenate([draft.lines for draft in drafts] or [np.zeros(0, np.int32)]))
    for group in _GROUPS:
        filler, joined = _JOINERS.get(group, _CODED)
        for name in sorted({name for draft in drafts for name in getattr(draft, group)}):
            parts = [
                columns.pop(name) if name in (columns := getattr(draft, group)) else filler(draft)
                for draft in drafts
            ]
            getattr(whole, group)[name] = joined(parts)
    return whole


def unified(parts: Sequence[Coded]) -> Coded:
    """Coded columns end to end, with the names distinct and in order."""
    every = pa.concat_arrays([as_arrow(part.names) for part in parts]).dictionary_encode()
    order = _order(every.dictionary)
    rank = np.empty(len(order), smallest_type(len(order)))
    rank[order] = np.arange(len(order))
    new = rank[every.indices.to_numpy()]
    ends = accumulate(len(part.names) for part in parts)
    codes = [
        recode(part.codes, new[end - len(part.names) : end])
        for part, end in zip(parts, ends, strict=True)
    ]
    names = every.dictionary.take(order)
    few = len(names) <= _MAX_NATURAL
    return Coded(tuple(names.to_pylist()) if few else as_names(names), np.concatenate(codes))


def _order(names: Any) -> Ints:
    if len(names) <= _MAX_NATURAL:
        keys = [natural_key(name) for name in names.to_pylist()]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    # So many names are ids that nobody reads, and by length first is nearly natural order.
    table = pa.table({"length": pc.binary_length(names), "name": names})
    order = pc.sort_indices(table, [("length", "ascending"), ("name", "ascending")])
    return np.asarray(order, np.int64)


_Joiner = tuple[Callable[[Draft], Any], Callable[[Any], Any]]
_CODED: _Joiner = (lambda draft: Coded.constant(None, len(draft), NO_FIELD), unified)
_JOINERS: dict[str, _Joiner] = {
    "numbers": (lambda draft: np.full(len(draft), np.nan), np.concatenate),
    "states": (lambda draft: np.full(len(draft), State.ABSENT, np.int8), np.concatenate),
}
