"""Telling rows and columns such as Mean and SD from the results that they sum up."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from truedigits.scores.cells import as_arrow
from truedigits.scores.coded import NONE, Coded, Mask, PackedNames

_WORD = (
    r"(mean|average|avg|ave|median|min|max|minimum|maximum|sum|total|grand total|overall|all"
    r"|summary|count|range|sd|se|sem|std|stdev|stddev|stderr|var|variance|σ|μ|(95 ?% ?)?ci(95)?"
    r"|(standard|std|st)\W*_?(dev|deviation|err|error)|25%|50%|75%"
    r"|mittelwert|durchschnitt|standardabweichung|summe|gesamt|moyenne|écart.type|media|promedio)"
)
_SUMMARY = re.compile(
    rf"\W*{_WORD}([\W_]+{_WORD})*(\s+(of|over|across)\s.*|\s*\(.*\))?\W*", re.IGNORECASE
)
# `sum`, `max` and `sd` are also the names of tasks and languages.
_OVER_TASKS = re.compile("mean|average|avg|overall|total|median|std|deviation", re.IGNORECASE)
# `acc_std` or `Mean of 5`, but not a run that a tracker named `mean-lake-12`.
_OVER_SEEDS = re.compile(
    r"(?!.*-\d+$)(.*[\W_])?(mean|average|avg|median|std|stdev|sd|sem|stderr)([\W_]|$)",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"[0-9]")
_FIRST, _OTHER = "first column", "other column"


def summary_rows(
    keys: Mapping[str, Coded],
    labels: Iterable[tuple[bool, Coded]],
    rows: str | None,
    spared: Mapping[str, Collection[str]],
) -> Iterator[tuple[Coded, Mask]]:
    """The rows to leave out, with the column that names them. A name in `spared` stays."""
    others = [(_FIRST if first else _OTHER, column) for first, column in labels]
    for key, column in [*keys.items(), *others]:
        if key == "cluster" or not len(column.codes):
            continue
        named = _named(column, key == "seed", spared.get(key, ()))
        if named is not None and (mask := _confirmed(key, column, named, keys, rows)).any():
            yield column, mask


@lru_cache(maxsize=2**14)
def is_summary(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name))


def _named(column: Coded, is_seed: bool, spared: Collection[str]) -> Mask | None:
    """The rows whose name is a summary's."""
    names = column.names
    tried: Iterable[int] = range(len(names))
    if isinstance(names, PackedNames):
        near = pc.match_substring_regex(as_arrow(names), f"^{_SUMMARY.pattern}$", ignore_case=True)
        tried = pc.indices_nonzero(near).to_pylist()
    hits = [i for i in tried if is_summary(names[i]) or (is_seed and _OVER_SEEDS.match(names[i]))]
    hits = [i for i in hits if names[i] not in spared]
    return np.isin(column.codes, hits) if hits else None


def _confirmed(
    key: str, column: Coded, named: Mask, keys: Mapping[str, Coded], rows: str | None
) -> Mask:
    """A seed is never called `mean`, but a baseline, a task, a word or a kind of pooling may be."""
    if key in ("seed", "sample"):
        return named
    if named.all():
        return ~named
    if key == "task":
        return named & column.flags([bool(_OVER_TASKS.search(name)) for name in column.names])
    if rows == "seeds" and key == _FIRST:
        return named
    rest = column.take(~named).used()
    if key in ("item", _OTHER) and rest and all(map(_DIGIT.search, rest)):
        return named
    if key == _OTHER:
        return np.zeros_like(named)
    unkeyed = np.zeros(len(named), bool)
    for other in keys.values():
        unkeyed |= other.codes == NONE
    trailing = np.logical_and.accumulate(named[::-1])[::-1]
    # Where only `rows` tells runs apart, a system `Mean` with one closing row is no system.
    once_each = trailing.sum() == len(column.take(trailing).used())
    closes_table = key == "item" or (rows and (key == _FIRST or once_each))
    return named & (unkeyed | (trailing & bool(closes_table)))
