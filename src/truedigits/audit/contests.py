"""Among which values a bold one claims to be the best.

Bold may rank columns or rows, whole or in groups, upward or downward. Each reading that the table
gives evidence for has a cost, which is minus the logarithm of its likelihood. The cheapest is taken
as the author's.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

from truedigits.audit import words
from truedigits.audit.conventions import CONVINCING, MISTAKE
from truedigits.audit.manuscript import GlyphStyle
from truedigits.audit.numbers import Number, PrintedCell
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import SCORES, LaneRole

_SignSource = Literal["arrow", "name", "values"]
"""What shows a direction. A caption's `lower is better` counts as an arrow."""
_RANKED = (*SCORES, LaneRole.SETTING, LaneRole.SUMMARY, LaneRole.DIFFERENCE, LaneRole.SD)
_MAX_COMPARED = 12

# What a reading pays for each thing that it has to assume, or cannot explain.
_UNUSUAL_AXIS = 2.0
_AXIS_AGAINST_LEGEND = 2 * MISTAKE
_ONE_GROUP_RANKED = 2 * MISTAKE
_GAP = 2.0
_GAP_WITH_TIES = 0.5
_GROUP_WITHOUT_BOLD = 1.0
_COLUMN_WITHOUT_BOLD = 1.5
_BOLD_SETTING_ALONE = 1.0
_BOLD_SCORE_ALONE = 2.0
_BOLD_AMONG_UNLIKE_METRICS = 6.0
_ROWS_LEFT_OUT = 2.0

# What it pays for its groups, by the evidence that the table gives for them.
_BY_LABELS_OR_RULES = 1.0
_BY_ADDITIONS = 1.5
_BY_A_SETTING = 2.0
_A_GUESS = 2.5
"""Groups of this cost or more show only in the pattern of bold, so nearly all must have some."""
_A_WEAK_GUESS = 3.0
_BY_POSITION = 4.0
_SPLIT_BY_RULES_TOO = 0.5

_ABOUT_AS_LIKELY = 1.0
_NEARLY_ALL = 0.85
_SAYS_TIES = re.compile(
    r"significan|cannot be told|indistinguish|\btie|overlap|within (?:one|a|\d)|top[- ](?:\d|t[wh])"
    r"|(?:two|three) best|second[- ]best (?:\w+ ){0,3}bold"
)
_SAYS_GROUPS = re.compile(
    r"(?:each|per|within|and) (?:\w+ )?(?:group|block|section)|\bbest per (?!column|row)"
)
_SAYS_ROWS = re.compile(r"(?:each|per|every|the) row|row-?wise")
_SAYS_COLUMNS = re.compile(r"(?:each|per|every) column|column-?wise")
_SAYS_SIZE = re.compile(r"absolute (?:value|dev)|magnitude|(?:closest|nearest) to (?:zero|0)\b")
_AMONG = re.compile(r"among|except|apart|other than|open[- ](?:source|weight)|comparable", re.I)
_SAYS_LEFT_OUT = re.compile(
    r"exclud|for reference|not (?:\w+ ){0,2}(?:ranked|compar)|upper[- ]bound|gr[ae]y", re.IGNORECASE
)
_REFERENCE = re.compile(
    r"human|oracle|upper|ceiling|topline|skyline|teacher\b(?<!mean teacher)"
    r"|ground[- ]truth|\bgold\b|\bGT\b|recording|expert|reference|(?<![\w-])supervised"
    r"|\bfull(?:y|[- ](?:fine|ft|prec|data))|\b(?:fp|bf)(?:16|32)\b|\bdense\b|proprietary"
    r"|closed|\bjoint\b|centrali[sz]ed|\breal\b|uncompressed|original|unpruned|clean|no attack",
    re.IGNORECASE,
)
_ADDITION = re.compile(r"\+|w/|with\b|-|–|↳")
_SIZE = re.compile(r"\d+(?:\.\d+)? ?[BMK]\b|\d+[- ](?:shot|bit)", re.IGNORECASE)


class Rival(NamedTuple):
    """A value that competes for bold."""

    row: Lane
    cell: PrintedCell
    value: Number
    score: float
    """The value, or its size where that is what counts."""

    def beats(self, other: Rival, sign: int) -> bool:
        """Whether it is ahead by more than a different number of digits could explain."""
        margin = abs(self.value.step - other.value.step) / 2
        return sign * (self.score - other.score) > margin * (1 + 1e-9)


