"""GitHub-flavoured Markdown. It prints the plain text of every span."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import MappingProxyType

from truedigits.formats import PaperFormat, TableFile
from truedigits.formats.html import tagged
from truedigits.formats.numbers import cell_text
from truedigits.formats.templates import Templates
from truedigits.formats.typography import in_unicode
from truedigits.model.findings import BuildWarning
from truedigits.model.table import Table
from truedigits.model.text import Text, Words

_FACES = {"bold": "**", "italic": "*"}
_RULERS = {"left": ":{}-", "center": ":{}:", "number": "-{}:"}

# Only what a parser could take for markup is escaped, so that the source stays readable.
_SPECIAL = re.compile(
    r"""(?= [\\`*\[\]|~$_&<:.] ) (?:   # Passes over all other characters at one look.
        (?P<interval> \[ [-<>\d.]+ ,[ ] [-<>\d.]+ \] (?![(\[:]) )
      | [\\`*\[\]|~$]
      | (?<![^\W_])_ | _(?![^\W_])
      | &(?=[\w\#])
      | <(?! [ ] | [\d.]+(?:[ ]|$) )
      | :(?=//) | (?<=www)\.
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_BLOCK_START = re.compile(r"^(?:[#>+=-]|\d+(?=[.)](?: |$)))")


def markdown(words: Words) -> str:
    """Markdown for a table's cell, or for the middle of a line."""
    text = in_unicode(words)
    if not [span for span in text.spans if span.face]:
        return _escaped(text.plain)
    runs = [(face, "".join(span.plain for span in spans)) for face, spans in text.by_face()]
    result = ""
    for i, (face, plain) in enumerate(runs):
        body = _escaped(plain)
        next_face, following = runs[i + 1] if i + 1 < len(runs) else (None, "")
        # Asterisks count as emphasis only at the edge of a word.
        ends_word = following[:1] in " ,.;" or next_face == "superscript"
        at_edges = result[-1:] in " (" and ends_word and plain == plain.strip()
        stars = _FACES.get(face or "") if at_edges else None
        result += stars + body + stars if stars else tagged(face, body)
    return result


def _escaped(plain: str) -> str:
    return _SPECIAL.sub(lambda found: found["interval"] or "\\" + found[0], plain)


def markdown_paragraph(words: Words) -> str:
    """Markdown that starts a line, where `#` or `1.` would begin a heading or a list."""
    return _BLOCK_START.sub(
        lambda found: found[0] + "\\" if found[0].isdigit() else "\\" + found[0],
        markdown(words).strip(),
    )


class Markdown(PaperFormat):
    suffix = ".md"
    comment = "<!-- {} -->"
    filters = MappingProxyType({"paragraph": markdown_paragraph})

    def markup(self, words: Words) -> str:
        return markdown(words)

    def table(self, file: TableFile, templates: Templates) -> tuple[str, list[BuildWarning]]:
        return _table(file.table, templates), []


FORMAT = Markdown()


def _table(table: Table, templates: Templates) -> str:
    """Markdown has no spanners, so each heading spells out its whole path."""
    header = [markdown(Text.join(": ", filter(None, column.header))) for column in table.columns]
    rows = list(_rows(table))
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


def _rows(table: Table) -> Iterator[list[str]]:
    """Markdown has no rules, so an empty row ends a heading, or a group with marks of its own."""
    needs_end = False
    for group in table.groups:
        if group.label or needs_end:
            yield [markdown(group.label.styled("italic")), *[""] * (len(table.columns) - 1)]
        needs_end = bool(group.label) or table.marks_by_group
        for row in group.rows:
            yield [markdown(cell_text(cell)) for cell in row.cells]
