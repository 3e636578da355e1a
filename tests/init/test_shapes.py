"""`truedigits init` on made-up folders. Each is built from `score`, so the truth is known."""

import json
import re
import shlex
from itertools import product

import pytest
from pytest import approx

from tests.leaderboards import drafted, init
from tests.support import write
from truedigits.cli import init as command
from truedigits.errors import InputError

SYSTEMS, TASKS, SEEDS = ("bert", "my_net"), ("mnli", "qqp"), (0, 1, 2)
RUNS = list(product(SYSTEMS, TASKS, SEEDS))
MEANS = {
    ("bert", "mnli"): 71.0,
    ("bert", "qqp"): 76.0,
    ("my_net", "mnli"): 81.0,
    ("my_net", "qqp"): 86.0,
}
ONE_TASK = {"bert": 71.0, "my_net": 81.0}


def score(system, task="mnli", seed=1):
    return round(MEANS[system, task] / 100 + (0.01, -0.01, 0)[seed - 1], 2)


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def per_run(path, content, runs=RUNS):
    return {path.format(*run): json.dumps(content(score(*run))) for run in runs}


def nested(leaf):
    return {s: {t: leaf([score(s, t, k) for k in SEEDS]) for t in TASKS} for s in SYSTEMS}


def folder(root, files):
    return write(root, {f"raw/{path}": content for path, content in files.items()})


def built(root, files):
    assert init(folder(root, files), "raw") == 0
    return drafted(root)


def acc(value):
    return {"acc": value}


def with_decoys(value):
    return {"train_acc": 0.99, "val_acc": 0.5, "test_acc": value, "test_acc_std": 0.1, "time": 3}


def curve(system, task, seed):
    rows = [(epoch, 0.99, score(system, task, seed) - (4 - epoch) / 10) for epoch in range(5)]
    return csv("epoch,acc,val_acc", rows)


GRIDS = {
    "folders": per_run("{0}/{1}/seed{2}/metrics.json", with_decoys),
    "tasks first": per_run("{1}/{0}/{2}/results.json", acc),
    "one name": per_run("{0}_{1}_seed{2}.json", acc),
    "dashes": per_run("{1}-{0}-run{2}/eval.json", acc),
    "key=value": per_run("dataset={1}/model={0}/seed={2}/out.json", acc),
    "percentages": per_run("{0}/{1}/seed_{2}.json", lambda value: acc(round(100 * value))),
    "a file a task": per_run("{0}/seed{2}/{1}.json", acc),
    "beside training results": per_run("{0}/{1}/{2}/test_results.json", acc)
    | per_run("{0}/{1}/{2}/train_results.json", lambda _: acc(0.99))
    | per_run("{0}/{1}/{2}/config.json", lambda _: {"lr": 0.1}),
    "split folders": per_run("{0}/{1}/test/seed{2}.json", acc)
    | per_run("{0}/{1}/train/seed{2}.json", lambda _: acc(0.99)),
    "hashed folders": {
        f"{i:x}a1b2c3/r.json": json.dumps(
            {"model": s, "dataset": t, "seed": k, "acc": score(s, t, k)}
        )
        for i, (s, t, k) in enumerate(RUNS)
    },
    "long": {"r.csv": csv("Method,Dataset,Seed,Accuracy", [(*r, score(*r)) for r in RUNS])},
    "long, unnamed": {"r.csv": csv("a,b,run,acc", [(*r, score(*r)) for r in RUNS])},
    "long, with signs": {
        "r.csv": csv("model,task,seed,acc", [(*r, f"{100 * score(*r):.1f} %") for r in RUNS])
    },
    "longer": {
        "r.csv": csv(
            "model,task,seed,split,metric,value",
            [
                (*r, split, metric, score(*r) if (split, metric) == ("test", "acc") else 0.99)
                for r, split, metric in product(RUNS, ("train", "test"), ("loss", "acc"))
            ],
        )
    },
    "long, with a sign in the header": {
        "r.csv": csv("model,task,seed,Acc (%)", [(*r, round(100 * score(*r))) for r in RUNS])
    },
    "a list of runs": {
        "r.json": json.dumps(
            {
                "runs": [
                    {"model": s, "task": t, "seed": k, "acc": score(s, t, k)} for s, t, k in RUNS
                ]
            }
        )
    },
    "tasks across": {
        "accuracy.csv": csv(
            "model,seed,mnli,qqp,n_params",
            [(s, k, *(score(s, t, k) for t in TASKS), 110) for s in SYSTEMS for k in SEEDS],
        )
    },
    "task_acc across": {
        "r.csv": csv(
            "model,seed,mnli_acc,qqp_acc",
            [(s, k, *(score(s, t, k) for t in TASKS)) for s in SYSTEMS for k in SEEDS],
        )
    },
    "seeds across": {
        "acc.csv": csv(
            "model,task,seed0,seed1,seed2,mean,std",
            [(s, t, *(score(s, t, k) for k in SEEDS), 0.5, 0.01) for s, t in MEANS],
        )
    },
    "nested lists": {"accuracy.json": json.dumps(nested(list))},
    "nested seeds": {
        "r.json": json.dumps(nested(lambda v: {f"seed_{k}": acc(x) for k, x in enumerate(v)}))
    },
    "lists beside seeds": {
        f"{s}/{t}.json": json.dumps({"seeds": SEEDS, "acc": [score(s, t, k) for k in SEEDS]})
        for s, t in MEANS
    },
    "curves": {f"{s}/{t}/seed{k}/log.csv": curve(s, t, k) for s, t, k in RUNS},
    "checkpoints": per_run("{0}/{1}/seed{2}/checkpoint-1000/eval.json", acc)
    | per_run("{0}/{1}/seed{2}/checkpoint-500/eval.json", lambda _: acc(0.1)),
}


