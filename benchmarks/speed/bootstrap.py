"""Bootstrap intervals for all pairs of systems, beside `scipy.stats.bootstrap`.

Run `python -m benchmarks.speed bootstrap`. Times are CPU seconds. Ours is that of the calls which
give a table with `method: bootstrap` its intervals and p values. The peer is given each pair's
differences in small batches, which is its fastest form. With `--peer-pairs` it is timed on that
many pairs and scaled to all of them.
"""

import argparse
import sys
import time
import tracemalloc
from itertools import combinations

import numpy as np
from scipy import stats

from benchmarks.grids import scores_of
from truedigits.config.study import Study
from truedigits.inference.contest import contests_of
from truedigits.kinds.comparison.spec import Spec

SYSTEMS, ITEMS, RESAMPLES = 10, 14_042, 10_000
TARGETS = {"continuous": 30, "binary": 200}
MOST_MEGABYTES = 400
PEER_BATCH = 20

AGREEMENT = 0.2
"""In SEs. Two runs of 10,000 resamples differ in a 95% limit by an SD of 0.04."""


def simulate(kind):
    rng = np.random.default_rng(0)
    skills = np.linspace(0, 0.3, SYSTEMS)[:, None]
    latent = skills + rng.standard_normal(ITEMS) + rng.standard_normal((SYSTEMS, ITEMS))
    return {
        f"s{i}": row if kind == "continuous" else 1.0 * (row > 0) for i, row in enumerate(latent)
    }


def ours(systems):
    """The time, and each pair's interval."""
    scores = scores_of({name: {"score": row[None, :]} for name, row in systems.items()})
    spec = Spec(kind="comparison", source="runs", metrics="score", pairs="all")
    start = time.process_time()
    (contest,) = contests_of(scores, spec, Study(rules={"resamples": RESAMPLES}), "bootstrap")
    cells = contest.cells
    found = [
        (a, b, contest.design.difference(cells[a], cells[b]).ci) for a, b in combinations(cells, 2)
    ]
    return time.process_time() - start, found


def peer(systems, comparisons):
    """The time for these pairs, and the largest gap between its limits and ours, in SEs."""
    start, gaps = time.process_time(), []
    for a, b, ci in comparisons:
        found = stats.bootstrap(
            [systems[a] - systems[b]],
            np.mean,
            n_resamples=RESAMPLES,
            batch=PEER_BATCH,
            method="percentile",
            random_state=np.random.default_rng(0),
        )
        gap = np.abs(np.subtract(found.confidence_interval, ci)).max()
        gaps.append(gap / found.standard_error)
    return time.process_time() - start, max(gaps)


def megabytes(systems):
    tracemalloc.start()
    ours(systems)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-pairs", type=int, default=45)
    args, met = parser.parse_args(), True
    print("| Scores | Ours, s | scipy, s | Ratio | Target | Allocated, MB | Limits differ, SE |")
    print("|---" * 7 + "|")
    for kind, target in TARGETS.items():
        systems = simulate(kind)
        seconds, found = ours(systems)
        timed = found[: args.peer_pairs]
        theirs, gap = peer(systems, timed)
        theirs *= len(found) / len(timed)
        peak = megabytes(systems)
        scaled = f" (from {len(timed)} of {len(found)} pairs)" * (len(timed) < len(found))
        print(
            f"| {kind} | {seconds:.2f} | {theirs:.1f}{scaled} | {theirs / seconds:.0f} "
            f"| {target} | {peak:.0f} | {gap:.2f} |"
        )
        met &= theirs / seconds >= target and peak < MOST_MEGABYTES and gap < AGREEMENT
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
