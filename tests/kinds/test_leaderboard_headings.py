"""Groups, rules and headings. `tests/sweeps.py` has the means behind these numbers."""

import re

import pandas as pd
import pytest

import truedigits
from tests.pages import grid
from tests.sweeps import METRICS, sweep, table

ONE_SIZE = {"frame": sweep().query("size == '7b'"), "rows": ["method"], "style": "bare"}


def outline(made):
    """The body in LaTeX: each rule, each heading, and the first cell of each row."""
    body = made.to_latex().partition(r"\midrule")[2].partition(r"\bottomrule")[0]
    lines = (line.strip() for line in body.strip().splitlines())
    marks = {r"\midrule": "==", r"\cmidrule": "--"}
    return [
        next((marks[rule] for rule in marks if line.startswith(rule)), None)
        or "".join(re.findall(r"\\textit{(.*?)}", line))
        or line.partition("&")[0].strip()
        for line in lines
    ]


def with_metrics(declared, **options):
    metrics = {name: METRICS[name] | own for name, own in declared.items()}
    return truedigits.table(sweep().query("size == '7b'"), metrics, **options)


def test_a_group_of_tasks_is_headed_once():
    tasks = {"cb": {"group": "NLI"}, "rte": {"group": "NLI"}}
    options = {"rows": ["task", "metric"], "columns": ["method"], "tasks": tasks}
    made = table(("acc", "f1"), ONE_SIZE["frame"], **options)
    assert outline(made) == ["NLI", "cb", "", "--", "rte", ""]


def test_tasks_of_one_row_and_facts_get_no_rules_of_their_own():
    frame = pd.DataFrame({"system": "a", "task": [*"pqr"], "acc": 1, "f1": [2, None, None]})
    made = table(
        ("acc", "f1"),
        frame,
        rows=["task", "metric"],
        columns=["system"],
        tasks={task: {"group": "G"} for task in "pqr"},
        systems={"a": {"about": {"Size": "7B", "Year": "2020"}}},
        describe=["Size", "Year"],
    )
    assert outline(made) == ["Size", "Year", "==", "G", "p", "", "q", "r"]


def test_a_factor_over_the_rows_is_headed_once():
    options = {"rows": ["task", "size", "method"], "where": {"method": ["base", "ours"]}}
    blocks = ["7b", "", "--", "13b", ""]
    assert outline(table(**options, group_headings=["task"])) == [
        "cb",
        *blocks,
        "==",
        "rte",
        *blocks,
    ]


def test_groups_without_headings_keep_their_rules_and_their_contests():
    levels = {"base": {"group": "Old"}, "lora": {"group": "Old"}, "ours": {"group": "New"}}
    options = {**ONE_SIZE, "factors": {"method": {"levels": levels}}, "best_within": "group"}
    made = table(**options, group_headings=False)
    assert outline(made) == ["base", "lora", "==", "ours"]
    assert "**52**" in made.to_markdown()
    assert [row[0] for row in grid(made.to_markdown())[1:]] == ["base", "lora", "", "ours"]


def test_a_factor_with_an_empty_label_has_no_heading_but_keeps_its_name_in_words():
    made = table(rows=["task", "size", "method"], factors={"size": {"label": ""}})
    caption, *_, note = made.to_markdown().partition("\n")[2].strip().splitlines()
    assert grid(made.to_markdown())[0][:3] == ["Task", "", "Method"]
    assert "by task, size and method." in caption
    assert "task and size" in note


@pytest.mark.parametrize("name", ["", " "])
def test_a_group_without_a_name_is_a_bare_rule(name):
    levels = {"base": {}, "lora": {"group": name}, "ours": {"group": name}}
    made = table(**ONE_SIZE, factors={"method": {"levels": levels}})
    assert outline(made) == ["base", "==", "lora", "ours"]
    assert len(grid(made.to_markdown())) == 4


