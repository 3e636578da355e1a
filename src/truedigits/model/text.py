"""Text for any output format. A `str` is always plain, and is escaped wherever it is printed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Literal

from truedigits.model.keys import Key

Face = Literal["bold", "italic", "underline", "superscript"]

Notation = Literal[
    "number",  # `-0.4`, `<0.001` or `[-0.4, 1.2]`
    "spread",  # ` ± 0.8`
    "distances",  # ` +0.3/-1.6`
    "power",  # `×10¹⁵`, whose exponent is the `target`
    "symbol",  # `η²` or `d_z`
    "relation",  # ` = `, between the sides of an equation
    "sign",  # a dash, an arrow or a footnote's mark
    "unbroken",  # words whose spaces do not end a line
    "reference",  # to the table whose label is the `target`
    "citation",  # of the works whose BibTeX keys, joined by commas, are the `target`
    "paragraph",  # the break between two
]
"""What a span stands for. A format that has nothing better for it prints its plain text."""

# Line breaks would end a table's row, and control characters print nowhere.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
# A terminal's colour codes, and marks of direction, which would reverse the digits after them.
_INVISIBLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# The characters of both, apart from line ends and tabs.
_CODE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FACE = attrgetter("face")
_STATISTIC = re.compile(r"\b([Fhptz])\b")


def printable(text: str) -> str:
    """One line that every format can hold. A text that had only codes is left a space."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(" ", _INVISIBLE.sub("", text) or (text[:1] and " "))


def with_codes_shown(text: str) -> str:
    """For a message, where `ours\\x1b[0m` must be told from `ours`. Lines and tabs stay."""
    return _CODE.sub(lambda found: ascii(found[0])[1:-1], text)


@dataclass(frozen=True)
class Span:
    """A stretch of plain text, and what a format needs in order to set it better."""

    plain: str
    notation: Notation | None = None
    target: str = ""
    """What a reference or a citation points to."""
    raw: tuple[tuple[str, str], ...] = ()
    """The user's own markup, by the name of its format. It is printed as it stands."""
    face: Face | None = None

    @property
    def is_plain(self) -> bool:
        return not (self.notation or self.raw or self.face)


@dataclass(frozen=True)
class Text:
    """A sequence of spans, which each format's `markup` turns into its own syntax."""

    spans: tuple[Span, ...] = ()

    @staticmethod
    def of(*parts: Words) -> Text:
        """The parts, one after another."""
        spans: list[Span] = []
        for part in parts:
            if isinstance(part, Text):
                spans += part.spans
            elif part:
                spans.append(Span(printable(part)))
        return Text(tuple(spans))

    @staticmethod
    def marked(plain: str, notation: Notation, target: str = "") -> Text:
        """Plain text that stands for a number, a citation or the like."""
        return Text((Span(printable(plain), notation, target),))

    @staticmethod
    def with_raw(plain: str, raw: Mapping[str, str]) -> Text:
        """Plain text, and the user's own markup for the formats that `raw` names."""
        if not raw:
            return Text.of(plain)
        return Text((Span(printable(plain), raw=tuple(raw.items())),))

    @staticmethod
    def join(separator: Words, parts: Iterable[Words]) -> Text:
        return Text.of(*[piece for part in parts for piece in (separator, part)][1:])

    def styled(self, face: Face) -> Text:
        return Text(tuple([Span(s.plain, s.notation, s.target, s.raw, face) for s in self.spans]))

    def capitalized(self) -> Text:
        """With a capital, unless it starts with a symbol or with the user's own markup."""
        if not self.spans or (first := self.spans[0]).notation or first.raw:
            return self
        capital = replace(first, plain=first.plain[0].upper() + first.plain[1:])
        return Text((capital, *self.spans[1:]))

    def by_face(self) -> Iterator[tuple[Face | None, Iterator[Span]]]:
        """Each stretch of neighbouring spans that share a face."""
        return groupby(self.spans, key=_FACE)

    @property
    def plain(self) -> str:
        return "".join([span.plain for span in self.spans])

    def __str__(self) -> str:
        return self.plain

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __add__(self, other: Words) -> Text:
        return Text.of(self, other)

    def __radd__(self, other: str) -> Text:
        return Text.of(other, self)


Words = Text | str
BLANK = Text()


def symbol(plain: str) -> Text:
    """A mathematical symbol, such as `η²`. What follows an underscore is a subscript."""
    return Text.marked(plain, "symbol")


def equation(left: Words, right: Words, relation: str = "=") -> Text:
    """`α = 0.05`, kept on one line."""
    return Text.of(left, Text.marked(f" {relation} ", "relation"), right)


@dataclass(frozen=True)
class Sentence:
    """A report of one result, in one or more full sentences."""

    key: Key
    text: Text


@dataclass(frozen=True)
class Method:
    """What a paper says of one `Estimate.method`.

    `{run}` and `{runs}` stand for what tells the runs apart, such as `seed` and `seeds`.
    """

    phrase: str
    """A noun phrase, without an article."""
    assumes: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    """BibTeX entries."""

    @property
    def name(self) -> Text:
        """The phrase, with the `t` of `t interval` set as a symbol."""
        pieces = _STATISTIC.split(self.phrase)
        return Text.of(*(symbol(piece) if i % 2 else piece for i, piece in enumerate(pieces)))
