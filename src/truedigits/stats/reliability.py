"""How consistently a test's items order its respondents. Work grows linearly with the items."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from truedigits.model.estimate import Estimate
from truedigits.stats.arguments import probability
from truedigits.stats.arrays import NOISE, Floats, numbers
from truedigits.stats.distributions import f_quantile


def cronbach_alpha(scores: ArrayLike, *, level: float = 0.95) -> Estimate:
    """Cronbach's (1951) raw alpha, with Feldt's (1965) interval.

    Args:
        scores: A row for each respondent and a column for each item. No item is reversed or
            dropped.
        level: The confidence level.

    Returns:
        An Estimate, which is at most 1 and may be negative.

    Examples:
        >>> alpha = cronbach_alpha([[1, 2, 1], [2, 2, 3], [3, 4, 3], [4, 3, 5], [5, 5, 4]])
        >>> alpha.value, alpha.ci
        (0.892..., (0.456..., 0.988...))
    """
    centred, noise = _centred(scores)
    n, k = centred.shape
    tail = (1 - probability(level, "level")) / 2
    total = float((centred.sum(1) ** 2).sum())
    if total <= noise * k:
        return Estimate(value=None, method="feldt", reason="every respondent has the same total")
    alpha = min(k / (k - 1) * (1 - float((centred**2).sum()) / total), 1.0)
    if 1 - alpha <= NOISE:
        return Estimate(value=1.0, method="feldt", reason="the items agree exactly")
    low, high = (
        1 - (1 - alpha) * f_quantile(q, n - 1, (n - 1) * (k - 1)) for q in (1 - tail, tail)
    )
    return Estimate(value=alpha, ci=(low, high), method="feldt", n_items=k)


def item_rest_correlations(scores: ArrayLike) -> list[float | None]:
    """Each item's correlation with the sum of the other items.

    Args:
        scores: A row for each respondent and a column for each item.

    Returns:
        A correlation for each item; None where the item or the sum is constant.

    Examples:
        >>> item_rest_correlations([[1, 2, 1], [2, 2, 3], [3, 4, 3], [4, 3, 5], [5, 5, 4]])
        [0.984..., 0.702..., 0.716...]
    """
    own, rest, shared = _sums_of_squares(scores)
    return _listed(np.clip(shared / np.sqrt(own * rest), -1, 1))


def alpha_if_dropped(scores: ArrayLike) -> list[float | None]:
    """Cronbach's alpha without each item in turn.

    Args:
        scores: A row for each respondent and a column for each item.

    Returns:
        For each item, the alpha of the others; None where that is undefined.

    Examples:
        >>> alpha_if_dropped([[1, 2, 1], [2, 2, 3], [3, 4, 3], [4, 3, 5], [5, 5, 4]])
        [0.655..., 0.919..., 0.909...]
    """
    own, rest, _ = _sums_of_squares(scores)
    own, k = np.nan_to_num(own), len(own) - 1
    return _listed(k / (k - 1) * (1 - (own.sum() - own) / rest)) if k > 1 else [None, None]


def constant_items(scores: ArrayLike) -> list[bool]:
    """Whether every respondent has the same score on each item."""
    return [bool(flag) for flag in np.isnan(_sums_of_squares(scores)[0])]


def _centred(scores: ArrayLike) -> tuple[Floats, float]:
    """Scores less their item's mean, and the sum of squares that rounding alone could give."""
    array = numbers(scores, "scores", least=2, ndim=2)
    return array - array.mean(0), len(array) * float(NOISE * np.abs(array).max()) ** 2


def _sums_of_squares(scores: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Of each item, of the rest (both NaN where constant), and their cross-product."""
    centred, noise = _centred(scores)
    others = centred.sum(1, keepdims=True) - centred
    own, rest = (centred**2).sum(0), (others**2).sum(0)
    shared = (centred * others).sum(0)
    shared[shared**2 <= NOISE**2 * own * rest] = 0.0
    own[own <= noise], rest[rest <= noise * len(rest)] = np.nan, np.nan
    return own, rest, shared


def _listed(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]
