"""Sheets to one frame: keys and columns bound, `where` applied, and summary rows left out.

A call to pandas takes longer than reading a small file, so sheets of one shape are bound together.
Whatever is decided by a sheet's values is still decided for each sheet alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, refusal, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.model.variance import ITEMS
from truedigits.readers.fields import dotted, fixed_keys, is_one_of
from truedigits.readers.sheet import ReaderOutput, RunSetup, Sheet
from truedigits.scores import mapping, tidy
from truedigits.scores.categoricals import names_of, no_ids
from truedigits.scores.log import FileFields, ReadLog
from truedigits.scores.parsing import RawValues, to_ids
from truedigits.scores.pooled_rows import note_pooled, suspect_fields, suspect_names
from truedigits.scores.reshape import LongRows, SheetPart
from truedigits.scores.summary_rows import FIRST_LABEL, OTHER_LABEL, summary_rows, unlabelled_rows
from truedigits.scores.tidy import FILE
from truedigits.scores.values import ValueReader, rows_in_use
from truedigits.stats.arrays import Mask

# How much may wait to be bound. These limit memory.
_MAX_SHEETS = 2048
_MAX_ROWS = 2**20
_MAX_FIELD_MAPS = 256

# How much is kept for messages.
_MAX_FIELDS = 500
_MAX_VALUES = 100

_MAX_LABELS = 5
"""Under `rows: seeds`, how many of a table's first columns may label its rows."""

_POSITION = "@sheet"

_Keys = dict[str, tuple[pd.Categorical, Mask]]
"""Each key's ids, and the rows whose records lack its field."""


