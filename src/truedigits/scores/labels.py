"""Labels that mark an item as one not to be scored, as PyTorch's -100 does."""

from __future__ import annotations

import numpy as np
import pandas as pd

from truedigits.config.metric import Metric
from truedigits.config.source import Request
from truedigits.errors import count, listing
from truedigits.model.findings import BuildWarning
from truedigits.model.levels import as_decimal
from truedigits.scores import tidy
from truedigits.scores.categoricals import names_of
from truedigits.scores.log import ReadLog
from truedigits.scores.naming import place_of
from truedigits.stats.arrays import Mask

_IGNORED = -100
_OTHER_MARKS = (-1, -99, -999, 255)


def without_ignored_labels(frame: pd.DataFrame, request: Request, log: ReadLog) -> pd.DataFrame:
    """Among classes, -100 is never one. Among numeric answers it may be, and so may the others."""
    left_out = np.zeros(len(frame), bool)
    labelled = (metric for metric in request.computed if metric.class_column)
    by_column = {m.inputs[0]: m for m in labelled if tidy.holds_texts(frame, m.inputs[0])}
    for column, metric in by_column.items():
        label = tidy.texts(frame, column)
        sizes = np.bincount(label.codes + 1, minlength=len(label.categories) + 1)[1:]
        numbers = [as_decimal(name) for name in names_of(label)]
        for mark in (mark for mark in (_IGNORED, *_OTHER_MARKS) if mark in numbers):
            rows = _labelled(label, mark)
            if not rows.any() or rows.all() or _is_declared(mark, column, request):
                continue
            others = [(n, k) for n, k in zip(numbers, sizes, strict=True) if k and n != mark]
            are_indices = all(n is None or (n >= 0 and n % 1 == 0) for n, _ in others)
            are_few = len(others) <= 20 and 2 * len(others) <= (~rows).sum()
            # Among a model's tokens, which are many, padding is the most frequent label.
            is_padding = rows.sum() > max(1, *(k for _, k in others))
            if mark == _IGNORED and (are_few or (are_indices and is_padding)):
                left_out |= rows
                message = (
                    f"Left out {_found(frame, rows, column, mark)}, which marks what is not to be "
                    "scored. If it is a class, "
                    f"give it another name with `recode`, in {listing(metric.inputs)}."
                )
                note = f"Items with the label {mark} are not scored."
                log.warnings.append(BuildWarning("ignored-label", message, note, metric=column))
            elif mark == _IGNORED or (are_few and _is_stray(frame, metric, mark, len(others))):
                log.warnings.append(_scored(frame, rows, column, mark, request))
    for column in {m.inputs[0] for m in request.computed if _may_have_labels(m)} - {*by_column}:
        if tidy.holds_texts(frame, column):
            rows = _labelled(tidy.texts(frame, column), _IGNORED)
        elif tidy.holds_numbers(frame, column):
            values = tidy.numbers(frame, column)
            rows = (values == _IGNORED) & (values[values != _IGNORED] > _IGNORED / 2).all()
        else:
            continue
        log.warnings += [_scored(frame, rows, column, _IGNORED, request)] if rows.any() else []
    return tidy.take_rows(frame, ~left_out) if left_out.any() else frame


def _may_have_labels(metric: Metric) -> bool:
    return bool(metric.function) or metric.compute in ("pearson", "spearman", "rmse")


def _found(frame: pd.DataFrame, rows: Mask, column: str, mark: int) -> str:
    first = place_of(frame, int(rows.argmax()))
    return f"{count(int(rows.sum()), 'row')} with the `{column}` {mark} (the first is in {first})"


def _scored(
    frame: pd.DataFrame, rows: Mask, column: str, mark: int, request: Request
) -> BuildWarning:
    message = (
        f"Scored {_found(frame, rows, column, mark)}. If that marks an item without a label, set "
        f"`exclude: {{{column}: {mark}}}` on source `{request.name}`."
    )
    return BuildWarning("ignored-label", message, metric=column)


def _labelled(column: pd.Categorical, mark: int) -> Mask:
    spellings = [name for name in names_of(column) if as_decimal(name) == mark]
    return np.asarray(column.isin(spellings))


def _is_declared(mark: int, column: str, request: Request) -> bool:
    metrics = (metric for metric in request.computed if metric.class_column == column)
    names = (name for m in metrics for name in (*(m.classes or ()), m.positive or ""))
    return any(as_decimal(name) == mark for name in names)


def _is_stray(frame: pd.DataFrame, metric: Metric, mark: int, n_others: int) -> bool:
    """Whether no system ever predicts it, though there are classes enough without it."""
    answers = metric.answer_column
    if n_others < 2 or not answers or not tidy.holds_texts(frame, answers):
        return False
    return not _labelled(tidy.texts(frame, answers), mark).any()
