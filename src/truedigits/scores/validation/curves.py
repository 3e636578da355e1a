"""`select`: one step of each run's training curve."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from truedigits.config.checks import unstated_direction
from truedigits.config.source import Request, Select
from truedigits.errors import Problem, count, refusal, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.readers.keys import ID_KEYS, RUN
from truedigits.scores.coded import Floats, Ints, Mask, pack, starts
from truedigits.scores.draft import BEST, STEPS, Draft
from truedigits.scores.log import Log
from truedigits.scores.numerals import State
from truedigits.scores.validation.identity import occurrence


def select_steps(draft: Draft, request: Request, log: Log) -> None:
    """Keep each column's value at the chosen step. The draft must be sorted."""
    select = request.source.select
    first = starts(*(draft.keys[key].codes for key in RUN))
    run = np.repeat(np.arange(len(first)), np.diff(first, append=len(draft)))
    columns = [name for name in draft.states if not name.startswith("@")]
    steps = _steps(draft, columns, request, log)
    common = _common_step(draft, steps, run, request, log) if isinstance(select, Select) else None
    keep = np.zeros(len(draft), bool)
    for name in columns:
        logged = draft.states[name] < State.BLANK.value
        last = np.fmax.reduceat(np.where(logged, steps, np.nan), first)
        chosen = logged & (steps == (last if common is None else common)[run])
        log.problems += _overlapping_files(draft, name, steps, logged, request)
        draft.clear(name, ~chosen)
        keep |= chosen
        if common is None:
            log.warnings += _uneven_ends(draft, name, last, first)
            continue
        for i in np.flatnonzero(~np.isnan(last) & ~np.logical_or.reduceat(chosen, first)):
            rows = np.flatnonzero(logged & (run == i) & (steps == last[i]))
            if request.source.missing == "error":
                log.problems.append(_not_logged(draft, name, int(rows[0]), common[i], last[i]))
            draft.states[name][rows] = (
                State.INVALID if request.source.missing == "error" else State.NAN
            )
            keep[rows] = True
    # A run that logged nothing keeps a row, so that it is missed.
    keep[first[~np.logical_or.reduceat(keep, first)]] = True
    draft.keep(keep)


def _steps(draft: Draft, columns: list[str], request: Request, log: Log) -> Floats:
    """Each row's step. In a file without steps the rows are taken in order."""
    select = request.source.select
    if STEPS not in draft.states:
        if isinstance(select, Select) and select.step is not None:
            raise refusal(
                f"source `{request.name}` selects step {select.step:,.10g}, but has no steps.",
                "Name their field with `columns: {step: FIELD}`.",
            )
        draft.states[STEPS] = np.full(len(draft), State.ABSENT, np.int8)
        draft.numbers[STEPS] = np.full(len(draft), np.nan)
    within = [draft.keys[key] for key in (*ID_KEYS, "file")]
    stepless = draft.states[STEPS] == State.ABSENT.value
    blank = np.isin(draft.states[STEPS], [State.BLANK, State.NAN])
    run_file = pack([draft.keys[key] for key in (*RUN, "file")])
    blank |= stepless & np.isin(run_file, run_file[~stepless])
    logged = np.any([draft.states[name] < State.BLANK.value for name in columns] or [blank], axis=0)
    if (lost := blank & logged).any():
        message = "this row has a score but no step, so `select` cannot place it."
        remedy = "Fill in its step, or leave the row out with `where`."
        log.problems.append(draft.problem(int(lost.argmax()), message, remedy))
    steps: Floats = np.where(stepless & ~blank, occurrence(draft, within), draft.numbers[STEPS])
    return steps


def _common_step(draft: Draft, steps: Floats, run: Ints, request: Request, log: Log) -> Floats:
    """For each run, the step that `{step: N}` or `{best: METRIC}` asks for; NaN if it has none."""
    select = request.source.select
    assert isinstance(select, Select)
    chosen = np.full(run[-1] + 1, np.nan if select.step is None else select.step)
    if select.best is None:
        return chosen
    higher = _higher_is_better(draft, select.best, request, log)
    rows = np.flatnonzero(draft.valued(BEST) & ~np.isnan(steps))
    rows = rows[np.lexsort((steps[rows], run[rows]))]
    points = starts(run[rows], np.unique(steps[rows], return_inverse=True)[1])
    if len(points):
        sums = np.add.reduceat(draft.numbers[BEST][rows], points)
        means, at = sums / np.diff(points, append=len(rows)), rows[points]
        # The sort is stable, so of equally good steps the earliest wins.
        at = at[np.lexsort((-means if higher else means, run[at]))]
        winners = at[starts(run[at])]
        chosen[run[winners]] = steps[winners]
    log.warnings += _chosen_by_itself(draft, select.best)
    return chosen


