"""Means over runs and items, both of which are samples; the items may come in clusters."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from truedigits.model.estimate import Estimate
from truedigits.model.variance import CLUSTERS, ITEMS, SEEDS
from truedigits.stats.arrays import Floats, Ints, codes, numbers
from truedigits.stats.distributions import t_critical
from truedigits.stats.proportions import wilson_limits
from truedigits.stats.spread import (
    SHARE_DIFFERENCE,
    UNBOUNDED,
    ItemNoise,
    Spread,
    differences,
    is_constant,
    mean_term,
    summed,
    symmetric,
    wilson_form,
)

Correction = Literal["jackknife", "cr1", "cr2"]

_TOTALS_METHOD = "seeds-binomial"


def two_term(
    scores: ArrayLike,
    *,
    level: float = 0.95,
    bounded: bool = False,
    clusters: ArrayLike | None = None,
) -> Estimate:
    """The mean of a seeds × items matrix, with an interval for new seeds and new items.

    The variance is that of a two-way random-effects model, but the seed term and the item term
    each keep their own t quantile.

    Args:
        scores: A row for each seed and a column for each item.
        level: The confidence level.
        bounded: Whether scores lie in [0, 1]. The interval then has Wilson's form.
        clusters: A label for each item, where items come in clusters.

    Returns:
        An Estimate of the mean.

    Examples:
        >>> two_term([[7, 4, 9, 6, 5], [8, 4, 8, 7, 6], [6, 3, 9, 5, 5]]).ci
        (3.54..., 8.72...)
    """
    grid = _grid(scores, "scores", bounded)
    ids = None if clusters is None else cluster_codes(clusters, grid.shape[1])
    noise = item_noise(grid.mean(axis=0), residual_variance(grid, ids), ids)
    spread = Spread(mean_term(grid.mean(axis=1)), noise)
    if bounded:
        estimate = bounded_mean(grid, spread, ids, level=level, method="two-term")
    else:
        estimate = symmetric(float(grid.mean()), spread, level=level, method="two-term")
    return _with_sizes(estimate, len(grid), grid.shape[1], ids)


def two_term_difference(
    a: ArrayLike,
    b: ArrayLike,
    *,
    level: float = 0.95,
    bounded: bool = False,
    paired_seeds: bool = False,
    clusters: ArrayLike | None = None,
) -> Estimate:
    """The difference of two systems' means over seeds and the same items, as in `two_term`.

    Args:
        a: One system's scores: a row for each seed and a column for each item.
        b: The other's, with the items in the same order.
        level: The confidence level.
        bounded: Whether scores lie in [0, 1]. The interval then allows for outcomes so rare that no
            item shows them, and stays within [-1, 1].
        paired_seeds: Whether the rows of a and b are matched as well.
        clusters: A label for each item, where items come in clusters.

    Returns:
        An Estimate of mean(a) - mean(b), with its p against 0.

    Examples:
        >>> a = [[7, 4, 9, 6, 5], [8, 4, 8, 7, 6], [6, 3, 9, 5, 5]]
        >>> b = [[5, 4, 7, 3, 5], [6, 3, 7, 5, 4], [5, 3, 6, 4, 4]]
        >>> two_term_difference(a, b).ci
        (0.216..., 2.58...)
    """
    a, b = _grid(a, "a", bounded), _grid(b, "b", bounded)
    ids = None if clusters is None else cluster_codes(clusters, a.shape[1])
    grids = [differences(a, b)] if paired_seeds else [a, b]
    by_item = differences(a.mean(axis=0), b.mean(axis=0))
    noise = item_noise(by_item, sum(residual_variance(grid, ids) for grid in grids), ids)
    if bounded:
        noise = replace(noise, guard=2 / len(by_item) ** 2)
    runs = tuple(term for grid in grids for term in mean_term(grid.mean(axis=1)))
    estimate = symmetric(
        float(by_item.mean()),
        Spread(runs, noise),
        level=level,
        method="two-term",
        null=0,
        within=SHARE_DIFFERENCE if bounded else UNBOUNDED,
    )
    return _with_sizes(estimate, min(len(a), len(b)), len(by_item), ids)


def item_noise(by_item: Floats, residual: float, clusters: Ints | None) -> ItemNoise:
    """From each item's mean over the runs. It needs two items, or two clusters."""
    if count_units(len(by_item), clusters) < 2:
        raise ValueError("the variance over items needs at least two items and two clusters")
    if clusters is not None:
        return ItemNoise.of(_cluster_variance(by_item, clusters), cluster_df(clusters), residual)
    (term,) = mean_term(by_item)
    return ItemNoise.of(term.variance, term.df, residual)


