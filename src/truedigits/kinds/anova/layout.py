"""An analysis of variance on the page: its effects, and under them the pairwise differences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from truedigits.formats.numbers import digits, equation, interval_text, p_text, symbol
from truedigits.kinds.anova.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.blocks import by_measure, heading, in_sentence, measure_of, with_statistic
from truedigits.layout.view import View
from truedigits.model.rounded import RoundedComparison, RoundedEntry
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.notes import family_note, interval_note, sample_sizes
from truedigits.prose.sentences import comparison_sentences, reported_p

SYMBOLS = {
    "eta2": labels.ETA2,
    "partial_eta2": Text.of("Partial ", labels.ETA2),
    "omega2": labels.OMEGA2,
}


def effect_sizes(view: View[Spec]) -> tuple[str, ...]:
    """For one factor and independent units, partial eta² is eta² again."""
    combined = any(
        each.entry.estimate.method == "repeated-anova" for each in with_statistic(view, "f")
    )
    return ("partial_eta2" if combined or len(view.spec.factor) > 1 else "eta2", "omega2")


def dfs(test: RoundedEntry) -> Text:
    return Text.join(Text.marked(", ", ",~"), (test.extras[df].value for df in ("df1", "df2")))


def effect_sentences(view: View[Spec]) -> Iterator[Sentence]:
    for test in with_statistic(view, "f"):
        key, estimate = test.entry.key, test.entry.estimate
        size = view.entries[replace(key, statistic="omega2")].detailed
        assert estimate.p is not None
        text = view.say(
            "anova",
            subject=in_sentence(view, key),
            term=Text.of(key.group or ""),
            interaction=key.group not in view.spec.factor,
            resolved=estimate.p < view.study.rules.alpha,
            omega2=digits(size.value) if size else None,
            interval=interval_text(size) if size else None,
            over=test.entry.labels["over"],
            test=_test(test),
        )
        yield Sentence(key, text)


def share_sentences(view: View[Spec]) -> list[Sentence]:
    return [
        Sentence(
            replace(measure, statistic="variance_share"),
            view.say(
                "anova-shares",
                subject=in_sentence(view, measure),
                shares={s.entry.key.group: digits(s.number.value) for s in shares if s.number},
            ),
        )
        for measure, shares in by_measure(with_statistic(view, "variance_share")).items()
    ]


def level_sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(
            key,
            view.say(
                "anova-levels",
                subject=in_sentence(view, key),
                factor=Text.of(key.group or ""),
                new=labels.level_label(view.study, key.group, key.system),
                old=labels.level_label(view.study, key.group, key.baseline),
                value=digits(pair.number.value, signed=True),
                interval=interval_text(pair.number),
                points=pair.comparison.scale.unit == "points",
                p=reported_p(view, pair),
                verdict=pair.comparison.verdict,
                factorial=len(view.spec.factor) > 1,
            ),
        )
        for key, pair in view.comparisons.items()
        if pair.number
    )


def welch_notes(view: View[Spec]) -> Iterator[Text]:
    """Where the groups' spreads differ too much for the usual F."""
    uneven = {(n.task, n.metric) for n in view.results.warnings if n.code == "unequal-spread"}
    tests = with_statistic(view, "welch_f")
    said = [
        (in_sentence(view, each.entry.key) if len(tests) > 1 else None, _test(each))
        for each in tests
        if (each.entry.key.task, each.entry.key.metric) in uneven
    ]
    if uneven:
        yield view.say("note-anova-welch", tests=said)


def _test(test: RoundedEntry) -> Text:
    """`F(2, 12) = 4.21, p = 0.04`."""
    assert test.number is not None and test.p is not None
    return (
        equation(Text.of(symbol("F"), "(", dfs(test), ")"), test.number.value)
        + ", "
        + p_text(test.p)
    )


MOST_PAIRS = 28
"""Those of eight systems. More would swamp the effects."""


def layout(view: View[Spec]) -> Table:
    tests = with_statistic(view, "f")
    blocks = by_measure(tests)
    sizes = effect_sizes(view)
    printed = view.spec.follow_up and len(view.comparisons) <= MOST_PAIRS * len(blocks)
    pairs = view.results.comparisons if printed else ()
    groups = []
    for measure, block in blocks.items():
        own = [each for each in pairs if measure_of(each.comparison.key) == measure]
        rows = [_effect_row(view, test, sizes, bool(pairs)) for test in block]
        groups.append(RowGroup(tuple(rows), heading(view, measure) if len(blocks) > 1 else Text()))
        if own:
            groups.append(RowGroup(tuple(_pair_row(view, each, len(sizes)) for each in own)))
    headings = [Text.of("df"), symbol("F"), *(SYMBOLS[name] for name in sizes)]
    headings += [*[Text.of("Difference")] * bool(pairs), symbol("p")]
    return Table(
        columns=(Column((Text.of("Source"),), "left"), *(Column((each,)) for each in headings)),
        groups=tuple(groups),
        caption=view.say(
            "caption-anova",
            measure=in_sentence(view, tests[0].entry.key) if len(blocks) == 1 else None,
            factors=labels.series(view.spec.factor),
        ),
        notes=tuple(_notes(view, tests, pairs)),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    by_system = view.spec.factor == ("system",)
    pairs = comparison_sentences(view) if by_system else level_sentences(view)
    return (*effect_sentences(view), *share_sentences(view), *pairs)


def _effect_row(view: View[Spec], test: RoundedEntry, sizes: Sequence[str], pairs: bool) -> Row:
    key = test.entry.key
    shares = (view.entries[replace(key, statistic=name)] for name in sizes)
    return Row(
        (
            cells.text_cell("System" if key.group == "system" else key.group or ""),
            Cell(text=dfs(test), key=key, part="df2"),
            cells.number_cell(test.number, key),
            *(cells.number_cell(share.detailed, share.entry.key) for share in shares),
            *[Cell()] * pairs,
            cells.p_cell(test.p, key),
        )
    )


def _pair_row(view: View[Spec], pair: RoundedComparison, sizes: int) -> Row:
    key = pair.comparison.key
    sides = labels.difference_label(view.study, key.system, key.baseline, key.group)
    name = Text.of(f"{key.group}: " if key.group else "", sides)
    p = cells.p_cell(pair.p_adjusted, key)
    return Row((cells.text_cell(name), *[Cell()] * (2 + sizes), cells.difference_cell(pair), p))


def _notes(
    view: View[Spec], tests: Sequence[RoundedEntry], pairs: Sequence[RoundedComparison]
) -> Iterator[Text]:
    entries = [test.entry for test in tests]
    means = [each.entry for each in with_statistic(view, "mean")]
    methods = dict.fromkeys((each.estimate.method, each.estimate.varies) for each in entries)
    yield view.say(
        "note-anova",
        designs=[(view.method(method).name, varies) for method, varies in methods],
        over=labels.series(dict.fromkeys(each.labels["over"] for each in entries), "or"),
        factorial=len(view.spec.factor) > 1,
        several=len(tests) > 1,
        corrected=any(e.extras["epsilon"].estimate.value != 1 for e in entries),
        points=[each.comparison.scale.unit == "points" for each in pairs],
        **sample_sizes(view, [] if pairs else means or entries),
    )
    yield from welch_notes(view)
    if len(shares := share_sentences(view)) <= 2:
        yield from (share.text for share in shares)
    if pairs:
        yield interval_note(view, pairs)
        yield family_note(view)