@pytest.mark.parametrize("shape", GRIDS)
def test_systems_by_tasks_by_seeds(tmp_path, shape):
    table = built(tmp_path, GRIDS[shape])
    assert table.numbers == approx(MEANS)
    assert table.sizes == {(3, None)}
    assert table.metric.higher_is_better


def answers(system):
    return [int(item < ONE_TASK[system]) for item in range(100)]


def each_system(name, content):
    return {name.format(system): content(answers(system)) for system in SYSTEMS}


ITEMS = {
    "ids": each_system(
        "{}.jsonl",
        lambda a: lines({"id": i, "correct": bool(x), "latency": i / 7} for i, x in enumerate(a)),
    ),
    "no ids": each_system("{}.csv", lambda a: csv("answer,correct", [("AB"[x], x) for x in a])),
    "predictions": each_system(
        "preds_{}.csv",
        lambda a: csv(
            "idx,y_true,y_pred,loss", [(i, i % 3, (i + 1 - x) % 3, i / 9) for i, x in enumerate(a)]
        ),
    ),
    "systems across": {
        "r.csv": csv(
            "question_id,bert,my_net", zip(range(100), *map(answers, SYSTEMS), strict=True)
        )
    },
    "lists": {"r.json": json.dumps({system: answers(system) for system in SYSTEMS})},
    "samples": each_system(
        "{}.jsonl",
        lambda a: lines(
            {"task_id": f"H/{i}", "sample_id": k, "passed": bool(x)}
            for i, x in enumerate(a)
            for k in range(3)
        ),
    ),
    "beside a summary": each_system("{}.csv", lambda a: csv("id,correct", enumerate(a)))
    | {"summary.csv": "model,acc\nbert,0.71\nmy_net,0.81\n"},
}


@pytest.mark.parametrize("shape", ITEMS)
def test_systems_by_items(tmp_path, shape):
    table = built(tmp_path, ITEMS[shape])
    assert table.numbers == approx(ONE_TASK)
    assert table.sizes == {(1, 100)}


def test_records_in_a_list_pair_by_their_ids(tmp_path):
    records = [{"id": f"q{i}", "correct": i < 20} for i in range(40)]
    files = {"a.json": records, "b.json": records[::-1]}
    table = built(tmp_path, {name: json.dumps({"results": own}) for name, own in files.items()})
    assert table.project.requests["main"].source.columns["item"] == "results.*.id"
    assert (table.numbers, table.sizes) == ({"a": 50, "b": 50}, {(1, 40)})


