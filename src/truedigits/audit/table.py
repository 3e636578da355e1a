"""Finding the headings, labels, sections and numbers in a grid of cells."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, zip_longest

from truedigits.audit.manuscript import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    GlyphStyle,
    LocatedText,
    SourceLine,
    TypedGrid,
    too_large,
)
from truedigits.audit.numbers import Number, PrintedCell, is_missing, read_cell
from truedigits.audit.words import LaneRole, is_plain_average, role_of
from truedigits.vocabulary import other_names

_MAX_HEADER_ROWS = 4
_MAX_CAPTION = 4_000
_FOOTNOTE_MARKS = frozenset("*†‡§¶•")
_PERCENTAGES = re.compile(r"(?<![\d ])\ ?%|\(%|percent|\bacc", re.IGNORECASE)
_LABEL_HEADING = re.compile(
    rf"(?:system|{'|'.join(other_names('system'))}|name|version|config\w*|setting)s?", re.I
)
_DERIVED_ROW = re.compile(
    r"(?:avg|average|macro|micro|weighted|overall|improv(?!ed)|gain|delta"
    r"|diff(?:\b|erence)|rel|abs|p[- ]val|std|#|\d+% CI)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Lane:
    """A row or a column."""

    index: int
    names: tuple[str, ...]
    """From the outermost to its own. All the rows have equally many, and so have the columns."""
    role: LaneRole
    block: int = 0
    """Rules and section headings part the rows into blocks."""
    style: GlyphStyle = GlyphStyle.PLAIN

    @cached_property
    def name(self) -> str:
        return " ".join(dict.fromkeys(filter(None, self.names)))

    @cached_property
    def own_name(self) -> str:
        return next(filter(None, reversed(self.names)), "")

    @property
    def footnote_marks(self) -> frozenset[str]:
        return _FOOTNOTE_MARKS.intersection(self.name)

    def differs_only_at(self, level: int, other: Lane) -> bool:
        pairs = enumerate(zip(self.names, other.names, strict=True))
        return all(mine == theirs for at, (mine, theirs) in pairs if at != level)

    def __str__(self) -> str:
        name = self.name if len(self.name) <= 60 else self.name[:57] + "..."
        return f"`{name}`" if name else f"number {self.index + 1}"


@dataclass(frozen=True, eq=False)
class PrintedTable:
    """A table as its reader understands it: named rows and columns of numbers."""

    place: SourceLine
    caption: str
    """With the notes, and the headings of the columns that hold no numbers."""
    rows: list[Lane]
    columns: list[Lane]
    cells: list[list[PrintedCell | None]]
    prints_as_typed: bool = True
    turned: bool = False
    """Its rows were printed as columns."""

    @cached_property
    def legend(self) -> str:
        """What the caption says of bold."""
        return " ".join(re.findall(r"(?:^|(?<=[.;]))[^.;]*\b(?i:bold)[^.;]*", self.caption))

    @property
    def lanes(self) -> list[Lane]:
        return [*self.rows, *self.columns]

    def cell(self, row: Lane, column: Lane) -> PrintedCell | None:
        return self.cells[row.index][column.index]

    def number(self, row: Lane, column: Lane | None) -> Number | None:
        """The cell's value, unless it is absent or only a bound."""
        cell = self.cell(row, column) if column else None
        return cell.value if cell and cell.value and not cell.value.relation else None

    def numbers(self, column: Lane) -> Iterator[tuple[Lane, PrintedCell, Number]]:
        for row in self.rows:
            if (cell := self.cell(row, column)) and (value := self.number(row, column)):
                yield row, cell, value

    def having(self, *roles: LaneRole) -> list[Lane]:
        return [column for column in self.columns if column.role in roles]

    def cells_of(self, row: Lane) -> list[PrintedCell]:
        return [cell for cell in self.cells[row.index] if cell]

    def has_bold(self, row: Lane) -> bool:
        return any(cell.bold for cell in self.cells_of(row))

    def block_of(self, row: Lane) -> list[Lane]:
        return [each for each in self.rows if each.block == row.block]

    def alike(self, role: LaneRole) -> list[list[Lane]]:
        """The columns of a role, those with the same heading together."""
        found = defaultdict(list)
        for column in self.having(role):
            found[tuple(name for name in column.names if role_of(name) is role)].append(column)
        return list(found.values())

    def after_slashes(self) -> Iterator[PrintedTable]:
        """A table of the second values of cells such as `84.1/85.2`, and one of the third."""
        most = max(len(cell.others) if cell else 0 for line in self.cells for cell in line)
        for at in range(most):
            cells = [
                [cell.others[at] if cell and at < len(cell.others) else None for cell in line]
                for line in self.cells
            ]
            yield replace(self, cells=cells)

    def beside(self, other: PrintedTable) -> PrintedTable:
        """With the columns of a table that has the same rows."""
        depth = max(len(table.columns[0].names) for table in (self, other))
        start, block = len(self.columns), self.columns[-1].block + 1
        moved = (replace(c, index=c.index + start, block=c.block + block) for c in other.columns)
        columns = [
            replace(c, names=("",) * (depth - len(c.names)) + c.names)
            for c in (*self.columns, *moved)
        ]
        cells = [mine + theirs for mine, theirs in zip(self.cells, other.cells, strict=True)]
        return replace(self, columns=columns, cells=cells)

    def transposed(self) -> PrintedTable:
        cells = [list(column) for column in zip(*self.cells, strict=True)]
        return replace(
            self, rows=self.columns, columns=self.rows, cells=cells, turned=not self.turned
        )


