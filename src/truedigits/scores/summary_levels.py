"""Items and levels whose scores show that they sum up the others, or that they do not.

A name such as `all` or `sum` only makes a candidate. It is then held against the other levels in
each group of rows that agree in every other key.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from truedigits import vocabulary
from truedigits.config.source import STEP, Request
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels
from truedigits.model.shares import slack
from truedigits.model.variance import ITEMS
from truedigits.readers.patterns import known_values
from truedigits.scores import tidy
from truedigits.scores.categoricals import arrow_names, used
from truedigits.scores.identity import identify
from truedigits.scores.log import ReadLog
from truedigits.scores.roleless import Reread
from truedigits.scores.scores import SUMS_UP
from truedigits.scores.sizes import size_columns
from truedigits.scores.tidy import FILE, State, ids, numbers, states
from truedigits.stats.arrays import Mask

_BY_CHANCE = 0.1
"""How seldom a level may fit by chance, where its name does not plainly say that it sums up."""
_MOST_CANDIDATES = _SAMPLE = 200
_MEMBER = "member "
_IS_EXACT = "has the mean or the sum of the others' scores"
_WORD = re.compile(r"[^\W_]+")
_TOTAL_OF_TASKS = re.compile("overall|total", re.IGNORECASE)
_HINT = rf"(?:^|[\W_])(?:{'|'.join(sorted(vocabulary.CENTRE))})(?:[\W_]|$)"

_STATISTICS: dict[str, Callable[[pd.DataFrame], list[Any]]] = {
    "min|minimum": lambda of: [of["min"]],
    "max|maximum": lambda of: [of["max"]],
    "range": lambda of: [of["max"] - of["min"]],
    "median": lambda of: [of["median"]],
    "count": lambda of: [of["count"]],
    "sd|std|stdev|stddev": lambda of: [
        of["var"] ** 0.5,
        (of["var"] * (1 - 1 / of["count"])) ** 0.5,
    ],
    "var|variance": lambda of: [of["var"], of["var"] * (1 - 1 / of["count"])],
    "se|sem|stderr": lambda of: [(of["var"] / of["count"]) ** 0.5],
}
"""What each of these names may stand for, from the others' statistics."""


def without_summaries(
    frame: pd.DataFrame, request: Request, log: ReadLog, reread: Reread
) -> pd.DataFrame:
    """Leave out what is no result, and warn of the levels that sum up others."""
    if request.has_battles:
        return frame
    for key in (ITEMS.key, *request.roles.factors):
        levels = _KeyLevels(frame, key, request, log)
        if key == ITEMS.key:
            names = [*_items(levels)]
        else:
            judge = _systems if key in request.roles.compared else _levels
            names = [*judge(_unfiltered(levels, reread), levels.names)]
        if names:
            rows = np.asarray(ids(frame, key).isin(names))
            files, column = ids(frame, FILE)[rows], ids(frame, key)[rows]
            log.summaries += {*zip(map(str, files), map(str, column), strict=True)}
            frame = tidy.take_rows(frame, ~rows)
    return frame


def _unfiltered(levels: _KeyLevels, reread: Reread) -> _KeyLevels:
    """A summary is over the levels that `exclude` leaves out, too."""
    request, source = levels.request, levels.request.source
    if levels.key not in source.exclude or not levels.hinted:
        return levels
    others = {name: values for name, values in source.exclude.items() if name != levels.key}
    wider = request.model_copy(update={"source": source.model_copy(update={"exclude": others})})
    return replace(levels, frame=identify(reread(wider, None), wider, ReadLog()))


def _items(levels: _KeyLevels) -> Iterator[str]:
    """A closing `Mean` is one unless its scores deny it. Elsewhere they must show it."""
    closing = used(levels.column[tidy.marked(levels.frame, tidy.CLOSING)])
    fits = {name: levels.fit(name, closing) for name in dict.fromkeys([*closing, *levels.hinted])}
    centres = [
        name
        for name, fit in fits.items()
        if fit.is_exact(_BY_CHANCE) or (name in closing and levels.may_close(name, fit))
    ]
    yield from centres
    for name, fit in fits.items():
        if name in centres:
            continue
        if name in closing and centres and fit.matches_its_name():
            yield name
        elif _is_plain(name) and fit.is_between:
            levels.doubt(name, "may sum up the others, though it is not their plain mean")


def _systems(levels: _KeyLevels, present: Collection[str]) -> Iterator[str]:
    """A `Total` that is the sum of the others is no system, nor are the statistics beside it."""
    statistics = levels.statistics
    for name in filter(present.__contains__, levels.candidates(is_compared=True)):
        fit = levels.fit(name, statistics)
        if _is_plain(name) and fit.is_exact(_BY_CHANCE):
            yield name
            yield from (n for n in statistics if levels.fit(n, statistics).matches_its_name())
        elif fit.is_exact(math.inf if levels.is_clear(name) else _BY_CHANCE):
            levels.doubt(name, _IS_EXACT)


