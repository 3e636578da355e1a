"""The numbers and texts that tables use, read into a frame of keys."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from truedigits.config.source import (
    RUN_COUNT,
    SIZE,
    STEP,
    ColumnUse,
    Request,
    size_name,
    spread_name,
)
from truedigits.errors import Problem, count, listing
from truedigits.readers.fields import IN_PERCENT
from truedigits.scores import mapping, tidy
from truedigits.scores.log import ReadLog
from truedigits.scores.naming import problem_at
from truedigits.scores.parsing import Numbers, RawValues, means_missing, to_numbers, to_verbatim
from truedigits.scores.plus_minus import read_together, split_cell, split_cells
from truedigits.scores.reshape import LongRows
from truedigits.scores.tidy import NUMBER, STATE, STEPS, State, ids, put
from truedigits.stats.arrays import Floats, Ints, Mask

_TEXTS = ("text", "verbatim")


def rows_in_use(uses: Sequence[ColumnUse], frame: pd.DataFrame) -> Mask:
    """The rows in whose task one of `uses` applies. With no uses at all, every row."""
    return tidy.in_tasks(frame, lambda task: not uses or any(use.applies_to(task) for use in uses))


class ValueReader:
    """Adds texts and numbers to a frame of keys. Only the rows in `keep` can have a problem."""

    def __init__(
        self,
        long: LongRows,
        frame: pd.DataFrame,
        keep: Mask,
        delimiter: str | None,
        request: Request,
        log: ReadLog,
    ) -> None:
        self.long, self.frame, self.keep, self.delimiter = long, frame, keep, delimiter
        self.request, self.problems = request, log.problems

    def read_all(self, reported: dict[str, str]) -> None:
        long, request = self.long, self.request
        keys = mapping.key_names(request)
        for name, uses in mapping.uses_by_column(request).items():
            if self._has(name):
                self._read_column(name, uses)
        if STEP in long and STEP in keys:
            self._read_own(STEP, STEPS, strict=bool(request.source.select))
        if (best := mapping.best_by(request)) and self._has(best):
            self._read_own(best, tidy.BEST, strict=True)
        for name, field in reported.items():
            put(self.frame, NUMBER + name, self._numbers(long.field(field)).values)
        shared = self._read_counts(SIZE, "items") if SIZE in long and SIZE in keys else None
        for name in filter(self._has, mapping.uses_by_column(request)):
            if size_name(name) in long:
                own = self._read_counts(size_name(name), "items")
                put(self.frame, NUMBER + tidy.N_ITEMS + name, own)
            elif name in request.source.size_fields:
                self._refuse_sheets(
                    self.keep & (tidy.states(self.frame, name) <= State.PERCENT.value),
                    f"there is no field `{request.source.size_fields[name]}`, which `n_items` "
                    f"gives for `{name}`.",
                    "Name the field with the number of test cases, or give the number itself.",
                )
            elif shared is not None and name not in request.source.own_sizes:
                put(self.frame, NUMBER + tidy.N_ITEMS + name, shared)

    def _has(self, name: str) -> bool:
        return all(field in self.long for field in self.request.study.fields_of(name))

    def _read(self, name: str, rows: Mask | bool = True, *, strict: bool = True) -> Numbers:
        """A field's numbers, or a formula's. With `strict`, those in `rows` must be readable."""
        request = self.request

        def read(field: str) -> Numbers:
            raw = self.long.values(field)
            if request.source.plus_minus and field == name == mapping.best_by(request):
                raw, _ = split_cells(raw)
            numbers = self._numbers(raw)
            if field in self.request.source.recode:
                rows_listed = self._refuse_unlisted(field, rows)
                self._refuse_unreadable(field, numbers.states, rows_listed & rows)
                numbers.states[~rows_listed] = State.INVALID
            elif strict:
                self._refuse_unreadable(field, numbers.states, rows)
            return numbers

        if self.request.study.metric(name).formula is None:
            return read(name)
        from truedigits.scores.formulas import worked_out

        return worked_out(name, read, self.request)

    def _numbers(self, raw: RawValues) -> Numbers:
        return to_numbers(raw, self.long.sheets, self.request.source.decimal, self.delimiter)

    def _read_column(self, name: str, uses: Sequence[ColumnUse]) -> None:
        """Read it only in the tasks that use it."""
        frame, long = self.frame, self.long
        states: Ints = np.full(len(frame), State.ABSENT, np.int8)
        if as_text := [use for use in uses if use.role in _TEXTS]:
            text, absent = long.ids(name)
            if any(use.role == "verbatim" for use in uses):
                # A workbook has no other way to hold an empty text.
                text = to_verbatim(long.values(name), null_is_empty=self.delimiter == "")
            elif self.request.is_sparse(name):
                # `NA` is no label to a judged score, and so is no class to its kappa.
                marks = [word for word in text.categories if means_missing(word)]
                text = text.remove_categories(marks)
            rows = rows_in_use(as_text, frame) & ~absent
            states[rows] = np.where(text.codes[rows] < 0, State.BLANK, State.OK)
            put(frame, tidy.TEXT + name, text)
        put(frame, tidy.FIELD + name, long.field_names(name))
        if as_number := [use for use in uses if use.role not in _TEXTS]:
            rows = rows_in_use(as_number, frame)
            if self.request.source.has_summaries:
                numbers = self._read_summaries(name, rows)
            else:
                numbers = self._read(name, rows)
            if any(use.role == "metric" for use in uses):
                self._refuse_counting_twice(name, self.keep & rows)
                self._apply_percent_header(name, numbers, self.keep & rows)
            put(frame, NUMBER + name, np.where(rows, numbers.values, np.nan))
            states = np.where(rows, numbers.states, states)
        put(frame, STATE + name, states)

    def _read_own(self, name: str, own: str, *, strict: bool) -> None:
        numbers = self._read(name, strict=strict)
        put(self.frame, NUMBER + own, numbers.values)
        put(self.frame, STATE + own, numbers.states)
        put(self.frame, tidy.FIELD + own, self.long.field_names(name))

    def _read_summaries(self, name: str, rows: Mask) -> Numbers:
        """The means. Their spreads, counts of runs and last digits go into the frame."""
        long, request, source = self.long, self.request, self.request.source
        put(self.frame, NUMBER + tidy.N_RUNS + name, self._run_counts)
        if request.study.metric(name).formula or name in source.recode:
            if summed := [f for f in (name, *request.study.fields_of(name)) if f in source.spreads]:
                self._refuse_sheets(
                    self.keep & rows,
                    f"`{summed[0]}` is a mean of runs, so a `formula` or `recode` cannot be "
                    "applied to each of them.",
                    "Give each run's own score. To change only the unit, use `scale`.",
                )
            return self._read(name, rows)
        raw, holder = long.values(name), spread_name(name)
        if holder in long:
            both = raw, long.values(holder)
        elif name in source.spreads or not source.plus_minus:
            both, holder = (raw, np.full(len(long), None, object)), ""
        else:
            both, holder = split_cells(raw), name
        means, spreads = read_together(*both, long.sheets, source.decimal, self.delimiter)
        self._refuse_unreadable(name, means.numbers.states, rows)
        put(self.frame, NUMBER + tidy.MEAN_STEP + name, means.steps)
        if holder:
            readable = rows & (means.numbers.states <= State.PERCENT.value)
            self._refuse_unreadable(holder, spreads.numbers.states, readable)
            self._match_percent(name, holder, means.numbers, spreads.numbers, self.keep & readable)
            # A mean that `missing` fills in has no spread.
            own = np.where(readable, spreads.numbers.values, np.nan)
            put(self.frame, NUMBER + tidy.SPREAD + name, own)
            put(self.frame, NUMBER + tidy.SPREAD_STEP + name, spreads.steps)
        return means.numbers

    def _match_percent(
        self, name: str, holder: str, means: Numbers, spreads: Numbers, rows: Mask
    ) -> None:
        """A spread is on the scale of its mean. One in percent may instead be relative to it."""
        if self.request.source.scale.get(name) == 0.01:
            return
        fields = self.long.field_names(holder)
        marked = spreads.states == State.PERCENT.value
        if IN_PERCENT.search(fields.categories[0]):
            marked |= spreads.states == State.OK.value
        if IN_PERCENT.search(self.long.field_names(name).categories[0]):
            return
        for own in self.long.by_sheet(rows & marked & (means.states == State.OK.value)):
            is_share = mapping.is_fraction(self.request, name) and (means.values[own] > 1).any()
            if holder == name and is_share:
                means.states[own] = State.PERCENT
                continue
            message = f"the spread in `{fields[own[0]]}` is in percent, but its mean is not."
            remedy = "Write both on one scale: with % after each, or after neither."
            self.problems.append(problem_at(self.frame, int(own[0]), message, remedy))

    @cached_property
    def _run_counts(self) -> Floats:
        """NaN where nothing says how many runs there were."""
        counts = np.full(len(self.long), np.nan)
        if RUN_COUNT in self.long:
            counts = self._read_counts(RUN_COUNT, "runs")
        return np.where(np.isnan(counts), self.request.source.n_seeds or np.nan, counts)

    def _read_counts(self, key: str, counted: str) -> Floats:
        sizes = self._read(key).values
        counts = (sizes >= 1) & (sizes < 2**53) & (sizes == np.floor(sizes))
        fields = self.long.field_names(key)
        for rows in self.long.by_sheet(self.keep & ~np.isnan(sizes) & ~counts):
            row = int(rows[0])
            message = f"`{fields[row]}` is {sizes[row]:.10g}, which is no number of {counted}."
            remedy = "Give the count behind this row's score as a whole number, without separators."
            self.problems.append(problem_at(self.frame, row, message, remedy))
        return sizes

    def _refuse_counting_twice(self, name: str, rows: Mask) -> None:
        fields = self.long.fields
        inputs = self.request.study.fields_of(name)
        by_entry = zip(
            *(fields.wide.get(f, [f] * len(fields.entries)) for f in inputs), strict=True
        )
        every = [each for each in by_entry if all(each)]
        if len({*every}) < len(every) and not self.request.lists_items:
            self._refuse_sheets(
                rows,
                f"`{name}` has one value where other columns have several, so it would count "
                "more than once.",
                "Give it the same placeholders under `columns`, or read it in a source of its own.",
            )

    def _apply_percent_header(self, name: str, numbers: Numbers, rows: Mask) -> None:
        """`Acc (%)` divides by 100, but is refused where the values leave their scale open."""
        request, header = self.request, ids(self.frame, tidy.FIELD + name).categories[0]
        unscaled = name not in request.source.scale and mapping.is_fraction(request, name)
        if not (unscaled and IN_PERCENT.search(header)) or request.study.metric(name).formula:
            return
        plain = rows & (numbers.states == State.OK.value)
        large = np.isin(self.long.sheet, self.long.sheet[plain & (numbers.values > 1)])
        numbers.states[plain & large] = State.PERCENT
        self._refuse_sheets(
            plain & ~large,
            f"`{header}` says percent, but no value is above 1, so they may be fractions.",
            f"Set `scale: {{{name}: 0.01}}` on source `{request.name}` if they are percent, "
            f"or `scale: {{{name}: 1}}` if they are fractions.",
        )

    def _refuse_sheets(self, rows: Mask, message: str, remedy: str) -> None:
        paths = (self.long.parts[i].path for i in np.unique(self.long.sheet[rows]))
        self.problems += (Problem(message, remedy, path) for path in paths)

    def _refuse_unlisted(self, name: str, wanted: Mask | bool) -> Mask:
        """A score that `recode` does not list may be on either scale. Returns the other rows."""
        unlisted, listed = self.long.unlisted(name), self.request.source.recode[name]
        (texts, _), fields = self.long.ids(name), self.long.field_names(name)
        for rows in self.long.by_sheet(unlisted & self.keep & wanted):
            row, others = int(rows[0]), texts[rows].unique().tolist()[1:]
            message = f"`{fields[row]}` is `{str(texts[row])[:60]}`, which `recode` does not list."
            remedy = (
                f"Add it beside {listing(listed)} on source `{self.request.name}`. If it marks a "
                'failure, recode it to "" and set `missing`.'
            )
            more = f"Neither does it list {listing(others)}." if others else None
            self.problems.append(problem_at(self.frame, row, message, remedy, more))
        return ~unlisted

    def _about_summary(self, name: str, found: str, text: str) -> tuple[str, str]:
        source, on_source = self.request.source, f"on source `{self.request.name}`"
        if not source.plus_minus:
            return f"{found}, which is a summary and not one run's score.", (
                f"Say what its second number is with `plus_minus: sd`, `se` or `ci` {on_source}, "
                "and give the number of runs as `n_seeds`. Or give each run's own score."
            )
        if name in source.spreads:
            return f"{found}, but `{source.spread_kind(name)}` names a spread for it too.", (
                f"Remove `{name}` from `{source.spread_kind(name)}` {on_source}."
            )
        study = self.request.study
        formulas = (use.name for use in self.request.column_uses if study.metric(use.name).formula)
        if name in source.recode or any(name in study.fields_of(each) for each in formulas):
            return f"{found}, where only a plain number can stand.", (
                "A `formula` or `recode` applies to single runs, so give each run's own score. "
                "To change only the unit, use `scale`."
            )
        return f"{found}, which is not clearly a mean and its spread.", (
            "Write it as in `81.2 ± 0.6`, with no sign before the spread and nothing after it."
        )

    def _refuse_unreadable(self, name: str, states: Ints, wanted: Mask | bool) -> None:
        on_source = f"on source `{self.request.name}`"
        marks = ("±", "+/-", *"(" * bool(self.request.source.plus_minus))
        for state in (State.INVALID, State.AMBIGUOUS):
            if not (unreadable := (states == state.value) & self.keep & wanted).any():
                continue
            (texts, _), fields = self.long.ids(name), self.long.field_names(name)
            lines = self.frame[tidy.LINE].to_numpy()
            for rows in self.long.by_sheet(unreadable):
                row = int(rows[np.argmin(abs(lines[rows]))])
                text = str(texts[row]) if texts.codes[row] >= 0 else ""
                found = f"`{fields[row]}` is `{text[:60]}`"
                more = f"{count(len(rows) - 1, 'more row')} like it." if len(rows) > 1 else None
                if state is State.AMBIGUOUS:
                    message = (
                        f"{found}, where the mark may be a decimal one or may group thousands."
                    )
                    remedy = f'Set `decimal: ","` or `decimal: "."` {on_source}.'
                elif split_cell(text) or any(mark in text for mark in marks):
                    message, remedy = self._about_summary(name, found, text)
                else:
                    message = f"{found}, which is not a number."
                    remedy = (
                        "If it marks a failure, leave the cell empty and set `missing: 0` or "
                        f"`missing: drop` {on_source}. If this row is no result, leave it out "
                        "with `where`. To give words their numbers, use `recode`."
                    )
                self.problems.append(problem_at(self.frame, row, message, remedy, more))
