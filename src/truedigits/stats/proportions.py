"""One proportion, and the difference of two, on the same items or on separate samples.

Functions import scipy only when they need it, so that `wilson` and the `digits` command are quick.
"""

from __future__ import annotations

import math
from typing import Literal

from truedigits.model.estimate import Estimate, Interval
from truedigits.model.variance import ITEMS
from truedigits.stats.arguments import check_counts, probability, whole
from truedigits.stats.normal import SMALLEST_P, normal_p, normal_quantile, z_critical
from truedigits.stats.roots import p_by_inversion, score_limit


def wilson(k: float, n: int, *, level: float = 0.95, edge_fix: bool = True) -> Estimate:
    """A proportion, with Wilson's (1927) score interval.

    Args:
        k: The successes. It need not be whole, since it may come from a rounded accuracy.
        n: The trials.
        level: The confidence level.
        edge_fix: Whether a limit within three successes of either end moves out to the Poisson one
            (Brown, Cai and DasGupta 2001). Without that, coverage there falls as low as 84%.

    Returns:
        An Estimate of k / n.

    Examples:
        >>> wilson(52, 100).ci
        (0.423..., 0.615...)
    """
    check_counts(k, n)
    low, high = wilson_limits(k / n, n, z_critical(level))
    if edge_fix:
        near = 2 if n <= 50 else 3
        if 1 <= (hits := round(k)) <= near:
            low = min(low, _poisson_limit(hits, 1 - level) / n)
        if 1 <= (misses := round(n - k)) <= near:
            high = max(high, 1 - _poisson_limit(misses, 1 - level) / n)
    return _proportion(k, n, (low, high), "wilson")


def clopper_pearson(k: float, n: int, *, level: float = 0.95) -> Estimate:
    """A proportion, with Clopper and Pearson's (1934) interval, which never covers too little.

    Args:
        k: The successes.
        n: The trials.
        level: The confidence level.

    Returns:
        An Estimate of k / n.

    Examples:
        >>> clopper_pearson(52, 100).ci
        (0.417..., 0.620...)
    """
    from scipy.special import betaincinv

    check_counts(k, n)
    tail = (1 - probability(level, "level")) / 2
    low = float(betaincinv(k, n - k + 1, tail)) if k > 0 else 0.0
    high = float(betaincinv(k + 1, n - k, 1 - tail)) if k < n else 1.0
    return _proportion(k, n, (low, high), "clopper-pearson")


def wilson_limits(p: float, n: float, critical: float) -> Interval:
    """Every true share from which p lies within `critical` standard errors."""
    shrink = critical * critical / n
    middle = p + shrink / 2
    half = math.sqrt(shrink * p * (1 - p) + shrink * shrink / 4)
    low, high = (middle - half) / (1 + shrink), (middle + half) / (1 + shrink)
    return max(low, 0.0) if p > 0 else 0.0, min(high, 1.0) if p < 1 else 1.0


def _poisson_limit(k: int, alpha: float) -> float:
    """The rate at which k or more events have probability alpha."""
    from scipy.special import gammaincinv

    return float(gammaincinv(k, alpha))


def _proportion(k: float, n: int, ci: Interval, method: str) -> Estimate:
    p = k / n
    se = math.sqrt(p * (1 - p) / n)
    return Estimate(value=p, ci=ci, se=se, method=method, varies=(ITEMS.plural,), n_items=n)


def tango(only_a: int, only_b: int, n: int, *, level: float = 0.95) -> Estimate:
    """The difference of two proportions on the same items, with Tango's (1998) score interval.

    Args:
        only_a: The number of items that only a gets right.
        only_b: The number that only b does.
        n: The number of all items.
        level: The confidence level.

    Returns:
        An Estimate of a - b. Its p is McNemar's without continuity correction, which is the same
        score at 0.

    Examples:
        >>> gap = tango(69, 46, 949)
        >>> gap.ci, gap.p
        ((0.00211..., 0.0468...), 0.0319...)
    """
    check_counts(only_a + only_b, n)
    p = mcnemar_p(only_a, only_b)
    value = (only_a - only_b) / n

    def variance(d: float) -> float:
        """At the shares that are most likely if the true difference is d."""
        b = (2 * n - only_a + only_b) * d - only_a - only_b
        share_b = (math.sqrt(max(b * b + 8 * n * only_b * d * (1 - d), 0.0)) - b) / (4 * n)
        return (2 * share_b + d * (1 - d)) / n

    z = z_critical(level)
    return Estimate(
        value=value,
        ci=(score_limit(value, variance, z, -1.0), score_limit(value, variance, z, 1.0)),
        se=math.sqrt(max((only_a + only_b) / n - value * value, 0.0) / n),
        method="tango",
        varies=(ITEMS.plural,),
        n_items=n,
        p=p,
    )