def _levels(levels: _KeyLevels, present: Collection[str]) -> Iterator[str]:
    for name in filter(present.__contains__, levels.candidates(is_compared=False)):
        fit = levels.fit(name, levels.statistics)
        if not (levels.key == TASK and name in levels.statistics and _TOTAL_OF_TASKS.search(name)):
            _mark_or_doubt(levels, name, fit)
        elif fit.is_mostly_possible:
            yield from [name] * (name not in levels.declared)
            levels.mark(name)
        else:
            levels.doubt(name, "is named like a total, but its scores are none")


def _mark_or_doubt(levels: _KeyLevels, name: str, fit: _Balance) -> None:
    is_clear, is_parent = levels.is_clear(name), name in levels.parents
    is_hinted = is_parent or name in levels.hinted
    is_exact = fit.is_exact(math.inf if is_clear else _BY_CHANCE)
    # A level that is averaged over is one of a kind. One that is shown may be `features: all`.
    is_shown = levels.key in levels.request.roles.optional
    is_weighted = is_hinted and not is_shown and not is_exact and fit.is_weighted
    if is_hinted and (is_exact or (is_weighted and levels.says_it_is_all(name))):
        levels.mark(name)
    elif is_exact:
        levels.doubt(name, _IS_EXACT)
    elif (is_weighted and (is_clear or is_parent)) or (
        levels.claims_to_sum_up(name) and fit.is_between
    ):
        levels.doubt(name, "may sum up some of the others")


# --- What a name says ----------------------------------------------------------------------------
#
# From the weakest sign to the strongest:
#   hinted    it has a word such as `all`, `total` or `avg`
#   clear     it starts or ends with a word for a mean, as `glue_avg` does, or is plain
#   plain     it has only such words, as `macro avg` has
# A parent, such as `mmlu` beside `mmlu_law` and `mmlu_virology`, counts as hinted.


def _words(name: str) -> list[str]:
    return _WORD.findall(name.casefold())


def _is_plain(name: str) -> bool:
    """Whether a name says nothing but that it sums up, as `macro avg` does."""
    words = {*_words(name)}
    return bool(words & vocabulary.CENTRE) and (
        words <= vocabulary.CENTRE or vocabulary.is_summary(name)
    )


def _is_named_a_mean(name: str) -> bool:
    words = _words(name)
    return not {"avg", "average", "mean", "overall"}.isdisjoint([*words[:1], *words[-1:]])


def _stem(name: str) -> list[str]:
    """The words that a summary shares with its members: `quiz` of `quiz:_average`."""
    return [word for word in _words(name) if word not in vocabulary.CENTRE]


# --- What the scores say -------------------------------------------------------------------------


@dataclass(frozen=True)
class _Balance:
    """One level's scores beside statistics of the others', for each column and set of others."""

    name: str
    tables: Sequence[pd.DataFrame]
    """A row for each group."""

    def is_exact(self, chance: float) -> bool:
        """Whether it is their mean or their sum, and would be so by chance less often than this."""
        return any(
            _equals(of, of[centre], terms) and _chance(of, of[centre], terms) < chance
            for of in self.tables
            if of["count"].max() > 1
            for centre, terms in (("mean", 1), ("weighted", 1), ("sum", of["count"]))
        )

    @property
    def is_between(self) -> bool:
        """As a mean with unknown weights is. It is at an end only where the others are alike."""

        def holds(of: pd.DataFrame) -> bool:
            inside = (of["min"] < of["own"]) & (of["own"] < of["max"])
            return bool((inside | ((of["own"] - of["mean"]).abs() <= of["slack"])).all())

        return bool(self.tables) and all(map(holds, self.tables))

    @property
    def is_a_sum(self) -> bool:
        """Of the others, and perhaps of rows that are left out."""
        return all(
            (of["own"] >= of["sum"] - of["slack"] * of["count"]).all()
            and (of["own"] > of["max"]).any()
            for of in self.tables
        )

    @property
    def is_possible(self) -> bool:
        each = (_Balance(self.name, [of]) for of in self.tables)
        return all(fit.is_between or fit.is_a_sum for fit in each)

    @property
    def is_mostly_possible(self) -> bool:
        """A system that lacks a task, or a rounded tie, does not decide for all."""

        def share(of: pd.DataFrame) -> float:
            between = of["own"].between(of["min"] - of["slack"], of["max"] + of["slack"])
            return float((between | (of["own"] >= of["sum"] - of["slack"] * of["count"])).mean())

        return all(share(of) >= 0.5 for of in self.tables)

    @property
    def is_weighted(self) -> bool:
        """Whether one set of weights makes it their mean in every group, and those are unknown."""
        from scipy.optimize import nnls

        def holds(of: pd.DataFrame) -> bool:
            members = of.filter(like=_MEMBER).dropna()
            gaps = members.sub(of["own"][members.index], axis=0) / of["slack"].max()
            heavy = 100 * max(np.abs(gaps.to_numpy()).max(initial=0), 1)
            system = np.r_[gaps.to_numpy(), np.full((1, gaps.shape[1]), heavy)]
            weights = nnls(system, np.r_[np.zeros(len(gaps)), heavy])[0]
            return bool(len(gaps) and np.abs(gaps.to_numpy() @ weights).max() <= 1)

        unknown = (not of["sized"].any() and of["count"].max() > 1 for of in self.tables)
        return bool(self.tables) and all(unknown) and all(map(holds, self.tables))

    def matches_its_name(self) -> bool:
        """For a name such as `max` or `SD`."""
        ways = _statistic(self.name)
        return ways is not None and all(
            any(_equals(of, value) for value in ways(of)) for of in self.tables
        )


