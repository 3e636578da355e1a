"""The average over tasks, and warnings about what it leaves out, mixes or assumes."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec, TableSpec
from truedigits.errors import listing, plural, refusal
from truedigits.inference.contest import Contest
from truedigits.inference.observations import Average, Observations, average_of
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import AVERAGE, TASK
from truedigits.model.likeness import grouped

_UNLIKE_SCALES = 20
"""The ratio of two tasks' scores from which their average gets a warning."""
_MOSTLY = 0.5
"""The share of their item ids that levels must have in common to be taken for translations."""
_BEYOND_CHANCE = 4
"""The standard errors by which a variance must exceed that of independent levels."""


def average_contests(
    contests: Sequence[Contest],
    spec: TableSpec,
    study: Study,
    *,
    same_runs: bool | None = None,
    same_items: bool = False,
    by_items: bool = False,
    group: str | None = None,
) -> tuple[list[Contest], list[BuildWarning]]:
    """One for each metric and each setting of the other factors, and why any is left out.

    With `group`, the contests are those of that group's tasks.
    """
    if any(contest.task == AVERAGE for contest in contests):
        raise refusal(
            f"a task is called `{AVERAGE}`, and `average: true` would add another.",
            "If the files hold their own average, leave it out with the table's `tasks`.",
        )
    same_items = same_items and study.rules.test_set != "fixed"
    tasks = list(dict.fromkeys(contest.task for contest in contests))
    tasks = tasks if group or not spec.tasks else list(spec.tasks)
    averages: list[Contest] = []
    warnings: list[BuildWarning] = []
    for own, (place, metric) in product(
        grouped(contests, lambda each: each.setting.without(TASK)).values(), enumerate(spec.metrics)
    ):
        wanted = {task: metric if place else spec.metrics_of(task, study)[0] for task in tasks}
        parts = [contest for contest in own if contest.metric == wanted[contest.task]]
        if reason := _obstacle(parts, study):
            warnings.append(BuildWarning("no-average", f"`{metric}` has no average: {reason}"))
            continue
        weights = (
            item_weights(parts) if by_items else [study.task(p.task).weight or 1.0 for p in parts]
        )
        cells = {
            system: average_of(row, weights, metric, same_runs=same_runs, same_items=same_items)
            for system, row in _complete_rows(parts, same_runs).items()
        }
        cells = {name: replace(a, key=replace(a.key, group=group)) for name, a in cells.items()}
        warnings += _about_makeup(parts, metric, tasks, study)
        warnings += _about_runs(cells.values(), same_runs)
        warnings += about_noise(list(cells.values()), spec)
        if cells:
            first = next((part for part in parts if part.metric == metric), parts[0])
            setting = first.setting | {TASK: AVERAGE}
            averages.append(
                replace(first, setting=setting, metric=metric, cells=dict(cells), group=group)
            )
    return averages, warnings


def item_weights(parts: Sequence[Contest]) -> list[float]:
    """One weight for all systems, so that their averages stay comparable."""
    sizes = [float(max(map(_items_scored, part.cells.values()))) for part in parts]
    if unknown := [part.name for part, size in zip(parts, sizes, strict=True) if not size]:
        raise refusal(
            f"`weights: items` needs the number of items of {listing(unknown)}.",
            "Give the files a field `n_items`, or per-item scores, or use `weights: equal`.",
        )
    return sizes


def _items_scored(cell: Observations) -> int:
    """An item counts in each level that has it, so that `same_items` moves no score."""
    sizes = [leaf.n_items or 0 for leaf, _ in cell.leaves]
    return sum(sizes) if all(sizes) else 0


def _complete_rows(
    parts: Sequence[Contest], same_runs: bool | None
) -> dict[str, list[Observations]]:
    """The cells of each system that has every task."""
    rows = {
        system: [part.cells[system] for part in parts]
        for system in parts[0].cells
        if all(system in part.cells for part in parts)
    }
    if same_runs and (odd := [system for system, cells in rows.items() if _runs_differ(cells)]):
        run = rows[odd[0]][0].replicate.key
        raise refusal(
            f"`same_runs` is set, but no {run} id of {listing(odd)} is on more than one task.",
            f"Give each run one {run} id on all tasks, or remove `same_runs`.",
        )
    return rows


def _runs_differ(cells: Sequence[Observations]) -> bool:
    names = ({n for leaf, _ in c.leaves if leaf.n_runs > 1 for n in leaf.ids.runs} for c in cells)
    several = [each for each in names if each]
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


def _about_runs(averages: Collection[Average], same_runs: bool | None) -> Iterator[BuildWarning]:
    if same_runs is None and any(each.has_summaries and each.has_uncertainty for each in averages):
        yield BuildWarning(
            "same-runs",
            "Summaries do not show whether one run was scored on every task, so the average has "
            "an interval that is safe either way. If each task was trained apart, "
            "`same_runs: false` on the table gives a narrower one.",
        )
    if same_runs is None and (shared := [each for each in averages if each.shares_runs]):
        yield BuildWarning(
            "same-runs",
            f"The average takes a {shared[0].replicate.key} id for one run that was scored on "
            "every task, which is safe either way. If that is so, state `same_runs: true` on the "
            "table. If each task was trained apart, `same_runs: false` gives an interval that "
            "depends less on chance, and is usually narrower.",
        )


