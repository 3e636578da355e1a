"""The planned batches as Snakemake's rules see them."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from posixpath import join, normpath
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from truedigits.codec import from_json, to_json
from truedigits.errors import InputError, refusal, system_failure
from truedigits.pipeline.batches import JobBatch, batches_of
from truedigits.pipeline.build_folder import STAMP, prepare
from truedigits.pipeline.files import write_if_changed
from truedigits.pipeline.invocation import invocation_of, prefix_of
from truedigits.pipeline.job import BUILD, Stage
from truedigits.pipeline.outcome import Planned, announce

_GRAPH = "graph.json"
_PUBLISHED = (
    r"(?:(?:TABLES)(?:(?:\.(?:sentences|appendix|tuned))?\.(?:tex|md|typ)|\.json|\.[\w.-]+\.pdf)"
    r"|truedigits\.(?:lock|bib|(?:macros|methods)[\w.]*\.(?:tex|md|typ|dat))|report\.html)"
)


def job_command(python: str = sys.executable) -> str:
    """The `shell` of a job's rule, quoted for the shell that Snakemake uses.

    Python is named in the text, since with any `params` Snakemake loads pandas at every start.
    """
    from snakemake.shell import shell
    from snakemake.utils import cmd_exe_quote

    quote = cmd_exe_quote if sys.platform == "win32" and not shell.get_executable() else shlex.quote
    program = quote(python).replace("{", "{{").replace("}", "}}")
    # -P keeps a user's own `random.py` or `json.py` from shadowing the real one.
    return program + " -P -m truedigits.pipeline {input.spec:q}"


@dataclass(frozen=True)
class Graph:
    """Its paths start at Snakemake's working folder."""

    batches: tuple[JobBatch, ...]
    home: str
    output: str
    is_moved: bool
    """The module has a prefix."""

    def spec(self, stage: Stage, name: str = "{name}") -> Any:
        """Its time is no reason to run: planning removes the flag of a batch that has work."""
        from snakemake.io import ancient

        return ancient(self._path(self._named(stage, name).spec))

    def inputs(self, stage: Stage) -> Callable[[Any], list[str]]:
        if stage == "publish":
            # Otherwise a failed build, retried, would find nothing to do and exit 0.
            stamp = self._path(f"{self.batches[0].folder}/{STAMP}")
            return lambda wildcards: [*self.everything()[:-1], stamp]
        return lambda wildcards: [*map(self._path, self._batch(stage, wildcards.name).inputs)]

    def flag(self, stage: Stage) -> str:
        return self._path(self._named(stage).flag)

    def log(self, stage: Stage, name: str = "{name}") -> str:
        return self._path(self._named(stage, name).log)

    def megabytes(self, stage: Stage) -> Callable[[Any], int]:
        return lambda wildcards: self._batch(stage, wildcards.name).megabytes

    def threads(self, stage: Stage) -> Callable[[Any], int]:
        """Arrow uses a second thread on large files only, and those are read in a job alone."""
        return lambda wildcards: 1 if self._batch(stage, wildcards.name).members[1:] else 2

    def everything(self) -> list[str]:
        return [self._path(batch.flag) for batch in self.batches]

    def forced(self, workflow: Any) -> Callable[[Any], list[str]]:
        """Removes what `--forceall` or `--forcerun` asks for, which a batch would otherwise skip.

        It is an input function without files, since Snakemake knows these flags no earlier.
        """

        @cache  # A checkpoint of the user's has inputs worked out again, in mid-build.
        def forget() -> list[str]:
            asked, forced = workflow.dag_settings, set[str]()
            if workflow.executor_plugin is None or workflow.dryrun or workflow.touch:
                return []  # As under `--dag`, no job will run.
            rules = (rule for rule in workflow.rules if rule.name in asked.forcerun)
            named = {str(output) for rule in rules for output in rule.output}
            for batch in self.batches:
                is_named = asked.forceall or self.flag(batch.stage) in named
                if is_named or not forced.isdisjoint(batch.inputs):
                    forced.add(batch.flag)
                    for job in batch.jobs:
                        Path(self.home, job.output).unlink(missing_ok=True)
            return []

        return lambda wildcards: forget()

    def published(self) -> str:
        """Matches each file of ours in the output folder, and none of the user's there."""
        pattern = f"{self.output}/{{file}}"
        # Snakemake would put its backup of such a path outside .snakemake/, over another file.
        is_far = normpath(join(self.home, pattern)).startswith("../../")
        return Path(self.home, pattern).resolve().as_posix() if is_far else self._path(pattern)

    def published_names(self) -> str:
        tables = (name for each in self.batches if each.stage == "render" for name in each.members)
        return _PUBLISHED.replace("TABLES", "|".join(map(re.escape, tables)))

    def advice(self, target: str, refreshed: Sequence[str]) -> str | None:
        """What to run for a target that a build writes, but that is no output of a rule."""
        path, folder = Path(target).resolve(), Path(self.home, self.output).resolve()
        if path.parent == folder and re.fullmatch(self.published_names(), path.name):
            known = self.published().replace("{file}", path.name)
            return None if Path(known) == Path(target) else f"Run `snakemake {known}`."
        if path == folder or any(path == Path(self.home, each).resolve() for each in refreshed):
            return "Run `snakemake` with no target, or `truedigits build`, which writes it."
        return None

    def _named(self, stage: Stage, name: str = "{name}") -> JobBatch:
        return JobBatch(stage, name, self.batches[0].folder)

    def _batch(self, stage: Stage, name: str) -> JobBatch:
        return next(each for each in self.batches if (each.stage, each.name) == (stage, name))

    def _path(self, name: str) -> str:
        from snakemake.io import local

        # Snakemake leaves a local path alone, and these have their prefix already.
        return local(normpath(join(self.home, name))) if self.is_moved else name


def load_graph(workflow: Any, config: Mapping[str, Any]) -> Graph:
    """Plan the build. A job on a cluster parses the Snakefile again, and only reads that plan."""
    try:
        prefix = prefix_of(workflow)
        stored = Path(prefix, BUILD, _GRAPH)
        if not workflow.is_main_process:
            return from_json(Graph, stored.read_text(encoding="utf-8"))
        asked = invocation_of(workflow, config)
        root, output = asked.project.root, Path(asked.project.config.output).as_posix()
        _hold_lock(stored.parent.resolve())
        jobs = prepare(root, asked.project, asked.folder, asked.notices)
        graph = Graph(batches_of(jobs), asked.home, output, bool(prefix))
        write_if_changed(stored, to_json(graph))
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(str(system_failure(error)))
    # Snakemake tells a Snakefile nothing of the targets.
    for target in (word for word in sys.argv[1:] if Path(word) != Path()):
        # No error, since a later rule of the user's may make it.
        if advice := graph.advice(target, asked.project.config.refresh):
            print(f"warning: `{target}` is no target of truedigits. {advice}", file=sys.stderr)
    announce(Planned(str(root), asked.folder, output), workflow)
    return graph


@cache
def _hold_lock(folder: Path) -> BaseFileLock:
    """Specs are written before Snakemake takes its own lock. This one ends with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "running.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise refusal("another build is running in this folder.", "Wait for it to end.") from None
    return lock
