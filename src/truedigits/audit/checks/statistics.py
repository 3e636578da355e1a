"""Can an estimate, its interval, SD, effect size, n and p value all be true together?"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, permutations
from typing import NamedTuple

from truedigits.audit import sentences, words
from truedigits.audit.manuscript import LocatedText
from truedigits.audit.numbers import (
    UNSIGNED,
    Limits,
    Number,
    ValueSpan,
    captured,
    span_like,
    with_placeholders,
)
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.sizes import ITEMS, TableSizes, runs_in, whole_number
from truedigits.audit.table import Lane, PrintedTable
from truedigits.audit.words import LaneRole
from truedigits.stats.normal import z_critical

_LARGE_DF = 1e7
_TINY_P = 0.001
"""Below this, methods that agree on everything else give very different p values."""
_MOST_RUNS = 100
_MAX_REFERENCES = 20
_RESULTS = (LaneRole.VALUE, LaneRole.AVERAGE, LaneRole.DIFFERENCE, LaneRole.SUMMARY)
_SAYS_RANGE = re.compile(r"quartile|IQR|\brange|percentiles")
_ITEM_NOISE = re.compile(r"\b(?:items|clusters|tasks|examples|questions)\b")
_COMPARES = r"outperform|improv|better|worse|higher|lower|exceed|surpass|beat|gain|differ"
_SIGNIFICANT = re.compile(
    rf"statistically significant|significant(?:ly)? (?:{_COMPARES})\w*"
    rf"|(?:{_COMPARES})\w*(?: [\w.%-]+){{0,4}} significant(?:ly)?\b"
    r"|\) (?:is|was) significant\b",
    re.IGNORECASE,
)
_NO_CLAIM = re.compile(
    r"\b(?:not|no|non|whether|if|denotes?|indicates?|marks?|marked|bold\w*|can|could|may|might)\b"
    r"|n't|[*†‡?]|\[ref\]\.?$",
    re.IGNORECASE,
)
_TESTED = re.compile(r"statistically|-test\b|wilcoxon|mcnemar|anova", re.IGNORECASE)
_OWN_RESULT = re.compile(r"\b(?:ours?|we|proposed|table|results?|baselines?)\b", re.IGNORECASE)
_BEATS = re.compile(
    r"significantly (?:outperform|surpass|beat|better than|worse than)"
    r"|(?:outperform|surpass|beat)\w*(?: [\w.%-]+){0,4} significantly"
    r"|significantly (?:improv|higher|lower)\w*(?: \w+){0,2} (?:over|than|accuracy)",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r";|(?<=\)),? (?:and|but|while|whereas) |, (?:and|but|while|whereas) |\), ")
_STATISTICAL = re.compile(
    r"significan|[tzF]-tests?\b|\bCI\b|confidence int|correlat|anova|wilcoxon|mcnemar|permutation"
    r"|[ (](?:[tFρ]|d_z)(?:\(.{1,12}\))? ?="
    r"|(?:outperform|improv|better|beat|differ|gain).*[(,] ?p\b",
    re.IGNORECASE,
)
_PROBABILITY = re.compile(r"dropout|probabilit|nucleus|bernoulli|\bnorm\b|\bmask|\brate\b", re.I)
_SETTING_BEFORE = re.compile(r"\b(?:when|if|for|set|setting|using) $", re.IGNORECASE)
_CHANGE_BEFORE = re.compile(
    r"(?:\bby|Δ\w*|\b(?:difference|gain|improvement|increase|decrease|drop|gap|margin)\b[^,;]*?)"
    r" ?(?:=|:|of|was|is)? ?$",
    re.IGNORECASE,
)
_RATIO = re.compile(r"ratio\b|\b[OHR]R\b|\btimes\b|×|factor of|-fold|\blift\b|relative (?!to)")
_ADJACENT = re.compile(r" ?(?:%|pp|(?:percentage )?points?)?[ ,;(\[]*")
_MEAN_AND_SD = re.compile(rf"(?<![\w.])(?P<a>{UNSIGNED}) ?%? ?± ?(?P<b>{UNSIGNED})")
_UNITS = re.compile(r"(\d{1,6}) (?:participants|subjects|pairs|folds|datasets|tasks)\b")


@dataclass(frozen=True, kw_only=True)
class _Statement:
    """What one row or one sentence says about one result."""

    estimate: Number | None = None
    limits: Limits | None = None
    level: float = 0.95
    is_difference: bool = False
    sd: Number | None = None
    se: Number | None = None
    n: int | None = None
    n_alone: bool = True
    """The interval and p rest on those n values alone, and not also on test items."""
    p: Number | None = None
    adjusted: bool = False
    tail: words.Tail | None = None
    effect: Number | None = None
    effect_name: str = "d"
    other_test: bool = False
    """A method is named that is not Student's t."""


