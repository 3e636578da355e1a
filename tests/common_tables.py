"""The entries of docs/gallery.md, and made-up results for each.

A table's name in its config names its picture, and the function here that makes its results. That
function also returns the numbers that the table should print, worked out with pandas alone.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from tests.gallery import grid_of
from tests.support import ROOT, write
from truedigits.pipeline.direct import read_sources, run_tables
from truedigits.pipeline.project import load_project

PAGE = ROOT / "docs/gallery.md"


@dataclass(frozen=True)
class Entry:
    text: str
    config: str
    shown_file: str
    shown_lines: str


def entries():
    """Each section that has a config, by the name of its table."""
    found = {}
    for section in PAGE.read_text(encoding="utf-8").split("\n## "):
        if config := re.search(r"```yaml\n(.*?)```", section, re.DOTALL):
            shown = re.search(r"`(results/\S+)`.*?```(?:csv|json)\n(.*?)```", section, re.DOTALL)
            (name,) = yaml.safe_load(config[1])["tables"]
            found[name] = Entry(section, config[1], *shown.groups())
    return found


def build(name, root):
    """The entry's Outcome, and the numbers that its table should print, row by row."""
    config = entries()[name].config
    # RandomState's stream is frozen, so a new numpy cannot change a picture.
    frame, expected = RESULTS[name](np.random.RandomState(1))
    (source,) = yaml.safe_load(config)["sources"].values()
    write(root, {"config/config.yaml": config, **_files(frame, source["files"])})
    project = load_project(root)
    (outcome,) = run_tables(project, read_sources(project))
    return outcome, [[number for number in row if pd.notna(number)] for row in expected.to_numpy()]


def pictured(name, outcome):
    """The LaTeX that the entry's picture is made from."""
    files = outcome.presented.files
    return files[f"{name}.tex"] + files.get(f"{name}.tuned.tex", "")


def _files(frame, pattern):
    """The frame's rows, spread over the files of a source's pattern."""
    keys = re.findall(r"{(\w+)}", pattern)
    paths = [pattern.format(**row) for row in frame[keys].to_dict("records")] if keys else pattern
    parts = frame.drop(columns=keys).groupby(pd.Series(paths, index=frame.index))
    if pattern.endswith(".csv"):
        return {path: part.to_csv(index=False, lineterminator="\n") for path, part in parts}
    return {path: part.to_json(orient="records", lines=True) for path, part in parts}


def _noisy(rng, means, sd, decimals=4):
    return (means + rng.normal(0, sd, len(means))).round(decimals)


def _means(frame, values, rows, columns=None):
    return frame.pivot_table(values, rows, columns, sort=False)


def _with_average(means):
    return means.assign(average=means.mean(axis=1))


def _main(rng):
    skill = {"ERM": 0, "Mixup": 0.006, "CORAL": 0.02, "Ours": 0.035}
    ease = {"Art": 0.83, "Cartoon": 0.78, "Photo": 0.92, "Sketch": 0.74}
    runs = grid_of(method=[*skill], dataset=[*ease], seed=range(5))
    runs["acc"] = _noisy(rng, runs.method.map(skill) + runs.dataset.map(ease), 0.007)
    return runs, _with_average(100 * _means(runs, "acc", "method", "dataset"))


def _errors(rng):
    excess = {"Linear": 0.06, "LSTM": 0.11, "Transformer": 0.025, "Ours": 0}
    floor = {"Traffic": 0.41, "Weather": 0.23}
    runs = grid_of(system=[*excess], task=[*floor], seed=range(5))
    runs["mse"] = _noisy(rng, runs.system.map(excess) + runs.task.map(floor), 0.005)
    runs["mae"] = _noisy(rng, 0.15 + 0.4 * runs.mse, 0.004)
    columns = [(metric, task) for task in floor for metric in ("mse", "mae")]
    return runs, _means(runs, ["mse", "mae"], "system", "task")[columns]


def _sizes(rng):
    skill, ease = {"lora": 0, "full": 0.02, "ours": 0.04}, {"RTE": 0.78, "BoolQ": 0.81, "WiC": 0.66}
    runs = grid_of(size=["7B", "13B"], method=[*skill], task=[*ease], seed=range(5))
    mean = runs.method.map(skill) + runs.task.map(ease) + 0.04 * (runs["size"] == "13B")
    runs["acc"] = _noisy(rng, mean, 0.007)
    means = 100 * _means(runs, "acc", ["size", "method"], "task")
    gains = means - means.xs("lora", level="method").reindex(means.index, level="size")
    both = pd.concat([means, gains.drop("lora", level="method")], axis=1)
    return runs, both[[*ease]]


def _versus(rng):
    ease = {"News": 0.88, "Reviews": 0.81, "Tweets": 0.66, "Patents": 0.73}
    gain = {"News": 0.018, "Reviews": 0.03, "Tweets": 0.045, "Patents": 0.002}
    runs = grid_of(system=["Baseline", "Ours"], task=[*ease], seed=range(10))
    mean = runs.task.map(ease) + runs.task.map(gain) * (runs.system == "Ours")
    runs["f1"] = _noisy(rng, mean, 0.009)
    means = 100 * _means(runs, "f1", "task", "system")
    return runs, means[["Ours", "Baseline"]].assign(gain=means.Ours - means.Baseline)


