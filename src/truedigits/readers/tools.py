"""What the readers of harnesses and trackers share."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from truedigits.config.source import STEP, Request
from truedigits.errors import count, listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.readers import fields
from truedigits.readers.opening import Head, Opener
from truedigits.readers.patterns import Pattern, is_pattern
from truedigits.readers.sheet import (
    LINE,
    RawFile,
    ReaderOutput,
    Sheet,
    frame_of_columns,
    frame_of_records,
)
from truedigits.vocabulary import is_summary


class LoggedValue(NamedTuple):
    """One point of a training curve."""

    line: int
    field: str
    step: float
    value: object


class TrackedValue(NamedTuple):
    """One entry of a metric in a tracker's store."""

    step: float
    time: float
    value: float
    dataset: tuple[str, ...] = ()
    """The name and the digest, if it was logged for one."""


class TrackedRun(NamedTuple):
    """A run in a tracker's store."""

    about: dict[str, str]
    """Its ids, state, parameters and tags."""
    metrics: Collection[str]
    curve: Callable[[str], list[TrackedValue]]
    """Reads one of `metrics`."""


def file_name(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".gz")


def header_rows(head: Head, *words: str) -> list[set[str]]:
    """The cells of each top row that has one of the words, however a spreadsheet saved it."""
    lines = (line for line in head.text.split("\n", 10)[:10] if any(w in line for w in words))
    return [{cell.strip('" \r') for cell in re.split("[,;\t]", line)} for line in lines]


def mapping(value: object) -> dict[str, Any]:
    """A section of a parsed file, or an empty one where the file has something else."""
    return value if isinstance(value, dict) else {}


def entries(value: object) -> list[dict[str, Any]]:
    """The sections in a parsed list, or none where the file has something else."""
    return [mapping(each) for each in value] if isinstance(value, list) else []


def scalars(section: object, prefix: str = "") -> dict[str, object]:
    """A section's plain values, as fields."""
    plain = str | int | float
    return {f"{prefix}{k}": v for k, v in mapping(section).items() if isinstance(v, plain)}


def number(value: object) -> float | None:
    """A parsed number as a float."""
    return float(value) if isinstance(value, int | float) and not abs(value) > 1e308 else None


def text_or_number(text: str | None) -> float | str | None:
    """A finite number that a tool wrote as text, or else the text."""
    try:
        return value if math.isfinite(value := float(text or "")) else text
    except ValueError:
        return text


def parse_number(text: object, what: str, path: str, line: int) -> float:
    try:
        return float(str(text))
    except ValueError:
        message = f"{what} is `{str(text)[:40]}`, which is not a number."
        raise refusal(message, "Write or copy the file again.", file=path, line=line) from None


def cells(table: Sheet, field: str) -> list[Any]:
    """A column of a delimited file, without leading spaces. None where a row ends early."""
    texts = table.column(field).to_numpy(object)
    return [cell.lstrip(" ") if isinstance(cell, str) else None for cell in texts]


def rows(table: Sheet) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line and record of a delimited file."""
    columns = [cells(table, field) for field in table.fields]
    for line, *row in zip(table.frame[LINE].tolist(), *columns, strict=True):
        yield line, dict(zip(table.fields, row, strict=True))


def read_settings(path: str, opener: Opener) -> dict[str, Any]:
    """A YAML mapping, with every scalar as text."""
    from truedigits.readers.yaml_files import yaml_records

    return next((mapping(record) for _, record in yaml_records(path, opener)), {})


def used(request: Request, names: Collection[str], task: str | None = None) -> list[str]:
    """Those of a file's fields that some table may read. With no tables, all of them."""
    if not request.column_uses:
        return list(names)
    source = request.source
    specs = [source.columns.get(name, name) for name in request.fields(task)]
    if any(re.search(r"[{*]", spec) for spec in specs):
        return list(names)
    return list(dict.fromkeys(field for spec in specs for field in fields.candidates(spec, names)))


