import json

import pandas as pd
import pytest
import yaml

from tests import gallery
from tests.pages import grid
from tests.projects import build, outcomes
from tests.support import write
from truedigits.errors import InputError
from truedigits.formats.figures.canvas import log_ticks

TEXTS = pd.DataFrame(
    [("a", "train", 4, "x"), ("a", "train", 5, "y"), ("a", "test", 9, "z"), ("b", "train", 2, "x")],
    columns=["task", "split", "words", "label"],
)
METRICS = {"loss": {"higher_is_better": False}}


def made(root, frame, source=(), **table):
    frame.to_csv(root / "raw.csv", index=False)
    sources = {"s": {"files": "raw.csv", **dict(source)}}
    tables = {"main": {"source": "s", **table}}
    return outcomes(root, version=2, metrics=METRICS, sources=sources, tables=tables)[0]


def cells(outcome):
    return grid(outcome.presented.files["main.md"])


def test_counts_with_their_totals(tmp_path):
    outcome = made(tmp_path, TEXTS, kind="counts", columns=["split"], total=["task", "split"])
    assert cells(outcome) == [
        ["Task", "train", "test", "Total"],
        ["a", "2", "1", "3"],
        ["b", "1", "–", "1"],
        ["Total", "3", "1", "4"],
    ]


def test_a_total_is_over_the_items_and_not_over_the_cells(tmp_path):
    keys = {"distinct": "label", "sum": "words", "metrics": "words", "total": "split"}
    rows = cells(made(tmp_path, TEXTS, kind="counts", rows=["task", "split"], **keys))
    assert rows[0][2:] == ["Items", "Distinct labels", "Total words", "Mean words"]
    assert rows[3] == ["", "Total", "3", "3", "18", "6.0"]


def test_finished_statistics_print_as_they_are(tmp_path):
    frame = pd.DataFrame({"task": ["a", "b"], "train": [392702, 2490], "hours": [0.5, 12.25]})
    rows = cells(made(tmp_path, frame, kind="counts", metrics=["train", "hours"]))
    assert rows == [["Task", "train", "hours"], ["a", "392,702", "0.50"], ["b", "2,490", "12.25"]]


def test_an_item_that_runs_repeat_counts_once(tmp_path):
    frame = pd.DataFrame(
        {"task": "a", "seed": [0, 0, 1, 1], "item": [1, 2] * 2, "words": [3, 5] * 2}
    )
    assert cells(made(tmp_path, frame, kind="counts", metrics="words"))[1] == ["a", "2", "4"]
    with pytest.raises(InputError, match="item `1` of `a` has different values"):
        made(tmp_path, frame.assign(words=range(4)), kind="counts", metrics="words")


def test_splits_are_not_counted_together_in_silence(tmp_path):
    with pytest.raises(InputError, match=r"`split` \(`test`, `train`\) would be pooled"):
        made(tmp_path, TEXTS, kind="counts")
    assert cells(made(tmp_path, TEXTS, {"ignore": "split"}, kind="counts"))[1] == ["a", "3"]


def two_sources(root, first, second, **table):
    """Through the jobs of a build, whose specs do not keep the order of keys."""
    config = {
        "version": 2,
        "metrics": {"words": {"label": "Length"}},
        "factors": {"data": {"levels": {"a": {"cite": "key"}}}},
        "sources": {"one": {"files": "one.csv"}, "two": {"files": "two.csv"}},
        "tables": {"main": {"kind": "counts", "source": ["one", "two"], "rows": "data", **table}},
    }
    text = yaml.safe_dump(config, sort_keys=False)
    build(write(root, {"one.csv": first, "two.csv": second, "config/config.yaml": text}))
    return {
        kind: (root / f"results/paper/main.{kind}").read_text() for kind in ("md", "tex", "json")
    }


WORDS = "data,words\na,1\na,2\na,6\n"


@pytest.mark.parametrize(
    ("first", "second", "metrics", "row"),
    [
        (WORDS, "data,nodes\na,70\n", ["words", "nodes"], ["3", "3", "70"]),
        (WORDS, "data,words\na,7\n", ["words"], ["4", "4"]),
        ("data,words\na,5\n", "data,nodes\na,70\n", ["words", "nodes"], ["5", "70"]),
    ],
)
def test_a_row_of_facts_about_a_data_set_is_no_item(tmp_path, first, second, metrics, row):
    files = two_sources(tmp_path, first, second, metrics=metrics)
    assert grid(files["md"])[1][1:] == row
    assert "unlike-items" not in files["json"]


