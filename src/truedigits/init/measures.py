"""The fields of a frame that may be scores, the likeliest to be reported first."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from truedigits.init.frame import FILE, Field, Frame, Origin
from truedigits.init.metric_names import (
    ANSWER,
    GIVEN,
    LABEL,
    PREDICTION,
    PROBABILITY,
    FieldName,
    counts_steps,
    may_be_score,
    metric_named,
    score_name,
)
from truedigits.init.names import (
    is_generic,
    is_grade,
    is_incidental,
    names_columns,
    split_rank,
)
from truedigits.init.records import HARNESSES, Records
from truedigits.init.slots import MARK
from truedigits.stats.arrays import Mask
from truedigits.vocabulary import key_of, snake_case, split_of, words

Where = Mapping[Field, tuple[str, ...]]

FEWEST_ANSWERS = 10
"""Fewer values of 0 and 1 in a file are flags, and not answers to test cases."""

_NO_NAMES = ("", "Unnamed: 0")
_FEW_NAMES, _SECONDS_SINCE_1970 = 200, 1e9


@dataclass(frozen=True)
class Measure:
    """A field that may be a score."""

    field: Field
    name: str
    """The field's, or the value that says what the field holds in the rows that are kept."""
    parsed: FieldName
    where: Where
    is_count: bool = False
    is_evident: bool = False
    """A score whatever its name: right-or-wrong answers, or a column for each benchmark."""
    is_plausible: bool = True
    """Any other is a score only if the user says so."""
    compute: str | None = None
    label: Field | None = None
    """With `compute`, `field` holds the predictions and this the truth."""

    @property
    def kind(self) -> object:
        """A key that is equal for the same score in files of another shape."""
        parsed = self.parsed
        return parsed.metric, parsed.extra, parsed.split in ("validation", "training"), self.compute

    @property
    def is_loss(self) -> bool:
        return bool(self.parsed.metric and self.parsed.metric.name in ("loss", "nll"))

    @property
    def is_vague(self) -> bool:
        """Whether its name leaves open what it measures."""
        metric = self.parsed.metric
        return metric is None or (metric.name == "score" and bool(self.parsed.extra))

    @property
    def tier(self) -> int:
        """The lower, the likelier that it is a result at all."""
        if self.is_count or not self.is_plausible:
            return 6 - self.is_plausible
        if self.parsed.split == "training":
            return 3 if self.parsed.metric else 4
        if self.is_vague and not self.is_evident:
            parsed = self.parsed
            signs = parsed.split or parsed.metric or not parsed.extra or "mean" in words(self.name)
            return 1 if signs else 2
        return 1 if self.is_loss else 0

    @property
    def rank(self) -> tuple[int, ...]:
        parsed = self.parsed
        place = parsed.is_narrow, bool(self.compute), parsed.rank[2]
        # `best_wer_periodic_eval` is no likelier than `wer`.
        split = None if parsed.is_narrow and parsed.split == "evaluation" else parsed.split
        return self.tier, self.is_loss, split_rank(split), *place

    def rows(self, frame: Frame) -> Mask:
        """The rows that have this score."""
        has = frame.filled(self.field) if self.compute else ~np.isnan(frame.numbers(self.field))
        return kept(frame, self.where) & has


def kept(frame: Frame, where: Where) -> Mask:
    rows = np.ones(len(frame), bool)
    for own, values in where.items():
        rows &= frame.among(own, values)
    return rows


