"""TensorBoard event files. Those of one folder are one run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from truedigits.config.source import Request
from truedigits.errors import InputError
from truedigits.readers import tensorboard_events as events
from truedigits.readers.natural import natural_key
from truedigits.readers.opening import damaged, read_bytes
from truedigits.readers.sheet import RawFile, ReaderOutput
from truedigits.readers.tools import Point, curve, file_name

TOGETHER = True


def recognises(path: str, head: bytes) -> bool:
    return "tfevents" in file_name(path) or (head[4:8] == bytes(4) and b"brain.Event:" in head[:64])


def read(files: Sequence[RawFile], request: Request, root: Path) -> Iterator[ReaderOutput]:
    runs: dict[object, list[RawFile]] = {}
    # A name starts with the time of writing.
    for file in sorted(files, key=lambda file: natural_key(file.path)):
        runs.setdefault((PurePosixPath(file.path).parent, *file.keys.items()), []).append(file)
    for parts in runs.values():
        points = []
        for file in parts:
            try:
                points += [(0, point) for point in _points(file.path, root)]
            except InputError as error:
                yield from error.problems
        yield from curve(parts[-1], request, points)


def _points(path: str, root: Path) -> list[Point]:
    try:
        return list(events.scalars(read_bytes(path, root)))
    except events.DamagedError as error:
        raise damaged(path, "TensorBoard", error) from None
