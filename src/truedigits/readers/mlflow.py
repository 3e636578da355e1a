"""MLflow's runs: in its SQLite store, its file store (a `meta.yaml` each) or a CSV export."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path, PurePosixPath

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, count, listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.model.variance import FOLDS
from truedigits.readers import fields, mlflow_sqlite, sqlite_files, tools
from truedigits.readers.opening import Head, Opener, damaged
from truedigits.readers.sheet import RawFile, ReaderOutput
from truedigits.readers.tools import TrackedRun, TrackedValue

TOGETHER = True

_RunSteps = tuple[dict[str, str], set[float]]
"""A run's own fields, and the steps at which it logged a metric."""
_DataSets = dict[tuple[str | None, ...], dict[str, str]]
"""For a metric in one setting, the data sets that it was logged for, and a run of each."""

_FINISHED = "FINISHED"
_DELETED = "DELETED"
_STATES = {"1": "RUNNING", "2": "SCHEDULED", "3": _FINISHED, "4": "FAILED", "5": "KILLED"}
_DEFAULTS = {"system": "run_name"}
_TABLES = (".csv", ".tsv")
# The columns that mark the web page's export, and that of `mlflow experiments csv`.
_EXPORTS = ({"Run ID", "Source Type", "Status"}, {"run_id", "experiment_id", "status"})


def recognises(path: str, head: Head) -> bool:
    # The tables' names can lie anywhere in a database, and no other format is one.
    if sqlite_files.is_database(head):
        return True
    name = tools.file_name(path)
    if name == "meta.yaml":
        return "lifecycle_stage:" in head.text or "mlruns/" in path
    rows = tools.header_rows(head, "Status", "status") if name.endswith(_TABLES) else []
    return any(columns <= row for columns in _EXPORTS for row in rows)


def companions(path: str, root: Path) -> list[str]:
    if tools.file_name(path) != "meta.yaml":
        return list(sqlite_files.journals(path, root).values())
    parts = ("metrics", "params", "tags")
    return [file for part in parts for file in _files(path, part, root).values()]


def _files(meta: str, part: str, root: Path) -> dict[str, str]:
    """The files in one of a run's folders, by the name of what they hold."""
    folder = PurePosixPath(meta).with_name(part)
    found = (path for path in sorted((root / folder).rglob("[!.]*")) if path.is_file())
    names = (path.relative_to(root / folder).as_posix() for path in found)
    return {name: str(folder / name) for name in names}


def read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    failed, idle, scored = [], [], []
    datasets: _DataSets = {}

    def results(file: RawFile, runs: Iterable[TrackedRun]) -> Iterator[ReaderOutput]:
        seen: dict[Hashable, list[_RunSteps]] = {}
        for tracked in runs:
            about = tracked.about
            if not fields.keeps(request, file, about, _DEFAULTS):
                continue
            if about["status"] != _FINISHED and not tools.asks_by(request, "status"):
                failed.append((about["run_name"], about["status"]))
            elif curves := _curves(tracked, request, file):
                is_selected = request.source.select and _is_kept(file, about, request)
                for name, logged in curves.items() if is_selected else ():
                    run = about, {each.step for each in logged}
                    alike = seen.setdefault((name, *_keys(file, about, request)), [])
                    for other in alike:
                        _check_apart(run, other, file, request)
                    alike += [run] if run[1] not in (steps for _, steps in alike) else []
                scored.append(about["run_id"])
                called = f"Run `{about['run_name']}` of {file.path}"
                if _is_kept(file, about, request):
                    yield from _logged_again(curves, called, request)
                    _add_datasets(datasets, curves, about, file, request)
                # Of the entries at one step, the last is the one that counts.
                at_steps = (
                    tools.LoggedValue(0, name, step, value)
                    for name, logged in curves.items()
                    for step, value in {each.step: each.value for each in logged}.items()
                )
                yield from tools.curve(file, request, at_steps, about, _DEFAULTS)
            else:
                idle.append((about["run_name"], tracked.metrics))

    for file in files:
        try:
            name = tools.file_name(file.path)
            if name.endswith(_TABLES):
                yield from _export(file, request, opener)
            elif name.endswith(".yaml"):
                yield from results(file, _stored_run(file.path, opener))
            else:
                with sqlite_files.connected(file.path, opener) as database:
                    yield from results(file, mlflow_sqlite.runs(database, file.path))
        except InputError as error:
            yield from error.problems
    yield from _unlike_datasets(datasets)
    yield from tools.unfinished([run for run in failed if run[1] != _DELETED], "status", _FINISHED)
    # To their author these no longer exist, so they are no matter for the paper's note.
    if deleted := sorted(name for name, status in failed if status == _DELETED):
        yield BuildWarning(
            "deleted-runs",
            f"Left out {count(len(deleted), 'deleted run')}: {listing(deleted)}. To read such "
            f"runs, set `where: {{status: [{_FINISHED}, {_DELETED}]}}`.",
        )
    logged = listing(sorted({name for _, own in idle for name in own})) or "nothing"
    if idle and not scored and len(files) == 1:
        yield Problem(
            f"no finished run has any of the tables' metrics. They logged {logged}.",
            f"Name the metric under `columns` of source `{request.name}`.",
            files[0].path,
        )
    elif idle:
        yield BuildWarning(
            "no-metric",
            f"Left out {count(len(idle), 'finished run')} with none of the tables' metrics: "
            f"{listing(name for name, _ in idle)}. These logged {logged}.",
        )


