import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.stats.matching import closed, solved
from tests.support import reference
from truedigits.stats.anova import (
    Factorial,
    Sampling,
    independent,
    one_way_anova,
    repeated,
    repeated_measures_anova,
    variance_shares,
    welch_f,
)
from truedigits.stats.distributions import f_noncentrality

seeds = st.integers(0, 10**6).map(np.random.default_rng)


def check_common(got, case):
    expected = case["expected"]
    assert [got.f, got.df1, got.df2, got.eta2.value, got.omega2.value] == closed(
        [expected[name] for name in ("f", "df1", "df2", "eta2", "omega2")]
    )
    assert got.p == closed(expected["p"], atol=0)
    ncp = f_noncentrality(got.f, got.df1, got.df2, case["inputs"]["level"])
    assert ncp == solved(expected["ncp_ci"], atol=1e-7)


def test_one_way_matches_r():
    for case in reference("anova", "one_way"):
        got = one_way_anova(**case["inputs"])
        check_common(got, case)
        for share in (got.eta2, got.partial_eta2, got.omega2):
            assert share.ci == solved(case["expected"]["eta2_ci"], atol=1e-7)


def test_repeated_measures_match_r():
    for case in reference("anova", "repeated_measures"):
        got, expected = repeated_measures_anova(**case["inputs"], sphericity=True), case["expected"]
        check_common(got, case)
        assert got.partial_eta2.value == closed(expected["partial_eta2"])
        assert got.partial_eta2.ci == solved(expected["partial_eta2_ci"], atol=1e-7)
        corrected = repeated_measures_anova(**case["inputs"])
        assert [corrected.epsilon, corrected.p] == closed(
            [expected["gg_epsilon"], expected["p_gg"]], atol=0
        )


def residual_ss(y, *columns):
    x = np.column_stack([np.ones(len(y)), *columns])
    return ((y - x @ np.linalg.lstsq(x, y)[0]) ** 2).sum()


@given(seeds)
def test_an_unbalanced_factorial_has_type_two_sums_of_squares(rng):
    a, b = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], rng.integers(2, 6, 4), axis=1)
    y = rng.normal(a + 2 * b)
    ms = residual_ss(y, a, b, a * b) / (len(y) - 4)
    drops = [
        residual_ss(y, b) - residual_ss(y, a, b),
        residual_ss(y, a) - residual_ss(y, a, b),
        residual_ss(y, a, b) - residual_ss(y, a, b, a * b),
    ]
    effects = independent(Factorial({"a": a, "b": b}), y, level=0.95)
    assert [each.test.f for each in effects] == pytest.approx(np.array(drops) / ms, abs=1e-8)
    slope = np.linalg.lstsq(np.column_stack([a, b, np.ones(len(y))]), y)[0][0]
    gap = effects[0].difference(a, 1, 0, 0.95)
    assert [gap.value, gap.p] == pytest.approx([slope, effects[0].test.p])


@given(seeds)
def test_a_repeated_contrast_is_the_paired_t_test(rng):
    scores, codes = rng.normal(size=(3, 6)) * [[1], [2], [5]], np.arange(3)
    got = repeated(Factorial({"s": codes}), scores, level=0.95)[0].difference(codes, 2, 0, 0.95)
    assert got.ci == pytest.approx(stats.ttest_rel(scores[2], scores[0]).confidence_interval())


def test_seeds_and_items_give_the_textbook_quasi_f():
    rng = np.random.default_rng(1)
    y = rng.normal(size=(3, 4, 50)) + rng.normal(size=(3, 1, 50)) + rng.normal(size=(3, 4, 1))
    system, run, cross = y.mean((1, 2), keepdims=True), y.mean(2)[..., None], y.mean(1)[:, None]
    ms_system = 200 * system.var(ddof=1)
    ms_run = 50 * ((run - system) ** 2).sum() / 9
    ms_cross = 4 * ((cross - system - y.mean((0, 1)) + y.mean()) ** 2).sum() / (2 * 49)
    ms_rest = ((y - run - cross + system) ** 2).sum() / (9 * 49)
    flat, design = y.reshape(12, 50), Factorial({"s": np.repeat(np.arange(3), 4)})
    got = independent(design, flat.mean(1), Sampling.over(flat), level=0.95)[0].test
    assert got.f == pytest.approx(ms_system / (ms_run + ms_cross - ms_rest))


@given(seeds, st.sampled_from([0, 1e-3, 1, 1e6]))
def test_shares_lie_within_limits_that_have_width(rng, gap):
    scores = rng.normal(size=(3, 4))
    scores += gap * np.arange(4) - scores.mean(0)
    for test in (one_way_anova(scores.T), repeated_measures_anova(scores)):
        for share in (test.eta2, test.partial_eta2, test.omega2):
            assert 0 <= share.ci[0] <= share.value <= share.ci[1] <= 1
            assert share.ci[0] < share.ci[1]


def test_welch_matches_scipy():
    groups = [np.random.default_rng(n).normal(0, n, n) for n in (3, 5, 9)]
    got = welch_f(groups)
    assert [got.value, got.p] == pytest.approx(list(stats.f_oneway(*groups, equal_var=False)))


def test_shares_recover_planted_parts():
    sign = np.array([-1.0, 1.0])
    grids = [s + 2 * sign[:, None] + 3 * sign + 4 * s * sign for s in sign]
    expected = {"systems": 1 / 30, "seeds": 4 / 30, "items": 9 / 30, "rest": 16 / 30}
    assert variance_shares(grids, same_items=True) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("groups", "message"),
    [([[1, 2]], "2 groups"), ([[1], [2]], "second value"), ([[0.1] * 3, [0.7] * 3], "do not vary")],
)
def test_refuses_too_little(groups, message):
    with pytest.raises(ValueError, match=message):
        one_way_anova(groups)
