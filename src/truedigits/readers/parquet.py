"""Parquet, in batches, and only the columns that can be of use."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from truedigits.config.source import Request
from truedigits.readers.fields import folded, sought
from truedigits.readers.grid import table_sheet
from truedigits.readers.nested import flatten
from truedigits.readers.opening import damaged, read_bytes, read_head
from truedigits.readers.patterns import is_pattern
from truedigits.readers.sheet import Column, RawFile, Records, Sheet, file_by_file

_BATCH = 2**21


@file_by_file
def read(file: RawFile, request: Request, root: Path) -> Iterator[Sheet]:
    try:
        yield from _sheets(file, request, root)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(file.path, "Parquet", error) from None


def _sheets(file: RawFile, request: Request, root: Path) -> Iterator[Sheet]:
    plain = read_head(file.path, root).startswith(b"PAR1") and not file.path.endswith(".gz")
    source = root / file.path if plain else pa.py_buffer(read_bytes(file.path, root))
    schema = pq.read_schema(source)
    wanted = [name for name in schema.names if _is_wanted(name, request)] or schema.names[:1]
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    start = 0
    with pq.ParquetFile(source, read_dictionary=texts, pre_buffer=False) as parquet:
        for batch in parquet.iter_batches(_BATCH, columns=wanted, use_threads=False):
            batch.validate(full=True)
            yield _sheet(file, batch, schema.names, start)
            start += batch.num_rows
    if not start:
        yield Sheet(file, {}, [])


def _is_wanted(name: str, request: Request) -> bool:
    source = request.source
    if not request.column_uses or any(map(is_pattern, source.columns.values())):
        return True
    return any(f"{each}.".startswith(f"{folded(name)}.") for each in sought(request))


def _sheet(file: RawFile, batch: Any, every: list[str], start: int) -> Sheet:
    names: list[str] = []
    columns: list[Column] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        flat = {name: column}
        if pa.types.is_nested(column.type):
            flat = dict(Records([flatten({name: cell}, file.path) for cell in column.to_pylist()]))
        names += flat
        columns += flat.values()
    # The unread columns keep their names, for a message to suggest.
    unread = [name for name in every if name not in batch.schema.names]
    columns += [pa.nulls(batch.num_rows)] * len(unread)
    rows = range(-1 - start, -1 - start - batch.num_rows, -1)
    return table_sheet(file, [*names, *unread], columns, rows, None)
