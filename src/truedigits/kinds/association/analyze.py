"""The association of two fields on each task."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from truedigits.config.study import Study
from truedigits.errors import count, refusal, suggestion
from truedigits.inference.selection import select_settings, select_systems
from truedigits.kinds.association.spec import Spec
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    CORRELATION,
    COUNT,
    EXPLAINED,
    RATIO,
    BuildWarning,
    Entry,
    Findings,
    Quantity,
    Scale,
)
from truedigits.model.keys import NO_LEVELS, SYSTEM, Key, Levels
from truedigits.model.variance import CLUSTERS, ITEMS
from truedigits.scores import tidy
from truedigits.scores.categoricals import used
from truedigits.scores.naming import setting_name
from truedigits.scores.scores import Scores
from truedigits.stats.anova import Untestable, one_way_anova
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.association import (
    cramers_v,
    expected_counts,
    fisher_exact_p,
    pearson_r,
    squared,
    variance_inflation,
)
from truedigits.stats.effects import odds_ratio

_MOST_LEVELS = 50
_LEAST = 4
"""The fewest pairs that give a correlation an interval."""
_LEAST_EXPECTED = 5
_UNEVEN = 1.5

_TRUTH = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    values: Floats
    """Numbers, or else positions in `words`."""
    words: tuple[str, ...] | None = None
    forced: bool = False
    """Numbers that are declared to be categories."""

    @property
    def is_categorical(self) -> bool:
        """Two values are two categories, whatever they are called."""
        return self.words is not None or self.forced or len(np.unique(self.values)) <= 2

    def categories(self) -> tuple[list[str], Ints]:
        """The levels that occur, and each value's place among them."""
        found, codes = np.unique(self.values, return_inverse=True)
        names = [self.words[int(v)] if self.words else f"{v:.12g}" for v in found.tolist()]
        return names, codes

    def take(self, rows: slice) -> Variable:
        return replace(self, values=self.values[rows])

    def is_constant_within(self, groups: Ints) -> bool:
        """`groups` run from 0 without gaps."""
        return bool((self._one_of_each(groups)[groups] == self.values).all())

    def per(self, groups: Ints, unit: str) -> Variable:
        """One value for each group: its own, or its mean."""
        if self.is_constant_within(groups):
            return replace(self, values=self._one_of_each(groups))
        if self.words is not None or self.forced:
            raise refusal(
                f"`{self.name}` takes several values within one {unit}, and the rows of one {unit} "
                "are not independent, so they must be averaged.",
                f"Code `{self.name}` as 0 and 1, or keep one row of each with `where`.",
            )
        return replace(self, values=np.bincount(groups, self.values) / np.bincount(groups))

    def _one_of_each(self, groups: Ints) -> Floats:
        some = np.empty(int(groups.max()) + 1)
        some[groups] = self.values
        return some


def _variable_of(name: str, rows: pd.DataFrame, *, categorical: bool) -> Variable:
    """Text is taken as numbers where all of it reads as numbers."""
    if tidy.holds_numbers(rows, name):
        return Variable(name, tidy.numbers(rows, name), forced=categorical)
    text = tidy.texts(rows, name).remove_unused_categories()
    words: list[str] = text.categories.tolist()
    numbers = [_number(word) for word in words]
    odd = [word for word, number in zip(words, numbers, strict=True) if number is None]
    if not odd and name != SYSTEM and not categorical:
        return Variable(name, np.array(numbers)[text.codes])
    mostly_numbers = len(words) - len(odd) > 10 and odd and not categorical
    if name != SYSTEM and (len(words) > _MOST_LEVELS or mostly_numbers):
        why = f", and `{odd[0]}` is not a number" if odd else ""
        raise refusal(
            f"`{name}` has {len(words):,} different values{why}.",
            f"Use a field of numbers, or one of at most {_MOST_LEVELS} categories (listed under "
            "`categorical` if most are numbers). Leave the cell of a missing value empty, and "
            "set `missing: drop`.",
        )
    return Variable(name, text.codes.astype(float), tuple(words))


