"""A share of N items: are its digits supported, and does any count give it?"""

from __future__ import annotations

import math
import re
from decimal import Decimal
from typing import NamedTuple

from truedigits.audit import sentences, words
from truedigits.audit.manuscript import LocatedText
from truedigits.audit.numbers import Number, PrintedCell, ValueSpan, printed_like
from truedigits.audit.report import AuditFinding, AuditReport, Severity, Trim
from truedigits.audit.sizes import GivenSizes, KnownSet, Share, TableSizes
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole
from truedigits.model.estimate import Interval
from truedigits.model.findings import PERCENT
from truedigits.precision import rule
from truedigits.precision.decimals import digits_of
from truedigits.stats.proportions import wilson

_ACCURACY = re.compile(r"(?:test |top-[15] )?acc(?:\.|uracy)?|pass@\d+", re.IGNORECASE)
_UNCERTAINTY = (LaneRole.SD, LaneRole.SE, LaneRole.INTERVAL, LaneRole.LOW, LaneRole.VARIANCE)
_METRIC_AFTER = re.compile(rf" ?% (?:\w+ )?(?P<metric>{words.SHARE.pattern})", re.IGNORECASE)
_METRIC_BEFORE = re.compile(rf"(?P<metric>{words.SHARE.pattern}) (?:of|is|was) $", re.IGNORECASE)
_CHANGE = re.compile(r"\bby\b|±|gain|drop|improve|increase|decrease|reduc|higher|lower|average")


class _ShareCell(NamedTuple):
    row: Lane
    column: Lane
    printed: PrintedCell
    value: Number
    share: Share

    @property
    def quoted(self) -> bool:
        """Whether it has a mark or a dagger, as numbers from another paper usually do."""
        marks = self.row.footnote_marks | self.column.footnote_marks
        return self.printed.marked or not marks.isdisjoint("†‡")

    @property
    def ci(self) -> Interval:
        """The 95% interval, in percentage points."""
        n = self.share.size.n
        ci = wilson(min(self.value.value / self.share.whole, 1) * n, n).scaled(100).ci
        assert ci
        return ci


def check_shares(table: PrintedTable, sizes: TableSizes, report: AuditReport) -> None:
    cells, without_n = [], False
    for column in table.having(LaneRole.VALUE):
        for row, printed, value in table.numbers(column):
            if _ACCURACY.fullmatch(words.without_units(column.own_name)):
                _check_range(row, column, value, table.caption, report)
            if share := sizes.share(row, column, printed):
                cells.append(_ShareCell(row, column, printed, value, share))
                if isinstance(known := share.size.origin, KnownSet):
                    what = f"{known.name} is its {known.split} split, N = {known.n:,}"
                    report.assume(table.place, f"{what} ({known.source})")
            elif sizes.counts_items(row, column) is not False and not sizes.size(row, column):
                without_n |= value.decimals > 0 and not printed.uncertain
    for cell in cells if table.prints_as_typed else ():
        if not (cell.printed.uncertain or cell.quoted or _has_uncertainty(table, cell.column)):
            _check_digits(cell, report)
    _check_attainable(cells, sizes, report)
    _check_counts(table, report)
    if without_n:
        report.skip(table.place, "the digits: N is unknown (give --n)")
    if cells and not table.prints_as_typed:
        report.skip(table.place, "the digits: siunitx rounds them when it prints")


def check_prose_shares(sentence: LocatedText, given: GivenSizes, report: AuditReport) -> None:
    """`52.34% accuracy on 3,000 examples` is checked as a table of one cell."""
    plain = sentence.plain
    if "%" not in plain or _CHANGE.search(plain) or sentences.CI.search(plain):
        return
    for match, number in sentences.free_numbers(sentence):
        metric = _METRIC_AFTER.match(plain, match.end())
        if plain[match.end() :].lstrip().startswith("%"):
            metric = metric or _METRIC_BEFORE.search(plain[: match.start()])
        if not metric or number.signed or words.NOT_SHARE.search(plain):
            continue
        row, column = (
            Lane(0, ("this sentence",), LaneRole.VALUE),
            Lane(0, (metric["metric"],), LaneRole.VALUE),
        )
        cell = PrintedCell(text=number.text, value=number, percent=True)
        table = PrintedTable(number.place, plain, [row], [column], [[cell]])
        # A paper's sentences speak of many test sets, so --n for all columns is not for them.
        sizes = TableSizes(table, GivenSizes(seeds=given.seeds))
        if (size := sizes.size(row, column)) and size.origin == "caption":
            check_shares(table, sizes, report)


def _has_uncertainty(table: PrintedTable, column: Lane) -> bool:
    after = table.columns[column.index + 1 : column.index + 2]
    return any(lane.role in _UNCERTAINTY for lane in (*after, *table.rows))


def _check_digits(cell: _ShareCell, report: AuditReport) -> None:
    value, share = cell.value, cell.share
    report.note_checked("proportion", value)
    if digits := _trimmed(cell):
        low, high = (printed_like(limit * share.whole / 100, value, 0) for limit in cell.ci)
        message = (
            f"{value} under {cell.column} has more digits than {share.size} supports: its 95% "
            f"interval is [{low}, {high}], so print {digits}."
        )
        remedy = "Trim the digits, or add the intervals. Where N is stated, `--fix` shows the edit."
        trim = Trim(value, digits, share.assumption)
        report.add(AuditFinding("digits", "warning", value.place, message, remedy, trim, "digits"))


