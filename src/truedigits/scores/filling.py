"""`incomplete: fill`: every run gets a row for each item of its setting that it lacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from truedigits.config.source import SAMPLE, Request
from truedigits.errors import Problem, count, listing
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels
from truedigits.model.likeness import grouped
from truedigits.model.variance import CLUSTERS, FOLDS, ITEMS, TEMPLATES
from truedigits.readers.fields import setting_factors
from truedigits.scores import tidy
from truedigits.scores.categoricals import with_codes
from truedigits.scores.checks import is_missing
from truedigits.scores.log import ReadLog
from truedigits.scores.mapping import is_metric, uses_by_column
from truedigits.scores.naming import cell_name, in_note, keys_at, problem_at
from truedigits.scores.sizes import size_columns, stated_sizes
from truedigits.scores.tidy import FILE, NUMBER, STATE, State, ids, numbers, put, states
from truedigits.stats.arrays import Ints, Mask

_UNNAMED = "(unlisted {})"
_MOST_UNNAMED = 1_000_000


def mark_only_items(frame: pd.DataFrame, request: Request) -> None:
    """Mark the rows that name an item, but no system and no score: nobody solved it."""
    keys = [key for key in request.roles.compared if len(ids(frame, key).categories)]
    nobody = np.full(len(frame), bool(keys))
    for key in keys:
        nobody &= ids(frame, key).codes < 0
    nobody &= (ids(frame, ITEMS.key).codes >= 0) & _scoreless(frame, request)
    unwanted = tidy.marked(frame, tidy.UNWANTED) & ~nobody
    put(frame, tidy.UNWANTED, unwanted)
    put(frame, tidy.ONLY_ITEM, nobody | unwanted)


def _scoreless(frame: pd.DataFrame, request: Request) -> Mask:
    found = np.ones(len(frame), bool)
    for name in () if request.lists_items else tidy.score_columns(frame):
        found &= is_missing(states(frame, name))
    return found


def filled(
    frame: pd.DataFrame, listed: pd.DataFrame, request: Request, log: ReadLog
) -> pd.DataFrame:
    """The sorted frame with the absent rows added. `listed` has the rows that only name items."""
    if request.has_battles:
        return frame
    filler = _Filler(frame, listed, request, log)
    gaps = [gap for each in filler.test_sets.items() for gap in filler.gaps_in(*each)]
    log.problems += filler.unplaced()
    log.warnings += filler.runs_without_rows()
    return filler.with_rows(gaps) if gaps else frame


@dataclass(frozen=True)
class _Gap:
    """What one run lacks."""

    run: Levels
    rows: slice
    items: Ints
    """Beyond the frame's own codes are the items that no row names."""
    clusters: Ints
    n_items: int


