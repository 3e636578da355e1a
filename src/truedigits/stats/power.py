"""Power, sample size and the smallest detectable effect: of a planned test, or of a Spread."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from truedigits.model.variance import ITEMS, SEEDS
from truedigits.stats.arguments import finite, probability, whole
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.distributions import noncentral_t_cdf, t_critical, t_df
from truedigits.stats.normal import normal_cdf, normal_quantile, z_critical
from truedigits.stats.roots import find_root
from truedigits.stats.spread import Spread

MOST_RUNS = 10_000
_MOST_ITEMS = 10**10
_MOST = 10**12
"""No search for a number of runs, of items or of anything else goes further."""

MOST_DISCORDANT = 1_000_000
"""The exact power of McNemar's test is enumerated up to this many discordant items."""
_NEARLY_NORMAL_DF = 10_000
"""With more degrees of freedom, a t test counts as a z test."""


def power_at(ncp: float, df: float | None, *, alpha: float = 0.05) -> float:
    """The power of a t test whose true effect is `ncp` standard errors; a z test without df."""
    if df is None:
        z = z_critical(1 - alpha)
        return normal_cdf(ncp - z) + normal_cdf(-ncp - z)
    t = t_critical(1 - alpha, df)
    return min(noncentral_t_cdf(-t, df, ncp) + noncentral_t_cdf(-t, df, -ncp), 1.0)


@lru_cache(maxsize=1024)
def detectable_ncp(df: float | None, *, alpha: float = 0.05, power: float = 0.8) -> float:
    """How many standard errors an effect must be to reach this power: 2.80 for a z test."""
    _check_target(alpha, power)
    if df is None:  # z² is a noncentral chi-square.
        return math.sqrt(special.chndtrinc(z_critical(1 - alpha) ** 2, 1, 1 - power))
    target = normal_quantile(power)

    def excess(ncp: float) -> float:
        """On the scale of z, where it is nearly a straight line and few steps are needed."""
        return float(special.ndtri(power_at(ncp, df, alpha=alpha))) - target

    high = 4.0
    while excess(high) < 0:
        high *= 2
    return find_root(excess, 0.0, high, xtol=1e-12)


