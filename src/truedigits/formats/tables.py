"""A `Table` as a LaTeX fragment and as Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from truedigits.config.presentation import TablePresentation
from truedigits.formats.latex.fit import Fit
from truedigits.formats.markup import markdown
from truedigits.formats.numbers import cell_text
from truedigits.formats.templates import Templates
from truedigits.formats.venues import Page
from truedigits.model.table import Cell, Table
from truedigits.model.text import Text

_RULERS = {"left": ":{}-", "center": ":{}:", "number": "-{}:"}


def latex_table(
    table: Table,
    fitted: Fit,
    presentation: TablePresentation,
    page: Page,
    label: str,
    templates: Templates,
) -> str:
    caption, note = table.caption, Text.join(" ", table.notes)
    if presentation.note_position == "caption" and fitted.environment != "tabular":
        caption, note = Text.join(" ", filter(None, [caption, note])), Text()
    cells = [cell for row in table.rows for cell in row.cells]
    return templates.render(
        "latex/table.tex.j2",
        table=table,
        environment=fitted.environment,
        placement=presentation.placement,
        caption=caption,
        caption_position=presentation.caption_position or page.caption,
        label=label,
        note=note,
        note_size="footnotesize" if page.small_print else "small",
        font_size=fitted.font_size,
        column_sep=fitted.column_sep,
        tall_rows=fitted.uncertainty != "stacked" and any(map(_is_lopsided, cells)),
        has_bold=any(cell.bold for cell in cells),
        siunitx=presentation.siunitx,
        cites=any(r"\cite{" in line for line in chain(fitted.tabular.head, *fitted.tabular.groups)),
        columns=fitted.tabular.columns,
        head=fitted.tabular.head,
        groups=fitted.tabular.groups,
    )


def _is_lopsided(cell: Cell) -> bool:
    return cell.style == "pm" and cell.number is not None and cell.number.plus != cell.number.minus


def markdown_table(table: Table, templates: Templates) -> str:
    """Markdown has no spanners, so each heading spells out its whole path."""
    header = [markdown(Text.join(": ", filter(None, column.header))) for column in table.columns]
    rows = list(_markdown_rows(table))
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    aligns = [column.align for column in table.columns]

    def padded(cells: list[str]) -> list[str]:
        return [
            cell.rjust(width) if align == "number" else cell.ljust(width)
            for cell, width, align in zip(cells, widths, aligns, strict=True)
        ]

    return templates.render(
        "markdown/table.md.j2",
        table=table,
        caption=table.caption,
        note=Text.join(" ", table.notes),
        header=padded(header),
        ruler=[_RULERS[a].format("-" * (w - 2)) for a, w in zip(aligns, widths, strict=True)],
        rows=[padded(row) for row in rows],
    )


def _markdown_rows(table: Table) -> Iterator[list[str]]:
    """Markdown has no rules, so an empty row ends a heading that no other follows."""
    under_heading = False
    for group in table.groups:
        if group.label or under_heading:
            yield [markdown(group.label.styled("italic")), *[""] * (len(table.columns) - 1)]
        under_heading = bool(group.label)
        for row in group.rows:
            yield [markdown(cell_text(cell)) for cell in row.cells]
