"""`select`: one step of each run's training curve."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from truedigits.config.checks import unstated_direction
from truedigits.config.source import Request, Select
from truedigits.errors import Problem, count, refusal, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import Levels
from truedigits.readers.fields import folded, setting_factors
from truedigits.scores import tidy
from truedigits.scores.identity import occurrence
from truedigits.scores.log import ReadLog
from truedigits.scores.naming import field_at, keys_at, name_at, place_of, problem_at
from truedigits.scores.tidy import FILE, STATE, STEPS, State, ids, numbers, put, states
from truedigits.stats.arrays import Floats, Ints, Mask


def select_steps(frame: pd.DataFrame, request: Request, log: ReadLog) -> pd.DataFrame:
    """Keep each column's value at the chosen step. The frame must be sorted."""
    select, refuses = request.source.select, request.source.missing == "error"
    is_first = tidy.is_start(*tidy.key_codes(frame, request.roles.run))
    first, run = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    steps = _steps(frame, request, log)
    common = validated = None
    if isinstance(select, Select) and select.best is not None:
        common, validated = _best_steps(frame, select.best, steps, run, request, log)
    elif isinstance(select, Select):
        common = np.full(len(first), select.step)
    keep, ends = np.zeros(len(frame), bool), dict[str, Floats]()
    for name in tidy.score_columns(frame):
        logged = states(frame, name) < State.BLANK.value
        last = np.fmax.reduceat(np.where(logged, steps, np.nan), first)
        chosen = logged & (steps == (last if common is None else common)[run])
        if common is not None and validated is not None:
            # A test after training is logged once, at a step that says nothing of the checkpoint.
            # One before training, at step 0, does not make it a curve.
            once = np.fmin.reduceat(np.where(logged & (steps > 0), steps, np.nan), first) == last
            tested = once & (last > validated) & ~np.logical_or.reduceat(chosen, first)
            chosen |= logged & (steps == last[run]) & tested[run]
            # Where the best step is the last one, either checkpoint is the same.
            in_doubt = tested & (last != common + 1)
            log.warnings += _tested_after(frame, name, in_doubt, common, last, first, request)
        log.problems += _overlapping_files(frame, name, steps, logged, request)
        tidy.clear(frame, name, ~chosen)
        keep |= chosen
        if common is None:
            log.warnings += _started_again(frame, name, steps, logged, request)
            log.warnings += _uneven_ends(frame, name, last, first, request)
            if (stated := tidy.steps(frame)) is not None:
                ends[name] = np.fmax.reduceat(np.where(chosen, stated, np.nan), first)
            continue
        # A run that did not log the chosen step keeps its last rows, as a missing score.
        lacking = logged & (steps == last[run]) & ~np.logical_or.reduceat(chosen, first)[run]
        rows = np.flatnonzero(lacking)
        for row in rows[tidy.starts(run[rows])].tolist() if refuses else ():
            log.problems.append(
                _not_logged(frame, name, row, common[run[row]], steps[row], request)
            )
        state = np.int8(State.INVALID if refuses else State.NAN)
        put(frame, STATE + name, np.where(lacking, state, states(frame, name)))
        keep |= lacking
    log.problems += _ratings_of_two_steps(frame, ends, first, request)
    # A run that logged nothing keeps a row, so that it is missed.
    keep[first[~np.logical_or.reduceat(keep, first)]] = True
    return tidy.take_rows(frame, keep)


def _steps(frame: pd.DataFrame, request: Request, log: ReadLog) -> Floats:
    """Each row's step. In a file without steps the rows are taken in order."""
    select, roles, counted = request.source.select, request.roles, request.source.counts_steps
    if not tidy.holds_numbers(frame, STEPS):
        if isinstance(select, Select) and select.step is not None and not counted:
            raise refusal(
                f"source `{request.name}` selects step {select.step:,.10g}, but has no steps.",
                "Name their field with `columns: {step: FIELD}`, or count them with `rows: steps`.",
            )
        return occurrence(frame, (*roles.identity, FILE)).astype(float)
    stepless = states(frame, STEPS) == State.ABSENT.value
    blank = np.isin(states(frame, STEPS), [State.BLANK, State.NAN])
    run_file = tidy.combined_codes(frame, (*roles.run, FILE))
    blank |= stepless & np.isin(run_file, run_file[~stepless])
    logged = [states(frame, name) < State.BLANK.value for name in tidy.score_columns(frame)]
    if (lost := blank & np.any(logged or [blank], axis=0)).any():
        message = "this row has a score but no step, so `select` cannot place it."
        remedy = "Fill in its step, or leave the row out with `where`."
        log.problems.append(problem_at(frame, int(lost.argmax()), message, remedy))
    if not (in_order := stepless & ~blank).any():
        return numbers(frame, STEPS)
    return np.where(in_order, occurrence(frame, (*roles.identity, FILE)), numbers(frame, STEPS))


