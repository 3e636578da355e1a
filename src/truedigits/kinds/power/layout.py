"""A power report on the page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from truedigits.errors import count
from truedigits.formats.numbers import digits
from truedigits.kinds.power.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.blocks import by_measure, heading, in_sentence, with_statistic
from truedigits.layout.view import View
from truedigits.model.findings import Entry
from truedigits.model.rounded import RoundedEntry
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text

Field = tuple[Column, Callable[[Entry], Cell]]


def layout(view: View[Spec]) -> Table:
    blocks = by_measure(with_statistic(view, "mde"))
    grouped = any(len(block) > 1 for block in blocks.values())
    fields = list(_fields(view, grouped))

    def rows(block: list[RoundedEntry]) -> tuple[Row, ...]:
        return tuple(Row(tuple(cell(each.entry) for _, cell in fields)) for each in block)

    groups = [
        RowGroup(rows(block), heading(view, key) if len(blocks) > 1 else Text())
        for key, block in blocks.items()
    ]
    return Table(
        columns=tuple(column for column, _ in fields),
        groups=tuple(groups) if grouped else (RowGroup(rows(with_statistic(view, "mde"))),),
        caption=view.say(
            "caption-power",
            subject=in_sentence(view, next(iter(blocks))) if len(blocks) == 1 else None,
            metric=labels.metric_in_sentence(view.study, view.metrics[0])
            if len(view.metrics) == 1
            else None,
        ),
        notes=(_note(view, grouped),),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(each.entry.key, view.say("power", **_facts(view, each.entry)))
        for each in with_statistic(view, "mde")
    )


def _fields(view: View[Spec], grouped: bool) -> Iterator[Field]:
    def column(*header: str) -> Column:
        return Column(tuple(map(Text.of, header)))

    def of(statistic: str) -> Callable[[Entry], Cell]:
        return lambda entry: _cell(view, entry, statistic)

    def name(entry: Entry) -> Cell:
        system = labels.system_label(view.study, entry.key.system) or "Noisiest pair"
        return cells.text_cell(system if grouped else heading(view, entry.key))

    stub = "System" if grouped else "Task" if view.tasks else "Metric"
    yield Column((Text.of(stub),), "left"), name
    yield column("This study", "Seeds"), lambda e: cells.count_cell(e.estimate.n_seeds, e.key)
    if any(each.entry.estimate.n_items for each in view.results.estimates):
        yield column("This study", "Items"), lambda e: cells.count_cell(e.estimate.n_items, e.key)
    yield column("This study", "Detectable"), of("mde")
    if with_statistic(view, "power"):
        yield column("This study", "Power"), of("power")
    for noun in ("seeds", "items"):
        if with_statistic(view, f"n_{noun}_needed"):
            yield column("Needed", noun.capitalize()), of(f"n_{noun}_needed")
    if with_statistic(view, "times_both_needed"):
        yield column("Needed", "Both (×)"), of("times_both_needed")
    if _shows_limit(view):
        limit = Column((Text.of("Limited by"),), "left")
        yield limit, lambda entry: cells.text_cell(entry.labels["limited_by"])


def _shows_limit(view: View[Spec]) -> bool:
    """With a sesoi, the numbers that are needed say it better."""
    both_vary = any(len(each.entry.estimate.varies) > 1 for each in view.results.estimates)
    return both_vary and not with_statistic(view, "power")


def _cell(view: View[Spec], entry: Entry, statistic: str) -> Cell:
    key = replace(entry.key, statistic=statistic)
    if (found := view.entries.get(key)) is None:
        return Cell()
    if found.entry.scale.unit == "count" and (n := found.entry.estimate.value) is not None:
        return replace(cells.count_cell(int(n), key), part=None)
    return cells.number_cell(found.number, key)


def _digits(view: View[Spec], entry: Entry, statistic: str) -> Text:
    number = _cell(view, entry, statistic).number
    return digits(number.value) if number else Text()


def _note(view: View[Spec], grouped: bool) -> Text:
    entries = [each.entry for each in with_statistic(view, "mde")]
    named = [entry for entry in entries if entry.key.system]
    needs = [e for name in ("n_seeds_needed", "n_items_needed") for e in with_statistic(view, name)]
    return view.say(
        "note-power",
        power=view.power,
        alpha=view.alpha,
        baseline=labels.system_label(view.study, view.spec.baseline if named else None),
        system=None
        if grouped
        else labels.series(dict.fromkeys(_side(view, e, "of") for e in named)),
        noisiest=any(not e.key.system and e.labels["of"] != e.labels["against"] for e in entries),
        points=any(view.study.metric(metric).percent for metric in view.metrics),
        sesois=[
            (labels.metric_in_sentence(view.study, metric), f"{sesoi:g}")
            for metric in view.metrics
            if (sesoi := view.study.metric(metric).sesoi)
        ],
        unreachable=any(each.number is None for each in needs),
        both=bool(with_statistic(view, "times_both_needed")),
        limited=_shows_limit(view),
        fixed_test_set=any(entry.estimate.varies == ("seeds",) for entry in entries),
        one_run=any(entry.estimate.n_seeds == 1 for entry in entries),
    )


def _facts(view: View[Spec], entry: Entry) -> dict[str, object]:
    estimate, metric = entry.estimate, view.study.metric(entry.key.metric or "")
    sizes = [count(estimate.n_seeds or 1, "seed" if "seeds" in estimate.varies else "run")]
    if estimate.n_items and estimate.varies != ("seeds",):
        sizes.append(count(estimate.n_items, "item"))
    power = view.entries.get(replace(entry.key, statistic="power"))
    return {
        "subject": in_sentence(view, entry.key),
        "system": labels.system_label(view.study, entry.key.system),
        "baseline": _side(view, entry, "against"),
        "sizes": labels.series(sizes),
        "fixed_test_set": estimate.varies == ("seeds",),
        "target": view.power,
        "points": metric.percent,
        "sesoi": metric.sesoi and f"{metric.sesoi:g}",
        "enough": power and (power.entry.estimate.value or 0) >= view.study.rules.power,
        **{
            name: _digits(view, entry, name)
            for name in ("mde", "power", "n_seeds_needed", "n_items_needed", "times_both_needed")
        },
    }


def _side(view: View[Spec], entry: Entry, side: str) -> Text:
    return labels.system_label(view.study, entry.labels[side])
