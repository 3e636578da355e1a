"""`method: bootstrap` and `method: bca`, and the default for BLEU, chrF and a user's function.

Each set of resamples is seeded from what it resamples: the setting and its items, or one system's
runs. Other systems, the order of rows and the look of the table therefore change nothing.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from truedigits.config.study import Rules
from truedigits.errors import count
from truedigits.inference.linearized import Linearized, is_calibration
from truedigits.inference.means import StatisticalTest
from truedigits.inference.observations import FEW_EVENTS, Average, Observations, described
from truedigits.inference.pair import Pair
from truedigits.model.estimate import Estimate, alpha_of
from truedigits.model.findings import BuildWarning
from truedigits.model.variance import CLUSTERS, ITEMS
from truedigits.stats.arrays import Floats
from truedigits.stats.bootstrap import (
    BootstrapDistribution,
    Resampled,
    count_batches,
    has_few_values,
    independent_sum,
    resampled_discrete_means,
    resampled_sums,
    with_p,
)
from truedigits.stats.delta import shaped
from truedigits.stats.distributions import t_quantile
from truedigits.stats.normal import normal_quantile
from truedigits.stats.roots import p_by_inversion
from truedigits.stats.spread import Spread

_FEW_UNITS = 20
"""Below this, the percentile interval covers less than 93% even on normal scores."""

_AT_ONCE = 2**15
"""The weights that a metric is given at once. Larger arrays cost more to allocate than to fill."""
_MOST_UNDEFINED = 0.01
"""The share of the resamples that may leave a metric undefined without a warning."""
_REMEDY = "Remove `method` to get an interval that allows for it."


def few_units(metric: str, n: float, unit: str) -> Iterator[BuildWarning]:
    if n < _FEW_UNITS - 1e-9:
        yield BuildWarning(
            f"bootstrap-few-{unit}",
            f"The bootstrap of `{metric}` rests on fewer than {_FEW_UNITS} {unit}, so its "
            "intervals are too narrow: one of 95% for a mean covers 75% at three, 89% at ten. "
            + _REMEDY,
            f"With so few {unit}, bootstrap intervals cover less often than stated.",
        )


@dataclass(frozen=True, eq=False)
class BootstrapTest(StatisticalTest):
    """Resamples items where it has them, else runs. What it cannot resample keeps its t term."""

    fallback: StatisticalTest
    rules: Rules
    warnings: list[BuildWarning]
    bca: bool = False
    expanded: bool = False
    """Stretch an interval to the width of a t interval on as many units."""

    @cached_property
    def _resampler(self) -> _Resampler:
        return _Resampler(self.rules.resamples)

    def expect(self, cell: Observations) -> None:
        self._resampler.expect(cell)

    def estimate(self, cell: Observations, level: float) -> Estimate:
        spread = cell.spread
        guarded = Spread(spread.runs, cell.guarded_noise)
        found = self._interval(lambda: self._resampler.of(cell), guarded, level, cell)
        if found is None:
            return self.fallback.estimate(cell, level)
        if self.expanded and isinstance(cell, Linearized) and cell.form == "log" and found.ci:
            found = replace(found, ci=(found.ci[0], max(found.ci[1], _upper_limit(cell, level))))
        return described(found, cell)

    def difference(self, pair: Pair, level: float) -> Estimate:
        a, b, spread = pair.a, pair.b, pair.spread
        found = self._interval(lambda: self._resampler.of_pair(pair), spread, level, a, b)
        if found is None:
            return self.fallback.difference(pair, level)
        return described(found, a, b, spread=spread)

    def check(self, cells: Sequence[Observations]) -> None:
        pairs, resamples = math.comb(len(cells), 2), self.rules.resamples
        if 2 * pairs / (resamples + 1) >= self.rules.alpha:
            message = (
                f"{count(resamples, 'resample')} cannot give a p value small enough for a family "
                f"of {count(pairs, 'pair')}, so no system can stand out from the rest. "
                f"Set the standard's `resamples` above {math.ceil(2 * pairs / self.rules.alpha)}."
            )
            self.warnings.append(BuildWarning("few-resamples", message))

    def _interval(
        self,
        draw: Callable[[], Resampled | None],
        spread: Spread,
        level: float,
        *cells: Observations,
    ) -> Estimate | None:
        """None where the default must serve."""
        by_items = all(map(_is_per_item, cells))
        # An average may hold a judge's corrected scores, whose few labels no resample allows for.
        labelled = any(leaf.n_labels for cell in cells for leaf, _ in cell.leaves)
        if labelled or (self.expanded and not by_items):
            return None
        if by_items and any(map(is_calibration, cells)):
            self._skip("the calibration error is biased upward, and its resamples more so")
            return None
        if (drawn := draw()) is None:
            self._skip(
                f"there are neither items nor several {cells[0].replicate.plural} to resample"
            )
            return None
        found = BootstrapDistribution(drawn, bca=self.bca)
        if not found.varies or found.undefined > 0.5:
            self._skip("the resamples do not vary, or most leave the metric undefined")
            return None
        resampled = Spread(items=spread.items) if by_items else Spread(spread.runs)
        self._warn(found, resampled, by_items, cells)
        if self.expanded or (spread.runs if by_items else spread.items):
            return self._combined(found, spread, resampled, alpha_of(level), cells)
        return found.estimate(alpha_of(level), 0 if len(cells) == 2 else None)

    def _combined(
        self,
        found: BootstrapDistribution,
        spread: Spread,
        resampled: Spread,
        alpha: float,
        cells: Sequence[Observations],
    ) -> Estimate:
        """Each limit reaches as much further as the other term widens the two-term interval."""
        value = found.value

        def reach(side: int, alpha: float) -> float:
            distance = max((found.limits(alpha)[side] - value) * (2 * side - 1), 0.0)
            rest = spread.half_width(alpha) ** 2 - resampled.half_width(alpha) ** 2
            return math.sqrt((distance * self._stretch(resampled, alpha)) ** 2 + max(rest, 0.0))

        low, high = (Pair(*cells) if len(cells) == 2 else cells[0]).within
        two_terms = spread.runs and spread.items
        combined = Estimate(
            value=value,
            ci=(max(value - reach(0, alpha), low), min(value + reach(1, alpha), high)),
            se=math.sqrt(found.se**2 + max(spread.variance - resampled.variance, 0.0)),
            method=f"{found.method}-two-term" if two_terms else "expanded-bootstrap",
        )
        if len(cells) == 1:
            return combined
        p = p_by_inversion(lambda alpha: reach(value < 0, alpha), value, stepped=True)
        return with_p(combined, max(p, found.smallest_p), 0.0, alpha)

    def _stretch(self, resampled: Spread, alpha: float) -> float:
        if not (self.expanded and resampled.items and alpha < 1):
            return 1.0
        df = resampled.items.df
        return t_quantile(alpha / 2, df) / normal_quantile(alpha / 2) * math.sqrt(1 + 1 / df)

    def _skip(self, reason: str) -> None:
        message = f"Some results have no bootstrap interval, since {reason}."
        if self.expanded:
            self.warnings.append(BuildWarning("no-bootstrap", f"{message} They are not exact."))
        else:
            note = "Where the bootstrap does not apply, the default interval is used."
            self.warnings.append(
                BuildWarning("no-bootstrap", f"{message} The default is used there.", note)
            )

    def _warn(
        self,
        found: BootstrapDistribution,
        resampled: Spread,
        by_items: bool,
        cells: Sequence[Observations],
    ) -> None:
        name = cells[0].metric
        if found.undefined > _MOST_UNDEFINED:
            message = (
                f"`{name}` is undefined in over {_MOST_UNDEFINED:.0%} of the resamples, which may "
                "lack a rare class. Those are left out, so its intervals may be too narrow."
            )
            self.warnings.append(BuildWarning("undefined-resamples", message))
        if self.expanded:
            return
        source = CLUSTERS if cells[0].n_clusters else ITEMS if by_items else cells[0].replicate
        df = resampled.items.df if resampled.items else min(s.n_runs for s in cells) - 1
        self.warnings.extend(few_units(name, df + 1, source.plural))
        if resampled.variance < FEW_EVENTS * resampled.guard:
            message = (
                f"Very few items decide `{name}`: a system is near 0 or 100%, or two systems "
                f"seldom differ. Bootstrap intervals are too narrow there. {_REMEDY}"
            )
            self.warnings.append(BuildWarning("bootstrap-edge", message))


class _Resampler:
    """Systems on the same items share their resamples, so all their pairs come for free."""

    def __init__(self, resamples: int) -> None:
        self.resamples = resamples
        # Weak, since a cell may be replaced by a copy, or be narrowed for just one pair.
        self._waiting: defaultdict[Hashable, WeakSet[Observations]] = defaultdict(WeakSet)
        self._draws: WeakKeyDictionary[Observations, Floats] = WeakKeyDictionary()

    def expect(self, cell: Observations) -> None:
        """Announce a cell, so that one pass over the resamples serves its whole contest."""
        if cell.grid is not None:
            self._waiting[_batch(cell)].add(cell)

    def of(self, cell: Observations) -> Resampled | None:
        """None where there is nothing to resample."""
        if not _is_per_item(cell):
            return self._of_runs(cell)
        if isinstance(cell, Average) and not cell.same_items:
            return _sum([self.of(part) for part in cell.parts], cell.weights)
        if _is_discrete(cell, cell.by_item):
            return self._discrete(cell, cell.value, cell.by_item)
        return self._shared(cell)

    def of_pair(self, pair: Pair) -> Resampled | None:
        a, b = pair.a, pair.b
        if not (_is_per_item(a) and _is_per_item(b)):
            if not pair.paired_runs:
                return _sum([self._of_runs(a), self._of_runs(b)], (1, -1))
            if isinstance(a, Average) and not a.shares_runs:
                return _sum([self._of_gaps(part) for part in pair.parts], a.weights)
            return self._of_gaps(pair)
        if isinstance(a, Average) and not a.same_items:
            return _sum([self.of_pair(part) for part in pair.parts], a.weights)
        if not pair.leaves[0].same_items:
            return _sum([self.of(a), self.of(b)], (1, -1))
        if _is_discrete(a, pair.by_item):
            return self._discrete(a, pair.value, pair.by_item)
        return self._shared(a).paired_minus(self._shared(b))

    def _of_runs(self, cell: Observations) -> Resampled | None:
        if isinstance(cell, Average) and not cell.shares_runs:
            return _sum([self._of_runs(part) for part in cell.parts], cell.weights)
        return self._mean(cell.runs, f"seeds/{cell.key.setting.name}/{cell.system}")

    def _of_gaps(self, pair: Pair) -> Resampled | None:
        return (
            self._mean(pair.by_run, f"seeds/{pair.a.key.setting.name}")
            if len(pair.a.runs)
            else None
        )

    def _mean(self, values: Floats, stream: str) -> Resampled | None:
        if (n := len(values)) < 2:
            return None
        draws = resampled_sums(values[None, :], self.resamples, stream)[0] / n
        return Resampled(float(values.mean()), draws, (values - values.mean()) / n)

    def _discrete(self, cell: Observations, value: float, by_item: Floats) -> Resampled:
        draws = resampled_discrete_means(by_item, self.resamples, _stream(cell))
        return Resampled(value, draws, (by_item - value) / len(by_item))

    def _shared(self, cell: Observations) -> Resampled:
        if cell not in self._draws:
            self._draw(cell)
        influence = _by_unit(cell, cell.by_item - cell.value) / len(cell.by_item)
        return Resampled(cell.value, self._draws[cell], influence)

    def _draw(self, cell: Observations) -> None:
        cells = list(dict.fromkeys([cell, *self._waiting.pop(_batch(cell), [])]))
        computed = [each for each in cells if isinstance(each, Linearized)]
        draws = (
            _resampled_metrics(computed, self.resamples)
            if computed
            else _resampled_means(cells, self.resamples)
        )
        self._draws.update(zip(cells, draws, strict=True))


def _resampled_means(cells: Sequence[Observations], resamples: int) -> Floats:
    """Cells × resamples, for cells of one batch."""
    first = cells[0]
    rows = [*(cell.by_item for cell in cells), np.ones(len(first.by_item))]
    by_unit = np.array([_by_unit(first, row) for row in rows])
    sums = resampled_sums(by_unit, resamples, _stream(first))
    return np.asarray(sums[:-1] / sums[-1])


def _resampled_metrics(cells: Sequence[Linearized], resamples: int) -> Floats:
    """The same for a metric that must be computed anew in each resample."""
    first, n = cells[0], len(cells[0].by_item)
    draws, step = [], max(_AT_ONCE // n, 1)
    for batch in count_batches(first.n_clusters or n, resamples, _stream(first)):
        for start in range(0, len(batch), step):
            counts = batch[start : start + step]
            counts = counts if first.clusters is None else counts.take(first.clusters, axis=1)
            draws.append([cell.at(counts) for cell in cells])
    return np.hstack(draws)


def _upper_limit(cell: Observations, level: float) -> float:
    """A low BLEU rests on a few long matches, and a sample without them varies too little.

    So the items' part of the interval is taken on the log scale.
    """
    items, alpha = Spread(items=cell.spread.items), alpha_of(level)
    limits = shaped(cell.value, items, "log", level=level, within=cell.within, resolution=0).ci
    reach = limits[1] - cell.value if limits else 0.0
    rest = max(cell.spread.half_width(alpha) ** 2 - items.half_width(alpha) ** 2, 0.0)
    return min(cell.value + math.sqrt(reach**2 + rest), cell.within[1])


def _is_per_item(cell: Observations) -> bool:
    if isinstance(cell, Average):
        return not cell.is_bound and all(map(_is_per_item, cell.parts))
    return cell.grid is not None


def _stream(cell: Observations) -> str:
    items = cell.leaves[0][0].items
    first = None if items is None else items[0]
    return f"items/{cell.key.setting.name}/{first}/{cell.n_items}/{cell.n_clusters}"


def _batch(cell: Observations) -> Hashable:
    """Cells that lost different items can have one stream, and yet clusters of other sizes."""
    clusters = None if cell.clusters is None else cell.clusters.tobytes()
    return _stream(cell), clusters, isinstance(cell, Linearized)


def _is_discrete(cell: Observations, by_item: Floats) -> bool:
    return cell.clusters is None and not cell.linearized and has_few_values(by_item)


def _by_unit(cell: Observations, by_item: Floats) -> Floats:
    if cell.clusters is None:
        return by_item
    return np.asarray(np.bincount(cell.clusters, by_item), dtype=float)


def _sum(parts: Sequence[Resampled | None], weights: Sequence[float]) -> Resampled | None:
    known = [part for part in parts if part is not None]
    return independent_sum(known, weights) if len(known) == len(parts) else None
