"""A row for each group under each rate, with its gap to the reference group."""

from __future__ import annotations

from dataclasses import replace

from truedigits.config.study import Study
from truedigits.formats.numbers import digits, interval_text, number_text, symbol
from truedigits.kinds.fairness.spec import CALIBRATION, RATES, Spec
from truedigits.layout import cells
from truedigits.layout.labels import (
    metric_in_sentence,
    metric_label,
    series,
    system_label,
    task_label,
)
from truedigits.layout.view import View
from truedigits.model.keys import NO_LEVELS, Key, Levels
from truedigits.model.rounded import RoundedComparison, RoundedEntry
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.notes import family_note
from truedigits.prose.sentences import adjustment, effect_name, reported_p


def layout(view: View[Spec]) -> Table:
    gaps, reference = view.results.comparisons, _reference(view)
    blocks: dict[Key, list[Row]] = {}
    for key, each in view.entries.items():
        blocks.setdefault(replace(key, group=None), []).append(_row(view, each))
    sesois = {
        replace(k, group=None, against=NO_LEVELS): c.sesoi for k, c in view.comparisons.items()
    }
    p = Text.of("Adj. " if adjustment(view) else "", symbol("p"))
    headings = (symbol("n"), "Rate (%)", "Gap", "Standardized", p)
    system = system_label(view.study, view.systems[0]) if len(view.systems) == 1 else Text()
    return Table(
        columns=(
            Column((Text.of("Group"),), "left"),
            *(Column((Text.of(heading),)) for heading in headings),
            Column((Text.of("Assessment"),), "left"),
        ),
        groups=tuple(
            RowGroup(tuple(rows), _heading(view, key, sesois[key])) for key, rows in blocks.items()
        ),
        caption=view.say("caption-fairness", system=system, reference=Text.of(reference)),
        notes=(_note(view), family_note(view)),
        methods=("combined-wilson",) * any("h" in each.effects for each in gaps),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(_of_gap(view, each) for each in view.results.comparisons)


def rate_label(study: Study, name: str | None, *, in_sentence: bool = False) -> Text:
    """The config's own name for it, or else ours."""
    declared = study.metric(name or "")
    if declared.label or declared.latex:
        return (metric_in_sentence if in_sentence else metric_label)(study, name)
    label = RATES[name or ""].label
    return Text.of(label.lower() if in_sentence else label)


def _reference(view: View[Spec]) -> str:
    return view.results.comparisons[0].comparison.key.baseline or ""


def _row(view: View[Spec], rate: RoundedEntry) -> Row:
    key = rate.entry.key
    own = (
        cells.text_cell(key.group or ""),
        cells.count_cell(rate.entry.estimate.n_items, key),
        cells.entry_cell(rate, view.results.style),
    )
    against = replace(key, against=Levels.of(group=_reference(view)))
    if (gap := view.comparisons.get(against)) is None:
        return Row((*own, Cell(), Cell(), Cell(), cells.text_cell("reference")))
    effect = next(iter(gap.comparison.effects), "")
    return Row(
        (
            *own,
            cells.difference_cell(gap),
            cells.number_cell(gap.effects.get(effect), against, effect, signed=True),
            cells.p_cell(gap.p_adjusted, against),
            Cell(text=Text.of(gap.comparison.labels["assessment"]), key=against),
        )
    )


def _heading(view: View[Spec], key: Key, sesoi: str | None) -> Text:
    names = [
        system_label(view.study, key.system) if len(view.systems) > 1 else Text(),
        task_label(view.study, key.task),
        rate_label(view.study, key.metric),
    ]
    return Text.join(", ", filter(None, names)) + (f" (tolerance {sesoi})" if sesoi else "")


def _note(view: View[Spec]) -> Text:
    results = view.results
    estimates = [each.entry.estimate for each in results.estimates]
    estimates += [each.comparison.estimate for each in results.comparisons]
    uncertain = [each for each in estimates if each.ci]
    threshold = view.spec.threshold
    return view.say(
        "note-fairness",
        reference=Text.of(_reference(view)),
        threshold=None if threshold is None else digits(f"{threshold:.12g}"),
        alpha=view.alpha,
        pm=results.style == "pm",
        varies=series(dict.fromkeys(source for each in uncertain for source in each.varies)),
        methods=series(dict.fromkeys(view.method(each.method).name for each in uncertain)),
        rates=any(metric != CALIBRATION for metric in view.metrics),
        expected={each.entry.labels.get("expected") for each in results.estimates} - {None},
        assessments={each.comparison.labels["assessment"] for each in results.comparisons},
        undefined=any(each.value is None for each in estimates),
    )


def _of_gap(view: View[Spec], rounded: RoundedComparison) -> Sentence:
    gap, key, number = rounded.comparison, rounded.comparison.key, rounded.number
    own, other = (
        view.entries[replace(key, against=NO_LEVELS, group=group)].detailed
        for group in (key.group, key.baseline)
    )
    effects = (
        Text.of(symbol("h") if name == "h" else effect_name(name), " = ", number_text(size))
        for name, size in rounded.effects.items()
    )
    text = view.say(
        "fairness",
        system=system_label(view.study, key.system),
        task=task_label(view.study, key.task),
        metric=rate_label(view.study, key.metric, in_sentence=True),
        group=Text.of(key.group or ""),
        reference=Text.of(key.baseline or ""),
        rate=digits(own.value) if own else Text(),
        reference_rate=digits(other.value) if other else Text(),
        unit=" points" if key.metric == CALIBRATION else "%",
        value=digits(number.value, signed=True) if number else Text(),
        interval=interval_text(number) if number else Text(),
        reason=gap.estimate.reason,
        effect=Text.of(*effects),
        p=reported_p(view, rounded),
        resolved=gap.verdict != "unresolved",
        assessment=gap.labels["assessment"],
        sesoi=Text.of(rounded.sesoi or ""),
    )
    return Sentence(key, text)
