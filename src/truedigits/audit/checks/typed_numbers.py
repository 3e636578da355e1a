"""Inside a project: results that were typed by hand, and are not what the build gives now."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from truedigits.audit import prose, words
from truedigits.audit.document import Text
from truedigits.audit.numbers import Number, Span
from truedigits.audit.published import Published, Result
from truedigits.audit.report import Finding, Report, Severity
from truedigits.audit.table import Table
from truedigits.audit.words import Role
from truedigits.model.keys import AVERAGE

_RESULT_UNIT = re.compile(r" ?(?:%|percent|pp\b|points?\b)")
_NOT_A_RESULT = re.compile(
    r"(?:rate|decay|dropout|momentum|temperature|threshold|lr|[αβλτε]|p|Python|PyTorch)"
    r"(?: of| to| is| was| ?[=<>])? ?$"
)
_OTHER_UNIT = re.compile(r" ?(?:[×x]|[KMBG]B?|m?s|sec\w*|min\w*|hours?|days?|[mb]illion|times)\b")


def check_typed_numbers(sentence: Text, published: Published, report: Report) -> None:
    plain = sentence.plain
    for match, number in prose.free_numbers(sentence):
        before, after = plain[: match.start()], plain[match.end() :]
        if _NOT_A_RESULT.search(before) or _OTHER_UNIT.match(after) or before.endswith(("±", "± ")):
            continue
        if number.decimals or _RESULT_UNIT.match(after):
            _check(number, plain, published, report)


def check_typed_cells(table: Table, published: Published, report: Report) -> None:
    for column in table.having(Role.VALUE, Role.AVERAGE, Role.DIFFERENCE):
        for row, _, number in table.numbers(column):
            average = " average" * (column.role is Role.AVERAGE)
            _check(number, f"{row.name}, {column.name}{average}", published, report)


def _check(number: Number, context: str, published: Published, report: Report) -> None:
    if not published.results or published.generated(number.place.source):
        return
    named = cache(lambda names: any(words.mentions(context, name) for name in names))
    of_system = [result for result in published.results if named(result.systems)]
    about = of_system or published.results
    of_task = [result for result in about if named(result.task)]
    about = of_task or about
    subject = any(AVERAGE not in each.task for each in of_task) or any(
        named(each.metric) for each in about
    )
    on_topic = bool(of_system) or (subject and number.decimals > 0)
    report.checked["number typed by hand"] += on_topic
    if any(_rounds_to(number, [result.value, float(result.printed)]) for result in about):
        return
    stale = [result for result in about if str(abs(number.digits)) in result.former]
    if stale and (on_topic or len(number.digits.as_tuple().digits) > 2):
        sure = bool(of_system) and number.decimals > 0
        message = f"{number} is what an earlier build gave for `{stale[0].key}`; it is now "
        _report("stale-number", "error" if sure else "warning", number, message, stale[0], report)
    elif on_topic and not any(_rounds_to(number, each.numbers) for each in about):
        nearest = min(about, key=lambda result: abs(abs(result.value) - abs(number.value)))
        alike = abs(nearest.value) / 3 <= abs(number.value) <= abs(nearest.value) * 3
        if alike and not _is_gap(number, of_system):
            message = f"{number} matches no current result. The nearest is `{nearest.key}`, at "
            _report("unknown-number", "warning", number, message, nearest, report)


def _rounds_to(number: Number, values: Sequence[float]) -> bool:
    size = number.span.size
    spans = (size, size.times(100)) if size.high < 1 and number.decimals > 1 else (size,)
    return any(span.low <= abs(each) <= span.high for span in spans for each in values)


def _is_gap(number: Number, results: list[Result]) -> bool:
    """Whether it is the difference of two current results on one task."""
    size = number.span.size
    return any(
        size.meets(Span(gap := abs(a.value - b.value), gap))
        for index, a in enumerate(results[:100])
        for b in results[:index]
        if (a.task, a.metric, a.is_difference) == (b.task, b.metric, False)
    )


def _report(
    code: str, severity: Severity, number: Number, message: str, result: Result, report: Report
) -> None:
    key = f"{result.key}:{'size' if result.is_difference and not number.signed else 'value'}"
    if number.place.source.path.suffix.lower() in (".tex", ".ltx"):
        remedy = f"Write \\truedigits{{{key}}}, which every build keeps current."
    else:
        region = f"<!-- truedigits: {key} -->{result.printed}<!-- /truedigits -->"
        remedy = f"Write {region}, and list the file under `refresh` in the config."
    report.add(Finding(code, severity, number.place, f"{message}{result.printed}.", remedy))
