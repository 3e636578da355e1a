"""The figures of an aggregate: each task's effect, and the performance profile."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.curves import Curve, CurvePanel, curves
from truedigits.formats.figures.rows import PlotRow, RowPanel, forest
from truedigits.kinds.aggregate.layout import score_name
from truedigits.kinds.aggregate.spec import POOLED_EFFECT, TASK_EFFECT, Spec
from truedigits.layout.labels import competitor_label, levels_label, task_label
from truedigits.layout.plots import bars_note, drawn, figure_width, printed
from truedigits.model.findings import Findings
from truedigits.model.keys import TASK
from truedigits.model.rounded import RoundedFindings

_MOST_STEPS = 400


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    return drawn({"forest": _forest(rounded, study), "profile": _profile(findings, rounded, study)})


def _forest(rounded: RoundedFindings, study: Study) -> Figure | None:
    panels = []
    for pooled in rounded.comparisons:
        key, estimate = pooled.comparison.key, pooled.comparison.estimate
        if key.statistic != POOLED_EFFECT:
            continue
        rows = [
            PlotRow(
                task_label(study, own.setting).plain, found.value, found.ci, printed(each.detailed)
            )
            for each in rounded.estimates
            for own, found in [(each.entry.key, each.entry.estimate)]
            if own.statistic == TASK_EFFECT
            and (own.compared, own.setting.without(TASK)) == (key.compared, key.setting)
        ]
        rows.append(
            PlotRow("Pooled", estimate.value, estimate.ci, printed(pooled.number), "summary")
        )
        if prediction := pooled.comparison.extras.get("prediction"):
            text = printed(pooled.extras["prediction"])
            rows.append(
                PlotRow("A new task", estimate.value, prediction.estimate.ci, text, "unresolved")
            )
        system, baseline = competitor_label(study, key), levels_label(study, key.against)
        axis = f"Hedges' g over {pooled.comparison.labels['over']}"
        panels.append(RowPanel(rows, axis, f"{system} against {baseline}", null=0.0))
    note = f"Above 0 is better than the baseline. {bars_note(study)}"
    note += " A new task's is a prediction interval."
    if any(each.comparison.estimate.adjusted_level for each in rounded.comparisons):
        note += " The last two are adjusted for the table's comparisons."
    return forest(panels, note=note, width=figure_width(study)) if panels else None


def _profile(findings: Findings, rounded: RoundedFindings, study: Study) -> Figure | None:
    systems = [name.removesuffix("/score") for name in findings.curves if name.endswith("/score")]
    if not systems:
        return None
    steps = [(findings.curves[f"{s}/score"], findings.curves[f"{s}/share_above"]) for s in systems]
    low, high = min(x[0] for x, _ in steps), max(x[-1] for x, _ in steps)
    named = {each.entry.key.system: each.entry.key.compared for each in rounded.estimates}
    lines = []
    for system, (x, y) in zip(systems, steps, strict=True):
        kept = np.unique(np.linspace(0, len(x) - 1, _MOST_STEPS).round().astype(int)).tolist()
        xs, ys = [low, *(x[i] for i in kept), high], [1.0, *(y[i] for i in kept), 0.0]
        lines.append(Curve(levels_label(study, named[system]).plain, xs, ys))
    name = score_name(rounded, study).plain
    panel = CurvePanel(
        lines, name[0].upper() + name[1:], "Share of runs above", y_limits=(0, 1), steps=True
    )
    note = "The share of all runs that score above each value. No uncertainty is shown."
    return curves([panel], note=note, width=figure_width(study))
