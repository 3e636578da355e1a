import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from truedigits.stats.bootstrap import (
    BootstrapDistribution,
    Resampled,
    bootstrap_interval,
    count_batches,
    resampled_discrete_means,
    resampled_sums,
)

SKEWED = np.random.default_rng(0).lognormal(size=40)


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_limits_match_scipy_within_monte_carlo_error(method):
    found = bootstrap_interval(np.mean, SKEWED, method=method, resamples=20_000)
    peer = stats.bootstrap([SKEWED], np.mean, method=method, n_resamples=50_000, random_state=0)
    assert found.ci == pytest.approx(peer.confidence_interval, abs=0.1 * peer.standard_error)


@given(
    st.integers(0, 10**6),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0.01, 0.05, 0.2]),
    st.floats(-4, 4),
)
def test_p_is_below_alpha_exactly_where_the_interval_excludes_zero(seed, bca, ties, alpha, shift):
    rng = np.random.default_rng(seed)
    draws = (shift + rng.gamma(9, 1 / 3, 999) - 3).round(0 if ties else 9)
    found = BootstrapDistribution(Resampled(shift, draws, rng.gamma(2, 1, 30) - 2), bca=bca)
    (low, high), both = found.limits(alpha), found.estimate(alpha, 0)
    assert (0 < both.p < alpha) == (both.ci[0] > 0 or both.ci[1] < 0)
    if found.draws[0] < low and high < found.draws[-1]:
        assert (found.p() < alpha - 1e-12) == (low > 0 or high < 0)


def test_clusters_are_drawn_whole():
    ids = np.repeat(np.arange(40), 5)
    found = bootstrap_interval(np.mean, SKEWED[ids], clusters=ids, resamples=2000)
    assert found.se == pytest.approx(stats.sem(SKEWED, ddof=0), rel=0.06)


def test_strata_keep_their_sizes():
    strata = np.arange(30) % 3
    assert bootstrap_interval(np.mean, strata, strata=strata, resamples=100).ci is None


def test_sums_are_right_and_do_not_depend_on_the_other_rows():
    rows = np.random.default_rng(1).normal(1e3, 1, size=(7, 300))
    sums = resampled_sums(rows, 1000, "seed")
    counts = np.concatenate(list(count_batches(300, 1000, "seed")))
    assert sums == pytest.approx(rows @ counts.T, rel=1e-13)
    assert (resampled_sums(rows[2:3], 1000, "seed")[0] == sums[2]).all()


@pytest.mark.parametrize("n", [50, 5000])
def test_counts_are_multinomial(n):
    counts = np.concatenate(list(count_batches(n, 400_000 // n, 0))).astype(int)
    assert (counts.sum(axis=1) == n).all()
    shares = np.bincount(counts.ravel())[:5] / counts.size
    assert shares == pytest.approx(stats.binom.pmf(range(5), n, 1 / n), abs=0.002)
    assert counts[:, : n // 2].sum(axis=1).var() == pytest.approx(n / 4, rel=0.3)


def test_the_multinomial_shortcut_has_the_variance_of_the_bootstrap():
    values = np.repeat([0.0, 1, -1], [150, 35, 15])
    means = resampled_discrete_means(values, 20_000, 0)
    assert (means.mean(), means.std()) == pytest.approx((0.1, stats.sem(values, ddof=0)), rel=0.02)
    assert (resampled_discrete_means(-values, 20_000, 0) == -means).all()
