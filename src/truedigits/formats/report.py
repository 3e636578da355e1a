"""One HTML page that shows a whole build, and needs no other file."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import starmap
from pathlib import Path
from typing import Literal, NamedTuple

from truedigits.config.study import Study
from truedigits.errors import count
from truedigits.formats import MARK
from truedigits.formats.html import aligner
from truedigits.formats.templates import Templates
from truedigits.model.estimate import Estimate
from truedigits.model.findings import Comparison, Entry, Result
from truedigits.model.keys import SYSTEM, TASK, Key, Levels
from truedigits.model.likeness import grouped
from truedigits.model.rounded import RoundedComparison, RoundedFindings
from truedigits.model.table import Cell, Table
from truedigits.model.text import Sentence, Text
from truedigits.model.variance import CLUSTERS, ITEMS, SOURCES, TASKS

_HEAD = f"<!DOCTYPE html>\n<!-- {MARK}. Do not edit: a build replaces it. -->\n"


@dataclass(frozen=True, kw_only=True)
class ReportedTable:
    name: str
    table: Table
    results: RoundedFindings
    sentences: tuple[Sentence, ...] = ()
    warnings: tuple[str, ...] = ()
    """Every message for the author: those in `results`, and those of rendering."""
    macros: dict[str, str] = field(default_factory=dict)
    """How the paper cites a number, and what that prints as plain text."""
    figures: dict[str, str] = field(default_factory=dict)
    """Each figure's SVG, by its name in `<table>.<figure>.pdf`."""


@dataclass(frozen=True, kw_only=True)
class ReportedClaim:
    name: str
    statement: str
    holds: bool
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ReportedRule:
    """A rule of the standard. A breach that is not waived stops the build before any report."""

    rule: str
    status: Literal["met", "waived"]
    reason: str | None = None
    details: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Report:
    """All that the page shows."""

    tables: tuple[ReportedTable, ...]
    study: Study = field(default_factory=Study)
    """For the names in print, the level and the target power."""
    claims: tuple[ReportedClaim, ...] = ()
    rules: tuple[ReportedRule, ...] = ()
    methods: Text = field(default_factory=Text)


@dataclass(frozen=True)
class _PowerRow:
    """What one comparison could detect. What is unknown is an empty string."""

    subject: str
    detectable: str
    sesoi: str
    power: str
    advice: str


class _Explanation(NamedTuple):
    """One part of a cell's explanation. The page holds it once, however many cells share it."""

    heading: str
    lines: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def render_report(report: Report, folders: Sequence[Path] = ()) -> str:
    """The page, from `html/report.html.j2` in the first of `folders` that has it, or our own."""
    study, subjects = report.study, _Subjects(report.study)
    explainers = {each.name: _Explainer(each.results, subjects) for each in report.tables}
    explanations: dict[_Explanation, int] = {}

    def explain(table: str, cell: Cell) -> str:
        ids = (
            explanations.setdefault(part, len(explanations)) for part in explainers[table].of(cell)
        )
        return " ".join(map(str, ids))

    return _HEAD + Templates([str(folder) for folder in folders]).render(
        "html/report.html.j2",
        report=report,
        power={
            table.name: [
                _power_row(each, subjects.of(each.comparison.key), study)
                for each in table.results.comparisons
                if "mde" in each.extras
            ]
            for table in report.tables
        },
        target_power=f"{study.rules.power:g}",
        explain=explain,
        remarks=explanations,
        aligner=aligner,
        count=count,
        image=_image,
    )


def render_table(table: Table, folders: Sequence[Path] = ()) -> str:
    """One table with its caption and notes, to show within another page, such as a notebook."""
    return Templates([str(folder) for folder in folders]).render(
        "html/notebook.html.j2", table=table, explain=None, aligner=aligner
    )


class _Explainer:
    """The explanations of one table's cells."""

    def __init__(self, results: RoundedFindings, subjects: _Subjects) -> None:
        self._subjects = subjects
        entries = [each.entry for each in results.estimates]
        every: list[Result] = [*entries, *(each.comparison for each in results.comparisons)]
        self._results = {result.key: result for result in every}
        self._entries = entries

    @cached_property
    def _files(self) -> dict[tuple[Levels, Levels, str | None], tuple[str, ...]]:
        cells = grouped(self._entries, lambda e: (e.key.compared, e.key.setting, e.key.metric))
        return {cell: _files_of(own) for cell, own in cells.items()}

    @cached_property
    def _all_files(self) -> tuple[str, ...]:
        return _files_of(self._entries)

    def of(self, cell: Cell) -> list[_Explanation]:
        """Nothing for a cell that holds only a name."""
        return list(dict.fromkeys(part for each in (cell, *cell.more) for part in self._of(each)))

    def _of(self, cell: Cell) -> list[_Explanation]:
        result = self._results.get(cell.key) if cell.key else None
        digits = [_Explanation("Why these digits", (cell.number.rule,))] if cell.number else []
        if result is None:
            return digits
        facts = _Explanation(self._subjects.of(result.key), _facts(result, cell.part))
        return [facts, *digits, *self._sources(result)]

    def _sources(self, result: Result) -> list[_Explanation]:
        key = result.key
        if isinstance(result, Entry) and result.files:
            lists = [result.files]
        else:
            places = ((side, key.setting, key.metric) for side in (key.compared, key.against))
            lists = [files for place in places if (files := self._files.get(place))]
        return [
            _Explanation(f"From {count(len(files), 'file')}", files=files)
            for files in dict.fromkeys(lists or [self._all_files])
            if files
        ]


