import gzip
import json
import sys
from statistics import fmean

import numpy as np
import pytest
from pytest import approx
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.util.tensor_util import make_tensor_proto

from tests.leaderboards import PLAIN, Table, init, link, table
from tests.readers.logs import events, mlflow_run, trec
from tests.support import shared, write
from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.errors import InputError
from truedigits.readers.sheet import RawFile

LOWER = {"higher_is_better": False}


def test_wandb_runs(tmp_path):
    found = table(link(tmp_path, "wandb-runs-export"), "accuracy_val", "raw/*.csv")
    assert (len(found), fmean(found.numbers.values())) == approx((46, 80.966), abs=5e-4)


def test_wandb_runs_that_did_not_finish_are_reported(tmp_path):
    rows = '"Name","State","acc"\n"a","finished","0.5"\n"b","crashed","0.1"\n"c","killed","0.25"\n'
    found = table(write(tmp_path, {"w.csv": rows}), "acc", "w.csv")
    assert found.numbers == {"a": 50}
    assert "`b`, `c`" in found.warnings["failed-runs"]
    where = {"State": ["finished", "killed"]}
    assert table(tmp_path, "acc", "w.csv", where=where).numbers == {"a": 50, "c": 25}


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nacc;State;Name\n0,5;finished;a\n0,1;crashed;b\n0,6;;Total\n",
        "Name\tState\tacc\na\tfinished\t0.5\nb\tcrashed\t0.1\n",
        "Runs\n\nRun ID;Name;Source Type;Status;acc\n1;a;x;FINISHED;0.5\n2;b;x;FAILED;0.1\n",
    ],
)
def test_an_export_that_a_spreadsheet_saved_again_still_has_failed_runs(tmp_path, text):
    found = table(write(tmp_path, {"w.csv": text}), "acc", "w.csv", columns={"system": "Name"})
    assert (found.numbers, "`b`" in found.warnings["failed-runs"]) == ({"a": 50}, True)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("w.tsv", "Name\tState", "{}\tfinished"),
        ("m.tsv", "Run ID\tSource Type\tStatus", "{}\tx\tFINISHED"),
        ("version_0/metrics.csv", "step", "{}"),
    ],
)
def test_a_trackers_table_warns_of_a_stray_quote(tmp_path, name, header, row):
    lines = (f"{row.format(i)}\t0.5\t{text}\n" for i, text in enumerate(['"We', 'win."', "x"]))
    text = f"{header}\tacc\tnotes\n" + "".join(lines)
    write(tmp_path, {name: text.replace("\t", ",") if name.endswith(".csv") else text})
    request = Request(name="main", source=Source(files=name), column_uses=())
    assert readers.detect(name, tmp_path) in readers.TOOLS
    *_, last = readers.read([RawFile(name)], request, tmp_path)
    assert last.code == "stray-quote"


def test_wandb_chart():
    request = Request(name="main", source=Source(files="x"), column_uses=())
    root, file = shared("data/wandb-chart-export"), RawFile("wandb_export.csv")
    sheets = readers.read([file], request, root)
    assert [len(sheet.frame) for sheet in sheets] == [51, 57, 166, 150, 128, 386, 118, 128]


def test_wandb_chart_of_groups_is_flagged(tmp_path):
    rows = '"Step","a - b - acc","a - b - acc__MIN","a - b - acc__MAX"\n"1","0.1","0","1"\n'
    write(tmp_path, {"w.csv": rows + '"2","0.5","0.4","0.6"\n"3","","",""\n'})
    found = table(tmp_path, "acc", "w.csv", select="last")
    assert (found.numbers, "averaged" in found.warnings) == ({"a - b": 50}, True)


def test_mlflow_file_store(tmp_path):
    found = table(link(tmp_path, "mlflow-mlruns"), "test_ACCURACY", "raw/mlruns/**/meta.yaml")
    assert (len(found), fmean(found.numbers.values())) == approx((8, 96.0526), abs=5e-5)
    assert "10 runs" in found.warnings["failed-runs"]
    assert "3 finished runs" in found.warnings["no-metric"]


def mlflow_study():
    files = mlflow_run("7", {"val/acc": [0.9]}, status=4, lr=1, seed=3)
    files |= mlflow_run("8", {"val/acc": [0.9]}, stage="deleted", lr=1, seed=4)
    for run, (rate, seed) in enumerate([(1, 1), (1, 2), (2, 1), (2, 2)]):
        files |= mlflow_run(run, {"val/acc": [0.1, (rate + seed) / 10]}, lr=rate, seed=seed)
    return files


def test_mlflow_parameters_as_keys(tmp_path):
    columns = {"system": "params.lr", "seed": "params.seed", "acc": "val/acc"}
    write(tmp_path, mlflow_study())
    found = table(tmp_path, "acc", "mlruns/1/*/meta.yaml", columns=columns, select="last")
    assert found.numbers == approx({"1": 25, "2": 35})
    assert "1 run that did not finish (failed)" in found.warnings["failed-runs"]


