"""A `tabular` as a careful author would type it, in the least cramped way that fits the page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from truedigits.config.presentation import TablePresentation, Uncertainty
from truedigits.formats.latex.markup import latex
from truedigits.formats.latex.widths import Ruler
from truedigits.formats.numbers import cell_text, digits, own_suffix, uncertainty_text
from truedigits.formats.typography import in_one_line, number_parts
from truedigits.formats.venues import Page
from truedigits.model.table import Align, Cell, Column, Heading, Table
from truedigits.model.text import Text

# Room for the error of the estimate.
_MARGIN = 1.015

_COLUMN_SEPS = (6, 4, 3)
# Numbers that are narrower than their column by more points than this are centred in a box.
_LEAST_OFFSET = 4

_DASH = "--"
_SHADE = "{gray!15}"
_CENTERED = r"\multicolumn{1}{c}{"
_DISTANCES = re.compile(r"\$\^\{\+[\d.]+\}_")
_DIGIT = re.compile(r"\d")

_SPACE = r"(?<!\\) "
# `meta-llama/Llama-3.1-70B` has no space to break at.
_JOINT = r"(?<=\w[-/])(?=\w)|(?<=\\_)(?=\w)"
# Before a citation, or between the two sides of a difference.
_SEAM = r"~(?=\\cite)| (?=\$-\$ )"
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")

_INDENT = r"\enspace "
# A name of up to so many ems is never broken.
_SHORT = 10


@dataclass(frozen=True)
class Tabular:
    columns: str
    """The preamble, such as `@{}lcc@{}`."""
    head: tuple[str, ...]
    """The lines between the top rule and the first mid rule."""
    groups: tuple[tuple[str, ...], ...]
    """The lines of each group of rows."""
    column_widths: tuple[float, ...]
    flush: bool
    """Whether the rules end where the text does."""


@dataclass(frozen=True)
class Fit:
    """One way of setting a table, with the width that it takes and the width that it has."""

    tabular: Tabular
    uncertainty: Uncertainty
    column_sep: int
    environment: str
    font_size: str
    width: float
    available: float

    @property
    def excess(self) -> float:
        """By how many points the table is too wide, if positive."""
        return self.width - self.available

    @property
    def n_lines(self) -> int:
        lines = (line for group in self.tabular.groups for line in group)
        return sum(not line.startswith((r"\rowcolor", r"\cmidrule")) for line in lines)

    @property
    def tall_rows(self) -> bool:
        """Whether any cell has the distances to two limits over each other."""
        return any(_DISTANCES.search(line) for group in self.tabular.groups for line in group)


@dataclass(frozen=True)
class _Choices:
    """The choices that change how a table's cells are written."""

    uncertainty: Uncertainty = "inline"
    wrap_headings: bool = False
    wrap_names: bool = False
    small_print: bool = True
    siunitx: bool = False
    breaks_pages: bool = False


@dataclass(frozen=True)
class _SetColumn:
    spec: str
    """The column's letter in the `tabular` preamble."""
    cells: tuple[str, ...]
    below: tuple[str, ...]
    """Each cell's second line: its stacked uncertainty, or the rest of a long name."""
    width: float
    centers: bool
    """Whether `spec` centres plain text, such as a heading."""


@dataclass(frozen=True)
class _Cells:
    """A column's cells in LaTeX by their rows, before its heading has a say."""

    spec: str
    numbers: dict[int, str]
    width: float
    """Of the numbers, which are lined up."""
    texts: dict[int, str]
    below: tuple[str, ...]
    other_width: float
    """Of the texts and the second lines."""


class _SplitNumber(NamedTuple):
    """A number cut at its decimal point. `whole` and `fraction` are for measuring."""

    opening: str
    digits: str
    """Plain, and without any power of ten."""
    value: str
    """The same in LaTeX, in its face."""
    whole: str
    fraction: str
    tail: str

    @property
    def line(self) -> str:
        return self.opening + self.value + self.tail


def fit(table: Table, presentation: TablePresentation, page: Page) -> Fit:
    """Try spacing, the uncertainty's place, both columns of the page, and then broken names.

    Nothing is ever scaled.
    """
    size = presentation.font_size or page.table_size
    ruler = Ruler(page, getattr(page, size))
    setter, tried = _Setter(table, ruler), []
    attempts = (
        (environment, replace(choices, wrap_names=wrap), sep)
        for wrap, environment in product((False, True), _environments(presentation, page))
        for choices, sep in product(_choices(table, presentation, page), _COLUMN_SEPS)
    )
    for environment, choices, sep in attempts:
        # A long table needs a one-column page.
        available = page.full if environment in ("table*", "longtable") else page.column
        width = setter.width(choices, sep)
        if width * _MARGIN <= available:
            break
        tried.append((width - available, (environment, choices, sep, width, available)))
    else:
        _, (environment, choices, sep, width, available) = min(tried, key=itemgetter(0))
    return Fit(
        setter.tabular(choices), choices.uncertainty, sep, environment, size, width, available
    )


