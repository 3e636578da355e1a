"""Which scores are bold, underlined or signed, given their ranks and their digits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from truedigits.config.study import Rules, Study
from truedigits.config.table import TableSpec
from truedigits.model.findings import Entry
from truedigits.model.likeness import grouped
from truedigits.model.rounded import RoundedEntry, RoundedFindings
from truedigits.model.text import Face

UNTESTED, AHEAD = "°", "▲"


def contests(
    estimates: Iterable[RoundedEntry], spec: TableSpec, study: Study
) -> list[list[RoundedEntry]]:
    """The rivals in each contest that was ranked."""
    is_ranked = cache(lambda system: study.system(system).ranked)
    rivals = (each for each in estimates if each.number and is_ranked(each.entry.key.compared))
    every = grouped(rivals, lambda each: spec.contest_of(each.entry.key, study)).values()
    return [own for own in every if any(each.entry.rank == "best" for each in own)]


def marked(results: RoundedFindings, spec: TableSpec, study: Study) -> RoundedFindings:
    stars = bool(getattr(spec, "significance", False))
    found = {
        each.entry.key: each
        for rivals in contests(results.estimates, spec, study)
        for each in _marked(rivals, study.rules, stars=stars)
    }
    return replace(results, estimates=tuple(found.get(e.entry.key, e) for e in results.estimates))


def _marked(rivals: Sequence[RoundedEntry], rules: Rules, *, stars: bool) -> Iterator[RoundedEntry]:
    """Those of the rivals that get a mark."""
    # The first release's rule knows nothing of digits, and marks even where all tie.
    by_rank_alone = rules.ties == "holm" and rules.bold in ("tied", "none")
    separates = by_rank_alone or any(each.entry.beaten for each in rivals)
    if not separates and rules.bold != "highest":
        return
    best = next(each.entry.estimate.value or 0 for each in rivals if each.entry.rank == "best")
    order = sorted(rivals, key=lambda each: abs((each.entry.estimate.value or 0) - best))

    def look(each: RoundedEntry) -> object:
        """A star that calls a value worse outranks its likeness to a better one."""
        return each.number and each.number.value, stars and each.entry.beaten

    leads = rules.bold == "highest" and sum(not each.entry.beaten for each in rivals) == 1
    places = [[each] for each in order] if by_rank_alone else grouped(order, look).values()
    for place, alike in enumerate(places):
        face = _face([each.entry for each in alike], place, rules, separates=separates)
        for each in alike:
            signs = {
                AHEAD: leads and len(alike) == 1 and each.entry.rank == "best",
                UNTESTED: separates
                and each.entry.rank == "untested"
                and face is None
                and "tied" in (rules.bold, rules.underlined),
            }
            if face or any(signs.values()):
                yield replace(each, face=face, signs=tuple(sign for sign in signs if signs[sign]))


def _face(alike: Sequence[Entry], place: int, rules: Rules, *, separates: bool) -> Face | None:
    """Of values that print alike, and stand in this `place` among the printed values."""
    ranks = {each.rank for each in alike}
    ties = "best" in ranks or ranks == {"tied"}
    if ties if rules.bold == "tied" else "best" in ranks and rules.bold != "none":
        return "bold"
    if rules.underlined == "second":
        is_next = "second" in ranks if rules.bold in ("tied", "none") else place == 1
        return "underline" if is_next else None
    return "underline" if rules.underlined == "tied" and ties and separates else None
