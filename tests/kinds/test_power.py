import numpy as np
import pytest
from scipy import stats

from tests.kinds.results import codes, entries, entry
from tests.make_scores import from_arrays, from_rows
from tests.pages import ACCURACY, RUNS, grid, presented, seeds, view_of
from truedigits.errors import InputError
from truedigits.kinds.power.spec import curve_names
from truedigits.pipeline.analysis import analyze

STUDY = {"metrics": {"acc": {**ACCURACY, "sesoi": 0.5}}}


def two_sample_power(d, n):
    edge, ncp = stats.t.ppf(0.975, 2 * n - 2), d * np.sqrt(n / 2)
    return stats.nct.sf(edge, 2 * n - 2, ncp) + stats.nct.sf(edge, 2 * n - 2, -ncp)


@pytest.mark.parametrize("means", [{"a": 0.7, "b": 0.7}, {"a": 0.7, "b": 0.9}, {"a": 0.7}])
def test_it_is_the_power_of_the_t_test_whatever_the_observed_difference(means):
    view = view_of(seeds(means, sd=0.005), STUDY, kind="power")
    assert two_sample_power(entry(view, "mde").estimate.value / 0.5, 5) == pytest.approx(0.8)
    assert entry(view, "power").estimate.value == pytest.approx(two_sample_power(1, 5))
    assert entry(view, "n_seeds_needed").estimate.value == 17  # Cohen's table, for d = 1.
    assert "underpowered" in codes(view)
    assert ("lone-system" in codes(view)) == (len(means) == 1)


def test_without_a_baseline_it_speaks_of_the_noisiest_pair():
    scores = from_arrays(
        {s: 0.7 + sd * RUNS for s, sd in {"a": 0.02, "b": 0.001, "c": 0.02}.items()}
    )
    worst = entry(view_of(scores, kind="power"), "mde")
    each = entries(view_of(scores, kind="power", baseline="a"), "mde")
    assert (worst.labels["of"], worst.labels["against"]) == ("c", "a")
    assert [found.key.system for found in each] == ["b", "c"]


def test_the_curve_runs_from_alpha_through_the_target():
    rows = seeds({"a": 0.7, "b": 0.8}, sd=0.005)
    view = view_of(rows, STUDY, kind="power")
    curves = analyze(from_rows(rows), "main", view.spec, view.study).curves
    x, y = (np.array(curves[name]) for name in curve_names(entry(view, "mde").key))
    assert y == pytest.approx(two_sample_power(x / 0.5, 5))
    assert y[-1] > 0.9


def test_where_neither_seeds_nor_items_suffice_it_says_how_much_of_both():
    scores = from_arrays(dict.fromkeys("ab", 0.7 + 0.02 * RUNS), n_items=500)
    page = presented(scores, STUDY, kind="power")
    times = entry(view_of(scores, STUDY, kind="power"), "times_both_needed").estimate.value
    variance = 2 * 0.02**2 / 5 + 2 * 0.21 / 500
    assert times == pytest.approx(variance * (2.8 / 0.005) ** 2, rel=0.02)
    header, row = grid(page.files["main.md"])
    assert ([name for name in header if "Needed" in name], row[-1]) == (
        ["Needed: Both (×)"],
        str(times),
    )
    assert "No number of seeds or items is enough by itself." in page.files["main.md"]


def test_the_sentence():
    page = presented(seeds({"a": 0.7, "b": 0.8}, sd=0.005), STUDY, kind="power", baseline="a")
    assert page.sentences[0].text.plain == (
        "With 5 seeds, this study has 80% power for a difference of about 1.0 points in accuracy "
        "between b and a, on this test set. Its power for 0.5 points, the smallest difference that "
        "matters, is 0.29; reaching 80% takes about 17 seeds per system."
    )


def test_refuses_scores_that_do_not_vary():
    with pytest.raises(InputError, match="nothing here varies"):
        view_of(from_arrays({"a": [0.7], "b": [0.8]}), kind="power")


@pytest.mark.parametrize("kind", ["power", "comparison"])
def test_no_difference_of_proportions_exceeds_100_points(kind):
    # With 2 df, 80% power takes 5.65 standard errors, and one is 0.3 × √2 here.
    scores = from_arrays({"a": np.array([0.2, 0.8]), "b": np.array([0.25, 0.85])})
    keys = {"kind": kind, "baseline": "a"} | ({"show": ["mde"]} if kind == "comparison" else {})
    page = presented(scores, {"metrics": {"acc": ACCURACY}}, **keys)
    assert grid(page.files["main.md"])[1][-1] == "none"
    sentence = page.sentences[0].text.plain
    assert "a difference of about" not in sentence
    assert ("cannot reach 80% power for any possible difference" in sentence) == (kind == "power")
    unbounded = presented(scores, {"metrics": {"acc": {"type": "continuous"}}}, **keys)
    assert grid(unbounded.files["main.md"])[1][-1] == "2.4"
