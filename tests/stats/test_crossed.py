import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.stats.matching import closed
from tests.support import reference
from truedigits.stats.crossed import (
    clustered_mean,
    totals_difference,
    totals_mean,
    two_term,
    two_term_difference,
)

A = [[int(c) for c in row] for row in ("11101011", "10101011", "11111011")]
B = [[int(c) for c in row] for row in ("10100011", "10001010", "01101011")]


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (two_term(A, bounded=True), (0.75, 0.297424, 0.955076)),
        (two_term(np.ones((3, 8)), bounded=True), (1, 0.675592, 1)),
        (two_term_difference(A, B, bounded=True), (0.25, -0.197598, 0.697598)),
        (two_term_difference(A, B, bounded=True, paired_seeds=True), (0.25, -0.181984, 0.681984)),
    ],
)
def test_known_two_term_intervals(got, expected):
    assert (got.value, *got.ci) == pytest.approx(expected, abs=1e-6)


def test_the_variance_is_that_of_a_two_way_anova():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(4, 1)) + rng.normal(size=30) + rng.normal(size=(4, 30))
    ms_seed, ms_item = 30 * y.mean(1).var(ddof=1), 4 * y.mean(0).var(ddof=1)
    ms_rest = (y.var() * 120 - 3 * ms_seed - 29 * ms_item) / (3 * 29)
    assert two_term(y).se ** 2 == closed((ms_seed + ms_item - ms_rest) / 120)


@given(st.integers(0, 999), st.integers(2, 5), st.integers(2, 5), st.integers(2, 30), st.booleans())
def test_a_difference_is_as_wide_as_either_term_and_agrees_with_its_p(seed, s_a, s_b, n, bounded):
    rng = np.random.default_rng(seed)
    a, b = rng.random((s_a, n)), rng.random((s_b, n)) * rng.random()
    got = two_term_difference(a, b, bounded=bounded)
    items_only = stats.ttest_rel(a.mean(0), b.mean(0)).confidence_interval()
    assert got.ci[0] <= max(items_only.low, -1) + 1e-12
    if 1e-6 < got.p < 1:
        touching = two_term_difference(a, b, bounded=bounded, level=1 - got.p).ci
        assert min(map(abs, touching)) == pytest.approx(0, abs=1e-7)


def test_clusters_match_r():
    for case in reference("cluster_robust", "clustered_mean"):
        y, clusters, level = case["inputs"].values()
        for correction in ("cr1", "cr2"):
            got = clustered_mean(y, clusters, level=level, correction=correction)
            expected = case["expected"][correction]
            assert [got.se, got.df, *got.ci] == closed(
                [expected["se"], expected["df"], *expected["ci"]]
            )


def test_the_jackknife_leaves_out_one_cluster_at_a_time():
    y, clusters = np.random.default_rng(1).normal(size=12), np.array(list("aaaaaabbbccd"))
    shifts = np.array([y[clusters != name].mean() - y.mean() for name in "abcd"])
    assert clustered_mean(y, clusters).se ** 2 == closed(3 / 4 * (shifts**2).sum())


def test_copying_items_within_their_clusters_adds_no_precision():
    y = np.random.default_rng(2).normal(size=(3, 10))
    copied = two_term(np.repeat(y, 5, axis=1), clusters=np.repeat(np.arange(10), 5))
    assert copied.ci == closed(two_term(y).ci)


def test_all_right_in_few_clusters_counts_the_clusters():
    t2 = stats.t.ppf(0.975, 3) ** 2
    got = two_term(np.ones((1, 40)), bounded=True, clusters=np.arange(40) % 4)
    assert got.ci == closed((4 / (4 + t2), 1))


def test_totals_add_a_binomial_term():
    a, b = np.array([0.80, 0.82, 0.83]), np.array([0.78, 0.77, 0.80])
    assert totals_mean(a, 500).se ** 2 == closed(
        stats.sem(a) ** 2 + a.mean() * (1 - a.mean()) / 500
    )
    seeds = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    items = sum(x.mean() * (1 - x.mean()) for x in (a, b)) / 500 + 2 / 500**2
    half = np.sqrt(((seeds.high - seeds.low) / 2) ** 2 + stats.norm.ppf(0.975) ** 2 * items)
    assert totals_difference(a, b, 500).ci == closed((0.1 / 3 - half, 0.1 / 3 + half))


@pytest.mark.parametrize(
    "call",
    [
        lambda: two_term([[0.5], [0.6]]),
        lambda: two_term([[50, 60]], bounded=True),
        lambda: two_term_difference([[50, 60]], [[0, 1]], bounded=True),
        lambda: two_term_difference(A, [[1, 0]]),
        lambda: clustered_mean([1, 2, 3], ["a", "b"]),
        lambda: clustered_mean([1, 2], ["a", "b"], correction="cr3"),
        lambda: totals_mean([81.2, 80.1], 100),
    ],
)
def test_unfit_scores_are_refused(call):
    with pytest.raises(ValueError):
        call()