class _Contradiction(NamedTuple):
    severity: Severity
    message: str


# --- What a table's row states -------------------------------------------------------------------


@dataclass
class _EstimateColumn:
    """A column of estimates, and the columns after it that describe them."""

    column: Lane
    beside: dict[LaneRole, Lane] = field(default_factory=dict)


def check_row_statistics(table: PrintedTable, sizes: TableSizes, report: AuditReport) -> None:
    for view in (table, table.transposed()):
        for column in view.having(LaneRole.P):
            # A bare `p` with one decimal is more often a dropout rate.
            tested = "val" in column.name or any(p.decimals > 2 for _, _, p in view.numbers(column))
            for cell in (view.cell(row, column) for row in view.rows):
                if cell and cell.value and (cell.value.decimals > 1 or tested):
                    _check_p_zero(cell.value, report)
    for result in _estimate_columns(table):
        if not (result.beside or any(cell.limits for _, cell, _ in table.numbers(result.column))):
            continue
        statements = {row: _row_statement(table, row, result, sizes) for row in table.rows}
        if not _are_intervals(table, statements):
            report.skip(
                table.place, f"{result.column}: its brackets are no intervals of its values"
            )
            continue
        for row, stated in statements.items():
            beside = (stated.limits, stated.p, stated.effect, stated.se)
            if stated.estimate and (any(beside) or LaneRole.VARIANCE in result.beside):
                found = _row_contradictions(table, row, result, statements)
                named = (_Contradiction(s, f"for {row}, {text}") for s, text in found)
                _report_first(named, stated.estimate, report)


def _are_intervals(table: PrintedTable, statements: dict[Lane, _Statement]) -> bool:
    """Brackets may hold anything, so most must hold their values, or a heading must say CI."""
    inside = [
        each.estimate.span.meets(each.limits.widest)
        for each in statements.values()
        if each.estimate and each.limits
    ]
    named = words.SAYS_CI.search(" ".join([table.caption, *(c.name for c in table.columns)]))
    if named:
        return len(inside) == 1 or 2 * sum(inside) >= len(inside)
    return all(inside) or 2 * sum(inside) > len(inside)


def _row_contradictions(
    table: PrintedTable, row: Lane, result: _EstimateColumn, statements: dict[Lane, _Statement]
) -> Iterator[_Contradiction]:
    own = statements[row]
    for found in _contradictions(own):
        yield found._replace(severity="warning") if _is_range(table, result) else found
    variance = table.number(row, result.beside.get(LaneRole.VARIANCE))
    if variance and own.sd:
        squared = ValueSpan.of(end**2 for end in own.sd.span.size)
        # One of the two may divide by n, and the other by n - 1.
        if not variance.span.meets(ValueSpan(squared.low / 2, squared.high * 2)):
            message = f"the variance is {variance}, but SD = {own.sd} gives {squared.middle:.2g}."
            yield _Contradiction("error", message)
    if (t := table.number(row, result.beside.get(LaneRole.T))) and own.p:
        spans = (_p_of_t(t.span, df) for df in (1, _LARGE_DF))
        implied = ValueSpan.of(end for span in spans for end in span)
        yield from _compare_p(own, implied, f"t = {t}, at any df,", exact=True, sign=t.value)
    if own.p and not own.is_difference:
        blank = [each for each, other in statements.items() if other.estimate and not other.p]
        near = [each for each in blank if each.block == row.block] or blank
        yield from _against_reference(own, [statements[each] for each in near])


def _is_range(table: PrintedTable, result: _EstimateColumn) -> bool:
    """Brackets may also hold quartiles, or the results of other settings."""
    column = result.beside.get(LaneRole.INTERVAL, result.column)
    text = f"{table.caption} {column.name}"
    return bool(_SAYS_RANGE.search(text) and not words.SAYS_CI.search(text))


def _estimate_columns(table: PrintedTable) -> list[_EstimateColumn]:
    results: list[_EstimateColumn] = []
    for column in table.columns:
        has_limits = any(cell.limits for _, cell, _ in table.numbers(column))
        if column.role in _RESULTS or (column.role is LaneRole.EFFECT and has_limits):
            results.append(_EstimateColumn(column))
        owners = [each for each in results if each.column is not column]
        if column.role is LaneRole.INTERVAL:
            owners = _holding(table, column, results)
        elif column.role in (LaneRole.P, LaneRole.EFFECT, LaneRole.T):
            owners = [each for each in owners if each.column.role is not LaneRole.EFFECT]
        if owners and column.role not in _RESULTS:
            owners[-1].beside.setdefault(column.role, column)
    return results


