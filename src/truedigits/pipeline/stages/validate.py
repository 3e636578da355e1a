"""A source's raw files, or its shards → Scores, and the digests of what was read."""

from __future__ import annotations

import json
from pathlib import Path

from truedigits.config.source import Request
from truedigits.pipeline.files import Digests
from truedigits.pipeline.job import Job
from truedigits.pipeline.stages.read import files_of
from truedigits.readers.patterns import find_files
from truedigits.scores.load import load_source, validate_shards


def run(job: Job, root: Path, scores: Path, digests: Path) -> None:
    request = Request.model_validate(job.settings["request"])
    read = job.digests
    if "files" in job.settings:
        files = files_of(job)
        if request.source.expand:
            # Only now that they exist can it be told which other files their reader opens.
            files = find_files(request, root)
            names = (name for file in files for name in (file.path, *file.companions))
            read = {**read, **Digests(root).of_all(names)}
        load_source(request, files, root).save(scores)
    else:
        validate_shards(request, [root / shard for shard in job.inputs]).save(scores)
    digests.write_text(json.dumps(read), encoding="utf-8")
