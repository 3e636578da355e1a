"""From factors to the rows or the columns of a table: their order, headings and rules."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

from truedigits.config.study import System
from truedigits.config.table import TableSpec
from truedigits.layout import labels
from truedigits.layout.grid import ColumnsAndRows
from truedigits.layout.order import in_order
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, METRIC, NO_LEVELS, TASK, Key, Levels
from truedigits.model.levels import NO_LEVEL
from truedigits.model.likeness import grouped
from truedigits.model.table import Cell, Column, Row, RowGroup
from truedigits.model.text import Text

GROUP = "@group"
"""In a point, the group of tasks that an average is over."""


def point_of(key: Key) -> Levels:
    """Where a result stands: its levels, with the metric as one more factor."""
    point = key.compared.by_factor | key.setting.by_factor
    if key.metric is not None:
        point[METRIC] = key.metric
    if key.group is not None and key.task == AVERAGE:
        point[GROUP] = key.group
    return Levels(point)


def key_at(point: Levels, compared: Sequence[str]) -> Key:
    return Key(
        compared=point.only(*compared),
        setting=point.without(*compared, METRIC, GROUP),
        metric=point.get(METRIC),
        group=point.get(GROUP),
    )


@dataclass(frozen=True, kw_only=True)
class Position:
    """A place along one axis of a table: a row or a column."""

    headings: dict[str, Text]
    """By factor, the outermost first."""
    levels: Levels = NO_LEVELS
    groups: dict[str, str] = field(default_factory=dict)
    """By factor, the group that its level belongs to."""
    section: str = ""
    """A rule parts neighbouring rows of different sections."""


@dataclass(frozen=True, eq=False)
class Axis:
    """The rows, or the columns, of a table whose results stand at `points`."""

    view: View[TableSpec]
    declared: tuple[str, ...]
    points: Sequence[Levels]
    is_rows: bool
    arrows: bool = False
    """Show each metric's direction."""
    joined: tuple[str, ...] = ()
    """Metrics that share the place of the first of them."""
    last: tuple[str, ...] = ()
    """Metrics that have no task, and follow the tasks."""
    joined_on: Mapping[str | None, tuple[str, ...]] = field(default_factory=dict)
    """By task, those of `joined` that its cells print."""
    hides_metrics: bool = False
    """Each task has one metric, which gets no heading."""

    @cached_property
    def factors(self) -> tuple[str, ...]:
        """Those that get a heading."""
        present = (f for f in self.declared if any(f in place for place in self._places))
        return tuple(f for f in present if f != METRIC or self.names_metrics or self.last)

    @cached_property
    def names_metrics(self) -> bool:
        """One metric in many places is named once, in the caption."""
        if METRIC not in self.declared or self.hides_metrics:
            return False
        own = [place for place in self._places if place.get(METRIC) not in self.last]
        places = {place.without(METRIC) for place in own} - {NO_LEVELS}
        return len({place.get(METRIC) for place in own}) > 1 or len(places) < 2

    def part_of(self, point: Levels) -> Levels:
        """What of a point this axis decides."""
        return point.only(*self.declared, *[GROUP] * (TASK in self.declared))

    def positions(self) -> list[Position]:
        return [self.position(levels) for levels in sorted(self._places, key=self.place)]

    @cached_property
    def _places(self) -> list[Levels]:
        return list(dict.fromkeys(map(self.part_of, self.points)))

    def position(self, levels: Levels) -> Position:
        headings = {factor: self._heading(factor, levels) for factor in self.factors}
        groups = {f: self._group(f, levels) for f in headings if f != METRIC or headings[f]}
        is_average = levels.get(TASK) == AVERAGE and GROUP not in levels
        return Position(
            headings=headings,
            levels=levels,
            groups={factor: group for factor, group in groups.items() if group is not None},
            section=AVERAGE if is_average and self.factors[:1] == (TASK,) else "",
        )

    def with_citations(self, position: Position, but: Sequence[str] = ()) -> Position:
        """Each level's `cite` after its name."""
        cited = {
            factor: heading + labels.citation(self.view.study.system(position.levels.only(factor)))
            for factor, heading in position.headings.items()
            if factor not in but
        }
        return replace(position, headings=position.headings | cited)

    def place(self, levels: Levels) -> list[Any]:
        """A sort key. The levels of a group stand together, and an average after its tasks."""
        return [self._place_in(factor, levels) for factor in self.declared]

    def _place_in(self, factor: str, levels: Levels) -> tuple[float, ...]:
        level, spec = levels.get(factor), self.view.spec
        if factor == METRIC:
            own = spec.metrics_of(levels.get(TASK), self.view.study)
            metrics = [*own, *spec.metrics, *self.view.metrics, level]
            of_metrics = [self.view.study.metric(name or "").group for name in metrics]
            return of_metrics.index(of_metrics[-1]), metrics.index(level)
        order, groups = self._orders[factor]
        if level is None:
            return (len(groups) + 1 if levels.get(METRIC) in self.last else -1,)
        if (factor, level) == (TASK, AVERAGE):
            return (groups.index(levels[GROUP]), len(order)) if GROUP in levels else (len(groups),)
        return groups.index(self._group(factor, levels)), order[level]

    @cached_property
    def _orders(self) -> dict[str, tuple[dict[str, int], list[str | None]]]:
        """For each factor, each level's place and its groups in order."""
        orders = {}
        for factor in (factor for factor in self.declared if factor != METRIC):
            found = {place[factor] for place in self._places if factor in place}
            found -= {AVERAGE} if factor == TASK else set()
            levels = in_order(factor, found, self.view.spec, self.view.study)
            groups = [self._group(factor, Levels({factor: level})) for level in levels]
            if factor == TASK:
                groups += (place[GROUP] for place in self._places if GROUP in place)
            orders[factor] = {level: i for i, level in enumerate(levels)}, [*dict.fromkeys(groups)]
        return orders

    def _group(self, factor: str, levels: Levels) -> str | None:
        study = self.view.study
        if factor == METRIC:
            return study.metric(levels.get(METRIC, "")).group
        if factor == TASK:
            return levels.get(GROUP) or study.task(levels.get(TASK)).group
        named = study.named(factor, levels[factor]) if factor in levels else None
        return named.group if isinstance(named, System) else None

    def _heading(self, factor: str, levels: Levels) -> Text:
        view, level = self.view, levels.get(factor)
        if factor == METRIC:
            named = level in self.last or (self.names_metrics and not self._mixes_metrics(levels))
            return self._metric_heading(levels) if named else Text()
        if level is None:
            return Text.of("All tasks" * (self.is_rows and levels.get(METRIC) in self.last))
        if factor == TASK:
            one_metric = len({*view.metrics} - {*self.last}) == 1
            unnamed = self.hides_metrics or (one_metric and not self.names_metrics)
            label = view.study.label(TASK, level)
            return label + self._arrow(levels) if unnamed or self._mixes_metrics(levels) else label
        if self.is_rows or self.has_spanner(factor):
            return labels.level_label(view.study, factor, level)
        return labels.level_name(view.study, factor, level)

    def has_spanner(self, factor: str) -> bool:
        """Whether the factor's name stands over its columns, as `Shots` does over `0 1 5`."""
        study = self.view.study
        named = [each for each in self.factors if each != METRIC or self.names_metrics]
        if [factor] != named[-1:] or factor == METRIC or labels.is_switch(study, factor):
            return False
        levels = self._orders[factor][0]
        return not all(labels.speaks_for_itself(study, factor, level) for level in levels)

    def _mixes_metrics(self, levels: Levels) -> bool:
        is_average = levels.get(TASK) == AVERAGE
        return is_average and self.view.averages_unlike(levels.get(METRIC), levels.get(GROUP))

    def _metric_heading(self, levels: Levels) -> Text:
        joined = self.joined_on.get(levels[TASK], self.joined) if TASK in levels else self.joined
        names = joined if levels[METRIC] in self.joined else (levels[METRIC],)
        headings = (
            labels.metric_heading(self.view.study, name) + self._arrow(levels | {METRIC: name})
            for name in names
        )
        return Text.join(" / ", headings)

    def _arrow(self, levels: Levels) -> Text:
        view = self.view
        if not self.arrows:
            return Text()
        key = Key(setting=levels.only(TASK), metric=levels.get(METRIC, view.metrics[0]))
        declared = view.study.metric(key.metric or "")
        undirected = declared.exact and declared.direction is None
        return labels.arrow(view.higher_is_better(key)) if not undirected else Text()


