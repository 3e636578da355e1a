import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.stats.matching import closed, solved
from tests.support import reference
from truedigits.stats.proportions import (
    clopper_pearson,
    mcnemar_p,
    miettinen_nurminen,
    newcombe,
    tango,
    wilson,
)

levels = st.sampled_from([0.5, 0.9, 0.95, 0.999])
sizes = st.one_of(st.integers(1, 40), st.integers(1, 10**7))
shares = sizes.flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def test_one_proportion_matches_r():
    for case in reference("proportion", "binomial"):
        (k, n, level), expected = case["inputs"].values(), case["expected"]
        assert wilson(k, n, level=level, edge_fix=False).ci == closed(expected["wilson"])
        assert clopper_pearson(k, n, level=level).ci == closed(expected["clopper_pearson"])


@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_edge_fix_is_the_poisson_limit(k):
    limit = stats.chi2.ppf(0.05, 2 * k) / 2000
    assert wilson(k, 1000).ci[0] == closed(limit)
    assert wilson(1000 - k, 1000).ci[1] == closed(1 - limit)


def test_the_edge_fix_lifts_the_worst_coverage():
    def worst(edge_fix):
        low, high = np.array([wilson(k, 164, edge_fix=edge_fix).ci for k in range(165)]).T
        p = np.linspace(0.9, 0.9999, 1000)[:, None]
        return (stats.binom.pmf(np.arange(165), 164, p) * ((low <= p) & (p <= high))).sum(1).min()

    assert worst(False) < 0.86 < 0.925 < worst(True)


def test_paired_proportions_match_r():
    for case in reference("paired_proportions", "mcnemar_tango"):
        (both, b, c, neither, level), expected = case["inputs"].values(), case["expected"]
        got = tango(b, c, both + b + c + neither, level=level)
        assert got.value == closed(expected["difference"])
        assert got.ci == solved(expected["tango"])
        assert got.p == closed(expected["p_chi2"] or 1, atol=0)
        assert mcnemar_p(b, c, "exact") == closed(expected["p_exact"], atol=0)
        assert mcnemar_p(b, c, "mid-p") == closed(expected["p_mid"], atol=0)


def test_independent_proportions_match_r():
    for case in reference("independent_proportions", "two_proportions"):
        (*counts, level), expected = case["inputs"].values(), case["expected"]
        assert miettinen_nurminen(*counts, level=level).ci == solved(expected["mn_difference"])
        assert newcombe(*counts, level=level).ci == solved(expected["newcombe"])


def assert_coherent(got, level):
    low, high = got.ci
    assert -1 <= low <= got.value <= high <= 1 and low < high and got.p > 0
    assert (got.p < 1 - level) == (low > 0 or high < 0)


@given(shares, st.floats(0, 1), levels)
def test_tango_agrees_with_its_p(discordant, share, level):
    m, n = discordant
    b = round(m * share)
    got = tango(b, m - b, n, level=level)
    assert_coherent(got, level)
    assert tango(m - b, b, n, level=level).ci == solved((-got.ci[1], -got.ci[0]))


@given(shares, shares, levels, st.sampled_from([miettinen_nurminen, newcombe]))
def test_independent_intervals_agree_with_their_p(a, b, level, method):
    assert_coherent(method(*a, *b, level=level), level)


@pytest.mark.parametrize(
    "call",
    [
        lambda: wilson(5, 4),
        lambda: wilson(0, 0),
        lambda: wilson(1, 4, level=95),
        lambda: clopper_pearson(1, 4, level=95),
        lambda: tango(-1, 3, 10),
        lambda: mcnemar_p(1, 3, "exakt"),
        lambda: mcnemar_p(-1, 3),
        lambda: newcombe(3, 2, 1, 2),
    ],
)
def test_impossible_counts_are_refused(call):
    with pytest.raises(ValueError):
        call()
