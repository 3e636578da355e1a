from decimal import Decimal
from math import sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from truedigits.formats.numbers import plain_text
from truedigits.model.findings import DIFFERENCE, PERCENT, PLAIN, STATISTIC, Scale
from truedigits.precision import rule

Z = stats.norm.ppf(0.975)


def counted(k, n):
    """Wilson's interval from scipy, with Brown, Cai and DasGupta's fix at the edges."""
    low, high = stats.binomtest(k, n).proportion_ci(method="wilson")
    if 1 <= k <= 3:
        low = min(low, stats.chi2.ppf(0.05, 2 * k) / (2 * n))
    if 1 <= n - k <= 3:
        high = max(high, 1 - stats.chi2.ppf(0.05, 2 * (n - k)) / (2 * n))
    return 100 * k / n, (100 * low, 100 * high), PERCENT


def seeds(*values):
    mean = sum(values) / len(values)
    half = stats.t.ppf(0.975, len(values) - 1) * stats.tstd(values) / sqrt(len(values))
    return mean, (mean - half, mean + half), PERCENT


def stated(value, se, scale=PLAIN):
    return value, (value - Z * se, value + Z * se), scale


@pytest.mark.parametrize(
    ("case", "bare", "detailed"),
    [
        (counted(1570, 3000), "52", "52.3 [50.5, 54.2]"),
        (counted(157_020, 300_000), "52.3", "52.34 [52.16, 52.52]"),
        (counted(15_702_000, 30_000_000), "52.34", "52.340 [52.322, 52.358]"),
        (counted(1250, 2500), "50", "50.0 [48.0, 52.0]"),
        (counted(1200, 2400), "~50", "50.0 [48.0, 52.0]"),
        (counted(9900, 10_000), "99.0", "99.00 [98.78, 99.18]"),
        (counted(120_000, 150_000), "80", "80.00 [79.79, 80.21]"),
        (counted(110, 164), "~67", "67 [59, 74]"),
        (counted(22, 30), "~73", "73 [55, 86]"),
        (counted(30, 30), "~100", "100 [88, 100]"),
        (counted(0, 30), "~0", "0 [0, 12]"),
        (counted(10_000, 10_000), "100.00", "100.000 [99.961, 100.000]"),
        (counted(299, 300), "~99.7", "99.7 [98.1, 100.0]"),
        (counted(9996, 10_000), "~99.96", "99.96 [99.89, 99.99]"),
        (counted(1, 1000), "~0.1", "0.10 [0.00, 0.57]"),
        (seeds(81.2, 81.9, 80.7), "81", "81.3 [79.7, 82.8]"),
        (seeds(81.2, 81.3), "81", "81.2 [80.6, 81.9]"),
        ((0.4312, (0.4312, 0.4312), PLAIN), "~0.431", "0.431"),
        ((99.97, None, PERCENT), "~99.97", "99.97"),
        ((9.996, None, PLAIN), "~10.0", "10.0"),
        (stated(100 * 0.285, 0.5, PERCENT), "28", "28.5 [27.5, 29.5]"),
        (stated(100 * 0.575, 0.5, PERCENT), "58", "57.5 [56.5, 58.5]"),
        (stated(2.675, 0.008), "2.68", "2.675 [2.659, 2.691]"),
        (stated(3.14159, 0.1), "3.1", "3.14 [2.94, 3.34]"),
        (stated(9.996, 0.03), "10.0", "10.00 [9.93, 10.06]"),
        (stated(12345, 2100), "~12000", "12000 [8000, 17000]"),
        (stated(12345, 2100 / Z), "~12000", "12300 [10200, 14500]"),
        (stated(123456, 40), "123500", "123460 [123370, 123540]"),
        (stated(0.0345, 0.012), "~0.03", "0.034 [0.010, 0.059]"),
    ],
)
def test_worked_examples(case, bare, detailed):
    number = rule.bare(*case)
    assert "~" * number.unsupported + number.value == bare
    assert plain_text(rule.with_interval(*case)) == detailed


@pytest.mark.parametrize(
    ("value", "ci", "text"),
    [
        (-0.004, (-0.61, 0.602), "0.0 [-0.7, 0.7]"),
        (0.97, (0.04, 1.9), "1.0 [0.04, 1.9]"),
        (0.97, (2e-05, 1.94), "1.0 [>0, 2.0]"),
        (0.95, (-0.004, 1.904), "1.0 [-0.1, 2.0]"),
        (-0.97, (-1.9, -0.04), "-1.0 [-1.9, -0.04]"),
    ],
)
def test_differences(value, ci, text):
    assert plain_text(rule.with_interval(value, ci, DIFFERENCE)) == text