@dataclass(frozen=True, eq=False)
class _Filler:
    frame: pd.DataFrame
    listed: pd.DataFrame
    request: Request
    log: ReadLog

    @cached_property
    def _item(self) -> Ints:
        return ids(self.frame, ITEMS.key).codes

    @cached_property
    def _only_runs(self) -> Mask:
        """The rows that name a run, but no item and no score: it solved nothing."""
        return np.asarray((self._item < 0) & _scoreless(self.frame, self.request))

    @cached_property
    def _splitting(self) -> list[str]:
        """The replicates that have items of their own."""
        keys = [key for key in self.request.roles.replicates if key != TEMPLATES.key]
        has_folds = FOLDS.key in keys and len(ids(self.frame, FOLDS.key).categories) > 1
        return keys if has_folds or self.request.source.test_share else []

    def _test_set_of(self, run: Levels) -> Levels:
        roles = self.request.roles
        cell = run.only(*roles.factors)
        shared = cell if self.request.separate() else roles.setting_of(cell)
        return shared | run.only(*self._splitting)

    @cached_property
    def test_sets(self) -> dict[Levels, list[tuple[Levels, slice]]]:
        """The runs that should have the same items. Those with only a total take no part."""
        runs = tidy.cell_rows(self.frame, self.request.roles.run).items()
        per_item = (
            (run, rows)
            for run, rows in runs
            if self._item[rows].max() >= 0 or self._only_runs[rows].all()
        )
        return grouped(per_item, lambda each: self._test_set_of(each[0]))

    @cached_property
    def _listed_rows(self) -> dict[Levels, list[slice]]:
        found = tidy.cell_rows(self.listed, self.request.roles.run) if len(self.listed) else {}
        by_test_set = grouped(found, self._test_set_of)
        return {own: [found[run] for run in runs] for own, runs in by_test_set.items()}

    def gaps_in(self, test_set: Levels, runs: Sequence[tuple[Levels, slice]]) -> Iterator[_Gap]:
        parts = [(self.frame, rows) for _, rows in runs]
        parts += [(self.listed, rows) for rows in self._listed_rows.get(test_set, ())]
        named, labels = (
            np.concatenate([ids(frame, key).codes[rows] for frame, rows in parts]).astype(np.int64)
            for key in (ITEMS.key, CLUSTERS.key)
        )
        items, place = np.unique(named[named >= 0], return_inverse=True)
        clusters = np.full(len(items), -1)
        np.maximum.at(clusters, place, labels[named >= 0])
        unnamed = np.arange(self._n_unnamed(test_set, runs, clusters))
        items = np.r_[items, len(ids(self.frame, ITEMS.key).categories) + unnamed]
        clusters = np.r_[clusters, np.full(len(unnamed), -1)]
        for run, rows in runs if len(items) else ():
            lacking = ~np.isin(items, self._item[rows])
            if lacking.any() or self._only_runs[rows].any():
                yield _Gap(run, rows, items[lacking], clusters[lacking], len(items))

    def _n_unnamed(
        self, test_set: Levels, runs: Sequence[tuple[Levels, slice]], clusters: Ints
    ) -> int:
        """The items that `n_items` counts, and that no row names."""
        request, source, first = self.request, self.request.source, runs[0][1].start
        names, task = tidy.score_columns(self.frame), test_set.get(TASK)
        declared = max((request.declared_size(name, task) or 0 for name in names), default=0)
        columns = [size_columns(self.frame, name) for name in names]
        stated = (stated_sizes(own, rows) for own in columns for _, rows in runs)
        declared = max(chain.from_iterable(stated), default=declared)
        if self._splitting:
            declared = 0
        names_unsolved = not tidy.marked(self.listed, tidy.UNWANTED).all()
        if not (declared or names_unsolved) and self._lists_successes(runs):
            self.log.problems.append(
                Problem(
                    f"source `{request.name}` lists only items with one and the same score, so "
                    "those that nobody solved would not count.",
                    "Give the size of the test set as `n_items`, or add a row for each item that "
                    "has no system and no score.",
                )
            )
        if not declared or declared <= len(clusters):
            return 0
        narrowing = sorted({*source.where, *source.exclude} & {ITEMS.key, CLUSTERS.key})
        if narrowing:
            obstacle = f"It is unclear whether it counts the {narrowing[0]}s that are left out."
        elif (clusters >= 0).any():
            obstacle = "The clusters of the others are unknown."
        elif declared - len(clusters) > _MOST_UNNAMED:
            obstacle = f"At most {_MOST_UNNAMED:,} can be added."
        else:
            return declared - len(clusters)
        message = f"`n_items` is {declared:,}, but the rows name {count(len(clusters), 'item')}."
        remedy = "Correct it, or add a row for each other item that has no system and no score."
        self.log.problems.append(problem_at(self.frame, first, f"{message} {obstacle}", remedy))
        return 0

    def _lists_successes(self, runs: Sequence[tuple[Levels, slice]]) -> bool:
        return self.request.lists_items or (
            self._has_one_score and any(self._item[rows].max() >= 0 for _, rows in runs)
        )

    @cached_property
    def _has_one_score(self) -> bool:
        """Whether every row has the same score, which is not that of an absent item."""
        columns = (n for n in tidy.score_columns(self.frame) if tidy.holds_numbers(self.frame, n))
        scores = [np.unique(numbers(self.frame, name)[self._item >= 0]) for name in columns]
        others = (own[~np.isnan(own) & (own != self.request.source.missing)] for own in scores)
        return bool(scores) and all(len(own) == 1 for own in (*scores, *others))

    def unplaced(self) -> Iterator[Problem]:
        """A listed item that lacks a key of the others would count nowhere."""
        keys = {key for test_set in self.test_sets for key in test_set}
        for test_set, (rows, *_) in self._listed_rows.items():
            if lacking := sorted(keys - {*test_set}):
                message = f"this row names an item for every run, but has no {lacking[0]}."
                yield problem_at(self.listed, rows.start, message, "Fill it in.")

    def runs_without_rows(self) -> Iterator[BuildWarning]:
        """Such a run may have solved nothing, or may never have been made."""
        if self.request.separate() or self._splitting:
            return
        every = tidy.cell_rows(self.frame, self.request.roles.run)
        settings = dict.fromkeys([*self.test_sets, *self._listed_rows])
        known = dict.fromkeys(run.without(*self._test_set_of(run)) for run in every)
        absent = [run | own for own in settings for run in known if run | own not in every]
        if absent:
            yield BuildWarning(
                "no-rows",
                f"There is no row at all of {listing((cell_name(run)[1:-1] for run in absent), 5)}"
                ", so nothing is filled in there. If such a run was made and failed on every "
                "item, give it a row with no item and no score.",
                "Runs without any result are left out.",
            )

    def with_rows(self, gaps: Sequence[_Gap]) -> pd.DataFrame:
        frame, roles = self.frame, self.request.roles
        by_cell = grouped(gaps, lambda gap: gap.run.only(*roles.factors))
        gaps = [gap for own in by_cell.values() for gap in own]
        like = np.repeat([gap.rows.start for gap in gaps], [len(gap.items) for gap in gaps])
        kept = np.ones(len(frame), bool)
        for gap in gaps:
            kept[gap.rows] = ~self._only_runs[gap.rows]
        self.log.problems += self._unfillable([gap for gap in gaps if len(gap.items)])
        added = frame.take(like).reset_index(drop=True)
        put(added, tidy.LINE, np.zeros(len(added), np.int32))
        self._name_items(added, gaps)
        self._fill_scores(added, by_cell)
        frame = tidy.concat_frames([frame[kept].reset_index(drop=True), added])
        tidy.sort_categories(frame, always=True)
        return tidy.sort_rows(frame, (*roles.identity, FILE))

    def _name_items(self, added: pd.DataFrame, gaps: Sequence[_Gap]) -> None:
        codes, item = np.concatenate([gap.items for gap in gaps]), ids(self.frame, ITEMS.key)
        unnamed = range(codes.max(initial=0) + 1 - len(item.categories))
        item = item.add_categories([_UNNAMED.format(i + 1) for i in unnamed])
        put(added, ITEMS.key, with_codes(item, codes))
        clusters = np.concatenate([gap.clusters for gap in gaps])
        put(added, CLUSTERS.key, with_codes(ids(self.frame, CLUSTERS.key), clusters))

    def _fill_scores(self, added: pd.DataFrame, by_cell: dict[Levels, list[_Gap]]) -> None:
        frame, request, value = self.frame, self.request, self.request.source.missing
        cell_rows = tidy.cell_rows(frame, request.roles.factors)
        sizes = [sum(len(gap.items) for gap in own) for own in by_cell.values()]
        for name in tidy.score_columns(frame):
            tidy.clear(added, name, np.ones(len(added), bool))
            if name in self._truths:
                self._copy_truth(added, name)
            if name in self._truths or not (
                tidy.holds_numbers(frame, name) or name in self._answers
            ):
                continue
            fills = [self._state_for(name, cell, cell_rows[cell]) for cell in by_cell]
            own = np.repeat(np.array(fills, np.int8), sizes)
            if name in self._answers:
                tidy.give_no_answer(added, name, own != State.ABSENT.value)
            else:
                put(added, STATE + name, own)
                put(added, NUMBER + name, np.where(own == State.ABSENT.value, np.nan, value))
            for cell, state, n in zip(by_cell, fills, sizes, strict=True):
                if n and state != State.ABSENT:
                    self.log.warnings.append(self._warning(cell, name, n, by_cell[cell]))

    @cached_property
    def _answers(self) -> set[str]:
        """The columns of predictions, in which an absent item is a wrong answer."""
        return self.request.answer_columns if self.request.source.missing == 0 else set()

    @cached_property
    def _truths(self) -> set[str]:
        """The labels and references beside those, which other runs give."""
        metrics = (m for m in self.request.computed if m.answer_column in self._answers)
        return {name for metric in metrics for name in metric.inputs} - self._answers

    def _copy_truth(self, added: pd.DataFrame, name: str) -> None:
        roles, text = self.request.roles, tidy.texts(self.frame, name)
        keys = [*setting_factors(roles), *self._splitting, ITEMS.key]
        have, want = (
            pd.DataFrame({key: ids(own, key).codes for key in keys}) for own in (self.frame, added)
        )
        known = have.assign(**{tidy.TEXT: text.codes})[text.codes >= 0].drop_duplicates(keys)
        codes = want.merge(known, how="left", on=keys)[tidy.TEXT].fillna(-1).to_numpy(np.int64)
        put(added, tidy.TEXT + name, with_codes(text, codes))
        put(added, STATE + name, np.where(codes < 0, State.ABSENT, State.OK).astype(np.int8))

    def _state_for(self, name: str, cell: Levels, rows: slice) -> State:
        """A cell that has items, but never this score, is not taken to have failed on them."""
        if name not in self._answers and not is_metric(self.request, name, cell.get(TASK)):
            return State.ABSENT
        own = states(self.frame, name)[rows][self._item[rows] >= 0]
        if len(own) and (own >= State.BLANK.value).all():
            return State.ABSENT
        return State.PERCENT if (own == State.PERCENT.value).any() else State.OK

    def _warning(self, cell: Levels, name: str, n: int, gaps: Sequence[_Gap]) -> BuildWarning:
        value = "wrong" if name in self._answers else f"{self.request.source.missing:g}"
        fate = f"absent and counted as {value}"
        runs = f" in {count(len(gaps), 'run')}" * (len(gaps) > 1)
        tally = f"{count(n, 'item')}{runs} {'was' if n == 1 else 'were'} {fate}"
        return BuildWarning(
            "incomplete-filled",
            f"{cell_name(cell)}: {tally}, as `incomplete: fill` says. The test set is taken to "
            f"have {count(gaps[0].n_items, 'item')}; if it has more, state `n_items`.",
            f"For {in_note(cell) or 'this table'}, {tally}.",
            cell,
            name,
            f"In {{n}} cells, {{total:,}} items were {fate}.",
            amount=n,
        )

    def _unfillable(self, gaps: Sequence[_Gap]) -> Iterator[Problem]:
        request, frame = self.request, self.frame
        uses = (use for own in uses_by_column(request).values() for use in own)
        others = [use for use in uses if use.role != "metric" and not request.is_sparse(use.name)]
        if all(gap.items.max() < len(ids(frame, ITEMS.key).categories) for gap in gaps):
            others = [use for use in others if use.name not in (*self._answers, *self._truths)]
        for gap in gaps:
            run = keys_at(frame, request.roles.run, gap.rows.start)
            if use := next((u for u in others if u.applies_to(gap.run.get(TASK))), None):
                why = f"`{use.name}` is no score that could be filled in"
            elif request.lists_items and (ids(frame, SAMPLE).codes[gap.rows] >= 0).any():
                why = "its failed samples are unknown"
            else:
                continue
            message = f"{run} lacks {count(len(gap.items), 'item')}, but {why}."
            remedy = "Give the run a row for each, or set `incomplete: intersect`."
            yield problem_at(frame, gap.rows.start, message, remedy)
            return
