import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support import reference
from truedigits.stats.ranks import mann_whitney, midranks, signed_rank, without_noise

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
