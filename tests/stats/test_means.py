import numpy as np
import pytest
from scipy import stats

from tests.stats.matching import closed
from tests.support import reference
from truedigits.stats.means import mean_t, paired_t, per_term_t, student_t, tost, welch_t


def assert_matches(got, expected, rel=1e-9):
    assert [got.value, got.se, got.df, got.p, *got.ci] == pytest.approx(
        [*(expected[key] for key in ("estimate", "se", "df", "p")), *expected["ci"]], rel=rel, abs=0
    )


def test_one_sample_matches_r():
    for case in reference("mean_t", "one_sample_t"):
        given = case["inputs"]
        got = mean_t(given["x"], level=given["level"], null=given["mu"])
        assert_matches(got, case["expected"], 1e-6 if "large_offset" in case["name"] else 1e-9)


def test_paired_matches_r():
    for case in reference("t_tests", "paired_t"):
        x, y, level = case["inputs"].values()
        assert_matches(paired_t(x, y, level=level), case["expected"])


def test_welch_and_student_match_r():
    for case in reference("t_tests", "welch_t"):
        x, y, level = case["inputs"].values()
        assert_matches(welch_t(x, y, level=level), case["expected"])
        assert_matches(student_t(x, y, level=level), case["expected"]["student"])


def test_per_term_t_gives_each_sample_its_own_quantile():
    a, b = np.array([1.0, 4.0]), np.array([0.0, 0.5, 0.2, 0.9, 0.4])

    def half(alpha):
        return np.hypot(*(stats.t.isf(alpha / 2, len(x) - 1) * stats.sem(x) for x in (a, b)))

    got = per_term_t(a, b)
    assert got.ci == closed((2.1 - half(0.05), 2.1 + half(0.05)))
    assert half(got.p) == pytest.approx(2.1)


@pytest.mark.parametrize(
    "got",
    [
        mean_t([0.3], null=0),
        mean_t([0.1, 0.1, 0.1], null=0),
        paired_t([0.3, 0.7, 1000.1], [0.2, 0.6, 1000.0]),
        welch_t([1, 1], [2, 2]),
        per_term_t([1], [2, 3, 4]),
        student_t([1], [2]),
    ],
)
def test_without_variation_there_is_no_interval_and_no_p(got):
    assert got.value is not None and got.reason
    assert (got.ci, got.p) == (None, None)


@pytest.mark.parametrize(
    "call",
    [
        lambda: mean_t([]),
        lambda: mean_t([1, float("nan")]),
        lambda: mean_t([1, 2], level=95),
        lambda: paired_t([1, 2], [1, 2, 3]),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(ValueError):
        call()


@pytest.mark.parametrize("design", ["paired", "welch"])
def test_tost_matches_r(design):
    for case in reference("tost", f"{design}_tost"):
        got, expected = tost(**case["inputs"], paired=design == "paired"), case["expected"]
        assert got.equivalent is expected["equivalent"]
        assert [got.difference.value, got.difference.df, *got.difference.ci] == closed(
            [expected["estimate"], expected["df"], *expected["ci"]]
        )
        for name in ("t_lower", "p_lower", "t_upper", "p_upper", "p"):
            assert getattr(got, name) == closed(expected[name], atol=0)


def test_tost_refuses_swapped_bounds_and_constant_scores():
    with pytest.raises(ValueError, match="lower must be below upper"):
        tost([1, 2], [1, 2], 1, -1)
    with pytest.raises(ValueError, match="do not vary"):
        tost([0.3, 0.6], [0.2, 0.5], -1, 1, paired=True)
