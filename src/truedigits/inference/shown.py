"""From the measured contests to those that a table of scores shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec
from truedigits.errors import refusal
from truedigits.inference.averages import about_equal_sizes, average_contests
from truedigits.inference.contest import Contest
from truedigits.inference.observations import Average, Observations, average_of
from truedigits.inference.rollups import rolled_up
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK
from truedigits.model.likeness import grouped


def shown_contests(
    measured: Sequence[Contest], spec: ScoresSpec, study: Study, overall: Collection[str] = ()
) -> tuple[list[Contest], list[BuildWarning]]:
    """With the levels rolled up and the averages added that the table asks for."""
    contests, warnings = rolled_up(measured, spec, study)
    # A task on which no cell has every level is gone from `contests`, and must still be missed.
    found = dict.fromkeys(each.task for each in measured if each.metric not in overall)
    tasks = spec.tasks or (None if None in found else tuple(filter(None, found)))

    def averages(
        parts: Sequence[Contest], metrics: Iterable[str], group: str | None = None
    ) -> list[Contest]:
        made, said = average_contests(
            parts,
            spec.model_copy(update={"metrics": tuple(metrics), "tasks": tasks}),
            study,
            same_runs=spec.same_runs,
            same_items=TASK in spec.sharing_items,
            by_items=spec.weighs_tasks_by_items,
            group=group,
        )
        warnings.extend(said)
        return made

    by_task = [contest for contest in contests if contest.metric not in overall]
    usual = [metric for metric in spec.metrics if metric not in overall]
    shown = [] if TASK in spec.averaged else list(by_task)
    if spec.average == "groups":
        groups = grouped(by_task, lambda contest: study.task(contest.task).group)
        if not any(groups):
            raise refusal(
                "`average: groups` needs tasks that have a `group`.",
                "Declare them, as in `tasks: {rte: {group: NLI}}`, or use `average: true`.",
            )
        for group, own in groups.items():
            if group and len({contest.task for contest in own}) > 1:
                shown += averages(own, usual, group)
    if spec.average or TASK in spec.averaged:
        shown += averages(by_task, usual)
    if not shown:
        reason = next((each.message for each in warnings if each.code == "no-average"), None)
        raise refusal("there is nothing to show.", reason)
    for metric in overall:
        own = [contest for contest in contests if contest.metric == metric]
        shown += _overall(own, spec, study, warnings)
    return shown, warnings


def _overall(
    contests: Sequence[Contest], spec: ScoresSpec, study: Study, warnings: list[BuildWarning]
) -> Iterator[Contest]:
    """A metric's mean over the tasks, unless the files give it without a task."""
    same_items = TASK in spec.sharing_items and study.rules.test_set != "fixed"
    mean = partial(average_of, same_runs=spec.same_runs, same_items=same_items)
    for setting, parts in grouped(contests, lambda each: each.setting.without(TASK)).items():
        parts = [part for part in parts if part.task is None] or parts
        cells: dict[str, Observations] = {}
        for system in dict.fromkeys(system for part in parts for system in part.cells):
            own = [part.cells[system] for part in parts if system in part.cells]
            if len(own) < len(parts):
                message = f"No `{parts[0].metric}` for `{system}`: a task is missing."
                warnings.append(BuildWarning("no-average", message))
                continue
            cell = own[0] if len(own) == 1 else mean(own, [1.0] * len(own), own[0].metric)
            cells[system] = replace(cell, key=replace(cell.key, setting=setting))
        over_tasks = [c for c in cells.values() if isinstance(c, Average) and TASK in c.over]
        warnings += about_equal_sizes(over_tasks, spec)
        if cells:
            yield replace(parts[0], setting=setting, cells=cells)
