"""A leaderboard on the page: its factors along the rows and the columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from operator import itemgetter

from truedigits.formats.numbers import marks_text
from truedigits.kinds.leaderboard.board import Board
from truedigits.kinds.leaderboard.cited import typed_cell
from truedigits.kinds.leaderboard.notes import caption, notes
from truedigits.kinds.leaderboard.spec import Spec
from truedigits.layout import labels
from truedigits.layout.axes import Axis, Position, crossed
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, METRIC, NO_LEVELS, TASK, Levels
from truedigits.model.likeness import grouped
from truedigits.model.table import Cell, Table
from truedigits.model.text import Sentence, Text, symbol
from truedigits.prose.rank_intervals import RANK_METHOD, RANK_METHODS
from truedigits.prose.sentences import comparison_sentences, estimate_sentences

METHODS = RANK_METHODS

_DELTA = symbol("Δ")


@dataclass(frozen=True, kw_only=True)
class _Delta(Position):
    """The differences of the scores at its levels."""


@dataclass(frozen=True, kw_only=True)
class _Ranks(Position):
    """The intervals for the ranks of the scores at its levels."""


@dataclass(frozen=True, kw_only=True)
class _About(Position):
    """One of the facts under `describe`."""

    fact: str


def layout(view: View[Spec]) -> Table:
    spec = view.spec
    view.require("joined", spec.joined, view.metrics)
    view.require("delta_on", spec.delta_on, [*view.tasks, *view.metrics])
    view.require("differences", spec.differences, [s for s in view.systems if s != spec.baseline])
    if not isinstance(spec.rank_intervals, bool):
        view.require("rank_intervals", spec.rank_intervals, [*view.tasks, *view.metrics])
    arranged = _Arrangement(view, Board(view))
    rows, columns = arranged.axes
    down, across = map(arranged.positions, arranged.axes)
    cells = [[arranged.cell(row, column) for column in across] for row in down]
    headed, groups = crossed(
        rows,
        down,
        columns,
        across,
        cells,
        over_rows=spec.group_headings or (),
        ruled=spec.rows is not None,
        names_groups=spec.group_headings is not False,
    )
    if spec.heading is not None and rows.factors:
        headed = (replace(headed[0], header=(Text.of(spec.heading),)), *headed[1:])
    lines = [
        [
            (arranged.point(row, column), cell)
            for column, cell in zip(across, own, strict=True)
            if type(column) is Position
        ]
        for row, own in zip(down, cells, strict=True)
        if type(row) is Position
    ]
    # Contest by contest, so that the note lists the tasks as the table does.
    scores = dict(chain(*(zip(*lines, strict=True) if arranged.of_systems is rows else lines)))
    has_ranks = any(each.entry.rank_ci for each in view.results.estimates)
    methods = (each.method for each in view.results.all_estimates if each.ci)
    return Table(
        columns=headed,
        groups=groups,
        caption=caption(view, arranged.axes, arranged.unplaced),
        notes=(
            *arranged.metric_notes(),
            *notes(arranged.board, arranged.axes, scores, arranged.ratio_headings),
            view.say("note-rank-intervals") if has_ranks else Text(),
        ),
        methods=(*methods, RANK_METHOD) if has_ranks else (),
        marks_by_group=spec.best_within == "group" and arranged.of_systems is rows,
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return *comparison_sentences(view), *estimate_sentences(view)


@dataclass(frozen=True, eq=False)
class _Arrangement:
    view: View[Spec]
    board: Board

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        spec, study = self.view.spec, self.view.study
        arrows = spec.arrows
        if arrows is None:
            arrows = not all(map(study.higher_is_better, self.view.metrics))
        rows, columns = spec.axes[::-1] if spec.transpose else spec.axes
        points, joined_on = self.board.points, self.board.joined_on

        def axis(declared: tuple[str, ...], *, is_rows: bool) -> Axis:
            if self.tasks_by_metric:
                declared = tuple(f for f in declared if f != METRIC) + (METRIC,) * (
                    TASK in declared
                )
            hides = bool(self.tasks_by_metric) and TASK in declared
            return Axis(
                self.view,
                declared,
                points,
                is_rows,
                arrows,
                spec.joined,
                spec.overall,
                joined_on,
                hides,
            )

        return axis(rows, is_rows=True), axis(columns, is_rows=False)

    @cached_property
    def tasks_by_metric(self) -> dict[str, list[str]]:
        """Empty unless `columns` leaves the metric out, and the tasks tell which it is."""
        spec = self.view.spec
        stated = (*(spec.rows or ()), *(spec.columns or ()))
        if not spec.columns or METRIC in stated or TASK not in stated or spec.joined:
            return {}
        if spec.overall and TASK not in spec.columns:
            return {}
        pairs = dict.fromkeys(
            (point[METRIC], point[TASK])
            for point in self.board.points
            if point.get(TASK) not in (None, AVERAGE)
        )
        found = {m: [task for _, task in own] for m, own in grouped(pairs, itemgetter(0)).items()}
        one_each = len({task for _, task in pairs}) == len(pairs)
        return found if one_each and len(found) > 1 else {}

    def metric_notes(self) -> Iterator[Text]:
        """Which task has which metric, where no heading says it. The commonest comes last."""
        study = self.view.study
        order = sorted(self.tasks_by_metric.items(), key=lambda each: len(each[1]))
        for metric, tasks in order:
            is_rest = metric == order[-1][0] and len(tasks) > 2
            yield self.view.say(
                "note-metric",
                metric=labels.metric_heading(study, metric),
                tasks=labels.series(study.label(TASK, task) for task in tasks if not is_rest),
            )

    @cached_property
    def of_systems(self) -> Axis:
        """The axis along which the systems stand."""
        compared = {*self.view.spec.compared}
        return next((axis for axis in self.axes if compared & {*axis.declared}), self.axes[0])

    @cached_property
    def unplaced(self) -> Levels:
        """The table's one task, where neither axis has it."""
        return NO_LEVELS if TASK in self.view.spec.placed else self.board.points[0].only(TASK)

    def positions(self, axis: Axis) -> list[Position]:
        compared = self.view.spec.compared
        positions = [axis.with_citations(each, but=compared) for each in axis.positions()]
        if axis is self.of_systems:
            positions = self._sorted([self._marked(each) for each in positions], axis)
        elif self._has_a_metric_a_task(axis, positions):
            turned = ({METRIC: p.headings[METRIC], TASK: p.headings[TASK]} for p in positions)
            positions = [replace(p, headings=own) for p, own in zip(positions, turned, strict=True)]
        if self._has_deltas(axis):
            positions = list(self._with_deltas(positions, axis))
        if axis is self.of_systems:
            return positions
        if self.view.spec.rank_intervals:
            positions = list(self._with_ranks(positions, axis))
        return [*self._described(axis), *positions]

    def point(self, row: Position, column: Position) -> Levels:
        return Levels(row.levels.by_factor | column.levels.by_factor | self.unplaced.by_factor)

    def cell(self, row: Position, column: Position) -> Cell:
        point, sorts = self.point(row, column), (type(row), type(column))
        is_delta = _Delta in sorts
        for each in (row, column):
            if isinstance(each, _About):
                return Cell() if is_delta else typed_cell(self._about(point).get(each.fact))
        if point[METRIC] in self.view.spec.overall and TASK not in self.view.spec.placed:
            point = point.without(TASK)
        if _Ranks in sorts:
            return Cell() if is_delta else self.board.rank(point)
        if not is_delta:
            return self.board.score(point)
        named = any(each in self.ratio_headings for each in self.board.metrics_at(point))
        return self.board.delta(point, under_heading=named)

    @cached_property
    def ratio_headings(self) -> dict[Levels, str]:
        """The heading of each ratio whose row or column holds nothing but ratios."""
        spec, found = self.view.spec, dict[Levels, str]()
        if spec.delta_as == "difference":
            return found
        compared = [*filter(self._is_compared, self.board.with_delta)]
        for axis in filter(self._has_deltas, self.axes):
            for own in grouped(compared, partial(self._place_on, axis)).values():
                if all(spec.delta_form(point[METRIC]) == "ratio" for point in own):
                    speeds = all(map(self.board.is_duration, own))
                    found |= dict.fromkeys(own, "Speed-up" if speeds else "Ratio")
        return found

    def _place_on(self, axis: Axis, point: Levels) -> Levels:
        """Joined metrics stand in the place of the first."""
        joined = self.view.spec.joined
        return axis.part_of(point | {METRIC: joined[0]} if point[METRIC] in joined else point)

    def _has_a_metric_a_task(self, axis: Axis, positions: Sequence[Position]) -> bool:
        """Then neighbours can share their metric's heading, unless the config says otherwise."""
        spec, tasks = self.view.spec, {each.levels.get(TASK) for each in positions}
        free = spec.columns is None and not (axis.is_rows or any(p.groups for p in positions))
        return free and axis.factors == (TASK, METRIC) and 1 < len(positions) == len(tasks - {None})

    def _about(self, levels: Levels) -> dict[str, str]:
        study, system = self.view.study, levels.only(*self.view.spec.compared)
        return study.system(levels.without(TASK, METRIC)).about | study.system(system).about

    def _described(self, axis: Axis) -> list[Position]:
        describe = self.view.spec.describe
        known = (fact for point in self.board.points for fact in self._about(point))
        self.view.require("describe", describe, list(dict.fromkeys(known)) if describe else [])
        factor = axis.factors[0] if axis.factors else METRIC
        return [
            _About(headings={factor: Text.of(fact)}, section="about", fact=fact)
            for fact in describe
        ]

    def _marked(self, position: Position) -> Position:
        """With its citation, and the mark of a system that is not ranked."""
        system = position.levels.only(*self.view.spec.compared)
        if not system:
            return position
        factor = [factor for factor in position.headings if factor in system][-1]
        heading = position.headings[factor] + labels.citation(self.view.study.system(system))
        if mark := self.board.mark(system):
            heading += marks_text((mark,))
        return replace(position, headings=position.headings | {factor: heading})

    def _blocks(self, positions: Sequence[Position], axis: Axis) -> list[list[Position]]:
        """The positions that share the factors outside the compared ones."""
        inner = [i for i, factor in enumerate(axis.declared) if factor in self.view.spec.compared]
        outer = axis.declared[: inner[0]] if inner else ()
        return list(
            grouped(
                positions, lambda each: replace(axis, declared=outer).part_of(each.levels)
            ).values()
        )

    def _sorted(self, positions: list[Position], axis: Axis) -> list[Position]:
        """By merit within each block and group or, for several factors, as `systems` lists them."""
        spec = self.view.spec
        if not (spec.sort or spec.sort_by or (spec.systems and len(spec.compared) > 1)):
            return positions
        by, sign = self._sorting_levels(axis), 1 if spec.sort == "best-last" else -1
        listed = {name: i for i, name in enumerate(self.view.systems)}

        def place(own: list[Position]) -> float:
            if not (spec.sort or spec.sort_by):
                return listed[own[0].levels.only(*spec.compared).name or ""]
            fitting = (p for p in own if spec.sort_by in (None, *by.values(), *p.levels.values()))
            merit = self.board.merit(next(fitting, own[0]).levels | by | self.unplaced)
            return math.inf if merit is None else sign * merit

        def groups_of(position: Position) -> tuple[str, ...]:
            return tuple(group for factor, group in position.groups.items() if factor != METRIC)

        return [
            position
            for block in self._blocks(positions, axis)
            for group in grouped(block, groups_of).values()
            for own in sorted(grouped(group, self._system_of).values(), key=place)
            for position in own
        ]

    def _system_of(self, position: Position) -> Levels:
        return position.levels.only(*self.view.spec.compared) or position.levels

    def _sorting_levels(self, axis: Axis) -> Levels:
        """Those of the other axis to sort by: the named ones, else the average or the first."""
        view, wanted = self.view, self.view.spec.sort_by
        if wanted is not None:
            view.require("sort_by", [wanted], [*view.tasks, *view.metrics])
        every = [p.levels for other in self.axes if other is not axis for p in other.positions()]
        fitting = [
            each for each in every if wanted in (None, *each.only(TASK, METRIC).values())
        ] or every
        averages = (each for each in fitting if each.get(TASK) == AVERAGE)
        return min(averages, key=len, default=fitting[0])

    def _has_deltas(self, axis: Axis) -> bool:
        spec = self.view.spec
        if spec.delta in (None, "inline"):
            return bool(spec.differences) and axis is self.of_systems
        return axis.is_rows == (spec.delta == "row")

    def _with_deltas(self, positions: Sequence[Position], axis: Axis) -> Iterator[Position]:
        """After the systems of each block or, along the other axis, after each place."""
        spec, board = self.view.spec, self.board
        wanted = {
            axis.part_of(p)
            for p in board.points
            if any(map(self._is_compared, board.metrics_at(p)))
        }
        ratios = {self._place_on(axis, p): name for p, name in self.ratio_headings.items()}
        if not {*spec.compared} <= {*axis.declared}:
            for position in positions:
                yield position
                if position.levels in wanted:
                    yield _beside(position, _Delta, Text.of(ratios.get(position.levels, _DELTA)))
            return
        blocks = self._blocks(positions, axis)
        for block in blocks:
            yield from block
            own = [each for each in block if each.levels in wanted]
            names = list(spec.differences)
            if names:
                own.sort(key=lambda each: names.index(self._system_of(each).name or ""))
            for position in own:
                first, *rest = (factor for factor in position.headings if factor in spec.compared)
                heading = self._delta_heading(
                    position,
                    ratios.get(position.levels),
                    alone=len({*map(self._system_of, own)}) == 1,
                )
                yield _Delta(
                    headings=position.headings | {first: heading} | dict.fromkeys(rest, Text()),
                    levels=position.levels,
                    groups={
                        f: group for f, group in position.groups.items() if f not in spec.compared
                    },
                    section="differences" if len(blocks) == 1 else position.section,
                )

    def _with_ranks(self, positions: Sequence[Position], axis: Axis) -> Iterator[Position]:
        """After each place that has any, and after its differences."""
        wanted = {axis.part_of(point) for point in self.board.points if self.board.has_rank(point)}
        for levels, own in grouped(positions, lambda each: each.levels).items():
            yield from own
            if levels in wanted:
                yield _beside(own[0], _Ranks, Text.of("Rank"))

    def _is_compared(self, point: Levels) -> bool:
        spec = self.view.spec
        listed = not spec.differences or point.only(*spec.compared).name in spec.differences
        return listed and point in self.board.with_delta

    def _delta_heading(self, position: Position, ratio: str | None, *, alone: bool) -> Text:
        view, system = self.view, labels.levels_label(self.view.study, self._system_of(position))
        if ratio:
            return Text.of(ratio) if alone and view.spec.delta else Text.of(ratio, " of ", system)
        if view.spec.delta is None and view.spec.baseline is not None:
            system = labels.difference_label(system, view.system_label(view.spec.baseline))
        elif alone:
            return _DELTA
        return Text.of(_DELTA, " ", system)


def _beside(position: Position, sort: type[Position], heading: Text) -> Position:
    """A further place for the same levels, under this innermost heading."""
    last = [factor for factor, own in position.headings.items() if own][-1:] or [METRIC]
    return sort(
        headings=position.headings | {last[0]: heading},
        levels=position.levels,
        groups=position.groups,
        section=position.section,
    )
