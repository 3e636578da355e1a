"""The names by which a build warns or refuses are part of format version 1, and are pinned here."""

import pytest

from truedigits import vocabulary


def test_names_that_a_build_takes_for_keys():
    factors = "split model model_name method algorithm dataset benchmark"
    systems = "model model_name method algorithm algo agent classifier"
    steps = "epoch step global_step iteration checkpoint"
    assert set(factors.split()) == vocabulary.LIKE_FACTOR
    assert set(systems.split()) == vocabulary.LIKE_SYSTEM
    assert set(steps.split()) == vocabulary.LIKE_STEP


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        (
            vocabulary.LIKE_ITEM_ID,
            "id task_id question_id problemid example_id doc_id instance_id item_id prompt_id "
            "user_id",
            "query_id image_id uid idx run_id question",
        ),
        (
            vocabulary.LABEL_HEADING,
            "model methods algorithm approach dataset data_set benchmark run_name name id",
            "system task agent classifier env seed",
        ),
    ],
)
def test_patterns_that_a_build_goes_by(pattern, matched, unmatched):
    assert all(map(pattern.fullmatch, matched.split()))
    assert not any(map(pattern.fullmatch, unmatched.split()))


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("modelName", "system"),
        ("config.env", "task"),
        ("Seeds", "seed"),
        ("task_id", "item"),
        ("trainer/global_step", "step"),
        ("accuracy", None),
    ],
)
def test_the_key_that_a_name_may_hold(name, key):
    assert vocabulary.key_of(name) == key


def test_summaries():
    assert all(map(vocabulary.is_summary, ["Mean", "Std. dev.", "Average of 5 runs", "95% CI"]))
    assert not any(map(vocabulary.is_summary, ["Mean Teacher", "maxent", "3"]))


@pytest.mark.parametrize(
    ("name", "split", "sure"),
    [
        ("dev_acc", "validation", "validation"),
        ("train/val_acc", "validation", "validation"),
        ("eval/testAcc", "test", "test"),
        ("eval_acc", "evaluation", None),
        ("latest_value", None, None),
    ],
)
def test_the_part_of_the_data_in_a_name(name, split, sure):
    assert (vocabulary.split_of(name), vocabulary.part_of(name)) == (split, sure)
