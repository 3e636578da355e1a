import pytest

from tests.drawings import scale, shapes, texts
from tests.pages import ACCURACY, RUNS, seeds, view_of
from truedigits.formats.figures.shapes import Area, Dots
from truedigits.layout import plots
from truedigits.model.findings import Findings

MEANS = {("base", "t1"): 0.8, ("ours", "t1"): 0.83, ("base", "t2"): 0.6, ("ours", "t2"): 0.6}
METRICS = {"acc": ACCURACY | {"sesoi": 1}, "loss": {"higher_is_better": False}}


def drawn(rows, study=None, **table):
    view = view_of(rows, {"metrics": METRICS, **(study or {})}, **table)
    return plots.figures(Findings(), view.results, view.spec, view.study)


def marks(figure):
    """Each estimate's marker and value, from the top down."""
    points = [(y, x, own.marker) for own in shapes(figure, Dots) if own.edge for x, y in own.points]
    return [(marker, round(scale(figure, below=y)(x), 6)) for y, x, marker in sorted(points)]


def test_only_tasks_in_percent_share_an_axis():
    rows = [row | {"loss": 10 * row["acc"]} for row in seeds(MEANS)]
    figure = drawn(rows, metrics=["acc", "loss"], baseline="base")["forest"]
    assert marks(figure) == [("circle", 3), ("circle", 0), ("square", 0.3), ("circle", 0)]
    axes = [text for text in texts(figure) if text.startswith("Δ")]
    assert axes == [axes[0], *["Δ loss (lower is better)"] * 2]
    assert len(shapes(figure, Area)) == 1
    # Five runs with an SD of 0.4 on each side: 2.306 × 0.4 × √(2 / 5) = 0.58.
    assert "3.0 [2.4, 3.6]" in texts(figure)


def test_a_huge_difference_is_printed_with_a_power_of_ten():
    rows = [row | {"loss": 1e16 * row["acc"]} for row in seeds(MEANS)]
    study = {"rules": {"rounding": "column"}}
    figure = drawn(rows, study, metrics=["loss"], baseline="base")["forest"]
    assert "(3.0 [2.4, 3.6])×10¹⁴" in texts(figure)


def test_each_seed_is_a_dot_and_a_missing_cell_a_blank_row():
    rows = seeds({place: mean for place, mean in MEANS.items() if place != ("base", "t2")})
    figures = drawn(rows)
    assert list(figures) == ["seeds"]
    figure = figures["seeds"]
    first, second = (own.points for own in shapes(figure, Dots) if own.edge is None)
    # The two panels stand side by side, and the second one's ticks are those below 70.
    value = scale(figure, value=lambda text: float(text) if float(text) < 70 else float("none"))
    assert [value(x) for x, _ in second] == pytest.approx(60 + 0.4 * RUNS)
    assert sorted(y for _, y in second) == sorted(y for _, y in first)[5:]


def test_a_figure_is_as_wide_as_the_venues_column():
    figure = drawn(seeds(MEANS), {"venue": "acl"}, baseline="base")["forest"]
    assert figure.width * 72.27 / 72 == pytest.approx(219)


def test_single_runs_without_a_baseline_have_nothing_to_draw():
    assert drawn([{"system": "a", "acc": 0.5}, {"system": "b", "acc": 0.6}]) == {}
