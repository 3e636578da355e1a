"""A project's jobs. Each holds only its own slice of the config, so an edit reruns the least."""

from __future__ import annotations

import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import truedigits
from truedigits import kinds
from truedigits.bundled_files import bundled
from truedigits.codec import to_json
from truedigits.config.source import Request
from truedigits.config.table import TableSpec
from truedigits.errors import InputError, Problem, refusal
from truedigits.pipeline.files import Digests, digest, files_under
from truedigits.pipeline.job import BUILD, Job, Stage
from truedigits.pipeline.lock import versions
from truedigits.pipeline.overrides import files_of
from truedigits.pipeline.project import Project
from truedigits.pipeline.usage import declared, installed_packages
from truedigits.readers.patterns import find_files, near_misses, shardable
from truedigits.readers.sheet import RawFile

# Shards take a further stage, so only sources beyond one of these sizes are split.
SHARD_FROM_FILES = 2000
SHARD_FROM_BYTES = 256 * 2**20
SHARDS = 8
# From one of these sizes on, the work on a source takes longer than the imports for it.
_ALONE_FROM_FILES = 500
_ALONE_FROM_BYTES = 4 * 2**20


def plan(
    project: Project, digests: Digests, folder: str = BUILD, notices: Sequence[str] = ()
) -> tuple[Job, ...]:
    """Every job, each after those that it depends on. `notices` join the build's warnings."""
    return _Planner(project, digests, folder).plan(notices)


