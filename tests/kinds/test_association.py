import numpy as np
import pytest
from scipy import stats
from scipy.stats import contingency

from tests.kinds.results import codes, entry
from tests.pages import grid, presented, view_of
from truedigits.errors import InputError


def related(rows, **table):
    return view_of(rows, kind="association", **{"x": "x", "y": "y", **table})


def items(x, y, **keys):
    pairs = enumerate(zip(x, y, strict=True))
    return [{"system": "net", "item": i, "x": str(a), "y": str(b), **keys} for i, (a, b) in pairs]


def counted(table, xs=("plain", "tuned"), ys=("no", "yes")):
    cells = [(xs[i], ys[j]) for (i, j), n in np.ndenumerate(table) for _ in range(n)]
    return items(*zip(*cells, strict=True))


def draw(*shape):
    return np.random.default_rng(0).random(shape)


def test_two_categories():
    table = [[30, 10], [20, 40]]
    view = related(counted(table))
    v = entry(view, "cramers_v").estimate
    assert v.value == pytest.approx(contingency.association(table))
    assert v.p == pytest.approx(stats.chi2_contingency(table, correction=False).pvalue)
    assert entry(view, "odds_ratio", group="tuned").estimate.value == pytest.approx(6)
    for turned in ({"reference": "tuned"}, {"positive": "no"}):
        odds = entry(related(counted(table), **turned), "odds_ratio").estimate
        assert odds.value == pytest.approx(1 / 6)


def test_small_counts_get_fishers_test_and_say_so():
    table = [[4, 0], [1, 5]]
    view = related(counted(table))
    assert entry(view, "cramers_v").estimate.p == pytest.approx(stats.fisher_exact(table).pvalue)
    assert "empty-cell" in codes(view)


def test_numbers_give_r_unless_declared_categories():
    x, y = np.tile([1, 2, 4], 10), draw(30)
    expected = stats.pearsonr(x, y)
    view = related(items(x, y))
    assert entry(view, "r").estimate.ci == pytest.approx(expected.confidence_interval())
    assert entry(view, "r2").estimate.value == pytest.approx(expected.statistic**2)
    eta2 = entry(related(items(x, y), categorical="x"), "eta2").estimate
    assert eta2.p == pytest.approx(stats.f_oneway(*y.reshape(10, 3).T).pvalue)


def test_two_groups_against_a_number_name_their_coding():
    x, y = ["off", "on"] * 10, draw(20)
    r = entry(related(items(x, y), reference="on"), "r")
    assert r.estimate.value == pytest.approx(stats.pearsonr([1, 0] * 10, y).statistic)
    assert r.labels["coded_1"] == "off"


def runs(scores, choices):
    return [
        {"system": s, "seed": seed, "item": i, "x": str(choices[s]), "acc": value}
        for (s, seed, i), value in np.ndenumerate(scores)
    ]


def test_a_choice_shared_by_systems_counts_each_system_once():
    scores, sizes = draw(6, 2, 5), [1, 1, 7, 7, 70, 70]
    view = related(runs(scores, sizes), y="acc")
    r = entry(view, "r")
    assert r.estimate.p == pytest.approx(stats.pearsonr(sizes, scores.mean((1, 2))).pvalue)
    assert r.labels["over"] == "systems"
    assert "averaged-rows" in codes(view)


def test_a_choice_that_is_the_system_counts_its_runs():
    scores = draw(2, 5, 8)
    r = entry(related(runs(scores, "ab"), y="acc"), "r")
    assert r.estimate.p == pytest.approx(stats.ttest_ind(*scores.mean(2)).pvalue)


def test_an_items_property_counts_each_item_once_for_each_system():
    scores, length = draw(2, 3, 9), np.arange(9)
    rows = [{**row, "x": str(row["item"])} for row in runs(scores, "ab")]
    r = entry(related(rows, y="acc"), "r", system="1").estimate
    assert r.p == pytest.approx(stats.pearsonr(length, scores[1].mean(0)).pvalue)


def test_a_clusters_property_counts_each_cluster_once():
    x, y = np.repeat(np.arange(5), 4), draw(20)
    rows = [{**row, "cluster": row["x"]} for row in items(x, y)]
    expected = stats.pearsonr(np.arange(5), y.reshape(5, 4).mean(1))
    assert entry(related(rows), "r").estimate.p == pytest.approx(expected.pvalue)


def test_blank_cells_and_outliers_are_reported():
    x, y = draw(2, 60)
    x[:2], y[:2] = 3, (3, -2)
    rows = items(x, y)
    rows[5]["y"] = None
    view = related(rows)
    assert entry(view, "r").estimate.n_items == 59
    assert {"incomplete-rows", "uneven-scatter"} <= codes(view)


def test_the_page():
    page = presented(counted([[30, 10], [20, 40]]), kind="association", x="x", y="y")
    assert grid(page.files["main.md"])[2][:2] == ["Odds ratio, tuned to plain", "6 [2, 15]"]
    assert "The odds that y is yes were 6 times as high" in page.sentences[1].text.plain


@pytest.mark.parametrize(
    ("rows", "table", "message"),
    [
        (items("aaaa", "abab"), {}, "`x` is `a` for every item"),
        (items([1, 2, 3], [1, 3, 2]), {}, "has 3 items"),
        (items([*range(20), "n/a"], range(21)), {}, "`n/a` is not a number"),
        (counted([[3, 1], [2, 4]]), {"reference": "tunde"}, "Did you mean `tuned`"),
        (runs(draw(2, 1, 9), "ab"), {"y": "acc"}, "kind: comparison"),
    ],
)
def test_refuses_what_has_no_honest_answer(rows, table, message):
    with pytest.raises(InputError, match=message):
        related(rows, **table)