def crossed(
    rows: Axis,
    row_positions: Sequence[Position],
    columns: Axis,
    column_positions: Sequence[Position],
    cells: Iterable[Sequence[Cell]],
    *,
    over_rows: tuple[str, ...] = (),
    ruled: bool = True,
    names_groups: bool = True,
) -> ColumnsAndRows:
    """`cells` has a sequence for each row. The factors in `over_rows` print as group headings."""
    stubs, groups = stubbed(
        rows, row_positions, cells, over_rows=over_rows, ruled=ruled, names_groups=names_groups
    )
    return (*stubs, *map(Column, _headers(columns, column_positions))), groups


def stubbed(
    axis: Axis,
    positions: Sequence[Position],
    cells: Iterable[Sequence[Cell]],
    *,
    over_rows: tuple[str, ...] = (),
    ruled: bool = True,
    names_groups: bool = True,
) -> ColumnsAndRows:
    """The columns of the rows' headings, and the whole rows in their groups."""
    study = axis.view.study
    factors = [factor for factor in axis.factors if factor not in over_rows]
    stubs = tuple(
        Column(
            (labels.factor_heading(study, f),), "center" if labels.is_switch(study, f) else "left"
        )
        for f in factors
    )
    outer = _ruled_factors(axis, positions, factors) if ruled else []

    def group_of(each: tuple[Position, Sequence[Cell]]) -> tuple[Text, Hashable]:
        position = each[0]
        above = [
            labels.level_name(study, f, position.levels[f]).capitalized()
            if f not in (TASK, METRIC)
            and not labels.speaks_for_itself(study, f, position.levels[f])
            else position.headings[f]
            for f in over_rows
            if position.levels.get(f, NO_LEVEL) != NO_LEVEL and f in position.headings
        ]
        names = (name.strip() for name in position.groups.values() if names_groups)
        # A heading stands once over all its blocks, which then get a lighter rule.
        is_headed = above or any(factor in position.groups for factor in outer[:1])
        block = (_merged_by(position, f) for f in outer[:1] if f in position.levels)
        parted_by = (position.section, *position.groups.values(), *(() if is_headed else block))
        return labels.comma_list(*above, *names), parted_by

    groups = (
        RowGroup(tuple(_rows(axis, list(members), factors, outer)), label)
        for (label, _), members in groupby(zip(positions, cells, strict=True), key=group_of)
    )
    return stubs, tuple(groups)


