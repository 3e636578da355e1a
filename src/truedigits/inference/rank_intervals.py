"""The places in a contest that the tests do not rule out for each system."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.inference.ties import behind_best, losers, rivals, sides
from truedigits.model.findings import Comparison, Entry, Findings
from truedigits.model.keys import Key
from truedigits.model.likeness import grouped
from truedigits.stats.ranks import elimination_cut

PairTest = Callable[[Key, Key], float | None]
"""The unadjusted p value of the difference between two results, if they have one."""


def with_rank_intervals(
    findings: Findings,
    p: PairTest,
    spec: TableSpec,
    study: Study,
    wanted: Container[Key],
) -> Findings:
    """From one more than the systems shown to be better, to all but those shown to be worse.

    Pairs are tested at Tukey's threshold (Al Mohamad, Goeman and van Zwet 2022). A comparison that
    the table prints takes the place of that test, and the table's marks come before both.
    """
    contests = rivals(findings, spec, study)
    lost = losers(contests, findings.comparisons) if study.rules.ties == "elimination" else set()
    printed = grouped(findings.comparisons, lambda each: sides(each)[0])
    found = {
        entry.key: entry
        for contest in contests
        if contest[0].key in wanted
        for entry in _with_places(contest, p, printed, lost, study.rules.alpha)
    }
    return replace(findings, estimates=tuple(found.get(e.key, e) for e in findings.estimates))


def _with_places(
    contest: Sequence[Entry],
    p: PairTest,
    printed: Mapping[Key, Sequence[Comparison]],
    lost: Container[Key],
    alpha: float,
) -> Iterator[Entry]:
    """`printed` has the table's comparisons of each result with its baselines."""
    keys, behind = [entry.key for entry in contest], behind_best(contest)
    order = sorted(range(len(keys)), key=behind.__getitem__)
    beaten = {i for i, entry in enumerate(contest) if entry.beaten or entry.key in lost}
    tests = {
        (better, worse): own
        for better, worse in combinations(order, 2)
        if worse in beaten and behind[better] < behind[worse]
        if (own := p(keys[better], keys[worse])) is not None
    }
    place = {key: i for i, key in enumerate(keys)}
    resolved = {
        frozenset(map(place.get, sides(each))): each.verdict != "unresolved"
        for key in keys
        for each in printed.get(key, ())
    }
    cut = elimination_cut(len(order), alpha=alpha)
    shown = {pair for pair, own in tests.items() if resolved.get(frozenset(pair), own < cut)}
    # A system that is marked as worse lost to someone, and one that stands alone beat them all.
    for loser in beaten - {worse for _, worse in shown}:
        own_tests = (pair for better in order if (pair := (better, loser)) in tests)
        shown.add(min(own_tests, key=tests.__getitem__, default=(order[0], loser)))
    if len(beaten) == len(order) - 1:
        shown |= {(order[0], loser) for loser in beaten}
    above, below = Counter(worse for _, worse in shown), Counter(better for better, _ in shown)
    for i, entry in enumerate(contest):
        yield replace(entry, rank_ci=(1 + above[i], len(order) - below[i]))
