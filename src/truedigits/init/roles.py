"""The role of each field, as far as it has been found, and the questions that this leaves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from truedigits.errors import listing, refusal, suggestion
from truedigits.init.choices import Answer, Flags, Question
from truedigits.init.frame import FILE, ROW, Field, Frame, Origin, is_list
from truedigits.init.measures import FEWEST_ANSWERS, Measure
from truedigits.init.metric_names import metric_named
from truedigits.init.names import is_fold, is_hyperparameter
from truedigits.init.records import HARNESSES, Records
from truedigits.init.slots import MARK
from truedigits.readers.fields import folded
from truedigits.readers.natural import natural_key
from truedigits.vocabulary import key_of, words

ROLE_FLAGS = ("rows", "columns", "seed", "fold", "item", "step", "tune", "ignore")
"""The flags whose values are fields."""


@dataclass(eq=False)
class Assignment:
    """One reading of a family's files: the score, and the role of each field."""

    records: Records
    whole: Frame
    frame: Frame
    """The rows that have a score and are kept."""
    measures: list[Measure]
    """The one to report, and then the others."""
    choices: Flags
    keys: dict[str, Field] = field(default_factory=dict)
    """The field of `system`, `task`, `seed`, `fold`, `item`, `sample` and `step`."""
    rows: list[Field] = field(default_factory=list)
    """The factors that head the rows. The last is compared."""
    tuned: list[Field] = field(default_factory=list)
    where: dict[Field, tuple[str, ...]] = field(default_factory=dict)
    filters: dict[str, str] = field(default_factory=dict)
    """lm-eval's answer filter, by task."""
    stand_ins: dict[str, Measure] = field(default_factory=dict)
    """For each task that lacks the measure, its own."""
    superseded: list[str] = field(default_factory=list)
    """The files of runs that were run again."""
    guessed: list[Field] = field(default_factory=list)
    """The factors whose places rest on no name."""
    reasons: dict[Field, str] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def measure(self) -> Measure:
        return self.measures[0]

    @property
    def from_harness(self) -> bool:
        return self.records.family.format in HARNESSES

    @cached_property
    def per_item(self) -> bool:
        """Whether the scores are right-or-wrong answers, or predictions."""
        answers = self.frame.is_binary(self.measure.field) and len(self.frame) >= FEWEST_ANSWERS
        return answers or bool(self.measure.compute)

    @property
    def cell(self) -> list[Field]:
        return [*self.rows, *self.of("task"), *self.tuned]

    @property
    def replicates(self) -> list[Field]:
        return self.of("seed", "fold")

    @property
    def run(self) -> list[Field]:
        """The fields that identify one run."""
        return [*self.cell, *self.replicates]

    def of(self, *keys: str) -> list[Field]:
        return [self.keys[key] for key in keys if key in self.keys]

    def bind(self, key: str, own: Field, why: str) -> None:
        self.keys[key], self.reasons[own] = own, why

    def keep(self, own: Field, values: tuple[str, ...], why: str) -> None:
        self.where[own], self.reasons[own] = values, why
        self.frame = self.frame.where(self.frame.among(own, values))

    def ask(self, text: str, about: object, *answers: Answer) -> None:
        self.questions.append(Question(text, answers, about))

    def as_rows(self, text: str, own: Field) -> Answer:
        return Answer(text, {"rows": (*self.choices.get("rows", ()), self.handles[own])})

    def validation(self) -> Measure | None:
        """A validation score that every file has beside the reported score, or None."""
        reported, frame = self.measure, self.frame
        others = [
            each
            for each in self.measures
            if each.parsed.split == "validation" and each.where == reported.where
            if self.is_logged_alike(each)
            and each.tier <= 1
            and not (each.is_vague or each.compute)
            and frame.where(each.rows(frame)).count([FILE]) == frame.count([FILE])
        ]
        if reported.parsed.split in ("validation", "training") or not others:
            return None
        same = (reported.parsed.metric, reported.parsed.extra)
        return min(others, key=lambda each: (each.parsed.metric, each.parsed.extra) != same)

    def is_logged_alike(self, other: Measure) -> bool:
        """Whether it can share rows with the score. In a text log it must occur as often."""
        own, theirs = self.whole.filled(self.measure.field), self.whole.filled(other.field)
        return not self.records.options or np.array_equal(own, theirs)

    def is_named(self, own: Field) -> bool:
        """Whether the field has a name of its own, and not one such as `part1`."""
        return not own.is_slot or self.handles[own] == own.name

    def key_named(self, own: Field) -> str | None:
        """The key that a field holds by the format's own rule or by its name."""
        defaults = {name: key for key, name in self.records.defaults.items()}
        if own.origin is Origin.COLUMN and own.text in defaults:
            return defaults[own.text]
        if self.from_harness and not own.is_slot:
            return "task" if own.text == "task" else None
        key = "fold" if is_fold(own.name) else key_of(own.name)
        if key == "split" and own.is_slot and self.whole.is_whole(own):
            return "fold"
        if own.is_slot or own is ROW or key in (None, "step") or not self.whole.values(own):
            return key
        if key in ("fold", "seed") and metric_named(own.name):  # As in `min_fold_accuracy`.
            return None
        is_plural = words(own.name)[-1].endswith("s") and not MARK.search(own.text)
        is_count = self.whole.is_numeric(own) and (is_plural or "#" in own.name)
        return None if is_count or is_list(self.whole.values(own)[0]) else key

    def levels(self, own: Field) -> list[str]:
        return sorted(self.frame.values(own), key=natural_key)

    def values(self, fields: Iterable[Field]) -> set[str]:
        """The levels of all these fields."""
        return {value for own in fields for value in self.frame.values(own)}

    def shown(self, own: Field) -> str:
        """How a question refers to a field."""
        if own is ROW:
            return "the rows that share all their keys"
        if not own.is_slot:
            return f"the values of `{self.handles[own]}`"
        if own.origin is Origin.INDEX:
            return f"the entries of the list{f' `{own.name}`' * bool(own.name)}"
        path = self.frame.values(FILE)[0]
        return listing(self.levels(own), 3) + f" (as in `{path}`)" * (own.origin is Origin.PATH)

    @cached_property
    def handles(self) -> dict[Field, str]:
        """What the flags call each field."""
        handles, slots = {ROW: "row"}, [own for own in self.whole.columns if own.is_slot]
        for own in self.whole.columns:
            if not own.is_slot and own is not FILE:
                handles[own] = own.starred
        for number, own in enumerate(slots, 1):
            named = key_of(own.name) or is_hyperparameter(own.name) or self._follows_key(own)
            free = named and own.name not in handles.values()
            handles[own] = own.name if free else f"part{number}"
        return handles

    def _follows_key(self, own: Field) -> bool:
        """Whether the word before it is in the same folder's name, as in `data=rte`."""
        before = self.records.family.pattern[0].partition(own.text)[0].rstrip("=-_")
        return own.origin is Origin.PATH and own.name.isidentifier() and before.endswith(own.name)

    def told(self, *flags: str) -> list[Field]:
        """The fields that these flags name."""
        names = (name for flag in flags for name in self.choices.get(flag, ()))
        return [self.field_called(name) for name in names if name != "none"]

    def field_called(self, name: str) -> Field:
        """The field with this handle or last name, or with this value among its levels."""
        if (found := next(self._candidates(name), None)) is None:
            known = [h for own, h in self.handles.items() if own.is_slot or own is not ROW]
            raise refusal(f"there is no field `{name}`.", suggestion(name, known))
        return found

    def _candidates(self, name: str) -> Iterator[Field]:
        handles = self.handles
        yield from (own for own in handles if handles[own] == name)
        yield from (own for own in handles if folded(own.name.rpartition(".")[2]) == folded(name))
        yield from (own for own in handles if own is not ROW and name in self.whole.values(own))
