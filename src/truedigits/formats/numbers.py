"""Rounded digits as marked-up text."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from html import escape

from truedigits.model.rounded import Rounded, RoundedP, Style
from truedigits.model.table import Cell
from truedigits.model.text import Text, Words

_SIGNS = str.maketrans({"-": "$-$", "+": "$+$", "<": "$<$", ">": "$>$"})
_MARKS = {"†": r"\dag", "‡": r"\ddag", "*": r"$\ast$"}


def symbol(plain: str, latex: str | None = None) -> Text:
    """A mathematical symbol: `symbol("d_z")`, or `symbol("η²", r"\\eta^2")`."""
    letter, _, subscript = escape(plain).partition("_")
    html = f"<i>{letter}</i>" + (f"<sub>{subscript}</sub>" if subscript else "")
    return Text.marked(plain, f"${latex or plain}$", html)


@lru_cache(maxsize=4096)
def digits(value: str, *, signed: bool = False) -> Text:
    """Digits with a real minus sign. With `signed`, a positive number gets a plus."""
    if signed and value[0].isdigit() and value.strip("0."):
        value = "+" + value
    latex = value.translate(_SIGNS).replace("$$", "")
    return Text.marked(value, latex, escape(value).replace("-", "−"))


def interval_text(number: Rounded) -> Text:
    """`[83.8, 85.4]`, or nothing where there is no interval."""
    if number.low is None or number.high is None:
        return Text()
    [low], [high] = digits(number.low).spans, digits(number.high).spans
    return Text.marked(
        f"[{low.plain}, {high.plain}]", f"[{low.latex},~{high.latex}]", f"[{low.html}, {high.html}]"
    )


def uncertainty_text(number: Rounded, style: Style) -> Text:
    """What follows the value in this style, with the space before it."""
    if style == "interval" and number.low is not None:
        return " " + interval_text(number)
    spread = {"sd": number.sd, "pm": number.plus}.get(style)
    if spread is None:
        return Text()
    if style == "sd" or number.minus == spread:
        return Text.marked(f" ± {spread}", rf"\,$\pm$\,{spread}")
    return Text.marked(
        f" +{spread}/{number.below}",
        rf"\,$^{{+{spread}}}_{{{number.below}}}$",
        f" +{spread}/{number.below}".replace("-", "−"),
    )


def number_text(number: Rounded, style: Style = "interval", *, signed: bool = False) -> Text:
    """`84.6 [83.8, 85.4]`, `84.6 ± 0.8`, `99.7 +0.3/-1.6` or `85`."""
    return digits(number.value, signed=signed) + uncertainty_text(number, style)


def plain_text(number: Rounded, style: Style = "interval") -> str:
    """The same without markup, for a message or the result JSON."""
    return number_text(number, style).plain


def equation(left: Words, right: Words, relation: str = "=") -> Text:
    """`α = 0.05`, kept on one line."""
    return Text.of(left, Text.marked(f" {relation} ", f"~${relation}$~"), right)


def p_text(p: RoundedP) -> Text:
    """`p = 0.03` or `p < 0.001`."""
    return equation(symbol("p"), p.value, p.relation)


def marks_text(marks: tuple[str, ...]) -> Text:
    parts = [Text.marked(mark, _MARKS[mark]) if mark in _MARKS else mark for mark in marks]
    return Text.join(",", parts).styled("superscript")


def cell_value(cell: Cell) -> Text:
    """A cell without its uncertainty and marks, in bold or underlined by its rank."""
    text = digits(cell.number.value, signed=cell.signed) if cell.number else cell.text
    if cell.rank is None:
        return text
    return text.styled("bold" if cell.bold else "underline")


def cell_suffix(cell: Cell) -> Text:
    """What follows a cell's value and uncertainty."""
    return Text.of(cell.text if cell.number else "", marks_text(cell.marks))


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
    return value[1:] if value[0] == "-" else "-" + value if value.strip("0.") else value
