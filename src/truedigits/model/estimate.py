"""What every statistic returns."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from truedigits.model.variance import SEEDS, Assumption

Interval = tuple[float, float]

Style = Literal["pm", "interval", "sd", "se", "bare"]
"""How an estimate's uncertainty is printed."""

DIGIT_LEVEL = 0.95
"""The level of the interval from which the digit rule works."""


SIZE_FIELDS = ("n_seeds", "n_items", "n_clusters", "n_tasks")
"""Those of an Estimate that a paper can cite as its sample sizes."""

P_FLOOR = 1e-100
"""A search for a p value stops here, before quantiles with 1 df overflow when they are squared."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A value with its uncertainty. What is undefined is None and has a `reason`, never NaN."""

    value: int | float | None
    """A count stays an int, also in JSON."""
    ci: Interval | None = None
    """Two-sided, at the level that was asked for."""
    se: float | None = None
    """The square root of the estimated variance."""
    method: str
    """A short id, such as `t`, `wilson` or `two-term`."""
    varies: tuple[str, ...] = ()
    """What the interval treats as random, such as `seeds`, `items`, `clusters` or `tasks`."""
    replicate: str = field(default=SEEDS.key, repr=False)
    """The source of variance that tells the runs apart."""
    n_seeds: int | None = None
    """The number of runs."""
    crossed: tuple[tuple[str, int], ...] = field(default=(), repr=False)
    """Where the runs cross two sources of variance, how many of each there are."""
    test_share: float | None = field(default=None, repr=False)
    """Where the runs are splits of one data set, the share that each tests on."""
    assumes: tuple[Assumption, ...] = field(default=(), repr=False)
    n_items: int | None = None
    n_clusters: int | None = None
    n_tasks: int | None = None
    n_labels: int | None = field(default=None, repr=False)
    """The fewest human labels in any run, where those correct a judge's scores."""
    signatures: tuple[str, ...] = field(default=(), repr=False)
    """sacreBLEU's record of how the metric was computed."""
    df: int | float | None = None
    p: float | None = None
    """Two-sided and unadjusted. It is below alpha exactly where `ci` excludes the null."""
    reason: str | None = None
    """Why `value` or `ci` is None."""
    adjusted_level: float | None = field(default=None, repr=False)
    """The level of `ci`, where that is adjusted for a family of comparisons."""
    step: float | None = field(default=None, repr=False)
    """To which the files rounded the means behind it. No finer digit is known."""
    ci95: Interval | None = None
    """Where the level is not 95%, the 95% interval, from which the digit rule works."""

    def __post_init__(self) -> None:
        numbers = (self.value, self.se, self.df, self.p, *(self.ci or ()))
        if not all(map(math.isfinite, filter(None, numbers))):
            raise ValueError(f"an Estimate must be finite: {self}")
        if self.value is None and not self.reason:
            raise ValueError("an undefined Estimate must give its reason")

    def scaled(self, factor: float) -> Estimate:
        """The same estimate in other units; `factor` is positive."""
        return replace(
            self,
            value=None if self.value is None else self.value * factor,
            ci=self.ci and (self.ci[0] * factor, self.ci[1] * factor),
            ci95=self.ci95 and (self.ci95[0] * factor, self.ci95[1] * factor),
            se=None if self.se is None else self.se * factor,
            step=self.step and self.step * factor,
        )


def alpha_of(level: float) -> float:
    """0.05 for 0.95, without float noise."""
    return round(1 - level, 12)


def with_ci95(estimate_at: Callable[[float], Estimate], level: float) -> Estimate:
    """The estimate at `level`, fit to be printed without its interval."""
    found = estimate_at(level)
    return found if level == DIGIT_LEVEL else replace(found, ci95=estimate_at(DIGIT_LEVEL).ci)
