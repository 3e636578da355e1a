"""Every recipe in docs/inputs.md, on files in which `bert` scores 75%."""

import gzip
import io
import json
import re
from textwrap import indent

import numpy as np
import pytest

from tests.leaderboards import Table
from tests.readers import logs
from tests.support import ROOT, write

PAGE = (ROOT / "docs/inputs.md").read_text(encoding="utf-8")
FRAME, *BLOCKS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
RECIPES = dict(zip(re.findall(r"^### (.*)", PAGE, re.MULTILINE), BLOCKS, strict=True))

SEEDS = {1: 0.625, 2: 0.875}
ANSWERS = [1, 1, 0, 1]


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet():
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.table({"system": ["bert"] * 4, "item": list("abcd"), "acc": ANSWERS})
    return {"results.parquet": saved(lambda buffer: pq.write_table(table, buffer))}


def workbook():
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["model", *SEEDS])
    book.active.append(["bert", *SEEDS.values()])
    return {"results.xlsx": saved(book.save)}


def lm_eval():
    scores = {"exact_match,strict-match": 0.0, "exact_match,flexible-extract": 0.75}
    samples = logs.lm_samples([0] * 4, "exact_match", "strict-match")
    samples += logs.lm_samples(ANSWERS, "exact_match", "flexible-extract")
    return {
        f"out/x/results_{logs.STAMP}.json": logs.lm_results(
            {"gsm8k": scores}, {"gsm8k": 4}, "bert"
        ),
        f"out/x/samples_gsm8k_{logs.STAMP}.jsonl": samples,
    }


def inspect():
    runs = {True: [["C"], ["C"], [OSError()], ["C"]], False: [["I"]] * 4}
    each = {cot: logs.inspect_log(runs[cot], "bert", task_args={"cot": cot}) for cot in runs}
    return {f"logs/{cot}.eval": logs.inspect_archive(log) for cot, log in each.items()}


def per_seed(files):
    return lambda: {k: v for seed in SEEDS.items() for k, v in files(*seed).items()}


def rows(name, header, row):
    return lambda: {name: "\n".join([header, *(row(*seed) for seed in SEEDS.items())])}


def history(value):
    steps = [{"step": 1, "eval_accuracy": 0.1}, {"step": 2, "eval_accuracy": value}]
    return json.dumps({"global_step": 2, "log_history": steps})


FILES = {
    "CSV and TSV": rows("results.csv", "model,run,accuracy", lambda k, v: f"bert,{k},{100 * v}"),
    "JSON": per_seed(
        lambda k, v: {f"runs/bert/seed{k}.json": json.dumps({"test": {"accuracy": v}})}
    ),
    "JSON Lines and gzip": lambda: {
        "answers/bert.jsonl.gz": gzip.compress(
            logs.jsonl({"id": i, "correct": bool(x)} for i, x in enumerate(ANSWERS)).encode()
        )
    },
    "Parquet": parquet,
    "Excel": workbook,
    "YAML": lambda: {"results.yaml": f"bert: {list(SEEDS.values())}\n"},
    "NumPy": lambda: {"correct/bert.npy": saved(lambda buffer: np.save(buffer, ANSWERS))},
    "lm-evaluation-harness": lm_eval,
    "Inspect AI": inspect,
    "Weights & Biases runs": rows(
        "wandb_export.csv",
        "Name,State,model,seed,test/acc",
        lambda k, v: f"r{k},finished,bert,{k},{v}",
    ),
    "Weights & Biases chart": lambda: {
        "wandb_export.csv": "Step,bert - val/acc,bert - val/acc__MIN,bert - val/acc__MAX\n"
        "1,0.5,0.5,0.5\n2,0.75,0.75,0.75\n"
    },
    "MLflow file store": per_seed(
        lambda k, v: logs.mlflow_run(k, {"test_acc": [0.1, v]}, model="bert", seed=k)
    ),
    "MLflow CSV": rows(
        "runs.csv",
        "run_id,experiment_id,status,metrics.test_acc,params.model,params.seed",
        lambda k, v: f"r{k},1,FINISHED,{v},bert,{k}",
    ),
    "Hugging Face Trainer results": per_seed(
        lambda k, v: {
            f"output/bert/seed_{k}/all_results.json": f'{{"eval_accuracy": {v}, "eval_samples": 8}}'
        }
    ),
    "Hugging Face Trainer state": per_seed(
        lambda k, v: {f"output/bert/seed_{k}/trainer_state.json": history(v)}
    ),
    "Lightning": per_seed(
        lambda k, v: {
            f"logs/bert/version_{k}/metrics.csv": f"step,val_acc,test_acc\n1,1,\n1,,{v}\n2,0,0\n",
            f"logs/bert/version_{k}/hparams.yaml": f"seed: {k}\nact: !!python/name:torch.relu ''\n",
        }
    ),
    "TensorBoard": per_seed(
        lambda k, v: {
            f"runs/bert/{k}/events.out.tfevents.1": logs.events(
                [("val/acc", 100, v), ("val/acc", 101, 0.1)]
            )
        }
    ),
    "trec_eval": lambda: {
        "eval/bert.txt": logs.trec(
            [*(("success_1", i, x) for i, x in enumerate(ANSWERS)), ("success_1", "all", 0.75)]
        )
    },
}


@pytest.mark.parametrize("name", RECIPES)
def test_recipe(tmp_path, name):
    config = FRAME.replace(" RECIPE\n", "\n" + indent(RECIPES[name], "    "))
    write(tmp_path, FILES[name]() | {"config/config.yaml": config})
    assert Table(tmp_path).numbers == pytest.approx({"bert": 75})
