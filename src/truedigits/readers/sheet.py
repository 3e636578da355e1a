"""What a reader is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem
from truedigits.model.findings import BuildWarning

if TYPE_CHECKING:
    import pandas as pd

FILE, LINE = "file", "line"


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
"""The cell of a record that does not have the field at all."""

Column = Any
"""A list of cells or a pyarrow array. None and "" are blank; a float NaN is a failed score."""


@dataclass(frozen=True)
class RawFile:
    """A file that a pattern matched."""

    path: str
    """Relative to the project's root, with forward slashes."""
    keys: dict[str, str] = field(default_factory=dict)
    """What the pattern's placeholders stand for in this path."""
    companions: tuple[str, ...] = ()
    """Other files that its reader opens. They are hashed with it."""


@dataclass(frozen=True)
class Sheet:
    """Records of one file under its own field names. `scores` binds them to keys and metrics.

    `frame` has a row for each record, a column for each field in the file's order, and then the
    columns `file` and `line`. A field's column has one of two dtypes:

    ==============  ==================================  =======  ========  ==============
    dtype           used for                            blank    failed    absent
    ==============  ==================================  =======  ========  ==============
    `ArrowDtype`    formats with one type a column:     null     NaN       does not occur
                    CSV (text), Parquet, NumPy
    `object`        formats with a type for each cell:  None     NaN       `ABSENT`
                    JSON, YAML, xlsx, the tools' logs
    ==============  ==================================  =======  ========  ==============

    Text stays as it was typed, since `1.10` may be an id: nothing is stripped or parsed, and
    empty text is blank too. A failed score is a number that is NaN. An absent cell belongs to a
    record that lacks the field. pandas' `isna` takes NaN and None among objects for the same, and
    so does a `concat` of unlike dtypes.

    A nested field's levels are joined by `fields.NEST`, with a list's index as a level. A file's
    own field `file` or `line` is the column `_file` or `_line`; `fields` and `column` undo that.

    `line` is the record's first line, from 1. It is -n for the nth row of a format without lines,
    such as Parquet, and 0 where a record has no one place in the file.
    """

    file: RawFile
    columns: Mapping[str, Column]
    lines: Sequence[int]
    """Each record's line in the file, or 0 where there is none."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The format's own field for a key (`item`: `doc_id`), used where nothing else gives it."""
    n_items: str | None = None
    """The field that holds a total's N."""
    stderr: Mapping[str, str] = field(default_factory=dict)
    """For a field of totals, the field with its reported standard error."""
    repeated: frozenset[str] = frozenset()
    """Headers that the file has twice. Using one is an error."""
    delimiter: str | None = None
    """Set for a table that people edit, which may hold summary rows and local number formats."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        return frame_of_columns(self.file, self.columns, self.lines)

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The file's own field names."""
        return tuple(map(field_of, self.frame.columns.tolist()[:-2]))

    def column(self, field: str) -> pd.Series[Any]:
        """The cells of one of `fields`."""
        return self.frame[label_of(field)]


def label_of(field: str) -> str:
    """A field's column in a frame: its name, with one more `_` before `file` and `line`."""
    return f"_{field}" if field.lstrip("_") in (FILE, LINE) else field


def field_of(label: str) -> str:
    """The inverse of `label_of`."""
    return label[1:] if label.lstrip("_") in (FILE, LINE) else label


def frame_of_columns(
    file: RawFile, columns: Mapping[str, Column], lines: Sequence[int]
) -> pd.DataFrame:
    """A Sheet's frame. Lists become objects, and pyarrow arrays are used without a copy."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    size, every, labels = len(lines), list(columns.values()), _labels(tuple(columns))
    numbers = (
        np.arange(lines.start, lines.stop, lines.step, dtype=np.int32)
        if isinstance(lines, range)
        else np.asarray(lines, np.int32)
    )
    if all(isinstance(cells, list) for cells in every):
        # As one block, which keeps a record with thousands of fields cheap.
        block = np.empty((len(labels), size), object)
        for row, cells in zip(block, every, strict=False):
            row[:] = np.fromiter(cells, object, size)
        block[-2] = file.path
        frame = pd.DataFrame(block.T, columns=labels, dtype=object, copy=False)
        frame.isetitem(len(labels) - 1, numbers)
        return frame
    paths = pa.DictionaryArray.from_arrays(np.zeros(size, np.int8), [file.path])
    arrays = [
        pd.Series(np.fromiter(cells, object, size), dtype=object)
        if isinstance(cells, list)
        else pd.arrays.ArrowExtensionArray(cells)
        for cells in (*every, paths)
    ]
    frame = pd.DataFrame(dict(enumerate([*arrays, numbers])), copy=False)
    frame.columns = labels
    return frame


@lru_cache(maxsize=16)
def _labels(fields: tuple[str, ...]) -> pd.Index[str]:
    import pandas as pd

    return pd.Index([*map(label_of, fields), FILE, LINE], dtype=object)


class Records(Mapping[str, Column]):
    """Flat records as columns. A column is put together only when it is used."""

    def __init__(self, records: Sequence[Mapping[str, object]]) -> None:
        self._records = records
        self._fields: dict[str, object] = {}
        for record in records:
            self._fields.update(record)

    def __getitem__(self, name: str) -> list[object]:
        if name not in self._fields:
            raise KeyError(name)
        return [record.get(name, ABSENT) for record in self._records]

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)


ReaderOutput = Sheet | BuildWarning | Problem

Reader = Callable[[Sequence[RawFile], Request, Path], Iterator[ReaderOutput]]
"""`read(files, request, root)`. It yields a Problem for a bad file and goes on to the next."""


def file_by_file(read_one: Callable[[RawFile, Request, Path], Iterable[ReaderOutput]]) -> Reader:
    """A Reader, from a function that reads one file and may raise an InputError."""

    def read(files: Sequence[RawFile], request: Request, root: Path) -> Iterator[ReaderOutput]:
        for file in files:
            try:
                yield from read_one(file, request, root)
            except InputError as error:
                yield from error.problems

    return read
