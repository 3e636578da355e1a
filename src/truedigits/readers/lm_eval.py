"""lm-evaluation-harness: results files from before and since version 0.4, and samples files.

A results file has a total for each task and filter. A samples file (`--log_samples`) has a record
for each document and filter, and takes the place of its totals where both are given.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import Levels
from truedigits.readers import fields
from truedigits.readers.harnesses import VERSION, RunDifferences
from truedigits.readers.json_files import json_records, read_json
from truedigits.readers.opening import Head, Opener
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet, frame_of_records
from truedigits.readers.tools import (
    entries,
    file_name,
    mapping,
    number,
    scalars,
    shown_as,
    text_or_number,
    used,
)

TOGETHER = True

_SAMPLES = re.compile(r'\s*\[?\s*\{\s*"doc_id"\s*:\s*\d+\s*,\s*"doc"\s*:')
_RESULTS = re.compile(r'\s*\{\s*"results"\s*:\s*\{')
_OWN_KEYS = re.compile(r'"(versions|group_subtasks|n-shot)"\s*:\s*\{')
_DEFAULTS = {"system": "model_name", "item": "doc_id"}

_STDERR = "_stderr"
_NO_FILTER = "none"
_NOT_TOTALS = ("alias", "name", "sample_len", "samples", " ")
# In the order in which the harness itself picks `model_name`.
_MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "path", "engine")

_SAMPLES_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl?")
_HASHES = ("doc_hash", "target_hash")
_NOT_SCORES = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_SCORES |= {"metrics", "prompt_hash", *_HASHES}
# Per document these hold a log-likelihood, whose mean is not the metric.
_NOT_AVERAGED = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")


@dataclass
class _TaskTotals:
    """What a results file says about one task or group."""

    values: dict[str, dict[str, float]]
    """By filter and then metric. A standard error's name ends in `_stderr`."""
    n_items: int | None
    n_available: int | None = None
    about: dict[str, object] = field(default_factory=dict)
    aggregations: dict[str, str] = field(default_factory=dict)
    """How each metric sums up its documents' values, where the file says."""
    sizes: dict[tuple[str, str], int | None] = field(default_factory=dict)
    """By filter and metric, the N of a metric that is not over all documents, if it is known."""

    def size(self, name: str, metric: str) -> int | None:
        return self.sizes.get((name, metric), self.n_items)

    def is_mean(self, metric: str) -> bool:
        usual = "" if metric in _NOT_AVERAGED else "mean"
        return self.aggregations.get(metric, usual) in ("mean", "nanmean")


@dataclass
class _Results:
    """A results file."""

    path: str
    about: dict[str, object]
    tasks: dict[str, _TaskTotals]
    groups: dict[str, list[str]]
    limit: float | None

    def members(self, group: str) -> list[str]:
        """Every group and task under a group, at any depth."""
        found = list(self.groups.get(group, []))
        for name in found:
            found += [member for member in self.groups.get(name, []) if member not in found]
        return [name for name in found if name != group]

    def leaves(self, group: str) -> list[str]:
        return [name for name in self.members(group) if name not in self.groups]

    def parts(self, task: str) -> dict[str, _TaskTotals]:
        """The tasks that were run for a group, or the task itself."""
        return {name: self.tasks[name] for name in self.leaves(task) or [task]}

    def size(self, task: str, name: str, metric: str) -> int | None:
        """A metric's N. A group has one only where it is the mean over its tasks' documents."""
        total, parts = self.tasks[task], self.parts(task).values()
        if task not in self.groups:
            return total.size(name, metric)
        sizes = [part.size(name, metric) or 0 for part in parts]
        is_whole = sizes == [part.n_items for part in parts]
        if is_whole or not _is_pooled(total, parts, sizes, name, metric):
            return total.n_items if is_whole else None
        return sum(sizes)


@dataclass(frozen=True)
class _ScoredDoc:
    """A record of a samples file."""

    line: int
    id: str
    hash: tuple[str, ...]
    scores: dict[str, float | None]
    """None where the value is no single number, as for BLEU."""
    content: dict[str, object]


