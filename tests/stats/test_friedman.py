from itertools import combinations

import pytest

from tests.support import reference
from truedigits.stats.ranks import critical_difference, friedman_test, nemenyi_p, task_ranks


def test_friedman_and_nemenyi_match_r():
    for case in reference("friedman", "friedman"):
        scores, want = case["inputs"]["scores"], case["expected"]
        got, n, k = friedman_test(scores), len(scores), len(scores[0])
        for name in ("mean_ranks", "chi2", "p", "kendalls_w"):
            assert getattr(got, name) == pytest.approx(want[name], rel=1e-9, abs=0)
        if want["iman_davenport_f"] in (None, "Inf"):
            assert got.iman_davenport_f is None
        else:
            assert got.iman_davenport_f == pytest.approx(want["iman_davenport_f"], rel=1e-9)
            assert got.iman_davenport_p == pytest.approx(want["iman_davenport_p"], rel=1e-9)
        gap = critical_difference(k, n, alpha=case["inputs"]["alpha"])
        assert gap == pytest.approx(want["critical_difference"], rel=1e-6)
        ps = [nemenyi_p(a - b, k, n) for a, b in combinations(got.mean_ranks, 2)]
        assert ps == pytest.approx(want["nemenyi_p"], rel=1e-6, abs=1e-8)


def test_means_that_differ_by_float_noise_tie():
    assert task_ranks([[0.1 + 0.2, 0.3, 0.9]]).tolist() == [[2.5, 2.5, 1]]


def test_systems_that_always_tie_do_not_differ():
    got = friedman_test([[1, 1, 1], [2, 2, 2]])
    assert (got.chi2, got.p, got.iman_davenport_p) == (0, 1, 1)
