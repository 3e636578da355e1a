"""The facts that the note under a table states. Its wording is in `templates/sentences`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import count, plural
from truedigits.formats.numbers import marks_text
from truedigits.layout import labels, marks
from truedigits.layout.tunings import searched
from truedigits.layout.view import View
from truedigits.model.estimate import Style
from truedigits.model.findings import EXACT, Result
from truedigits.model.keys import AVERAGE, TASK, Key
from truedigits.model.likeness import grouped
from truedigits.model.rounded import RoundedComparison, RoundedEntry, RoundedResult
from truedigits.model.text import BLANK, Text, Words
from truedigits.model.variance import CLUSTERS, ITEMS, VarianceSource
from truedigits.prose.sentences import adjustment, crossing, deciding_adjustment, levels_in_words

T = TypeVar("T", bound=Hashable)

_MOST_NAMES = 4
_MOST_AMOUNTS = 6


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
    scores = [each for each in scores if each.entry.scale != EXACT]
    styles = sorted(
        grouped(scores, lambda each: style or each.style).items(), key=lambda s: -len(s[1])
    )
    style = styles[0][0] if styles else style or view.results.style
    entries = [each.entry for each in scores]
    exceptions = [
        view.say("note-style", style=own, names=_scope(view, [s.entry for s in some], entries, 1))
        for own, some in styles[1:]
    ]
    # A comparison knows only the smaller of its two systems' sizes.
    keys = [each.comparison.key for each in differences]
    sides = (view.side(key, side) for key in keys for side in (key.compared, key.against))
    sized = scores or list({side.entry.key: side for side in sides if side}.values())
    numbers = [each.number for each in scores if each.number]
    note = view.say(
        "note-intervals",
        style=style,
        lopsided=any(number.is_lopsided for number in numbers),
        symmetric=any(number.plus and not number.is_lopsided for number in numbers),
        larger=view.study.rules.skewed == "column",
        has_se=any(number.se is not None for number in numbers),
        fixed_digits="unsupported-digits" in view.warning_codes,
        n_tasks=max((each.entry.estimate.n_tasks or 0 for each in sized), default=0),
        has_sd=any(number.sd is not None for number in numbers),
        **_runs_behind_sd(view, scores),
        scores=_designs(view, [each.entry for each in scores if _has_interval(each)]),
        differences=_designs(
            view, [each.comparison for each in differences if _has_interval(each)]
        ),
        upper_bound=any("fixed_test_set" in each.extras for each in differences),
        no_n="no-n" in view.warning_codes,
        **sample_sizes(view, [s.entry for s in sized] or [d.comparison for d in differences]),
    )
    return Text.join(" ", filter(None, [note, *exceptions]))


def _runs_behind_sd(view: View[TableSpec], scores: Sequence[RoundedEntry]) -> dict[str, object]:
    """A single run has no SD, so it does not count among the runs that an SD is over."""
    spread = [each.entry for each in scores if each.number and each.number.sd is not None]
    lone = (each for each in scores if each.style == "sd" and each.entry.estimate.n_seeds == 1)
    return {"sd_seeds": sample_sizes(view, spread)["seeds"], "some_lone": any(lone)}


def design_notes(view: View[TableSpec]) -> tuple[Text, ...]:
    """What was rolled up, tuned and corrected by human labels, for a table of any kind."""
    entries = [each.entry for each in view.results.estimates]
    levels = levels_in_words(view.study, [e for e in entries if e.key.task != AVERAGE] or entries)
    by_items = getattr(view.spec, "weights", None) == "items" and TASK not in view.spec.averaged
    rolled_up = view.say("note-roll-up", levels=levels, by_items=by_items) if levels else Text()
    return rolled_up, tuning_note(view), _labels_note(view, entries)


def _labels_note(view: View[TableSpec], entries: Sequence[Result]) -> Text:
    """By how many human labels a judge's scores are corrected."""
    if not (judged := [each for each in entries if each.estimate.n_labels]):
        return Text()
    counts = [each.estimate.n_labels or 0 for each in judged]
    metrics = dict.fromkeys(each.key.metric for each in judged)
    only_some = any(each.key.metric not in (None, *metrics) for each in entries)
    return view.say(
        "note-labels",
        metrics=labels.series(labels.metric_label(view.study, m) for m in metrics if only_some),
        fewest=f"{min(counts):,}",
        varies=min(counts) < max(counts),
        several_runs=any((each.estimate.n_seeds or 1) > 1 for each in judged),
    )