def test_a_further_factor_heads_the_rows(tmp_path):
    files = per_run("{0}_{1}_big_seed{2}.json", acc)
    files |= per_run("{0}_{1}_tiny_seed{2}.json", lambda value: acc(value / 2))
    assert init(folder(tmp_path, files), "raw", "--yes") == 0
    table = drafted(tmp_path)
    assert table["big", "bert", "qqp"].value == approx(76)
    assert table["tiny", "my_net", "mnli"].value == approx(40.5)
    assert (len(table), table.sizes) == (8, {(3, None)})


def test_one_system_is_named_after_its_folder(tmp_path):
    table = built(tmp_path, per_run("{0}/{1}/seed{2}.json", acc, RUNS[:6]))
    assert table.numbers == approx({("bert", "mnli"): 71, ("bert", "qqp"): 76})


def test_a_version_in_a_name_is_no_seed(tmp_path):
    files = {f"resnet_{depth}.json": json.dumps(acc(depth / 100)) for depth in (18, 34, 50)}
    assert built(tmp_path, files).numbers == approx(
        {"resnet_18": 18, "resnet_34": 34, "resnet_50": 50}
    )


def test_learning_rates_are_not_pooled_with_seeds(tmp_path):
    rows = [(s, lr, k, score(s, t, k)) for s, t, k in RUNS for lr in [{"mnli": 0.1, "qqp": 0.2}[t]]]
    table = built(tmp_path, {"r.csv": csv("model,lr,seed,acc", rows)})
    assert (table["0.2", "bert"].value, table.sizes) == (approx(76), {(3, None)})


def test_numbered_runs_go_by_the_setting_in_which_they_differ(tmp_path):
    files = {f"run{k}/r.json": json.dumps({"lr": 10**-k, "acc": k / 10}) for k in (1, 2, 3)}
    assert built(tmp_path, files).numbers == approx({"0.1": 10, "0.01": 20, "0.001": 30})


@pytest.mark.parametrize(("field", "sign"), [("rmse", 1), ("test_neg_mean_squared_error", -1)])
def test_errors_are_positive_and_lower_is_better(tmp_path, field, sign):
    table = built(tmp_path, per_run("{0}/{1}/{2}.json", lambda value: {field: sign * value}))
    assert table["bert", "mnli"].value == approx(0.71)
    assert table.metric.higher_is_better is False


def test_each_task_has_its_own_metric(tmp_path):
    def results(s):
        return {"cola": {"mcc": -0.02}, "mnli": acc(score(s)), "qqp": acc(0.5) | {"f1": 0.4}}

    table = built(tmp_path, {f"{s}.json": json.dumps(results(s)) for s in SYSTEMS})
    assert (table["bert", "cola"].value, table["bert", "mnli"].value) == approx((-0.02, 72))


@pytest.mark.parametrize(("name", "size"), [("n_test", 872), ("n", None), ("n_train", None)])
def test_n_is_taken_only_where_it_is_the_test_sets(tmp_path, name, size):
    table = built(tmp_path, per_run("{0}/{1}/{2}.json", lambda value: acc(value) | {name: 872}))
    assert table.sizes == {(3, size)}


def test_a_count_of_correct_answers_is_no_percentage(tmp_path):
    files = {
        f"{s}.json": json.dumps({"correct": 41, "total": 50, "accuracy": 0.82}) for s in SYSTEMS
    }
    assert built(tmp_path, files)["bert"].value == approx(82)


def test_odd_names_are_quoted(tmp_path):
    names = ["no", "007", "a: b #c", "*x", "it's", '"q"', "β {y}", "null", "1.10"]
    table = built(
        tmp_path,
        {"r.jsonl": lines({"model": "bert", "task": n, "n_test": 50, "acc": 0.5} for n in names)},
    )
    assert table.tasks == set(names)
    assert table.sizes == {(1, 50)}


def with_own_seeds(place):
    """Two set-ups whose seeds have different numbers, so that the seed alone tells runs apart."""
    runs = product(SYSTEMS, (("plain", 0), ("mixup", 10)), SEEDS)
    return [
        place(s, name, k + start, 0.1 if start else score(s, seed=k))
        for s, (name, start), k in runs
    ]


def test_a_folder_of_set_ups_is_not_pooled_with_seeds(tmp_path):
    files = with_own_seeds(
        lambda s, name, k, v: (f"{s}/{name}/{k}.json", json.dumps({"seed": k, "acc": v}))
    )
    assert built(tmp_path, dict(files))["bert", "plain"].value == approx(71)


