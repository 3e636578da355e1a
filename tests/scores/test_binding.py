import json

import pandas as pd
import pytest

from tests.scores.sources import SHARE, codes, grid, read, refusal, runs_of, totals, warning
from truedigits.config.source import ColumnUse
from truedigits.scores.scores import align
from truedigits.scores.tidy import numbers

A = {"constants": {"system": "a"}}


def as_json(value):
    return {"r.json": json.dumps(value)}


def test_a_key_comes_from_constants_then_the_path_then_a_column(tmp_path):
    files = {"p_t.csv": "system,task,seed,m\nx,y,z,1\n"}
    runs = runs_of(read(tmp_path, files, "{system}_{task}.csv", **A), "a", "t", "m")
    assert runs.seeds == ("z",)


def test_ids_stay_as_typed(tmp_path):
    text = '[{"system": 1.10, "m": 1}, {"system": 1.1, "m": 2}, {"system": "NA", "m": 3}]'
    assert read(tmp_path, {"r.json": text}).levels("system") == ("1.1", "1.10", "NA")
    assert read(tmp_path, "system,m\n007,1\n7,2\nNone,3\n").levels("system") == ("007", "7", "None")


def test_a_metric_outranks_a_key_and_a_mapped_field_is_no_key(tmp_path):
    scores = read(
        tmp_path, "task,sample\nq1,1\nq2,3\n", needs=["sample"], columns={"item": "task"}, **A
    )
    assert grid(scores, column="sample") == [[1, 3]]


def test_a_literal_name_comes_before_its_dots(tmp_path):
    files = as_json({"x": {"y": 1, "z": 3}, "x.y": 2})
    assert totals(read(tmp_path, files, columns={"m": "x.y"}, **A)) == [2]
    assert totals(read(tmp_path, files, columns={"m": "x.z"}, **A)) == [3]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("system,m,m\na,1,2\n", {}, "`m` twice"),
        ("System,SYSTEM,m\na,b,2\n", {}, "`System`, `SYSTEM`"),
        ("system,acc\na,1\n", {"columns": {"m": "acx"}}, "Did you mean `acc`?"),
        ("system,id,m\na,1,1\n", {"columns": {"item": "idd"}}, "Did you mean `id`?"),
        ("model,m\na,1\n", {}, "which system"),
        ("system,m\na,1\n,2\n", {}, "line 3: this row has no system"),
        ("system,sample,m\na,1,1\n", {}, "but no item"),
        ("system,m\na,1\n", {"where": {"splt": "x"}}, "no key or field `splt`"),
        ("system,m\na,1\n", {"where": {"system": "b"}}, "`system` has `a`"),
        ("system,m\na,0.8±0.1\n", {}, "a summary"),
        ('system,m\na,"1,234"\n', {}, "`decimal:"),
        ("system,m\na,\nb,\n", {}, "no value of `m`"),
        ("system,m\n", {}, "no rows"),
        (as_json({"x": {"m": 1}}), A, "Did you mean `x.m`?"),
    ],
)
def test_refusals(tmp_path, content, options, expected):
    assert expected in refusal(tmp_path, content, **options)


def test_decimal_commas_leave_a_json_number_alone(tmp_path):
    files = {"r.json": '[1.234, "1,234"]'}
    assert totals(read(tmp_path, files, decimal=",", rows="seeds", **A)) == [1.234, 1.234]


def test_a_field_with_a_keys_name_can_be_set_aside(tmp_path):
    assert totals(read(tmp_path, "system,sample,m\na,x,1\n", columns={"unused": "sample"})) == [1]


def test_a_repeated_header_that_nothing_uses_is_harmless(tmp_path):
    assert totals(read(tmp_path, "system,x,x,m\na,1,2,3\n")) == [3]


