"""The number of test items, where files of totals state it."""

from __future__ import annotations

import re

from truedigits.init.binding import SOURCE, Binding
from truedigits.init.evidence import Evidence, plain
from truedigits.init.words import in_settings, split_of
from truedigits.vocabulary import words

_SIZE = re.compile(
    r"(.*_)?avg_support|(n|num|total)(_(items|examples|samples|questions|instances))?"
    r"|size|items|examples|samples"
)
_SMALLEST = 20


def declare_sizes(binding: Binding, data: Evidence, score: str, split: str | None) -> None:
    if not binding.is_free("item") or data.format in ("lm-eval", "hf-trainer"):
        return
    for key, rows in data.groups(binding.columns("task")).items():
        task = data.take(rows)
        for field in task.fields:
            if size := _size(task, field, score, split):
                path = ("tasks", str(key[0]), "n_items") if key else (*SOURCE, "n_items")
                binding.draft.put(path, size, f"from `{plain(field)}`")
                break


def _size(task: Evidence, field: str, score: str, split: str | None) -> int | None:
    name = plain(field)
    rest = "_".join(word for word in words(name) if not split_of(word))
    if in_settings(name) or not _SIZE.fullmatch(rest) or len(task.values(field)) != 1:
        return None
    size = next(iter(task.present(field)), 0)
    if size < _SMALLEST or size % 1 or split_of(name) not in (None, split or "test"):
        return None
    # A bare `n` may count seeds or training data, unless every score is a whole number of items.
    scale = 100 if max(task.present(score)) > 1 else 1
    counts = [value / scale * size for value in task.present(score)]
    whole = all(abs(each - round(each)) < 0.01 for each in counts)
    return int(size) if split_of(name) or (whole and size % 100) else None
