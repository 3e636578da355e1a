"""The analysis of a table of scores: its cells, its bold marks and its comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec
from truedigits.errors import listing
from truedigits.inference.averages import average_columns
from truedigits.inference.contest import Column, task_columns
from truedigits.inference.selection import select_pairs, select_systems
from truedigits.inference.verdicts import Ranking, judge, rank
from truedigits.inference.warnings import cautions
from truedigits.model.findings import BuildWarning, Comparison, Findings, Rank
from truedigits.model.keys import AVERAGE
from truedigits.progress import counted
from truedigits.scores.scores import Scores

Contest = Literal["table", "group"]


def analyze_scores(
    scores: Scores, spec: ScoresSpec, study: Study, *, best_within: Contest
) -> Findings:
    systems = select_systems(scores, spec, study)
    columns = task_columns(scores, spec, study, spec.method)
    warnings: list[BuildWarning] = []
    if spec.average:
        averages, warnings = average_columns(
            columns, spec, study, same_runs=spec.same_runs, same_items=spec.same_items
        )
        columns += averages
    rankings = [
        _ranking(column, study, best_within) for column in counted(columns, "columns ranked")
    ]
    entries = tuple(
        column.entry(system, ranking.ranks.get(system))
        for system in systems
        for column, ranking in zip(columns, rankings, strict=True)
        if system in column.samples
    )
    pairs = select_pairs(systems, spec.baseline, every=spec.pairs == "all")
    wanted = [
        (column, pair) for column in columns for pair in pairs if column.samples.keys() >= {*pair}
    ]
    made = [column.comparison(*pair) for column, pair in counted(wanted, "comparisons made")]
    comparisons = judge(made, study.rules)
    warnings += cautions(columns, comparisons, study)
    warnings += _untested(rankings) + _without_baseline(columns, spec.baseline)
    warnings += _unpaired_totals(columns, comparisons)
    return Findings(
        estimates=entries, comparisons=comparisons, warnings=tuple(dict.fromkeys(warnings))
    )


def _ranking(column: Column, study: Study, within: Contest) -> Ranking:
    contests: dict[str | None, dict[str, float]] = {}
    for name, sample in column.samples.items():
        system = study.system(name)
        if system.ranked:
            group = system.group if within == "group" else None
            contests.setdefault(group, {})[name] = sample.value
    ranks: dict[str, Rank] = {}
    untested: tuple[str, ...] = ()
    for values in contests.values():
        rises, alpha = column.higher_is_better, study.rules.alpha
        ranking = rank(values, column.p, higher_is_better=rises, alpha=alpha)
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
    columns: Sequence[Column], comparisons: Sequence[Comparison]
) -> list[BuildWarning]:
    undecided = {(c.key.task, c.key.metric) for c in comparisons if c.verdict == "unresolved"}
    names = dict.fromkeys(
        column.task or column.metric
        for column in columns
        if column.task != AVERAGE and (column.task, column.metric) in undecided
        if any(cell.binomial and cell.grid is None for cell in column.samples.values())
    )
    message = (
        f"With only totals for {listing(names)}, items cannot be paired, so differences get "
        "intervals that err on the wide side. Per-item scores may resolve more of them."
    )
    return [BuildWarning("unpaired-totals", message)] if names else []


def _without_baseline(columns: Sequence[Column], baseline: str | None) -> list[BuildWarning]:
    lacking = [c.task or c.metric for c in columns if baseline and baseline not in c.samples]
    message = (
        f"The baseline `{baseline}` lacks a result for {listing(dict.fromkeys(lacking))}, "
        "so nothing is compared with it there."
    )
    return [BuildWarning("no-baseline", message)] if lacking else []
