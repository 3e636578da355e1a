import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.make_scores import from_rows
from tests.pages import ACCURACY, presented, seeds

LABELS = {"base": {"label": "BERT"}, "ours": {"label": "Ours"}}


def sentence(gain, rows=None, rules=None, **metric):
    """Five seeds of SD 0.4 points a side: the difference's half-width is 0.58."""
    study = {"metrics": {"acc": ACCURACY | metric}, "systems": LABELS, "rules": rules or {}}
    rows = rows or seeds({"base": 0.8, "ours": 0.8 + gain / 100})
    return presented(rows, study, kind="comparison", baseline="base").sentences[0].text.plain


def test_how_large_how_uncertain_and_how_surprising():
    # t = 3.95 on 8 df, and g = 2.5 * 0.903.
    assert re.fullmatch(
        r"Ours improved accuracy over BERT by 1\.0 points, 95% CI \[0\.4, 1\.6\], "
        r"g = 2\.3 \[\S+ \S+\], across 5 seeds, p = 0\.004\.",
        sentence(1),
    )


@pytest.mark.parametrize(
    ("gain", "higher_is_better", "start"),
    [
        (2, True, "Ours improved accuracy over BERT by"),
        (-2, True, "Ours had worse (lower) accuracy than BERT by"),
        (-2, False, "Ours reduced accuracy relative to BERT by"),
        (2, False, "Ours had worse (higher) accuracy than BERT by"),
    ],
)
def test_the_wording_follows_sign_and_direction(gain, higher_is_better, start):
    words = sentence(gain, higher_is_better=higher_is_better)
    assert words.startswith(f"{start} 2.0 points, 95% CI [1.4, 2.6]")


@given(st.integers(-120, 120).map(lambda n: n / 100), st.sampled_from([None, 0.3, 1]))
def test_the_interval_holds_its_value_and_nothing_is_called_no_difference(gain, sesoi):
    words = sentence(gain, sesoi=sesoi)
    found = re.search(r"(\S+) points?, 95% CI \[>?(\S+), <?(\S+)\]", words)
    value, low, high = map(float, found.groups())
    assert low <= value <= high
    assert ("(Ours minus BERT)" in words) == (abs(gain) < 0.5834)
    assert not re.search("no difference|not significant|the same|  | [,.]", words)


def test_an_unresolved_result_says_what_could_have_been_found():
    words = sentence(-0.2)
    assert words.startswith("The difference in accuracy (Ours minus BERT) was -0.2 points, 95% CI")
    assert (
        "the data do not show which is better. This design has 80% power for a difference of"
        in words
    )


@pytest.mark.parametrize(
    ("gain", "sesoi", "words"),
    [
        (3, 1, "The margin matters: the whole interval lies beyond 1 point."),
        (-3, 1, "The margin matters"),
        (1, 2, "detectable but too small to matter: the whole interval lies within ±2 points."),
        (0.1, 1, "The two are equivalent for practical purposes"),
        (1, 1, "needed to say whether the margin matters (1 point or more)"),
        (0.1, 0.5, "A difference that matters (0.5 points or more) cannot be ruled out"),
        (1, 0.41, "the whole unrounded interval lies beyond 0.41 points"),
    ],
)
def test_practical_significance(gain, sesoi, words):
    assert words in sentence(gain, sesoi=sesoi)


def test_an_interval_that_excludes_zero_is_explained_where_adjustment_undoes_it():
    rows = seeds({"base": 0.8, "ours": 0.8065, "x": 0.8001, "y": 0.8002})
    words = sentence(None, rows)
    assert "Holm-adjusted p = 0.10; the data do not show which is better." in words
    assert "excludes zero, but is not adjusted for the 3 comparisons" in words
    assert sentence(None, rows, {"multiplicity": "none"}).endswith("across 5 seeds, p = 0.03.")


def test_a_bound_has_the_seeds_only_interval_beside_it_with_the_same_sign():
    words = sentence(None, from_rows(seeds({"base": 0.8, "ours": 0.7}), n_items=5000))
    assert "([9.4, 10.6] on this test set)" in words
    assert "over seeds on this test set, across 5 seeds and 5,000 items" in words


def test_one_run_is_said_to_be_one():
    rows = [r for r in seeds({"base": 0.8, "ours": 0.9}) if r["system"] == "ours" or not r["seed"]]
    assert "for one run of BERT" in sentence(None, from_rows(rows, n_items=500))


def test_two_bare_numbers_allow_no_conclusion():
    words = sentence(None, [{"system": "base", "acc": 0.8}, {"system": "ours", "acc": 0.9}])
    assert words.endswith("points; its uncertainty is unknown, so no conclusion can be drawn.")


def test_a_leaderboard_has_a_sentence_for_each_score():
    [only] = presented(seeds({("ours", "MNLI"): 0.8})).sentences
    assert only.text.plain == (
        "The accuracy of ours on MNLI was 80.0%, 95% CI [79.5, 80.5], across 5 seeds "
        "on this test set."
    )


def test_a_sentence_carries_the_caveats_of_its_numbers():
    rows = seeds({"base": 0.8, "mid": 0.801, "ours": 0.85})

    def words(scores, **table):
        return presented(scores, baseline="base", **table).files["main.sentences.md"]

    assert "A single unadjusted test has 80% power" in words(rows)
    assert "the bootstrap interval may be too narrow" in words(rows, method="bca")
    assert "too narrow" not in words(rows)
    assert "over seeds on this test set, across 5 seeds and" in words(from_rows(rows, n_items=500))
