"""The kinds of table. Each is a folder, loaded on demand, with these modules:

spec      `Spec`, its config keys. Imports only `config`, `model` and `errors`.
analyze   `analyze(scores, spec, study) -> Findings`.
layout    `layout(view) -> Table` and `sentences(view) -> Iterable[Sentence]`, and `METHODS`
          if it has methods that `prose.methods` lacks. Uses neither numpy nor pandas.
figures   optional: `figures(findings, rounded, spec, study) -> dict[str, Figure]`.
"""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

KINDS = (
    "leaderboard",
    "comparison",
    "aggregate",
    "ranks",
    "anova",
    "reliability",
    "association",
    "ab",
    "fairness",
    "power",
    "counts",
    "curve",
    "arena",
)

_WITH_USUAL_FIGURES = ("leaderboard", "comparison", "ab")
"""These take `layout.plots` as their `figures`."""

Part = Literal["spec", "analyze", "layout", "figures"]


def part(kind: str, name: Part) -> ModuleType:
    usual = _is_usual(kind, name)
    return import_module("truedigits.layout.plots" if usual else f"{__name__}.{kind}.{name}")


def has_part(kind: str, name: Part) -> bool:
    return _is_usual(kind, name) or (Path(__file__).parent / kind / f"{name}.py").is_file()


def _is_usual(kind: str, name: Part) -> bool:
    return name == "figures" and kind in _WITH_USUAL_FIGURES
