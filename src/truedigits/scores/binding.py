"""Sheets to one frame: keys and columns bound, `where` applied, and summary rows left out.

A call to pandas takes longer than reading a small file, so sheets of one shape are bound together.
Whatever is decided by a sheet's values is still decided for each sheet alone.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from truedigits import vocabulary
from truedigits.config.source import SAMPLE, SIZE, STEP, ColumnUse, Request
from truedigits.errors import InputError, Problem, count, refusal, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK
from truedigits.model.variance import CLUSTERS, ITEMS
from truedigits.readers.fields import candidates, dotted, fixed_keys, folded, is_one_of
from truedigits.readers.patterns import known_values
from truedigits.readers.sheet import ReaderOutput, Sheet
from truedigits.scores import mapping, tidy
from truedigits.scores.log import FileFields, ReadLog
from truedigits.scores.parsing import Numbers, RawValues, to_ids, to_numbers
from truedigits.scores.reshape import LongRows, SheetPart
from truedigits.scores.tidy import FILE, NUMBER, STATE, STEPS, State, ids, put
from truedigits.stats.arrays import Ints, Mask

# How much may wait to be bound. These limit memory.
_MAX_SHEETS = 2048
_MAX_ROWS = 2**20
_MAX_FIELD_MAPS = 256

# How much is kept for messages.
_MAX_FIELDS = 500
_MAX_VALUES = 100

_MAX_LABELS = 5
"""Under `rows: seeds`, how many of a table's first columns may label its rows."""
_MANY_NAMES = 2000
_IN_PERCENT = re.compile(r"(\(%\)|\[%\]|%)$")

_POSITION = "@sheet"
_FIRST_LABEL, _OTHER_LABEL = "@first column", "@other column"


def bind(output: Iterable[ReaderOutput], request: Request) -> tuple[pd.DataFrame, ReadLog]:
    """All sheets' rows, in the order in which they were read, and not yet validated."""
    binder = _Binder(request)
    for position, each in enumerate(output):
        if isinstance(each, BuildWarning):
            binder.log.warnings.append(each)
        elif isinstance(each, Problem):
            binder.log.problems.append(each)
        else:
            try:
                binder.add(each, position)
            except InputError as error:
                binder.log.problems += error.problems
    binder.flush()
    binder.log.values = sorted({*binder.log.values})
    empty = pd.DataFrame({FILE: tidy.no_ids(0), tidy.LINE: np.zeros(0, np.int32)})
    return tidy.concat_frames(binder.frames or [empty]), binder.log


class _Binder:
    """Sorts sheets into batches, and binds these once enough has gathered."""

    def __init__(self, request: Request) -> None:
        self.request, self.log = request, ReadLog()
        self.frames: list[pd.DataFrame] = []
        self._field_maps: dict[Hashable, mapping.FieldMap] = {}
        self._batches: dict[Hashable, _Batch] = {}
        self._records_read: Counter[str] = Counter()
        self._waiting_sheets = self._waiting_rows = 0

    def add(self, sheet: Sheet, position: int) -> None:
        path, size = sheet.file.path, len(sheet.frame)
        if not size and not sheet.defaults:
            remedy = "Finish the run that writes it, or remove it."
            raise refusal("this file has no rows of results.", remedy, file=path)
        fixed = fixed_keys(self.request, sheet.file)
        fields = self._field_map(sheet, fixed)
        shape = fields, sheet.delimiter, sheet.n_items, *sheet.stderr.items(), *sheet.frame.dtypes
        if shape not in self._batches:
            self._batches[shape] = _Batch(sheet, fields, fixed, self.request, self.log)
        batch = self._batches[shape]
        # The copy lets go of the other fields, which may hold long texts.
        records = sheet.frame.take(batch.columns, axis=1).copy()
        batch.parts.append(SheetPart(records, path, fixed, position, self._records_read[path]))
        self._records_read[path] += size
        self._waiting_sheets += 1
        self._waiting_rows += size * max(len(fields.entries), 1)
        if self._waiting_sheets >= _MAX_SHEETS or self._waiting_rows >= _MAX_ROWS:
            self.flush()

    def flush(self) -> None:
        bound = [frame for batch in self._batches.values() if (frame := batch.bind()) is not None]
        self._batches, self._waiting_sheets, self._waiting_rows = {}, 0, 0
        if bound:
            frame = tidy.concat_frames(bound)
            position = frame.pop(_POSITION)
            if not position.is_monotonic_increasing:
                frame = tidy.take_rows(frame, np.argsort(position.to_numpy(), kind="stable"))
            self.frames.append(frame)

    def _field_map(self, sheet: Sheet, fixed: Collection[str]) -> mapping.FieldMap:
        layout = sheet.fields, tuple(fixed), tuple(sheet.defaults.items()), sheet.repeated
        if layout not in self._field_maps:
            if len(self._field_maps) > _MAX_FIELD_MAPS:
                self._field_maps.clear()
            self._field_maps[layout] = found = mapping.map_fields(sheet, self.request, fixed)
            shown = tuple(map(dotted, sheet.fields[:_MAX_FIELDS]))
            self.log.fields.append(FileFields(sheet.file.path, shown, found.unused[:_MAX_FIELDS]))
        return self._field_maps[layout]


