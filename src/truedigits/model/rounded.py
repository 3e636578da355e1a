"""Results as decimal digits. Tables, sentences and macros all print these same objects."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from truedigits.model.estimate import Estimate, Style
from truedigits.model.findings import BuildWarning, Comparison, Entry, Tuning
from truedigits.model.text import Face

DIGIT_FIELDS = ("value", "low", "high", "minus", "plus", "sd", "se")
"""Those of a Rounded that hold digits."""


@dataclass(frozen=True, kw_only=True)
class Rounded:
    """Digits as ASCII text (`-0.40`), and the rule that chose them."""

    value: str
    """A `statistic` that all but touches the top of its range reads like `>0.99`. A huge or tiny
    number may read `2.1e15`, and then all its parts have that exponent."""
    low: str | None = None
    high: str | None = None
    """Limits, rounded outward. One that all but touches the null reads `>0` or `<0`."""
    minus: str | None = None
    plus: str | None = None
    """Distances to the limits. They are equal where a symmetric ± is fair."""
    two_sided: bool = False
    """Both distances are printed even if they are equal, as its column's others are."""
    sd: str | None = None
    se: str | None = None
    unit: int
    """The last digit of `value` stands for 10 ** unit."""
    unsupported: bool = False
    """The data support fewer digits than even this."""
    rule: str
    """Why these digits, in a sentence."""

    @property
    def below(self) -> str:
        """`minus` with its sign, which a distance of zero goes without."""
        return f"-{self.minus}" if self.minus and not is_zero(self.minus) else self.minus or ""

    @property
    def is_lopsided(self) -> bool:
        """Whether it prints two distances in place of a ±."""
        return self.two_sided or self.minus != self.plus


def is_zero(digits: str) -> bool:
    return not digits.partition("e")[0].strip("0.")


@dataclass(frozen=True)
class RoundedP:
    """A p value, as in `= 0.03` or `< 0.001`."""

    relation: Literal["=", "<", ">"]
    value: str


@dataclass(frozen=True, kw_only=True)
class RoundedResult:
    """The digits of one result. An undefined number is None, or absent from its dict."""

    number: Rounded | None
    """As the table's style prints it. A comparison always has its interval."""
    detailed: Rounded | None
    """With its interval, whatever the style."""
    p: RoundedP | None = None
    extras: dict[str, Rounded] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class RoundedEntry(RoundedResult):
    entry: Entry
    style: Style = "pm"
    """The table's, or its column's own."""
    face: Face | None = None
    """Bold or underlined, once the table's marks are settled."""
    signs: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RoundedComparison(RoundedResult):
    comparison: Comparison
    p_adjusted: RoundedP | None = None
    sesoi: str | None = None
    effects: dict[str, Rounded] = field(default_factory=dict)
    bare: dict[str, Rounded] = field(default_factory=dict)
    """Its `difference`, `percent` or `ratio`, fit to stand without an interval beside a score."""
    printed_effect: str | None = None
    """The name of the effect size to print, or "" for none. By default, the first."""


@dataclass(frozen=True, kw_only=True)
class RoundedFindings:
    """Findings in the same order, with the warnings that rounding adds."""

    style: Style
    estimates: tuple[RoundedEntry, ...]
    comparisons: tuple[RoundedComparison, ...]
    warnings: tuple[BuildWarning, ...]
    summaries: tuple[RoundedComparison, ...] = ()
    tunings: tuple[Tuning, ...] = ()
    family: int | None = None

    @property
    def all_estimates(self) -> list[Estimate]:
        """Those of the entries and then of the comparisons, before rounding."""
        entries = [each.entry.estimate for each in self.estimates]
        return entries + [each.comparison.estimate for each in self.comparisons]
