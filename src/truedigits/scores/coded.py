"""Text columns as integer codes, and the arithmetic on codes that aligning rows needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from truedigits.readers.natural import natural_key

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NONE = -1
"""The code of a row that has no value."""

_PIECE = 2**15


class PackedNames(Sequence[str]):
    """Strings in one UTF-8 buffer, so that millions of item ids cost nothing until asked for."""

    def __init__(self, data: NDArray[np.uint8], offsets: Ints) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def of(cls, names: Sequence[str]) -> PackedNames:
        if isinstance(names, PackedNames):
            return names
        encoded = [name.encode(errors="replace") for name in names]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        i = range(len(self))[index]
        return self.data[self.offsets[i] : self.offsets[i + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        data = self.data.tobytes()
        return (data[start:stop].decode() for start, stop in pairwise(self.offsets.tolist()))


@dataclass(frozen=True, eq=False)
class Coded:
    """A text column: `names[codes[i]]` is row i's value, and a negative code means none."""

    names: Sequence[str]
    codes: Ints

    @classmethod
    def of(cls, values: Iterable[str | None]) -> Coded:
        """Codes for `values`, with the names in natural order."""
        every = list(values)
        names = tuple(sorted({value for value in every if value is not None}, key=natural_key))
        code: dict[str | None, int] = {name: i for i, name in enumerate(names)}
        return cls(names, np.array([code.get(value, NONE) for value in every], np.int32))

    @classmethod
    def constant(cls, name: str | None, rows: int, otherwise: int = NONE) -> Coded:
        if name is None:
            return cls((), np.full(rows, otherwise, np.int8))
        return cls((name,), np.zeros(rows, np.int8))

    def take(self, rows: Ints | Mask | slice) -> Coded:
        return Coded(self.names, self.codes[rows])

    def at(self, row: int) -> str | None:
        code = int(self.codes[row])
        return self.names[code] if code >= 0 else None

    def tolist(self) -> list[str | None]:
        """Every row's value."""
        used = {code: self.names[code] for code in np.unique(self.codes).tolist() if code >= 0}
        return [used.get(code) for code in self.codes.tolist()]

    def used(self) -> tuple[str, ...]:
        """The names that occur, in order."""
        return tuple(self.names[code] for code in np.unique(self.codes).tolist() if code >= 0)

    def compact(self) -> Coded:
        """The same column with only the names that occur, so codes run from 0 without gaps."""
        used = np.unique(self.codes[self.codes >= 0])
        return Coded(self.used(), np.where(self.codes < 0, NONE, np.searchsorted(used, self.codes)))

    def flags(self, of_names: Sequence[bool] | Mask) -> Mask:
        """For each row, the flag of its name. A row without a name gets False."""
        return np.append(np.asarray(of_names, bool), [False, False])[self.codes]


def recode(codes: Ints, new: Ints) -> Ints:
    """Replace each code by `new[code]`. The codes -1 and -2 stay."""
    return np.concatenate([new, np.array([-2, -1], new.dtype)])[codes]


def smallest_type(names: int) -> type[np.signedinteger[Any]]:
    return np.int8 if names < 2**7 else np.int16 if names < 2**15 else np.int32


def pack(columns: Sequence[Coded]) -> Ints:
    """One integer a row, which orders and equates rows as the columns together do."""
    packed, size = np.zeros(len(columns[0].codes), np.int64), 1
    pending: list[tuple[int, Ints]] = []
    for column in columns:
        if (width := len(column.names) + 1) == 1:
            continue
        if size * width >= 2**63:
            packed = np.unique(_fold(packed, pending), return_inverse=True)[1]
            size, pending = len(packed), []
        pending.append((width, column.codes))
        size *= width
    return _fold(packed, pending)


def _fold(packed: Ints, columns: Sequence[tuple[int, Ints]]) -> Ints:
    # A piece at a time, so that it stays in the processor's cache.
    for start in range(0, len(packed), _PIECE):
        piece = packed[start : start + _PIECE]
        for width, codes in columns:
            piece *= width
            piece += np.maximum(codes[start : start + _PIECE], NONE)
            piece += 1
    return packed


def sort_order(packed: Ints) -> Ints:
    """A stable argsort. Sorting the codes with their positions inside is several times faster."""
    rows = len(packed)
    if (int(packed.max(initial=0)) + 1) * rows >= 2**63:
        return np.argsort(packed, kind="stable")
    order = packed * rows
    order += np.arange(rows, dtype=np.uint32)
    order.sort()
    order %= max(rows, 1)
    return order


def starts(*columns: Ints) -> Ints:
    """In sorted columns, the first row of each stretch of equal rows."""
    new = np.zeros(len(columns[0]), bool)
    new[:1] = True
    for column in columns:
        new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(new)


def stretches(*columns: Ints) -> list[slice]:
    """In sorted columns, each stretch of equal rows."""
    return [slice(*ends) for ends in pairwise([*starts(*columns).tolist(), len(columns[0])])]
