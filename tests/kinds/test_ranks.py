import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.kinds.results import only
from tests.make_scores import from_arrays
from tests.pages import grid, view_of
from tests.projects import outcomes
from tests.support import shared
from truedigits.errors import InputError
from truedigits.kinds.ranks.figures import cliques
from truedigits.model.estimate import Estimate
from truedigits.model.findings import Comparison
from truedigits.model.keys import Key

SCORES = np.random.default_rng(3).normal([0.70, 0.71, 0.75], 0.02, (14, 3))


def ranked(scores=SCORES, study=None, **table):
    cells = {("abc"[j], f"t{i}"): [value] for (i, j), value in np.ndenumerate(scores) if value > 0}
    results = view_of(from_arrays(cells), study, kind="ranks", **table).results
    return (
        [each.entry for each in results.estimates],
        [each.comparison for each in results.comparisons],
        [each.code for each in results.warnings],
    )


def test_the_ucr_bake_off():
    root = shared("data/ucr-bakeoff")
    source = {
        "files": "best/{system}_accuracy.csv",
        "columns": {"task": "Resamples:", "acc": "{seed}"},
    }
    with (root / "best/HC2_accuracy.csv").open() as file:
        every = [row[0] for row in csv.reader(file)][1:]
    with next(root.rglob("table_c4.csv")).open() as file:
        newer = {row[0] for row in csv.reader(file)}
    table = {"kind": "ranks", "source": "runs", "metrics": ["acc"]}
    older = [task for task in every if task not in newer]
    whole, part = outcomes(
        root,
        metrics={"acc": {"type": "proportion", "percent": True}},
        sources={"runs": source},
        tables={"whole": table, "part": {**table, "tasks": older}},
    )

    def values(outcome):
        return {
            e.key.system or e.key.statistic: e.estimate.value for e in outcome.findings.estimates
        }

    assert len(older) == 112
    published = {"HC2": 2.871, "MR-Hydra": 3.263, "H-InceptionTime": 4.321, "RDST": 4.420}
    published |= {"QUANT": 4.625, "WEASEL-2": 4.652, "FreshPRINCE": 5.656, "PF": 6.192}
    # Those figures let float noise break a few ties. The statistic is scipy's without the noise.
    assert {name: values(part)[name] for name in published} == pytest.approx(published, abs=0.01)
    assert values(part)["friedman"] == pytest.approx(162.511816)
    assert [round(values(whole)[name], 3) for name in ("HC2", "PF")] == [3.067, 6.060]
    assert round(values(whole)["friedman"], 2) == 166.82
    assert [row[0] for row in grid(part.presented.files["part.md"])[1:]] == [*published]


def test_it_agrees_with_scipy():
    entries, pairs, _ = ranked(baseline="a")
    friedman = stats.friedmanchisquare(*SCORES.T)
    found = only(entries, statistic="friedman").estimate
    assert (found.value, found.p) == pytest.approx(friedman)
    means = stats.rankdata(-SCORES, axis=1).mean(axis=0)
    assert [only(entries, system=name).estimate.value for name in "abc"] == pytest.approx(means)
    pair = only(pairs, system="c", baseline="a")
    p = stats.wilcoxon(SCORES[:, 2], SCORES[:, 0]).pvalue
    # It is the second smallest p of three, so Holm doubles it.
    assert (pair.estimate.p, pair.p_adjusted) == pytest.approx((p, 2 * p))
    assert pair.verdict == "better"
    assert pair.extras["wins"].estimate.value == (SCORES[:, 2] > SCORES[:, 0]).sum()
    assert [(e.key.system, e.rank) for e in entries if e.rank in ("best", "tied")] == [
        ("c", "best")
    ]


def test_nemenyi_tests_mean_ranks():
    entries, pairs, _ = ranked(posthoc="nemenyi", baseline="a")
    se = (3 * 4 / (12 * 14)) ** 0.5
    critical = stats.studentized_range.ppf(0.95, 3, np.inf) * se
    assert only(entries, statistic="critical_difference").estimate.value == pytest.approx(critical)
    pair = only(pairs, system="c", baseline="a")
    assert pair.estimate.ci == pytest.approx(pair.estimate.value + np.array([-critical, critical]))
    assert pair.p_adjusted == pytest.approx(
        stats.studentized_range.sf(-pair.estimate.value / se, 3, np.inf)
    )
    assert pair.verdict == "better"


def test_lower_is_better_turns_ranks_wins_and_verdicts():
    entries, pairs, _ = ranked(
        study={"metrics": {"acc": {"higher_is_better": False}}}, baseline="a"
    )
    pair = only(pairs, system="c", baseline="a")
    assert entries[2].key.system == "c"
    assert pair.estimate.value > 0 and pair.verdict == "worse"
    assert pair.extras["losses"].estimate.value == (SCORES[:, 2] > SCORES[:, 0]).sum()


def test_tasks_on_different_scales_get_nemenyi_and_never_wilcoxon():
    study = {"tasks": {"t0": {"normalize": [0.5, 0.9]}}}
    assert {pair.estimate.method for pair in ranked(study=study)[1]} == {"nemenyi"}
    with pytest.raises(InputError, match="posthoc: nemenyi"):
        ranked(study=study, posthoc="wilcoxon")


def test_a_missing_task_is_refused_and_an_oracle_is_left_out():
    holed = SCORES.copy()
    holed[4, 1] = 0
    with pytest.raises(InputError, match="`b` has no result on 1 task: `t4`"):
        ranked(holed)
    entries, _, codes = ranked(holed, {"systems": {"b": {"ranked": False}}})
    assert [e.key.system for e in entries if e.key.system] == ["c", "a"] and "unranked" in codes


def test_equal_systems_and_unanimous_tasks():
    entries, pairs, codes = ranked(np.full((4, 3), 0.5))
    assert {"all-tied", "few-tasks"} <= set(codes) and {p.verdict for p in pairs} == {"unresolved"}
    entries, _, _ = ranked(np.tile([0.1, 0.2, 0.3], (12, 1)))
    assert only(entries, statistic="iman_davenport").estimate.value is None
    assert entries[0].estimate.ci[1] > 1


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_bars_are_the_longest_runs_in_which_no_two_differ(differing):
    pairs = [(a, b) for a in range(6) for b in range(a + 1, 6)]
    comparisons = [
        Comparison(
            key=Key.of(system=str(b), baseline=str(a)),
            estimate=Estimate(value=1, method=""),
            verdict="worse" if (a, b) in differing else "unresolved",
        )
        for a, b in pairs
    ]
    runs = [(a, b) for a, b in pairs if not any(a <= i < j <= b for i, j in differing)]
    longest = [(a, b) for a, b in runs if (a - 1, b) not in runs and (a, b + 1) not in runs]
    assert [(int(a), int(b)) for a, b in cliques("012345", comparisons)] == longest
