"""An aggregate on the page: a column for each statistic or, with a baseline, a block of rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from truedigits.config.study import Study
from truedigits.formats.numbers import digits, interval_text, symbol
from truedigits.kinds.aggregate.spec import IMPROVEMENT, POOLED_EFFECT, Spec
from truedigits.layout import cells
from truedigits.layout.labels import arrow, metric_in_sentence, system_label
from truedigits.layout.view import View
from truedigits.model.findings import Result
from truedigits.model.keys import Key
from truedigits.model.rounded import (
    Rounded,
    RoundedComparison,
    RoundedEntry,
    RoundedFindings,
    Style,
)
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.notes import bold_note, family_note, interval_note
from truedigits.prose.sentences import adjustment, comparison_facts, estimate_facts, reported_p

HEADINGS = {"mean": "Mean", "median": "Median", "iqm": "IQM", "optimality_gap": "Optimality gap"}


def measure(results: RoundedFindings, study: Study) -> Text:
    """`normalised reward`, or `normalised score` where the tasks have their own metrics."""
    first = results.estimates[0].entry
    own = first.labels.get("metrics") == "one"
    name = metric_in_sentence(study, first.key.metric) if own else Text.of("score")
    return "normalized " + name if first.labels.get("scores") == "normalized" else name


def every_sentence(view: View[Spec]) -> Iterator[Sentence]:
    for key, entry in view.entries.items():
        if key.statistic in HEADINGS:
            facts = estimate_facts(view, entry) | _summary(view, entry.entry)
            yield Sentence(key, view.say("estimate", **facts))
    for key, comparison in view.comparisons.items():
        if key.statistic == POOLED_EFFECT:
            yield Sentence(key, _pooled(view, comparison))
        else:
            facts = comparison_facts(view, comparison) | _summary(view, comparison.comparison)
            yield Sentence(key, view.say("comparison", **facts))
    for key, entry in view.entries.items():
        if key.statistic == IMPROVEMENT:
            facts = _of_pair(view, entry.entry, entry.detailed)
            yield Sentence(key, view.say("aggregate-improvement", **facts))


def _summary(view: View[Spec], result: Result) -> dict[str, object]:
    name = view.say(
        "aggregate-name",
        statistic=result.key.statistic,
        measure=measure(view.results, view.study),
        n_tasks=result.estimate.n_tasks,
        sampled=view.spec.task_set == "sampled",
    )
    return {"metric": name, "fixed_test_set": False}


def _of_pair(view: View[Spec], result: Result, number: Rounded | None) -> dict[str, object]:
    assert number is not None
    return {
        "system": system_label(view.study, result.key.system),
        "baseline": system_label(view.study, result.key.baseline),
        "value": digits(number.value),
        "interval": interval_text(number),
        "n_tasks": result.estimate.n_tasks,
        "sampled": "tasks" in result.estimate.varies,
    }


def _pooled(view: View[Spec], rounded: RoundedComparison) -> Text:
    comparison, prediction = rounded.comparison, rounded.extras.get("prediction")
    return view.say(
        "aggregate-pooled",
        **_of_pair(view, comparison, rounded.number),
        **comparison.labels,
        **{name: digits(rounded.extras[name].value) for name in ("tau2", "i2")},
        prediction=interval_text(prediction) if prediction else Text(),
        verdict=comparison.verdict,
        p=reported_p(view, rounded),
    )


T = TypeVar("T")
_Parts = tuple[tuple[Column, ...], tuple[RowGroup, ...]]

_G, _TAU2, _I2 = symbol("g"), symbol("τ²", r"\tau^2"), symbol("I²", "I^2")


def layout(view: View[Spec]) -> Table:
    scores = _having(view.entries, *HEADINGS)
    show = view.spec.show if scores else ("improvement", "effect")
    gaps = _having(view.comparisons, *HEADINGS) if "differences" in show else []
    wins = _having(view.entries, IMPROVEMENT) if "improvement" in show else []
    pooled = _having(view.comparisons, POOLED_EFFECT) if "effect" in show else []
    tall = bool(gaps or wins or pooled)
    columns, groups = _tall(view, scores, gaps, wins, pooled) if tall else _wide(view, scores)
    facts = {
        "measure": measure(view.results, view.study),
        "n_tasks": max(each.entry.estimate.n_tasks or 0 for each in view.results.estimates),
        "percent": any(each.entry.scale.unit != "plain" for each in scores),
        "baseline": system_label(view.study, view.spec.baseline) if tall else Text(),
    }
    legend = view.say(
        "note-aggregate",
        **facts,
        statistics={each.entry.key.statistic for each in scores},
        sampled=view.spec.task_set == "sampled",
        weighted=any(task.weight for task in view.study.tasks.values()),
        differences=bool(gaps),
        improvement=bool(wins),
        over=list(dict.fromkeys(each.comparison.labels["over"] for each in pooled)),
    )
    notes = (
        interval_note(view, [*scores, *gaps] or pooled or wins, _style(view)),
        legend,
        family_note(view) if gaps or pooled else Text(),
        bold_note(view, per="block" if tall else "column"),
    )
    caption = view.say("caption-aggregate", **facts)
    methods = ("iqm",) * bool(_having(view.entries, "iqm"))
    return Table(columns=columns, groups=groups, caption=caption, notes=notes, methods=methods)


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(every_sentence(view))


def _having(results: Mapping[Key, T], *statistics: str) -> list[T]:
    return [each for key, each in results.items() if key.statistic in statistics]


def _wide(view: View[Spec], scores: Sequence[RoundedEntry]) -> _Parts:
    by_system: dict[str | None, list[Cell]] = {}
    for each in scores:
        key = each.entry.key
        by_system.setdefault(key.system, [_name(view, key)]).append(_score(view, each))
    headings = (Column((heading,)) for heading in dict.fromkeys(map(_heading, scores)))
    rows = tuple(Row(tuple(own)) for own in by_system.values())
    return (Column((Text.of("System"),), "left"), *headings), (RowGroup(rows),)


def _tall(
    view: View[Spec],
    scores: Sequence[RoundedEntry],
    gaps: Sequence[RoundedComparison],
    wins: Sequence[RoundedEntry],
    pooled: Sequence[RoundedComparison],
) -> _Parts:
    against = {(c.comparison.key.system, c.comparison.key.statistic): c for c in gaps}
    blocks: dict[Text, list[tuple[Cell, ...]]] = {}
    for each in scores:
        key = each.entry.key
        row = (
            _name(view, key),
            _score(view, each),
            *_test(against.get((key.system, key.statistic))),
        )
        blocks.setdefault(_heading(each), []).append(row)
    for each in wins:
        row = (_name(view, each.entry.key), cells.entry_cell(each, "interval"), *_test(None))
        blocks.setdefault(Text.of("Probability of improvement"), []).append(row)
    blocks |= _pooled_blocks(view, pooled)
    columns = (
        Column((Text.of("System"),), "left"),
        Column((Text.of("Estimate"),)),
        Column((Text.of(f"Difference [{view.level} CI]"),)),
        Column((Text.of("Adj. " if adjustment(view) else "", symbol("p")),)),
    )
    width = len(columns) if gaps or pooled else 2
    groups = (
        RowGroup(tuple(Row(row[:width]) for row in rows), label) for label, rows in blocks.items()
    )
    return columns[:width], tuple(groups)


def _pooled_blocks(
    view: View[Spec], pooled: Sequence[RoundedComparison]
) -> Iterator[tuple[Text, list[tuple[Cell, ...]]]]:
    def spread(each: RoundedComparison) -> Cell:
        tau2, i2 = (digits(each.extras[name].value) for name in ("tau2", "i2"))
        return cells.text_cell(Text.of(_TAU2, " = ", tau2, ", ", _I2, " = ", i2, "%"))

    def prediction(each: RoundedComparison) -> tuple[Cell, ...]:
        key, limits = each.comparison.key, interval_text(each.extras["prediction"])
        return _name(view, key), Cell(), Cell(text=limits, key=key, part="prediction"), Cell()

    if pooled:
        rows: list[tuple[Cell, ...]] = [
            (_name(view, c.comparison.key), spread(c), *_test(c)) for c in pooled
        ]
        yield Text.of("Pooled effect ", _G), rows
    if rows := [prediction(each) for each in pooled if "prediction" in each.extras]:
        yield Text.of("Prediction interval for a new task's ", _G), rows


def _heading(rounded: RoundedEntry) -> Text:
    falls = rounded.entry.labels["better"] == "lower"
    return Text.of(HEADINGS[rounded.entry.key.statistic], arrow(False) if falls else "")


def _name(view: View[Spec], key: Key) -> Cell:
    return cells.text_cell(system_label(view.study, key.system))


def _style(view: View[Spec]) -> Style:
    """A summary over tasks has no SD over seeds."""
    return "interval" if view.results.style == "sd" else view.results.style


def _score(view: View[Spec], rounded: RoundedEntry) -> Cell:
    if view.results.style == "sd":
        rounded = replace(rounded, number=rounded.detailed)
    return cells.entry_cell(rounded, _style(view))


def _test(rounded: RoundedComparison | None) -> tuple[Cell, Cell]:
    if rounded is None:
        return Cell(), Cell()
    p = cells.p_cell(rounded.p_adjusted or rounded.p, rounded.comparison.key)
    return cells.difference_cell(rounded), p