def _ruled_factors(axis: Axis, positions: Sequence[Position], factors: list[str]) -> list[str]:
    """The outer factors, as far as their levels head blocks of several rows."""
    compared, ruled = axis.view.spec.compared, list[str]()
    positions = [each for each in positions if each.levels]
    for factor in factors[:-1]:
        blocks = grouped(positions, lambda each: each.levels.only(*ruled, factor, GROUP))  # noqa: B023
        one_contest = factor in compared and factors[-1] in compared
        # Where groups already part the rows, a few longer blocks are no reason to rule them all.
        is_grouped = any(factor in each.groups for each in positions)
        longer = sum(len(block) > 1 for block in blocks.values())
        if (
            one_contest
            or labels.is_switch(axis.view.study, factor)
            or longer <= len(blocks) / 2 * is_grouped
        ):
            break
        ruled.append(factor)
    return ruled


def _merged_by(position: Position, factor: str) -> Hashable:
    return position.levels.get(factor), position.headings.get(factor)


def _rows(
    axis: Axis, members: list[tuple[Position, Sequence[Cell]]], factors: list[str], outer: list[str]
) -> Iterator[Row]:
    """An outer heading is left blank where it is that of the row above."""
    for (above, _), (position, cells) in pairwise([(Position(headings={}), ()), *members]):
        same = 0
        for factor in factors[:-1]:
            if labels.is_switch(axis.view.study, factor) or factor not in position.levels:
                break
            if _merged_by(above, factor) != _merged_by(position, factor):
                break
            same += 1
        headings = [
            Text() if i < same else position.headings.get(f, Text()) for i, f in enumerate(factors)
        ]
        row = Row((*(Cell(text=heading) for heading in headings), *cells))
        starts_block = bool(above.levels) and same < len(outer) and outer[same] in position.levels
        yield replace(row, rule=same) if starts_block else row


def _headers(axis: Axis, positions: Sequence[Position]) -> list[tuple[Text, ...]]:
    """Each column's headings. A blank keeps a spanner in line with its neighbours."""
    study, paths = axis.view.study, []
    for position in positions:
        path = []
        for factor, heading in position.headings.items():
            named = (
                factor in position.levels and factor in axis.factors and axis.has_spanner(factor)
            )
            path += [labels.factor_heading(study, factor) if named else Text()]
            path += [Text.of(position.groups.get(factor, "").strip()), heading]
        paths.append([Text()] * (3 * len(axis.factors) - len(path)) + path)
    layers = [layer for layer in zip(*paths, strict=True) if any(layer)]
    headers = []
    for i in range(len(positions)):
        path = [layer[i] for layer in layers]
        shown = [heading for heading in path if heading]
        headers.append(tuple(path[path.index(shown[0]) :] if shown[1:] else shown or [Text()]))
    return headers
