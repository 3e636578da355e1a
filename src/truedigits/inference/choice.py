"""The design that a metric's `compute` and a table's `method` call for."""

from __future__ import annotations

from truedigits.config.study import Study
from truedigits.config.table import MethodName
from truedigits.inference.bootstrap import BootstrapDesign
from truedigits.inference.computed_design import ComputedDesign
from truedigits.inference.design import Design
from truedigits.inference.named_tests import ChosenTestDesign
from truedigits.scores.scores import Scores


def design_for(
    scores: Scores, study: Study, metric: str, method: MethodName | None = None
) -> Design:
    if method in ("bootstrap", "bca"):
        return BootstrapDesign(scores, study, bca=method == "bca")
    if method:
        return ChosenTestDesign(scores, study, method)
    if study.metric(metric).function:
        return BootstrapDesign(scores, study, expanded=True)
    return (ComputedDesign if study.metric(metric).compute else Design)(scores, study)
