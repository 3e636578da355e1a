"""Is the best value bold wherever another is, and is it ahead by more than the noise?"""

from __future__ import annotations

import math
import re

from truedigits.audit import words
from truedigits.audit.contests import (
    BoldContest,
    BoldReading,
    Rival,
    likeliest_reading,
    marks_ties,
)
from truedigits.audit.manuscript import GlyphStyle
from truedigits.audit.numbers import PrintedCell, printed_like
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.sizes import GivenSizes, TableSizes
from truedigits.audit.table import PrintedTable, with_unchecked_averages_as_systems
from truedigits.audit.words import SCORES
from truedigits.stats.normal import z_critical

_Z = z_critical(0.95)
_LARGEST_SETTING = 64
"""A column of whole numbers up to this may be a count of layers or shots, and not a score."""
_SAYS_BEST = re.compile(
    r"best|highest|lowest|top\b|better|winner|strongest|largest|smallest|optim|maxim|minim|sota"
    r"|state.of.the.art|superior|first",
    re.IGNORECASE,
)
_SAYS_SECOND = re.compile(r"^(?:(?!bold|second).)*underlin.*(?:second|runner).*bold", re.I)
_SHOWS_TESTS = re.compile(r"significan|underlin[^.;]*\btie", re.IGNORECASE)
_HAS_A_TARGET = re.compile(r"coverage|calibr|bias|parity|impact|slope|type i|→|diversity", re.I)
"""The best may lie in the middle."""
_QUALIFIED = re.compile(
    r"closest|\bours?\b|proposed|default|chosen|selected|(?<!not )significan|improve|better than"
    r"|correspond|without|baseline"
    # Whatever else narrows `best`, as in `the best unsupervised result`.
    r"|\bbest (?!(?:result|score|value|number|perform|method|model|one|overall|entr|accurac|metric"
    r"|system|mean|averag|ranked)\w*\b(?!-)|(?:is|are|in|and|of|for|per|on|under|within|across)\b)\w",
    re.IGNORECASE,
)


def check_bold(table: PrintedTable, given: GivenSizes, report: AuditReport) -> None:
    if not any(map(table.has_bold, table.rows)):
        return
    legend = table.legend
    if (len(legend.split()) > 2 and not _SAYS_BEST.search(legend)) or _SAYS_SECOND.search(legend):
        report.skip(table.place, "bold: the caption gives it another meaning than `best`")
        return
    table = with_unchecked_averages_as_systems(table, report.numbers)
    reading, sizes = likeliest_reading(table), TableSizes(table, given)
    if reading is None or not _check_reading(reading, sizes, report):
        report.skip(table.place, "bold: it marks the best of no column, row or group")


def _check_reading(reading: BoldReading, sizes: TableSizes, report: AuditReport) -> bool:
    """Report each misplaced bold. Return False if the reading fits too little to be trusted."""
    table = reading.table
    contests = [each for each in reading.contests if _is_ranked(table, each)]
    beaten_by = {
        contest: rivals[0]
        for contest in contests
        if (rivals := [rival for rival in contest.ahead if rival.row not in reading.doubtful])
    }
    fits, faults = len(contests) - len(beaten_by), len(beaten_by)
    if not contests or (faults > max(2, len(contests) / 2) and not table.legend):
        return False
    report.note_checked("bold value", *(rival.value for each in contests for rival in each.bold))
    # A build has tested its own bold values, on the paired runs that the table does not show.
    is_tested = _SHOWS_TESTS.search(table.caption) or table.place.source.is_generated
    flaws = sum(
        bool(each in beaten_by or (each.strays and not marks_ties(table))) for each in contests
    )
    is_clean = flaws <= max(1, len(contests) / 6)
    for contest in contests:
        bold = contest.bold[0]
        if best := beaten_by.get(contest):
            sure = (
                is_clean
                and not _may_be_meant(reading, contest, best)
                and (table.legend or _is_borne_out(table, contest, best, fits, faults))
            )
            cause = "widespread" if faults > 2 and not is_clean else None
            _report(contest, bold, best, "error" if sure else "warning", cause, report)
        elif contest.ahead:
            _report(contest, bold, contest.ahead[0], "warning", "left out", report)
        elif marks_ties(table):
            continue
        elif contest.strays:
            _report(contest, contest.strays[-1], contest.plain[0], "warning", "stray", report)
        elif not is_tested:
            _check_noise(table, contest, sizes, report)
    return True


def _is_ranked(table: PrintedTable, contest: BoldContest) -> bool:
    """A bold size or setting may only mark a choice, or the author's own row."""
    is_whole = not any(
        r.value.decimals or r.cell.percent or r.score > _LARGEST_SETTING for r in contest.rivals
    )
    is_score = contest.column.role in SCORES and not (is_whole and contest.sign_from == "values")
    if is_score or contest.sign_from == "arrow":
        return True
    if not contest.ahead:
        return not contest.strays
    bold, *more = contest.bold
    is_measured = contest.sign_from == "name" or all(r.value.decimals for r in contest.rivals)
    cells = table.cells_of(bold.row)
    return is_measured and not more and not (len(cells) > 2 and all(cell.bold for cell in cells))


