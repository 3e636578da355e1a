"""Run a kind's analysis, and add what every kind's Findings get."""

from __future__ import annotations

from dataclasses import replace
from itertools import starmap

from truedigits import kinds
from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import InputError
from truedigits.model.findings import BuildWarning, Findings
from truedigits.scores.scores import Scores


def analyze(scores: Scores, name: str, spec: TableSpec, study: Study) -> Findings:
    try:
        findings: Findings = kinds.part(spec.kind, "analyze").analyze(scores, spec, study)
    except InputError as error:
        named = (
            each if each.file else replace(each, message=f"table `{name}`: {each.message}")
            for each in error.problems
        )
        raise InputError(*named) from None
    inherited = (warning for warning in scores.warnings if _concerns(warning, spec, study))
    return replace(findings, warnings=tuple(dict.fromkeys((*inherited, *findings.warnings))))


def _concerns(warning: BuildWarning, spec: TableSpec, study: Study) -> bool:
    def shows(factor: str, level: str) -> bool:
        listed = spec.listed(factor)
        return not listed or level in listed or (factor in spec.compared and level == spec.baseline)

    columns = (*spec.metrics_in_use(study), *(use.name for use in spec.column_uses(study)))
    in_use = warning.metric is None or not columns or warning.metric in columns
    return in_use and all(starmap(shows, warning.levels.items()))
