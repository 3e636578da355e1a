"""The table of comparisons: a row for each pair of systems, under its setting and metric."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from truedigits.config.table import DeltaForm
from truedigits.formats.numbers import interval_text
from truedigits.kinds.comparison.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.axes import Axis, point_of, stubbed
from truedigits.layout.grid import (
    ColumnOf,
    ColumnsAndRows,
    block_of,
    number_column,
    rows_of,
    text_column,
)
from truedigits.layout.view import View
from truedigits.model.findings import Comparison
from truedigits.model.keys import AVERAGE, Key, Levels
from truedigits.model.likeness import grouped
from truedigits.model.rounded import RoundedComparison
from truedigits.model.table import Cell, Column, RowGroup, Table
from truedigits.model.text import Sentence, Text, Words
from truedigits.model.variance import axes
from truedigits.prose.notes import family_note, interval_note
from truedigits.prose.sentences import comparison_sentences, effect_name, leading_effect, p_heading

_VERDICTS = {
    ("unresolved", "negligible"): "equivalent",
    ("better", "negligible"): "negligibly better",
    ("worse", "negligible"): "negligibly worse",
    ("better", "meaningful"): "meaningfully better",
    ("worse", "meaningful"): "meaningfully worse",
}

_RELATIVE_HEADINGS: dict[DeltaForm, str] = {"percent": "Change (%)", "ratio": "Ratio"}


def layout(view: View[Spec]) -> Table:
    study, spec = view.study, view.spec
    columns, groups = _in_blocks(view) if spec.rows is spec.columns is None else _by_factors(view)
    setting = _shared(key.setting for key in view.comparisons)
    caption = view.say(
        "caption-comparison",
        **_sides(view),
        task=labels.task_label(study, setting),
        setting=labels.series(labels.factor_labels(study, setting | view.fixed)),
    )
    return Table(columns=columns, groups=groups, caption=caption, notes=_notes(view))


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return comparison_sentences(view)


def _in_blocks(view: View[Spec]) -> ColumnsAndRows:
    study, comparisons = view.study, view.results.comparisons
    blocks = grouped(comparisons, lambda each: block_of(each.comparison.key))
    # With a single pair, a heading for every block would double the rows.
    if one_pair := _has_one_pair(view) and len(blocks) > 1:
        stub = _words(view.block_stub, lambda key: _heading(view, key))
    else:
        heading = labels.comma_list(*(labels.factor_heading(study, f) for f in view.spec.compared))
        stub = _words(heading, lambda key: labels.levels_label(study, key.compared))
    columns = [stub, *_columns(view)]
    if one_pair or len(blocks) == 1:
        groups = [RowGroup(rows_of(comparisons, columns))]
    else:
        groups = [RowGroup(rows_of(own, columns), _heading(view, k)) for k, own in blocks.items()]
    return tuple(column for column, _ in columns), tuple(groups)


def _by_factors(view: View[Spec]) -> ColumnsAndRows:
    """The columns are taken, so each placed factor that varies heads the rows."""
    points = [point_of(key) for key in view.comparisons]
    placed = [factor for axis in view.spec.axes for factor in axis]
    varied = tuple(f for f in placed if len({point.get(f) for point in points}) > 1)
    arrows = not all(map(view.study.higher_is_better, view.metrics))
    axis = Axis(view, varied or view.spec.compared, points, is_rows=True, arrows=arrows)
    rows = sorted(view.results.comparisons, key=lambda c: axis.place(point_of(c.comparison.key)))
    positions = [axis.position(axis.part_of(point_of(each.comparison.key))) for each in rows]
    columns = list(_columns(view))
    stubs, groups = stubbed(axis, positions, (row.cells for row in rows_of(rows, columns)))
    return (*stubs, *(column for column, _ in columns)), groups


def _has_one_pair(view: View[Spec]) -> bool:
    return len({(key.compared, key.against) for key in view.comparisons}) == 1


def _shared(every: Iterable[Levels]) -> Levels:
    """The levels that all of these have."""
    first, *others = every
    return first.only(*(f for f in first if all(each.get(f) == first[f] for each in others)))


def _sides(view: View[Spec]) -> dict[str, Text]:
    """The labels of the system and of the baseline, where all rows have the same one."""
    sides = {
        "system": {key.compared for key in view.comparisons},
        "baseline": {key.against for key in view.comparisons},
    }
    return {
        name: labels.levels_label(view.study, *own) if len(own) == 1 else Text()
        for name, own in sides.items()
    }


def _columns(view: View[Spec]) -> Iterator[ColumnOf[RoundedComparison]]:
    """Those that have more than dashes to show."""
    for column, cell in _wanted_columns(view):
        if any(cell(each).text != cells.DASH for each in view.results.comparisons):
            yield column, cell


def _wanted_columns(view: View[Spec]) -> Iterator[ColumnOf[RoundedComparison]]:
    study, show, comparisons = view.study, view.spec.show, view.results.comparisons
    if len({key.against for key in view.comparisons}) > 1:
        yield _words("Baseline", lambda key: labels.levels_label(study, key.against))
    if "scores" in show:
        sides = _sides(view)
        yield _scores(view, sides["system"] or "Own", lambda key: key.compared)
        yield _scores(view, sides["baseline"] or "Baseline", lambda key: key.against)
    yield number_column(cells.difference_heading(view.level, comparisons)), cells.difference_cell
    for form, heading in _RELATIVE_HEADINGS.items():
        if any(form in each.comparison.extras for each in comparisons):
            yield number_column(heading), partial(_relative, form)
    if study.rules.diagnostics and any("fixed_test_set" in each.extras for each in comparisons):
        yield Column((Text.of("On this test set"),), "center"), _fixed_test_set
    if "effect" in show:
        yield _effects({name for each in comparisons if (name := leading_effect(each))})
    if "p" in show:
        yield number_column(p_heading(view)), cells.comparison_p_cell
    if "mde" in show:
        yield (
            number_column("Detectable"),
            lambda c: cells.detectable_cell(c.comparison, c.extras.get("mde")),
        )
    if "verdict" in show:
        yield text_column("Verdict"), _verdict


def _words(heading: Words, words: Callable[[Key], Text]) -> ColumnOf[RoundedComparison]:
    return text_column(heading), lambda each: cells.text_cell(words(each.comparison.key))


def _scores(
    view: View[Spec], heading: Words, side: Callable[[Key], Levels]
) -> ColumnOf[RoundedComparison]:
    """One side's own scores, under the metric if all rows have the same one on its own scale."""

    def cell(each: RoundedComparison) -> Cell:
        entry = view.side(each.comparison.key, side(each.comparison.key))
        return replace(cells.entry_cell(entry), face=None, marks=())

    alike = len(view.metrics) == 1 and not any(map(view.is_normalized, view.tasks))
    spanner = labels.metric_heading(view.study, view.metrics[0]) if alike else "Score"
    return number_column(spanner, heading), cell


