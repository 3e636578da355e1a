"""The IQM's stratified bootstrap interval, beside rliable's.

Run `python -m benchmarks.speed iqm`. Our time is that of a whole aggregate table's analysis with
`method: bootstrap`. rliable needs pandas 2, so the first run makes it an environment of its own.
With `--peer-resamples` it is timed on that many and scaled. Times are CPU seconds, after imports.
"""

import argparse
import json
import subprocess
import sys
import time

import numpy as np

from benchmarks.release.install import installed
from tests.make_scores import from_arrays
from truedigits.config.study import Study
from truedigits.kinds.aggregate.analyze import analyze
from truedigits.kinds.aggregate.spec import Spec

SYSTEMS, TASKS, RUNS, RESAMPLES = 6, 26, 10, 50_000
TARGET = 40
PACKAGES = ["rliable==1.2.0", "pandas<3", "arch<8"]

PEER = """
import json, sys, time
import numpy as np
from rliable import library, metrics

runs, resamples = json.load(sys.stdin)
runs = {name: np.array(each).T for name, each in runs.items()}
np.random.seed(0)
start = time.process_time()
values, limits = library.get_interval_estimates(
    runs, lambda x: np.array([metrics.aggregate_iqm(x)]), reps=resamples
)
seconds = time.process_time() - start
print(json.dumps([seconds, {name: [values[name][0], *limits[name][:, 0]] for name in runs}]))
"""


def simulate():
    """Each system's tasks × runs."""
    rng = np.random.default_rng(0)
    difficulty = rng.standard_normal((TASKS, 1))
    return {
        f"s{i}": np.exp(0.1 * i - 1 + difficulty + 0.4 * rng.standard_normal((TASKS, RUNS)))
        for i in range(SYSTEMS)
    }


def ours(systems):
    cells = {(name, f"t{k}"): runs for name, each in systems.items() for k, runs in enumerate(each)}
    scores = from_arrays(cells, "score")
    spec = Spec(
        kind="aggregate", source="runs", metrics="score", statistics="iqm", method="bootstrap"
    )
    start = time.process_time()
    found = analyze(scores, spec, Study(rules={"resamples": RESAMPLES})).estimates
    return time.process_time() - start, {each.key.system: each.estimate for each in found}


def peer(systems, resamples):
    given = json.dumps([{name: each.tolist() for name, each in systems.items()}, resamples])
    command = [installed("rliable", PACKAGES).python, "-c", PEER]
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-resamples", type=int, default=RESAMPLES)
    timed, systems = parser.parse_args().peer_resamples, simulate()
    theirs, expected = peer(systems, timed)
    theirs *= RESAMPLES / timed
    seconds, found = ours(systems)
    equal = all(
        np.isclose(found[name].value, each[0], rtol=1e-12) for name, each in expected.items()
    )
    gap = max(
        np.abs(np.subtract(found[name].ci, each[1:])).max() / found[name].se
        for name, each in expected.items()
    )
    # A 95% limit from B resamples has a Monte Carlo SD of 2.7 / sqrt(B) SEs.
    equal &= gap < 4 * 2.7 * (1 / timed + 1 / RESAMPLES) ** 0.5
    scaled = f" (from {timed:,} resamples)" * (timed != RESAMPLES)
    print(
        "| Ours, s | rliable, s | Ratio | Target | Limits differ, SE | Equal |\n" + "|---" * 6 + "|"
    )
    print(
        f"| {seconds:.2f} | {theirs:.0f}{scaled} | {theirs / seconds:.0f} | {TARGET} | {gap:.2f} "
        f"| {'yes' if equal else 'no'} |"
    )
    return int(not (equal and theirs / seconds >= TARGET))


if __name__ == "__main__":
    sys.exit(main())