def residual_variance(grid: Floats, clusters: Ints | None) -> float:
    """What the interaction of runs and items adds to the variance of the grand mean."""
    runs, items = grid.shape
    if runs < 2 or count_units(items, clusters) < 2 or (grid == grid[0]).all():
        return 0.0
    rest = grid - grid.mean(axis=0)
    if clusters is None:
        total = float(rest.var(axis=1, ddof=1).sum()) / items
    else:
        total = sum(_cluster_variance(row, clusters) for row in rest)
    return float(total / (runs * (runs - 1)))


def bounded_mean(
    grid: Floats, spread: Spread, clusters: Ints | None, *, level: float, method: str
) -> Estimate:
    """The mean of scores in [0, 1], with limits that stay in that range."""
    mean = float(grid.mean())
    # Right-or-wrong answers cannot be more precise than as many independent ones.
    most = grid.size if is_binary(grid) else math.inf
    if clusters is not None:  # A few clusters can agree by chance, so trust them no further.
        most = grid.shape[1]
    estimate = wilson_form(mean, spread, level=level, method=method, units=grid.shape[1], most=most)
    if clusters is None or 0 < mean < 1:
        return estimate
    critical = t_critical(level, cluster_df(clusters))
    return replace(estimate, ci=wilson_limits(mean, count_units(grid.shape[1], clusters), critical))


def is_binary(scores: Floats) -> bool:
    return bool(np.all((scores == 0) | (scores == 1)))


def count_units(items: int, clusters: Ints | None) -> int:
    """How many independent draws the test set holds."""
    return items if clusters is None else int(clusters.max()) + 1


def _grid(scores: ArrayLike, name: str, bounded: bool) -> Floats:
    grid = numbers(scores, name, ndim=2)
    if bounded and not 0 <= grid.min() <= grid.max() <= 1:
        raise ValueError(f"{name} must lie between 0 and 1, since they are bounded")
    return grid


def _with_sizes(estimate: Estimate, runs: int, items: int, clusters: Ints | None) -> Estimate:
    varies = (SEEDS.plural,) * (runs > 1) + ((ITEMS if clusters is None else CLUSTERS).plural,)
    groups = None if clusters is None else count_units(items, clusters)
    return replace(estimate, varies=varies, n_seeds=runs, n_items=items, n_clusters=groups)


def clustered_mean(
    y: ArrayLike,
    clusters: ArrayLike,
    *,
    level: float = 0.95,
    correction: Correction = "jackknife",
    null: float | None = None,
) -> Estimate:
    """The mean over items that come in clusters, with a cluster-robust t interval.

    Args:
        y: Each item's score. To compare two systems, pass the differences.
        clusters: Each item's cluster, as labels of any kind.
        level: The confidence level.
        correction: `jackknife` or `cr2`, with Bell and McCaffrey's (2002) degrees of freedom; or
            `cr1`, with one fewer than there are clusters.
        null: If given, the value that `p` is computed against.

    Returns:
        An Estimate of the mean. It has no interval if there is only one cluster.

    Examples:
        >>> clustered_mean([3, 4, 4, 6, 7, 9, 5, 5], list("aabbccdd")).ci
        (2.37..., 8.37...)
    """
    if correction not in get_args(Correction):
        raise ValueError(f"correction must be jackknife, cr1 or cr2, not {correction!r}")
    y = numbers(y, "y")
    ids = cluster_codes(clusters, len(y))
    count, method = int(ids.max()) + 1, f"cluster-{correction}"
    if count < 2:
        return Estimate(value=float(y.mean()), method=method, reason="there is only one cluster")
    df = count - 1 if correction == "cr1" else cluster_df(ids)
    spread = Spread(items=ItemNoise.of(_cluster_variance(y, ids, correction), df))
    estimate = symmetric(float(y.mean()), spread, level=level, method=method, null=null)
    return replace(estimate, varies=(CLUSTERS.plural,), n_items=len(y), n_clusters=count)


