"""Power from the variation that was seen, and never from the difference that was seen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import listing, refusal
from truedigits.inference.contest import Contest, contests_of
from truedigits.inference.guards import require_unselected
from truedigits.inference.observations import described, files_of
from truedigits.inference.pair import Pair
from truedigits.inference.power import expected_spread, largest_difference, power_check
from truedigits.inference.selection import select_pairs
from truedigits.inference.warnings import interval_warnings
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
from truedigits.model.keys import OPPONENT, Key
from truedigits.scores.scores import Scores
from truedigits.stats.power import MOST_RUNS, power_for, smallest_n

_POINTS_ON_A_CURVE = 41


def _planned_pairs(contest: Contest, baseline: str | None) -> list[Pair]:
    """Each system with the baseline, or else the noisiest pair: what it detects, all do.

    A lone system is paired with an independent one that varies as it does.
    """
    cells = contest.cells
    if len(cells) == 1:
        (only,) = cells.values()
        pairs = [Pair(only.unpaired(), only)]
    elif baseline in cells:
        pairs = [Pair(cells[a], cells[b]) for a, b in select_pairs(list(cells), baseline)]
    else:
        # A pair keeps its per-item differences, so only one is alive at a time.
        every = (Pair(later, earlier) for earlier, later in combinations(cells.values(), 2))
        pairs = [max(every, key=lambda pair: _half_width(pair, contest))]
    return [pair for pair in pairs if _half_width(pair, contest) > 0]


def _half_width(pair: Pair, contest: Contest) -> float:
    if not pair.has_uncertainty:
        return 0.0
    effect = 1 / len(pair.a.by_item) if pair.discordant else 0.0
    return float(f"{expected_spread(pair, effect).half_width(contest.design.rules.alpha):.10g}")


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    if OPPONENT in scores.roles.compared and OPPONENT not in spec.compared:
        raise refusal(
            "the power check does not apply to an arena, whose ratings all depend on one another.",
            "As a guide, four times the prompts halve each interval.",
        )
    contests = contests_of(scores, spec, study)
    require_unselected((each.metric for each in contests if each.is_selected), spec.kind)
    entries: list[Entry] = []
    checks: list[Comparison] = []
    curves: dict[str, tuple[float, ...]] = {}
    for contest in contests:
        own = [(p, c) for p in _planned_pairs(contest, spec.baseline) if (c := _check(contest, p))]
        checks += [check for _, check in own]
        reach = max((check.extras["mde"].estimate.value or 0 for _, check in own), default=0)
        for pair, check in own:
            named = pair.b.system == spec.baseline != pair.a.system
            key = pair.a.key if named else contest.key
            entries += _entries(check, key, pair, contest.multiplier)
            curves |= _curve(contest, pair, key, max(1.4 * reach, 1.2 * (check.sesoi or 0)))
    if not entries:
        raise refusal(
            "power needs to know how much the scores vary, and nothing here varies.",
            "Give two or more seeds whose scores differ, per-item scores, or `n_items` for a "
            "metric with `type: proportion`.",
        )
    warnings = (*interval_warnings(contests, checks, study), *_warnings(contests, checks))
    return Findings(estimates=tuple(entries), warnings=warnings, curves=curves)


def _check(contest: Contest, pair: Pair) -> Comparison | None:
    """A comparison with its power check, but without its difference."""
    sesoi, rules = contest.design.study.metric(contest.metric).sesoi, contest.design.rules
    extras, labels = power_check(pair, sesoi, contest.multiplier, rules)
    if not extras:
        return None
    needed = [extras.get(name) for name in ("n_seeds_needed", "n_items_needed")]
    if sesoi and all(each and each.estimate.value is None for each in needed):
        extras |= _both(pair, sesoi / contest.multiplier, rules.alpha, rules.power)
    sizes = described(Estimate(value=0, ci=(0, 0), method=""), pair.a, pair.b, spread=pair.spread)
    return Comparison(key=pair.key, estimate=sizes, extras=extras, labels=labels, sesoi=sesoi)


def _both(pair: Pair, effect: float, alpha: float, power: float) -> dict[str, Quantity]:
    """How many times the present runs and items it takes, where neither suffices alone."""
    runs = min(pair.a.n_runs, pair.b.n_runs)

    def enough(times: int) -> bool:
        spread = pair.spread.with_runs(times * runs).with_items(times)
        return power_for(spread, effect, alpha=alpha) >= power

    times = smallest_n(enough, most=MOST_RUNS)
    found = Quantity(Estimate(value=times or 0, method="noncentral-t"), COUNT)
    return {"times_both_needed": found} if times else {}


def _entries(check: Comparison, key: Key, pair: Pair, multiplier: float) -> Iterator[Entry]:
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
            extras=_variation(pair, multiplier) if statistic == "mde" else {},
            labels=check.labels | sides,
            files=files_of((pair.a, pair.b)),
        )


def _variation(pair: Pair, multiplier: float) -> dict[str, Quantity]:
    """What the textbook formulas take, where only the runs or only the items vary."""
    spread, a, b = pair.spread, pair.a, pair.b
    if pair.discordant:
        name, value = "discordance", sum(pair.discordant) / len(a.by_item)
    elif (spread.runs and spread.items) or a.assumes or b.assumes:
        return {}
    else:
        sizes = (a.n_runs, b.n_runs) if spread.runs else (a.n_items or 0, b.n_items or 0)
        if pair.paired_runs or pair.same_items:
            variance = spread.variance * sizes[0]
        else:
            variance = a.spread.variance * sizes[0] + b.spread.variance * sizes[1]
        name, value = "sd_of_difference", variance**0.5 * multiplier
    return {name: Quantity(Estimate(value=value, method="noncentral-t"), STATISTIC)}


def _curve(contest: Contest, pair: Pair, key: Key, reach: float) -> dict[str, tuple[float, ...]]:
    reach = min(reach, largest_difference(pair) * contest.multiplier)
    effects, alpha = np.linspace(0, reach, _POINTS_ON_A_CURVE).tolist(), contest.design.rules.alpha
    fractions = [effect / contest.multiplier for effect in effects[1:]]
    powers = [alpha, *(power_for(expected_spread(pair, f), f, alpha=alpha) for f in fractions)]
    return dict(zip(curve_names(key), (tuple(effects), tuple(powers)), strict=True))


def _warnings(contests: list[Contest], checks: list[Comparison]) -> Iterator[BuildWarning]:
    if names := dict.fromkeys(check.key.metric for check in checks if check.sesoi is None):
        yield BuildWarning(
            "no-sesoi",
            f"No `sesoi`, the smallest difference that matters, is set for {listing(names)}. State "
            "it under `metrics` to learn its power, and the seeds or items that it needs.",
        )
    done = {(check.key.setting, check.key.metric) for check in checks}
    if left := [c.name for c in contests if (c.setting, c.metric) not in done]:
        yield BuildWarning(
            "no-power",
            f"Nothing can be said of the power for {listing(dict.fromkeys(left))}: that needs "
            "seeds whose scores differ, per-item scores or `n_items`.",
            "Results with no measurable variation are left out.",
        )
    if any({"corrected-t", "crossed-runs"} & {*check.estimate.assumes} for check in checks):
        note = "The runs needed are not worked out for splits, or for templates crossed with seeds."
        more = " More splits of one data set add little power: that takes more data."
        has_splits = any(check.estimate.test_share for check in checks)
        yield BuildWarning("dependent-runs", note + more * has_splits, note)
    if any(check.key.system == check.key.baseline for check in checks):
        note = "A lone system is compared with an independent one that varies as much."
        yield BuildWarning("lone-system", f"{note} Pairing by item would detect more.", note)
