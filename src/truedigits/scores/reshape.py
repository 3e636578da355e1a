"""Sheets with the same fields, concatenated and melted into long rows under our names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truedigits.model.levels import as_decimal
from truedigits.readers.fields import dotted, listed_as
from truedigits.readers.patterns import is_star
from truedigits.readers.sheet import ABSENT, LINE, label_of
from truedigits.scores.categoricals import from_names
from truedigits.scores.log import RECODED
from truedigits.scores.mapping import FieldMap
from truedigits.scores.parsing import RawValues, as_objects, is_absent, to_ids
from truedigits.scores.tidy import stretches
from truedigits.stats.arrays import Ints, Mask


@dataclass(frozen=True)
class SheetPart:
    """One sheet's stretch of the records that are bound together."""

    size: int
    path: str
    fixed: dict[str, str]
    """What `constants`, the path and the settings say about every record."""
    position: int
    """Among all sheets."""
    earlier_records: int
    """The number in earlier sheets of the same file."""


class LongRows:
    """Sheet by sheet: all records for the first entry, then all for the second, and so on.

    This is `melt` for several value columns at once, and it keeps a blank, NaN and an absent
    value apart, which `melt` does not.
    """

    def __init__(
        self,
        records: pd.DataFrame,
        parts: Sequence[SheetPart],
        fields: FieldMap,
        recode: Mapping[str, Mapping[str, str]],
    ) -> None:
        self._records, self.parts, self.fields, self._recode = records, parts, fields, recode
        self._sizes = np.array([part.size for part in parts])
        self._width = max(len(fields.entries), 1)
        ends = accumulate((self._sizes * self._width).tolist(), initial=0)
        self._names = {*parts[0].fixed, *fields.plain, *fields.wide, *chain(*fields.entries[:1])}
        self.sheets = [slice(*each) for each in pairwise(ends)]
        """Each sheet's rows."""
        self.sheet = np.repeat(np.arange(len(parts), dtype=np.int32), self._sizes * self._width)
        """Each row's sheet."""

    def __len__(self) -> int:
        return len(self.sheet)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def values(self, name: str) -> RawValues:
        """Those of one of our names, from wherever it is, after `recode`."""
        if name not in self._recode:
            return self._as_written(name)
        theirs, entries, absent = self._listed(name)
        at = theirs.codes.astype(np.int64) % len(entries)
        ours = [
            self._recode[name][entry] if entry is not None else text
            for text, entry in zip([*theirs.categories, None], entries, strict=True)
        ]
        return np.array([ABSENT, *ours], object)[np.where(absent, 0, at + 1)]

    def unlisted(self, name: str) -> Mask:
        """The rows whose value `recode` leaves as it is. A blank is no value."""
        theirs, entries, _ = self._listed(name)
        return np.isin(theirs.codes, [i for i, own in enumerate(entries[:-1]) if own is None])

    def recoded_numbers(self) -> Iterator[tuple[str, str]]:
        """Each name and value that `recode` takes for one of the numbers that it lists."""
        for name, listed in self._recode.items():
            if name in self and any(as_decimal(entry) is not None for entry in listed):
                theirs, entries, _ = self._listed(name)
                found = zip(theirs.categories, entries, strict=False)
                yield from ((RECODED + name, text) for text, entry in found if entry is not None)

    def _listed(self, name: str) -> tuple[pd.Categorical, list[str | None], Mask]:
        """Their values, the entry of `recode` for each and for a blank, and the absent rows."""
        raw = self._as_written(name)
        theirs = to_ids(raw, self.sheets)
        entries = [listed_as(text, self._recode[name]) for text in [*theirs.categories, None]]
        return theirs, entries, is_absent(raw)

    def _as_written(self, name: str) -> RawValues:
        if name in self.parts[0].fixed:
            return _repeated((part.fixed[name] for part in self.parts), self.sheet)
        if name in self.fields.plain:
            return self.field(self.fields.plain[name])
        if name in self.fields.wide:
            return self._stacked(self.fields.wide[name]).take(self._order)
        return _repeated((entry[name] for entry in self.fields.entries), self._entry)

    def field(self, field: str) -> RawValues:
        """The values of one of the file's own fields."""
        return self._spread(_raw(self._records[label_of(field)]))

    def ids(self, name: str) -> tuple[pd.Categorical, Mask]:
        """One of our names as ids, and which rows' records lack its field."""
        if name in self.parts[0].fixed and name not in self._recode:
            fixed = from_names(self.sheet, _texts(part.fixed[name] for part in self.parts))
            fixed = fixed.remove_categories("") if "" in fixed.categories else fixed
            return fixed, np.zeros(len(self), bool)
        raw = self.values(name)
        return to_ids(raw, self.sheets), is_absent(raw)

    def files(self) -> pd.Categorical:
        return from_names(self.sheet, _texts(part.path for part in self.parts))

    def lines(self) -> Ints:
        lines: Ints = self._spread(self._records[LINE].to_numpy(np.int32))
        return lines

    def field_names(self, name: str) -> pd.Categorical:
        """What the file calls the field that holds `name`, row by row."""
        if name in self.fields.wide:
            shown = (dotted(field or name) for field in self.fields.wide[name])
            return from_names(self._entry, _texts(shown))
        only = dotted(self.fields.plain.get(name, name))
        return from_names(np.zeros(len(self), np.int8), _texts([only]))

    def exists(self) -> Mask:
        """A record with a shorter list than others lacks some entries, but never all of them."""
        signs = self.fields.signs
        if not signs or self._sizes.max() < 2:
            return np.ones(len(self), bool)
        found = ~is_absent(self._stacked([*chain(*signs)])).reshape(-1, len(self._records))
        has = np.logical_or.reduceat(found, [0, *accumulate(map(len, signs[:-1]))])
        has[0] |= ~has.any(axis=0)
        exists: Mask = has.ravel()[self._order]
        return exists

    def record_ids(self) -> pd.Categorical:
        """Ids that only the rows of one record, or of one entry of its list, share.

        Among several records, a list's entries are more likely samples, so they get no ids.
        """
        sheet = self.sheet
        offsets = np.array([part.earlier_records for part in self.parts]) + 1
        offsets -= np.cumsum(self._sizes) - self._sizes
        numbers = self._spread(np.arange(len(self._records))) + offsets[sheet]
        endings = [
            "".join(f".{value}" for name, value in entry.items() if is_star(name))
            for entry in self.fields.entries or [{}]
        ]
        names = pc.binary_join_element_wise(
            _texts(f"{part.path}#" for part in self.parts).take(sheet),
            pa.array(numbers).cast(pa.large_string()),
            _texts([*endings, ""]).take(
                np.where(self._sizes[sheet] == 1, self._entry, len(endings))
            ),
            pa.scalar("", pa.large_string()),
        )
        return from_names(np.arange(len(self)), names)

    def by_sheet(self, rows: Mask) -> Iterator[Ints]:
        """The positions of these rows, for each sheet that has some."""
        positions = np.flatnonzero(rows)
        return (positions[part] for part in stretches(self.sheet[positions]))

    @cached_property
    def _order(self) -> Ints:
        """Each row's place among the entries' columns, laid end to end."""
        sheet_of_record = np.repeat(np.arange(len(self.parts)), self._sizes)
        return np.argsort(np.tile(sheet_of_record, self._width), kind="stable")

    @cached_property
    def _entry(self) -> Ints:
        return self._order // max(len(self._records), 1)

    def _spread(self, per_record: Any) -> Any:
        if self._width == 1:
            return per_record
        return per_record.take(self._order % max(len(self._records), 1))

    def _stacked(self, fields: Sequence[str | None]) -> RawValues:
        """These fields end to end, with absent values for None."""
        table = self._records[
            pd.Index([label_of(field) for field in fields if field], dtype=object)
        ]
        kinds = set(table.dtypes)
        if len(kinds) == 1 and all(fields) and np.dtype(object) not in kinds:
            return _raw(pd.concat([column for _, column in table.items()], ignore_index=True))
        block = np.full((len(fields), len(table)), ABSENT, object)
        given = [i for i, field in enumerate(fields) if field]
        if kinds == {np.dtype(object)}:
            block[given] = table.to_numpy().T
        else:
            for i, (_, column) in zip(given, table.items(), strict=True):
                block[i] = as_objects(_raw(column))
        return block.ravel()


