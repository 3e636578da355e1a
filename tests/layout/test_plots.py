import pytest

from tests.pages import ACCURACY, RUNS, seeds, view_of
from truedigits.layout import plots
from truedigits.model.findings import Findings

MEANS = {("base", "t1"): 0.8, ("ours", "t1"): 0.83, ("base", "t2"): 0.6, ("ours", "t2"): 0.6}
METRICS = {"acc": ACCURACY | {"sesoi": 1}, "loss": {"higher_is_better": False}}


def drawn(rows, study=None, **table):
    view = view_of(rows, {"metrics": METRICS, **(study or {})}, **table)
    return plots.figures(Findings(), view.results, view.spec, view.study)


def marks(axes, shape):
    return [x for line in axes.lines if line.get_marker() == shape for x in line.get_xdata()]


def test_only_tasks_in_percent_share_an_axis():
    rows = [row | {"loss": 10 * row["acc"]} for row in seeds(MEANS)]
    figure = drawn(rows, metrics=["acc", "loss"], baseline="base")["forest"]
    accuracy, first_loss, second_loss = figure.axes
    assert marks(accuracy, "o") == pytest.approx([3, 0])
    assert (marks(first_loss, "s"), marks(second_loss, "o")) == ([pytest.approx(0.3)], [0])
    assert [len(axes.patches) for axes in figure.axes] == [1, 0, 0]
    # Five runs with an SD of 0.4 on each side: 2.306 × 0.4 × √(2 / 5) = 0.58.
    assert {"3.0 [2.4, 3.6]", "Δ loss (lower is better)"} <= {t.get_text() for t in figure.texts}


def test_a_huge_difference_is_printed_with_a_power_of_ten():
    rows = [row | {"loss": 1e16 * row["acc"]} for row in seeds(MEANS)]
    study = {"rules": {"rounding": "column"}}
    figure = drawn(rows, study, metrics=["loss"], baseline="base")["forest"]
    assert "(3.0 [2.4, 3.6])×10¹⁴" in {text.get_text() for text in figure.texts}


def test_each_seed_is_a_dot_and_a_missing_cell_a_blank_row():
    rows = seeds({place: mean for place, mean in MEANS.items() if place != ("base", "t2")})
    figures = drawn(rows)
    assert list(figures) == ["seeds"]
    dots = figures["seeds"].axes[1].lines[0]
    assert dots.get_xdata() == pytest.approx(60 + 0.4 * RUNS)
    assert {round(y) for y in dots.get_ydata()} == {1}


def test_a_figure_is_as_wide_as_the_venues_column():
    figure = drawn(seeds(MEANS), {"venue": "acl"}, baseline="base")["forest"]
    assert figure.get_figwidth() * 72.27 == pytest.approx(219)


def test_single_runs_without_a_baseline_have_nothing_to_draw():
    assert drawn([{"system": "a", "acc": 0.5}, {"system": "b", "acc": 0.6}]) == {}
