"""Build `Scores` for a test, without files or validation."""

import numpy as np
import pandas as pd

from truedigits.config.source import Roles
from truedigits.scores.categoricals import categorical
from truedigits.scores.scores import ColumnInfo, Scores
from truedigits.scores.tidy import FILE, LINE, NUMBER, TEXT, cell_rows, has_value


def from_rows(rows, warnings=(), roles=None, **info):
    """From dicts of keys and columns. A column of strings is text; `info` is `ColumnInfo`'s.

    from_rows([{"system": "a", "seed": 0, "acc": 0.8}, ...], n_items=500)
    """
    rows, roles = list(rows), roles or Roles()

    def texts(name):
        return categorical(None if row.get(name) is None else str(row[name]) for row in rows)

    columns = {key: texts(key) for key in roles.keys}
    columns[FILE] = categorical(["raw.csv"] * len(rows))
    columns[LINE] = np.arange(len(rows), dtype=np.int32) + 2
    names = dict.fromkeys(name for row in rows for name in row if name not in roles.keys)
    for name in names:
        if any(isinstance(row.get(name), str) for row in rows):
            columns[TEXT + name] = texts(name)
        else:
            columns[NUMBER + name] = np.array([row.get(name) for row in rows], float)
    frame = pd.DataFrame(columns).sort_values(
        list(roles.identity), na_position="first", ignore_index=True
    )
    has = {name: has_value(frame, name) for name in sorted(names)}
    cells = cell_rows(frame, roles.factors)
    held = [(cell, name) for cell, own in cells.items() for name in has if has[name][own].any()]
    return Scores(frame, dict.fromkeys(held, ColumnInfo(**info)), tuple(warnings), roles)


def from_arrays(arrays, column="acc", clusters=None, **info):
    """From `{system: array}` or `{(system, task): array}`.

    An array is per-seed totals (1-D), seeds × items (2-D) or seeds × items × samples (3-D).
    `clusters` gives each item's cluster.
    """
    rows = []
    for place, array in arrays.items():
        system, task = place if isinstance(place, tuple) else (place, None)
        for index, value in np.ndenumerate(np.asarray(array, float)):
            ids = dict(zip(("seed", "item", "sample"), index, strict=False))
            cluster = None if clusters is None else clusters[ids["item"]]
            rows.append({"system": system, "task": task, "cluster": cluster, column: value, **ids})
    return from_rows(rows, **info)
