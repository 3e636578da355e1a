"""Warnings about what a table's intervals cannot show. Each is given once a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import listing
from truedigits.inference.contest import Contest
from truedigits.inference.finished import summary_warnings
from truedigits.inference.observations import Average, Observations
from truedigits.inference.own_items import (
    distinct_item_sets,
    item_ids_of,
    on_shared_items,
    overlap_in_part,
)
from truedigits.inference.pair import Pair
from truedigits.inference.power import underpowered
from truedigits.model.findings import BuildWarning, Comparison
from truedigits.model.keys import Key
from truedigits.model.likeness import grouped
from truedigits.model.variance import CLUSTERS, SEEDS
from truedigits.scores.scores import common_items
from truedigits.stats.arrays import Floats
from truedigits.stats.spread import Spread, is_constant

_FEW_CLUSTER_DF = 5


def interval_warnings(
    contests: Sequence[Contest], comparisons: Sequence[Comparison], study: Study
) -> list[BuildWarning]:
    every, contests = contests, [c for c in contests if not study.metric(c.metric).exact]
    cells = [s for c in contests for s in c.cells.values() if not isinstance(s, Average)]
    measured = [cell for cell in cells if not cell.is_bare_mean]
    return [
        *undeclared_direction((contest.metric for contest in contests), study),
        *summary_warnings(cells),
        *_unused_n(measured, study),
        *_about_cells(measured),
        *_one_cluster(contests),
        *_about_pairs(contests),
        *_constant_differences(contests, comparisons),
        *underpowered(comparisons, study.rules.power),
        *design_warnings(every),
    ]


def design_warnings(contests: Sequence[Contest]) -> list[BuildWarning]:
    """What computed metrics and chosen methods have to say. Ask once the contests are analysed."""
    found = (each for c in contests for each in c.design.warnings(list(c.cells.values())))
    return list(dict.fromkeys(found))


def undeclared_direction(metrics: Iterable[str], study: Study) -> Iterator[BuildWarning]:
    for name in dict.fromkeys(metrics):
        if name not in study.metrics:
            yield BuildWarning(
                "direction",
                f"`{name}` is not declared, so higher is taken to be better. "
                f"State it under `metrics`: `{name}: {{higher_is_better: true}}`.",
            )


def _unused_n(cells: Sequence[Observations], study: Study) -> Iterator[BuildWarning]:
    """Whoever declares N expects it to count, but only a proportion's noise follows from it."""
    sampled = (c for c in cells if not (c.fixed_test_set or c.replication.test_share))
    ignored = [cell for cell in sampled if cell.n_items and not cell.spread.items]
    for name in dict.fromkeys(cell.metric for cell in ignored if 0 <= cell.value <= 1):
        if study.metric(name).type is None and not study.metric(name).compute:
            yield BuildWarning(
                "unused-n",
                f"`n_items` does not count for `{name}`, so its intervals hold for this test set "
                "only. If it is a share of items, such as accuracy, give it `type: proportion`; "
                "if not, `type: continuous`.",
            )