def _raw(column: pd.Series[Any]) -> RawValues:
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column.to_numpy()
    array = pa.array(column.array)
    if isinstance(array, pa.ChunkedArray):
        array = _joined(array) if pa.types.is_dictionary(array.type) else array.combine_chunks()
    untyped = pa.types.is_nested(array.type) or pa.types.is_null(array.type)
    return as_objects(array) if untyped else array


def _joined(sheets: pa.ChunkedArray) -> pa.DictionaryArray:
    """`combine_chunks` would hash every name to drop the repeats, which `to_ids` does anyway."""
    names = [chunk.dictionary for chunk in sheets.chunks]
    offsets = accumulate(map(len, names[:-1]), initial=0)
    indices = [
        pc.add(chunk.indices.cast(pa.int64()), offset)
        for chunk, offset in zip(sheets.chunks, offsets, strict=True)
    ]
    return pa.DictionaryArray.from_arrays(pa.concat_arrays(indices), pa.concat_arrays(names))


def _texts(names: Iterable[str]) -> pa.Array:
    """A path need not be Unicode."""
    return pa.array([name.encode(errors="replace") for name in names], pa.large_string())


def _repeated(names: Iterable[str], rows: Ints) -> pa.Array:
    return _texts(names).dictionary_encode().take(rows)