def _environments(presentation: TablePresentation, page: Page) -> tuple[str, ...]:
    if presentation.environment:
        return (presentation.environment,)
    return ("table", "table*") if page.full > page.column else ("table",)


def _choices(table: Table, presentation: TablePresentation, page: Page) -> Iterator[_Choices]:
    numbers = [(cell.number, cell.style) for cell in table.cells]
    has_limits = any(number and number.low and style == "interval" for number, style in numbers)
    # Two limits in a subscript are too small to read.
    places: tuple[Uncertainty, ...] = ("inline", "subscript", "stacked")
    if has_limits or not page.small_print:
        places = ("inline", "stacked")
    long = presentation.environment == "longtable"
    for place, wrap in product(
        (presentation.uncertainty,) if presentation.uncertainty else places, (False, True)
    ):
        yield _Choices(
            place,
            wrap,
            small_print=page.small_print,
            siunitx=presentation.siunitx,
            breaks_pages=long,
        )


class _Setter:
    """Sets a table in one way after another. What two ways share is worked out once."""

    def __init__(self, table: Table, ruler: Ruler) -> None:
        self._table, self._ruler = table, ruler
        # Shading would stick out beyond rules that end flush with the text.
        shaded = (*(r.highlight for r in table.rows), *(c.highlight for c in table.columns))
        self._flush = not any((*shaded, *(cell.shade for cell in table.cells)))
        self._columns = cache(self._set_columns)
        self._cells = cache(self._write_cells)

    def width(self, choices: _Choices, column_sep: int) -> float:
        """As in TeX, the last column under a spanner takes whatever more the spanner needs."""
        table, gap = self._table, 2 * column_sep
        widths = [column.width for column, _ in self._columns(choices)]
        spans = [heading for row in table.header_rows[:-1] for heading in row]
        spans += [Heading(group.label.styled("italic"), 0, len(widths)) for group in table.groups]
        for heading in sorted(spans, key=lambda heading: heading.first + heading.span):
            end = heading.first + heading.span
            room = sum(widths[heading.first : end]) + gap * (heading.span - 1)
            widths[end - 1] += max(self._ruler.width(latex(heading.text)) - room, 0)
        return sum(widths) + gap * (len(widths) - self._flush)

    def tabular(self, choices: _Choices) -> Tabular:
        table, flush = self._table, self._flush
        columns, headings = zip(*self._columns(choices), strict=True)
        edge = "@{}" if flush else ""
        rows = (headings, *_body(table, columns))
        own, *body = _aligned([_edged(cells, flush) for cells in rows])
        spanners = (line for row in table.header_rows[:-1] for line in _spanner_lines(row, flush))
        return Tabular(
            columns=edge + (" " if choices.siunitx else "").join(c.spec for c in columns) + edge,
            head=(*spanners, own + r" \\"),
            groups=tuple(_groups(table, columns, iter(body), edge, "*" * choices.breaks_pages)),
            column_widths=tuple(column.width for column in columns),
            flush=flush,
        )

    def _set_columns(self, choices: _Choices) -> list[tuple[_SetColumn, str]]:
        written = self._cells(replace(choices, wrap_headings=False, wrap_names=False))
        return [
            _column(declared, cells, choices, self._ruler)
            for declared, cells in zip(self._table.columns, written, strict=True)
        ]

    def _write_cells(self, choices: _Choices) -> list[_Cells]:
        rows, ruler = self._table.rows, self._ruler
        return [
            _written([row.cells[i] for row in rows], column.align, choices, ruler)
            for i, column in enumerate(self._table.columns)
        ]


def _column(
    declared: Column, cells: _Cells, choices: _Choices, ruler: Ruler
) -> tuple[_SetColumn, str]:
    """A column that is as wide as its heading needs, and that heading."""
    whole = latex(declared.header[-1])
    lines = [whole]
    if choices.wrap_headings:
        lines = two_lines(whole, ruler, in_words=choices.wrap_names)
    if declared.align == "number":
        column = _number_column(cells, _widest(lines, ruler), ruler)
    else:
        column = _text_column([*cells.texts.values()], declared.align, choices, ruler)
    # A heading is only broken where that makes its column narrower.
    if ruler.width(whole) <= column.width:
        lines = [whole]
    heading = _centered(_stack(lines), column.centers or declared.align == "left")
    return replace(column, width=max(column.width, _widest(lines, ruler))), heading


