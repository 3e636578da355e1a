"""A source: which raw files to read, and what their fields mean."""

from __future__ import annotations

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from truedigits.config.base import Count, Names, Section, ungrouped
from truedigits.config.metric import Metric, Role
from truedigits.config.study import Study
from truedigits.model.keys import OPPONENT, SYSTEM, TASK, Levels
from truedigits.model.variance import CLUSTERS, ITEMS, SEEDS

SAMPLE = "sample"
"""The key that tells apart several answers of one run to one item."""
STEP = "step"
"""Bound like a key, it places a row on a training curve."""
SIZE = "n_items"
"""Bound like a key, it holds the N of the total in its row."""
RUN_COUNT = "n_seeds"
"""Bound like a key, it holds the number of runs behind the summary in its row."""

SpreadKind = Literal["sd", "se", "ci"]
"""A standard deviation, a standard error, or the half-width of a 95% t interval."""


def spread_name(metric: str) -> str:
    """Our name for the field that `sd` or `se` gives for a metric."""
    return f"{metric} ±"


def size_name(metric: str) -> str:
    """Our name for the field that `n_items` gives for a metric."""
    return f"{metric} N"


class Select(Section):
    """The step of a training curve to report. Give one of the two keys."""

    step: Annotated[float, BeforeValidator(ungrouped)] | None = None
    """Takes this step of every run."""
    best: str | None = None
    """Takes the step at which each run is best by this metric. Of equally good steps the earliest
    wins. Choose by a validation metric, and not by the one that you report."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.step is None) == (self.best is None):
            raise ValueError("give either `step` or `best`")
        return self


class Source(Section):
    """A set of result files, and what their fields mean."""

    files: Names
    """The paths of the files. `{name}` and `*` match within one file's or folder's name, and `**`
    matches any folders. What `{name}` matches becomes a field of that name, as in
    `runs/{system}/seed{seed}.csv`."""
    format: str | None = None
    """The files' format, such as `csv` or `jsonl`, or the tool that wrote them. By default it is
    found from each file. Any file may be gzipped."""
    encoding: str | None = None
    """The encoding of text files that are not Unicode, by Python's name for it, such as `cp1251`.
    Without it they are read as Windows-1252, with a warning."""
    columns: dict[str, str] = {}
    """Says which field of the files holds each key or metric, as in `{item: id, acc: correct}`. Our
    name comes first. A field that already has our name needs no entry. Dots reach into nested data,
    after the literal name was tried."""
    constants: dict[str, str] = {}
    """Values that hold for every row, as in `{task: mnli}`."""
    n_items: Count | dict[str, str] | None = None
    """The number of test cases behind each total, where the files hold no per-item scores. A
    mapping gives each metric its own number, or the field that has it:
    `{dev_acc: 200, test_acc: n_test}`."""
    sd: dict[str, str] = {}
    """For a metric whose rows are means of several runs, the field with the runs' standard
    deviation, as in `{acc: acc_std}`. It is taken to divide by n − 1."""
    se: dict[str, str] = {}
    """For a metric whose rows are means of several runs, the field with the mean's standard
    error."""
    plus_minus: SpreadKind | None = None
    """What the second number is in cells such as `81.2 ± 0.6`: a standard deviation (`sd`), a
    standard error (`se`), or the half-width of a 95% t interval (`ci`)."""
    n_seeds: Count | None = None
    """The number of runs behind each mean, for use with `sd`, `se` or `plus_minus`. A number in the
    file comes first."""
    scale: dict[str, float] = {}
    """Multiplies a metric's values. Use `{acc: 0.01}` for files that hold percentages."""
    where: dict[str, Names] = {}
    """Keeps only the rows whose field has this value, or one of these values, as in
    `{split: test}`. It runs before validation, and compares numbers as numbers. Where the files
    have both `3.1` and `3.10`, or `7` and `007`, each means only itself, unless it is a seed or
    some cell has only the other spelling."""
    exclude: dict[str, Names] = {}
    """Leaves out the rows whose field has one of these values, as in `{item: [q17, q52]}`. The
    table's note says what was left out."""
    ignore: Names = ()
    """Fields in which the rows of one cell may differ, such as `split`. Their rows are pooled with
    no refusal and no warning."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for files whose numbers do not show which it is, such as `1,234`."""
    rows: Literal["seeds", "items", "aligned-items", "samples", "steps"] | None = None
    """What a row without an id is. `seeds`: a run. `items`: a test case, which pairs with another
    system's only within a row of a wide file. `aligned-items`: a test case, which pairs across
    files by its position. `samples`: one of several answers to its item in that file. `steps`: a
    point of a training curve, counted from 0."""
    missing: Literal["error", "drop", "drop-own"] | float = "error"
    """What to do with a score that is empty, NaN or an error. `error` stops the build. `drop` takes
    the item from every system that it pairs with, and `drop-own` only from its own. A number counts
    the score as that number; with `0`, an empty prediction is a wrong answer."""
    incomplete: Literal["error", "intersect", "fill"] = "error"
    """What to do where runs have only some items in common. `error` stops the build, `intersect`
    keeps the items that all have, and `fill` counts an absent item as the number in `missing`.
    Without `fill`, systems with no item in common are taken as independent samples."""
    paired_seeds: bool = False
    """Set it to `true` if runs with the same seed share their randomness across systems, such as
    the order of the data. They are then compared seed by seed. It pairs prompt templates too."""
    test_share: float | None = Field(default=None, gt=0, lt=1)
    """The share of the data that one fold or random split tests on. By default it is one over the
    number of folds. If there is no `fold`, each seed is taken to draw a split."""
    recode: dict[str, dict[str, str]] = {}
    """Replaces values, written as `{name: {their value: ours}}`. It renames a factor's levels, or
    turns words such as `win` into scores. A score that is not listed is an error."""
    select: Literal["last"] | Select | None = None
    """Picks one step of each run's training curve: `last`, `{step: N}` or `{best: METRIC}`. On a
    curve, a blank means that nothing was logged, and NaN follows `missing`."""
    filter: str | dict[str, str] | None = None
    """Which of lm-eval's answer filters to read: one name, or one for each task. To filter rows,
    use `where`."""
    expand: dict[str, Names] = {}
    """Lists the values of every placeholder in `files`, so that your own Snakemake rules can make
    the files."""
    reader: str | None = None
    """Your own function that reads a file, as `path/to/file.py:function`. It takes a `pathlib.Path`
    and returns a DataFrame, which is validated like any file. It can import your modules from its
    own folder or the project's root."""
    depends_on: Names = ()
    """Files, folders or patterns that `reader` uses in a way that the build cannot see. A change to
    one of them reads the source again."""
    references: Names = ()
    """Files of reference texts, for BLEU and chrF. `files` are then plain text with one prediction
    a line. A path may use the placeholders of `files`, and `constants`."""
    extract: Names = ()
    r"""Regular expressions that read `files` as text logs. Their named groups become fields, as in
    `'acc: (?P<acc>\S+)'`."""
    settings: Names = ()
    """JSON or YAML files whose entries become fields of every row of a result file. A path starts
    from that file's folder, and may use the placeholders of `files`."""

    @model_validator(mode="after")
    def _one_format(self) -> Self:
        ways = [key for key in ("references", "extract", "format", "reader") if getattr(self, key)]
        if len(ways) > 1 and ways[0] != "format":
            raise ValueError(
                f"with `{ways[0]}`, files are read as plain lines, so remove `{ways[1]}`"
            )
        return self

    @model_validator(mode="after")
    def _has_code_that_depends(self) -> Self:
        if self.depends_on and not self.reader:
            raise ValueError("`depends_on` lists the files of your own `reader`, so it needs one")
        return self

    @model_validator(mode="after")
    def _summaries(self) -> Self:
        if both := sorted(self.sd.keys() & self.se.keys()):
            raise ValueError(f"`{both[0]}` is under both `sd` and `se`, so remove one")
        if self.n_seeds and not self.has_summaries:
            raise ValueError(
                "`n_seeds` counts the runs behind a mean and its spread, so it needs `sd`, `se` "
                "or `plus_minus`"
            )
        if self.paired_seeds and self.has_summaries:
            raise ValueError(
                "`paired_seeds` needs the single runs, which a mean and its spread do not give"
            )
        return self

    @model_validator(mode="after")
    def _fills_with_a_number(self) -> Self:
        if self.incomplete == "fill" and isinstance(self.missing, str):
            raise ValueError(
                "`incomplete: fill` counts an absent item as the number in `missing`, so give "
                "one, as in `missing: 0`"
            )
        return self

    @property
    def has_summaries(self) -> bool:
        """Whether a row may hold the mean of several runs."""
        return bool(self.sd or self.se or self.plus_minus)

    @property
    def spreads(self) -> dict[str, str]:
        """The field with each metric's spread."""
        return self.sd | self.se

    @property
    def own_sizes(self) -> dict[str, str]:
        """What `n_items` gives for single metrics."""
        return self.n_items if isinstance(self.n_items, dict) else {}

    @property
    def size_fields(self) -> dict[str, str]:
        """The field with each metric's N."""
        return {metric: own for metric, own in self.own_sizes.items() if not own.isdecimal()}

    @field_validator("constants")
    @classmethod
    def _has_plain_counts(cls, constants: dict[str, str]) -> dict[str, str]:
        for key in (SIZE, RUN_COUNT):
            ungrouped(constants.get(key))
        return constants

    @field_validator("n_items")
    @classmethod
    def _counts_or_fields(cls, sizes: object) -> object:
        for own in sizes.values() if isinstance(sizes, dict) else ():
            if re.fullmatch(r"0*|[0-9]*[-.,_ eE][-.,_ eE0-9]*", own) and not own.isalpha():
                raise ValueError(f"`{own}` is no count, so give a whole number without separators")
        return sizes

    def spread_kind(self, metric: str) -> SpreadKind | None:
        return "sd" if metric in self.sd else "se" if metric in self.se else self.plus_minus

    @property
    def own_keys(self) -> tuple[str, ...]:
        """What is bound like a key, and tells no rows apart by itself."""
        return (STEP, SIZE, *[RUN_COUNT] * self.has_summaries)

    @field_validator("extract")
    @classmethod
    def _names_groups(cls, extract: tuple[str, ...]) -> tuple[str, ...]:
        for text in extract:
            try:
                named = re.compile(text).groupindex
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"`{text}` is no regular expression ({error})") from None
            if not named:
                raise ValueError(f"`{text}` names no field, as `acc: (?P<acc>\\S+)` does")
        return extract

    @property
    def counts_steps(self) -> bool:
        """Whether rows without a step get one by their order, from 0."""
        return self.rows == "steps" or bool(self.extract and not self.rows)

    @field_validator("scale")
    @classmethod
    def _not_zero(cls, scale: dict[str, float]) -> dict[str, float]:
        if 0 in scale.values():
            raise ValueError("a factor of 0 would turn every score into 0")
        return scale

    @field_validator("encoding")
    @classmethod
    def _names_a_codec(cls, encoding: str | None) -> str | None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f"`{encoding}` is no text encoding that Python knows, such as `utf-8`, `cp1251`, "
                "`gbk` or `shift_jis`"
            ) from None
        return encoding

    @field_validator("reader")
    @classmethod
    def _names_a_function(cls, reader: str | None) -> str | None:
        file, _, function = (reader or "").rpartition(":")
        if reader is not None and not (file.endswith(".py") and function.isidentifier()):
            raise ValueError(f"`{reader}` must have the form `path/to/file.py:function`")
        return reader


