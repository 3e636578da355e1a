"""Excel workbooks. Each worksheet's name is the field `sheet`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from truedigits.config.source import Request
from truedigits.errors import listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.readers.fields import as_text, sought
from truedigits.readers.grid import TextGrid, find_header, find_table
from truedigits.readers.opening import Opener, damaged
from truedigits.readers.sheet import RawFile, ReaderOutput, file_by_file, sheet_of_table

_SHEET = "sheet"
_MAX_CELLS = 20_000_000


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    names = sought(request)
    tables = {
        worksheet.title: rows
        for worksheet in _workbook(file.path, opener).worksheets
        if worksheet.sheet_state == "visible" and (rows := _rows(worksheet, file.path))
    }
    if not tables:
        raise refusal("this workbook is empty.", "Remove it.", file=file.path)
    grids = {title: _grid(rows) for title, rows in tables.items()}
    hits = {title: find_header(grid, names).hits for title, grid in grids.items()}
    chosen = [title for title in tables if hits[title] == max(hits.values())]
    if _SHEET in request.source.where:
        chosen = list(tables)
    elif len(tables) > 1 and (_SHEET not in names or len(chosen) < len(tables)):
        yield BuildWarning(
            "several-sheets",
            f"{file.path} has {len(tables)} sheets, of which {listing(chosen)} "
            f"{'was' if len(chosen) == 1 else 'were'} read. "
            "To choose, set `where: {sheet: NAME}`.",
        )
    for title in chosen:
        if title in request.source.where.get(_SHEET, [title]) or len(chosen) == 1 or hits[title]:
            header, body = find_table(grids[title], names, file.path)
            columns = [[tables[title][row][i] for row in body] for i in range(len(header))]
            # Unasked for, the title would be one more column for `{seed}` to take.
            if _SHEET not in header and (_SHEET in names or not request.column_uses):
                header, columns = [*header, _SHEET], [*columns, [title] * len(body)]
            yield sheet_of_table(file, header, columns, grids[title].lines[body], delimiter="")


def _workbook(path: str, opener: Opener) -> Any:
    try:
        import openpyxl
    except ImportError:
        message = "reading a workbook needs openpyxl."
        raise refusal(message, "Install `truedigits[xlsx]`.", file=path) from None
    if opener.head(path).raw.startswith(b"\xd0\xcf\x11\xe0"):
        message = "this workbook is in the old `.xls` format, or has a password."
        raise refusal(message, "Save it as plain `.xlsx` or as CSV.", file=path)
    archive = opener.archive(path, "xlsx")
    try:
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(archive, data_only=True, keep_links=False)
    except Exception as error:  # openpyxl lets the errors of zip and XML through as they are.
        raise damaged(path, "xlsx", error) from None


def _rows(worksheet: Any, path: str) -> list[list[object]]:
    if worksheet.max_row * worksheet.max_column > _MAX_CELLS:
        message = f"the sheet `{worksheet.title}` spans more than {_MAX_CELLS:,} cells."
        raise refusal(message, "Save it as CSV.", file=path)
    rows = [[_value(cell) for cell in row] for row in worksheet.iter_rows(min_row=1, min_col=1)]
    # A name in cells that are merged downward belongs to each of their rows.
    for area in worksheet.merged_cells.ranges:
        column, top = area.min_col - 1, area.min_row - 1
        if top < len(rows) and isinstance(rows[top][column], str):
            for row in rows[top + 1 : area.max_row]:
                row[column] = rows[top][column]
    left = min((i for row in rows for i, cell in enumerate(row) if cell is not None), default=None)
    return [] if left is None else [row[left:] for row in rows]


def _grid(rows: list[list[object]]) -> TextGrid:
    texts = ([as_text(cell) or "" for cell in column] for column in zip(*rows, strict=True))
    table = pa.table({str(i): column for i, column in enumerate(texts)})
    return TextGrid(table, np.arange(1, len(rows) + 1), np.full(len(rows), table.num_columns))


def _value(cell: Any) -> object:
    value = cell.value
    literal = '"%' in cell.number_format or "\\%" in cell.number_format
    if type(value) in (int, float) and "%" in cell.number_format and not literal:
        return f"{value * 100:.15e}%"
    return value
