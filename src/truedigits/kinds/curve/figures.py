"""The curves with their bands, in a panel for each task, metric and further setting."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.formats.figures.curves import Curve, CurvePanel, curves
from truedigits.kinds.curve.spec import Spec
from truedigits.layout import labels
from truedigits.layout.plots import drawn, figure_width
from truedigits.model.findings import Entry, Findings
from truedigits.model.keys import Key
from truedigits.model.levels import as_size
from truedigits.model.likeness import grouped
from truedigits.model.rounded import RoundedFindings

_MOST_PANELS = 60
_MOST_MARKED = 12


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    def panel_of(entry: Entry) -> Key:
        key = entry.key
        return Key(setting=key.setting.without(spec.x), metric=key.metric, group=key.group)

    defined = (entry for entry in findings.estimates if entry.estimate.value is not None)
    panels = [_panel(key, own, spec, study) for key, own in grouped(defined, panel_of).items()]
    varies = dict.fromkeys(word for each in findings.estimates for word in each.estimate.varies)
    note = (
        f"Bands are {labels.percentage(study.rules.level)} confidence intervals at each point, "
        f"over {labels.series(varies)}."
    )
    width = figure_width(study, wide=len(panels) > 1)
    figure = curves(panels, note=note * bool(varies), width=width, most_panels=_MOST_PANELS)
    return drawn({"curve": figure})


def _panel(key: Key, entries: Sequence[Entry], spec: Spec, study: Study) -> CurvePanel:
    levels = dict.fromkeys(entry.key.setting[spec.x] for entry in entries)
    sizes = {level: size for level in levels if (size := as_size(level)) is not None}
    sizes = {level: size for level, size in sizes.items() if size > 0 or "x" not in spec.log}
    lines = [
        _curve(labels.levels_label(study, system).plain, own, sizes, spec)
        for system, own in grouped(entries, lambda entry: entry.key.compared).items()
    ]
    # A few sizes on a logarithmic axis are best named as the table names them.
    named = "x" in spec.log and len(sizes) <= _MOST_MARKED
    return CurvePanel(
        lines,
        labels.factor_heading(study, spec.x).plain,
        labels.metric_heading(study, key.metric).plain,
        labels.place_label(study, key).plain,
        log=spec.log,
        x_ticks={size: study.label(spec.x, level).plain for level, size in sizes.items() if named},
    )


def _curve(label: str, entries: Sequence[Entry], sizes: dict[str, float], spec: Spec) -> Curve:
    """A system that has no `x` is a level line across the panel."""
    points = [(sizes[x], e.estimate) for e in entries if (x := e.key.setting[spec.x]) in sizes]
    marked = 0 < len(points) <= _MOST_MARKED
    if not points and sizes and as_size(entries[0].key.setting[spec.x]) is None:
        points = [(end(sizes.values()), entries[0].estimate) for end in (min, max)]
    shown = [(x, own) for x, own in points if "y" not in spec.log or (own.value or 0) > 0]
    shown.sort(key=lambda point: point[0])
    values = [own.value or 0 for _, own in shown]
    limits = [own.ci or (value, value) for (_, own), value in zip(shown, values, strict=True)]
    low, high = ([each[side] for each in limits] for side in (0, 1))
    return Curve(label, [x for x, _ in shown], values, low, high, marked)
