"""CSV and TSV, with whichever delimiter the file has. Every cell stays text."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from truedigits.config.source import Request
from truedigits.errors import refusal
from truedigits.readers import fields
from truedigits.readers.grid import TOP, TextGrid, find_header, find_table
from truedigits.readers.opening import MAX_LINE, Opener, check_line_length, damaged, line_at
from truedigits.readers.quotes import QUOTED, row_ends, with_sound_quotes
from truedigits.readers.sheet import RawFile, Sheet, file_by_file, sheet_of_table

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=([\t !#-~])"?\n')
_MONITOR = ("r", "l", "t")
_START = 2**20
"""The delimiter is found from this many characters."""


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[Sheet]:
    table = read_table(file, opener, fields.sought(request))
    if request.source.rows == "seeds" and table.fields[:3] == _MONITOR:
        raise refusal(
            "this is a Stable-Baselines3 monitor file. Its rows are the episodes of one run, "
            "and no seeds.",
            f"Set `rows: steps` on source `{request.name}`, and put `{{seed}}` in its `files`.",
            file=file.path,
        )
    yield table


def read_table(file: RawFile, opener: Opener, sought: Collection[str]) -> Sheet:
    """`sought` (folded) names help to find the header."""
    text = opener.text(file.path)
    if not text:
        raise refusal("this file is empty.", "Remove it.", file=file.path)
    check_line_length(text, file.path)
    if text.startswith(("#{", '# {"')):  # Its quotes and commas are JSON's, and no cells.
        text = text[len(text.partition("\n")[0]) :] or text
    delimiter = _delimiter(text[:_START], sought)
    text, doubts = with_sound_quotes(text, delimiter, file.path)
    opener.warn(doubts)
    try:
        grid = _grid(text, delimiter)
    except pa.ArrowInvalid as error:
        raise damaged(file.path, "CSV", error) from None
    names, rows = find_table(grid, sought, file.path, delimiter)
    unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    body = grid.table.slice(rows[0], len(rows)) if unbroken else grid.table.take(rows)
    return sheet_of_table(file, names, body.columns[: len(names)], grid.lines[rows], delimiter)


def _delimiter(text: str, sought: Collection[str]) -> str:
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    marks = [mark for mark in _DELIMITERS if mark in text]
    first_line = text.partition("\n")[0]
    if marks == [","] and "," not in first_line:
        marks.append(";")  # It may be one column of numbers with decimal commas.
    if len(marks) < 2:
        return marks[0] if marks else ","

    def fit(delimiter: str) -> tuple[int, bool, int]:
        own = text.replace('"', "") if delimiter == "\t" and "\t" in first_line else text
        if not (end := max(islice(row_ends(own, delimiter), TOP), default=0)):
            return 0, False, 0
        grid = _grid(own[:end], delimiter)
        header = find_header(grid, sought)
        # The last row may be cut.
        widths = {len(cells) for cells in grid.rows(header.position, TOP)[:-1] if any(cells)}
        return header.hits, header.width > 1 and len(widths) <= 1, header.width

    return max(marks, key=fit)


def _grid(text: str, delimiter: str) -> TextGrid:
    """Arrow parses rows of one width, so those of each other width are parsed apart."""
    if '"' in text and (text[0] == " " or f"{delimiter} " in text or "\n " in text):
        # To Arrow, a quote after a space is a plain character.
        text = re.sub(rf"(?<![^\n{re.escape(delimiter)}]) *({QUOTED})", r"\1", text)
    others: dict[int, dict[int, str]] = {}

    def set_aside(row: Any) -> str:
        others.setdefault(row.actual_columns, {})[row.number - 1] = row.text
        return "skip"

    first_width = text.count(delimiter, 0, text.find("\n")) + 1
    table = _parsed(text, delimiter, first_width, set_aside)
    widths = np.full(table.num_rows + sum(map(len, others.values())), first_width)
    if others:
        parts = {first_width: table}
        for width, rows in others.items():
            widths[list(rows)] = width
            parts[width] = _parsed("\n".join(rows.values()), delimiter, width)
        # A row that is wider than any header can be must not widen all the others.
        most = int(widths[:TOP].max()) + 1
        by_width = [_narrowed(parts[width], most) for width in sorted(parts)]
        table = pa.concat_tables(by_width, promote_options="default")
        table = table.take(np.argsort(np.argsort(widths, kind="stable")))
    lines = np.arange(1, len(widths) + 1)
    if '"' in text and len(lines) < line_at(text, len(text) - 1):
        for column in table.columns:
            lines[1:] += pc.count_substring(column, "\n").fill_null(0).to_numpy().cumsum()[:-1]
    return TextGrid(table, lines, widths)


def _parsed(text: str, delimiter: str, width: int, on_other_width: Any = None) -> pa.Table:
    names = [str(i) for i in range(width)]
    batches = pyarrow.csv.open_csv(
        pa.py_buffer(text.encode(errors="replace")),
        # With threads, Arrow cannot number the rows. A row must fit into one block.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=MAX_LINE),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values='"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=on_other_width,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return batches.read_all()


def _narrowed(table: pa.Table, width: int) -> pa.Table:
    """The table with its columns from the last one of `width` on joined into one."""
    if table.num_columns <= width:
        return table
    rest = pc.binary_join_element_wise(
        *table.columns[width - 1 :], pa.scalar("", pa.large_string())
    )
    return pa.table([*table.columns[: width - 1], rest], table.column_names[:width])
