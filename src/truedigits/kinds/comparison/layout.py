"""The table of comparisons: a row for each pair of systems, under its task and metric."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from truedigits.config.table import TableSpec
from truedigits.formats.numbers import interval_text, symbol
from truedigits.kinds.comparison.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, Key
from truedigits.model.rounded import RoundedComparison
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.notes import contrast_caption, contrast_notes, sole, verdict_word
from truedigits.prose.sentences import adjustment, comparison_sentences, effect_name, leading_effect

Field = tuple[Column, Callable[[RoundedComparison], Cell]]


def comparison_table(
    view: View[TableSpec], show: Sequence[str] = ("scores", "effect", "p", "verdict")
) -> Table:
    comparisons = view.results.comparisons
    keys = list(view.comparisons)
    blocks: dict[tuple[str | None, str | None], list[RoundedComparison]] = {}
    for each in comparisons:
        blocks.setdefault((each.comparison.key.task, each.comparison.key.metric), []).append(each)
    one_baseline = len({key.baseline for key in keys}) == 1
    # With a single pair, a heading for every task would double the rows.
    one_pair = len({(key.system, key.baseline) for key in keys}) == 1 and len(blocks) > 1
    fields = list(_fields(view, show, one_baseline, one_pair))

    def rows(block: Sequence[RoundedComparison]) -> tuple[Row, ...]:
        return tuple(Row(tuple(cell(each) for _, cell in fields)) for each in block)

    groups = [
        RowGroup(
            rows(block), _measure(view, block[0].comparison.key) if len(blocks) > 1 else Text()
        )
        for block in blocks.values()
    ]
    return Table(
        columns=tuple(column for column, _ in fields),
        groups=(RowGroup(rows(comparisons)),) if one_pair else tuple(groups),
        caption=contrast_caption(view),
        notes=contrast_notes(view, show),
    )


def _fields(
    view: View[TableSpec], show: Sequence[str], one_baseline: bool, one_pair: bool
) -> Iterator[Field]:
    study, comparisons = view.study, view.results.comparisons
    system = sole(view, "system", labels.system_label) or Text.of("System")
    baseline = sole(view, "baseline", labels.system_label) or Text.of("Baseline")
    if one_pair:
        heading = "Task" if view.tasks else "Metric"
        yield _words(heading, lambda each: _measure(view, each.comparison.key))
    else:
        yield _words("System", lambda each: labels.system_label(study, each.comparison.key.system))
    if not one_baseline:
        yield _words("Baseline", lambda c: labels.system_label(study, c.comparison.key.baseline))
    if "scores" in show:
        score = _scores_heading(view)
        yield Column((score, system)), lambda each: _score(view, each, each.comparison.key.system)
        yield Column((score, baseline)), lambda c: _score(view, c, c.comparison.key.baseline)
    yield Column((Text.of(f"Difference [{view.level} CI]"),)), cells.difference_cell
    if any("fixed_test_set" in each.extras for each in comparisons):
        yield Column((Text.of("On this test set"),), "center"), _seeds_only
    if "effect" in show:
        for name in dict.fromkeys(filter(None, map(leading_effect, comparisons))):
            yield _effect_field(name)
    if "p" in show:
        p = Text.of("Adj. " if adjustment(view) else "", symbol("p"))
        yield Column((p,)), lambda c: cells.p_cell(c.p_adjusted or c.p, c.comparison.key)
    if "mde" in show:
        yield (
            Column((Text.of("Detectable"),)),
            lambda c: cells.number_cell(c.extras.get("mde"), c.comparison.key, "mde"),
        )
    if "verdict" in show:
        yield Column((Text.of("Verdict"),), "left"), _verdict


def _scores_heading(view: View[TableSpec]) -> Text:
    """The metric, if all rows have the same one on its own scale."""
    alike = len(view.metrics) == 1 and not any(map(view.is_normalized, view.tasks))
    return labels.metric_heading(view.study, view.metrics[0]) if alike else Text.of("Score")


def _words(heading: str, words: Callable[[RoundedComparison], Text]) -> Field:
    return Column((Text.of(heading),), "left"), lambda each: cells.text_cell(words(each))


def _score(view: View[TableSpec], rounded: RoundedComparison, system: str | None) -> Cell:
    entry = view.side(rounded.comparison.key, system)
    return replace(cells.entry_cell(entry, view.results.style), rank=None)


def _seeds_only(rounded: RoundedComparison) -> Cell:
    number = rounded.extras.get("fixed_test_set")
    text = interval_text(number) if number else cells.DASH
    return Cell(text=text, key=rounded.comparison.key, part="fixed_test_set")


def _effect_field(name: str) -> Field:
    def cell(each: RoundedComparison) -> Cell:
        number = each.effects[name] if leading_effect(each) == name else None
        return cells.number_cell(number, each.comparison.key, name)

    return Column((effect_name(name).capitalized(),)), cell


def _verdict(rounded: RoundedComparison) -> Cell:
    comparison = rounded.comparison
    return Cell(text=Text.of(verdict_word(comparison)), key=comparison.key, part="verdict")


def _measure(view: View[TableSpec], key: Key) -> Text:
    """The task, and the metric where it is not the same throughout."""
    task = labels.task_label(view.study, key.task)
    arrow = labels.arrow(view.higher_is_better(key.task, key.metric or ""))
    if task and len(view.metrics) == 1:
        # Normalising can turn the direction on some tasks alone.
        directions = {each.comparison.higher_is_better for each in view.results.comparisons}
        return task + arrow if len(directions) > 1 else task
    if key.task == AVERAGE and view.averages_unlike(key.metric):
        return task
    metric = labels.metric_heading(view.study, key.metric)
    if not all(map(view.study.higher_is_better, view.metrics)):
        metric += arrow
    return Text.join(", ", filter(None, [task, metric]))


def layout(view: View[Spec]) -> Table:
    return comparison_table(view, view.spec.show)


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return comparison_sentences(view)