def test_where_compares_numbers_as_numbers_and_runs_before_validation(tmp_path):
    text = "system,lr,ok,m\na,1e-3,True,1\na,0.01,True,broken\na,0.001,False,3\n"
    scores = read(tmp_path, text, where={"lr": ["0.0010", "5"], "ok": "true"})
    assert totals(scores) == [1]
    assert "`5`" in warning(scores, "unmatched-value").message


def test_exclude_is_counted_and_does_not_open_the_file(tmp_path):
    files = {"0.csv": "item,m\nq1,1\nq2,0\n", "1.csv": b"\0"}
    scores = read(tmp_path, files, "{seed}.csv", exclude={"item": "q2", "seed": "1"}, **A)
    assert grid(scores) == [[1]]
    notes = {each.note for each in scores.warnings}
    assert notes == {"1 item (q2) was excluded.", "1 seed (1) was excluded."}


def test_only_the_metrics_in_use_for_a_task_are_read(tmp_path):
    needs = [
        ColumnUse(name="m", role="metric", skip=["u", "v"]),
        ColumnUse(name="f", role="metric", tasks=["u"]),
    ]
    text = "system,task,m,f\na,t,0.5,x\na,u,-7,2\na,v,x,x\na,v,x,x\n"
    scores = read(tmp_path, text, needs=needs, study=SHARE)
    assert [(cell.name, name) for cell, name in scores.info] == [("a+t", "m"), ("a+u", "f")]
    assert codes(scores) == []


def test_a_column_can_be_text_in_one_task_and_a_number_in_another(tmp_path):
    needs = [
        ColumnUse(name="label", role="text", tasks="t"),
        ColumnUse(name="label", role="number", tasks="u"),
    ]
    scores = read(tmp_path, "task,item,label\nt,1,cat\nu,1,2.5\n", needs=needs, **A)
    assert runs_of(scores, "a", "t", "label").texts("label").tolist() == ["cat"]
    assert grid(scores, task="u", column="label") == [[2.5]]


def test_every_other_column_is_a_seed_but_for_summaries_and_the_index(tmp_path):
    text = ",data,s1,s2,Mean,Std. dev.\n0,t,1,3,2,1.4\n1,u,5,7,6,1.4\n2,Average,3,5,4,1.4\n"
    scores = read(tmp_path, text, columns={"task": "data", "m": "{seed}"}, **A)
    assert (scores.levels("task"), totals(scores, task="u")) == (("t", "u"), [5, 7])
    assert "`Average`, `Mean`, `Std. dev.`" in warning(scores, "summary-rows").message


def test_a_placeholder_takes_one_level_and_lists_may_be_ragged(tmp_path):
    files = as_json({"v1.5": [1, 2], "u": [3], "config": {"optimizer": {"lr": 9}}})
    scores = read(tmp_path, files, columns={"m": "{task}.{seed}"}, **A)
    assert (scores.levels("task"), totals(scores, task="v1.5")) == (("u", "v1.5"), [1, 2])


def test_wide_columns_share_their_row(tmp_path):
    needs = ["m", "f", ColumnUse(name="label", role="text")]
    columns = {"m": "{system}", "f": "{system}_f"}
    text = "label,a,b,a_f,b_f\nx,1,2,3,4\ny,5,6,7,8\n"
    scores = read(tmp_path, text, needs=needs, columns=columns, rows="items")
    assert (scores.levels("system"), grid(scores, "b"), grid(scores, column="f")) == (
        ("a", "b"),
        [[2, 6]],
        [[3, 7]],
    )
    assert runs_of(scores, "b", None, "label").texts("label").tolist() == ["x", "y"]
    assert align(runs_of(scores, "a").ids, runs_of(scores, "b").ids).same_items


def test_lists_are_rows(tmp_path):
    parallel = as_json({"item": ["y", "x"], "m": [1, 2]})
    assert grid(read(tmp_path, parallel, **A)) == [[2, 1]]
    nested = as_json({"system": "a", "r": [{"id": "y", "ok": 1}, {"id": "x", "ok": 2}]})
    assert grid(read(tmp_path, nested, columns={"item": "r.*.id", "m": "r.*.ok"})) == [[2, 1]]
    assert grid(read(tmp_path, nested, columns={"m": "r.*.ok"}, rows="items")) == [[1, 2]]
    assert totals(read(tmp_path, as_json([4, 5]), rows="seeds", **A)) == [4, 5]