def cluster_codes(labels: ArrayLike, items: int) -> Ints:
    """One label an item, of any kind, as 0, 1, 2, ..."""
    if np.shape(labels) != (items,):
        raise ValueError(f"clusters needs one label for each of the {items} items")
    if any(label is None or label != label for label in np.asarray(labels, dtype=object)):
        raise ValueError("clusters holds a missing label")
    return codes(labels)


def cluster_df(clusters: Ints) -> float:
    """Bell and McCaffrey's degrees of freedom: G - 1 for equal clusters, fewer otherwise."""
    shares = np.bincount(clusters) / len(clusters)
    leverage = shares**2 / (1 - shares)
    return float(1 / ((shares**2).sum() + leverage.sum() ** 2 - (leverage**2).sum()))


def _cluster_variance(y: Floats, clusters: Ints, correction: Correction = "jackknife") -> float:
    """The variance of the mean of y, for two or more clusters that are coded 0, 1, 2, ..."""
    sizes = np.bincount(clusters)
    means = np.bincount(clusters, weights=y) / sizes
    if is_constant(means, float(np.abs(y).max())):
        return 0.0
    count, shares = len(sizes), sizes / len(y)
    squares = (shares * (means - y.mean())) ** 2
    if correction == "cr1":
        return float(squares.sum()) * count / (count - 1)
    if correction == "cr2":
        return float((squares / (1 - shares)).sum())
    return float((squares / (1 - shares) ** 2).sum()) * (count - 1) / count


def totals_mean(shares: ArrayLike, n: int, *, level: float = 0.95) -> Estimate:
    """The mean share over seeds: a t term for the seeds plus a binomial term for the items.

    Args:
        shares: Each seed's accuracy, from 0 to 1.
        n: The number of items behind each share.
        level: The confidence level.

    Returns:
        An Estimate of the mean, with limits of Wilson's form.

    Examples:
        >>> totals_mean([0.80, 0.82, 0.83], 500).ci
        (0.760..., 0.862...)
    """
    shares = numbers(shares, "shares")
    mean = float(shares.mean())
    spread = Spread(mean_term(shares), binomial_noise(mean, n))
    estimate = wilson_form(mean, spread, level=level, method=_TOTALS_METHOD, units=n)
    return replace(estimate, varies=(SEEDS.plural, ITEMS.plural), n_seeds=len(shares), n_items=n)


def totals_difference(
    a: ArrayLike, b: ArrayLike, n: int, *, level: float = 0.95, paired_seeds: bool = False
) -> Estimate:
    """The difference of two mean shares. Items cannot be paired, so it errs on the wide side.

    Args:
        a: One system's accuracy with each seed, from 0 to 1.
        b: The other's.
        n: The number of items behind each share.
        level: The confidence level.
        paired_seeds: Whether the seeds of a and b are matched.

    Returns:
        An Estimate of mean(a) - mean(b), with its p against 0.

    Examples:
        >>> totals_difference([0.80, 0.82, 0.83], [0.78, 0.77, 0.80], 500).ci
        (-0.0273..., 0.0940...)
    """
    a, b = numbers(a, "a"), numbers(b, "b")
    runs = mean_term(differences(a, b)) if paired_seeds else mean_term(a) + mean_term(b)
    noise = summed([guarded(binomial_noise(float(x.mean()), n), n) for x in (a, b)])
    estimate = symmetric(
        float(a.mean() - b.mean()),
        Spread(runs, noise),
        level=level,
        method=_TOTALS_METHOD,
        null=0,
        within=SHARE_DIFFERENCE,
    )
    return replace(
        estimate, varies=(SEEDS.plural, ITEMS.plural), n_seeds=min(len(a), len(b)), n_items=n
    )


def binomial_noise(mean: float, n: int) -> ItemNoise:
    """The most that n independent scores in [0, 1] with this mean can vary."""
    if not (0 <= mean <= 1 and n >= 1):
        raise ValueError(f"expected a share between 0 and 1 of n >= 1 items, not {mean} of {n}")
    return ItemNoise.of(mean * (1 - mean) / n)


def guarded(noise: ItemNoise, n: int) -> ItemNoise:
    """With the variance of one more item that went the other way."""
    return replace(noise, guard=1 / n**2)
