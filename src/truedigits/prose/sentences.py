"""The facts that a reporting sentence states. Its wording is in `templates/sentences`."""

from __future__ import annotations

from collections.abc import Sequence

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import plural
from truedigits.formats.numbers import (
    digits,
    interval_text,
    negated,
    p_text,
    uncertainty_text,
    value_text,
)
from truedigits.layout.cells import failures_of
from truedigits.layout.labels import factor_name, run_source, series
from truedigits.layout.view import View
from truedigits.model.estimate import Estimate
from truedigits.model.findings import EXACT, Comparison, Result
from truedigits.model.rounded import RoundedComparison, RoundedEntry
from truedigits.model.text import BLANK, Sentence, Text, equation, symbol
from truedigits.model.variance import CLUSTERS, ITEMS, SOURCES, axes
from truedigits.prose.methods import ADJUSTMENTS

MOST_WORDS = 35

_EFFECTS = {
    "d": symbol("d"),
    "dz": symbol("d_z"),
    "g": symbol("g"),
    "glass": Text.of("Glass's ", symbol("Δ")),
    "superiority": Text.of("probability of superiority"),
    "cliffs_delta": Text.of("Cliff's ", symbol("δ")),
    "lift": Text.of("relative change (%)"),
}


def comparison_sentences(view: View[TableSpec]) -> tuple[Sentence, ...]:
    """One for every comparison, whatever its outcome."""
    return tuple(Sentence(key, _comparison(view, each)) for key, each in view.comparisons.items())


def _comparison(view: View[TableSpec], rounded: RoundedComparison) -> Text:
    """Where long names crowd a short sentence, the effect size loses its limits, and then goes."""
    facts = comparison_facts(view, rounded)
    if view.study.rules.sentences != "short":
        return view.say("comparison", **facts)
    for effect in (facts["effect"], facts["bare_effect"], Text()):
        facts["effect"] = effect
        core = view.say("comparison", **facts | {"practical": None, "too_narrow": False})
        if len(core.plain.split()) <= MOST_WORDS:
            break
    has_remark = facts["practical"] or facts["too_narrow"]
    return view.say("comparison", **facts) if has_remark else core


def estimate_sentences(view: View[TableSpec]) -> tuple[Sentence, ...]:
    """One for every defined score of a system."""
    return tuple(
        Sentence(key, view.say("estimate", **estimate_facts(view, rounded)))
        for key, rounded in view.entries.items()
        if rounded.detailed and (key.system is not None or not view.spec.compared)
    )


def estimate_facts(view: View[TableSpec], rounded: RoundedEntry) -> dict[str, object]:
    """The variables of `sentences/estimate.txt.j2`."""
    assert rounded.detailed is not None
    entry = rounded.entry
    return _subject(view, entry) | {
        "value": digits(rounded.detailed.value),
        "unit": "%" if _is_percentage(view, entry) else unit_text(view, entry),
        "exact": entry.scale.exact,
        "interval": interval_text(rounded.detailed),
        "sizes": series(_sizes(entry, [entry.estimate])),
        "one_run": entry.estimate.n_seeds == 1 and "deterministic" not in entry.estimate.assumes,
        "failures": failures_of(entry),
        "failure_rate": value_text(rounded.extras.get("failed")),
        "failure_interval": interval_text(rounded.extras.get("failed")),
        "fixed_test_set": axes(entry.estimate.varies) == ("runs",),
    }


def comparison_facts(view: View[TableSpec], rounded: RoundedComparison) -> dict[str, object]:
    """The variables of `sentences/comparison.txt.j2`."""
    comparison, mde = rounded.comparison, rounded.extras.get("mde")
    key = comparison.key
    sides = {
        levels: (side.entry if (side := view.side(key, levels)) else comparison).estimate
        for levels in (key.compared, key.against)
    }
    sizes = _sizes(comparison, list(sides.values()))
    single = [
        view.name_in_sentence(levels)
        for levels, own in sides.items()
        if own.n_seeds == 1
        and ("borrowed-run" in own.assumes or not view.study.system(levels).deterministic)
    ]
    is_fixed = view.study.rules.test_set == "fixed" and not comparison.estimate.test_share
    return {
        **_subject(view, comparison),
        **_difference(rounded),
        **_effect(view, rounded, one_unit=len(sizes) == 1),
        "baseline": view.name_in_sentence(key.against),
        "unit": unit_text(view, comparison),
        "verdict": comparison.verdict,
        "practical": comparison.practical,
        "points": comparison.scale.unit == "points",
        "sizes": series(sizes),
        "one_run": single,
        "fixed_test_set": is_fixed,
        "level": view.level_of_differences,
        "withheld": "withheld" in comparison.estimate.assumes,
        "p": reported_p(view, rounded),
        "method": _chosen_method(view, comparison),
        "excludes_zero": excludes_null(comparison.estimate, 0),
        "family": view.family if adjustment(view) else None,
        "sesoi": Text.of(rounded.sesoi or ""),
        "blurred": _rounding_blurs_sesoi(rounded),
        "mde": value_text(None if comparison.detects_nothing else mde),
        "power": view.power,
    }