class ColumnUse(Section):
    """A column that some table uses, and the tasks in which it does."""

    name: str
    role: Role
    tasks: Names | None = None
    """None means every task but those in `skip`."""
    skip: Names = ()
    optional: bool = False
    """The table has other sources, which may hold it instead."""

    separate: bool = False
    """The systems are separate samples, as in an A/B test, even where their item ids coincide."""

    def applies_to(self, task: str | None) -> bool:
        return task not in self.skip if self.tasks is None else task in self.tasks


class Roles(Section):
    """The keys that tell a source's rows apart, by the part that each plays."""

    factors: Names = (SYSTEM, TASK)
    """Each combination of their levels has results of its own."""
    replicates: Names = (SEEDS.key,)
    """Sources of variance. Each combination of theirs is one run."""
    tentative: Names = ()
    """The replicates that are plain fields where the rows differ without them."""
    compared: Names = (SYSTEM,)
    """The factors whose levels compete."""
    tuned: Names = ()
    """The factors of which a table keeps only the best levels."""
    optional: Names = ()
    """The factors that need not apply to every row."""

    def setting_of(self, cell: Levels) -> Levels:
        """What a cell shares with those that it is weighed against, on the same test set."""
        return cell.without(*self.compared, *self.tuned)

    @property
    def has_further_factors(self) -> bool:
        return self.factors != (SYSTEM, TASK)

    @property
    def run(self) -> tuple[str, ...]:
        return (*self.factors, *self.replicates)

    @property
    def identity(self) -> tuple[str, ...]:
        """No two rows may agree in all of these. Rows are sorted by them."""
        return (*self.run, ITEMS.key, SAMPLE)

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.identity, CLUSTERS.key)


