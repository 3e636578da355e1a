"""Run a job, or a batch of them, and turn each failure into a message and a log."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, chdir, suppress
from dataclasses import replace
from pathlib import Path
from posixpath import normpath

from truedigits import progress
from truedigits.codec import load, to_json
from truedigits.errors import InputError, listing, refusal, system_failure
from truedigits.model.text import with_codes_shown
from truedigits.pipeline import stages
from truedigits.pipeline.batches import JobBatch
from truedigits.pipeline.files import Digests, refuse_changes, replacing
from truedigits.pipeline.job import Job
from truedigits.pipeline.usage import recorded


def run(job: Job, root: Path, *, watch_spec: bool = False) -> None:
    """The stage writes drafts, which become outputs only if what it read has stood still."""
    stage, root = getattr(stages, job.stage), root.absolute()
    cache = root / job.folder / "digests.json"
    with chdir(root), ExitStack() as stack:
        drafts = [stack.enter_context(replacing(root / name)) for name in job.outputs]
        read = job.digests
        if job.usage:
            with recorded(root, Digests(root, cache)) as usage:
                stage(job, root, *drafts[:-1])
            drafts[-1].write_text(to_json(usage), encoding="utf-8")
            read = usage.inputs | read
        else:
            stage(job, root, *drafts)
        changed = Digests(root, cache).changed(read)
        if watch_spec and (root / job.spec).read_text(encoding="utf-8") != to_json(job):
            changed.append(job.spec)
        refuse_changes(changed)


def main(spec: str, target: str | None = None) -> int:
    batch = load(JobBatch, Path(spec))
    # Under a module's prefix, the project's root is not where Snakemake runs.
    os.chdir(Path(spec).as_posix().removesuffix(normpath(batch.spec)) or ".")
    if target:
        (job,) = batch.jobs
        return _report(
            replace(batch, name=target), [_unpublished(load(Job, Path(job.spec)), target)]
        )
    for name in batch.superseded:
        Path(name).unlink(missing_ok=True)
    # Each job gets its turn, so that one build shows every mistake.
    failures = [_failure(job, batch) for job in batch.jobs if not job.is_done(Path())]
    if not any(failures):
        # Snakemake takes a newer file with the same content for an unchanged one.
        _write(batch.flag, str(time.time_ns()))
    return _report(batch, failures)


def _failure(outline: Job, batch: JobBatch) -> InputError | None:
    """Run the job, and return what stopped it."""
    try:
        with progress.shown(outline.name):
            run(load(Job, Path(outline.spec)), Path.cwd(), watch_spec=True)
    except InputError as error:
        return error
    except OSError as error:
        return system_failure(error)
    except Exception as error:
        import traceback

        details = f"{replace(batch, name=outline.name).log}.details"
        _write(details, traceback.format_exc())
        message = f"truedigits itself failed to {batch.stage} `{outline.name}`: {error!r}."
        return refusal(message, f"Please report this, with {details}.")
    return None


def _unpublished(job: Job, target: str) -> InputError | None:
    """Which files a table has is known only once it is built."""
    output = job.settings["output"]
    if Path(output, target).is_file():
        return None
    tables = (path.name for path in sorted(Path(output).glob(f"{target.partition('.')[0]}.*")))
    remedy = f"Ask for one of {listing(tables, 12)}, or add its format to `formats` in the config."
    return refusal(
        "is not among the files that the config makes.", remedy, file=f"{output}/{target}"
    )


def _report(batch: JobBatch, failures: Iterable[InputError | None]) -> int:
    """Returns the exit code."""
    messages = dict.fromkeys(with_codes_shown(str(each)) + "\n" for each in failures if each)
    if messages:
        _write(batch.log, "".join(messages))
        sys.stderr.write("".join(messages))
    return int(bool(messages))


def _write(name: str, text: str) -> None:
    # On a full disk there is no log, and the message still reaches the terminal.
    with suppress(OSError):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8", errors="replace")