def test_metrics_of_a_group_stand_together_under_its_name():
    declared = {"acc": {"group": "Quality"}, "ms": {"group": "Cost"}, "f1": {"group": "Quality"}}
    options = {"rows": ["method"], "where": {"task": "cb"}, "style": "bare", "arrows": False}
    rows = grid(with_metrics(declared, **options).to_markdown())
    assert rows[0] == ["Method", "Quality: Acc", "Quality: F1", "Cost: Time (ms)"]
    assert rows[1] == ["base", "50", "45", "200"]


@pytest.mark.parametrize(
    ("options", "header"),
    [
        ({}, ["Acc ↑: cb", "Time (ms) ↓: rte"]),
        ({"columns": ["task", "metric"]}, ["cb: Acc ↑", "rte: Time (ms) ↓"]),
        ({"columns": ["task"]}, ["cb ↑", "rte ↓"]),
    ],
)
def test_columns_decide_where_a_tasks_own_metric_is_named(options, header):
    tasks = {"cb": {}, "rte": {"metric": "ms"}}
    made = with_metrics(
        {"acc": {}, "ms": {}},
        metrics=["acc"],
        rows=["method"],
        tasks=tasks,
        style="bare",
        **options,
    )
    rows = grid(markdown := made.to_markdown())
    assert (rows[0][1:], rows[1][1:]) == (header, ["50", "220"])
    assert ("cb: Acc. rte: Time (ms)." in markdown) == (options == {"columns": ["task"]})


def test_a_task_that_where_fixes_moves_to_the_caption():
    markdown = table(("acc", "f1"), **ONE_SIZE, where={"task": "rte"}).to_markdown()
    assert grid(markdown)[:2] == [["Method", "Acc", "F1"], ["base", "70", "65"]]
    assert "Results on rte by method." in markdown


def test_a_shared_cell_leaves_out_what_its_task_lacks():
    frame = ONE_SIZE["frame"].query("method != 'lora' or task == 'cb'")
    frame = frame.assign(f1=frame.f1.where((frame.task == "rte") & (frame.method == "base")))
    options = {**ONE_SIZE, "frame": frame}
    rows = grid(table(("acc", "f1"), **options, joined=["acc", "f1"]).to_markdown())
    assert rows[1:] == [["base", "50", "70 / 65"], ["lora", "52", "–"], ["ours", "60", "80 / –"]]
    # Alone, the second number would pass for the first.
    assert (
        grid(table(("acc", "f1"), **options, joined=["f1", "acc"]).to_markdown())[1][1] == "– / 50"
    )


def test_a_metric_that_a_whole_task_lacks_gets_one_warning():
    frame = ONE_SIZE["frame"]
    frame = frame.assign(f1=frame.f1.where((frame.task == "rte") & (frame.method != "lora")))
    warnings = table(("acc", "f1"), **{**ONE_SIZE, "frame": frame}).to_dict()["warnings"]
    one, whole = (each["message"] for each in warnings if each["code"] == "no-data")
    assert re.match("`lora` on `rte` has no `f1` .* so its cell stays empty", one)
    assert whole == "No result on `cb` has `f1`, so the table shows none there."


def test_thousands_are_set_apart_throughout_or_not_at_all():
    frame = ONE_SIZE["frame"].assign(ms=lambda frame: frame.ms * 1000)
    options = {"frame": frame, "rows": ["method"], "where": {"task": "cb"}}
    # 2.776 × 1000 / √5 = 1242.
    assert grid(table(("ms",), **options).to_markdown())[1][1] == "200000 ± 1300"
    assert grid(table(("ms", "params"), **options).to_markdown())[1][1:] == [
        "200,000 ± 1,300",
        "6,738",
    ]


def test_an_outer_factor_prints_its_citation():
    factors = {"size": {"levels": {"7b": {"cite": "small"}, "13b": {}}}}
    assert table(rows=["size", "method"], factors=factors).to_latex().count(r"\cite{small}") == 1