@dataclass
class _HarnessRun:
    """One call of the harness."""

    results: _Results | None
    file: RawFile | None = None
    """The results file, if the pattern matched it. Otherwise it only checks the samples."""
    samples: dict[str | None, RawFile] = field(default_factory=dict)

    def total(self, task: str | None) -> _TaskTotals | None:
        return self.results.tasks.get(task or "") if self.results else None


def recognises(path: str, head: Head) -> bool:
    if not file_name(path).endswith((".json", ".jsonl")):
        return False
    text = head.text
    if _RESULTS.match(text):
        return bool(_OWN_KEYS.search(text)) or (head.is_cut and "_stderr" in text)
    return _is_samples(path, text) or ('"results"' in text and '"bootstrap_iters"' in text)


def companions(path: str, root: Path) -> list[str]:
    """The results file of a samples file has the same time stamp."""
    stamp, folder = _name_parts(path)[1], PurePosixPath(path).parent
    stamped = (root / folder).glob(f"*_{stamp}.json*") if stamp else ()
    names = sorted(each.name for each in stamped if not each.name.startswith(("samples_", ".")))
    return [str(folder / name) for name in names[:1]]


def read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    runs, problems = _runs(files, opener)
    try:
        stated = [
            run.results
            for run in runs
            if run.results
            and run.file
            and fields.keeps(request, run.file, run.results.about, _DEFAULTS)
        ]
        hidden, warnings = _hidden_tasks(stated, request)
    except InputError as error:
        yield from (*problems, *error.problems)
        return
    maker = _SheetMaker(request, opener)
    for run in runs:
        tasks = dict.fromkeys(
            [*(run.results.tasks if run.results and run.file else ()), *run.samples]
        )
        for task in (task for task in tasks if task not in hidden):
            try:
                yield from maker.task(run, task)
            except InputError as error:
                problems += error.problems
    yield from dict.fromkeys(problems)
    yield from (*warnings, *maker.differences.output(request))


# Which files belong together


def _is_samples(path: str, start: str) -> bool:
    is_marked = _SAMPLES.match(start) or ('"filtered_resps"' in start and '"doc_id"' in start)
    return bool(is_marked) or _name_parts(path)[0] is not None


def _name_parts(path: str) -> tuple[str | None, str | None]:
    """The task and the time stamp, where the file has kept its name."""
    found = _SAMPLES_NAME.fullmatch(file_name(path))
    return (found[1], found[2]) if found else (None, None)


def _runs(files: Sequence[RawFile], opener: Opener) -> tuple[list[_HarnessRun], list[Problem]]:
    runs: dict[str, _HarnessRun] = {}
    logs, problems = [], list[Problem]()
    for file in files:
        try:
            if _is_samples(file.path, opener.head(file.path).text):
                logs.append(file)
            else:
                runs[file.path] = _HarnessRun(_read_results(file.path, opener), file)
        except InputError as error:
            problems += error.problems
    for file in logs:
        task = _name_parts(file.path)[0]
        try:
            if beside := companions(file.path, opener.root):
                path = beside[0]
                run = runs[path] = runs.get(path) or _HarnessRun(_read_results(path, opener))
            else:
                run, task = _by_keys(file, runs) if task is None else (_HarnessRun(None), task)
        except InputError as error:
            problems += error.problems
            continue
        if run.results is None or task in run.samples:
            run = runs[file.path] = _HarnessRun(run.results)
        run.samples[task] = file
    return list(runs.values()), problems


def _by_keys(file: RawFile, runs: dict[str, _HarnessRun]) -> tuple[_HarnessRun, str | None]:
    """The run and task of a renamed samples file: the one results file with the same keys."""
    alike = [run for run in runs.values() if run.file and run.file.keys == file.keys]
    if len(alike) == 1 and (totals := alike[0].results):
        named = [task for task in totals.tasks if task in file.path or len(totals.tasks) == 1]
        if named:
            return alike[0], max(named, key=len)
    return _HarnessRun(None), None


