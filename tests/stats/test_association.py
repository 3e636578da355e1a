import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.stats.matching import closed
from tests.support import reference
from truedigits.stats.association import chi_square, cramers_v, fisher_exact_p, pearson_r, r_squared


def test_pearson_matches_r():
    for case in reference("correlation", "pearson"):
        got, expected = pearson_r(**case["inputs"]), case["expected"]
        assert [got.value, got.df] == closed([expected["r"], expected["df"]])
        assert got.p == closed(expected["p"], atol=0)
        assert list(got.ci or [None, None]) == closed(expected["ci"])
        assert r_squared(**case["inputs"]).value == closed(expected["r"] ** 2)


def test_r_squared_reaches_zero_only_where_r_does():
    cases = {case["name"]: case for case in reference("correlation", "pearson")}
    crossing, negative = cases["pearson/near_zero"], cases["pearson/negative_level90"]
    assert r_squared(**crossing["inputs"]).ci == closed([0, crossing["expected"]["ci"][0] ** 2])
    low, high = negative["expected"]["ci"]
    assert r_squared(**negative["inputs"]).ci == closed([high**2, low**2])


def test_tables_match_r():
    for case in reference("contingency", "cramers_v") + reference("contingency", "two_by_two"):
        table, expected = case["inputs"]["table"], case["expected"]
        got = cramers_v(table)
        assert [got.value, got.df] == closed([expected["v"], expected["df"]])
        assert got.p == closed(expected["p"], atol=0)
        assert chi_square(np.array(table, float)) == closed(expected["chi2"])
        assert cramers_v(table, corrected=True).value == closed(expected["v_corrected"])
        if "p_fisher" in expected:
            assert fisher_exact_p(table) == closed(expected["p_fisher"], atol=0)


@pytest.mark.parametrize("times", [1, 100_000])
def test_limits_of_v_invert_the_noncentral_chi_square(times):
    table = times * np.array([[34, 12, 14], [9, 20, 37], [24, 29, 16]])
    chi2 = stats.chi2_contingency(table).statistic
    ncp = np.array(cramers_v(table).ci) ** 2 * table.sum() * 2
    assert stats.ncx2.cdf(chi2, 4, ncp) == pytest.approx([0.975, 0.025], abs=1e-4)


@given(st.lists(st.lists(st.integers(0, 40), min_size=3, max_size=3), min_size=2, max_size=4))
def test_v_lies_within_limits_that_have_width(table):
    got = cramers_v(table)
    if got.value is not None:
        assert 0 <= got.ci[0] <= got.value <= got.ci[1] <= 1
        assert got.ci[1] - got.ci[0] > 0.01


def test_degenerate_input():
    assert pearson_r([0.1, 0.1, 0.1], [1, 2, 3]).value is None
    line = pearson_r([1, 2, 3, 4], [0.8, 0.6, 0.4, 0.2])
    assert (line.value, line.ci) == (-1, None)
    with pytest.raises(ValueError, match="counts"):
        cramers_v([[0.2, 0.3], [0.1, 0.4]])
    with pytest.raises(ValueError, match="equally long rows"):
        cramers_v([[1, 2], [3]])
