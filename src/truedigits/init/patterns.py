"""Patterns for a config that match only the intended names, and split them correctly."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from truedigits.errors import InputError
from truedigits.init.slots import MARK
from truedigits.readers.natural import natural_key
from truedigits.readers.patterns import Pattern

_MOST_STRAYS = 20

SlotValues = Mapping[str, str]
"""One name's value for each mark."""


def spelled(text: str, names: Mapping[str, str], limits: Mapping[str, str] | None = None) -> str:
    """The text with a placeholder for each mark that has a name, and a star for any other."""

    def placeholder(mark: re.Match[str]) -> str:
        limit = (limits or {}).get(mark[0])
        return f"{{{names[mark[0]]}{f',{limit}' if limit else ''}}}" if mark[0] in names else "\2"

    # Two stars in a row would reach across folders.
    return re.sub("\2+", "*", MARK.sub(placeholder, re.sub("[{}*]", "\2", text)))


def limits_for(
    text: str,
    names: Mapping[str, str],
    members: Mapping[str, SlotValues],
    strays: Collection[str],
    level: str,
) -> dict[str, str] | None:
    """The fewest and shortest regular expressions that the placeholders need, or None.

    With them, the pattern splits every member into its own values, and matches no stray.
    """
    marks = [mark for mark in dict.fromkeys(MARK.findall(text)) if mark in names]
    values = {mark: {own[mark] for own in members.values()} for mark in marks}

    def fits(limits: Mapping[str, str]) -> bool:
        try:
            pattern = Pattern(spelled(text, names, limits), level)
            if any(map(pattern.matches, strays)):
                return False
            found = ((pattern.split(name, {}) or {}, own) for name, own in members.items())
            return all(got.get(names[mark]) == own[mark] for got, own in found for mark in marks)
        except InputError:
            return False

    limits: dict[str, str] = {}
    if fits(limits):
        return limits
    options = [(mark, way(values[mark])) for way in (_shape, _one_of) for mark in marks]
    if len(strays) < len(members):
        few = [*strays][:_MOST_STRAYS]
        options += ((mark, _none_of(text, mark, names, few, values[mark], level)) for mark in marks)
    for mark, limit in sorted(options, key=lambda option: (option[1][:1] != "[", len(option[1]))):
        limits |= {mark: limit} if limit else {}
        if fits(limits):
            break
    if not fits(limits):
        return None
    for mark in list(limits):
        if fits(fewer := {other: own for other, own in limits.items() if other != mark}):
            limits = fewer
    return limits


def file_patterns(
    text: str, names: Mapping[str, str], members: Mapping[str, SlotValues], strays: Collection[str]
) -> list[str]:
    """Patterns that match the members and no strays. There are several if one cannot do it."""
    if (limits := limits_for(text, names, members, strays, "/")) is not None:
        return [spelled(text, names, limits)]
    marks = [m for m in MARK.findall(text) if len({own[m] for own in members.values()}) > 1]
    if not marks:
        return [_literally(text, names, own) for own in members.values()]
    by_level: dict[str, dict[str, SlotValues]] = {}
    for path, own in members.items():
        by_level.setdefault(own[marks[0]], {})[path] = own
    if marks[0] not in names:
        return [
            pattern
            for level, own in by_level.items()
            for pattern in file_patterns(text.replace(marks[0], level), names, own, strays)
        ]
    return [
        pattern
        for level, own in by_level.items()
        for pattern in file_patterns(text, names, own, [*strays, *_others(by_level, level)])
    ]


def _others(by_level: Mapping[str, Mapping[str, SlotValues]], level: str) -> Sequence[str]:
    return [path for other, own in by_level.items() if other != level for path in own]


def _literally(text: str, names: Mapping[str, str], own: SlotValues) -> str:
    text = MARK.sub(lambda mark: mark[0] if mark[0] in names else own[mark[0]], text)
    return spelled(text, names, {mark: _one_of([value]) for mark, value in own.items()})


def _none_of(
    text: str,
    mark: str,
    names: Mapping[str, str],
    strays: Collection[str],
    own: Collection[str],
    level: str,
) -> str:
    """A regular expression that rules out the strays' values, where those are few."""
    found = set()
    for name in strays:
        with suppress(InputError):
            found.add((Pattern(spelled(text, names), level).split(name, {}) or {}).get(names[mark]))
    others = {value for value in found if value and value not in own}
    return rf"(?!({_one_of(others)})\b).+" if others else ""


def _shape(values: Collection[str]) -> str:
    if all(value.isdecimal() for value in values):
        return "[0-9]+"
    gaps = "".join(gap for gap in "_-" if not any(gap in value for value in values))
    return f"[^{gaps}]+" if gaps else ""


def _one_of(values: Collection[str]) -> str:
    escaped = (re.sub(r"([][().*+?^$|\\])", r"\\\1", value) for value in values)
    listed = "|".join(re.sub("[{}]", ".", value) for value in sorted(escaped, key=natural_key))
    return listed if len(values) > 1 else f"({listed})"
