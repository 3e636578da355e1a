"""The figures of an aggregate: each task's effect, and the performance profile."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.curves import Curve, CurvePanel, curves
from truedigits.formats.figures.rows import Panel, Row, forest
from truedigits.kinds.aggregate.layout import measure
from truedigits.kinds.aggregate.spec import POOLED_EFFECT, TASK_EFFECT, Spec
from truedigits.layout.labels import system_label, task_label
from truedigits.layout.plots import bars_note, figure_width, printed
from truedigits.model.findings import Findings
from truedigits.model.rounded import RoundedFindings

_MOST_STEPS = 400


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    made = {"forest": _forest(rounded, study), "profile": _profile(findings, rounded, study)}
    return {name: figure for name, figure in made.items() if figure is not None}


def _forest(rounded: RoundedFindings, study: Study) -> Figure | None:
    panels = []
    for pooled in rounded.comparisons:
        key, estimate = pooled.comparison.key, pooled.comparison.estimate
        if key.statistic != POOLED_EFFECT:
            continue
        rows = [
            Row(task_label(study, own.task).plain, found.value, found.ci, printed(each.detailed))
            for each in rounded.estimates
            for own, found in [(each.entry.key, each.entry.estimate)]
            if (own.system, own.statistic) == (key.system, TASK_EFFECT)
        ]
        rows.append(Row("Pooled", estimate.value, estimate.ci, printed(pooled.number), "summary"))
        if prediction := pooled.comparison.extras.get("prediction"):
            text = printed(pooled.extras["prediction"])
            rows.append(
                Row("A new task", estimate.value, prediction.estimate.ci, text, "unresolved")
            )
        system, baseline = (system_label(study, name).plain for name in (key.system, key.baseline))
        axis = f"Hedges' g over {pooled.comparison.labels['over']}"
        panels.append(Panel(rows, axis, f"{system} against {baseline}", null=0.0))
    note = f"Above 0 is better than the baseline. {bars_note(study)}"
    note += " A new task's is a prediction interval."
    return forest(panels, note=note, width=figure_width(study)) if panels else None


def _profile(findings: Findings, rounded: RoundedFindings, study: Study) -> Figure | None:
    systems = [name.removesuffix("/score") for name in findings.curves if name.endswith("/score")]
    if not systems:
        return None
    steps = [(findings.curves[f"{s}/score"], findings.curves[f"{s}/share_above"]) for s in systems]
    low, high = min(x[0] for x, _ in steps), max(x[-1] for x, _ in steps)
    drawn = []
    for system, (x, y) in zip(systems, steps, strict=True):
        kept = np.unique(np.linspace(0, len(x) - 1, _MOST_STEPS).round().astype(int)).tolist()
        xs, ys = [low, *(x[i] for i in kept), high], [1.0, *(y[i] for i in kept), 0.0]
        drawn.append(Curve(system_label(study, system).plain, xs, ys))
    name = measure(rounded, study).plain
    panel = CurvePanel(
        drawn, name[0].upper() + name[1:], "Share of runs above", y_limits=(0, 1), steps=True
    )
    note = "The share of all runs that score above each value. No uncertainty is shown."
    return curves([panel], note=note, width=figure_width(study))
