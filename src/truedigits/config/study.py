"""What is compared, on what, by which metrics, and under which standard."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    PositiveFloat,
    field_validator,
)

from truedigits.config.base import Count, Decimals, Names, Presentation, Section, one_or_more
from truedigits.config.formula import fields_in
from truedigits.config.metric import Metric
from truedigits.config.presentation import (
    DEFAULT_FORMATS,
    Bold,
    Formats,
    Intervals,
    Length,
    Named,
    Notes,
    OneRun,
    Scope,
    SeedVariance,
    Selected,
    SystemPresentation,
    Ties,
    Underline,
    Venue,
)
from truedigits.model.estimate import Style, alpha_of
from truedigits.model.keys import AVERAGE, SYSTEM, TASK, Levels
from truedigits.model.levels import as_decimal, same_level
from truedigits.model.text import Text
from truedigits.model.variance import Replicate

T = TypeVar("T")


def _by_name(value: object) -> object:
    """A name needs no settings: `[base, ours]` and `base:` only give the order."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = dict.fromkeys(value)
    if isinstance(value, dict):
        return {name: {} if entry is None else entry for name, entry in value.items()}
    return {} if value is None else value


def _labelled(value: object, is_label: Callable[[str, str], bool] = lambda *_: True) -> object:
    """Like `_by_name`, and `lora: LoRA` gives just the label."""
    if not isinstance(declared := _by_name(value), dict):
        return declared
    return {
        name: {"label": own} if isinstance(own, str) and is_label(name, own) else own
        for name, own in declared.items()
    }


def _is_meant_as_label(name: str, text: str) -> bool:
    """`mnli: 9815` is rather a size, and `metric: mcc` a key that is indented too little."""
    return as_decimal(text) is None and name not in System.model_fields | Task.model_fields


class _OptionalSettings:
    """Tells the JSON Schema what `_by_name` accepts, and any other types of an entry."""

    def __init__(self, *other_types: str) -> None:
        self.types = ("null", *other_types)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        entry = {
            "anyOf": [handler(schema)["additionalProperties"], *({"type": t} for t in self.types)]
        }
        return {"type": ["object", "array", "null"], "additionalProperties": entry}


Declared = Annotated[dict[str, T], BeforeValidator(_by_name), _OptionalSettings()]
DeclaredOrLabelled = Annotated[
    dict[str, T],
    BeforeValidator(lambda value: _labelled(value, _is_meant_as_label)),
    _OptionalSettings("string"),
]
"""Systems or tasks, each of which may be declared by just its label."""


class System(SystemPresentation):
    """One of the things that are compared, such as a model or a method. The levels of any other
    factor take the same keys."""

    group: str | None = None
    """A heading over this row and the others of the same group. Rows without one are set apart by a
    rule, or in Markdown by an empty row."""
    ranked: bool = True
    """Set it to `false` for a row, such as an oracle, that must not compete for bold. It is marked
    ‡."""
    deterministic: bool = False
    """Set it to `true` if the system has no seed noise, so that one run is all there is to know. It
    then borrows no variance, gets no warning about its one run, and meets any `min_seeds`."""
    cite: str | None = None
    """A BibTeX key, which is cited after the name in a leaderboard or a table of counts."""
    published: dict[str, str | dict[str, str | dict[str, str]]] = {}
    """Makes this a cited row, marked †, whose numbers come from another paper. Write
    `{task: digits}`, `{task: {metric: digits}}` or, in a table of one task, `{metric: digits}`. The
    levels of further factors go above these, as in `{size=7b: {rte: 71.2}}`. The digits print as
    typed, and take part in no test."""


class Factor(Named):
    """Something that the experiment varies besides the system and the task, such as a model's
    size."""

    levels: Annotated[
        dict[str, System], BeforeValidator(_labelled), _OptionalSettings("string")
    ] = {}
    """The factor's values, in order. A mapping also gives each a label, as in `{7b: 7B}`, or the
    keys of a system. Levels that are not declared go by size, by custom (train, dev, test), or else
    by name."""
    print: Literal["name", "check"] = "name"
    """How a level prints. `check` prints ✓ for 1, true and yes, and ✗ for 0, false, no and an empty
    cell."""


