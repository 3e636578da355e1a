"""The sources of variance: what an interval can treat as drawn at random."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Dimension = Literal["runs", "items", "splits", "tasks"]


@dataclass(frozen=True)
class VarianceSource:
    """One thing that would come out differently if the experiment were repeated."""

    key: str
    """The column of Scores that names each one, and the word for one of them."""
    plural: str
    """The word for several, by which `Estimate.varies` lists it."""
    axis: Dimension
    """A cell's scores are a grid of runs × items, and a table's cells span tasks.

    A split of the data is a new run and new items at once.
    """
    origin: str | None = None
    """What the methods text says the uncertainty comes from, if not `the sampling of` them."""

    def count(self, n: int) -> str:
        """`1 seed`, `1,200 seeds`."""
        return f"{n:,} {self.key if n == 1 else self.plural}"


SEEDS = VarianceSource("seed", "seeds", "runs", "random seeds")
TEMPLATES = VarianceSource("template", "templates", "runs", "the wording of prompts")
RUNS = VarianceSource("run", "runs", "runs")
"""The word for runs that differ in several ways."""
FOLDS = VarianceSource("fold", "folds", "splits", "the data's splits")
SPLITS = VarianceSource("split", "splits", "splits", "the data's splits")
"""Of repeated cross-validation, or drawn at random."""
ITEMS = VarianceSource("item", "items", "items")
CLUSTERS = VarianceSource("cluster", "clusters", "items")
TASKS = VarianceSource("task", "tasks", "tasks")

SOURCES = {
    source.key: source for source in (SEEDS, TEMPLATES, RUNS, FOLDS, SPLITS, ITEMS, CLUSTERS, TASKS)
}
_AXES = {source.plural: source.axis for source in SOURCES.values()}

Replicate = Literal["seed", "fold", "template"]
"""The keys that tell a cell's runs apart."""

Assumption = Literal[
    "corrected-t",
    "crossed-runs",
    "borrowed-run",
    "borrowed-variance",
    "deterministic",
    "converged-runs",
    "selected",
    "withheld",
]
"""What a result rests on beyond its method, which the note must state."""


def sources_in(
    varies: tuple[str, ...], axis: Dimension | None = None
) -> tuple[VarianceSource, ...]:
    """The sources that an Estimate's `varies` lists: all, or those along one axis."""
    listed = (source for source in SOURCES.values() if source.plural in varies)
    return tuple(source for source in listed if axis in (None, source.axis))


def axes(varies: tuple[str, ...]) -> tuple[Dimension | None, ...]:
    """The axes along which these vary, such as `("runs",)`. None stands for any other word."""
    return tuple(dict.fromkeys(map(_AXES.get, varies)))
