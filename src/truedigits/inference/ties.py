"""Which systems of a contest cannot be told from its best."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from truedigits.config.study import Rules, Study
from truedigits.config.table import TableSpec
from truedigits.model.findings import Comparison, Entry, Findings, Rank
from truedigits.model.keys import NO_LEVELS, Key
from truedigits.model.likeness import grouped, without_noise
from truedigits.stats.all_pairs import NO_TEST
from truedigits.stats.arrays import Floats, Ints
from truedigits.stats.multiplicity import adjust_p
from truedigits.stats.ranks import elimination_cut

Test = Callable[[str, str], float | None]
"""The unadjusted p value of two systems' difference, if they have one."""
KnownP = Callable[[Sequence[str]], Floats]
"""The same for all pairs of these systems at once. It is NaN where the `Test` must be asked."""


@dataclass(frozen=True)
class Ranking:
    ranks: dict[str, Rank] = field(default_factory=dict)
    untested: tuple[str, ...] = ()
    """Those below the best that no test could compare with it."""
    beaten: frozenset[str] = frozenset()

    def __or__(self, other: Ranking) -> Ranking:
        ranks = self.ranks | other.ranks
        return Ranking(ranks, self.untested + other.untested, self.beaten | other.beaten)

    def ranked(self, entry: Entry) -> Entry:
        system = entry.key.system or ""
        return replace(entry, rank=self.ranks.get(system), beaten=system in self.beaten)


class PValues:
    """The p values among some systems, which go by their places. No pair is tested twice."""

    def __init__(self, systems: Sequence[str], test: Test, known: KnownP | None = None) -> None:
        self._systems, self._test = systems, test
        self._p = known(systems) if known else np.full((len(systems),) * 2, np.nan)

    def p(self, a: int, b: int) -> float:
        """`NO_TEST` where they have none."""
        if math.isnan(self._p[a, b]):
            found = self._test(self._systems[a], self._systems[b])
            self._p[a, b] = NO_TEST if found is None else found
        return float(self._p[a, b])

    def any_below(self, rivals: Ints, system: int, cut: float) -> bool:
        known = self._p[rivals, system]
        others = rivals[np.isnan(known)].tolist()
        return bool((known < cut).any()) or any(self.p(each, system) < cut for each in others)

    def holm(self) -> Floats:
        """Systems × systems, above the diagonal: adjusted for all pairs that have a test."""
        for a, b in np.argwhere(np.triu(np.isnan(self._p), 1)).tolist():
            self.p(a, b)
        tested, adjusted = np.triu(self._p != NO_TEST, 1), self._p.copy()
        adjusted[tested] = adjust_p(self._p[tested], "holm")
        return adjusted


def rank(
    values: Mapping[str, float],
    p: Test,
    *,
    higher_is_better: bool,
    rules: Rules,
    known: KnownP | None = None,
) -> Ranking:
    """The best, those that cannot be told from it, and the highest of the rest."""
    if len(values) < 2:
        return Ranking()
    merit = {s: without_noise(v if higher_is_better else -v) for s, v in values.items()}
    order = sorted(merit, key=lambda system: -merit[system])
    best = [system for system in order if merit[system] == merit[order[0]]]
    tests, others = PValues(order, p, known), range(len(best), len(order))
    if rules.ties == "elimination":
        beaten = _eliminated(np.array([merit[system] for system in order]), tests, rules.alpha)
    else:
        beaten = _beaten_by_holm(len(best), len(order), tests, rules.alpha)
    ranks: dict[str, Rank] = dict.fromkeys(best, "best")
    untested = []
    for place in (place for place in others if place not in beaten):
        if all(tests.p(top, place) == NO_TEST for top in range(len(best))):
            untested.append(order[place])
        else:
            ranks[order[place]] = "tied"
    rest = [system for system in order if system not in ranks]
    ranks |= {system: "second" for system in rest if merit[system] == merit[rest[0]]}
    return Ranking(ranks, tuple(untested), frozenset(order[place] for place in beaten))


