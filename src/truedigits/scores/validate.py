"""From the frame as it was read to Scores, or to every problem that it has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import filterfalse

import numpy as np
import pandas as pd

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, listing, refusal, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels
from truedigits.model.variance import ITEMS
from truedigits.readers.fields import FieldIndex
from truedigits.readers.natural import natural_key
from truedigits.readers.patterns import is_pattern
from truedigits.scores import checks, mapping, tidy
from truedigits.scores.categoricals import names_of, used
from truedigits.scores.copies import without_copies
from truedigits.scores.filling import filled
from truedigits.scores.finished import summaries_in
from truedigits.scores.identity import identify, merge_rows
from truedigits.scores.labels import without_ignored_labels
from truedigits.scores.log import ReadLog, exclusions, nothing_left, option_warnings, stray_names
from truedigits.scores.naming import cell_name, field_at, problem_at
from truedigits.scores.pooled_rows import judge_pooled
from truedigits.scores.replicate_warnings import replicate_warnings
from truedigits.scores.roleless import Reread
from truedigits.scores.schema import NOISE, violations
from truedigits.scores.scores import ColumnInfo, Scores
from truedigits.scores.select import select_steps
from truedigits.scores.sizes import check_items, totals_as_items, with_sizes
from truedigits.scores.spellings import merge_invisible
from truedigits.scores.summary_levels import without_summaries
from truedigits.scores.tidy import FILE, NUMBER, State, ids, numbers, put, states
from truedigits.scores.warnings import data_warnings
from truedigits.stats.arrays import Floats, Mask


def validate(frame: pd.DataFrame, log: ReadLog, request: Request, reread: Reread) -> Scores:
    """Raises one InputError with all problems. `frame` is used up."""
    uses = mapping.uses_by_column(request)
    tidy.sort_categories(frame)
    if not len(frame) and not log.problems:
        tasks = names_of(tidy.tasks(frame))
        log.problems.append(nothing_left(request, log, tasks))
    if len(frame):
        try:
            frame = _checked(frame, request, log, reread)
        except InputError as error:
            log.problems += error.problems
    if log.problems:
        # A mistyped name is the likely cause of the rest, and has no file, so it comes first.
        log.problems += map(Problem, stray_names(request, log))
    _stop_at_problems(log)
    judge_pooled(request, log)
    _stop_at_problems(log)
    for name in filterfalse(request.is_sparse, tidy.score_columns(frame)):
        if request.source.missing == "drop-own":
            checks.drop_within_cells(frame, name, request, log)
        elif request.source.incomplete == "intersect" or request.source.missing == "drop":
            checks.intersect(frame, name, states(frame, name) <= State.PERCENT.value, request, log)
    _stop_at_problems(log)
    info = _column_info(frame, request, log)
    _stop_at_problems(log)
    if not info and not all(use.optional for each in uses.values() for use in each):
        raise refusal(
            f"source `{request.name}` has no value of {listing(uses)} in any row.",
            "Check `columns`. A workbook's formulas have values only once a spreadsheet saved it.",
            file=log.first_file().file,
        )
    scores = Scores(_finished(frame, request), info, roles=request.roles)
    warnings = {
        *log.warnings,
        *_normalized_alike(info, request),
        *_above_100(scores, request),
        *option_warnings(request, log),
        *data_warnings(scores),
        *replicate_warnings(scores, request, log),
        *totals_as_items(scores, request),
    }
    in_order = sorted(
        warnings,
        key=lambda w: natural_key(str((w.code, w.message, w.note, w.system, w.task, w.metric))),
    )
    excluded = tuple(exclusions(request, log))
    return replace(scores, warnings=tuple(in_order), exclusions=excluded, setups=tuple(log.setups))


def _checked(frame: pd.DataFrame, request: Request, log: ReadLog, reread: Reread) -> pd.DataFrame:
    roles, uses = request.roles, mapping.uses_by_column(request)
    log.problems += _unfound_columns(frame, request, log)
    merge_invisible(frame, request, log)
    frame = identify(without_copies(frame, request, log), request, log)
    frame = without_ignored_labels(frame, request, log)
    if not len(frame):
        return frame
    log.problems += checks.parts_as_folds(frame, request)
    frame = tidy.sort_rows(frame, (*roles.identity, FILE))
    is_listed = tidy.marked(frame, tidy.ONLY_ITEM)
    listed = frame[is_listed].reset_index(drop=True)
    if is_listed.all():
        raise InputError(nothing_left(request, log, ()))
    if is_listed.any():
        frame = tidy.take_rows(frame, ~is_listed)
    frame = without_summaries(frame, request, log, reread)
    if request.source.select:
        frame = select_steps(frame, request, log)
    log.problems += checks.share_clusters(frame, roles, separate=request.separate())
    frame = merge_rows(frame, request)
    if request.source.incomplete == "fill" and not log.problems:
        frame = filled(frame, listed, request, log)
    required: dict[str, Mask] = {}
    for name in tidy.score_columns(frame):
        required[name] = np.zeros(len(frame), bool)
        if not request.is_sparse(name):
            expected = checks.expected_rows(frame, uses[name], request, log)
            unkeyed = list(checks.half_keyed(frame, expected, roles))
            if request.source.incomplete != "fill" or not log.problems:
                log.problems += unkeyed or checks.incomplete_runs(frame, name, expected, request)
            source = request.source
            if source.incomplete == "intersect" and source.missing == "drop-own" and not unkeyed:
                # Once scores are dropped, nothing tells them from items that were never there.
                expected &= ~checks.intersect(frame, name, expected, request, log)
            required[name] = checks.settle_missing(frame, name, expected, request, log)
        if tidy.holds_numbers(frame, name):
            log.problems += _scaled_twice(frame, name, request)
            put(frame, tidy.UNSCALED + name, numbers(frame, name))
            put(frame, NUMBER + name, _scaled(frame, name, request))
    log.problems += violations(frame, required, request, log, reread)
    return frame


def _finished(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The columns that Scores has, with fractions rid of the noise beyond their range."""
    columns = tidy.score_columns(frame)
    for name in columns:
        if tidy.holds_numbers(frame, name) and mapping.is_fraction(request, name):
            values = numbers(frame, name)
            bounded = tidy.in_tasks(frame, partial(mapping.is_bounded, request, name))
            lowest = 0 if request.study.metric(name).type == "proportion" else -np.inf
            barely_above = (values > 1) & (values <= 1 + NOISE)
            if (beyond := bounded & ((values < lowest) | barely_above)).any():
                put(frame, NUMBER + name, np.where(beyond, values.clip(lowest, 1), values))
    values_of = [prefix + name for prefix in (NUMBER, tidy.TEXT) for name in columns]
    kept = filter(frame.__contains__, [*request.roles.keys, FILE, tidy.LINE, *values_of])
    return pd.DataFrame({name: frame[name] for name in kept}, copy=False)


