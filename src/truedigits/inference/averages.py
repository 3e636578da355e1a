"""The average over tasks, and warnings about what it leaves out, mixes or assumes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import listing, refusal
from truedigits.inference.contest import Contest
from truedigits.inference.observations import Average, Observations, alignment, average_of
from truedigits.model.findings import (
    BuildWarning,
)
from truedigits.model.keys import AVERAGE, TASK, Levels

_UNLIKE_SCALES = 20


def average_contests(
    contests: Sequence[Contest],
    spec: TableSpec,
    study: Study,
    *,
    same_runs: bool | None = None,
    same_items: bool = False,
) -> tuple[list[Contest], list[BuildWarning]]:
    """One for each metric and each setting of the other factors, and why any is left out."""
    if any(contest.task == AVERAGE for contest in contests):
        raise refusal(
            f"a task is called `{AVERAGE}`, and `average: true` would add another.",
            "If the files hold their own average, leave it out with the table's `tasks`.",
        )
    same_items = same_items and study.rules.test_set != "fixed"
    by_setting: dict[Levels, list[Contest]] = {}
    for contest in contests:
        by_setting.setdefault(contest.setting.without(TASK), []).append(contest)
    averages: list[Contest] = []
    warnings: list[BuildWarning] = []
    for own, (place, metric) in product(by_setting.values(), enumerate(spec.metrics)):
        tasks = spec.tasks or list(dict.fromkeys(contest.task for contest in own))
        wanted = {task: metric if place else spec.metrics_of(task, study)[0] for task in tasks}
        parts = [contest for contest in own if contest.metric == wanted[contest.task]]
        if reason := _obstacle(parts, study):
            warnings.append(BuildWarning("no-average", f"`{metric}` has no average: {reason}"))
            continue
        weights = [study.task(part.task).weight or 1.0 for part in parts]
        cells = {
            system: average_of(row, weights, metric, same_runs=same_runs, same_items=same_items)
            for system, row in _complete_rows(parts, same_runs, same_items).items()
        }
        warnings += _about_makeup(parts, metric, tasks, study)
        warnings += _about_noise(list(cells.values()), same_runs)
        if cells:
            first = next((part for part in parts if part.metric == metric), parts[0])
            setting = first.setting | {TASK: AVERAGE}
            averages.append(replace(first, setting=setting, metric=metric, cells=dict(cells)))
    return averages, warnings


def _complete_rows(
    parts: Sequence[Contest], same_runs: bool | None, same_items: bool
) -> dict[str, list[Observations]]:
    """The cells of each system that has every task."""
    rows = {
        system: [part.cells[system] for part in parts]
        for system in parts[0].cells
        if all(system in part.cells for part in parts)
    }
    if same_items and (odd := [s for s, cells in rows.items() if not alignment(cells).same_items]):
        raise refusal(
            f"`same_items` is set, but {listing(odd)} lacks per-item scores with the same ids on "
            "every task.",
            "Give each test case one id on all tasks, or remove `same_items`.",
        )
    if same_runs and (odd := [system for system, cells in rows.items() if _runs_differ(cells)]):
        run = rows[odd[0]][0].replicate.key
        raise refusal(
            f"`same_runs` is set, but no {run} id of {listing(odd)} is on more than one task.",
            f"Give each run one {run} id on all tasks, or remove `same_runs`.",
        )
    return rows


def _runs_differ(cells: Sequence[Observations]) -> bool:
    several = [cell.ids.runs for cell in cells if cell.n_runs > 1]
    return len(several) > 1 and len(set().union(*several)) == sum(map(len, several))


def _obstacle(parts: Sequence[Contest], study: Study) -> str | None:
    """Why these contests cannot be averaged."""
    if len(parts) < 2:
        return "that needs at least two tasks."
    remedy = "Give every task `normalize: [worst, best]`, or list comparable ones in `tasks`."
    raw = [part.task for part in parts if not study.task(part.task).normalize]
    if 0 < len(raw) < len(parts):
        return f"some tasks are normalised, but not {listing(raw)}. {remedy}"
    if len({part.higher_is_better for part in parts}) > 1:
        return f"higher is better on some tasks and lower on others. {remedy}"
    metrics = dict.fromkeys(part.metric for part in parts)
    if raw and len(metrics) > 1 and not all(part.percent for part in parts):
        return f"its tasks use {listing(metrics)}, which are not all `percent`. {remedy}"
    return None


def _about_makeup(
    parts: Sequence[Contest], metric: str, tasks: Sequence[str | None], study: Study
) -> Iterator[BuildWarning]:
    """`parts` are the contests that are averaged, out of the table's `tasks`."""
    systems = dict.fromkeys(system for part in parts for system in part.cells)
    if lacking := [s for s in systems if any(s not in part.cells for part in parts)]:
        message = f"No average of `{metric}` for {listing(lacking)}: a task is missing."
        yield BuildWarning("no-average", message, "A system that lacks a task has no average.")
    if absent := [task for task in tasks if task not in {part.task for part in parts}]:
        message = f"The average of `{metric}` leaves out {listing(absent)}, where no system has it."
        yield BuildWarning(
            "partial-average", message, "The average leaves out tasks without results."
        )
    if len(metrics := dict.fromkeys(part.metric for part in parts)) > 1:
        message = f"The average mixes {listing(metrics)}; a point may not mean the same in each."
        yield BuildWarning("mixed-average", message, "The average mixes the tasks' metrics.")
    if 0 < len(unweighted := [p.task for p in parts if not study.task(p.task).weight]) < len(parts):
        message = f"Some tasks have a `weight`, but not {listing(unweighted)}, so those count as 1."
        yield BuildWarning("partial-weights", message)
    raw = [p for p in parts if p.scale.high is None and not study.task(p.task).normalize]
    sizes = {part.task: max(abs(cell.value) for cell in part.cells.values()) for part in raw}
    if sizes and max(sizes.values()) > _UNLIKE_SCALES * min(sizes.values()):
        yield BuildWarning(
            "unlike-scales",
            f"`{metric}` is over {_UNLIKE_SCALES} times as large on "
            f"`{max(sizes, key=sizes.__getitem__)}` as on `{min(sizes, key=sizes.__getitem__)}`, "
            "so the large tasks decide the average. Give every task `normalize: [worst, best]`.",
        )