def shown_as(request: Request, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each of a file's fields that a table shows as it is, with the metric's name."""
    for metric in dict.fromkeys(use.name for use in request.column_uses if use.role == "metric"):
        spec = request.source.columns.get(metric, metric)
        fitting = filter(Pattern(spec, fields.NEST).matches, names) if is_pattern(spec) else ()
        yield from ((name, metric) for name in fields.candidates(spec, names) or fitting)


def curve(
    file: RawFile,
    request: Request,
    values: Iterable[LoggedValue],
    about: Mapping[str, object] | None = None,
    defaults: Mapping[str, str] | None = None,
) -> Iterator[ReaderOutput]:
    """One run's log as a record a step, from its values in the order of writing.

    A run that goes back to an earlier step was restarted there, so what it had logged from that
    step on no longer holds. TensorBoard reads it the same way.
    """
    series: dict[str, list[tuple[float, object, int]]] = {}
    redone: dict[str, float] = {}
    for line, name, step, value in values:
        logged = series.setdefault(name, [])
        while logged and logged[-1][0] >= step:
            if logged.pop()[:2] != (step, value):
                redone.setdefault(name, step)
        logged.append((step, value, line))
    records: dict[float, dict[str, object]] = {}
    lines: dict[float, int] = {}
    for name, logged in series.items():
        for step, value, line in logged:
            records.setdefault(step, {**(about or {}), STEP: step}).setdefault(name, value)
            lines[step] = line
    if names := used(request, redone):
        yield logged_again(file.path, names, redone[names[0]])
    if steps := sorted(records):
        frame = frame_of_records(file, [records[s] for s in steps], [lines[s] for s in steps])
        yield Sheet(file, frame, defaults or {})


def logged_again(log: str, names: Iterable[str], step: float) -> BuildWarning:
    return BuildWarning(
        "logged-again",
        f"{log} logs {listing(names)} anew from step {step:.15g}, as after a restart. The later "
        "values are used. If these are two runs, separate their logs.",
    )


def asks_by(request: Request, field: str) -> bool:
    """Whether the source's `where` itself says which values of this field to keep."""
    return any(fields.candidates(name, [field]) for name in request.source.where)


def unfinished(runs: Sequence[tuple[str, str]], field: str, good: str) -> Iterator[BuildWarning]:
    """The warning for runs, given by name and state, that are not read as results."""
    if runs:
        states = sorted({state for _, state in runs})
        left_out = f"{count(len(runs), 'run')} that did not finish ({', '.join(states).lower()})"
        yield BuildWarning(
            "failed-runs",
            f"Left out {left_out}: {listing(sorted(name for name, _ in runs))}. "
            f"To read such runs, set `where: {{{field}: [{', '.join([good, *states])}]}}`.",
            note=f"Left out: {left_out}.",
        )


def finished_rows(
    table: Sheet,
    runs: Iterable[tuple[int, dict[str, Any]]],
    request: Request,
    status: str,
    good: str,
    name: str,
) -> Iterator[ReaderOutput]:
    """A tracker's table of runs, without those whose field `status` is not `good`.

    The field `name` is the default for `system`.
    """
    kept, failed, defaults = {}, [], {"system": name}
    for line, record in runs:
        state, called = (fields.as_text(record.get(field)) for field in (status, name))
        if not state and status in record and called and is_summary(called):
            message = (
                f"Left out `{called}` in {table.file.path}, which has no {status} and is no run."
            )
            yield BuildWarning("summary-rows", message)
        elif not state or state.casefold() == good.casefold() or asks_by(request, status):
            kept[line] = record
        elif fields.keeps(request, table.file, record, defaults):
            failed.append((called or f"line {line}", state))
    yield from unfinished(failed, status, good)
    columns = {field: [record[field] for record in kept.values()] for field in table.fields}
    frame = frame_of_columns(table.file, columns, list(kept))
    yield Sheet(table.file, frame, defaults, repeated=table.repeated)