class Request(Section):
    """All that reading one source depends on."""

    name: str
    source: Source
    column_uses: tuple[ColumnUse, ...]
    study: Study = Field(default_factory=Study)
    roles: Roles = Field(default_factory=Roles)
    ignore: Names = ()
    """Folders of our own output, which no pattern may match."""
    table: str | None = None
    """The first of the tables that read the source in this way, unless that is the usual way."""
    narrowed: Names = ()
    """The fields in the source's `where` that those tables test."""
    suspects: Names = ()
    """Factors of the paper that have no role here, so that rows would be pooled over them."""
    elsewhere: Names = ()
    """The fields that only other tables read. They are no strays, and no placeholder takes them."""
    refuses_pooling: bool = False

    @field_validator("source")
    @classmethod
    def _maps_companions(cls, source: Source) -> Source:
        """The field of a spread or an N is then found in every way that a score's is."""
        spreads = {spread_name(metric): field for metric, field in source.spreads.items()}
        sizes = {size_name(metric): field for metric, field in source.size_fields.items()}
        return source.model_copy(update={"columns": source.columns | spreads | sizes})

    def declared_size(self, metric: str, task: str | None) -> int | None:
        """The N that the config states: the metric's, else the task's, else the source's."""
        own, shared = self.source.own_sizes.get(metric, ""), self.source.n_items
        if own.isdecimal():
            return int(own)
        return self.study.task(task).n_items or (shared if isinstance(shared, int) else None)

    def owner_of(self, *fields: str) -> str:
        """For a message, whose `where` tests these fields."""
        by_table = any(field in self.narrowed for field in fields)
        return f"table `{self.table}`" if by_table else f"source `{self.name}`"

    def fields(self, task: str | None = None) -> tuple[str, ...]:
        """Our names for the values to read: in one task, or in any."""
        names = [use.name for use in self.column_uses if task is None or use.applies_to(task)]
        if isinstance(self.source.select, Select) and self.source.select.best:
            names.append(self.source.select.best)
        spreads = [spread_name(name) for name in names if name in self.source.spreads]
        sizes = [size_name(name) for name in names if name in self.source.size_fields]
        own = (field for name in names for field in self.study.fields_of(name))
        return tuple(dict.fromkeys([*own, *spreads, *sizes]))

    def is_sparse(self, column: str) -> bool:
        """Whether any row may lack this column. What compares it as text takes the rows it has."""
        roles = {use.role for use in self.column_uses if use.name == column}
        is_human = any(metric.human_column == column for metric in self.study.metrics.values())
        return is_human and roles <= {"sparse", "text"}

    @property
    def computed(self) -> list[Metric]:
        """The metrics that can be computed from the columns in use."""
        names = {use.name for use in self.column_uses}
        return [m for m in self.study.metrics.values() if m.inputs and {*m.inputs} <= names]

    @property
    def answer_columns(self) -> set[str]:
        """The columns of texts in which an empty cell can count as a wrong answer."""
        return {column for metric in self.computed if (column := metric.answer_column)}

    @property
    def lists_items(self) -> bool:
        """Whether a row only lists an item, as a success, and `constants` gives its score."""
        source, fields = self.source, self.fields()
        return source.incomplete == "fill" and bool(fields) and {*fields} <= {*source.constants}

    @property
    def has_battles(self) -> bool:
        """Whether an arena reads it."""
        return OPPONENT in self.roles.compared and self.separate()

    def separate(self, column: str | None = None) -> bool:
        """Whether no table pairs systems by item: in this column, or in any."""
        flags = [use.separate for use in self.column_uses if column in (None, use.name)]
        return bool(flags) and all(flags)
