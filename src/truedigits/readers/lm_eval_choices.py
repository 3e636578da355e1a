"""What must be settled over all of a source's lm-eval files: groups, filters and differences."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from truedigits.config.source import Request
from truedigits.errors import count, listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.readers.lm_eval_samples import Document
from truedigits.readers.lm_eval_totals import Total, Totals


def hidden_tasks(every: Sequence[Totals], request: Request) -> tuple[set[str], list[BuildWarning]]:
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


def chosen_filter(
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


@dataclass
class Differences:
    """Collects what makes the runs of one task less comparable than they look."""

    _settings: dict[tuple[str | None, str], dict[str, str]] = field(default_factory=dict)
    _hashes: dict[tuple[str | None, str], tuple[tuple[str, ...], str]] = field(default_factory=dict)
    _changed: dict[str | None, tuple[set[str], str, str]] = field(default_factory=dict)
    _limited: dict[str | None, tuple[int, int]] = field(default_factory=dict)

    def add_run(self, task: str | None, path: str, name: str, total: Total | None) -> None:
        about = total.about if total else {}
        settings = {
            "filter": name,
            "task version": about.get("task_version"),
            "number of shots": about.get("n_shot"),
        }
        for setting, value in settings.items():
            if value not in (None, "N/A"):
                text = str(value).removesuffix(".0")
                self._settings.setdefault((task, setting), {}).setdefault(text, path)
        if total and total.n_items and total.n_items < (total.n_available or 0):
            self._limited[task] = (total.n_items, total.n_available or 0)

    def add_document(self, task: str | None, item: str, document: Document, path: str) -> None:
        if document.hash:
            first, origin = self._hashes.setdefault((task, item), (document.hash, path))
            if any(a != b for a, b in zip(first, document.hash, strict=False)):
                self._changed.setdefault(task, (set(), origin, path))[0].add(item)

    def warnings(self) -> Iterator[BuildWarning]:
        for (task, setting), values in self._settings.items():
            if len(values) > 1:
                each = "; ".join(f"{value} in {path}" for value, path in sorted(values.items()))
                yield BuildWarning(
                    "task-version" if setting == "task version" else "task-setup",
                    f"The {setting} differs between the runs{_of(task, '`')}: {each}.",
                    note=f"The {setting} differs between the runs{_of(task)}.",
                    task=task,
                )
        for task, (items, one, other) in self._changed.items():
            yield BuildWarning(
                "doc-hash",
                f"{count(len(items), 'document')}{_of(task, '`')} have the same id but another "
                f"hash in {one} and {other}. They are paired by id all the same: check that both "
                "runs used the same data.",
                note=f"The runs{_of(task)} differ in {count(len(items), 'document')}.",
                task=task,
            )
        for task, (size, available) in self._limited.items():
            part = f"{size:,} of the {available:,} documents"
            yield BuildWarning(
                "limit",
                f"Only {part}{_of(task, '`')} were evaluated (`--limit`).",
                note=f"Evaluated on {part}{_of(task)}.",
                task=task,
            )


def _of(task: str | None, quote: str = "") -> str:
    return f" of {quote}{task}{quote}" if task else ""
