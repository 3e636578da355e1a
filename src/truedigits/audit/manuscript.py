"""What every reader gives: text that knows where it was typed, in grids and paragraphs."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntFlag
from functools import cached_property, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from truedigits.decoding import decode
from truedigits.errors import InputError, refusal
from truedigits.formats import MACRO_FILE, MARK

_MAX_BYTES = 2_000_000
MAX_ROWS = 2_000
MAX_COLUMNS = 200
MAX_CELLS = 20_000
# One character for one, so that offsets stay true. \x96 and \x97 are Windows' dashes.
_SAME = str.maketrans("−‐‑‒\x96\x97∆△▵∼⁎∗％⩽⩾’", "---––—ΔΔΔ~**%≤≥'")


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A file's text, kept so that it can be written back byte for byte."""

    path: Path
    text: str
    encoding: str = "utf-8"

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def place(self, offset: int) -> SourceLine:
        return SourceLine(self, bisect_right(self.line_starts, offset))

    def start_of(self, line: int) -> int:
        """The offset of a line, counted from 1. Past the last line, it is the end of the text."""
        return self.line_starts[line - 1] if line <= len(self.line_starts) else len(self.text)

    def line(self, line: int) -> str:
        return self.text[self.start_of(line) : self.start_of(line + 1)]

    @property
    def is_generated(self) -> bool:
        return MARK in self.line(1)

    def refusal(self, offset: int, message: str, remedy: str) -> InputError:
        return refusal(message, remedy, file=str(self.path), line=self.place(offset).line)


class SourceLine(NamedTuple):
    source: SourceFile
    line: int


def read_source(path: Path) -> SourceFile:
    """Read a text file with its own line ends."""
    name = str(path)
    try:
        if not path.is_file():
            found = "this is a folder" if path.is_dir() else "there is no such file"
            raise refusal(f"{found}.", "Name the paper's .tex, .md or .csv files.", file=name)
        data = _content(path)
    except OSError as error:
        raise refusal(f"cannot read this file: {error.strerror}.", file=name) from None
    if len(data) > _MAX_BYTES:
        raise refusal(
            f"this file is larger than {_MAX_BYTES // 10**6} MB, which is more than a paper.",
            "Audit the printed tables. For raw results, use `truedigits compare`.",
            file=name,
        )
    text, encoding = decode(data)
    if "\0" in text:
        raise refusal("this is not a text file.", "Audit the paper's source.", file=name)
    return SourceFile(path, text, encoding)


def _content(path: Path) -> bytes:
    """Our macro file comes without its keys, which print nothing and may outweigh any paper."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
        if path.name != MACRO_FILE or MARK.encode() not in data.partition(b"\n")[0]:
            return data
        from truedigits.formats.latex.macro_files import without_keys

        return without_keys((data + file.read()).decode(errors="replace")).encode()


class GlyphStyle(IntFlag):
    PLAIN = 0
    BOLD = 1
    SET_APART = 2
    """Italic, underlined, coloured or struck out."""
    UNKNOWN = 4
    """Beside a macro whose effect we do not know."""
    INDIRECT = 8
    """Not typed at its offset: a macro or an entity put it there."""


class Glyph(NamedTuple):
    """A printed character, and where it was typed."""

    char: str
    source: SourceFile
    offset: int
    style: GlyphStyle


class LocatedText:
    """Text as it is printed, with single spaces and one kind of minus."""

    def __init__(self, glyphs: Iterable[Glyph] = ()) -> None:
        kept: list[Glyph] = []
        for glyph in glyphs:
            if not glyph.char.isspace():
                if glyph.char not in "\ufeff\u200b\u2060":
                    kept.append(glyph)
            elif kept and kept[-1].char != " ":
                kept.append(glyph if glyph.char == " " else glyph._replace(char=" "))
        self.glyphs = kept[:-1] if kept and kept[-1].char == " " else kept
        self.plain = "".join(glyph.char for glyph in self.glyphs).translate(_SAME)

    def __bool__(self) -> bool:
        return bool(self.glyphs)

    def __repr__(self) -> str:
        return f"LocatedText({self.plain!r})"

    @property
    def style(self) -> GlyphStyle:
        """Every style that some character has."""
        return reduce(or_, (glyph.style for glyph in self.glyphs), GlyphStyle.PLAIN)

    def part(self, start: int, end: int) -> LocatedText:
        return LocatedText(self.glyphs[start:end])

    def place(self, index: int = 0) -> SourceLine:
        glyph = self.glyphs[index]
        return glyph.source.place(glyph.offset)


def glyphs_at(
    chars: str, source: SourceFile, offset: int, style: GlyphStyle = GlyphStyle.PLAIN
) -> Iterator[Glyph]:
    """The glyphs of characters that stand in the source from `offset` on."""
    step = GlyphStyle.INDIRECT not in style
    return (Glyph(char, source, offset + step * i, style) for i, char in enumerate(chars))


@dataclass(frozen=True)
class GridCell:
    text: LocatedText
    columns: int = 1
    rows: int = 1
    """Negative where the cell reaches upward."""


@dataclass(frozen=True)
class GridRow:
    cells: list[GridCell]
    ruled: bool = False
    """A rule or a gap sets this row off from the one above."""


@dataclass
class TypedGrid:
    """A table as it was typed."""

    place: SourceLine
    rows: list[GridRow]
    caption: str = ""
    """With the notes under the table."""
    header_rows: int | None = None
    """None where the format does not say."""
    prints_as_typed: bool = True
    """False where siunitx rounds the numbers."""


@dataclass
class Manuscript:
    """What one file prints, with all that it includes."""

    grids: list[TypedGrid] = field(default_factory=list)
    paragraphs: list[LocatedText] = field(default_factory=list)
    unread: list[tuple[SourceLine, str]] = field(default_factory=list)
    """What the reader had to leave out, and why."""
    included: set[Path] = field(default_factory=set)


def too_large(place: SourceLine) -> InputError:
    return refusal(
        f"this table has over {MAX_ROWS:,} rows, {MAX_COLUMNS} columns or {MAX_CELLS:,} cells.",
        "Audit the printed tables. For raw results, use `truedigits compare`.",
        file=str(place.source.path),
        line=place.line,
    )
