"""The Scores of a table that reads several sources."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from truedigits.model.keys import Levels
from truedigits.scores import old_join, old_scores
from truedigits.scores.coded import Coded
from truedigits.scores.frame import FILE, LINE, NUMBER, TEXT, ids
from truedigits.scores.scores import ColumnInfo, Scores


def join(parts: Sequence[Scores]) -> Scores:
    """All rows of all parts. A result that two of them hold is refused, as are uneven items."""
    return parts[0] if len(parts) == 1 else from_old(old_join.join([_to_old(p) for p in parts]))


def from_old(old: old_scores.Scores) -> Scores:
    def column(coded: Coded) -> pd.Categorical:
        return pd.Categorical.from_codes(coded.codes, pd.Index(list(coded.names), dtype=str))

    rows = old.table
    columns: dict[str, Any] = {key: column(coded) for key, coded in rows.keys.items()}
    columns[LINE] = rows.lines.astype(np.int32)
    columns |= {NUMBER + name: values for name, values in rows.numbers.items()}
    columns |= {TEXT + name: column(coded) for name, coded in rows.texts.items()}
    info = {
        (Levels.of(system=system, task=task), name): ColumnInfo(**vars(facts))
        for (system, task, name), facts in old.facts.items()
    }
    return Scores(pd.DataFrame(columns, copy=False), info, old.warnings)


def _to_old(new: Scores) -> old_scores.Scores:
    frame = new.frame

    def coded(name: str) -> Coded:
        return Coded(ids(frame, name).categories.tolist(), ids(frame, name).codes)

    rows = old_scores.Rows(
        {key: coded(key) for key in (*new.roles.keys, FILE)},
        {
            n.removeprefix(NUMBER): frame[n].to_numpy()
            for n in frame.columns
            if n.startswith(NUMBER)
        },
        {n.removeprefix(TEXT): coded(n) for n in frame.columns if n.startswith(TEXT)},
        frame[LINE].to_numpy(),
    )
    facts = {
        (cell["system"], cell.get("task"), name): old_scores.Facts(**vars(info))
        for (cell, name), info in new.info.items()
    }
    return old_scores.Scores(rows, facts, new.warnings)
