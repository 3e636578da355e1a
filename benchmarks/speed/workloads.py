"""The projects that the build benchmarks time. Each function writes one into a folder.

`python -m benchmarks.speed.workloads NAME FOLDER [SIZE]` writes one, for profiling.
"""

import itertools
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from benchmarks.release.install import ROOT

ACC = {"acc": {"type": "proportion", "percent": True, "sesoi": 3}}
LEADERBOARD = {"kind": "leaderboard", "source": "runs", "metrics": ["acc"]}
SWEEP_FILES = "outputs/method={method},size={size},task={task},lr={lr},wd={wd},seed={seed}"

Cells = dict[tuple[str, ...], float]
"""Each cell's value, under those of its system, size and task that it has."""


def configure(root: Path, source: dict[str, Any], tables: dict[str, Any], **more: Any) -> None:
    config = {"version": 1, "metrics": ACC, "sources": {"runs": source}, "tables": tables, **more}
    (root / "config").mkdir(exist_ok=True)
    (root / "config/config.yaml").write_text(yaml.safe_dump(config))
    shutil.copy(ROOT / "Snakefile", root)


def paper(root: Path, caption: str = "A caption.") -> None:
    """The five classifiers' 200 files, as four leaderboards and four comparisons."""
    if not root.exists():
        shutil.copytree(ROOT / "examples/classifiers/results/raw", root / "raw")
    tables: dict[str, dict[str, Any]] = {}
    for baseline in ("tree", "forest", "linear", "mlp"):
        tables[f"scores-{baseline}"] = {**LEADERBOARD, "baseline": baseline, "average": True}
        tables[f"versus-{baseline}"] = {**LEADERBOARD, "kind": "comparison", "baseline": baseline}
    tables["scores-tree"]["caption"] = caption
    files = "raw/{system}/{task}/seed{seed}.csv"
    configure(root, {"files": files, "columns": {"item": "id", "acc": "correct"}}, tables)


def item_scores(root: Path, seeds: int, items: int, suffix: str) -> Cells:
    """Ten systems, with a file for each seed. Returns each system's true mean, in points."""
    rng, means = np.random.default_rng(0), {}
    ids = pa.array([f"q{index}" for index in range(items)])
    for system in (f"s{index}" for index in range(10)):
        (root / "raw" / system).mkdir(parents=True)
        scores = (rng.random((seeds, items)) < 0.7).astype(np.int8)
        means[(system,)] = 100 * scores.mean()
        for seed, row in enumerate(scores):
            path = root / "raw" / system / f"{seed}.{suffix}"
            if suffix == "parquet":
                pq.write_table(pa.table({"item": ids, "acc": row}), path)
            else:
                path.write_text("item,acc\n" + "".join(f"q{i},{x}\n" for i, x in enumerate(row)))
    files = f"raw/{{system}}/{{seed}}.{suffix}"
    configure(root, {"files": files}, {"main": {**LEADERBOARD, "baseline": "s0"}})
    return means


def _seed_scores(root: Path, name: str, systems: int, tasks: int, seeds: int) -> Cells:
    """One file with a score for each system, task and seed. Returns the cells' means, in points."""
    rng = np.random.default_rng(list(name.encode()))
    skill = np.linspace(0, 0.2, systems)[:, None, None] + rng.uniform(0.4, 0.7, (1, tasks, 1))
    scores = skill + rng.normal(0, 0.02, (systems, tasks, 1))
    scores = (scores + rng.normal(0, 0.01, (systems, tasks, seeds))).round(4)
    levels = [f"s{i}" for i in range(systems)], [f"t{i}" for i in range(tasks)], range(seeds)
    index = pd.MultiIndex.from_product(levels, names=["system", "task", "seed"])
    (root / "raw").mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"acc": scores.ravel()}, index).to_csv(root / f"raw/{name}.csv")
    return dict(zip(itertools.product(*levels[:2]), 100 * scores.mean(axis=2).ravel(), strict=True))