def tuning_note(view: View[TableSpec], most_levels: int = _MOST_NAMES) -> Text:
    """What was searched. A hyperparameter with more than `most_levels` gets only their count."""
    study, tune = view.study, view.spec.tune
    if tune is None:
        return Text()
    each: list[Words] = [
        *(labels.factor_name(study, f) for f in tune.per),
        *[view.run_source.key] * tune.per_seed,
    ]
    return view.say(
        "note-tuning",
        in_full=most_levels > _MOST_NAMES,
        metric=labels.metric_in_sentence(study, tune.by),
        shared=labels.series(plural(labels.factor_name(study, f).plain) for f in tune.shared),
        each=labels.series(each),
        searched=[
            (
                labels.factor_name(study, f),
                labels.comma_list(*own * (len(own) <= most_levels)),
                len(own),
            )
            for f, own in searched(view).items()
        ],
    )


def sample_sizes(view: View[TableSpec], results: Sequence[Result]) -> dict[str, object]:
    """How many runs, items and clusters stand behind the results, in words."""
    results = [result for result in results if result.scale != EXACT]
    per_task = [result for result in results if result.key.task != AVERAGE] or results
    counts = {result.estimate.n_seeds for result in per_task}
    runs = labels.run_source(result.estimate for result in per_task)
    seeds = Text() if counts <= {1, None} else _amount(view, per_task, "n_seeds", runs)
    designs = {result.estimate.crossed: result.estimate for result in per_task}
    crossings = {*map(crossing, designs.values())}
    return {
        "one_run": counts == {1},
        "seeds": Text.of(*crossings) if len(crossings) == 1 and all(crossings) else seeds,
        "items": _amount(view, per_task, "n_items", ITEMS),
        "clusters": _amount(view, per_task, "n_clusters", CLUSTERS),
    }


def bold_note(
    view: View[TableSpec],
    *,
    per: str = "column",
    within: Sequence[str] = (),
    within_group: bool = False,
    ranked_only: bool = False,
    unranked: Text = BLANK,
) -> Text:
    """What the marks mean, in each `per` and for each level of `within`.

    `ranked_only` says that some rows take no part, and `unranked` has their marks, if any.
    """
    rules, contests = (
        view.study.rules,
        marks.contests(view.results.estimates, view.spec, view.study),
    )
    ranked = [each for rivals in contests for each in rivals]
    faces = {each.face for each in ranked}
    signs = {sign for each in ranked for sign in each.signs}
    tested = [own for own in contests if not any(map(_is_withheld, own))]
    unmarked = [own for own in tested if not any(each.face for each in own)]
    if not ranked or (rules.bold == "none" and "underline" not in faces):
        return Text()
    return view.say(
        "note-bold",
        per=per,
        within=labels.series(labels.factor_name(view.study, factor) for factor in within),
        within_group=within_group,
        ranked_only=ranked_only,
        unranked=unranked,
        bold="bold" in faces,
        bold_rule=rules.bold,
        second="underline" in faces and rules.underlined == "second",
        tied="underline" in faces and rules.underlined == "tied",
        ties=rules.ties,
        untested=marks_text((marks.UNTESTED,)) if marks.UNTESTED in signs else Text(),
        ahead=marks_text((marks.AHEAD,)) if marks.AHEAD in signs else Text(),
        by_contest=len(contests) > 1 and bool(deciding_adjustment(view)),
        unmarked=len(unmarked) if rules.bold != "none" else 0,
        tested=any(_has_interval(each) for own in tested for each in own if each.entry.rank),
        alpha=view.alpha,
    )


def family_note(view: View[TableSpec]) -> Text:
    """Over which comparisons the p values are adjusted."""
    if view.family < 2:
        return Text()
    facts = {"adjustment": adjustment(view), "adjusted_level": view.adjusted_level}
    return view.say("note-family", family=view.family, **facts)


