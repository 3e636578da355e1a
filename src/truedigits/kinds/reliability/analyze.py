"""Cronbach's alpha of each task, its weak items, and what leaving them out would do."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from truedigits.config.study import Study
from truedigits.errors import InputError, count, listing, refusal
from truedigits.inference.contest import Contest, contests_of
from truedigits.inference.observations import Observations, alignment, files_of
from truedigits.inference.warnings import design_warnings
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
from truedigits.scores.scores import Scores
from truedigits.stats.arrays import Floats, Mask
from truedigits.stats.association import correlation_of
from truedigits.stats.reliability import (
    alpha_if_dropped,
    constant_items,
    cronbach_alpha,
    item_rest_correlations,
)

_LEAST = 3
_FEW = 30
_ALPHA = Scale(null=0.0, high=1.0)


def _responses(contest: Contest, respondents: str) -> Floats:
    cells = list(contest.cells.values())
    if any(cell.linearized for cell in cells):
        raise _refused(contest, "it is not a mean of item scores.", "Use a per-item metric.")
    if bare := [cell.system for cell in cells if cell.items is None]:
        raise _refused(
            contest,
            f"{listing(bare)} lacks scores for two or more items.",
            "Give per-item scores with an `item` id, or leave the system out with `systems`.",
        )
    if not alignment(cells).same_items:
        raise _refused(
            contest,
            "the systems have different item ids.",
            "Give the same item the same id in every file, or set `rows: aligned-items`.",
        )
    scores = np.vstack([_rows(contest, cell, respondents) for cell in cells])
    if len(scores) < _LEAST:
        has_seeds = respondents == "system" and any(cell.n_runs > 1 for cell in cells)
        raise _refused(
            contest,
            f"it needs at least {_LEAST} respondents, and has {count(len(scores), respondents)}.",
            "Set `respondents: seed` to count each run." if has_seeds else "Add more systems.",
        )
    return scores


def _rows(contest: Contest, cell: Observations, respondents: str) -> Floats:
    assert cell.grid is not None
    if respondents != "sample":
        return cell.by_item[None] if respondents == "system" else cell.grid
    runs = contest.design.scores.runs(cell.key.levels, cell.metric)
    if runs is None or runs.counts.min() != runs.counts.max():
        raise _refused(
            contest,
            f"`{cell.system}` does not have equally many scored samples of every item.",
            "Use `respondents: seed` or `respondents: system`, which average the samples.",
        )
    each = runs.numbers(cell.metric).reshape(*runs.counts.shape, -1)
    return each.transpose(0, 2, 1).reshape(-1, each.shape[1])


def _refused(contest: Contest, why: str, remedy: str) -> InputError:
    return refusal(f"the reliability of {contest.place} cannot be found: {why}", remedy)


def _item_entries(contest: Contest, scores: Floats, listed: int) -> list[Entry]:
    """In the items' order. The `listed` weakest that vary can be cited."""
    ids = next(iter(contest.cells.values())).items
    assert ids is not None
    level = contest.design.rules.level
    found = zip(
        map(str, ids.tolist()),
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
                key=replace(contest.key, group=item, statistic="item_rest"),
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


def _example_pair(contest: Contest, baseline: str | None) -> tuple[str, str] | None:
    """The best system, and the baseline or else the runner-up."""
    sign = -1 if contest.higher_is_better else 1
    ranked = sorted(contest.cells, key=lambda name: sign * round(contest.cells[name].value, 12))
    if len(ranked) < 2:
        return None
    if baseline not in ranked:
        return ranked[0], ranked[1]
    return next(name for name in ranked if name != baseline), baseline


def _pair_entries(
    contest: Contest, pair: tuple[str, str], keep: Mask, group: str
) -> Iterator[Entry]:
    """They have no p: chosen items would make it look better than it is."""
    cells = {name: _on_items(contest.cells[name], keep) for name in pair}
    comparison = replace(contest, cells=cells).comparison(*pair)
    if comparison.estimate.ci is None:
        return
    yield Entry(
        key=replace(cells[pair[0]].key, group=group, statistic="difference"),
        estimate=replace(comparison.estimate, p=None),
        scale=comparison.scale,
        extras={
            **{name: each for name, each in comparison.effects.items() if name in ("d", "dz")},
            **{name: each for name, each in comparison.extras.items() if name == "mde"},
        },
        labels={
            "against": pair[1],
            **{k: v for k, v in comparison.labels.items() if k == "detectable"},
        },
    )


def _on_items(cell: Observations, keep: Mask) -> Observations:
    assert cell.grid is not None and cell.items is not None
    grid, clusters = cell.grid[:, keep], None
    if cell.clusters is not None:
        distinct, codes = np.unique(cell.clusters[keep], return_inverse=True)
        clusters = codes if len(distinct) > 1 else None
    return replace(
        cell,
        grid=grid,
        runs=grid.mean(1),
        ids=replace(cell.ids, items=cell.items.codes[keep]),
        items=cell.items[keep],
        clusters=clusters,
        n_items=grid.shape[1],
    )


def analyze(scores: Scores, spec: Spec, study: Study) -> Findings:
    # Reliability is about the draw of items, even where a standard fixes the test set.
    rules = study.rules.model_copy(update={"test_set": "sampled"})
    entries: list[Entry] = []
    warnings: list[BuildWarning] = []
    for contest in contests_of(scores, spec, study.model_copy(update={"rules": rules})):
        table = _responses(contest, spec.respondents)
        items = _item_entries(contest, table, spec.list_items)
        entries += [*_summaries(contest, table, items, spec), *items]
        warnings += [*_about_items(contest, items, len(table)), *_about_independence(contest, spec)]
        warnings += design_warnings([contest])
    return Findings(estimates=tuple(entries), warnings=tuple(dict.fromkeys(warnings)))


def _summaries(
    contest: Contest, table: Floats, items: Sequence[Entry], spec: Spec
) -> Iterator[Entry]:
    flags = np.array([item.labels["flag"] for item in items])
    whole = _alpha(contest, table, "alpha", spec)
    if whole.estimate.value is None:
        raise refusal(
            f"{contest.place} has no reliability: every {spec.respondents} has the same total.",
            "It needs respondents whose scores differ.",
        )
    counts = {"n_respondents": len(table)}
    counts |= {f"n_{flag}": int((flags == flag).sum()) for flag in ("constant", "against")}
    extras = {
        name: Quantity(Estimate(value=n, method="count"), COUNT) for name, n in counts.items()
    }
    yield replace(whole, extras=extras, files=files_of(contest.cells.values()))
    keep, pair = flags == "none", _example_pair(contest, spec.baseline)
    if pair:
        yield from _pair_entries(contest, pair, np.ones_like(keep), "all")
    if 2 <= keep.sum() < len(keep):
        yield _alpha(contest, table[:, keep], "alpha_unflagged", spec)
        if pair:
            yield from _pair_entries(contest, pair, keep, "unflagged")


def _alpha(contest: Contest, table: Floats, statistic: str, spec: Spec) -> Entry:
    alpha = cronbach_alpha(table, level=contest.design.rules.level)
    return Entry(
        key=replace(contest.key, statistic=statistic),
        estimate=replace(alpha, varies=(f"{spec.respondents}s", "items"), n_items=table.shape[1]),
        scale=_ALPHA,
    )


def _about_items(
    contest: Contest, items: Sequence[Entry], respondents: int
) -> Iterator[BuildWarning]:
    place = contest.place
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


def _about_independence(contest: Contest, spec: Spec) -> Iterator[BuildWarning]:
    cells = contest.cells.values()
    repeats = spec.respondents == "sample" or any(cell.n_runs > 1 for cell in cells)
    if spec.respondents != "system" and len(cells) > 1 and repeats:
        yield BuildWarning(
            "related-respondents",
            f"Each {spec.respondents} counts as a respondent, but those of one system are alike, "
            "so the intervals are too narrow for new systems. `respondents: system` avoids that.",
            "Intervals hold for these systems only.",
        )
    if any(cell.clusters is not None for cell in cells):
        yield BuildWarning(
            "clustered-alpha",
            "Alpha takes items to be independent. Those of one cluster share their errors, which "
            "makes it too high.",
            "Alpha does not allow for the items' clusters, and may run high.",
        )
