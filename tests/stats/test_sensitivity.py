import pytest
from scipy import stats

from truedigits.stats import power as sensitivity
from truedigits.stats.spread import ItemNoise, Spread, Term

TARGET = {"alpha": 0.05, "power": 0.8}


def model(seeds, items, *, seed_var, item_var, rest_var):
    """The expected spread of a random-effects model."""
    rest = rest_var / (seeds * items)
    noise = ItemNoise.of(item_var / items + rest, items - 1, rest)
    return Spread((Term(seed_var / seeds + rest, seeds - 1, seeds),), noise)


def test_two_groups_of_seeds_need_the_textbook_numbers():
    spread = Spread((Term(1 / 5, 4, 5),) * 2)
    # Cohen (1988): 64 a group at d = 0.5, and 26 at d = 0.8.
    assert sensitivity.runs_needed(spread, 0.5, **TARGET) == 64
    assert sensitivity.runs_needed(spread, 0.8, **TARGET) == 26
    ncp = sensitivity.detectable(spread, **TARGET) / (2 / 5) ** 0.5
    assert stats.nct.sf(stats.t.ppf(0.975, 8), 8, ncp) == pytest.approx(0.8, abs=1e-4)


def test_resizing_follows_the_variance_components():
    parts = {"seed_var": 0.01, "item_var": 1.0, "rest_var": 2.0}
    resized = model(3, 100, **parts).with_runs(12).with_items(5)
    assert resized.variance == pytest.approx(0.01 / 12 + 1 / 500 + 2 / 6000)
    assert resized.half_width(0.05) == pytest.approx(model(12, 500, **parts).half_width(0.05))


def test_the_wrong_kind_of_data_cannot_reach_the_target():
    noisy_seeds = model(3, 1000, seed_var=1.0, item_var=1.0, rest_var=1.0)
    assert sensitivity.limited_by(noisy_seeds, alpha=0.05) == "seeds"
    assert sensitivity.items_needed(noisy_seeds, 1000, 0.5, **TARGET) is None
    few_items = model(10, 20, seed_var=0.001, item_var=1.0, rest_var=0.1)
    assert sensitivity.limited_by(few_items, alpha=0.05) == "items"
    assert sensitivity.runs_needed(few_items, 0.2, **TARGET) is None
    # The normal approximation gives 2.8² × 1.01 / (0.2² - 2.8² × 0.0001) = 202.
    assert 202 <= sensitivity.items_needed(few_items, 20, 0.2, **TARGET) <= 210
