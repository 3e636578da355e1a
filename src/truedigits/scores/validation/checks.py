"""From a Draft to Scores, or to every problem that it has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace

import numpy as np

from truedigits.config.source import ColumnUse, Request
from truedigits.errors import InputError, Problem, listing, refusal, suggestion
from truedigits.readers.keys import KEYS
from truedigits.readers.natural import natural_key
from truedigits.readers.patterns import is_pattern
from truedigits.scores import grids
from truedigits.scores.binding.columns import column_needs, is_fraction
from truedigits.scores.coded import NONE, Coded, Floats, Mask
from truedigits.scores.draft import Draft
from truedigits.scores.log import Log
from truedigits.scores.oddities import oddities
from truedigits.scores.old_scores import Rows, Scores
from truedigits.scores.validation import completeness, facts, identity, missing, scaling, schema
from truedigits.scores.validation.curves import select_steps
from truedigits.scores.validation.leftovers import leftovers, nothing_left, stray_names
from truedigits.scores.validation.merging import merge_rows


def validated(draft: Draft, log: Log, request: Request) -> Scores:
    needs = column_needs(request)
    if not len(draft) and not log.problems:
        tasks = draft.keys["task"].names if "task" in draft.keys else ()
        log.problems.append(nothing_left(request, log, tasks))
    if len(draft):
        try:
            _check(draft, needs, request, log)
        except InputError as error:
            log.problems += error.problems
    if log.problems:
        # A mistyped name is the likely cause of the rest, and has no file, so it comes first.
        log.problems += map(Problem, stray_names(request, log))
    _stop_at_problems(log)
    columns = [name for name in needs if name in draft.states]
    if request.source.incomplete == "intersect" or request.source.missing == "drop":
        for name in columns:
            completeness.intersect(draft, name, request, log)
        _stop_at_problems(log)
    scores = Scores(_rows(draft, columns, request), facts.gather(draft, columns, request, log))
    if not scores.facts and not all(need.optional for each in needs.values() for need in each):
        raise refusal(
            f"source `{request.name}` has no value of {listing(needs)} in any row.",
            "Check `columns`. A workbook's formulas have values only once a spreadsheet saved it.",
            file=log.first_seen().file,
        )
    log.warnings += scaling.normalized_alike(scores.facts, request)
    warnings = {*log.warnings, *leftovers(request, log), *oddities(scores)}
    return replace(
        scores, warnings=tuple(sorted(warnings, key=lambda n: natural_key(str(astuple(n)))))
    )


def _stop_at_problems(log: Log) -> None:
    if log.problems:
        order = sorted(
            {*log.problems}, key=lambda p: (natural_key(p.file or ""), p.line or 0, str(p))
        )
        raise InputError(*_folded(order))


def _folded(problems: Sequence[Problem]) -> Iterator[Problem]:
    """One mistake in the config shows in every file, and is said once."""
    alike: dict[Problem, list[Problem]] = {}
    for problem in problems:
        alike.setdefault(problem if problem.line else replace(problem, file=None), []).append(
            problem
        )
    for first, *rest in alike.values():
        more = [f"The same goes for {listing((each.file for each in rest), 5)}."] * bool(rest)
        yield replace(first, details=(*first.details, *more))


def _check(draft: Draft, needs: Mapping[str, list[ColumnUse]], request: Request, log: Log) -> None:
    log.problems += _unfound(draft, needs, request, log)
    identity.identify(draft, request, log)
    if not len(draft):
        return
    identity.sort(draft)
    if request.source.select:
        select_steps(draft, request, log)
    log.problems += grids.share_clusters(draft, request.separate())
    merge_rows(draft, selected=bool(request.source.select))
    gaps: dict[str, Mask] = {}
    values: dict[str, Floats] = {}
    for name in filter(draft.states.__contains__, needs):
        expected = missing.expected_rows(draft, needs[name], log)
        unkeyed = list(grids.half_keyed(draft, expected))
        log.problems += unkeyed or completeness.incomplete_runs(draft, name, expected, request)
        gaps[name] = missing.settle(draft, name, expected, request, log)
        if name in draft.numbers:
            log.problems += scaling.scaled_twice(draft, name, request)
            values[name] = scaling.scaled(draft, name, request)
    log.problems += schema.violations(draft, values, gaps, request, log)


def _unfound(
    draft: Draft, needs: Mapping[str, Sequence[ColumnUse]], request: Request, log: Log
) -> Iterator[Problem]:
    """A column that no file has is a mistake in the config, and not an empty cell."""
    task = draft.keys.get("task") or Coded.constant(None, 1)
    tasks, seen = task.used() or (None,), log.first_seen()
    # A table's other sources may hold a column instead, but this one must bring something.
    idle = draft.states.keys().isdisjoint(needs)
    for name, each in needs.items():
        mapped = name in request.source.columns
        needed = any(
            n.applies_to(t) and (mapped or idle or not n.optional) for n in each for t in tasks
        )
        if needed and name not in draft.states:
            theirs = request.source.columns.get(name, name)
            what = f"no field {'fits' if is_pattern(theirs) else 'is called'} `{theirs}`"
            nested = [field for field in seen.fields if field.endswith(f".{theirs}")]
            remedy = suggestion(nested[0] if len(nested) == 1 else theirs, nested or seen.fields)
            if not mapped:
                remedy += f" Name its field with `columns: {{{name}: FIELD}}`."
            yield Problem(
                f"{what}, here or in any other file of source `{request.name}`.", remedy, seen.file
            )


def _rows(draft: Draft, columns: Sequence[str], request: Request) -> Rows:
    numbers = {}
    for name in filter(draft.numbers.__contains__, columns):
        numbers[name] = values = scaling.scaled(draft, name, request)
        if is_fraction(request, name):
            for _, task, rows in draft.blocks():
                if scaling.is_bounded(request, name, task):
                    lowest = 0 if request.study.metric(name).type == "proportion" else None
                    np.clip(values[rows], lowest, 1, out=values[rows])
    keys = {key: draft.keys[key] for key in (*KEYS, "file")}
    texts = {name: draft.texts[name] for name in columns if name in draft.texts}
    for column in (*keys.values(), *texts.values()):
        np.maximum(column.codes, NONE, out=column.codes)
    return Rows(keys, numbers, texts, draft.lines)
