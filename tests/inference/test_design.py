import numpy as np
import pytest
from scipy import stats

from tests.kinds.results import codes, entry
from tests.make_scores import from_arrays
from tests.pages import view_of

rng = np.random.default_rng(0)
COMMON = rng.normal(size=120)
A, B, C = (shift + COMMON + rng.normal(size=(1, 120)) for shift in (0.5, 0, 0.1))
RUNS = {
    "a": np.array([5.1, 4.7, 5.6, 5.3, 4.9, 6.0]),
    "b": np.array([4.2, 4.8, 4.4, 5.0, 3.9, 4.05]),
}


def table(arrays, method, facts=(), **keys):
    scores = from_arrays(arrays, "x", **dict(facts))
    study = {"metrics": {"x": {"higher_is_better": True}}}
    return view_of(scores, study, metrics=["x"], method=method, baseline="b", **keys)


def gap(view, **key):
    wanted = {"system": "a", **key}.items()
    (found,) = (
        c for k, c in view.comparisons.items() if all(getattr(k, n) == v for n, v in wanted)
    )
    return found.comparison.estimate


@pytest.mark.parametrize(("method", "name"), [("bootstrap", "percentile"), ("bca", "bca")])
@pytest.mark.parametrize("score", [np.exp, lambda x: 1.0 * (x > 0)])
def test_paired_items_match_scipy(method, name, score):
    found = gap(table({"a": score(A), "b": score(B)}, method))
    peer = stats.bootstrap(score(A) - score(B), np.mean, method=name, random_state=0)
    assert found.ci == pytest.approx(peer.confidence_interval, abs=0.2 * peer.standard_error)
    assert found.method == method


def test_other_systems_change_no_digit():
    alone = table({"a": A, "b": B}, "bootstrap")
    crowd = table({"0": C, "a": A, "b": B, "c": 1.0 * (C > 0)}, "bootstrap", caption="Another")
    assert gap(alone) == gap(crowd)
    assert entry(alone, "mean", system="a").estimate == entry(crowd, "mean", system="a").estimate


def test_p_is_never_zero():
    assert gap(table({"a": A + 9, "b": B}, "bootstrap")).p == pytest.approx(2 / 10_001)


def test_clusters_are_resampled_whole():
    copies = {"a": np.repeat(A, 2, axis=1), "b": np.repeat(B, 2, axis=1)}
    found = gap(table(copies, "bootstrap", {"clusters": np.arange(240) // 2}))
    assert found.se == pytest.approx(stats.sem((A - B)[0], ddof=0), rel=0.03)


def test_seeds_keep_their_t_term_beside_resampled_items():
    arrays = {"a": A + np.array([[-1], [0], [1]]), "b": np.repeat(B, 3, axis=0)}
    found = gap(table(arrays, "bootstrap"))
    half = np.hypot(stats.t.ppf(0.975, 2) / 3**0.5, 1.96 * stats.sem((A - B)[0]))
    assert found.ci == pytest.approx((found.value - half, found.value + half), abs=0.01)
    assert (found.method, found.p > 0.05) == ("bootstrap-two-term", True)


def test_an_average_resamples_each_task_apart_unless_they_share_items():
    arrays = {("a", "s"): A, ("b", "s"): B, ("a", "t"): A, ("b", "t"): B}
    found = gap(table(arrays, "bootstrap", average=True), task="average")
    assert found.se == pytest.approx(stats.sem((A - B)[0], ddof=0) / 2**0.5, rel=0.03)
    found = gap(table(arrays, "bootstrap", average=True, same_items=True), task="average")
    assert found.se == pytest.approx(stats.sem((A - B)[0], ddof=0), rel=0.03)


def test_the_bootstrap_warns_of_few_seeds_and_gives_way_at_a_perfect_score():
    assert "bootstrap-few-seeds" in codes(table(RUNS, "bootstrap"))
    view = table({"a": np.ones((1, 120)), "b": 1.0 * (B > -3)}, "bootstrap")
    assert entry(view, "mean", system="a").estimate.method == "wilson"
    assert {"no-bootstrap", "bootstrap-edge"} <= codes(view)


def test_exact_methods_for_right_or_wrong_answers_match_scipy():
    arrays = {"a": 1.0 * (A > 0), "b": 1.0 * (B > 0)}
    only_a, only_b = ((arrays["a"] - arrays["b"] == sign).sum() for sign in (1, -1))
    for method in ("exact-mcnemar", "permutation"):
        found = gap(table(arrays, method))
        assert found.p == pytest.approx(stats.binomtest(only_a, only_a + only_b).pvalue)
    found = entry(table(arrays, "clopper-pearson"), "mean", system="a").estimate
    assert found.ci == pytest.approx(stats.binomtest((A > 0).sum(), 120).proportion_ci())


def test_tests_over_seeds_and_items_match_scipy():
    a, b = RUNS.values()
    assert gap(table(RUNS, "mann-whitney")).p == pytest.approx(stats.mannwhitneyu(a, b).pvalue)
    paired = gap(table(RUNS, "wilcoxon", {"paired_seeds": True}))
    assert paired.p == pytest.approx(stats.wilcoxon(a, b).pvalue)
    peer = stats.permutation_test((a, b), lambda x, y, axis: x.sum(axis))
    assert gap(table(RUNS, "permutation")).p == pytest.approx(peer.pvalue)
    peer = stats.wilcoxon(A[0], B[0], method="exact")
    assert gap(table({"a": A, "b": B}, "wilcoxon")).p == pytest.approx(peer.pvalue)


def test_a_test_that_does_not_suit_the_data_is_not_dropped_silently():
    view = table(RUNS, "wilcoxon")
    assert (gap(view).method, "method-not-applied" in codes(view)) == ("welch", True)
    few = {name: runs[:3] for name, runs in RUNS.items()}
    assert all("test-too-few" in codes(table(few, m)) for m in ("mann-whitney", "permutation"))


def test_ranks_that_oppose_the_mean_give_no_verdict():
    view = table({"a": B + np.where(np.arange(120) < 2, 500, -1), "b": B}, "wilcoxon")
    assert (gap(view).value > 0, gap(view).p, "test-disagrees" in codes(view)) == (True, None, True)
