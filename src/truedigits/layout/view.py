"""One table's results and config, with the look-ups that every kind's layout needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Generic, TypeVar

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import refusal, suggestion
from truedigits.formats.templates import Templates
from truedigits.layout import labels
from truedigits.model.findings import Tuning
from truedigits.model.keys import AVERAGE, NO_LEVELS, TASK, Key, Levels
from truedigits.model.likeness import grouped
from truedigits.model.rounded import RoundedComparison, RoundedEntry, RoundedFindings
from truedigits.model.text import Method, Text
from truedigits.model.variance import VarianceSource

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
    methods: Mapping[str, Method] = field(default_factory=dict)
    """The methods that this kind of table can name, by their id."""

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
    def keys(self) -> tuple[Key, ...]:
        return *self.entries, *self.comparisons

    @cached_property
    def systems(self) -> tuple[str, ...]:
        """The names of what competes, whichever factors those are."""
        return _distinct(key.system for key in self.keys)

    @cached_property
    def settings(self) -> tuple[Levels, ...]:
        return tuple(filter(None, dict.fromkeys(key.setting for key in self.keys)))

    @cached_property
    def setting_factors(self) -> tuple[str, ...]:
        """The task first, if there is one."""
        factors = _distinct(factor for setting in self.settings for factor in setting)
        return tuple(sorted(factors, key=lambda factor: factor != TASK))

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        return _distinct(setting.get(TASK) for setting in self.settings)

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        return _distinct(key.metric for key in self.keys)

    @cached_property
    def run_source(self) -> VarianceSource:
        return labels.run_source(self.results.all_estimates)

    @cached_property
    def family(self) -> int:
        """How many tests the p values are adjusted for."""
        return self.results.family or sum(each.p is not None for each in self.results.comparisons)

    @property
    def label(self) -> str:
        """The label by which the paper refers to the table."""
        return self.spec.label or "tab:" + re.sub(r"[^A-Za-z0-9:._/+-]", "-", self.name)

    @property
    def power(self) -> str:
        """`80%`."""
        return labels.percentage(self.study.rules.power)

    @property
    def alpha(self) -> str:
        """`0.05`."""
        return f"{self.study.rules.alpha:g}"

    @cached_property
    def level(self) -> str:
        """`95%`."""
        return labels.percentage(self.study.rules.level)

    @cached_property
    def adjusted_level(self) -> str | None:
        """`98.75%`, where the intervals of differences are adjusted for their family."""
        levels = (each.comparison.estimate.adjusted_level for each in self.results.comparisons)
        level = next(filter(None, levels), None)
        return labels.percentage(1 - float(f"{1 - level:.3g}")) if level else None

    @property
    def level_of_differences(self) -> str:
        """`95%` or `adjusted 95%`."""
        return f"adjusted {self.level}" if self.adjusted_level else self.level

    @property
    def block_stub(self) -> str:
        """What stands above a column of blocks' headings."""
        return {(): "Metric", (TASK,): "Task"}.get(self.setting_factors, "Setting")

    def say(self, template: str, /, **variables: object) -> Text:
        """The wording in `sentences/<template>.txt.j2`, which also sees `level` and `runs`."""
        rules, runs = self.study.rules, self.run_source.plural
        length = rules.notes if template.startswith("note-") else rules.sentences
        name = self.templates.shortest(template) if length == "short" else template
        return self.templates.say(name, **{"level": self.level, "runs": runs, **variables})

    def with_statistic(self, *statistics: str) -> list[RoundedEntry]:
        return [each for key, each in self.entries.items() if key.statistic in statistics]

    def side(self, comparison: Key, side: Levels) -> RoundedEntry | None:
        """The own score of what a comparison's key has as `compared`, or as `against`."""
        return self.entries.get(replace(comparison, compared=side, against=NO_LEVELS))

    def levels_of(self, system: str | None) -> Levels:
        """The levels behind a name by which the config refers to a competitor."""
        return self._competitors.get(system) or Levels.of(
            **dict.fromkeys(self.spec.compared[:1], system)
        )

    def system_label(self, system: str | None) -> Text:
        return labels.levels_label(self.study, self.levels_of(system))

    def name_in_sentence(self, system: Levels) -> Text:
        """Its label. One that two systems share gets the group or the id, which tell them apart."""
        return self._names_in_sentences.get(system) or labels.levels_label(self.study, system)

    @cached_property
    def fixed(self) -> Levels:
        """The factors that `where` holds at one level, as far as the config calls them factors."""
        where, shown = self.spec.where.items(), (TASK, *self.spec.placed)
        known = self.study.factors.keys() - {*shown}
        return Levels({name: own[0] for name, own in where if len(own) == 1 and name in known})

    @cached_property
    def place_words(self) -> Callable[[Levels, str | None, str | None], dict[str, object]]:
        """The variables by which a sentence names a setting, a metric and a group."""

        @cache
        def words(setting: Levels, metric: str | None, group: str | None) -> dict[str, object]:
            is_average = setting.get(TASK) == AVERAGE
            return {
                "metric": self.metric_in_sentence(Key(setting=setting, metric=metric)),
                "task": labels.task_label(self.study, setting),
                "setting": labels.series(labels.factor_labels(self.study, setting | self.fixed)),
                "group": Text.of(group or ""),
                "is_average": is_average,
                "mixed_metrics": is_average and self.averages_unlike(metric, group),
            }

        return words

    @cached_property
    def warning_codes(self) -> set[str]:
        return {warning.code for warning in self.results.warnings}

    def tunings_of(self, key: Key) -> list[Tuning]:
        """The choices that a result rests on."""
        if not self.results.tunings:
            return []
        return self._tunings.get(key.levels.only(*self._tuned_by), [])

    def tuned(self, key: Key) -> dict[str, str]:
        """The chosen level of each hyperparameter. Commas join those of several choices."""
        chosen = [each.chosen for each in self.tunings_of(key)]
        return (
            {factor: ", ".join(each[factor] for each in chosen) for factor in chosen[0]}
            if chosen
            else {}
        )

    def metric_in_sentence(self, key: Key) -> Text:
        """`accuracy`, or `normalized reward`."""
        name = labels.metric_in_sentence(self.study, key.metric)
        return "normalized " * self.is_normalized(key.task) + name

    def block_in_sentence(self, key: Key) -> Text:
        """`accuracy on MNLI`."""
        setting = labels.setting_label(self.study, key.setting)
        return Text.join(" on ", filter(None, [self.metric_in_sentence(key), setting]))

    def block_heading(self, key: Key) -> Text:
        """The setting, and the metric where it is not the same throughout."""
        setting = labels.setting_label(self.study, key.setting)
        if setting and len(self.metrics) == 1:
            return setting
        return labels.comma_list(setting, labels.metric_label(self.study, key.metric))

    def method(self, name: str) -> Method:
        """In the words for this table's runs. A method that is unknown goes by its id."""
        method, runs = self.methods.get(name) or Method(name), self.run_source
        phrase, *assumes = (
            words.replace("{runs}", runs.plural).replace("{run}", runs.key)
            for words in (method.phrase, *method.assumes)
        )
        return Method(phrase, tuple(assumes), method.references)

    def is_normalized(self, task: str | None) -> bool:
        tasks = set(self.tasks) - {AVERAGE} if task == AVERAGE else {task}
        return any(self.study.task(each).normalize for each in tasks)

    def higher_is_better(self, key: Key) -> bool:
        """The study's direction for a result. An average has that of the tasks in it."""
        task = key.task
        if task == AVERAGE:
            task = next((each.task for each in self.entries if each.metric == key.metric), None)
        return self.study.higher_is_better(key.metric or "", task)

    def averages_unlike(self, metric: str | None, group: str | None = None) -> bool:
        """Whether this metric's average takes in tasks that have another metric of their own."""
        tasks = self.spec.tasks or self.study.tasks if TASK in self.spec.averaged else self.tasks
        own = {each.metric for each in map(self.study.task, tasks) if group in (None, each.group)}
        return metric in self.spec.metrics[:1] and not own <= {None, metric}

    def require(self, key: str, names: Iterable[str], known: Sequence[str]) -> None:
        """Refuse a name under the table's `key` that the table does not have."""
        for name in names:
            if name not in known:
                message = f"`tables.{self.name}.{key}` names `{name}`, which is not in this table."
                raise refusal(message, suggestion(name, known))

    @cached_property
    def _names_in_sentences(self) -> dict[Levels, Text]:
        systems = filter(None, self._competitors.values())
        names = {system: labels.levels_label(self.study, system) for system in systems}
        for alike in grouped(names, lambda system: names[system].plain).values():
            groups = {system: self.study.system(system).group for system in alike}
            by_group = len({*groups.values()} - {None}) == len(alike)
            for system in alike if len(alike) > 1 else ():
                names[system] += f" ({(by_group and groups[system]) or system.name})"
        return names

    @cached_property
    def _tunings(self) -> dict[Levels, list[Tuning]]:
        return grouped(self.results.tunings, lambda each: each.cell)

    @cached_property
    def _tuned_by(self) -> tuple[str, ...]:
        return _distinct(factor for cell in self._tunings for factor in cell)

    @cached_property
    def _competitors(self) -> dict[str | None, Levels]:
        return {side.name: side for key in self.keys for side in (key.against, key.compared)}


def _distinct(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name is not None)
