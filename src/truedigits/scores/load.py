"""Raw files, shards of them or a DataFrame to validated Scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from truedigits import readers
from truedigits.config.source import Request
from truedigits.progress import Progress
from truedigits.readers.fields import fixed_keys, is_one_of
from truedigits.readers.opening import once_per_source
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet
from truedigits.scores.binding.binder import bind
from truedigits.scores.draft import Draft
from truedigits.scores.log import Log, load_shards
from truedigits.scores.scores import Scores

if TYPE_CHECKING:
    import pandas as pd


def load_source(request: Request, files: Sequence[RawFile], root: Path) -> Scores:
    """Raises one InputError with every problem that the files have."""
    return _validated(*_bound(request, files, root), request)


def from_frame(frame: pd.DataFrame, request: Request) -> Scores:
    from truedigits.readers.frames import sheet_of_frame

    return _validated(*bind([sheet_of_frame(RawFile("the DataFrame"), frame)], request), request)


def read_shard(request: Request, files: Sequence[RawFile], root: Path, target: Path) -> None:
    """Store these files' rows and problems, for `validate_shards`."""
    draft, log = _bound(request, files, root)
    log.save(draft, target)


def validate_shards(request: Request, shards: Sequence[Path]) -> Scores:
    """What `load_source` gives for the files of all the shards."""
    draft, log = load_shards(shards)
    log.warnings = once_per_source(log.warnings)
    return _validated(draft, log, request)


def _validated(draft: Draft, log: Log, request: Request) -> Scores:
    # A job that only reads a shard need not load pandera.
    from truedigits.scores.join import from_old
    from truedigits.scores.validation.checks import validated

    return from_old(validated(draft, log, request))


def _bound(request: Request, files: Sequence[RawFile], root: Path) -> tuple[Draft, Log]:
    """A file that `exclude` names by its path is not opened, since it may well be broken."""
    excluded = [_excluded_by(request, file) for file in files]
    wanted = [file for file, reasons in zip(files, excluded, strict=True) if not reasons]
    draft, log = bind(_with_progress(readers.read(wanted, request, root), len(wanted)), request)
    log.values += {reason for reasons in excluded for reason in reasons}
    return draft, log


def _with_progress(found: Iterator[ReaderOutput], n_files: int) -> Iterator[ReaderOutput]:
    progress, seen = Progress(n_files, "files read"), set()
    for each in found:
        yield each
        if isinstance(each, Sheet):
            seen.add(each.file.path)
            progress.reached(len(seen))


def _excluded_by(request: Request, file: RawFile) -> list[tuple[str, str]]:
    listed, keys = request.source.exclude, fixed_keys(request, file).items()
    return [(key, value) for key, value in keys if key in listed and is_one_of(value, listed[key])]