def _relative(form: DeltaForm, rounded: RoundedComparison) -> Cell:
    return cells.number_cell(
        rounded.extras.get(form), rounded.comparison.key, form, signed=form != "ratio"
    )


def _fixed_test_set(rounded: RoundedComparison) -> Cell:
    number = rounded.extras.get("fixed_test_set")
    text = interval_text(number) if number else cells.DASH
    return Cell(text=text, key=rounded.comparison.key, part="fixed_test_set")


def _effects(names: Collection[str]) -> ColumnOf[RoundedComparison]:
    """One column. Where the rows have different effect sizes, each names its own."""

    def cell(each: RoundedComparison) -> Cell:
        if (name := leading_effect(each)) is None:
            return cells.MISSING
        found = cells.number_cell(each.effects[name], each.comparison.key, name)
        own = Text.of("% relative" if name == "lift" else Text.of(" (", effect_name(name), ")"))
        return replace(found, text=own) if len(names) > 1 else found

    return number_column(effect_name(*names).capitalized() if len(names) == 1 else "Effect"), cell


def _verdict(rounded: RoundedComparison) -> Cell:
    comparison = rounded.comparison
    return Cell(text=Text.of(_verdict_word(comparison)), key=comparison.key, part="verdict")


def _verdict_word(comparison: Comparison) -> str:
    return _VERDICTS.get((comparison.verdict, comparison.practical or ""), comparison.verdict)


def _heading(view: View[Spec], key: Key) -> Text:
    """The setting, and the metric where it is not the same throughout."""
    setting = labels.place_label(view.study, key)
    arrow = labels.arrow(view.higher_is_better(key))
    if setting and len(view.metrics) == 1:
        # Normalising can turn the direction on some tasks alone.
        directions = {each.comparison.higher_is_better for each in view.results.comparisons}
        return setting + arrow if len(directions) > 1 else setting
    if key.task == AVERAGE and view.averages_unlike(key.metric, key.group):
        return setting
    metric = labels.metric_heading(view.study, key.metric)
    if not all(map(view.study.higher_is_better, view.metrics)):
        metric += arrow
    return labels.comma_list(setting, metric)


def _notes(view: View[Spec]) -> tuple[Text, ...]:
    show, rounded = view.spec.show, view.results.comparisons
    comparisons = [each.comparison for each in rounded]
    effects = dict.fromkeys(
        (name, each.comparison.effects[name].over)
        for each in rounded
        if "effect" in show and (name := leading_effect(each))
    )
    judged = rounded if "verdict" in show else ()
    sesois = {each.comparison.key.metric: each.sesoi for each in judged if each.sesoi}
    verdicts = {_verdict_word(each.comparison) for each in judged}
    metrics = {key.metric for key in view.comparisons}
    legend = view.say(
        "note-comparison",
        **_sides(view),
        metric=labels.metric_in_sentence(view.study, *metrics) if len(metrics) == 1 else Text(),
        points=all(each.scale.unit == "points" for each in comparisons),
        some_points=any(each.scale.unit == "points" for each in comparisons),
        lower_is_better=not any(each.higher_is_better for each in comparisons),
        normalized=any(map(view.is_normalized, view.tasks)),
        effects=[(effect_name(name), over) for name, over in effects if over],
        items_vary=any(axes(each.estimate.varies) != ("runs",) for each in comparisons),
        sesois=[(labels.metric_in_sentence(view.study, m), Text.of(s)) for m, s in sesois.items()],
        unresolved="unresolved" in verdicts,
        equivalent="equivalent" in verdicts,
        mde="mde" in show and any("mde" in each.extras for each in rounded),
        named_sides="scores" in show,
        by_margin=not verdicts.isdisjoint(_VERDICTS.values()),
        ratios={each.higher_is_better for each in comparisons if "ratio" in each.extras},
        power=view.power,
    )
    scores = view.results.estimates if "scores" in show else ()
    return legend, interval_note(view, (*scores, *rounded)), family_note(view)
