"""The keys that every kind of table has, and those that several kinds share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    WithJsonSchema,
    model_validator,
)

from truedigits.config.base import Names, Presentation, Section
from truedigits.config.presentation import (
    Intervals,
    OneRun,
    SeedVariance,
    Selected,
    TablePresentation,
    Ties,
)
from truedigits.config.source import SIZE, STEP, ColumnUse, Roles, Source
from truedigits.config.study import Study
from truedigits.errors import listing, suggestion
from truedigits.model.estimate import Style
from truedigits.model.keys import AVERAGE, METRIC, NO_LEVELS, SYSTEM, TASK, Key, Levels
from truedigits.model.levels import NO_LEVEL, as_switch, same_level
from truedigits.model.variance import Replicate

MethodName = Literal[
    "bootstrap",
    "bca",
    "clopper-pearson",
    "exact-mcnemar",
    "wilcoxon",
    "mann-whitney",
    "permutation",
]

DeltaForm = Literal["difference", "percent", "ratio"]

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


def _some(metrics: tuple[str, ...]) -> tuple[str, ...]:
    if not metrics:
        raise ValueError("name at least one metric")
    return metrics


SomeMetrics = Annotated[Names, AfterValidator(_some)]

_NO_FACTORS = (*Roles.model_construct(factors=()).keys, SIZE, "file", "line")


def _distinct_factors(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name in _NO_FACTORS:
            raise ValueError(
                f"`{name}` cannot be a factor. If your field of that name is one, give it another "
                f"under the source's `columns`, as in `{{my_{name}: {name}}}`"
            )
        if names.count(name) > 1:
            raise ValueError(f"it lists `{name}` twice")
    return names


Factors = Annotated[Names, AfterValidator(_distinct_factors)]


_OPTIONS = (
    *("ties", "one_run", "seed_variance", "intervals", "selected"),
    *("style", "bold", "underline", "skewed", "rounding", "notes", "sentences"),
)
_LEVEL_OR_LEVELS = WithJsonSchema({"anyOf": [{"type": "string"}, {"type": ["object", "null"]}]})


class Tune(Section):
    """Chooses, for each cell, the hyperparameters with the best mean of a validation metric. The
    table then reports only those runs."""

    over: Factors = Field(min_length=1)
    """The hyperparameters to choose among. `step` can be one, and then takes the place of the
    source's `select`."""
    by: str
    """The metric to choose by. It is read like any other, after `select`. Of equally good
    candidates, the first by name wins."""
    shared: Factors = ()
    """Factors for all of whose levels one choice is made, such as `[task]`. The choice goes by the
    mean over them."""
    per: Factors = ()
    """Factors under `average_over` that get a choice for each level. Otherwise the cell has one
    choice."""
    per_seed: bool = False
    """Makes a choice for each seed."""


