"""Which jobs share a process. Snakemake runs each batch as one of its own jobs.

Imports are most of what a small job costs, and a batch pays for them once. It runs only those of
its jobs whose outputs are missing, so an edit recomputes no more than it would without batches.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, sqrt
from typing import get_args

from truedigits.pipeline.job import BUILD, Job, Stage

_WORTH_MORE_CORES: tuple[Stage, ...] = ("read", "validate", "analyze", "draw")


@dataclass(frozen=True)
class JobBatch:
    """Jobs of one stage. Written out as JSON, this is what the rule's command is given."""

    stage: Stage
    name: str
    folder: str = BUILD
    members: tuple[str, ...] = ()
    """The names of its jobs."""
    inputs: tuple[str, ...] = ()
    """The flags of the batches before it, and the raw files that the user's rules make."""
    superseded: tuple[str, ...] = ()
    """The outputs that follow from those raw files. They are removed whenever the batch starts."""
    megabytes: int = 1000

    @property
    def spec(self) -> str:
        return f"{self.folder}/batches/{self.stage}/{self.name}.json"

    @property
    def flag(self) -> str:
        """The rule's output, which says that each job's outputs are there."""
        return f"{self.folder}/batches/{self.stage}/{self.name}.done"

    @property
    def log(self) -> str:
        return f"{self.folder}/logs/{self.stage}/{self.name}.log"

    @property
    def jobs(self) -> list[Job]:
        """Enough of each job to name its files."""
        return [Job(self.stage, name, self.folder) for name in self.members]


def batches_of(jobs: Sequence[Job]) -> tuple[JobBatch, ...]:
    """Every batch, each after those that it depends on."""
    batches, flags = list[JobBatch](), dict[str, str]()
    for stage in get_args(Stage):
        for members in _dealt([job for job in jobs if job.stage == stage]):
            first, more = members[0], len(members) - 1
            inputs = [name for job in members for name in job.inputs]
            batch = JobBatch(
                stage,
                f"{first.name}+{more}more" if more else first.name,
                first.folder,
                members=tuple(job.name for job in members),
                inputs=tuple(dict.fromkeys(flags.get(name, name) for name in inputs)),
                superseded=_following({*inputs} - flags.keys(), jobs),
                megabytes=max(job.megabytes for job in members),
            )
            flags |= {job.output: batch.flag for job in members}
            batches.append(batch)
    return tuple(batches)


def _dealt(jobs: Sequence[Job]) -> Iterator[Sequence[Job]]:
    """The plan alone decides, and not `--cores`, so that a second run finds nothing to do."""
    yield from ([job] for job in jobs if job.runs_alone)
    if shared := [job for job in jobs if not job.runs_alone]:
        # More batches use more cores, and import more often. The root balances the two.
        count = ceil(sqrt(len(shared) / 2)) if shared[0].stage in _WORTH_MORE_CORES else 1
        ends = (len(shared) * index // count for index in range(count + 1))
        yield from (shared[start:end] for start, end in pairwise(ends))


def _following(files: set[str], jobs: Sequence[Job]) -> tuple[str, ...]:
    outputs = set[str]()
    for job in jobs if files else ():
        if any(name in files or name in outputs for name in job.inputs):
            outputs.add(job.output)
    return tuple(sorted(outputs))
