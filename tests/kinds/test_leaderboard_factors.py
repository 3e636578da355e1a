"""Leaderboards of several factors. `tests/sweeps.py` has the means behind these numbers."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import truedigits
from tests.pages import grid, printed
from tests.support import pdflatex
from tests.sweeps import sweep, table

SIZED = {"rows": ["size", "method"], "baseline": "base"}
PAIR = {"where": {"method": ["base", "ours"]}}


def cells(*metrics, **options):
    return grid(table(metrics or ("acc",), **options).to_markdown())


def results(made):
    """Every number, mark and macro but the note, which says where a contest stands."""
    macros = made._outcome.presented.macros
    result = made.to_dict()
    texts = {key: text.plain for key, text in macros.items() if not key.endswith(":note")}
    return result["estimates"], result["comparisons"], texts


@settings(max_examples=12)
@given(
    st.permutations(["method", "size", "task", "metric"]),
    st.integers(0, 4),
    st.sampled_from([("method", "base"), (["method", "size"], "base+7b")]),
)
def test_where_a_factor_stands_changes_no_number_and_no_key(order, cut, contest):
    frame = sweep()
    frame["acc"] += frame.seed * (frame["size"] == "7b") * 5  # The sizes differ in their digits.
    options = {"frame": frame, "compare": contest[0], "baseline": contest[1], "average": True}
    usual = table(("acc", "ms"), rows=["method", "size"], **options)
    moved = table(("acc", "ms"), rows=order[:cut], columns=order[cut:], **options)
    assert results(moved) == results(usual)

    def numbers(made):
        return sorted(cell for row in grid(made.to_markdown()) for cell in row if "±" in cell)

    assert numbers(moved) == numbers(usual)
    assert len(numbers(moved)) == 3 * 2 * 3 * 2


def test_outer_rows_are_merged_or_become_headings():
    assert [row[:3] for row in cells(**SIZED, **PAIR)] == [
        ["Size", "Method", "cb"],
        ["7b", "base", "50.0 ± 0.5"],
        ["", "ours", "60.0 ± 0.5"],
        ["13b", "base", "60.0 ± 0.5"],
        ["", "ours", "70.0 ± 0.5"],
    ]
    labels = {"size": {"levels": {"7b": "7B"}}}
    headed = cells(**SIZED, **PAIR, group_headings=["size"], factors=labels)
    assert [row[0] for row in headed] == [
        "Method",
        "7B",
        "base",
        "ours",
        "Size 13b",
        "base",
        "ours",
    ]


def test_a_third_row_factor_gets_a_lighter_rule():
    latex = table(rows=["task", "size", "method"], **PAIR).to_latex()
    assert (latex.count(r"\cmidrule{2-4}"), latex.count(r"\midrule")) == (2, 2)


def test_bold_holds_within_each_size_and_the_note_says_so():
    markdown = table(**SIZED).to_markdown()
    assert re.findall(r"\*\*([0-9.]+)", markdown) == ["60.0", "80.0", "70.0", "90.0"]
    assert "in each column for each size" in markdown


def test_the_metric_can_be_the_outer_heading():
    header = cells("acc", "f1", **SIZED, columns=["metric", "task"], average=True)[0]
    assert header[2:] == [f"{m}: {t}" for m in ("Acc", "F1") for t in ("cb", "rte", "Average")]


def test_two_metrics_share_a_cell():
    rows = cells("acc", "f1", **SIZED, joined=["acc", "f1"], style="bare")
    assert (rows[0][2:], rows[1][2:]) == (["cb", "rte"], ["50 / 45", "70 / 65"])


def test_a_time_and_a_size_stand_once_beside_the_tasks():
    options = {"overall": ["ms", "params"], "styles": {"ms": "bare"}, "arrows": False}
    rows = cells("acc", "ms", "params", **SIZED, **options)
    assert rows[0][2:] == ["cb", "rte", "Time (ms)", "Params"]
    assert rows[1][2:] == ["50.0 ± 0.5", "70.0 ± 0.5", "210", "6,738"]


def test_an_exact_metric_must_not_vary():
    with pytest.raises(truedigits.InputError, match="`params` is declared `exact`, but differs"):
        table(("params",), sweep().assign(params=lambda frame: frame.seed), **SIZED)


@pytest.mark.parametrize(
    ("options", "row"),
    [
        ({"delta": "inline"}, ["", "ours", "60.0 ± 0.5 (+10.0)", "80.0 ± 0.5 (+10.0)"]),
        (
            {"delta": "inline", "delta_as": "percent", "style": "bare"},
            ["", "ours", "60 (+20%)", "80 (+14%)"],
        ),
        (
            {"delta": "column", "delta_on": ["rte"]},
            ["", "ours", "60.0 ± 0.5", "80.0 ± 0.5", "+10.0 ± 0.6"],
        ),
    ],
)
def test_a_difference_stands_beside_its_score(options, row):
    assert cells(**SIZED, **PAIR, **options)[2] == row


def test_each_block_gets_its_row_of_differences():
    rows = cells(**SIZED, **PAIR, delta="row", style="interval")
    # Welch's interval: 2.306 × 0.4 × √(2/5) = 0.58.
    assert rows[3] == rows[6] == ["", "Δ", "+10.0 [9.4, 10.6]", "+10.0 [9.4, 10.6]"]


def test_a_ratio_of_times_is_a_speed_up():
    made = table(("ms",), **SIZED, delta="inline", delta_as="ratio", style="bare", tasks=["cb"])
    assert [row[2] for row in grid(made.to_markdown())[1:4]] == ["200", "100 (2.0×)", "80 (2.5×)"]
    assert "Beside scores: how many times as fast as base" in made.to_markdown()
    assert (
        made._outcome.presented.macros["results/ours/vs/base/cb/ms/size/7b:ratio.value"].plain
        == "2.50"
    )


def test_the_best_of_the_rest_has_a_key_that_stays():
    macros = table(rows=["size", "method"], against="best-other")._outcome.presented.macros
    keys = (f"results/{name}/vs/best-other/cb/acc/size/7b:value" for name in ("ours", "base"))
    assert [macros[key].plain for key in keys] == ["8.0", "-10.0"]


def test_sorting_stays_within_each_block():
    rows = cells(**SIZED, sort="best-first")
    assert [row[1] for row in rows[1:]] == ["ours", "lora", "base"] * 2


def test_one_system_has_no_contest():
    made = table(rows=["task"], where={"size": "7b", "method": "ours"}, factors={"size": None})
    assert grid(made.to_markdown())[1:] == [["cb", "60.0 ± 0.5"], ["rte", "80.0 ± 0.5"]]
    assert made.sentences[0].startswith("The Acc on cb with size 7b was 60.0")


def test_a_task_without_a_role_is_refused():
    with pytest.raises(truedigits.InputError, match=r"differ in `task` \(`cb`, `rte`\)"):
        table(rows=["method"], columns=["size"])


def test_levels_go_by_size_and_a_level_that_does_not_apply_comes_first():
    levels = ["1.7B", None, "564M", "13B"]
    frame = pd.DataFrame({"size": levels, "method": "a", "acc": range(4)})
    assert [row[0] for row in cells(frame=frame, rows=["size", "method"])[1:]] == [
        "–",
        "564M",
        "1.7B",
        "13B",
    ]


def test_an_ablation_prints_ticks_and_names_its_parts(tmp_path):
    frame = sweep().query("task == 'cb' and method != 'lora'")
    frame = frame.assign(
        aug=frame.method == "ours", ema=(frame["size"] == "13b").map({True: "yes", False: "no"})
    )
    made = table(
        frame=frame[["aug", "ema", "seed", "acc"]],
        factors={"aug": {"print": "check"}, "ema": {"print": "check", "label": "EMA"}},
        rows=["aug", "ema"],
        compare=["aug", "ema"],
        baseline={"ema": 0, "aug": 0},
    )
    assert ["".join(row[:2]) for row in grid(made.to_markdown())] == [
        "augEMA",
        "✗✗",
        "✗✓",
        "✓✗",
        "✓✓",
    ]
    assert made.sentences[2].startswith("aug + EMA improved Acc over the plain variant by 20.0")
    pdflatex(tmp_path, made.to_latex())
    assert "U+" not in printed(tmp_path)


def test_systems_with_one_label_are_told_apart_in_sentences():
    systems = {
        "base": {"label": "Direct", "group": "7B"},
        "ours": {"label": "Direct", "group": "70B"},
    }
    frame = sweep().query("size == '7b' and task == 'cb'").rename(columns={"method": "system"})
    sentences = table(frame=frame, systems=systems, baseline="base").sentences
    assert sentences[0].startswith("Direct (70B) improved Acc on cb over Direct (7B)")


@pytest.mark.parametrize(("version", "average"), [(1, "–"), (2, "85.2")])
def test_a_cited_row_with_every_task_gets_an_average(version, average):
    levels = {
        "gpt": {"published": {"cb": "80.1", "rte": "90.25"}},
        "t5": {"published": {"size=13b": {"cb": "40.0"}}},
    }
    rows = cells(**SIZED, average=True, version=version, factors={"method": {"levels": levels}})
    assert rows[1] == ["–", "gpt†", "80.1", "90.25", average]
    assert rows[5] == ["13b", "t5†", "40.0", "–", "–"]


@pytest.mark.parametrize(("shade", "middle"), [("rank", 12), ("value", 5)])
def test_shading_follows_each_contest(shade, middle, tmp_path):
    latex = table(**SIZED, shade=shade).to_latex()
    assert re.findall(r"blue!(\d+)", latex) == [str(middle), str(middle), "24", "24"] * 2
    pdflatex(tmp_path, latex)


def test_decimals_and_styles_go_by_column():
    rows = cells("acc", "ms", **SIZED, tasks=["cb"], decimals={"acc": 2}, styles={"ms": "interval"})
    assert rows[1][2:] == ["50.00 ± 0.50", "200.0 [198.7, 201.3]"]
    with pytest.raises(truedigits.InputError, match=r"results\.styles` names `time`"):
        table(**SIZED, styles={"time": "bare"})


def test_a_comparison_has_a_stub_for_each_factor():
    rows = cells(**SIZED, **PAIR, kind="comparison", show=["p"], delta_as="ratio")
    assert [row[:2] for row in rows] == [
        ["Size", "Task"],
        ["7b", "cb"],
        ["", "rte"],
        ["13b", "cb"],
        ["", "rte"],
    ]
    assert rows[1][3].startswith("1.200 [")


def test_a_table_of_very_many_pages_is_cut_into_floats(tmp_path):
    frame = pd.DataFrame({"system": range(300), "acc": range(300)})
    latex = table(frame=frame).to_latex()
    assert latex.count(r"\begin{table}") == 8
    assert "too large" not in pdflatex(tmp_path, latex, r"\textheight=650pt")
    assert printed(tmp_path).count("Table 1: Continued.") == 7


def test_the_api_has_a_column_for_each_factor():
    found = table(**SIZED).to_frame("comparisons")
    assert found[(found["factors.method"] == "ours") & (found["size"] == "13b")].value.round(
        6
    ).tolist() == [10, 10]


@pytest.mark.parametrize(
    ("metric", "heading", "note"),
    [("ms", "Speed-up", "how many times as fast as base"), ("acc", "Ratio", "relative to base")],
)
def test_a_column_of_ratios_has_its_own_heading(metric, heading, note):
    options = {"delta": "column", "delta_as": {metric: "ratio"}, "tasks": ["cb"]}
    text = table(("acc", "ms"), **SIZED, **PAIR, **options).to_markdown()
    header, _, ours, *_ = grid(text)
    (place,) = (i for i, name in enumerate(header) if name.endswith(heading))
    assert re.fullmatch(r"[\d.]+ ± [\d.]+", ours[place])
    assert f"{heading}: {note}, with its 95% CI." in text
    assert "Δ: difference from base" in text


def test_a_row_of_ratios_and_differences_keeps_its_signs():
    options = {"delta": "row", "delta_as": {"ms": "ratio"}, "tasks": ["cb"], "style": "bare"}
    assert cells("acc", "ms", **SIZED, **PAIR, **options)[3] == ["", "Δ", "+10", "2.5×"]