def _files_of(entries: Sequence[Entry]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(file for entry in entries for file in entry.files))


class _Subjects:
    """What results are about, as in `Ours vs BERT · MNLI · Accuracy`."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._name = cache(self._level_name)

    def of(self, key: Key) -> str:
        compared, against, setting = (
            " · ".join(starmap(self._name, levels.items()))
            for levels in (key.compared, key.against, key.setting)
        )
        who = " · ".join(filter(None, [compared, key.group]))
        parts = [
            " vs ".join(filter(None, [who, against])),
            setting,
            key.metric and (self._study.metric(key.metric).label or key.metric),
            None if key.statistic == "mean" else key.statistic,
        ]
        return " · ".join(filter(None, parts))

    def _level_name(self, factor: str, level: str) -> str:
        label = self._study.label(factor, level).plain or level
        return label if factor in (SYSTEM, TASK) else f"{factor} {label}"


def _facts(result: Result, part: str | None) -> tuple[str, ...]:
    further = result.extras | (result.effects if isinstance(result, Comparison) else {})
    estimate = further[part].estimate if part in further else result.estimate
    sizes = zip(
        (estimate.n_seeds, estimate.n_items, estimate.n_clusters, estimate.n_tasks),
        (SOURCES[estimate.replicate], ITEMS, CLUSTERS, TASKS),
        strict=True,
    )
    method = ", ".join([estimate.method, *(source.count(n) for n, source in sizes if n)])
    lines = [
        _unrounded_p(result) if part == "p" else _unrounded(estimate),
        estimate.reason and estimate.reason[0].upper() + estimate.reason[1:].rstrip(".") + ".",
        f"Method: {method}.",
        f"What varies: {' and '.join(estimate.varies)}." if estimate.varies else None,
    ]
    return tuple(filter(None, lines))


def _unrounded(estimate: Estimate) -> str | None:
    if estimate.value is None:
        return None
    limits = f" [{estimate.ci[0]:z.8g}, {estimate.ci[1]:z.8g}]" if estimate.ci else ""
    return f"Before rounding: {estimate.value:z.8g}{limits}."


def _unrounded_p(result: Result) -> str | None:
    if result.estimate.p is None:
        return None
    adjusted = result.p_adjusted if isinstance(result, Comparison) else None
    after = "" if adjusted is None else f", adjusted {adjusted:.3g}"
    return f"Before rounding: p = {result.estimate.p:.3g}{after}."


def _image(svg: str) -> str:
    """As the address of an image, a figure's ids and styles cannot reach the page."""
    return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()


def _power_row(rounded: RoundedComparison, subject: str, study: Study) -> _PowerRow:
    comparison = rounded.comparison
    digits = {name: number.value for name, number in rounded.extras.items()}
    unit = " points" if comparison.scale.unit == "points" else ""
    return _PowerRow(
        subject,
        "none" if comparison.detects_nothing else digits["mde"] + unit,
        rounded.sesoi + unit if rounded.sesoi else "",
        digits.get("power", ""),
        _advice(rounded, study.rules.power),
    )


def _advice(rounded: RoundedComparison, target: float) -> str:
    comparison = rounded.comparison
    power, runs = comparison.extras.get("power"), SOURCES[comparison.estimate.replicate]
    if power and (power.estimate.value or 0) >= target:
        return "The power is enough."
    needs = [
        source.count(_roughly(int(rounded.extras[name].value)))
        for name, source in (("n_seeds_needed", runs), ("n_items_needed", ITEMS))
        if name in rounded.extras
    ]
    if needs:
        return f"About {' or '.join(needs)} in all."
    if {"n_seeds_needed", "n_items_needed"} <= comparison.extras.keys():
        return f"More of both {runs.plural} and {ITEMS.plural}."
    limit = comparison.labels.get("limited_by")
    return f"More {limit}." if limit else ""


def _roughly(n: int) -> int:
    """Rounded up to two digits."""
    step: int = 10 ** max(len(str(n)) - 2, 0)
    return -(-n // step) * step
