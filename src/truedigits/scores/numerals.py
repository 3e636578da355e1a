"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from math import nan


class State(IntEnum):
    """What a cell holds. Up to PERCENT it has a value."""

    OK = 0
    PERCENT = 1
    NAN = 2
    """A score that failed."""
    INVALID = 3
    AMBIGUOUS = 4
    """Such as 1,234, where nothing shows whether the mark groups thousands."""
    BLANK = 5
    ABSENT = 6
    """The record lacks the field, or nothing needs it there."""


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


def parse_numbers(
    texts: Sequence[str], decimal: str | None, delimiter: str | None
) -> tuple[list[float], list[State]]:
    """One column's distinct cells. Together they show which mark is the decimal one."""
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
