"""Find the headings, labels, sections and numbers in a grid."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from truedigits.audit.cells import Reading, is_missing, read_cell
from truedigits.audit.document import Grid, Style, Text
from truedigits.audit.lines import Line, lines_of
from truedigits.audit.table import Lane, Table
from truedigits.audit.words import Role, mentions, role_of
from truedigits.vocabulary import other_names

_MAX_HEADER_ROWS = 4
_MAX_CAPTION = 4_000
_PERCENTAGES = re.compile(r"(?<![\d ])\ ?%|\(%|percent|\bacc", re.IGNORECASE)
_LABEL_HEADING = re.compile(
    rf"(?:system|{'|'.join(other_names('system'))}|name|version|config\w*|setting)s?", re.I
)
_DERIVED_ROW = re.compile(
    r"(?:avg|average|macro|micro|weighted|overall|improv|gain|diff|rel|abs|p[- ]val|std|#|\d+% CI)",
    re.IGNORECASE,
)


def tables_of(grid: Grid) -> Iterator[Table]:
    """One table, or several where new headings follow some rows. None without numbers."""
    lines = lines_of(grid)
    size = _header_size(lines, grid.header_rows)
    header, body = lines[:size], list[Line]()
    for line in lines[size:]:
        if line.numeric or not _is_heading(line, body):
            body.append(line)
        elif any(each.numeric for each in body):
            yield from _table(grid, header, body)
            header, body = [line], []
        else:
            header.append(line)
    yield from _table(grid, header, body)


def unread_cells(grid: Grid) -> list[Text]:
    """Cells that start like a decimal number, in a form that is not understood."""
    texts = (cell.text for row in grid.rows[1:] for cell in row.cells[1:])
    return [
        t
        for t in texts
        if re.match(r"[-+]?\d*\.\d+(?: \d| ?[^\w ×])", t.plain) and not read_cell(t)
    ]


def _header_size(lines: list[Line], stated: int | None) -> int:
    if stated is not None:
        return stated
    # Headings may be numbers (1, 5, 10 shots), if a rule parts them from the body.
    for index, line in enumerate(lines[1 : _MAX_HEADER_ROWS + 1], 1):
        if line.ruled and (line.numeric or len(line.distinct) <= 1):
            above = lines[:index]
            named_below = line.whole_numbers and not line.texts[0] and not above[-1].numeric
            if not named_below and (index == 1 or not any(_is_data(each) for each in above)):
                return index
    first_data = next((index for index, line in enumerate(lines) if line.numeric), 0)
    return min(first_data, 1)


def _is_data(line: Line) -> bool:
    label = line.texts[0].plain
    return line.numeric and bool(label) and not _LABEL_HEADING.fullmatch(label)


def _is_heading(line: Line, body: list[Line]) -> bool:
    """A line of words over the numbers, unlike a section's title or a row of `failed`."""
    words = [text.plain for text in line.texts[1:] if not is_missing(text)]
    if len(line.distinct) < 2 or len(set(words)) < 2 or 2 * len(words) < len(line.texts) - 1:
        return False
    return line.ruled or not body or not any(re.match(r"[-+<>~]?[\d.]", word) for word in words)


def _table(grid: Grid, header: list[Line], body: list[Line]) -> Iterator[Table]:
    data = [line for line in body if line.numeric]
    if not data:
        return
    width = len(data[0].texts)
    numeric = [index for index in range(width) if _holds_numbers(data, index)]
    worded = [index for index in range(width) if index not in numeric]
    if not numeric:
        return
    remarks = [line.distinct[0] for line in body if not line.numeric and len(line.distinct) == 1]
    corner = [line.texts[index].plain for line in header for index in worded]
    headings = [text.plain for line in header for text in line.texts]
    caption = " ".join(filter(None, [grid.caption, *corner, *(r for r in remarks if len(r) > 60)]))
    in_percent = _PERCENTAGES.search(" ".join([grid.caption, *headings]))
    yield Table(
        place=grid.place,
        caption=caption[:_MAX_CAPTION],
        rows=_with_letters_as_names(list(_rows(body, worded, numeric[0]))),
        columns=_with_letters_as_names(_columns(header, data, numeric)),
        cells=[
            [line.readings[at] if in_percent else _in_tens(line.readings[at]) for at in numeric]
            for line in data
        ],
        prints_as_typed=grid.prints_as_typed,
    )


