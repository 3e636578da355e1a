"""Reading the columns that tables need from one sheet, each only in the tasks that use it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from truedigits.config.source import ColumnUse, Request
from truedigits.errors import Problem, count
from truedigits.readers.keys import KEYS, SIZE, STEP
from truedigits.scores.binding.long_view import LongView
from truedigits.scores.binding.mapping import best_by, key_names
from truedigits.scores.cells import NO_FIELD, Numbers
from truedigits.scores.coded import Coded, Ints, Mask
from truedigits.scores.draft import BEST, N_ITEMS, STDERR, STEPS, Draft
from truedigits.scores.numerals import State

_IN_PERCENT = re.compile(r"(\(%\)|\[%\]|%)$")


def column_needs(request: Request) -> dict[str, list[ColumnUse]]:
    """The needs by column, without those that a key serves."""
    needs: dict[str, list[ColumnUse]] = {}
    for need in request.column_uses:
        if need.role != "text" or need.name not in KEYS:
            needs.setdefault(need.name, []).append(need)
    return dict(sorted(needs.items()))


def is_fraction(request: Request, name: str) -> bool:
    """Whether a column is a share of 1, once it is read."""
    metric = request.study.metric(name)
    is_metric = any(need.name == name and need.role == "metric" for need in request.column_uses)
    return is_metric and (metric.percent or metric.type == "proportion")


def needed(needs: Sequence[ColumnUse], draft: Draft) -> Mask:
    """The rows in whose task one of `needs` applies. With no needs at all, every row."""
    if not needs or any(need.tasks is None and not need.skip for need in needs):
        return np.ones(len(draft), bool)
    task = draft.keys.get("task") or Coded.constant(None, len(draft))
    flags = [any(need.applies_to(name) for need in needs) for name in [*task.names, None, None]]
    return np.array(flags)[task.codes]


def add_columns(draft: Draft, view: LongView, keep: Mask, request: Request) -> list[Problem]:
    """Fill the draft's texts and numbers. Only the rows in `keep` can have a problem."""
    problems: list[Problem] = []
    for name, needs in column_needs(request).items():
        if name in view:
            problems += _add_need(draft, view, needs, keep, request)
    if STEP in view and STEP in key_names(request):
        _add_number(draft, view, STEP, STEPS)
        if request.source.select:
            problems += _unreadable(draft, view, STEP, draft.states[STEPS], keep, request)
    if (best := best_by(request)) and best in view:
        _add_number(draft, view, best, BEST)
        problems += _unreadable(draft, view, best, draft.states[BEST], keep, request)
    sheet = view.sheet
    reported = {STDERR + name: sheet.stderr.get(field) for name, field in view.plan.plain.items()}
    for name, field in {N_ITEMS: sheet.n_items, **reported}.items():
        if field is not None and field in sheet.columns:
            draft.numbers[name] = view.field_numbers(field).values
    if SIZE in view and SIZE in key_names(request):
        problems += _add_sizes(draft, view, keep, request)
    return problems


def _add_sizes(draft: Draft, view: LongView, keep: Mask, request: Request) -> Iterator[Problem]:
    sizes = view.numbers(SIZE)
    draft.numbers[N_ITEMS] = values = sizes.values
    yield from _unreadable(draft, view, SIZE, sizes.states, keep, request)
    counts = (values >= 1) & (values < 2**53) & (values == np.floor(values))
    if (wrong := keep & ~np.isnan(values) & ~counts).any():
        row = int(wrong.argmax())
        yield draft.problem(
            row,
            f"`{view.fields(SIZE).at(row)}` is {values[row]:.10g}, which is no number of items.",
            "Give the count behind this row's score as a whole number, without separators.",
        )


def _add_number(draft: Draft, view: LongView, name: str, own: str) -> None:
    numbers = view.numbers(name)
    draft.numbers[own], draft.states[own] = numbers.values, numbers.states
    draft.fields[own] = view.fields(name)


def _add_need(
    draft: Draft, view: LongView, needs: Sequence[ColumnUse], keep: Mask, request: Request
) -> Iterator[Problem]:
    name = needs[0].name
    draft.fields[name] = view.fields(name)
    states: Ints = np.full(len(view), State.ABSENT.value, np.int8)
    if as_text := [need for need in needs if need.role == "text"]:
        draft.texts[name] = text = view.coded(name)
        rows = needed(as_text, draft) & (text.codes != NO_FIELD)
        states[rows] = np.where(text.codes[rows] < 0, State.BLANK, State.OK)
    if as_number := [need for need in needs if need.role != "text"]:
        numbers, rows = view.numbers(name), needed(as_number, draft)
        if any(need.role == "metric" for need in needs):
            yield from _check_metric(draft, view, name, numbers, keep & rows, request)
        draft.numbers[name] = (
            numbers.values if rows.all() else np.where(rows, numbers.values, np.nan)
        )
        states = np.where(rows, numbers.states, states)
        yield from _unreadable(draft, view, name, states, keep, request)
    draft.states[name] = states


def _check_metric(
    draft: Draft, view: LongView, name: str, numbers: Numbers, rows: Mask, request: Request
) -> Iterator[Problem]:
    """Refuse a metric that would be counted twice, or whose header leaves its scale open."""
    plan, path = view.plan, view.sheet.file.path
    fields = [field for field in plan.wide.get(name, [name] * len(plan.cells)) if field]
    if len(set(fields)) < len(fields) and rows.any():
        yield Problem(
            f"`{name}` has one value where other columns have several, so it would count "
            "more than once.",
            "Give it the same placeholders under `columns`, or read it in a source of its own.",
            path,
        )
    header = next(iter(draft.fields[name].names), "")
    unscaled = name not in request.source.scale and is_fraction(request, name)
    if (
        unscaled
        and _IN_PERCENT.search(header)
        and (plain := rows & (numbers.states == State.OK)).any()
    ):
        if (numbers.values[plain] > 1).any():
            numbers.states[plain] = State.PERCENT
        else:
            yield Problem(
                f"`{header}` says percent, but no value is above 1, so they may be fractions.",
                f"Set `scale: {{{name}: 0.01}}` on source `{request.name}` if they are percent, "
                f"or `scale: {{{name}: 1}}` if they are fractions.",
                path,
            )


def _unreadable(
    draft: Draft, view: LongView, name: str, states: Ints, keep: Mask, request: Request
) -> Iterator[Problem]:
    if not states.any():
        return
    on_source = f"on source `{request.name}`"
    for state in (State.INVALID, State.AMBIGUOUS):
        rows = np.flatnonzero((states == state.value) & keep)
        if not len(rows):
            continue
        row = int(rows[np.argmin(abs(draft.lines[rows]))])
        text = view.coded(name).at(row) or ""
        found = f"`{view.fields(name).at(row)}` is `{text[:60]}`"
        more = f"{count(len(rows) - 1, 'more row')} like it." if len(rows) > 1 else None
        if state is State.AMBIGUOUS:
            message = f"{found}, where the mark may be a decimal one or may group thousands."
            remedy = f'Set `decimal: ","` or `decimal: "."` {on_source}.'
        elif "±" in text or "+/-" in text:
            message = f"{found}, which is a summary and not one run's score."
            remedy = "Give each run's own score. Intervals are computed from those."
        else:
            message = f"{found}, which is not a number."
            remedy = (
                f"If it marks a failure, leave the cell empty and set `missing: 0` or "
                f"`missing: drop` {on_source}. If this row is no result, leave it out with `where`."
            )
        yield draft.problem(row, message, remedy, more)
