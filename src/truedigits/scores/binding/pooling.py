"""Warnings about an unused field which shows that rows of different kinds are being pooled."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from truedigits.config.source import Request
from truedigits.model.findings import BuildWarning
from truedigits.readers.fields import folded
from truedigits.readers.keys import RUN, STEP
from truedigits.scores import cells
from truedigits.scores.binding.long_view import LongView
from truedigits.scores.coded import Coded, Mask, pack
from truedigits.scores.draft import Draft

_SETTING = re.compile(r"split|model|model_name|method|algorithm|dataset|benchmark")
_PROGRESS = re.compile(r"epoch|step|global_step|iteration|checkpoint")
_ID = re.compile(r"((task|question|problem|example|doc|instance|item|prompt|user)_?)?id")


def suspects(unused: tuple[str, ...], rows: str | None) -> tuple[str, ...]:
    """The unused fields that are worth a look."""
    own = {"seeds": [_PROGRESS], "items": [_ID], "aligned-items": [_ID]}
    kinds = [_SETTING, *own.get(rows or "", [])]
    return tuple(name for name in unused if any(kind.fullmatch(folded(name)) for kind in kinds))


def pooled(
    view: LongView, fields: tuple[str, ...], draft: Draft, keep: Mask, request: Request
) -> Iterator[BuildWarning]:
    source, on_source = request.source, f"source `{request.name}`"
    if source.rows == "seeds" and not source.select and STEP in view.plan.plain:
        fields = (*fields, view.plan.plain[STEP])
    for name in filter(view.sheet.columns.__contains__, fields):
        column = cells.to_coded(view.sheet.columns[name]).take(view.records)
        rows = keep & (column.codes >= 0)
        if _ID.fullmatch(folded(name)):
            if _distinct(draft, RUN, rows, column) < rows.sum():
                yield BuildWarning(
                    "pooled-rows",
                    f"In {on_source} each row counts as an item, but `{name}` repeats, so N may be "
                    f"too large. Map it with `columns: {{item: {name}}}`, and the repeats as "
                    "`sample`, or map it as `cluster`.",
                )
        elif _distinct(draft, RUN[:2], rows, column) > _distinct(draft, RUN[:2], rows):
            yield BuildWarning(
                "pooled-rows",
                f"In {on_source}, rows with different values of `{name}` are pooled into one "
                "score. If they should not be, choose one with `where` or `select`, or map the "
                "field as `system` or `task`.",
            )


def unlabelled(first: Coded, draft: Draft, keep: Mask) -> Iterator[BuildWarning]:
    """Under `rows: seeds`, a closing row without the label that all others have."""
    rows = np.flatnonzero(keep)
    blank = rows[first.codes[rows] < 0]
    if 0 < len(blank) < len(rows) / 2 and blank[-1] == rows[-1]:
        yield BuildWarning(
            "unlike-seeds",
            f"{draft.place(int(blank[-1]))} is read as a run, though it lacks the label that the "
            "others have. If it is their mean, label it `Mean` or remove it.",
        )


def _distinct(draft: Draft, keys: tuple[str, ...], rows: Mask, *more: Coded) -> int:
    columns = [draft.keys[key] for key in ("file", *keys) if key in draft.keys]
    return len(np.unique(pack([*columns, *more])[rows]))
