"""Everything in a family of files as one table, with the slots of their paths as columns."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.errors import Problem
from truedigits.init.survey import Family
from truedigits.init.template import Piece, Slot
from truedigits.readers import fields
from truedigits.readers.sheet import RawFile, Sheet
from truedigits.scores.cells import as_list
from truedigits.vocabulary import key_of

# Columns that are no fields of the files go by marks, which no field's name can hold.
FILE, SET_UP = "\0file\0", "\0setup\0"
IN_PATH, IN_FIELD = "\0path", "\0field"
WIDE = "\0wide\0"
"""Starts the name of a column that several wide fields were stacked into."""
MARK = re.compile("\0[a-z0-9]+\0")

_LABELLED_MARK = re.compile(f"([A-Za-z]*[-_= ]?){MARK.pattern}")
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_BLANK = {"nan", "na", "n/a", "null", "none", "-", "--", "#n/a"}

Texts = list[str | None]


@dataclass(frozen=True)
class Evidence:
    format: str
    columns: dict[str, Texts]
    """By field, with `fields.NEST` between levels. A slot's column is named by its mark."""
    defaults: Mapping[str, str]
    hints: dict[str, str] = field(default_factory=dict)
    """For each slot's mark, the text that stands before it."""
    rivals: tuple[str, ...] = ()
    """Fields that a wide column's pattern would also match, but that are no scores."""
    _numbers: dict[str, list[float | None] | None] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.columns[FILE])

    @property
    def fields(self) -> list[str]:
        return [name for name in self.columns if name not in (FILE, SET_UP, *self.hints)]

    @property
    def from_harness(self) -> bool:
        """Whether the format itself says what every field is."""
        return self.format in ("lm-eval", "inspect", "trec-eval")

    def values(self, name: str) -> list[str]:
        """The distinct values of a column."""
        return [value for value in dict.fromkeys(self.columns[name]) if value is not None]

    def numbers(self, name: str) -> list[float | None] | None:
        """A column as numbers, or None if it is text. A stray word is for validation to find."""
        if name not in self._numbers:
            texts = [text for text in self.values(name) if text.casefold() not in _BLANK]
            parsed = {text: value for text in texts if (value := _number(text)) is not None}
            numeric = parsed and len(parsed) > 0.6 * len(texts)
            column = self.columns[name]
            self._numbers[name] = [parsed.get(text or "") for text in column] if numeric else None
        return self._numbers[name]

    def present(self, name: str) -> list[float]:
        return [value for value in self.numbers(name) or () if value is not None]

    def is_binary(self, name: str) -> bool:
        return bool(values := set(self.present(name))) and values <= {0, 1}

    def keys(self, names: Iterable[str]) -> list[tuple[str | None, ...]]:
        columns = [self.columns[name] for name in names]
        return list(zip(*columns, strict=True)) if columns else [()] * len(self)

    def groups(self, names: Iterable[str]) -> dict[tuple[str | None, ...], list[int]]:
        """The rows for each combination of these columns' values."""
        found = defaultdict(list)
        for row, key in enumerate(self.keys(names)):
            found[key].append(row)
        return found

    def identify(self, names: Iterable[str]) -> bool:
        """Whether no two rows agree in all of these columns."""
        return len(set(self.keys(names))) == len(self)

    def determine(self, names: Iterable[str], other: str) -> bool:
        """Whether rows that agree in these columns agree in `other`, where they have it."""
        seen: dict[object, str] = {}
        pairs = zip(self.keys(names), self.columns[other], strict=True)
        return all(seen.setdefault(key, value) == value for key, value in pairs if value)

    def take(self, rows: Sequence[int]) -> Evidence:
        if len(rows) == len(self):
            return self
        taken = {name: [column[row] for row in rows] for name, column in self.columns.items()}
        return replace(self, columns=taken)

    def where(self, name: str, value: str) -> Evidence:
        return self.take([row for row, own in enumerate(self.columns[name]) if own == value])


@cache
def plain(field: str) -> str:
    """A field as the user knows it, without its slots."""
    text = _LABELLED_MARK.sub(lambda found: "" if key_of(found[1]) else found[1], field)
    return re.sub(r"\.{2,}", ".", fields.dotted(text)).strip("._- ")


def marked(found: Sequence[Piece], prefix: str) -> tuple[str, dict[str, Slot]]:
    """A pattern's text with a mark for each slot, and the slots by their marks."""
    marks = [f"{prefix}{i}\0" if isinstance(p, Slot) else p for i, p in enumerate(found)]
    slots = {mark: p for mark, p in zip(marks, found, strict=True) if isinstance(p, Slot)}
    return "".join(marks), slots


def gather(family: Family, root: Path) -> tuple[Evidence, list[Problem]]:
    """Read every field, as text."""
    request = Request(name="main", source=Source(files=family.paths), column_uses=())
    files = [RawFile(path) for path in family.paths]
    columns: dict[str, Texts] = {FILE: []}
    defaults: dict[str, str] = {}
    problems = []
    for found in readers.module(family.format).read(files, request, root):
        if isinstance(found, Problem):
            problems.append(found)
        elif isinstance(found, Sheet):
            defaults |= found.defaults
            before = len(columns[FILE])
            columns[FILE] += [found.file.path] * len(found.lines)
            for name, column in found.columns.items():
                own = columns.setdefault(name, [])
                own += [None] * (before - len(own)) + list(map(fields.as_text, as_list(column)))
    for column in columns.values():
        column += [None] * (len(columns[FILE]) - len(column))
    return Evidence(family.format, columns, defaults), problems


def with_slots(evidence: Evidence, paths: Sequence[str], slots: Mapping[str, Slot]) -> Evidence:
    index = {path: i for i, path in enumerate(paths)}
    rows = [index[path or ""] for path in evidence.columns[FILE]]
    added: dict[str, Texts] = {
        mark: [slot.values[row] for row in rows] for mark, slot in slots.items()
    }
    hints = {mark: slot.hint for mark, slot in slots.items()}
    return replace(evidence, columns=evidence.columns | added, hints=hints | evidence.hints)


def _number(text: str) -> float | None:
    try:
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return _TRUTH.get(text.casefold())
    return (value / 100 if text.endswith("%") else value) if math.isfinite(value) else None
