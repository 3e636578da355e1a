"""The two CSV exports of Weights & Biases: the table of runs, and a chart's data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from truedigits.config.source import Request
from truedigits.model.findings import BuildWarning
from truedigits.readers import tools
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet, file_by_file

_RUNS = re.compile(rb'"?Name"?,(.*,)?"?(State|Sweep|_wandb)"?(,|$)')
_CHART = re.compile(rb' - [^,]*__MIN"?,')


def recognises(path: str, head: bytes) -> bool:
    if not tools.file_name(path).lower().endswith(".csv"):
        return False
    header = head.partition(b"\n")[0].rstrip()
    return bool(_RUNS.match(header) or (b"__MIN" in header and _CHART.search(header)))


@file_by_file
def read(file: RawFile, request: Request, root: Path) -> Iterator[ReaderOutput]:
    from truedigits.readers.delimited import read_table

    table = read_table(file, root, ["name", "state", "step"])
    if any(name.endswith("__MIN") for name in table.columns):
        yield from _chart(table, request)
        return
    columns = {
        name: [None if cell == "-" else cell for cell in tools.cells(column)]
        for name, column in table.columns.items()
    }
    table = replace(table, columns=columns, defaults={"system": "Name"})
    yield from tools.finished_rows(table, request, "State", "finished", "Name")


def _chart(table: Sheet, request: Request) -> Iterator[ReaderOutput]:
    """The first column is the x axis. Each line is `<run> - <metric>`, with its band beside it."""
    path = table.file.path
    columns = {name: tools.cells(column) for name, column in table.columns.items()}
    axis, *others = columns
    steps = [
        tools.parse_number(cell, f"`{axis}`", path, line)
        for line, cell in zip(table.lines, columns[axis], strict=True)
    ]
    runs: dict[str, list[tuple[int, tools.Point]]] = {}
    averaged = []
    for name in others:
        run, _, metric = name.rpartition(" - ")
        if not run or metric.endswith(("__MIN", "__MAX")):
            continue
        logged = zip(table.lines, steps, columns[name], strict=True)
        points = [(line, (metric, step, cell)) for line, step, cell in logged if cell]
        runs.setdefault(run, []).extend(sorted(points, key=lambda point: point[1][1]))
        if columns.get(f"{name}__MIN") != columns.get(f"{name}__MAX"):
            averaged += tools.used(request, [metric])
    if averaged:
        yield BuildWarning(
            "averaged",
            f"The lines in {path} are averages over groups of runs or steps, so the spread between "
            "runs is lost. Turn grouping off and export again, or export the table of runs.",
        )
    for run, points in runs.items():
        yield from tools.curve(table.file, request, points, {"Name": run}, {"system": "Name"})