@dataclass(frozen=True, eq=False)
class BoldContest:
    """Values of one column, of which at least one is bold."""

    column: Lane
    rivals: list[Rival]
    sign: int = 1
    """1 where higher is better, and -1 where lower is."""
    sign_from: _SignSource = "values"

    @cached_property
    def bold(self) -> list[Rival]:
        """The best first, here and in `plain`."""
        return self._ordered(bold=True)

    @cached_property
    def plain(self) -> list[Rival]:
        return self._ordered(bold=False)

    @cached_property
    def ahead(self) -> list[Rival]:
        """The plain values that beat every bold one."""
        return [rival for rival in self.plain if rival.beats(self.bold[0], self.sign)]

    @cached_property
    def strays(self) -> list[Rival]:
        """Further bold values that a plain one beats."""
        return [r for r in self.bold[1:] if self.plain and self.plain[0].beats(r, self.sign)]

    @cached_property
    def metric(self) -> str:
        """The column's name, and whatever all the rows share."""
        shared = (set(names) for names in zip(*(r.row.names for r in self.rivals), strict=True))
        return " ".join([self.column.name, *(names.pop() for names in shared if len(names) == 1)])

    def _ordered(self, *, bold: bool) -> list[Rival]:
        chosen = (rival for rival in self.rivals if rival.cell.bold == bold)
        return sorted(chosen, key=lambda rival: -self.sign * rival.score)


@dataclass(frozen=True)
class BoldReading:
    table: PrintedTable
    contests: list[BoldContest]
    doubtful: set[Lane]
    """Rows that the author may have left out of the contest, though the table does not show it."""
    cost: float
    handicap: float
    """Groups must explain clearly more than no groups do, before they excuse anything."""
    cleared: frozenset[Number] = frozenset()
    """Bold values that are the best under some reading that is about as likely."""


def marks_ties(table: PrintedTable) -> bool:
    return bool(_SAYS_TIES.search(table.legend))


def likeliest_reading(table: PrintedTable) -> BoldReading | None:
    readings = [
        reading
        for view, axis_cost in _axes(table)
        for groups, cost in _groupings(view)
        if (cost < _A_GUESS or _is_bold_throughout(view, groups))
        and (reading := _reading(view, groups, axis_cost + cost))
    ]
    if not readings:
        return None
    likeliest = min(readings, key=lambda reading: reading.cost)
    # Of two axes that are about as likely, the one that ranks more excuses less.
    fuller = (
        each
        for each in readings
        if len(each.contests) > len(likeliest.contests) and each.cost < likeliest.cost + CONVINCING
    )
    turned = min(fuller, key=lambda reading: reading.cost, default=likeliest).table.turned
    chosen = min(
        (reading for reading in readings if reading.table.turned == turned),
        key=lambda reading: reading.cost + reading.handicap,
    )
    close = (each for each in readings if each.cost < chosen.cost + _ABOUT_AS_LIKELY)
    cleared = {c.bold[0].value for each in close for c in each.contests if not c.ahead}
    return replace(chosen, cleared=frozenset(cleared))


def _axes(table: PrintedTable) -> list[tuple[PrintedTable, float]]:
    """The table as it stands and turned, each with the cost of ranking within its columns."""
    legend, turned = table.legend, table.transposed()
    in_rows, in_columns = (
        any(words.arrow_in(lane.name) for lane in view.rows) for view in (table, turned)
    )
    if _SAYS_ROWS.search(legend) or (in_rows and not in_columns):
        return [(turned, 0), (table, _AXIS_AGAINST_LEGEND)]
    if _SAYS_COLUMNS.search(legend):
        return [(table, 0), (turned, _AXIS_AGAINST_LEGEND)]
    if any(words.OURS.search(column.name) for column in table.columns):
        return [(table, _UNUSUAL_AXIS), (turned, 0)]
    return [(table, 0), (turned, _UNUSUAL_AXIS)]