class TableSpec(TablePresentation):
    """What a table shows, and how it is analysed. Every kind takes these keys, unless its own
    section says otherwise."""

    kind: str
    """The kind of table, such as `leaderboard`. Each kind adds keys of its own."""
    source: Names
    """The source to read, or several."""
    metrics: Names = ()
    """The metrics to show, in this order."""
    systems: Names | None = None
    """The systems to show, in this order; by default, all. Under `compare` they are the levels of
    the compared factor, and a combination of several factors is named by its levels joined with
    `+`."""
    tasks: Names | None = None
    """The tasks to show, in this order. By default, all."""
    compare: Factors = ()
    """The factor, or the factors, whose levels compete for bold and are compared with the baseline.
    By default it is `system`. In a table whose `rows` and `columns` lack `system`, it is the last
    factor of `rows`, or else of `columns`, other than `task` and `metric`."""
    baseline: Annotated[str | None, _LEVEL_OR_LEVELS] = None
    """The system that the others are compared with. Where several factors are compared, give a
    level of each, as in `{aug: 0, ema: 0}`."""
    where: dict[str, Names] = {}
    """Keeps only the rows whose field has this value, or one of these values, as in
    `{size: [7b, 13b]}`. It works like a source's `where`, and can only narrow that."""
    tune: Tune | None = None
    """Chooses hyperparameters by a validation metric, as in `{over: [lr], by: val_acc}`."""
    ties: Ties | None = None
    """Which systems count as tied with the best, as under the standard's `ties`, which is the
    default."""
    one_run: OneRun | None = None
    """How a system with one run is compared, as under the standard's `one_run`, which is the
    default."""
    seed_variance: SeedVariance | None = None
    """Whether other systems help to estimate a system's variance over seeds, as under the
    standard's `seed_variance`, which is the default."""
    intervals: Intervals | None = None
    """Whether the intervals of differences are adjusted like the p values, as under the standard's
    `intervals`, which is the default."""
    selected: Selected | None = None
    """What happens to a score that chose its own winner, as under the standard's `selected`, which
    is the default."""

    replicates: ClassVar[tuple[Replicate, ...]] = get_args(Replicate)
    """Those that this kind can allow for. To it, any other is a plain field."""
    adjusts_intervals: ClassVar[bool] = True
    """False for a kind that draws conclusions of its own from the intervals of differences."""
    takes_summaries: ClassVar[bool] = False
    """Whether a cell's mean, SD and number of runs are all that this kind needs of its runs."""
    takes_own_items: ClassVar[bool] = False
    """Whether systems may have items that overlap only in part."""
    combines_tasks: ClassVar[bool] = False
    """Whether its results are over all tasks."""

    @model_validator(mode="before")
    @classmethod
    def _name_the_baseline(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("baseline"), dict)):
            return data
        # The other keys decide what is compared, so they are parsed first.
        compared = cls.model_validate({**data, "baseline": ""}).compared
        try:
            return {**data, "baseline": name_of(data["baseline"], compared)}
        except ValueError as error:
            raise ValueError(f"under `baseline`, {error}") from None

    @model_validator(mode="after")
    def _each_factor_has_one_role(self) -> Self:
        if wrong := [name for name in self.compare if name in (TASK, METRIC)]:
            raise ValueError(f"`compare` cannot name `{wrong[0]}`: their scores are not alike")
        shown, tune = (*self.placed, *self.averaged), self.tune
        if both := [name for name in self.averaged if name in self.placed]:
            raise ValueError(f"`{both[0]}` is under `average_over`, so it cannot be placed too")
        if tune is None:
            return self
        if both := [name for name in tune.over if name in (*shown, TASK, METRIC)]:
            raise ValueError(f"`tune.over` cannot name `{both[0]}`, which the table shows")
        for key, allowed in (("shared", (*shown, TASK)), ("per", self.averaged)):
            if stray := [name for name in getattr(tune, key) if name not in allowed]:
                where = "under `average_over`" if key == "per" else "a factor of this table"
                raise ValueError(f"`tune.{key}` names `{stray[0]}`, which is not {where}")
        return self

    @property
    def compared(self) -> tuple[str, ...]:
        """The factors whose levels compete, within each combination of the others."""
        return self.compare or (SYSTEM,)

    @property
    def placed(self) -> tuple[str, ...]:
        """The factors by which the table tells its results apart."""
        return (*self.compared, TASK)

    @property
    def averaged(self) -> tuple[str, ...]:
        """The factors that are rolled up into one cell."""
        return ()

    @property
    def roles(self) -> Roles:
        """They do not depend on where a factor is placed, and so neither does any number."""
        compared, tuned = self.compared, tuple(sorted(self.tune.over if self.tune else ()))
        others = sorted({*self.placed, *self.averaged} - {*compared, TASK})
        needed = (*compared * (len(compared) == 1), *self.averaged)
        return Roles(
            factors=(*compared, TASK, *others, *tuned),
            compared=compared,
            tuned=tuned,
            optional=tuple(f for f in (*compared, *others, *tuned) if f not in needed),
        )

    @property
    def options(self) -> dict[str, Any]:
        """The standard's options that this table sets for itself."""
        return {key: own for key in _OPTIONS if (own := getattr(self, key)) is not None}

    def under(self, study: Study) -> Study:
        """The study with this table's own options."""
        return study.model_copy(update={"rules": study.rules.model_copy(update=self.options)})

    def contest_of(self, key: Key, study: Study) -> object:
        """What the results that compete for one bold mark have in common."""
        return replace(key, compared=NO_LEVELS)

    def reading(self, source: Source) -> Source:
        """The source as this table reads it. Where steps are a factor, none is selected."""
        where = dict(source.where)
        for name, values in self.where.items():
            own = where.get(name, values)
            where[name] = tuple(v for v in values if any(same_level(v, other) for other in own))
        changes: dict[str, object] = {"where": where} if self.where else {}
        if source.select and STEP in self.roles.factors:
            changes["select"] = None
        return source.model_copy(update=changes)

    def with_baseline_among(self, systems: Iterable[Levels]) -> Self:
        """With the baseline spelled as the files spell it: `False` for `0`, `0.0001` for `1e-4`."""
        if self.baseline is None:
            return self
        found = find_levels(self.baseline, systems)
        return self.model_copy(update={"baseline": found.name}) if found else self

    def listed(self, factor: str) -> tuple[str, ...] | None:
        """The levels that the table shows, in order. None stands for all."""
        if (factor,) == self.compared:
            return self.systems
        return self.tasks if factor == TASK else None

    def shows(self, levels: Levels) -> bool:
        """Whether the table's `systems` and `tasks` admit these levels."""
        system = levels.only(*self.compared)
        named = len(system) == len(self.compared) and self.systems
        if named and not any(find_levels(name, [system]) for name in (*named, self.baseline or "")):
            return False
        return not self.tasks or levels.get(TASK) in (None, *self.tasks)

    def combines(self, factor: str, study: Study) -> bool:
        """Whether some result is over all levels of this factor."""
        return factor in self.averaged or (factor == TASK and self.combines_tasks)

    def is_exact(self, metric: str | None, study: Study) -> bool:
        """Whether a metric's values are plain facts, with no noise and no better or worse."""
        return study.metric(metric or "").exact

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

    def all_column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        """With those that `tune` chooses by."""
        columns = study.metric(self.tune.by).columns(self.tune.by) if self.tune else ()
        chosen_by = (ColumnUse(name=name, role=role, tasks=self.tasks) for name, role in columns)
        return (*self.column_uses(study), *chosen_by)

    @property
    def column_styles(self) -> dict[str, Style]:
        return {}

    @property
    def tasks_are_columns(self) -> bool:
        return False

    def digit_options(self, study: Study) -> dict[str, Any]:
        """The arguments of `round_findings`."""
        rules, own = self.under(study).rules, self.decimals
        of_metrics = {
            name: m.decimals for name, m in study.metrics.items() if m.decimals is not None
        }
        if rules.decimals is not None and not isinstance(own, int):
            measured = (m for m in self.metrics_in_use(study) if not self.is_exact(m, study))
            of_metrics = dict.fromkeys(measured, rules.decimals) | of_metrics
        return {
            "style": rules.style,
            "styles": self.column_styles,
            "digits": rules.digits,
            "decimals": None if isinstance(own, dict) else own,
            "decimals_by_name": of_metrics | (own if isinstance(own, dict) else {}),
            "digits_like": {
                name: m.best_run_of for name, m in study.metrics.items() if m.best_run_of
            },
            "rounding": rules.rounding,
            "skewed": rules.skewed,
            "tasks_are_columns": self.tasks_are_columns,
            "metrics_are_columns": self.kind == "leaderboard",
            "alpha": rules.alpha,
        }


