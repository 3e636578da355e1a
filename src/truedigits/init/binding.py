"""The keys that have been given to fields and slots so far, and the source that says so."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from truedigits.errors import listing
from truedigits.init.axes import is_grid
from truedigits.init.draft import Draft, Question
from truedigits.init.evidence import MARK, WIDE, Evidence, plain
from truedigits.init.words import is_setting
from truedigits.readers.fields import NEST, dotted
from truedigits.readers.natural import natural_key
from truedigits.vocabulary import ranked_key

SOURCE = ("sources", "main")


@dataclass
class Binding:
    evidence: Evidence
    """The rows that the source will keep."""
    draft: Draft
    roles: dict[str, str] = field(default_factory=dict)
    """Each key's column, for those that vary."""
    fixed: dict[str, str] = field(default_factory=dict)
    """Each key's field, for those that have one value."""
    reasons: dict[str, str] = field(default_factory=dict)
    placeholders: dict[str, str] = field(default_factory=dict)
    """The names of the slots that `where` tests."""
    settings: set[str] = field(default_factory=set)
    """The keys whose values are those of a setting, and say little without its name."""

    def bind(self, key: str, column: str, why: str) -> None:
        self.roles[key], self.reasons[key] = column, why

    def is_free(self, key: str) -> bool:
        return key not in self.roles

    def columns(self, *keys: str) -> list[str]:
        return [self.roles[key] for key in keys if key in self.roles]

    def named(self, key: str) -> list[str]:
        """The fields whose names say that they hold `key`, the surest first."""
        data = self.evidence
        default = [data.defaults[key]] if data.defaults.get(key) in data.columns else []
        if data.from_harness:
            return default + ["task"] * (key == "task" and "task" in data.columns)
        ranked = [
            (found[1], name)
            for name in data.fields
            if (found := ranked_key(plain(name))) and found[0] == key and all(data.columns[name])
            if self._may_hold(name, key)
        ]
        if key == "system" and data.format == "wandb" and all(data.columns.get("Group", [None])):
            ranked.append((0, "Group"))
        return [name for _, name in sorted(ranked) if name not in default] + default

    def _may_hold(self, name: str, key: str) -> bool:
        if name.startswith(WIDE):  # A field of the records in a list, as in `results.*.id`.
            return MARK.search(name.rpartition(NEST)[2]) is None
        return key in ("system", "task", "seed") or NEST not in name

    def varying(self, key: str) -> list[str]:
        return [name for name in self.named(key) if len(self.evidence.values(name)) > 1]

    def values(self, key: str) -> list[str]:
        column = self.roles.get(key) or self.fixed.get(key)
        return sorted(self.evidence.values(column), key=natural_key) if column else []

    def determine(self, column: str, *keys: str) -> bool:
        return self.evidence.determine(self.columns(*keys), column)

    def is_each_runs_own(self, column: str) -> bool:
        """Whether a column has one value for each seed of a system, and so groups no seeds."""
        if self.is_free("seed") or not self.determine(column, "system", "task", "seed"):
            return False
        return self.evidence.determine(
            [*self.columns("system", "task"), column], self.roles["seed"]
        )

    def identified(self) -> bool:
        return self.evidence.identify(self.roles.values())

    def set_apart(self, axis: str) -> None:
        """Keep an axis's values from being pooled: as rows, as columns, or by choosing one."""
        data = self.evidence
        if self.determine(axis, "system", "task"):
            return
        complete = all(data.columns[axis])
        if complete and self.is_free("system"):
            self.bind("system", axis, "nothing else tells the results apart")
        elif complete and self.is_free("task") and is_grid(data, self.roles["system"], axis):
            self.bind("task", axis, "the systems were run with each of these")
        else:
            subject = f"`{plain(axis)}`" if plain(axis) else listing(data.values(axis), 3)
            self.choose(axis, "setting", f"The results also differ in {subject}. Which to show?")
        if axis not in data.hints and (data.numbers(axis) or is_setting(plain(axis))):
            self.settings |= {key for key, column in self.roles.items() if column == axis}

    def choose(self, axis: str, name: str, text: str) -> str:
        options = dict.fromkeys(sorted(self.evidence.values(axis), key=natural_key), "")
        value = self.draft.decide(self._where(axis, name), Question(text, options))
        self.evidence = self.evidence.where(axis, value)
        return value

    def keep(self, axis: str, name: str, value: str, why: str) -> None:
        self.draft.put(self._where(axis, name), value, why)
        self.evidence = self.evidence.where(axis, value)

    def _where(self, axis: str, name: str) -> tuple[str, ...]:
        if axis not in self.evidence.hints:
            return (*SOURCE, "where", dotted(axis))
        taken = sum(other.startswith(name) for other in self.placeholders.values())
        self.placeholders[axis] = f"{name}{taken + 1 if taken else ''}"
        return (*SOURCE, "where", self.placeholders[axis])

    def spelled(self, text: str) -> str:
        """A path or a field, with a placeholder or a wildcard for each slot."""
        data = self.evidence
        names = {mark: key for key, mark in self.roles.items()} | self.placeholders
        taken = {*self.roles.values(), *self.fixed.values()}
        guarded = text.startswith(WIDE) and not taken.issuperset(data.rivals)

        def placeholder(found: re.Match[str]) -> str:
            if found[0] not in names:
                return "*"
            only = f",{_one_of(data.values(found[0]))}" if guarded else ""
            return f"{{{names[found[0]]}{only}}}"

        return MARK.sub(placeholder, dotted(text.removeprefix(WIDE)))

    def explained(self, text: str) -> str | None:
        """Why each placeholder in a path or a field is what it is."""
        said = [
            f"{key}: {self.reasons[key]}"
            for key, mark in self.roles.items()
            if mark in text and mark in self.evidence.hints
        ]
        return "; ".join(said) or None

    def write_columns(self) -> None:
        data = self.evidence
        for key, column in (self.fixed | self.roles).items():
            own = column in (key, data.defaults.get(key)) and not (
                key in data.columns and column != key
            )
            if column not in data.hints and not own:
                why = self.reasons.get(key, "by its name")
                self.draft.put((*SOURCE, "columns", key), self.spelled(column), why)
        if "step" in self.roles:
            why = "each run's last value; `{best: METRIC}` picks by a validation metric"
            self.draft.put((*SOURCE, "select"), "last", why)


def _one_of(values: list[str]) -> str:
    """A regular expression for a placeholder that must not take other fields."""
    if all(value.isdecimal() for value in values):
        return "[0-9]+"
    return "|".join(
        re.sub(r"\\[{}]", ".", re.escape(value)).replace("\\ ", " ") for value in values
    )
