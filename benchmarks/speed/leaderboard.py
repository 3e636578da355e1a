"""A full leaderboard of binary items, all pairs, beside a loop over `scipy.stats.ttest_rel`.

evalstats and errorbars are timed on ten systems, in an environment of their own. Data start in
memory in each tool's own form, and imports count on no side.
"""

import json
import subprocess
import sys
import time

import numpy as np
from scipy import stats

from benchmarks.release.install import installed
from benchmarks.speed.harness import median, report
from tests.make_scores import from_arrays
from truedigits.config.study import Study
from truedigits.kinds.leaderboard.analyze import analyze
from truedigits.kinds.leaderboard.spec import Spec

ITEMS = 14_042
PEERS = {"errorbars": "0.2.4", "evalstats": "0.3.3"}

PEER = """
import contextlib, json, sys, time
import pandas as pd
tool, systems = json.load(sys.stdin)
rows = [(name, f"q{i}", x) for name, row in systems.items() for i, x in enumerate(row)]
frame = pd.DataFrame(rows, columns=["model", "item", "score"])
if tool == "errorbars":
    from errorbars.io import EvalData
    from errorbars.leaderboard import build_leaderboard
    data = EvalData(list(frame.item), list(frame.model), list(frame.score))
    start = time.perf_counter()
    means = {entry.model: entry.mean for entry in build_leaderboard(data).entries}
else:
    import evalstats
    with contextlib.redirect_stdout(sys.stderr):
        data = evalstats.load_from(frame)
        start = time.perf_counter()
        found = evalstats.compare(data, factors="model", correction="holm")
    means = {name: float(each.mean) for name, each in found.entity_stats.items()}
print(json.dumps([time.perf_counter() - start, means]))
"""


def simulate(n):
    rng = np.random.default_rng(0)
    latent = (
        np.linspace(0, 1, n)[:, None] + rng.standard_normal(ITEMS) + rng.standard_normal((n, ITEMS))
    )
    return {f"s{index}": 1.0 * (row > 0) for index, row in enumerate(latent)}


def ours(systems):
    scores = from_arrays({(name, None): row[None, :] for name, row in systems.items()}, "acc")
    spec = Spec(kind="leaderboard", source="runs", metrics="acc", pairs="all")
    start = time.perf_counter()
    found = analyze(scores, spec, Study(metrics={"acc": {"type": "proportion"}}))
    return time.perf_counter() - start, found


def loop(systems, comparisons):
    start = time.perf_counter()
    tests = [stats.ttest_rel(systems[c.key.system], systems[c.key.baseline]) for c in comparisons]
    seconds = time.perf_counter() - start
    # With this many items, Tango's limits and Student's differ by under 2% of an SE.
    for test, each in list(zip(tests, comparisons, strict=True))[::50]:
        tolerance = 0.02 * each.estimate.se
        np.testing.assert_allclose(each.estimate.ci, test.confidence_interval(), atol=tolerance)
    return seconds


def rows():
    systems = simulate(100)
    comparisons = ours(systems)[1].comparisons
    seconds = median(lambda: ours(systems)[0], 3)
    theirs = median(lambda: loop(systems, comparisons), 3)
    cells = f"{seconds:.2f} s", f"`ttest_rel` loop, {theirs:.2f} s", f"{seconds / theirs:.2f}"
    yield f"100 systems, {len(comparisons):,} pairs", *cells, "< 3", seconds < 3 * theirs

    systems = simulate(10)
    seconds, means = median(lambda: ours(systems)[0], 3), ours(systems)[1].estimates
    python = installed("peers", [f"{name}=={version}" for name, version in PEERS.items()]).python
    for tool, version in PEERS.items():
        given = json.dumps([tool, {name: row.tolist() for name, row in systems.items()}])
        done = subprocess.run(
            [python, "-c", PEER], input=given, capture_output=True, text=True, check=True
        )
        theirs, expected = json.loads(done.stdout)
        np.testing.assert_allclose(
            [each.estimate.value for each in means], [expected[each.key.system] for each in means]
        )
        cells = f"{seconds:.2f} s", f"{tool} {version}, {theirs:.2f} s", f"{seconds / theirs:.3f}"
        yield "10 systems, 45 pairs", *cells, "", None


def main():
    return report(["Leaderboard", "Ours", "Peer", "Ratio", "Target"], rows())


if __name__ == "__main__":
    sys.exit(main())