def test_a_ratio_stays_on_its_side_of_one_at_a_coarse_unit():
    assert plain_text(rule.with_interval(20, (3.2, 130), Scale(null=1.0))) == "20 [3, 130]"


def test_a_ratio_never_rounds_to_zero():
    assert plain_text(rule.with_interval(3.5, (0.7, 17.6), Scale(null=1.0))) == "4 [0.7, 18]"
    assert plain_text(rule.with_interval(0.4, (0.011, 12), Scale(null=1.0))) == "0.4 [0.01, 12]"


@pytest.mark.parametrize(
    ("case", "text"),
    [
        (seeds(81.2, 81.9, 80.7), "81.3 ± 1.5"),
        (counted(1570, 3000), "52.3 ± 1.8"),
        (counted(30, 30), "100 +0/-12"),
        (counted(0, 30), "0 +12/0"),
        (counted(4, 12), "33 +28/-20"),
        (counted(299, 300), "99.7 +0.3/-1.6"),
        ((98.0, (95.5, 100.0), PERCENT), "98.0 +2.0/-2.5"),
    ],
)
def test_plus_minus_splits_where_it_would_mislead_or_leave_the_range(case, text):
    assert plain_text(rule.with_interval(*case), "pm") == text


def test_strict_digits_need_the_whole_interval_within_one_unit():
    assert rule.bare(*counted(157_020, 300_000), strict=True).value == "52"
    assert rule.bare(*counted(2_617_000, 5_000_000), strict=True).value == "52.3"


@pytest.mark.parametrize(
    ("sd", "n", "text"),
    [(0.236, 15, "85.2 ± 0.2"), (0.123, 100, "85.22 ± 0.12"), (0.96, 5, "85 ± 1")],
)
def test_an_sd_earns_its_second_digit_only_with_many_runs(sd, n, text):
    assert plain_text(rule.with_sd(85.217, sd, n, None, PERCENT), "sd") == text


@pytest.mark.parametrize(
    ("p", "alpha", "text"),
    [
        (0.0, 0.05, "<0.001"),
        (0.00096, 0.05, "<0.001"),
        (0.0047, 0.05, "=0.005"),
        (0.0097, 0.05, "=0.01"),
        (0.0097, 0.01, "=0.0097"),
        (0.034, 0.05, "=0.03"),
        (0.0496, 0.05, "=0.0496"),
        (0.052, 0.05, "=0.052"),
        (0.05, 0.05, "=0.05"),
        (0.0004, 0.0001, "=0.0004"),
        (0.996, 0.05, ">0.99"),
    ],
)
def test_p_values(p, alpha, text):
    rounded = rule.p_value(p, alpha)
    assert rounded.relation + rounded.value == text


def test_statistics_keep_their_whole_digits_and_never_fake_a_perfect_score():
    assert rule.statistic(58.85271, STATISTIC).value == "58.9"
    assert rule.statistic(16682.4, STATISTIC).value == "16682"
    assert rule.statistic(0.9996, Scale("statistic", high=1.0, digits=2)).value == ">0.99"


magnitudes = st.floats(-8, 8).map(lambda power: 10**power)


@given(
    value=st.floats(-50, 50),
    below=st.floats(0.01, 5),
    above=st.floats(0.01, 5),
    size=magnitudes,
    column=st.none() | st.integers(-9, 9),
)
def test_the_printed_interval_holds_the_exact_one_and_keeps_the_verdict(
    value, below, above, size, column
):
    low, high = (value - below) * size, (value + above) * size
    number = rule.with_interval(value * size, (low, high), DIFFERENCE, column=column)
    printed = [Decimal(text.lstrip("<>")) for text in (number.low, number.value, number.high)]
    assert printed == sorted(printed)
    assert float(printed[0]) <= low + 1e-10 * size
    assert float(printed[2]) >= high - 1e-10 * size
    assert (printed[0] > 0 or number.low == ">0") == (low > 0)
    assert (printed[2] < 0 or number.high == "<0") == (high < 0)
    assert not any(digits.is_zero() and digits.is_signed() for digits in printed)


@given(n=st.integers(2, 10**6), data=st.data())
def test_only_a_perfect_score_prints_as_one(n, data):
    case = counted(data.draw(st.sampled_from([1, n - 1])), n)
    for number in (rule.bare(*case), rule.with_interval(*case), rule.bare(*case, column=1)):
        assert 0 < Decimal(number.value) < 100


@given(p=st.floats(0, 1), alpha=st.sampled_from([0.1, 0.05, 0.01, 0.005]))
def test_a_printed_p_is_on_the_same_side_of_alpha(p, alpha):
    printed = float(rule.p_value(p, alpha).value)
    assert printed > 0
    assert (printed < alpha) == (p < alpha) or abs(p - alpha) < 1e-12