def _holding(
    table: PrintedTable, interval: Lane, results: list[_EstimateColumn]
) -> list[_EstimateColumn]:
    """The columns whose values mostly lie in these intervals."""

    def holds(result: _EstimateColumn) -> bool:
        inside = [
            value.span.meets(cell.limits.widest)
            for row, _, value in table.numbers(result.column)
            if (cell := table.cell(row, interval)) and cell.limits
        ]
        return 2 * sum(inside) >= len(inside)

    only = len(results) == 1 == len(table.having(*_RESULTS)) and len(table.rows) == 1
    return results if only else [result for result in results if holds(result)]


def _row_statement(
    table: PrintedTable, row: Lane, result: _EstimateColumn, sizes: TableSizes
) -> _Statement:
    def beside(role: LaneRole) -> Number | None:
        return table.number(row, result.beside.get(role))

    cell, names = table.cell(row, result.column), [lane.name for lane in result.beside.values()]
    context = " ".join([table.caption, result.column.name, *names])
    p_cell = table.cell(row, result.beside[LaneRole.P]) if LaneRole.P in result.beside else None
    is_sd = words.SAYS_SD.search(context) or not (
        words.SAYS_CI.search(context) or words.SAYS_SE.search(context)
    )
    effect_heading = result.beside[LaneRole.EFFECT].name if LaneRole.EFFECT in result.beside else ""
    n = _runs_in_row(table, row, sizes)
    stated = _Statement(
        estimate=table.number(row, result.column),
        limits=(cell and cell.limits) or _limits(table, row, result),
        level=words.level_in(context),
        is_difference=_is_difference(row, result.column),
        sd=beside(LaneRole.SD) or (cell.spread if cell and cell.plus_minus and is_sd else None),
        se=beside(LaneRole.SE),
        n=n,
        n_alone=not _ITEM_NOISE.search(context),
        p=p_cell.value if p_cell else None,
        adjusted=bool(words.ADJUSTED.search(context)),
        tail=words.tail_in(context),
        effect=beside(LaneRole.EFFECT) if re.search(r"\b[dg](?:\b|_?z)", effect_heading) else None,
        effect_name=_effect_name(effect_heading),
        other_test=bool(words.OTHER_TEST.search(context)),
    )
    if LaneRole.SD not in result.beside and not words.SAYS_SD.search(context) and stated.limits:
        stated = replace(stated, sd=None)
    return stated if n else replace(stated, n=_runs_from_interval(stated))


def _effect_name(typed: str) -> str:
    return "d_z" if re.search(r"d[_ ]*z", typed) else "g" if re.search(r"\bg\b", typed) else "d"


def _is_difference(row: Lane, column: Lane) -> bool:
    """A relative change is left out: its interval is lopsided, and its p is the difference's."""
    named = column.role is LaneRole.DIFFERENCE or row.role is LaneRole.DIFFERENCE
    paired = column.role is LaneRole.AVERAGE and re.search(r" (?:vs\.?|-|minus) ", row.name)
    return bool(named or paired) and not re.search("lift|rel", column.name, re.IGNORECASE)


def _runs_in_row(table: PrintedTable, row: Lane, sizes: TableSizes) -> int | None:
    stated = [table.number(row, column) for column in table.having(LaneRole.N)]
    in_column = stated[0].value if len(stated) == 1 and stated[0] else math.inf
    n = sizes.runs(row) or (int(in_column) if in_column <= _MOST_RUNS else None)
    return n if n and n > 1 else None


def _limits(table: PrintedTable, row: Lane, result: _EstimateColumn) -> Limits | None:
    if (column := result.beside.get(LaneRole.INTERVAL)) and (cell := table.cell(row, column)):
        return cell.limits
    low, high = (
        table.number(row, result.beside.get(role)) for role in (LaneRole.LOW, LaneRole.HIGH)
    )
    return Limits(low, high) if low and high else None


# --- What a sentence states ----------------------------------------------------------------------