def _ratings_of_two_steps(
    frame: pd.DataFrame, ends: Mapping[str, Floats], first: Ints, request: Request
) -> Iterator[Problem]:
    """Two raters must have seen the same answers. A true class, by contrast, holds at any step."""
    metrics = request.study.metrics.values()
    rated = (m.inputs for m in metrics if m.human_column or m.compute == "kappa")
    for columns in {tuple(sorted(each)) for each in rated}:
        if not ends.keys() >= {*columns}:
            continue
        (a, b), (at_a, at_b) = columns, (ends[name] for name in columns)
        for run in np.flatnonzero(np.abs(at_a - at_b) > 0).tolist():
            yield problem_at(
                frame,
                first[run],
                f"the run of {keys_at(frame, request.roles.run, first[run])} ends at step "
                f"{at_a[run]:,.10g} for `{a}` and at step {at_b[run]:,.10g} for `{b}`, so the two "
                "do not rate the same answers.",
                "Use `select: {step: N}` with a step that has both.",
            )


def _best_steps(
    frame: pd.DataFrame, best: str, steps: Floats, run: Ints, request: Request, log: ReadLog
) -> tuple[Floats, Floats]:
    """For each run, the step with the best mean of the metric `best`; NaN if it has none.

    Also the run's last step with another mean, or that step itself. Validating the best
    checkpoint once more after training repeats its mean. Nor does a last validation count that
    breaks the rhythm by following one step after another, as Lightning's `validate` does.
    """
    higher = _higher_is_better(frame, best, request, log)
    chosen, top, validated = np.full((3, run[-1] + 1), np.nan)
    rows = np.flatnonzero((states(frame, tidy.BEST) <= State.PERCENT.value) & ~np.isnan(steps))
    rows = rows[np.lexsort((steps[rows], run[rows]))]
    points = tidy.starts(run[rows], np.unique(steps[rows], return_inverse=True)[1])
    if len(points):
        sums = np.add.reduceat(numbers(frame, tidy.BEST)[rows], points)
        means, at = sums / np.diff(points, append=len(rows)), rows[points]
        # The sort is stable, so of equally good steps the earliest wins.
        order = np.lexsort((-means if higher else means, run[at]))
        winners = order[tidy.starts(run[at][order])]
        chosen[run[at[winners]]], top[run[at[winners]]] = steps[at[winners]], means[winners]
        is_first = tidy.is_start(run[at])
        gaps = np.where(is_first, steps[at], np.diff(steps[at], prepend=0))
        after_fit = np.roll(is_first, -1) & ~is_first & (gaps == 1) & (np.roll(gaps, 1) > 1)
        others = at[~np.isclose(means, top[run[at]], rtol=1e-6, atol=0) & ~after_fit]
        np.fmax.at(validated, run[others], steps[others])
    log.warnings += _chosen_by_itself(frame, best, request)
    return chosen, np.fmax(chosen, validated)


def _tested_after(
    frame: pd.DataFrame,
    name: str,
    tested: Mask,
    best: Floats,
    last: Floats,
    first: Ints,
    request: Request,
) -> Iterator[BuildWarning]:
    if tested.any():
        run = int(tested.argmax())
        yield BuildWarning(
            "tested-after",
            f"In {count(int(tested.sum()), 'run')}, `{name}` was logged only once, after training, "
            f"and that value is used. The run of {keys_at(frame, request.roles.run, first[run])} "
            f"has it at step {last[run]:,.10g}, and its best step is {best[run]:,.10g}. Check that "
            'the best checkpoint was tested, as with Lightning\'s `ckpt_path="best"`. '
            "`select: last` gives the same values without this warning.",
            metric=name,
        )


def _higher_is_better(frame: pd.DataFrame, best: str, request: Request, log: ReadLog) -> bool:
    theirs = request.source.columns.get(best, best)
    if not tidy.holds_numbers(frame, tidy.BEST) and request.study.metric(best).compute:
        raise refusal(
            f"`select` picks a step by a field of the files, but `{best}` is computed.",
            "Call the step `checkpoint`, in `files` or by `columns: {checkpoint: step}`, and set "
            f"`tune: {{over: [checkpoint], by: {best}}}` on the table in place of `select`.",
        )
    if not tidy.holds_numbers(frame, tidy.BEST):
        first = log.first_file()
        message = f"there is no field `{theirs}`, by which `select` picks the best step."
        raise refusal(message, suggestion(theirs, first.fields), file=first.file)
    if unstated := unstated_direction(best, [theirs], request.study):
        raise refusal(*unstated)
    return request.study.higher_is_better(best)


