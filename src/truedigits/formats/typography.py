"""How numbers and marks are set in print, in whichever format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from truedigits.formats.numbers import cell_value, uncertainty_text
from truedigits.model.table import Cell
from truedigits.model.text import BLANK, Span, Text, Words

_NUMERIC = ("number", "spread", "distances")
_EXPONENT = re.compile(r"(?<=\d)e([-+]?\d+)")
# A limit such as `>0` is true in any unit.
_WITHOUT_EXPONENT = re.compile(r"(?<![<>e\d.])(?<!e[-+])[\d.]++(?!e)")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class NumberParts:
    """`(`, `2.1`, ` ± 1.1` and `)×10¹⁵`. Without a power of ten, the outer two are empty."""

    opening: str
    value: Text
    uncertainty: Text
    closing: Text


def number_parts(cell: Cell, *, with_uncertainty: bool = True) -> NumberParts:
    """A cell's own number, so that a format can align its value."""
    spread = uncertainty_text(cell.number, cell.style) if cell.number else BLANK
    return _factored(cell_value(cell), spread if with_uncertainty else BLANK)


def with_powers(words: Words) -> Text:
    """`2.1e15` as `2.1×10¹⁵`. A value and the uncertainty behind it share one power."""
    text = words if isinstance(words, Text) else Text.of(words)
    if not _has_any_exponent(text):
        return text
    spans, result = list(text.spans), list[Span]()
    while spans:
        span = spans.pop(0)
        is_value = _has_exponent(span) and span.plain[0] not in " ["
        if is_value and (n := _uncertainty_length(spans)):
            parts = _factored(Text((span,)), Text(tuple(spans[:n])))
            if parts.opening:
                whole = Text.of(parts.opening, parts.value, parts.uncertainty, parts.closing)
                result += whole.spans
                del spans[:n]
                continue
        result += _expanded(span) if _has_exponent(span) else [span]
    return Text(tuple(result))


def in_one_line(text: Text) -> Text:
    """With the distances to two limits side by side at full size, and not over each other."""
    return Text(tuple(map(_in_one_line, text.spans)))


def in_unicode(words: Words, raised: tuple[str, ...] = ("°",)) -> Text:
    """For a format that prints characters as they are, where some marks are `raised` already."""
    text = with_powers(words)
    if not [span for span in text.spans if span.face and span.plain in raised]:
        return text
    return Text(
        tuple(replace(s, face=None) if s.notation and s.plain in raised else s for s in text.spans)
    )


def in_figure(number: Text | str) -> str:
    """Numbers as bare characters, with true minus signs and raised powers: `−2.1×10¹⁵`."""
    text = Text.marked(number, "number") if isinstance(number, str) else number
    return with_powers(text).plain.replace("-", "−")


def _in_one_line(span: Span) -> Span:
    return replace(span, notation="number") if span.notation == "distances" else span


def _has_exponent(span: Span) -> bool:
    return span.notation in _NUMERIC and "e" in span.plain and bool(_EXPONENT.search(span.plain))


def _has_any_exponent(text: Text) -> bool:
    return any(map(_has_exponent, text.spans))


def _uncertainty_length(spans: list[Span]) -> int:
    """How many of these spans, from the first, are an uncertainty."""
    match spans[:2]:
        case [Span(notation="spread" | "distances"), *_]:
            return 1
        case [Span(plain=" "), Span(notation="number", plain=plain)] if plain[0] == "[":
            return 2
    return 0


def _factored(value: Text, uncertainty: Text) -> NumberParts:
    exponents = (
        {*_EXPONENT.findall((value + uncertainty).plain)} if _has_any_exponent(value) else ()
    )
    if len(exponents) != 1 or _WITHOUT_EXPONENT.search(uncertainty.plain):
        return NumberParts("", value, uncertainty, BLANK)
    value, uncertainty = (
        Text(tuple(replace(span, plain=_EXPONENT.sub("", span.plain)) for span in text.spans))
        for text in (value, uncertainty)
    )
    power = _power(*exponents)
    if uncertainty:
        return NumberParts("(", value, uncertainty, Text((Span(")"), power)))
    return NumberParts("", value, uncertainty, Text((replace(power, face=value.spans[0].face),)))


def _expanded(span: Span) -> Iterator[Span]:
    for i, piece in enumerate(_EXPONENT.split(span.plain)):
        if i % 2:
            yield replace(_power(piece), face=span.face)
        elif piece:
            yield replace(_in_one_line(span), plain=piece)


def _power(exponent: str) -> Span:
    digits = str(int(exponent))
    return Span("×10" + digits.translate(_RAISED), "power", digits)