def _eliminated(merits: Floats, tests: PValues, alpha: float) -> set[int]:
    """The places outside a model confidence set, after Hansen, Lunde and Nason (2011).

    Any better survivor can remove a system, and a removed one no longer counts.
    """
    left = np.arange(len(merits))
    while len(left) > 1:
        cut, own = elimination_cut(len(left), alpha=alpha), merits[left]
        lost = [tests.any_below(left[own > merits[each]], each, cut) for each in left.tolist()]
        if not any(lost):
            break
        left = np.delete(left, np.flatnonzero(lost))
    return {*range(len(merits))} - {*left.tolist()}


def _beaten_by_holm(n_best: int, n: int, tests: PValues, alpha: float) -> set[int]:
    """The best was picked after the fact, so the adjustment runs over all pairs."""
    p = np.array([[tests.p(a, b) if a < b else NO_TEST for b in range(n)] for a in range(n_best)])
    # Holm's value lies between the raw one and Bonferroni's, so the other pairs may not matter.
    if ((p < alpha) & (alpha <= p * math.comb(n, 2))).any():
        p = tests.holm()[:n_best]
    tested = (p != NO_TEST).any(axis=0)
    beaten = tested & ((p < alpha) | (p == NO_TEST)).all(axis=0)
    return {place for place in range(n_best, n) if beaten[place]}


def sides(comparison: Comparison) -> tuple[Key, Key]:
    """The keys of the system's result and of the baseline's."""
    key = replace(comparison.key, against=NO_LEVELS)
    return key, replace(key, compared=comparison.key.against)


def rivals(findings: Findings, spec: TableSpec, study: Study) -> list[list[Entry]]:
    """The results that compete, for each contest that has a best one."""
    ranked = (
        entry
        for entry in findings.estimates
        if entry.estimate.value is not None and study.system(entry.key.compared).ranked
    )
    contests = grouped(ranked, lambda entry: spec.contest_of(entry.key, study)).values()
    return [own for own in contests if any(entry.rank == "best" for entry in own)]


def losers(contests: Sequence[Sequence[Entry]], comparisons: Sequence[Comparison]) -> set[Key]:
    """Those below the best that a table's own comparisons show to be worse than a rival."""
    contest_of = {entry.key: place for place, own in enumerate(contests) for entry in own}
    found = set()
    for each in (each for each in comparisons if each.verdict != "unresolved"):
        a, b = sides(each)
        if a in contest_of and contest_of[a] == contest_of.get(b):
            found.add(b if each.verdict == "better" else a)
    return found - {entry.key for own in contests for entry in own if entry.rank == "best"}


def behind_best(contest: Sequence[Entry]) -> list[float]:
    """How far each result lies from the best one."""
    top = next(without_noise(e.estimate.value or 0) for e in contest if e.rank == "best")
    return [abs(without_noise(entry.estimate.value or 0) - top) for entry in contest]


def reconciled(findings: Findings, spec: TableSpec, study: Study) -> Findings:
    """With ranks that agree with the table's own comparisons, and with the order of the values."""
    contests = rivals(findings, spec, study)
    lost = losers(contests, findings.comparisons)
    found = {entry.key: entry for own in contests for entry in _reconciled(own, lost)}
    return replace(findings, estimates=tuple(found.get(e.key, e) for e in findings.estimates))


def _reconciled(contest: Sequence[Entry], lost: set[Key]) -> Iterator[Entry]:
    others = [
        (entry, behind, entry.beaten or entry.key in lost)
        for entry, behind in zip(contest, behind_best(contest), strict=True)
        if entry.rank != "best"
    ]
    nearest = min((behind for _, behind, beaten in others if beaten), default=math.inf)
    for entry, behind, beaten in others:
        if beaten:
            own: Rank | None = "second" if behind == nearest else None
        else:
            own = "tied" if entry.rank == "tied" and behind < nearest else "untested"
        if (own, beaten) != (entry.rank, entry.beaten):
            yield replace(entry, rank=own, beaten=beaten)
