"""Regular expressions for the labelled numbers in text logs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from truedigits.init.metric_names import metric_named, score_name
from truedigits.init.names import split_rank
from truedigits.vocabulary import key_of, snake_case, split_of, words

HEADING = "name"
"""The group for the line that stands over each run's scores."""

_NUMBER = r"[-+]?\d*\.?\d+(?:e[-+]?\d+)?"
_VALUE = re.compile(rf"(?<![\w.@/-]){_NUMBER}(?![\w@]|\.\d|[-:]\d|/\d+(?![.\d]))")
_LABEL = re.compile(r"[^,;|\t{]*[A-Za-z][^,;|{]*$")
_WORD = re.compile(r"[A-Za-z][\w@/.-]*")
_GAP, _NAME = r"(?: *[:=] *| +(?=\d))", r"[\w.+-]*\w"
_CELL_GAP = r"\s*[\t|]\s*| {2,}"
_KEY = re.compile(rf"\b([A-Za-z_]+){_GAP}({_NAME})")
_MOST_WORDS, _MOST_FIELDS, _MOST_LINES, _LONGEST_LINE, _MOST_LOGS = 4, 10, 500, 2000, 0.7


class _Labelled(NamedTuple):
    lead: str
    """An earlier label in its line, which may name the split or the metric."""
    label: str


def topics(text: str) -> set[str]:
    """The last word before each score in a log."""
    return {re.sub(r"[\d\s]+", "", ways[-1].label) for ways in _labels(text)}


def expressions(texts: Sequence[str]) -> dict[str, str]:
    """For each score or key that most of these logs name, an expression by its group's name."""
    common = _common(texts)
    leads = Counter(label for _, label in common)
    named, ranks = dict[str, str](), {}
    for lead, label in common:
        own = [word for word in words(lead) if not metric_named(word)]
        if not metric_named(label):
            own = [word for word in words(lead) if metric_named(word)][:1]
        elif leads[label] == 1 and (split_of(label) or not split_of(lead)):
            own, lead = [], ""
        name = "_".join([*own, *words(label)]).lstrip("0123456789_")
        if (parsed := score_name(name)) and parsed.metric and name.isascii():
            start = f"{_literal(lead)}.*?" * bool(lead)
            named.setdefault(name, rf"{start}{_literal(label)}(?P<{name}>{_NUMBER})")
            loss = parsed.metric.name == "loss"
            ranks[name] = loss, split_rank(parsed.split), len(parsed.extra), parsed.rank
    best = sorted(named, key=ranks.__getitem__)[:_MOST_FIELDS]
    scores = _apart({name: named[name] for name in best}, texts[0])
    if scores:
        return scores | _keys(texts[0], scores[best[0]])
    return _printed_table(texts[0]) or _columns(texts[0])


def _printed_table(text: str) -> dict[str, str]:
    """Expressions for rows of numbers under headings. Cells count from the end of the line."""
    lines = text.splitlines()[:_MOST_LINES]
    for header, row in pairwise(line for line in lines if re.search(r"\w", line)):
        names, cells = (re.split(_CELL_GAP, each.strip(" \t|"))[1:] for each in (header, row))
        if len(names) != len(cells) or not all(re.fullmatch(_NUMBER, each) for each in cells):
            continue
        own = {
            snake_case(name): len(names) - place
            for place, name in enumerate(names, 1)
            if metric_named(name) and name.isascii() and name[0].isalpha()
        }
        cell = rf"[ \t|]+{_NUMBER}"
        if own:
            return {
                name: rf"(?:{cell}){{{len(names) - after - 1}}}[ \t|]+(?P<{name}>{_NUMBER})"
                rf"(?:{cell}){{{after}}}[ \t|]*$"
                for name, after in own.items()
            }
    return {}


