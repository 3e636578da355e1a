"""A reliability report: the test with and without its flagged items, and its weakest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from truedigits.errors import count
from truedigits.formats.numbers import digits, interval_text
from truedigits.kinds.reliability.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.grid import ColumnsAndRows, by_block, number_column, text_column
from truedigits.layout.panels import stacked
from truedigits.layout.view import View
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedEntry
from truedigits.model.table import Cell, Row, RowGroup, Table
from truedigits.model.text import Method, Sentence, Text, Words, symbol
from truedigits.prose.methods import FISHER_Z, ITEMS, article
from truedigits.prose.sentences import effect_name

_ALPHA = symbol("α")

METHODS = {
    "feldt": Method(
        "Feldt's interval for Cronbach's alpha",
        (ITEMS, "respondents are independent, and items alike in variance"),
        (
            article(
                "cronbach1951",
                "Cronbach, Lee J.",
                "Coefficient Alpha and the Internal Structure of Tests",
                "Psychometrika",
                "1951 16 297-334",
            ),
            article(
                "feldt1965",
                "Feldt, Leonard S.",
                "The Approximate Sampling Distribution of Kuder-Richardson Reliability "
                "Coefficient Twenty",
                "Psychometrika",
                "1965 30 357-370",
            ),
        ),
    ),
    "fisher-z": FISHER_Z,
}


@dataclass(frozen=True)
class _Reliability:
    """The results of one setting and metric."""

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
    blocks = list(_blocks(view))
    gaps = [block.gap for block in blocks if block.gap]
    pairs = {_pair(view, gap) for gap in gaps}
    effect = "d" if all("d" in gap.extras for gap in gaps) else "dz"
    lead = [pairs.pop() if len(pairs) == 1 else Text.of("Difference")] if gaps else []
    further = (effect, "mde") if gaps and view.study.rules.diagnostics else ()

    def panel(
        headings: Sequence[Words], rows: Callable[[_Reliability], Iterable[Row]]
    ) -> ColumnsAndRows:
        own = ((tuple(rows(block)), view.block_heading(block.key)) for block in blocks)
        columns = text_column(headings[0]), *map(number_column, headings[1:])
        return columns, tuple(RowGroup(r, name if blocks[1:] else Text()) for r, name in own if r)

    columns, groups = stacked(
        panel(["Items", _ALPHA, *lead], lambda block: _test_rows(block, compares=bool(gaps))),
        panel(["Items", effect_name(effect), "Detectable"], lambda b: _effect_rows(b, further)),
        panel(
            ["Weakest items", _ALPHA + " without it", "Item–rest " + symbol("r")],
            lambda block: map(_item_row, block.weakest),
        ),
    )
    return Table(
        columns=columns,
        groups=groups,
        caption=view.say(
            "caption-reliability",
            subject=view.block_in_sentence(blocks[0].key) if len(blocks) == 1 else None,
        ),
        notes=(_note(view, blocks),),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(
            block.key,
            view.say(
                "reliability",
                subject=view.block_in_sentence(block.key),
                value=digits(number.value),
                interval=interval_text(number),
                n_items=count(block.alpha.entry.estimate.n_items or 0, "item"),
                respondents=count(block.n("respondents"), view.spec.respondents),
                constant=block.n("constant"),
                against=block.n("against"),
            ),
        )
        for block in _blocks(view)
        if (number := block.alpha.detailed)
    )


def _blocks(view: View[Spec]) -> Iterator[_Reliability]:
    for key, own in by_block(e for e in view.results.estimates if e.entry.citable).items():
        gaps = {e.entry.key.group: e for e in own if e.entry.key.statistic == "difference"}
        items = (each for each in own if each.entry.key.statistic == "item_rest")
        yield _Reliability(
            view.entries[replace(key, statistic="alpha")],
            view.entries.get(replace(key, statistic="alpha_unflagged")),
            gaps.get("all"),
            gaps.get("unflagged"),
            sorted(items, key=lambda each: each.entry.estimate.value or 0),
        )


def _item_sets(block: _Reliability) -> Iterator[tuple[Cell, RoundedEntry, RoundedEntry | None]]:
    """The name, the alpha and the difference of the whole test, and of its unflagged items."""
    flagged = block.n("constant") + block.n("against")
    for name, alpha, gap in (
        (f"All {block.alpha.entry.estimate.n_items:,}", block.alpha, block.gap),
        (f"Without the {flagged:,} flagged", block.trimmed_alpha, block.trimmed_gap),
    ):
        if alpha:
            yield cells.text_cell(name), alpha, gap


def _test_rows(block: _Reliability, *, compares: bool) -> Iterator[Row]:
    for name, alpha, gap in _item_sets(block):
        lead = cells.number_cell(gap.detailed, gap.entry.key, signed=True) if gap else cells.MISSING
        yield Row((name, cells.number_cell(alpha.detailed, alpha.entry.key), *[lead] * compares))


def _effect_rows(block: _Reliability, parts: Sequence[str]) -> Iterator[Row]:
    for name, _, gap in _item_sets(block):
        if gap and parts:
            effect, mde = parts
            size = cells.number_cell(gap.extras.get(effect), gap.entry.key, effect)
            yield Row((name, size, cells.detectable_cell(gap.entry, gap.extras.get(mde))))


def _item_row(item: RoundedEntry) -> Row:
    key = item.entry.key
    return Row(
        (
            cells.text_cell(f"Item {key.group}"),
            cells.number_cell(item.extras.get("alpha_if_dropped"), key, "alpha_if_dropped"),
            cells.number_cell(item.detailed, key),
        )
    )


def _note(view: View[Spec], blocks: list[_Reliability]) -> Text:
    gaps = [(block, block.gap) for block in blocks if block.gap]
    differ = len({_pair(view, gap) for _, gap in gaps}) > 1
    sizes = sorted({block.n("respondents") for block in blocks})
    return view.say(
        "note-reliability",
        respondents=f"{sizes[0]} to " * (len(sizes) > 1) + count(sizes[-1], view.spec.respondents),
        constant=sum(block.n("constant") for block in blocks),
        against=sum(block.n("against") for block in blocks),
        listed=any(block.weakest for block in blocks),
        compares=bool(gaps),
        has_baseline=view.spec.baseline is not None,
        points=any(gap.entry.scale.unit == "points" for _, gap in gaps),
        diagnostics=view.study.rules.diagnostics,
        power=view.power,
        pairs=[
            (view.block_in_sentence(block.key), _pair(view, gap)) for block, gap in gaps if differ
        ],
    )


def _pair(view: View[Spec], gap: RoundedEntry) -> Text:
    names = gap.entry.key.system, gap.entry.labels["against"]
    return labels.difference_label(*map(view.system_label, names))
