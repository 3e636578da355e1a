"""The average over fixed tasks, with the noise of seeds and of items."""

from dataclasses import replace

import numpy as np

from benchmarks.coverage.simulation import Coverage
from benchmarks.coverage.worlds import DESIGN, World, t_limits, totals
from truedigits.inference.observations import average_of


def over_items(
    name, tasks, *, checkpoint=True, same_runs=None, same_items=False, compare=False, weights=None
):
    """With `checkpoint`, a seed's luck is the same on every task."""
    weights = weights or [1] * len(tasks)
    weaker = [replace(t, accuracy=t.accuracy and 1.2 * t.accuracy - 0.2) for t in tasks]

    def average(rng, worlds, test_sets):
        luck = rng.standard_normal(worlds[0].seeds) if checkpoint else None
        parts = [w.sample(rng, common, luck) for w, common in zip(worlds, test_sets, strict=True)]
        return average_of(parts, weights, "score", same_runs=same_runs, same_items=same_items)

    def trial(rng):
        test_sets = [task.difficulty(rng) for task in tasks]
        test_sets = test_sets[:1] * len(tasks) if same_items else test_sets
        x = average(rng, tasks, test_sets)
        if compare:
            y = average(rng, weaker, test_sets)
            return DESIGN.difference(x, y).ci, _summed_variances(x, y)
        return DESIGN.estimate(x).ci, _summed_variances(x)

    gaps = [a.truth - b.truth * compare for a, b in zip(tasks, weaker, strict=True)]
    return Coverage(
        name=f"{'difference' if compare else 'mean'}, {name}",
        trial=trial,
        truth=float(np.average(gaps, weights=weights)),
        naive="items only",
        replications=1500,
    )


def over_seeds(name, sds, counts, correlation, same_runs, at_least=93):
    def trial(rng):
        luck = rng.standard_normal(max(counts))
        runs = [
            sd * (correlation**0.5 * luck[:n] + (1 - correlation) ** 0.5 * rng.standard_normal(n))
            for sd, n in zip(sds, counts, strict=True)
        ]
        average = average_of(list(map(totals, runs)), [1] * len(runs), "score", same_runs=same_runs)
        half = 1.96 * sum(r.var(ddof=1) / len(r) for r in runs) ** 0.5 / len(runs)
        return DESIGN.estimate(average).ci, (average.value - half, average.value + half)

    return Coverage(name=f"mean, {name}", trial=trial, truth=0, naive="1.96 SE", at_least=at_least)


def _summed_variances(x, y=None):
    """Wald's interval from each task's items, as evaluation harnesses report it."""
    by_item = [a.by_item - (y.parts[i].by_item if y else 0) for i, a in enumerate(x.parts)]
    widths = np.array([np.ptp(t_limits(scores, z=True)) for scores in by_item])
    centre, half = x.value - (y.value if y else 0), np.linalg.norm(widths * x.weights) / 2
    return centre - half, centre + half


def tasks(accuracies, seeds=1, seed_sd=0.0):
    return [World(seeds=seeds, accuracy=accuracy, seed_sd=seed_sd) for accuracy in accuracies]


MIXED = (0.5, 0.7, 0.9, 0.95)
UNEQUAL = [World(accuracy=0.97), World(items=2000, accuracy=0.6)]

SCENARIOS = [
    over_items("one run, 2 tasks at 99%", tasks((0.99, 0.99))),
    over_items("one run, 10 tasks at 95%", tasks((0.95,) * 10)),
    over_items("one run, 100 items at 97% and 2,000 at 60%", UNEQUAL),
    over_items("one run, 4 weighted tasks", tasks(MIXED), weights=[1, 2, 3, 10]),
    over_items("one run, 4 tasks", tasks(MIXED), compare=True),
    over_items("one run, 8 tasks, `same_items: true`", tasks(MIXED * 2), same_items=True),
    over_items(
        "3 checkpoints, 4 tasks, `same_items: true`",
        tasks(MIXED, 3, 0.05),
        same_items=True,
        compare=True,
    ),
    over_items("3 checkpoints, 4 tasks, seed SD 0.3", tasks(MIXED, 3, 0.3)),
    over_items("3 checkpoints, 4 tasks, seed SD 0", tasks(MIXED, 3)),
    over_items("3 checkpoints, 4 normal tasks, seed SD 0.1", tasks((None,) * 4, 3, 0.1)),
    over_items("3 checkpoints, 4 tasks, seed SD 0.3", tasks(MIXED, 3, 0.3), compare=True),
    *(
        over_items(
            "3 runs a task, 4 tasks, seed SD 0.3, `same_runs: false`",
            tasks(MIXED, 3, 0.3),
            checkpoint=False,
            same_runs=False,
            compare=compare,
        )
        for compare in (False, True)
    ),
    over_seeds("totals, 3 runs a task, 5 tasks", [1] * 5, [3] * 5, 0, None),
    over_seeds("totals, 3 runs a task, 5 tasks, `same_runs: false`", [1] * 5, [3] * 5, 0, False),
    over_seeds("the same with one noisy task", [1, 1, 1, 1, 10], [3] * 5, 0, False, 91),
    over_seeds("totals, 5 checkpoints, 10 tasks", [1] * 10, [5] * 10, 0.5, None),
    over_seeds("the same with seeds missing", [1] * 10, [5, 4, 5, 3, 5] * 2, 0.5, None),
    over_seeds("5 checkpoints, wrongly `same_runs: false`", [1] * 10, [5] * 10, 0.5, False, None),
]
