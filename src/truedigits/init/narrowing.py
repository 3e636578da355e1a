"""Leaving out the rows that belong in no table with the others."""

from __future__ import annotations

import numpy as np
import pandas as pd

from truedigits.errors import listing, refusal, suggestion
from truedigits.init.choices import answer
from truedigits.init.frame import Field, Origin
from truedigits.init.roles import Assignment
from truedigits.vocabulary import is_summary, words

_FINISHED = {"finished", "complete", "completed", "success", "succeeded", "done", "ok"}
_MANY = 25


def narrow(found: Assignment) -> None:
    for own, values in found.measure.where.items():
        found.where[own], found.reasons[own] = values, f"of {listing(found.whole.values(own), 5)}"
    wanted: dict[Field, list[str]] = {}
    for name, _, value in (text.partition("=") for text in found.choices.get("where", ())):
        wanted.setdefault(found.field_called(name), []).append(value)
    for own, asked in wanted.items():
        for value in {*asked} - {*found.frame.values(own)}:
            message = f"no score has the {found.handles[own]} `{value}`."
            raise refusal(message, suggestion(value, found.levels(own)))
        found.keep(own, tuple(asked), "")
    if found.records.family.format == "lm-eval":
        _choose_filters(found)
    elif not found.from_harness:
        _keep_finished(found)
        _drop_summaries(found)


def _drop_summaries(found: Assignment) -> None:
    """Drop rows such as Mean. A build leaves them out too, so they say nothing of any role."""
    columns = found.frame.fields(Origin.COLUMN)
    for own in columns:
        key, frame = found.key_named(own), found.frame
        if key in ("seed", "fold", "run", "task") or (own == columns[0] and key != "system"):
            summaries = frame.among(own, [*filter(is_summary, frame.values(own)[-_MANY:])])
            found.frame = frame if summaries.all() else frame.where(~summaries)


def _keep_finished(found: Assignment) -> None:
    """Keep only finished runs. A failed test case is a wrong answer, so that stays."""
    frame = found.frame
    ids = (own for own in frame.columns if found.key_named(own) == "item")
    if found.per_item or any(len(frame.values(own)) >= _MANY for own in ids):
        return
    for own in frame.columns:
        about = words(own.name)[-1] if words(own.name) and not own.is_slot else ""
        is_flag = about in _FINISHED - {"done"} and own != found.measure.field
        if about in ("status", "state") or is_flag:
            values, finished = found.frame.values(own), {"true"} if is_flag else _FINISHED
            good = [value for value in found.whole.values(own) if value.casefold() in finished]
            others = [value for value in found.whole.values(own) if value not in good]
            if (
                len(good) == 1
                and good[0] in values
                and others
                and (found.whole.filled(own).all() or not is_flag)
                and own not in found.where
            ):
                found.keep(own, (good[0],), "the other runs did not finish")
                found.notes.append(f"Runs whose `{own.name}` is {listing(others)} are left out.")


def _choose_filters(found: Assignment) -> None:
    """Choose lm-eval's answer filters. Tasks with the same filters share one question."""
    frame, by_name = found.frame, {own.text: own for own in found.frame.columns}
    run = [own for own in frame.columns if own.is_slot or own.text in ("model_name", "task")]
    filters = frame.columns[by_name["filter"]]
    tasks = frame.columns[by_name["task"]] if "task" in by_name else np.full(len(frame), "")
    undecided = (frame.grouped(filters, run).transform("nunique") > 1).to_numpy()
    by_filters: dict[tuple[str, ...], list[str]] = {}
    for task, own in pd.Series(filters[undecided]).groupby(tasks[undecided]):
        by_filters.setdefault(tuple(sorted(own.unique())), []).append(str(task))
    for names, own_tasks in by_filters.items():
        told = [name for name in found.choices.get("filter", ()) if name in names]
        found.filters |= dict.fromkeys(own_tasks, (told or names)[0])
        if not told:
            text = f"Which answer filter do you report for {listing(filter(None, own_tasks), 3)}?"
            answers = (answer(name, filter=name) for name in names)
            found.ask(text.replace("for ?", "for this task?"), ("filter",), *answers)
    chosen = np.array([found.filters.get(task) for task in tasks], object)
    found.frame = frame.where(~undecided | (filters == chosen))
