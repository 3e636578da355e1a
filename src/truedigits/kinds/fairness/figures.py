"""Each group's gaps to the reference group, against the tolerance."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.rows import PlotRow, RowPanel, Tone, forest
from truedigits.kinds.fairness.layout import rate_label
from truedigits.kinds.fairness.spec import Spec
from truedigits.layout.labels import comma_list, levels_label, setting_label
from truedigits.layout.plots import bars_note, comparison_row, figure_width
from truedigits.model.findings import Findings
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedFindings

_TONES: dict[str, Tone] = {"disparity": "worse", "negligible": "better", "attention": "summary"}


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    several = len({each.key.compared for each in findings.comparisons}) > 1
    blocks: dict[tuple[Key, float | None], list[PlotRow]] = defaultdict(list)
    for each in rounded.comparisons:
        gap = each.comparison
        row = comparison_row(each, gap.key.group or "")
        tone = _TONES.get(gap.labels["assessment"], "unresolved")
        blocks[replace(gap.key, group=None), gap.sesoi].append(replace(row, tone=tone))

    def panel(key: Key, sesoi: float | None, rows: list[PlotRow]) -> RowPanel:
        system = levels_label(study, key.compared) if several else ""
        title = comma_list(system, setting_label(study, key.setting))
        axis = f"Gap in {rate_label(study, key.metric, in_sentence=True)} (points)"
        return RowPanel(rows, axis, title.plain, 0.0, sesoi)

    note = (
        f"Each group minus {findings.comparisons[0].key.baseline}. {bars_note(study)} "
        "The grey band is the tolerance. Squares are disparities, diamonds need attention and "
        "more data, filled circles are negligible, and hollow ones are undecided."
    )
    panels = [panel(*block, rows) for block, rows in blocks.items()]
    return {"forest": forest(panels, note=note, width=figure_width(study))}
