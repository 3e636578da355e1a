"""Cited rows: the digits that the config gives, at their places in a leaderboard."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from truedigits.errors import listing, refusal
from truedigits.kinds.leaderboard.spec import Spec
from truedigits.layout import cells
from truedigits.layout.axes import GROUP, key_at, point_of
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, METRIC, NO_LEVELS, TASK, Levels
from truedigits.model.levels import NO_LEVEL, same_level
from truedigits.model.table import Cell
from truedigits.model.text import Text
from truedigits.precision.decimals import digits_of

_NUMBER = re.compile(
    r"(?P<value>[-−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)"
    r"(?:\s*(?:±|\+/?-)\s*(?P<spread>\d+(?:\.\d+)?))?"
    r"(?P<suffix>[^\d.,]{0,4})",
    re.ASCII,
)
WORKED_OUT = "It is the mean of the published digits, and has no more than they do."


def cited_cells(view: View[Spec]) -> dict[Levels, Cell]:
    """Of the systems that the table lists or, if it lists none, of all with a number for it."""
    spec, found = view.spec, dict[Levels, Cell]()
    if not (systems := view.study.cited(spec.compared)):
        return found
    places = dict.fromkeys(point_of(key).only(TASK, METRIC, GROUP) for key in view.entries)
    for name, system in systems.items():
        if spec.systems and name not in spec.systems:
            continue
        own: dict[Levels, Cell] = {}
        for setting, given in _by_setting(view, view.study.system(system).published):
            row = {at: typed_cell(typed) for at in places if (typed := _published(view, given, at))}
            for at in places if view.study.rules.cited_average else ():
                if at not in row and (average := _average(view, at, places, row)):
                    row[at] = average
            own |= {system | setting | at: cell for at, cell in row.items()}
        if spec.systems and not own:
            raise refusal(
                f"`systems.{name}.published` has no number for table `{view.name}`.",
                f"Give its numbers under {listing(view.tasks or view.metrics)}.",
            )
        found |= {at: replace(cell, key=key_at(at, spec.compared)) for at, cell in own.items()}
    return found


def typed_cell(typed: str | None) -> Cell:
    """The very digits that were typed, aligned like any others."""
    if typed is None or not typed.strip():
        return cells.MISSING
    if not (found := _NUMBER.fullmatch(typed.strip())):
        return cells.text_cell(typed.strip())
    number = cells.as_printed(found["value"].replace("−", "-"), "The config gives these digits.")
    return Cell(
        number=replace(number, sd=found["spread"]), style="sd", text=Text.of(found["suffix"])
    )


def _by_setting(
    view: View[Spec], published: Mapping[str, Any]
) -> Iterator[tuple[Levels, Mapping[str, Any]]]:
    """The numbers under each `size=7b`, and those under none, as far as the table has a place."""
    spec, factors = view.spec, [factor for factor in view.setting_factors if factor != TASK]
    stated = {key: own for key, own in published.items() if "=" in key and isinstance(own, dict)}
    for key, given in [*stated.items(), ("", published)]:
        pairs = (part.partition("=") for part in key.split(",") if part)
        named = {factor.strip(): level.strip() for factor, _, level in pairs}
        # A number without a level cannot stand under the heading of one.
        beside = next(axis for axis in spec.axes if spec.compared[0] in axis)
        unplaced = any(factor not in (*named, *beside) for factor in factors)
        elsewhere = any(
            not any(
                same_level(level, kept)
                for kept in spec.where.get(factor, [level] * (factor in factors))
            )
            for factor, level in named.items()
        )
        if not (unplaced or elsewhere):
            levels = {f: _as_in_results(view, f, named.get(f, NO_LEVEL)) for f in factors}
            yield NO_LEVELS | levels, given


def _as_in_results(view: View[Spec], factor: str, level: str) -> str:
    known = [setting[factor] for setting in view.settings if factor in setting]
    return level if level in known else next((k for k in known if same_level(k, level)), level)


def _published(view: View[Spec], given: Mapping[str, Any], at: Levels) -> str | None:
    """By task, by task and then metric, or, where the table has one task, by metric."""
    task, metric = at.get(TASK), at[METRIC]
    if GROUP in at:
        return None
    of_task = given.get(task or "")
    if isinstance(of_task, dict):
        return own if isinstance(own := of_task.get(metric), str) else None
    if isinstance(of_task, str):
        return of_task if metric == view.spec.metrics_of(task, view.study)[0] else None
    of_metric = given.get(metric)
    sole = len(view.tasks) < 2 or task is None
    return of_metric if isinstance(of_metric, str) and sole else None


def _average(
    view: View[Spec], at: Levels, places: Mapping[Levels, None], row: Mapping[Levels, Cell]
) -> Cell | None:
    """None unless the row has a plain number for every task of this average."""
    spec, study = view.spec, view.study
    if at.get(TASK) != AVERAGE:
        return None
    is_first = at[METRIC] == spec.metrics[0]
    parts = [
        place
        for place in places
        if (task := place.get(TASK)) not in (None, AVERAGE)
        and at.get(GROUP) in (None, study.task(task).group)
        and place[METRIC] == (spec.metrics_of(task, study)[0] if is_first else at[METRIC])
    ]
    numbers = [n for p in parts if p in row and (n := row[p].number) and row[p].text.plain in "%"]
    if not parts or len(numbers) < len(parts):
        return None
    weights = [Decimal(str(_weight(view, place))) for place in parts]
    values = (Decimal(number.value.replace(",", "")) for number in numbers)
    mean = sum((w * value for w, value in zip(weights, values, strict=True)), Decimal()) / sum(
        weights
    )
    return Cell(number=cells.as_printed(digits_of(mean, max(n.unit for n in numbers)), WORKED_OUT))


def _weight(view: View[Spec], place: Levels) -> float:
    if view.spec.weighs_tasks_by_items:
        own = (each for key, each in view.entries.items() if key.task == place[TASK])
        return max(each.entry.estimate.n_items or 0 for each in own)
    return view.study.task(place[TASK]).weight or 1
