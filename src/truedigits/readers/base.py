"""What a reader is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem
from truedigits.model.findings import BuildWarning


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
    """Records under the file's own field names. Binding them to keys and metrics comes later."""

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


Found = Sheet | BuildWarning | Problem

Reader = Callable[[Sequence[RawFile], Request, Path], Iterator[Found]]
"""`read(files, request, root)`. It yields a Problem for a bad file and goes on to the next."""


def file_by_file(read_one: Callable[[RawFile, Request, Path], Iterable[Found]]) -> Reader:
    """A Reader, from a function that reads one file and may raise an InputError."""

    def read(files: Sequence[RawFile], request: Request, root: Path) -> Iterator[Found]:
        for file in files:
            try:
                yield from read_one(file, request, root)
            except InputError as error:
                yield from error.problems

    return read