def measures(frame: Frame, records: Records) -> list[Measure]:
    fields = frame.fields(Origin.COLUMN)
    # A score of a whole record must not count once for each entry of its lists.
    depth = sum(own.origin in (Origin.KEY, Origin.INDEX) for own in frame.columns)
    fields = [own for own in fields if len(MARK.findall(own.text)) == depth]
    is_tools = records.family.format in HARNESSES
    metric_axis, split_axis = (None, None) if is_tools else _axes(frame)
    names = (score_name(own.name) for own in fields if frame.is_numeric(own))
    has_value = any(parsed and (parsed.metric or not parsed.extra) for parsed in names)
    found = []
    for own in fields:
        if own.text in records.defaults.values() or not frame.is_numeric(own):
            continue
        if (parsed := score_name(own.name) if is_tools else _as_score(frame, own)) is None:
            parsed = FieldName(None, split_of(own.name), words(own.name))
            found.append(Measure(own, own.name, parsed, {}, is_plausible=False))
            continue
        if is_tools and not parsed.metric and not may_be_score(own.name):
            continue
        keys = (f for f in frame.fields(Origin.KEY) if own.text == f.text)
        by_name = any(names_columns(frame.values(key)) for key in keys)
        options: list[tuple[str, FieldName | None, Where]] = [(own.name, parsed, {})]
        if metric_axis and _is_plain(parsed) and not (parsed.extra and has_value):
            kinds = frame.where(frame.filled(own)).values(metric_axis)
            options = [(n, score_name(f"{n} {own.name}"), {metric_axis: (n,)}) for n in kinds]
        for name, named, where in options:
            if named is not None:
                measure = Measure(
                    own, name, _in_context(named, records.title), where, is_evident=by_name
                )
                found.append(_counted(_in_best_split(measure, frame, split_axis), frame))
    for each in _computed(frame, fields):
        found = [
            other
            for other in found
            if other.field not in (each.field, each.label) or other.parsed.metric
        ]
        found.append(_in_best_split(each, frame, split_axis))
    found = [_beside(each, found, frame) for each in found]
    return sorted(found, key=lambda each: (*each.rank, len(each.parsed.extra)))


def _as_score(frame: Frame, own: Field) -> FieldName | None:
    """The parsed name, or None for a setting, a flag, a time stamp, a rank or a constant."""
    parsed, values = score_name(own.name), frame.distinct_numbers(own)
    if parsed is None or not len(values) or not (parsed.metric or may_be_score(own.name)):
        return None
    if not parsed.metric and (is_incidental(own.name) or counts_steps(own.name)):
        return None
    if "matrix" in words(own.name):
        return None
    if not parsed.metric and (own.text in _NO_NAMES or _is_schedule(frame, own)):
        return None
    sure = parsed.metric is not None and not parsed.extra
    if len(values) == 1 and frame.filled(own).sum() > 1 and not sure:
        return None
    if frame.is_binary(own):
        answers = frame.grouped(frame.filled(own), [FILE]).sum().max() >= FEWEST_ANSWERS
        is_flag = {text.casefold() for text in frame.values(own)} <= {"true", "false"}
        if not (answers or (sure and not (is_flag and len(frame) < FEWEST_ANSWERS * 2))) or (
            parsed.metric and parsed.metric.name == "loss"
        ):
            return None
    is_rank = len(values) > 2 and np.array_equal(values, np.arange(len(values)) + (values[0] == 1))
    is_rank &= frame.filled(own).sum() <= 2 * FEWEST_ANSWERS * len(values)
    changes = frame.grouped(frame.numbers(own), [FILE]).diff().dropna()
    is_clock = len(changes) >= FEWEST_ANSWERS and (changes > 0).all() and bool(parsed.extra)
    if not parsed.metric and (values[0] > _SECONDS_SINCE_1970 or is_rank or is_clock):
        return None
    return parsed


def _is_schedule(frame: Frame, own: Field) -> bool:
    """Whether all runs have the same values, in the same order."""
    rows = frame.where(frame.filled(own))
    places = rows.grouped(rows.codes(own), [FILE]).cumcount().to_numpy()
    alike = pd.Series(rows.codes(own)).groupby(places).nunique().max() == 1
    return bool(alike) and rows.count([FILE]) > 2


def _is_plain(parsed: FieldName) -> bool:
    return parsed.metric is None or parsed.metric.name == "score"


def _counted(measure: Measure, frame: Frame) -> Measure:
    """Mark whole numbers as counts, unless they are named like a score that may be whole."""
    values, metric = frame.numbers(measure.field)[measure.rows(frame)], measure.parsed.metric
    if not len(values) or (values % 1).any():
        return measure
    if values.max() <= 1:
        many = len(values) >= 2 * FEWEST_ANSWERS
        return replace(
            measure,
            is_evident=many and (measure.field.text.endswith("\1") or is_grade(measure.name)),
        )
    tallies = {"correct", "solved", "resolved", "passed", "errors"} & {*words(measure.name)}
    free = metric is not None and metric.name in ("score", "reward", "return")
    is_score = metric and not tallies and not measure.parsed.extra and (free or values.max() <= 100)
    return replace(measure, is_count=not is_score and bool(metric or measure.parsed.extra))


