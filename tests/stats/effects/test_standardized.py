import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from tests.stats.matching import closed, solved
from tests.support import reference
from truedigits.stats.distributions import t_noncentrality
from truedigits.stats.effects import (
    Summary,
    bias_correction,
    cohens_d,
    cohens_dz,
    glass_delta,
    hedges_g,
    unbiased,
)


def test_independent_samples_match_r():
    for case in reference("standardized_differences", "two_sample_d"):
        expected = case["expected"]
        for name, effect in {"d": cohens_d, "g": hedges_g, "glass": glass_delta}.items():
            got = effect(**case["inputs"])
            assert got.value == closed(expected[name]), case["name"]
            assert got.ci == solved(expected[f"{name}_ci"]), case["name"]
        assert bias_correction(cohens_d(**case["inputs"]).df) == closed(expected["j"])


def test_paired_samples_match_r():
    for case in reference("standardized_differences", "paired_dz"):
        expected, dz = case["expected"], cohens_dz(**case["inputs"])
        assert dz.value == closed(expected["dz"])
        assert dz.ci == solved(expected["dz_ci"]), case["name"]
        assert unbiased(dz).value == closed(expected["gz"])
        assert (unbiased(dz).ci or [None, None]) == solved(expected["gz_ci"])


@pytest.mark.parametrize(("t", "df"), [(2.5, 14_999), (-80, 14_999), (900, 3e5), (3e3, 1e7)])
def test_limits_at_large_df_solve_their_definition(t, df):
    s = stats.chi(df, scale=df**-0.5)
    for ncp, tail in zip(t_noncentrality(t, df, 0.95), (0.975, 0.025), strict=True):
        cdf, _ = integrate.fixed_quad(
            lambda x, ncp=ncp: special.ndtr(t * x - ncp) * s.pdf(x), *s.interval(1 - 1e-12), n=80
        )
        assert cdf == pytest.approx(tail, abs=1e-6)


@given(st.floats(-300, 300), st.integers(2, 10**6), st.sampled_from([0.5, 0.95, 0.999]))
def test_interval_excludes_zero_exactly_where_the_t_test_rejects(t, n, level):
    low, high = cohens_dz(Summary(t / math.sqrt(n), 1, n), level=level).ci
    assert low < high
    assert (low > 0 or high < 0) == (2 * stats.t.sf(abs(t), n - 1) < 1 - level)


def test_a_summary_stands_for_its_sample():
    assert cohens_d(Summary(2, 1, 3), Summary(4, 2, 3)) == cohens_d([1, 2, 3], [2, 4, 6])


@pytest.mark.parametrize(
    "effect",
    [
        lambda: cohens_d([0.1] * 3, [0.7] * 3),
        lambda: cohens_d([1], [2]),
        lambda: hedges_g([1, 2], [2]),
        lambda: glass_delta([1, 2], [0.1] * 3),
        lambda: cohens_dz([0.3, 0.6, 0.9], [0.1 + 0.2, 0.6, 0.3 * 3]),
    ],
)
def test_without_spread_it_is_undefined(effect):
    assert effect().value is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cohens_d([], [1, 2]), "x needs at least 1 value,"),
        (lambda: cohens_d([1, 2], ["a", "b"]), "y must be a list of numbers"),
        (lambda: cohens_d([1, math.nan], [1, 2]), "missing or infinite"),
        (lambda: cohens_d([1, 2], [1, 2], level=95), "level must lie between 0 and 1"),
        (lambda: cohens_dz([1, 2, 3], [1, 2]), "3 and 2 values"),
        (lambda: Summary(1, -1, 3), "negative"),
    ],
)
def test_refuses_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
