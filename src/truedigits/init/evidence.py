"""The runs, one a row, and the signs that one of their fields is the system or the task."""

from __future__ import annotations

from dataclasses import dataclass

from truedigits.init.frame import Field, Frame, Origin
from truedigits.init.names import is_generic, is_item_category, known_as
from truedigits.init.roles import ROLE_FLAGS, Assignment
from truedigits.init.slots import are_serial
from truedigits.vocabulary import words

_SIZE_WORDS = {"n", "support", "size", "num", "total"}


@dataclass
class Evidence:
    found: Assignment
    runs: Frame
    fields: list[Field]
    """The fields that vary between runs and not within one."""

    @property
    def told(self) -> list[Field]:
        """The fields whose roles the user has settled."""
        return self.found.told(*ROLE_FLAGS)

    def same(self, one: Field, other: Field) -> bool:
        """Whether each of two fields determines the other."""
        return self.runs.count([one]) == self.runs.count([other]) == self.runs.count([one, other])

    def plainest(self, own: Field) -> Field:
        """The simplest field to declare among those equivalent to this one: a folder's name."""
        runs, pattern = self.runs, self.found.records.family.pattern[0]
        slots = [other for other in self.fields[::-1] if other.is_slot and other not in self.told]
        for other in sorted(slots, key=lambda each: f"{each.text}/" not in pattern):
            if (runs.columns[other] == runs.columns[own]).all():
                return other
            is_name = not are_serial(runs.values(other)) and not runs.is_numeric(own)
            is_name &= not all(is_generic(name.rstrip("0123456789")) for name in runs.values(other))
            is_name &= known_as(runs.values(own)) in (None, known_as(runs.values(other)))
            if own.origin in (Origin.SETTING, Origin.PATH) and is_name and self.same(own, other):
                return other
        return own

    def keys_of(self, own: Field) -> set[str | None]:
        """The keys that its name suggests, or else the names of equivalent fields."""
        if key := self.found.key_named(own):
            return {key}
        return {self.found.key_named(other) for other in self.fields if self.same(own, other)}

    def is_system(self, own: Field) -> bool:
        return "system" in self.keys_of(own) or known_as(self.runs.values(own)) == "system"

    def is_task(self, own: Field) -> bool:
        return bool(self.why_task(own))

    def why_task(self, own: Field) -> str | None:
        """The reason to take a field for the task, or None."""
        found, runs, frame = self.found, self.runs, self.found.frame
        if not runs.filled(own).all() or found.key_named(own) == "system":
            return None
        if "task" in self.keys_of(own) or is_item_category(own.name):
            return "by its name"
        if self.is_system(own):
            return None
        if known_as(runs.values(own)):
            return "the names of known benchmarks"
        has_score = frame.grouped(found.measure.rows(frame), [own])
        if not has_score.any().all() and (has_score.any() == has_score.all()).all():
            return "each has a metric of its own"
        for item in found.of("item"):
            each = frame.grouped(frame.codes(item), [own]).nunique()
            if each.min() < 0.9 * frame.count([item]):
                return "each has its own items"
        for other in runs.columns:
            about = {*words(other.name)}
            sized = _SIZE_WORDS & about and {"test", "items"} & about
            if sized and runs.count([other]) > 1 and runs.determine([own], other):
                return "each has its own N"
        return None
