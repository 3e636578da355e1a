"""The note that says what a table's results assume, and which runs they leave out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from truedigits.config.table import TableSpec
from truedigits.layout import labels
from truedigits.layout.cells import failures_of
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, Key
from truedigits.model.table import Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.sentences import adjustment


def assumption_note(view: View[TableSpec], table: Table) -> Text:
    estimates = view.results.all_estimates
    assumed = {name for each in estimates for name in each.assumes}
    shares = sorted({float(f"{each.test_share:.2g}") for each in estimates if each.test_share})
    is_tested = bool(view.comparisons) or any(each.entry.rank for each in view.results.estimates)
    failed = [key for key, each in view.entries.items() if failures_of(each.entry)]
    thresholds = dict.fromkeys(
        labels.metric_in_sentence(view.study, key.metric) + f" {limit}"
        for key in failed
        if (limit := view.entries[key].entry.labels.get("failed_if"))
    )
    declared = any(view.study.metric(metric).failed for metric in view.metrics)
    counted = any("n_failed" in each.entry.extras for each in view.results.estimates)
    in_cells = {cell.key for cell in table.cells if cell.part == "n_failed"}
    whole = [key for key in failed if key.task != AVERAGE] or failed
    unshown = [key for key in whole if key not in in_cells]
    if "withheld" in assumed:
        is_tested = any(each.p for each in estimates) or any(cell.face for cell in table.cells)
    return view.say(
        "note-assumptions",
        test_shares=[labels.percentage(share) for share in dict.fromkeys(shares[:1] + shares[-1:])],
        borrowed_run="borrowed-run" in assumed and is_tested,
        borrowed_variance="borrowed-variance" in assumed,
        deterministic=labels.series(_deterministic(view)) if is_tested else Text(),
        selected="selected" in assumed and is_tested,
        withheld="withheld" in assumed and len(view.systems) > 1,
        some_tested=is_tested,
        adjusted_level=view.adjusted_level,
        adjustment=adjustment(view),
        left_out="converged-runs" in assumed or (declared and not counted),
        failed=labels.series(thresholds, "or"),
        failures=list(dict.fromkeys(_failures(view, key) for key in unshown)),
    )


def with_failures_named(sentences: Iterable[Sentence], view: View[TableSpec]) -> Iterator[Sentence]:
    """A sentence is pasted without the note, so one that sums up several cells must say it too."""
    failed = {(k.compared, k.metric) for k, each in view.entries.items() if failures_of(each.entry)}
    if not failed:
        yield from sentences
        return
    for each in sentences:
        key = each.key
        is_one_cell = key.statistic == "mean" and (key in view.entries or key in view.comparisons)
        sides = {(side, key.metric) for side in (key.compared, key.against)}
        if not is_one_cell and sides & failed and "converged" not in each.text.plain:
            each = replace(each, text=each.text + " " + view.say("failed-runs"))
        yield each


def _deterministic(view: View[TableSpec]) -> Iterator[Text]:
    """Only those that would otherwise be taken for a lucky or an unlucky run."""
    entries = [each.entry for each in view.results.estimates]
    if any((each.estimate.n_seeds or 0) > 1 for each in entries):
        systems = (e.key.compared for e in entries if "deterministic" in e.estimate.assumes)
        yield from map(view.name_in_sentence, dict.fromkeys(systems))


def _failures(view: View[TableSpec], key: Key) -> Text:
    """`1 of 5 for BERT on CoLA`."""
    sides = view.name_in_sentence(key.compared), labels.setting_label(view.study, key.setting)
    place = Text.join(" on ", filter(None, sides))
    return Text.join(" for ", filter(None, [failures_of(view.entries[key].entry), place]))