def test_failed_runs_are_left_out(tmp_path, capsys):
    rows = [(*run, "finished", score(*run)) for run in RUNS] + [("bert", "mnli", 3, "crashed", 0.1)]
    assert built(tmp_path, {"r.csv": csv("model,task,seed,status,acc", rows)}).numbers == approx(
        MEANS
    )
    assert "`crashed` are left out" in capsys.readouterr().out


def test_failed_items_are_not(tmp_path):
    rows = [(i, "success" if i < 30 else "timeout", int(i < 30)) for i in range(40)]
    assert built(tmp_path, {"bert.csv": csv("id,status,solved", rows)}).numbers == {"bert": 75}


def test_systems_may_have_names_like_keys_and_splits(tmp_path):
    names = ("baseline", "adv_training", "ours")
    assert set(built(tmp_path, {f"{n}.json": json.dumps(acc(0.5)) for n in names})) == set(names)


def test_a_file_named_after_its_metric_has_tasks_for_columns(tmp_path):
    table = built(tmp_path, {"test_rmse.csv": "method,left,right\nA,1.5,2.5\nB,3.5,4.5\n"})
    assert (table["B", "left"].value, table.metric.higher_is_better) == (3.5, False)


def renamed(run):
    return {"bert": "alpha", "my_net": "omega"}[run[0]], {"mnli": "left", "qqp": "right"}[run[1]]


# The files, the question, an answer that is not the recommended one, and a cell after each.
UNDECIDED = {
    "experiments": (
        {
            f"{s}/exp_{k - 1}.json": json.dumps(acc(score(s, seed=k)))
            for s in SYSTEMS
            for k in (1, 2, 3)
        },
        "What are `0`, `1`, `2`",
        "set-ups",
        (71, 72),
    ),
    "a column of set-ups": (
        {"r.csv": csv("model,recipe,seed,acc", with_own_seeds(lambda *row: row))},
        "differ in `recipe`",
        "it does not",
        (10, 40.5),
    ),
    "tasks of one system": (
        {f"bert/{renamed(r)[1]}/seed{r[2]}.json": json.dumps(acc(score(*r))) for r in RUNS[:6]},
        "What are `left`, `right`",
        "tasks",
        (71, 71),
    ),
    "an attack": (
        per_run("{0}/{1}/{2}.json", lambda value: {"attack_success_rate": value}),
        "Is a higher or a lower",
        "higher",
        (71, 71),
    ),
    "versions": (
        {f"version_{k}/r.json": json.dumps(acc(score("bert", seed=k))) for k in SEEDS},
        "What are `0`, `1`, `2`",
        "independent runs",
        (71, 71),
    ),
    "rows": (
        {
            "r.csv": csv(
                "model,best_epoch,acc",
                [(s, 7 * k % 5, score(s, seed=k)) for s in SYSTEMS for k in SEEDS],
            )
        },
        "What are the rows",
        "steps of training",
        (71, 70),
    ),
    "axes": (
        {"{}/{}/seed{}.json".format(*renamed(r), r[2]): json.dumps(acc(score(*r))) for r in RUNS},
        "Which are the tasks",
        "`left`, `right`",
        (71, 71),
    ),
    "a loss beside another score": (
        per_run("{0}/{1}/{2}.json", lambda value: {"test_loss": 1 - value, "gizmo": value}),
        "`test_loss` is a loss",
        "`gizmo`",
        (0.29, 0.71),
    ),
    "a count": (
        per_run("{0}/{1}/{2}.json", lambda v: {"error_instances": round(v * 900), "solved": 7}),
        "holds counts",
        "`error_instances`",
        (7, 639),
    ),
    "a validation score": (
        per_run("{0}/{1}/{2}.json", lambda value: {"val_acc": value, "gizmo": value / 2}),
        "`val_acc` is a validation score",
        "`gizmo`",
        (71, 0.355),
    ),
    "the best step or the last": (
        {f"{s}.csv": "epoch,val_acc,test_acc\n1,0.5,0.4\n2,0.9,0.6\n3,0.7,0.8\n" for s in SYSTEMS},
        "Which step",
        "the last",
        (60, 80),
    ),
    "a hyperparameter": (
        {
            "r.csv": csv(
                "model,lr,val_acc,test_acc",
                [(s, lr, lr, 0.5 + lr) for s in SYSTEMS for lr in (0.1, 0.2)],
            )
        },
        "The runs differ in `lr`",
        "a row per value",
        (70, 60),
    ),
    "two experiments": (
        {
            "main.csv": "model,acc\nbert,0.7\ngpt,0.8\n",
            "second_try.csv": "model,acc\nbert,0.1\nlstm,0.2\n",
        },
        "Which is the main one",
        "second_try",
        (70, 10),
    ),
}