def _reading(table: PrintedTable, groups: Sequence[Hashable], cost: float) -> BoldReading | None:
    """None where the pattern of bold gives no evidence for these groups."""
    pattern, is_grouped = _pattern(table, groups), len(set(groups)) > 1
    if is_grouped and not (pattern.shows_groups or _SAYS_GROUPS.search(table.caption)):
        if not _is_one_recurring_row(groups, pattern.bold_groups):
            return None
        cost += _ONE_GROUP_RANKED
    cost += (_GAP_WITH_TIES if marks_ties(table) else _GAP) * pattern.gaps
    cost += _GROUP_WITHOUT_BOLD * len(set(groups) - pattern.bold_groups)
    cost += _COLUMN_WITHOUT_BOLD * pattern.plain_columns
    cost += _BOLD_SETTING_ALONE * pattern.lone_settings
    contests = []
    for contest in pattern.contests:
        if len(contest.rivals) < 2:
            cost += _BOLD_SCORE_ALONE
        elif _mixes_metrics(table, contest):
            cost += _BOLD_AMONG_UNLIKE_METRICS * len(contest.bold)
        else:
            contests.append(contest)
    if not contests:
        return None
    contests = _directed(table, contests)
    left_out, doubtful = _outsiders(table, contests)
    contests = [
        replace(contest, rivals=[rival for rival in contest.rivals if rival.row not in left_out])
        for contest in contests
    ]
    cost += _ROWS_LEFT_OUT * bool(left_out) + sum(_cost(table, contest) for contest in contests)
    cost += _cost_of_directions(table, contests)
    handicap = CONVINCING * is_grouped * (2 if pattern.gaps else 1)
    return BoldReading(table, contests, doubtful, cost, handicap)


class _BoldPattern(NamedTuple):
    """Where bold stands and where it is absent, once the rows are parted into groups."""

    contests: list[BoldContest]
    bold_groups: set[Hashable]
    gaps: int
    """How often a group has no bold in a column, though both have some elsewhere."""
    plain_columns: int
    """Columns of scores that have no bold at all."""
    lone_settings: int
    """Bold sizes, times and the like that have no rival."""

    @property
    def shows_groups(self) -> bool:
        columns = {contest.column for contest in self.contests}
        enough = max(2 * self.gaps, len(columns) + 1)
        return len(self.bold_groups) > 1 and len(self.contests) >= enough


def _pattern(table: PrintedTable, groups: Sequence[Hashable]) -> _BoldPattern:
    contests, plain_groups, lone_settings = [], defaultdict(list), 0
    by_size = _SAYS_SIZE.search(table.legend)
    for column in table.having(*_RANKED):
        parts = defaultdict(list)
        for row, cell, value in table.numbers(column):
            if row.role in _RANKED:
                score = abs(value.value) if by_size else value.value
                # A column `Time` and a column `Params` are no rivals, unlike two named `Time`.
                kind = row.role if row.role in SCORES else row.own_name
                parts[groups[row.index], kind, cell.unit].append(Rival(row, cell, value, score))
        for (group, kind, _), rivals in parts.items():
            if kind not in SCORES and len(rivals) < 2:
                lone_settings += rivals[0].cell.bold
            elif any(rival.cell.bold for rival in rivals):
                contests.append(BoldContest(column, rivals))
            elif len(rivals) > 1 and kind is LaneRole.VALUE:
                plain_groups[column].append(group)
    bold_columns = {contest.column for contest in contests}
    bold_groups = {groups[contest.rivals[0].row.index] for contest in contests}
    gaps = sum(group in bold_groups for column in bold_columns for group in plain_groups[column])
    plain_columns = sum(c.role is LaneRole.VALUE for c in plain_groups.keys() - bold_columns)
    return _BoldPattern(contests, bold_groups, gaps, plain_columns, lone_settings)


def _is_one_recurring_row(groups: Sequence[Hashable], bold_groups: set[Hashable]) -> bool:
    """Bold may rank only one kind of row, such as each system's test score, with others between."""
    rows = [index for index, group in enumerate(groups) if group in bold_groups]
    return len(bold_groups) == 1 and len(rows) > 2 and rows[-1] - rows[0] >= 2 * (len(rows) - 1)


def _cost(table: PrintedTable, contest: BoldContest) -> float:
    """The cost of the bold values that are not the best of this contest."""
    misplaced = MISTAKE + math.log(len(contest.rivals))
    cost = misplaced * bool(contest.ahead)
    if marks_ties(table):
        return cost + len(contest.strays)
    runners_up = sum(contest.bold[0].beats(rival, contest.sign) for rival in contest.bold)
    return cost + MISTAKE * runners_up + (misplaced - MISTAKE) * len(contest.strays)


def _mixes_metrics(table: PrintedTable, contest: BoldContest) -> bool:
    names = [rival.row.name for rival in contest.rivals]
    if len({words.arrow_in(name) for name in names} - {None}) > 1:
        return True
    # A row such as `without the loss` names a system, and one that is just `Loss` a metric.
    owns = [words.without_units(r.row.own_name) for r in contest.rivals]
    metrics = {words.metric_in(name) for name in owns if table.turned or name.isalnum()}
    arrowed = {
        r.row.own_name for r in contest.rivals if table.turned and words.arrow_in(r.row.own_name)
    }
    return len(metrics - {None}) > 1 or len(arrowed) > 1