def _stack(lines: Sequence[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[b]{@{}c@{}}" + r"\\".join(map(_guarded, lines)) + r"\end{tabular}"


def _guarded(text: str) -> str:
    r"""After `\\` or a rule, a bracket or a star would be read as its argument."""
    return "{}" + text if text.startswith(("[", "*")) else text


def _body(table: Table, columns: Sequence[_SetColumn]) -> Iterator[list[str]]:
    for i, row in enumerate(table.rows):
        first, second = [c.cells[i] for c in columns], [c.below[i] for c in columns]
        for cells in (first, second) if any(second) else (first,):
            yield [
                _shaded(text, _colour(cell, column))
                for text, cell, column in zip(cells, row.cells, table.columns, strict=True)
            ]


def _colour(cell: Cell, column: Column) -> str | None:
    if cell.tint:
        return f"{{blue!{cell.tint}}}"
    return _SHADE if column.highlight else None


def _shaded(cell: str, colour: str | None) -> str:
    if colour is None:
        return cell
    start = _CENTERED if cell.startswith(_CENTERED) else ""
    return rf"{start}\cellcolor{colour}{cell.removeprefix(start)}"


def _edged(cells: Sequence[str], flush: bool) -> list[str]:
    row = [_guarded(cells[0]), *cells[1:]]
    if flush and row[-1].startswith(_CENTERED):
        row[-1] = row[-1].replace("{c}", "{c@{}}", 1)
    return row


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows with their `&` under each other."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [" & ".join(map(str.ljust, row, widths)) for row in rows]


def _spanner_lines(row: Sequence[Heading], flush: bool) -> tuple[str, str]:
    cells, rules = [], []
    for heading in row:
        if not heading.text:
            cells.append("")
            continue
        last = flush and heading is row[-1]
        align, trim = ("c@{}", "l") if last else ("c", "lr")
        cells.append(rf"\multicolumn{{{heading.span}}}{{{align}}}{{{latex(heading.text)}}}")
        rules.append(rf"\cmidrule({trim}){{{heading.first + 1}-{heading.first + heading.span}}}")
    return " & ".join(cells).strip() + r" \\", " ".join(rules)


def _groups(
    table: Table, columns: Sequence[_SetColumn], lines: Iterator[str], edge: str, keep: str
) -> Iterator[tuple[str, ...]]:
    """`keep` ends a line that a page break must not follow."""
    stacked = (any(below) for below in zip(*(column.below for column in columns), strict=True))
    for group in table.groups:
        result = []
        if group.label:
            label = latex(group.label.styled("italic"))
            result.append(rf"\multicolumn{{{len(columns)}}}{{{edge}l{edge}}}{{{label}}} \\{keep}")
        for row in group.rows:
            if row.rule is not None:
                result.append(rf"\cmidrule{{{row.rule + 1}-{len(columns)}}}")
            for end in (rf" \\{keep}[-2pt]", r" \\") if next(stacked) else (r" \\",):
                result += [rf"\rowcolor{_SHADE}"] * row.highlight + [next(lines) + end]
        yield tuple(result)


def _written(cells: Sequence[Cell], align: Align, choices: _Choices, ruler: Ruler) -> _Cells:
    parts = {i: _split(c, choices) for i, c in enumerate(cells) if c.number and align == "number"}
    texts = {
        i: latex(_legible(cell_text(c), choices)) for i, c in enumerate(cells) if i not in parts
    }
    below = tuple([_second_line(cell, choices) if parts else "" for cell in cells])
    fractions = {len(each.fraction) for each in parts.values()}
    if any(below) and max(fractions) - min(fractions) > 2:
        # On a common decimal point, such unlike values would drift from their second lines.
        numbers = {i: each.line for i, each in parts.items()}
        spec, width = "c", max(map(ruler.width, numbers.values()))
    elif choices.siunitx and parts:
        spec, numbers, width = _siunitx(cells, parts, ruler)
    else:
        spec, numbers, width = _padded(parts, ruler)
        if spec == "l":
            # Where tails differ, the column's centre is not where the values stand.
            values = {_zeroed(each.whole + each.fraction) for each in parts.values()}
            box = rf"\makebox[{_widest([*values], ruler) / ruler.size:.1f}em]{{{_DASH}}}"
            numbers |= {i: box for i, text in texts.items() if text == _DASH}
            texts = {i: text for i, text in texts.items() if text != _DASH}
    rest = _widest([*below, *texts.values()], ruler)
    return _Cells(spec, numbers, width, texts, below, rest)


def _number_column(cells: _Cells, heading_width: float, ruler: Ruler) -> _SetColumn:
    spec, lines, below = cells.spec, cells.numbers, cells.below
    if spec == "l" and max(heading_width, cells.other_width) > cells.width + _LEAST_OFFSET:
        box = rf"\makebox[{cells.width / ruler.size:.1f}em][l]"
        spec, lines = "c", {i: f"{box}{{{line}}}" for i, line in lines.items()}
    centers = spec == "c"
    lines = lines | {i: _centered(text, centers) for i, text in cells.texts.items()}
    return _SetColumn(
        spec,
        tuple(map(lines.__getitem__, range(len(below)))),
        below if centers or not any(below) else tuple(_centered(t, centers) for t in below),
        max(cells.width, cells.other_width),
        centers,
    )


def _text_column(texts: Sequence[str], align: Align, choices: _Choices, ruler: Ruler) -> _SetColumn:
    wraps = choices.wrap_names and align == "left"
    lines = _broken_names(texts, ruler) if wraps else [(text, "") for text in texts]
    first, second = tuple(line for line, _ in lines), tuple(line for _, line in lines)
    return _SetColumn(align[0], first, second, _widest(first + second, ruler), align == "center")


def _centered(text: str, already: bool) -> str:
    return text if already or not text else rf"\multicolumn{{1}}{{c}}{{{text}}}"


def _padded(parts: dict[int, _SplitNumber], ruler: Ruler) -> tuple[str, dict[int, str], float]:
    """Invisible digits line the numbers up. Only as much is added as the column needs."""
    wholes = dict.fromkeys([each.whole for each in parts.values()])
    whole = max(wholes, key=ruler.width, default="")
    indents = {own: _indent(own, whole, ruler) for own in wholes}
    cells = {i: indents[each.whole] + each.line for i, each in parts.items()}
    ends = {i: _zeroed(each.fraction + each.tail) for i, each in parts.items()}
    shapes = dict.fromkeys(ends.values())
    end = max(shapes, key=ruler.width, default="")
    width = ruler.width(whole + end)
    if not all(end.startswith(own) and _is_whole(end.removeprefix(own)) for own in shapes):
        return "l", cells, width
    pads = {own: _phantom(end.removeprefix(own)) for own in shapes}
    return "c", {i: cell + pads[ends[i]] for i, cell in cells.items()}, width


@lru_cache(maxsize=2**12)
def _zeroed(text: str) -> str:
    """All digits are equally wide."""
    return _DIGIT.sub("0", text)


def _is_whole(text: str) -> bool:
    """Whether `text` is a few digits or marks that can stand in a phantom by themselves."""
    return bool(re.fullmatch(r"[.0]*(\\textsuperscript\{[^{}]*\})?", text))


def _indent(own: str, widest: str, ruler: Ruler) -> str:
    sign, own_sign = (re.sub(r"[0,]", "", text) for text in (widest, own))
    missing = widest.removeprefix(sign).removesuffix(own.removeprefix(own_sign))
    if bool(sign) == bool(own_sign) and widest.endswith(own.removeprefix(own_sign)):
        return _phantom(missing)
    if not own_sign and widest.endswith(own):
        return _phantom(widest.removesuffix(own))
    gap = (ruler.width(widest) - ruler.width(own)) / ruler.size
    return rf"\hspace*{{{gap:.2f}em}}"


def _phantom(text: str) -> str:
    return rf"\phantom{{{text}}}" if text else ""


def _siunitx(
    cells: Sequence[Cell], parts: dict[int, _SplitNumber], ruler: Ruler
) -> tuple[str, dict[int, str], float]:
    values = {i: each.digits.replace(",", "") for i, each in parts.items()}
    opening = max(each.opening for each in parts.values())
    starts = {value[0] for value in values.values()}
    relation, sign = "<" * bool(starts & {"<", ">"}), "-" * bool(starts & {"+", "-"})
    pieces = [value.lstrip("+-<>").partition(".") for value in values.values()]
    before = max(len(whole) for whole, _, _ in pieces)
    after = max(len(fraction) for _, _, fraction in pieces)
    tail = max((each.tail for each in parts.values()), key=ruler.width)
    widest_cell = (
        latex(digits(relation + sign + "0" * before + "." * bool(after) + "0" * after)) + tail
    )
    start = _relation_apart(relation) or _braced(opening)
    return (
        f"S[table-format={start}{sign}{before}.{after}{_braced(tail)}]",
        {
            i: _siunitx_cell(cells[i], _relation_apart(value), parts[i])
            for i, value in values.items()
        },
        ruler.width(opening * (not relation) + widest_cell),
    )


def _siunitx_cell(cell: Cell, value: str, parts: _SplitNumber) -> str:
    value, tail = _braced(parts.opening) + value, parts.tail
    if cell.bold:
        return rf"\bfseries {value}" + _braced(tail and r"\mdseries{}" + tail)
    if cell.face == "underline":
        # siunitx cannot parse an underlined number, so the line is drawn back under it.
        tail = rf"\llap{{\underline{{{_phantom(_digits(parts.digits))}}}}}{tail}"
    return value + _braced(tail)


def _relation_apart(value: str) -> str:
    """siunitx would set `<` as text, which without the T1 encoding prints as `¡`."""
    return re.sub("^[<>]", r"{$\g<0>$}", value)


def _braced(text: str) -> str:
    return text and f"{{{text}}}"


def _split(cell: Cell, choices: _Choices) -> _SplitNumber:
    parts = number_parts(cell, with_uncertainty=choices.uncertainty != "stacked")
    plain = parts.value.plain
    whole, point, fraction = _digits(plain).partition(".")
    tail = _uncertainty(parts.uncertainty, choices.uncertainty, choices.small_print)
    if parts.closing.spans or cell.text.spans or cell.marks:
        tail += latex(parts.closing + own_suffix(cell))
    for each in cell.more:
        tail += _more(each, choices)
    return _SplitNumber(
        opening=parts.opening,
        digits=plain,
        value=latex(parts.value) if cell.face else _digits(plain),
        whole=parts.opening + _zeroed(whole),
        fraction=point + fraction,
        tail=tail,
    )


@lru_cache(maxsize=2**12)
def _digits(plain: str) -> str:
    return latex(digits(plain))


def _more(cell: Cell, choices: _Choices) -> str:
    text = _split(cell, choices).line if cell.number else latex(cell_text(cell))
    if not cell.aside:
        return rf"\,/\,{text}"
    text = f"({text})" if cell.needs_brackets or not choices.small_print else text
    return rf"~{{\scriptsize {text}}}" if choices.small_print else f"~{text}"


def _legible(text: Text, choices: _Choices) -> Text:
    return text if choices.small_print else in_one_line(text)


@lru_cache(maxsize=2**12)
def _uncertainty(spread: Text, place: Uncertainty, small_print: bool) -> str:
    text = latex(spread if small_print else in_one_line(spread))
    if place == "inline":
        return text
    return _tight(text) if not text or "^" in text else rf"\textsubscript{{{_tight(text)}}}"


def _tight(uncertainty: str) -> str:
    return uncertainty.replace(r"\,", "").strip("~ ")


def _second_line(cell: Cell, choices: _Choices) -> str:
    if choices.uncertainty != "stacked" or not cell.number:
        return ""
    parts = [_stacked(each) for each in (cell, *cell.more) if not each.aside]
    text = r"\,/\,".join(part or "--" for part in parts) if any(parts) else ""
    return rf"{{\scriptsize {text}}}" if text and choices.small_print else text


def _stacked(cell: Cell) -> str:
    spread = uncertainty_text(cell.number, cell.style) if cell.number else Text()
    return _tight(_uncertainty(spread, "inline", small_print=False))


def two_lines(text: str, ruler: Ruler, *, in_words: bool = False) -> list[str]:
    """The two most even lines, or the one if it cannot be broken."""
    places = f"{_SPACE}|{_JOINT}" if in_words else _SPACE
    breaks = [
        [before, text[place.end() :]]
        for place in re.finditer(_SEAM if re.search(_SEAM, text) else places, text)
        if _stands_alone(before := text[: place.start()])
    ]
    return min(breaks, key=lambda lines: _widest(lines, ruler), default=[text])


def _broken_names(names: Sequence[str], ruler: Ruler) -> list[tuple[str, str]]:
    """Each name's first and second line. One is only broken if that narrows the column."""
    halves = [two_lines(name, ruler, in_words=True) for name in names]
    lines = [(first, _INDENT + rest[0] if rest else "") for first, *rest in halves]
    room = max([_SHORT * ruler.size, *(_widest(each, ruler) for each in lines)])
    return [
        (name, "") if ruler.width(name) <= room else each
        for name, each in zip(names, lines, strict=True)
    ]


def _widest(lines: Sequence[str], ruler: Ruler) -> float:
    return max(map(ruler.width, lines), default=0)


def _stands_alone(start: str) -> bool:
    """Whether a line can end here: outside any group or formula, and with no command pending."""
    closed = start.count("{") == start.count("}") and start.count("$") % 2 == 0
    return closed and not _ENDS_IN_COMMAND.search(start)
