import pytest

from tests.make_scores import from_arrays, from_rows
from tests.readers.logs import lm_results
from tests.scores.sources import codes, grid, read, runs_of, totals, warning
from truedigits.config.source import ColumnUse
from truedigits.errors import InputError
from truedigits.scores.join import join
from truedigits.scores.scores import Scores, align


def rows(system, ids, column="m", key="item", **info):
    return from_rows(({"system": system, key: i, column: float(i)} for i in ids), **info)


def test_items_pair_by_id_across_sources():
    scores = join(
        [rows("b", [10, 2]), from_rows([{"system": "c", "item": 1, "m": 0}]), rows("a", [2, 10])]
    )
    assert (scores.levels("system"), grid(scores, "b")) == (("a", "b", "c"), [[2, 10]])
    assert align(runs_of(scores, "a").ids, runs_of(scores, "b").ids).same_items


def test_columns_of_one_row_come_together():
    scores = join([rows("a", [1, 2]), rows("a", [1, 2], "f")])
    assert runs_of(scores, "a", None, "f", "m").values.tolist() == [[1, 2]]


def test_seeds_add_up_and_keep_their_info():
    parts = [
        rows("a", [1], key="seed", n_items=9),
        rows("a", [2], key="seed"),
        rows("b", [1, 2, 3], key="seed"),
    ]
    scores = join(parts)
    assert (totals(scores), runs_of(scores, "a").n_items) == ([1, 2], 9)
    assert codes(scores) == ["missing-seeds"]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (rows("a", [1, 2]), "duplicate"),
        (rows("b", [2, 3]), "incomplete"),
        (from_rows([{"system": "a", "m": 1}]), "has no item"),
    ],
)
def test_conflicts_are_refused(other, expected):
    with pytest.raises(InputError, match=expected):
        join([rows("a", [1, 2]), other])


def test_a_source_without_tasks_joins_one_with_tasks():
    assert join([from_arrays({("a", "t"): [1]}), from_arrays({"a": [2]})]).levels("task") == (
        None,
        "t",
    )


def test_a_row_that_may_be_a_mean_keeps_its_warning(tmp_path):
    unlabelled = read(tmp_path, "run,m\nx,1\ny,3\n,2\n", rows="seeds", constants={"system": "a"})
    scores = join([unlabelled, rows("b", [1, 2, 3], key="seed")])
    assert "line 4" in warning(scores, "unlike-seeds").message


@pytest.mark.parametrize(
    ("others", "note"),
    [
        ("c,x,5\nc,y,6\n", "1 system (b) was excluded."),
        ("b,x,5\nb,y,6\n", None),
        ("b,x,5\n", "Some results of 1 system (b) were excluded."),
    ],
)
def test_a_level_that_another_source_shows_is_not_noted_as_excluded(tmp_path, others, note):
    header = "system,task,m\n"
    first = read(tmp_path, header + "a,x,1\na,y,2\nb,x,3\nb,y,4\n", exclude={"system": "b"})
    first.save(tmp_path / "first")
    scores = join([Scores.load(tmp_path / "first"), read(tmp_path, header + others)])
    assert warning(scores, "excluded").note == note


@pytest.mark.parametrize(
    ("shots", "metric", "differs"), [(0, "acc", False), (5, "acc", True), (5, "f1", False)]
)
def test_shots_are_compared_between_sources_that_compete(tmp_path, shots, metric, differs):
    def source(model, shots, metric):
        text = lm_results(
            {"t": {f"{metric},none": 0.5}}, {"t": 10}, model, **{"n-shot": {"t": shots}}
        )
        needs = [ColumnUse(name=metric, role="metric", optional=True)]
        read(tmp_path, {f"{model}.json": text}, needs=needs).save(tmp_path / model)
        return Scores.load(tmp_path / model)

    scores = join([source("a", 0, "acc"), source("b", shots, metric)])
    expected = "The number of shots differs between the runs of `t`: 0 in a.json; 5 in b.json."
    assert [each.message for each in scores.warnings] == [expected] * differs
