"""From a table's results to its figures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.rows import Panel, Row, dots, forest
from truedigits.formats.numbers import plain_text
from truedigits.formats.venues import page_of
from truedigits.layout.labels import metric_heading, metric_label, system_label, task_label
from truedigits.model.findings import Comparison, Entry
from truedigits.model.rounded import Rounded, RoundedComparison, RoundedFindings

_PDF_POINTS = 72 / 72.27


def figure_width(study: Study, *, wide: bool = False) -> float:
    """The venue's column, or with `wide` its whole page."""
    page = page_of(study.venue)
    return (page.full if wide else page.column) * _PDF_POINTS


def printed(number: Rounded | None) -> str:
    """The same digits as in the table."""
    return plain_text(number).replace("-", "−") if number else ""


def comparison_row(rounded: RoundedComparison, label: str, section: str = "") -> Row:
    comparison = rounded.comparison
    value, ci = comparison.estimate.value, comparison.estimate.ci
    return Row(label, value, ci, printed(rounded.number), comparison.verdict, section)


def bars_note(study: Study) -> str:
    return f"Bars are {study.rules.level * 100:.10g}% confidence intervals."


def score_figures(rounded: RoundedFindings, study: Study) -> dict[str, Figure]:
    """`forest` where systems are compared, and `seeds` where any has several."""
    made = {
        "forest": forest_of(rounded.comparisons, study),
        "seeds": _seeds([each.entry for each in rounded.estimates], study),
    }
    return {name: figure for name, figure in made.items() if figure is not None}


def forest_of(comparisons: Sequence[RoundedComparison], study: Study) -> Figure | None:
    """Differences against the sesoi band. Tasks share an axis only for a metric in percent."""
    keys = [each.comparison.key for each in comparisons]
    one_baseline = len({key.baseline for key in keys}) == 1
    one_pair = one_baseline and len({key.system for key in keys}) == 1
    axes: dict[object, list[RoundedComparison]] = defaultdict(list)
    for key, each in zip(keys, comparisons, strict=True):
        axes[key.metric, None if each.comparison.scale.unit == "points" else key.task].append(each)

    def row(each: RoundedComparison) -> Row:
        key = each.comparison.key
        system, baseline = (system_label(study, name).plain for name in (key.system, key.baseline))
        task = task_label(study, key.task).plain
        if one_pair and task:
            return comparison_row(each, task)
        return comparison_row(each, system if one_baseline else f"{system} − {baseline}", task)

    panels = [
        Panel([*map(row, own)], _axis(first, study), null=0.0, sesoi=first.sesoi)
        for own in axes.values()
        for first in [own[0].comparison]
    ]
    if not panels:
        return None
    who = system_label(study, keys[0].system).plain if one_pair else "Each system"
    note = [
        f"{who} minus {system_label(study, keys[0].baseline)}." if one_baseline else "",
        bars_note(study),
        "Circles are better, squares worse, and hollow marks unresolved",
        "(by adjusted p)." if len(keys) > 1 and study.rules.multiplicity != "none" else "(by p).",
        "Differences in the grey band are too small to matter." * any(p.sesoi for p in panels),
    ]
    return forest(panels, note=" ".join(note), width=figure_width(study))


def _axis(comparison: Comparison, study: Study) -> str:
    remarks = ["points"] * (comparison.scale.unit == "points")
    remarks += ["lower is better"] * (not comparison.higher_is_better)
    name = f"Δ {metric_label(study, comparison.key.metric)}"
    return f"{name} ({', '.join(remarks)})" if remarks else name


def _seeds(entries: Sequence[Entry], study: Study) -> Figure | None:
    systems = list(dict.fromkeys(entry.key.system for entry in entries))
    columns: dict[tuple[str | None, str | None], dict[str | None, Entry]] = defaultdict(dict)
    for entry in entries:
        columns[entry.key.task, entry.key.metric][entry.key.system] = entry

    def row(system: str | None, entry: Entry | None) -> Row:
        blank = Row(system_label(study, system).plain, None)
        if entry is None:
            return blank
        runs = tuple(entry.runs.values()) if len(entry.runs) > 1 else ()
        return replace(blank, value=entry.estimate.value, ci=entry.estimate.ci, dots=runs)

    panels = [
        Panel(
            [row(system, column.get(system)) for system in systems],
            metric_heading(study, metric).plain,
            task_label(study, task).plain,
        )
        for (task, metric), column in columns.items()
        if any(len(entry.runs) > 1 for entry in column.values())
    ]
    if not panels:
        return None
    note = f"Small dots are single seeds, and large ones their mean. {bars_note(study)}"
    return dots(panels, note=note, width=figure_width(study, wide=len(panels) > 2))