def check_sentence(sentence: LocatedText, report: AuditReport) -> None:
    plain = sentence.plain
    for match in _p_values(sentence):
        p = captured(sentence, match, "a")
        named = match["word"] or (p.decimals > 2 and not _PROBABILITY.search(plain))
        chosen = _PROBABILITY.search(plain) or _SETTING_BEFORE.search(plain[: match.start()])
        reported = p.decimals or plain[: match.start()].endswith("(") or "significan" in plain
        if named or (_STATISTICAL.search(plain) and reported and not chosen):
            _check_p_zero(p, report)
    several = len(_p_values(sentence)) > 1 or len(sentences.CI.findall(plain)) > 1
    for clause in sentences.split(sentence, _CLAUSE) if several else [sentence]:
        stated = _clause_statement(clause, plain)
        brackets = list(_bracketed(clause))
        means = _MEAN_AND_SD.findall(clause.plain)
        basis = stated.effect or len(means) == 2 or sentences.TEST.search(clause.plain)
        tested = stated.p and (basis or _claims_significance(plain))
        if stated.limits or stated.sd or brackets or tested:
            found = chain(
                *(_outside_interval(*pair) for pair in brackets),
                _contradictions(stated),
                _test_statistic(clause, stated),
                _two_means(clause, stated),
                _called_significant(stated) if _claims_significance(plain) and not several else (),
            )
            limits = stated.limits or next((each for _, each in brackets), None)
            if first := stated.estimate or stated.p or (limits and limits.low):
                _report_first(found, first, report)


def check_significance(sentence: LocatedText, report: AuditReport) -> None:
    plain = sentence.plain
    claim = _claims_significance(plain)
    if not claim or not _reports_a_result(plain):
        return
    report.checked["claim of significance"] += 1
    sized = any(
        number.decimals or re.match(r" ?(?:%|×|x\b|p[pt]|point|percent)", plain[match.end() :])
        for match, number in sentences.free_numbers(sentence)
    )
    if not (
        sized or sentences.CI.search(plain) or sentences.EFFECT.search(plain) or "[result]" in plain
    ):
        message = f"`{claim[0]}` says that there is a difference, but not how large it is."
        remedy = "Give the difference and its interval."
        report.add(
            AuditFinding(
                "bare-significance", "warning", sentence.place(claim.start()), message, remedy
            )
        )


def _reports_a_result(sentence: str) -> bool:
    """False where `significant` is the everyday word: `the puzzles differ significantly`."""
    if sentences.P_VALUE.search(sentence) or _TESTED.search(sentence):
        return True
    return bool(_OWN_RESULT.search(sentence) and _BEATS.search(sentence))


def _claims_significance(sentence: str) -> re.Match[str] | None:
    return None if _NO_CLAIM.search(sentence) else _SIGNIFICANT.search(sentence)


def _p_values(text: LocatedText) -> list[re.Match[str]]:
    found = sentences.P_VALUE.finditer(text.plain)
    return [match for match in found if 0 <= captured(text, match, "a").value <= 1]


def _bracketed(text: LocatedText) -> Iterator[tuple[Number, Limits]]:
    """`0.7 [0.2, 1.2]`. Whole numbers in brackets are more often citations."""
    for match in sentences.BRACKETED.finditer(text.plain):
        value, limits = captured(text, match, "a"), sentences.limits_of(text, match)
        if min(number.decimals for number in (value, *limits)) > 0:
            flipped = value.span.times(-1).meets(limits.widest)
            near = value.span.gap(limits.widest) < 5 * limits.widest.width
            if near and not flipped and not value.span.times(0.01).meets(limits.widest):
                yield value, limits


def _only(pattern: re.Pattern[str], text: LocatedText) -> re.Match[str] | None:
    found = list(pattern.finditer(text.plain))
    return found[0] if len(found) == 1 else None


def _clause_statement(clause: LocatedText, sentence: str) -> _Statement:
    def number_in(match: re.Match[str] | None) -> Number | None:
        return captured(clause, match, "a") if match else None

    ci, effect = _only(sentences.CI, clause), _only(sentences.EFFECT, clause)
    p_values = _p_values(clause)
    p = p_values[0] if len(p_values) == 1 else None
    if ci and effect and 0 <= ci.start() - effect.end() <= 2:
        # This interval is the effect size's, or else that of a difference stated earlier.
        inside = captured(clause, effect, "a").span.meets(sentences.limits_of(clause, ci).widest)
        ci = None if inside else ci
    estimate, is_difference = _estimate(clause, ci, p) if ci else _change_with_sd(clause)
    counts = runs_in(sentence) | {int(n) for n in _UNITS.findall(sentence)}
    counts |= {whole_number(match["a"]) for match in sentences.N_EQUALS.finditer(sentence)}
    n = max(counts) if len(counts) == 1 else 0
    size, limits = number_in(effect), sentences.limits_of(clause, ci) if ci else None
    if estimate and limits:
        estimate, limits = with_placeholders(estimate, limits)
    return _Statement(
        estimate=estimate,
        limits=limits,
        level=words.level_in(clause.plain),
        is_difference=is_difference,
        sd=number_in(_only(sentences.SD, clause)) if estimate else None,
        se=number_in(_only(sentences.SE, clause)) if estimate else None,
        n=n if n > 1 else None,
        n_alone=not ITEMS.search(sentence) and "items" not in sentence,
        p=number_in(p),
        adjusted=bool(words.ADJUSTED.search(sentence)),
        tail=words.tail_in(sentence),
        effect=size if size and size.decimals else None,
        effect_name=_effect_name(effect["name"] if effect else ""),
        other_test=bool(words.OTHER_TEST.search(sentence)),
    )


