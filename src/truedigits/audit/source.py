"""A file's text, kept so that it can be written back byte for byte."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from truedigits.decoding import decode
from truedigits.errors import InputError, refusal

MAX_BYTES = 2_000_000


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    text: str
    encoding: str = "utf-8"

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def start_of(self, line: int) -> int:
        """The offset of a line, counted from 1. Past the last line, it is the end of the text."""
        return self.line_starts[line - 1] if line <= len(self.line_starts) else len(self.text)

    def line(self, line: int) -> str:
        return self.text[self.start_of(line) : self.start_of(line + 1)]

    def refusal(self, offset: int, message: str, remedy: str) -> InputError:
        return refusal(message, remedy, file=str(self.path), line=self.line_of(offset))


def read_source(path: Path) -> Source:
    """Read a text file with its own line ends."""
    name = str(path)
    try:
        if not path.is_file():
            found = "this is a folder" if path.is_dir() else "there is no such file"
            raise refusal(f"{found}.", "Name the paper's .tex, .md or .csv files.", file=name)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise refusal(f"cannot read this file: {error.strerror}.", file=name) from None
    if len(data) > MAX_BYTES:
        raise refusal(
            f"this file is larger than {MAX_BYTES // 10**6} MB, which is more than a paper.",
            "Audit the printed tables. For raw results, use `truedigits compare`.",
            file=name,
        )
    not_text = refusal("this is not a text file.", "Audit the paper's source.", file=name)
    try:
        text, encoding = decode(data)
    except UnicodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    return Source(path, text, encoding)