def name_of(levels: str | Mapping[str, object], compared: Sequence[str]) -> str:
    """`1+0` for `{ema: 0, aug: 1}`, where `aug` and `ema` are compared."""
    if isinstance(levels, str):
        return levels
    if levels.keys() != {*compared}:
        raise ValueError(f"give a level for each of {listing(compared)}, and for no other factor")
    return "+".join(NO_LEVEL if levels[f] in (None, "") else str(levels[f]) for f in compared)


def find_levels(name: str, systems: Iterable[Levels]) -> Levels | None:
    """The system of this name or, failing that, the one whose levels are the same numbers."""
    every, parts = list(dict.fromkeys(systems)), re.split(r"(?<![0-9][eE])\+", name)

    def is_alike(level: str, part: str) -> bool:
        switches = as_switch(level), as_switch(part)
        return same_level(level, part) or (None not in switches and switches[0] == switches[1])

    found = [each for each in every if each.name == name] or [
        each
        for each in every
        if [*each] != [SYSTEM]
        and len(each) == len(parts)
        and all(map(is_alike, each.values(), parts))
    ]
    return found[0] if len(found) == 1 else None


def exactly_one(otherwise: str) -> AfterValidator:
    """Refuses any other number of names, with this message."""

    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        if len(names) != 1:
            raise ValueError(otherwise)
        return names

    return AfterValidator(check)


