"""Rounded digits, and the cells that hold them, as text for any format."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from truedigits.model.estimate import Style
from truedigits.model.rounded import Rounded, RoundedP, is_zero
from truedigits.model.table import Cell
from truedigits.model.text import BLANK, Text, equation, symbol

_marked = lru_cache(maxsize=4096)(Text.marked)


@lru_cache(maxsize=4096)
def digits(value: str, *, signed: bool = False) -> Text:
    """Digits with a real minus sign. With `signed`, a positive number gets a plus."""
    if signed and value[0].isdigit() and not is_zero(value):
        value = "+" + value
    return Text.marked(value, "number")


def interval_text(number: Rounded | None) -> Text:
    """`[83.8, 85.4]`, or nothing where there is no interval."""
    if number is None or number.low is None or number.high is None:
        return BLANK
    return Text.marked(f"[{number.low}, {number.high}]", "number")


def uncertainty_text(number: Rounded, style: Style) -> Text:
    """What follows the value in this style, with the space before it."""
    if style == "interval" and number.low is not None:
        return " " + interval_text(number)
    spread = {"sd": number.sd, "se": number.se, "pm": number.plus}.get(style)
    if spread is None:
        return BLANK
    if style != "pm" or not number.is_lopsided:
        return _marked(f" ± {spread}", "spread")
    return _marked(f" +{spread}/{number.below}", "distances")


def value_text(number: Rounded | None, *, signed: bool = False) -> Text:
    """The value alone, or nothing where it is undefined."""
    return digits(number.value, signed=signed) if number else BLANK


def number_text(number: Rounded, style: Style = "interval", *, signed: bool = False) -> Text:
    """`84.6 [83.8, 85.4]`, `84.6 ± 0.8`, `99.7 +0.3/-1.6` or `85`."""
    return digits(number.value, signed=signed) + uncertainty_text(number, style)


def plain_text(number: Rounded, style: Style = "interval") -> str:
    """The same without markup, for a message or the result JSON."""
    return number_text(number, style).plain


def p_text(p: RoundedP | None) -> Text:
    """`p = 0.03` or `p < 0.001`, or nothing where there was no test."""
    return equation(symbol("p"), p.value, p.relation) if p else BLANK


def rank_text(places: tuple[int, int] | None) -> Text:
    """`2–4`, or `1` where no other place is possible."""
    return Text.of("–".join(map(str, dict.fromkeys(places or ()))))


def marks_text(marks: tuple[str, ...]) -> Text:
    """Footnote marks, as one superscript."""
    return Text.join(",", (Text.marked(mark, "sign") for mark in marks)).styled("superscript")


def cell_value(cell: Cell) -> Text:
    """A cell without its uncertainty and marks, in its face."""
    text = digits(cell.number.value, signed=cell.signed) if cell.number else cell.text
    return text.styled(cell.face) if cell.face else text


def own_suffix(cell: Cell) -> Text:
    """The unit and the marks of a cell's first value."""
    unit = cell.text if cell.number else BLANK
    return unit + marks_text(cell.marks) if cell.marks else unit


def cell_suffix(cell: Cell) -> Text:
    """What follows a cell's value and uncertainty."""
    if not cell.more:
        return own_suffix(cell)
    more = (
        Text.of(" (", cell_text(each), ")") if each.aside else " / " + cell_text(each)
        for each in cell.more
    )
    return Text.of(own_suffix(cell), *more)


def cell_text(cell: Cell) -> Text:
    """All that a cell prints."""
    uncertainty = uncertainty_text(cell.number, cell.style) if cell.number else ""
    return Text.of(cell_value(cell), uncertainty, cell_suffix(cell))


def negated(number: Rounded) -> Rounded:
    """The same digits, for the difference taken the other way round."""
    return replace(
        number,
        value=_negated(number.value),
        low=number.high and _negated(number.high),
        high=number.low and _negated(number.low),
        minus=number.plus,
        plus=number.minus,
    )


def _negated(value: str) -> str:
    if value[0] in "<>":
        return ("<" if value[0] == ">" else ">") + _negated(value[1:])
    return value[1:] if value[0] == "-" else value if is_zero(value) else "-" + value
