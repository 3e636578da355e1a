"""The `metrics.csv` of Lightning's CSVLogger, with the `hparams.yaml` beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from truedigits.config.source import STEP, Request, Roles
from truedigits.errors import refusal
from truedigits.readers import tools
from truedigits.readers.nested import flatten
from truedigits.readers.opening import Head, Opener
from truedigits.readers.sheet import RawFile, ReaderOutput, file_by_file

_PLACE = re.compile(r"(^|/)(version_\d+|lightning_logs/[^/]+)/metrics\.csv(\.gz)?$")


def recognises(path: str, head: Head) -> bool:
    if not _PLACE.search(path):
        return False
    header = head.first_line.split(",")
    return STEP in header and not set(header) & set(Roles().keys)


def companions(path: str, root: Path) -> list[str]:
    settings = str(PurePosixPath(path).with_name("hparams.yaml"))
    return [settings] if (root / settings).is_file() and (root / settings).stat().st_size else []


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    from truedigits.readers.delimited import read_table

    table = read_table(file, opener, [STEP])
    if STEP not in table.fields:
        raise refusal(
            "this Lightning log has no column `step`.", "Set `format: csv`.", file=file.path
        )
    about: dict[str, object] = {}
    for path in companions(file.path, opener.root):
        about = flatten({"hparams": tools.read_settings(path, opener)}, path)
    logged = []
    for line, record in tools.rows(table):
        if None in record.values():
            message = "this row is cut short."
            raise refusal(message, "Finish the run, or delete the row.", file=file.path, line=line)
        step = tools.parse_number(record.pop(STEP), "the step", file.path, line)
        logged += [
            tools.LoggedValue(line, name, step, cell) for name, cell in record.items() if cell
        ]
    yield from tools.curve(file, request, logged, about)
