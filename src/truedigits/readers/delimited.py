"""CSV and TSV, with whichever delimiter the file has."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path

from truedigits.config.source import Request
from truedigits.errors import InputError, refusal
from truedigits.readers import fields, grid
from truedigits.readers.opening import MAX_LINE, check_line_length, read_text
from truedigits.readers.sheet import RawFile, Sheet, file_by_file

_DELIMITERS = "\t;,|"
_LARGE = 2**20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read_table(file: RawFile, root: Path, sought: Collection[str] = ()) -> Sheet:
    """A delimited file, every cell as text. `sought` (folded) names help to find its header."""
    text = read_text(file.path, root)
    check_line_length(text, file.path)
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    delimiter = _delimiter(text, file.path, sought)
    if len(text) > _LARGE and (sheet := _regular_table(file, text, delimiter, sought)):
        return sheet
    rows = list(_rows(text, delimiter, file.path))
    if not rows:
        raise refusal("this file is empty.", "Remove it.", file=file.path)
    return grid.sheet_of(file, rows, sought, delimiter)


def _rows(text: str, delimiter: str, path: str) -> Iterator[grid.Row]:
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise refusal(
            "a quote that opens in this row does not close at the end of its cell.",
            'If the file is not cut short, write a quote inside a quoted cell as "".',
            file=path,
            line=line,
        ) from None


def _top(text: str, delimiter: str, path: str) -> list[grid.Row]:
    rows: list[grid.Row] = []
    with suppress(InputError):
        for row in islice(_rows(text[:_LARGE], delimiter, path), grid.TOP):
            rows.append(row)
    return rows


def _delimiter(text: str, path: str, sought: Collection[str]) -> str:
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    seen = [mark for mark in _DELIMITERS if mark in text[:_LARGE]]
    if seen == [","] and "," not in text[:_LARGE].partition("\n")[0]:
        seen.append(";")  # It may be one column of numbers with decimal commas.
    if len(seen) < 2:
        return seen[0] if seen else ","

    def fit(delimiter: str) -> tuple[int, bool, int]:
        rows = _top(text, delimiter, path)
        index, hits, width = grid.find_header(rows, sought)
        widths = {len(cells) for _, cells in rows[index:-1] if cells}
        return hits, width > 1 and len(widths) <= 1, width

    return max(seen, key=fit)


def _regular_table(
    file: RawFile, text: str, delimiter: str, sought: Collection[str]
) -> Sheet | None:
    """The quick way through a large file, if each line after the first is one complete row."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    top = _top(text, delimiter, file.path)
    if not top or grid.find_header(top, sought)[0] or f'{delimiter} "' in text:
        return None
    names = grid.header_names(top[0][1])
    if (
        not all(names[1:])
        or fields.as_decimal(names[0]) is not None
        or "\n" + text[: text.find("\n") + 1] in text
    ):
        return None
    places = [str(i) for i in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=places, skip_rows=1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    rows = text.count("\n") - text.endswith("\n")
    if table.num_rows != rows or all(pc.any(pc.equal(c, "")).as_py() for c in table.columns):
        return None
    return grid.table_sheet(file, names, table.columns, range(2, rows + 2), delimiter)


@file_by_file
def read(file: RawFile, request: Request, root: Path) -> Iterator[Sheet]:
    yield read_table(file, root, fields.sought(request))
