"""Signs that a table which builds may still be wrong. Each becomes a question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from truedigits.errors import count, listing
from truedigits.init.choices import Answer, Question
from truedigits.init.frame import FILE
from truedigits.init.names import word_set
from truedigits.init.roles import Assignment
from truedigits.model.findings import BuildWarning

_WORRYING = word_set(
    "outlier-run mixed-scales similar-ids unlike-seeds logged-again header-differs may-sum-up "
    "copied-file ignored-label"
)
_SIGNED = ("reward", "return", "r2", "mcc", "pearson", "spearman", "kappa", "ari", "nll")
_KEEP = Answer("yes", {})


def doubts(found: Assignment, warnings: Iterable[BuildWarning]) -> Iterator[Question]:
    messages = {each.code: each.message for each in warnings if each.code in _WORRYING}
    texts = [*messages.values(), *_lost_tasks(found), *_failure_marks(found)]
    yield from (Question(f"{text} Go on?", (_KEEP,), ("files",)) for text in texts)
    yield from _short_runs(found)


def _lost_tasks(found: Assignment) -> Iterator[str]:
    if found.from_harness or found.choices.get("where"):
        return
    whole = found.whole
    for task in (own for own in found.of("task") if own not in found.where):
        others = (m for m in found.measures if m.tier <= 2 or m is found.measure)
        scored = whole.where(np.logical_or.reduce([each.rows(whole) for each in others]))
        if lost := sorted({*scored.values(task)} - {*found.frame.values(task)}):
            yield f"The table lacks {listing(lost, 4)}, for which the files hold other scores."


def _failure_marks(found: Assignment) -> Iterator[str]:
    metric, scores = found.measure.parsed.metric, found.frame.numbers(found.measure.field)
    marked, is_signed = scores == -1, metric is not None and metric.name in _SIGNED
    if marked.any() and not (scores[~marked] < 0).any() and marked.mean() < 0.5 and not is_signed:
        yield (
            f"{count(int(marked.sum()), 'score')} of -1 may mark a failure, as in "
            f"`{found.frame.columns[FILE][marked][0]}`, and count like any other."
        )


def _short_runs(found: Assignment) -> Iterator[Question]:
    """Ask about seeds that logged far fewer steps than the others, and have probably died."""
    frame = found.frame
    if not (found.replicates and found.of("step")):
        return
    steps = frame.grouped(frame.codes(found.keys["step"]), found.run)
    lengths = steps.transform("size")
    is_short = (lengths < frame.grouped(lengths, found.cell).transform("max") / 2).to_numpy()
    if files := frame.where(is_short).values(FILE) if is_short.any() else []:
        text = f"Runs stopped early in {count(len(files), 'file')}, such as `{files[0]}`."
        answers = (_KEEP, Answer("no", {"without": tuple(files)}))
        yield Question(f"{text} Do they count?", answers[: 1 + (len(files) < 10)], ("files",))
