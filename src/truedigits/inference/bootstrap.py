"""`method: bootstrap` and `method: bca`, and the default for a user's own function.

Each set of resamples is seeded from what it resamples: the task and its items, or one system's
runs. Other systems, the order of rows and the look of the table therefore change nothing.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import count
from truedigits.inference.computed_design import ComputedDesign, is_calibration
from truedigits.inference.design import described
from truedigits.inference.linearized import Computed
from truedigits.inference.observations import FEW_EVENTS, Average, Pair, Sample
from truedigits.model.estimate import Estimate
from truedigits.model.findings import BuildWarning
from truedigits.scores.coded import Floats
from truedigits.scores.scores import Scores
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
from truedigits.stats.distributions import t_quantile
from truedigits.stats.normal import normal_quantile
from truedigits.stats.roots import p_by_inversion
from truedigits.stats.spread import Spread


class Resampler:
    """Systems on the same items share their resamples, so all their pairs come for free."""

    def __init__(self, resamples: int) -> None:
        self.resamples = resamples
        self._waiting: defaultdict[str, list[Sample]] = defaultdict(list)
        self._draws: dict[Sample, Floats] = {}

    def expect(self, sample: Sample) -> None:
        """Announce a cell, so that one pass over the resamples serves its whole column."""
        if sample.grid is not None and not isinstance(sample, Computed):
            self._waiting[_stream(sample)].append(sample)

    def of(self, sample: Sample) -> Resampled | None:
        """None where there is nothing to resample."""
        if not is_per_item(sample):
            return self._of_seeds(sample)
        if isinstance(sample, Average) and not sample.same_items:
            return _sum([self.of(part) for part in sample.parts], sample.weights)
        if _is_discrete(sample, sample.by_item):
            return self._discrete(sample, sample.value, sample.by_item)
        return self._shared(sample)

    def of_pair(self, pair: Pair) -> Resampled | None:
        a, b = pair.a, pair.b
        if not (is_per_item(a) and is_per_item(b)):
            if not pair.paired_seeds:
                return _sum([self._of_seeds(a), self._of_seeds(b)], (1, -1))
            if isinstance(a, Average) and not a.by_run:
                return _sum([self._of_gaps(part) for part in pair.parts], a.weights)
            return self._of_gaps(pair)
        if isinstance(a, Average) and not a.same_items:
            return _sum([self.of_pair(part) for part in pair.parts], a.weights)
        if not (pair.parts or [pair])[0].same_items:
            return _sum([self.of(a), self.of(b)], (1, -1))
        if _is_discrete(a, pair.by_item):
            return self._discrete(a, pair.value, pair.by_item)
        return self._shared(a).paired_minus(self._shared(b))

    def _of_seeds(self, sample: Sample) -> Resampled | None:
        if isinstance(sample, Average) and not sample.by_run:
            return _sum([self._of_seeds(part) for part in sample.parts], sample.weights)
        return self._mean(sample.runs, f"seeds/{sample.task}/{sample.system}")

    def _of_gaps(self, pair: Pair) -> Resampled | None:
        return self._mean(pair.by_seed, f"seeds/{pair.a.task}") if len(pair.a.runs) else None

    def _mean(self, values: Floats, stream: str) -> Resampled | None:
        if (n := len(values)) < 2:
            return None
        draws = resampled_sums(values[None, :], self.resamples, stream)[0] / n
        return Resampled(float(values.mean()), draws, (values - values.mean()) / n)

    def _discrete(self, sample: Sample, value: float, by_item: Floats) -> Resampled:
        draws = resampled_discrete_means(by_item, self.resamples, _stream(sample))
        return Resampled(value, draws, (by_item - value) / len(by_item))

    def _shared(self, sample: Sample) -> Resampled:
        if sample not in self._draws:
            self._draw(sample)
        influence = _by_unit(sample, sample.by_item - sample.value) / len(sample.by_item)
        return Resampled(sample.value, self._draws[sample], influence)

    def _draw(self, sample: Sample) -> None:
        stream, n = _stream(sample), len(sample.by_item)
        if isinstance(sample, Computed):
            units = np.arange(n) if sample.clusters is None else sample.clusters
            batches = count_batches(sample.n_clusters or n, self.resamples, stream)
            # A batch of few clusters can stand for very many items.
            parts = (
                part for c in batches for part in np.array_split(c, min(n // c.shape[1], len(c)))
            )
            self._draws[sample] = np.concatenate([sample.at(c[:, units]) for c in parts])
            return
        column = list(dict.fromkeys([sample, *self._waiting.pop(stream, [])]))
        rows = [_by_unit(each, each.by_item) for each in column] + [_by_unit(sample, np.ones(n))]
        *sums, sizes = resampled_sums(np.array(rows), self.resamples, stream)
        self._draws |= {each: total / sizes for each, total in zip(column, sums, strict=True)}


def is_per_item(sample: Sample) -> bool:
    cells = sample.parts if isinstance(sample, Average) else (sample,)
    return all(cell.grid is not None for cell in cells)


def _stream(sample: Sample) -> str:
    items = sample.parts[0].items if isinstance(sample, Average) else sample.items
    first = items and items.at(0)
    return f"items/{sample.task}/{first}/{sample.n_items}/{sample.n_clusters}"


def _is_discrete(sample: Sample, by_item: Floats) -> bool:
    return sample.clusters is None and not sample.linearized and has_few_values(by_item)


def _by_unit(sample: Sample, by_item: Floats) -> Floats:
    if sample.clusters is None:
        return by_item
    return np.asarray(np.bincount(sample.clusters, by_item), dtype=float)


def _sum(parts: Sequence[Resampled | None], weights: Sequence[float]) -> Resampled | None:
    known = [part for part in parts if part is not None]
    return independent_sum(known, weights) if len(known) == len(parts) else None


FEW_UNITS = 20
"""Below this, the percentile interval covers less than 93% even on normal scores."""

MOST_UNDEFINED = 0.01
_REMEDY = "Remove `method` to get an interval that allows for it."


def few_units(metric: str, n: float, unit: str) -> Iterator[BuildWarning]:
    if n < FEW_UNITS - 1e-9:
        yield BuildWarning(
            f"bootstrap-few-{unit}",
            f"The bootstrap of `{metric}` rests on fewer than {FEW_UNITS} {unit}, so its intervals "
            f"are too narrow: one of 95% for a mean covers 75% at three, 89% at ten. {_REMEDY}",
            f"With so few {unit}, bootstrap intervals cover less often than stated.",
        )


class BootstrapDesign(ComputedDesign):
    """Resamples items where it has them, else seeds. What it cannot resample keeps its t term."""

    def __init__(
        self, scores: Scores, study: Study, *, bca: bool = False, expanded: bool = False
    ) -> None:
        """An `expanded` interval is stretched to the width of a t interval on as many units."""
        super().__init__(scores, study)
        self.bca, self.expanded = bca, expanded
        self.resampler = Resampler(self.rules.resamples)
        self._p: dict[frozenset[Sample], float | None] = {}

    def cell(self, system: str, task: str | None, metric: str) -> Sample | None:
        if (sample := super().cell(system, task, metric)) is not None:
            self.resampler.expect(sample)
        return sample

    def estimate(self, sample: Sample) -> Estimate:
        spread = sample.spread
        guarded = (
            spread if isinstance(sample, Average) else Spread(spread.runs, sample.guarded_noise)
        )
        found = self._interval(lambda: self.resampler.of(sample), guarded, sample)
        return described(found, sample) if found else super().estimate(sample)

    def difference(self, a: Sample, b: Sample) -> Estimate:
        pair = self.pair(a, b)
        found = self._interval(lambda: self.resampler.of_pair(pair), pair.spread, a, b)
        return described(found, a, b, spread=pair.spread) if found else super().difference(a, b)

    def warnings(self, samples: Sequence[Sample]) -> list[BuildWarning]:
        pairs, resamples = math.comb(len(samples), 2), self.rules.resamples
        if 2 * pairs / (resamples + 1) >= self.rules.alpha:
            message = (
                f"{count(resamples, 'resample')} cannot give a p value small enough for a family "
                f"of {count(pairs, 'pair')}, so no system can stand out from the rest. "
                f"Set the standard's `resamples` above {math.ceil(2 * pairs / self.rules.alpha)}."
            )
            self.said.append(BuildWarning("few-resamples", message))
        return super().warnings(samples)

    def _interval(
        self, draw: Callable[[], Resampled | None], spread: Spread, *samples: Sample
    ) -> Estimate | None:
        """None where the default must serve."""
        by_items = all(map(is_per_item, samples))
        if self.expanded and not by_items:
            return None
        if by_items and any(map(is_calibration, samples)):
            self._skip("the calibration error is biased upward, and its resamples more so")
            return None
        if (replicates := draw()) is None:
            self._skip("there are neither items nor several seeds to resample")
            return None
        found = BootstrapDistribution(replicates, bca=self.bca)
        if not found.varies or found.undefined > 0.5:
            self._skip("the resamples do not vary, or most leave the metric undefined")
            return None
        resampled = Spread(items=spread.items) if by_items else Spread(spread.runs)
        self._caution(found, resampled, by_items, samples)
        if self.expanded or (spread.runs if by_items else spread.items):
            return self._combined(found, spread, resampled, samples)
        return found.estimate(self.rules.alpha, 0 if len(samples) == 2 else None)

    def _combined(
        self,
        found: BootstrapDistribution,
        spread: Spread,
        resampled: Spread,
        samples: Sequence[Sample],
    ) -> Estimate:
        """Each limit reaches as much further as the other term widens the two-term interval."""
        value, alpha = found.value, self.rules.alpha

        def reach(side: int, alpha: float) -> float:
            distance = max((found.limits(alpha)[side] - value) * (2 * side - 1), 0.0)
            rest = spread.half_width(alpha) ** 2 - resampled.half_width(alpha) ** 2
            return math.sqrt((distance * self._stretch(resampled, alpha)) ** 2 + max(rest, 0.0))

        low, high = samples[0].within
        if len(samples) == 2:
            low, high = low - samples[1].within[1], high - samples[1].within[0]
        two_terms = spread.runs and spread.items
        combined = Estimate(
            value=value,
            ci=(max(value - reach(0, alpha), low), min(value + reach(1, alpha), high)),
            se=math.sqrt(found.se**2 + max(spread.variance - resampled.variance, 0.0)),
            method=f"{found.method}-two-term" if two_terms else "expanded-bootstrap",
        )
        if len(samples) == 1:
            return combined
        p = p_by_inversion(lambda alpha: reach(value < 0, alpha), value)
        return with_p(combined, max(p, found.smallest_p), 0.0, alpha)

    def _stretch(self, resampled: Spread, alpha: float) -> float:
        if not (self.expanded and resampled.items and alpha < 1):
            return 1.0
        df = resampled.items.df
        return t_quantile(alpha / 2, df) / normal_quantile(alpha / 2) * math.sqrt(1 + 1 / df)

    def _skip(self, reason: str) -> None:
        message = f"Some results have no bootstrap interval, since {reason}."
        if self.expanded:
            self.said.append(BuildWarning("no-bootstrap", f"{message} They are not exact."))
        else:
            note = "Where the bootstrap does not apply, the default interval is used."
            self.said.append(
                BuildWarning("no-bootstrap", f"{message} The default is used there.", note)
            )

    def _caution(
        self,
        found: BootstrapDistribution,
        resampled: Spread,
        by_items: bool,
        samples: Sequence[Sample],
    ) -> None:
        name = samples[0].metric
        if found.undefined > MOST_UNDEFINED:
            message = (
                f"`{name}` is undefined in over {MOST_UNDEFINED:.0%} of the resamples, which may "
                "lack a rare class. Those are left out, so its intervals may be too narrow."
            )
            self.said.append(BuildWarning("undefined-resamples", message))
        if self.expanded:
            return
        unit = "clusters" if samples[0].n_clusters else "items" if by_items else "seeds"
        df = resampled.items.df if resampled.items else min(s.n_seeds for s in samples) - 1
        self.said += few_units(name, df + 1, unit)
        if resampled.variance < FEW_EVENTS * resampled.guard:
            message = (
                f"Very few items decide `{name}`: a system is near 0 or 100%, or two systems "
                f"seldom differ. Bootstrap intervals are too narrow there. {_REMEDY}"
            )
            self.said.append(BuildWarning("bootstrap-edge", message))
