"""Cronbach's alpha of each task, its weak items, and what leaving them out would do."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import InputError, count, listing, refusal
from truedigits.inference.contest import Column, task_columns
from truedigits.inference.observations import Sample
from truedigits.inference.warnings import of_designs
from truedigits.kinds.reliability.spec import Spec
from truedigits.model.estimate import Estimate
from truedigits.model.findings import (
    CORRELATION,
    COUNT,
    TWO_DIGITS_UP_TO_ONE,
    BuildWarning,
    Entry,
    Findings,
    Quantity,
    Scale,
)
from truedigits.model.keys import Key
from truedigits.readers.keys import where_is
from truedigits.scores.coded import Floats, Mask
from truedigits.scores.scores import Scores
from truedigits.stats.association import correlation_of
from truedigits.stats.reliability import (
    alpha_if_dropped,
    constant_items,
    cronbach_alpha,
    item_rest_correlations,
)

_LEAST = 3


def responses(column: Column, respondents: str) -> Floats:
    samples = list(column.samples.values())
    if any(sample.linearized for sample in samples):
        raise _refused(column, "it is not a mean of item scores.", "Use a per-item metric.")
    if bare := [sample.system for sample in samples if sample.items is None]:
        raise _refused(
            column,
            f"{listing(bare)} lacks scores for two or more items.",
            "Give per-item scores with an `item` id, or leave the system out with `systems`.",
        )
    if len({int(sample.items.codes[0]) for sample in samples if sample.items}) > 1:
        raise _refused(
            column,
            "the systems have different item ids.",
            "Give the same item the same id in every file, or set `rows: aligned-items`.",
        )
    scores = np.vstack([_rows(column, sample, respondents) for sample in samples])
    if len(scores) < _LEAST:
        has_seeds = respondents == "system" and any(sample.n_seeds > 1 for sample in samples)
        raise _refused(
            column,
            f"it needs at least {_LEAST} respondents, and has {count(len(scores), respondents)}.",
            "Set `respondents: seed` to count each run." if has_seeds else "Add more systems.",
        )
    return scores


def _rows(column: Column, sample: Sample, respondents: str) -> Floats:
    assert sample.grid is not None
    if respondents != "sample":
        return sample.by_item[None] if respondents == "system" else sample.grid
    runs = column.design.scores.runs(sample.system, sample.task, sample.metric)
    if runs is None or runs.counts.min() != runs.counts.max():
        raise _refused(
            column,
            f"`{sample.system}` does not have equally many scored samples of every item.",
            "Use `respondents: seed` or `respondents: system`, which average the samples.",
        )
    each = runs.rows.numbers[sample.metric].reshape(*runs.counts.shape, -1)
    return each.transpose(0, 2, 1).reshape(-1, each.shape[1])


def _refused(column: Column, why: str, remedy: str) -> InputError:
    return refusal(
        f"the reliability of {where_is(column.metric, column.task)} cannot be found: {why}", remedy
    )


def item_entries(column: Column, scores: Floats, listed: int) -> list[Entry]:
    """In the items' order. The `listed` weakest that vary can be cited."""
    ids = next(iter(column.samples.values())).items
    assert ids is not None
    level = column.design.rules.level
    found = zip(
        ids.tolist(),
        item_rest_correlations(scores),
        alpha_if_dropped(scores),
        constant_items(scores),
        strict=True,
    )
    entries = []
    for item, r, alpha, constant in found:
        estimate = (
            _undefined(constant) if r is None else correlation_of(r, len(scores), level=level)
        )
        dropped = Estimate(value=alpha, method="feldt", reason="too little is left")
        entries.append(
            Entry(
                key=Key.of(
                    task=column.task, metric=column.metric, group=item, statistic="item_rest"
                ),
                estimate=estimate,
                scale=CORRELATION if estimate.ci else TWO_DIGITS_UP_TO_ONE,
                extras={"alpha_if_dropped": Quantity(dropped, _scale_of(alpha))},
                labels={"flag": "constant" if constant else "against" if r and r < 0 else "none"},
                citable=False,
            )
        )
    varying = [(e.estimate.value, i) for i, e in enumerate(entries) if e.estimate.value is not None]
    for _, index in sorted(varying)[:listed]:
        entries[index] = replace(entries[index], citable=True)
    return entries


def _scale_of(alpha: float | None) -> Scale:
    """An alpha near 1 is known, and told from its neighbours, by its distance from 1."""
    nines = round(-math.log10(1 - alpha)) if alpha is not None and 0.9 < alpha < 1 - 1e-9 else 1
    return Scale("statistic", digits=nines + 1, high=1.0)


def _undefined(constant: bool) -> Estimate:
    reason = "the item is constant" if constant else "the other items' total is constant"
    return Estimate(value=None, method="fisher-z", reason=reason)


def example_pair(column: Column, baseline: str | None) -> tuple[str, str] | None:
    """The best system, and the baseline or else the runner-up."""
    sign = -1 if column.higher_is_better else 1
    ranked = sorted(column.samples, key=lambda name: sign * round(column.samples[name].value, 12))
    if len(ranked) < 2:
        return None
    if baseline not in ranked:
        return ranked[0], ranked[1]
    return next(name for name in ranked if name != baseline), baseline


