"""Check the config and every result file, and print what they hold. Nothing is written.

It lists the systems, tasks, seeds and items of each source, and the warnings that a build would
give. If there are errors, it lists those instead and exits 1.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from truedigits.config.source import Roles
from truedigits.errors import InputError, Problem, count, listing
from truedigits.model.keys import TASK, system_name
from truedigits.model.levels import NO_LEVEL
from truedigits.model.text import with_codes_shown
from truedigits.pipeline.claims import judge_claims
from truedigits.pipeline.direct import read_sources, run_tables
from truedigits.pipeline.project import load_project
from truedigits.pipeline.requirements import judge_rules
from truedigits.pipeline.unused import unused
from truedigits.pipeline.warnings import worst_first
from truedigits.scores.scores import CellShape, Scores

_MAX_TASKS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print what was found as JSON")


def run(args: argparse.Namespace) -> int:
    project = load_project(Path.cwd())
    sources = read_sources(project)
    # A mistyped baseline, or too little data for a kind, shows only once a table meets its data.
    outcomes = list(run_tables(project, sources))
    results = {each.view.name: each.view.results for each in outcomes}
    judged = [*judge_claims(project, results), *judge_rules(project, results)]
    if problems := [each for each in judged if isinstance(each, Problem)]:
        raise InputError(*problems)
    warnings = dict.fromkeys(unused(project, results), "unused-name")
    of_tables = worst_first(own for each in outcomes for own in each.presented.warnings)
    warnings |= {each.message: each.code for each in of_tables}
    if args.json:
        found = {name: list(_shapes_as_json(scores)) for name, scores in sources.items()}
        listed = [{"code": code, "message": message} for message, code in warnings.items()]
        print(json.dumps({"sources": found, "warnings": listed}, indent=2, default=int))
        return 0
    for name, scores in sources.items():
        request = project.requests[name]
        reader = f", as table `{request.table}` reads it" if request.table else ""
        source = f"`{request.name}`{reader}"
        lines = _battles(source, scores) if request.has_battles else _described(source, scores)
        print(*lines, sep="\n")
    said = {o.view.name: {each.message for each in o.presented.warnings} for o in outcomes}
    for message, code in warnings.items():
        tables = [name for name, own in said.items() if message in own]
        where = f"[{', '.join(tables)}] " if tables else ""
        print(f"warning: {where}{with_codes_shown(message)} [{code}]")
    print(f"No errors. `truedigits build` would make {count(len(project.tables), 'table')}.")
    return 0


def _shapes_as_json(scores: Scores) -> Iterator[dict[str, object]]:
    for shape in scores.describe():
        levels = {factor: shape.cell.get(factor) for factor in scores.roles.factors}
        yield levels | {name: size for name, size in vars(shape).items() if name != "cell"}


def _described(source: str, scores: Scores) -> Iterator[str]:
    """Systems × tasks × seeds × items: for the whole source, and then task by task."""
    roles = scores.roles
    if not (shapes := scores.describe()):
        yield f"source {source}: no scores, only rows to count"
        return
    by_task: dict[str | None, list[CellShape]] = defaultdict(list)
    for shape in shapes:
        by_task[shape.cell.get(TASK)].append(shape)
    sizes = [*_levels(shapes, roles), count(len(by_task), "task"), *_sizes(shapes)]
    yield f"source {source}: {' × '.join(sizes)}"
    if roles.compared:
        yield f"  systems: {listing(_systems(shapes, roles), 20)}"
    for task, own in list(by_task.items())[:_MAX_TASKS]:
        columns = listing(dict.fromkeys(column for shape in own for column in shape.columns))
        sizes = [*_levels(own, roles), *_sizes(own)]
        yield f"  {task or 'fields'}: " + (
            f"{' × '.join(sizes)}, with {columns}" if task else columns
        )
    if len(by_task) > _MAX_TASKS:
        yield f"  ... and {count(len(by_task) - _MAX_TASKS, 'more task')}; --json lists all."


def _systems(shapes: Sequence[CellShape], roles: Roles) -> list[str | None]:
    return list(dict.fromkeys(system_name(shape.cell.only(*roles.compared)) for shape in shapes))


def _levels(shapes: Sequence[CellShape], roles: Roles) -> Iterator[str]:
    """Only what competes is a system. A setting or a tuned factor is counted by itself."""
    if roles.compared:
        yield count(len(_systems(shapes, roles)), "system")
    for factor in (each for each in roles.factors if each not in (TASK, *roles.compared)):
        if levels := {shape.cell[factor] for shape in shapes if factor in shape.cell} - {NO_LEVEL}:
            noun = "candidate" if factor in roles.tuned else "level"
            yield f"{count(len(levels), noun)} of `{factor}`"


def _battles(source: str, scores: Scores) -> Iterator[str]:
    systems = sorted({cell[side] for cell in scores.cells for side in scores.roles.compared})
    battles = count(len(scores.frame), "battle")
    yield f"source {source}: {battles} of {count(len(systems), 'system')}"
    yield f"  systems: {listing(systems, 20)}"


def _sizes(shapes: Sequence[CellShape]) -> Iterator[str]:
    runs = max(shapes, key=lambda shape: shape.n_seeds).replicate
    yield _span((shape.n_seeds for shape in shapes), runs)
    if items := [shape.n_items for shape in shapes if shape.n_items]:
        yield _span(items, "item") + ("" if any(s.per_item for s in shapes) else " (totals only)")
    if max(samples := [shape.max_samples for shape in shapes]) > 1:
        yield _span(samples, "sample")


def _span(sizes: Iterable[int], noun: str) -> str:
    ordered = sorted(sizes)
    return ("" if ordered[0] == ordered[-1] else f"{ordered[0]:,} to ") + count(ordered[-1], noun)
