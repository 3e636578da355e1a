"""A file's values as ids, or as numbers in the ways that people and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truedigits.readers.fields import as_text
from truedigits.readers.sheet import ABSENT
from truedigits.scores.categoricals import from_names
from truedigits.scores.tidy import State
from truedigits.stats.arrays import Floats, Ints, Mask

RawValues = Any
"""The values of a Sheet's column: a pyarrow array, or a numpy array of objects."""

_WORDS = {
    **dict.fromkeys(["true", "yes", "wahr", "vrai", "verdadero"], (1.0, State.OK)),
    **dict.fromkeys(["false", "no", "falsch", "faux", "falso"], (0.0, State.OK)),
    **dict.fromkeys(["nan", "-nan", "#div/0!", "#value!", "#num!", "#ref!"], (nan, State.NAN)),
    **dict.fromkeys(["na", "n/a", "#n/a", "<na>", "null", "none"], (nan, State.BLANK)),
    **dict.fromkeys(["-", "--", "---", "–", "—"], (nan, State.BLANK)),
}
_PLAIN = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)")
_SPACED = re.compile(r"[+-]?[1-9][0-9]{0,2}([ \u00a0\u202f\u2009'’][0-9]{3})+([.,][0-9]+)?")
_LOOKALIKES = str.maketrans("−０１２３４５６７８９．，－", "-0123456789.,-")
_REPR = re.compile(r"(?:tensor|array|np\.float\d+)\(([^,()]+)(, .*)?\)")
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([{mark}][0-9]{{3}})+([{_OTHER[mark]}][0-9]+)?")
    for mark in ".,"
}


class Numbers(NamedTuple):
    values: Floats
    """As in the file: 81.2 for `81.2%`."""
    states: Ints


def as_objects(raw: RawValues) -> RawValues:
    return np.fromiter(raw.to_pylist(), object, len(raw)) if isinstance(raw, pa.Array) else raw


def is_absent(raw: RawValues) -> Mask:
    """Which records lack the field."""
    if isinstance(raw, pa.Array):
        return np.zeros(len(raw), bool)
    return np.fromiter((value is ABSENT for value in raw), bool, len(raw))


def means_missing(text: str) -> bool:
    """Whether it is a word such as `NA` or a dash, which among numbers stands for none."""
    return isnan(_WORDS.get(_cleaned(text), (0.0,))[0])


def to_ids(raw: RawValues, sheets: Sequence[slice]) -> pd.Categorical:
    """Every value as an id. The categories are in no order."""
    if isinstance(raw, pa.Array):
        encoded = raw.dictionary_encode()
        return from_names(encoded.indices.fill_null(-1).to_numpy(), _as_texts(encoded.dictionary))
    # Python takes true for 1, which must not spread from one sheet to the next.
    codes, names = np.empty(len(raw), np.int32), list[str | None]()
    for rows in sheets:
        own, distinct = _factorized(raw[rows].tolist())
        codes[rows] = own + len(names)
        names += map(as_text, distinct)
    return from_names(codes, pa.array(names, pa.large_string()))


def to_verbatim(raw: RawValues, *, null_is_empty: bool) -> pd.Categorical:
    """Every text just as it is written. NaN or an absent value is no text."""

    def written(cell: object) -> bytes | None:
        if cell is None:
            return b"" if null_is_empty else None
        if cell is ABSENT or cell != cell:
            return None
        return (str(cell).lower() if isinstance(cell, bool) else str(cell)).encode(errors="replace")

    cells = raw.to_pylist() if isinstance(raw, pa.Array) else raw
    texts = pa.array([written(cell) for cell in cells], pa.large_string())
    return from_names(np.arange(len(texts)), texts)


def to_numbers(
    raw: RawValues, sheets: Sequence[slice], decimal: str | None, delimiter: str | None
) -> Numbers:
    """Every value as a number, or with the state that says why it is none.

    The values of each sheet show which mark is the decimal one in that sheet.
    """
    if plain := _plain_numbers(raw, decimal == "." or (decimal is None and delimiter != ";")):
        return plain
    if len(sheets) > 1:
        parts = (to_numbers(raw[rows], [slice(None)], decimal, delimiter) for rows in sheets)
        return Numbers(*map(np.concatenate, zip(*parts, strict=True)))
    if isinstance(raw, pa.Array):
        raw = raw.dictionary_decode() if pa.types.is_dictionary(raw.type) else raw
        encoded = raw.dictionary_encode(null_encoding="encode")
        codes, distinct = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    else:
        # A typed number needs no guess about its marks, and NaN is no blank here.
        codes, distinct = _factorized([f"{v:.17e}" if isinstance(v, float) else v for v in raw])
    values = np.full(len(distinct), nan)
    states = np.array([State.ABSENT if v is ABSENT else State.BLANK for v in distinct], np.int8)
    written = {i: text for i, value in enumerate(distinct) if (text := as_text(value))}
    values[[*written]], states[[*written]] = _parsed([*written.values()], decimal, delimiter)
    return Numbers(values[codes], states[codes])