class _Batch:
    """Sheets with the same fields and types, of which `sheet` is the first."""

    def __init__(
        self,
        sheet: Sheet,
        fields: mapping.FieldMap,
        fixed: Collection[str],
        request: Request,
        log: ReadLog,
    ) -> None:
        self.fields, self.request, self.log = fields, request, log
        self.parts: list[SheetPart] = []
        self.own_fields, self.delimiter = sheet.fields, sheet.delimiter
        self.from_tool = bool(sheet.defaults)
        """A tool's log has no summary rows, and need not have every field in every sheet."""
        place = {field: i for i, field in enumerate(sheet.fields)}
        errors = {
            tidy.STDERR + name: sheet.stderr.get(field) for name, field in fields.plain.items()
        }
        reported = {tidy.N_ITEMS: sheet.n_items, **errors}
        self.reported = {name: f for name, f in reported.items() if f is not None and f in place}
        """The fields in which a tool gives the N and the standard errors of totals."""
        self.suspects = [f for f in _suspects(sheet, fields, fixed, request) if f in place]
        bound = {*fields.plain.values(), *chain(*fields.wide.values())}
        first = sheet.fields[: _MAX_LABELS if request.source.rows == "seeds" else 1]
        is_table = sheet.delimiter is not None and not self.from_tool
        self.labels = [field for field in first if is_table and field not in bound]
        """Unused columns that may label the rows."""
        wanted = bound.union(*fields.signs, self.reported.values(), self.suspects, self.labels)
        self.columns = [i for field, i in place.items() if field in wanted] + [len(place) + 1]
        """The positions of all those fields, and of `line`."""

    def bind(self) -> pd.DataFrame | None:
        """None if `where` refuses every sheet."""
        request, long = self.request, LongRows(self.parts, self.fields)
        wanted = [key for key in mapping.key_names(request) if key in request.roles.keys]
        keys = {key: long.ids(key) for key in wanted if key in long}
        if (keep := self._where(long, keys)) is None:
            return None
        # A column for each system leaves no doubt that every record should have them all.
        if {*chain(*self.fields.entries[:1])} - {*mapping.required_factors(request)}:
            keep &= long.exists()
        labels = []
        for field in self.labels:
            kind = _FIRST_LABEL if field == self.own_fields[0] else _OTHER_LABEL
            labels.append((kind, to_ids(long.field(field), long.sheets)))
        if not self.from_tool:
            keep &= ~_summary_rows(long, keys, labels, keep, request, self.log)
        if request.source.rows == "items" and ITEMS.key not in keys:
            keys[ITEMS.key] = long.record_ids(), np.zeros(len(long), bool)
        asked = {*mapping.required_factors(request), mapping.numbered_key(request)}
        columns = {
            **{key: column for key, (column, _) in keys.items()},
            **{tidy.GIVEN + key: ~absent for key, (_, absent) in keys.items() if key in asked},
            FILE: long.files(),
            tidy.LINE: long.lines(),
            _POSITION: np.array([part.position for part in self.parts], np.int32)[long.sheet],
        }
        frame = pd.DataFrame(columns, copy=False)
        keep &= _applying(request.column_uses, frame)
        _ValueReader(long, frame, keep, self.delimiter, request, self.log).read_all(self.reported)
        for field in self.suspects:
            self.log.warnings += _pooled_rows(long, field, frame, keep, request)
        if request.source.rows == "seeds" and labels and labels[0][0] == _FIRST_LABEL:
            self.log.warnings += _unlabelled_rows(long, labels[0][1], frame, keep)
        return frame if keep.all() else tidy.take_rows(frame, keep)

    def _where(self, long: LongRows, keys: dict[str, tuple[pd.Categorical, Mask]]) -> Mask | None:
        source, keep = self.request.source, np.ones(len(long), bool)
        for tests, wanted in ((source.where, True), (source.exclude, False)):
            for name in filter(long.__contains__, tests):
                column, _ = keys.get(name) or long.ids(name)
                keep &= self._is_listed(long, name, column, tests[name]) == wanted
        unknown = next((name for name in source.where if name not in long), None)
        if unknown is None:
            return keep
        refused = [] if self.from_tool else np.unique(long.sheet[keep]).tolist()
        message = f"there is no key or field `{unknown}`, which `where` tests."
        remedy = suggestion(unknown, [*self.parts[0].fixed, *map(dotted, self.own_fields)])
        self.log.problems += (Problem(message, remedy, self.parts[i].path) for i in refused)
        return None if len(refused) == len(self.parts) else np.zeros(len(long), bool)

    def _is_listed(
        self, long: LongRows, name: str, column: pd.Categorical, values: Sequence[str]
    ) -> Mask:
        """Also logs the listed values that occur, and each sheet's first few others."""
        names = column.categories.tolist()
        listed = np.array([*(is_one_of(each, values) for each in names), "" in values])
        shown: Iterable[int] = range(len(names))
        if len(names) > _MAX_VALUES:
            distinct = (pd.unique(column.codes[rows]) for rows in long.sheets)
            first = (codes[codes >= 0][:_MAX_VALUES] for codes in distinct)
            shown = {*np.flatnonzero(listed[:-1]), *chain(*first)}
        self.log.values += ((name, names[i]) for i in shown)
        return np.asarray(listed[column.codes])


