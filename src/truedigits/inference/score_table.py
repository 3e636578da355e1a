"""The analysis of a table of scores: its cells, its bold marks and its comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec
from truedigits.errors import listing
from truedigits.inference.averages import average_contests
from truedigits.inference.contest import Contest, contests_of
from truedigits.inference.selection import select_pairs, select_systems
from truedigits.inference.verdicts import Ranking, judge, rank
from truedigits.inference.warnings import interval_warnings
from truedigits.model.findings import BuildWarning, Comparison, Findings, Rank
from truedigits.model.keys import AVERAGE
from truedigits.progress import counted
from truedigits.scores.scores import Scores


def analyze_scores(
    scores: Scores, spec: ScoresSpec, study: Study, *, best_within: Literal["table", "group"]
) -> Findings:
    systems = select_systems(scores, spec, study)
    contests = contests_of(scores, spec, study, spec.method)
    warnings: list[BuildWarning] = []
    if spec.average:
        averages, warnings = average_contests(
            contests, spec, study, same_runs=spec.same_runs, same_items=spec.same_items
        )
        contests += averages
    rankings = [
        _ranking(contest, study, best_within) for contest in counted(contests, "columns ranked")
    ]
    entries = tuple(
        contest.entry(system, ranking.ranks.get(system))
        for system in systems
        for contest, ranking in zip(contests, rankings, strict=True)
        if system in contest.cells
    )
    pairs = select_pairs(systems, spec.baseline, every=spec.pairs == "all")
    wanted = [
        (contest, pair) for contest in contests for pair in pairs if contest.cells.keys() >= {*pair}
    ]
    made = [contest.comparison(*pair) for contest, pair in counted(wanted, "comparisons made")]
    comparisons = judge(made, study.rules)
    warnings += interval_warnings(contests, comparisons, study)
    warnings += _untested(rankings) + _without_baseline(contests, spec.baseline)
    warnings += _unpaired_totals(contests, comparisons)
    return Findings(
        estimates=entries, comparisons=comparisons, warnings=tuple(dict.fromkeys(warnings))
    )


def _ranking(contest: Contest, study: Study, within: str) -> Ranking:
    by_group: dict[str | None, dict[str, float]] = {}
    for name, cell in contest.cells.items():
        system = study.system(name)
        if system.ranked:
            group = system.group if within == "group" else None
            by_group.setdefault(group, {})[name] = cell.value
    ranks: dict[str, Rank] = {}
    untested: tuple[str, ...] = ()
    for values in by_group.values():
        rises, alpha = contest.higher_is_better, study.rules.alpha
        ranking = rank(values, contest.p, higher_is_better=rises, alpha=alpha)
        ranks, untested = ranks | ranking.ranks, untested + ranking.untested
    return Ranking(ranks, untested)


def _untested(rankings: Sequence[Ranking]) -> list[BuildWarning]:
    systems = dict.fromkeys(system for ranking in rankings for system in ranking.untested)
    message = (
        f"No test could compare {listing(systems)} with the best, so bold does not show that "
        "the best is ahead. That needs runs that vary, per-item scores or `n_items`."
    )
    note = "Where a score has no interval, the best was not tested against it."
    return [BuildWarning("bold-untested", message, note)] if systems else []


def _unpaired_totals(
    contests: Sequence[Contest], comparisons: Sequence[Comparison]
) -> list[BuildWarning]:
    undecided = {(c.key.setting, c.key.metric) for c in comparisons if c.verdict == "unresolved"}
    names = dict.fromkeys(
        contest.name
        for contest in contests
        if contest.task != AVERAGE and (contest.setting, contest.metric) in undecided
        if any(cell.binomial and cell.grid is None for cell in contest.cells.values())
    )
    message = (
        f"With only totals for {listing(names)}, items cannot be paired, so differences get "
        "intervals that err on the wide side. Per-item scores may resolve more of them."
    )
    return [BuildWarning("unpaired-totals", message)] if names else []


def _without_baseline(contests: Sequence[Contest], baseline: str | None) -> list[BuildWarning]:
    lacking = [c.name for c in contests if baseline and baseline not in c.cells]
    message = (
        f"The baseline `{baseline}` lacks a result for {listing(dict.fromkeys(lacking))}, "
        "so nothing is compared with it there."
    )
    return [BuildWarning("no-baseline", message)] if lacking else []
