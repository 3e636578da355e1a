import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.stats.matching import closed, solved
from tests.support import reference
from truedigits.stats.effects import odds_ratio, paired_odds_ratio, relative_lift, risk_ratio


def test_two_by_two_matches_r():
    for case in reference("contingency", "two_by_two"):
        (a, b), (c, d) = case["inputs"]["table"]
        expected, level = case["expected"], case["inputs"]["level"]
        odds = odds_ratio(a, a + b, c, c + d, level=level)
        name = "odds_ratio" if a * b * c * d else "odds_ratio_haldane"
        assert ("haldane" in odds.method) == ("haldane" in name)
        assert [odds.value, *odds.ci] == closed([expected[name], *expected[f"{name}_ci"]])
        risk = risk_ratio(a, a + b, c, c + d, level=level, method="log")
        assert risk.value == (None if c == 0 else closed(expected["risk_ratio"]))
        assert (risk.ci or [None, None]) == closed(expected["risk_ratio_ci"])


def test_score_interval_of_the_risk_ratio_matches_r():
    for case in reference("independent_proportions", "two_proportions"):
        got, expected = risk_ratio(**case["inputs"]), case["expected"]
        if case["inputs"]["k2"] == 0:
            assert got.value is None
        else:
            assert [got.value, *got.ci] == solved([expected["ratio"], *expected["mn_ratio"]])


@given(st.integers(1, 10**7), st.integers(1, 10**7), st.floats(0, 1), st.floats(0, 1))
def test_risk_ratio_lies_within_its_limits(n1, n2, p1, p2):
    got = risk_ratio(round(p1 * n1), n1, max(round(p2 * n2), 1), n2)
    assert got.ci[0] <= got.value < got.ci[1]


@given(st.integers(0, 500), st.integers(1, 500))
def test_paired_odds_are_wilsons_limits_as_odds(b, c):
    shares = stats.binomtest(b, b + c).proportion_ci(method="wilson")
    assert paired_odds_ratio(b, c).ci == pytest.approx([p / (1 - p) for p in shares])


@given(st.integers(0, 10**6))
def test_paired_lift_limits_are_where_the_t_test_turns(seed):
    x, y = np.random.default_rng(seed).normal(10, 1, (2, 6))
    got = relative_lift(x, y, paired=True)
    assert got.value == pytest.approx(x.mean() / y.mean() - 1)
    for limit in got.ci:
        assert stats.ttest_rel(x, (1 + limit) * y).pvalue == pytest.approx(0.05)


@given(st.integers(0, 10**6))
def test_lift_agrees_with_welch_about_zero(seed):
    x, y = np.random.default_rng(seed).normal([[11], [10]], [[1], [0.5]], (2, 6))
    low, high = relative_lift(x, y).ci
    assert (low > 0 or high < 0) == (stats.ttest_ind(x, y, equal_var=False).pvalue < 0.05)


def test_lift_needs_a_baseline_clearly_above_zero():
    assert relative_lift([1, 2], [-1, -2]).value is None
    unbounded = relative_lift([1, 2, 3], [-1, 1, 3])
    assert (unbounded.value, unbounded.ci) == (1, None)
    assert "unbounded" in unbounded.reason


def test_refuses_impossible_counts():
    with pytest.raises(ValueError, match="11 successes in 10"):
        odds_ratio(11, 10, 1, 10)
    with pytest.raises(ValueError, match="whole number"):
        risk_ratio(0.5, 10, 1, 10)