def test_rows_of_different_things_are_not_added_in_silence(tmp_path):
    files = two_sources(tmp_path, WORDS, "data,pages\na,7\na,8\n", metrics=["words", "pages"])
    assert "unlike-items" in files["json"]


def test_counts_keep_the_order_of_their_keys_their_labels_and_citations(tmp_path):
    keys = {"sum": "nodes", "metrics": "words", "count": "Texts"}
    files = two_sources(tmp_path, WORDS, "data,nodes\na,70\n", **keys)
    assert [row[1:] for row in grid(files["md"])] == [
        ["nodes", "Length", "Texts"],
        ["70", "3", "3"],
    ]
    assert "Length: mean over items." in files["md"]
    assert r"\cite{key}" in files["tex"]


def scaling(sizes=("125M", "1.3B", "13B")):
    rows = [(name, size, seed) for name in ("a", "b") for size in sizes for seed in range(3)]
    frame = pd.DataFrame(rows, columns=["system", "size", "seed"])
    place = frame["size"].map({size: i for i, size in enumerate(sizes)})
    return frame.assign(loss=100 / (1 + place) + (frame.system == "b") * 10 + frame.seed)


def test_a_scaling_curve_is_drawn_at_the_sizes_on_a_log_axis(tmp_path):
    outcome = made(tmp_path, scaling(), kind="curve", metrics="loss", x="size", log="x")
    figure = gallery.drawn(outcome)["curve"]
    line = figure.axes[0].lines[0]
    assert [10**x for x in line.get_xdata()] == pytest.approx([1.25e8, 1.3e9, 1.3e10])
    assert list(line.get_ydata()) == pytest.approx([101, 51, 100 / 3 + 1])
    assert {"125M", "1.3B", "13B"} <= {text.get_text() for text in figure.texts}
    # Three seeds with an SD of 1: the band reaches 4.303 / √3 to each side.
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(101 + 4.3027 / 3**0.5, abs=1e-3)


def test_a_long_curve_tests_and_prints_a_few_points(tmp_path):
    frame = scaling(range(100, 4100, 100)).rename(columns={"size": "step"})
    keys = {"kind": "curve", "metrics": "loss", "x": "step", "baseline": "a"}
    outcome = made(tmp_path, frame, {"select": "last"}, **keys)
    result = json.loads(outcome.presented.files["main.json"])
    assert (len(result["estimates"]), len(result["comparisons"])) == (80, 5)
    assert cells(outcome)[0][-1] == "Step: 4000"
    assert "main/a/loss/step/4000" in outcome.presented.macros
    assert "main/a/loss/step/100" not in outcome.presented.macros


def test_a_curve_says_where_its_runs_change(tmp_path):
    outcome = made(tmp_path, scaling()[:-1], kind="curve", metrics="loss", x="size")
    assert "Not every run has every point." in outcome.presented.files["main.md"]


def test_an_axis_needs_numbers(tmp_path):
    with pytest.raises(InputError, match="its level `small` is no number"):
        made(tmp_path, scaling(("small", "1B")), kind="curve", metrics="loss", x="size")


def test_log_ticks_are_round_and_stay_apart():
    assert log_ticks((2.9, 6.1), 100)[1] == ["1k", "10k", "100k", "1M"]
    assert log_ticks((0, 1), 200)[1] == ["1", "2", "5", "10"]


def test_rows_that_are_runs_are_no_items_to_count(tmp_path):
    runs = pd.DataFrame({"seed": [0, 1, 2], "acc": [0.8, 0.7, 0.9]})
    with pytest.raises(InputError, match=r"(?s)the rows are runs.*`kind: leaderboard`"):
        made(tmp_path, runs, kind="counts", metrics=["acc"])
    aside = {"columns": {"unused": "seed"}}
    assert cells(made(tmp_path, runs, aside, kind="counts", metrics=["acc"]))[1][-2:] == [
        "3",
        "0.8",
    ]
