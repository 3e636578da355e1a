"""A leaderboard's caption, and the notes under it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from truedigits.formats.numbers import marks_text
from truedigits.kinds.leaderboard.board import CITED, DIFFERS, UNRANKED, Board
from truedigits.kinds.leaderboard.cited import WORKED_OUT
from truedigits.kinds.leaderboard.spec import WHY_EMPTY, Spec
from truedigits.layout import labels
from truedigits.layout.axes import Axis, key_at
from truedigits.layout.cells import DASH
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, METRIC, TASK, Levels
from truedigits.model.likeness import grouped
from truedigits.model.table import Cell
from truedigits.model.text import Text
from truedigits.prose.notes import bold_note, interval_note
from truedigits.prose.sentences import adjustment


def caption(view: View[Spec], axes: Sequence[Axis], unplaced: Levels) -> Text:
    study = view.study
    varied = [f for f in view.setting_factors if len({s[f] for s in view.settings if f in s}) > 1]
    named = (factor for factor in view.spec.placed if factor in (*view.spec.compared, *varied))
    factors = [labels.factor_name(study, factor) for factor in named]
    task = (
        labels.task_label(study, unplaced) if unplaced.get(TASK) != AVERAGE else Text.of("average")
    )
    return view.say(
        "caption-leaderboard",
        metric=_sole_metric(view, axes),
        factors=labels.series(factors),
        has_tasks=TASK in varied,
        task=task,
        setting=labels.series(labels.factor_labels(study, view.fixed)),
    )


def notes(
    board: Board,
    axes: Sequence[Axis],
    printed: Mapping[Levels, Cell],
    ratio_headings: Mapping[Levels, str],
) -> Iterator[Text]:
    """`printed` has the scores by their points, in the order in which the note lists tasks."""
    view, spec = board.view, board.view.spec
    metric = _sole_metric(view, axes)
    if not any(axis.names_metrics or axis.hides_metrics for axis in axes) and not _caption_names(
        spec, metric
    ):
        yield metric + "."
    points = [each for point in printed for each in board.metrics_at(point)]
    entries = list(filter(None, map(board.entries.get, points)))
    deltas = [
        point
        for point in board.with_delta
        if point.only(*spec.compared).name in spec.differences
        or (spec.delta and not spec.differences)
    ]
    with_limits = [board.comparisons[p] for p in deltas if board.delta_style(p) == "interval"]
    yield interval_note(view, (*entries, *with_limits))
    scores = [cell for first in printed.values() for cell in (first, *first.more)]
    if any(each.entry.rank for each in entries):
        per, within = _contests(view, axes)
        yield bold_note(
            view,
            per=per,
            within=within,
            within_group=spec.best_within == "group",
            ranked_only=bool(board.marks),
            unranked=labels.series(Text.marked(mark, "sign") for mark in sorted(board.marks)),
        )
    if any(cell.shade for cell in scores):
        yield view.say("note-shade", by_rank=spec.shade == "rank")
    if deltas and (spec.delta or spec.delta_as != "difference" or spec.against):
        for heading, own in grouped(deltas, ratio_headings.get).items():
            yield _delta_note(board, own, heading)
    empty = (each.entry.estimate.reason for each in entries if each.number is None)
    reasons = (reason for reason in empty if reason not in WHY_EMPTY.values())
    weighted = any(view.study.task(task).weight for task in view.tasks)
    weights = (
        "weighted by items"
        if spec.weighs_tasks_by_items
        else "weighted"
        if weighted
        else "unweighted"
    )
    yield view.say(
        "note-leaderboard",
        average=AVERAGE in view.tasks and weights,
        normalized=_normalized(view),
        missing=any(not cell.number and cell.text == DASH for cell in scores),
        undefined=[Text.of(reason.rstrip(".")) for reason in dict.fromkeys(reasons) if reason],
        differs=marks_text((DIFFERS,)) if spec.significance else Text(),
        baseline=_baseline(view),
        adjustment=adjustment(view),
        family=view.family,
        alpha=view.alpha,
        cited=_outsiders(board, points, CITED),
        unranked=_outsiders(board, points, UNRANKED),
    )


def _sole_metric(view: View[Spec], axes: Sequence[Axis]) -> Text:
    """With its direction, where no heading can show that."""
    named = any(axis.names_metrics or axis.hides_metrics for axis in axes)
    if len(view.metrics) > 1 and named:
        return Text()
    arrow = axes[0].arrows and not named and all(TASK not in axis.factors for axis in axes)
    names = view.spec.joined or [name for name in view.metrics if name not in view.spec.overall]
    return Text.join(" / ", (labels.metric_heading(view.study, m, with_arrow=arrow) for m in names))


def _caption_names(spec: Spec, metric: Text) -> bool:
    """The default caption names the metric, but the user's own may not."""
    own = [each for each in (spec.caption, *spec.raw_caption.values()) if each is not None]
    named = all(metric.plain.casefold() in caption.casefold() for caption in own)
    return named and spec.environment != "tabular"


