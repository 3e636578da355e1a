"""A row for each system, best first, with its record against one of them."""

from __future__ import annotations

from truedigits.formats.numbers import digits, interval_text, p_text, symbol
from truedigits.kinds.ranks.spec import Spec
from truedigits.layout import cells
from truedigits.layout.labels import metric_in_sentence, system_label
from truedigits.layout.view import View
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedComparison, RoundedEntry
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text, Words
from truedigits.prose.notes import bold_note, family_note, interval_note
from truedigits.prose.sentences import adjustment, reported_p

_RECORD = ("wins", "ties", "losses")


def layout(view: View[Spec]) -> Table:
    ranked, first = _ranked(view), view.results.comparisons[0].comparison
    rival = system_label(view.study, first.key.baseline)
    against = {k.system: c for k, c in view.comparisons.items() if k.baseline == first.key.baseline}
    nemenyi = first.estimate.method == "nemenyi"
    headings: list[Words] = [
        *(name.capitalize() for name in _RECORD),
        f"{'Rank gap' if nemenyi else 'Difference'} [{view.level} CI]",
        Text.of("Adj. " if nemenyi or adjustment(view) else "", symbol("p")),
    ]
    rows = (
        Row(
            (
                cells.text_cell(system_label(view.study, each.entry.key.system)),
                cells.entry_cell(each, view.results.style),
                *_record(against.get(each.entry.key.system)),
            )
        )
        for each in ranked
    )
    facts = _omnibus(view)
    legend = {
        "baseline": rival,
        "nemenyi": nemenyi,
        "points": first.scale.unit == "points",
        "no_interval": any(each.comparison.estimate.ci is None for each in against.values()),
    }
    return Table(
        columns=(
            Column((Text.of("System"),), "left"),
            Column((Text.of("Mean rank"),)),
            *(Column(("Against " + rival, Text.of(heading))) for heading in headings),
        ),
        groups=(RowGroup(tuple(rows)),),
        caption=view.say("caption-ranks", **facts),
        notes=(
            interval_note(view, ranked),
            view.say("ranks-omnibus", **facts),
            view.say("note-ranks", **facts, **legend),
            family_note(view),
            bold_note(view),
        ),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    facts = _omnibus(view)
    return (
        Sentence(_key(view, "friedman"), view.say("ranks-omnibus", **facts)),
        *(_of_system(view, each, facts) for each in _ranked(view)),
        *(_of_pair(view, each, facts) for each in view.results.comparisons),
    )


def _ranked(view: View[Spec]) -> list[RoundedEntry]:
    return [each for key, each in view.entries.items() if key.statistic == "mean_rank"]


def _key(view: View[Spec], statistic: str) -> Key:
    return Key.of(metric=view.spec.metrics[0], statistic=statistic)


def _record(rounded: RoundedComparison | None) -> tuple[Cell, ...]:
    if rounded is None:
        return (Cell(),) * (len(_RECORD) + 2)
    key = rounded.comparison.key
    return (
        *(cells.number_cell(rounded.extras[name], key, name) for name in _RECORD),
        cells.difference_cell(rounded),
        cells.p_cell(rounded.p_adjusted, key),
    )


def _omnibus(view: View[Spec]) -> dict[str, object]:
    chi2, f, critical = (
        view.entries[_key(view, name)]
        for name in ("friedman", "iman_davenport", "critical_difference")
    )
    n_tasks, df = chi2.entry.estimate.n_tasks or 0, len(view.systems) - 1
    values = {"chi2": chi2.number, "f": f.number, "critical_difference": critical.number}
    mixed = len(view.spec.metrics_in_use(view.study)) > 1
    return {
        "metric": Text() if mixed else metric_in_sentence(view.study, view.spec.metrics[0]),
        "n_systems": df + 1,
        "n_tasks": f"{n_tasks:,}",
        "df": df,
        "df_error": df * (n_tasks - 1),
        **{name: digits(number.value) if number else Text() for name, number in values.items()},
        "w": digits(chi2.extras["kendalls_w"].value),
        "chi2_p": p_text(chi2.p) if chi2.p else Text(),
        "f_p": p_text(f.p) if f.p else Text(),
    }


def _of_system(view: View[Spec], rounded: RoundedEntry, facts: dict[str, object]) -> Sentence:
    key, number = rounded.entry.key, rounded.detailed
    assert number is not None
    own = {"value": digits(number.value), "interval": interval_text(number)}
    system = system_label(view.study, key.system)
    return Sentence(key, view.say("ranks-system", **facts, **own, system=system))


def _of_pair(view: View[Spec], rounded: RoundedComparison, facts: dict[str, object]) -> Sentence:
    comparison, number = rounded.comparison, rounded.number
    assert number is not None and rounded.p_adjusted is not None
    nemenyi = comparison.estimate.method == "nemenyi"
    own = {
        "system": system_label(view.study, comparison.key.system),
        "baseline": system_label(view.study, comparison.key.baseline),
        **{name: rounded.extras[name].value for name in _RECORD},
        "nemenyi": nemenyi,
        "value": digits(number.value, signed=True),
        "points": comparison.scale.unit == "points",
        "interval": interval_text(number),
        "p": p_text(rounded.p_adjusted) if nemenyi else reported_p(view, rounded),
        "verdict": comparison.verdict,
    }
    return Sentence(comparison.key, view.say("ranks-pair", **facts, **own))