class _Planner:
    def __init__(self, project: Project, digests: Digests, folder: str) -> None:
        self.project, self.digests, self.folder = project, digests, folder
        self.jobs: dict[str, Job] = {}
        self.specs: dict[str, str] = {}
        self.declared: dict[str, str | None] = {}
        package = Path(truedigits.__file__).parent
        code = self._tree(package, ".py")
        self.code = to_json([versions(), code])
        self.release = digest(to_json([code, self._tree(bundled("templates"), ".j2")]))
        folders = [*map(Path, project.study.templates), bundled("templates")]
        self.templates = digest(self.code + to_json([self._tree(each) for each in folders]))

    def plan(self, notices: Sequence[str]) -> tuple[Job, ...]:
        sources, problems = {}, list[Problem]()
        for name, request in self.project.requests.items():
            try:
                sources[name] = self._source(name, request)
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)
        for name, table in self.project.tables.items():
            self._table(name, table, [sources[source] for source in self.project.reads[name]])
        self._paper(notices)
        return tuple(self.jobs.values())

    def _source(self, name: str, request: Request) -> Job:
        root = self.project.root
        files = find_files(request, root)
        settings = {"request": request.stated(), **_packages([request.source.reader])}
        code = self.digests.of_code([request.source.reader])
        code |= self._declared(request.source.depends_on, f"source `{request.name}`")
        if request.source.expand:
            # The user's own rules may still have to make these, so the job hashes them.
            raw = tuple(file.path for file in files)
            settings = _with_files(settings, files)
            return self._add("validate", name, [], settings, code, raw=raw, alone=True)
        size = _size(files, root)
        alone = bool(code) or len(files) >= _ALONE_FROM_FILES or size >= _ALONE_FROM_BYTES
        large = len(files) >= SHARD_FROM_FILES or size >= SHARD_FROM_BYTES
        if not (large and len(files) > 1 and shardable(request, files, root)):
            settings, hashed = _with_files(settings, files), {**code, **self._raw(files)}
            return self._add("validate", name, [], settings, hashed, size, alone=alone)
        shards: dict[int, list[RawFile]] = defaultdict(list)
        for file in files:
            shards[zlib.crc32(file.path.encode(errors="replace")) % SHARDS].append(file)
        reads = [
            self._add(
                "read",
                f"{name}.{index}",
                [],
                _with_files(settings, shard),
                {**code, **self._raw(shard)},
                _size(shard, root),
                alone=bool(code) or size >= SHARD_FROM_BYTES,
            )
            for index, shard in sorted(shards.items())
        ]
        return self._add(
            "validate", name, reads, settings, self._raw(files) | code, size, alone=True
        )

    def _table(self, name: str, table: TableSpec, sources: Sequence[Job]) -> None:
        study = self.project.study
        used = {*table.metrics_in_use(study), *(use.name for use in table.all_column_uses(study))}
        used |= {table.tune.by} if table.tune else set()
        metrics = {key: metric for key, metric in study.metrics.items() if key in used}
        own = study.model_copy(update={"metrics": metrics})
        analysis = {
            "table": table.stated(presentation=False),
            "study": own.stated(presentation=False),
        }
        functions = [metric.function for metric in metrics.values()]
        code = self.digests.of_code(functions)
        for key, metric in metrics.items():
            code |= self._declared(metric.depends_on, f"metric `{key}`")
        packages = _packages(each.function or each.is_corpus for each in metrics.values())
        # A computed metric, or a method that is asked for by name, may well resample.
        resamples = "method" in analysis["table"] or any(m.compute for m in metrics.values())
        alone = resamples or any(source.runs_alone for source in sources)
        analyze = self._add("analyze", name, sources, analysis | packages, code, alone=alone)
        rounded = self._add("round", name, [analyze], table.digit_options(own))
        presentation = {"table": table.stated(), "study": own.stated(), "templates": self.templates}
        self._add("render", name, [rounded], presentation)
        if kinds.has_part(table.kind, "figures"):
            labels = own.model_copy(update={"templates": ()}).stated()
            self._add("draw", name, [analyze, rounded], {**analysis, "study": labels})

    def _paper(self, notices: Sequence[str]) -> None:
        project = self.project
        standards = {name: self.digests.of(str(path)) for name, path in project.standard.files}
        settings: dict[str, Any] = {"standards": standards, "release": self.release}
        settings["templates"] = self.templates
        settings["overrides"] = vars(project.overrides)
        settings["notices"] = [*notices]
        # The paper warns of these files, which no job reads.
        settings["unread"] = near_misses(project.requests.values(), project.root)
        settings["declared"] = self.declared
        settings["usages"] = [job.usage for job in self.jobs.values() if job.usage]
        config = self.digests.of_all(files_of(project.document))
        paper = self._add("render_paper", "paper", list(self.jobs.values()), settings, config)
        self._add("publish", "paper", [paper], {"output": project.config.output})

    def _add(
        self,
        stage: Stage,
        name: str,
        after: Sequence[Job],
        settings: dict[str, Any],
        digests: dict[str, str | None] | None = None,
        size: int = 0,
        raw: tuple[str, ...] = (),
        alone: bool = False,
    ) -> Job:
        inputs = (*(job.output for job in after), *raw)
        lineage = digest(self.code + "".join(self.specs[job.spec] for job in after))
        job = Job(stage, name, self.folder, inputs, settings, digests or {}, lineage)
        self.specs[job.spec] = digest(to_json(job))
        # Compressed columns take some tens of times their size once they are read.
        before = [each.megabytes for each in after] if stage == "analyze" else []
        megabytes = max([job.megabytes + 1000 * (size // 2**25), *before])
        job = replace(job, megabytes=megabytes, runs_alone=alone)
        self.jobs[job.spec] = job
        return job

    def _declared(self, depends_on: Iterable[str], owner: str) -> dict[str, str | None]:
        found = self.digests.of_all(declared(depends_on, owner, self.project.root))
        self.declared |= found
        return found

    def _raw(self, files: Iterable[RawFile]) -> dict[str, str | None]:
        return self.digests.of_all(name for file in files for name in (file.path, *file.companions))

    def _tree(self, folder: Path, suffix: str = "") -> dict[str, str | None]:
        # A link may lead to the project's root, and so to what each build writes.
        root, real = self.project.root, folder.resolve()
        written = (root / self.folder, root / BUILD, root / ".snakemake", self.project.output)
        skipped = tuple({each.resolve() for each in written} - {real})
        names = (name for name in files_under(folder, skipped) if name.endswith(suffix))
        found = {name: self.digests.of(f"{folder}/{name}") for name in names}
        for name in (name for name in found if found[name] is None):
            # An editor's lock file is a link to nothing too.
            if not Path(name).name.startswith(".") and Path(name).suffix in ("", ".j2"):
                link = os.path.relpath(folder / name, self.project.root)
                remedy = "Mend it, or remove it to use our own templates there."
                raise refusal("is a link to nothing.", remedy, file=link)
        return found


def _packages(needed: Iterable[object]) -> dict[str, str]:
    """For the user's code, which may import any of them, and for sacreBLEU and its tokenizers."""
    return {"packages": installed_packages()} if any(needed) else {}


def _size(files: Iterable[RawFile], root: Path) -> int:
    """A link to nothing, as before a `dvc pull`, is left for the reader to name."""
    paths = (root / file.path for file in files)
    return sum(path.stat().st_size for path in paths if path.exists())


def _with_files(settings: dict[str, Any], files: Iterable[RawFile]) -> dict[str, Any]:
    return {**settings, "files": [vars(file) for file in files]}