def test_init_groups_a_trackers_runs_by_their_settings(tmp_path):
    assert init(write(tmp_path, mlflow_study()), "mlruns") == 0
    assert Table(tmp_path).numbers == approx({"1": 25, "2": 35})


@pytest.mark.parametrize(
    ("header", "field"),
    [
        ("Start Time,Run ID,Name,Source Type,Status,acc", "acc"),
        ("experiment_id,run_id,tags.mlflow.runName,end_time,status,metrics.acc", "metrics.acc"),
    ],
)
def test_mlflow_exports(tmp_path, header, field):
    write(tmp_path, {"runs.csv": f"{header}\n0,1,a,x,FINISHED,0.5\n0,2,b,x,FAILED,0.9\n"})
    found = table(tmp_path, "acc", "runs.csv", columns={"acc": field})
    assert (found.numbers, "failed-runs" in found.warnings) == ({"a": 50}, True)


def test_trainer_results(tmp_path):
    files = "raw/output/*/{system}/seed_{seed}/all_results.json"
    found = table(link(tmp_path, "hf-trainer-seeds"), "eval_loss", files, LOWER)
    assert list(found.numbers.values()) == approx([1.053774, 1.176459], abs=5e-7)
    assert [e.se * e.n_seeds**0.5 for e in found.values()] == approx([0.005412, 0.019222], abs=5e-7)


@pytest.mark.parametrize(
    ("metric", "size"), [("eval_accuracy", 9815), ("eval_accuracy_mm", 9832), ("test_f1", None)]
)
def test_each_trainer_result_has_its_own_sets_size(tmp_path, metric, size):
    results = dict.fromkeys(["eval_accuracy", "eval_accuracy_mm", "test_f1"], 0.5)
    results |= {"eval_samples": 9815, "eval_samples_mm": 9832, "eval_samples_per_second": 70}
    write(tmp_path, {"m/all_results.json": json.dumps(results | {"train_samples": 392702})})
    assert table(tmp_path, metric, "{system}/all_results.json").sizes == {(1, size)}


@pytest.mark.parametrize(("select", "value"), [("last", 70), ({"best": "eval_f1"}, 60)])
def test_trainer_state(tmp_path, select, value):
    history = [
        {"epoch": 1.0, "step": 10, "loss": 0.9},
        {"epoch": 1.0, "step": 10, "eval_f1": 0.5, "eval_accuracy": 0.6},
        {"epoch": 2.0, "step": 20, "eval_f1": 0.4, "eval_accuracy": 0.7},
        {"epoch": 2.1, "step": 21, "train_loss": 0.3, "train_runtime": 5},
    ]
    write(
        tmp_path, {"m/trainer_state.json": json.dumps({"global_step": 21, "log_history": history})}
    )
    found = table(tmp_path, "eval_accuracy", "{system}/trainer_state.json", select=select)
    assert found.numbers == approx({"m": value})


def test_lightning(tmp_path):
    root, files = link(tmp_path, "lightning-csv"), "raw/lightning_logs/{system}/metrics.csv"
    found = table(root, "val_acc", files, select="last")
    assert list(found.numbers.values()) == approx([99.46, 99.79, 99.74, 99.59])
    found = table(root, "val_acc", files, select="last", where={"hparams.dropout": 0.5})
    assert list(found) == ["version_0"]


def test_a_cut_lightning_row_is_refused(tmp_path):
    write(tmp_path, {"version_0/metrics.csv": "step,acc,loss\n1,0.81,0.3\n2,0.8"})
    with pytest.raises(InputError, match="line 3: this row is cut short"):
        table(tmp_path, "acc", "{system}/metrics.csv", select="last")


def test_tensorboard(tmp_path):
    root, files = link(tmp_path, "tensorboard-events"), "raw/tensorboards/{system}/*"
    found = table(root, "acc", files, select={"step": 200}, columns={"acc": "val/acc"})
    assert list(found.numbers.values()) == approx([90.42, 90.02, 91.70, 91.60])


@pytest.mark.parametrize(
    ("tensor", "value"),
    [
        (TensorProto(dtype="DT_FLOAT", tensor_shape={}, tensor_content=b"\0\0\x40\x3f"), 0.75),
        (make_tensor_proto(np.float32(0.75)), 0.75),
        (make_tensor_proto(np.float64(0.1)), 0.1),
        (make_tensor_proto(np.int64(-3)), -3),
        (TensorProto(dtype="DT_HALF", half_val=[0x3A00]), 0.75),
    ],
)
def test_a_scalar_in_a_tensor(tmp_path, tensor, value):
    histogram = make_tensor_proto(np.zeros(2))
    write(tmp_path, {"m/events.out.tfevents.1": events([("x", 1, tensor), ("x", 2, histogram)])})
    assert table(tmp_path, "x", "{system}/events*", PLAIN, select="last").numbers == {"m": value}