def levels_in_words(study: Study, results: Sequence[Result]) -> Text:
    """What is rolled up in these results: `14 languages`, or `6 to 14 languages`."""
    parts = []
    for factor in dict.fromkeys(factor for result in results for factor in result.n_levels):
        counts = sorted({each.n_levels[factor] for each in results if factor in each.n_levels})
        amount = " to ".join(map(str, dict.fromkeys((counts[0], counts[-1]))))
        parts.append(f"{amount} {plural(factor_name(study, factor).plain)}")
    return series(parts)


def crossing(estimate: Estimate) -> str:
    """`3 seeds × 4 templates`, or nothing where the runs differ in one way only."""
    return " × ".join(SOURCES[key].count(n) for key, n in estimate.crossed)


def effect_name(name: str) -> Text:
    return _EFFECTS.get(name) or Text.of(name.replace("_", " "))


def leading_effect(rounded: RoundedComparison) -> str | None:
    """The effect size to print, which must have its interval."""
    name = rounded.printed_effect
    name = next(iter(rounded.comparison.effects), "") if name is None else name
    return name if name in rounded.effects and rounded.effects[name].low is not None else None


def adjustment(view: View[TableSpec]) -> str | None:
    """The name of the adjustment for multiplicity, where there is one to make."""
    return ADJUSTMENTS.get(view.study.rules.multiplicity) if view.family > 1 else None


def deciding_adjustment(view: View[TableSpec]) -> str | None:
    """Its name, if it alone leaves some comparison unresolved."""
    comparisons = (each.comparison for each in view.results.comparisons)
    ps = (each.estimate.p for each in comparisons if each.verdict == "unresolved")
    decides = any(p is not None and p < view.study.rules.alpha for p in ps)
    return adjustment(view) if decides else None


def p_heading(view: View[TableSpec]) -> Text:
    """What stands above a column of the p values that verdicts rest on."""
    return Text.of("Adj. " if adjustment(view) else "", symbol("p"))


def reported_p(view: View[TableSpec], rounded: RoundedComparison) -> Text:
    """The p value that the verdict rests on: `p = 0.03` or `Holm-adjusted p = 0.09`."""
    if rounded.p_adjusted and (name := adjustment(view)):
        return f"{name}-adjusted " + p_text(rounded.p_adjusted)
    return p_text(rounded.p)


def _chosen_method(view: View[TableSpec], comparison: Comparison) -> Text:
    """A method that replaces the default is named, or its p would seem to contradict d."""
    chosen = getattr(view.spec, "method", None)
    return view.method(comparison.estimate.method).name if chosen else Text()


def _is_too_narrow(view: View[TableSpec], estimate: Estimate) -> bool:
    """A sentence is pasted without the note that warns of a bootstrap over few units."""
    few = any(code.startswith("bootstrap-few-") for code in view.warning_codes)
    return few and bool(estimate.ci) and "bootstrap" in view.method(estimate.method).phrase


def _is_percentage(view: View[TableSpec], result: Result) -> bool:
    declared = view.study.metric(result.key.metric or "").percent
    return result.scale.unit in ("percent", "points") or (result.scale == EXACT and declared)


def unit_text(view: View[TableSpec], result: Result) -> Text:
    """With the space before it. A normalised score has none."""
    unit = view.study.metric(result.key.metric or "").unit
    plain = not unit or view.is_normalized(result.key.task)
    return Text() if plain else Text.marked(f" {unit}", "unbroken")