class Task(Named):
    """Something that systems are compared on, such as a data set."""

    group: str | None = None
    """A heading over this task and the others of the same group."""
    n_items: Count | None = None
    """The size of the test set, where the files hold only totals. With it, a proportion's interval
    allows for the choice of test cases."""
    metric: str | None = None
    """The task's own metric, which takes the place of a table's first, as in a GLUE table."""
    normalize: tuple[float, float] | None = None
    """The two raw scores that map to 0 and 1, such as those of a random and a human player. The
    worse comes first. A pair that runs downward contradicts `higher_is_better: true`: it is
    refused, or gets a warning where only some tasks have one. It applies to the task's own `metric`
    if it has one, and otherwise to every metric."""
    weight: PositiveFloat | None = None
    """The task's weight in an average. If no task has one, all count alike."""

    @field_validator("normalize")
    @classmethod
    def _distinct(cls, ends: tuple[float, float] | None) -> tuple[float, float] | None:
        if ends and ends[0] == ends[1]:
            raise ValueError("the scores that map to 0 and 1 must differ")
        return ends


# What holds for a name that is not declared. Validating these would build their schemas at import.
_PLAIN_SYSTEM, _PLAIN_FACTOR = System.model_construct(), Factor.model_construct()
_PLAIN_METRIC, _PLAIN_TASK = Metric.model_construct(), Task.model_construct()


