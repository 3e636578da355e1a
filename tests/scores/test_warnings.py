import numpy as np
import pytest

from tests.make_scores import from_arrays, from_rows
from truedigits.scores.warnings import data_warnings, far_from_the_rest


def codes(scores):
    return [warning.code for warning in data_warnings(scores)]


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"a": [0.80, 0.81, 0.82], "b": [0.7, 0.72, 0.75]}, []),
        ({"a": [0.80, 0.81, 0.82], "b": [0.7, 0.72]}, ["missing-seeds"]),
        ({"a": [0.8, 0.8]}, ["identical-seeds"]),
        ({"a": [[1, 0], [0, 1]]}, []),
        ({"a": [0.80, 0.81, 0.33, 0.82, 0.80]}, ["outlier-run"]),
        ({"a": [0.96, 0.96, 0.96, 0.96, 0.94]}, []),
        ({"a": [0.7, 0.8], "b": [70.4, 71]}, ["mixed-scales"]),
        ({"a": [0.7, 0.8], "b": [1.4, 1.9]}, []),
        ({"a": [0.5], "b": [[0, 1]]}, ["totals-beside-items"]),
        ({"BERT": [1], "bert": [0.9]}, ["similar-ids"]),
        ({"1.1": [1], "1.10": [0.9]}, []),
        ({("a", task): [1, 1] for task in "tuvwx"}, ["identical-seeds"]),
    ],
)
def test_warnings(arrays, expected):
    assert codes(from_arrays(arrays)) == expected


def test_an_id_that_a_float_column_changed_is_noticed():
    rows = [{"system": "a", "item": "1", "m": 1}, {"system": "b", "item": "1.0", "m": 1}]
    assert codes(from_rows(rows)) == ["similar-ids"]


def test_a_column_that_is_no_seed_is_noticed():
    seeds = {"s1": 1, "s2": 2, "params": 3}
    rows = [{"system": "a", "seed": seed, "m": value} for seed, value in seeds.items()]
    assert codes(from_rows(rows)) == ["unlike-seeds"]


def test_a_missing_seed_is_said_once_for_all_metrics():
    rows = [{"system": s, "seed": i, "m": i, "f": i} for s, i in [("a", 0), ("a", 1), ("b", 0)]]
    assert codes(from_rows(rows)) == ["missing-seeds"]


def test_two_failed_runs_do_not_hide_each_other():
    assert far_from_the_rest(np.array([0.8, 0.5, 0.81, 0.805, 0.5, 0.815, 0.8, 0.81])) == [1, 4]


@pytest.mark.parametrize("seeds", [3, 4, 5, 6, 10, 30])
def test_normal_seeds_rarely_raise_an_alarm(seeds):
    samples = np.random.default_rng(0).normal(size=(1500, seeds))
    assert np.mean([bool(far_from_the_rest(sample)) for sample in samples]) < 0.02