@dataclass
class _SpreadRow:
    """A row with one text for each column. A merged cell's text stands in all that it covers."""

    texts: list[LocatedText]
    cells: list[PrintedCell | None]
    ruled: bool

    @property
    def numeric(self) -> bool:
        return any(self.cells[1:])

    @property
    def whole_numbers(self) -> bool:
        return all(not cell or (cell.value and not cell.value.decimals) for cell in self.cells)

    @property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(text.plain for text in self.texts if not is_missing(text)))


def tables_of(grid: TypedGrid) -> list[PrintedTable]:
    """One table, or several where new headings follow some rows. A grid of words gives none."""
    tables: list[PrintedTable] = []
    for panel in _panels(grid):
        # A wide table is often cut into panels, whose last holds the average of all.
        if tables and _names(tables[-1].rows) == _names(panel.rows):
            tables[-1] = tables[-1].beside(panel)
        elif tables and _names(tables[-1].columns) == _names(panel.columns):
            tables[-1] = tables[-1].transposed().beside(panel.transposed()).transposed()
        else:
            tables.append(panel)
    return tables


def _names(lanes: list[Lane]) -> list[tuple[str, ...]]:
    return [lane.names for lane in lanes]


def _panels(grid: TypedGrid) -> Iterator[PrintedTable]:
    lines = _unstacked(_spread_out(grid))
    size = _header_size(lines, grid.header_rows)
    header, body = lines[:size], list[_SpreadRow]()
    for line, below in zip_longest(lines[size:], lines[size + 1 :]):
        if header and not body and below and below.ruled and _heads_spanned_columns(line, header):
            header.append(line)
        elif line.numeric or not _is_heading(line, body):
            body.append(line)
        elif any(each.numeric for each in body):
            yield from _table(grid, header, body)
            header, body = [line], []
        else:
            header.append(line)
    yield from _table(grid, header, body)


def unread_cells(grid: TypedGrid) -> list[LocatedText]:
    """Cells that start like a decimal number, in a form that is not understood."""
    texts = (cell.text for row in grid.rows[1:] for cell in row.cells[1:])
    return [
        t
        for t in texts
        if re.match(r"[-+]?\d*\.\d+(?: \d| ?[^\w ×])", t.plain) and not read_cell(t)
    ]


# --- Merged and stacked cells --------------------------------------------------------------------