def _about_cells(cells: Sequence[Observations]) -> Iterator[BuildWarning]:
    def those(
        test: Callable[[Observations], object],
        name: Callable[[Observations], str] = lambda cell: cell.place,
    ) -> str:
        return listing(dict.fromkeys(name(cell) for cell in cells if test(cell)))

    def lacks_n(cell: Observations) -> bool:
        return cell.bounded and not cell.fixed_test_set and cell.spread.items is None

    def is_lone(cell: Observations) -> bool:
        return cell.n_runs == 1 and (cell.borrows or not cell.deterministic)

    def system(cell: Observations) -> str:
        return cell.system or cell.place

    runs = next((cell.replicate for cell in cells if cell.n_runs > 1), SEEDS).plural
    if names := those(lacks_n, _contest_name):
        yield BuildWarning(
            "no-n",
            f"The number of test items is unknown for {names}, so the intervals hold for this "
            "test set only. Declare `n_items` on the task or the source, or give per-item scores.",
        )
    if names := those(lambda cell: is_lone(cell) and cell.borrows, system):
        yield BuildWarning(
            "borrowed-run",
            f"There is one run of {names}, which is taken to vary over {runs} as much as the "
            "system that it is compared with, if that has several. Add runs or, if it has no such "
            "noise, declare it under `systems` with `deterministic: true`.",
        )
    if names := those(lambda cell: is_lone(cell) and not cell.borrows, system):
        yield BuildWarning(
            "one-run",
            f"There is one run of {names}, so variation between training seeds cannot be seen. "
            "Any interval or verdict is about that run, not about the method that made it.",
        )
    if names := those(lambda cell: cell.n_runs == 2 and _runs_dominate(cell)):
        yield BuildWarning(
            "two-seeds",
            f"There are two {runs} of {names}, which makes intervals very wide. "
            "A third typically more than halves them.",
        )
    if names := those(_has_few_clusters, _contest_name):
        yield BuildWarning(
            "few-clusters",
            f"The clusters of {names} are so few or so unequal that they give under "
            f"{_FEW_CLUSTER_DF} degrees of freedom. The intervals are wide and only approximate.",
        )
    skewed = (cell for cell in cells if _is_skewed(cell.runs) and _runs_dominate(cell))
    for remedy, own in grouped(skewed, _remedy_for_skew).items():
        yield BuildWarning(
            "skewed-seeds",
            f"The runs of {listing(dict.fromkeys(cell.place for cell in own))} are strongly "
            f"skewed, or some failed. The interval then covers less often than it says. {remedy}",
        )
    if names := those(_has_skewed_items):
        yield BuildWarning(
            "skewed-items",
            f"A few extreme items or clusters dominate the mean of {names}. The interval then "
            "covers less often than it says. Check them, or use more.",
        )


def _remedy_for_skew(cell: Observations) -> str:
    runs = cell.replicate.plural
    if cell.replication.test_share:
        return (
            f"Look at the {runs} that stand out, and report any failures; do not drop them. "
            f"More {runs} of the same data add little."
        )
    return f"Add {runs} and report the failures; do not drop them."


def _one_cluster(contests: Sequence[Contest]) -> Iterator[BuildWarning]:
    def has_one(contest: Contest, cell: Observations) -> bool:
        if cell.grid is None or cell.clusters is not None:
            return False
        rows = contest.design.scores.rows(cell.key.levels)
        return rows[CLUSTERS.key].nunique(dropna=False) == 1 and rows[CLUSTERS.key].count() > 0

    names = [c.name for c in contests if any(has_one(c, s) for s in c.cells.values())]
    if names:
        yield BuildWarning(
            "one-cluster",
            f"All items of {listing(dict.fromkeys(names))} are in one cluster, so they count as "
            "independent, and the intervals hold for that cluster only.",
            "Where all items share one cluster, the interval holds for that cluster only.",
        )


def _about_pairs(contests: Sequence[Contest]) -> Iterator[BuildWarning]:
    def where(test: Callable[[Contest], bool]) -> str:
        return listing(dict.fromkeys(c.name for c in contests if test(c)))

    if names := where(_shares_some_items):
        yield BuildWarning(
            "shared-items",
            f"The systems lost different items on {names}. Each cell is the mean of its own items, "
            "and each difference and test uses the items that both systems have. If the hard "
            "items are the ones that failed, a cell is too good.",
            "Two systems are compared on the items that both have, so their difference can differ "
            "from that of their cells.",
        )
    if names := where(_has_disjoint_items):
        yield BuildWarning(
            "independent-items",
            f"Some systems differ in their item ids for {names}, so they are compared as "
            "independent samples. If they ran on the same items, give those the same ids.",
            "Systems with different items are compared as independent samples.",
        )
    if names := where(_has_unpaired_runs):
        cells = next(filter(_has_unpaired_runs, contests)).cells.values()
        how = max(cells, key=lambda cell: cell.n_runs).replication
        run = how.unit
        why = "Splits are paired" if how.test_share else "`paired_seeds` is set"
        rest = ", once failed runs are left out" * any(cell.n_failed for cell in cells)
        yield BuildWarning(
            "unpaired-seeds",
            f"{why}, but the systems' {run.key} ids differ for {names}{rest}. "
            "Such systems are compared as independent, on all of their runs.",
            f"Systems whose {run.plural} differ are compared as independent.",
        )


