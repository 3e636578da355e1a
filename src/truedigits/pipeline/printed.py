"""Which of a result's numbers a reader sees, in its table, the table's notes or its sentence."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from truedigits.formats.numbers import cell_text, number_text
from truedigits.layout.marks import AHEAD, UNTESTED
from truedigits.model.estimate import SIZE_FIELDS
from truedigits.model.findings import Result
from truedigits.model.keys import Key
from truedigits.model.rounded import Rounded, RoundedComparison, RoundedEntry, RoundedP
from truedigits.model.table import Cell, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.sentences import leading_effect

_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


class Printed:
    def __init__(self, table: Table, sentences: Sequence[Sentence]) -> None:
        self._cells: dict[Key | None, list[Cell]] = defaultdict(list)
        for cell in table.cells:
            self._cells[cell.key].append(cell)
        self._sentences = {each.key: each.text for each in sentences}
        self._noted_numbers = _numbers(table.notes)
        self._noted_digits = _digits(table.notes)

    def marks(self, key: Key) -> list[str]:
        """Those of its contest. Stars repeat a verdict, and other marks point to footnotes."""
        own = (mark for cell in self._cells[key] for mark in (cell.face, *cell.marks))
        return [m for m in dict.fromkeys(own) if m and m in ("bold", "underline", UNTESTED, AHEAD)]

    def names(self, result: Result, rounded: RoundedEntry | RoundedComparison) -> Iterator[str]:
        """By their names in the result JSON."""
        cells, sentence = self._cells[result.key], self._sentences.get(result.key, Text())
        texts = [sentence, *(cell_text(cell) for cell in cells if not cell.number)]
        numbers, digits = _numbers(texts) | self._noted_numbers, _digits(texts)
        # The paper can cite a result's own value, even where the table has no place for it.
        if not (cells or sentence or getattr(result, "citable", True)):
            return
        yield "text"
        if rounded.detailed and _numbers([number_text(rounded.detailed)]) <= numbers:
            yield "ci_text"
        counted = digits | self._noted_digits
        for name in SIZE_FIELDS:
            if (n := getattr(result.estimate, name)) is not None and f"{n:,}" in counted:
                yield name
        adjusted: RoundedP | None = getattr(rounded, "p_adjusted", None)
        if adjusted and adjusted.value in digits:
            yield "p_adjusted_text"
        if rounded.p and rounded.p != adjusted and rounded.p.value in digits:
            yield "p_text"
        parts = {cell.part for cell in cells}
        if getattr(result, "rank_ci", None):
            yield "rank_ci"
        # A summary's tallies are plain words and digits.
        is_summary = result.key.statistic == "summary"
        for name, number in rounded.extras.items():
            if is_summary or name in parts or _numbers([number_text(number)]) <= numbers:
                yield name
        effects: dict[str, Rounded] = getattr(rounded, "effects", {})
        said = leading_effect(rounded) if isinstance(rounded, RoundedComparison) else None
        if shown := [name for name in effects if name in parts]:
            yield from shown
        elif said and _numbers([number_text(effects[said])]) <= numbers:
            yield said


def _numbers(texts: Iterable[Text]) -> set[frozenset[str]]:
    """Each value and each interval without signs, since a sentence may turn a difference round."""
    spans = (span for text in texts for span in text.spans if span.notation == "number")
    return {frozenset(_DIGITS.findall(span.plain)) for span in spans}


def _digits(texts: Iterable[Text]) -> set[str]:
    return {digits for text in texts for digits in _DIGITS.findall(text.plain)}
