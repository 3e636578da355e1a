"""Arrays as the `Scores` that reading files would give."""

import numpy as np

from truedigits.readers.keys import KEYS
from truedigits.scores.coded import Coded
from truedigits.scores.scores import Facts, Rows, Scores


class Numerals:
    """The names 0, 1, 2, ..., made only when they are asked for."""

    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return str(range(self.size)[index])


def scores_of(systems, clusters=None):
    """From `{system: {column: seeds × items}}`. A column that all seeds share may be one row."""
    names = list(next(iter(systems.values())))
    grids = np.array([np.broadcast_arrays(*own.values()) for own in systems.values()], float)
    shape = (len(systems), *grids.shape[2:])
    system, seed, item = np.indices(shape).reshape(3, -1)
    keys = {key: Coded.constant(None, len(item)) for key in (*KEYS, "file")}
    keys["system"] = Coded(tuple(systems), system)
    keys["seed"], keys["item"] = Coded(Numerals(shape[1]), seed), Coded(Numerals(shape[2]), item)
    if clusters is not None:
        keys["cluster"] = Coded(Numerals(clusters.max() + 1), clusters[item])
    numbers = {name: grids[:, i].ravel() for i, name in enumerate(names)}
    facts = {(system, None, name): Facts() for system in systems for name in names}
    return Scores(Rows(keys, numbers, {}, np.zeros(len(item), int)), facts)
