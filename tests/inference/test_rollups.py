"""`average_over`, against numpy, scipy and the formulas in docs/formulas.md."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.arrays import codes, estimate, findings, frame, message
from truedigits.errors import InputError

PLAIN = {"m": {"type": "continuous"}}
SHARE = {"m": {"type": "proportion"}}
Z = stats.norm.ppf(0.975)
LANGUAGES = ["de", "fr", "sw"]


@pytest.fixture
def run(tmp_path):
    def run(rows, metrics=PLAIN, /, **keys):
        return findings(tmp_path, rows, metrics, **{"average_over": ["language"], **keys})

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(12)


def t_interval(values):
    return approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def by_item(scores, **more):
    """From systems × (more) × languages × items."""
    axes = {"system": ["a", "b"][: len(scores)], **more, "language": LANGUAGES}
    return frame({**axes, "item": scores.shape[-1]}, m=scores)


def by_seed(scores, **more):
    return by_item(scores, **more).rename(columns={"item": "seed"})


def totals(shares, sizes):
    axes = {"system": ["a", "b"][: len(shares)], "language": LANGUAGES}
    return frame(axes, m=shares, n_items=sizes)


def translated(rng, *shape):
    """Scores whose last two axes are languages and items, and which go together by item."""
    return rng.normal(size=(*shape[:-2], 1, shape[-1])) + 0.3 * rng.normal(size=shape)


class TestLevelsWithItemsOfTheirOwn:
    @pytest.mark.parametrize("seed", range(2))
    @pytest.mark.parametrize("weights", ["equal", "items"])
    def test_the_interval_is_that_of_a_stratified_mean(self, run, seed, weights):
        rng = np.random.default_rng(seed)
        levels = [rng.normal(i, i + 1, rng.integers(3, 30)) for i in range(rng.integers(2, 6))]
        rows = pd.concat(
            frame({"system": ["a"], "language": [f"l{i}"], "item": len(x)}, m=x)
            for i, x in enumerate(levels)
        )
        n = np.array([len(x) for x in levels])
        w = n / n.sum() if weights == "items" else np.full(len(n), 1 / len(n))
        v = w**2 * [x.var(ddof=1) for x in levels] / n
        mean, df = w @ [x.mean() for x in levels], v.sum() ** 2 / (v**2 / (n - 1)).sum()
        got = estimate(run(rows.sample(frac=1, random_state=seed), weights=weights))
        assert got.ci == approx(stats.t.interval(0.95, df, mean, v.sum() ** 0.5))
        assert (got.method, got.n_items) == ("roll-up", n.sum())

    def test_totals_add_their_binomial_variances(self, run):
        p, n = np.array([[0.9, 0.6, 0.5], [0.8, 0.55, 0.5]]), np.array([100, 200, 700])
        found = run(totals(p, n), SHARE, weights="items", baseline="b")
        v = (p * (1 - p) * n).sum(axis=1) / 1000**2
        assert (estimate(found).value, estimate(found).se) == approx((0.56, v[0] ** 0.5))
        half = Z * (v.sum() + 2 * 3 / 1000**2) ** 0.5
        assert found.comparisons[0].estimate.ci == approx((0.02 - half, 0.02 + half))

    def test_item_weights_need_the_sizes(self, run, rng):
        with pytest.raises(InputError, match="`weights: items` needs the number of items"):
            run(by_seed(rng.normal(size=(1, 3, 2))), weights="items")

    def test_a_single_level_keeps_its_own_interval(self, run):
        found = run(totals([[0.9, 0.6, 0.5]], 100), SHARE, where={"language": "fr"})
        assert estimate(found).ci == approx(stats.binomtest(60, 100).proportion_ci(0.95, "wilson"))


class TestSeeds:
    def test_a_seed_is_one_run_on_all_levels(self, run, rng):
        x = rng.normal(size=(2, 3, 4))
        found, (a, b) = run(by_seed(x), baseline="b"), x.mean(axis=1)
        assert estimate(found).ci == t_interval(a)
        assert found.comparisons[0].estimate.p == approx(stats.ttest_ind(a, b, equal_var=False)[1])

    def test_paired_seeds_stay_paired(self, run, rng):
        x = rng.normal(size=(2, 3, 4))
        found = run(by_seed(x), baseline="b", source={"paired_seeds": True})
        assert found.comparisons[0].estimate.ci == t_interval((x[0] - x[1]).mean(axis=0))

    def test_a_level_that_lacks_a_seed_keeps_its_weight(self, run):
        x = np.array([[[1.0, 2, 6], [2, 4, 6], [10, 14, 99]]])
        got = estimate(run(by_seed(x).query("m != 99")))
        deviations = np.array([-4, -1, 5]) / 6**0.5 + np.array([-2, 2, 0]) / 2**0.5
        assert got.ci == approx(stats.t.interval(0.95, 1, 19 / 3, np.linalg.norm(deviations) / 3))

    def test_ragged_seeds_are_no_reason_to_refuse_same_runs(self, run, rng):
        rows = by_seed(rng.normal(size=(1, 2, 3, 3)), task=["x", "y"])
        rows = rows.query("not (language == 'sw' and seed == 2)")
        found = run(rows, average=True, same_runs=True)
        expected = rows.groupby(["task", "language"]).m.mean().mean()
        assert estimate(found, task="average").value == approx(expected)

    def test_a_fixed_test_set_leaves_only_the_seeds(self, run, rng):
        x = rng.normal(size=(1, 3, 4, 6))
        rows = frame({"system": ["a"], "language": LANGUAGES, "seed": 4, "item": 6}, m=x)
        got = estimate(run(rows, same_items=True, config={"standard": {"test_set": "fixed"}}))
        assert (got.ci, got.varies) == (t_interval(x[0].mean(axis=(0, 2))), ("seeds",))


class TestSharedItems:
    def test_the_unit_is_an_items_average(self, run, rng):
        x = translated(rng, 2, 3, 20)
        found = run(by_item(x).sample(frac=1, random_state=0), same_items=True, baseline="b")
        assert estimate(found).ci == t_interval(x[0].mean(axis=0))
        assert (estimate(found).n_items, estimate(found).method) == (20, "roll-up-by-item")
        assert found.comparisons[0].estimate.ci == t_interval((x[0] - x[1]).mean(axis=0))

    def test_with_seeds_it_is_never_narrower_than_either_term(self, run, rng):
        x = translated(rng, 1, 4, 3, 20) + rng.normal(size=(4, 1, 1))
        got = estimate(run(by_item(x, seed=4), same_items=True))
        for units in (x[0].mean(axis=(0, 1)), x[0].mean(axis=(1, 2))):
            low, high = stats.ttest_1samp(units, 0).confidence_interval()
            assert got.ci[0] <= low and high <= got.ci[1]

    @pytest.mark.parametrize("named", [LANGUAGES, ["sw"]])
    def test_clusters_count_whichever_levels_name_them(self, run, rng, named):
        x = translated(rng, 1, 3, 24)
        rows = by_item(x)
        rows["cluster"] = [f"c{r.item // 4}" * (r.language in named) for r in rows.itertuples()]
        got = estimate(run(rows, same_items=True))
        assert got.ci == t_interval(x[0].mean(axis=0).reshape(6, 4).mean(axis=1))

    def test_totals_get_the_sum_of_the_standard_errors(self, run):
        p = np.array([[0.9, 0.6, 0.5], [0.8, 0.55, 0.5]])
        found = run(totals(p, 200), SHARE, same_items=True, baseline="b")
        v = p * (1 - p) / 200
        assert estimate(found).se == approx(np.sqrt(v[0]).mean())
        assert (estimate(found).method, estimate(found).n_items) == ("average-bound", 200)
        assert found.comparisons[0].estimate.se == approx(np.sqrt(v.sum(axis=0)).mean())

    def test_copies_of_one_total_add_nothing_to_it(self, run):
        got = estimate(run(totals([[0.6] * 3], 100), SHARE, same_items=True))
        assert got.ci == approx(stats.binomtest(60, 100).proportion_ci(0.95, "wilson"))

    @pytest.mark.parametrize("per_item", [True, False])
    def test_one_success_reaches_down_to_the_poisson_limit(self, run, per_item):
        rows = by_item(1 * (np.arange(100) == 0)[None, None]) if per_item else totals([[0.01]], 100)
        got = estimate(run(rows, SHARE, same_items=True))
        assert got.ci[0] == approx(-np.log(0.95) / 100, rel=0.05)

    def test_systems_that_never_differ_may_differ_on_one_item_in_every_level(self, run):
        x = np.broadcast_to(np.arange(50) % 2, (2, 3, 50))
        (found,) = run(by_item(x), SHARE, same_items=True, baseline="b").comparisons
        assert found.estimate.ci == approx((-Z * 2**0.5 / 50, Z * 2**0.5 / 50))

    def test_unmatched_ids_get_the_bound_and_a_warning(self, run, rng):
        x = translated(rng, 1, 3, 20)
        rows = by_item(x).assign(item=lambda rows: rows.language + rows["item"].astype(str))
        found = run(rows, same_items=True)
        assert estimate(found).se == approx(stats.sem(x[0], axis=1).mean())
        assert "unmatched-items" in codes(found)


class TestSeveralFactors:
    BOTH = ("language", "subject")

    def test_only_the_listed_factor_shares_items(self, run, rng):
        x = translated(rng, 1, 2, 3, 20)
        rows = by_item(x, subject=["law", "art"])
        got = estimate(run(rows, average_over=self.BOTH, same_items=["language"]))
        se = np.linalg.norm(stats.sem(x[0].mean(axis=1), axis=1)) / 2
        assert (got.value, got.se, got.n_items) == approx((x.mean(), se, 40))

    def test_the_average_over_tasks_is_one_of_their_roll_ups(self, run, rng):
        x = translated(rng, 1, 2, 3, 20)
        rows = by_item(x, task=["x", "y"]).query("task == 'x' or language != 'sw'")
        got = estimate(run(rows, same_items=True, average=True), task="average")
        tasks = np.array([x[0, 0].mean(axis=0), x[0, 1, :2].mean(axis=0)])
        se = np.linalg.norm(stats.sem(tasks, axis=1)) / 2
        assert (got.value, got.se) == approx((tasks.mean(), se))

    def test_items_that_tasks_and_languages_share_are_matched(self, run, rng):
        x = translated(rng, 2, 2, 3, 20)
        keys = {"average_over": ["language", "task"], "same_items": True, "baseline": "b"}
        found = run(by_item(x, task=["x", "y"]), **keys)
        assert estimate(found, task="average").ci == t_interval(x[0].mean(axis=(0, 1)))
        assert found.comparisons[0].estimate.ci == t_interval((x[0] - x[1]).mean(axis=(0, 1)))

    @pytest.mark.parametrize("same_items", [False, ["language"]])
    def test_same_items_moves_no_score(self, run, same_items):
        axes = {"system": ["a"], "task": ["x", "y"], "language": LANGUAGES}
        rows = frame(axes, m=[[0.9], [0.5]], n_items=100).query("task == 'x' or language == 'de'")
        keys = {"average_over": ["language", "task"], "weights": "items", "same_items": same_items}
        assert estimate(run(rows, SHARE, **keys), task="average").value == approx(0.8)

    def test_an_overall_metric_knows_that_tasks_share_items(self, run, rng):
        x = translated(rng, 1, 3, 20)
        rows = by_item(x).rename(columns={"language": "task"}).assign(cost=lambda rows: rows.m)
        metrics = PLAIN | {"cost": {"higher_is_better": False}}
        keys = {"metrics": ["m", "cost"], "overall": ["cost"], "same_items": True}
        found = run(rows, metrics, average_over=[], **keys)
        assert estimate(found).ci == t_interval(x[0].mean(axis=0))


class TestWarnings:
    def test_a_system_that_lacks_a_level_gets_no_score(self, run, rng):
        rows = by_seed(rng.normal(size=(2, 3, 2))).query("system == 'a' or language != 'sw'")
        found = run(rows)
        assert [entry.key.system for entry in found.estimates] == ["a"]
        assert "`b, m` lacks `sw`" in message(found, "no-average")

    def test_an_average_names_a_task_that_no_system_completed(self, run, rng):
        rows = by_seed(rng.normal(size=(2, 3, 3, 2)), task=["x", "y", "z"])
        rows = rows.query("task != 'z' or (system == 'a') == (language == 'de')")
        assert "leaves out `z`" in message(run(rows, average=True), "partial-average")

    def test_settings_with_other_levels(self, run, rng):
        rows = by_seed(rng.normal(size=(2, 2, 3, 2)), size=["7b", "13b"])
        keys = {"rows": ["size", "system"]}
        assert "uneven-levels" not in codes(run(rows, **keys))
        found = run(rows.query("size == '7b' or language != 'sw'"), **keys)
        assert "`sw`" in message(found, "uneven-levels")

    def test_totals_of_one_size_until_same_items_is_stated(self, run):
        assert "same-items" in codes(run(totals([[0.5]], 100), SHARE))
        assert "same-items" not in codes(run(totals([[0.5]], 100), SHARE, same_items=False))
        assert "same-items" not in codes(run(totals([[0.5]], [100, 100, 50]), SHARE))

    def test_totals_of_one_size_within_each_subject(self, run):
        axes = {"system": ["a"], "subject": ["law", "art"], "language": LANGUAGES}
        rows = frame(axes, m=0.5, n_items=[[100], [300]])
        found = run(rows, SHARE, average_over=["language", "subject"])
        assert "`same_items: [language]`" in message(found, "same-items")

    def test_scores_that_go_together(self, run, rng):
        rows = by_item(translated(rng, 1, 3, 60))
        assert "`same_items: true`" in message(run(rows), "related-tasks")
        assert "related-tasks" in codes(run(rows.iloc[1:])), "one translation lacks an item"
        assert "related-tasks" not in codes(run(by_item(rng.normal(size=(1, 3, 60)))))

    def test_scores_that_go_together_within_each_subject(self, run, rng):
        rows = by_item(translated(rng, 1, 2, 3, 40), subject=["law", "art"])
        rows["item"] = rows.subject + rows["item"].astype(str)
        found = run(rows, average_over=["language", "subject"])
        assert "`same_items: [language]`" in message(found, "related-tasks")

    def test_unmatched_ids_within_a_subject(self, run, rng):
        rows = by_item(translated(rng, 1, 2, 3, 10), subject=["law", "art"]).iloc[1:]
        found = run(rows, average_over=["language", "subject"], same_items=["language"])
        assert "the languages differ" in message(found, "unmatched-items")


class TestOtherDesigns:
    def predictions(self, label, prediction):
        axes = {"system": ["a"], "language": LANGUAGES, "item": len(label)}
        return frame(axes, label=label, prediction=prediction)

    def test_a_computed_metric_is_computed_for_each_level(self, run, rng):
        label = rng.integers(0, 2, 300)
        prediction = np.where(rng.random(300) < [[0.9], [0.8], [0.6]], label, 1 - label)

        def f1(items):
            y, guess = label[items], prediction[:, items]
            return np.mean(2 * (y * guess).sum(axis=1) / (y + guess).sum(axis=1))

        got = estimate(
            run(self.predictions(label, prediction), {"m": {"compute": "f1"}}, same_items=True)
        )
        left_out = np.array([f1(np.arange(300) != i) for i in range(300)])
        assert got.value == approx(f1(slice(None)))
        assert got.se == approx(np.sqrt(299 * left_out.var()), rel=0.02)

    def test_a_perfect_recall_on_shared_items_rests_on_one_set_of_positives(self, run):
        label = np.arange(40) % 2
        found = run(self.predictions(label, label), {"m": {"compute": "recall"}}, same_items=True)
        assert estimate(found).ci == approx(stats.binomtest(20, 20).proportion_ci(0.95, "wilson"))

    @pytest.mark.parametrize("same_items", [True, False, ["language"]])
    def test_the_bootstrap_resamples_what_is_independent(self, run, rng, same_items):
        x = translated(rng, 2, 2, 3, 150)
        keys = {"average_over": ["language", "task"], "same_items": same_items, "baseline": "b"}
        keys["config"] = {"standard": {"resamples": 3000}}
        found = run(by_item(x, task=["x", "y"]), method="bootstrap", **keys)
        shared = {"True": (0, 1), "False": (), "['language']": (1,)}[str(same_items)]
        both = estimate(found, task="average"), found.comparisons[0].estimate
        for got, scores in zip(both, (x[0], x[0] - x[1]), strict=True):
            errors = np.ravel(stats.sem(scores.mean(axis=shared), axis=-1))
            assert got.method == "bootstrap"
            assert np.ptp(got.ci) == approx(2 * Z * np.linalg.norm(errors) / len(errors), rel=0.06)


class TestTasksOfOneSize:
    @staticmethod
    def rows(sizes=10_000):
        return totals([[0.5], [0.6]], sizes).rename(columns={"language": "task"})

    @pytest.mark.parametrize("keys", [{"average": True}, {"baseline": "a"}, {"kind": "aggregate"}])
    def test_an_average_or_a_summary_asks_until_the_table_says(self, tmp_path, keys):
        asked = findings(tmp_path, self.rows(), SHARE, **keys)
        assert "Every task has 10,000 items" in message(asked, "same-items")
        assert "`same_items: false` settles it" in message(asked, "same-items")
        settled = findings(tmp_path, self.rows(), SHARE, same_items=False, **keys)
        assert replace(asked, warnings=()) == replace(settled, warnings=())
        shared = findings(tmp_path, self.rows(), SHARE, same_items=True, **keys)
        assert "same-items" not in codes(settled) | codes(shared)

    def test_nothing_is_asked_where_it_cannot_matter(self, tmp_path):
        assert "same-items" not in codes(findings(tmp_path, self.rows(), SHARE))
        unlike = self.rows([100, 100, 50])
        assert "same-items" not in codes(findings(tmp_path, unlike, SHARE, average=True))
        fixed = {"standard": {"test_set": "fixed"}}
        found = findings(tmp_path, self.rows(), SHARE, config=fixed, average=True)
        assert "same-items" not in codes(found)

    def test_the_same_ids(self, tmp_path, rng):
        rows = by_item(rng.normal(size=(2, 3, 60))).rename(columns={"language": "task"})
        assert "same-items" in codes(findings(tmp_path, rows, PLAIN, baseline="a"))

    def test_true_beside_average_over_leaves_the_tasks_open(self, run):
        rows = frame(
            {"system": ["a"], "task": ["x", "y"], "language": LANGUAGES}, m=0.5, n_items=99
        )
        said = message(run(rows, SHARE, average=True, same_items=True), "same-items")
        assert "`same_items: [language, task]`" in said
        assert "`same_items: [language]` settles it" in said
        assert "same-items" not in codes(run(rows, SHARE, average=True, same_items=["language"]))


def test_a_warning_names_the_factor_of_a_setting(tmp_path):
    axes = {"system": ["a", "b"], "task": ["shifted"], "size": [500]}
    rows, metrics = frame(axes, m=0.5, n_items=20), {"m": {"type": "proportion", "sesoi": 0.01}}
    found = findings(tmp_path, rows, metrics, rows=["size", "system"], baseline="a")
    assert "`shifted, size 500`" in message(found, "underpowered")


def test_skewed_folds_do_not_call_for_more_folds(tmp_path):
    rows = frame({"system": ["a"], "fold": 5}, m=[0.9, 0.91, 0.89, 0.9, 0.5])
    said = message(findings(tmp_path, rows, PLAIN), "skewed-seeds")
    assert "More folds of the same data add little" in said
    assert "Add folds" not in said
