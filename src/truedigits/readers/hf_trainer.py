"""The Hugging Face Trainer's final results (`all_results.json`) and log (`trainer_state.json`)."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from truedigits.config.source import STEP, Request
from truedigits.errors import refusal
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK
from truedigits.model.shares import fits_count
from truedigits.readers import fields, tools
from truedigits.readers.json_files import read_json
from truedigits.readers.opening import Head, Opener
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet, file_by_file, frame_of_records

_SPLIT = "(?:eval|test|predict|train)"
_NAME = re.compile(rf"(all|{_SPLIT})_results\.json")
_OWN_KEY = re.compile(rf'"{_SPLIT}_(runtime|samples)"')
_NESTED = re.compile(r":\s*[\[{]")
_SIZE = re.compile(rf"({_SPLIT}(?:_.+)?)_samples(?!_per_second)(.*)")
_TIMED_APART = re.compile(rf"({_SPLIT}_.+)_runtime")


def recognises(path: str, head: Head) -> bool:
    name, text = tools.file_name(path), head.text
    if _NAME.fullmatch(name):
        return text.startswith("{") and bool(_OWN_KEY.search(text)) and not _NESTED.search(text)
    return name.endswith(".json") and '"log_history"' in text and '"global_step"' in text


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    content = read_json(file.path, opener)
    if not isinstance(content, dict):
        raise refusal("the Trainer did not write this file.", "Set `format: json`.", file=file.path)
    if "log_history" in content:
        yield from tools.curve(file, request, _history(content["log_history"], file.path))
    else:
        yield from _totals(file, request, tools.scalars(content))


def _history(history: Any, path: str) -> Iterator[tools.LoggedValue]:
    for entry in history if isinstance(history, list) else [history]:
        logged = tools.scalars(entry)
        step = tools.number(logged.pop(STEP, None))
        if step is None:
            message = "an entry of `log_history` has no `step`."
            raise refusal(message, "Write or copy the file again.", file=path)
        yield from (tools.LoggedValue(0, name, step, value) for name, value in logged.items())


def _totals(file: RawFile, request: Request, record: dict[str, object]) -> Iterator[ReaderOutput]:
    """A sheet for each set that has a size: `eval_samples` is the N of `eval_accuracy`."""
    rest = {name: record[name] for name in tools.used(request, record)}
    about = {name: value for name, value in record.items() if name not in rest}
    sizes = [size for name in about if (size := _SIZE.fullmatch(name))]
    # The longest first, so that `eval_accuracy_mm` goes with `eval_samples_mm`.
    sizes.sort(key=lambda size: -len(size[1] + size[2]))
    set_of = {
        name: next((s for s in sizes if name.startswith(f"{s[1]}_") and name.endswith(s[2])), None)
        for name in record
    }
    # Of several evaluation sets, each has a name. `eval_samples` is then the size of none.
    for named in filter(None, map(_TIMED_APART.fullmatch, record)):
        inside = (name for name in record if name.startswith(f"{named[1]}_"))
        set_of |= {name: None for name in inside if (s := set_of[name]) and s[1] != named[1]}
    # A formula over two sets needs its fields in one sheet, and has the N of neither.
    for inputs in _fields_by_use(request, record):
        set_of |= dict.fromkeys(inputs if len({set_of[name] for name in inputs}) > 1 else ())
    for size in sizes:
        names = [name for name in rest if set_of[name] is size]
        doubts = {name: why for name in names if (why := _not_over(size, name, record))}
        yield from _without_n(file, request, f"`{size[0]}` ({_shown(record[size[0]])})", doubts)
        if own := {name: rest.pop(name) for name in names if name not in doubts}:
            yield Sheet(file, frame_of_records(file, [about | own], [0]), n_items=size[0])
    if rest or len(about) == len(record):
        yield Sheet(file, frame_of_records(file, [about | rest], [0]))


def _fields_by_use(request: Request, record: dict[str, object]) -> Iterator[set[str]]:
    for use in request.column_uses:
        theirs = (request.source.columns.get(f, f) for f in request.study.fields_of(use.name))
        yield {field for name in theirs for field in fields.candidates(name, record)}


def _not_over(size: re.Match[str], name: str, record: dict[str, object]) -> str | None:
    """Why a set's size is not the N of one of its scores."""
    of_language_model = "accuracy" in name and any(key.endswith("perplexity") for key in record)
    if "token" in name or of_language_model:
        return "counts blocks of text, while the score is over tokens"
    exact = (tools.number(record.get(f"{size[1]}_{key}")) for key in ("exact_match", "exact"))
    share, n = next(filter(None, exact), None), tools.number(record[size[0]]) or 0
    if share and 1 <= n < math.inf and not fits_count(share, 100 if share > 1 else 1, int(n)):
        return "counts windows of text, since the exact match is no whole number out of that many"
    return None


def _shown(size: object) -> str:
    return f"{size:,}" if isinstance(size, int) else str(size)


def _without_n(
    file: RawFile, request: Request, size: str, doubts: dict[str, str]
) -> Iterator[BuildWarning]:
    task = fields.fixed_keys(request, file).get(TASK)
    for name, metric in tools.shown_as(request, doubts):
        is_share = request.study.metric(metric).type == "proportion"
        if is_share and not request.declared_size(metric, task):
            yield BuildWarning(
                "not-a-count",
                f"The Trainer's {size} {doubts[name]}. So it is not used as the N of `{name}`. "
                f"Give the number of test cases as `n_items` on source `{request.name}`.",
                metric=metric,
            )