class Rules(Section):
    """The statistical conventions in force."""

    level: float = Field(default=0.95, ge=0.5, lt=1)
    """The confidence level of every interval. A difference is significant where its adjusted p is
    below one minus this."""
    multiplicity: Literal["holm", "bonferroni", "bh", "by", "none"] = "holm"
    """How p values are adjusted for the number of comparisons in a table. `holm` and `bonferroni`
    limit the chance of any false verdict. `bh` (Benjamini-Hochberg) and `by` (Benjamini-Yekutieli)
    limit the expected share of false ones."""
    test_set: Literal["sampled", "fixed"] = "sampled"
    """`sampled` takes the test cases as a sample, so that results hold for others like them.
    `fixed` leaves that noise out, so that results hold for this test set only."""
    power: float = Field(default=0.8, ge=0.5, lt=1)
    """The chance of finding a true difference that a study should have. The smallest detectable
    difference and the seeds needed are worked out for it."""
    resamples: Count = Field(default=10_000, ge=100, le=1_000_000)
    """The number of resamples in a bootstrap or a permutation test."""
    bands: dict[str, PositiveFloat] = {"small": 0.2, "medium": 0.5, "large": 0.8}
    """The words for the size of a standardized effect, each with the size from which it applies.
    Below them all, an effect is "very small"."""
    digits: Presentation[Literal["default", "strict"]] = "default"
    """How many digits a value gets when it is printed without an interval. By `default`, the last
    digit's step is at least the standard error. Under `strict`, the whole 95% interval must fit in
    one step."""
    style: Presentation[Style] = "pm"
    """What follows each value: the interval as `84.6 ± 0.8` (`pm`) or as `84.6 [83.8, 85.4]`
    (`interval`), the standard deviation over seeds (`sd`), the standard error (`se`), or nothing
    (`bare`)."""
    pooled: Literal["warn", "refuse"] = "warn"
    """What happens where the rows of one cell differ in a field such as `split` or `lr`, to which
    the table gives no role. `refuse` stops the build, and `warn` averages them with the warning
    `pooled-rows`."""
    replicates: Annotated[tuple[Replicate, ...], one_or_more(Replicate)] = ("seed",)
    """The keys that tell runs apart by their name alone, without an entry under a source's
    `columns`. It must list `seed`."""
    one_run: OneRun = "fixed"
    """How a system with one run is compared with one that has several. `borrow` takes it to vary as
    much as the other does. `fixed` takes it as exact, so that the verdict is about that one run."""
    seed_variance: SeedVariance = "own"
    """With `borrowed`, the other systems of a column help to estimate a system's variance over
    seeds, which narrows the intervals of few seeds. It assumes that the systems vary about equally.
    With `own`, each system has only its own runs."""
    intervals: Intervals = "each"
    """With `adjusted`, the intervals of differences are widened until they agree with the adjusted
    p values. With `each`, every interval has the plain `level`. The kinds `ab`, `fairness` and
    `ranks` always use `each`."""
    selected: Selected = "warn"
    """What happens where a hyperparameter or a checkpoint was chosen by the score that is reported.
    `correct` makes the test stricter, or gives no verdict where nothing can repair it. `warn`
    prints the plain test, with a note that it is optimistic."""
    cited_average: Presentation[bool] = False
    """Gives a cited row its average, if it has every task. The average has no more decimals than
    the cited numbers."""
    same_intervals: bool = False
    """Gives an aggregate's mean and a one-way ANOVA's differences the intervals that a leaderboard
    would. Under `false` the mean's interval is symmetric, and those of the differences rest on the
    ANOVA's error term."""
    diagnostics: Presentation[bool] = True
    """Also prints secondary statistics in the kinds `aggregate`, `anova` and `reliability`, and for
    a comparison of totals its interval on this test set alone. The JSON and the macros always have
    them."""
    ties: Ties = "holm"
    """How it is decided which systems are tied with the best. Under `elimination`, a system is tied
    while no better one that remains beats it. Under `holm`, it is tied if Holm's procedure over all
    pairs cannot tell it from the best."""
    bold: Presentation[Bold] = "tied"
    """Which values are bold. `best`: the best value, unless no system is shown to be worse than
    another. `highest`: the best value always, with ▲ if all others are significantly worse. `tied`
    or `true`: the best and those tied with it. `none` or `false`: nothing."""
    underline: Presentation[Underline | None] = None
    """Which values are underlined. `tied` or `true`: those tied with the best. `second`: the next
    value after the bold ones. `none` or `false`: nothing. By default it is `tied` under
    `bold: best`, and otherwise `none`."""
    decimals: Presentation[Decimals | None] = None
    """A fixed count of decimals, in place of the digit rule, for the tables and metrics that state
    none."""
    rounding: Presentation[Scope] = "cell"
    """With `column`, all cells of a column have one count of decimals. With `cell`, each cell has
    its own, which stays near the column's median."""
    skewed: Presentation[Scope] = "cell"
    """How the style `pm` prints an interval that is not symmetric. `column` prints ± the larger
    distance, or both distances in the whole column if ± would leave the valid range. `cell` decides
    for each cell, and also prints both distances where they differ much."""
    notes: Presentation[Notes] = "full"
    """How much the note under a table says. `short` explains ± and the marks, and says what was
    dropped or filled in. `full` also names each method and exception. `none` leaves only your own
    notes, with the warning `hidden-note`."""
    sentences: Presentation[Length] = "full"
    """How much a comparison's sentence says. `short` gives the difference, its interval, one effect
    size, n and p. `full` adds the interval on this test set alone, and the smallest detectable
    difference."""
    methods: Presentation[Length] = "full"
    """The length of the methods text. `short` is one paragraph, and the full account then goes to
    `truedigits.methods.appendix`."""
    summaries: bool = False
    """Starts the sentences of a leaderboard or a comparison with one for each system, which sums up
    its wins, losses and average gain over all tasks and settings."""

    @field_validator("replicates")
    @classmethod
    def _has_seeds(cls, replicates: tuple[Replicate, ...]) -> tuple[Replicate, ...]:
        if "seed" not in replicates:
            raise ValueError("it must list `seed`")
        return replicates

    @property
    def underlined(self) -> Underline:
        return self.underline or ("tied" if self.bold == "best" else "none")

    @property
    def alpha(self) -> float:
        return alpha_of(self.level)