def _contests(view: View[Spec], axes: Sequence[Axis]) -> tuple[str, list[str]]:
    """Where a contest stands: in a row or a column, and within the levels of which factors."""
    compared = view.spec.compared
    own = [axis for axis in axes if any(factor in compared for factor in axis.declared)]
    others = [f for axis in own for f in axis.factors if f not in compared]
    varied = [f for f in others if len({point.get(f) for point in own[0].points}) > 1]
    return ("" if len(own) > 1 else "column" if own[0].is_rows else "row"), varied


def _baseline(view: View[Spec]) -> Text:
    if view.spec.against:
        return Text.of("the best of the rest")
    return view.system_label(view.spec.baseline)


def _delta_note(board: Board, deltas: Sequence[Levels], heading: str | None) -> Text:
    view, spec = board.view, board.view.spec

    def form_of(point: Levels) -> tuple[str, bool]:
        if (form := spec.delta_form(point[METRIC])) != "ratio":
            return form, False
        lower_is_better = not view.higher_is_better(key_at(point, spec.compared))
        return "speed-up" if board.is_duration(point) else form, lower_is_better

    forms = grouped(deltas, form_of)
    names = [
        labels.series(
            labels.metric_in_sentence(view.study, m) for m in dict.fromkeys(p[METRIC] for p in own)
        )
        for own in forms.values()
    ]
    return view.say(
        "note-delta",
        inline=spec.delta == "inline",
        heading=heading,
        baseline=_baseline(view),
        forms=[
            (*form, name if len(forms) > 1 else Text())
            for form, name in zip(forms, names, strict=True)
        ],
        limits=any(board.delta_style(point) == "pm" for point in deltas),
    )


def _normalized(view: View[Spec]) -> dict[str, Text] | None:
    tasks = [task for task in view.tasks if task != AVERAGE]
    some = [view.study.label(TASK, task) for task in tasks if view.is_normalized(task)]
    return {"only": labels.series(some if len(some) < len(tasks) else [])} if some else None


def _outsiders(board: Board, points: Sequence[Levels], mark: str) -> dict[str, object] | None:
    """The systems outside the contest for bold, and those of them that beat its winner."""
    spec, study = board.view.spec, board.view.study
    if mark not in board.marks:
        return None
    marked = [point for point in points if board.mark(point.only(*spec.compared)) == mark]

    def contest_of(point: Levels) -> object:
        group = (
            study.system(point.only(*spec.compared)).group if spec.best_within == "group" else None
        )
        return point.without(*spec.compared), group

    bold = (p for p, each in board.entries.items() if each.face == "bold")
    best = {
        at: max(board.merit(p) or 0 for p in own) for at, own in grouped(bold, contest_of).items()
    }
    beaters = {
        point.only(*spec.compared)
        for point in marked
        if (merit := board.merit(point)) is not None and merit > best.get(contest_of(point), merit)
    }
    ahead = [s for s in dict.fromkeys(p.only(*spec.compared) for p in marked) if s in beaters]
    numbers = [number for point in marked if (number := board.score(point).number)]
    return {
        "mark": marks_text((mark,)),
        "has_spread": any(number.sd for number in numbers),
        "averaged": any(number.rule == WORKED_OUT for number in numbers),
        "ahead": labels.series(labels.levels_label(study, system) for system in ahead),
        "n_ahead": len(ahead),
    }
