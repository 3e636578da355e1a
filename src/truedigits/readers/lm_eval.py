"""lm-evaluation-harness: totals, and the samples that take their place where both are given."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, refusal
from truedigits.readers import fields
from truedigits.readers import lm_eval_samples as samples
from truedigits.readers.lm_eval_choices import Differences, chosen_filter, hidden_tasks
from truedigits.readers.lm_eval_totals import STDERR, Total, Totals, read_totals
from truedigits.readers.opening import HEAD, read_head
from truedigits.readers.sheet import RawFile, ReaderOutput, Records, Sheet
from truedigits.readers.tools import file_name, used

TOGETHER = True

_SAMPLES = re.compile(rb'\s*\[?\s*\{\s*"doc_id"\s*:\s*\d+\s*,\s*"doc"\s*:')
_TOTALS = re.compile(rb'\s*\{\s*"results"\s*:\s*\{')
_OWN_KEYS = re.compile(rb'"(versions|group_subtasks|n-shot)"\s*:\s*\{')
_DEFAULTS = {"system": "model_name", "item": "doc_id"}


def recognises(path: str, head: bytes) -> bool:
    if not file_name(path).endswith((".json", ".jsonl")):
        return False
    if _TOTALS.match(head):
        return bool(_OWN_KEYS.search(head)) or (len(head) >= HEAD - 3 and b"_stderr" in head)
    return _is_samples(path, head) or (b'"results"' in head and b'"bootstrap_iters"' in head)


def _is_samples(path: str, head: bytes) -> bool:
    named = samples.name_parts(path)[0] is not None
    return (
        named or bool(_SAMPLES.match(head)) or (b'"filtered_resps"' in head and b'"doc_id"' in head)
    )


def companions(path: str, root: Path) -> list[str]:
    """The results file of a samples file has the same time stamp."""
    stamp, folder = samples.name_parts(path)[1], PurePosixPath(path).parent
    found = (root / folder).glob(f"*_{stamp}.json*") if stamp else ()
    return sorted(str(folder / p.name) for p in found if not p.name.startswith(("samples_", ".")))[
        :1
    ]


@dataclass
class _Run:
    """One call of the harness."""

    totals: Totals | None
    file: RawFile | None = None
    """The results file, if the pattern matched it. Otherwise it only checks the samples."""
    samples: dict[str | None, RawFile] = field(default_factory=dict)

    def total(self, task: str | None) -> Total | None:
        return self.totals.tasks.get(task or "") if self.totals else None


def read(files: Sequence[RawFile], request: Request, root: Path) -> Iterator[ReaderOutput]:
    runs, problems = _runs(files, root)
    try:
        stated = [
            run.totals
            for run in runs
            if run.totals
            and run.file
            and fields.keeps(request, run.file, run.totals.about, _DEFAULTS)
        ]
        hidden, warnings = hidden_tasks(stated, request)
    except InputError as error:
        yield from (*problems, *error.problems)
        return
    reading = _Reading(request, root)
    for run in runs:
        tasks = dict.fromkeys(
            [*(run.totals.tasks if run.totals and run.file else ()), *run.samples]
        )
        for task in (task for task in tasks if task not in hidden):
            try:
                yield from reading.task(run, task)
            except InputError as error:
                problems += error.problems
    yield from dict.fromkeys(problems)
    yield from (*warnings, *reading.differences.warnings())


def _runs(files: Sequence[RawFile], root: Path) -> tuple[list[_Run], list[Problem]]:
    runs: dict[str, _Run] = {}
    logs, problems = [], list[Problem]()
    for file in files:
        try:
            if _is_samples(file.path, read_head(file.path, root)):
                logs.append(file)
            else:
                runs[file.path] = _Run(read_totals(file.path, root), file)
        except InputError as error:
            problems += error.problems
    for file in logs:
        task = samples.name_parts(file.path)[0]
        try:
            for path in companions(file.path, root):
                run = runs[path] = runs.get(path) or _Run(read_totals(path, root))
                break
            else:
                run, task = _by_keys(file, runs) if task is None else (_Run(None), task)
        except InputError as error:
            problems += error.problems
            continue
        if run.totals is None or task in run.samples:
            run = runs[file.path] = _Run(run.totals)
        run.samples[task] = file
    return list(runs.values()), problems


def _by_keys(file: RawFile, runs: dict[str, _Run]) -> tuple[_Run, str | None]:
    """The run and task of a renamed samples file: the one results file with the same keys."""
    alike = [run for run in runs.values() if run.file and run.file.keys == file.keys]
    if len(alike) == 1 and (totals := alike[0].totals):
        named = [task for task in totals.tasks if task in file.path or len(totals.tasks) == 1]
        if named:
            return alike[0], max(named, key=len)
    return _Run(None), None


@dataclass
class _Reading:
    request: Request
    root: Path
    differences: Differences = field(default_factory=Differences)

    def task(self, run: _Run, task: str | None) -> Iterator[Sheet]:
        """The sheets of one task or group. With no tables to serve, those of every filter."""
        total, parts = run.total(task), self._parts(run, task)
        file = next(iter(parts.values()), run.file)
        about = (run.totals.about if run.totals else {}) | (total.about if total else {})
        about |= {"task": task} if task else {}
        if file is None or not fields.keeps(self.request, file, about, _DEFAULTS):
            return
        shown = fields.value_of("task", self.request, file, about)
        content = any(name.startswith("doc.") for name in fields.sought(self.request))
        logs = {
            part: samples.read_samples(log.path, self.root, run.total(part), content=content)
            for part, log in parts.items()
        }
        for name in self._filters(run, task, shown, logs):
            if not total or used(self.request, total.values.get(name, ()), shown):
                self.differences.add_run(shown, file.path, name, total)
            per_item: set[str] = set()
            for part, log in parts.items():
                documents = logs[part].get(name, [])
                metrics = self._checked(run, part, name, documents, shown)
                per_item.update(metrics)
                prefix = "" if part == task else f"{part}/"
                yield self._items(log, documents, metrics, about | {"filter": name}, prefix, shown)
            if total and run.file:
                yield from _total_sheet(run.file, total, name, about, per_item)

    def _parts(self, run: _Run, task: str | None) -> dict[str | None, RawFile]:
        """A task's samples file, or those of all its members if it is their pooled mean."""
        if task in run.samples:
            return {task: run.samples[task]}
        total = run.total(task)
        leaves = run.totals.leaves(task) if run.totals and task and total and total.n_items else []
        if all(leaf in run.samples for leaf in leaves):
            return {leaf: run.samples[leaf] for leaf in leaves}
        return {}

    def _filters(
        self,
        run: _Run,
        task: str | None,
        shown: str | None,
        logs: dict[str | None, dict[str, list[samples.Document]]],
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
        groups = run.totals.groups if run.totals else {}
        stated = self.request.source.filter or ""
        above = (g for g in groups if g in stated and run.totals and task in run.totals.members(g))
        return [chosen_filter(names, shown, self.request, next(above, task))]

    def _checked(
        self,
        run: _Run,
        task: str | None,
        name: str,
        documents: list[samples.Document],
        shown: str | None,
    ) -> list[str]:
        """The metrics that the documents give, once they are known to agree with their totals."""
        total = run.total(task)
        metrics = samples.averaged_metrics(documents, total)
        if total and run.totals and self.request.column_uses:
            needed = used(self.request, metrics, shown)
            if how := samples.disagreement(documents, total, name, needed):
                raise refusal(
                    f"these samples disagree with {run.totals.path}: with filter `{name}` {how}.",
                    "Copy the whole samples file again, or narrow `files` to the results files.",
                    file=run.samples[task].path,
                )
        return metrics

    def _items(
        self,
        file: RawFile,
        documents: list[samples.Document],
        metrics: list[str],
        about: dict[str, object],
        prefix: str,
        shown: str | None,
    ) -> Sheet:
        records = []
        for document in documents:
            item = prefix + document.id
            self.differences.add_document(shown, item, document, file.path)
            scores = {metric: document.scores.get(metric) for metric in metrics}
            records.append(scores | document.content | about | {"doc_id": item})
        return Sheet(file, Records(records), [document.line for document in documents], _DEFAULTS)


def _total_sheet(
    file: RawFile, total: Total, name: str, about: dict[str, object], per_item: set[str]
) -> Iterator[Sheet]:
    values = total.values.get(name, {})
    rest = {key: value for key, value in values.items() if key.removesuffix(STDERR) not in per_item}
    if rest:
        record = rest | about | {"filter": name, "n_items": total.n_items}
        errors = {key: key + STDERR for key in rest if key + STDERR in rest}
        yield Sheet(file, Records([record]), [0], {"system": "model_name"}, "n_items", errors)