def _common(texts: Sequence[str]) -> list[_Labelled]:
    """Each number's longest label that most logs have, which leaves out the run's own names."""
    each = [dict.fromkeys(_labels(text)) for text in texts]
    times = Counter(way for own in each for way in {way for ways in own for way in ways})
    shared = (
        next((way for way in ways if times[way] >= _MOST_LOGS * len(texts)), None)
        for own in each
        for ways in own
    )
    return [way for way in dict.fromkeys(shared) if way]


def _labels(text: str) -> Iterator[tuple[_Labelled, ...]]:
    """For each number that may be a score, the ways to label it, the longest first."""
    lines = text.splitlines()
    for line in dict.fromkeys(lines[-_MOST_LINES:][::-1] + lines[:_MOST_LINES]):
        lead, end = "", 0
        for value in _VALUE.finditer(line[:_LONGEST_LINE]):
            before, end = line[end : value.start()], value.end()
            if not (found := _LABEL.search(before)):
                continue
            # A logger's own prefix ends in a bracket or an arrow.
            whole = re.split(r"(?:\]|=>|INFO)\W*(?=[A-Za-z])", found[0])[-1]
            labels = [whole[word.start() :] for word in _WORD.finditer(whole)][-_MOST_WORDS:]
            earlier = _WORD.findall(before.removesuffix(labels[0]))
            telling = [word for word in earlier if split_of(word) or metric_named(word)]
            lead = telling[-1] if telling else lead
            if metric_named(labels[0]) or (split_of(labels[0]) and metric_named(lead)):
                yield tuple(_Labelled(own, label) for own in (lead, "") for label in labels)
            names_split = split_of(labels[0]) and (
                metric_named(labels[0]) or not metric_named(lead)
            )
            lead = labels[0] if names_split or not lead else lead


def _literal(label: str) -> str:
    """A regular expression for a label, with any spacing, since logs pad their numbers."""
    escaped = (re.sub(r"([][(){}.*+?^$|\\])", r"\\\1", part) for part in re.split(r"\s+", label))
    return r"\b" + r"\s*".join(escaped)


def _apart(named: dict[str, str], text: str) -> dict[str, str]:
    """Keep the expression for `acc:` from matching within `train acc:`, which is another field."""
    places = {n: {m.start(n) for m in re.finditer(each, text, re.M)} for n, each in named.items()}
    apart = {}
    for name, each in named.items():
        theirs = {at for other in named if len(named[other]) > len(each) for at in places[other]}
        overlaps = places[name] & theirs and places[name] - theirs
        apart[name] = rf"(?<![A-Za-z] ){each}" if overlaps else each
    return apart


def _keys(text: str, score: str) -> dict[str, str]:
    """In a log of several runs, what tells them apart: a labelled value, or a heading."""
    if (scores := len(re.findall(score, text, re.M))) < 2:
        return {}
    found: dict[str, set[str]] = {}
    for word, value in _KEY.findall(text):
        if key_of(word) in (("seed", "run") if value.isdecimal() else ("system", "task")):
            found.setdefault(word, set()).add(value)
    ahead = re.sub(r"\(\?P<.*", "", score)
    heading = rf"^[^\w\n]*(?P<{HEADING}>\w\S*) *\n(?=.*{ahead})"
    if len(names := re.findall(heading, text, re.M)) == scores and len({*names}) > 1:
        return {HEADING: heading}
    varying = (word for word, values in found.items() if 1 < len(values) <= scores)
    return {word: rf"\b{word}{_GAP}(?P<{word}>{_NAME})" for word in varying}


def _columns(text: str) -> dict[str, str]:
    """Expressions for rows of bare numbers under no header."""
    rows = [re.split(r"[,\s]+", line.strip()) for line in text.strip().split("\n", 20)[:20]]
    is_bare = all(re.fullmatch(_NUMBER, cell, re.I) for row in rows for cell in row)
    if not is_bare or len({*map(len, rows)}) > 1 or not 1 < len(rows[0]) <= _MOST_FIELDS:
        return {}
    return {
        f"column{i + 1}": r"^ *" + r"[^,\s]+[, \t]+" * i + rf"(?P<column{i + 1}>[^,\s]+)"
        for i in range(len(rows[0]))
    }