def _chosen_by_itself(frame: pd.DataFrame, best: str, request: Request) -> Iterator[BuildWarning]:
    def fields(name: str, column: str) -> set[str]:
        """The file's own, which for a formula are those of its inputs."""
        inputs = (request.source.columns.get(own, own) for own in request.study.fields_of(name))
        return {*map(folded, (*inputs, *ids(frame, tidy.FIELD + column).categories))}

    for name in tidy.score_columns(frame):
        if fields(name, name) & fields(best, tidy.BEST):
            yield BuildWarning(
                "best-on-reported",
                f"The best step is chosen by `{best}`, the very score that is reported, which "
                "makes it too good. Choose by a validation metric, or use `select: last`.",
                "Each run's step was chosen by the reported score itself, which is optimistic.",
                metric=name,
            )


def _not_logged(
    frame: pd.DataFrame, name: str, row: int, step: float, last: float, request: Request
) -> Problem:
    lacks = (
        "the metric that `select` picks its best step by"
        if np.isnan(step)
        else f"`{field_at(frame, name, row)}` at the selected step, {step:,.10g}"
    )
    return problem_at(
        frame,
        row,
        f"the run of {keys_at(frame, request.roles.run, row)} did not log {lacks}.",
        "Select a step that every run logged, or `select: last`, or set `missing: drop`.",
        f"Its last value is at step {last:,.10g}.",
    )


def _overlapping_files(
    frame: pd.DataFrame, name: str, steps: Floats, logged: Mask, request: Request
) -> Iterator[Problem]:
    """Two runs that pass for one would give the longer one's score without a word."""
    if not tidy.holds_numbers(frame, name):
        return
    roles, files, values = request.roles, ids(frame, FILE).codes, numbers(frame, name)
    keys = tidy.combined_codes(frame, roles.identity)
    rows = np.flatnonzero(logged)
    rows = rows[np.lexsort((steps[rows], keys[rows]))]
    a, b = rows[:-1], rows[1:]
    same_point = (keys[a] == keys[b]) & (steps[a] == steps[b])
    clashes = np.flatnonzero(same_point & (files[a] != files[b]) & (values[a] != values[b]))
    for i in clashes[tidy.starts(files[b[clashes]])].tolist()[:5]:
        row, other = int(b[i]), int(a[i])
        yield problem_at(
            frame,
            row,
            f"step {steps[row]:,.10g} of {keys_at(frame, roles.identity, row)} occurs twice, "
            f"with two values of `{field_at(frame, name, row)}`; it is also in "
            f"{place_of(frame, other)}.",
            f"If these are two runs, put `{{{roles.replicates[0]}}}` in `files` of source "
            f"`{request.name}`. If one was restarted, narrow `files` to the one that counts.",
        )


def _started_again(
    frame: pd.DataFrame, name: str, steps: Floats, logged: Mask, request: Request
) -> Iterator[BuildWarning]:
    """A curve that repeats steps and ends before its highest one holds a second, shorter run."""
    rows = np.flatnonzero(logged)
    curves = tidy.combined_codes(frame, (*request.roles.identity, FILE))[rows]
    is_last = np.append(curves[1:] != curves[:-1], True)[: len(rows)]
    if is_last.all():
        return
    points = pd.DataFrame({"curve": curves, "step": steps[rows]})
    early = points["step"] < points.groupby("curve")["step"].transform("max")
    if len(found := rows[is_last & early & points.duplicated()]):
        yield BuildWarning(
            "logged-again",
            f"{count(len(found), 'run')} started again and stopped sooner than before, as in "
            f"{place_of(frame, int(found[0]))}. `select: last` takes `{name}` at the highest "
            "step, which is from the earlier attempt. Remove the attempt that does not count.",
            metric=name,
        )


def _uneven_ends(
    frame: pd.DataFrame, name: str, last: Floats, first: Ints, request: Request
) -> Iterator[BuildWarning]:
    factors = setting_factors(request.roles)
    settings = tidy.combined_codes(frame, factors)[first]
    runs = pd.DataFrame({"setting": settings, "last": last}, first).dropna(subset="last")
    for _, ends in runs.groupby("setting")["last"]:
        if ends.min() < ends.max():
            shortest = int(ends.index.to_numpy()[ends.argmin()])
            yield BuildWarning(
                "uneven-steps",
                f"{count(len(ends), 'run')} end at different steps of `{name}`, from "
                f"{ends.min():,.10g} to {ends.max():,.10g}; the shortest is "
                f"{keys_at(frame, request.roles.run, shortest)}. Check that none stopped "
                "early, or use `select: {step: N}`.",
                "Each run is scored at its last step, which differs between runs.",
                levels=Levels.of(**{f: name_at(frame, f, shortest) for f in factors}),
                metric=name,
            )
