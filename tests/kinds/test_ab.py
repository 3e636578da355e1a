import numpy as np
import pytest
from scipy import stats

from tests.kinds.results import only
from tests.make_scores import from_rows
from tests.pages import ACCURACY, grid, presented, view_of
from tests.projects import outcomes
from tests.support import shared, write
from truedigits.errors import InputError

RATE = {**ACCURACY, "sesoi": 2}


def analysed(scores, metrics, rules=None, **table):
    study = {"metrics": metrics, "rules": rules or {}}
    results = view_of(scores, study, kind="ab", metrics=[*metrics], baseline="a", **table).results
    return (
        [each.entry for each in results.estimates],
        [each.comparison for each in results.comparisons],
        {each.code: each.message for each in results.warnings},
    )


def totals(n=20_000, **metrics):
    """Arms a and b of n users each, from each metric's two rates."""
    rows = [{"system": arm, **{m: v[i] for m, v in metrics.items()}} for i, arm in enumerate("ab")]
    return from_rows(rows, n_items=n)


def users(**arms):
    """Every arm numbers its users from 0."""
    return from_rows(
        {"system": arm, "item": i, "y": y} for arm, ys in arms.items() for i, y in enumerate(ys)
    )


def test_cookie_cats():
    names = ["retention_1", "retention_7"]
    (outcome,) = outcomes(
        shared("data/cookie-cats"),
        metrics=dict.fromkeys(names, ACCURACY | {"sesoi": 0.5}),
        sources={"s": {"files": "*.csv", "rows": "items", "columns": {"system": "version"}}},
        tables={"t": {"kind": "ab", "source": "s", "metrics": names, "baseline": "gate_30"}},
    )
    *arms, split = outcome.findings.estimates
    day_1, day_7 = outcome.findings.comparisons
    assert [round(arm.estimate.value, 2) for arm in arms] == [44.82, 44.23, 19.02, 18.20]
    assert [arm.estimate.n_items for arm in arms[:2]] == [44_700, 45_489]
    assert (round(day_1.estimate.p, 4), round(day_7.estimate.p, 5)) == (0.0744, 0.00155)
    assert (round(split.estimate.p, 4), split.labels) == (0.0086, {"check": "passed"})
    assert split.estimate.p == pytest.approx(stats.chisquare([44_700, 45_489]).pvalue)
    assert day_7.effects["lift"].estimate.value == pytest.approx(
        100 * (8279 / 45489 / (8502 / 44700) - 1)
    )
    assert "sample-ratio-doubt" in {each.code for each in outcome.findings.warnings}
    assert grid(outcome.presented.files["t.md"])[-1][-1] == "harmful"


@pytest.mark.parametrize("higher_is_better", [True, False])
@pytest.mark.parametrize(
    ("gain", "decision"),
    # The half-width is about 1 point, and the sesoi 2.
    [
        (4.0, "ship"),
        (2.5, "keep-collecting"),
        (1.5, "keep-collecting"),
        (0.5, "too-small"),
        (-0.5, "too-small"),
        (-1.5, "harmful"),
    ],
)
def test_decisions(gain, decision, higher_is_better):
    scores = totals(y=(0.5, 0.5 + gain / (100 if higher_is_better else -100)))
    _, (found,), _ = analysed(scores, {"y": RATE | {"higher_is_better": higher_is_better}})
    assert found.labels["decision"] == decision
    assert ("n_more_needed" in found.extras) == (decision == "keep-collecting")


def test_how_many_more_is_the_textbook_sample_size_for_the_margin():
    _, (found,), _ = analysed(totals(y=(0.5, 0.525)), {"y": RATE})
    needed = 2 * 0.25 * (1.959964 + 0.841621) ** 2 / 0.005**2
    assert found.extras["n_more_needed"].estimate.value == pytest.approx(needed - 20_000, abs=5000)
    _, (found,), _ = analysed(totals(y=(0.5, 0.52)), {"y": RATE})
    assert found.extras["n_more_needed"].estimate.value is None


def test_nothing_ships_that_harms_another_metric_or_has_no_sesoi():
    scores = totals(x=(0.5, 0.6), y=(0.5, 0.4), z=(0.5, 0.6))
    _, found, said = analysed(scores, {"x": RATE, "y": RATE, "z": ACCURACY})
    assert [each.labels["decision"] for each in found] == ["trade-off", "harmful", "undecided"]
    assert "`z`" in said["no-sesoi"]


