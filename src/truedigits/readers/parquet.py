"""Parquet, in batches, and only the columns that can be of use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from truedigits import vocabulary
from truedigits.config.source import Request
from truedigits.readers.fields import folded, sought
from truedigits.readers.nested import flatten
from truedigits.readers.opening import Opener, damaged
from truedigits.readers.patterns import is_pattern
from truedigits.readers.sheet import (
    ABSENT,
    RawFile,
    Sheet,
    file_by_file,
    frame_of_records,
    row_numbers,
    sheet_of_table,
)

_BATCH = 2**21
_SAMPLE, _ID_BYTES = 1000, 64


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[Sheet]:
    try:
        yield from _sheets(file, request, opener)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(file.path, "Parquet", error) from None


def _sheets(file: RawFile, request: Request, opener: Opener) -> Iterator[Sheet]:
    plain = opener.head(file.path).raw.startswith(b"PAR1") and not file.path.endswith(".gz")
    source = opener.root / file.path if plain else pa.py_buffer(opener.data(file.path))
    schema = pq.read_schema(source)
    wanted = [name for name in schema.names if _is_wanted(name, request)] or schema.names[:1]
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    ids = _short_ids(source, [name for name in texts if name in wanted])
    repeated, start = [name for name in texts if name not in ids], 0
    with pq.ParquetFile(source, read_dictionary=repeated, pre_buffer=False) as parquet:
        for batch in parquet.iter_batches(_BATCH, columns=wanted, use_threads=False):
            batch.validate(full=True)
            yield _sheet(file, batch, schema.names, start)
            start += batch.num_rows
    if not start:
        yield Sheet(file, frame_of_records(file, [], []))


def _short_ids(source: Any, texts: list[str]) -> set[str]:
    """Columns whose first texts are short and distinct, so that a dictionary only costs time."""
    with pq.ParquetFile(source, pre_buffer=False) as parquet:
        if not texts or parquet.metadata.num_rows <= _SAMPLE:
            return set()
        top = next(parquet.iter_batches(_SAMPLE, columns=texts))
    return {
        name
        for name, column in zip(top.schema.names, top.columns, strict=True)
        if column.nbytes <= _ID_BYTES * len(column) and len(column.unique()) == len(column)
    }


def _is_wanted(name: str, request: Request) -> bool:
    source = request.source
    if not request.column_uses or any(map(is_pattern, source.columns.values())):
        return True
    # Such a column may show that unlike rows are being pooled.
    if folded(name) in vocabulary.LIKE_FACTOR | vocabulary.LIKE_HYPERPARAMETER:
        return True
    return any(f"{each}.".startswith(f"{folded(name)}.") for each in sought(request))


def _sheet(file: RawFile, batch: Any, every: list[str], start: int) -> Sheet:
    names: list[str] = []
    columns: list[Any] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        flat = {name: column}
        if pa.types.is_nested(column.type):
            records = [flatten({name: cell}, file.path) for cell in column.to_pylist()]
            leaves = dict.fromkeys(leaf for record in records for leaf in record)
            flat = {leaf: [record.get(leaf, ABSENT) for record in records] for leaf in leaves}
        names += flat
        columns += flat.values()
    # The unread columns keep their names, for a message to suggest.
    unread = [name for name in every if name not in batch.schema.names]
    columns += [pa.nulls(batch.num_rows)] * len(unread)
    rows = row_numbers(batch.num_rows, start)
    return sheet_of_table(file, [*names, *unread], columns, rows)
