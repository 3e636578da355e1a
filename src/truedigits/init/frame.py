"""Every field of every run, as text, and what follows from what among them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from truedigits.init.slots import MARK
from truedigits.readers.fields import dotted
from truedigits.stats.arrays import Floats, Ints, Mask

Texts = NDArray[np.object_]
"""An array of strings, with None for every blank."""

PLUS_MINUS = re.compile(r"±|\+/?-|\\pm")
_SAMPLE, _MOSTLY = 200, 0.6
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_BLANK = {"nan", "na", "n/a", "null", "none", "-", "--", "#n/a"}
_WRAPPED = re.compile(r"(?:tensor|array|np\.float\d+)\(([^,()]+)(, .*)?\)")


class Origin(Enum):
    PATH = auto()
    """A part of the files' paths."""
    KEY = auto()
    """A part of the names of a record's fields, such as a key of a JSON object."""
    INDEX = auto()
    """The position in a list."""
    COLUMN = auto()
    SETTING = auto()
    """An entry of a settings file."""
    ORDER = auto()
    """The file that a row is in, or the row's place there."""


@dataclass(frozen=True)
class Field:
    """A column of a Frame."""

    origin: Origin
    text: str
    """A slot's mark, or a field's own name with a mark for each slot in it."""
    name: str
    """As people would call it. For a slot that is the word before it, if there is one."""

    @property
    def is_slot(self) -> bool:
        return self.origin in (Origin.PATH, Origin.KEY, Origin.INDEX)

    @property
    def starred(self) -> str:
        """A column's name as the user types it, with dots for nesting and a star for each slot."""
        return MARK.sub("*", dotted(self.text))


FILE = Field(Origin.ORDER, "file", "file")
ROW = Field(Origin.ORDER, "row", "row")
"""A row's place among those that nothing else tells apart."""


def number_in(text: str) -> float | None:
    """The number in a cell, or None. `81.2 ± 0.6` gives its mean, and `81.2%` a fraction."""
    try:
        value = float(text)
    except ValueError:
        first = PLUS_MINUS.split(text)[0].strip("$ ") or text
        first = wrapped[1] if (wrapped := _WRAPPED.fullmatch(first)) else first
        try:
            value = float(first.removesuffix("%").replace(",", "."))
        except ValueError:
            return _TRUTH.get(text.casefold())
        value = value / 100 if "%" in text else value
    return value if math.isfinite(value) and "_" not in text else None


def is_list(text: str) -> bool:
    """Whether a cell holds a list or a mapping, as Python prints it."""
    return text[0] + text[-1] in ("[]", "{}")


def numbers_in(texts: Sequence[str]) -> list[float] | None:
    """The numbers of a column, or None if most of it is text. A stray word becomes NaN."""
    sample = [text for text in texts[:_SAMPLE] if text.casefold() not in _BLANK]
    if sum(number_in(text) is not None for text in sample) <= _MOSTLY * len(sample):
        return None
    return [math.nan if (value := number_in(text)) is None else value for text in texts]


@dataclass(frozen=True, eq=False)
class Frame:
    """The rows of a family's files. `FILE` is always one of its columns."""

    columns: Mapping[Field, Texts]
    _factorized: dict[Field, tuple[Ints, list[str]]] = field(default_factory=dict, init=False)
    _numbers: dict[Field, Floats | None] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.columns[FILE])

    def fields(self, origin: Origin) -> list[Field]:
        return [own for own in self.columns if own.origin is origin]

    def codes(self, own: Field) -> Ints:
        """Each row's place in `values`, or -1."""
        if own not in self._factorized:
            codes, values = pd.factorize(self.columns[own])
            self._factorized[own] = codes, values.tolist()
        return self._factorized[own][0]

    def values(self, own: Field) -> list[str]:
        """The field's distinct values, in the files' order."""
        self.codes(own)
        return self._factorized[own][1]

    def filled(self, own: Field) -> Mask:
        return self.codes(own) >= 0

    def is_numeric(self, own: Field) -> bool:
        if own not in self._numbers:
            found = numbers_in(self.values(own))
            self._numbers[own] = np.array([*found, math.nan])[self.codes(own)] if found else None
        return self._numbers[own] is not None

    def numbers(self, own: Field) -> Floats:
        """The field's number in each row, or NaN."""
        found = self._numbers[own] if self.is_numeric(own) else None
        return np.full(len(self), math.nan) if found is None else found

    def distinct_numbers(self, own: Field) -> Floats:
        every = self.numbers(own)
        return np.unique(every[~np.isnan(every)])

    def is_binary(self, own: Field) -> bool:
        return self.is_numeric(own) and {*self.distinct_numbers(own)[:3]} <= {0, 1}

    def is_whole(self, own: Field) -> bool:
        return self.is_numeric(own) and not (self.distinct_numbers(own) % 1).any()

    def groups(self, fields: Iterable[Field]) -> Ints:
        """One integer a row, equal where the rows agree in all of these."""
        combined, size = np.zeros(len(self), np.int64), 1
        for own in fields:
            width = len(self.values(own)) + 1
            if size * width >= 2**62:
                combined, size = pd.factorize(combined)[0], len(self)
            combined, size = combined * width + self.codes(own) + 1, size * width
        return combined

    def count(self, fields: Iterable[Field]) -> int:
        """How many combinations of their values there are."""
        return len(pd.unique(self.groups(fields)))

    def identify(self, fields: Iterable[Field]) -> bool:
        """Whether no two rows agree in all these fields."""
        return self.count(fields) == len(self)

    def determine(self, fields: Collection[Field], other: Field) -> bool:
        """Whether rows that agree in these fields agree in `other`."""
        return self.count(fields) == self.count([*fields, other])

    def grouped(self, values: Any, by: Iterable[Field]) -> Any:
        return pd.Series(values).groupby(self.groups(by), sort=False)

    def among(self, own: Field, values: Collection[str]) -> Mask:
        wanted = {*values}
        return np.array([*(value in wanted for value in self.values(own)), False])[self.codes(own)]

    def where(self, rows: Mask) -> Frame:
        if rows.all():
            return self
        return Frame({own: texts[rows] for own, texts in self.columns.items()})

    def first_rows(self, by: Iterable[Field]) -> Frame:
        return self.where(~pd.Series(self.groups(by)).duplicated().to_numpy())

    def with_columns(self, more: Mapping[Field, Texts]) -> Frame:
        wider = Frame({**self.columns, **more})
        wider._factorized.update({f: own for f, own in self._factorized.items() if f not in more})
        return wider