def _number(word: str) -> float | None:
    try:
        number = _TRUTH[word.casefold()] if word.casefold() in _TRUTH else float(word)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in word else None


@dataclass(frozen=True, eq=False)
class Units:
    """One x and one y for each independent unit."""

    x: Variable
    y: Variable
    unit: str
    """`system`, or a source of variance such as `seed`."""
    compared: Levels
    """Whose units these are, where each system is analysed by itself."""
    averaged: bool
    ignores_clusters: bool
    files: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _PairedRows:
    """The rows of one setting that have both fields."""

    x: Variable
    y: Variable
    rows: pd.DataFrame
    compared: tuple[str, ...]
    replicates: tuple[str, ...]

    def units(self) -> Iterator[Units]:
        """Fields that both vary within systems are related within each: pooling confounds."""
        systems = self._groups(*self.compared)
        if systems.max() == 0 or self._one_is_constant_within(systems):
            yield self._collapsed(self._unit())
        elif np.bincount(systems).min() < _LEAST:
            yield self._collapsed(SYSTEM)
        else:
            for levels, block in tidy.cell_rows(self.rows, self.compared).items():
                x, y = self.x.take(block), self.y.take(block)
                own = replace(self, x=x, y=y, rows=self.rows.iloc[block])
                yield own._collapsed(own._unit(), levels)

    def _unit(self) -> str:
        systems, runs = self._groups(*self.compared), self._groups(*self.compared, *self.replicates)
        n_systems = int(systems.max()) + 1
        for choice in (self.x, self.y):
            if n_systems > 1 and choice.is_constant_within(systems):
                shared = len(np.unique(choice.values)) < n_systems
                if shared or (not choice.is_categorical and n_systems >= _LEAST):
                    return SYSTEM
        per_run = runs.max() + 1 > n_systems and self._one_is_constant_within(runs)
        if per_run or self.rows[ITEMS.key].hasnans:
            return self.replicates[0]
        if self._groups(ITEMS.key).max() < self._groups(*self.compared, ITEMS.key).max():
            raise refusal(
                f"`{self.x.name}` and `{self.y.name}` compare systems on the same items, which are "
                "then pairs and not independent rows.",
                "Use `kind: comparison`, which pairs them and gives the odds ratio, or "
                "`kind: anova`.",
            )
        clustered = not self.rows[CLUSTERS.key].hasnans
        if clustered and self._one_is_constant_within(self._groups(CLUSTERS.key)):
            return CLUSTERS.key
        return ITEMS.key

    def _collapsed(self, unit: str, compared: Levels = NO_LEVELS) -> Units:
        keys = {SYSTEM: self.compared, self.replicates[0]: (*self.compared, *self.replicates)}
        x, y, groups = self.x, self.y, self._groups(*keys.get(unit, [unit]))
        clustered = unit == ITEMS.key and self._groups(CLUSTERS.key).max() not in (0, groups.max())
        averaged = not (x.is_constant_within(groups) and y.is_constant_within(groups))
        files = used(tidy.ids(self.rows, tidy.FILE))
        x, y = x.per(groups, unit), y.per(groups, unit)
        return Units(x, y, unit, compared, averaged, clustered, files)

    def _one_is_constant_within(self, groups: Ints) -> bool:
        return self.x.is_constant_within(groups) or self.y.is_constant_within(groups)

    def _groups(self, *keys: str) -> Ints:
        """For each row, the number of its combination of these keys."""
        groups = self.rows.groupby(list(keys), observed=True, dropna=False)
        return np.asarray(groups.ngroup(), np.int64)


@dataclass(frozen=True)
class Association:
    statistic: str
    estimate: Estimate
    scale: Scale = EXPLAINED
    level: str | None = None
    """Of x, for an odds ratio."""
    labels: dict[str, str] = field(default_factory=dict)


