import numpy as np
import pandas as pd
import pytest

from tests.make_scores import from_arrays, from_rows
from tests.scores.sources import runs_of
from truedigits.errors import InputError
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import NO_LEVELS, Levels
from truedigits.model.variance import SEEDS
from truedigits.scores.scores import Alignment, CellShape, Scores, align
from truedigits.scores.tidy import texts


def items(system, ids, **more):
    return [{"system": system, "item": item, "m": float(item), **more} for item in ids]


def test_a_grid_is_ordered_by_id_and_averages_samples():
    rows = [
        {"system": "a", "seed": seed, "item": item, "sample": sample, "m": value}
        for seed, item, sample, value in [
            (10, "q10", 0, 7), (2, "q10", 1, 4), (2, "q9", 0, 1), (2, "q10", 0, 2), (10, "q9", 0, 5)
        ]
    ]  # fmt: skip
    runs = runs_of(from_rows(rows))
    assert (runs.seeds, runs.items.tolist(), runs.replicate) == (("2", "10"), ["q9", "q10"], SEEDS)
    assert runs.values.tolist() == [[1, 3], [5, 7]]
    assert runs.counts.tolist() == [[1, 2], [1, 1]]
    assert [part.tolist() for part in runs.positions()] == [[0, 0, 0, 1, 1], [0, 1, 1, 0, 1]]
    assert runs.rows["line"].tolist() == [4, 5, 3, 6, 2]


def test_totals_have_one_column_and_a_declared_n():
    scores = from_arrays({("a", "t"): [0.1, 0.2]}, n_items=50)
    runs = runs_of(scores, "a", "t", "acc")
    assert (runs.items, runs.n_items, runs.values.tolist()) == (None, 50, [[0.1], [0.2]])
    assert runs_of(scores, "a", "u", "acc") is None
    assert runs_of(scores, "a", "t", "f1") is None
    cell = Levels.of(system="a", task="t")
    assert scores.describe() == (CellShape(cell, ("acc",), 2, 50, False, None, 1, 1),)


def test_cells_and_levels_are_in_natural_order():
    scores = from_arrays({("b10", "t"): [1], ("b9", "t"): [1], "b10": [1]})
    assert [cell.name for cell in scores.cells] == ["b9+t", "b10", "b10+t"]
    assert (scores.levels("system"), scores.levels("task")) == (("b9", "b10"), (None, "t"))


def test_columns_that_meet_only_in_some_cells_form_no_grid():
    rows = items("a", [1, 2], seed=0, f=1) + items("a", [1], seed=1, f=1)
    apart = {"system": "a", "seed": 1, "item": 2}
    scores = from_rows([*rows, {**apart, "sample": 0, "m": 1}, {**apart, "sample": 1, "f": 1}])
    with pytest.raises(InputError, match="different items"):
        runs_of(scores, "a", None, "m", "f")


def test_alignment():
    rows = [
        row
        for system, ids, seeds in [("a", [1, 2], "01"), ("b", [2, 1], "01"), ("c", [3, 4], "12")]
        for seed in seeds
        for row in items(system, ids, seed=seed)
    ]
    rows += [{"system": "d", "m": 1}, *items("e", [1, 2], seed=0)]
    a, b, c, d, e = (runs_of(from_rows(rows, paired_seeds=True), each).ids for each in "abcde")
    assert align(a, b) == Alignment(same_items=True, paired_runs=True)
    assert align(a, b.without_items()) == Alignment(same_items=False, paired_runs=True)
    assert align(a, runs_of(from_rows(rows), "b").ids) == Alignment(True, False)
    assert align(a, e) == align(e, e) == Alignment(True, False)
    assert align(a, c) == align(a, b, c) == align(a, d) == align(d, d) == Alignment(False, False)


def test_rows_of_all_systems_skip_those_without_the_column():
    scores = from_rows(items("a", [1], group="x") + items("b", [1]) + items("c", [1], group="y"))
    rows = scores.rows(NO_LEVELS, "group", across=["system"])
    assert (rows["system"].tolist(), texts(rows, "group").tolist()) == (["a", "c"], ["x", "y"])
    assert len(scores.rows(Levels.of(task="other"), "group", across=["system"])) == 0
    assert len(scores.rows(Levels.of(system="b"))) == 1


def test_saving_keeps_everything(tmp_path):
    rows = items("Müller", [1, 2], label="é", line=0.5) + items("b", [1, 2])
    scores = from_rows(rows, [BuildWarning("c", "m")], n_items=3)
    scores.save(tmp_path / "one")
    again = Scores.load(tmp_path / "one")
    again.save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert (again.info, again.warnings, again.roles) == (scores.info, scores.warnings, scores.roles)
    assert pd.read_feather(tmp_path / "one").to_csv() == scores.frame.to_csv()
    runs = runs_of(again, "Müller", None, "m", "label")
    assert np.array_equal(runs.values, [[1, 2]])
    assert (runs.texts("label").tolist(), runs.numbers("line").tolist()) == (["é", "é"], [0.5, 0.5])