# --- Problems ------------------------------------------------------------------------------------


def _stop_at_problems(log: ReadLog) -> None:
    if log.problems:
        order = sorted(
            {*log.problems}, key=lambda p: (natural_key(p.file or ""), p.line or 0, str(p))
        )
        raise InputError(*_folded(order))


def _folded(problems: Sequence[Problem]) -> Iterator[Problem]:
    """One mistake in the config shows in every file, and is said once."""
    alike: dict[Problem, list[Problem]] = {}
    for problem in problems:
        anywhere = problem if problem.line else replace(problem, file=None)
        alike.setdefault(anywhere, []).append(problem)
    for first, *rest in alike.values():
        more = [f"The same goes for {listing((each.file for each in rest), 5)}."] * bool(rest)
        yield replace(first, details=(*first.details, *more))


def _unfound_columns(frame: pd.DataFrame, request: Request, log: ReadLog) -> Iterator[Problem]:
    """A column that no file has is a mistake in the config, and not an empty cell."""
    tasks = used(tidy.tasks(frame)) or (None,)
    found, first = tidy.score_columns(frame), log.first_file()
    for name, uses in mapping.uses_by_column(request).items():
        mapped = name in request.source.columns
        # A table's other sources may hold a column instead, but this one must bring something.
        binding = [use for use in uses if mapped or not found or not use.optional]
        if name in found or not any(use.applies_to(task) for use in binding for task in tasks):
            continue
        inputs, every = request.study.fields_of(name), FieldIndex(first.fields)
        lacking = (f for f in inputs if not every.candidates(request.source.columns.get(f, f)))
        metric, name = name, next(lacking, inputs[0])
        theirs, mapped = request.source.columns.get(name, name), name in request.source.columns
        what = f"no field {'fits' if is_pattern(theirs) else 'is called'} `{theirs}`"
        nested = [field for field in first.fields if field.endswith(f".{theirs}")]
        remedy = suggestion(nested[0] if len(nested) == 1 else theirs, nested or first.fields)
        if not mapped:
            remedy += f" Name its field with `columns: {{{name}: FIELD}}`."
        if request.is_sparse(name):
            remedy += " If there are no human labels, leave it out of the metric's `of`."
        elif any(use.role == "verbatim" for use in binding) and not request.source.references:
            remedy += " For files with one prediction a line, give the source its `references`."
        message = f"{what}, here or in any other file of source `{request.name}`."
        if name != metric:
            message += f" The formula of `{metric}` needs it."
        yield Problem(message, remedy, first.file)


# --- From the files' scale to that of Scores -----------------------------------------------------


def _scaled(frame: pd.DataFrame, name: str, request: Request) -> Floats:
    """After `%` and `scale`, or else after the task's `normalize`."""
    raw, factor = numbers(frame, name), request.source.scale.get(name, 1.0)
    percent = states(frame, name) == State.PERCENT.value
    normalizes = any(task.normalize for task in request.study.tasks.values())
    if factor == 1 and not normalizes and not percent.any():
        return raw
    with np.errstate(over="ignore"):
        values = raw * factor
        values[percent & tidy.in_tasks(frame, partial(mapping.is_metric, request, name))] /= 100
        for cell, rows in tidy.cell_rows(frame, request.roles.factors).items():
            if ends := mapping.normal_ends(request, name, cell.get(TASK)):
                values[rows] = (raw[rows] - ends[0]) / (ends[1] - ends[0])
    return values