def _ablation(rng):
    parts = {"aug": 0.021, "ema": 0.008, "distill": 0.015}
    runs = grid_of(**dict.fromkeys(parts, (0, 1)), seed=range(5)).query("aug >= ema >= distill")
    runs = runs.assign(top1=_noisy(rng, 0.761 + runs[[*parts]] @ pd.Series(parts), 0.002))
    means = 100 * _means(runs, "top1", [*parts])
    return runs, means.assign(gain=(means.top1 - means.top1.iloc[0]).iloc[1:])


def _optimizers(rng):
    best_rate = {"SGD": 0.1, "Adam": 0.001, "Ours": 0.01}
    skill = {"SGD": 0.008, "Adam": 0, "Ours": 0.024}
    ease = {"CIFAR-10": 0.92, "CIFAR-100": 0.73, "SVHN": 0.95}
    runs = grid_of(optimizer=[*skill], task=[*ease], lr=[0.001, 0.01, 0.1], seed=range(5))
    miss = np.log10(runs.lr / runs.optimizer.map(best_rate)).abs()
    mean = runs.optimizer.map(skill) + runs.task.map(ease) - 0.02 * miss
    runs["val_acc"], runs["test_acc"] = _noisy(rng, mean, 0.003), _noisy(rng, mean, 0.003)
    validation = runs.groupby(["optimizer", "task", "lr"]).val_acc.transform("mean")
    chosen = runs[validation == validation.groupby([runs.optimizer, runs.task]).transform("max")]
    return runs, 100 * _means(chosen, "test_acc", "optimizer", "task")


def _benchmarks(rng):
    skill = {"base-7b": 0, "chat-7b": 0.45, "ours-7b": 0.75}
    parts = []
    for task, n, ease in [
        ("arc", 1172, 0.3),
        ("obqa", 500, 0),
        ("gsm8k", 1319, -1),
        ("svamp", 1000, 0.5),
    ]:
        part = grid_of(system=[*skill], task=[task], id=range(n))
        chance = expit(part.system.map(skill) + rng.normal(ease, 2, n)[part.id])
        parts.append(part.assign(correct=rng.rand(len(part)) < chance))
    answers = pd.concat(parts, ignore_index=True)
    return answers, _with_average(100 * _means(answers, "correct", "system", "task"))


def _cited(rng):
    ease = {"Birds": 0.866, "Cars": 0.919, "Pets": 0.925}
    runs = grid_of(system=["rerun", "ours"], task=[*ease], seed=range(5))
    runs["acc"] = _noisy(rng, runs.task.map(ease) + 0.016 * (runs.system == "ours"), 0.004)
    published = pd.DataFrame([[84.1, 90.3, 91.0], [86.9, 91.8, None]], columns=[*ease])
    return runs, pd.concat([published, 100 * _means(runs, "acc", "system", "task")])


def _cost(rng):
    models = {"Teacher": (340, 0.884, 48), "Pruned": (170, 0.861, 31)}
    models |= {"Distilled": (66, 0.852, 14), "Ours": (52, 0.881, 11)}
    facts = pd.DataFrame(models.values(), index=[*models], columns=["params", "acc", "latency"])
    runs = grid_of(system=[*models], seed=range(5)).join(facts, on="system")
    runs["acc"], runs["latency"] = _noisy(rng, runs.acc, 0.004), _noisy(rng, runs.latency, 0.2, 2)
    means = _means(runs, [*facts], "system")[[*facts]]
    speed_up = (means.latency["Teacher"] / means.latency).drop("Teacher")
    return runs, means.assign(acc=100 * means.acc, speed_up=speed_up)


def _folds(rng):
    skill = {"Linear": 0, "Forest": 0.03, "Boosting": 0.045, "Ours": 0.05}
    ease = {"Churn": 0.81, "Credit": 0.73, "Fraud": 0.9, "Income": 0.86, "Sepsis": 0.77}
    runs = grid_of(model=[*skill], dataset=[*ease], fold=range(10))
    luck = np.tile(rng.normal(0, 0.012, len(ease) * 10), len(skill))
    runs["auc"] = _noisy(rng, runs.model.map(skill) + runs.dataset.map(ease) + luck, 0.007)
    return runs, _means(runs, "auc", "dataset", "model")


def _data(rng):
    sets = {
        "News": (12000, 1900, 4, 43),
        "Reviews": (8544, 2210, 5, 118),
        "Tweets": (3257, 784, 3, 16),
    }
    examples = pd.concat(
        pd.DataFrame(
            {"dataset": name, "split": split, "label": rng.randint(classes, size=n)}
        ).assign(words=rng.poisson(words, n))
        for name, (train, test, classes, words) in sets.items()
        for split, n in (("train", train), ("test", test))
    ).reset_index(drop=True)
    cells = examples.groupby(["dataset", "split"], sort=False)
    return examples, cells.agg({"split": "size", "label": "nunique", "words": "mean"})


def _learning(rng):
    pace = {"PPO": 70_000, "SAC": 40_000, "Ours": 22_000}
    logs = grid_of(system=[*pace], seed=range(8), step=range(5000, 100_001, 5000))
    luck = rng.normal(1, 0.04, len(pace) * 8).repeat(20)
    mean = 900 * luck * (1 - np.exp(-logs.step / logs.system.map(pace)))
    logs["return"] = _noisy(rng, mean, 20, 1)
    return logs, _means(logs, "return", "system", "step")[[20_000, 50_000, 100_000]]


_MAKERS = (
    *(_main, _errors, _sizes, _versus, _ablation, _optimizers),
    *(_benchmarks, _cited, _cost, _folds, _data, _learning),
)
RESULTS = {make.__name__.lstrip("_"): make for make in _MAKERS}
