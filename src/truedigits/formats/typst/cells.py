"""The header and the rows of a Typst table, as lines of code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from truedigits.formats.latex.markup import latex
from truedigits.formats.latex.tabular import Fit
from truedigits.formats.latex.widths import Ruler
from truedigits.formats.numbers import cell_text, own_suffix, uncertainty_text
from truedigits.formats.typography import in_one_line, number_parts
from truedigits.formats.typst.markup import FACES, string, typst
from truedigits.formats.venues import Page
from truedigits.model.table import Cell, Heading, Row, Table
from truedigits.model.text import Text

_HIGHLIGHT = "luma(92%)"
_BREAK = re.compile(r" |(?<=\w[-/_])(?=\w)")


@dataclass(frozen=True)
class TableLines:
    """Sets a table in the way that `fitted` found for its page."""

    table: Table
    fitted: Fit
    page: Page

    @property
    def head(self) -> list[str]:
        *spanners, own = self.table.header_rows
        rows = [[_spanner(heading) for heading in row] for row in spanners]
        rows.append([f"[{self._broken(each.text, each.first)}]" for each in own])
        return [", ".join(row) + "," for row in rows]

    @property
    def groups(self) -> list[list[str]]:
        cells = iter(_aligned([self._cells(row) for row in self.table.rows]))
        groups = []
        for group in self.table.groups:
            lines = []
            if group.label:
                label = typst(group.label.styled("italic"))
                lines.append(
                    f"table.cell(colspan: {len(self.table.columns)}, align: left)[{label}],"
                )
            for row in group.rows:
                if row.rule is not None:
                    lines.append(f"table.hline(start: {row.rule}, stroke: 0.3pt),")
                lines.append(next(cells))
            groups.append(lines)
        return groups

    def _cells(self, row: Row) -> list[str]:
        cells = []
        for i, (cell, column) in enumerate(zip(row.cells, self.table.columns, strict=True)):
            fill = _fill(cell, row.highlight or column.highlight)
            if cell.number and column.align == "number":
                cells.append(self._number(cell, fill))
                continue
            text = self._legible(cell_text(cell))
            body = self._broken(text, i, "#h(0.5em);") if column.align == "left" else typst(text)
            cells.append(f"table.cell(fill: {fill})[{body}]" if fill else f"[{body}]")
        return cells

    def _number(self, cell: Cell, fill: str | None) -> str:
        is_stacked = self.fitted.uncertainty == "stacked"
        parts = number_parts(cell, with_uncertainty=not is_stacked)
        options = {
            "face": cell.face and FACES[cell.face],
            "before": parts.opening and f"[{parts.opening}]",
            "below": is_stacked and self._second_line(cell),
            "fill": fill,
        }
        arguments = [string(parts.value.plain.replace("-", "−"))]
        arguments += [f"{name}: {value}" for name, value in options.items() if value]
        return f"num({', '.join(arguments)})[{self._tail(cell)}]"

    def _tail(self, cell: Cell) -> str:
        """What follows the value."""
        parts = number_parts(cell, with_uncertainty=self.fitted.uncertainty != "stacked")
        spread, rest = self._legible(parts.uncertainty), parts.closing + own_suffix(cell)
        is_small = any(span.notation == "distances" for span in spread.spans)
        more = "".join(map(self._more, cell.more))
        if spread and self.fitted.uncertainty == "subscript" and not is_small:
            return f"#sub[{_tight(spread)}]" + (";" + typst(rest) if rest else "") + more
        return typst(spread + rest) + more

    def _more(self, cell: Cell) -> str:
        parts = number_parts(cell, with_uncertainty=self.fitted.uncertainty != "stacked")
        text = typst(parts.opening + parts.value) + self._tail(cell)
        if not cell.aside:
            return f"~/~{text}"
        text = f"({text})" if cell.needs_brackets or not self.page.small_print else text
        return f"~{self._small(text) if self.page.small_print else text}"

    def _second_line(self, cell: Cell) -> str:
        spreads = [
            _tight(uncertainty_text(each.number, each.style)) if each.number else ""
            for each in (cell, *cell.more)
            if not each.aside
        ]
        text = "~/~".join(each or "–" for each in spreads)
        return f"[{self._small(text) if self.page.small_print else text}]" * any(spreads)

    def _small(self, markup: str) -> str:
        return f"#text({self.page.scriptsize:g}pt)[{markup}]"

    def _legible(self, text: Text) -> Text:
        return text if self.page.small_print else in_one_line(text)

    def _broken(self, text: Text, column: int, indent: str = "") -> str:
        """On the two most even lines, if the fitted column is too narrow for one."""
        ruler = Ruler(self.page, getattr(self.page, self.fitted.font_size))
        if ruler.width(latex(text)) <= self.fitted.tabular.column_widths[column] + 0.01:
            return typst(text)
        lines: Sequence[Text] = min(
            _breaks(text), key=lambda two: max(ruler.width(latex(t)) for t in two), default=[text]
        )
        return f" \\ {indent}".join(map(typst, lines))


def _breaks(text: Text) -> Iterator[tuple[Text, Text]]:
    for i, span in enumerate(text.spans):
        before, after = text.spans[:i], text.spans[i + 1 :]
        if span.notation == "citation":
            yield Text(before), Text((span, *after))
        for place in () if span.notation else _BREAK.finditer(span.plain):
            first, second = span.plain[: place.start()], span.plain[place.end() :]
            yield (
                Text((*before, replace(span, plain=first, raw=()))),
                Text((replace(span, plain=second, raw=()), *after)),
            )


def _tight(uncertainty: Text) -> str:
    return typst(in_one_line(uncertainty)).lstrip("~ ").replace("±~", "±")


def _spanner(heading: Heading) -> str:
    return f"spanner({heading.span})[{typst(heading.text)}]" if heading.text else "[]"


def _fill(cell: Cell, highlighted: bool) -> str | None:
    if cell.tint:
        return f'rgb("#00f").lighten({100 - cell.tint}%)'
    return _HIGHLIGHT if highlighted else None


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Each row as an array, with its cells under those of the others."""
    widths = [max(map(len, column)) + 1 for column in zip(*rows, strict=True)]
    padded = ([f"{cell},".ljust(n) for cell, n in zip(row, widths, strict=True)] for row in rows)
    return [f"({' '.join(cells).rstrip()})," for cells in padded]
