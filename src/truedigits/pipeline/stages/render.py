"""Digits → one table's LaTeX, Markdown, sentences and result JSON."""

from __future__ import annotations

from pathlib import Path

from truedigits.layout.view import View
from truedigits.model.codec import load, to_json
from truedigits.model.rounded import RoundedFindings
from truedigits.pipeline.job import Job
from truedigits.pipeline.result import present_with_result
from truedigits.pipeline.stages.settings import table_of


def run(job: Job, root: Path, presented: Path) -> None:
    view = View(job.name, *table_of(job), load(RoundedFindings, root / job.inputs[0]))
    presented.write_text(to_json(present_with_result(view, root)), encoding="utf-8")