def _curves(run: TrackedRun, request: Request, file: RawFile) -> dict[str, list[TrackedValue]]:
    """The metrics in use, each in the order in which its last entry is MLflow's latest value.

    A key that was logged for several data sets is a field for each, such as `acc@test`.
    """
    specs = [request.source.columns.get(name, name) for name in request.fields()]
    split = [key for key in run.metrics if any(spec.startswith(f"{key}@") for spec in specs)]
    curves: dict[str, list[TrackedValue]] = {}
    for key in dict.fromkeys([*tools.used(request, run.metrics), *split]):
        logged = sorted(run.curve(key), key=_rank)
        names = _field_names(key, {each.dataset for each in logged})
        if len(names) < 2 or not _is_kept(file, run.about, request):
            curves[key] = logged
        elif any(fields.candidates(spec, [key]) for spec in specs):
            raise refusal(
                f"the run `{run.about['run_name']}` logs `{key}` for {len(names)} data sets, so "
                "it is unclear which one to report.",
                f"Name one of {listing(sorted(names.values()))} under `columns` of source "
                f"`{request.name}`, or `{key}@{{task}}` for all of them.",
                file=file.path,
            )
        for each in logged if key in split or len(names) > 1 else ():
            curves.setdefault(names[each.dataset], []).append(each)
    return {name: curves[name] for name in tools.used(request, curves)}


def _rank(entry: TrackedValue) -> tuple[float, float, float]:
    """MLflow's latest value is the greatest by step, time and value. It stores NaN as 0."""
    return entry.step, entry.time, 0 if math.isnan(entry.value) else entry.value


