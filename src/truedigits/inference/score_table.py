"""The analysis of a table of scores: its cells, its bold marks and its comparisons."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Literal

from truedigits.config.study import Study, System
from truedigits.config.table import ScoresSpec
from truedigits.errors import listing
from truedigits.inference.contest import Contest, contests_of
from truedigits.inference.exact import with_exact_differences
from truedigits.inference.rank_intervals import PairTest, with_rank_intervals
from truedigits.inference.selection import select_pairs, select_systems
from truedigits.inference.shown import shown_contests
from truedigits.inference.summaries import summaries
from truedigits.inference.ties import PValues, Ranking, rank
from truedigits.inference.verdicts import adjust_known, judge
from truedigits.inference.warnings import interval_warnings
from truedigits.model.findings import BuildWarning, Comparison, Findings
from truedigits.model.keys import AVERAGE, Key, Levels
from truedigits.progress import counted
from truedigits.scores.scores import Scores
from truedigits.stats.all_pairs import NO_TEST


def analyze_scores(
    scores: Scores,
    spec: ScoresSpec,
    study: Study,
    *,
    best_within: Literal["table", "group"],
    overall: Collection[str] = (),
    tests: Callable[[Levels], bool] = lambda setting: True,
    rank_intervals: Callable[[Key], bool] = lambda key: False,
) -> Findings:
    """A metric in `overall` gets one result for all tasks. `tests` picks the contests to judge."""
    systems = select_systems(scores, spec, study)
    measured = contests_of(scores, spec, study, spec.method)
    contests, warnings = shown_contests(measured, spec, study, overall)
    tested = [contest for contest in contests if not contest.is_exact and tests(contest.setting)]
    rankings = {c: _ranking(c, study, best_within) for c in counted(tested, "columns ranked")}
    entries = tuple(
        rankings.get(contest, Ranking()).ranked(contest.entry(system))
        for system in systems
        for contest in contests
        if system in contest.cells
    )
    pairs = select_pairs(systems, spec.baseline, every=spec.pairs == "all")
    wanted = [
        (contest, pair)
        for contest in tested
        for pair in (_against_best(contest, study) if spec.against else pairs)
        if contest.cells.keys() >= {*pair}
    ]
    made = [
        contest.comparison(*pair, spec.delta_form(contest.metric))
        for contest, pair in counted(wanted, "comparisons made")
    ]
    adjusted, family = _adjusted_among_all(wanted, study) if spec.against else (None, None)
    comparisons = judge(made, study.rules, adjusted)
    shown = {*contests}
    behind = [contest for contest in measured if contest not in shown]
    warnings += interval_warnings([*behind, *contests], comparisons, study)
    # Where selection leaves no test, its own warning says so.
    testable = [own for c, own in rankings.items() if all(s.tried for s in c.cells.values())]
    warnings += _untested(testable) + _without_baseline(tested, spec.baseline)
    warnings += _unpaired_totals(tested, comparisons)
    judged = [
        (contest, each)
        for (contest, pair), each in zip(wanted, comparisons, strict=True)
        if all(contest.cells[name].tried for name in pair)
    ]
    summed_up, said = summaries(judged, spec, study) if study.rules.summaries else ((), [])
    warnings += said
    findings = Findings(
        estimates=with_exact_differences(entries, spec, study),
        comparisons=comparisons,
        summaries=summed_up,
        warnings=tuple(dict.fromkeys(warnings)),
        family=family,
    )
    placed = {cell.key: c for c in tested for cell in c.cells.values() if rank_intervals(cell.key)}
    return (
        with_rank_intervals(findings, _by_key(placed), spec, study, placed) if placed else findings
    )


def _by_key(contest_of: Mapping[Key, Contest]) -> PairTest:
    @lru_cache(maxsize=1)  # The contests are asked for one after another.
    def tests_of(contest: Contest) -> tuple[PValues, dict[str | None, int]]:
        tests = PValues(list(contest.cells), contest.p_of_order, contest.known_p)
        return tests, {system: place for place, system in enumerate(contest.cells)}

    def p(key: Key, other: Key) -> float | None:
        tests, place = tests_of(contest_of[key])
        found = tests.p(place[key.system], place[other.system])
        return None if found == NO_TEST else found

    return p


def _ranked(contest: Contest, study: Study) -> dict[str, System]:
    declared = {name: study.system(cell.key.compared) for name, cell in contest.cells.items()}
    return {name: system for name, system in declared.items() if system.ranked}


def _against_best(contest: Contest, study: Study) -> Iterator[tuple[str, str]]:
    sign = -1 if contest.higher_is_better else 1
    order = sorted(_ranked(contest, study), key=lambda name: sign * contest.cells[name].value)
    for system in contest.cells:
        if (best := next((name for name in order if name != system), None)) is not None:
            yield system, best


def _adjusted_among_all(
    wanted: Sequence[tuple[Contest, tuple[str, str]]], study: Study
) -> tuple[list[float | None], int]:
    """The adjusted p of each wanted pair, and the size of its family.

    The best of the rest was picked after the fact, so the family is that of all pairs.
    """
    p = {
        (contest, frozenset(pair)): contest.p(*pair)
        for contest in dict.fromkeys(contest for contest, _ in wanted)
        for pair in combinations(contest.cells, 2)
    }
    adjusted = dict(zip(p, adjust_known([*p.values()], study.rules.multiplicity), strict=True))
    own = [adjusted[contest, frozenset(pair)] for contest, pair in wanted]
    return own, sum(each is not None for each in p.values())


def _ranking(contest: Contest, study: Study, within: str) -> Ranking:
    by_group: dict[str | None, dict[str, float]] = {}
    for name, system in _ranked(contest, study).items():
        group = system.group if within == "group" else None
        by_group.setdefault(group, {})[name] = contest.cells[name].value
    ranking, rises = Ranking(), contest.higher_is_better
    for values in by_group.values():
        ranking |= rank(
            values,
            contest.p_of_order,
            higher_is_better=rises,
            rules=study.rules,
            known=contest.known_p,
        )
    return ranking


def _untested(rankings: Sequence[Ranking]) -> list[BuildWarning]:
    systems = dict.fromkeys(system for ranking in rankings for system in ranking.untested)
    message = (
        f"No test could compare {listing(systems)} with the best, so nothing shows that "
        "the best is ahead. That needs runs that vary, per-item scores or `n_items`."
    )
    note = "Where a score has no interval, the best was not tested against it."
    return [BuildWarning("bold-untested", message, note)] if systems else []


def _unpaired_totals(
    contests: Sequence[Contest], comparisons: Sequence[Comparison]
) -> list[BuildWarning]:
    undecided = {(c.key.setting, c.key.metric) for c in comparisons if c.verdict == "unresolved"}
    names = dict.fromkeys(
        contest.task or contest.metric
        for contest in contests
        if contest.task != AVERAGE and (contest.setting, contest.metric) in undecided
        if any(s.binomial and s.grid is None for c in contest.cells.values() for s, _ in c.leaves)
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
