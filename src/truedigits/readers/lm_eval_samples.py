"""lm-evaluation-harness's `--log_samples` file: a record for each document and filter."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from truedigits.errors import refusal
from truedigits.readers.json_files import json_records
from truedigits.readers.lm_eval_totals import NO_FILTER, Total
from truedigits.readers.tools import file_name, mapping, number, scalars

_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl?")
_HASHES = ("doc_hash", "target_hash")
_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_METRICS |= {"metrics", "prompt_hash", *_HASHES}
# Per document these hold a log-likelihood, whose mean is not the metric.
_NOT_AVERAGED = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")


@dataclass(frozen=True)
class Document:
    line: int
    id: str
    hash: tuple[str, ...]
    scores: dict[str, float | None]
    """None where the value is no single number, as for BLEU."""
    content: dict[str, object]


def name_parts(path: str) -> tuple[str | None, str | None]:
    """The task and the time stamp, where the file has kept its name."""
    found = _NAME.fullmatch(file_name(path))
    return (found[1], found[2]) if found else (None, None)


def read_samples(
    path: str, root: Path, total: Total | None, *, content: bool
) -> dict[str, list[Document]]:
    """The documents by filter. `content` keeps their own fields, as `doc.subject`."""
    found: dict[str, list[Document]] = {}
    seen: Counter[str] = Counter()
    # Old files name no filter, and go through the documents once for each, in the totals' order.
    unnamed = list(total.values) if total and total.values else [NO_FILTER]
    for line, entry in json_records(path, root):
        record = mapping(entry)
        if not isinstance(record.get("doc_id"), int | str):
            remedy = "Narrow `files`, or copy the file again."
            raise refusal("this record has no `doc_id`.", remedy, file=path, line=line)
        doc_id = str(record["doc_id"])
        if "filter" not in record and seen[doc_id] >= len(unnamed):
            raise refusal(
                f"document {doc_id} is here again, and the file does not name its filters.",
                "Put the run's results file beside it, with the same time stamp in its name.",
                file=path,
                line=line,
            )
        name = str(record["filter"]) if "filter" in record else unnamed[seen[doc_id]]
        seen[doc_id] += 1
        document = Document(
            line,
            doc_id,
            tuple(str(record[key]) for key in _HASHES if key in record),
            {key: number(value) for key, value in record.items() if key not in _NOT_METRICS},
            scalars(record.get("doc"), "doc.") if content else {},
        )
        found.setdefault(name, []).append(document)
    return found


def averaged_metrics(documents: list[Document], total: Total | None) -> list[str]:
    """The metrics that are a mean over documents. The others can only come from the totals."""
    names = dict.fromkeys(name for document in documents for name in document.scores)
    stated = total.averaged if total else {}
    return [
        name
        for name in names
        if stated.get(name, name not in _NOT_AVERAGED)
        and any(document.scores.get(name) is not None for document in documents)
    ]


def disagreement(
    documents: list[Document], total: Total, name: str, metrics: Collection[str]
) -> str | None:
    """How the samples differ from their totals under the filter `name`, if they do."""
    if total.n_items not in (None, len(documents)):
        return f"it has {len(documents):,} documents, not {total.n_items:,}"
    for metric in metrics:
        stated = total.values.get(name, {}).get(metric, math.nan)
        values = [value for d in documents if (value := d.scores.get(metric)) is not None]
        if abs((mean := sum(values) / len(values)) - stated) > 1e-6 * max(1, abs(stated)):
            return f"`{metric}` averages {mean:.6g}, not {stated:.6g}"
    return None
