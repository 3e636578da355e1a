"""Inside a project: results that were typed by hand, and are not what the build gives now."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truedigits.audit import sentences, words
from truedigits.audit.manuscript import LocatedText, SourceFile, SourceLine
from truedigits.audit.numbers import Number, ValueSpan
from truedigits.audit.report import AuditFinding, AuditReport, Severity
from truedigits.audit.table import PrintedTable
from truedigits.audit.words import LaneRole
from truedigits.errors import InputError
from truedigits.model.keys import AVERAGE, KEY_NAMES, TASK, Key, Levels
from truedigits.pipeline.files import read_or_none, read_record

if TYPE_CHECKING:
    from truedigits.config.study import Study
    from truedigits.pipeline.project import Project

_DECIMAL = re.compile(r"\d+(?:\.\d+)?")
_RESULT_UNIT = re.compile(r" ?(?:%|percent|pp\b|points?\b)")
_NOT_A_RESULT = re.compile(
    r"(?:rate|decay|dropout|momentum|temperature|threshold|lr|[αβλτε]|p|Python|PyTorch)"
    r"(?: of| to| is| was| ?[=<>])? ?$"
)
_OTHER_UNIT = re.compile(r" ?(?:[×x]|[KMBG]B?|m?s|sec\w*|min\w*|hours?|days?|[mb]illion|times)\b")


@dataclass(frozen=True)
class _PublishedResult:
    key: str
    has_macro: bool
    """Some results, such as the points of a long curve, are only in the result JSON."""
    systems: tuple[str, ...]
    task: tuple[str, ...]
    metric: tuple[str, ...]
    """Ids and labels."""
    is_difference: bool
    value: float
    printed: str
    numbers: tuple[float, ...]
    """Everything that belongs to it, exact and as printed: limits, SD, effects."""
    former: tuple[str, ...]
    """What earlier builds printed for its value."""


@dataclass(frozen=True)
class PublishedResults:
    output: Path
    results: list[_PublishedResult]

    def generated(self, source: SourceFile) -> bool:
        return source.path.resolve().is_relative_to(self.output)


def check_typed_numbers(
    sentence: LocatedText, published: PublishedResults, report: AuditReport
) -> None:
    plain = sentence.plain
    for match, number in sentences.free_numbers(sentence):
        before, after = plain[: match.start()], plain[match.end() :]
        if _NOT_A_RESULT.search(before) or _OTHER_UNIT.match(after) or before.endswith(("±", "± ")):
            continue
        if number.decimals or _RESULT_UNIT.match(after):
            _check(number, plain, published, report)


def check_typed_cells(
    table: PrintedTable, published: PublishedResults, report: AuditReport
) -> None:
    for column in table.having(LaneRole.VALUE, LaneRole.AVERAGE, LaneRole.DIFFERENCE):
        for row, _, number in table.numbers(column):
            average = " average" * (column.role is LaneRole.AVERAGE)
            _check(number, f"{row.name}, {column.name}{average}", published, report)


def _check(number: Number, context: str, published: PublishedResults, report: AuditReport) -> None:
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
    if on_topic:
        report.note_checked("number typed by hand", number)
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


def _is_gap(number: Number, results: list[_PublishedResult]) -> bool:
    """Whether it is the difference of two current results on one task."""
    size = number.span.size
    return any(
        size.meets(ValueSpan(gap := abs(a.value - b.value), gap))
        for index, a in enumerate(results[:100])
        for b in results[:index]
        if (a.task, a.metric, a.is_difference) == (b.task, b.metric, False)
    )


def _report(
    code: str,
    severity: Severity,
    number: Number,
    message: str,
    result: _PublishedResult,
    report: AuditReport,
) -> None:
    key = f"{result.key}:{'size' if result.is_difference and not number.signed else 'value'}"
    if not result.has_macro:
        remedy = "Take the current value from the table's JSON file."
    elif number.place.source.path.suffix.lower() in (".tex", ".ltx"):
        remedy = f"Write \\truedigits{{{key}}}, which every build keeps current."
    else:
        region = f"<!-- truedigits: {key} -->{result.printed}<!-- /truedigits -->"
        remedy = f"Write {region}, and list the file under `refresh` in the config."
    report.add(AuditFinding(code, severity, number.place, f"{message}{result.printed}.", remedy))


# --- The project's results, now and in earlier builds --------------------------------------------


class ProjectCache:
    """Loads each project once."""

    def __init__(self) -> None:
        self._loaded: dict[Path, PublishedResults | None] = {}

    def around(self, source: SourceFile, report: AuditReport) -> PublishedResults | None:
        root = _project_root(source.path)
        if root is None:
            return None
        if root not in self._loaded:
            self._loaded[root] = _load(root, SourceLine(source, 1), report)
        return self._loaded[root]


def _project_root(path: Path) -> Path | None:
    for folder in path.resolve().parents:
        if (folder / "config").is_dir():
            from truedigits.pipeline.project import CONFIG_FILES

            # Other Snakemake workflows have a config/config.yaml too.
            configs = (read_or_none(folder / name) or b"" for name in CONFIG_FILES)
            if any(b"sources:" in config and b"tables:" in config for config in configs):
                return folder
    return None


def _load(root: Path, place: SourceLine, report: AuditReport) -> PublishedResults | None:
    from truedigits.pipeline.project import load_project

    try:
        project = load_project(root)
    except InputError:
        report.skip(place, "numbers typed by hand: the project's config fails `truedigits check`")
        return None
    results = list(_results(project))
    if not results:
        report.skip(place, "numbers typed by hand: the project has not been built")
    return PublishedResults(project.output.resolve(), results)


def _results(project: Project) -> Iterator[_PublishedResult]:
    from truedigits.formats.latex.macro_files import read_macros
    from truedigits.pipeline.job import BUILD
    from truedigits.prose.macros import result_key

    former = read_record(project.root / BUILD / "former.json")
    printed = read_macros(project.output)
    study = project.study
    for table, spec in project.tables.items():
        published = read_record(project.output / f"{table}.json")
        parts = (published.get(part, ()) for part in ("estimates", "comparisons", "summaries"))
        for row in chain(*parts):
            if row.get("value") is None:
                continue
            about = _key_of(row, spec.compared)
            key = result_key(table, about)
            texts = f"{row.get('text')} {printed.get(key, '')} {printed.get(f'{key}:ci', '')}"
            shown = _DECIMAL.search(row.get("text") or "")
            yield _PublishedResult(
                key=key,
                has_macro=not printed or f"{key}:value" in printed,
                systems=_names(study, about.compared),
                task=_names(study, about.setting.only(TASK)),
                metric=tuple(filter(None, (about.metric, study.metric(about.metric or "").label))),
                is_difference=bool(about.against),
                value=row["value"],
                printed=shown[0] if shown else f"{row['value']:.3g}",
                numbers=(*_floats(row | {"runs": None}), *map(float, _DECIMAL.findall(texts))),
                former=tuple(_DECIMAL.findall(" ".join(former.get(f"{key}:value", ())))),
            )


def _key_of(row: dict[str, Any], compared: Sequence[str]) -> Key:
    """The result JSON lists all factors together, so the config says which ones compete."""
    key = Key.of(**{name: row[name] for name in KEY_NAMES if row.get(name) is not None})
    factors = Levels(row.get("factors") or {})
    own = factors.only(*compared)
    setting = key.setting | factors.without(*compared)
    return replace(key, compared=own if own.name == key.system else key.compared, setting=setting)


def _names(study: Study, levels: Levels) -> tuple[str, ...]:
    """What a sentence may call these levels: their ids, or their labels."""
    label = " ".join(study.label(factor, level).plain for factor, level in levels.items())
    return (levels.name, label) if levels.name else ()


def _floats(data: Any) -> Iterator[float]:
    if isinstance(data, float):
        yield data
    elif isinstance(data, list | dict):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _floats(part)
