"""Each factor's place in the table: over the columns, before the rows, tuned, or fixed."""

from __future__ import annotations

from typing import Any

import numpy as np

from truedigits.errors import listing
from truedigits.init.choices import Answer, answer
from truedigits.init.evidence import Evidence
from truedigits.init.frame import FILE, Field, Origin
from truedigits.init.names import is_aside, is_model, is_setting, is_tunable, known_as
from truedigits.init.slots import are_serial
from truedigits.vocabulary import words

_MOST_OFFERED, _MANY = 6, 20


def keep_one_file(evidence: Evidence, factors: list[Field]) -> bool:
    """If several files each compare the same systems anew, keep one. Returns whether it did."""
    found, runs = evidence.found, evidence.runs
    inside = [own for own in factors if not runs.determine([FILE], own)]
    by_task = any(evidence.is_task(own) for own in factors if own not in inside)
    if by_task or not any(map(evidence.is_system, inside)):
        return False
    for own in factors:
        is_free = own not in evidence.told and not {"system", "task"} & evidence.keys_of(own)
        if own.origin is not Origin.PATH or not is_free or evidence.is_task(own):
            continue
        levels, fill = runs.values(own), runs.count([own, *inside]) / runs.count(inside)
        if not any(map(is_aside, levels)) and not 1.15 < fill < 0.8 * len(levels):
            continue
        sizes = dict(zip(levels, np.bincount(runs.codes(own)), strict=True))
        best = sorted(levels, key=lambda name: (is_aside(name), len(words(name)), -sizes[name]))
        answers = (answer(v, where=f"{found.handles[own]}={v}") for v in best[:_MOST_OFFERED])
        found.ask("Several files hold a comparison each. Which is the main one?", own, *answers)
        found.keep(own, (best[0],), "")
        return True
    return False


def place(evidence: Evidence, factors: list[Field]) -> None:
    found = evidence.found
    free = [own for own in factors if own not in evidence.told]
    found.guessed = [own for own in free if not (evidence.is_system(own) or evidence.is_task(own))]
    if "columns" in found.choices:
        for own in found.told("columns")[:1]:
            found.bind("task", own, "")
    elif tasks := [own for own in free if evidence.is_task(own)]:
        sizes = {own: evidence.runs.count([own]) for own in tasks}
        task = max(tasks, key=lambda own: (found.key_named(own) == "task", sizes[own]))
        found.bind("task", task, evidence.why_task(task) or "")
    else:
        _guess_task(evidence, factors)
    _tune(evidence, factors)
    _bind_rows(evidence, factors)


def _guess_task(evidence: Evidence, factors: list[Field]) -> None:
    """Take as the task the factor whose levels differ most in their scores."""
    found, runs = evidence.found, evidence.runs
    names = [f for f in found.guessed if not runs.is_numeric(f) and runs.filled(f).all()]
    names = [f for f in names if not is_setting(f.name) and f.origin is not Origin.SETTING]
    if len(factors) == 1 and names and _has_one_system(evidence):
        tasks = answer("tasks", columns=found.handles[names[0]])
        text = f"What are {found.shown(names[0])}?"
        found.ask(text, names[0], found.as_rows("systems", names[0]), tasks)
    spreads = {own: _spread_between(evidence, own) for own in factors}
    crossed = sorted((f for f in names if _crosses(evidence, f, factors)), key=spreads.__getitem__)
    if not crossed or len(factors) > 3:
        return
    if len(factors) > 2 and spreads[crossed[-1]] < max(spreads.values()):
        return
    found.bind("task", crossed[-1], "the systems were run on each of these")
    if len(crossed) > 1 and not any(map(evidence.is_system, factors)):
        others, own = (runs.count([each]) for each in crossed[-2:])
        if own < max(_MANY, 3 * others):
            answers = (
                answer(listing(found.levels(f), 3), columns=found.handles[f]) for f in crossed[::-1]
            )
            found.ask("Which are the tasks, and so the columns?", crossed[-1], *answers)


def _has_one_system(evidence: Evidence) -> bool:
    found, runs, title = evidence.found, evidence.runs, evidence.found.records.title.split("/")
    keys = {found.key_named(own) for own in runs.columns if len(runs.values(own)) == 1}
    has_task = "task" in keys or known_as(title) == "task"
    return ("system" in keys or any(map(is_model, title))) and not has_task


def _crosses(evidence: Evidence, own: Field, factors: list[Field]) -> bool:
    """Whether a fair part of its combinations with the other factors is there."""
    runs, others = evidence.runs, [other for other in factors if other != own]
    sizes = runs.count([own]), runs.count(others)
    return bool(others) and runs.count(factors) > max(sizes[0] * sizes[1] / 3, *sizes)


def _spread_between(evidence: Evidence, own: Field) -> float:
    frame = evidence.found.frame
    ranks = frame.grouped(frame.numbers(evidence.found.measure.field), []).rank()
    return float(np.nan_to_num(frame.grouped(ranks, [own]).transform("mean").var()))


def _tune(evidence: Evidence, factors: list[Field]) -> None:
    """Tune the hyperparameters among the factors, if there is a validation score."""
    found = evidence.found
    if "tune" in found.choices:
        found.tuned = found.told("tune")
        return
    rest = [own for own in factors if own not in found.of("task")]
    tunable = [own for own in rest if is_tunable(own.name) and own not in evidence.told]
    if tunable and len(tunable) < len(rest) and (by := found.validation()):
        found.tuned, handles = tunable, tuple(found.handles[own] for own in tunable)
        found.ask(
            f"The runs differ in {listing(handles)}. What should the table show?",
            ("tune",),
            Answer(f"the best by `{by.name}`", {"tune": handles}),
            answer("a row per value", tune="none"),
        )


def _bind_rows(evidence: Evidence, factors: list[Field]) -> None:
    found, runs, told = evidence.found, evidence.runs, evidence.found.told("rows")

    def merit(own: Field) -> tuple[Any, ...]:
        """A sort key. The last is compared, so methods compete within a model."""
        is_method = {"method", "algorithm", "algo"} & {*words(own.name)}
        ours = any({"ours", "baseline"} & {*words(value)} for value in runs.values(own))
        is_name = not (
            runs.is_numeric(own) or are_serial(runs.values(own)) or evidence.is_task(own)
        )
        return runs.filled(own).all(), is_name, bool(is_method) or ours, evidence.is_system(own)

    rest = [own for own in factors if own not in (*found.of("task"), *found.tuned, *told)]
    found.rows = sorted(rest, key=merit) + told
    if not found.rows or not runs.filled(last := found.rows[-1]).all():
        return
    if evidence.is_system(last) or not (runs.is_numeric(last) and found.is_named(last)):
        why = "by its name" if evidence.is_system(last) else "they tell the results apart"
        found.bind("system", last, "" if last in told else why)
    for own in [f for f in found.rows[:-1] if f in found.guessed and not found.is_named(f)][:1]:
        handle = found.handles[own]
        others = answer("independent runs", seed=handle), answer("tasks", columns=handle)
        found.ask(f"What are {found.shown(own)}?", own, Answer("set-ups", {}), *others)
