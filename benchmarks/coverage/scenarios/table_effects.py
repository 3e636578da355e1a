"""Effect sizes as tables report them."""

import math
from dataclasses import replace

from benchmarks.coverage.simulation import Coverage
from benchmarks.coverage.worlds import DESIGN, World, totals
from truedigits.inference.effect_sizes import effect_sizes
from truedigits.stats.effects import cohens_dz, hedges_g


def effects(a, b, difference):
    return effect_sizes(DESIGN.pair(a, b), difference, DESIGN.rules)


def lift(name, baseline, accuracy):
    system = replace(baseline, accuracy=accuracy)

    def trial(rng):
        common = baseline.difficulty(rng)
        a, b = system.sample(rng, common), baseline.sample(rng, common)
        difference = DESIGN.difference(a, b)
        naive = tuple(100 * limit / b.value for limit in difference.ci)
        return effects(a, b, difference)["lift"].estimate.ci, naive

    truth = 100 * (accuracy / baseline.accuracy - 1)
    return Coverage(name=f"lift, {name}", trial=trial, truth=truth, naive="baseline fixed")


def dz_over_items(name, world):
    # The item-by-system effects and the residuals of two systems, the latter averaged over seeds.
    sd = math.sqrt(2 * (0.2 + 0.2 / world.seeds))

    def trial(rng):
        common = world.difficulty(rng)
        a, b = world.sample(rng, common), world.sample(rng, common)
        a = replace(a, grid=a.grid + 0.5 * sd, runs=a.runs + 0.5 * sd)
        ours = effects(a, b, DESIGN.difference(a, b))["dz"].estimate
        return ours.ci, cohens_dz(a.by_item, b.by_item).ci

    return Coverage(
        name=f"d_z of 0.5 over items, {name}", trial=trial, truth=0.5, naive="items only"
    )


def g_over_seeds(effect, n):
    def trial(rng):
        a, b = totals(rng.normal(effect, 1, n)), totals(rng.standard_normal(n))
        ours = effects(a, b, DESIGN.difference(a, b))["g"].estimate
        return ours.ci, hedges_g(a.runs, b.runs).ci

    return Coverage(
        name=f"g of {effect}, {n} seeds", trial=trial, truth=effect, naive="shrunk limits"
    )


SCENARIOS = [
    g_over_seeds(3, 3),
    lift("100 items, 60% over 30%", World(accuracy=0.3), 0.6),
    lift("100 items, 97% over 95%", World(accuracy=0.95), 0.97),
    lift("3 × 200, 60% over 30%", World(seeds=3, items=200, accuracy=0.3, seed_sd=0.2), 0.6),
    dz_over_items("3 × 100, seed SD 0.2", World(seeds=3, seed_sd=0.2)),
    dz_over_items("10 clusters", World(items=200, cluster_share=0.5, cluster_sizes=(1,) * 10)),
]
