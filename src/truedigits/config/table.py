"""The keys that every kind of table has, and those that several kinds share."""

from __future__ import annotations

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, field_validator

from truedigits.config.base import Names
from truedigits.config.presentation import TablePresentation
from truedigits.config.source import ColumnUse
from truedigits.config.study import Study
from truedigits.errors import suggestion
from truedigits.model.keys import SYSTEM, TASK

MethodName = Literal[
    "bootstrap",
    "bca",
    "clopper-pearson",
    "exact-mcnemar",
    "wilcoxon",
    "mann-whitney",
    "permutation",
]

_SPELLINGS = {"percentile": "bootstrap", "mcnemar-exact": "exact-mcnemar"}


def _known(value: object) -> object:
    if not isinstance(value, str):
        return value
    name = value.casefold().replace("_", "-").replace(" ", "-")
    name = _SPELLINGS.get(name, name)
    if name not in get_args(MethodName):
        raise ValueError(f"`{value}` is not a method. {suggestion(name, get_args(MethodName))}")
    return name


KnownMethod = Annotated[MethodName, BeforeValidator(_known)]
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""Lets a single choice stand for a list of one."""


class TableSpec(TablePresentation):
    """Each kind's `spec.Spec` extends this."""

    kind: str
    source: Names
    metrics: Names = ()
    systems: Names | None = None
    tasks: Names | None = None
    baseline: str | None = None

    @property
    def compared(self) -> tuple[str, ...]:
        """The factors whose levels compete, within each combination of the others."""
        return (SYSTEM,)

    def listed(self, factor: str) -> tuple[str, ...] | None:
        """The levels that the table shows, in order. None stands for all."""
        return {SYSTEM: self.systems, TASK: self.tasks}.get(factor)

    def metrics_of(self, task: str | None, study: Study) -> tuple[str, ...]:
        """A task's own metric takes the place of the table's first."""
        own = study.task(task).metric
        return tuple(dict.fromkeys((own, *self.metrics[1:]))) if own else self.metrics

    def metrics_in_use(self, study: Study) -> tuple[str, ...]:
        """The table's metrics, and its tasks' own."""
        tasks = study.tasks if self.tasks is None else self.tasks
        own = (study.task(task).metric for task in tasks)
        return tuple(dict.fromkeys((*self.metrics, *filter(None, own))))

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        """The columns to read for this table. A kind that names other fields adds them."""
        special = tuple(
            name
            for name, task in study.tasks.items()
            if task.metric and (self.tasks is None or name in self.tasks)
        )
        usual = self.tasks and tuple(task for task in self.tasks if task not in special)
        uses = [(metric, usual) for metric in self.metrics if usual != ()]
        uses += [(metric, (task,)) for task in special for metric in self.metrics_of(task, study)]
        return tuple(
            ColumnUse(name=name, role=role, tasks=tasks, skip=special if tasks is None else ())
            for metric, tasks in uses
            for name, role in study.metric(metric).columns(metric)
        )


def exactly_one(otherwise: str) -> AfterValidator:
    """Refuses any other number of names, with this message."""

    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        if len(names) != 1:
            raise ValueError(otherwise)
        return names

    return AfterValidator(check)


class ScoresSpec(TableSpec):
    """The keys of the tables that estimate each system's score on each task."""

    metrics: Names
    average: bool = False
    """Add the task `average`."""
    same_runs: bool | None = None
    """Whether a seed is one checkpoint, scored on every task."""
    same_items: bool = False
    """Whether an item id is one test case on every task, as in a translated benchmark."""
    pairs: Literal["all"] | None = None
    """Compare every pair of systems, not each with the baseline."""
    method: KnownMethod | None = None

    @field_validator("metrics")
    @classmethod
    def _some(cls, metrics: tuple[str, ...]) -> tuple[str, ...]:
        if not metrics:
            raise ValueError("name at least one metric")
        return metrics