def mcnemar_p(
    only_a: int, only_b: int, method: Literal["score", "exact", "mid-p"] = "score"
) -> float:
    """McNemar's (1947) test of two proportions on the same items.

    Args:
        only_a: The number of items that only a gets right.
        only_b: The number that only b does.
        method: `score` (chi-square without continuity correction), `exact` (binomial) or `mid-p`.

    Returns:
        The two-sided p value.

    Examples:
        >>> mcnemar_p(69, 46, "exact")
        0.0397...
    """
    only_a, only_b = whole(only_a, "only_a"), whole(only_b, "only_b")
    if method not in ("score", "exact", "mid-p"):
        raise ValueError(f"method must be score, exact or mid-p, not {method!r}")
    if only_a == only_b:
        return 1.0
    discordant, fewer = only_a + only_b, min(only_a, only_b)
    if method == "score":
        return max(normal_p((only_a - only_b) / math.sqrt(discordant)), SMALLEST_P)
    tail = _fair_coin_cdf(fewer, discordant)
    inner = tail if method == "exact" else _fair_coin_cdf(fewer - 1, discordant)
    return min(max(tail + inner, SMALLEST_P), 1.0)


def _fair_coin_cdf(k: int, n: int) -> float:
    from scipy.special import betainc

    return float(betainc(n - k, k + 1, 0.5)) if k >= 0 else 0.0


def miettinen_nurminen(
    k_a: float, n_a: int, k_b: float, n_b: int, *, level: float = 0.95
) -> Estimate:
    """The difference of independent proportions, by Miettinen and Nurminen's (1985) score.

    Args:
        k_a: The successes of a.
        n_a: Its trials.
        k_b: The successes of b.
        n_b: Its trials.
        level: The confidence level.

    Returns:
        An Estimate of a - b, with the score interval and the score test's p.

    Examples:
        >>> miettinen_nurminen(59, 70, 44, 80).ci
        (0.148..., 0.425...)
    """
    a, b = _shares(k_a, n_a, k_b, n_b)

    def variance(d: float) -> float:
        share = _likeliest_share(k_a, n_a, k_b, n_b, d)
        return _score_variance(share + d, n_a, share, n_b)

    z = z_critical(level)
    ci = (score_limit(a - b, variance, z, -1.0), score_limit(a - b, variance, z, 1.0))
    return _difference(a, n_a, b, n_b, ci, score_p(k_a, n_a, k_b, n_b), "miettinen-nurminen")


def newcombe(k_a: float, n_a: int, k_b: float, n_b: int, *, level: float = 0.95) -> Estimate:
    """The difference of independent proportions, from two Wilson intervals (Newcombe 1998).

    Args:
        k_a: The successes of a.
        n_a: Its trials.
        k_b: The successes of b.
        n_b: Its trials.
        level: The confidence level.

    Returns:
        An Estimate of a - b. Its p is the alpha at which the interval reaches 0.

    Examples:
        >>> newcombe(59, 70, 44, 80).ci
        (0.146..., 0.420...)
    """
    a, b = _shares(k_a, n_a, k_b, n_b)

    def reaches(z: float) -> Interval:
        (a_low, a_high), (b_low, b_high) = wilson_limits(a, n_a, z), wilson_limits(b, n_b, z)
        return math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)

    down, up = reaches(z_critical(level))
    p = p_by_inversion(lambda alpha: reaches(normal_quantile(alpha / 2))[a < b], a - b)
    return _difference(a, n_a, b, n_b, (a - b - down, a - b + up), p, "newcombe")


def score_p(k_a: float, n_a: int, k_b: float, n_b: int) -> float:
    """The two-sided p of the score test that two proportions are equal."""
    share = (k_a + k_b) / (n_a + n_b)
    variance = _score_variance(share, n_a, share, n_b)
    if variance == 0:
        return 1.0
    return max(normal_p((k_a / n_a - k_b / n_b) / math.sqrt(variance)), SMALLEST_P)


def _shares(k_a: float, n_a: int, k_b: float, n_b: int) -> tuple[float, float]:
    check_counts(k_a, n_a)
    check_counts(k_b, n_b)
    return k_a / n_a, k_b / n_b


def _score_variance(a: float, n_a: int, b: float, n_b: int) -> float:
    n = n_a + n_b
    return max(a * (1 - a) / n_a + b * (1 - b) / n_b, 0.0) * n / (n - 1)


def _likeliest_share(k_a: float, n_a: int, k_b: float, n_b: int, d: float) -> float:
    """The maximum-likelihood share of b, given that a's is d higher: the root of a cubic."""
    n, k = n_a + n_b, k_a + k_b
    c2 = ((n_a + 2 * n_b) * d - n - k) / n
    c1 = ((n_b * d - n - 2 * k_b) * d + k) / n
    c0 = k_b * d * (1 - d) / n
    radius = math.sqrt(max(c2 * c2 / 9 - c1 / 3, 0.0))
    cosine = (c2**3 / 27 - c1 * c2 / 6 + c0 / 2) / radius**3 if radius else 0.0
    angle = (math.pi + math.acos(min(max(cosine, -1.0), 1.0))) / 3
    return min(max(2 * radius * math.cos(angle) - c2 / 3, 0.0, -d), 1.0, 1 - d)


def _difference(
    a: float, n_a: int, b: float, n_b: int, ci: Interval, p: float, method: str
) -> Estimate:
    se = math.sqrt(a * (1 - a) / n_a + b * (1 - b) / n_b)
    return Estimate(value=a - b, ci=ci, se=se, method=method, varies=(ITEMS.plural,), p=p)
