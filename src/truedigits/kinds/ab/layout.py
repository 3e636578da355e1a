"""A row for each arm under each metric, with its lift and the decision."""

from __future__ import annotations

from dataclasses import replace

from truedigits.formats.numbers import interval_text, p_text, value_text
from truedigits.kinds.ab.spec import Spec
from truedigits.layout import cells
from truedigits.layout.grid import by_block, number_column, text_column
from truedigits.layout.labels import (
    comma_list,
    levels_label,
    metric_heading,
    metric_in_sentence,
    setting_label,
)
from truedigits.layout.view import View
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedComparison, RoundedEntry
from truedigits.model.table import Cell, Row, RowGroup, Table
from truedigits.model.text import Method, Sentence, Text, Words, symbol
from truedigits.prose.notes import family_note, interval_note
from truedigits.prose.sentences import p_heading, reported_p

_WORDS = {"too-small": "too small", "keep-collecting": "keep collecting"}

METHODS = {
    "sample-ratio": Method(
        "chi-square test of the arms' sizes", ("each unit was assigned to its arm independently",)
    ),
}


def layout(view: View[Spec]) -> Table:
    arms = [each for key, each in view.entries.items() if key.system is not None]
    groups = (
        RowGroup(tuple(_row(view, arm) for arm in block), _heading(view, key))
        for key, block in by_block(arms).items()
    )
    headings: tuple[Words, ...] = (
        symbol("n"),
        "Mean",
        "Difference",
        "Lift (%)",
        p_heading(view),
        "MDE",
    )
    control, comparisons = view.system_label(view.spec.baseline), view.results.comparisons
    lifts = (each.comparison.effects.get("lift") for each in comparisons)
    return Table(
        columns=(
            text_column("Arm"),
            *map(number_column, headings),
            text_column("Decision"),
        ),
        groups=tuple(groups),
        caption=view.say("caption-ab", baseline=control),
        notes=(
            interval_note(view, (*arms, *comparisons)),
            view.say(
                "note-ab",
                baseline=control,
                alpha=view.alpha,
                power=view.power,
                points=any(each.comparison.scale.unit == "points" for each in comparisons),
                decisions={each.comparison.labels["decision"] for each in comparisons},
            ),
            family_note(view),
            *(each.text for each in _checks(view) if _is_noted(view, each.key)),
        ),
        methods=("fieller",) * any(lift and lift.estimate.method == "fieller" for lift in lifts),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return (*(_of_arm(view, each) for each in view.results.comparisons), *_checks(view))


def _row(view: View[Spec], arm: RoundedEntry) -> Row:
    key = arm.entry.key
    own = (
        cells.text_cell(levels_label(view.study, key.compared)),
        cells.count_cell(_size(arm), key),
        cells.entry_cell(arm),
    )
    against = replace(key, against=view.levels_of(view.spec.baseline))
    if (rounded := view.comparisons.get(against)) is None:
        return Row((*own, *(Cell(),) * 5))
    decision, more = rounded.comparison.labels["decision"], _more(rounded)
    words = f"need {more} more" if more else _WORDS.get(decision, decision)
    return Row(
        (
            *own,
            cells.difference_cell(rounded),
            _lift(rounded),
            cells.p_cell(rounded.p_adjusted, against),
            cells.detectable_cell(rounded.comparison, rounded.extras.get("mde")),
            Cell(text=Text.of(words), key=against),
        )
    )


def _size(arm: RoundedEntry | None) -> int | None:
    own = arm.entry.estimate if arm else None
    return own.n_clusters or own.n_items or own.n_seeds if own else None


def _lift(rounded: RoundedComparison) -> Cell:
    """A lift over a control that may be 0 has no limits, and then its value means nothing."""
    key, lift = rounded.comparison.key, rounded.effects.get("lift")
    if lift and lift.low is None:
        return Cell(text=Text.of("unbounded"), key=key, part="lift")
    return cells.number_cell(lift, key, "lift", signed=True)


def _more(rounded: RoundedComparison) -> str | None:
    more = rounded.extras.get("n_more_needed")
    return f"{int(more.value):,}" if more else None


def _heading(view: View[Spec], key: Key) -> Text:
    study = view.study
    metric = metric_heading(study, key.metric, with_arrow=True)
    sesoi = next((c.sesoi for k, c in view.comparisons.items() if k.metric == key.metric), None)
    names = comma_list(setting_label(study, key.setting), metric)
    return names + (f", threshold {sesoi}" if sesoi else "")


def _checks(view: View[Spec]) -> list[Sentence]:
    return [
        Sentence(
            key,
            view.say(
                "ab-sample-ratio",
                task=setting_label(view.study, key.setting),
                planned=bool(view.spec.allocation),
                failed=each.entry.labels["check"] == "failed",
                p=p_text(each.p),
            ),
        )
        for key, each in view.entries.items()
        if key.statistic == "sample_ratio" and each.p
    ]


def _is_noted(view: View[Spec], check: Key) -> bool:
    """A short note tells only of a check that failed."""
    return view.study.rules.notes == "full" or view.entries[check].entry.labels["check"] == "failed"


def _of_arm(view: View[Spec], rounded: RoundedComparison) -> Sentence:
    comparison, number, lift = rounded.comparison, rounded.number, rounded.effects.get("lift")
    key = comparison.key
    sizes = [_size(view.side(key, arm)) or 0 for arm in (key.compared, key.against)]
    text = view.say(
        "ab",
        system=levels_label(view.study, key.compared),
        baseline=levels_label(view.study, key.against),
        metric=metric_in_sentence(view.study, key.metric),
        task=setting_label(view.study, key.setting),
        value=value_text(number, signed=True),
        interval=interval_text(number),
        points=comparison.scale.unit == "points",
        lift=value_text(lift, signed=True),
        lift_interval=interval_text(lift),
        p=reported_p(view, rounded),
        decision=comparison.labels["decision"],
        sesoi=Text.of(rounded.sesoi or ""),
        more=_more(rounded),
        n=f"{sum(sizes):,}" if all(sizes) else None,
    )
    return Sentence(key, text)