def pair_entries(column: Column, pair: tuple[str, str], keep: Mask, group: str) -> Iterator[Entry]:
    """They have no p: chosen items would make it look better than it is."""
    samples = {name: _on_items(column.samples[name], keep) for name in pair}
    comparison = replace(column, samples=samples).comparison(*pair)
    if comparison.estimate.ci is None:
        return
    key = Key.of(system=pair[0], task=column.task, metric=column.metric, group=group)
    yield Entry(
        key=replace(key, statistic="difference"),
        estimate=replace(comparison.estimate, p=None),
        scale=comparison.scale,
        extras={
            **{name: each for name, each in comparison.effects.items() if name in ("d", "dz")},
            **{name: each for name, each in comparison.extras.items() if name == "mde"},
        },
        labels={"against": pair[1]},
    )


def _on_items(sample: Sample, keep: Mask) -> Sample:
    assert sample.grid is not None and sample.items is not None
    grid, clusters = sample.grid[:, keep], None
    if sample.clusters is not None:
        distinct, codes = np.unique(sample.clusters[keep], return_inverse=True)
        clusters = codes if len(distinct) > 1 else None
    return replace(
        sample,
        grid=grid,
        runs=grid.mean(1),
        items=sample.items.take(keep),
        clusters=clusters,
        n_items=grid.shape[1],
    )


_ALPHA = Scale(null=0.0, high=1.0)
_FEW = 30


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    # Reliability is about the draw of items, even where a standard fixes the test set.
    rules = study.rules.model_copy(update={"test_set": "sampled"})
    entries: list[Entry] = []
    warnings: list[BuildWarning] = []
    for column in task_columns(scores, spec, study.model_copy(update={"rules": rules})):
        table = responses(column, spec.respondents)
        items = item_entries(column, table, spec.list_items)
        entries += [*_summaries(column, table, items, spec), *items]
        warnings += [*_about_items(column, items, len(table)), *_about_independence(column, spec)]
        warnings += of_designs([column])
    return Findings(estimates=tuple(entries), warnings=tuple(dict.fromkeys(warnings)))


def _summaries(
    column: Column, table: Floats, items: Sequence[Entry], spec: Spec
) -> Iterator[Entry]:
    flags = np.array([item.labels["flag"] for item in items])
    whole = _alpha(column, table, "alpha", spec)
    if whole.estimate.value is None:
        raise refusal(
            f"{where_is(column.metric, column.task)} has no reliability: "
            f"every {spec.respondents} has the same total.",
            "It needs respondents whose scores differ.",
        )
    counts = {"n_respondents": len(table)}
    counts |= {f"n_{flag}": int((flags == flag).sum()) for flag in ("constant", "against")}
    extras = {
        name: Quantity(Estimate(value=n, method="count"), COUNT) for name, n in counts.items()
    }
    files = dict.fromkeys(file for sample in column.samples.values() for file in sample.files)
    yield replace(whole, extras=extras, files=tuple(files))
    keep, pair = flags == "none", example_pair(column, spec.baseline)
    if pair:
        yield from pair_entries(column, pair, np.ones_like(keep), "all")
    if 2 <= keep.sum() < len(keep):
        yield _alpha(column, table[:, keep], "alpha_unflagged", spec)
        if pair:
            yield from pair_entries(column, pair, keep, "unflagged")


def _alpha(column: Column, table: Floats, statistic: str, spec: Spec) -> Entry:
    alpha = cronbach_alpha(table, level=column.design.rules.level)
    return Entry(
        key=Key.of(task=column.task, metric=column.metric, statistic=statistic),
        estimate=replace(alpha, varies=(f"{spec.respondents}s", "items"), n_items=table.shape[1]),
        scale=_ALPHA,
    )


def _about_items(
    column: Column, items: Sequence[Entry], respondents: int
) -> Iterator[BuildWarning]:
    place = where_is(column.metric, column.task)
    constant = [item.key.group for item in items if item.labels["flag"] == "constant"]
    against = [item for item in items if item.labels["flag"] == "against"]
    if constant:
        yield BuildWarning(
            "constant-items",
            f"Every respondent has the same {place} for {count(len(constant), 'item')}: "
            f"{listing(constant, 5)}. One that everyone fails may have a wrong label.",
        )
    if against:
        worst = sorted(against, key=lambda item: item.estimate.value or 0)
        chance = f"With {respondents} respondents many do so by chance. " * (respondents < _FEW)
        yield BuildWarning(
            "reversed-items",
            f"In {place}, weaker respondents do better on {count(len(against), 'item')}: "
            f"{listing((item.key.group for item in worst), 5)}. {chance}Check their labels; the "
            "result JSON lists them all.",
        )
    if constant or against:
        yield BuildWarning(
            "item-selection",
            "Nothing was dropped. Choosing items by the scores of the systems that you compare "
            "inflates alpha and their difference, so drop only items whose fault you have "
            "confirmed, with `exclude: {item: [...]}` on the source.",
        )


def _about_independence(column: Column, spec: Spec) -> Iterator[BuildWarning]:
    samples = column.samples.values()
    repeats = spec.respondents == "sample" or any(sample.n_seeds > 1 for sample in samples)
    if spec.respondents != "system" and len(samples) > 1 and repeats:
        yield BuildWarning(
            "related-respondents",
            f"Each {spec.respondents} counts as a respondent, but those of one system are alike, "
            "so the intervals are too narrow for new systems. `respondents: system` avoids that.",
            "Intervals hold for these systems only.",
        )
    if any(sample.clusters is not None for sample in samples):
        yield BuildWarning(
            "clustered-alpha",
            "Alpha takes items to be independent. Those of one cluster share their errors, which "
            "makes it too high.",
            "Alpha does not allow for the items' clusters, and may run high.",
        )