def small_tables(root: Path, count: int = 30) -> Cells:
    """Tables of 4 systems × 3 tasks × 5 seeds, each from a source of its own."""
    names = ["main", *(f"more{index}" for index in range(1, count))]
    means = [_seed_scores(root, name, 4, 3, 5) for name in names]
    tables = {name: {**LEADERBOARD, "source": name, "baseline": "s0"} for name in names}
    configure(root, {}, tables, sources={name: {"files": f"raw/{name}.csv"} for name in names})
    return means[0]


def leaderboard(root: Path, systems: int = 300) -> Cells:
    """Systems on 60 tasks with three seeds each, and their average."""
    means = _seed_scores(root, "runs", systems, 60, 3)
    configure(root, {"files": "raw/runs.csv"}, {"main": {**LEADERBOARD, "average": True}})
    return means


def sweep(root: Path, runs: int = 10_000) -> Cells:
    """A JSON file for each run of five factors and five seeds. Returns the tuned cells' means."""
    sizes = 4 if runs >= 10_000 else 2
    levels = {
        "method": ["base", "adapter", "lora", "prefix", "ours"],
        "size": ["small", "medium", "large", "xl"][:sizes],
        "task": [f"t{index}" for index in range(max(2, runs // (250 * sizes)))],
        "lr": ["0.0001", "0.0003", "0.001", "0.003", "0.01"],
        "wd": ["0", "0.1"],
        "seed": range(5),
    }
    frame = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    rng, cell = np.random.default_rng(0), ["method", "size", "task"]
    setting = frame.groupby([*cell, "lr", "wd"]).ngroup()
    true = rng.uniform(0.6, 0.9, setting.max() + 1)[setting]
    for name in ("val_acc", "test_acc"):
        frame[name] = (true + rng.normal(0, 0.01, len(frame))).round(6)
    for run in frame.to_dict("records"):
        (folder := root / SWEEP_FILES.format(**run)).mkdir(parents=True)
        scores = {name: run[name] for name in ("val_acc", "test_acc")}
        (folder / "metrics.json").write_text(json.dumps(scores))
    table = {**LEADERBOARD, "metrics": ["test_acc"], "rows": ["size", "method"], "baseline": "base"}
    table["tune"] = {"over": ["lr", "wd"], "by": "val_acc"}
    metrics = {name: {"type": "proportion", "percent": True} for name in ("val_acc", "test_acc")}
    source = {"files": f"{SWEEP_FILES}/metrics.json"}
    configure(root, source, {"main": table}, version=2, metrics=metrics)
    tried = frame.groupby([*cell, "lr", "wd"])[["val_acc", "test_acc"]].mean()
    best = tried.test_acc[tried.groupby(cell).val_acc.idxmax()]
    return dict(100 * best.droplevel(["lr", "wd"]))


def auc(root: Path, items: int = 50_000) -> Cells:
    """Two classifiers' scores on the same items. Returns their AUCs, by the Mann–Whitney U."""
    rng, areas = np.random.default_rng(0), {}
    label, shared = rng.random(items) < 0.3, rng.standard_normal(items)
    (root / "raw").mkdir(parents=True)
    for system, signal in (("base", 1.5), ("ours", 1.6)):
        score = pd.Series(signal * label + shared + rng.standard_normal(items))
        frame = pd.DataFrame({"label": label.astype(int), "score": score})
        frame.to_csv(root / f"raw/{system}.csv", index_label="item")
        n = label.sum()
        areas[(system,)] = (score.rank()[label].sum() - n * (n + 1) / 2) / (n * (items - n))
    table = {**LEADERBOARD, "metrics": ["auc"], "baseline": "base", "method": "bootstrap"}
    metrics = {"auc": {"compute": "auc"}}
    configure(root, {"files": "raw/{system}.csv"}, {"main": table}, metrics=metrics)
    return areas


if __name__ == "__main__":
    name, folder, *size = sys.argv[1:]
    globals()[name](Path(folder), *map(int, size))