# --- Groups --------------------------------------------------------------------------------------


def _is_bold_throughout(table: PrintedTable, groups: Sequence[Hashable]) -> bool:
    contests = defaultdict(list)
    for column in table.columns:
        for row, cell, _ in table.numbers(column):
            contests[column, groups[row.index]].append(cell.bold)
    columns = {column for (column, _), bold in contests.items() if any(bold)}
    marked = [any(bold) for (column, _), bold in contests.items() if column in columns]
    return sum(marked) >= _NEARLY_ALL * len(marked)


def _groupings(table: PrintedTable) -> Iterator[tuple[Sequence[Hashable], float]]:
    """The group of each row, and the cost of believing in those groups."""
    blocks = [row.block for row in table.rows]
    found: dict[tuple[int, ...], float] = {}
    for keys, cost in _keys(table):
        for each, extra in ((keys, 0), (list(zip(blocks, keys, strict=True)), _SPLIT_BY_RULES_TOO)):
            numbers: dict[Hashable, int] = {}
            groups = tuple(numbers.setdefault(key, len(numbers)) for key in each)
            if len(numbers) < len(groups):
                found[groups] = min(cost + extra, found.get(groups, math.inf))
    yield from found.items()


def _keys(table: PrintedTable) -> Iterator[tuple[Sequence[Hashable], float]]:
    """Each usual way to group the rows: a key for every row, and a cost."""
    rows = table.rows
    yield [0] * len(rows), 0
    for level in range(len(rows[0].names)):
        yield [row.names[level] for row in rows], _BY_LABELS_OR_RULES
        yield [row.names[: level + 1] for row in rows], _BY_LABELS_OR_RULES
        yield [row.names[:level] + row.names[level + 1 :] for row in rows], _BY_LABELS_OR_RULES
        yield [row.names[level:] for row in rows], _BY_LABELS_OR_RULES
    for column in table.having(LaneRole.SETTING, LaneRole.N):
        yield [str(table.number(row, column)) for row in rows], _BY_A_SETTING
    # A rule may part the baselines from the author's own rows, within one group.
    marked = sorted({row.block for row in rows if table.has_bold(row)})
    yield [bisect_left(marked, row.block) for row in rows], _BY_LABELS_OR_RULES
    starts = [row.index for row in rows if not _ADDITION.match(row.own_name)]
    yield [bisect_right(starts, row.index) for row in rows], _BY_ADDITIONS
    ends = [row.index for row in rows if words.OURS.search(row.name)]
    yield [bisect_left(ends, row.index) for row in rows], _A_GUESS
    yield [(found := _SIZE.search(row.name)) and found[0] for row in rows], _A_GUESS
    yield [row.own_name.partition(" ")[0] for row in rows], _A_WEAK_GUESS
    yield [row.block // 2 for row in rows], _A_WEAK_GUESS
    for size in range(2, min(len(rows) // 2, 6) + 1):
        if len(rows) % size == 0:
            yield [row.index // size for row in rows], _BY_POSITION
            yield [row.index % size for row in rows], _BY_POSITION


# --- Directions ----------------------------------------------------------------------------------


def _directed(table: PrintedTable, contests: list[BoldContest]) -> list[BoldContest]:
    """Contests of one metric share a direction: an arrow's, a name's, or the one that fits."""
    by_metric = defaultdict(list)
    for contest in contests:
        name = words.metric_in(contest.metric) or contest.column.own_name
        by_metric[words.arrow_in(contest.metric), name].append(contest)
    unnamed = [alike for alike in by_metric.values() if not words.direction(alike[0].metric)]
    stated = words.stated_direction(table.caption)
    usual = stated or _fitting_sign(table, unnamed)
    exceptions = sum(_fewer_faults_if_reversed(alike, usual) > 0.5 for alike in unnamed)
    usual_way = [each for each in contests if (words.direction(each.metric) or usual) == usual]
    directed = []
    for (arrow, _), alike in by_metric.items():
        named = words.direction(alike[0].metric)
        sign = named or usual
        # Against the expected direction, one fault may be a slip. Two show what the author meant.
        is_expected = named or (exceptions < 2 and _goes_with(table, alike[0], usual_way, usual))
        if not arrow and _fewer_faults_if_reversed(alike, sign) > (1.5 if is_expected else 0):
            sign, named = -sign, None
        source: _SignSource = "arrow" if arrow or sign == stated else "name" if named else "values"
        directed += [replace(contest, sign=sign, sign_from=source) for contest in alike]
    return directed


def _faults(contests: list[BoldContest], sign: int) -> float:
    """How many contests have a plain value ahead. A small fraction for each one breaks ties."""
    aheads = [len(replace(contest, sign=sign).ahead) for contest in contests]
    return sum(1 + ahead / 1000 for ahead in aheads if ahead)


def _fewer_faults_if_reversed(contests: list[BoldContest], sign: int) -> float:
    return _faults(contests, sign) - _faults(contests, -sign)


def _fitting_sign(table: PrintedTable, metrics: list[list[BoldContest]]) -> int:
    """The direction with the fewest faults. In a tie, that of the metric in the caption."""
    signs = (-1, 1) if words.direction(table.caption) == -1 else (1, -1)
    return min(signs, key=lambda sign: sum(_faults(contests, sign) for contests in metrics))


def _cost_of_directions(table: PrintedTable, contests: list[BoldContest]) -> float:
    """A direction that was chosen to fit explains less, if it is downward or the others differ."""
    chosen = {(each.column, each.sign) for each in contests if each.sign_from == "values"}
    downward = sum(sign < 0 for _, sign in chosen)
    minority = min(downward, len(chosen) - downward)
    return bool(downward) + (2 if table.turned else 1) * minority


def _goes_with(
    table: PrintedTable, contest: BoldContest, others: list[BoldContest], sign: int
) -> bool:
    """Whether a contest is likely to share the direction `sign` of these others."""
    # Rows mostly name data sets, so unlike metrics are rare among them.
    if table.turned and len(others) > 2:
        return True
    is_score = contest.column.role is LaneRole.VALUE
    says_lower = is_score and words.direction(table.caption) == sign == -1
    return says_lower or _may_be_alike(contest, others)


def _may_be_alike(contest: BoldContest, contests: list[BoldContest]) -> bool:
    """False where the values show that this is another kind of metric than the other columns."""
    own = {rival.row: rival.value for rival in contest.rivals[:_MAX_COMPARED]}
    agreement, same_scale = 0, False
    for other in (each for each in contests if each.column is not contest.column):
        pairs = [(own[rival.row], rival.value) for rival in other.rivals if rival.row in own]
        moves = (
            (a.value - c.value) * (b.value - d.value) for (a, b), (c, d) in combinations(pairs, 2)
        )
        agreement += sum((move > 0) - (move < 0) for move in moves)
        same_scale |= bool(pairs) and all(
            a.decimals == b.decimals and abs(a.value - b.value) < max(a.value, b.value) / 2
            for a, b in pairs
        )
    is_score = contest.column.role in SCORES
    return is_score and (agreement > 0 or (same_scale and (len(own) < 4 or agreement == 0)))


# --- Rows that stand outside the contest ---------------------------------------------------------


def _outsiders(table: PrintedTable, contests: list[BoldContest]) -> tuple[set[Lane], set[Lane]]:
    """Of the rows that are ahead and never bold: those that are outside, and those that may be."""
    winners = {rival.row for contest in contests for rival in contest.bold}
    blocks = {row.block for row in winners}
    has_rivals = any(rival.row.block in blocks for c in contests for rival in c.plain)
    is_said = bool(_SAYS_LEFT_OUT.search(table.caption) or _AMONG.search(table.legend))
    left_out, doubtful = set(), set()
    for row in {rival.row for contest in contests for rival in contest.ahead} - winners:
        entered = [c for c in contests if any(rival.row is row for rival in c.rivals)]
        ahead = sum(any(rival.row is row for rival in contest.ahead) for contest in entered)
        cells = table.cells_of(row)
        is_marked = bool(row.footnote_marks) or all(cell.marked for cell in cells)
        is_styled = len(cells) > 1 and all(GlyphStyle.SET_APART in cell.style for cell in cells)
        is_special = is_styled or bool(_REFERENCE.search(row.name))
        is_dominant = ahead > max(1, 0.7 * len(entered))
        # Baselines have a block of their own in most tables, so that alone is no sign.
        is_apart = row.block not in blocks and has_rivals
        if (
            (is_said and (is_marked or is_special or is_dominant))
            or (is_special and (is_apart or is_dominant))
            or (is_apart and is_dominant and ahead > 2)
        ):
            left_out.add(row)
        elif is_said or is_marked or is_special or (ahead > 1 and 2 * ahead >= len(entered)):
            doubtful.add(row)
    apart = {row.block for row in left_out} - blocks
    return left_out | {row for row in table.rows if row.block in apart}, doubtful