# Results files


def _read_results(path: str, opener: Opener) -> _Results:
    content = mapping(read_json(path, opener))
    results = mapping(content.get("results"))
    if not results:
        message = "this is neither a results nor a samples file of lm-evaluation-harness."
        raise refusal(message, "Narrow `files`, or leave `format` out.", file=path)
    groups = {
        name: [member for member in members if isinstance(member, str) and member in results]
        for name, members in mapping(content.get("group_subtasks")).items()
        if isinstance(members, list) and members
    }
    tasks = {name: _total(name, content) for name in results}
    limit = number(mapping(content.get("config")).get("limit"))
    totals = _Results(path, _about(content), tasks, groups or _indented(results), limit)
    for group in totals.groups.keys() & tasks.keys():
        leaves = [tasks[name] for name in totals.leaves(group)]
        tasks[group].n_items = _pooled_size(tasks[group], leaves)
        # The harness states no number of shots for a group, or 0 whatever its tasks had.
        if len(shots := {leaf.about.get("n_shot") for leaf in leaves}) == 1:
            tasks[group].about |= scalars({"n_shot": shots.pop()})
    return totals


def _about(content: Mapping[str, Any]) -> dict[str, object]:
    config = mapping(content.get("config"))
    arguments = config.get("model_args")
    if isinstance(arguments, str):
        arguments = dict(part.strip().partition("=")[::2] for part in arguments.split(","))
    arguments = scalars(arguments)
    names = (content.get("model_name"), *map(arguments.get, _MODEL_ARGUMENTS), config.get("model"))
    model = next((name for name in names if name and isinstance(name, str)), None)
    return (
        scalars({"model_name": model})
        | scalars(arguments, "model_args.")
        | {name: value for name, value in scalars(config, "config.").items() if "seed" in name}
    )


def _total(task: str, content: Mapping[str, Any]) -> _TaskTotals:
    def section(name: str) -> Any:
        return mapping(content.get(name)).get(task)

    values: dict[str, dict[str, float]] = {}
    for key, cell in mapping(section("results")).items():
        metric, _, name = key.partition(",")
        # The harness writes a float32 as text.
        value = number(text_or_number(cell) if isinstance(cell, str) else cell)
        if key not in _NOT_TOTALS and value is not None:
            values.setdefault(name or _NO_FILTER, {})[metric] = value
    shots = section("n-shot")
    if "n-shot" not in content:
        shots = mapping(content.get("config")).get("num_fewshot")
    listed = entries(mapping(section("configs")).get("metric_list"))
    sizes = mapping(section("n-samples"))
    total = _TaskTotals(
        values,
        _size(sizes.get("effective")),
        _size(sizes.get("original")),
        scalars({"task_version": section("versions"), "n_shot": shots}),
        {str(m.get("metric")): str(m["aggregation"]) for m in listed if m.get("aggregation")},
    )
    _find_sizes(total)
    return total


def _size(value: object) -> int | None:
    size = number(value)
    return int(size) if size and 1 <= size < math.inf else None


def _find_sizes(total: _TaskTotals) -> None:
    """Old files state no N, and none states that of a metric which only some documents have.

    For 0/1 scores, SE² = p(1 − p)/(N − 1) gives it exactly.
    """
    stated = total.n_items or math.inf
    for name, metrics in total.values.items():
        for metric, share in metrics.items():
            error = metrics.get(metric + _STDERR, 0)
            if not (0 < share < 1 and total.is_mean(metric)) or error <= 1e-4 or error >= 1:
                continue
            size = share * (1 - share) / error**2 + 1
            if not math.isnan(size) and all(abs(x - round(x)) < 1e-6 for x in (size, size * share)):
                # Version 0.4.12 states the count of a task's last metric as that of the task.
                if round(size) <= stated or round(size) == total.n_available:
                    total.sizes[name, metric] = round(size)
            elif total.aggregations.get(metric) == "nanmean" and not size > 0.9 * stated:
                total.sizes[name, metric] = None  # Its bootstrap only shows that there are fewer.
    total.n_items = max(filter(None, [total.n_items, *total.sizes.values()]), default=None)


