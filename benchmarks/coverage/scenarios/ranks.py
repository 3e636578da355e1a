"""Systems ranked over a sample of tasks."""

import math
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from benchmarks.coverage.simulation import Coverage, Rate
from truedigits.stats.means import mean_t
from truedigits.stats.multiplicity import adjust_p
from truedigits.stats.ranks import critical_difference, mean_rank, pseudomedian, task_ranks


def of_rank(tasks, systems, lead):
    """One system is `lead` SDs ahead of the others, which are equal."""

    def trial(rng):
        scores = rng.standard_normal((tasks, systems))
        ranks = 1 + (scores[:, 1:] > scores[:, :1] + lead).sum(axis=1)
        return mean_rank(ranks, systems).ci, mean_t(ranks).ci

    return Coverage(
        name=f"mean rank, {tasks} tasks, {systems} systems, lead {lead} SD",
        trial=trial,
        truth=1 + (systems - 1) * float(ndtr(-lead / math.sqrt(2))),
        naive="t",
    )


def of_difference(tasks, shape):
    def trial(rng):
        noise = rng.standard_t(2, tasks) if shape == "heavy tails" else rng.standard_normal(tasks)
        # Rounding to halves makes many differences equal, and none of them zero.
        gaps = 0.25 + (np.round(2 * noise) / 2 if shape == "ties" else noise)
        return pseudomedian(gaps, np.zeros(tasks)).ci, mean_t(gaps).ci

    return Coverage(
        name=f"pseudomedian, {tasks} tasks, {shape}", trial=trial, truth=0.25, naive="t"
    )


def of_equal_systems(tasks, systems, test):
    critical = critical_difference(systems, tasks)

    def trial(rng):
        scores = rng.standard_normal((tasks, systems))
        if test == "Nemenyi":
            return np.ptp(task_ranks(scores).mean(axis=0)) > critical, None
        p = [pseudomedian(a, b).p for a, b in combinations(scores.T, 2)]
        return min(adjust_p(p)) < 0.05, None

    name = f"any of {systems} equal systems told apart, {tasks} tasks, {test}"
    return Rate(name=name, trial=trial, at_most=6, replications=5000)


SCENARIOS = [
    *(of_rank(tasks, 8, lead) for tasks in (5, 10, 30) for lead in (0, 1, 3)),
    of_rank(10, 2, 1),
    *(of_difference(n, shape) for n in (8, 60) for shape in ("normal", "heavy tails", "ties")),
    *(of_equal_systems(20, 4, test) for test in ("Wilcoxon with Holm", "Nemenyi")),
]
