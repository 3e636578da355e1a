"""Cells whose items overlap only in part, as `missing: drop-own` leaves them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import refusal
from truedigits.inference.computed import PER_ITEM
from truedigits.inference.observations import Average, Observations, average_of
from truedigits.model.likeness import grouped
from truedigits.scores.naming import cell_name
from truedigits.scores.scores import GridIds, Scores, common_items


def on_shared_items(a: Observations, b: Observations) -> tuple[Observations, Observations]:
    """Both cells on the items that both have. An average is narrowed part by part."""
    if not any(leaf.own_items for cell in (a, b) for leaf, _ in cell.leaves):
        return a, b
    if isinstance(a, Average) and isinstance(b, Average):
        of_a, of_b = zip(*map(on_shared_items, a.parts, b.parts), strict=True)
        return _with_parts(a, of_a), _with_parts(b, of_b)
    if (shared := common_items(item_ids_of(a), item_ids_of(b))) is None:
        return a, b
    if shared[0].sum() < 2:
        raise refusal(
            f"{cell_name(a.key.levels)} and `{b.system}` have `{a.metric}` for only one item in "
            "common, which is too few to compare them.",
            "Leave one of them out, or count a failure with `missing: 0`.",
        )
    return a.of_items(shared[0]), b.of_items(shared[1])


def item_ids_of(cell: Observations) -> GridIds:
    """Also where the test set is fixed."""
    return (cell.before_fixing or cell).ids


def overlap_in_part(grids: Iterable[GridIds]) -> bool:
    return any(common_items(*pair) for pair in combinations(distinct_item_sets(grids), 2))


def distinct_item_sets(grids: Iterable[GridIds]) -> list[GridIds]:
    return list({ids.items.tobytes(): ids for ids in grids if ids.items is not None}.values())


def require_common_items(scores: Scores, spec: TableSpec, study: Study) -> None:
    """Refuse what needs one set of items for all, where systems have lost different ones."""
    if not any(info.own_items for info in scores.info.values()):
        return
    needs: dict[tuple[str, ...], str] = {}
    for name in (*spec.metrics_in_use(study), *([spec.tune.by] if spec.tune else [])):
        metric = study.metric(study.metric(name).best_run_of or name)
        if metric.compute and metric.compute not in PER_ITEM:
            needs[metric.required_columns(name)] = f"`compute: {metric.compute}` of `{name}`"
    if not spec.takes_own_items:
        needs |= {(use.name,): f"`kind: {spec.kind}`" for use in spec.column_uses(study)}
    settings = grouped(filter(spec.shows, scores.cells), scores.roles.setting_of).values()
    for columns, needer in needs.items():
        for cells in settings:
            grids = [runs for cell in cells if (runs := scores.runs(cell, *columns))]
            if not any(runs.info.separate for runs in grids) and overlap_in_part(
                runs.ids for runs in grids
            ):
                fewest = min(grids, key=lambda runs: runs.n_items or 0)
                raise refusal(
                    f"{needer} needs the same items for every system, but `missing: drop-own` "
                    f"leaves {cell_name(fewest.cell)} with others than its rivals.",
                    "Set `missing: drop` on the source to use only the items that every "
                    "system has.",
                )


def _with_parts(average: Average, parts: tuple[Observations, ...]) -> Average:
    narrowed = average_of(
        parts,
        average.weights,
        average.metric,
        over=average.over,
        same_runs=False if average.separate else None,
        same_items=average.same_items,
    )
    return replace(narrowed, key=average.key)