def _associations(x: Variable, y: Variable, spec: Spec, level: float) -> list[Association]:
    if x.is_categorical and y.is_categorical:
        return list(_of_categories(x, y, spec, level))
    groups, numbers = (x, y) if x.is_categorical else (y, x)
    if not groups.is_categorical:
        return _of_numbers(x.values, y.values, level, {})
    names, codes = groups.categories()
    if len(names) == 2:
        high = (
            1 - _place(names, spec, "reference", 0)
            if groups is x
            else _place(names, spec, "positive", 1)
        )
        coding = {"coded": groups.name, "coded_1": names[high], "coded_0": names[1 - high]}
        coding = {} if (names[1 - high], names[high]) == ("0", "1") else coding
        return _of_numbers((codes == high).astype(float), numbers.values, level, coding)
    test = one_way_anova([numbers.values[codes == i] for i in range(len(names))], level=level)
    return [Association("eta2", replace(test.eta2, p=test.p)), Association("omega2", test.omega2)]


def _of_numbers(x: Floats, y: Floats, level: float, labels: dict[str, str]) -> list[Association]:
    r = pearson_r(x, y, level=level)
    return [
        Association("r", r, CORRELATION, labels=labels),
        Association("r2", replace(squared(r), p=None)),
    ]


def _of_categories(x: Variable, y: Variable, spec: Spec, level: float) -> Iterator[Association]:
    (rows, row), (columns, column) = x.categories(), y.categories()
    table = np.zeros((len(rows), len(columns)))
    np.add.at(table, (row, column), 1)
    v, test = cramers_v(table, level=level), "chi-square"
    if expected_counts(table).min() < _LEAST_EXPECTED:
        test = "fisher-exact" if table.shape == (2, 2) else "sparse-chi-square"
        v = replace(v, p=fisher_exact_p(table)) if table.shape == (2, 2) else v
    yield Association("cramers_v", v, labels={"test": test})
    if len(columns) == 2:
        base, event = _place(rows, spec, "reference", 0), _place(columns, spec, "positive", 1)
        counts = [(int(each[event]), int(each.sum())) for each in table]
        labels = {"reference": rows[base], "positive": columns[event]}
        for index, name in enumerate(rows):
            if index != base:
                ratio = odds_ratio(*counts[index], *counts[base], level=level)
                yield Association("odds_ratio", ratio, RATIO, name, labels)


def _place(levels: Sequence[str], spec: Spec, key: str, default: int) -> int:
    name: str | None = getattr(spec, key)
    if name is None:
        return default
    name = name if name in levels else {"true": "1", "false": "0"}.get(name.casefold(), name)
    if name not in levels:
        owner = spec.x if key == "reference" else spec.y
        raise refusal(
            f"`{key}` names `{name}`, which `{owner}` never is.", suggestion(name, levels)
        )
    return levels.index(name)


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    for name in (spec.x, spec.y):
        if study.metric(name).compute:
            raise refusal(
                f"`{name}` is computed from many rows, so no row has a value of it to relate.",
                "Use `kind: anova` with `factor`, which takes computed metrics.",
            )
    systems = select_systems(scores, spec, study)
    entries: list[Entry] = []
    warnings: list[BuildWarning] = []
    places = {levels: place for place, levels in enumerate(systems.values())}
    for setting in select_settings(scores, spec, study):
        rows, lacking = _complete_rows(scores, setting, systems, spec)
        warnings += lacking
        if not len(rows):
            continue
        x, y = (_variable_of(n, rows, categorical=n in spec.categorical) for n in (spec.x, spec.y))
        blocks = _PairedRows(x, y, rows, spec.compared, scores.roles.replicates).units()
        for units in sorted(blocks, key=lambda units: places.get(units.compared, 0)):
            key = Key(compared=units.compared, setting=setting)
            found = _measures(units, key, spec, study.rules.level)
            entries += [_entry(measure, units, key) for measure in found]
            warnings += _warnings(units, found)
    if not entries:
        raise refusal(
            f"no row has both `{spec.x}` and `{spec.y}`.",
            "They must stand in the same rows of one source.",
        )
    return Findings(estimates=tuple(entries), warnings=tuple(warnings))