def _estimate(
    clause: LocatedText, ci: re.Match[str], p: re.Match[str] | None
) -> tuple[Number | None, bool]:
    """The number that an interval belongs to, and whether it is the difference that p tests."""
    plain, widest = clause.plain, sentences.limits_of(clause, ci).widest
    free = sentences.free_numbers(clause)
    before = [(match, number) for match, number in free if match.end() <= ci.start()]

    def is_change(match: re.Match[str], number: Number) -> bool:
        return number.signed or bool(_CHANGE_BEFORE.search(plain[: match.start()]))

    inside = [each for each in before if each[1].span.size.meets(widest.size)]
    if inside:
        match, number = ([each for each in inside if is_change(*each)] or inside)[-1]
        later = [m for m, n in free if p and n.decimals and ci.end() < m.start() < p.start()]
        if not number.span.meets(widest):
            number = replace(number, digits=-number.digits)
        return number, is_change(match, number) and not later and not _RATIO.search(plain)
    spans = [number.span for _, number in free[:12]]
    spans += [a.minus(b) for a, b in permutations(spans, 2)]
    if any(span.times(scale).size.meets(widest.size) for span in spans for scale in (1, 100, 0.01)):
        return None, False
    adjacent = before and _ADJACENT.fullmatch(plain[before[-1][0].end() : ci.start()])
    return (before[-1][1] if adjacent else None), False


def _change_with_sd(clause: LocatedText) -> tuple[Number | None, bool]:
    """`by 1.8 points (SD = 2.6)`."""
    plain, sd = clause.plain, _only(sentences.SD, clause)
    for match, number in sentences.free_numbers(clause):
        adjacent = sd and _ADJACENT.fullmatch(plain, match.end(), sd.start())
        if adjacent and _CHANGE_BEFORE.search(plain[: match.start()]):
            return number, True
    return None, False


def _two_means(clause: LocatedText, stated: _Statement) -> Iterator[_Contradiction]:
    """`85.2 ± 0.1 against 84.8 ± 0.4 over 5 seeds, p < 0.001`."""
    means = list(_MEAN_AND_SD.finditer(clause.plain))
    if len(means) == 2 and not words.SAYS_CI.search(clause.plain):
        own, other = (
            replace(stated, estimate=captured(clause, m, "a"), sd=captured(clause, m, "b"))
            for m in means
        )
        yield from _against_reference(own, [other])


def _called_significant(stated: _Statement) -> Iterator[_Contradiction]:
    """A warning, since `significant` may only mean `large`."""
    called = "the result is called significant, but"
    if stated.p and stated.p.relation != "<" and stated.p.span.low > 0.1:
        yield _Contradiction("warning", f"{called} p is {stated.p}.")
    elif (
        stated.is_difference
        and stated.limits
        and stated.limits.low.value < 0 < stated.limits.high.value
    ):
        yield _Contradiction("warning", f"{called} its interval {stated.limits} includes zero.")


def _test_statistic(clause: LocatedText, stated: _Statement) -> Iterator[_Contradiction]:
    """`t(19) = 3.1`, `F(2, 27) = 4.2`, `χ²(1) = 5.0` or `z = 2.1`, against its p."""
    test = _only(sentences.TEST, clause)
    if not (test and stated.p):
        return
    from truedigits.stats.distributions import chi2_sf, f_sf

    name, statistic = test["name"], captured(clause, test, "a")
    size = statistic.span.size
    df, df2 = float(test["df"] or 0), float(test["df2"] or 0)
    if name == "z" or (name == "t" and df):
        implied = _p_of_t(size, df or _LARGE_DF)
    elif name == "F" and df and df2:
        implied = ValueSpan.of(f_sf(end, df, df2) for end in size)
    elif name.startswith("χ") and df:
        implied = ValueSpan.of(chi2_sf(end, df) for end in size)
    else:
        return
    if name.startswith("χ"):
        stated = replace(stated, other_test=False)
    sign = statistic.value if name in ("t", "z") else 0
    yield from _compare_p(stated, implied, test[0], exact=True, sign=sign)


