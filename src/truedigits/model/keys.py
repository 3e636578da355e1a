"""What a result is about: the levels of any number of factors."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from dataclasses import dataclass, field

SYSTEM = "system"
"""The factor whose levels compete, unless a table names others."""
TASK = "task"
"""The factor whose levels have test items of their own, and over which a table averages."""
OPPONENT = "opponent"
"""In an arena, the system on the other side of a battle."""
METRIC = "metric"
"""Stands for the metrics in a table's `rows` and `columns`."""
AVERAGE = "average"
"""The level that stands for the average over a factor."""
KEY_NAMES = ("system", "baseline", "task", "metric", "group", "statistic")
"""The attributes of a Key by which the result JSON names a result."""


@dataclass(frozen=True, eq=False)
class Levels(Mapping[str, str]):
    """One level of each of some factors. Hashable, and equal whatever the factors' order."""

    by_factor: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, /, **levels: str | None) -> Levels:
        """A factor whose level is None is left out."""
        return cls({factor: level for factor, level in levels.items() if level is not None})

    @property
    def name(self) -> str | None:
        """`lora`, or `lora+7b` for two factors."""
        return "+".join(self.by_factor.values()) if self.by_factor else None

    def only(self, *factors: str) -> Levels:
        own = self.by_factor
        return Levels({factor: own[factor] for factor in factors if factor in own})

    def without(self, *factors: str) -> Levels:
        return Levels({f: level for f, level in self.by_factor.items() if f not in factors})

    def __or__(self, other: Mapping[str, str]) -> Levels:
        more = other.by_factor if isinstance(other, Levels) else other
        return Levels({**self.by_factor, **more})

    def __getitem__(self, factor: str) -> str:
        return self.by_factor[factor]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_factor)

    def __len__(self) -> int:
        return len(self.by_factor)

    # Mapping would supply the next three, but too slowly for a large table.

    def __contains__(self, factor: object) -> bool:
        return factor in self.by_factor

    def items(self) -> ItemsView[str, str]:
        return self.by_factor.items()

    def values(self) -> ValuesView[str]:
        return self.by_factor.values()

    def __eq__(self, other: object) -> bool:
        return self.by_factor == (other.by_factor if isinstance(other, Levels) else other)

    def __hash__(self) -> int:
        return hash(frozenset(self.by_factor.items()))


NO_LEVELS = Levels()


def system_name(cell: Levels) -> str | None:
    """For a message, the levels of all factors but the task: `ours`, or `method lora, size 7b`."""
    own = cell.without(TASK)
    return ", ".join(f"{f} {level}" for f, level in own.items()) if len(own) > 1 else own.name


@dataclass(frozen=True, kw_only=True)
class Key:
    """What a result is about. What does not apply is empty or None."""

    compared: Levels = NO_LEVELS
    """Of the factors whose levels compete."""
    against: Levels = NO_LEVELS
    """For a difference, what is subtracted."""
    setting: Levels = NO_LEVELS
    """Of all other factors, such as the task. A contest holds them fixed."""
    metric: str | None = None
    group: str | None = None
    """A fairness group, or whatever else a kind splits a result by (an effect, an item)."""
    statistic: str = "mean"

    @classmethod
    def of(
        cls,
        *,
        system: str | None = None,
        baseline: str | None = None,
        task: str | None = None,
        metric: str | None = None,
        group: str | None = None,
        statistic: str = "mean",
    ) -> Key:
        """A key whose factors have their default roles, from the names in the result JSON."""
        return cls(
            compared=Levels.of(system=system),
            against=Levels.of(system=baseline),
            setting=Levels.of(task=task),
            metric=metric,
            group=group,
            statistic=statistic,
        )

    def __hash__(self) -> int:
        # The generated hash would call that of three Levels, and keys are looked up constantly.
        compared = frozenset(self.compared.by_factor.items())
        against = frozenset(self.against.by_factor.items())
        setting = frozenset(self.setting.by_factor.items())
        return hash((compared, against, setting, self.metric, self.group, self.statistic))

    @property
    def system(self) -> str | None:
        """The name of what competes, whichever factors those are."""
        return self.compared.name

    @property
    def baseline(self) -> str | None:
        return self.against.name

    @property
    def task(self) -> str | None:
        return self.setting.by_factor.get(TASK)

    @property
    def levels(self) -> Levels:
        """Of the cell that the result belongs to."""
        return self.compared | self.setting

    @property
    def factors(self) -> dict[str, str]:
        """The result JSON's `factors`."""
        levels = self.compared.by_factor | self.setting.by_factor
        return dict(sorted([each for each in levels.items() if each[0] != TASK]))

    @property
    def place(self) -> tuple[str, ...]:
        """Where in a table the result stands, for a message: its setting, metric and group."""
        levels = (level if f == TASK else f"{f} {level}" for f, level in self.setting.items())
        return (*levels, *filter(None, (self.metric, self.group)))