def _statistic(name: str) -> Callable[[pd.DataFrame], list[Any]] | None:
    found = (own for names, own in _STATISTICS.items() if name.casefold() in names.split("|"))
    return next(found, None)


def _equals(of: pd.DataFrame, value: Any, terms: Any = 1) -> bool:
    return bool(((of["own"] - value).abs() <= of["slack"] * terms).all())


def _chance(of: pd.DataFrame, value: Any, terms: Any) -> float:
    spread = np.maximum(of["max"] - of["min"], (value - of["mean"]).abs())
    width = np.maximum(2 * of["slack"] * terms, of["own"] % 1 == 0)
    return float((width / spread).clip(upper=1).prod())


@dataclass(frozen=True, eq=False)
class _KeyLevels:
    """The levels of one key."""

    frame: pd.DataFrame
    key: str
    request: Request
    log: ReadLog

    @cached_property
    def column(self) -> pd.Categorical:
        return ids(self.frame, self.key)

    @cached_property
    def names(self) -> tuple[str, ...]:
        codes = self.column.codes
        return used(self.column[tidy.starts(codes)])

    @cached_property
    def statistics(self) -> list[str]:
        return [name for name in self.names if vocabulary.is_summary(name)]

    @cached_property
    def declared(self) -> set[str]:
        listed = (use.tasks or () for use in self.request.column_uses if self.key == TASK)
        return {*known_values(self.request).get(self.key, ())}.union(*listed)

    @cached_property
    def hinted(self) -> list[str]:
        """Items can be whole sentences, so only a plain name counts among them."""
        names = arrow_names(self.column)
        found = names.filter(pc.match_substring_regex(names, _HINT, ignore_case=True)).to_pylist()
        if self.key == ITEMS.key:
            found = [name for name in found if name not in self.declared and _is_plain(name)]
        found += filter(self.is_plain, {"accuracy"} & {*self.names} if found else ())
        return list(found[:_MOST_CANDIDATES])

    def is_plain(self, name: str) -> bool:
        """scikit-learn's report has the row `accuracy` above `macro avg`."""
        return _is_plain(name) or (name == "accuracy" and "macro avg" in self.column.categories)

    def is_clear(self, name: str) -> bool:
        """Whether its name alone makes it likely that it sums up."""
        return self.is_plain(name) or _is_named_a_mean(name)

    def says_it_is_all(self, name: str) -> bool:
        """`macro` and `global` may well be tasks, and so may `ALL` among other acronyms."""
        is_acronym = all(each.isupper() for each in self.names)
        says_so = name.casefold() in ("all", "accuracy") or _is_named_a_mean(name)
        return self.is_plain(name) and says_so and not (name == "ALL" and is_acronym)

    def claims_to_sum_up(self, name: str) -> bool:
        """Such a level is never counted among the others that a summary is held against."""
        return self.says_it_is_all(name) or _is_named_a_mean(name)

    @cached_property
    def parents(self) -> list[str]:
        """Names that begin several others, as `mmlu` does."""
        by_words = {tuple(_words(name)): name for name in self.names}
        begun = pd.Series([own[:i] for own in by_words for i in range(1, len(own))], dtype=object)
        several = (start for start, n in begun.value_counts().items() if n > 1)
        return [by_words[start] for start in several if start in by_words][:_MOST_CANDIDATES]

    def candidates(self, *, is_compared: bool) -> list[str]:
        """Among totals, a summary of any name stands first or last in its file."""
        if len(self.names) < 3:
            return []
        if is_compared:
            return [name for name in self.hinted if name not in self.declared]
        ends = []
        if len(self.names) > 3 and not len(ids(self.frame, ITEMS.key).categories):
            lines = np.abs(self.frame[tidy.LINE].to_numpy())
            ends = [int(lines.argmin()), int(lines.argmax())] if np.ptp(lines) else []
        return list(dict.fromkeys([*self.hinted, *self.parents, *used(self.column[ends])]))

    def may_close(self, name: str, fit: _Balance) -> bool:
        """Whether the last rows of a file, under a summary's name, may be one."""
        own, source = self._rows_of([name]), self.request.source
        for column in tidy.score_columns(self.frame):
            state = states(self.frame, column)
            if (state[own] > State.PERCENT.value).all() and (state[~own] < State.BLANK.value).any():
                return True
            if not tidy.holds_numbers(self.frame, column) and not name.islower():
                return True
        if not fit.tables:
            return False
        if name.casefold() == "sum":
            return fit.is_a_sum
        if _statistic(name):
            is_a_score = name.casefold().startswith(("min", "max", "median", "range"))
            return not name.islower() or (not is_a_score and fit.matches_its_name())
        if name in ("mean", "average", "avg") and not (source.where or source.exclude):
            return any(_equals(of, of[own]) for of in fit.tables for own in ("mean", "weighted"))
        return fit.is_possible or not _is_plain(name)

    def fit(self, name: str, statistics: Sequence[str]) -> _Balance:
        """Against the levels that share its stem, or else all. No summary is among them."""
        apart = {name, *statistics, *self._subtotals}
        others, stem = ~self._rows_of([*apart]), _stem(name)
        if stem and self.key != ITEMS.key and not vocabulary.is_summary(name):
            kin = [each for each in self.names if each not in apart and {*stem} < {*_words(each)}]
            others = self._rows_of(kin) if len(kin) > 1 else others
        own, columns = self._rows_of([name]), tidy.score_columns(self.frame)
        numeric = (column for column in columns if tidy.holds_numbers(self.frame, column))
        tables = (self._beside(column, own, others) for column in numeric)
        return _Balance(name, [table for table in tables if len(table)])

    @cached_property
    def _subtotals(self) -> list[str]:
        if self.key == ITEMS.key:
            return self.hinted
        return [*filter(self.claims_to_sum_up, self.hinted), *self.parents]

    def _rows_of(self, names: Sequence[str]) -> Mask:
        return np.asarray(self.column.isin([*names]))

    @cached_property
    def _points(self) -> pd.DataFrame:
        """Each row's group and level. A group has one score for each level."""
        roles, frame = self.request.roles, self.frame
        points = {"group": tidy.combined_codes(frame, [k for k in roles.run if k != self.key])}
        if (stated := tidy.steps(frame)) is not None and self.key != STEP:
            steps = pd.factorize(stated, use_na_sentinel=False)[0]
            points["group"] = pd.factorize(points["group"])[0] * (steps.max() + 1) + steps
        return pd.DataFrame({**points, "level": self.column.codes}, copy=False)

    def _beside(self, column: str, own: Mask, others: Mask) -> pd.DataFrame:
        values = numbers(self.frame, column)
        sizes = next(iter(size_columns(self.frame, column)), np.ones(len(values)))
        points = self._points.assign(value=values, size=np.nan_to_num(sizes, nan=1))
        valued = np.isfinite(values) & (self.column.codes >= 0)
        by_level = points[others & valued].groupby(["group", "level"])
        levels = by_level.agg(value=("value", "mean"), size=("size", "sum"))
        groups = levels.assign(part=levels["value"] * levels["size"]).groupby("group")
        table = groups["value"].agg(["mean", "sum", "min", "max", "median", "var", "count"])
        table["weighted"] = groups["part"].sum() / groups["size"].sum()
        table = table.assign(own=points[own & valued].groupby("group")["value"].mean())
        table["sized"] = groups["size"].max() > 1
        if self.key != ITEMS.key:
            table = table.join(levels["value"].unstack().add_prefix(_MEMBER))
        table = table.dropna(subset="own")
        # Programs drop closing zeros, so the finest score shows to what all were rounded.
        written = np.r_[table["own"][:_SAMPLE], values[others & valued][:_SAMPLE]]
        rounding = min(map(slack, written[written % 1 != 0].tolist()), default=1e-9)
        return table.assign(slack=rounding + 1e-6 * table["own"].abs())

    def mark(self, name: str) -> None:
        found = BuildWarning(SUMS_UP, f"`{name}` sums up others.", levels=Levels({self.key: name}))
        self.log.warnings.append(found)

    def doubt(self, name: str, found: str) -> None:
        message = (
            f"The {self.key} `{name}` {found}, and is read as a result like them. If it is their "
            f'summary, set `exclude: {{{self.key}: ["{name}"]}}` on source `{self.request.name}`.'
        )
        levels = Levels({self.key: name} if self.key != ITEMS.key else {})
        if name not in self.declared:
            self.log.warnings.append(BuildWarning("may-sum-up", message, levels=levels))