def _applying(uses: Sequence[ColumnUse], frame: pd.DataFrame) -> Mask:
    """The rows in whose task one of `uses` applies. With no uses at all, every row."""
    return tidy.in_tasks(frame, lambda task: not uses or any(use.applies_to(task) for use in uses))


# --- Values --------------------------------------------------------------------------------------


class _ValueReader:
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
            if name in long:
                self._read_column(name, uses)
        if STEP in long and STEP in keys:
            self._read_own(STEP, STEPS, strict=bool(request.source.select))
        if (best := mapping.best_by(request)) and best in long:
            self._read_own(best, tidy.BEST, strict=True)
        for name, field in reported.items():
            put(self.frame, NUMBER + name, self._numbers(long.field(field)).values)
        if SIZE in long and SIZE in keys:
            self._read_sizes()

    def _numbers(self, raw: RawValues) -> Numbers:
        return to_numbers(raw, self.long.sheets, self.request.source.decimal, self.delimiter)

    def _read_column(self, name: str, uses: Sequence[ColumnUse]) -> None:
        """Read it only in the tasks that use it."""
        frame, long = self.frame, self.long
        states: Ints = np.full(len(frame), State.ABSENT, np.int8)
        if as_text := [use for use in uses if use.role == "text"]:
            text, absent = long.ids(name)
            rows = _applying(as_text, frame) & ~absent
            states[rows] = np.where(text.codes[rows] < 0, State.BLANK, State.OK)
            put(frame, tidy.TEXT + name, text)
        put(frame, tidy.FIELD + name, long.field_names(name))
        if as_number := [use for use in uses if use.role != "text"]:
            numbers, rows = self._numbers(long.values(name)), _applying(as_number, frame)
            if any(use.role == "metric" for use in uses):
                self._refuse_counting_twice(name, self.keep & rows)
                self._apply_percent_header(name, numbers, self.keep & rows)
            put(frame, NUMBER + name, np.where(rows, numbers.values, np.nan))
            states = np.where(rows, numbers.states, states)
            self._refuse_unreadable(name, states)
        put(frame, STATE + name, states)

    def _read_own(self, name: str, own: str, *, strict: bool) -> None:
        numbers = self._numbers(self.long.values(name))
        put(self.frame, NUMBER + own, numbers.values)
        put(self.frame, STATE + own, numbers.states)
        put(self.frame, tidy.FIELD + own, self.long.field_names(name))
        if strict:
            self._refuse_unreadable(name, numbers.states)

    def _read_sizes(self) -> None:
        sizes, states = self._numbers(self.long.values(SIZE))
        put(self.frame, NUMBER + tidy.N_ITEMS, sizes)
        self._refuse_unreadable(SIZE, states)
        counts = (sizes >= 1) & (sizes < 2**53) & (sizes == np.floor(sizes))
        fields = self.long.field_names(SIZE)
        for rows in self.long.by_sheet(self.keep & ~np.isnan(sizes) & ~counts):
            row = int(rows[0])
            message = f"`{fields[row]}` is {sizes[row]:.10g}, which is no number of items."
            remedy = "Give the count behind this row's score as a whole number, without separators."
            self.problems.append(tidy.problem_at(self.frame, row, message, remedy))

    def _refuse_counting_twice(self, name: str, rows: Mask) -> None:
        every = self.long.fields.wide.get(name, [name] * len(self.long.fields.entries))
        if len({*filter(None, every)}) < len([*filter(None, every)]):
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
        if not (unscaled and _IN_PERCENT.search(header)):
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

    def _refuse_unreadable(self, name: str, states: Ints) -> None:
        on_source = f"on source `{self.request.name}`"
        for state in (State.INVALID, State.AMBIGUOUS):
            if not (unreadable := (states == state.value) & self.keep).any():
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
                elif "±" in text or "+/-" in text:
                    message = f"{found}, which is a summary and not one run's score."
                    remedy = "Give each run's own score. Intervals are computed from those."
                else:
                    message = f"{found}, which is not a number."
                    remedy = (
                        "If it marks a failure, leave the cell empty and set `missing: 0` or "
                        f"`missing: drop` {on_source}. If this row is no result, leave it out "
                        "with `where`."
                    )
                self.problems.append(tidy.problem_at(self.frame, row, message, remedy, more))


