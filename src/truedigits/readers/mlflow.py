"""MLflow's file store, where a run is its `meta.yaml`, and its CSV exports of runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from truedigits.config.source import Request
from truedigits.errors import InputError, count, listing
from truedigits.model.findings import BuildWarning
from truedigits.readers import fields, tools
from truedigits.readers.opening import Head, Opener, damaged
from truedigits.readers.sheet import RawFile, ReaderOutput

TOGETHER = True

_FINISHED = "FINISHED"
_STATES = {"1": "RUNNING", "2": "SCHEDULED", "3": _FINISHED, "4": "FAILED", "5": "KILLED"}
_DEFAULTS = {"system": "run_name"}
# The columns that mark the web page's export, and that of `mlflow experiments csv`.
_EXPORTS = ({"Run ID", "Source Type", "Status"}, {"run_id", "experiment_id", "status"})


def recognises(path: str, head: Head) -> bool:
    name = tools.file_name(path)
    if name == "meta.yaml":
        return "lifecycle_stage:" in head.text or "mlruns/" in path
    if not name.endswith(".csv"):
        return False
    header = set(head.first_line.replace('"', "").split(","))
    return any(columns <= header for columns in _EXPORTS)


def companions(path: str, root: Path) -> list[str]:
    if tools.file_name(path) != "meta.yaml":
        return []
    parts = ("metrics", "params", "tags")
    return [file for part in parts for file in _files(path, part, root).values()]


def _files(meta: str, part: str, root: Path) -> dict[str, str]:
    """The files in one of a run's folders, by the name of what they hold."""
    folder = PurePosixPath(meta).with_name(part)
    found = (path for path in sorted((root / folder).rglob("[!.]*")) if path.is_file())
    names = (path.relative_to(root / folder).as_posix() for path in found)
    return {name: str(folder / name) for name in names}


def read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    failed, idle = [], []
    for file in files:
        try:
            if tools.file_name(file.path).endswith(".csv"):
                yield from _export(file, request, opener)
                continue
            about = _about(file.path, opener)
            if not about or not fields.keeps(request, file, about, _DEFAULTS):
                continue
            metrics = _files(file.path, "metrics", opener.root)
            if about["status"] != _FINISHED and not tools.asks_by(request, "status"):
                failed.append((about["run_name"], about["status"]))
            elif names := tools.used(request, metrics):
                logged = [each for name in names for each in _metric(name, metrics[name], opener)]
                yield from tools.curve(file, request, logged, about, _DEFAULTS)
            else:
                idle.append((about["run_name"], metrics))
        except InputError as error:
            yield from error.problems
    yield from tools.unfinished(failed, "status", _FINISHED)
    if idle:
        yield BuildWarning(
            "no-metric",
            f"Left out {count(len(idle), 'finished run')} with none of the tables' metrics: "
            f"{listing(name for name, _ in idle)}. These logged "
            f"{listing(sorted({name for _, own in idle for name in own})) or 'nothing'}.",
        )


def _about(path: str, opener: Opener) -> dict[str, str]:
    """A run's ids, state, parameters and tags. Empty for an experiment's or a model's file."""
    meta = {
        key: str(value) for key, value in tools.scalars(tools.read_settings(path, opener)).items()
    }
    run_id = meta.get("run_id") or meta.get("run_uuid")
    if not run_id or "status" not in meta:
        if "artifact_uri" in meta or (
            "model_id" not in meta and _files(path, "metrics", opener.root)
        ):
            raise damaged(path, "MLflow run", "it has no `run_id` or no `status`")
        return {}
    about = {
        f"{part}.{name}": opener.text(file).strip()
        for part in ("params", "tags")
        for name, file in _files(path, part, opener.root).items()
        if (opener.root / file).read_bytes().strip()
    }
    deleted = meta.get("lifecycle_stage") == "deleted"
    return about | {
        "run_id": run_id,
        "run_name": meta.get("run_name") or about.get("tags.mlflow.runName") or run_id,
        "experiment_id": meta.get("experiment_id", ""),
        "status": "DELETED" if deleted else _STATES.get(meta["status"], meta["status"]),
    }


def _metric(name: str, path: str, opener: Opener) -> list[tools.LoggedValue]:
    """A metric's lines: time, value, then perhaps a step and a data set."""
    text = opener.text(path)
    logged = []
    for line, row in enumerate(text.rstrip().splitlines(), 1):
        if len(parts := row.split()) not in (2, 3, 5) or not text.endswith("\n"):
            raise damaged(path, "MLflow metric", "each line must be a time, a value and a step")
        time, value, step = (
            tools.parse_number(part, "an entry", path, line) for part in [*parts, "0"][:3]
        )
        logged.append((time, step, value))
    logged.sort(key=lambda entry: entry[:2])
    return [tools.LoggedValue(0, name, step, value) for _, step, value in logged]


def _export(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    from truedigits.readers.delimited import read_table

    table = read_table(file, opener, ["run_id", "status"])
    status = "Status" if "Status" in table.fields else "status"
    names = ("Name", "tags.mlflow.runName", "Run ID")
    name = next((n for n in names if n in table.fields and all(tools.cells(table, n))), "run_id")
    return tools.finished_rows(table, tools.rows(table), request, status, _FINISHED, name)
