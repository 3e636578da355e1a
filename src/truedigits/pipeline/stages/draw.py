"""Findings → one table's figures, as PDF for the paper and SVG for the report."""

from __future__ import annotations

from pathlib import Path

from truedigits import kinds
from truedigits.formats.figures.canvas import as_pdf, as_svg
from truedigits.model.codec import load
from truedigits.model.findings import Findings
from truedigits.model.rounded import RoundedFindings
from truedigits.pipeline.files import write_archive
from truedigits.pipeline.job import Job
from truedigits.pipeline.stages.settings import table_of


def run(job: Job, root: Path, archive: Path) -> None:
    spec, study = table_of(job)
    findings = load(Findings, root / job.inputs[0])
    rounded = load(RoundedFindings, root / job.inputs[1])
    drawn = {}
    for name, figure in (
        kinds.part(spec.kind, "figures").figures(findings, rounded, spec, study).items()
    ):
        drawn[f"{name}.pdf"] = as_pdf(figure)
        drawn[f"{name}.svg"] = as_svg(figure).encode()
    write_archive(archive, drawn)