def about_noise(averages: Sequence[Average], spec: TableSpec) -> Iterator[BuildWarning]:
    """What the intervals of these averages, all over the same factors, leave out or assume."""
    if not averages:
        return
    over = averages[0].over
    nouns = " and ".join(map(plural, over))
    parts = (part for each in averages if each.spread.items for part in each.parts)
    if names := dict.fromkeys(p.key.setting.only(*over).name for p in parts if not p.spread.items):
        yield BuildWarning(
            "partial-item-noise",
            f"The average's interval lacks the test-set noise of {listing(names)}. "
            "Give per-item scores there, or `n_items` for a proportion.",
            f"The average's interval has test-set noise only from {nouns} whose items are known.",
        )
    if related := [f for f in over if any(_are_related(each, f) for each in averages)]:
        key = _sharing(spec, related)
        yield BuildWarning(
            "related-tasks",
            f"The {' and '.join(map(plural, related))} have the same item ids, and their scores go "
            "together, as in a translated benchmark. If an id is one test case on every "
            f"{' and '.join(related)}, set `same_items: {key}` on the table: without it the "
            "average's interval is too narrow.",
        )
    else:
        yield from about_equal_sizes(averages, spec)
    if any(a.is_bound and all(p.grid is not None for p, _ in a.leaves) for a in averages):
        yield BuildWarning(
            "unmatched-items",
            f"`same_items` is set, but the {nouns} differ in their item ids, so the average has a "
            "conservative interval. For a tighter one, give each test case one id throughout.",
        )


def _along(average: Average, factor: str) -> list[list[tuple[Observations, float]]]:
    """The sets of several parts, with their weights, that differ in this factor alone."""
    weighted = zip(average.parts, average.weights, strict=True)
    sets = grouped(weighted, lambda each: each[0].key.setting.without(factor)).values()
    return [each for each in sets if len(each) > 1]


def about_equal_sizes(averages: Sequence[Average], spec: TableSpec) -> Iterator[BuildWarning]:
    """Levels that all have one size may well have the same items, so the config should say."""
    stated = spec.sharing_items if isinstance(spec, ScoresSpec) else ()
    # `true` speaks only of the factors under `average_over`, and so may leave the tasks open.
    says_all = not stated or getattr(spec, "same_items", None) is not True
    if says_all and "same_items" in spec.model_fields_set:
        return
    for average in (each for each in averages if not each.same_items):
        for noun in (factor for factor in average.over if factor not in stated):
            sets = [[part for part, _ in each] for each in _along(average, noun)]
            if not (sets and all(map(_have_one_size, sets))):
                continue
            sizes = {parts[0].n_items or 0 for parts in sets}
            size = f"{max(sizes):,} items" if len(sizes) == 1 else "the same number of items"
            otherwise = f"[{', '.join(stated)}]" if stated else "false"
            is_per_level = noun != TASK and sets[0][0].grid is None
            yield BuildWarning(
                "same-items",
                f"Every {noun} has {size}. If they are versions of the same items, such as "
                f"translations or corrupted copies, any interval of an average over {plural(noun)} "
                f"is too narrow: set `same_items: {_sharing(spec, [noun])}` on the table. If they "
                f"only have the same size, `same_items: {otherwise}` settles it."
                + " Check too that `n_items` is the size of one level."
                * is_per_level,
                f"Intervals take each {noun} to have items of its own." if is_per_level else None,
            )
            return


def _sharing(spec: TableSpec, factors: Sequence[str]) -> str:
    """The value of `same_items` under which these factors share their items too."""
    stated = spec.sharing_items if isinstance(spec, ScoresSpec) else ()
    wanted = dict.fromkeys((*stated, *factors))
    return "true" if {*wanted} == {*(spec.averaged or [TASK])} else f"[{', '.join(wanted)}]"


def _have_one_size(parts: Sequence[Observations]) -> bool:
    counted = all(part.n_items and part.spread.items for part in parts)
    return counted and len({part.n_items for part in parts}) == 1


def _are_related(average: Average, factor: str) -> bool:
    """Whether the items' averages over a factor vary more than independent levels allow."""
    if average.same_items:
        return False
    observed = expected = n = 0.0
    for parts in _along(average, factor):
        ids = [codes for part, _ in parts if (codes := part.item_ids.items) is not None]
        if len(ids) < len(parts):
            continue
        shared = reduce(np.intersect1d, ids)
        # A translation may lack a few items. Tasks of unlike size just number theirs alike.
        if len(shared) < max(map(len, ids)) * (1 if factor == TASK else _MOSTLY):
            continue
        scores = np.array(
            [w * p.by_item[np.isin(own, shared)] for (p, w), own in zip(parts, ids, strict=True)]
        )
        observed += len(shared) * scores.sum(axis=0).var()
        expected += len(shared) * scores.var(axis=1).sum()
        n += len(shared)
    return expected > 0 and observed > expected * (1 + _BEYOND_CHANCE * math.sqrt(2 / n))
