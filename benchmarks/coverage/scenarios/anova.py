"""The analysis of variance: its false alarms, and the intervals of its shares of variance."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from benchmarks.coverage.simulation import Coverage, Rate
from benchmarks.coverage.worlds import World, named, totals, with_paired_seeds
from truedigits.kinds.anova.analyze import fit
from truedigits.scores.categoricals import categorical
from truedigits.stats.anova import one_way_anova, repeated_measures_anova

STEPS = np.array([-1.0, 0.0, 1.0])
SPREAD = float(STEPS.var())


def by_system(samples):
    samples = [named(sample, str(i)) for i, sample in enumerate(samples)]
    levels = categorical(sample.system for sample in samples for _ in sample.runs)
    return fit(samples, {"system": levels}, 0.95).effects[0].test


def false_alarms(name, world, *, paired=False, shared=True, **target):
    """Four equal systems. The naive test takes every score as independent."""

    def trial(rng):
        common = world.difficulty(rng) if shared else None
        samples = [with_paired_seeds(world.sample(rng, common), paired) for _ in range(4)]
        pooled = one_way_anova([sample.grid.ravel() for sample in samples])
        return by_system(samples).p < 0.05, pooled.p < 0.05

    target = {"at_most": 6, "replications": 1000, **target}
    return Rate(name=f"false alarms: {name}", trial=trial, naive="all scores pooled", **target)


def unequal_spreads(rng):
    return one_way_anova([rng.normal(0, sd, 5) for sd in (1, 1, 1, 5)]).p < 0.05, None


def one_way(n, step):
    def trial(rng):
        return one_way_anova(rng.normal(step * STEPS[:, None], 1, (3, n))).omega2.ci, None

    truth = SPREAD * step**2 / (SPREAD * step**2 + 1)
    return Coverage(name=f"η² and ω² of {truth:.2f}, {n} runs each", truth=truth, trial=trial)


def repeated(n, block_sd, share):
    def trial(rng):
        scores = rng.normal(STEPS, 1, (n, 3)) + rng.normal(0, block_sd, (n, 1))
        return getattr(repeated_measures_anova(scores), share).ci, None

    signal = 3 * n * SPREAD
    rest = 2 * n + 1 if share == "partial_eta2" else 3 * n * (1 + block_sd**2)
    name = f"{share}, {n} blocks of SD {block_sd}"
    return Coverage(name=name, truth=signal / (signal + rest), trial=trial, replications=1000)


def factorial(rng):
    cells = [(a, b) for a in STEPS for b in (-1.5, 1.5)]
    samples = [named(totals(rng.normal(a + b, 1, 3)), str(i)) for i, (a, b) in enumerate(cells)]
    levels = {
        f: categorical(str(c[i]) for c in cells for _ in range(3)) for i, f in enumerate("ab")
    }
    return fit(samples, levels, 0.95).effects[0].test.omega2.ci, None


def crossed(seed_sd):
    world = World(seeds=3, seed_sd=seed_sd)

    def trial(rng):
        common = world.difficulty(rng)
        drawn = [(world.sample(rng, common), 0.1 * step) for step in STEPS]
        samples = [replace(s, runs=s.runs + gap, grid=s.grid + gap) for s, gap in drawn]
        return by_system(samples).omega2.ci, None

    truth = 0.01 * SPREAD / (0.01 * SPREAD + seed_sd**2 + 0.2 / world.items)
    name = f"ω², 3 seeds × 100 items, seed SD {seed_sd}"
    return Coverage(name=name, truth=truth, trial=trial, replications=1000)


SCENARIOS = [
    *(
        false_alarms(f"3 seeds × 100 items, seed SD {sd}", World(seeds=3, accuracy=0.8, seed_sd=sd))
        for sd in (0, 0.1, 0.4)
    ),
    false_alarms("10 seeds × 100 items", World(seeds=10, accuracy=0.8, seed_sd=0.1)),
    false_alarms("3 paired seeds × 100 items", World(seeds=3, seed_sd=0.1), paired=True),
    false_alarms("one run, 100 items", World(accuracy=0.8)),
    false_alarms("one run, 100 items of its own", World(accuracy=0.8), shared=False),
    false_alarms(
        "one run, 200 items in 20 clusters",
        World(items=200, accuracy=0.8, cluster_share=0.5, cluster_sizes=(1, 1, 2, 4) * 5),
    ),
    Rate(name="false alarms: 5 runs each, one SD 5 times the rest", trial=unequal_spreads),
    *(one_way(n, step) for n in (3, 10) for step in (0, 1)),
    *(repeated(n, 1, "partial_eta2") for n in (3, 100)),
    *(repeated(n, sd, "omega2") for n in (3, 100) for sd in (0.3, 2)),
    Coverage(
        name="ω², 3 × 2 cells of 3 runs",
        truth=SPREAD / (SPREAD + 2.25 + 1),
        trial=factorial,
        replications=1000,
    ),
    *(crossed(sd) for sd in (0.02, 0.1)),
]
