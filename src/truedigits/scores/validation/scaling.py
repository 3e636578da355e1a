"""From the files' scale to that of Scores: `%`, `scale` and `normalize`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from truedigits.config.source import Request
from truedigits.errors import Problem, listing
from truedigits.model.findings import BuildWarning
from truedigits.scores.coded import Floats
from truedigits.scores.draft import Draft
from truedigits.scores.numerals import State
from truedigits.scores.old_scores import Facts, Place


def is_metric(request: Request, name: str, task: str | None) -> bool:
    return any(
        need.name == name and need.role == "metric" and need.applies_to(task)
        for need in request.column_uses
    )


def normal_ends(request: Request, name: str, task: str | None) -> tuple[float, float] | None:
    """The task's `normalize`, where it is about this column."""
    declared = request.study.task(task)
    applies = declared.normalize and declared.metric in (None, name)
    return declared.normalize if applies and is_metric(request, name, task) else None


def is_bounded(request: Request, name: str, task: str | None) -> bool:
    """Whether a fraction's range applies in this task."""
    return is_metric(request, name, task) and not normal_ends(request, name, task)


def scaled(draft: Draft, name: str, request: Request) -> Floats:
    """A column's values on their final scale. The draft's own stay as the files have them."""
    raw, factor = draft.numbers[name], request.source.scale.get(name, 1.0)
    percent = draft.states[name] == State.PERCENT.value
    normalizes = any(task.normalize for task in request.study.tasks.values())
    if factor == 1 and not normalizes and not percent.any():
        return raw
    with np.errstate(over="ignore"):
        values = raw * factor
        for _, task, rows in draft.blocks():
            if ends := normal_ends(request, name, task):
                values[rows] = (raw[rows] - ends[0]) / (ends[1] - ends[0])
            elif is_metric(request, name, task):
                values[rows] /= np.where(percent[rows], 100, 1)
    return values


def normalized_alike(facts: Mapping[Place, Facts], request: Request) -> Iterator[BuildWarning]:
    """One pair of ends rarely suits two metrics."""
    shared = sorted(
        {
            name
            for (_, task, name), known in facts.items()
            if known.normalized and not request.study.task(task).metric
        }
    )
    if len(shared) > 1:
        yield BuildWarning(
            "normalized-alike",
            f"A task's `normalize` was applied to each of {listing(shared)}. If it is about one "
            "of them, name that one as the task's `metric`.",
        )


def scaled_twice(draft: Draft, name: str, request: Request) -> Iterator[Problem]:
    percent = draft.states[name] == State.PERCENT.value
    if request.source.scale.get(name) == 0.01 and percent.any():
        row = int(percent.argmax())
        yield draft.problem(
            row,
            f"`{draft.field_at(name, row)}` is {draft.numbers[name][row]:.10g}%, which its sign "
            "already divides by 100, and `scale` would do so again.",
            f"Remove `{name}` from `scale` of source `{request.name}`, and write % in every cell.",
        )
