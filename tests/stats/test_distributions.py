import math

import pytest
from scipy import stats

from truedigits.stats import distributions as ours
from truedigits.stats.normal import normal_p, z_critical


@pytest.mark.parametrize("df", [1, 2.5, 30, 1e5])
def test_tails_and_quantiles_match_scipy(df):
    assert ours.t_critical(0.9, df) == pytest.approx(stats.t.ppf(0.95, df))
    assert ours.t_p(-7, df) == pytest.approx(2 * stats.t.sf(7, df), abs=0)
    assert ours.t_df(0.95, stats.t.ppf(0.975, df)) == pytest.approx(df, rel=1e-4)
    assert ours.chi2_quantile(0.05, df) == pytest.approx(stats.chi2.ppf(0.05, df))
    assert ours.chi2_sf(df + 1, df) == pytest.approx(stats.chi2.sf(df + 1, df))
    assert ours.f_sf(3, 4, df) == pytest.approx(stats.f.sf(3, 4, df))
    assert ours.f_quantile(0.9, 4, df) == pytest.approx(stats.f.ppf(0.9, 4, df))


def test_the_normal_tail_keeps_its_digits():
    assert normal_p(-20) == pytest.approx(2 * stats.norm.sf(20), rel=1e-12, abs=0)
    assert z_critical(0.95) == pytest.approx(1.959963984540054)


@pytest.mark.parametrize(("t", "df", "ncp"), [(2, 4, 1), (2000, 9, 1500), (-401, 1e6, -400)])
def test_noncentral_t_matches_scipy(t, df, ncp):
    assert ours.noncentral_t_cdf(t, df, ncp) == pytest.approx(stats.nct.cdf(t, df, ncp), rel=1e-8)


def test_noncentral_t_answers_where_scipy_gives_nan():
    assert ours.noncentral_t_cdf(-3, 48, 10) == pytest.approx(0, abs=1e-15)
    # At a huge t with 2 df, P(T <= t) = P(chi2 >= 2 (ncp / t)^2) = exp(-(ncp / t)^2).
    assert ours.noncentral_t_cdf(1e6, 2, 1e6) == pytest.approx(math.exp(-1))
