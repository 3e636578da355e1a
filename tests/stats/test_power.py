import pytest
from scipy import stats

from tests.stats.matching import solved
from tests.support import reference
from truedigits.stats import power
from truedigits.stats.spread import ItemNoise, Spread, Term

TARGET = {"alpha": 0.05, "power": 0.8}


def split(case):
    inputs = dict(case["inputs"])
    return inputs.pop("n"), inputs.pop("target"), inputs, case["expected"]


@pytest.mark.parametrize("design", ["paired", "two_sample"])
def test_t_matches_r(design):
    for case in reference("power", f"power_{design}_t"):
        n, target, inputs, expected = split(case)
        d, test = inputs["d"], {"alpha": inputs["alpha"], "paired": design == "paired"}
        needed = power.t_sample_size(d, power=target, **test)
        assert needed == expected["n_required"]
        assert power.t_power(d, n, **test) == solved(expected["power"])
        assert power.t_power(d, needed, **test) == solved(expected["power_at_n_required"])
        assert power.t_detectable(n, power=target, **test) == solved(expected["detectable_d"])
        assert power.normal_sample_size(d, power=target, **test) == solved(expected["n_z"])


def test_proportions_match_r():
    for case in reference("power", "power_two_proportions"):
        n, target, inputs, expected = split(case)
        assert power.proportions_power(n=n, **inputs) == solved(expected["power"])
        assert power.proportions_sample_size(power=target, **inputs) == expected["n_required"]


@pytest.mark.parametrize("name", ["exact", "connor"])
def test_mcnemar_matches_r(name):
    for case in reference("power", "power_mcnemar"):
        n, target, inputs, expected = split(case)
        shares = inputs["p_only_x"], inputs["p_only_y"]
        test = {"alpha": inputs["alpha"], "exact": name == "exact"}
        assert power.mcnemar_power(*shares, n, **test) == solved(expected[f"power_{name}"])
        needed = power.mcnemar_sample_size(*shares, power=target, **test)
        assert needed == expected[f"n_required_{name}"]


def test_six_items_that_always_go_one_way_are_the_fewest_that_reject():
    assert power.mcnemar_sample_size(1, 0) == 6  # 2 / 2**6 < 0.05 < 2 / 2**5


def test_a_z_test_needs_2_8_standard_errors():
    assert power.detectable_ncp(None) == pytest.approx(1.95996 + 0.84162, abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: power.t_sample_size(0), "too near 0"),
        (lambda: power.t_power(0.5, 1), "from 2 up"),
        (lambda: power.t_sample_size(0.5, power=80), "power must lie between 0 and 1"),
        (lambda: power.proportions_sample_size(70, 72), "between 0 and 1"),
        (lambda: power.mcnemar_sample_size(0.1, 0.1), "too near 0"),
        (lambda: power.mcnemar_power(0.7, 0.6, 10), "at most 1"),
    ],
)
def test_refuses_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def model(seeds, items, *, seed_var, item_var, rest_var):
    """The expected spread of a random-effects model."""
    rest = rest_var / (seeds * items)
    noise = ItemNoise.of(item_var / items + rest, items - 1, rest)
    return Spread((Term(seed_var / seeds + rest, seeds - 1, seeds),), noise)


def test_two_groups_of_seeds_need_the_textbook_numbers():
    spread = Spread((Term(1 / 5, 4, 5),) * 2)
    # Cohen (1988): 64 a group at d = 0.5, and 26 at d = 0.8.
    assert power.runs_needed(spread, 0.5, **TARGET) == 64
    assert power.runs_needed(spread, 0.8, **TARGET) == 26
    ncp = power.detectable(spread, **TARGET) / (2 / 5) ** 0.5
    assert stats.nct.sf(stats.t.ppf(0.975, 8), 8, ncp) == pytest.approx(0.8, abs=1e-4)


def test_resizing_follows_the_variance_components():
    parts = {"seed_var": 0.01, "item_var": 1.0, "rest_var": 2.0}
    resized = model(3, 100, **parts).with_runs(12).with_items(5)
    assert resized.variance == pytest.approx(0.01 / 12 + 1 / 500 + 2 / 6000)
    assert resized.half_width(0.05) == pytest.approx(model(12, 500, **parts).half_width(0.05))


def test_the_wrong_kind_of_data_cannot_reach_the_target():
    noisy_seeds = model(3, 1000, seed_var=1.0, item_var=1.0, rest_var=1.0)
    assert power.limited_by(noisy_seeds, alpha=0.05) == "seeds"
    assert power.items_needed(noisy_seeds, 1000, 0.5, **TARGET) is None
    few_items = model(10, 20, seed_var=0.001, item_var=1.0, rest_var=0.1)
    assert power.limited_by(few_items, alpha=0.05) == "items"
    assert power.runs_needed(few_items, 0.2, **TARGET) is None
    # The normal approximation gives 2.8² × 1.01 / (0.2² - 2.8² × 0.0001) = 202.
    assert 202 <= power.items_needed(few_items, 20, 0.2, **TARGET) <= 210
