"""A table as people lay it out, with a title, empty rows and notes, to a Sheet."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest

from truedigits.errors import count, refusal
from truedigits.readers.fields import as_decimal, as_text, folded
from truedigits.readers.nested import VALUE
from truedigits.readers.sheet import Column, RawFile, Sheet

Row = tuple[int, Sequence[object]]
"""A line's number and its cells."""

TOP = 50
"""The header is among this many rows."""

_COMMENT = re.compile(r"$|# |```")
_RULE = re.compile(r":?-{3,}:?")
_PROSE = re.compile(r"[^0-9]\S* ")
_SCORE = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)? ?%?|true|false", re.IGNORECASE)
_HEADING = re.compile(
    r"|(model|method|algorithm|approach|data_?set|benchmark|run|name|id)s?(_name)?"
)
_DIGITS = re.compile(r"\d+")
_MARKS = {"0", "1", "true", "false"}


def _texts(cells: Sequence[object]) -> list[str]:
    return [text for cell in cells if (text := as_text(cell))]


def _hits(texts: Sequence[str], sought: Collection[str]) -> int:
    return sum(name in sought for name in set(map(folded, texts)))


def find_header(rows: Sequence[Row], sought: Collection[str]) -> tuple[int, int, int]:
    """The header's index, how many of the `sought` (folded) names it holds, and its width."""
    first = _texts(rows[0][1]) if rows else []
    if (known := _hits(first, sought)) > 1:
        return 0, known, len(first)
    top = [_texts(cells) for _, cells in rows[:TOP]]
    hits = [_hits(texts, sought) for texts in top]
    widths = Counter(len(texts) for texts in top if texts)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    full = [i for i, texts in enumerate(top) if len(texts) >= max(usual - 1, min(usual, 2), 1)]
    if not full:
        return 0, 0, 0
    index = max(full, key=lambda i: hits[i])
    # One known name in a row of numbers is a value, such as a system called `seed`.
    if hits[index] == 1 and any(as_decimal(text) is not None for text in top[index]):
        index = full[0]
    return index, hits[index], len(top[index])


def header_names(cells: Sequence[object]) -> list[str]:
    return [" ".join((as_text(cell) or "").split()) for cell in cells]


def _is_data(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a would-be header is a row of results. Seeds or settings can head columns too."""
    numeric = [bool(_SCORE.fullmatch(text)) for text in first]
    below = [row for row in below if len(row) == len(first)]
    columns = list(zip(*below, strict=True))
    # A word above numbers, a word such as `model`, or the empty corner of an index marks a header.
    for text, is_number, column in zip(first, numeric, columns, strict=False):
        if not is_number and (
            _HEADING.fullmatch(folded(text)) or any(map(_SCORE.fullmatch, column))
        ):
            return False
    if any(n and re.search("[.,%]", text) for text, n in zip(first, numeric, strict=True)):
        return True
    # Whole numbers tell nothing, but `q0` above `q1` and `q2` does, as does a 1 above 0s and 1s.
    ids = {_DIGITS.sub("0", row[0]) for row in (first, *below) if row and not numeric[0]}
    marks = {text.lower() for row in (first, *below) for text in row[1:]}
    like_ids = len(ids) == 1 and bool(_DIGITS.search(first[0]))
    return bool(below) and any(numeric) and (like_ids or (len(first) == 2 and marks <= _MARKS))


def _are_alike(one: Sequence[object], other: Sequence[object]) -> bool:
    """Whether two rows have numbers, and in the same places."""
    first, second = ([bool(_SCORE.fullmatch(t)) for t in _texts(row)] for row in (one, other))
    return first == second and any(first)


def sheet_of(file: RawFile, rows: Sequence[Row], sought: Collection[str], delimiter: str) -> Sheet:
    start = find_header(rows, sought)[0]
    header_line, header = rows[start]
    names = header_names(header)
    if not _hits(names, sought):
        if len(names) == 1 and as_decimal(names[0]) is not None:
            start, names, header = start - 1, [VALUE], []
        elif _is_data(names, [header_names(cells) for _, cells in rows[start + 1 : start + TOP]]):
            message = "this table has no header: its first row looks like the results below it."
            raise refusal(message, "Add a row of column names.", file=file.path, line=header_line)
    # Files that were joined with `cat` repeat their header.
    body = [row for row in _without_notes(rows[start + 1 :]) if row[1] != header]
    if body and all(_RULE.fullmatch(text) for text in _texts(body[0][1])):
        del body[0]
    while names and not names[-1]:
        names.pop()
    if start > 0 and body and _are_alike(rows[start - 1][1], body[0][1]):
        message = f"this looks like a row of results, but the header is on line {header_line}."
        remedy = "Move the header to the top. If this is a note, put an empty line under it."
        raise refusal(message, remedy, file=file.path, line=rows[start - 1][0])
    if len(names) == 1 and body:
        # With a single column, an empty line is an empty score.
        body = [row for row in rows[start + 1 :] if body[0][0] <= row[0] <= body[-1][0]]
    for line, cells in body:
        if len(cells) > len(names) and delimiter and _texts(cells[len(names) :]):
            raise refusal(
                f"this row has {count(len(cells), 'cell')}, but the header on line {header_line} "
                f"has {len(names)}.",
                f"Name every column, and put quotes around a value that holds `{delimiter}`.",
                file=file.path,
                line=line,
            )
    columns = list(zip_longest(names, *(cells for _, cells in body)))[: len(names)]
    cells_by_column = [list(column[1:]) for column in columns]
    return table_sheet(file, names, cells_by_column, [line for line, _ in body], delimiter)


def table_sheet(
    file: RawFile,
    names: Sequence[str],
    columns: Sequence[Column],
    lines: Sequence[int],
    delimiter: str | None,
) -> Sheet:
    repeated = frozenset(name for name, times in Counter(names).items() if times > 1 and name)
    named: dict[str, Column] = {}
    for name, column in zip(names, columns, strict=True):
        named.setdefault(name, column)
    return Sheet(file, named, lines, repeated=repeated, delimiter=delimiter)


def _without_notes(rows: Sequence[Row]) -> list[Row]:
    """Leave out empty rows, `# comments`, and lines of prose that stand apart under the table."""
    body = [row for row in rows if _is_wide(row[1]) or not _COMMENT.match(_first(row[1]))]
    end = len(body)
    while end and not _is_wide(body[end - 1][1]) and _PROSE.match(_first(body[end - 1][1])):
        end -= 1
        if end and body[end][0] > body[end - 1][0] + 1:
            del body[end:]
    return body


def _is_wide(cells: Sequence[object]) -> bool:
    return len(cells) > 1 and bool(as_text(cells[1]) or _texts(cells[2:]))


def _first(cells: Sequence[object]) -> str:
    return (as_text(cells[0]) or "") if cells else ""
