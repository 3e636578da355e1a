"""The output of `trec_eval`: lines of measure, query and value, where `all` is the summary."""

from __future__ import annotations

import re
from collections.abc import Iterator

from truedigits.config.source import Request
from truedigits.errors import count, refusal
from truedigits.readers import tools
from truedigits.readers.opening import Head, Opener, check_line_length
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet, file_by_file, frame_of_records

_FIRST_LINE = re.compile(
    r"(runid|num_ret|num_q|map|ndcg|recip_rank|P_|recall_|Rprec|bpref)\w* +\t\S+\t\S+\s"
)
_TEXT = ("runid", "relstring")
# Both a query's value and the summary are printed to four decimals.
_ROUNDING = 1.01e-4

_Queries = dict[str, dict[str, object]]


def recognises(path: str, head: Head) -> bool:
    return bool(_FIRST_LINE.match(head.text))


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    queries, lines = _parse(file.path, opener)
    summary = queries.pop("all", {})
    run = {"runid": summary["runid"]} if "runid" in summary else {}
    defaults = {"system": "runid"} if run else {}
    if not queries:
        size = "num_q" if "num_q" in summary else None
        yield Sheet(file, frame_of_records(file, [summary], [lines["all"]]), defaults, n_items=size)
        return
    records = [record | run | {"query": query} for query, record in queries.items()]
    frame = frame_of_records(file, records, [lines[query] for query in queries])
    sheet = Sheet(file, frame, defaults | {"item": "query"})
    for measure in tools.used(request, [name for name in summary if name in sheet.fields]):
        if request.column_uses:
            _check(measure, sheet.column(measure).tolist(), summary[measure], file.path)
    yield sheet


def _parse(path: str, opener: Opener) -> tuple[_Queries, dict[str, int]]:
    text = opener.text(path)
    check_line_length(text, path)
    queries: _Queries = {}
    lines: dict[str, int] = {}
    for line, row in enumerate(text.split("\n"), 1):
        if not (parts := row.split()):
            continue
        if len(parts) != 3:
            message = "this line is not a measure, a query and a value."
            remedy = "Save the output of `trec_eval -q qrels run` again."
            raise refusal(message, remedy, file=path, line=line)
        measure, query, value = parts
        record = queries.setdefault(query, {})
        if measure in record:
            message = f"`{measure}` of query `{query}` is here a second time."
            raise refusal(message, "Give each run a file of its own.", file=path, line=line)
        lines.setdefault(query, line)
        if measure in _TEXT:
            record[measure] = value
        elif query == "all" or not measure.startswith("gm_"):  # Per query, these are logarithms.
            record[measure] = tools.parse_number(value, f"`{measure}`", path, line)
    if not queries:
        raise refusal("this file is empty.", "Remove it.", file=path)
    return queries, lines


def _check(measure: str, column: list[object], stated: object, path: str) -> None:
    values = [value for value in column if isinstance(value, float)]
    if not values or not isinstance(stated, float) or measure.startswith("num_"):
        return
    if abs((mean := sum(values) / len(values)) - stated) > _ROUNDING:
        raise refusal(
            f"`{measure}` averages {mean:.4f} over the {count(len(values), 'query', 'queries')} "
            f"listed, but its `all` line says {stated:.4f}.",
            "With `-c`, queries that retrieved nothing count in `all` but may have no line. "
            "Add a line with 0 for each of them.",
            file=path,
        )