def _complete_rows(
    scores: Scores, setting: Levels, systems: Mapping[str, Levels], spec: Spec
) -> tuple[pd.DataFrame, list[BuildWarning]]:
    rows = scores.rows(setting, across=spec.compared)
    chosen = np.zeros(len(rows), bool)
    for levels, block in tidy.cell_rows(rows, spec.compared).items():
        chosen[block] = levels.name in systems
    has_x, has_y = (tidy.has_value(rows, name) & chosen for name in (spec.x, spec.y))
    complete = rows[has_x & has_y]
    if not (lacking := int((has_x ^ has_y).sum())):
        return complete, []
    what = count(lacking, "row") + (f" of {setting.name}" if setting else "")
    message = f"Left out: {what} with only one of `{spec.x}` and `{spec.y}`."
    return complete, [BuildWarning("incomplete-rows", message, message.replace("`", ""))]


def _measures(units: Units, key: Key, spec: Spec, level: float) -> list[Association]:
    names = {"for": key.system, "on": setting_name(key.setting)}
    where = "".join(f" {word} `{name}`" for word, name in names.items() if name)
    n = len(units.x.values)
    why = f"it needs {_LEAST} independent values, and has {count(n, units.unit)}" * (n < _LEAST)
    for each in (units.x, units.y):
        if len(levels := each.categories()[0]) < 2:
            why = why or f"`{each.name}` is `{levels[0]}` for every {units.unit}"
    if not why:
        try:
            return _associations(units.x, units.y, spec, level)
        except Untestable as reason:
            why = str(reason)
    raise refusal(
        f"`{spec.x}` and `{spec.y}` have no association to report{where}: {why}.",
        "Add data, or leave that part out with `systems` or `tasks`.",
    )


def _entry(measure: Association, units: Units, key: Key) -> Entry:
    n, over = len(units.x.values), f"{units.unit}s"
    return Entry(
        key=replace(key, group=measure.level, statistic=measure.statistic),
        estimate=replace(
            measure.estimate, varies=(over,), n_items=n if units.unit == ITEMS.key else None
        ),
        scale=measure.scale,
        extras={"n": Quantity(Estimate(value=n, method="count"), COUNT)},
        labels={"x": units.x.name, "y": units.y.name, "over": over, **measure.labels},
        files=units.files,
    )


def _warnings(units: Units, found: Sequence[Association]) -> Iterator[BuildWarning]:
    if units.averaged:
        yield BuildWarning(
            "averaged-rows",
            f"The rows of one {units.unit} are not independent, so each {units.unit} counts once, "
            "with its values averaged.",
            f"Values are averaged within each {units.unit}.",
        )
    if units.ignores_clusters:
        yield BuildWarning(
            "clusters-ignored",
            f"`{units.x.name}` and `{units.y.name}` both vary within clusters, and items count as "
            "independent. If both also differ between clusters, the intervals are too narrow.",
            "The intervals do not allow for the items' clusters.",
        )
    if any(measure.labels.get("test") == "sparse-chi-square" for measure in found):
        yield BuildWarning(
            "sparse-table",
            f"Some combinations of `{units.x.name}` and `{units.y.name}` are expected under 5 "
            "times, so V runs high and its p is rough. Merge rare categories, or add data.",
            "Some expected counts are under 5.",
        )
    if found[0].statistic == "r" and variance_inflation(units.x.values, units.y.values) > _UNEVEN:
        yield BuildWarning(
            "uneven-scatter",
            f"A few extreme values of `{units.x.name}` or `{units.y.name}` weigh heavily in r, so "
            "its interval is too narrow. Check them, or relate logarithms or ranks.",
            "The data are far from normal, so the interval of r is likely too narrow.",
        )
    if any(measure.estimate.method == "woolf-haldane" for measure in found):
        note = "Where a count is 0, the odds ratio adds 0.5 to all four counts."
        yield BuildWarning("empty-cell", note, note)
