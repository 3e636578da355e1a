"""The usual figures of a table of scores, and what the kinds' own figures share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.formats.figures.rows import PlotRow, RowPanel, dots, forest
from truedigits.formats.numbers import number_text
from truedigits.formats.typography import in_figure
from truedigits.formats.venues import page_of
from truedigits.layout import labels
from truedigits.layout.grid import block_of
from truedigits.layout.labels import levels_label, place_label
from truedigits.model.estimate import Style
from truedigits.model.findings import Comparison, Entry, Findings
from truedigits.model.keys import Key
from truedigits.model.likeness import grouped
from truedigits.model.rounded import Rounded, RoundedComparison, RoundedFindings

_PDF_POINTS = 72 / 72.27


def figures(
    findings: Findings, rounded: RoundedFindings, spec: TableSpec, study: Study
) -> dict[str, Figure]:
    """`forest` where systems are compared, and `seeds` where any has several runs."""
    made = {
        "forest": _forest(rounded.comparisons, study),
        "seeds": _runs([each.entry for each in rounded.estimates], study),
    }
    return drawn(made)


def figure_width(study: Study, *, wide: bool = False) -> float:
    """The venue's column, or with `wide` its whole page."""
    page = page_of(study.venue)
    return (page.full if wide else page.column) * _PDF_POINTS


def printed(number: Rounded | None, style: Style = "interval") -> str:
    """The same digits as in the table."""
    return in_figure(number_text(number, style)) if number else ""


def comparison_row(rounded: RoundedComparison, label: str, section: str = "") -> PlotRow:
    comparison = rounded.comparison
    value, ci = comparison.estimate.value, comparison.estimate.ci
    return PlotRow(label, value, ci, printed(rounded.number), comparison.verdict, section)


def bars_note(study: Study, *, adjusted: bool = False) -> str:
    level = "adjusted " * adjusted + labels.percentage(study.rules.level)
    return f"Bars are {level} confidence intervals."


def drawn(figures: Mapping[str, Figure | None]) -> dict[str, Figure]:
    """Without those that had nothing to show."""
    return {name: figure for name, figure in figures.items() if figure is not None}


def _forest(comparisons: Sequence[RoundedComparison], study: Study) -> Figure | None:
    """Differences against the sesoi band. Tasks share an axis only for a metric in percent."""
    keys = [each.comparison.key for each in comparisons]
    one_baseline = len({key.against for key in keys}) == 1
    one_pair = one_baseline and len({key.compared for key in keys}) == 1

    def axis_of(each: RoundedComparison) -> object:
        key = each.comparison.key
        return key.metric, None if each.comparison.scale.unit == "points" else key.task

    def row(each: RoundedComparison) -> PlotRow:
        key = each.comparison.key
        system, baseline = (levels_label(study, side).plain for side in (key.compared, key.against))
        setting = place_label(study, key).plain
        if one_pair and setting:
            return comparison_row(each, setting)
        return comparison_row(each, system if one_baseline else f"{system} − {baseline}", setting)

    panels = [
        RowPanel([*map(row, own)], _axis(first, study), null=0.0, sesoi=first.sesoi)
        for own in grouped(comparisons, axis_of).values()
        for first in [own[0].comparison]
    ]
    if not panels:
        return None
    who = levels_label(study, keys[0].compared).plain if one_pair else "Each system"
    note = [
        f"{who} minus {levels_label(study, keys[0].against)}." if one_baseline else "",
        bars_note(study, adjusted=any(c.comparison.estimate.adjusted_level for c in comparisons)),
        "Circles are better, squares worse, and hollow marks unresolved",
        "(by adjusted p)." if len(keys) > 1 and study.rules.multiplicity != "none" else "(by p).",
        "Differences in the grey band are too small to matter." * any(p.sesoi for p in panels),
    ]
    return forest(panels, note=" ".join(note), width=figure_width(study))


def _axis(comparison: Comparison, study: Study) -> str:
    hints = ["points"] * (comparison.scale.unit == "points")
    hints += ["lower is better"] * (not comparison.higher_is_better)
    name = f"Δ {labels.metric_label(study, comparison.key.metric)}"
    return f"{name} ({', '.join(hints)})" if hints else name


def _runs(entries: Sequence[Entry], study: Study) -> Figure | None:
    systems = dict.fromkeys(entry.key.compared for entry in entries)
    names = {system: levels_label(study, system).plain for system in systems}

    def row(name: str, entry: Entry | None) -> PlotRow:
        if entry is None:
            return PlotRow(name, None)
        runs = tuple(entry.runs.values()) if len(entry.runs) > 1 else ()
        return PlotRow(name, entry.estimate.value, entry.estimate.ci, dots=runs)

    def panel(key: Key, block: Sequence[Entry]) -> RowPanel:
        by_system = {entry.key.compared: entry for entry in block}
        return RowPanel(
            [row(name, by_system.get(system)) for system, name in names.items()],
            labels.metric_heading(study, key.metric).plain,
            place_label(study, key).plain,
        )

    panels = [
        panel(key, block)
        for key, block in grouped(entries, lambda entry: block_of(entry.key)).items()
        if any(len(entry.runs) > 1 for entry in block)
    ]
    if not panels:
        return None
    runs = labels.run_source(entry.estimate for entry in entries).plural
    note = f"Small dots are single {runs}, and large ones their mean. {bars_note(study)}"
    return dots(panels, note=note, width=figure_width(study, wide=len(panels) > 2))
