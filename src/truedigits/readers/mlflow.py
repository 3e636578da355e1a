"""MLflow's file store, where a run is its `meta.yaml`, and its CSV exports of runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from truedigits.config.source import Request
from truedigits.errors import InputError, count, listing
from truedigits.model.findings import BuildWarning
from truedigits.readers import fields, tools
from truedigits.readers.opening import damaged, read_text
from truedigits.readers.sheet import RawFile, ReaderOutput

TOGETHER = True

_FINISHED = "FINISHED"
_STATES = {"1": "RUNNING", "2": "SCHEDULED", "3": _FINISHED, "4": "FAILED", "5": "KILLED"}
_DEFAULTS = {"system": "run_name"}
# The columns that mark the web page's export, and that of `mlflow experiments csv`.
_EXPORTS = ({b"Run ID", b"Source Type", b"Status"}, {b"run_id", b"experiment_id", b"status"})


def recognises(path: str, head: bytes) -> bool:
    name = tools.file_name(path)
    if name == "meta.yaml":
        return b"lifecycle_stage:" in head or "mlruns/" in path
    if not name.endswith(".csv"):
        return False
    header = set(head.partition(b"\n")[0].strip().replace(b'"', b"").split(b","))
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


def read(files: Sequence[RawFile], request: Request, root: Path) -> Iterator[ReaderOutput]:
    failed, idle = [], []
    for file in files:
        try:
            if tools.file_name(file.path).endswith(".csv"):
                yield from _export(file, request, root)
                continue
            about = _about(file.path, root)
            if not about or not fields.keeps(request, file, about, _DEFAULTS):
                continue
            metrics = _files(file.path, "metrics", root)
            if about["status"] != _FINISHED and not tools.asks_by(request, "status"):
                failed.append((about["run_name"], about["status"]))
            elif names := tools.used(request, metrics):
                points = [point for name in names for point in _points(name, metrics[name], root)]
                yield from tools.curve(file, request, points, about, _DEFAULTS)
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
            f"{listing(sorted({name for _, logged in idle for name in logged})) or 'nothing'}.",
        )


def _about(path: str, root: Path) -> dict[str, str]:
    """A run's ids, state, parameters and tags. Empty for an experiment's or a model's file."""
    meta = {
        key: str(value) for key, value in tools.scalars(tools.read_settings(path, root)).items()
    }
    run_id = meta.get("run_id") or meta.get("run_uuid")
    if not run_id or "status" not in meta:
        if "artifact_uri" in meta or ("model_id" not in meta and _files(path, "metrics", root)):
            raise damaged(path, "MLflow run", "it has no `run_id` or no `status`")
        return {}
    about = {
        f"{part}.{name}": read_text(file, root).strip()
        for part in ("params", "tags")
        for name, file in _files(path, part, root).items()
        if (root / file).read_bytes().strip()
    }
    deleted = meta.get("lifecycle_stage") == "deleted"
    return about | {
        "run_id": run_id,
        "run_name": meta.get("run_name") or about.get("tags.mlflow.runName") or run_id,
        "experiment_id": meta.get("experiment_id", ""),
        "status": "DELETED" if deleted else _STATES.get(meta["status"], meta["status"]),
    }


def _points(name: str, path: str, root: Path) -> list[tuple[int, tools.Point]]:
    """A metric's lines: time, value, then perhaps a step and a data set."""
    text = read_text(path, root)
    logged = []
    for line, row in enumerate(text.rstrip().splitlines(), 1):
        if len(parts := row.split()) not in (2, 3, 5) or not text.endswith("\n"):
            raise damaged(path, "MLflow metric", "each line must be a time, a value and a step")
        time, value, step = (
            tools.parse_number(part, "an entry", path, line) for part in [*parts, "0"][:3]
        )
        logged.append((time, step, value))
    logged.sort(key=lambda entry: entry[:2])
    return [(0, (name, step, value)) for _, step, value in logged]


def _export(file: RawFile, request: Request, root: Path) -> Iterator[ReaderOutput]:
    from truedigits.readers.delimited import read_table

    table = read_table(file, root, ["run_id", "status"])
    status = "Status" if "Status" in table.columns else "status"
    names = ("Name", "tags.mlflow.runName", "Run ID")
    name = next((n for n in names if all(tools.cells(table.columns.get(n, [None])))), "run_id")
    table = replace(table, defaults={"system": name})
    return tools.finished_rows(table, request, status, _FINISHED, name)
