"""Made-up results for every kind of table, with the configs that docs/tables.md shows."""

import re

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from tests.projects import outcomes
from tests.support import ROOT, write
from truedigits import kinds

DOCS = ROOT / "docs" / "tables.md"


def documented():
    """The declarations that the page ends with, and the table of each kind."""
    blocks = re.findall(r"```yaml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    *rest, declared = map(yaml.safe_load, blocks)
    tables = {}
    for block in rest:
        for table in block.get("tables", {}).values():
            tables.setdefault(table["kind"], table)
    return declared, tables


def run(kind, frame, root, **declared):
    """The documented table of this kind, on a frame that is saved and read like any result."""
    usual, tables = documented()
    source = tables[kind]["source"]
    file = root / usual["sources"][source]["files"]
    file.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(file, index=False)
    (outcome,) = outcomes(root, **usual | declared, tables={kind: tables[kind]})
    return outcome


def shown_in_factors():
    """The configs of docs/factors.md, as text."""
    page = (ROOT / "docs/factors.md").read_text(encoding="utf-8")
    return re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)


def sweep(root):
    """The tables of that page's first config, on a made-up sweep."""
    rng, skill = np.random.RandomState(1), {"full": 0.03, "lora": 0.0, "ours": 0.04}
    keys = {"size": ["7b", "13b"], "task": ["RTE", "BoolQ"], "lr": ["1e-4", "3e-4"]}
    for run in grid_of(method=[*skill], **keys, seed=range(5)).itertuples():
        mean = 0.73 + skill[run.method] + 0.08 * (run.size == "13b") + 0.03 * (run.task == "BoolQ")
        val, test = mean + 0.01 * (run.lr == "3e-4") + rng.normal(0, 0.007, 2)
        name = f"method={run.method},size={run.size},data={run.task},lr={run.lr},seed={run.seed}"
        write(root, {f"outputs/{name}/metrics.json": f'{{"val_acc": {val}, "test_acc": {test}}}'})
    return outcomes(root, **yaml.safe_load(shown_in_factors()[0]))


def drawn(outcome):
    view = outcome.view
    if not kinds.has_part(view.spec.kind, "figures"):
        return {}
    draw = kinds.part(view.spec.kind, "figures").figures
    return draw(outcome.findings, view.results, view.spec, view.study)


def frame_for(kind):
    # RandomState's stream is frozen, so a new numpy cannot change a snapshot.
    return _SOURCES[documented()[1][kind]["source"]](np.random.RandomState(1))


def grid_of(**keys):
    return pd.MultiIndex.from_product([*keys.values()], names=[*keys]).to_frame(index=False)


def _runs(rng):
    skill = {"base": 1.0, "tuned": 1.15, "ours": 1.6}
    frame = grid_of(system=[*skill], task=["mnli", "qnli"], seed=range(5), item=range(300))
    ease = rng.normal([[0], [0.8]], 1.5, (2, 300))[:, None] + rng.normal(0, 0.08, (3, 2, 5, 1))
    chance = expit(frame.system.map(skill) + ease.ravel())
    return frame.assign(acc=1 * (rng.rand(len(frame)) < chance))


def _suite(rng):
    skill = {"random": 0.3, "base": 0.5, "tuned": 0.45, "ours": 0.68}
    frame = grid_of(system=[*skill], task=[f"game{i}" for i in range(1, 13)], seed=range(5))
    luck = rng.normal(0, 0.12, (12, 1)) + rng.normal(0, 0.08, (4, 12, 1))
    luck = luck + rng.normal(0, 0.05, (4, 12, 5))
    return frame.assign(reward=(frame.system.map(skill) + luck.ravel()).round(3))


def _panel(rng):
    frame = grid_of(system=[f"model{i}" for i in range(30)], item=[f"q{i}" for i in range(40)])
    slope = np.where(np.arange(40) % 19 == 7, -1.5, 1.5)
    chance = expit(rng.normal(0, 1, (30, 1)) * slope + rng.normal(0.5, 0.8, 40))
    return frame.assign(acc=1 * (rng.rand(len(frame)) < chance.ravel()))


def _sweep(rng):
    dropout = rng.uniform(0, 0.5, 40).round(2)
    reward = (0.7 - 0.3 * dropout + rng.normal(0, 0.05, 40)).round(3)
    return pd.DataFrame({"system": "ours", "seed": range(40), "dropout": dropout, "reward": reward})


def _users(rng):
    rate = {"control": 0.2, "banner": 0.23, "discount": 0.27}
    frame = grid_of(system=[*rate], item=range(3000))
    frame["item"] = frame.index
    return frame.assign(bought=1 * (rng.rand(len(frame)) < frame.system.map(rate)))


def _loans(rng):
    group = np.repeat(["north", "south", "east", "islands"], [3000, 3000, 1200, 40])
    risk = rng.normal(0, 1.5, len(group))
    score = expit(risk + 0.7 * (group == "east") + 0.7 * (group == "islands")).round(3)
    label = 1 * (rng.rand(len(group)) < expit(risk))
    columns = {"item": range(len(group)), "group": group, "label": label, "score": score}
    return pd.DataFrame({"system": "ours", **columns})


def _texts(rng):
    sizes = {("mnli", "train"): 12000, ("mnli", "test"): 980, ("qnli", "train"): 4100}
    sizes["qnli", "test"] = 546
    frame = pd.DataFrame([cell for cell, n in sizes.items() for _ in range(n)])
    frame.columns = ["task", "split"]
    is_mnli = frame.task == "mnli"
    label = rng.randint(0, 6, len(frame)) % np.where(is_mnli, 3, 2)
    return frame.assign(label=label, words=rng.poisson(np.where(is_mnli, 30, 37)))


def _steps(rng):
    pace = {"base": 5000, "ours": 2500}
    frame = grid_of(
        system=[*pace], task=["mnli", "qnli"], seed=range(5), step=range(500, 10001, 500)
    )
    luck = rng.normal(0, 0.03, (2, 2, 5, 1)) + rng.normal(0, 0.015, (2, 2, 5, 20))
    reward = 0.9 - 0.8 * np.exp(-frame.step / frame.system.map(pace)) + luck.ravel()
    return frame.assign(reward=reward.round(3))


def _votes(rng):
    skill = pd.Series({"random": -0.9, "base": 0.0, "tuned": 0.45, "ours": 0.6})
    frame = grid_of(item=range(150), system=skill.index, opponent=skill.index)
    frame = frame[(frame.system != frame.opponent) & (rng.rand(len(frame)) < 0.5)]
    luck = pd.DataFrame(rng.normal(0, 0.6, (150, 4)), columns=skill.index).add(skill).stack()
    first, second = (luck.loc[[*zip(frame["item"], frame[side], strict=True)]] for side in _SIDES)
    won = rng.rand(len(frame)) < expit(first.to_numpy() - second.to_numpy())
    return frame.assign(win=np.where(rng.rand(len(frame)) < 0.15, 0.5, won))


_SIDES = ("system", "opponent")
_MAKERS = (_runs, _suite, _panel, _sweep, _users, _loans, _texts, _steps, _votes)
_SOURCES = {make.__name__.lstrip("_"): make for make in _MAKERS}