def test_a_gzipped_event_file_is_read_in_silence(tmp_path, capfd):
    write(tmp_path, {"m/x.tfevents.gz": gzip.compress(events([("x", 2**40, 0.5)]))})
    assert table(tmp_path, "x", "{system}/x.*", PLAIN, select={"step": 2**40}).numbers == {"m": 0.5}
    assert capfd.readouterr() == ("", "")


def test_tensorboard_names_its_extra(tmp_path, monkeypatch):
    write(tmp_path, {"m/x.tfevents": events([("x", 1, 0.5)])})
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    with pytest.raises(InputError, match=r"truedigits\[tensorboard\]"):
        table(tmp_path, "x", "{system}/x.*", PLAIN)


def test_a_restarted_run_replaces_what_it_logged_before(tmp_path):
    first, second = [("acc", step, step / 8) for step in (1, 2, 3, 4)], [("acc", 3, 0.25)]
    write(tmp_path, {"m/x.tfevents.9": events(first), "m/x.tfevents.10": events(second)})
    found = table(tmp_path, "acc", "{system}/x.*", select="last")
    assert found.numbers == {"m": 25}
    assert "from step 3" in found.warnings["logged-again"]


def test_an_event_file_that_is_cut_anywhere_gives_its_whole_records(tmp_path):
    points = [("acc", 1, 0.5), ("acc", 2, 0.75)]
    start, data = len(events(points[:1])), events(points)
    request = Request(name="main", source=Source(files="x"), column_uses=())
    for end in range(start + 1, len(data)):
        for zeros in (b"", bytes(64), bytes(max(len(data) - end, 4))):
            write(tmp_path, {"x": data[:end] + zeros})
            warning, sheet = readers.read([RawFile("x")], request, tmp_path)
            assert "cut short after step 1" in warning.message
            assert sheet.column("acc").tolist() == [0.5]


def test_a_run_that_was_killed_before_it_wrote_is_named(tmp_path):
    write(tmp_path, {"m/1/x.tfevents": events([("acc", 1, 0.5)]), "m/2/x.tfevents": b""})
    found = table(tmp_path, "acc", "{system}/{seed}/x.*")
    assert (found.numbers, "m/2/x" in found.warnings["no-metric"]) == ({"m": 50}, True)


def test_mlflow_data_sets_without_names_differ_by_their_digest(tmp_path):
    lines = {"mlruns/1/a/metrics/acc": "1 0.5 0 dataset aa\n2 0.75 0 dataset bb\n3 0.25 0\n"}
    write(tmp_path, mlflow_run("a", {}) | lines)
    with pytest.raises(InputError, match="`acc@dataset-aa`, `acc@dataset-bb`, `acc@none`"):
        table(tmp_path, "acc", "mlruns/1/*/meta.yaml")
    found = table(tmp_path, "acc", "mlruns/1/*/meta.yaml", columns={"acc": "acc@dataset-aa"})
    assert found.numbers == {"n-a": 50}


# The average precisions in trec_eval's own test output.
QUERIES = [("map", 301, 0.0324), ("map", 302, 0.4175), ("map", 303, 0.0858)]
SUMMARY = [("runid", "all", "STANDARD"), ("num_q", "all", 3), ("map", "all", 0.1785)]


def test_trec_eval_counts_queries_and_not_their_summary(tmp_path):
    write(tmp_path, {"run.txt": trec(QUERIES + SUMMARY)})
    found = table(tmp_path, "map", "run.txt", PLAIN)
    assert (found.numbers, found.sizes) == (approx({"STANDARD": 0.5357 / 3}), {(1, 3)})


def test_trec_eval_after_the_lines_of_a_wrapper(tmp_path):
    write(tmp_path, {"run.txt": "Running command: x\nResults:\n" + trec(QUERIES + SUMMARY)})
    assert table(tmp_path, "map", "run.txt", PLAIN).sizes == {(1, 3)}


def test_trec_eval_without_queries_is_a_total(tmp_path):
    found = table(write(tmp_path, {"run": trec(SUMMARY)}), "map", "run", PLAIN, format="trec-eval")
    assert found.numbers == {"STANDARD": 0.1785}


def test_trec_eval_with_queries_left_out_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"over the 2 queries listed.*0\.1785"):
        table(write(tmp_path, {"run.txt": trec(QUERIES[:2] + SUMMARY)}), "map", "run.txt", PLAIN)


def test_mlflow_runs_that_log_one_key_for_different_data_sets(tmp_path):
    for name in ("train", "test"):
        meta = f"run_id: {name}\nstatus: 3\nlifecycle_stage: active\n"
        write(tmp_path, {f"{name}/meta.yaml": meta, f"{name}/metrics/acc": f"1 0.5 0 {name} d\n"})
    assert "`test`, `train`" in table(tmp_path, "acc", "*/meta.yaml").warnings["task-setup"]