@pytest.mark.parametrize(
    ("records", "options"),
    [
        (
            [{"q1": {"ok": 1}, "q2": {"error": 1}, "q3": None, "meta": 1}],
            {"columns": {"m": "{item}.ok"}},
        ),
        ([{"q1": [1], "q2": [], "q3": [None]}], {"columns": {"m": "{item}.{sample}"}}),
        ([{"r": [{"ok": 1}, {"error": 1}, {}]}], {"columns": {"m": "r.*.ok"}, "rows": "items"}),
        ([{"m": [1, 1]}, {"m": []}, {"x": 1}], {"columns": {"m": "m.{sample}"}, "rows": "items"}),
        (
            [{"r": [{"id": 1, "ok": 1}, {"id": 2}]}, {"r": [{"id": 3}]}],
            {"columns": {"m": "r.*.ok", "item": "r.*.id"}},
        ),
    ],
)
def test_an_entry_without_its_score_is_missing_and_does_not_vanish(tmp_path, records, options):
    assert grid(read(tmp_path, as_json(records), missing=0, **options, **A)) == [[1, 0, 0]]


def test_the_entries_of_each_rows_list_do_not_add_to_n(tmp_path):
    files = as_json([{"m": [1, 0]}, {"m": [0, 0]}])
    assert "`m.{sample}`" in refusal(tmp_path, files, rows="items", **A)


def test_a_closing_row_without_a_label_gets_a_warning(tmp_path):
    scores = read(tmp_path, "run,m\nx,1\ny,3\n,2\n", rows="seeds", **A)
    assert "line 4" in warning(scores, "unlike-seeds").message


def test_a_setting_called_mean_is_no_summary(tmp_path):
    text = "pool,system,reduce,m\nmean,a,mean,1\nmean,a,cls,2\n"
    assert totals(read(tmp_path, text, rows="seeds")) == [1, 2]


def test_a_total_is_not_copied_to_every_entry_of_a_list(tmp_path):
    files = as_json({"m": 0.5, "f": [1, 0]})
    assert "more than once" in refusal(tmp_path, files, needs=["m", "f"], rows="items", **A)


@pytest.mark.parametrize(("rows", "same"), [("items", False), ("aligned-items", True)])
def test_rows_without_ids_pair_across_files_only_when_told(tmp_path, rows, same):
    files = {"a.csv": "m\n1\n2\n", "b.csv": "m\n3\n4\n"}
    scores = read(tmp_path, files, "{system}.csv", rows=rows)
    assert grid(scores, "b") == [[3, 4]]
    assert align(runs_of(scores, "a").ids, runs_of(scores, "b").ids).same_items == same


def test_repeated_answers_without_ids_are_samples_when_told(tmp_path):
    text = "item,m\nq1,1\nq2,0\nq1,0\nq2,0\nq1,1\nq1,1\n"
    assert "rows: samples" in refusal(tmp_path, text, **A)
    assert grid(read(tmp_path, text, rows="samples", **A)) == [[0.75, 0]]