# --- Rows such as Mean and SD --------------------------------------------------------------------


def _summary_rows(
    long: LongRows,
    keys: dict[str, tuple[pd.Categorical, Mask]],
    labels: list[tuple[str, pd.Categorical]],
    keep: Mask,
    request: Request,
    log: ReadLog,
) -> Mask:
    """The rows that sum up others. A name that the config spells out is never one of them."""
    left_out, blank_key = np.zeros(len(long), bool), np.zeros(len(long), bool)
    for column, absent in keys.values():
        blank_key |= (column.codes < 0) & ~absent
    naming = [(key, column) for key, (column, _) in keys.items() if key != CLUSTERS.key]
    spared = known_values(request)
    for key, column in [*naming, *labels]:
        if not (codes := _summary_codes(key, column, spared.get(key, ()), request)):
            continue
        named = np.isin(column.codes, codes)
        for i in np.unique(long.sheet[named]).tolist():
            rows = long.sheets[i]
            sure = _confirmed(key, column[rows], named[rows], blank_key[rows], request)
            left_out[rows] |= sure
            names = tidy.used(column[rows][sure & keep[rows]])
            log.summaries += [(long.parts[i].path, name) for name in names]
    return left_out


def _summary_codes(
    key: str, column: pd.Categorical, spared: Collection[str], request: Request
) -> list[int]:
    """The categories that are named as summaries are."""
    names, is_run = tidy.arrow_names(column), key in request.roles.replicates
    tried = np.arange(len(names))
    if len(names) > _MANY_NAMES and not is_run:
        near = pc.match_substring_regex(names, f"^{vocabulary.SUMMARY.pattern}$", ignore_case=True)
        tried = pc.indices_nonzero(pc.or_(near, pc.invert(pc.string_is_ascii(names)))).to_numpy()
    return [
        code
        for code, name in zip(tried.tolist(), names.take(tried).to_pylist(), strict=True)
        if name not in spared
        and (vocabulary.is_summary(name) or (is_run and vocabulary.SUMMARY_OF_SEEDS.match(name)))
    ]


