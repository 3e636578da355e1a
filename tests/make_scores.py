"""Build `Scores` for a test, without files, pandas or validation."""

import numpy as np

from truedigits.readers.keys import ID_KEYS, KEYS
from truedigits.scores.coded import Coded, pack
from truedigits.scores.scores import Facts, Rows, Scores, present


def from_rows(rows, warnings=(), **facts):
    """From dicts of keys and columns. A column of strings is text; `facts` are those of `Facts`.

    from_rows([{"system": "a", "seed": 0, "acc": 0.8}, ...], n_items=500)
    """
    rows = list(rows)

    def coded(name):
        return Coded.of(None if row.get(name) is None else str(row[name]) for row in rows)

    names = dict.fromkeys(name for row in rows for name in row if name not in KEYS)
    texts = {n: coded(n) for n in names if any(isinstance(row.get(n), str) for row in rows)}
    numbers = {n: np.array([row.get(n) for row in rows], float) for n in names if n not in texts}
    keys = {key: coded(key) for key in KEYS} | {"file": Coded.constant("raw.csv", len(rows))}
    table = Rows(keys, numbers, texts, np.arange(len(rows)) + 2)
    table = table.take(np.argsort(pack([keys[key] for key in ID_KEYS]), kind="stable"))
    blocks = list(zip(table.keys["system"].tolist(), table.keys["task"].tolist(), strict=True))
    places = {(*blocks[row], n) for n in names for row in np.flatnonzero(present(table, n))}
    return Scores(table, dict.fromkeys(sorted(places, key=str), Facts(**facts)), tuple(warnings))


def from_arrays(arrays, column="acc", clusters=None, **facts):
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
    return from_rows(rows, **facts)