def bind(output: Iterable[ReaderOutput], request: Request) -> tuple[pd.DataFrame, ReadLog]:
    """All sheets' rows, in the order in which they were read, and not yet validated."""
    binder = _Binder(request)
    for position, each in enumerate(output):
        if isinstance(each, BuildWarning):
            binder.log.warnings.append(each)
        elif isinstance(each, RunSetup):
            binder.log.setups.append(each)
        elif isinstance(each, Problem):
            binder.log.problems.append(each)
        else:
            try:
                binder.add(each, position)
            except InputError as error:
                binder.log.problems += error.problems
    binder.flush()
    binder.log.values = sorted({*binder.log.values})
    empty = pd.DataFrame({FILE: no_ids(0), tidy.LINE: np.zeros(0, np.int32)})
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
        fixed |= {name: sheet.settings[entry] for name, entry in fields.settled.items()}
        dtypes = sheet.frame.dtypes.tolist()
        shape = fields, sheet.delimiter, sheet.n_items, *sheet.stderr.items(), *dtypes
        if shape not in self._batches:
            self._batches[shape] = _Batch(sheet, fields, fixed, self.request, self.log)
        part = SheetPart(size, path, fixed, position, self._records_read[path])
        self._batches[shape].add(sheet, part)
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
        layout: tuple[Hashable, ...]
        layout = sheet.fields, tuple(fixed), tuple(sheet.defaults.items()), sheet.repeated
        layout += (tuple(sheet.settings),)
        if layout not in self._field_maps:
            if len(self._field_maps) > _MAX_FIELD_MAPS:
                self._field_maps.clear()
            self._field_maps[layout] = found = mapping.map_fields(sheet, self.request, fixed)
            shown = tuple(map(dotted, (*sheet.fields, *sheet.settings)[:_MAX_FIELDS]))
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
        self.settings = tuple(sheet.settings)
        self.from_tool = bool(sheet.defaults)
        """A tool's log has no summary rows, and need not have every field in every sheet."""
        place = {field: i for i, field in enumerate(sheet.fields)}
        errors = {
            tidy.STDERR + name: sheet.stderr.get(field) for name, field in fields.plain.items()
        }
        reported = errors | {tidy.TOOL_N + use.name: sheet.n_items for use in request.column_uses}
        self.reported = {name: f for name, f in reported.items() if f is not None and f in place}
        """The fields in which a tool gives the N and the standard errors of totals."""
        self.suspects = [f for f in suspect_fields(sheet, fields, fixed, request) if f in place]
        bound = {*fields.plain.values(), *chain(*fields.wide.values())}
        first = sheet.fields[: _MAX_LABELS if request.source.rows == "seeds" else 1]
        is_table = sheet.delimiter is not None and not self.from_tool
        self.labels = [field for field in first if is_table and field not in bound]
        """Unused columns that may label the rows."""
        wanted = bound.union(*fields.signs, self.reported.values(), self.suspects, self.labels)
        self._places = [i for field, i in place.items() if field in wanted] + [len(place) + 1]
        """The positions of all those fields, and of `line`."""
        self._header = sheet.frame.columns[self._places]
        self._is_untyped = all(kind == np.dtype(object) for kind in sheet.frame.dtypes)
        self._frames: list[pd.DataFrame] = []
        self._blocks: list[RawValues] = []

    def add(self, sheet: Sheet, part: SheetPart) -> None:
        """The copy lets go of the other fields, which may hold long texts."""
        self.parts.append(part)
        if self._is_untyped:  # An array of objects is cut ten times as fast as a frame.
            self._blocks.append(sheet.frame.to_numpy()[:, self._places])
        else:
            self._frames.append(sheet.frame.take(self._places, axis=1).copy())

    def _joined(self) -> pd.DataFrame:
        if not self._is_untyped:
            return pd.concat(self._frames, ignore_index=True)
        cells = np.concatenate(self._blocks)
        return pd.DataFrame(cells, columns=self._header, dtype=object, copy=False)

    def bind(self) -> pd.DataFrame | None:
        """None if `where` refuses every sheet."""
        request = self.request
        long = LongRows(self._joined(), self.parts, self.fields, request.source.recode)
        wanted = [key for key in mapping.key_names(request) if key in request.roles.keys]
        keys = {key: long.ids(key) for key in wanted if key in long}
        rivals = request.roles.compared if request.lists_items else ()
        if (keep := self._where(long, keys, but=rivals)) is None:
            return None
        # An item that only an unwanted system solved still counts against the others.
        unwanted = ~self._passes(long, keys) if rivals else np.zeros(len(long), bool)
        if rivals:
            keep &= ~unwanted | (keys[ITEMS.key][0].codes >= 0 if ITEMS.key in keys else False)
        # A column for each system leaves no doubt that every record should have them all.
        if {*chain(*self.fields.entries[:1])} - {*mapping.required_factors(request)}:
            keep &= long.exists()
        labels = []
        for field in self.labels:
            kind = FIRST_LABEL if field == self.own_fields[0] else OTHER_LABEL
            labels.append((kind, to_ids(long.field(field), long.sheets)))
        self.log.values += long.recoded_numbers()
        closing = np.zeros(len(long), bool)
        if not self.from_tool:
            left_out, closing = summary_rows(long, keys, labels, keep, request, self.log)
            keep &= ~left_out
        if request.source.rows == "items" and ITEMS.key not in keys:
            keys[ITEMS.key] = long.record_ids(), np.zeros(len(long), bool)
        asked = {*mapping.required_factors(request), mapping.numbered_key(request)}
        columns = {
            **{key: column for key, (column, _) in keys.items()},
            **{tidy.GIVEN + key: ~absent for key, (_, absent) in keys.items() if key in asked},
            **({tidy.UNWANTED: unwanted} if rivals else {}),
            **({tidy.CLOSING: closing} if closing.any() else {}),
            FILE: long.files(),
            tidy.LINE: long.lines(),
            _POSITION: np.array([part.position for part in self.parts], np.int32)[long.sheet],
        }
        frame = pd.DataFrame(columns, copy=False)
        keep &= rows_in_use(request.column_uses, frame)
        values = ValueReader(long, frame, keep & ~closing, self.delimiter, request, self.log)
        values.read_all(self.reported)
        suspects = {
            dotted(field): to_ids(long.field(field), long.sheets) for field in self.suspects
        }
        suspects |= {name: long.ids(name)[0] for name in suspect_names(long, request)}
        for name, own in suspects.items():
            note_pooled(name, own, long.sheet, frame, keep & ~closing, request, self.log)
        if request.source.rows == "seeds" and labels and labels[0][0] == FIRST_LABEL:
            self.log.warnings += unlabelled_rows(long, labels[0][1], frame, keep)
        return frame if keep.all() else tidy.take_rows(frame, keep)

    def _passes(self, long: LongRows, keys: _Keys, but: Collection[str] = ()) -> Mask:
        """The rows that `where` and `exclude` keep, leaving aside their tests of some names."""
        source, keep = self.request.source, np.ones(len(long), bool)
        for tests, wanted in ((source.where, True), (source.exclude, False)):
            for name in (name for name in tests if name in long and name not in but):
                column, _ = keys.get(name) or long.ids(name)
                keep &= self._is_listed(long, name, column, tests[name]) == wanted
        return keep

    def _where(self, long: LongRows, keys: _Keys, but: Collection[str]) -> Mask | None:
        keep = self._passes(long, keys, but)
        unknown = next((name for name in self.request.source.where if name not in long), None)
        if unknown is None:
            return keep
        refused = [] if self.from_tool else np.unique(long.sheet[keep]).tolist()
        whose = f" of {self.request.owner_of(unknown)}" * (unknown in self.request.narrowed)
        message = f"there is no key or field `{unknown}`, which `where`{whose} tests."
        every = map(dotted, (*self.own_fields, *self.settings))
        remedy = suggestion(unknown, [*self.parts[0].fixed, *every])
        self.log.problems += (Problem(message, remedy, self.parts[i].path) for i in refused)
        return None if len(refused) == len(self.parts) else np.zeros(len(long), bool)

    def _is_listed(
        self, long: LongRows, name: str, column: pd.Categorical, values: Sequence[str]
    ) -> Mask:
        """Also logs the listed values that occur, and each sheet's first few others."""
        names = names_of(column)
        listed = np.array([*(is_one_of(each, values) for each in names), "" in values])
        shown: Iterable[int] = range(len(names))
        if len(names) > _MAX_VALUES:
            distinct = (pd.unique(column.codes[rows]) for rows in long.sheets)
            first = (codes[codes >= 0][:_MAX_VALUES] for codes in distinct)
            shown = {*np.flatnonzero(listed[:-1]), *chain(*first)}
        self.log.values += ((name, names[i]) for i in shown)
        return np.asarray(listed[column.codes])
