"""P values adjusted for the number of tests in a family."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from truedigits.stats.arrays import Floats, numbers

Adjustment = Literal["holm", "bonferroni", "bh", "by", "none"]


def adjust_p(p: ArrayLike, method: Adjustment = "holm") -> list[float]:
    """Adjust p values for the number of tests in their family.

    Args:
        p: The unadjusted p values.
        method: `holm` (1979) and `bonferroni` bound the chance of any false discovery. `bh`
            (Benjamini and Hochberg 1995) bounds their expected share where tests are independent or
            positively related, and `by` (Benjamini and Yekutieli 2001) under any dependence. `none`
            changes nothing.

    Returns:
        The adjusted p values, in the order given.

    Examples:
        >>> adjust_p([0.01, 0.04, 0.02, 0.3])
        [0.04, 0.08, 0.06, 0.3]
    """
    if method not in get_args(Adjustment):
        raise ValueError(f"method must be one of {', '.join(get_args(Adjustment))}, not {method!r}")
    values = numbers(p, "p", least=0)
    if ((values < 0) | (values > 1)).any():
        raise ValueError("p values must lie between 0 and 1")
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.minimum(_adjust_ascending(values[order], method), 1.0)
    return list(adjusted.tolist())


def agreeing_alpha(alpha: float, tests: int, rejected: int, method: Adjustment) -> float:
    """The alpha of intervals that exclude the null exactly where `method` rejects it."""
    if method == "none":
        return alpha
    if method == "bonferroni":
        return alpha / tests
    if method == "holm":
        return alpha / max(tests - rejected, 1)
    return alpha * max(rejected, 1) / tests / _dependence(tests, method)


def _dependence(tests: int, method: Adjustment) -> float:
    return float((1 / np.arange(1, tests + 1)).sum()) if method == "by" else 1.0


def _adjust_ascending(p: Floats, method: Adjustment) -> Floats:
    m = len(p)
    rank = np.arange(1, m + 1)
    if method == "none":
        return p
    if method == "bonferroni":
        return p * m
    if method == "holm":
        return np.maximum.accumulate(p * (m + 1 - rank))
    dependence = _dependence(m, method)
    return np.minimum.accumulate((p * (dependence * m / rank))[::-1])[::-1]
