"""Each system's rating and rank, with their intervals."""

from __future__ import annotations

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.rows import PlotRow, RowPanel, forest
from truedigits.formats.numbers import rank_text
from truedigits.kinds.arena.spec import Spec
from truedigits.layout.grid import by_block
from truedigits.layout.labels import comma_list, levels_label, metric_label, setting_label
from truedigits.layout.plots import bars_note, figure_width, printed
from truedigits.model.findings import Findings
from truedigits.model.rounded import RoundedEntry, RoundedFindings


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    several = len({entry.key.metric for entry in findings.estimates}) > 1

    def row(each: RoundedEntry) -> PlotRow:
        entry = each.entry
        value = printed(each.number, "bare")
        text = f"{value} (rank {rank_text(entry.rank_ci)})" if entry.rank_ci else value
        label = levels_label(study, entry.key.compared).plain
        return PlotRow(label, entry.estimate.value, entry.estimate.ci, text)

    panels = [
        RowPanel(
            [*map(row, own)],
            "Rating (Elo scale)",
            comma_list(
                setting_label(study, key.setting),
                metric_label(study, key.metric) if several else "",
            ).plain,
            null=spec.center,
        )
        for key, own in by_block(rounded.estimates).items()
    ]
    note = f"{bars_note(study)} So are the ranks. The line is the mean of all ratings."
    return {"ratings": forest(panels, note=note, width=figure_width(study))}
