"""Each arm's difference from the control, against the threshold for shipping."""

from __future__ import annotations

from matplotlib.figure import Figure

from truedigits.config.study import Study
from truedigits.kinds.ab.spec import Spec
from truedigits.layout.plots import score_figures
from truedigits.model.findings import Findings
from truedigits.model.rounded import RoundedFindings


def figures(
    findings: Findings, rounded: RoundedFindings, spec: Spec, study: Study
) -> dict[str, Figure]:
    return score_figures(rounded, study)
