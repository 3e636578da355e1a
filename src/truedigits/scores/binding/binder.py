"""Sheets to one Draft: keys and metrics bound, `where` applied, and summary rows left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, refusal, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.readers.fields import candidates, dotted, fixed_keys, is_one_of
from truedigits.readers.keys import KEYS
from truedigits.readers.patterns import known_values
from truedigits.readers.sheet import ReaderOutput, Sheet
from truedigits.scores import cells
from truedigits.scores.binding import mapping, pooling
from truedigits.scores.binding.columns import add_columns, needed
from truedigits.scores.binding.long_view import LongView
from truedigits.scores.binding.summaries import summary_rows
from truedigits.scores.coded import Coded, Mask
from truedigits.scores.draft import Draft, concatenated
from truedigits.scores.log import Log, Seen

_BATCH = 256
_BATCH_ROWS = 2**22
_MAX_SHOWN = 500
_SAMPLE = 100
_LABELS = 5


def bind(found: Iterable[ReaderOutput], request: Request) -> tuple[Draft, Log]:
    binder = _Binder(request)
    done: list[Draft] = []
    batch: list[Draft] = []
    for each in found:
        if isinstance(each, BuildWarning):
            binder.log.warnings.append(each)
        elif isinstance(each, Problem):
            binder.log.problems.append(each)
        else:
            try:
                batch.append(binder.draft_of(each))
            except InputError as error:
                binder.log.problems += error.problems
        # Joining early lets go of the ids that every file repeats.
        if len(batch) == _BATCH or sum(map(len, batch)) >= _BATCH_ROWS:
            done, batch = [*done, concatenated(batch)], []
    binder.log.values += sorted(binder.values)
    return concatenated([*done, *batch]), binder.log


class _Binder:
    def __init__(self, request: Request) -> None:
        self.request, self.source, self.log = request, request.source, Log()
        self.keys = [key for key in mapping.key_names(request) if key in KEYS]
        self.known = known_values(request)
        self.values: set[tuple[str, str]] = set()
        self.plans: dict[object, tuple[mapping.Plan, tuple[str, ...]]] = {}
        self.records_read: Counter[str] = Counter()

    def draft_of(self, sheet: Sheet) -> Draft:
        if not sheet.lines and not sheet.defaults:
            raise refusal(
                "this file has no rows of results.",
                "Finish the run that writes it, or remove it.",
                file=sheet.file.path,
            )
        view, suspects = self._view(sheet)
        keys = {key: view.coded(key) for key in self.keys if key in view}
        keep = self._where(view, keys) & view.exists()
        labels = list(self._labels(view))
        keep &= ~self._summaries(view, keys, labels, keep)
        if self.source.rows == "items" and "item" not in keys:
            keys["item"] = view.row_ids(self.records_read[sheet.file.path] + 1)
            self.records_read[sheet.file.path] += len(sheet.lines)
        draft = Draft(view.lines(), keys | {"file": Coded.constant(sheet.file.path, len(view))})
        keep &= needed(self.request.column_uses, draft)
        self.log.problems += add_columns(draft, view, keep, self.request)
        self.log.warnings += pooling.pooled(view, suspects, draft, keep, self.request)
        if self.source.rows == "seeds" and labels and labels[0][0]:
            self.log.warnings += pooling.unlabelled(labels[0][1], draft, keep)
        if not keep.all():
            draft.keep(keep)
        return draft

    def _view(self, sheet: Sheet) -> tuple[LongView, tuple[str, ...]]:
        """Files with the same fields share a plan, and the unused fields that are suspect."""
        fixed = fixed_keys(self.request, sheet.file)
        layout = (tuple(sheet.columns), tuple(fixed), tuple(sheet.defaults.items()), sheet.repeated)
        if layout not in self.plans:
            if len(self.plans) > _BATCH:
                self.plans.clear()
            plan = mapping.plan(sheet, self.request, fixed)
            # A constant or the path outranks a column, in which several systems may stand.
            outranked = candidates("system", sheet.columns) if "system" in fixed else []
            suspects = pooling.suspects(plan.unused, self.source.rows)
            self.plans[layout] = plan, (*suspects, *outranked)
            shown = tuple(map(dotted, layout[0][:_MAX_SHOWN]))
            self.log.seen.append(Seen(sheet.file.path, shown, plan.unused[:_MAX_SHOWN]))
        plan, suspects = self.plans[layout]
        return LongView(sheet, plan, fixed, self.source.decimal), suspects

    def _where(self, view: LongView, keys: dict[str, Coded]) -> Mask:
        keep = np.ones(len(view), bool)
        tests = [(*test, True) for test in self.source.where.items()]
        tests += [(*test, False) for test in self.source.exclude.items()]
        for name, values, wanted in tests:
            if name in view:
                keep &= self._listed(name, keys.get(name) or view.coded(name), values) == wanted
        if keep.any() and (unknown := [name for name in self.source.where if name not in view]):
            if view.sheet.defaults:
                return np.zeros(len(view), bool)
            raise refusal(
                f"there is no key or field `{unknown[0]}`, which `where` tests.",
                suggestion(unknown[0], [*view.fixed, *map(dotted, view.sheet.columns)]),
                file=view.sheet.file.path,
            )
        return keep

    def _listed(self, name: str, column: Coded, values: Sequence[str]) -> Mask:
        flags = [is_one_of(value, values) for value in column.names]
        self.values.update(
            (name, value) for i, value in enumerate(column.names) if flags[i] or i < _SAMPLE
        )
        return column.flags(flags) | ((column.codes < 0) & ("" in values))

    def _summaries(
        self, view: LongView, keys: dict[str, Coded], labels: list[tuple[bool, Coded]], keep: Mask
    ) -> Mask:
        sheet, left_out = view.sheet, np.zeros(len(view), bool)
        if sheet.defaults:
            return left_out
        for column, rows in summary_rows(keys, labels, self.source.rows, self.known):
            left_out |= rows
            names = column.take(rows & keep).used()
            self.log.summaries += [(sheet.file.path, name) for name in names]
        return left_out

    def _labels(self, view: LongView) -> Iterator[tuple[bool, Coded]]:
        """A table's unused columns that may label its rows, and whether each is the first."""
        if view.sheet.delimiter is None or view.sheet.defaults:
            return
        plan, looked_at = view.plan, _LABELS if self.source.rows == "seeds" else 1
        used = {*plan.plain.values(), *(field for each in plan.wide.values() for field in each)}
        for i, field in enumerate(islice(view.sheet.columns, looked_at)):
            if field not in used:
                yield i == 0, cells.to_coded(view.sheet.columns[field]).take(view.records)