def _pooled_size(group: _TaskTotals, leaves: list[_TaskTotals]) -> int | None:
    """The sum of the tasks' N, if the group is the mean over their documents and not over them."""
    sizes = [leaf.n_items or 0 for leaf in leaves]
    own = ((name, metric) for name, metrics in group.values.items() for metric in metrics)
    pooled = (_is_pooled(group, leaves, sizes, *each) for each in own if _STDERR not in each[1])
    return sum(sizes) if sizes and all(sizes) and all(pooled) else None


def _is_pooled(
    group: _TaskTotals, leaves: Collection[_TaskTotals], sizes: list[int], name: str, metric: str
) -> bool:
    """Whether a group's metric is the mean of its tasks', with these weights."""
    stated, *parts = (each.values.get(name, {}).get(metric, math.nan) for each in (group, *leaves))
    weighted = sum(part * size for part, size in zip(parts, sizes, strict=True))
    return all(sizes) and math.isclose(weighted, stated * sum(sizes), rel_tol=1e-9)


def _indented(results: Mapping[str, Any]) -> dict[str, list[str]]:
    """Versions 0.4.0 and 0.4.1 show groups only by indenting each alias, as in `  - anatomy`."""
    groups: dict[str, list[str]] = {}
    above: list[tuple[int, str]] = []
    for name, entry in results.items():
        alias = str(mapping(entry).get("alias", ""))
        depth = alias.index("-") if alias.lstrip().startswith("- ") else 0
        above = [parent for parent in above if parent[0] < depth]
        if above:
            groups.setdefault(above[-1][1], []).append(name)
        above.append((depth, name))
    return groups


# Samples files


def _read_samples(
    path: str, opener: Opener, total: _TaskTotals | None, *, content: bool
) -> dict[str, list[_ScoredDoc]]:
    """The documents by filter. `content` keeps their own fields, as `doc.subject`."""
    found: dict[str, list[_ScoredDoc]] = {}
    seen: Counter[str] = Counter()
    # Old files name no filter, and go through the documents once for each, in the totals' order.
    unnamed = list(total.values) if total and total.values else [_NO_FILTER]
    for line, entry in json_records(path, opener):
        record = mapping(entry)
        if not isinstance(record.get("doc_id"), int | str):
            remedy = "Narrow `files`, or copy the file again."
            raise refusal("this record has no `doc_id`.", remedy, file=path, line=line)
        doc_id = str(record["doc_id"])
        if "filter" not in record and seen[doc_id] >= len(unnamed):
            raise refusal(
                f"document {doc_id} is here again, and the file does not name its filters.",
                "Put the run's results file beside it, with the same time stamp in its name.",
                file=path,
                line=line,
            )
        name = str(record["filter"]) if "filter" in record else unnamed[seen[doc_id]]
        seen[doc_id] += 1
        document = _ScoredDoc(
            line,
            doc_id,
            tuple(str(record[key]) for key in _HASHES if key in record),
            {key: number(value) for key, value in record.items() if key not in _NOT_SCORES},
            scalars(record.get("doc"), "doc.") if content else {},
        )
        found.setdefault(name, []).append(document)
    return found


def _values(documents: list[_ScoredDoc], metric: str, total: _TaskTotals | None) -> list[float]:
    """Those that the harness sums up. A task may score a metric on only some documents."""
    values = [value for d in documents if (value := d.scores.get(metric)) is not None]
    skips_nan = total and total.aggregations.get(metric, "mean") != "mean"
    return [value for value in values if not math.isnan(value)] if skips_nan else values


def _differs(values: list[float], stated: float) -> bool:
    return abs(sum(values) / len(values) - stated) > 1e-6 * max(1, abs(stated))


# What is settled over all the files: groups and filters


