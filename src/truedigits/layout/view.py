"""What a kind lays out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import refusal, suggestion
from truedigits.formats.templates import Templates
from truedigits.kinds import has_part, part
from truedigits.layout.labels import percentage
from truedigits.model.keys import AVERAGE, NO_LEVELS, Key, Levels
from truedigits.model.rounded import RoundedComparison, RoundedEntry, RoundedFindings
from truedigits.model.text import Text
from truedigits.prose.methods import METHODS, Method

SpecT = TypeVar("SpecT", bound=TableSpec, covariant=True)


@dataclass(frozen=True)
class View(Generic[SpecT]):
    """One table's rounded results, with the config that names and arranges them."""

    name: str
    spec: SpecT
    study: Study
    results: RoundedFindings
    root: Path = Path()
    """Where the study's template folders start from."""

    @cached_property
    def entries(self) -> dict[Key, RoundedEntry]:
        return {each.entry.key: each for each in self.results.estimates}

    @cached_property
    def comparisons(self) -> dict[Key, RoundedComparison]:
        return {each.comparison.key: each for each in self.results.comparisons}

    @cached_property
    def templates(self) -> Templates:
        return Templates(self.study.templates, self.root)

    @cached_property
    def systems(self) -> tuple[str, ...]:
        return self._names("system")

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        return self._names("task")

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        return self._names("metric")

    @cached_property
    def family(self) -> int:
        """How many comparisons were tested."""
        return sum(each.p is not None for each in self.results.comparisons)

    @property
    def label(self) -> str:
        """The table's LaTeX label."""
        return self.spec.label or "tab:" + re.sub(r"[^A-Za-z0-9:._/+-]", "-", self.name)

    @property
    def power(self) -> str:
        """`80%`."""
        return percentage(self.study.rules.power)

    @property
    def alpha(self) -> str:
        """`0.05`."""
        return f"{self.study.rules.alpha:g}"

    @property
    def level(self) -> str:
        """`95%`."""
        return percentage(self.study.rules.level)

    def say(self, template: str, /, **variables: object) -> Text:
        """The wording in `templates/sentences/<template>.txt.j2`, which also sees `level`."""
        return self.templates.say(template, level=self.level, **variables)

    def side(self, comparison: Key, system: str | None) -> RoundedEntry | None:
        """The own score of one of a comparison's two systems."""
        return self.entries.get(
            replace(comparison, compared=Levels.of(system=system), against=NO_LEVELS)
        )

    def method(self, name: str) -> Method:
        """From the `METHODS` in the kind's own `methods.py`, if it has one, or the shared ones."""
        kind = self.spec.kind
        own: dict[str, Method] = part(kind, "methods").METHODS if has_part(kind, "methods") else {}
        return own.get(name) or METHODS.get(name) or Method(name)

    def is_normalized(self, task: str | None) -> bool:
        tasks = set(self.tasks) - {AVERAGE} if task == AVERAGE else {task}
        return any(self.study.task(each).normalize for each in tasks)

    def higher_is_better(self, task: str | None, metric: str) -> bool:
        """Normalising from a high score down to a low one makes higher better."""
        if task == AVERAGE:
            task = next((key.task for key in self.entries if key.metric == metric), None)
        ends = self.study.task(task).normalize
        return self.study.higher_is_better(metric) or (ends is not None and ends[0] > ends[1])

    def averages_unlike(self, metric: str | None) -> bool:
        """Whether this metric's average takes in tasks that have another metric of their own."""
        own = {self.study.task(task).metric for task in self.tasks}
        return metric in self.spec.metrics[:1] and not own <= {None, metric}

    def require(self, key: str, names: Iterable[str], known: Sequence[str]) -> None:
        """Refuse a name under the table's `key` that the table does not have."""
        for name in names:
            if name not in known:
                message = f"`tables.{self.name}.{key}` names `{name}`, which is not in this table."
                raise refusal(message, suggestion(name, known))

    def _names(self, field: str) -> tuple[str, ...]:
        names = (getattr(key, field) for key in (*self.entries, *self.comparisons))
        return tuple(name for name in dict.fromkeys(names) if name is not None)
