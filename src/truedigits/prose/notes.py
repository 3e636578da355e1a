"""The facts that the note under a table states. Its wording is in `templates/sentences`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import combinations
from typing import TypeVar

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import count
from truedigits.layout.labels import (
    metric_in_sentence,
    metric_label,
    series,
    system_label,
    task_label,
)
from truedigits.layout.view import View
from truedigits.model.findings import Comparison, Result
from truedigits.model.keys import AVERAGE
from truedigits.model.rounded import RoundedComparison, RoundedEntry, RoundedResult, Style
from truedigits.model.text import Text
from truedigits.prose.sentences import adjustment, effect_name, leading_effect

T = TypeVar("T", bound=Hashable)

_LABELS = {"task": task_label, "system": system_label, "metric": metric_label}
_MOST_NAMES = 4
_MOST_AMOUNTS = 6


def split(results: Sequence[Result], fact: Callable[[Result], T]) -> dict[T, list[Result]]:
    """The results by what `fact` says of them, the commonest first."""
    groups: dict[T, list[Result]] = {}
    for result in results:
        groups.setdefault(fact(result), []).append(result)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))


def named(study: Study, some: Sequence[Result], results: Sequence[Result]) -> Text | None:
    """`MNLI and QQP` or `BERT on CoLA`, if a few such names pick out exactly these results."""
    for fields in (*combinations(_LABELS, 1), ("system", "task")):
        names = dict.fromkeys(tuple(getattr(r.key, field) for field in fields) for r in some)
        picked = sum(tuple(getattr(r.key, field) for field in fields) in names for r in results)
        if picked == len(some) and len(names) <= _MOST_NAMES and all(map(all, names)):
            return series(
                Text.join(" on ", (_LABELS[f](study, n) for f, n in zip(fields, name, strict=True)))
                for name in names
            )
    return None


def scope(study: Study, some: Sequence[Result], results: Sequence[Result], place: int) -> Text:
    """The exceptions are named. The rule, which is in `place` 0, needs no names."""
    if place == 0:
        return Text()
    return named(study, some, results) or Text.of(count(len(some), "value"))


def amount(study: Study, results: Sequence[Result], field: str, noun: str) -> Text:
    """`5 seeds`, `5 seeds (3 for BERT)`, or `3 to 10 seeds` where naming them takes too long."""
    known = [result for result in results if getattr(result.estimate, field)]
    groups = split(known, lambda result: int(getattr(result.estimate, field)))
    if not groups:
        return Text()
    usual, *others = groups
    if not others:
        return Text.of(count(usual, noun))
    names = {n: named(study, groups[n], known) for n in groups if len(groups) <= _MOST_AMOUNTS}
    if names and all(names[n] for n in others):
        if names[usual] and len(groups[usual]) <= len(known) / 2:
            each = (Text.of(f"{n:,} (", name or "", ")") for n, name in names.items())
            return series(each) + f" {noun}s"
        exceptions = (Text.of(f"{n:,} for ", names[n] or "") for n in others)
        return Text.of(count(usual, noun), " (", Text.join("; ", exceptions), ")")
    return Text.of(f"{min(groups):,} to {max(groups):,} {noun}s")


def interval_note(
    view: View[TableSpec],
    results: Sequence[RoundedEntry | RoundedComparison] | None = None,
    style: Style | None = None,
) -> Text:
    """What follows each value, what varies, by which method, and over how many seeds and items.

    `style` is that of the estimates among `results`. A difference always has its limits.
    """
    chosen = [r for r in (view.results.estimates if results is None else results) if r.number]
    scores = [each for each in chosen if isinstance(each, RoundedEntry)]
    differences = [each for each in chosen if isinstance(each, RoundedComparison)]
    if not chosen:
        return Text()
    style = style or view.results.style
    # A comparison knows only the smaller of its two systems' sizes.
    keys = [each.comparison.key for each in differences]
    sides = (view.side(key, system) for key in keys for system in (key.system, key.baseline))
    sized = scores or list({side.entry.key: side for side in sides if side}.values())
    numbers = [each.number for each in scores if each.number]
    return view.say(
        "note-intervals",
        style=style,
        lopsided=any(number.plus != number.minus for number in numbers),
        has_sd=any(number.sd is not None for number in numbers),
        scores=designs(view, [each.entry for each in scores if has_interval(each)]),
        differences=designs(view, [each.comparison for each in differences if has_interval(each)]),
        upper_bound=any("fixed_test_set" in each.extras for each in differences),
        no_n=any(warning.code == "no-n" for warning in view.results.warnings),
        **sample_sizes(view, [s.entry for s in sized] or [d.comparison for d in differences]),
    )


def has_interval(rounded: RoundedResult) -> bool:
    return rounded.detailed is not None and rounded.detailed.low is not None


def designs(view: View[TableSpec], results: Sequence[Result]) -> list[dict[str, object]]:
    """Each set of things that vary, the commonest first, with its methods and where it holds."""
    found: list[dict[str, object]] = []
    for i, (varies, some) in enumerate(split(results, lambda r: r.estimate.varies).items()):
        methods = [
            {"name": view.method(method).name, "scope": scope(view.study, own, some, j)}
            for j, (method, own) in enumerate(split(some, lambda r: r.estimate.method).items())
        ]
        where = scope(view.study, some, results, i)
        found.append({"varies": varies, "methods": methods, "scope": where})
    return found


def sample_sizes(view: View[TableSpec], results: Sequence[Result]) -> dict[str, object]:
    per_task = [result for result in results if result.key.task != AVERAGE] or results
    seeds = {result.estimate.n_seeds for result in per_task}
    return {
        "one_run": seeds == {1},
        "seeds": Text() if seeds <= {1, None} else amount(view.study, per_task, "n_seeds", "seed"),
        "items": amount(view.study, per_task, "n_items", "item"),
        "clusters": amount(view.study, per_task, "n_clusters", "cluster"),
    }


def bold_note(
    view: View[TableSpec],
    *,
    per: str = "column",
    within_group: bool = False,
    ranked_only: bool = False,
    bold: bool = True,
    second: bool = False,
) -> Text:
    """What bold means. `ranked_only` says that some rows take no part."""
    ranked = [each for each in view.results.estimates if each.entry.rank]
    if not ranked:
        return Text()
    return view.say(
        "note-bold",
        per=per,
        within_group=within_group,
        ranked_only=ranked_only,
        bold=bold,
        second=second and any(each.entry.rank == "second" for each in ranked),
        tested=any(map(has_interval, ranked)),
        alpha=view.alpha,
    )


def family_note(view: View[TableSpec]) -> Text:
    """Over which comparisons the p values are adjusted."""
    if view.family < 2:
        return Text()
    return view.say("note-family", adjustment=adjustment(view), family=view.family)


_VERDICTS = {
    ("unresolved", "negligible"): "equivalent",
    ("better", "negligible"): "negligibly better",
    ("worse", "negligible"): "negligibly worse",
    ("better", "meaningful"): "meaningfully better",
    ("worse", "meaningful"): "meaningfully worse",
}


def verdict_word(comparison: Comparison) -> str:
    return _VERDICTS.get((comparison.verdict, comparison.practical or ""), comparison.verdict)


def sole(view: View[TableSpec], field: str, label: Callable[[Study, str | None], Text]) -> Text:
    """The label of what all comparisons have in common as their `field`, if they do."""
    names = {getattr(key, field) for key in view.comparisons}
    return label(view.study, names.pop()) if len(names) == 1 else Text()


def contrast_caption(view: View[TableSpec]) -> Text:
    return view.say(
        "caption-comparison",
        system=sole(view, "system", system_label),
        baseline=sole(view, "baseline", system_label),
        task=sole(view, "task", task_label),
    )


def contrast_notes(view: View[TableSpec], show: Sequence[str]) -> tuple[Text, ...]:
    rounded = view.results.comparisons
    comparisons = [each.comparison for each in rounded]
    effects = dict.fromkeys(
        (name, each.comparison.effects[name].over)
        for each in rounded
        if "effect" in show and (name := leading_effect(each))
    )
    judged = rounded if "verdict" in show else ()
    sesois = {each.comparison.key.metric: each.sesoi for each in judged if each.sesoi}
    verdicts = {verdict_word(each.comparison) for each in judged}
    legend = view.say(
        "note-comparison",
        system=sole(view, "system", system_label),
        baseline=sole(view, "baseline", system_label),
        metric=sole(view, "metric", metric_in_sentence),
        points=all(each.scale.unit == "points" for each in comparisons),
        some_points=any(each.scale.unit == "points" for each in comparisons),
        lower_is_better=not any(each.higher_is_better for each in comparisons),
        normalized=any(map(view.is_normalized, view.tasks)),
        effects=[(effect_name(name), over) for name, over in effects if over],
        items_vary=any(each.estimate.varies != ("seeds",) for each in comparisons),
        sesois=[(metric_in_sentence(view.study, m), Text.of(s)) for m, s in sesois.items()],
        unresolved="unresolved" in verdicts,
        equivalent="equivalent" in verdicts,
        mde="mde" in show,
        power=view.power,
    )
    scores = view.results.estimates if "scores" in show else ()
    return legend, interval_note(view, (*scores, *rounded)), family_note(view)
