import math
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from truedigits.stats.distributions import t_quantile
from truedigits.stats.roots import find_root, p_by_inversion


@given(st.floats(1e-12, 1e6), st.integers(1, 9))
def test_roots_are_found_to_full_precision(root, power):
    assert find_root(lambda x: x**power - root**power, 0, 2e6) == pytest.approx(root, 1e-11, 0)


def test_a_root_needs_a_sign_change():
    with pytest.raises(ValueError, match="different signs"):
        find_root(math.exp, 0, 1)


@given(st.floats(0.001, 18), st.floats(1, 500))
def test_inverting_a_t_interval_gives_the_t_test(t, df):
    p = p_by_inversion(lambda alpha: -t_quantile(alpha / 2, df), t)
    assert p == pytest.approx(2 * stats.t.sf(t, df), rel=1e-7, abs=0)


def test_a_function_may_be_infinite_at_the_ends():
    root = find_root(lambda q: stats.norm.ppf(q) - 1, 0.0, 1.0)
    assert root == pytest.approx(stats.norm.cdf(1), rel=1e-13)


def test_only_a_search_loads_the_root_finder():
    loaded = "print('scipy.optimize' in sys.modules)"
    code = (
        "import sys; from truedigits import stats; stats.welch_t([1, 2], [3, 5]); "
        f"stats.cramers_v([[9, 2], [1, 8]]); {loaded}; stats.tango(5, 2, 20); {loaded}"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "False",
        "True",
    ]