# --- Contradictions within a statement -----------------------------------------------------------


def _report_first(found: Iterator[_Contradiction], number: Number, report: AuditReport) -> None:
    """One wrong number breaks several identities, so one finding is enough."""
    report.note_checked("statistical statement", number)
    if first := min(found, key=lambda each: each.severity, default=None):
        remedy = "Recompute them from the runs. If they come from different methods, name each."
        report.add(
            AuditFinding(
                "inconsistent-statistics", first.severity, number.place, first.message, remedy
            )
        )


def _check_p_zero(p: Number, report: AuditReport) -> None:
    report.note_checked("p value", p)
    if p.value == 0 and p.relation != ">":
        bound = f"{max(p.step, 1e-12) if p.decimals > 1 else _TINY_P:.12f}".rstrip("0")
        message = f"the p value is printed as {p}, but no test gives zero."
        remedy = f"Print its digits, or a bound such as p < {bound}."
        report.add(AuditFinding("p-zero", "error", p.place, message, remedy))


def _contradictions(stated: _Statement) -> Iterator[_Contradiction]:
    if stated.limits and stated.estimate:
        yield from _outside_interval(stated.estimate, stated.limits)
    if stated.limits:
        yield from _width_mismatch(stated, stated.limits)
    ratio = _in_half_widths(stated)
    if ratio and stated.effect and stated.n and stated.n_alone and not stated.other_test:
        yield from _effect_mismatch(stated, stated.effect, stated.n, ratio)
    if stated.is_difference and stated.estimate and stated.sd and stated.sd.value > 0:
        yield from _sd_mismatch(stated, stated.estimate, stated.sd)
    paired = stated.effect_name == "d_z" and stated.n_alone and not stated.other_test
    if stated.p and stated.effect and stated.n and paired:
        t = stated.effect.span.size.times(math.sqrt(stated.n))
        basis = f"d_z = {stated.effect} with n = {stated.n}"
        yield from _compare_p(stated, _p_of_t(t, stated.n - 1), basis, exact=True)
    if stated.p and ratio:
        basis = f"{stated.estimate} with the {stated.level:.0%} interval {stated.limits}"
        yield from _compare_p(stated, _p_of_ratio(stated, ratio), basis, exact=False)
        if _verdicts_differ(stated, stated.p):
            message = f"p is printed as {stated.p}, but the interval {stated.limits} includes zero."
            yield _Contradiction("warning", message)


def _verdicts_differ(stated: _Statement, p: Number) -> bool:
    """Whether p is significant while the interval includes zero, for no stated reason."""
    if (
        stated.tail not in (None, "both")
        or stated.other_test
        or not stated.limits
        or p.relation == ">"
    ):
        return False
    low, high = stated.limits
    around_zero = low.value < -low.step and high.step < high.value
    return around_zero and (p.value if p.relation else p.span.high) <= round(1 - stated.level, 9)


def _outside_interval(estimate: Number, limits: Limits) -> Iterator[_Contradiction]:
    if not estimate.span.meets(limits.widest):
        yield _Contradiction("error", f"{estimate} lies outside its own interval {limits}.")


def _t_critical(level: float, df: float) -> float:
    # Imported here: most papers state no test, and need not wait for scipy.
    from truedigits.stats import distributions

    return distributions.t_critical(level, max(df, 1))


def _p_of_t(t: ValueSpan, df: float) -> ValueSpan:
    from truedigits.stats.distributions import t_p

    return ValueSpan.of(t_p(end, max(df, 1)) for end in t.size)


def _multipliers(level: float, n: int) -> ValueSpan:
    """Half-widths in standard errors: from a percentile bootstrap's to Student's."""
    return ValueSpan(0.9 * z_critical(level) * math.sqrt((n - 1) / n), _t_critical(level, n - 1))


