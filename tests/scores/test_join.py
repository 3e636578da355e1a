import pytest

from tests.make_scores import from_arrays, from_rows
from tests.scores.sources import codes, grid, runs_of, totals
from truedigits.errors import InputError
from truedigits.scores.join import join
from truedigits.scores.scores import align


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
