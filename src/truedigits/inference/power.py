"""What a comparison could have detected. It never uses the observed effect."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from truedigits.config.study import Rules
from truedigits.errors import count
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    COUNT,
    TWO_DIGITS,
    TWO_DIGITS_UP_TO_ONE,
    BuildWarning,
    Comparison,
    Quantity,
)
from truedigits.model.variance import ITEMS, SOURCES, VarianceSource
from truedigits.scores.naming import setting_name
from truedigits.stats.power import (
    detectable,
    detectable_ncp,
    items_needed,
    limited_by,
    power_for,
    runs_needed,
)
from truedigits.stats.spread import ItemNoise, Spread

_METHOD = "noncentral-t"


def power_check(
    pair: Pair, sesoi: float | None, multiplier: float, rules: Rules
) -> tuple[dict[str, Quantity], dict[str, str]]:
    """A comparison's extras and labels. `multiplier` takes fractions to the scale of `sesoi`."""
    spread, alpha = pair.spread, rules.alpha
    if pair.tried != 1 or not pair.has_uncertainty or spread.variance + spread.guard == 0:
        return {}, {}
    mde = detectable(expected_spread(pair, 0.0), alpha=alpha, power=rules.power)
    if pair.discordant:  # A difference of d takes a discordance of at least d.
        mde = max(
            mde, detectable_ncp(None, alpha=alpha, power=rules.power) ** 2 / len(pair.a.by_item)
        )
    extras = {"mde": Quantity(Estimate(value=mde * multiplier, method=_METHOD), TWO_DIGITS)}
    if sesoi is not None:
        extras |= _at_sesoi(pair, sesoi / multiplier, rules)
    by_runs = limited_by(spread, alpha=alpha) != ITEMS.plural
    labels = {"limited_by": (pair.a.replicate if by_runs else ITEMS).plural}
    return extras, labels | ({"detectable": "none"} if mde > largest_difference(pair) else {})


def largest_difference(pair: Pair) -> float:
    """The width of the metric's range: 1 for a proportion, and infinite if it has no bounds."""
    low, high = pair.a.within
    return high - low


def expected_spread(pair: Pair, effect: float) -> Spread:
    """The spread to plan with, were the true difference `effect` (as a fraction)."""
    if not pair.discordant:
        return pair.spread
    n = len(pair.a.by_item)
    return Spread(items=ItemNoise.of(max(sum(pair.discordant) / n, abs(effect)) / n))


def _at_sesoi(pair: Pair, effect: float, rules: Rules) -> dict[str, Quantity]:
    spread, alpha, target = expected_spread(pair, effect), rules.alpha, rules.power
    power = power_for(spread, effect, alpha=alpha)
    extras = {"power": Quantity(Estimate(value=power, method=_METHOD), TWO_DIGITS_UP_TO_ONE)}
    if not pair.has_independent_runs:
        return extras
    if all(side.n_runs > 1 or side.deterministic for side in (pair.a, pair.b)) and spread.runs:
        if pair.a.moderated or pair.b.moderated:  # With more runs there is little to borrow.
            spread = Pair(*(replace(side, moderated=None) for side in (pair.a, pair.b))).spread
        runs = runs_needed(spread, effect, alpha=alpha, power=target)
        extras["n_seeds_needed"] = _count(runs, pair.a.replicate)
    if any(each.a.n_labels for each in pair.leaves):
        reason = "the precision depends on the human labels, more than on the items"
        extras["n_items_needed"] = Quantity(
            Estimate(value=None, method=_METHOD, reason=reason), COUNT
        )
    elif spread.items and (n := min(pair.a.n_items or 0, pair.b.n_items or 0)):
        items = items_needed(spread, n, effect, alpha=alpha, power=target)
        extras["n_items_needed"] = _count(items, ITEMS)
    return extras


def _count(n: int | None, source: VarianceSource) -> Quantity:
    otherwise = f"more {source.plural} alone cannot reach the target power"
    return Quantity(Estimate(value=n, method=_METHOD, reason=None if n else otherwise), COUNT)


def underpowered(comparisons: Sequence[Comparison], target: float) -> Iterator[BuildWarning]:
    """One warning a metric, with the remedy for its weakest comparison."""
    weak: dict[str | None, list[tuple[float, Comparison]]] = {}
    for each in comparisons:
        if (power := _extra(each, "power")) is not None and power < target:
            weak.setdefault(each.key.metric, []).append((power, each))
    for metric, found in weak.items():
        power, worst = min(found, key=lambda pair: pair[0])
        key = worst.key
        where = f" on `{setting_name(key.setting)}`" if key.setting else ""
        yield BuildWarning(
            "underpowered",
            f"In {count(len(found), 'comparison')} of `{metric}`, the power to detect the sesoi "
            f"of {worst.sesoi:g} is under {target:.0%}. It is lowest for "
            f"`{key.group or key.system}` against `{key.baseline}`{where}: "
            f"{math.floor(100 * power)}%. {_remedy(worst)}",
        )


def _remedy(comparison: Comparison) -> str:
    runs, assumes = SOURCES[comparison.estimate.replicate].plural, comparison.estimate.assumes
    if "corrected-t" in assumes:
        return "More splits of the same data add little: it takes a larger data set."
    if "crossed-runs" in assumes:
        return "It takes more templates or more seeds. How many is not worked out where they cross."
    units = {"n_seeds_needed": f"{runs} a system", "n_items_needed": ITEMS.plural}
    ways = [f"{n:,} {unit}" for name, unit in units.items() if (n := _extra(comparison, name))]
    if comparison.estimate.n_labels:
        return f"Reaching the target takes more human labels{''.join(f', or {w}' for w in ways)}."
    if ways:
        return f"Reaching the target takes about {' or '.join(ways)}."
    if "borrowed-run" in assumes:
        return "Run the system that has one run again, with other seeds."
    if units.keys() <= comparison.extras.keys():
        return f"Reaching the target takes both more {runs} and more items."
    return "Reaching the target takes far more data."


def _extra(comparison: Comparison, name: str) -> float | None:
    return comparison.extras[name].estimate.value if name in comparison.extras else None
