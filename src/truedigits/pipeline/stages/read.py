"""One shard of a large source → its rows, not yet validated."""

from __future__ import annotations

from pathlib import Path

from truedigits.config.source import Request
from truedigits.model.codec import from_data
from truedigits.pipeline.job import Job
from truedigits.readers.base import RawFile
from truedigits.scores.load import read_shard


def run(job: Job, root: Path, rows: Path) -> None:
    read_shard(Request.model_validate(job.settings["request"]), files_of(job), root, rows)


def files_of(job: Job) -> tuple[RawFile, ...]:
    return from_data(tuple[RawFile, ...], job.settings["files"])
