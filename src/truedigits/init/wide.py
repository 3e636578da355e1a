"""Wide and nested data, whose field names hold keys, as long data."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from truedigits.init.evidence import IN_FIELD, MARK, WIDE, Evidence, Texts, marked
from truedigits.init.meanings import Reading, read_name
from truedigits.init.scores import candidates
from truedigits.init.template import Slot, pieces
from truedigits.init.words import known_as
from truedigits.readers.fields import NEST
from truedigits.vocabulary import is_summary, key_of

POSITION = "position"
"""The hint of a slot that is a list's index."""

_MANY = 20

_Places = dict[str, tuple[str, tuple[str, ...]]]
"""For a wide field, its long name and its slots' values."""


def lengthened(evidence: Evidence, title: str) -> Evidence:
    """`title` is a file's name. If it names the metric, columns of other names are keys."""
    evidence = _parallel_lists(evidence)
    names = _best_group(evidence)
    if len(names) < 2:
        return evidence
    found = pieces([name.split(NEST) for name in names], NEST, trim=False)
    text, slots = marked(found, IN_FIELD)
    nested = NEST in text
    titled = (
        (reading := read_name(title))
        and reading.meaning
        and not any((own := read_name(n)) and own.meaning for n in names)
    )
    if not (nested or titled) and not all(
        _names_a_key(evidence, slot, names) for slot in slots.values()
    ):
        return evidence
    places, rivals = _places(evidence, text, names)
    hints = {}
    for mark, slot in slots.items():
        listed = "0" in slot.values and f"{NEST}{mark}" in text and not key_of(slot.hint)
        hints[mark] = POSITION if listed else slot.hint
    melted = _melt(evidence, _siblings(evidence, text, list(slots)) | places, hints)
    return replace(melted, rivals=rivals)


def _places(evidence: Evidence, text: str, names: list[str]) -> tuple[_Places, tuple[str, ...]]:
    """The fields that the pattern stands for, and the others that it would match."""
    pattern = re.compile(f"([^{NEST}]+)".join(map(re.escape, MARK.split(text))))
    matches = {name: found for name in evidence.fields if (found := pattern.fullmatch(name))}
    members = set(names)
    # Among many nested names, one that reads like a count or a metric is a name all the same.
    many = NEST in text and len({name.partition(NEST)[0] for name in names}) >= _MANY / 2
    places: _Places = {
        name: (WIDE + text, found.groups())
        for name, found in matches.items()
        if name in members or (many and evidence.numbers(name))
    }
    return places, tuple(name for name in matches if name not in places and name)


def _parallel_lists(evidence: Evidence) -> Evidence:
    """Lists beside a list of steps or seeds, as in `{"steps": [...], "acc": [...]}`."""
    places: _Places = {}
    for name in evidence.fields:
        head, _, index = name.rpartition(NEST)
        if head and index.isdecimal():
            places[name] = (head, (index,))
    keys = [head for head, _ in set(places.values()) if key_of(head.rpartition(NEST)[2])]
    if not keys or len({head for head, _ in places.values()}) < 2:
        return evidence
    melted = _melt(evidence, places, {"\0index\0": ""})
    del melted.columns["\0index\0"], melted.hints["\0index\0"]
    return melted


def _best_group(evidence: Evidence) -> list[str]:
    """The fields that hold one metric for several systems, tasks, seeds or items."""
    groups: dict[tuple[object, ...], list[str]] = defaultdict(list)
    readings: dict[str, Reading] = candidates(evidence)
    for name, reading in readings.items():
        if not is_summary(name):
            groups[reading.meaning, reading.split, name.count(NEST)].append(name)
    for names in groups.values():
        answers = NEST in names[0] and len(names) >= _MANY
        if answers and all(map(evidence.is_binary, names)):
            return names
    order = sorted(groups.values(), key=lambda names: (readings[names[0]].rank, -len(names)))
    if not order or any(readings[name].meaning and not readings[name].extra for name in order[0]):
        return []
    return order[0]


def _names_a_key(evidence: Evidence, slot: Slot, names: Sequence[str]) -> bool:
    """Whether flat columns are systems, tasks or seeds, rather than different metrics."""
    numbered = all(value.isdecimal() for value in slot.values)
    answers = len(evidence) >= _MANY and all(map(evidence.is_binary, names))
    named = {key_of(name) for name in evidence.fields}
    return numbered or bool(known_as(slot.values)) or (answers and "item" in named)


def _siblings(evidence: Evidence, text: str, marks: list[str]) -> _Places:
    """Beside `{task}.acc` there may be `{task}.f1`, for other tasks too."""
    *levels, last = text.split(NEST)
    if sum(level in marks for level in levels) < len(marks):
        return {}
    places: _Places = {}
    for name in evidence.fields:
        *own, last = name.split(NEST)
        pairs = list(zip(levels, own, strict=False))
        if len(own) == len(levels) and all(a == b or a in marks for a, b in pairs):
            places[name] = (
                WIDE + NEST.join([*levels, last]),
                tuple(b for a, b in pairs if a in marks),
            )
    return places


def _melt(evidence: Evidence, places: _Places, hints: dict[str, str]) -> Evidence:
    """A row for each old row and combination of slots that has a value."""
    rows: dict[tuple[int, tuple[str, ...]], dict[str, str]] = defaultdict(dict)
    for name, (long, values) in places.items():
        for row, cell in enumerate(evidence.columns[name]):
            if cell is not None:
                rows[row, values][long] = cell
    order = sorted(rows, key=lambda key: key[0])
    columns: dict[str, Texts] = {
        name: [column[row] for row, _ in order]
        for name, column in evidence.columns.items()
        if name not in places
    }
    for long in dict.fromkeys(long for long, _ in places.values()):
        columns[long] = [rows[key].get(long) for key in order]
    for position, mark in enumerate(hints):
        columns[mark] = [values[position] for _, values in order]
    return replace(evidence, columns=columns, hints=evidence.hints | hints)