def test_an_empty_line_in_a_single_column_keeps_its_position(tmp_path):
    scores = read(tmp_path, "m\n1\n\n3\n\n", rows="aligned-items", missing=0, **A)
    assert grid(scores) == [[1, 0, 3]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("system,seed,m\na,1,1\na,2,3\na,mean ± std,2 ± 1\n", {}),
        ("system,mean-lake-1,run-2,acc_std\na,1,3,1\n", {"columns": {"m": "{seed}"}}),
        ("system,run,m\na,1,1\na,2,3\na,mean,2\n", {"rows": "seeds"}),
        ("system,seed,m\na,1,1\na,2,3\nTotal,,4\n", {}),
        ("system,item,m\na,q1,1\na,AVERAGE,2\na,q2,3\n", {}),
        ("system,m\na,1\na,3\nMean,2\nSD,1\nMax,3\n", {"rows": "seeds"}),
        ("run,m\n1,1\n2,3\nAverage (2 runs),2\n", {"rows": "seeds", **A}),
        ("question,m\nwhy,1\nhow,3\nOverall,2\n", {"rows": "items", **A}),
    ],
)
def test_summary_rows_are_left_out_by_name(tmp_path, text, options):
    scores = read(tmp_path, text, **options)
    assert numbers(scores.frame, "m").tolist() == [1, 3]
    assert codes(scores) == ["summary-rows"]


def test_a_summary_among_many_items_is_found(tmp_path):
    text = "item,m\nMean,9\n" + "".join(f"q{i},1\n" for i in range(150_000))
    assert runs_of(read(tmp_path, text, **A), "a").n_items == 150_000


@pytest.mark.parametrize(
    "text",
    [
        "system,seed,m\na,1,1\nmean,1,2\n",
        "system,task,m\na,sort,1\na,max,2\n",
        "system,item,m\na,mean,1\na,kind,2\n",
    ],
)
def test_a_baseline_task_or_word_may_have_a_summarys_name(tmp_path, text):
    assert len(read(tmp_path, text).frame) == 2


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("item,split,m\n1,train,1\n2,test,0\n", {}),
        ("task_id,m\n1,1\n1,0\n", {"rows": "items"}),
        ("step,m\n1,1\n2,0\n", {"rows": "seeds"}),
    ],
)
def test_pooled_rows_get_a_warning(tmp_path, text, options):
    assert codes(read(tmp_path, text, **options, **A)) == ["pooled-rows"]


def test_a_mistyped_key_or_scale_gets_a_warning(tmp_path):
    text = "system,item,repo,ok\na,1,x,1\n"
    scores = read(tmp_path, text, columns={"clusters": "repo", "m": "ok"}, scale={"ok": 2})
    assert codes(scores) == ["unused-name"] * 2


def test_files_that_are_bound_together_each_show_their_own_decimal_mark(tmp_path):
    files = {"a.csv": "seed;m\n1;1,234\n2;0,5\n", "b.csv": "seed;m\n1;1,234\n2;2,345.5\n"}
    scores = read(tmp_path, files, "{system}.csv")
    assert (totals(scores), totals(scores, "b")) == ([1.234, 0.5], [1234, 2345.5])


def test_files_that_are_bound_together_each_have_their_own_closing_row(tmp_path):
    files = {f"{system}.csv": "question,m\nwhy,1\nhow,3\nOverall,2\n" for system in "ab"}
    scores = read(tmp_path, files, "{system}.csv", rows="items")
    assert grid(scores) == grid(scores, "b") == [[1, 3]]


def test_records_of_unlike_shapes_stay_in_the_order_of_their_files(tmp_path):
    texts = ['{"m": 1}', '{"m": 2, "note": "x"}', '{"m": 3}']
    files = {f"{i}.json": text for i, text in enumerate(texts)}
    assert totals(read(tmp_path, files, rows="seeds", **A)) == [1, 2, 3]


def test_parquet_files_that_are_bound_together_keep_their_own_names(tmp_path):
    # Each file's codes fit one byte, but not those of both.
    ids = {"a": range(100), "b": range(199, 99, -1), "c": range(99, -1, -1)}
    for system, own in ids.items():
        frame = pd.DataFrame({"item": pd.Categorical(f"q{i}" for i in own), "m": own})
        frame.to_parquet(tmp_path / f"{system}.parquet")
    scores = read(tmp_path, {}, "{system}.parquet")
    for system, own in ids.items():
        assert runs_of(scores, system).items.tolist() == [f"q{i}" for i in sorted(own)]
        assert grid(scores, system) == [sorted(own)]