def _compare_p(
    stated: _Statement, implied: ValueSpan, basis: str, *, exact: bool, sign: float = 0
) -> Iterator[_Contradiction]:
    """`implied` is two-sided. Unless the test is `exact`, only a gross mismatch is an error."""
    if stated.p is None:
        return
    p, alpha = stated.p, 1 - stated.level
    printed = {"<": ValueSpan(0, p.value), ">": ValueSpan(p.value, 1)}.get(p.relation, p.span)
    near_tail = implied.times(0.5)
    far_tail = ValueSpan(1, 1).minus(near_tail)
    if stated.tail in ("upper", "lower") and sign:
        implied = near_tail if (sign > 0) == (stated.tail == "upper") else far_tail
        basis += f" in the {stated.tail} tail"
    elif stated.tail not in (None, "both"):
        if printed.meets(far_tail):
            return
        implied = ValueSpan(near_tail.low, implied.high)
    elif stated.tail is None and printed.meets(near_tail):
        if exact and printed.high < implied.low > _TINY_P:
            message = f"p is printed as {p}, which {basis} gives only if the test is one-sided."
            yield _Contradiction("warning", message)
        return
    # The degrees of freedom may have been rounded too.
    if printed.meets(ValueSpan(implied.low * 0.9, implied.high * 1.1)):
        return
    if printed.high < implied.low > _TINY_P:
        clear = exact or (implied.low > alpha and implied.low > 5 * printed.high)
        worth_a_word = implied.low > 3 * max(printed.high, _TINY_P)
    elif printed.low > max(implied.high, _TINY_P) and not (stated.adjusted or stated.other_test):
        clear = exact or (implied.high < alpha and printed.low > 4 * alpha)
        worth_a_word = printed.low > 3 * max(implied.high, alpha / 5)
    else:
        return
    if clear or (worth_a_word and not stated.other_test):
        low, high = (f"{end:.2g}" for end in implied)
        gives = f"p = {low}" if low == high else f"p between {low} and {high}"
        if implied.high >= 1:
            gives = f"p of at least {low}"
        message = f"p is printed as {p}, but {basis} gives {gives}."
        yield _Contradiction("error" if clear and not stated.other_test else "warning", message)


def _in_half_widths(stated: _Statement) -> ValueSpan | None:
    """A difference in half-widths of its interval, which is t over its critical value."""
    if not (stated.is_difference and stated.estimate and stated.limits):
        return None
    size, limits = stated.estimate.span.size, stated.limits
    if not size.meets(limits.widest.size):
        return None
    half = limits.half_width
    near, far = sorted((limits.lower, limits.upper), key=lambda limit: abs(limit.middle))
    if not limits.lower.minus(limits.upper.times(-1)).times(0.5).size.meets(size):
        centre = size if far.middle > 0 else size.times(-1)
        half = ValueSpan.of((*centre.minus(near).size, *far.minus(centre).size))
    return size.over(half)


def _p_of_ratio(stated: _Statement, ratio: ValueSpan) -> ValueSpan:
    fewest = stated.n - 1 if stated.n and stated.n_alone else 1
    spans = (_p_of_t(ratio.times(_t_critical(stated.level, df)), df) for df in (fewest, _LARGE_DF))
    return ValueSpan.of(end for span in spans for end in span)


def _effect_mismatch(
    stated: _Statement, effect: Number, n: int, ratio: ValueSpan
) -> Iterator[_Contradiction]:
    factor = _multipliers(stated.level, n)
    paired = ValueSpan(ratio.low * factor.low, ratio.high * factor.high).times(1 / math.sqrt(n))
    is_paired = stated.effect_name == "d_z"
    # A plain d may also be of two groups, with n in each or in all. Hedges' g is a little less.
    allowed = paired if is_paired else ValueSpan(paired.low * (1 - 1 / n), paired.high * 2)
    if stated.effect_name == "g":
        # It divides by the SD of the scores, which may be far above that of paired differences.
        allowed = ValueSpan(0, allowed.high)
    if not effect.span.size.meets(allowed):
        message = (
            f"{stated.effect_name} is printed as {effect}, but {stated.estimate} with the interval "
            f"{stated.limits} and n = {n} gives {span_like(allowed, effect)}."
        )
        yield _Contradiction("error" if is_paired else "warning", message)


def _sd_mismatch(stated: _Statement, difference: Number, sd: Number) -> Iterator[_Contradiction]:
    """Only d_z must divide by this SD. A plain d or a test may use that of the scores."""
    d, basis = difference.span.size.over(sd.span), f"{difference} with SD = {sd}"
    # Hedges' correction and an SD with divisor n move d by less than this.
    if stated.effect and not stated.effect.span.size.meets(ValueSpan(d.low * 0.55, d.high * 1.45)):
        gives = span_like(d, stated.effect)
        message = f"{stated.effect_name} is printed as {stated.effect}, but {basis} gives {gives}."
        yield _Contradiction("error" if stated.effect_name == "d_z" else "warning", message)
    if stated.n and stated.n_alone and not stated.limits:
        # From two groups that share the n, to n pairs.
        t = ValueSpan(d.low / 2, d.high).times(math.sqrt(stated.n))
        found = _compare_p(
            stated, _p_of_t(t, stated.n - 1), f"{basis} and n = {stated.n}", exact=False
        )
        yield from (each._replace(severity="warning") for each in found)


