"""Which systems, tasks and pairs a table shows, and in which order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TypeVar

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import InputError, Problem, listing, refusal, suggestion
from truedigits.scores.scores import Scores

Name = TypeVar("Name", str, str | None)


def select_systems(scores: Scores, spec: TableSpec, study: Study) -> tuple[str, ...]:
    """The table's list, else the config's order and then the rest. Cited rows have no data."""
    cited = {name for name, system in study.systems.items() if system.published}
    if clash := [name for name in scores.systems if name in cited]:
        raise refusal(
            f"{listing(clash)} has `published` numbers, and also results in {_source(spec)}.",
            "Give the cited row a name of its own, or remove `published`.",
        )
    if spec.baseline in cited:
        raise refusal(
            f"the baseline `{spec.baseline}` is a cited row, with no raw results to test against.",
            "Choose a baseline whose results you have.",
        )
    baseline = [] if spec.baseline is None else [spec.baseline]
    _require(baseline, scores.systems, "baseline", "system", spec)
    if spec.systems is None:
        return _ordered(scores.systems, study.systems)
    listed = [name for name in spec.systems if name not in cited]
    _require(listed, scores.systems, "systems", "system", spec)
    return tuple(dict.fromkeys([name for name in baseline if name not in listed] + listed))


def select_tasks(scores: Scores, spec: TableSpec, study: Study) -> tuple[str | None, ...]:
    """In the same order as systems. None stands for results without a task."""
    if spec.tasks is None:
        return _ordered(scores.tasks, study.tasks)
    # Tasks that no table lists have lost their rows, but may be what a mistyped name meant.
    _require(spec.tasks, scores.tasks, "tasks", "task", spec, scores.table.keys["task"].names)
    return tuple(dict.fromkeys(spec.tasks))


def select_pairs(
    systems: Sequence[str], baseline: str | None, *, every: bool = False
) -> list[tuple[str, str]]:
    """(system, baseline). Among all pairs the earlier is the baseline, after the declared one."""
    others = [system for system in systems if system != baseline]
    pairs = [] if baseline is None else [(system, baseline) for system in others]
    return pairs + [(later, earlier) for earlier, later in combinations(others, 2) if every]


def _ordered(present: Sequence[Name], declared: Iterable[str]) -> tuple[Name, ...]:
    place: dict[str | None, int] = {name: i for i, name in enumerate(declared)}
    return tuple(sorted(present, key=lambda name: place.get(name, len(place))))


def _require(
    names: Iterable[str],
    present: Sequence[Name],
    key: str,
    noun: str,
    spec: TableSpec,
    known: Iterable[str] = (),
) -> None:
    problems = [
        Problem(
            f"`{key}` names `{name}`, but {_source(spec)} has no such {noun}.",
            suggestion(name, [each for each in known or present if each and each != name]),
        )
        for name in names
        if name not in present
    ]
    if problems:
        raise InputError(*problems)


def _source(spec: TableSpec) -> str:
    return f"source {listing(spec.source)}"