def _factorized(values: list[Any]) -> tuple[Ints, list[Any]]:
    """`pd.factorize`, but None and NaN stay apart, and what cannot be hashed becomes text."""
    seen: dict[object, int] = {}
    try:
        return np.array([seen.setdefault(value, len(seen)) for value in values], np.int32), [*seen]
    except TypeError:
        return _factorized([value if value is ABSENT else as_text(value) for value in values])


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _as_texts(values: pa.Array) -> pa.Array:
    """`as_text` of each value, with a quick way through plain ids."""
    if pa.types.is_integer(values.type) or _is_text(values.type):
        texts = pc.utf8_trim_whitespace(values.cast(pa.large_string()))
        is_filled = pc.binary_length(texts).cast(pa.bool_())
        if pc.all(pc.and_(pc.string_is_ascii(texts), is_filled)).as_py():
            return texts
    return pa.array([as_text(value) for value in values.to_pylist()], pa.large_string())


def _plain_numbers(raw: RawValues, has_points: bool) -> Numbers | None:
    """None unless all are numbers already, or are written as a program writes them."""
    with suppress(ValueError, OverflowError, pa.ArrowNotImplementedError):
        blank: Mask | bool = False
        if isinstance(raw, pa.Array):
            if _is_text(raw.type) and not has_points:
                return None
            values = raw.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            blank = raw.is_null().to_numpy(zero_copy_only=False)
        elif (kinds := set(map(type, raw))) <= {float, int, bool} or (
            # Python would read 1_000 as a number.
            kinds == {str} and has_points and "_" not in "".join(raw)
        ):
            values = raw.astype(float)
        else:
            return None
        states = np.isnan(values) * np.int8(State.NAN)
        states[blank] = State.BLANK
        return Numbers(values, states)
    return None


def _parsed(
    texts: Sequence[str], decimal: str | None, delimiter: str | None
) -> tuple[list[float], list[State]]:
    """One column's distinct texts. Together they show which mark is the decimal one."""
    cleaned = [_cleaned(text) for text in texts]
    readings = [_readings(text) for text in cleaned]
    marks = {decimal} if decimal else _decimal_marks(cleaned, readings, delimiter)
    values, states = [], []
    for text, clean, ways in zip(texts, cleaned, readings, strict=True):
        if decimal and delimiter is None and "," not in clean:
            # Outside a table, 1.234 is JSON's or YAML's own number.
            ways = {".": ways["."]} if "." in ways else ways
        # A cell that can be read in only one way needs no evidence from the others.
        possible = {value for mark, value in ways.items() if len(ways) == 1 or mark in marks}
        if len(possible) == 1:
            value, state = possible.pop(), State.PERCENT if text.endswith("%") else State.OK
        else:
            value, state = _WORDS.get(clean, (nan, State.AMBIGUOUS if ways else State.INVALID))
        values.append(value)
        states.append(state)
    return values, states


def _cleaned(text: str) -> str:
    text = text.removesuffix("%").removesuffix("\\").strip().lower().translate(_LOOKALIKES)
    text = wrapped[1] if (wrapped := _REPR.fullmatch(text)) else text.removeprefix("'")
    return re.sub(r"[^0-9.,+-]", "", text) if _SPACED.fullmatch(text) else text


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark with which `text` is a number."""
    ways = {}
    for mark, other in _OTHER.items():
        plain = (
            text.replace(other, "") if other in text and _GROUPED[other].fullmatch(text) else text
        )
        if other not in plain and _PLAIN.fullmatch(plain := plain.replace(mark, ".")):
            ways[mark] = float(plain)
    return ways


def _decimal_marks(
    texts: Sequence[str], readings: Sequence[dict[str, float]], delimiter: str | None
) -> set[str]:
    """The marks that may be the decimal one in cells, such as 1,234 or 1.234, that allow both."""
    sure = {
        text: next(iter(ways)) for text, ways in zip(texts, readings, strict=True) if len(ways) == 1
    }
    shown = set(sure.values())
    doubtful = {mark for text in texts if text not in sure for mark in ".," if mark in text}
    if not shown:
        return {"."} if doubtful == {"."} and delimiter != ";" else {".", ","}
    if len(shown) == 1:
        grouping = _OTHER[next(iter(shown))]
        # Beside 0.81, the cell 1,234 may as well have been typed with a decimal comma.
        if grouping not in doubtful or any(grouping in text for text in sure):
            return shown
    return {".", ","}
