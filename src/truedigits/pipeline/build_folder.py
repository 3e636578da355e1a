"""Bring the build folder in line with the plan, so that what is out of date is missing.

Snakemake's own triggers miss a changed file with an older time, and everything once `.snakemake/`
is gone. So each job's spec is a file, and an output that its spec no longer describes is removed.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from truedigits.codec import to_json
from truedigits.pipeline.batches import JobBatch, batches_of
from truedigits.pipeline.files import Digests, read_or_none, read_record, write_if_changed
from truedigits.pipeline.job import BUILD, Job
from truedigits.pipeline.plan import plan
from truedigits.pipeline.project import Project, load_project
from truedigits.pipeline.usage import is_outdated

STAMP = "outdated-since"


def prepare(
    root: Path,
    project: Project | None = None,
    folder: str = BUILD,
    notices: Sequence[str] = (),
) -> tuple[Job, ...]:
    """Plan the jobs and write their specs."""
    digests = Digests(root, root / folder / "digests.json")
    jobs = plan(project or load_project(root), digests, folder, notices)
    write_if_changed(root / folder / ".gitignore", "*\n")
    outdated = set[str]()
    for job in jobs:
        spec = to_json(job)
        # Outputs go first: a kill between the two steps must not leave old ones under a new spec.
        if (
            read_or_none(root / job.spec) != spec.encode()
            or not outdated.isdisjoint(job.inputs)
            or not job.is_done(root)
            or _reads_changed_files(job, digests, root)
        ):
            _forget(job, root)
            outdated.add(job.output)
            write_if_changed(root / job.spec, spec)
    published = read_record(root / jobs[-1].output).get("files")
    if not published or digests.changed(published):
        for job in jobs[-2:]:
            _forget(job, root)
            outdated.add(job.output)
    batches = batches_of(jobs)
    for batch in batches:
        if any(job.output in outdated for job in batch.jobs):
            (root / batch.flag).unlink(missing_ok=True)
        write_if_changed(root / batch.spec, to_json(batch))
    if not (root / batches[-1].flag).exists() or not (root / folder / STAMP).exists():
        # For a target further down, Snakemake remakes a missing file only if an input is newer.
        write_if_changed(root / folder / STAMP, str(time.time_ns()))
    _remove_strays(jobs, batches, root)
    digests.save()
    return jobs


def _reads_changed_files(job: Job, digests: Digests, root: Path) -> bool:
    """Files under `expand`, and those that the user's code opens, are in no spec."""
    if job.usage and is_outdated(root / job.usage, root, digests):
        return True
    if job.stage != "validate" or "expand" not in job.settings["request"]["source"]:
        return False
    return bool(digests.changed(read_record(root / job.outputs[1])))


def _forget(job: Job, root: Path) -> None:
    for output in job.outputs:
        (root / output).unlink(missing_ok=True)


def _remove_strays(jobs: Sequence[Job], batches: Sequence[JobBatch], root: Path) -> None:
    """Old logs would pass for this build's errors, and other files belong to removed tables."""
    wanted = {root / name for job in jobs for name in (job.spec, *job.outputs)}
    wanted |= {root / name for batch in batches for name in (batch.spec, batch.flag)}
    compiled = {root / job.compiled_templates for job in jobs if job.stage == "render_paper"}
    for path in (root / jobs[0].folder).glob("*/**/*"):
        if path not in wanted and path.parent not in compiled and path.is_file():
            path.unlink(missing_ok=True)
