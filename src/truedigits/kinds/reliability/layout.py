"""A reliability report on the page: the whole test, then the test without its weak items."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from truedigits.errors import count
from truedigits.formats.numbers import digits, interval_text, symbol
from truedigits.kinds.reliability.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.blocks import by_measure, heading, in_sentence
from truedigits.layout.view import View
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedEntry
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.sentences import effect_name

_ALPHA = symbol("α", r"\alpha")


@dataclass(frozen=True)
class Report:
    """The results of one task and metric."""

    alpha: RoundedEntry
    trimmed_alpha: RoundedEntry | None
    gap: RoundedEntry | None
    trimmed_gap: RoundedEntry | None
    weakest: list[RoundedEntry]

    @property
    def key(self) -> Key:
        return self.alpha.entry.key

    def n(self, what: str) -> int:
        return int(self.alpha.entry.extras[f"n_{what}"].estimate.value or 0)


def layout(view: View[Spec]) -> Table:
    reports = list(_reports(view))
    gaps = [report.gap for report in reports if report.gap]
    effect = "d" if gaps and all("d" in gap.extras for gap in gaps) else "dz"
    headers: list[tuple[Text, ...]] = [(_ALPHA,), (Text.of("Item–rest ", symbol("r")),)]
    if gaps:
        pairs = {_pair(view, gap) for gap in gaps}
        spanner = pairs.pop() if len(pairs) == 1 else Text.of("Example pair")
        headers += [
            (spanner, Text.of(h)) for h in ("Difference", effect_name(effect), "Detectable")
        ]
    groups = []
    for report in reports:
        label = heading(view, report.key) if len(reports) > 1 else Text()
        groups.append(RowGroup(_padded(_test_rows(report, effect), len(headers)), label))
        if report.weakest:
            groups.append(RowGroup(_padded(map(_item_row, report.weakest), len(headers))))
    return Table(
        columns=(Column((Text.of("Items"),), "left"), *map(Column, headers)),
        groups=tuple(groups),
        caption=view.say(
            "caption-reliability",
            subject=in_sentence(view, reports[0].key) if len(reports) == 1 else None,
        ),
        notes=(_note(view, reports),),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(
            report.key,
            view.say(
                "reliability",
                subject=in_sentence(view, report.key),
                value=digits(number.value),
                interval=interval_text(number),
                n_items=count(report.alpha.entry.estimate.n_items or 0, "item"),
                respondents=count(report.n("respondents"), view.spec.respondents),
                constant=report.n("constant"),
                against=report.n("against"),
            ),
        )
        for report in _reports(view)
        if (number := report.alpha.detailed)
    )


def _reports(view: View[Spec]) -> Iterator[Report]:
    for key, own in by_measure(e for e in view.results.estimates if e.entry.citable).items():
        gaps = {e.entry.key.group: e for e in own if e.entry.key.statistic == "difference"}
        items = (each for each in own if each.entry.key.statistic == "item_rest")
        yield Report(
            view.entries[replace(key, statistic="alpha")],
            view.entries.get(replace(key, statistic="alpha_unflagged")),
            gaps.get("all"),
            gaps.get("unflagged"),
            sorted(items, key=lambda each: each.entry.estimate.value or 0),
        )


def _test_rows(report: Report, effect: str) -> Iterator[list[Cell]]:
    flagged = report.n("constant") + report.n("against")
    for name, alpha, gap in (
        (f"All {report.alpha.entry.estimate.n_items:,}", report.alpha, report.gap),
        (f"Without the {flagged:,} flagged", report.trimmed_alpha, report.trimmed_gap),
    ):
        if alpha:
            row = [
                cells.text_cell(name),
                cells.number_cell(alpha.detailed, alpha.entry.key),
                Cell(),
            ]
            if gap:
                key = gap.entry.key
                row.append(cells.number_cell(gap.detailed, key, signed=True))
                row += [cells.number_cell(gap.extras.get(p), key, p) for p in (effect, "mde")]
            yield row


def _item_row(item: RoundedEntry) -> list[Cell]:
    key = item.entry.key
    return [
        cells.text_cell(f"Without item {key.group}"),
        cells.number_cell(item.extras.get("alpha_if_dropped"), key, "alpha_if_dropped"),
        cells.number_cell(item.detailed, key),
    ]


def _padded(rows: Iterator[list[Cell]], numbers: int) -> tuple[Row, ...]:
    return tuple(Row((*row, *[Cell()] * (numbers + 1 - len(row)))) for row in rows)


def _note(view: View[Spec], reports: list[Report]) -> Text:
    gaps = [(report, report.gap) for report in reports if report.gap]
    differ = len({_pair(view, gap) for _, gap in gaps}) > 1
    sizes = sorted({report.n("respondents") for report in reports})
    return view.say(
        "note-reliability",
        respondents=f"{sizes[0]} to " * (len(sizes) > 1) + count(sizes[-1], view.spec.respondents),
        constant=sum(report.n("constant") for report in reports),
        against=sum(report.n("against") for report in reports),
        listed=any(report.weakest for report in reports),
        compares=bool(gaps),
        has_baseline=view.spec.baseline is not None,
        points=any(gap.entry.scale.unit == "points" for _, gap in gaps),
        power=view.power,
        pairs=[(in_sentence(view, report.key), _pair(view, gap)) for report, gap in gaps if differ],
    )


def _pair(view: View[Spec], gap: RoundedEntry) -> Text:
    return labels.difference_label(view.study, gap.entry.key.system, gap.entry.labels["against"])
