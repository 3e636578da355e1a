import numpy as np
import pytest

from tests.make_scores import from_arrays, from_rows
from truedigits.errors import InputError
from truedigits.model.findings import BuildWarning
from truedigits.scores.scores import Alignment, Scores, Shape, align


def items(system, ids, **more):
    return [{"system": system, "item": item, "m": float(item), **more} for item in ids]


def test_a_grid_is_ordered_by_id_and_averages_samples():
    rows = [
        {"system": "a", "seed": seed, "item": item, "sample": sample, "m": value}
        for seed, item, sample, value in [
            (10, "q10", 0, 7), (2, "q10", 1, 4), (2, "q9", 0, 1), (2, "q10", 0, 2), (10, "q9", 0, 5)
        ]
    ]  # fmt: skip
    runs = from_rows(rows).runs("a", None, "m")
    assert (runs.seeds, runs.items.tolist()) == (("2", "10"), ["q9", "q10"])
    assert runs.values.tolist() == [[1, 3], [5, 7]]
    assert runs.counts.tolist() == [[1, 2], [1, 1]]
    assert [part.tolist() for part in runs.positions()] == [[0, 0, 0, 1, 1], [0, 1, 1, 0, 1]]
    assert runs.with_seeds(["10"]).values.tolist() == [[5, 7]]


def test_totals_have_one_column_and_a_declared_n():
    scores = from_arrays({("a", "t"): [0.1, 0.2]}, n_items=50)
    runs = scores.runs("a", "t", "acc")
    assert (runs.items, runs.n_items, runs.values.tolist()) == (None, 50, [[0.1], [0.2]])
    assert scores.runs("a", "u", "acc") is None
    assert scores.runs("a", "t", "f1") is None
    assert scores.describe() == (Shape("a", "t", ("acc",), 2, 50, False, None, 1, 1),)


def test_columns_that_meet_only_in_some_cells_form_no_grid():
    rows = items("a", [1, 2], seed=0, f=1) + items("a", [1], seed=1, f=1)
    apart = {"system": "a", "seed": 1, "item": 2}
    scores = from_rows([*rows, {**apart, "sample": 0, "m": 1}, {**apart, "sample": 1, "f": 1}])
    with pytest.raises(InputError, match="different items"):
        scores.runs("a", None, "m", "f")


def test_alignment():
    rows = items("a", [1, 2], seed=0) + items("b", [2, 1], seed=0) + items("c", [3, 4], seed=1)
    scores = from_rows([*rows, {"system": "d", "m": 1}], paired_seeds=True)
    a, b, c, d = (scores.runs(system, None, "m") for system in "abcd")
    assert align(a, b) == Alignment("same", True)
    assert align(a, c) == Alignment("disjoint", False)
    assert align(a, b, c).items == align(a, d).items == "mixed"
    assert align(d, d) == Alignment("totals", False)


def test_rows_of_all_systems_skip_those_without_the_column():
    scores = from_rows(items("a", [1], group="x") + items("b", [1]) + items("c", [1], group="y"))
    rows = scores.rows("group", task=None)
    assert (rows.text("system").tolist(), rows.text("group").tolist()) == (["a", "c"], ["x", "y"])
    assert len(scores.rows("group", task="other")) == 0


def test_saving_keeps_everything(tmp_path):
    scores = from_rows(items("Müller", [1, 2], label="é"), [BuildWarning("c", "m")], n_items=3)
    scores.save(tmp_path / "one")
    again = Scores.load(tmp_path / "one")
    again.save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert (again.facts, again.warnings) == (scores.facts, scores.warnings)
    runs = again.runs("Müller", None, "m", "label")
    assert np.array_equal(runs.values, [[1, 2]])
    assert runs.rows.text("label").tolist() == ["é", "é"]