def _trimmed(cell: _ShareCell) -> str | None:
    """The value without its unsupported digits, if it has any."""
    shift = 0 if cell.share.whole == 100 else -2
    typed = cell.value.digits
    unit = rule.bare(float(typed.scaleb(-shift)), cell.ci, PERCENT).unit + shift
    # 52.5 may have been 52.46 or 52.54, so rounding it again could print the wrong number.
    if typed.scaleb(-unit) % 1 == Decimal("0.5"):
        unit -= 1
    return digits_of(typed, unit) if -unit < cell.value.decimals else None


def _check_attainable(cells: list[_ShareCell], sizes: TableSizes, report: AuditReport) -> None:
    telling, impossible = [], []
    for cell in cells:
        runs = sizes.runs(cell.row)
        # Whoever prints a confidence interval may have estimated the share, and not counted it.
        estimated = cell.printed.uncertain and words.SAYS_CI.search(sizes.table.caption)
        repeated = (cell.printed.spread and runs in (None, 1)) or (
            runs is None and sizes.may_repeat
        )
        if estimated or repeated:
            continue
        total, whole = cell.share.size.n * (runs or 1), cell.share.whole
        if cell.value.step * total < whole and 0 < cell.value.value < whole:
            telling.append(cell.value)
            if not _attainable(cell.value.span, total, whole):
                impossible.append((cell, runs))
    # Where many values fail, N or the runs are the likelier mistake.
    widespread = len(impossible) > 1 and 3 * len(impossible) > len(telling)
    for cell, runs in impossible:
        told = sizes.given.seeds and cell.share.size.origin == "given"
        stated = not cell.share.assumption
        # What is only assumed must be borne out by the other values.
        borne_out = len(telling) > 4 * len(impossible)
        if (widespread and not told) or not (stated or runs or borne_out):
            why = "some values are no count out of N, so they may be means over runs"
            report.skip(sizes.table.place, f"the counts: {why} (give --n and --seeds)")
            return
        sampled = not told and sizes.may_repeat and runs == 1
        # That a lone value counts items takes more than a word somewhere in the caption.
        backed = told or borne_out or words.SHARE.search(f"{cell.column.name} {cell.row.name}")
        sure = stated and runs and backed and not sampled and not _has_excuse(cell, runs)
        _report_impossible(cell, runs, "error" if sure else "warning", report)
    report.note_checked("count", *telling)


def _attainable(span: ValueSpan, total: int, whole: int) -> bool:
    nearest = round(span.middle * total / whole) * whole / total
    return span.meets(ValueSpan(nearest, nearest))


def _unpadded(value: Number) -> Number:
    return value.coarser() if value.may_be_padded else value


def _has_excuse(cell: _ShareCell, runs: int) -> bool:
    """Whether it may have been cut off, padded with a zero, or copied from another paper."""
    value, total, whole = cell.value, cell.share.size.n * runs, cell.share.whole
    cut = ValueSpan(value.value, value.value + value.step * 0.999)
    return (
        _attainable(cut, total, whole)
        or _attainable(_unpadded(value).span, total, whole)
        or cell.quoted
        or bool(cell.row.footnote_marks)
        or "[ref]" in cell.row.name
    )


def _report_impossible(
    cell: _ShareCell, runs: int | None, severity: Severity, report: AuditReport
) -> None:
    value, whole, total = cell.value, cell.share.whole, cell.share.size.n * (runs or 1)
    below = math.floor(value.value * total / whole)
    nearest = " and ".join(
        f"{k:,}/{total:,} = {printed_like(k * whole / total, value)}" for k in (below, below + 1)
    )
    over = f" times {runs} runs" if runs and runs > 1 else ""
    message = (
        f"no count out of {cell.share.size}{over} gives {value} ({cell.row}, {cell.column}): "
        f"the nearest are {nearest}."
    )
    remedy = "Check the value and N. If it is a mean over runs, say how many, or give --seeds."
    cause = "no count" if severity == "warning" else None
    report.add(
        AuditFinding("impossible-value", severity, value.place, message, remedy, cause=cause)
    )


def _check_range(row: Lane, column: Lane, value: Number, caption: str, report: AuditReport) -> None:
    rescaled = re.search(
        r"relative|normali|recover|retain|reten|ratio|% of", caption + column.name, re.I
    )
    if (
        100 < value.span.low < 1000
        and not (rescaled or value.signed)
        and row.role is LaneRole.VALUE
    ):
        message = f"{value} ({row}, {column}) is more than 100%."
        remedy = "Correct it, or say in the caption what it is relative to."
        report.add(AuditFinding("impossible-value", "error", value.place, message, remedy))


def _check_counts(table: PrintedTable, report: AuditReport) -> None:
    """`67.1 (110/164)` states its own count, if that is what the table's brackets hold."""
    stated = [
        (cell, value, cell.count[0] / cell.count[1])
        for column in table.having(LaneRole.VALUE)
        for _, cell, value in table.numbers(column)
        if cell.count and 0 <= cell.count[0] <= cell.count[1] > 0
    ]
    wrong = [
        (cell, value, share)
        for cell, value, share in stated
        if all(abs(share * whole - value.value) > _unpadded(value).step for whole in (1, 100))
    ]
    if len(wrong) > max(len(stated) / 2, 1):
        return
    report.note_checked("count", *(value for _, value, _ in stated))
    for cell, value, share in wrong:
        exact = printed_like(share * (100 if value.value > 1 or cell.percent else 1), value)
        severity: Severity = "error" if cell.percent or len(stated) > 2 else "warning"
        message = f"{'/'.join(map(str, cell.count or ()))} is {exact}, not {value}."
        report.add(AuditFinding("impossible-value", severity, value.place, message, "Correct one."))