def _width_mismatch(stated: _Statement, limits: Limits) -> Iterator[_Contradiction]:
    n, half = stated.n, limits.half_width
    if stated.se:
        widest = _t_critical(stated.level, n - 1 if n and stated.n_alone else 1)
        allowed = ValueSpan(
            stated.se.span.low * 0.7 * z_critical(stated.level),
            stated.se.span.high * widest,
        )
        basis = f"SE = {stated.se}"
    elif stated.sd and n and n > 1:
        factor, sd = _multipliers(stated.level, n), stated.sd.span
        allowed = ValueSpan(sd.low * factor.low * 0.85, sd.high * factor.high).times(
            1 / math.sqrt(n)
        )
        basis = f"SD = {stated.sd} with n = {n}"
        if half.meets(sd.times(z_critical(stated.level))):
            return
    else:
        return
    # An SD with divisor n, two groups, or noise from the items all make an interval wider.
    too_wide = half.low > 1.5 * allowed.high and stated.n_alone
    if half.high < allowed.low or too_wide:
        message = (
            f"the interval {limits} has a half-width of {half.middle:.2g}, but {basis} gives "
            f"{max(allowed.low, 0):.2g} to {allowed.high:.2g}."
        )
        paired = stated.is_difference and not stated.se
        yield _Contradiction("warning" if stated.other_test or paired else "error", message)


# --- The smallest p value that two means and their SDs allow -------------------------------------


def _runs_from_interval(stated: _Statement) -> int | None:
    """The most runs for which this SD gives this t interval. More runs excuse a smaller p."""
    if not (stated.sd and stated.limits):
        return None
    half = stated.limits.half_width
    fitting = [
        n
        for n in range(2, _MOST_RUNS + 1)
        if stated.sd.span.times(_t_critical(stated.level, n - 1) / math.sqrt(n)).meets(half)
    ]
    return fitting[-1] if fitting and fitting[-1] < _MOST_RUNS else None


def _against_reference(own: _Statement, references: list[_Statement]) -> Iterator[_Contradiction]:
    """A row's p value must be possible against at least one row that has none."""
    found = [list(_against(own, other)) for other in references[:_MAX_REFERENCES]]
    if found and all(found) and own.n_alone:
        yield from found[0]


def _against(own: _Statement, other: _Statement) -> Iterator[_Contradiction]:
    if not (own.estimate and other.estimate and own.sd and other.sd and own.n):
        return
    n, a, b = own.n, own.sd.span.size, other.sd.span.size
    gap = own.estimate.span.minus(other.estimate.span).size
    # Paired runs that move in step leave the least noise: the difference of the two SDs.
    paired = _p_of_t(gap.over(a.minus(b).size).times(math.sqrt(n)), n - 1)
    unpaired_t = gap.high / max(math.hypot(a.low, b.low), 1e-30) * math.sqrt(n)
    unpaired = _p_of_t(ValueSpan(0, unpaired_t), 2 * n - 2)
    least = min(paired.low, unpaired.low)
    pairing = "however they are paired"
    if own.effect and not _is_unpaired_effect(own.effect.span.size, gap, a, b, n):
        by_effect = _p_of_t(own.effect.span.size.times(math.sqrt(n)), n - 1)
        if min(by_effect.low, unpaired.low) > least:
            least = min(by_effect.low, unpaired.low)
            pairing = f"unpaired or paired with d = {own.effect}"
    means = f"{own.estimate} ± {own.sd} against {other.estimate} ± {other.sd}"
    basis = f"{means} over {n} runs, {pairing},"
    yield from _compare_p(own, ValueSpan(least, 1), basis, exact=False)


def _is_unpaired_effect(
    effect: ValueSpan, gap: ValueSpan, a: ValueSpan, b: ValueSpan, n: int
) -> bool:
    """Whether d is the gap over the pooled SD or over either one, perhaps as Hedges' g."""
    pooled = ValueSpan(*(math.hypot(x, y) / math.sqrt(2) for x, y in zip(a, b, strict=True)))
    corrections = (1, 1 - 3 / (8 * n - 9), math.sqrt(n / (n - 1)))
    return any(gap.over(sd).times(c).meets(effect) for sd in (pooled, a, b) for c in corrections)
