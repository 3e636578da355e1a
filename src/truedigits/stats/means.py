"""Student's t and its relatives, for means of independent values, and the test of equivalence."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from truedigits.model.estimate import Estimate
from truedigits.stats.arguments import finite
from truedigits.stats.arrays import NOISE, Floats, matched, numbers, two_samples
from truedigits.stats.distributions import t_cdf, t_critical
from truedigits.stats.spread import (
    Spread,
    Term,
    differences,
    mean_term,
    pooled,
    satterthwaite,
    symmetric,
)


def mean_t(x: ArrayLike, *, level: float = 0.95, null: float | None = None) -> Estimate:
    """The mean, with Student's (1908) t interval on n - 1 degrees of freedom.

    Args:
        x: Independent values.
        level: The confidence level.
        null: If given, the value that `p` is computed against.

    Returns:
        An Estimate. It has no interval if there is one value, or if the values do not vary.

    Examples:
        >>> mean_t([84.1, 84.9, 84.4, 85.0]).ci
        (83.92..., 85.27...)
    """
    x = numbers(x, "x")
    return symmetric(float(x.mean()), Spread(mean_term(x)), level=level, method="t", null=null)


def paired_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> Estimate:
    """The mean of a - b over matched units, with Student's t interval on n - 1 df.

    Args:
        a: One system's score on each unit, such as a seed or an item.
        b: The other's scores, in the same order.
        level: The confidence level.

    Returns:
        An Estimate of the difference, with its p against 0.

    Examples:
        >>> gap = paired_t([84.1, 84.9, 84.4, 85.0], [83.2, 83.9, 84.2, 83.0])
        >>> gap.ci, gap.p
        ((-0.154..., 2.20...), 0.0697...)
    """
    d = differences(*matched(a, b))
    return symmetric(float(d.mean()), Spread(mean_term(d)), level=level, method="paired-t", null=0)


def welch_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> Estimate:
    """mean(a) - mean(b) of independent samples, with Welch's (1947) degrees of freedom.

    Args:
        a: One sample.
        b: The other, which may have another variance.
        level: The confidence level.

    Returns:
        An Estimate of the difference, with its p against 0.

    Examples:
        >>> gap = welch_t([84.1, 84.9, 84.4, 85.0], [83.2, 83.9, 84.2, 83.0])
        >>> gap.ci, gap.p
        ((0.140..., 1.90...), 0.0301...)
    """
    a, b = numbers(a, "a"), numbers(b, "b")
    terms = _terms_of_both(a, b)
    return _difference(a, b, terms and (pooled(terms),), level, "welch")


def per_term_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> Estimate:
    """mean(a) - mean(b), each variance with its own t quantile (Banerjee 1961).

    It keeps its level where one sample is tiny and Welch's does not. At equal sizes it is Welch's.

    Args:
        a: One sample.
        b: An independent one, of any size.
        level: The confidence level.

    Returns:
        An Estimate of the difference, with its p against 0.

    Examples:
        >>> per_term_t([84.1, 84.9, 84.4, 85.0], [83.2, 83.9]).ci
        (-3.44..., 5.54...)
    """
    a, b = numbers(a, "a"), numbers(b, "b")
    return _difference(
        a, b, _terms_of_both(a, b), level, "welch" if len(a) == len(b) else "per-term-t"
    )


def student_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> Estimate:
    """mean(a) - mean(b) of independent samples that share one variance (Student 1908).

    Args:
        a: One sample.
        b: The other.
        level: The confidence level.

    Returns:
        An Estimate of the difference, with its p against 0.

    Examples:
        >>> gap = student_t([84.1, 84.9, 84.4, 85.0], [83.2, 83.9, 84.2, 83.0])
        >>> gap.ci, gap.p
        ((0.157..., 1.89...), 0.0276...)
    """
    a, b = numbers(a, "a"), numbers(b, "b")
    df = len(a) + len(b) - 2
    squares = sum(term.variance * term.n * term.df for term in mean_term(a) + mean_term(b))
    terms = (Term(squares / df * (1 / len(a) + 1 / len(b)), df, df + 2),) if df else ()
    return _difference(a, b, terms, level, "student")


def _terms_of_both(a: Floats, b: Floats) -> tuple[Term, ...]:
    """The variance of each mean; nothing unless both samples show theirs."""
    return mean_term(a) + mean_term(b) if min(len(a), len(b)) > 1 else ()


def _difference(
    a: Floats, b: Floats, terms: tuple[Term, ...], level: float, method: str
) -> Estimate:
    return symmetric(float(a.mean() - b.mean()), Spread(terms), level=level, method=method, null=0)


@dataclass(frozen=True)
class Equivalence:
    """Whether a difference lies between two bounds."""

    difference: Estimate
    """With its 1 - 2 alpha interval, which lies inside the bounds exactly where `equivalent`."""
    t_lower: float
    p_lower: float
    """The test that the difference is above the lower bound."""
    t_upper: float
    p_upper: float
    """The test that it is below the upper bound."""
    p: float
    """The larger of the two."""
    equivalent: bool
    """Whether `p` is below alpha."""


def tost(
    x: ArrayLike,
    y: ArrayLike,
    lower: float,
    upper: float,
    *,
    paired: bool = False,
    alpha: float = 0.05,
) -> Equivalence:
    """Two one-sided t tests that mean(x) - mean(y) lies between two bounds (Schuirmann 1987).

    Args:
        x: One sample.
        y: The other.
        lower: The lowest difference that counts as equivalent, in the scores' units.
        upper: The highest.
        paired: Whether x and y are matched. If not, the tests are Welch's.
        alpha: The significance level of each one-sided test.

    Returns:
        An Equivalence: `equivalent`, `p`, each test's t and p, and the Estimate `difference`.

    Examples:
        >>> test = tost([84.1, 84.9, 84.4, 85.0], [83.2, 83.9, 84.2, 83.0], -2, 2)
        >>> test.equivalent, test.p
        (True, 0.0180...)
    """
    if finite(lower, "lower") >= finite(upper, "upper"):
        raise ValueError(f"lower must be below upper, but they are {lower} and {upper}")
    if not 0 < alpha < 0.5:
        raise ValueError(f"alpha must lie between 0 and 0.5, but is {alpha}")
    a, b = two_samples(x, y, paired=paired)
    terms = [(float(s.var(ddof=1)) / len(s), len(s) - 1) for s in ([a - b] if paired else [a, b])]
    se = math.sqrt(sum(variance for variance, _ in terms))
    if se <= NOISE * max(np.abs(a).max(), np.abs(b).max()):
        raise ValueError("the scores do not vary, so there is nothing to test against")
    df = satterthwaite(terms)
    value, half = float(a.mean() - b.mean()), t_critical(1 - 2 * alpha, df) * se
    method = "paired-t" if paired else "welch"
    difference = Estimate(value=value, ci=(value - half, value + half), se=se, df=df, method=method)
    t_lower, t_upper = (value - lower) / se, (value - upper) / se
    p_lower, p_upper = t_cdf(-t_lower, df), t_cdf(t_upper, df)
    p = max(p_lower, p_upper)
    return Equivalence(difference, t_lower, p_lower, t_upper, p_upper, p, p < alpha)
