"""Which pairs of a large contest the default test can take all at once.

Those are the cells without per-item scores, where a pair needs only the spreads of its two sides.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from truedigits.inference.observations import Average, Observations
from truedigits.model.likeness import grouped
from truedigits.stats.all_pairs import means_p, pairs_of, shares_p
from truedigits.stats.arrays import Floats
from truedigits.stats.spread import Spread

MANY_SYSTEMS = 12
"""With fewer, it is as quick to test each pair by itself."""


def p_of_totals(cells: Sequence[Observations]) -> Floats:
    """Cells × cells, as `MeanTest.p` would give them. NaN where a pair must be tested by itself."""
    p = np.full((len(cells), len(cells)), np.nan)
    if len(cells) < MANY_SYSTEMS:
        return p
    simple = [i for i, cell in enumerate(cells) if _is_simple(cell)]
    for alike in grouped(simple, lambda i: _shape(cells[i])).values():
        if len(alike) >= MANY_SYSTEMS:
            a, b = np.take(alike, pairs_of(len(alike)))
            p[a, b] = p[b, a] = _p_of_alike([cells[i] for i in alike])
    return p


def _p_of_alike(cells: Sequence[Observations]) -> Floats:
    if cells[0].successes is not None:
        return shares_p(*np.array([(cell.successes, cell.n_items) for cell in cells], float).T)
    values = np.array([cell.value for cell in cells])
    spreads = [Spread(cell.spread.runs, cell.guarded_noise) for cell in cells]
    runs = np.array([cell.runs for cell in cells]) if _is_paired(cells[0]) else None
    return means_p(values, spreads, runs)


def _is_simple(cell: Observations) -> bool:
    if not _has_own_noise(cell) or len(cell.terms) > 1:
        return False
    if _is_paired(cell):
        return cell.has_independent_runs and len(cell.runs) > 1
    return cell.has_uncertainty or not (cell.spread.runs or cell.spread.items)


def _has_own_noise(cell: Observations) -> bool:
    """Whether it shares no item with a rival or among its parts, and borrows no variance."""
    if isinstance(cell, Average):
        return not cell.same_items and all(map(_has_own_noise, cell.parts))
    return cell.grid is None and not (cell.own_items or cell.borrows or cell.moderated)


def _is_paired(cell: Observations) -> bool:
    return all(leaf.ids.paired and len(leaf.ids.runs) > 1 for leaf, _ in cell.leaves)


def _shape(cell: Observations) -> Hashable:
    """Cells of one shape get one and the same test."""
    leaves = [leaf for leaf, _ in cell.leaves]
    return (
        cell.successes is None,
        _is_paired(cell) and tuple(leaf.ids.runs for leaf in leaves),
        tuple((leaf.has_uncertainty, leaf.spread.items is None) for leaf in leaves),
    )
