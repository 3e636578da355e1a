"""Marked-up text. A `str` is always plain, and is escaped wherever it is printed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from truedigits.model.keys import Key

Face = Literal["bold", "italic", "underline", "superscript"]

# Line breaks would end a table's row, and control characters print nowhere.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


@dataclass(frozen=True)
class Span:
    """A run of plain text, and what to print instead in a format that can do better."""

    plain: str
    latex: str | None = None
    html: str | None = None
    face: Face | None = None


@dataclass(frozen=True)
class Text:
    """Text for any format. `render.markup` turns it into LaTeX, Markdown or HTML."""

    spans: tuple[Span, ...] = ()

    @staticmethod
    def of(*parts: Words) -> Text:
        """The parts, one after another."""
        spans: list[Span] = []
        for part in parts:
            if isinstance(part, Text):
                spans += part.spans
            elif part:
                spans.append(Span(_UNPRINTABLE.sub(" ", part)))
        return Text(tuple(spans))

    @staticmethod
    def marked(plain: str, latex: str, html: str | None = None) -> Text:
        """`plain`, with raw markup that is trusted as it stands."""
        return Text((Span(_UNPRINTABLE.sub(" ", plain), latex, html),))

    @staticmethod
    def join(separator: Words, parts: Iterable[Words]) -> Text:
        return Text.of(*[piece for part in parts for piece in (separator, part)][1:])

    def styled(self, face: Face) -> Text:
        return Text(tuple(replace(span, face=face) for span in self.spans))

    def capitalized(self) -> Text:
        """With a capital, unless it starts with a symbol or with the user's own markup."""
        if not self.spans or (first := self.spans[0]).latex is not None:
            return self
        capital = replace(first, plain=first.plain[0].upper() + first.plain[1:])
        return Text((capital, *self.spans[1:]))

    @property
    def plain(self) -> str:
        return "".join(span.plain for span in self.spans)

    def __str__(self) -> str:
        return self.plain

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __add__(self, other: Words) -> Text:
        return Text.of(self, other)

    def __radd__(self, other: str) -> Text:
        return Text.of(other, self)


Words = Text | str


@dataclass(frozen=True)
class Sentence:
    """A report of one result, in one or more full sentences."""

    key: Key
    text: Text