def _higher_is_better(draft: Draft, best: str, request: Request, log: Log) -> bool:
    theirs = request.source.columns.get(best, best)
    if BEST not in draft.states:
        seen = log.first_seen()
        message = f"there is no field `{theirs}`, by which `select` picks the best step."
        raise refusal(message, suggestion(theirs, seen.fields), file=seen.file)
    if unstated := unstated_direction(best, [theirs], request.study):
        raise refusal(*unstated)
    return request.study.higher_is_better(best)


def _chosen_by_itself(draft: Draft, best: str) -> Iterator[BuildWarning]:
    for name, fields in draft.fields.items():
        if not name.startswith("@") and {*fields.names} & {*draft.fields[BEST].names}:
            yield BuildWarning(
                "best-on-reported",
                f"The best step is chosen by `{best}`, the very score that is reported, which "
                "makes it too good. Choose by a validation metric, or use `select: last`.",
                "Each run's step was chosen by the reported score itself, which is optimistic.",
                metric=name,
            )


def _not_logged(draft: Draft, name: str, row: int, step: float, last: float) -> Problem:
    lacks = (
        "the metric that `select` picks its best step by"
        if np.isnan(step)
        else f"`{draft.field_at(name, row)}` at the selected step, {step:,.10g}"
    )
    return draft.problem(
        row,
        f"the run of {draft.identity(row, RUN)} did not log {lacks}.",
        "Select a step that every run logged, or `select: last`, or set `missing: drop`.",
        f"Its last value is at step {last:,.10g}.",
    )


def _overlapping_files(
    draft: Draft, name: str, steps: Floats, logged: Mask, request: Request
) -> Iterator[Problem]:
    """Two runs that pass for one would give the longer one's score without a word."""
    if name not in draft.numbers:
        return
    ids = pack([draft.keys[key] for key in ID_KEYS])
    rows = np.flatnonzero(logged)
    rows = rows[np.lexsort((steps[rows], ids[rows]))]
    a, b, files, values = rows[:-1], rows[1:], draft.keys["file"].codes, draft.numbers[name]
    same_point = (ids[a] == ids[b]) & (steps[a] == steps[b])
    clashes = np.flatnonzero(same_point & (files[a] != files[b]) & (values[a] != values[b]))
    for i in clashes[starts(files[b[clashes]])].tolist()[:5]:
        yield draft.problem(
            int(b[i]),
            f"step {steps[b[i]]:,.10g} of {draft.identity(int(b[i]))} occurs twice, with two "
            f"values of `{draft.field_at(name, int(b[i]))}`; it is also in "
            f"{draft.place(int(a[i]))}.",
            f"If these are two runs, put `{{seed}}` in `files` of source `{request.name}`. "
            "If one was restarted, narrow `files` to the one that counts.",
        )


def _uneven_ends(draft: Draft, name: str, last: Floats, first: Ints) -> Iterator[BuildWarning]:
    tasks = draft.keys["task"].take(first)
    for code in np.unique(tasks.codes).tolist():
        runs = np.flatnonzero((tasks.codes == code) & ~np.isnan(last))
        if len(np.unique(last[runs])) > 1:
            shortest = runs[last[runs].argmin()]
            span = f"from {last[shortest]:,.10g} to {last[runs].max():,.10g}"
            yield BuildWarning(
                "uneven-steps",
                f"{count(len(runs), 'run')} end at different steps of `{name}`, {span}; the "
                f"shortest is {draft.identity(int(first[shortest]), RUN)}. Check that none stopped "
                "early, or use `select: {step: N}`.",
                "Each run is scored at its last step, which differs between runs.",
                task=tasks.at(int(runs[0])),
                metric=name,
            )
