"""Several seeds on a sample of items. The truth is the mean over new seeds and new items."""

from dataclasses import replace

from benchmarks.coverage.simulation import Coverage
from benchmarks.coverage.worlds import DESIGN, World, t_limits, totals, with_paired_seeds


def label(world):
    scores = "normal" if world.accuracy is None else f"{world.accuracy:.0%}"
    return f"{world.seeds} × {world.items}, {scores}, seed SD {world.seed_sd}"


def one_system(world, at_least=93.6, *, as_totals=False):
    def trial(rng):
        sample = world.sample(rng)
        seen = totals(sample.runs, world.items) if as_totals else sample
        return DESIGN.estimate(seen).ci, t_limits(sample.runs if as_totals else sample.grid)

    return Coverage(
        name=f"mean{' of totals' * as_totals}, {label(world)}",
        trial=trial,
        truth=world.truth,
        naive="seeds only" if as_totals else "pooled",
        at_least=at_least,
    )


def difference(kind, a, at_least=94.3, baseline_seeds=None):
    """The baseline makes 15% more errors."""
    b = replace(
        a, seeds=baseline_seeds or a.seeds, accuracy=a.accuracy and 1.15 * a.accuracy - 0.15
    )
    own_items = kind == "separate items"

    def trial(rng):
        common = None if own_items else a.difficulty(rng)
        lucks = [None, None]
        if kind == "paired seeds":
            lucks = (rng.standard_normal((2, a.seeds)) + rng.standard_normal(a.seeds)) / 2**0.5
        x, y = a.sample(rng, common, lucks[0]), b.sample(rng, common, lucks[1])
        naive = t_limits(x.by_item, y.by_item) if own_items else t_limits(x.by_item - y.by_item)
        if kind == "totals":
            x, y, naive = totals(x.runs, a.items), totals(y.runs, a.items), t_limits(x.runs, y.runs)
        x, y = (with_paired_seeds(each, kind == "paired seeds") for each in (x, y))
        return DESIGN.difference(x, y).ci, naive

    against = (
        f", against {baseline_seeds} seed{'s' * (baseline_seeds > 1)}" if baseline_seeds else ""
    )
    return Coverage(
        name=f"{kind}, {label(a)}{against}",
        trial=trial,
        truth=a.truth - b.truth,
        naive="seeds only" if kind == "totals" else "items only",
        at_least=at_least,
    )


def world(seeds, items, accuracy, seed_sd):
    return World(seeds=seeds, items=items, accuracy=accuracy, seed_sd=seed_sd)


SCENARIOS = [
    one_system(world(2, 200, 0.6, 0.15)),
    one_system(world(3, 100, 0.9, 0)),
    one_system(world(3, 500, 0.6, 0.4)),
    one_system(world(10, 200, 0.9, 0.05)),
    one_system(world(3, 100, None, 0.3)),
    one_system(world(5, 1000, 0.99, 0.4), 90.1),
    difference("independent seeds", world(3, 100, 0.9, 0)),
    difference("independent seeds", world(3, 500, 0.6, 0.4)),
    difference("independent seeds", world(5, 200, None, 0.15)),
    difference("independent seeds", world(10, 200, 0.8, 0.15), baseline_seeds=2),
    difference("independent seeds", world(5, 500, 0.8, 0.15), None, baseline_seeds=1),
    difference("paired seeds", world(3, 500, 0.6, 0.4)),
    difference("paired seeds", world(10, 200, 0.9, 0.05)),
    difference("separate items", world(3, 100, 0.9, 0.05), 93),
    difference("separate items", world(3, 100, None, 0.4), 93),
    one_system(world(10, 200, 0.9, 0.02), 93.8, as_totals=True),
    one_system(world(3, 500, 0.6, 0.4), 93.8, as_totals=True),
    difference("totals", world(5, 200, 0.9, 0.05), 94.9),
]
