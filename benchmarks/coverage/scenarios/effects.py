"""Effect sizes of two systems."""

from __future__ import annotations

import math

from scipy.special import ndtr

from benchmarks.coverage.simulation import Coverage
from truedigits.stats.effects import (
    cohens_d,
    cohens_dz,
    glass_delta,
    hedges_g,
    odds_ratio,
    paired_odds_ratio,
    relative_lift,
    risk_ratio,
    superiority,
)


def of_runs(name, effect, truth, n, *, gap=0.8, sd=1.0, base=0.0, **target):
    def trial(rng):
        return effect(rng.normal(base + gap, sd, n), rng.normal(base, 1, n)).ci, None

    return Coverage(name=f"{name}, {n} runs each", truth=truth, trial=trial, **target)


def of_counts(name, effect, truth, n, p1, p2):
    def trial(rng):
        return effect(rng.binomial(n, p1), n, rng.binomial(n, p2), n).ci, None

    return Coverage(name=f"{name}, {p1:.0%} against {p2:.0%} of {n}", truth=truth, trial=trial)


def skewed_dz(rng):
    return cohens_dz(1.8 - rng.exponential(size=10)).ci, None


def paired_odds(rng):
    return paired_odds_ratio(*rng.multinomial(100, [0.16, 0.08, 0.76])[:2]).ci, None


SCENARIOS = [
    *(of_runs("d", cohens_d, 0.8, n) for n in (3, 10)),
    *(of_runs("g", hedges_g, 0.8, n) for n in (3, 10)),
    of_runs("d of 3", cohens_d, 3, 3, gap=3),
    *(of_runs("g of 3", hedges_g, 3, n, gap=3, at_least=None) for n in (3, 10)),
    *(of_runs("d_z", cohens_dz, 0.8 / math.sqrt(2), n) for n in (3, 10)),
    Coverage(name="d_z, 10 skewed pairs", truth=0.8, trial=skewed_dz, at_least=None),
    *(of_runs("Glass's delta", glass_delta, 0.8, n) for n in (3, 10)),
    of_runs("Glass's delta, SD ratio 2", glass_delta, 0.8, 5, sd=2),
    *(of_runs("superiority", superiority, ndtr(0.8 / math.sqrt(2)), n) for n in (5, 10)),
    of_runs("lift", relative_lift, 0.08, 5, base=10),
    *(
        of_counts("odds ratio", odds_ratio, p1 * (1 - p2) / (p2 * (1 - p1)), 100, p1, p2)
        for p1, p2 in ((0.7, 0.5), (0.99, 0.95))
    ),
    *(of_counts("risk ratio", risk_ratio, a / b, 100, a, b) for a, b in ((0.7, 0.5), (0.99, 0.95))),
    Coverage(name="paired odds ratio, 100 items", truth=2, trial=paired_odds),
]
