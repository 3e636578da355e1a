"""Nested data, as JSON and YAML hold it, to flat records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from truedigits.errors import InputError, refusal
from truedigits.readers.fields import NEST
from truedigits.readers.opening import MAX_DEPTH
from truedigits.readers.sheet import RawFile, Records, Sheet

VALUE = "value"
"""The field of a record that is a bare number."""

_BATCH = 500_000


def too_deep(path: str, line: int | None = None) -> InputError:
    return refusal(
        f"this file is nested deeper than the limit of {MAX_DEPTH} levels.",
        "Save the scores in a flatter file.",
        file=path,
        line=line,
    )


def check_depth(value: object, path: str) -> None:
    """How deep Python's own parser goes depends on its version, so it cannot be the limit."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        inner = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        if not (level := [item for items in inner for item in items]):
            return
    raise too_deep(path)


def flatten(value: Any, path: str, *, lists: bool = True) -> dict[str, object]:
    """One field a leaf, with `NEST` between levels. A list's index is a key, if `lists`."""
    flat: dict[str, object] = {}
    nested = (dict, list) if lists else (dict,)

    def walk(node: Any, prefix: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise too_deep(path)
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(item, nested) and not item:
                # An empty entry is a missing score, and must not vanish.
                flat[f"{prefix}{key}{NEST}0" if isinstance(item, list) else f"{prefix}{key}"] = None
            elif isinstance(item, nested):
                walk(item, f"{prefix}{key}{NEST}", depth + 1)
            else:
                flat[f"{prefix}{key}"] = item

    if not isinstance(value, dict | list):
        return {VALUE: value}
    walk(value, "", 1)
    return flat


def sheets_of(file: RawFile, records: Iterable[tuple[int, Any]]) -> Iterator[Sheet]:
    """Sheets of (line, record) pairs, in batches so that a large file's texts can be let go."""
    batch: list[dict[str, object]] = []
    lines: list[int] = []
    cells = 0
    for line, record in records:
        if cells > _BATCH:
            yield Sheet(file, Records(batch), lines)
            batch, lines, cells = [], [], 0
        batch.append(flatten(record, file.path))
        lines.append(line)
        cells += len(batch[-1])
    yield Sheet(file, Records(batch), lines)