@pytest.mark.parametrize("test_set", ["sampled", "fixed"])
def test_arms_are_independent_even_where_their_ids_coincide(test_set):
    a = np.random.default_rng(0).normal(10, 2, 200)
    _, (found,), said = analysed(users(a=a, b=a + 0.1), {"y": {"sesoi": 1}}, {"test_set": test_set})
    welch = stats.ttest_ind(a + 0.1, a, equal_var=False)
    assert found.estimate.ci == pytest.approx(welch.confidence_interval())
    assert found.effects["lift"].estimate.value == pytest.approx(10 / a.mean())
    assert said == {}


def test_the_sample_ratio_check_follows_the_plan():
    scores = users(a=[0, 1] * 450, b=[1] * 90 + [0] * 10)
    _, (found,), said = analysed(scores, {"y": RATE})
    assert found.labels["decision"] == "invalid" and "`allocation`" in said["sample-ratio"]
    entries, (found,), said = analysed(scores, {"y": RATE}, allocation={"a": 0.88, "b": 0.12})
    check = only(entries, statistic="sample_ratio").estimate
    assert (check.value, check.p) == pytest.approx(stats.chisquare([900, 100], [880, 120]))
    assert found.labels["decision"] == "ship" and "sample-ratio" not in said
    for allocation, message in (({"a": 9}, "lacks `b`"), ({"a": 9, "B": 1}, "mean `b`")):
        with pytest.raises(InputError, match=message):
            analysed(scores, {"y": RATE}, allocation=allocation)


def test_a_lift_over_a_control_that_may_be_zero_prints_no_number():
    scores = users(a=[-1, 1.1] * 10, b=[0, 2] * 10)
    files = presented(scores, kind="ab", metrics=["y"], baseline="a").files
    assert grid(files["main.md"])[-1][4] == "unbounded"
    assert "lift" not in files["main.sentences.md"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("system,users,y\na,100,0.5\nb,120,0.5\n", {"n_items": "users"}),
        (
            "system,item,y\n"
            + "".join(
                f"{arm},{i},{i % 2}\n" for arm, n in (("a", 100), ("b", 120)) for i in range(n)
            ),
            {},
        ),
    ],
    ids=["totals", "users numbered from 0"],
)
def test_arms_of_unequal_size_keep_all_their_users(text, columns, tmp_path):
    (outcome,) = outcomes(
        write(tmp_path, {"arms.csv": text}),
        metrics={"y": RATE},
        sources={"s": {"files": "arms.csv", "columns": columns}},
        tables={"t": {"kind": "ab", "source": "s", "metrics": ["y"], "baseline": "a"}},
    )
    a, b, split = (entry.estimate for entry in outcome.findings.estimates)
    assert (a.n_items, b.n_items) == (100, 120)
    assert split.p == pytest.approx(stats.chisquare([100, 120]).pvalue)


def test_a_declared_size_is_not_passed_off_as_a_check():
    entries, _, _ = analysed(totals(y=(0.5, 0.5)), {"y": RATE})
    assert [entry.key.statistic for entry in entries] == ["mean", "mean"]
    _, _, said = analysed(totals(y=(0.5, 0.5)), {"y": RATE}, allocation={"a": 9, "b": 1})
    assert "sample-ratio" in said


def test_a_ratio_metric_gets_the_delta_method_over_users():
    rng = np.random.default_rng(1)
    views = rng.poisson(8, (2, 600)) + 1
    clicks = rng.binomial(views, rng.beta([[2], [3]], 8, (2, 600)))
    rows = [
        {"system": arm, "item": i, "clicks": clicks[j, i], "views": views[j, i]}
        for j, arm in enumerate("ab")
        for i in range(600)
    ]
    ctr = {"compute": "ratio", "of": ["clicks", "views"], "higher_is_better": True, "sesoi": 0.01}
    _, (found,), _ = analysed(from_rows(rows), {"ctr": ctr})
    ratio = clicks.sum(axis=1) / views.sum(axis=1)
    variance = (clicks - ratio[:, None] * views).var(axis=1, ddof=1) / 600 / views.mean(axis=1) ** 2
    half = 1.962 * variance.sum() ** 0.5
    gap = ratio[1] - ratio[0]
    assert found.estimate.ci == pytest.approx((gap - half, gap + half), abs=half / 20)
    lift = found.effects["lift"].estimate
    assert lift.ci[0] < lift.value == pytest.approx(100 * gap / ratio[0])
