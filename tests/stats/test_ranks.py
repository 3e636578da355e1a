from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support import reference
from truedigits.stats.ranks import (
    critical_difference,
    friedman_test,
    mann_whitney,
    mean_rank,
    midranks,
    nemenyi_p,
    pseudomedian,
    signed_rank,
    task_ranks,
    without_noise,
)

samples = st.lists(st.integers(-4, 4), min_size=1, max_size=9)


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-15)


def test_mann_whitney_matches_r():
    for case in reference("ranks", "mann_whitney"):
        (x, y), want = case["inputs"].values(), case["expected"]
        got = mann_whitney(x, y)
        assert (got.statistic, got.effect) == close((want["u"], want["cliffs_delta"]))
        assert got.p == close(want["p_exact"])
        assert mann_whitney(x, y, exact=False).p == close(want["p_normal_cc"])
        assert mann_whitney(x, y, exact=False, continuity=False).p == close(want["p_normal"])


def test_signed_rank_matches_r():
    for case in reference("ranks", "signed_rank"):
        (x, y), want = case["inputs"].values(), case["expected"]
        got = signed_rank(x, y)
        assert (got.statistic, got.n) == (want["v"], want["n_nonzero"])
        assert (got.effect, got.p) == close((want["rank_biserial"], want["p_exact"]))
        assert signed_rank(x, y, pratt=True).p == close(want["p_exact_pratt"])
        assert signed_rank(x, y, exact=False).p == close(want["p_normal_cc"])
        assert signed_rank(x, y, exact=False, continuity=False).p == close(want["p_normal"])


@given(samples, samples)
def test_swapping_the_samples_turns_the_effect_and_keeps_p(x, y):
    one, other = mann_whitney(x, y), mann_whitney(y, x)
    assert (one.effect, one.p) == close((-other.effect, other.p))
    assert 0 < one.p <= 1


@given(samples)
def test_midranks_match_scipy(x):
    assert midranks(x).tolist() == stats.rankdata(x).tolist()


def test_large_samples_use_the_normal_approximation():
    x, y = np.random.default_rng(0).normal(size=(2, 400))
    assert signed_rank(x, y).p == close(stats.wilcoxon(x, y, correction=True).pvalue)
    assert mann_whitney(x, y).p == close(stats.mannwhitneyu(x, y).pvalue)


def test_float_noise_is_no_difference():
    assert without_noise([0.1 + 0.2, 0.0, -1e-320]).tolist()[:2] == [0.3, 0.0]
    assert signed_rank([0.1 + 0.2] * 8, [0.3] * 8).p == 1
    assert signed_rank([3e-14] * 5, [1e-14] * 5).p == 2 / 2**5


def test_a_system_that_always_wins_keeps_wilsons_limit():
    wilson = stats.binomtest(0, 10).proportion_ci(method="wilson")
    found = mean_rank([1] * 10, 5)
    assert (found.value, found.ci) == (1, pytest.approx((1, 1 + 4 * wilson.high)))


def test_many_tasks_give_the_t_interval():
    ranks = np.random.default_rng(0).integers(1, 9, 3000)
    t = stats.ttest_1samp(ranks, 0).confidence_interval()
    assert mean_rank(ranks, 8).ci == pytest.approx(t, abs=0.002)


@pytest.mark.parametrize("n", [6, 9, 30, 49, 50, 80])
def test_the_pseudomedians_limits_are_where_scipys_test_changes_its_mind(n):
    x, y = np.random.default_rng(n).normal([[0.4], [0]], 1, (2, n))

    def p(shift):
        method = "exact" if n < 50 else "approx"
        return stats.wilcoxon(x - y - shift, method=method, correction=True).pvalue

    found = pseudomedian(x, y)
    low, high = found.ci
    assert found.p == pytest.approx(p(0))
    assert max(p(low - 1e-7), p(high + 1e-7)) < 0.05 <= min(p(low + 1e-7), p(high - 1e-7))


def test_the_pseudomedian_drops_equal_pairs():
    # The averages of 1, 2 and 9 are 1, 1.5, 2, 5, 5.5 and 9.
    found = pseudomedian([1, 2, 9, 0.1 + 0.2], [0, 0, 0, 0.3])
    assert (found.value, found.ci, found.p) == (3.5, None, 0.25)


@given(st.lists(st.integers(-3, 5), min_size=1, max_size=60), st.sampled_from([0.8, 0.95]))
def test_with_ties_p_and_interval_agree_and_mirror(gaps, level):
    zeros = np.zeros(len(gaps))
    found, mirrored = pseudomedian(gaps, zeros, level=level), pseudomedian(zeros, gaps, level=level)
    assert (mirrored.value, mirrored.p) == (-found.value, found.p)
    if found.ci:
        low, high = found.ci
        assert low <= found.value <= high
        assert mirrored.ci == (-high, -low)
        assert (found.p < 1 - level and found.value != 0) == (low > 0 or high < 0)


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
