"""Power from the variation that was seen, and never from the difference that was seen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import listing, refusal
from truedigits.inference.contest import Column, task_columns
from truedigits.inference.design import described
from truedigits.inference.observations import Pair
from truedigits.inference.power import expected_spread, power_check
from truedigits.inference.selection import select_pairs
from truedigits.inference.warnings import cautions
from truedigits.kinds.power.spec import Spec, curve_names
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    COUNT,
    STATISTIC,
    BuildWarning,
    Comparison,
    Entry,
    Findings,
    Quantity,
)
from truedigits.model.keys import Key
from truedigits.scores.scores import Scores
from truedigits.stats.power import MOST_RUNS, power_for, smallest_n


def planned_pairs(column: Column, baseline: str | None) -> list[Pair]:
    """Each system with the baseline, or else the noisiest pair: what it detects, all do.

    A lone system is paired with an independent one that varies as it does.
    """
    samples = column.samples
    if len(samples) == 1:
        (only,) = samples.values()
        pairs = [Pair(replace(only, items=None, paired_seeds=False), only)]
    elif baseline in samples:
        pairs = [Pair(samples[a], samples[b]) for a, b in select_pairs(list(samples), baseline)]
    else:
        # A pair keeps its per-item differences, so only one is alive at a time.
        every = (Pair(later, earlier) for earlier, later in combinations(samples.values(), 2))
        pairs = [max(every, key=lambda pair: _half_width(pair, column))]
    return [pair for pair in pairs if _half_width(pair, column) > 0]


def _half_width(pair: Pair, column: Column) -> float:
    if not pair.has_uncertainty:
        return 0.0
    effect = 1 / len(pair.a.by_item) if pair.discordant else 0.0
    return float(f"{expected_spread(pair, effect).half_width(column.design.rules.alpha):.10g}")


_POINTS_ON_A_CURVE = 41


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    columns = task_columns(scores, spec, study)
    entries: list[Entry] = []
    checks: list[Comparison] = []
    curves: dict[str, tuple[float, ...]] = {}
    for column in columns:
        own = [(p, c) for p in planned_pairs(column, spec.baseline) if (c := _check(column, p))]
        checks += [check for _, check in own]
        reach = max((check.extras["mde"].estimate.value or 0 for _, check in own), default=0)
        for pair, check in own:
            named = pair.b.system == spec.baseline != pair.a.system
            key = Key.of(
                system=pair.a.system if named else None, task=column.task, metric=column.metric
            )
            entries += _entries(check, key, pair, column.factor)
            curves |= _curve(column, pair, key, max(1.4 * reach, 1.2 * (check.sesoi or 0)))
    if not entries:
        raise refusal(
            "power needs to know how much the scores vary, and nothing here varies.",
            "Give two or more seeds whose scores differ, per-item scores, or `n_items` for a "
            "metric with `type: proportion`.",
        )
    warnings = (*cautions(columns, checks, study), *_warnings(columns, checks))
    return Findings(estimates=tuple(entries), warnings=warnings, curves=curves)


def _check(column: Column, pair: Pair) -> Comparison | None:
    """A comparison with its power check, but without its difference."""
    sesoi, rules = column.design.study.metric(column.metric).sesoi, column.design.rules
    extras, labels = power_check(pair, sesoi, column.factor, rules)
    if not extras:
        return None
    needed = [extras.get(name) for name in ("n_seeds_needed", "n_items_needed")]
    if sesoi and all(each and each.estimate.value is None for each in needed):
        extras |= _both(pair, sesoi / column.factor, rules.alpha, rules.power)
    sizes = described(Estimate(value=0, ci=(0, 0), method=""), pair.a, pair.b, spread=pair.spread)
    key = Key.of(
        system=pair.a.system, baseline=pair.b.system, task=column.task, metric=column.metric
    )
    return Comparison(key=key, estimate=sizes, extras=extras, labels=labels, sesoi=sesoi)


def _both(pair: Pair, effect: float, alpha: float, power: float) -> dict[str, Quantity]:
    """How many times the present seeds and items it takes, where neither suffices alone."""
    seeds = min(pair.a.n_seeds, pair.b.n_seeds)

    def enough(times: int) -> bool:
        spread = pair.spread.with_runs(times * seeds).with_items(times)
        return power_for(spread, effect, alpha=alpha) >= power

    times = smallest_n(enough, most=MOST_RUNS)
    found = Quantity(Estimate(value=times or 0, method="noncentral-t"), COUNT)
    return {"times_both_needed": found} if times else {}


def _entries(check: Comparison, key: Key, pair: Pair, factor: float) -> Iterator[Entry]:
    sides = {"of": check.key.system or "", "against": check.key.baseline or ""}
    for statistic, quantity in check.extras.items():
        found = quantity.estimate
        faint = statistic == "power" and (found.value or 0) < 0.095
        yield Entry(
            key=replace(key, statistic=statistic),
            estimate=replace(
                check.estimate, value=found.value, ci=None, method=found.method, reason=found.reason
            ),
            scale=replace(quantity.scale, digits=1) if faint else quantity.scale,
            extras=_variation(pair, factor) if statistic == "mde" else {},
            labels=check.labels | sides,
            files=tuple(dict.fromkeys(pair.a.files + pair.b.files)),
        )


def _variation(pair: Pair, factor: float) -> dict[str, Quantity]:
    """What the textbook formulas take, where only the seeds or only the items vary."""
    spread, a, b = pair.spread, pair.a, pair.b
    if pair.discordant:
        name, value = "discordance", sum(pair.discordant) / len(a.by_item)
    elif spread.runs and spread.items:
        return {}
    else:
        sizes = (a.n_seeds, b.n_seeds) if spread.runs else (a.n_items or 0, b.n_items or 0)
        if pair.paired_seeds or pair.same_items:
            variance = spread.variance * sizes[0]
        else:
            variance = a.spread.variance * sizes[0] + b.spread.variance * sizes[1]
        name, value = "sd_of_difference", variance**0.5 * factor
    return {name: Quantity(Estimate(value=value, method="noncentral-t"), STATISTIC)}


def _curve(column: Column, pair: Pair, key: Key, reach: float) -> dict[str, tuple[float, ...]]:
    effects, alpha = np.linspace(0, reach, _POINTS_ON_A_CURVE).tolist(), column.design.rules.alpha
    fractions = [effect / column.factor for effect in effects[1:]]
    powers = [alpha, *(power_for(expected_spread(pair, f), f, alpha=alpha) for f in fractions)]
    return dict(zip(curve_names(key), (tuple(effects), tuple(powers)), strict=True))


def _warnings(columns: list[Column], checks: list[Comparison]) -> Iterator[BuildWarning]:
    if names := dict.fromkeys(check.key.metric for check in checks if check.sesoi is None):
        yield BuildWarning(
            "no-sesoi",
            f"No `sesoi`, the smallest difference that matters, is set for {listing(names)}. State "
            "it under `metrics` to learn its power, and the seeds or items that it needs.",
        )
    done = {(check.key.task, check.key.metric) for check in checks}
    if left := [c.task or c.metric for c in columns if (c.task, c.metric) not in done]:
        yield BuildWarning(
            "no-power",
            f"Nothing can be said of the power for {listing(dict.fromkeys(left))}: that needs "
            "seeds whose scores differ, per-item scores or `n_items`.",
            "Results with no measurable variation are left out.",
        )
    if any(check.key.system == check.key.baseline for check in checks):
        note = "A lone system is compared with an independent one that varies as much."
        yield BuildWarning("lone-system", f"{note} Pairing by item would detect more.", note)