def _in_context(parsed: FieldName, title: str) -> FieldName:
    """A field called `value` takes its meaning from a file called `accuracy.csv`."""
    if parsed.extra == ("r",):  # As Gym's and Stable-Baselines3's monitors call it.
        return replace(parsed, metric=metric_named("return"), split="training", extra=())
    for text in reversed(title.split("/")):
        outer = score_name(text)
        if _is_plain(parsed) and not parsed.extra and outer and not _is_plain(outer):
            parsed = replace(parsed, metric=outer.metric)
    name = title.rpartition("/")[2] or title.rstrip("/").rpartition("/")[2]
    split = split_of(name)
    # The log of a training run holds its evaluations too.
    of_scores = split != "training" or {"log", "logs", "history"}.isdisjoint(words(name))
    return replace(parsed, split=parsed.split or (split if of_scores else None))


def _axes(frame: Frame) -> tuple[Field | None, Field | None]:
    """The fields that say which metric a row holds, and on which split."""
    metric = split = None
    for own in frame.columns:
        if own is FILE or own.origin is Origin.SETTING or len(frame.values(own)) > _FEW_NAMES:
            continue
        if not (values := frame.values(own)) or frame.is_numeric(own):
            continue
        named = sum(bool(p and p.metric and len(p.extra) < 2) for p in map(score_name, values))
        plainly_named = named > 1 or any(
            p and p.metric and not p.extra for p in map(score_name, values)
        )
        splits = [value for value in values if split_of(value)]
        plainly = all(split_of(value) and is_generic(value) for value in values)
        if plainly or (key_of(own.name) == "split" and splits):
            split = split or own
        elif key_of(own.name) == "metric" or (plainly_named and 5 * named >= len(values) > 1):
            metric = metric or own
    return metric, split


def _in_best_split(measure: Measure, frame: Frame, axis: Field | None) -> Measure:
    """Narrow a measure to the rows of the split that a paper would report."""
    if axis is None or not (values := frame.where(measure.rows(frame)).values(axis)):
        return measure
    ranks = {value: split_rank(split_of(value) or "test") for value in values}
    best = tuple(value for value in values if ranks[value] == min(ranks.values()))
    where = {axis: best} if len(best) < len(frame.values(axis)) else {}
    parsed = replace(measure.parsed, split=measure.parsed.split or split_of(best[0]))
    return replace(measure, parsed=parsed, where={**measure.where, **where})


def _beside(measure: Measure, others: Sequence[Measure], frame: Frame) -> Measure:
    """Mark a bare `acc` beside `val_acc` on a curve as the training score, if there is none."""
    parsed = measure.parsed
    if parsed.split or not parsed.metric:
        return measure
    splits = {each.parsed.split for each in others if each.parsed.metric}
    is_log = any(key_of(f.name) == "step" or f.origin is Origin.INDEX for f in frame.columns)
    is_log |= {"loss", "val_loss"} <= {own.text for own in frame.columns}
    if is_log and splits & {"validation", "test", "evaluation"} and "training" not in splits:
        return replace(measure, parsed=replace(parsed, split="training"))
    return measure


def _computed(frame: Frame, fields: Sequence[Field]) -> Iterator[Measure]:
    """The metric that can be computed from fields of labels and predictions, if any."""

    def named(pattern: re.Pattern[str]) -> Field | None:
        names = (snake_case(own.name.rpartition(".")[2]) for own in fields)
        return next((f for f, n in zip(fields, names, strict=True) if pattern.fullmatch(n)), None)

    label, prediction = (
        named(LABEL) or named(ANSWER),
        named(PREDICTION) or named(GIVEN) or named(PROBABILITY),
    )
    if not label or not prediction:
        return
    classes, predicted = (
        {*frame.values(f), *frame.distinct_numbers(f)} for f in (label, prediction)
    )
    if frame.is_numeric(prediction) and not frame.is_whole(prediction):
        compute = "auc" if frame.is_binary(label) else "rmse" if frame.is_numeric(label) else None
    else:
        compute = "accuracy" if classes & predicted else None
    if compute:
        parsed = FieldName(metric_named(compute), None, ())
        yield Measure(prediction, compute, parsed, {}, compute=compute, label=label)
