"""The wording of format version 2."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import truedigits
from tests.make_scores import from_rows
from tests.pages import seeds
from tests.second_version import built, methods_of, note_of
from tests.sweeps import sweep, table

pytestmark = pytest.mark.filterwarnings("ignore::truedigits.InputWarning")

ROWS = seeds({"base": 0.8, "near": 0.9, "ours": 0.902})


def sentences(outcome):
    return {each.key: each.text.plain for each in outcome.presented.sentences}


def test_an_ordinary_note():
    expected = "± 95% CI over 5 seeds. Bold: best; underlined: not significantly worse."
    assert note_of(built(ROWS)) == expected
    assert "Student's t interval" in note_of(built(ROWS, notes="full"))


def test_a_note_with_factors_tests_and_differences_has_at_most_30_words():
    options = {"baseline": "lora", "delta": "inline", "significance": True, "average": True}
    made = table(rows=["size", "method"], version=2, **options)
    assert len(made.to_markdown().strip().splitlines()[-1].split()) <= 30


def with_gaps(systems, **options):
    frame = pd.DataFrame(
        {"system": s, "item": i, "acc": None if i == 0 and s in systems else (i + len(s)) % 2}
        for s in ("sys_a", "sys_bb", "sys_c")
        for i in range(40)
    )
    labels = {"sys_a": {"label": "Alpha"}}
    return truedigits.table(frame, "acc", systems=labels, missing=0, version=2, **options)


def test_what_was_filled_in_stays_in_a_short_note_by_its_label():
    assert (
        "For Alpha, 1 of 40 scores was missing and counted as 0."
        in with_gaps(["sys_a"]).to_markdown()
    )
    every = with_gaps(["sys_a", "sys_bb", "sys_c"]).to_markdown()
    assert "In 3 cells, missing scores were counted as 0." in every


def test_without_a_note_the_build_warns_of_it():
    with pytest.warns(truedigits.InputWarning, match="notes: none.*For Alpha, 1 of 40"):
        made = with_gaps(["sys_a"], notes="none", note="Our own words.")
    assert made.to_markdown().strip().splitlines()[-1] == "Our own words."


def test_the_effect_size_of_a_loss_has_the_sign_of_its_sentence():
    said = sentences(built(seeds({"base": 0.8, "ours": 0.79}), baseline="base"))
    (loss,) = (text for key, text in said.items() if key.baseline)
    # d is 1 / 0.4, and Hedges' factor for 8 degrees of freedom is 0.903.
    assert loss.startswith(
        "ours had worse accuracy than base by 1.0 points, 95% CI [0.4, 1.6], g = 2.3 [0."
    )


def test_no_sentence_is_long_and_no_effect_contradicts_its_difference():
    random, effects = np.random.default_rng(5), set()
    study = {
        "tasks": {"t": {"label": "Natural Questions Open"}},
        "systems": {"a": {"label": "Our Full Model"}},
    }
    for _ in range(40):
        rows = [
            {"system": name, "task": "t", "seed": seed, "acc": mean + sd * random.normal()}
            for name in "abc"
            for mean, sd in [(random.uniform(0.5, 0.56), random.choice([0.001, 0.02]))]
            for seed in range(3)
        ]
        for key, text in sentences(built(rows, study, baseline="a")).items():
            assert len(text.split()) <= 35
            pairs = [tuple(map(float, pair)) for pair in re.findall(r"\[>?(\S+), <?(\S+)\]", text)]
            if key.baseline and len(pairs) == 2 and not re.search(r"[<>]0[],]|\b0\.?0*[],]", text):
                assert np.sign(pairs[0]).tolist() == np.sign(pairs[1]).tolist(), text
                effects.add("g" if " g = " in text else "lift")
    assert effects == {"g", "lift"}


def test_a_summary_counts_the_verdicts_and_averages_the_gains():
    gains = {"t1": 0.05, "t2": 0.03, "t3": 0.001, "t4": -0.021}
    means = {("base", t): 0.7 for t in gains} | {("ours", t): 0.7 + g for t, g in gains.items()}
    outcome = built(seeds(means), baseline="base", same_runs=False, average=True)
    # Eight independent means, each of five runs with an SD of 0.4.
    half = stats.t.ppf(0.975, 32) * (8 * 0.4**2 / 5) ** 0.5 / 4
    (summary,) = json.loads(outcome.presented.files["main.json"])["summaries"]
    assert (summary["wins"], summary["losses"], summary["unresolved"]) == (2, 1, 1)
    assert summary["ci"] == pytest.approx([1.5 - half, 1.5 + half], abs=0.01)
    assert summary["ci"] == pytest.approx(outcome.findings.comparisons[-1].estimate.ci)
    assert outcome.presented.macros["main/ours/vs/base/acc/summary:sentence"].plain.startswith(
        "ours beat base on 2 of 4 tasks and lost on 1 (1 unresolved); "
        "on average, its accuracy was 1.5"
    )


def test_settings_that_share_their_items_do_not_shrink_the_gains_interval():
    random = np.random.default_rng(0)
    scores = {name: random.random(300) < share for name, share in (("a", 0.5), ("b", 0.7))}
    frame = pd.DataFrame(
        {"method": name, "size": size, "item": item, "acc": int(right)}
        for name, own in scores.items()
        for size in "wxyz"
        for item, right in enumerate(own)
    )
    made = truedigits.table(frame, "acc", rows=["size", "method"], baseline="a", version=2)
    (summary,) = made._outcome.findings.summaries
    interval = stats.ttest_rel(scores["b"] * 1.0, scores["a"] * 1.0).confidence_interval()
    assert summary.estimate.ci == pytest.approx(list(interval), abs=0.003)


def test_scores_of_unlike_scales_get_a_tally_and_no_average():
    frame = sweep().query("size == '7b'")
    frame = frame.assign(acc=frame.acc * np.where(frame.task == "cb", 1000, 1))
    made = table(frame=frame, rows=["method"], baseline="lora", version=2)
    assert "ours beat lora on 2 of 2 tasks and lost on none." in made.sentences


def test_without_a_baseline_a_system_is_summed_up_against_its_rivals():
    made = table(rows=["size", "method"], version=2)
    expected = "ours was significantly ahead of all others in 4 of 4 settings and behind in none."
    assert expected in made.sentences
    assert "lora was significantly behind another system in all 4 settings." in made.sentences


@pytest.mark.parametrize(("gain", "is_decisive"), [(0.007, True), (0.001, False)])
def test_where_marks_and_verdicts_part_the_words_say_why(gain, is_decisive):
    # Five runs with an SD of 0.4 points: a gain of 0.7 has p = 0.024, and three times that.
    gains = {"t1": 0.05, "t2": gain, "t3": 0.001, "t4": 0.001}
    means = {("base", t): 0.7 for t in gains} | {("ours", t): 0.7 + g for t, g in gains.items()}
    outcome = built(seeds(means), baseline="base", bold="highest")
    summary = outcome.presented.macros["main/ours/vs/base/acc/summary:sentence"].plain
    assert ("(3 unresolved after Holm adjustment)" in summary) == is_decisive
    assert ("unadjusted across settings" in note_of(outcome)) == is_decisive


def test_the_methods_of_many_tables_fit_120_words_and_the_appendix_has_them_all():
    means = {(s, t): m for s, m in (("a", 0.7), ("b", 0.75), ("c", 0.8)) for t in "xyz"}
    sized = {"tasks": {"x": {"n_items": 500}}}
    short, full = methods_of(
        built(seeds(means), sized, baseline="a", average=True),
        built(seeds(means), kind="comparison", baseline="a", style="sd"),
        built(seeds(means), kind="comparison", baseline="a", style="se", method="permutation"),
        built(seeds(means), kind="ranks"),
    )
    assert "\n" not in short
    assert 60 < len(short.split()) <= 120 < len(full.split())
    assert "permutation interval" in full


def test_one_checkpoint_is_not_said_to_have_runs_for_each_task():
    rows = [
        {"system": system, "task": task, "item": f"{task}{item}", "acc": item % step == 0}
        for system, step in (("a", 2), ("b", 3))
        for task in "xy"
        for item in range(30)
    ]
    _, full = methods_of(built(rows, average=True))
    assert "fixed set of tasks" in full
    assert "runs" not in full


@pytest.mark.parametrize("diagnostics", [True, False])
def test_a_comparison_has_a_second_interval_only_among_the_diagnostics(diagnostics):
    study = {"rules": {"diagnostics": diagnostics}}
    rows = from_rows(seeds({"a": 0.7, "b": 0.72}), n_items=500)
    table = built(rows, study, kind="comparison", baseline="a").presented.files["main.md"]
    assert ("On this test set" in table) == diagnostics


def test_an_sd_is_not_said_to_be_over_a_single_run():
    lone = {"system": "c", "task": None, "seed": 0, "acc": 0.75}
    note = note_of(built([*seeds({"a": 0.8, "b": 0.7}), lone], style="sd"))
    assert note.startswith("± SD over 5 seeds; without ±: one run.")