def _spread_out(grid: TypedGrid) -> list[_SpreadRow]:
    width = max((sum(cell.columns for cell in row.cells) for row in grid.rows), default=0)
    if width > MAX_COLUMNS or len(grid.rows) > min(MAX_ROWS, MAX_CELLS // max(width, 1)):
        raise too_large(grid.place)
    lines = [_SpreadRow([LocatedText()] * width, [None] * width, row.ruled) for row in grid.rows]
    for index, row in enumerate(grid.rows):
        column = 0
        for cell in row.cells:
            reach = range(index, index + cell.rows, -1 if cell.rows < 0 else 1)
            for line in (lines[at] for at in reach or [index] if 0 <= at < len(lines)):
                for at in range(column, column + cell.columns):
                    if cell.text and (line is lines[index] or not line.texts[at]):
                        line.texts[at] = cell.text
            # A number over several columns is a heading, unless it is one for each: `90.3 / 88.8`.
            printed = read_cell(cell.text)
            if cell.columns == 1 or (printed and printed.others and "." in cell.text.plain):
                lines[index].cells[column] = printed
            column += cell.columns
    return lines


def _unstacked(lines: list[_SpreadRow]) -> list[_SpreadRow]:
    """Join a line of bare uncertainties to the values above it."""
    kept: list[_SpreadRow] = []
    for line in lines:
        above = kept[-1] if kept else None
        found = [cell for cell in line.cells if cell]
        hanging = above and all(
            upper and upper.value and not upper.uncertain
            for upper, lower in zip(above.cells, line.cells, strict=True)
            if lower
        )
        # `Adam β & (0.9, 0.95)` is a row of its own.
        own_row = above and line.texts[0] and line.texts[0] is not above.texts[0]
        if above and hanging and own_row:
            pairs = zip(above.cells, line.cells, strict=True)
            hanging = all(
                upper.value.span.meets(lower.limits.widest)
                for upper, lower in pairs
                if upper and upper.value and lower and lower.limits
            )
        if not (above and hanging and found and all(_is_uncertainty(cell) for cell in found)):
            kept.append(line)
            continue
        if own_row:
            above.texts[0] = _joined(above.texts[0], line.texts[0])
        for index, (upper, lower) in enumerate(zip(above.cells, line.cells, strict=True)):
            if upper and lower:
                above.cells[index] = read_cell(_joined(upper.text, lower.text)) or upper
    return kept


def _joined(upper: LocatedText, lower: LocatedText) -> LocatedText:
    return LocatedText([*upper.glyphs, lower.glyphs[0]._replace(char=" "), *lower.glyphs])


def _is_uncertainty(cell: PrintedCell) -> bool:
    return cell.value is None or bool(
        re.fullmatch(r"\^?\+[\d.,]+ ?[/_] ?[-+0][\d.,]*", cell.text.plain)
    )


# --- Headings, labels and sections ---------------------------------------------------------------


def _header_size(lines: list[_SpreadRow], stated: int | None) -> int:
    if stated is not None:
        return stated
    # Headings may be numbers (1, 5, 10 shots), if a rule parts them from the body.
    for index, line in enumerate(lines[1 : _MAX_HEADER_ROWS + 1], 1):
        if line.ruled and (line.numeric or len(line.distinct) <= 1):
            above = lines[:index]
            label = line.texts[0].plain
            is_corner = not label or _LABEL_HEADING.fullmatch(label)
            named_below = line.whole_numbers and is_corner and not above[-1].numeric
            if not named_below and (index == 1 or not any(_is_data(each) for each in above)):
                return index
    first_data = next((index for index, line in enumerate(lines) if line.numeric), 0)
    return min(first_data, 1)


def _heads_spanned_columns(line: _SpreadRow, header: list[_SpreadRow]) -> bool:
    """Numbers such as 80 and 400 ms, under a spanner whose columns have no headings yet."""
    above = [
        tuple(each.texts[at].plain for each in header) for at, cell in enumerate(line.cells) if cell
    ]
    is_plain = not any(cell and cell.uncertain for cell in line.cells)
    return is_plain and 2 * sum(above.count(names) > 1 for names in above) > len(above)


def _is_data(line: _SpreadRow) -> bool:
    label = line.texts[0].plain
    return line.numeric and bool(label) and not _LABEL_HEADING.fullmatch(label)


def _is_heading(line: _SpreadRow, body: list[_SpreadRow]) -> bool:
    """A line of words over the numbers, unlike a section's title or a row of `failed`."""
    words = [text.plain for text in line.texts[1:] if not is_missing(text)]
    if len(line.distinct) < 2 or len(set(words)) < 2 or 2 * len(words) < len(line.texts) - 1:
        return False
    if body and all(re.fullmatch(r"\d+\.\d+", word) for word in words):
        return False
    return line.ruled or not body or not any(re.match(r"[-+<>~]?[\d.]", word) for word in words)


def _table(
    grid: TypedGrid, header: list[_SpreadRow], body: list[_SpreadRow]
) -> Iterator[PrintedTable]:
    data = [line for line in body if line.numeric]
    if not data:
        return
    width = len(data[0].texts)
    numeric = [index for index in range(width) if _holds_numbers(data, index)]
    worded = [index for index in range(width) if index not in numeric]
    if not numeric:
        return
    notes = [line.distinct[0] for line in body if not line.numeric and len(line.distinct) == 1]
    corner = [line.texts[index].plain for line in header for index in worded]
    headings = [text.plain for line in header for text in line.texts]
    caption = " ".join(filter(None, [grid.caption, *corner, *(n for n in notes if len(n) > 60)]))
    in_percent = _PERCENTAGES.search(" ".join([grid.caption, *headings]))
    table = PrintedTable(
        place=grid.place,
        caption=caption[:_MAX_CAPTION],
        rows=_without_lone_statistics(list(_rows(body, worded, numeric[0]))),
        columns=_without_lone_statistics(_columns(header, data, numeric)),
        cells=[
            [line.cells[at] if in_percent else _in_tens(line.cells[at]) for at in numeric]
            for line in data
        ],
        prints_as_typed=grid.prints_as_typed,
    )
    yield replace(table, rows=_as_values(table.rows, partial(_scores_like_a_system, table)))


def _in_tens(cell: PrintedCell | None) -> PrintedCell | None:
    """A score of 60 may have been rounded to tens, unless it is a percentage."""
    value = cell.value if cell and not cell.percent else None
    if cell and value and value.step == 1 and value.value and not value.value % 10:
        return replace(cell, value=value.coarser())
    return cell


def _holds_numbers(data: list[_SpreadRow], index: int) -> bool:
    cells = [cell for line in data if (cell := line.cells[index])]
    filled = sum(not is_missing(line.texts[index]) for line in data)
    if index == 0:
        return len(cells) == len(data) and all(
            c.value and c.value.decimals and not c.unit for c in cells
        )
    # A column of `7B` and `13B` labels its rows.
    is_label = all(cell.unit in ("K", "M", "B") and not cell.bold for cell in cells)
    return not is_label and 2 * len(cells) >= filled


def _columns(header: list[_SpreadRow], data: list[_SpreadRow], numeric: list[int]) -> list[Lane]:
    # Markdown has one line of headings, so it writes a spanner as `MNLI: Accuracy`.
    levels = [
        [name for line in header for name in re.split(" / |: ", line.texts[index].plain)]
        for index in numeric
    ]
    with_decimals = (_has_decimals([c for line in data if (c := line.cells[at])]) for at in numeric)
    first_score = next((at for at, found in enumerate(with_decimals) if found), 0)
    columns, depth = [], max(map(len, levels))
    for position, (index, own) in enumerate(zip(numeric, levels, strict=True)):
        names = ("",) * (depth - len(own)) + tuple(own)
        cells = [cell for line in data if (cell := line.cells[index])]
        role = _role(names)
        are_ranges = role in (LaneRole.SUMMARY, LaneRole.SETTING)
        if all(cell.limits and not cell.value for cell in cells) and not are_ranges:
            role = LaneRole.INTERVAL
        elif role is LaneRole.P and (
            index == 0 or any(c.value and c.value.value > 1 for c in cells)
        ):
            role = LaneRole.VALUE
        elif role is LaneRole.VALUE and _are_changes(cells):
            role = LaneRole.DIFFERENCE
        elif role in (LaneRole.N, LaneRole.SEEDS) and _has_decimals(cells):
            role = LaneRole.VALUE
        elif role is LaneRole.VALUE and position < first_score and _are_levels(cells):
            role = LaneRole.SETTING  # Whole numbers before the scores are a scale, a k or an id.
        columns.append(Lane(position, names, role))
    blocks = groupby(columns, key=lambda column: column.names[:-1])
    return [replace(c, block=block) for block, (_, run) in enumerate(blocks) for c in run]


def _are_changes(cells: list[PrintedCell]) -> bool:
    """Nobody writes a plus before a score."""
    typed = [str(cell.value) for cell in cells if cell.value and cell.value.value]
    return any(text[0] == "+" for text in typed) and all(text[0] in "+-–" for text in typed)


def _are_levels(cells: list[PrintedCell]) -> bool:
    """Whether whole numbers look like a setting's levels: small and ascending, or repeated."""
    values = [cell.value.value for cell in cells if cell.value]
    if len(values) < 2 or any(cell.bold or cell.uncertain for cell in cells):
        return False
    return (values == sorted(values) and max(values) <= 32) or 2 * len(set(values)) < len(values)


def _has_decimals(cells: list[PrintedCell]) -> bool:
    return any(cell.value and cell.value.decimals for cell in cells)


def _role(names: tuple[str, ...]) -> LaneRole:
    """A column has the role of its own heading. If that is a plain value, a spanner may decide."""
    roles = [role_of(name) for name in reversed(names) if name]
    inherited = (
        LaneRole.AVERAGE,
        LaneRole.DIFFERENCE,
        LaneRole.SETTING,
        LaneRole.P,
        LaneRole.SUMMARY,
    )
    own = roles[0] if roles else LaneRole.VALUE
    if own is LaneRole.AVERAGE and LaneRole.DIFFERENCE in roles:
        return LaneRole.SUMMARY
    if re.fullmatch(r"[\d.,]+[%kKM]?", names[-1] if names else ""):
        # Under `# Labels`, the heading 250 is the setting, and the cells are scores.
        roles = [role for role in roles if role is not LaneRole.SETTING]
    return next((r for r in roles if r in inherited), own) if own is LaneRole.VALUE else own


def _rows(body: list[_SpreadRow], worded: list[int], first_number: int) -> Iterator[Lane]:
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
        style = GlyphStyle.PLAIN
        for at in worded:
            style |= line.texts[at].style
        leading = [label for at, label in zip(worded, labels, strict=True) if at < first_number]
        role = _row_role(leading)
        cells = [cell for cell in line.cells if cell]
        compares = any(" vs" in label for label in leading) and all(c.percent for c in cells)
        if role is LaneRole.VALUE and (compares or _are_changes(cells)):
            role = LaneRole.DIFFERENCE
        yield Lane(index, (section, *labels), role, block, style)
        index += 1


def _is_title(line: _SpreadRow) -> bool:
    """Unlike a system whose results are all dashes."""
    return all(not text or text.plain == line.distinct[0] for text in line.texts)


def _row_role(labels: list[str]) -> LaneRole:
    """Rows mostly name systems, which may be called anything: `Mean Teacher`, `Max pooling`."""
    for label in filter(None, reversed(labels)):
        role = role_of(label)
        words = re.split(r"[ -]", re.sub(r"\(.*?\)", "", label).strip())
        if "Δ" in label:
            return LaneRole.DIFFERENCE
        if is_plain_average(re.sub(r"\|.*\|", "", label)):
            return LaneRole.AVERAGE
        if role is not LaneRole.VALUE and (
            len(words) == 1
            or _DERIVED_ROW.match(label)
            or words[-1].lower() in ("avg", "avg.", "average")
        ):
            return role
    return LaneRole.VALUE


# --- Rows and columns that are named like a statistic, but hold plain values ---------------------


def with_unchecked_averages_as_systems(
    table: PrintedTable, checked: Container[Number]
) -> PrintedTable:
    """A row such as `All` or `Ours-avg` is a system, unless a check has recomputed its values."""

    def is_system(row: Lane) -> bool:
        is_derived = any(table.number(row, column) in checked for column in table.columns)
        return row.role is LaneRole.AVERAGE and not (is_derived or is_plain_average(row.own_name))

    return replace(table, rows=_as_values(table.rows, is_system))


def _scores_like_a_system(table: PrintedTable, row: Lane) -> bool:
    """A row `Diff` is a system if its values are as large as the systems'. `Max` needs bold too."""
    if row.role is LaneRole.DIFFERENCE:
        may_be = not row.own_name.startswith("Δ")
    else:
        may_be = row.role in (LaneRole.SUMMARY, LaneRole.SETTING) and table.has_bold(row)
    if not may_be:
        return False
    values = [(c, value) for c in table.having(LaneRole.VALUE) if (value := table.number(row, c))]
    as_large = sum(
        not value.signed
        and any(
            other.role is LaneRole.VALUE and 0.6 < value.value / (rival.value or 1) < 1.6
            for other, _, rival in table.numbers(column)
        )
        for column, value in values
    )
    return 2 * as_large > len(values)


def _without_lone_statistics(lanes: list[Lane]) -> list[Lane]:
    """A difference needs values to compare, and a `t` or a `d` needs a p value or an interval."""
    roles = {lane.role for lane in lanes}
    changes = sum(lane.role is LaneRole.DIFFERENCE for lane in lanes)

    def is_value(lane: Lane) -> bool:
        if lane.role is LaneRole.DIFFERENCE:
            # Where nearly all are differences, what they compare is not shown.
            is_named = role_of(lane.own_name) is lane.role and (
                changes < len(lanes) or lane is lanes[-1]
            )
            return len(lanes) > 2 and 3 * changes > 2 * len(lanes) and not is_named
        is_letter = any(
            len(name) == 1 and name.isascii() and role_of(name) is lane.role for name in lane.names
        )
        statistic = lane.role in (LaneRole.SUMMARY, LaneRole.EFFECT, LaneRole.T)
        return statistic and is_letter and not roles & {LaneRole.P, LaneRole.INTERVAL}

    return _as_values(lanes, is_value)


def _as_values(lanes: list[Lane], is_value: Callable[[Lane], bool]) -> list[Lane]:
    return [replace(lane, role=LaneRole.VALUE) if is_value(lane) else lane for lane in lanes]
