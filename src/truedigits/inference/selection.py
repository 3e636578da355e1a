"""Which systems, settings and pairs a table shows, and in which order."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import InputError, Problem, listing, refusal, suggestion
from truedigits.model.keys import Levels
from truedigits.scores.scores import Scores
from truedigits.scores.tidy import ids

Order = dict[str, Sequence[str | None]]
"""For each of some factors, the levels to show. None stands for rows without a level."""


def select_systems(scores: Scores, spec: TableSpec, study: Study) -> dict[str, Levels]:
    """The levels that compete, by name. Cited rows have no data, and are not among them."""
    present = {each.name or "": each for each in _combinations(scores, spec.compared)}
    cited = {name for name, system in study.systems.items() if system.published}
    if clash := [name for name in present if name in cited]:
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
    _require(baseline, present, present, "baseline", "+".join(spec.compared), spec)
    order = {factor: _levels(factor, scores, spec, study, cited) for factor in spec.compared}
    shown = {each.name or "": each for each in _in_order(present.values(), order)}
    return {name: present[name] for name in baseline if name not in shown} | shown


def select_settings(scores: Scores, spec: TableSpec, study: Study) -> list[Levels]:
    """Each combination of the levels of the other factors, such as the task, that has results."""
    factors = [factor for factor in scores.roles.factors if factor not in spec.compared]
    order = {factor: _levels(factor, scores, spec, study) for factor in factors}
    return _in_order(_combinations(scores, factors), order)


def select_pairs(
    systems: Collection[str], baseline: str | None, *, every: bool = False
) -> list[tuple[str, str]]:
    """(system, baseline). Among all pairs the earlier is the baseline, after the declared one."""
    others = [system for system in systems if system != baseline]
    pairs = [] if baseline is None else [(system, baseline) for system in others]
    return pairs + [(later, earlier) for earlier, later in combinations(others, 2) if every]


def _combinations(scores: Scores, factors: Sequence[str]) -> list[Levels]:
    return list(dict.fromkeys(cell.only(*factors) for cell in scores.cells))


def _levels(
    factor: str, scores: Scores, spec: TableSpec, study: Study, cited: Collection[str] = ()
) -> Sequence[str | None]:
    """The table's list, else the config's order and then the rest."""
    present = scores.levels(factor)
    if (listed := spec.listed(factor)) is None:
        place: dict[str | None, int] = {name: i for i, name in enumerate(study.declared(factor))}
        return sorted(present, key=lambda name: place.get(name, len(place)))
    names = [name for name in listed if name not in cited]
    # Tasks that no table lists have lost their rows, but may be what a mistyped name meant.
    known = present if factor in spec.compared else ids(scores.frame, factor).categories
    _require(names, present, known, f"{factor}s", factor, spec)
    return list(dict.fromkeys(names))


def _in_order(found: Iterable[Levels], order: Order) -> list[Levels]:
    """Those whose levels are all shown, with the first factor outermost."""
    places = {factor: {name: i for i, name in enumerate(names)} for factor, names in order.items()}
    ranks = {each: [places[f].get(each.get(f), -1) for f in order] for each in found}
    return sorted((each for each in ranks if -1 not in ranks[each]), key=ranks.__getitem__)


def _require(
    names: Iterable[str],
    present: Collection[str | None],
    known: Iterable[str | None],
    key: str,
    noun: str,
    spec: TableSpec,
) -> None:
    problems = [
        Problem(
            f"`{key}` names `{name}`, but {_source(spec)} has no such {noun}.",
            suggestion(name, [each for each in known if each and each != name]),
        )
        for name in names
        if name not in present
    ]
    if problems:
        raise InputError(*problems)


def _source(spec: TableSpec) -> str:
    return f"source {listing(spec.source)}"
