"""A large contest's pairs are tested at once, and must come out as they do one by one."""

from itertools import combinations, takewhile

import numpy as np
import pytest
from scipy import stats

from tests.make_scores import from_arrays
from truedigits.config.study import Study
from truedigits.inference import all_pairs
from truedigits.inference.contest import contests_of
from truedigits.inference.shown import shown_contests
from truedigits.kinds.leaderboard.analyze import analyze
from truedigits.kinds.leaderboard.spec import Spec

N = 26
NAMES = [f"s{i}" for i in range(N)]
METRICS = {"acc": {"type": "proportion"}}


def runs(seeds, tasks=("t", "u")):
    """Two systems are equal, one is another plus a constant, and two do not vary."""
    rng, found = np.random.default_rng(0), {}
    for task in tasks:
        for i, name in enumerate(NAMES):
            found[name, task] = 0.3 + 0.02 * i + rng.normal(0, 0.01, seeds[i % len(seeds)])
        found["s2", task], found["s4", task] = found["s0", task], found["s0", task] + 0.1
        found["s6", task][:], found["s8", task][:] = 0.0, 0.25
    return found


def table(**keys):
    return Spec(kind="leaderboard", source="runs", metrics="acc", **keys)


def contests(arrays, info, rules=None, **keys):
    spec, study = table(**keys), Study(metrics=METRICS, rules=rules or {})
    return shown_contests(contests_of(from_arrays(arrays, **info), spec, study), spec, study)[0]


SHAPES = {
    "seeds": ([3], {}),
    "uneven seeds": ([2, 3, 3, 7], {}),
    "some lone runs": ([1, 3], {}),
    "paired": ([4], {"paired_seeds": True}),
    "partly paired": ([3, 4], {"paired_seeds": True}),
    "bare numbers": ([1], {}),
    "shares": ([1], {"n_items": 200}),
    "seeds and totals": ([3], {"n_items": 200}),
    "uneven seeds and totals": ([1, 2, 5, 5], {"n_items": 200}),
    "paired totals": ([3], {"n_items": 200, "paired_seeds": True}),
    "reported errors": ([1], {"stderr": 0.02}),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("keys", [{}, {"same_runs": False}, {"same_items": True}])
def test_a_known_p_is_that_of_the_pair(shape, keys):
    seeds, info = SHAPES[shape]
    for contest in contests(runs(seeds), info, average=True, **keys)[1:]:
        known = contest.known_p(NAMES)
        if not keys:
            assert (~np.isnan(known)).mean() > 0.4
        for a, b in np.argwhere(np.triu(~np.isnan(known))):
            p = contest.p(NAMES[a], NAMES[b])
            assert known[a, b] == known[b, a] == pytest.approx(p or np.inf, rel=1e-8, abs=1e-99)


@pytest.mark.parametrize(
    ("seeds", "rules"), [([1, 3], {"one_run": "borrow"}), ([3], {"seed_variance": "borrowed"})]
)
def test_a_borrowed_variance_is_left_to_the_pair(seeds, rules):
    (contest,) = contests(runs(seeds, "t"), {}, rules)
    assert np.isnan(contest.known_p(NAMES)[0]).all()


@pytest.mark.parametrize("paired", [False, True])
def test_a_large_leaderboard_ties_as_holms_rule_on_scipys_tests_says(paired):
    rng = np.random.default_rng(3)
    arrays = {name: 0.3 + 0.01 * i + rng.normal(0, 0.015, 6) for i, name in enumerate(NAMES)}
    order = sorted(arrays, key=lambda name: -arrays[name].mean())
    pairs = list(combinations(order, 2))
    test = stats.ttest_rel if paired else lambda a, b: stats.ttest_ind(a, b, equal_var=False)
    steps = enumerate(sorted((test(arrays[a], arrays[b]).pvalue, a, b) for a, b in pairs))
    rejected = takewhile(lambda step: step[1][0] < 0.05 / (len(pairs) - step[0]), steps)
    expected = {*order[1:]} - {b for _, (_, a, b) in rejected if a == order[0]}
    found = analyze(from_arrays(arrays, paired_seeds=paired), table(), Study(metrics=METRICS))
    assert {each.key.system for each in found.estimates if each.rank == "tied"} == expected
    assert 2 < len(expected) < N - 2


@pytest.mark.parametrize("ties", ["holm", "elimination"])
def test_ranks_and_their_intervals_do_not_depend_on_how_pairs_are_tested(ties, monkeypatch):
    scores, study = (
        from_arrays(runs([1, 5]), n_items=2000),
        Study(metrics=METRICS, rules={"ties": ties}),
    )
    spec = table(average=True, rank_intervals=True)
    at_once = analyze(scores, spec, study)
    monkeypatch.setattr(all_pairs, "MANY_SYSTEMS", N + 1)
    assert analyze(scores, spec, study) == at_once