class PlacedSpec(TableSpec):
    """Where each factor stands in the table."""

    rows: Factors | None = None
    """The factors that make the rows, the outermost first. `metric` can be one of them. By default,
    what is compared."""
    columns: Factors | None = None
    """The factors that make the columns, the outermost first. By default `task` and `metric`, as
    far as they are not in `rows`. If `metric` is in neither, it goes last here."""

    @model_validator(mode="after")
    def _each_factor_has_one_place(self) -> Self:
        rows, columns = self.axes
        if both := [name for name in rows if name in columns]:
            raise ValueError(f"`{both[0]}` is in both `rows` and `columns`")
        if stray := [name for name in self.compare if name not in (*rows, *columns)]:
            raise ValueError(f"`compare` names `{stray[0]}`, so put it in `rows` or `columns`")
        return self

    @property
    def axes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The rows' factors and the columns', with `metric` somewhere among them."""
        rows, columns = self.rows, self.columns
        if rows is None:
            options = (self.compare or (SYSTEM,), (TASK,), (METRIC,))
            taken = (*(columns or ()), *self.averaged)
            free = (tuple(name for name in option if name not in taken) for option in options)
            rows = next(filter(None, free), ())
        if columns is None:
            taken = (*rows, *self.averaged)
            columns = tuple(name for name in (TASK, METRIC) if name not in taken)
        return rows, columns if METRIC in (*rows, *columns) else (*columns, METRIC)

    @property
    def placed(self) -> tuple[str, ...]:
        return tuple(name for axis in self.axes for name in axis if name != METRIC)

    @property
    def compared(self) -> tuple[str, ...]:
        """Tasks never compete, so a table of one system has nothing to compare."""
        if self.compare or SYSTEM in self.placed:
            return self.compare or (SYSTEM,)
        rows, columns = self.axes
        return tuple(name for name in (*columns, *rows) if name not in (TASK, METRIC))[-1:]


class ScoresSpec(PlacedSpec):
    """Averages and comparisons, in the tables that estimate each system's score on each task."""

    takes_summaries: ClassVar[bool] = True
    takes_own_items: ClassVar[bool] = True

    metrics: SomeMetrics
    average: bool | Literal["groups"] = False
    """`true` adds the average over tasks, as a task called `average`. `groups` also adds one for
    each `group` of two or more tasks."""
    average_over: Factors = ()
    """Factors whose levels are averaged into one cell, such as the languages of a benchmark.
    `[task]` leaves only the average over tasks."""
    weights: Literal["equal", "items"] = "equal"
    """Whether the levels under `average_over`, or without it the tasks, count alike (`equal`) or by
    their numbers of test cases (`items`)."""
    same_runs: bool | None = None
    """For the average over tasks: `true` if a seed is one checkpoint that was scored on every task,
    and `false` if each task was trained apart, which is usually narrower. Without it, the interval
    is safe either way."""
    same_items: bool | Names = False
    """Set it to `true` if the levels under `average_over`, or without it the tasks, have the same
    test cases, as the languages of a translated benchmark do. A list names the factors for which
    that holds."""
    pairs: Literal["all"] | None = None
    """`all` compares every pair of systems, and not only each with the baseline."""
    against: Literal["best-other"] | None = None
    """`best-other` compares each system with the best of the rest, in place of a baseline. That one
    is picked after the fact, so p is adjusted over all pairs."""
    delta_as: DeltaForm | dict[str, DeltaForm] = "difference"
    """How a difference prints: as it is, as a `percent` of the baseline, or as a `ratio` that is
    above 1 where the system is better. The last two need a baseline above 0. A mapping gives a form
    to each metric, as in `{time: ratio}`."""
    method: KnownMethod | None = None
    """Another interval or test than the default, where a venue asks for one. If it does not suit
    the data, the default is used, and both a warning and the note say so."""
    styles: Presentation[dict[str, Style]] = {}
    """A style for some columns, each named by its metric, its task or a level, as in
    `{time: bare, average: pm}`."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.against and (self.baseline is not None or self.pairs):
            raise ValueError("`against` takes the place of `baseline` and `pairs`")
        if not self.compared and (self.baseline is not None or self.pairs or self.against):
            raise ValueError("nothing is compared: put a factor such as `system` in `rows`")
        if METRIC in self.average_over:
            raise ValueError("to average metrics, declare one more with a `formula`")
        if stray := [name for name in self.sharing_items if name not in (*self.averaged, TASK)]:
            raise ValueError(f"`same_items` names `{stray[0]}`, which is not under `average_over`")
        return self

    @property
    def averaged(self) -> tuple[str, ...]:
        return self.average_over

    @property
    def weighs_tasks_by_items(self) -> bool:
        return self.weights == "items" and (TASK in self.averaged or not self.averaged)

    @property
    def sharing_items(self) -> tuple[str, ...]:
        if isinstance(self.same_items, bool):
            return (self.average_over or (TASK,)) if self.same_items else ()
        return self.same_items

    @property
    def column_styles(self) -> dict[str, Style]:
        return self.styles

    def combines(self, factor: str, study: Study) -> bool:
        compares = self.baseline is not None or self.against or self.pairs
        summed_up = study.rules.summaries and compares
        return factor in self.averaged or bool(summed_up or (factor == TASK and self.average))

    def is_own_setting(self, key: Key) -> bool:
        """Whether a result is no average of others in the table."""
        return key.group is None and (key.task == AVERAGE) == (TASK in self.averaged)

    def heading_metric(self, key: Key, study: Study) -> str | None:
        """The table's metric whose place a result takes, since a task may have its own."""
        return self.metrics[0] if key.metric == study.task(key.task).metric else key.metric

    def delta_form(self, metric: str | None) -> DeltaForm:
        forms = self.delta_as
        return forms.get(metric or "", "difference") if isinstance(forms, dict) else forms
