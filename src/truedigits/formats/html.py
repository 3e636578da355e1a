"""HTML, for the report and for notebooks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape

from markupsafe import Markup

from truedigits.formats import Format
from truedigits.formats.numbers import cell_suffix
from truedigits.formats.typography import in_unicode, number_parts
from truedigits.model.table import Cell, Table
from truedigits.model.text import Face, Span, Text, Words

_FACES = {"bold": "strong", "italic": "em", "underline": "ins", "superscript": "sup"}

# In widths of a digit. They err on the wide side, since the reader's font is unknown.
_WIDTHS = dict.fromkeys(" .,/", 0.5) | dict.fromkeys("[]", 0.7) | dict.fromkeys("+-±<>×", 1.35)


class Html(Format):
    autoescape = True

    def markup(self, words: Words) -> str:
        return Markup(html(words))


FORMAT = Html()


def html(words: Words) -> str:
    runs = in_unicode(words).by_face()
    return "".join([tagged(face, "".join(map(_span, spans))) for face, spans in runs])


def tagged(face: Face | None, body: str) -> str:
    return f"<{_FACES[face]}>{body}</{_FACES[face]}>" if face else body


def _span(span: Span) -> str:
    escaped = escape(span.plain)
    match span.notation:
        case "number" | "distances":
            return escaped.replace("-", "−")
        case "power":
            return f"×10<sup>{span.target.replace('-', '−')}</sup>"
        case "symbol":
            letter, _, subscript = escaped.partition("_")
            return f"<i>{letter}</i>" + (f"<sub>{subscript}</sub>" if subscript else "")
        case "paragraph":
            return "<br><br>"
        case _:
            return escaped


@dataclass(frozen=True)
class AlignedCell:
    """`value` is set flush right against `tail`, which takes up `room` digits' widths."""

    value: Text
    tail: Text
    room: str


def aligner(table: Table) -> Callable[[Cell, int], AlignedCell]:
    """CSS cannot align on the decimal point, so this gives a cell of a column room to do so."""
    columns = zip(*(row.cells for row in table.rows), strict=True)
    widest = [_widest(cells) for cells in columns]

    def aligned(cell: Cell, column: int) -> AlignedCell:
        value, fraction, tail = _split(cell)
        room = widest[column] - _width(fraction) if cell.number else 0
        return AlignedCell(value, tail, f"{room:z.3g}")

    return aligned


def _widest(cells: Sequence[Cell]) -> float:
    numbers = (_split(cell) for cell in cells if cell.number)
    return max((_width(fraction + tail.plain) for _, fraction, tail in numbers), default=0)


def _split(cell: Cell) -> tuple[Text, str, Text]:
    """The value, its digits from the decimal point on, and all that follows it."""
    parts = number_parts(cell)
    _, point, decimals = parts.value.plain.partition(".")
    tail = Text.of(parts.uncertainty, parts.closing, cell_suffix(cell))
    return parts.opening + parts.value if parts.opening else parts.value, point + decimals, tail


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    return sum(_WIDTHS.get(char, 1.0) for char in text)
