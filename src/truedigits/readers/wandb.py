"""The two CSV exports of Weights & Biases: the table of runs, and a chart's data."""

from __future__ import annotations

import re
from collections.abc import Iterator

from truedigits.config.source import Request
from truedigits.model.findings import BuildWarning
from truedigits.readers import tools
from truedigits.readers.opening import Head, Opener
from truedigits.readers.sheet import LINE, RawFile, ReaderOutput, Sheet, file_by_file

_RUNS = re.compile(r'"?Name"?,(.*,)?"?(State|Sweep|_wandb)"?(,|$)')
_FINISHED = re.compile(r"\bfinished\b")


def recognises(path: str, head: Head) -> bool:
    if not tools.file_name(path).lower().endswith((".csv", ".tsv")):
        return False
    rows = tools.header_rows(head, "State", "__MIN")
    # Other tables have a name and a state too, but not this one.
    is_resaved = any({"Name", "State"} <= row for row in rows) and _FINISHED.search(head.text)
    bands = (cell for row in rows for cell in row if cell.endswith("__MIN"))
    return bool(_RUNS.match(head.first_line) or is_resaved or any(" - " in cell for cell in bands))


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    from truedigits.readers.delimited import read_table

    table = read_table(file, opener, ["name", "state", "step"])
    if any(name.endswith("__MIN") for name in table.fields):
        yield from _chart(table, request)
        return
    runs = (
        (line, {name: None if cell == "-" else cell for name, cell in record.items()})
        for line, record in tools.rows(table)
    )
    yield from tools.finished_rows(table, runs, request, "State", "finished", "Name")


def _chart(table: Sheet, request: Request) -> Iterator[ReaderOutput]:
    """The first column is the x axis. Each line is `<run> - <metric>`, with its band beside it."""
    path = table.file.path
    columns = {name: tools.cells(table, name) for name in table.fields}
    lines = table.frame[LINE].tolist()
    axis, *others = columns
    steps = [
        tools.parse_number(cell, f"`{axis}`", path, line)
        for line, cell in zip(lines, columns[axis], strict=True)
    ]
    runs: dict[str, list[tools.LoggedValue]] = {}
    averaged = []
    for name in others:
        run, _, metric = name.rpartition(" - ")
        if not run or metric.endswith(("__MIN", "__MAX")):
            continue
        cells = zip(lines, steps, columns[name], strict=True)
        logged = [tools.LoggedValue(line, metric, step, cell) for line, step, cell in cells if cell]
        runs.setdefault(run, []).extend(sorted(logged, key=lambda each: each.step))
        if columns.get(f"{name}__MIN") != columns.get(f"{name}__MAX"):
            averaged += tools.used(request, [metric])
    if averaged:
        yield BuildWarning(
            "averaged",
            f"The lines in {path} are averages over groups of runs or steps, so the spread between "
            "runs is lost. Turn grouping off and export again, or export the table of runs.",
        )
    for run, logged in runs.items():
        yield from tools.curve(table.file, request, logged, {"Name": run}, {"system": "Name"})
