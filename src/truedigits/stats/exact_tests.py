"""Exact McNemar and permutation tests, each with the interval that inverts it."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from truedigits.model.estimate import Estimate
from truedigits.stats.arguments import check_counts, probability, whole
from truedigits.stats.arrays import Floats, codes, numbers
from truedigits.stats.bootstrap import (
    BootstrapDistribution,
    Resampled,
    Seed,
    batch_sizes,
    generator,
)
from truedigits.stats.proportions import mcnemar_p
from truedigits.stats.roots import find_root

_NODES = (np.arange(2000) + 0.5) / 2000
"""The quantiles of a beta distribution over which the melded limit averages."""


def exact_mcnemar(only_x: int, only_y: int, n: int, *, level: float = 0.95) -> Estimate:
    """McNemar's exact test, with the melded interval of Fay and Lumbard (2021).

    Args:
        only_x: The number of items that only x gets right.
        only_y: The number that only y does.
        n: The number of all items.
        level: The confidence level.

    Returns:
        An Estimate of x's proportion minus y's, with its p against 0.

    Examples:
        >>> gap = exact_mcnemar(14, 2, 164)
        >>> gap.ci, gap.p
        ((0.0200..., 0.129...), 0.00418...)
    """
    b, c = whole(only_x, "only_x"), whole(only_y, "only_y")
    check_counts(b + c, n)
    value, tail = (b - c) / n, (1 - probability(level, "level")) / 2
    return Estimate(
        value=value,
        ci=(_melded_limit(b, c, n, tail), -_melded_limit(c, b, n, tail)),
        se=math.sqrt(max((b + c) / n - value * value, 0.0) / n),
        p=mcnemar_p(b, c, "exact"),
        method="exact-mcnemar",
    )


def _melded_limit(b: int, c: int, n: int, tail: float) -> float:
    """The lower limit of (share of items that differ) × (2 × x's share of those - 1)."""

    def lead_at_most(lead: Floats | float) -> Floats:
        inside = np.clip((1 + lead) / 2, 0, 1)
        return np.asarray(special.betainc(b, c + 1, inside) if b else 1.0 * (lead >= -1))

    ahead = float(lead_at_most(0.0)) < tail
    first, second = (b + c, n - b - c + 1) if ahead else (b + c + 1, n - b - c)
    differ = special.betaincinv(first, second, _NODES) if second else np.ones(1)
    if b == 0:
        return -float(special.betaincinv(first, second, 1 - tail)) if second else -1.0
    ends = (0.0, 1.0) if ahead else (-1.0, 0.0)
    return find_root(lambda d: float(lead_at_most(d / differ).mean()) - tail, *ends, xtol=1e-14)


def paired_permutation(
    differences: ArrayLike,
    *,
    clusters: ArrayLike | None = None,
    resamples: int = 10_000,
    level: float = 0.95,
    seed: Seed = 0,
) -> Estimate:
    """The mean of paired differences, tested by flipping their signs.

    Flipping a subset gives as extreme a result as the data exactly where the shift under test
    passes that subset's mean, so those means give the p value and the limits (Hartigan 1969).

    Args:
        differences: One system's score minus the other's, on each unit.
        clusters: A label for each unit. The units of a cluster are flipped together.
        resamples: The number of random flips. If there are no more than this in all, each is tried.
        level: The confidence level.
        seed: A number or a text that fixes the random numbers.

    Returns:
        An Estimate, with its p against 0. It has no interval where p cannot fall below alpha.

    Examples:
        >>> paired_permutation([0.9, 1.0, 0.3, 2.0, -0.4, 1.1, 0.7]).p
        0.046875
    """
    d = numbers(differences, "differences")
    units = np.arange(len(d)) if clusters is None else codes(clusters)
    columns = np.array([np.bincount(units, d), np.bincount(units)])
    n = columns.shape[1]
    if 2**n - 1 <= resamples:
        batches = iter([np.arange(1, 2**n)[:, None] >> np.arange(n) & 1])
    else:
        rng = generator(seed)
        batches = (rng.integers(0, 2, (size, n), np.int8) for size in batch_sizes(resamples, n))
    sums = np.concatenate([np.einsum("ri,ki->rk", 1.0 * flips, columns) for flips in batches])
    return _inverted(float(d.mean()), sums[:, 0], sums[:, 1], level)


def two_sample_permutation(
    x: ArrayLike, y: ArrayLike, *, resamples: int = 10_000, level: float = 0.95, seed: Seed = 0
) -> Estimate:
    """mean(x) - mean(y), tested by exchanging values between the two samples.

    Args:
        x: One sample.
        y: An independent one.
        resamples: The number of random exchanges. If there are no more than this in all, and a
            sample has at most 20 values, each is tried.
        level: The confidence level.
        seed: A number or a text that fixes the random numbers.

    Returns:
        An Estimate, with its p against 0. Its interval holds every shift that is not rejected.

    Examples:
        >>> two_sample_permutation([84.1, 84.9, 84.4, 85.0], [83.2, 83.9, 84.2, 83.0]).p
        0.0571...
    """
    a, b = numbers(x, "x"), numbers(y, "y")
    if (len(a), a.tolist()) > (len(b), b.tolist()):
        return _negated(two_sample_permutation(b, a, resamples=resamples, level=level, seed=seed))
    pool, m = np.concatenate([a, b]) - a[0], len(a)
    if m <= 20 and math.comb(len(pool), m) - 1 <= resamples:
        batches = iter([np.array(list(combinations(range(len(pool)), m))[1:])])
    else:
        rng = generator(seed)
        batches = (
            rng.random((size, len(pool))).argpartition(m - 1, axis=1)[:, :m]
            for size in batch_sizes(resamples, len(pool))
        )
    parts = [(pool[:m].sum() - pool[x].sum(axis=1), (x >= m).sum(axis=1)) for x in batches]
    lost, exchanged = (np.concatenate(each) for each in zip(*parts, strict=True))
    return _inverted(float(a.mean() - b.mean()), lost, exchanged, level)


def _inverted(value: float, sums: Floats, sizes: Floats, level: float) -> Estimate:
    """From the shift `sums / sizes` at which each rearrangement ties with the data."""
    alpha = round(1 - probability(level, "level"), 12)
    # A rearrangement that changes nothing ties at every shift, and so counts in both tails.
    idle, shifts = int((sizes == 0).sum()), sums[sizes > 0] / sizes[sizes > 0]
    distribution = BootstrapDistribution(Resampled(value, shifts, shifts))
    stretch = (len(sizes) + 1) / (len(shifts) + 1)
    own_alpha = alpha * stretch - idle * distribution.smallest_p
    p = min(round((distribution.p() + idle * distribution.smallest_p) / stretch, 13), 1.0)
    if own_alpha <= distribution.smallest_p:
        reason = f"with so few values, p cannot fall below {distribution.smallest_p / stretch:.2g}"
        return Estimate(value=value, p=p, method="permutation", reason=reason)
    if not distribution.varies:
        return Estimate(value=value, p=p, method="permutation", reason="the values do not vary")
    return Estimate(value=value, ci=distribution.limits(own_alpha), p=p, method="permutation")


def _negated(estimate: Estimate) -> Estimate:
    return replace(
        estimate,
        value=-(estimate.value or 0.0),
        ci=estimate.ci and (-estimate.ci[1], -estimate.ci[0]),
    )