def _with_letters_as_names(lanes: list[Lane]) -> list[Lane]:
    """`F`, `t` and `d` are statistics beside a p value or an interval, and otherwise just names."""
    if any(lane.role in (Role.P, Role.INTERVAL) for lane in lanes):
        return lanes
    letters = (Role.SUMMARY, Role.EFFECT, Role.T)
    return [
        replace(lane, role=Role.VALUE)
        if lane.role in letters and len(lane.own_name) == 1 and lane.own_name.isascii()
        else lane
        for lane in lanes
    ]


def _in_tens(cell: Reading | None) -> Reading | None:
    """A score of 60 may have been rounded to tens, unless it is a percentage."""
    value = cell.value if cell and not cell.percent else None
    if cell and value and value.step == 1 and value.value and not value.value % 10:
        return replace(cell, value=value.coarser())
    return cell


def _holds_numbers(data: list[Line], index: int) -> bool:
    cells = [cell for line in data if (cell := line.readings[index])]
    filled = sum(not is_missing(line.texts[index]) for line in data)
    if index == 0:
        return len(cells) == len(data) and all(c.value and c.value.decimals for c in cells)
    return bool(cells) and 2 * len(cells) >= filled


def _columns(header: list[Line], data: list[Line], numeric: list[int]) -> list[Lane]:
    # Markdown has one line of headings, so it writes a spanner as `MNLI: Accuracy`.
    levels = [
        [name for line in header for name in re.split(" / |: ", line.texts[index].plain)]
        for index in numeric
    ]
    columns, depth = [], max(map(len, levels))
    for position, (index, own) in enumerate(zip(numeric, levels, strict=True)):
        names = ("",) * (depth - len(own)) + tuple(own)
        cells = [cell for line in data if (cell := line.readings[index])]
        role = _role(names)
        if all(cell.limits and not cell.value for cell in cells):
            role = Role.INTERVAL
        elif role is Role.P and (index == 0 or any(c.value and c.value.value > 1 for c in cells)):
            role = Role.VALUE
        elif mentions(own[-1] if own else "", "id") and not _has_decimals(cells):
            role = Role.SETTING  # With decimals, `ID` means in distribution.
        columns.append(Lane(position, names, role))
    blocks = groupby(columns, key=lambda column: column.names[:-1])
    return [replace(c, block=block) for block, (_, run) in enumerate(blocks) for c in run]


def _has_decimals(cells: list[Reading]) -> bool:
    return any(cell.value and cell.value.decimals for cell in cells)


def _role(names: tuple[str, ...]) -> Role:
    """The innermost name that says more than `a value`."""
    roles = [role_of(name) for name in reversed(names) if name]
    inherited = (Role.AVERAGE, Role.DIFFERENCE, Role.SETTING, Role.P, Role.SUMMARY)
    own = roles[0] if roles else Role.VALUE
    if own is Role.AVERAGE and Role.DIFFERENCE in roles:
        return Role.SUMMARY
    return next((r for r in roles if r in inherited), own) if own is Role.VALUE else own


def _rows(body: list[Line], worded: list[int], first_number: int) -> Iterator[Lane]:
    index = block = 0
    section, labels = "", [""] * len(worded)
    # A rule under every row parts nothing.
    all_ruled = len(body) > 2 and all(line.ruled for line in body[1:])
    for line in body:
        is_section = not line.numeric and len(line.distinct) == 1 and _is_title(line)
        # Markdown has no rules, so a row that is blank or all dashes stands for one.
        block += is_section or not line.distinct or (line.ruled and not all_ruled)
        if is_section:
            section = line.distinct[0]
        if not line.numeric:
            continue
        own = [line.texts[at].plain for at in worded]
        # A label that is left blank before another repeats the one above.
        blank = next((at for at, label in enumerate(own) if label), 0)
        labels = labels[:blank] + own[blank:]
        style = Style.PLAIN
        for glyph in (glyph for at in worded for glyph in line.texts[at].glyphs):
            style |= glyph.style
        leading = [label for at, label in zip(worded, own, strict=True) if at < first_number]
        yield Lane(index, (section, *labels), _row_role(leading), block, style)
        index += 1


def _is_title(line: Line) -> bool:
    """Unlike a system whose results are all dashes."""
    return all(not text or text.plain == line.distinct[0] for text in line.texts)


def _row_role(labels: list[str]) -> Role:
    """Rows mostly name systems, which may be called anything: `Mean Teacher`, `Max pooling`."""
    for label in filter(None, reversed(labels)):
        role = role_of(label)
        words = re.sub(r"\(.*\)", "", label).split()
        if label.startswith("Δ"):
            return Role.DIFFERENCE
        if role is not Role.VALUE and (len(words) == 1 or _DERIVED_ROW.match(label)):
            return role
    return Role.VALUE