def _hidden_tasks(
    every: Sequence[_Results], request: Request
) -> tuple[set[str], list[BuildWarning]]:
    """What to leave out so that no group stands beside its members.

    A group stands for its members, unless the config names one of them or some file has no score
    for the group.
    """
    members: dict[str, set[str]] = {}
    unscored = set()
    for totals in every:
        for group in totals.groups:
            members.setdefault(group, set()).update(totals.members(group))
            if not (group in totals.tasks and totals.tasks[group].values):
                unscored.add(group)
    named = _named_tasks(request, members)
    opened = {g for g in members.keys() - named if g in unscored or members[g] & named}
    covered = {name for group in members.keys() - opened for name in members[group]}
    partly = sorted(
        group
        for group in (opened & unscored) - covered
        if any(totals.tasks[group].values for totals in every if group in totals.tasks)
    )
    message = (
        f"Some files have no score for {listing(partly)}, so the subtasks are shown instead. "
        "To show a group where it has a score, name it in the table's `tasks`."
    )
    warnings = [BuildWarning("subtasks", message)] if partly and not named else []
    return opened | (covered - named), warnings


def _named_tasks(request: Request, members: Mapping[str, set[str]]) -> set[str]:
    lists = [set(use.tasks) for use in request.column_uses if use.tasks is not None]
    named = set(request.source.where.get("task", ())).union(*lists)
    if len(lists) < len(request.column_uses):
        lists = [named]
    for tasks in lists:
        for group in sorted(tasks & members.keys()):
            if inside := sorted(members[group] & tasks):
                raise refusal(
                    f"source `{request.name}` would count the group `{group}` beside its own "
                    f"{listing(inside)}.",
                    "Put them in two tables, each with its own `tasks`.",
                )
    return named


def _chosen_filter(
    names: Collection[str], task: str | None, request: Request, group: str | None
) -> str:
    """The filter to read. A choice for a group holds for its members."""
    first = next(iter(names))
    if len(names) == 1:
        return first
    stated = request.source.filter
    if isinstance(stated, dict):
        stated = stated.get(task or "") or stated.get(group or "")
    if stated in names:
        return str(stated)
    subject = f"`{task}`" if task else "this task"
    wrong = f", and `{stated}` is not among them" if stated else ""
    raise refusal(
        f"{subject} was scored with the filters {listing(sorted(names))}{wrong}.",
        f"Choose the one that you report, as in `filter: {{{task or 'TASK'}: {min(names)}}}` on "
        f"source `{request.name}`.",
    )


# Sheets