def _field_names(key: str, datasets: set[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """Data sets that were given no name are all called `dataset`, and differ in their digest."""
    parts = 1 if len({each[:1] for each in datasets}) == len(datasets) else 2
    return {each: f"{key}@{'-'.join(each[:parts]) or 'none'}" for each in datasets}


def _add_datasets(
    datasets: _DataSets,
    curves: dict[str, list[TrackedValue]],
    about: dict[str, str],
    file: RawFile,
    request: Request,
) -> None:
    roles = request.roles
    keys = [key for key in (*roles.factors, FOLDS.key) if key not in roles.compared]
    setting = [fields.value_of(key, request, file, about, _DEFAULTS) for key in keys]
    for name, logged in curves.items():
        if dataset := logged and logged[-1].dataset:
            called = "-".join(dataset) if dataset[0] == "dataset" else dataset[0]
            datasets.setdefault((name, *setting), {}).setdefault(called, about["run_name"])


def _unlike_datasets(datasets: _DataSets) -> Iterator[BuildWarning]:
    for (name, *_), runs in datasets.items():
        if len(runs) > 1:
            yield BuildWarning(
                "task-setup",
                f"The runs {listing(runs.values())} log `{name}` for different data sets, "
                f"{listing(runs)}, and share a column. Name one under `columns`, as in "
                f"`{name}@{next(iter(runs))}`, or `{name}@{{task}}` for all of them.",
                f"The runs' `{name}` is from different data sets.",
            )


def _logged_again(
    curves: dict[str, list[TrackedValue]], run: str, request: Request
) -> Iterator[BuildWarning]:
    """Where a value was overruled, or where the latest is not the one that was written last."""
    for name, logged in curves.items() if request.column_uses else ():
        kept = {each.step: each for each in logged}
        newest, latest = max(logged, key=lambda each: (each.time, *_rank(each))), logged[-1]
        rivals = [(newest, latest), *((each, kept[each.step]) for each in reversed(logged))]
        for other, own in rivals:
            if str(other.value) != str(own.value):
                yield BuildWarning(
                    "logged-again",
                    f"{run} logs `{name}` as {own.value:.6g} at step {own.step:.15g}, and "
                    f"{'later' if other.time > own.time else 'also'} as {other.value:.6g} at step "
                    f"{other.step:.15g}. As in MLflow, the latest value is the greatest by step, "
                    f"then time, then value, which is {latest.value:.6g}. If these are two runs or "
                    "two data sets, log them apart.",
                )
                break


def _is_kept(file: RawFile, about: dict[str, str], request: Request) -> bool:
    """Whether this run will pass `where` and `exclude`."""

    def is_listed(name: str, values: Sequence[str]) -> bool:
        return fields.is_one_of(fields.value_of(name, request, file, about, _DEFAULTS), values)

    source = request.source
    # A test of something that is no field of a whole run, such as a step, rules out no run.
    where = {
        name: values
        for name, values in source.where.items()
        if source.columns.get(name, name).startswith(("params.", "tags."))
    }
    kept = all(starmap(is_listed, where.items()))
    return kept and not any(starmap(is_listed, source.exclude.items()))


def _keys(file: RawFile, about: dict[str, str], request: Request) -> list[str | None]:
    return [fields.value_of(key, request, file, about, _DEFAULTS) for key in request.roles.identity]


def _check_apart(run: _RunSteps, other: _RunSteps, file: RawFile, request: Request) -> None:
    """Two runs of one file with equal keys would pass for one, with the longer one's score."""
    (a, own_steps), (b, other_steps) = other, run
    if own_steps == other_steps or (own_steps.isdisjoint(other_steps) and not request.source.rows):
        return
    differing = [k for k in a | b if k.startswith("params.") and a.get(k) != b.get(k)]
    raise refusal(
        f"the runs `{a['run_name']}` ({a['run_id']}) and `{b['run_name']}` ({b['run_id']}) have "
        "the same keys, but curves over different steps."
        + f" They differ in {listing(differing)}."
        * bool(differing),
        f"Map what tells them apart under `columns` of source `{request.name}`, as in "
        "`{seed: run_id}` for plain repeats, or leave one out with `exclude: {run_id: ID}`.",
        file=file.path,
    )


def _stored_run(path: str, opener: Opener) -> Iterator[TrackedRun]:
    if about := _about(path, opener):
        metrics = _files(path, "metrics", opener.root)
        yield TrackedRun(about, metrics, lambda name: _metric(metrics[name], opener))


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
        "status": _DELETED if deleted else _STATES.get(meta["status"], meta["status"]),
    }


def _metric(path: str, opener: Opener) -> list[TrackedValue]:
    """A metric's lines: time, value, then perhaps a step and a data set."""
    text = opener.text(path)
    logged = []
    for line, row in enumerate(text.rstrip().splitlines(), 1):
        if len(parts := row.split()) not in (2, 3, 5) or not text.endswith("\n"):
            raise damaged(path, "MLflow metric", "each line must be a time, a value and a step")
        time, value, step = (
            tools.parse_number(part, "an entry", path, line) for part in [*parts, "0"][:3]
        )
        logged.append(TrackedValue(step, time, value, tuple(parts[3:])))
    return logged


def _export(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    from truedigits.readers.delimited import read_table

    table = read_table(file, opener, ["run_id", "status"])
    status = "Status" if "Status" in table.fields else "status"
    names = ("Name", "tags.mlflow.runName", "Run ID")
    name = next((n for n in names if n in table.fields and all(tools.cells(table, n))), "run_id")
    return tools.finished_rows(table, tools.rows(table), request, status, _FINISHED, name)
