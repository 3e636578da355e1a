"""A reader's column to codes or to numbers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truedigits.readers.fields import as_text
from truedigits.readers.sheet import ABSENT, Column
from truedigits.scores.coded import NONE, Coded, Floats, Ints, PackedNames, recode, smallest_type
from truedigits.scores.numerals import State, parse_numbers

NO_FIELD = -2
"""The code of a row whose record lacks the field."""

_MANY = 2_000


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """As in the file: 81.2 for `81.2%`."""
    states: Ints


def as_list(column: Column) -> list[Any]:
    return list(column) if isinstance(column, Sequence) else column.to_pylist()


def as_arrow(names: Sequence[str]) -> Any:
    packed = PackedNames.of(names)
    buffers = pa.py_buffer(packed.offsets), pa.py_buffer(packed.data)
    return pa.LargeStringArray.from_buffers(len(packed), *buffers)


def as_names(strings: Any) -> PackedNames:
    strings = strings.cast(pa.large_string())
    _, offsets, data = strings.buffers()
    ends = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
    return PackedNames(np.frombuffer(data or b"", np.uint8)[: ends[-1]], ends)


def stacked(columns: Sequence[Column]) -> Column:
    """Columns end to end."""
    if len({getattr(column, "type", None) for column in columns}) == 1 and not isinstance(
        columns[0], Sequence
    ):
        return pa.chunked_array([_whole(column) for column in columns])
    return [cell for column in columns for cell in as_list(column)]


def to_coded(column: Column) -> Coded:
    """Every cell as an id. The names are in no order, and one may occur twice."""
    if isinstance(column, Sequence):
        return _coded_list(column)
    array = _whole(column)
    if pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return _coded_list(array.to_pylist())
    array = array.dictionary_encode()
    distinct = _coded_distinct(array.dictionary)
    rows = array.indices.cast(pa.int32()).fill_null(NONE).to_numpy()
    return Coded(distinct.names, recode(rows, distinct.codes))


def to_numbers(column: Column, decimal: str | None, delimiter: str | None) -> Numbers:
    """Every cell as a number, or with the state that says why it is none."""
    has_points = decimal == "." or (decimal is None and delimiter != ";")
    kinds = set(map(type, column)) if isinstance(column, Sequence) else None
    with suppress(ValueError, OverflowError, pa.ArrowNotImplementedError):
        if kinds is None and (has_points or not _is_text(column.type)):
            return _cast(column)
        if kinds is not None and kinds <= {float, int, bool}:
            return _plain(np.array(column, float))
        # Python would read 1_000 as a number.
        if kinds == {str} and has_points and "_" not in "".join(column):
            return _plain(np.array(column, float))
    if kinds is not None:
        # A typed number needs no guess about its marks, and NaN is no blank here.
        column = [f"{cell:.17e}" if isinstance(cell, float) else cell for cell in column]
    coded = to_coded(column)
    values, states = parse_numbers(list(coded.names), decimal, delimiter)
    return Numbers(
        np.array([*values, np.nan, np.nan])[coded.codes],
        np.array([*states, State.ABSENT, State.BLANK], np.int8)[coded.codes],
    )


def _whole(column: Column) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _plain(values: Floats) -> Numbers:
    return Numbers(values, np.isnan(values) * np.int8(State.NAN.value))


def _cast(column: Column) -> Numbers:
    array = _whole(column)
    numbers = _plain(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    if array.null_count:
        numbers.states[array.is_null().to_numpy(zero_copy_only=False)] = State.BLANK
    return numbers


def _coded_list(cells: Sequence[object]) -> Coded:
    seen: dict[object, int] = {}
    try:
        rows = [seen.setdefault(cell, len(seen)) for cell in cells]
    except TypeError:
        return _coded_list([c if c is ABSENT else as_text(c) for c in cells])
    names: list[str] = []
    codes = []
    for cell in seen:
        if (text := as_text(cell)) is None:
            codes.append(NO_FIELD if cell is ABSENT else NONE)
        else:
            codes.append(len(names))
            names.append(text)
    return Coded(names, np.array(codes, smallest_type(len(names)))[rows])


def _coded_distinct(values: Any) -> Coded:
    """`to_coded` for distinct values, with a quick way through many plain ids."""
    if len(values) > _MANY and (pa.types.is_integer(values.type) or _is_text(values.type)):
        texts = pc.utf8_trim_whitespace(values.cast(pa.large_string()))
        plain = pc.and_(pc.string_is_ascii(texts), pc.not_equal(texts, ""))
        if not texts.null_count and pc.all(plain).as_py():
            return Coded(as_names(texts), np.arange(len(texts), dtype=np.int32))
    return _coded_list(values.to_pylist())