def _may_be_meant(reading: BoldReading, contest: BoldContest, best: Rival) -> bool:
    """Whether something in the table suggests that the author meant `best` to stay plain."""
    bold, has_arrow = contest.bold[0], contest.sign_from == "arrow"
    is_footnoted = best.cell.marked or GlyphStyle.UNKNOWN in best.cell.style
    grey_ones_ahead = sum(GlyphStyle.SET_APART in rival.cell.style for rival in contest.ahead)
    is_nearer_zero = best.value.value < 0 and abs(bold.value.value) < abs(best.value.value)
    are_scores = contest.column.role in SCORES and bold.row.role in SCORES
    has_direction = has_arrow or (are_scores and not _HAS_A_TARGET.search(contest.metric))
    # Bold on the worst value may mean that the direction is the other one.
    rivals = (rival for rival in contest.plain if rival.row not in reading.doubtful)
    is_last = not any(bold.beats(rival, contest.sign) for rival in rivals)
    may_be_reversed = is_last and not (has_arrow and words.metric_in(contest.metric))
    return bool(
        bold.value in reading.cleared
        or _QUALIFIED.search(reading.table.legend)
        or is_footnoted
        or grey_ones_ahead > 1
        or is_nearer_zero
        or not has_direction
        or may_be_reversed
    )


def _is_borne_out(
    table: PrintedTable, contest: BoldContest, best: Rival, fits: int, faults: int
) -> bool:
    """Whether a table with no legend shows that bold marks the best, and that `best` competes.

    Of its contests, `fits` have their bold on the best value and `faults` do not.
    """
    bold = contest.bold[0]
    # A row that is bold from end to end may only be the author's own.
    cells = table.cells_of(bold.row)
    if all(cell.bold for cell in cells) and (len(cells) > 1 or GlyphStyle.BOLD in bold.row.style):
        return False
    # Several faults by rows that never win suggest that the author did not count those rows.
    if faults > 1 and not table.has_bold(best.row):
        return False
    # So does a block without bold, beside one that holds a contest of its own.
    mates = [rival for rival in contest.plain if rival.row.block == bold.row.block]
    wins_its_block = len(mates) > 1 and not set(mates) & set(contest.ahead)
    if wins_its_block and not any(map(table.has_bold, table.block_of(best.row))):
        return False
    return fits > 1 or contest.sign_from != "values"


def _report(
    contest: BoldContest,
    bold: Rival,
    best: Rival,
    severity: Severity,
    cause: str | None,
    report: AuditReport,
) -> None:
    way = "higher" if contest.sign > 0 else "lower"
    beaten = f"the {way} {best.value}"
    if contest.sign_from == "arrow":
        beaten = f"{best.value}, and {way} is better"
    message = (
        f"under {contest.column}, {bold.value} ({bold.row}) is bold, but {best.row} has {beaten}."
    )
    remedy = "Move the bold, or say in the caption what it marks and which rows it leaves out."
    report.add(AuditFinding("bold", severity, bold.value.place, message, remedy, cause=cause))


# --- Bold within the noise -----------------------------------------------------------------------


def _check_noise(
    table: PrintedTable, contest: BoldContest, sizes: TableSizes, report: AuditReport
) -> None:
    """Compare a lone bold value with the next best."""
    column = contest.column
    if len(contest.bold) != 1 or not contest.plain or column.role not in SCORES:
        return
    best, other = contest.bold[0], contest.plain[0]
    at = (column, best.row) if table.turned else (best.row, column)
    noise = _from_spreads(best.cell, other.cell, table.caption, sizes.runs(at[0]))
    if noise is None and (share := sizes.share(*at, best.cell)):
        shares = [min(max(v.value / share.whole, 0), 1) for v in (best.value, other.value)]
        variance = sum(p * (1 - p) for p in shares) / share.size.n
        noise = _Z * math.sqrt(variance) * share.whole, f"with {share.size}, the 95% margin is"
    gap = best.value.span.minus(other.value.span).size
    if noise is None or gap.high >= noise[0]:
        return
    finer = max(best.value, other.value, key=lambda number: number.decimals)
    lead = printed_like(abs(best.value.value - other.value.value), finer, 0)
    message = (
        f"under {column}, the bold {best.value} ({best.row}) leads {other.value} ({other.row}) by "
        f"{lead}, and {noise[1]} {printed_like(noise[0], finer, 0)}."
    )
    remedy = "Bold both, or show a paired test: on the same items or seeds it may tell them apart."
    place = best.value.place
    report.add(AuditFinding("bold-within-noise", "warning", place, message, remedy, cause="noise"))


def _from_spreads(
    a: PrintedCell, b: PrintedCell, caption: str, runs: int | None
) -> tuple[float, str] | None:
    """The lead that two independent results need, and how to say so."""
    margin = "the 95% margin of their difference is"
    if a.limits and b.limits:
        return math.hypot(a.limits.half_width.middle, b.limits.half_width.middle), margin
    sd, se = words.SAYS_SD.search(caption), words.SAYS_SE.search(caption)
    if not (a.spread and b.spread and (a.plus_minus or sd or se)):
        return None
    joint = math.hypot(a.spread.value, b.spread.value)
    if sd and runs and runs > 1:
        from truedigits.stats.distributions import t_critical

        lead = t_critical(0.95, 2 * runs - 2) * joint / math.sqrt(runs)
        return lead, f"over {runs} runs {margin}"
    if se:
        return _Z * joint, margin
    if words.SAYS_CI.search(caption) and not sd:
        return joint, margin
    return max(a.spread.value, b.spread.value), "the larger of their spreads is"