def _about_noise(averages: Sequence[Average], same_runs: bool | None) -> Iterator[BuildWarning]:
    if same_runs is None and (shared := [each for each in averages if each.shares_runs]):
        yield BuildWarning(
            "same-runs",
            f"The average takes a {shared[0].replicate.key} id for one run that was scored on "
            "every task, which is safe either way. If that is so, state `same_runs: true` on the "
            "table; if each task was trained apart, `same_runs: false` gives a tighter interval.",
        )
    noisy = [average for average in averages if average.spread.items]
    if tasks := dict.fromkeys(p.task for each in noisy for p in each.parts if not p.spread.items):
        yield BuildWarning(
            "partial-item-noise",
            f"The average's interval lacks the test-set noise of {listing(tasks)}. "
            "Give per-item scores there, or `n_items` for a proportion.",
            "The average's interval has test-set noise only from tasks whose items are known.",
        )
    if any(map(_has_related_tasks, averages)):
        yield BuildWarning(
            "related-tasks",
            "The tasks have the same item ids, and their scores go together, as in a translated "
            "benchmark. If an id is one test case on every task, set `same_items: true` on the "
            "table: without it the average's interval is too narrow.",
        )


def _has_related_tasks(average: Average) -> bool:
    """Whether the items' averages vary more than independent tasks would let them."""
    if average.same_items or not alignment(average.parts).same_items:
        return False
    weighted = zip(average.weights, average.parts, strict=True)
    expected = sum(w * w * part.by_item.var() for w, part in weighted)
    by_chance = math.sqrt(2 / len(average.by_item))
    return bool(average.by_item.var() > expected * (1 + 4 * by_chance) > 0)
