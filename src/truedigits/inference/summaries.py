"""How one system fared against another over a whole table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec
from truedigits.errors import InputError
from truedigits.inference.averages import average_contests
from truedigits.inference.contest import Contest
from truedigits.inference.rollups import rolled_up
from truedigits.model.estimate import Estimate
from truedigits.model.findings import COUNT, DIFFERENCE, POINTS, BuildWarning, Comparison, Quantity
from truedigits.model.keys import NO_LEVELS, TASK, Key
from truedigits.model.likeness import grouped

_TALLIES = {"wins": "better", "losses": "worse", "unresolved": "unresolved"}


def summaries(
    judged: Sequence[tuple[Contest, Comparison]], spec: ScoresSpec, study: Study
) -> tuple[tuple[Comparison, ...], list[BuildWarning]]:
    """One for each pair and each metric that is compared in several settings."""
    found: list[Comparison] = []
    warnings: list[BuildWarning] = []

    def pair_of(each: tuple[Contest, Comparison]) -> Key:
        key = each[1].key
        against = NO_LEVELS if spec.against else key.against
        metric = spec.heading_metric(key, study)
        return Key(compared=key.compared, against=against, metric=metric, statistic="summary")

    @cache
    def pooled(contests: tuple[Contest, ...], metric: str) -> Contest | None:
        # What keeps a table from having an average is no fault of one that asks for none.
        with suppress(InputError):
            whole, said = _pooled(contests, metric, spec, study)
            warnings.extend(said)
            return whole
        return None

    settings = (each for each in judged if spec.is_own_setting(each[1].key))
    for key, own in grouped(settings, pair_of).items():
        if len(own) < 2:
            continue
        whole = (
            pooled(tuple(contest for contest, _ in own), key.metric or "") if key.against else None
        )
        gain = Estimate(value=None, method="average", reason="these scores have no average")
        if whole and whole.cells.keys() >= {key.system, key.baseline}:
            sides = (whole.cells[side.name or ""] for side in (key.compared, key.against))
            gain = whole.design.difference(*sides).scaled(whole.multiplier)
        verdicts = Counter[str](comparison.verdict for _, comparison in own)
        summary = Comparison(
            key=key,
            estimate=gain,
            scale=POINTS if own[0][0].percent else DIFFERENCE,
            higher_is_better=own[0][0].higher_is_better,
            extras={
                name: Quantity(Estimate(value=verdicts[verdict], method="count"), COUNT)
                for name, verdict in _TALLIES.items()
            },
        )
        found.append(summary)
    return tuple(found), warnings


def _pooled(
    contests: Sequence[Contest], metric: str, spec: ScoresSpec, study: Study
) -> tuple[Contest | None, list[BuildWarning]]:
    """The mean over each task's settings, taken to share its items, and then over the tasks."""
    systems = [name for name in contests[0].cells if all(name in each.cells for each in contests)]
    contests = [replace(c, cells={name: c.cells[name] for name in systems}) for c in contests]
    others = tuple(dict.fromkeys(f for each in contests for f in each.setting if f != TASK))
    within = {"average_over": others, "same_items": others, "weights": "equal"}
    tasks, _ = rolled_up(contests, spec.model_copy(update=within), study)
    if len(tasks) == 1:
        return tasks[0], []
    averages, warnings = average_contests(
        tasks,
        spec.model_copy(update={"metrics": (metric,), "tasks": None}),
        study,
        same_runs=spec.same_runs,
        same_items=TASK in spec.sharing_items,
        by_items=spec.weighs_tasks_by_items,
    )
    if not averages or any(each.code in ("unlike-scales", "related-tasks") for each in warnings):
        return None, []
    return averages[0], [each for each in warnings if each.code == "same-items"]