def _scaled_twice(frame: pd.DataFrame, name: str, request: Request) -> Iterator[Problem]:
    percent = states(frame, name) == State.PERCENT.value
    if request.source.scale.get(name) == 0.01 and percent.any():
        row = int(percent.argmax())
        yield problem_at(
            frame,
            row,
            f"`{field_at(frame, name, row)}` is {numbers(frame, name)[row]:.10g}%, which its "
            "sign already divides by 100, and `scale` would do so again.",
            f"Remove `{name}` from `scale` of source `{request.name}`, and write % in every cell.",
        )


def _above_100(scores: Scores, request: Request) -> Iterator[BuildWarning]:
    """An error rate of 1.4 may be 140% or 1.4%."""
    names = {name for _, name in scores.info} - request.source.scale.keys()
    rates = {
        n for n in names if mapping.is_fraction(request, n) and mapping.may_exceed_one(request, n)
    }
    found: dict[str, tuple[Levels, float]] = {}
    for grid in scores.grids:
        is_unstated = grid.column in rates and not (grid.info.normalized or grid.info.in_percent)
        if is_unstated and (mean := float(grid.values.mean())) > 1:
            found.setdefault(grid.column, (grid.cell, mean))
    for name, (cell, mean) in found.items():
        yield BuildWarning(
            "above-100",
            f"{cell_name(cell)} has {mean:.4g} for `{name}`, which prints as {100 * mean:.4g}%. If "
            f"the files are in percent, set `scale: {{{name}: 0.01}}` on source `{request.name}`. "
            f"If not, `scale: {{{name}: 1}}` says so.",
            metric=name,
        )


def _normalized_alike(
    info: Mapping[tuple[Levels, str], ColumnInfo], request: Request
) -> Iterator[BuildWarning]:
    """One pair of ends rarely suits two metrics."""
    shared = {
        name
        for (cell, name), known in info.items()
        if known.normalized and not request.study.task(cell.get(TASK)).metric
    }
    if len(shared) > 1:
        yield BuildWarning(
            "normalized-alike",
            f"A task's `normalize` was applied to each of {listing(sorted(shared))}. If it is "
            "about one of them, name that one as the task's `metric`.",
        )


# --- What is known beyond the rows: N and the reported error -------------------------------------


def _column_info(
    frame: pd.DataFrame, request: Request, log: ReadLog
) -> dict[tuple[Levels, str], ColumnInfo]:
    source, item = request.source, ids(frame, ITEMS.key).codes
    gridded = filterfalse(request.is_sparse, tidy.score_columns(frame))
    state = {name: states(frame, name) for name in gridded}
    valued = {name: own <= State.PERCENT.value for name, own in state.items()}
    with_errors = (name for name in state if tidy.holds_numbers(frame, tidy.STDERR + name))
    errors = {name: numbers(frame, tidy.STDERR + name) for name in with_errors}
    summaries = summaries_in(frame, request, log)
    chosen_by_itself = {each.metric for each in log.warnings if each.code == "best-on-reported"}

    @cache
    def shared_info(name: str, task: str | None, in_percent: bool, own_items: bool) -> ColumnInfo:
        return ColumnInfo(
            paired_seeds=source.paired_seeds,
            normalized=mapping.normal_ends(request, name, task) is not None,
            scale=source.scale.get(name, 1.0),
            separate=request.separate(name),
            test_share=source.test_share,
            in_percent=in_percent,
            tried=None if name in chosen_by_itself else 1,
            own_items=own_items,
        )

    info, totals = {}, {}
    for cell, block in tidy.cell_rows(frame, request.roles.factors).items():
        own_items = source.missing == "drop-own" and any(
            np.ptp(has[block][item[block] >= 0].view(np.int8))
            for has in valued.values()
            if item[block].max() >= 0
        )
        for name, has in valued.items():
            if not len(rows := has[block].nonzero()[0] + block.start):
                continue
            if item[rows[0]] >= 0:
                log.warnings += check_items(cell, name, rows, frame, request)
            else:
                totals[cell, name] = rows
            task, in_percent = cell.get(TASK), int(state[name][rows[0]]) == State.PERCENT
            known = shared_info(name, task, in_percent, own_items)
            if name in errors and len(rows) == 1 and 0 < (error := errors[name][rows[0]]) < np.inf:
                factor = mapping.distance_factor(request, name, task, in_percent=in_percent)
                known = replace(known, stderr=float(error * factor))
            if summary := summaries.get((cell, name)):
                known = replace(known, summary=summary)
            info[cell, name] = known
    return with_sizes(info, totals, frame, request, log)
