"""What the values along one axis of the results say about its role."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from truedigits.init.evidence import Evidence
from truedigits.init.words import known_as, sorts_items
from truedigits.vocabulary import words

_DIGITS = re.compile(r"\d+")
_RANDOM_ID = re.compile(r"(?=.*\d)[0-9a-f-]{6,}|(?=.*\d.*[a-z].*\d)[0-9a-z]{8,}|[a-z]+-[a-z]+-\d+")
_SIZE_WORDS = {"n", "support", "size", "num", "total"}
_FAR_APART = 20


def is_numbering(values: Sequence[str]) -> bool:
    """Whether values only count, as `0`, `Run 1` and time stamps do, or are random ids."""
    shapes = {_DIGITS.sub("0", value) for value in values}
    counted = len(shapes) == 1 and not known_as(values) and not re.search(r"0\.0", min(shapes))
    return counted or (not known_as(values) and all(map(_RANDOM_ID.fullmatch, values)))


def leaning(evidence: Evidence, axis: str, score: str, item: str | None) -> tuple[str, str] | None:
    """`system` or `task`, with the reason, where the data point to one."""
    if known := known_as(evidence.values(axis)):
        return known, f"the names of known {'models' if known == 'system' else 'benchmarks'}"
    if sorts_items(evidence.hints.get(axis, axis)):
        return "task", "by its name"
    groups = evidence.groups([axis]).values()
    if item:
        items = {frozenset(evidence.columns[item][row] for row in rows) for rows in groups}
        if len(items) > 1 and min(map(len, items)) < 0.9 * len(frozenset().union(*items)):
            return "task", "each has its own items"
    for name in evidence.fields:
        sized = _SIZE_WORDS.intersection(words(name)) and {"test", "items"} & set(words(name))
        if sized and len(evidence.values(name)) > 1 and evidence.determine([axis], name):
            return "task", "each has its own N"
    numbers = evidence.numbers(score) or []
    levels = [fmean(abs(numbers[row] or 0) for row in rows) for rows in groups] if numbers else []
    if len(levels) > 2 and max(levels) > max(100, _FAR_APART * sorted(levels)[1]):
        return "task", "their scores are on very different scales"
    return None


def is_curve(evidence: Evidence, run: Sequence[str], step: str) -> bool:
    """Whether each run's rows follow its training, rather than give the epoch where runs ended."""
    numbers = evidence.numbers(step)
    if numbers is None:
        return False
    curves = [[numbers[row] or 0 for row in rows] for rows in evidence.groups(run).values()]
    curves = [steps for steps in curves if len(steps) > 1]
    rising = all(steps == sorted(steps) for steps in curves)
    even = all(len({b - a for a, b in pairwise(sorted(steps))}) == 1 for steps in curves)
    long = max(map(len, curves), default=0)
    return (rising and long > 6) or (even and (long > 2 or len({min(c) for c in curves}) == 1))


def drifts(evidence: Evidence, run: Sequence[str], score: str) -> bool:
    """Whether the scores in each list move one way, as they do in training and seeds do not."""
    numbers = evidence.numbers(score) or []
    rises = [
        (numbers[b] or 0) > (numbers[a] or 0)
        for rows in evidence.groups(run).values()
        for a, b in pairwise(rows)
    ]
    return bool(rises) and not 0.25 < fmean(rises) < 0.75


def is_grid(evidence: Evidence, one: str, other: str) -> bool:
    """Whether most combinations of two axes are there."""
    size = len(evidence.values(one)) * len(evidence.values(other))
    return len(evidence.groups([one, other])) > size / 2
