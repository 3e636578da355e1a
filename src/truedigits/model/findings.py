"""One table's results at full precision and on the printed scale (points, under `percent`)."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from truedigits.model.estimate import Estimate
from truedigits.model.keys import NO_LEVELS, TASK, Key, Levels, system_name

Verdict = Literal["better", "worse", "unresolved"]
Practical = Literal["meaningful", "negligible", "undecided"]
Rank = Literal["best", "tied", "second", "untested"]


@dataclass(frozen=True)
class Scale:
    """What the digit rule must know about a number."""

    unit: Literal["plain", "percent", "points", "statistic", "count", "exact"] = "plain"
    """`percent` is a share of 100; `points` is any other percentage (a difference, a lift);
    `statistic` has no uncertainty of its own (F, a detectable effect); `count` is exact, and
    so is `exact`, which need not be whole."""
    null: float | None = None
    """The value that means no effect. Rounding never moves a limit onto it."""
    low: float | None = None
    high: float | None = None
    """The valid range, which a symmetric ± may not leave."""
    digits: int = 3
    """The significant digits of a `statistic`."""

    @property
    def exact(self) -> bool:
        """Whether such a number never has an interval."""
        return self.unit in ("statistic", "count", "exact")


PLAIN = Scale()
PERCENT = Scale("percent", low=0.0, high=100.0)
DIFFERENCE = Scale(null=0.0)
POINTS = Scale("points", null=0.0)
STATISTIC = Scale("statistic")
COUNT = Scale("count")
EXACT = Scale("exact")
CORRELATION = Scale(null=0.0, low=-1.0, high=1.0)
EXPLAINED = Scale(null=0.0, low=0.0, high=1.0)
"""A share of the variance."""
RATIO = Scale(null=1.0, low=0.0)
WIN_CHANCE = Scale(null=0.5, low=0.0, high=1.0)
TWO_DIGITS = Scale("statistic", digits=2)
TWO_DIGITS_UP_TO_ONE = Scale("statistic", digits=2, high=1.0)


@dataclass(frozen=True)
class Quantity:
    """A further number that belongs to a result, such as an effect size."""

    estimate: Estimate
    scale: Scale = PLAIN
    over: str | None = None
    """For an effect size: `seeds`, `items` or `tasks`."""
    magnitude: str | None = None
    """For an effect size: its word in the standard's bands."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """What estimates and comparisons have in common."""

    key: Key
    estimate: Estimate
    scale: Scale = PLAIN
    extras: dict[str, Quantity] = field(default_factory=dict)
    """Further numbers, by their name in the result JSON. They are rounded like the rest."""
    labels: dict[str, str] = field(default_factory=dict)
    """Further outcomes in words, by their name in the result JSON."""
    n_levels: dict[str, int] = field(default_factory=dict)
    """How many levels of each rolled-up factor are averaged in it."""

    @property
    def detects_nothing(self) -> bool:
        """Whether its minimum detectable effect is larger than any difference can be."""
        return self.labels.get("detectable") == "none"


@dataclass(frozen=True, kw_only=True)
class Entry(Result):
    """One row of `estimates`."""

    sd: float | None = None
    """The standard deviation over seeds."""
    sd_step: float | None = field(default=None, repr=False)
    """To which the files rounded that, where they gave it."""
    rank: Rank | None = None
    """`tied` cannot be told from the best; `second` is the highest that can. `untested` has
    no test against the best, or escapes it only by its own noise."""
    beaten: bool = False
    """A test shows it to be worse than another in its contest."""
    rank_ci: tuple[int, int] | None = None
    """The best and the worst place in its contest, from 1, that the tests do not rule out."""
    runs: dict[str, float] = field(default_factory=dict)
    """Each seed's own value."""
    files: tuple[str, ...] = ()
    citable: bool = True
    """False keeps it to the result JSON: no macro is made of it."""


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """One row of `comparisons`: system minus baseline.

    Its `extras`, where they apply: `mde`, `power` (at the sesoi), `n_seeds_needed`,
    `n_items_needed`, `fixed_test_set` (the seeds-only interval). Its `labels`: `limited_by`.
    """

    higher_is_better: bool = True
    p_adjusted: float | None = None
    verdict: Verdict = "unresolved"
    sesoi: float | None = None
    practical: Practical | None = None
    effects: dict[str, Quantity] = field(default_factory=dict)
    """Effect sizes. The first is the one that tables and sentences print."""


@dataclass(frozen=True)
class BuildWarning:
    """A warning. `levels` and `metric` keep it out of tables that it does not concern."""

    code: str
    message: str
    """For the author: what was seen and what to do."""
    note: str | None = None
    """For the paper's reader: a plain sentence that goes under the table. Those of its `levels`
    that it names in backticks print as their labels."""
    levels: Levels = NO_LEVELS
    metric: str | None = None
    together: str | None = None
    """What a short note says in place of many such notes. `{n}` is their number, and `{total}`
    the sum of their `amount`."""
    amount: int = 0

    def __post_init__(self) -> None:
        # A file's name need not be Unicode, and no output could hold it then.
        for name in ("message", "note"):
            if text := getattr(self, name):
                object.__setattr__(self, name, text.encode(errors="replace").decode())

    @property
    def system(self) -> str | None:
        return system_name(self.levels)

    @property
    def task(self) -> str | None:
        return self.levels.get(TASK)


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """One choice that `tune` made."""

    cell: Levels
    """The levels of the results that rest on it. It lacks the factors that share one choice."""
    part: Levels = NO_LEVELS
    """The run or the rolled-up level that it is for, where a cell has several choices."""
    chosen: Levels
    tried: tuple[Levels, ...]


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything that one table's analysis found."""

    estimates: tuple[Entry, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    summaries: tuple[Comparison, ...] = ()
    """Each pair's mean difference over all settings. Its `extras` count the verdicts."""
    warnings: tuple[BuildWarning, ...] = ()
    curves: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """Series that only a figure draws."""
    tunings: tuple[Tuning, ...] = ()
    family: int | None = None
    """How many tests the p values are adjusted for, if that is more than the comparisons."""