@dataclass
class _SheetMaker:
    """Makes the sheets of one source, and notes how its runs differ."""

    request: Request
    opener: Opener
    differences: RunDifferences = field(default_factory=lambda: RunDifferences("document"))
    _hashes: dict[tuple[str | None, str], tuple[tuple[str, ...], str]] = field(default_factory=dict)

    def task(self, run: _HarnessRun, task: str | None) -> Iterator[ReaderOutput]:
        """The sheets of one task or group. With no tables to serve, those of every filter."""
        total, parts = run.total(task), self._parts(run, task)
        file = next(iter(parts.values()), run.file)
        about = (run.results.about if run.results else {}) | (total.about if total else {})
        about |= {"task": task} if task else {}
        if file is None or not fields.keeps(self.request, file, about, _DEFAULTS):
            return
        shown = fields.value_of("task", self.request, file, about)
        content = any(name.startswith("doc.") for name in fields.sought(self.request))
        logs = {
            part: _read_samples(log.path, self.opener, run.total(part), content=content)
            for part, log in parts.items()
        }
        for name in self._filters(run, task, shown, logs):
            found = {
                part: self._checked(run, part, name, logs[part].get(name, []), shown)
                for part in parts
            }
            if not total or used(self.request, total.values.get(name, ()), shown):
                self._note_setup(run, task, shown, file.path, name)
            # With its gaps as missing scores, a metric of some documents would be refused, or
            # filled with a number. Its total is right as it is.
            drops = task in parts and self.request.source.missing in ("drop", "drop-own")
            stated = total.values.get(name, {}) if total and not drops else {}
            partial = {m for own in found.values() for m, full in own.items() if not full}
            partial &= stated.keys()
            per_item = {metric for own in found.values() for metric in own} - partial
            for part, log in parts.items():
                documents = logs[part].get(name, [])
                metrics = [metric for metric in found[part] if metric in per_item]
                prefix = "" if part == task else f"{part}/"
                yield self._items(log, documents, metrics, about | {"filter": name}, prefix, shown)
            if total and run.results and task:
                rest = [m for m in total.values.get(name, ()) if m not in per_item]
                rest = [m for m in rest if not m.endswith(_STDERR) and (run.file or m in partial)]
                own = about | {"filter": name}
                yield from self._totals(run.file or file, run.results, task, rest, own, shown)

    def _note_setup(
        self, run: _HarnessRun, task: str | None, shown: str | None, path: str, name: str
    ) -> None:
        """A group was run as its tasks were."""
        self.differences.add_settings(shown, path, {"filter": name})
        if not (run.results and task and (total := run.total(task))):
            return
        parts = run.results.parts(task)
        if task in run.results.groups:
            settings = {VERSION: total.about.get("task_version"), "number of subtasks": len(parts)}
            self.differences.add_settings(shown, path, settings)
        for part, own in parts.items():
            settings = {
                VERSION: own.about.get("task_version"),
                "number of shots": own.about.get("n_shot"),
            }
            self.differences.add_settings(shown, path, settings, part if part != task else "")
        sizes, limit = [own.n_items or 0 for own in parts.values()], run.results.limit
        if all(available := [own.n_available or 0 for own in parts.values()]) and all(sizes):
            self.differences.add_limit(shown, sum(sizes), sum(available))
        elif limit and (limit < 1 or any(size in (0, limit) for size in sizes)):
            # Old files state only the option.
            self.differences.add_limit(shown, sum(sizes) if all(sizes) else None, None)

    def _parts(self, run: _HarnessRun, task: str | None) -> dict[str | None, RawFile]:
        """A task's samples file, or those of all its members if it is their pooled mean."""
        if task in run.samples:
            return {task: run.samples[task]}
        total = run.total(task)
        leaves = (
            run.results.leaves(task) if run.results and task and total and total.n_items else []
        )
        if all(leaf in run.samples for leaf in leaves):
            return {leaf: run.samples[leaf] for leaf in leaves}
        return {}

    def _filters(
        self,
        run: _HarnessRun,
        task: str | None,
        shown: str | None,
        logs: dict[str | None, dict[str, list[_ScoredDoc]]],
    ) -> list[str]:
        total = run.total(task)
        metrics = {name: set(values) for name, values in (total.values if total else {}).items()}
        for name, documents in logs.get(task, {}).items():
            metrics.setdefault(name, set()).update(documents[0].scores)
        if not self.request.column_uses:
            return list(metrics)
        names = [name for name in metrics if used(self.request, metrics[name], shown)]
        if not names:
            return list(metrics)[:1]  # No choice is needed to find that the metric is missing.
        groups = run.results.groups if run.results else {}
        stated = self.request.source.filter or ""
        above = (
            g for g in groups if g in stated and run.results and task in run.results.members(g)
        )
        return [_chosen_filter(names, shown, self.request, next(above, task))]

    def _checked(
        self,
        run: _HarnessRun,
        task: str | None,
        name: str,
        documents: list[_ScoredDoc],
        shown: str | None,
    ) -> dict[str, bool]:
        """The metrics that are means of the documents' values, and whether all documents have one.

        It refuses samples that disagree with their totals, and tells those each metric's N.
        """
        total, found, faults = run.total(task), {}, []
        if total and total.n_available == len(documents):
            total.n_items = len(documents)
        if total and total.n_items not in (None, len(documents)):
            faults.append(f"it has {len(documents):,} documents, not {total.n_items:,}")
        for metric in dict.fromkeys(metric for each in documents for metric in each.scores):
            if not (values := _values(documents, metric, total)):
                continue
            if total.is_mean(metric) if total else metric not in _NOT_AVERAGED:
                found[metric] = len(values) == len(documents)
            if not total or (stated := total.values.get(name, {}).get(metric)) is None:
                continue
            if not _differs(values, stated):
                total.sizes[name, metric] = len(values)
            elif metric in found and used(self.request, [metric], shown):
                faults.append(
                    f"`{metric}` averages {sum(values) / len(values):.6g}, not {stated:.6g}"
                )
        if faults and run.results and self.request.column_uses:
            raise refusal(
                f"these samples disagree with {run.results.path}: "
                f"with filter `{name}` {faults[0]}.",
                "Copy the whole samples file again, or narrow `files` to the results files.",
                file=run.samples[task].path,
            )
        return found

    def _items(
        self,
        file: RawFile,
        documents: list[_ScoredDoc],
        metrics: list[str],
        about: dict[str, object],
        prefix: str,
        shown: str | None,
    ) -> Sheet:
        records = []
        for document in documents:
            item = prefix + document.id
            if document.hash:
                first, origin = self._hashes.setdefault((shown, item), (document.hash, file.path))
                if any(a != b for a, b in zip(first, document.hash, strict=False)):
                    self.differences.add_changed(shown, [item], origin, file.path)
            scores = {metric: document.scores.get(metric) for metric in metrics}
            records.append(scores | document.content | about | {"doc_id": item})
        return Sheet(file, frame_of_records(file, records, [d.line for d in documents]), _DEFAULTS)

    def _totals(
        self,
        file: RawFile,
        results: _Results,
        task: str,
        metrics: list[str],
        about: dict[str, object],
        shown: str | None,
    ) -> Iterator[ReaderOutput]:
        """A sheet for each N."""
        total, name, parts = results.tasks[task], str(about["filter"]), results.parts(task).values()
        values, sizes = (
            total.values.get(name, {}),
            {m: results.size(task, name, m) for m in metrics},
        )
        for metric, ours in shown_as(self.request, metrics):
            own = [(part.size(name, metric), part.n_items) for part in parts]
            if any(size != whole for size, whole in own):
                yield _partial(file.path, metric, own, shown, ours)
            # An F1 or a median is no count of documents, so its own standard error serves.
            is_count = all(part.is_mean(metric) for part in parts) or metric + _STDERR not in values
            if not is_count and self.request.study.metric(ours).type == "proportion":
                sizes[metric] = None
        by_size: dict[int | None, dict[str, float]] = {}
        wanted = used(self.request, metrics, shown) or metrics[:1]
        unused = [key for key in values if key.removesuffix(_STDERR) in {*metrics} - {*wanted}]
        for metric in wanted:
            own_values = {key: values[key] for key in (metric, metric + _STDERR) if key in values}
            size = sizes[metric] if self.request.column_uses else total.n_items
            by_size.setdefault(size, {}).update(own_values)
        for size, scores in by_size.items():
            # What no table reads is still there, to be suggested for a mistyped name.
            scores |= {key: values[key] for key in unused}
            frame = frame_of_records(file, [scores | about | {"n_items": size}], [0])
            errors = {key: key + _STDERR for key in scores if key + _STDERR in scores}
            yield Sheet(file, frame, {"system": "model_name"}, "n_items", errors)


def _partial(
    path: str, metric: str, sizes: list[tuple[int | None, int | None]], task: str | None, ours: str
) -> BuildWarning:
    """`sizes` has the metric's N and the number of documents, for each task of a group."""
    own, whole = ([size or 0 for size in each] for each in zip(*sizes, strict=True))
    part = f"{sum(own):,} of the {sum(whole):,}" if all(own) else "some"
    return BuildWarning(
        "some-documents",
        f"In {path}, `{metric}` is over only {part} documents, so its total is used, and not "
        "paired by document. To pair a task's samples files, set `missing: drop`.",
        levels=Levels.of(task=task),
        metric=ours,
    )
