"""A CSV or TSV file as one table. Lines that start with `#` are its caption."""

from __future__ import annotations

import csv

from truedigits.audit.manuscript import (
    MAX_COLUMNS,
    MAX_ROWS,
    GlyphStyle,
    GridCell,
    GridRow,
    LocatedText,
    Manuscript,
    SourceFile,
    SourceLine,
    TypedGrid,
    glyphs_at,
    too_large,
)


def read_delimited(source: SourceFile) -> Manuscript:
    lines = [source.line(number) for number in range(1, len(source.line_starts) + 1)]
    lines[0] = lines[0].removeprefix("\ufeff")
    comments = [line for line in lines if line.startswith("# ")]
    lines = ["" if line.startswith("# ") else line for line in lines]
    header = next((line for line in lines if line.strip()), "")
    reader = csv.reader(lines, delimiter=max(",;\t", key=header.count))
    rows, at = list[GridRow](), 0
    try:
        for fields in reader:
            if len(rows) > MAX_ROWS or len(fields) > MAX_COLUMNS:
                raise too_large(SourceLine(source, 1))
            end, cells = source.start_of(reader.line_num + 1), []
            for value in fields:
                found = source.text.find(value, at, end)
                style = GlyphStyle.PLAIN if found >= 0 else GlyphStyle.INDIRECT
                cells.append(GridCell(LocatedText(glyphs_at(value, source, max(found, at), style))))
                at = found + len(value) if found >= 0 else at
            at = end
            if any(cell.text for cell in cells):
                rows.append(GridRow(cells))
    except csv.Error as error:
        raise source.refusal(at, f"this is not valid CSV: {error}.", "Close the quote.") from None
    caption = " ".join(line[1:].strip() for line in comments)
    return Manuscript(
        [TypedGrid(SourceLine(source, 1), rows, caption, header_rows=1)] if rows else []
    )