def commonest_first(
    results: Sequence[Result], fact: Callable[[Result], T]
) -> dict[T, list[Result]]:
    """The results by what `fact` says of them, the largest group first."""
    return dict(sorted(grouped(results, fact).items(), key=lambda item: -len(item[1])))


def _has_interval(rounded: RoundedResult) -> bool:
    return rounded.detailed is not None and rounded.detailed.low is not None


def _is_withheld(rounded: RoundedEntry) -> bool:
    return "withheld" in rounded.entry.estimate.assumes


def _designs(view: View[TableSpec], results: Sequence[Result]) -> list[dict[str, object]]:
    """Each set of things that vary, the commonest first, with its methods and where it holds."""
    found: list[dict[str, object]] = []
    for i, (varies, some) in enumerate(
        commonest_first(results, lambda r: r.estimate.varies).items()
    ):
        methods = [
            {"name": view.method(method).name, "scope": _scope(view, own, some, j)}
            for j, (method, own) in enumerate(
                commonest_first(some, lambda r: r.estimate.method).items()
            )
        ]
        where = _scope(view, some, results, i)
        found.append({"varies": varies, "methods": methods, "scope": where})
    return found


def _scope(
    view: View[TableSpec], some: Sequence[Result], results: Sequence[Result], place: int
) -> Text:
    """Names the exceptions. The commonest case, which is in `place` 0, needs no names."""
    if place == 0:
        return Text()
    return _names(view, some, results) or Text.of(count(len(some), "value"))


def _amount(
    view: View[TableSpec], results: Sequence[Result], field: str, source: VarianceSource
) -> Text:
    """`5 seeds`, `5 seeds (3 for BERT)`, or `3 to 10 seeds` where naming them takes too long."""
    known = [result for result in results if getattr(result.estimate, field)]
    groups = commonest_first(known, lambda result: int(getattr(result.estimate, field)))
    if not groups:
        return Text()
    usual, *others = groups
    if not others:
        return Text.of(source.count(usual))
    if view.study.rules.notes == "short":
        return Text.of(f"{min(groups):,} to {max(groups):,} {source.plural}")
    names = {n: _names(view, groups[n], known) for n in groups if len(groups) <= _MOST_AMOUNTS}
    if names and all(names[n] for n in others):
        if names[usual] and len(groups[usual]) <= len(known) / 2:
            each = (Text.of(f"{n:,} (", name, ")") for n, name in names.items())
            return labels.series(each) + f" {source.plural}"
        exceptions = (Text.of(f"{n:,} for ", names[n]) for n in others)
        return Text.of(source.count(usual), " (", Text.join("; ", exceptions), ")")
    return Text.of(f"{min(groups):,} to {max(groups):,} {source.plural}")


def _names(view: View[TableSpec], some: Sequence[Result], results: Sequence[Result]) -> Text:
    """`MNLI and QQP` or `BERT on CoLA`, if a few such names pick out exactly these results."""
    for part_of in _key_parts(view):
        parts = dict.fromkeys(part_of(result.key) for result in some)
        picked = sum(part_of(result.key) in parts for result in results)
        if picked == len(some) and len(parts) <= _MOST_NAMES and Key() not in parts:
            return labels.series(_name(view.study, part) for part in parts)
    return Text()


def _key_parts(view: View[TableSpec]) -> Iterator[Callable[[Key], Key]]:
    """The parts of a key by which results can be named, the simplest first."""

    def level_of(factor: str) -> Callable[[Key], Key]:
        return lambda key: Key(setting=key.setting.only(factor))

    yield from map(level_of, view.setting_factors)
    yield lambda key: Key(compared=key.compared)
    yield lambda key: Key(metric=key.metric)
    yield lambda key: Key(setting=key.setting)
    yield (
        lambda key: (
            Key(compared=key.compared, setting=key.setting)
            if key.compared and key.setting
            else Key()
        )
    )


def _name(study: Study, part: Key) -> Text:
    system = labels.levels_label(study, part.compared)
    setting = labels.setting_label(study, part.setting)
    return Text.join(
        " on ", filter(None, [system, setting, labels.metric_label(study, part.metric)])
    )
