"""One total for each seed, with no items. The true SD between seeds is 1."""

from benchmarks.coverage.simulation import Coverage
from benchmarks.coverage.worlds import DESIGN, t_limits, totals, with_paired_seeds

SHAPES = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "skewed": lambda rng, n: 1 - rng.exponential(size=n),
    # One run in ten falls by 20 of the healthy runs' SDs.
    "10% failed": lambda rng, n: (rng.normal(2, 1, n) - 20 * (rng.random(n) < 0.1)) / 37**0.5,
}
NAIVE = "1.96 SE"


def one_system(shape, n, at_least):
    def trial(rng):
        runs = SHAPES[shape](rng, n)
        return DESIGN.estimate(totals(runs)).ci, t_limits(runs, z=True)

    name = f"mean, {n} {shape} seeds" if shape != "10% failed" else f"mean, {n} seeds, {shape}"
    return Coverage(name=name, trial=trial, truth=0, naive=NAIVE, at_least=at_least)


def independent(n_a, n_b, sd_ratio, at_least):
    def trial(rng):
        a, b = rng.normal(0, sd_ratio, n_a), rng.standard_normal(n_b)
        return DESIGN.difference(totals(a), totals(b)).ci, t_limits(a, b, z=True)

    name = f"difference, {n_a} and {n_b} seeds, SD ratio {sd_ratio}"
    return Coverage(name=name, trial=trial, truth=0, naive=NAIVE, at_least=at_least)


def paired(n):
    def trial(rng):
        a, b = rng.standard_normal((2, n)) + rng.standard_normal(n)
        samples = (with_paired_seeds(totals(runs)) for runs in (a, b))
        return DESIGN.difference(*samples).ci, t_limits(a - b, z=True)

    name = f"difference, {n} paired seeds"
    return Coverage(name=name, trial=trial, truth=0, naive=NAIVE, at_least=94.6)


SCENARIOS = [
    *(one_system("normal", n, 94.6) for n in (2, 3, 5, 10)),
    *(one_system("skewed", n, 88) for n in (3, 10)),
    *(one_system("10% failed", n, None) for n in (5, 20)),
    independent(3, 3, 1, 94.1),
    independent(3, 3, 5, 94.1),
    independent(2, 10, 3, 95),
    paired(3),
]
