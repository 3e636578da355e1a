"""What a reader is given, and what it gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem
from truedigits.model.findings import BuildWarning
from truedigits.readers.opening import Opener

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray

FILE, LINE = "file", "line"


class _Absent(Enum):
    ABSENT = "absent"


ABSENT = _Absent.ABSENT
"""The cell of a record that does not have the field at all."""


@dataclass(frozen=True)
class RawFile:
    """A file that a pattern matched."""

    path: str
    """Relative to the project's root, with forward slashes."""
    keys: dict[str, str] = field(default_factory=dict)
    """What the pattern's placeholders stand for in this path."""
    companions: tuple[str, ...] = ()
    """Other files that its reader opens. They are hashed with it."""
    settings: tuple[str, ...] = ()
    """Those of its companions that the source's `settings` names."""
    format: str | None = field(default=None, compare=False)
    """As planning found it, so that reading need not look again."""


@dataclass(frozen=True, eq=False)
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
    frame: pd.DataFrame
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
    settings: Mapping[str, str] = field(default_factory=dict)
    """Further fields, with one value for all records. A field of `frame` outranks its namesake."""

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The file's own field names."""
        return tuple(map(field_of, self.frame.columns.tolist()[:-2]))

    def column(self, field: str) -> pd.Series[Any]:
        """The cells of one of `fields`."""
        return self.frame[label_of(field)]


@dataclass(frozen=True)
class RunSetup:
    """One way in which a harness ran a task, to be held against the table's other sources."""

    task: str | None
    subtask: str
    name: str
    """Such as `number of shots`."""
    value: str
    path: str
    """The first file that has this value."""


ReaderOutput = Sheet | RunSetup | BuildWarning | Problem

Reader = Callable[[Sequence[RawFile], Request, Opener], Iterator[ReaderOutput]]
"""`read(files, request, opener)`. It yields a Problem for a bad file and goes on to the next."""


def file_by_file(read_one: Callable[[RawFile, Request, Opener], Iterable[ReaderOutput]]) -> Reader:
    """A Reader, from a function that reads one file and may raise an InputError."""

    def read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
        for file in files:
            try:
                yield from read_one(file, request, opener)
            except InputError as error:
                yield from error.problems

    return read


def label_of(field: str) -> str:
    """A field's column in a frame: its name, with one more `_` before `file` and `line`."""
    return f"_{field}" if field.lstrip("_") in (FILE, LINE) else field


def field_of(label: str) -> str:
    """The inverse of `label_of`."""
    return label[1:] if label.lstrip("_") in (FILE, LINE) else label


def row_numbers(size: int, start: int = 0) -> NDArray[np.int32]:
    """What stands in `line` for the rows of a format without lines."""
    import numpy as np

    return np.arange(-1 - start, -1 - start - size, -1, dtype=np.int32)


def frame_of_records(
    file: RawFile, records: Sequence[Mapping[str, object]], lines: ArrayLike
) -> pd.DataFrame:
    """A Sheet's frame, from flat records."""
    names: dict[str, object] = {}
    for record in records:
        names.update(record)
    cells = (record.get(name, ABSENT) for name in names for record in records)
    return _frame_of_objects(file, tuple(names), cells, lines)


def frame_of_columns(file: RawFile, columns: Mapping[str, Any], lines: ArrayLike) -> pd.DataFrame:
    """A Sheet's frame, from lists and pyarrow arrays. The arrays are not copied."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    if all(isinstance(cells, list) for cells in columns.values()):
        return _frame_of_objects(file, tuple(columns), chain(*columns.values()), lines)
    lines = np.asarray(lines, np.int32)
    path = pa.array([file.path.encode(errors="replace")], pa.string())
    paths = pa.DictionaryArray.from_arrays(np.zeros(len(lines), np.int8), path)
    arrays = [
        pd.Series(np.fromiter(cells, object), dtype=object)
        if isinstance(cells, list)
        else pd.arrays.ArrowExtensionArray(cells)
        for cells in (*columns.values(), paths)
    ]
    frame = pd.DataFrame(dict(enumerate([*arrays, lines])), copy=False)
    frame.columns = _labels(tuple(columns))
    return frame


def sheet_of_table(
    file: RawFile,
    names: Sequence[str],
    columns: Sequence[Any],
    lines: ArrayLike,
    delimiter: str | None = None,
) -> Sheet:
    """A table that may have a header twice. Of two such columns, the first is kept."""
    repeated = frozenset(name for name, times in Counter(names).items() if times > 1 and name)
    named: dict[str, Any] = {}
    for name, column in zip(names, columns, strict=True):
        named.setdefault(name, column)
    return Sheet(file, frame_of_columns(file, named, lines), repeated=repeated, delimiter=delimiter)


def _frame_of_objects(
    file: RawFile, fields: tuple[str, ...], cells: Iterable[object], lines: ArrayLike
) -> pd.DataFrame:
    """`cells` go column by column. One block keeps thousands of fields, or of files, cheap."""
    import numpy as np
    import pandas as pd

    numbers = np.asarray(lines, np.int32).tolist()
    shape = len(fields) + 2, len(numbers)
    every = chain(cells, repeat(file.path, len(numbers)), numbers)
    block = np.fromiter(every, object, shape[0] * shape[1]).reshape(shape)
    return pd.DataFrame(block.T, columns=_labels(fields), dtype=block.dtype, copy=False)


@lru_cache(maxsize=16)
def _labels(fields: tuple[str, ...]) -> pd.Index[str]:
    import pandas as pd

    return pd.Index([*map(label_of, fields), FILE, LINE], dtype=object)
