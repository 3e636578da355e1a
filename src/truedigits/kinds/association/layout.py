"""An association on the page: a row for each measure of it, by setting and system."""

from __future__ import annotations

from itertools import groupby

from truedigits.errors import count
from truedigits.formats.numbers import digits, interval_text, p_text
from truedigits.kinds.association.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.grid import number_column, text_column
from truedigits.layout.view import View
from truedigits.model.findings import Entry
from truedigits.model.keys import Key, Levels
from truedigits.model.rounded import RoundedEntry
from truedigits.model.table import Cell, Row, RowGroup, Table
from truedigits.model.text import Method, Sentence, Text, symbol
from truedigits.prose.methods import FISHER_Z, NONCENTRAL_F, STEIGER, article

_NAMES = {
    "cramers_v": Text.of("Cramér's ", symbol("V")),
    "r": Text.of("Pearson's ", symbol("r")),
    "r2": symbol("r²"),
    "eta2": labels.ETA2,
    "omega2": labels.OMEGA2,
}

_INDEPENDENT = ("the units counted in a table of frequencies are an independent sample",)
_WOOLF = article(
    "woolf1955",
    "Woolf, Barnet",
    "On Estimating the Relation between Blood Group and Disease",
    "Annals of Human Genetics",
    "1955 19 251-253",
)

METHODS = {
    "fisher-z": FISHER_Z,
    "noncentral-chi2": Method("noncentral chi-square interval", _INDEPENDENT, (STEIGER,)),
    "noncentral-f": NONCENTRAL_F,
    "woolf": Method("Woolf's interval", _INDEPENDENT, (_WOOLF,)),
    "woolf-haldane": Method("Woolf's interval with 0.5 added", _INDEPENDENT, (_WOOLF,)),
}


def layout(view: View[Spec]) -> Table:
    results = view.results.estimates
    blocks = [list(block) for _, block in groupby(results, lambda each: _block(each.entry.key))]
    stub = len(blocks) > 1
    heading = (
        "System" if len(view.settings) < 2 else view.block_stub + ", system" * bool(view.systems)
    )
    words = [*[heading] * stub, "Measure"]
    numbers = [Text.of(f"Estimate [{view.level} CI]"), symbol("n"), symbol("p")]
    rows = [
        Row(
            (*[cells.text_cell(Text() if i else _where(view, each))] * stub, *_cells(view, each, i))
        )
        for block in blocks
        for i, each in enumerate(block)
    ]
    return Table(
        columns=(*map(text_column, words), *map(number_column, numbers)),
        groups=(RowGroup(tuple(rows)),),
        caption=view.say(
            "caption-association",
            task=labels.setting_label(view.study, *view.settings)
            if len(view.settings) == 1
            else None,
            **_fields(view),
        ),
        notes=(_note(view, [each.entry for each in results], len(blocks)),),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(
            key,
            view.say(
                "association",
                **_fields(view),
                task=labels.setting_label(view.study, key.setting),
                system=labels.levels_label(view.study, key.compared),
                measure=_NAMES.get(key.statistic),
                value=digits(each.detailed.value),
                interval=interval_text(each.detailed),
                units=count(_n(each.entry), each.entry.labels["over"].removesuffix("s")),
                p=p_text(each.p),
                resolved=(each.entry.estimate.p or 0) < view.study.rules.alpha,
                group=_level(view, key.group),
                reference=_level(view, each.entry.labels.get("reference")),
                positive=Text.of(each.entry.labels.get("positive", "")),
            ),
        )
        for key, each in view.entries.items()
        if each.detailed and key.statistic not in ("r2", "omega2")
    )


def _cells(view: View[Spec], each: RoundedEntry, place: int) -> tuple[Cell, ...]:
    entry, key = each.entry, each.entry.key
    name = _NAMES.get(key.statistic) or Text.of(
        "Odds ratio, ", _level(view, key.group), " to ", _level(view, entry.labels["reference"])
    )
    test = (
        (Cell(), Cell()) if place else (cells.count_cell(_n(entry), key), cells.p_cell(each.p, key))
    )
    return cells.text_cell(name), cells.number_cell(each.detailed, key), *test


def _note(view: View[Spec], entries: list[Entry], blocks: int) -> Text:
    def outcomes(label: str) -> list[str]:
        return list(dict.fromkeys(each.labels[label] for each in entries if label in each.labels))

    methods = dict.fromkeys(each.estimate.method for each in entries if each.estimate.ci)
    coded = next((each.labels for each in entries if "coded" in each.labels), None)
    return view.say(
        "note-association",
        over=labels.series(outcomes("over"), "or"),
        methods=Text.join("; ", (view.method(method).name for method in methods)),
        exact="fisher-exact" in outcomes("test"),
        positive=labels.series(outcomes("positive"), "or"),
        coding=coded and [Text.of(coded[name]) for name in ("coded", "coded_1", "coded_0")],
        several=blocks > 1,
        **_fields(view),
    )


def _fields(view: View[Spec]) -> dict[str, Text]:
    return {axis: labels.metric_in_sentence(view.study, getattr(view.spec, axis)) for axis in "xy"}


def _level(view: View[Spec], name: str | None) -> Text:
    return view.study.label(view.spec.x, name or "")


def _block(key: Key) -> tuple[Levels, Levels]:
    return key.setting, key.compared


def _where(view: View[Spec], each: RoundedEntry) -> Text:
    key = each.entry.key
    setting = labels.setting_label(view.study, key.setting) if len(view.settings) > 1 else ""
    return labels.comma_list(setting, labels.levels_label(view.study, key.compared))


def _n(entry: Entry) -> int:
    return int(entry.extras["n"].estimate.value or 0)