def _subject(view: View[TableSpec], result: Result) -> dict[str, object]:
    key, estimate = result.key, result.estimate
    return {
        **view.place_words(key.setting, key.metric, key.group),
        "system": view.name_in_sentence(key.compared),
        "levels": levels_in_words(view.study, [result]) if result.n_levels else BLANK,
        "n_tasks": estimate.n_tasks,
        "converged": "converged-runs" in estimate.assumes,
        "too_narrow": _is_too_narrow(view, estimate),
        "reason": Text.of(estimate.reason.rstrip(".")) if estimate.reason else BLANK,
    }


def _difference(rounded: RoundedComparison) -> dict[str, object]:
    """`Reduced by 0.3` needs the interval of that reduction, not of the negative difference."""
    resolved = rounded.comparison.verdict != "unresolved"
    lower = (rounded.comparison.estimate.value or 0) < 0
    shown, fixed = (
        negated(number) if number and resolved and lower else number
        for number in (rounded.number, rounded.extras.get("fixed_test_set"))
    )
    return {
        "lower": lower,
        "value": value_text(shown, signed=not resolved),
        "interval": interval_text(shown),
        "fixed_interval": interval_text(fixed),
    }


def _rounding_blurs_sesoi(rounded: RoundedComparison) -> bool:
    """Whether a limit, rounded outward, has moved onto the sesoi or across it."""
    number, ci, sesoi = rounded.number, rounded.comparison.estimate.ci, rounded.comparison.sesoi
    if not (number and number.low and number.high and ci and sesoi):
        return False
    low, high = (float(limit.lstrip("<>")) for limit in (number.low, number.high))
    return any(low <= edge < ci[0] or ci[1] < edge <= high for edge in (-sesoi, sesoi))


def excludes_null(estimate: Estimate, null: float) -> bool:
    ci = estimate.ci
    return ci is not None and ci[0] < ci[1] and (ci[0] > null or ci[1] < null)


def _effect(
    view: View[TableSpec], rounded: RoundedComparison, *, one_unit: bool
) -> dict[str, object]:
    """The leading effect size. What it is over goes unsaid where only one thing varies."""
    if (name := leading_effect(rounded)) is None:
        blank = {"effect": Text(), "bare_effect": Text()}
        return {**blank, "effect_over": None, "effect_over_runs": False}
    comparison, number = rounded.comparison, rounded.effects[name]
    over, is_short = comparison.effects[name].over, view.study.rules.sentences == "short"
    obvious = one_unit and comparison.estimate.varies == (over,)
    # The sentence gives the size of a gap, whose direction its verb has already said.
    is_turned = comparison.verdict != "unresolved" and (comparison.estimate.value or 0) < 0
    if is_short and is_turned and comparison.effects[name].scale.null == 0:
        number = negated(number)
    bare = equation(effect_name(name), value_text(number))
    if is_short and name == "lift":
        bare = value_text(number, signed=comparison.verdict == "unresolved") + "% relative"
    return {
        "effect": bare + uncertainty_text(number, "interval"),
        "bare_effect": bare,
        "effect_over": None if obvious else over,
        "effect_over_runs": axes((over or "",)) == ("runs",),
    }


def _sizes(result: Result, sides: Sequence[Estimate]) -> list[str]:
    """`5 seeds`, `9,815 items in 300 clusters`: whatever the interval varies over."""
    estimate, sizes = result.estimate, list[str]()
    if len(crossings := {*map(crossing, sides)}) == 1 and all(crossings):
        sizes += crossings
    elif counts := [str(n) for n in dict.fromkeys(side.n_seeds for side in sides) if n and n > 1]:
        sizes.append(f"{' and '.join(counts)} {run_source(sides).plural}")
    if estimate.n_items and "items" in axes(estimate.varies):
        clusters = f" in {CLUSTERS.count(estimate.n_clusters)}" if estimate.n_clusters else ""
        sizes.append(ITEMS.count(estimate.n_items) + clusters)
    if n := estimate.n_labels:
        is_all = {(side.n_labels, side.n_seeds) for side in sides} == {(n, 1)}
        is_all &= not (estimate.n_tasks or result.n_levels)
        sizes.append(f"{'' if is_all else 'at least '}{n:,} human labels")
    return sizes
