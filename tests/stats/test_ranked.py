import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from truedigits.stats.ranks import mean_rank, pseudomedian


def test_a_system_that_always_wins_keeps_wilsons_limit():
    wilson = stats.binomtest(0, 10).proportion_ci(method="wilson")
    found = mean_rank([1] * 10, 5)
    assert (found.value, found.ci) == (1, pytest.approx((1, 1 + 4 * wilson.high)))


def test_many_tasks_give_the_t_interval():
    ranks = np.random.default_rng(0).integers(1, 9, 3000)
    t = stats.ttest_1samp(ranks, 0).confidence_interval()
    assert mean_rank(ranks, 8).ci == pytest.approx(t, abs=0.002)


@pytest.mark.parametrize("n", [6, 9, 30, 49, 50, 80])
def test_the_limits_are_where_scipys_test_changes_its_mind(n):
    x, y = np.random.default_rng(n).normal([[0.4], [0]], 1, (2, n))

    def p(shift):
        method = "exact" if n < 50 else "approx"
        return stats.wilcoxon(x - y - shift, method=method, correction=True).pvalue

    found = pseudomedian(x, y)
    low, high = found.ci
    assert found.p == pytest.approx(p(0))
    assert max(p(low - 1e-7), p(high + 1e-7)) < 0.05 <= min(p(low + 1e-7), p(high - 1e-7))


def test_the_estimate_drops_equal_pairs():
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