class Declarations(Section):
    """What a standard can declare for all of a lab's papers."""

    metrics: Declared[Metric] = {}
    """Each metric's name in print, its scale and its direction, and how to compute it. A paper's
    config adds to those of its standard, key by key."""
    tasks: DeclaredOrLabelled[Task] = {}
    """The tasks' order, their names in print and their sizes. A plain list gives only the order,
    and `mnli: MNLI` gives only a label. A paper's config adds to those of its standard, key by
    key."""


class Study(Declarations):
    """The declarations that a table is analysed and laid out with."""

    rules: Rules = Field(default_factory=Rules)
    systems: Declared[System] = {}
    factors: Declared[Factor] = {}
    venue: Presentation[Venue | None] = None
    formats: Presentation[Formats] = DEFAULT_FORMATS
    templates: Presentation[Names] = ()
    """Folders that are searched, in order, before the shipped templates."""

    def metric(self, name: str) -> Metric:
        return self.metrics.get(name) or _PLAIN_METRIC

    def factor(self, name: str) -> Factor:
        return self.factors.get(name) or _PLAIN_FACTOR

    def system(self, levels: Levels) -> System:
        """All that is declared about these levels, and about their combination by its name."""
        found = [self.named(factor, level) for factor, level in levels.items()]
        found += [self.systems.get(levels.name or "")] * (len(levels) > 1)
        own = [each for each in found if isinstance(each, System)]
        if len(own) < 2:
            return own[0] if own else _PLAIN_SYSTEM
        stated = {key: value for each in own for key, value in each.stated().items()}
        about = {heading: fact for each in own for heading, fact in each.about.items()}
        return System.model_validate(stated | {"about": about})

    def cited(self, compared: Sequence[str]) -> dict[str, Levels]:
        """The levels of the compared factor that have `published` numbers, by name."""
        declared = self.declared(compared[0]) if len(compared) == 1 else {}
        every = (Levels({compared[0]: name}) for name in declared)
        return {each.name or "": each for each in every if self.system(each).published}

    def fields_of(self, metric: str, within: tuple[str, ...] = ()) -> tuple[str, ...]:
        """What a file must have for a metric that is not computed: itself, or its formula's."""
        formula = self.metric(metric).formula
        if formula is None or metric in within:
            return (metric,)
        inputs = (self.fields_of(name, (*within, metric)) for name in fields_in(formula))
        return tuple(dict.fromkeys(chain.from_iterable(inputs)))

    def task(self, name: str | None) -> Task:
        return self.tasks.get(name or "") or _PLAIN_TASK

    def declared(self, factor: str) -> Mapping[str, Named]:
        """The levels of a factor that the config names, in its order."""
        by_factor: dict[str, Mapping[str, Named]] = {SYSTEM: self.systems, TASK: self.tasks}
        return by_factor.get(factor, self.factor(factor).levels)

    def named(self, factor: str, level: str) -> Named | None:
        """A level's declaration. That of a further factor's number may spell it another way."""
        declared = self.declared(factor)
        if level in declared or factor in (SYSTEM, TASK):
            return declared.get(level)
        return next((own for name, own in declared.items() if same_level(name, level)), None)

    def label(self, factor: str, level: str) -> Text:
        """A level of any factor as it is printed: by its own name, unless the config labels it."""
        named = self.named(factor, level)
        usual = "Average" if (factor, level) == (TASK, AVERAGE) else level
        if named is None:
            return Text.of(usual)
        return Text.with_raw(usual if named.label is None else named.label, named.raw)

    def higher_is_better(self, metric: str, task: str | None = None) -> bool:
        """On a task that is normalised from a high score down to a low one, it always is."""
        ends = self.task(task).normalize
        return self.metric(metric).direction is not False or bool(ends and ends[0] > ends[1])
