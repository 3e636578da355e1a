"""Placeholders in `columns`: which fields of a wide record become which rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from truedigits.config.source import Request
from truedigits.errors import refusal
from truedigits.readers.fields import NEST
from truedigits.readers.patterns import Pattern, is_star, known_values

Cell = dict[str, str]
"""What the placeholders stand for in one field."""

_Id = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Melt:
    """A record gives one row for each of `cells`."""

    cells: list[Cell] = field(default_factory=list)
    wide: dict[str, list[str | None]] = field(default_factory=dict)
    """Our name: their field for each cell, where they have one."""
    signs: list[list[str]] = field(default_factory=list)
    """For each cell, the fields of which any shows that a record has it."""


def melt(patterns: Mapping[str, Pattern], free: Sequence[str], request: Request) -> Melt:
    found = _matches(patterns, free, request)
    if not found:
        return Melt()
    fullest = max((patterns[name] for name in found), key=lambda pattern: len(pattern.names))
    signs: dict[_Id, list[str]] = {}
    for name, fields in found.items():
        if not {*patterns[name].names} <= {*fullest.names}:
            raise refusal(
                f"in `columns` of source `{request.name}`, `{patterns[name].text}` and "
                f"`{fullest.text}` have different placeholders.",
                "Use the same placeholders in each, or make a source for each.",
            )
        if len(patterns[name].names) == len(fullest.names):
            for cell, theirs in (*fields.items(), *_entries(patterns[name], fields, free, request)):
                signs.setdefault(cell, []).append(theirs)
    cells = [dict(sorted(cell)) for cell in signs]
    wide = {
        name: [
            fields.get(frozenset((key, cell[key]) for key in patterns[name].names))
            for cell in cells
        ]
        for name, fields in found.items()
    }
    return Melt(cells, wide, list(signs.values()))


def _matches(
    patterns: Mapping[str, Pattern], free: Sequence[str], request: Request
) -> dict[str, dict[_Id, str]]:
    known, found = known_values(request), {}
    # `{system}_f1` takes its fields before a bare `{system}` takes the rest.
    for name, pattern in sorted(patterns.items(), key=lambda entry: -_literal_length(entry[1])):
        splits = {theirs: cell for theirs in free if (cell := pattern.split(theirs, known))}
        if splits:
            found[name] = {frozenset(cell.items()): theirs for theirs, cell in splits.items()}
        if sum(other.text == pattern.text for other in patterns.values()) == 1:
            free = [theirs for theirs in free if theirs not in splits]
    return found


def _literal_length(pattern: Pattern) -> int:
    return len(pattern.fill(dict.fromkeys(pattern.names, "")))


def _entries(
    pattern: Pattern, fields: Mapping[_Id, str], free: Sequence[str], request: Request
) -> Iterator[tuple[_Id, str]]:
    """Under `{item}.ok`, an entry that holds only an error is an item too, with a missing score."""
    last = pattern.names[-1]
    example, theirs = next(iter(fields.items()))
    levels = theirs.split(NEST)
    depth = next((i for i in range(len(levels), 0, -1) if dict(example)[last] == levels[i - 1]), 0)
    if not 0 < depth < len(levels) or last in ("system", "task"):
        return
    # Beside numbered entries, or seeds of any kind, `config` is not one of them.
    numbered = all(_has_digit(dict(cell)[last]) for cell in fields)
    if not (numbered or last == "item" or is_star(last)):
        return
    known = known_values(request)
    for other in free:
        head = other.split(NEST)[:depth]
        cell = len(head) == depth and pattern.split(NEST.join([*head, *levels[depth:]]), known)
        if cell and (not numbered or _has_digit(cell[last])):
            yield frozenset(cell.items()), other


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))