def smallest_n(enough: Callable[[int], bool], *, least: int = 2, most: int = _MOST) -> int | None:
    """The first n that is `enough`, given that every larger one is too; None beyond `most`."""
    low, high = least - 1, least
    while not enough(high):
        if high >= most:
            return None
        low, high = high, min(2 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _check_target(alpha: float, power: float) -> None:
    if probability(power, "power") <= probability(alpha, "alpha"):
        raise ValueError(f"power must be above alpha, but they are {power} and {alpha}")


def _reachable(n: int | None) -> int:
    if n is None:
        raise ValueError("the effect is too near 0 for any sample to detect")
    return n


def t_power(d: float, n: int, *, paired: bool = False, alpha: float = 0.05) -> float:
    """The exact power of a two-sided t test.

    Args:
        d: The true effect: Cohen's d, or d_z if `paired`.
        n: The size of each group, or the number of pairs.
        paired: Whether the test is paired.
        alpha: The significance level.

    Returns:
        The probability that the test rejects.

    Examples:
        >>> t_power(0.5, 20)
        0.337...
    """
    df, unit = _t_design(n, paired)
    return power_at(finite(d, "d") / unit, df, alpha=probability(alpha, "alpha"))


def t_detectable(n: int, *, paired: bool = False, alpha: float = 0.05, power: float = 0.8) -> float:
    """The smallest effect that a two-sided t test detects.

    Args:
        n: The size of each group, or the number of pairs.
        paired: Whether the test is paired.
        alpha: The significance level.
        power: The power to reach.

    Returns:
        Cohen's d, or d_z if `paired`.

    Examples:
        >>> t_detectable(3, paired=True)
        3.26...
    """
    df, unit = _t_design(n, paired)
    return detectable_ncp(df, alpha=alpha, power=power) * unit


def t_sample_size(
    d: float, *, paired: bool = False, alpha: float = 0.05, power: float = 0.8
) -> int:
    """The sample that a two-sided t test needs.

    Args:
        d: The true effect: Cohen's d, or d_z if `paired`.
        paired: Whether the test is paired.
        alpha: The significance level.
        power: The power to reach.

    Returns:
        The smallest size of each group, or number of pairs, that reaches the power.

    Examples:
        >>> t_sample_size(0.5)
        64
    """
    _check_target(alpha, power)
    return _reachable(smallest_n(lambda n: t_power(d, n, paired=paired, alpha=alpha) >= power))


def normal_sample_size(
    d: float, *, paired: bool = False, alpha: float = 0.05, power: float = 0.8
) -> float:
    """The normal approximation to `t_sample_size`, which runs low.

    Args:
        d: The true effect: Cohen's d, or d_z if `paired`.
        paired: Whether the test is paired.
        alpha: The significance level.
        power: The power to reach.

    Returns:
        2 (z_alpha + z_power)² / d² for each group, or half that in pairs. It is not rounded.

    Examples:
        >>> normal_sample_size(0.5)
        62.79...
    """
    _check_target(alpha, power)
    if finite(d, "d") == 0:
        raise ValueError("no sample detects an effect of 0")
    return (1 if paired else 2) * ((z_critical(1 - alpha) + normal_quantile(power)) / d) ** 2


def _t_design(n: int, paired: bool) -> tuple[int, float]:
    """The degrees of freedom, and the standard error in SDs."""
    n = whole(n, "n", least=2)
    return (n - 1, math.sqrt(1 / n)) if paired else (2 * n - 2, math.sqrt(2 / n))


def proportions_power(p1: float, p2: float, n: int, *, alpha: float = 0.05) -> float:
    """The power of the two-sided score test of two independent proportions.

    Args:
        p1: The true proportion in one group.
        p2: That in the other.
        n: The size of each group.
        alpha: The significance level.

    Returns:
        The probability that the test rejects, by the normal approximation.

    Examples:
        >>> proportions_power(0.704, 0.694, 10_000)
        0.338...
    """
    for p in (p1, p2):
        if not 0 <= p <= 1:
            raise ValueError(f"a proportion must lie between 0 and 1, but is {p}")
    middle = (p1 + p2) / 2
    edge = z_critical(1 - probability(alpha, "alpha")) * math.sqrt(2 * middle * (1 - middle))
    gap = abs(p1 - p2) * math.sqrt(whole(n, "n", least=1))
    sd = math.sqrt(p1 * (1 - p1) + p2 * (1 - p2))
    if sd == 0:
        return float(gap > edge)
    return normal_cdf((gap - edge) / sd) + normal_cdf((-gap - edge) / sd)


def proportions_sample_size(
    p1: float, p2: float, *, alpha: float = 0.05, power: float = 0.8
) -> int:
    """The sample that the two-sided score test of two independent proportions needs.

    Args:
        p1: The true proportion in one group.
        p2: That in the other.
        alpha: The significance level.
        power: The power to reach.

    Returns:
        The smallest size of each group at which `proportions_power` reaches the power.

    Examples:
        >>> proportions_sample_size(0.704, 0.694)
        33027
    """
    _check_target(alpha, power)
    return _reachable(smallest_n(lambda n: proportions_power(p1, p2, n, alpha=alpha) >= power))


def mcnemar_power(
    only_x: float, only_y: float, n: int, *, alpha: float = 0.05, exact: bool = True
) -> float:
    """The power of McNemar's two-sided test of two systems on the same items.

    Args:
        only_x: The true share of items that only x gets right.
        only_y: The share that only y does.
        n: The number of items.
        alpha: The significance level.
        exact: Whether to enumerate the exact test, or take Connor's (1987) normal approximation.

    Returns:
        The probability that the test rejects.

    Examples:
        >>> mcnemar_power(0.2, 0.05, 50)
        0.477...
    """
    total, gap = _discordance(only_x, only_y)
    n, alpha = whole(n, "n", least=1), probability(alpha, "alpha")
    if exact:
        return _exact_powers(only_x, only_y, range(n, n + 1), alpha)[0]
    margin = gap * math.sqrt(n) - z_critical(1 - alpha) * math.sqrt(total)
    sd = math.sqrt(max(total - gap * gap, 0.0))
    return normal_cdf(margin / sd) if sd else float(margin > 0)


def mcnemar_sample_size(
    only_x: float, only_y: float, *, alpha: float = 0.05, power: float = 0.8, exact: bool = True
) -> int:
    """The number of items that McNemar's two-sided test needs.

    Args:
        only_x: The true share of items that only x gets right.
        only_y: The share that only y does.
        alpha: The significance level.
        power: The power to reach.
        exact: Whether to enumerate the exact test, or take Connor's (1987) normal approximation.

    Returns:
        The first number of items at which `mcnemar_power` reaches the power.

    Examples:
        >>> mcnemar_sample_size(0.2, 0.05)
        92
    """
    _check_target(alpha, power)

    def enough(n: int, exact: bool) -> bool:
        return mcnemar_power(only_x, only_y, n, alpha=alpha, exact=exact) >= power

    n = _reachable(smallest_n(lambda n: enough(n, False), least=1))
    if not exact:
        return n
    n = _reachable(smallest_n(lambda n: enough(n, True), least=max(n // 2, 1)))
    # Exact power rises in a saw-tooth, so a slightly smaller n may reach the target first.
    sizes = range(max(n - 10 - 2 * math.isqrt(min(n, 10_000)), 1), n)
    powers = _exact_powers(only_x, only_y, sizes, alpha) if sizes else []
    return next((size for size, got in zip(sizes, powers, strict=True) if got >= power), n)


def _discordance(only_x: float, only_y: float) -> tuple[float, float]:
    if not (only_x >= 0 and only_y >= 0 and 0 < only_x + only_y <= 1 + 1e-12):
        raise ValueError(
            f"only_x and only_y are shares of the items: their sum must be above 0 and at most 1, "
            f"but they are {only_x} and {only_y}"
        )
    return only_x + only_y, abs(only_x - only_y)


def _exact_powers(only_x: float, only_y: float, sizes: range, alpha: float) -> list[float]:
    """Average the chance of rejecting over the number m of discordant items."""
    total = min(only_x + only_y, 1.0)
    if sizes[-1] * total > MOST_DISCORDANT:
        raise ValueError("too many discordant items to enumerate: use exact=False")
    margin = 8 * math.sqrt(sizes[-1] * total * (1 - total)) + 20
    m = np.arange(max(int(sizes[0] * total - margin), 0), int(sizes[-1] * total + margin))
    cut = np.floor((m - z_critical(1 - alpha) * np.sqrt(m) - 1) / 2) - 2
    while (room := _binomial_cdf(cut + 1, m, 0.5) <= alpha / 2).any():
        cut += room
    rejects = _binomial_cdf(cut, m, only_x / total) + _binomial_cdf(cut, m, only_y / total)
    return [min(float(_binomial_pmf(m[m <= n], n, total) @ rejects[m <= n]), 1.0) for n in sizes]


def _binomial_cdf(k: Floats, n: Ints, p: float) -> Floats:
    inside = special.betainc(np.maximum(n - k, 1), np.maximum(k + 1, 1), 1 - p)
    return np.where(k < 0, 0.0, np.where(k >= n, 1.0, inside))


def _binomial_pmf(k: Ints, n: int, p: float) -> Floats:
    ways = -special.betaln(k + 1, n - k + 1) - math.log(n + 1)
    return np.asarray(np.exp(ways + special.xlogy(k, p) + special.xlog1py(n - k, -p)))


def detectable(spread: Spread, *, alpha: float, power: float) -> float:
    """The smallest true difference that is resolved with this probability."""
    se, df = _as_t_test(spread, alpha)
    return se * detectable_ncp(df, alpha=alpha, power=power)


def power_for(spread: Spread, effect: float, *, alpha: float) -> float:
    """The probability that a true difference of this size is resolved."""
    se, df = _as_t_test(spread, alpha)
    return power_at(effect / se, df, alpha=alpha) if se else 1.0


def runs_needed(spread: Spread, effect: float, *, alpha: float, power: float) -> int | None:
    """Runs per system, on these items. None if no number of runs is enough."""
    return _needed(spread.with_runs, MOST_RUNS, effect, alpha, power)


def items_needed(
    spread: Spread, n_items: int, effect: float, *, alpha: float, power: float
) -> int | None:
    """Items in place of the present `n_items`, with these runs. None if no number is enough."""
    if not spread.runs and not spread.guard and spread.items and spread.items.df == math.inf:
        shortfall = detectable(spread, alpha=alpha, power=power) / effect
        return max(math.ceil(n_items * shortfall**2), 2)
    return _needed(lambda n: spread.with_items(n / n_items), _MOST_ITEMS, effect, alpha, power)


def limited_by(spread: Spread, *, alpha: float) -> str:
    """`seeds` or `items`: twice as many of which would narrow the interval more."""
    if spread.items is None or not spread.runs:
        return (SEEDS if spread.runs else ITEMS).plural
    more_runs = spread.with_runs(2 * min(term.n for term in spread.runs)).half_width(alpha)
    return (SEEDS if more_runs < spread.with_items(2).half_width(alpha) else ITEMS).plural


def _needed(
    spread_at: Callable[[int], Spread], most: int, effect: float, alpha: float, power: float
) -> int | None:
    def enough(n: int) -> bool:
        return power_for(spread_at(n), effect, alpha=alpha) >= power

    return smallest_n(enough, most=most) if enough(most) else None


def _as_t_test(spread: Spread, alpha: float) -> tuple[float, float | None]:
    """The standard error and df of the t test whose interval is as wide; None for a z test."""
    se = math.sqrt(spread.variance + spread.guard)
    if spread.df is not None or se == 0:
        return se, spread.df
    critical = spread.half_width(alpha) / se
    if critical < t_critical(1 - alpha, _NEARLY_NORMAL_DF):
        return se, None
    # Three digits are ample, and let comparisons share the search for the noncentrality.
    return se, float(f"{t_df(1 - alpha, critical):.3g}")
