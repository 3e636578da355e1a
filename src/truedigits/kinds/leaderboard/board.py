"""What a leaderboard prints at each point: a score, a cited number, or a difference."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from truedigits.formats.numbers import negated
from truedigits.kinds.leaderboard.cited import cited_cells
from truedigits.kinds.leaderboard.spec import Spec
from truedigits.layout import cells
from truedigits.layout.axes import key_at, point_of
from truedigits.layout.view import View
from truedigits.model.estimate import Style
from truedigits.model.keys import METRIC, TASK, Levels
from truedigits.model.likeness import grouped, without_noise
from truedigits.model.rounded import DIGIT_FIELDS, Rounded, RoundedComparison, RoundedEntry
from truedigits.model.table import Cell
from truedigits.model.text import Text

CITED, UNRANKED, DIFFERS = "†", "‡", "*"
_TIME_UNIT = re.compile(r"([nuµμm]?s|secs?|(milli)?seconds|min|minutes|h|hours)\b")
_TIME_NAME = re.compile(r"(?<![a-z])((run|wall)?time|latency|duration|ms|seconds)(?![a-z])")
_THOUSANDS = re.compile(r"(?<![.\d])\d{4,}")


@dataclass(frozen=True, eq=False)
class Board:
    view: View[Spec]

    @cached_property
    def entries(self) -> dict[Levels, RoundedEntry]:
        return {point_of(key): each for key, each in self.view.entries.items()}

    @cached_property
    def cited(self) -> dict[Levels, Cell]:
        return cited_cells(self.view)

    @cached_property
    def comparisons(self) -> dict[Levels, RoundedComparison]:
        """Each result's with the baseline, or with the best of the rest."""
        spec, found = self.view.spec, {}
        for key, each in self.view.comparisons.items():
            if spec.against or key.baseline == spec.baseline:
                found[point_of(key)] = each
            elif key.system == spec.baseline:
                # Among all pairs, this one may have been taken the other way round.
                turned = replace(
                    each, number=each.number and negated(each.number), bare={}, extras={}
                )
                found.setdefault(point_of(key) | key.against, turned)
        return found

    @cached_property
    def points(self) -> list[Levels]:
        """Those of the printed cells. Joined metrics have the point of the first."""
        joined = self.view.spec.joined
        every = (
            p | {METRIC: joined[0]} if p[METRIC] in joined else p
            for p in (*self.entries, *self.cited)
        )
        return list(dict.fromkeys(every))

    @cached_property
    def joined_on(self) -> dict[str | None, tuple[str, ...]]:
        """By task, up to the last that it has. An earlier one keeps its place, which names it."""
        joined = self.view.spec.joined
        points = (p for p in (*self.entries, *self.cited) if p[METRIC] in joined)
        return {
            task: joined[: 1 + max(joined.index(p[METRIC]) for p in own)]
            for task, own in grouped(points, lambda p: p.get(TASK)).items()
        }

    @cached_property
    def with_delta(self) -> dict[Levels, None]:
        """The points that have a difference, and where the table asks for one."""
        exact = (point for point, each in self.entries.items() if self._has_exact_delta(each))
        return dict.fromkeys(filter(self.has_delta, (*self.comparisons, *exact)))

    def metrics_at(self, point: Levels) -> list[Levels]:
        if point[METRIC] not in (joined := self.view.spec.joined):
            return [point]
        return [point | {METRIC: name} for name in self.joined_on.get(point.get(TASK), joined)]

    def mark(self, system: Levels) -> str | None:
        """Why a system is not ranked."""
        declared = self.view.study.system(system)
        return CITED if declared.published else None if declared.ranked else UNRANKED

    @cached_property
    def marks(self) -> set[str]:
        """Those that any system has."""
        compared = self.view.spec.compared
        return set(filter(None, map(self.mark, {point.only(*compared) for point in self.points})))

    def score(self, point: Levels) -> Cell:
        return _joined([cell for each in self.metrics_at(point) for cell in self._score(each)])

    def delta(self, point: Levels, *, under_heading: bool = False) -> Cell:
        """Blank where there is nothing to compare, as for the baseline itself.

        `under_heading` says that a heading names the ratio, which then needs no × after its limits.
        """
        parts = [self._delta(each) for each in self.metrics_at(point)]
        if not any(parts):
            system = point.only(*self.view.spec.compared)
            wanted = any(map(self.has_delta, self.metrics_at(point)))
            is_own = system.name == self.view.spec.baseline or self.mark(system) == CITED
            return cells.MISSING if wanted and not is_own else Cell()
        own = [each or cells.MISSING for each in parts]
        if under_heading and any(cell.number and cell.style != "bare" for cell in own):
            own = [replace(cell, text=Text()) if cell.number else cell for cell in own]
        return _joined(own)

    def is_duration(self, point: Levels) -> bool:
        """Whether the metric is a time to keep short, going by its unit or its name."""
        name, compared = point[METRIC], self.view.spec.compared
        metric = self.view.study.metric(name)
        words = f"{name} {metric.label or ''}".lower()
        is_time = _TIME_UNIT.match(metric.unit) if metric.unit else _TIME_NAME.search(words)
        return bool(is_time) and not self.view.higher_is_better(key_at(point, compared))

    def rank(self, point: Levels) -> Cell:
        ranks = (cells.rank_cell(self.entries.get(each)) for each in self.metrics_at(point))
        return _joined(list(ranks))

    def has_rank(self, point: Levels) -> bool:
        own = (self.entries.get(each) for each in self.metrics_at(point))
        return any(each and each.entry.rank_ci for each in own)

    def has_delta(self, point: Levels) -> bool:
        """Whether the table asks for a difference here."""
        spec = self.view.spec
        if self._is_exact(point) and point[METRIC] not in self._exact_with_delta:
            return False
        return not spec.delta_on or any(point.get(name) in spec.delta_on for name in (TASK, METRIC))

    def delta_style(self, point: Levels) -> Style:
        if self.view.spec.delta == "inline" or self._is_exact(point):
            return "bare"
        own = self.entries.get(point)
        return own.style if own and self.view.spec.delta else "interval"

    def merit(self, point: Levels) -> float | None:
        """The unrounded value, with its sign turned so that more is better."""
        if point in self.entries:
            value = self.entries[point].entry.estimate.value
        else:
            number = self.cited[point].number if point in self.cited else None
            value = float(number.value.replace(",", "")) if number else None
        rises = self.view.higher_is_better(key_at(point, self.view.spec.compared))
        return value if value is None or rises else -value

    def _score(self, point: Levels) -> list[Cell]:
        spec, rounded = self.view.spec, self.entries.get(point)
        if rounded is None:
            return [self.cited.get(point, cells.MISSING)]
        if (cell := self._with_separators(cells.entry_cell(rounded))).number is None:
            return [cell]
        tested = self.comparisons.get(point) if spec.significance else None
        if tested and tested.comparison.verdict != "unresolved":
            cell = replace(cell, marks=(*cell.marks, DIFFERS))
        if spec.shade:
            cell = replace(cell, shade=self._shades.get(point))
        delta = self._delta(point) if spec.delta == "inline" else None
        asides = [replace(delta, aside=True)] if delta and delta.number else []
        return [cell, *asides, *cells.failure_cells(rounded.entry)]

    def _delta(self, point: Levels) -> Cell | None:
        if not self.has_delta(point):
            return None
        form = self.view.spec.delta_form(point[METRIC])
        if rounded := self.comparisons.get(point):
            return self._with_separators(cells.delta_cell(rounded, form, self.delta_style(point)))
        if (own := self.entries.get(point)) and self._has_exact_delta(own):
            return self._with_separators(cells.exact_delta_cell(own, form))
        return None

    def _is_exact(self, point: Levels) -> bool:
        return self.view.study.metric(point.get(METRIC, "")).exact

    def _has_exact_delta(self, rounded: RoundedEntry) -> bool:
        return self.view.spec.delta_form(rounded.entry.key.metric) in rounded.entry.extras

    @cached_property
    def _exact_with_delta(self) -> set[str]:
        """One that is the same for all rivals, as a model's size is, gets none unless named."""
        spec = self.view.spec
        exact = [point for point in self.entries if self._is_exact(point)]
        return {
            point[METRIC]
            for rivals in grouped(exact, self._contest_of).values()
            if rivals[0][METRIC] in spec.delta_on or len({*map(self.merit, rivals)}) > 1
            for point in rivals
            if self._has_exact_delta(self.entries[point])
        }

    @cached_property
    def _has_separators(self) -> bool:
        """siunitx groups digits by its own settings."""
        numbers = (each.number for each in self.entries.values() if each.number)
        return not self.view.spec.siunitx and any("," in number.value for number in numbers)

    def _with_separators(self, cell: Cell) -> Cell:
        """Exact numbers set their thousands apart, and beside them so do the others."""
        if cell.number is None or not self._has_separators:
            return cell
        return replace(cell, number=_in_thousands(cell.number))

    @cached_property
    def _shades(self) -> dict[Levels, float]:
        """From 0 for the worst of a contest to 1 for its best. A lone system has one a metric."""
        spec, study = self.view.spec, self.view.study
        merits = {
            point: merit
            for point in self.entries
            if (merit := self.merit(point)) is not None
            and not study.metric(point[METRIC]).exact
            and study.system(point.only(*spec.compared)).ranked
        }
        shades = {}
        for rivals in grouped(merits, self._contest_of).values():
            values = sorted({without_noise(merits[point]) for point in rivals})
            for point in rivals if len(values) > 1 else ():
                own = without_noise(merits[point])
                by_value = (own - values[0]) / (values[-1] - values[0])
                shades[point] = (
                    values.index(own) / (len(values) - 1) if spec.shade == "rank" else by_value
                )
        return shades

    def _contest_of(self, point: Levels) -> Levels:
        compared = self.view.spec.compared
        return point.without(*compared) if compared else point.only(METRIC)


def _joined(parts: list[Cell]) -> Cell:
    """One dash stands for a cell that has nothing at all."""
    first, *more = parts
    if not more or all(each == cells.MISSING for each in parts):
        return first
    return replace(first, more=tuple(more))


def _in_thousands(number: Rounded) -> Rounded:
    parts: dict[str, Any] = {
        name: _THOUSANDS.sub(lambda whole: f"{int(whole[0]):,}", digits)
        for name in DIGIT_FIELDS
        if (digits := getattr(number, name))
    }
    return replace(number, **parts)
