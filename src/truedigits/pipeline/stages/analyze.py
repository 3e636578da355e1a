"""Scores → one table's Findings."""

from __future__ import annotations

from pathlib import Path

from truedigits.model.codec import to_json
from truedigits.pipeline.analysis import analyze
from truedigits.pipeline.job import Job
from truedigits.pipeline.stages.settings import table_of
from truedigits.scores.join import join
from truedigits.scores.scores import Scores


def run(job: Job, root: Path, findings: Path) -> None:
    scores = join([Scores.load(root / source) for source in job.inputs])
    findings.write_text(to_json(analyze(scores, job.name, *table_of(job))), encoding="utf-8")
