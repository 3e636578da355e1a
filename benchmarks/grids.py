"""Arrays as the `Scores` that reading files would give."""

from functools import cache

import numpy as np
import pandas as pd

from truedigits.config.source import Roles
from truedigits.model.keys import Levels
from truedigits.scores.scores import ColumnInfo, Scores
from truedigits.scores.tidy import FILE, LINE, NUMBER


@cache
def _numerals(size):
    """The categories 0, 1, 2, ..., which a simulation needs again in every round."""
    return pd.CategoricalDtype(pd.RangeIndex(size).astype(str))


def _numbered(codes):
    return pd.Categorical.from_codes(codes, dtype=_numerals(int(codes.max()) + 1))


def scores_of(systems, clusters=None):
    """From `{system: {column: seeds × items}}`. A column that all seeds share may be one row."""
    names = list(next(iter(systems.values())))
    grids = np.array([np.broadcast_arrays(*own.values()) for own in systems.values()], float)
    system, seed, item = np.indices((len(systems), *grids.shape[2:])).reshape(3, -1)
    columns = dict.fromkeys((*Roles().keys, FILE), _numbered(np.full(len(item), -1)))
    columns["system"] = pd.Categorical.from_codes(system, list(systems))
    columns["seed"], columns["item"] = _numbered(seed), _numbered(item)
    if clusters is not None:
        columns["cluster"] = _numbered(clusters[item])
    columns[LINE] = np.zeros(len(item), np.int32)
    columns |= {NUMBER + name: grids[:, i].ravel() for i, name in enumerate(names)}
    info = {(Levels.of(system=system), name): ColumnInfo() for system in systems for name in names}
    return Scores(pd.DataFrame(columns, copy=False), info)