def _confirmed(
    key: str, column: pd.Categorical, named: Mask, blank_key: Mask, request: Request
) -> Mask:
    """A seed is never called `mean`, but a baseline, a task, a word or a kind of pooling may be."""
    rows = request.source.rows
    if key in (*request.roles.replicates, SAMPLE):
        return named
    if named.all():
        return ~named
    if key == TASK:
        sure = [bool(vocabulary.SUMMARY_OF_TASKS.search(name)) for name in column.categories]
        return named & np.isin(column.codes, np.flatnonzero(sure))
    if rows == "seeds" and key == _FIRST_LABEL:
        return named
    rest = tidy.used(column[~named])
    if key in (ITEMS.key, _OTHER_LABEL) and rest and all(re.search("[0-9]", name) for name in rest):
        return named
    if key == _OTHER_LABEL:
        return np.zeros_like(named)
    trailing = np.logical_and.accumulate(named[::-1])[::-1]
    # Where only `rows` tells runs apart, a system `Mean` with one closing row is no system.
    once_each = trailing.sum() == len(np.unique(column.codes[trailing]))
    closes_table = key == ITEMS.key or (rows and (key == _FIRST_LABEL or once_each))
    return named & (blank_key | (trailing & bool(closes_table)))


# --- Unused fields which show that unlike rows are pooled ----------------------------------------


def _suspects(
    sheet: Sheet, fields: mapping.FieldMap, fixed: Collection[str], request: Request
) -> Iterator[str]:
    rows = request.source.rows
    for field in fields.unused:
        name = folded(field)
        if (
            name in vocabulary.LIKE_FACTOR
            or (rows == "seeds" and name in vocabulary.LIKE_STEP)
            or (rows in ("items", "aligned-items") and vocabulary.LIKE_ITEM_ID.fullmatch(name))
        ):
            yield field
    # A constant or the path outranks a column, in which several systems may stand.
    for factor in mapping.required_factors(request):
        yield from candidates(factor, sheet.fields) if factor in fixed else ()
    if rows == "seeds" and not request.source.select and STEP in fields.plain:
        yield fields.plain[STEP]


def _pooled_rows(
    long: LongRows, field: str, frame: pd.DataFrame, keep: Mask, request: Request
) -> Iterator[BuildWarning]:
    roles, on_source = request.roles, f"source `{request.name}`"
    is_id = vocabulary.LIKE_ITEM_ID.fullmatch(folded(field))
    keys = [key for key in (roles.run if is_id else roles.factors) if key in frame]
    values = to_ids(long.field(field), long.sheets).codes
    table = pd.DataFrame(
        {"sheet": long.sheet, "keys": tidy.combined_codes(frame, keys), "value": values}
    )
    table = table[keep & (values >= 0)]
    if is_id and table.duplicated().any():
        yield BuildWarning(
            "pooled-rows",
            f"In {on_source} each row counts as an item, but `{field}` repeats, so N may be "
            f"too large. Map it with `columns: {{item: {field}}}`, and the repeats as "
            "`sample`, or map it as `cluster`.",
        )
    elif not is_id and table.drop_duplicates().duplicated(["sheet", "keys"]).any():
        yield BuildWarning(
            "pooled-rows",
            f"In {on_source}, rows with different values of `{field}` are pooled into one "
            "score. If they should not be, choose one with `where` or `select`, or map the "
            f"field as {' or '.join(f'`{factor}`' for factor in roles.factors)}.",
        )


def _unlabelled_rows(
    long: LongRows, labels: pd.Categorical, frame: pd.DataFrame, keep: Mask
) -> Iterator[BuildWarning]:
    """Under `rows: seeds`, a closing row without the label that all others have."""
    for rows in long.by_sheet(keep):
        blank = rows[labels.codes[rows] < 0]
        if 0 < len(blank) < len(rows) / 2 and blank[-1] == rows[-1]:
            yield BuildWarning(
                "unlike-seeds",
                f"{tidy.place_of(frame, int(blank[-1]))} is read as a run, though it lacks "
                "the label that the others have. If it is their mean, label it `Mean` or "
                "remove it.",
            )
