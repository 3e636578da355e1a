"""Power curves: the chance of resolving each true difference."""

from __future__ import annotations

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.curves import Curve, CurvePanel, curves
from truedigits.kinds.power.spec import Spec, curve_names
from truedigits.layout.grid import by_block
from truedigits.layout.labels import levels_label, metric_in_sentence, setting_label
from truedigits.layout.plots import figure_width
from truedigits.model.findings import Findings
from truedigits.model.keys import Key
from truedigits.model.rounded import RoundedFindings


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    def curve(key: Key) -> Curve:
        x, y = (findings.curves[name] for name in curve_names(key))
        return Curve(levels_label(study, key.compared).plain, x, y)

    blocks = by_block(each for each in rounded.estimates if each.entry.key.statistic == "mde")
    panels = [
        CurvePanel(
            [curve(each.entry.key) for each in block],
            x_axis=_axis(study, key.metric or ""),
            y_axis="Power",
            title=setting_label(study, key.setting).plain,
            y_limits=(0, 1),
            x_mark=study.metric(key.metric or "").sesoi,
            y_mark=study.rules.power,
        )
        for key, block in blocks.items()
    ]
    against = study.label(spec.compared[0], spec.baseline).plain if spec.baseline else None
    note = f"Against {against}." if against else "For the noisiest pair of systems."
    sesoi = " and the smallest difference that matters" * any(p.x_mark for p in panels)
    note += f" Dotted: the target power{sesoi}."
    return {"power": curves(panels, note=note, width=figure_width(study))}


def _axis(study: Study, metric: str) -> str:
    unit = " (points)" * study.metric(metric).percent
    return f"Difference in {metric_in_sentence(study, metric).plain}{unit}"