def _constant_differences(
    contests: Sequence[Contest], comparisons: Sequence[Comparison]
) -> Iterator[BuildWarning]:
    """Each side has an interval, so nothing else would say why their difference has none."""
    cells = {cell.key: cell for contest in contests for cell in contest.cells.values()}
    pairs = []
    bare = (each for each in comparisons if each.estimate.ci is None)
    for key in (each.key for each in bare if "withheld" not in each.estimate.assumes):
        a, b = (
            cells.get(Key(compared=side, setting=key.setting, metric=key.metric))
            for side in (key.compared, key.against)
        )
        varies = a and b and a.spread.variance and b.spread.variance
        if a and b and varies and not Pair(*on_shared_items(a, b)).spread.variance:
            pairs.append(f"{key.system}` and `{key.baseline}")
    if pairs:
        yield BuildWarning(
            "constant-difference",
            f"The scores of {listing(dict.fromkeys(pairs))} differ by exactly the same amount in "
            "every paired run or item, which leaves no interval and no verdict. Check that one "
            "is not a copy of the other, or add runs.",
            "A difference that is the same in every paired run or item has no interval.",
        )


def _has_disjoint_items(contest: Contest) -> bool:
    per_item = [cell for cell in contest.cells.values() if cell.ids.items is not None]
    sets = distinct_item_sets(cell.ids for cell in per_item)
    return any(common_items(*pair) is None for pair in combinations(sets, 2))


def _shares_some_items(contest: Contest) -> bool:
    cells = contest.cells.values()
    return any(cell.own_items for cell in cells) and overlap_in_part(map(item_ids_of, cells))


def _has_unpaired_runs(contest: Contest) -> bool:
    cells = [cell for cell in contest.cells.values() if not isinstance(cell, Average)]
    return len({cell.ids.runs for cell in cells if cell.ids.paired}) > 1


def _contest_name(cell: Observations) -> str:
    return cell.task or cell.metric


def _has_few_clusters(cell: Observations) -> bool:
    noise = cell.spread.items
    return cell.clusters is not None and noise is not None and noise.df < _FEW_CLUSTER_DF - 1e-9


def _has_skewed_items(cell: Observations) -> bool:
    """Wilson's form allows for the skew of independent bounded scores, but for no other."""
    if cell.clusters is not None:
        sums = np.bincount(cell.clusters, weights=cell.by_item - cell.value)
        return _is_skewed(sums.astype(float))
    wilson_form = cell.bounded or (cell.linearized and math.isfinite(cell.within[1]))
    return cell.grid is not None and not wilson_form and _is_skewed(cell.by_item)


def _runs_dominate(cell: Observations) -> bool:
    """Whether the runs make most of the interval's width."""
    spread, alpha = cell.spread, 0.05
    if not spread.run_variance:
        return False
    return 2 * Spread(spread.runs).half_width(alpha) ** 2 > spread.half_width(alpha) ** 2


def _is_skewed(values: Floats) -> bool:
    """Clearly more than chance, and too much for this n by Cochran's rule (n > 25 skew²)."""
    n = len(values)
    if n < 5 or is_constant(values):
        return False
    scaled = (values - values.mean()) / values.std()
    skew = float((scaled * scaled * scaled).mean())
    by_chance = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return abs(skew) > 2.4 * by_chance and n < 25 * skew * skew
