import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.stats.matching import closed
from tests.support import reference
from truedigits.stats.effects import cliffs_delta, superiority

scores = st.lists(st.integers(0, 6), min_size=1, max_size=9)


def test_matches_r():
    for case in reference("ranks", "mann_whitney"):
        assert superiority(**case["inputs"]).value == closed(case["expected"]["superiority"])
        assert cliffs_delta(**case["inputs"]).value == closed(case["expected"]["cliffs_delta"])


@given(scores, scores)
def test_limits_solve_newcombes_equation_and_have_width(x, y):
    got, m, n = superiority(x, y), len(x), len(y)
    assert got.value == pytest.approx(sum((a > b) + (a >= b) for a in x for b in y) / (2 * m * n))
    assert 0 <= got.ci[0] <= got.value <= got.ci[1] <= 1
    assert got.ci[1] - got.ci[0] > 0.1
    for t in got.ci:
        variance = (
            t * (1 - t) / (m * n) * (1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t)))
        )
        assert (got.value - t) ** 2 == pytest.approx(1.959963985**2 * variance, abs=1e-9)


def test_float_noise_does_not_break_a_tie():
    assert superiority([0.1 + 0.2], [0.3]).value == 0.5
