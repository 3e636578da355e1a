"""Run a kind's analysis, and add what every kind's Findings get."""

from __future__ import annotations

from dataclasses import replace

from truedigits import kinds
from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import InputError
from truedigits.model.findings import BuildWarning, Findings
from truedigits.scores.scores import Scores

_DIGIT_LEVEL = 0.95


def analyze(scores: Scores, name: str, spec: TableSpec, study: Study) -> Findings:
    try:
        findings = _findings(scores, spec, study)
    except InputError as error:
        named = (
            each if each.file else replace(each, message=f"table `{name}`: {each.message}")
            for each in error.problems
        )
        raise InputError(*named) from None
    inherited = (warning for warning in scores.warnings if _concerns(warning, spec, study))
    return replace(findings, warnings=tuple(dict.fromkeys((*inherited, *findings.warnings))))


def _findings(scores: Scores, spec: TableSpec, study: Study) -> Findings:
    """The digit rule works from 95% intervals, so any other level takes a second pass."""
    run = kinds.part(spec.kind, "analyze").analyze
    findings: Findings = run(scores, spec, study)
    if study.rules.level == _DIGIT_LEVEL:
        return findings
    rules = study.rules.model_copy(update={"level": _DIGIT_LEVEL})
    again: Findings = run(scores, spec, study.model_copy(update={"rules": rules}))
    limits = {entry.key: entry.estimate.ci for entry in again.estimates}
    estimates = tuple(
        replace(entry, estimate=replace(entry.estimate, ci95=limits.get(entry.key)))
        for entry in findings.estimates
    )
    return replace(findings, estimates=estimates)


def _concerns(warning: BuildWarning, spec: TableSpec, study: Study) -> bool:
    systems = (*spec.systems, spec.baseline) if spec.systems else None
    columns = (*spec.metrics_in_use(study), *(use.name for use in spec.column_uses(study)))
    scopes = ((warning.system, systems), (warning.task, spec.tasks), (warning.metric, columns))
    return all(name is None or not chosen or name in chosen for name, chosen in scopes)
