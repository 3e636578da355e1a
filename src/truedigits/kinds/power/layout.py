"""A power report on the page: what each setting can detect, and what more it would take."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from truedigits.errors import count
from truedigits.formats.numbers import value_text
from truedigits.kinds.power.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.grid import ColumnOf, by_block, number_column, rows_of, text_column
from truedigits.layout.view import View
from truedigits.model.findings import Entry
from truedigits.model.table import Cell, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.model.variance import ITEMS, SOURCES, axes


def layout(view: View[Spec]) -> Table:
    blocks = by_block(view.with_statistic("mde"))
    entries = [each.entry for each in view.with_statistic("mde")]
    by_system = any(len(block) > 1 for block in blocks.values())
    columns = list(_columns(view, by_system))
    groups = [
        RowGroup(
            rows_of((each.entry for each in block), columns),
            view.block_heading(key) if len(blocks) > 1 else Text(),
        )
        for key, block in blocks.items()
    ]
    return Table(
        columns=tuple(column for column, _ in columns),
        groups=tuple(groups) if by_system else (RowGroup(rows_of(entries, columns)),),
        caption=view.say(
            "caption-power",
            subject=view.block_in_sentence(next(iter(blocks))) if len(blocks) == 1 else None,
            metric=labels.metric_in_sentence(view.study, view.metrics[0])
            if len(view.metrics) == 1
            else None,
        ),
        notes=(_note(view, by_system),),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(each.entry.key, view.say("power", **_facts(view, each.entry)))
        for each in view.with_statistic("mde")
    )


def _columns(view: View[Spec], by_system: bool) -> Iterator[ColumnOf[Entry]]:
    def of(statistic: str) -> Callable[[Entry], Cell]:
        return lambda entry: _cell(view, entry, statistic)

    def name(entry: Entry) -> Cell:
        system = labels.levels_label(view.study, entry.key.compared) or "Noisiest pair"
        return cells.text_cell(system if by_system else view.block_heading(entry.key))

    stub = "System" if by_system else view.block_stub
    runs, items = view.run_source.plural.capitalize(), ITEMS.plural.capitalize()
    yield text_column(stub), name
    yield number_column("This study", runs), lambda e: cells.count_cell(e.estimate.n_seeds, e.key)
    if any(each.entry.estimate.n_items for each in view.results.estimates):
        yield (
            number_column("This study", items),
            lambda e: cells.count_cell(e.estimate.n_items, e.key),
        )
    yield number_column("This study", "Detectable"), of("mde")
    if view.with_statistic("power"):
        yield number_column("This study", "Power"), of("power")
    needs = {"n_seeds_needed": runs, "n_items_needed": items, "times_both_needed": "Both (×)"}
    for statistic, heading in needs.items():
        if any(each.number for each in view.with_statistic(statistic)):
            yield number_column("Needed", heading), of(statistic)
    if _shows_limit(view):
        yield text_column("Limited by"), lambda entry: cells.text_cell(entry.labels["limited_by"])


def _shows_limit(view: View[Spec]) -> bool:
    """With a sesoi, the numbers that are needed say it better."""
    both_vary = any(len(each.entry.estimate.varies) > 1 for each in view.results.estimates)
    return both_vary and not view.with_statistic("power")


def _cell(view: View[Spec], entry: Entry, statistic: str) -> Cell:
    key = replace(entry.key, statistic=statistic)
    if (found := view.entries.get(key)) is None:
        return Cell()
    if statistic == "mde":
        return cells.detectable_cell(found.entry, found.number, None)
    if found.entry.scale.unit == "count" and (n := found.entry.estimate.value) is not None:
        return replace(cells.count_cell(int(n), key), part=None)
    return cells.number_cell(found.number, key)


def _note(view: View[Spec], by_system: bool) -> Text:
    entries = [each.entry for each in view.with_statistic("mde")]
    named = [entry for entry in entries if entry.key.system]
    sources = {"n_seeds_needed": view.run_source, "n_items_needed": ITEMS}
    reached = {
        source.plural: [each.number is not None for each in own]
        for statistic, source in sources.items()
        if (own := view.with_statistic(statistic))
    }
    return view.say(
        "note-power",
        power=view.power,
        alpha=view.alpha,
        baseline=view.system_label(view.spec.baseline if named else None),
        system=None
        if by_system
        else labels.series(dict.fromkeys(_side(view, e, "of") for e in named)),
        noisiest=any(not e.key.system and e.labels["of"] != e.labels["against"] for e in entries),
        points=any(view.study.metric(metric).percent for metric in view.metrics),
        sesois=[
            (labels.metric_in_sentence(view.study, metric), f"{sesoi:g}")
            for metric in view.metrics
            if (sesoi := view.study.metric(metric).sesoi)
        ],
        detects_nothing=any(entry.detects_nothing for entry in entries),
        unreachable=any(any(own) and not all(own) for own in reached.values()),
        futile=labels.series((name for name, own in reached.items() if not any(own)), "or"),
        both=bool(view.with_statistic("times_both_needed")),
        limited=_shows_limit(view),
        fixed_test_set=any(axes(entry.estimate.varies) == ("runs",) for entry in entries),
        one_run=any(
            entry.estimate.n_seeds == 1 and "runs" not in axes(entry.estimate.varies)
            for entry in entries
        ),
    )


def _facts(view: View[Spec], entry: Entry) -> dict[str, object]:
    estimate, metric = entry.estimate, view.study.metric(entry.key.metric or "")
    n_runs, varying = estimate.n_seeds or 1, axes(estimate.varies)
    repeated = {"runs", "splits"} & {*varying}
    sizes = [SOURCES[estimate.replicate].count(n_runs) if repeated else count(n_runs, "run")]
    if estimate.n_items and "items" in varying:
        sizes.append(ITEMS.count(estimate.n_items))
    power = view.entries.get(replace(entry.key, statistic="power"))
    return {
        "subject": view.block_in_sentence(entry.key),
        "system": labels.levels_label(view.study, entry.key.compared),
        "baseline": _side(view, entry, "against"),
        "sizes": labels.series(sizes),
        "fixed_test_set": varying == ("runs",),
        "target": view.power,
        "detects_nothing": entry.detects_nothing,
        "mde": value_text(view.entries[entry.key].number),
        "points": metric.percent,
        "sesoi": metric.sesoi and f"{metric.sesoi:g}",
        "enough": power and (power.entry.estimate.value or 0) >= view.study.rules.power,
        **{
            name: value_text(_cell(view, entry, name).number)
            for name in ("power", "n_seeds_needed", "n_items_needed", "times_both_needed")
        },
    }


def _side(view: View[Spec], entry: Entry, side: str) -> Text:
    return view.system_label(entry.labels[side])