def first_cell(root):
    return next(iter(drafted(root).values())).value


@pytest.mark.parametrize("case", UNDECIDED)
def test_an_open_question_stops_the_build_until_yes_is_given(tmp_path, capsys, case):
    files, question, _, (recommended, _) = UNDECIDED[case]
    assert init(folder(tmp_path, files), "raw") == 0
    assert question in capsys.readouterr().out
    with pytest.raises(InputError, match=f"(?s)FILL_IN.*{question}"):
        drafted(tmp_path)
    assert init(tmp_path, "raw", "--yes") == 0
    assert first_cell(tmp_path) == approx(recommended)


@pytest.mark.parametrize("case", UNDECIDED)
def test_an_answer_settles_it(tmp_path, monkeypatch, case):
    files, text, chosen, (_, value) = UNDECIDED[case]
    asked = []

    def ask(question):
        asked.append(question.text)
        return next((each for each in question.answers if each.text == chosen), question.answers[0])

    monkeypatch.setattr(command, "_ask", ask)
    assert init(folder(tmp_path, files), "raw") == 0
    assert first_cell(tmp_path) == approx(value)
    assert text in asked[0]


@pytest.mark.parametrize("case", UNDECIDED)
def test_the_flags_that_it_prints_settle_it(tmp_path, capsys, case):
    files, _, chosen, (_, value) = UNDECIDED[case]
    init(folder(tmp_path, files), "raw")
    flags = re.search(f"    {re.escape(chosen)}: (.*)", capsys.readouterr().out)[1]
    assert init(tmp_path, "raw", "--yes", *shlex.split(flags)) == 0
    assert first_cell(tmp_path) == approx(value)


@pytest.mark.parametrize("case", UNDECIDED)
def test_following_the_comments_settles_it(tmp_path, case):
    files, _, _, (recommended, _) = UNDECIDED[case]
    init(folder(tmp_path, files), "raw")
    config = tmp_path / "config/config.yaml"
    config.write_text(re.sub("FILL_IN .* write: ", "", config.read_text()))
    assert first_cell(tmp_path) == approx(recommended)


def test_fractions_among_percentages_are_not_scaled(tmp_path):
    init(folder(tmp_path, {"bert.json": '{"acc": 0.71}', "my_net.json": '{"acc": 81}'}), "raw")
    with pytest.raises(InputError, match="FILL_IN"):
        drafted(tmp_path)


def test_classes_that_were_saved_as_floats(tmp_path):
    rows = [(i, i % 2, float(i % 2 if i < 30 else 1 - i % 2)) for i in range(40)]
    assert init(folder(tmp_path, {"bert.csv": csv("id,label,prediction", rows)}), "raw") == 0
    assert "compute: accuracy" in (tmp_path / "config/config.yaml").read_text()


def test_items_that_share_a_passage_are_pointed_out(tmp_path, capsys):
    rows = [(i // 5, i, i % 2) for i in range(50)]
    init(folder(tmp_path, {"bert.csv": csv("passage_id,question_id,correct", rows)}), "raw")
    assert "`cluster: passage_id`" in capsys.readouterr().out


def test_a_run_that_was_logged_twice_is_not_taken_for_a_test_case(tmp_path, capsys):
    rows = [(system, seed, 0.7 + i / 100) for system in SYSTEMS for i, seed in enumerate("0122")]
    assert init(folder(tmp_path, {"r.csv": csv("model,seed,acc", rows)}), "raw") == 0
    assert "duplicate result" in capsys.readouterr().out
    with pytest.raises(InputError, match="FILL_IN"):
        drafted(tmp_path)
