"""Opening a raw file: gzip, text, and the limits on size."""

from __future__ import annotations

import gzip
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path

from truedigits.decoding import Decoded, decode
from truedigits.errors import InputError, refusal
from truedigits.model.findings import BuildWarning

MAX_LINE = 2**26
_HEAD_SIZE = 2**16
_FREE_SIZE, _MAX_RATIO = 2**28, 200

_GZIP = b"\x1f\x8b"
NOT_UNICODE = "not-unicode"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_CELL_END = re.compile(r'[\t\n,;|"]')


@dataclass(frozen=True)
class Head:
    """The start of a file, unzipped, from which its format is recognised."""

    raw: bytes
    text: str
    """Without a BOM. Only its ASCII can be relied on, which is all that marks a format."""

    @property
    def is_cut(self) -> bool:
        """Whether the file may go on."""
        return len(self.raw) == _HEAD_SIZE

    @property
    def first_line(self) -> str:
        return self.text.partition("\n")[0].strip()


class Opener:
    """Opens one source's files, by their paths from the project's root, in its `encoding`."""

    def __init__(self, root: Path, encoding: str | None = None) -> None:
        self.root, self.encoding = root, encoding
        self._guesses: list[str] = []
        self._doubts: list[BuildWarning] = []

    def head(self, path: str) -> Head:
        with _refusing_unreadable(path), (self.root / path).open("rb") as stream:
            raw = stream.read(_HEAD_SIZE)
            if raw.startswith(_GZIP):
                stream.seek(0)
                raw = gzip.GzipFile(fileobj=stream).read(_HEAD_SIZE)
        try:
            text = raw.decode(self.encoding or _encoding_of(raw[:4]), "replace")
        except UnicodeError:
            text = ""  # Reading reports it.
        return Head(raw, text.removeprefix("\ufeff"))

    def data(self, path: str) -> bytes:
        """A whole file, unzipped if it is gzip."""
        with _refusing_unreadable(path):
            data = (self.root / path).read_bytes()
            if data.startswith(_GZIP):
                data = _unzipped(data, path)
        if data.startswith(b"version https://git-lfs"):
            message = "this is a Git LFS pointer, not the file itself."
            raise refusal(message, "Run `git lfs pull`.", file=path)
        if not data or data.isspace():
            remedy = "Finish the run that writes it, or remove it."
            raise refusal("this file is empty.", remedy, file=path)
        return data

    def archive(self, path: str, kind: str) -> BytesIO:
        """A zip archive whose members stay within the limit on unpacked size."""
        data = self.data(path)
        try:
            members = zipfile.ZipFile(BytesIO(data)).infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise damaged(path, kind, error) from None
        check_unpacked_size(sum(member.file_size for member in members), len(data), path)
        return BytesIO(data)

    def text(self, path: str) -> str:
        """A whole file as text with plain newlines."""
        # Files that were joined with `cat` keep their BOMs.
        return self._text(path, breaks_at_cr=True).replace("\ufeff", "").removesuffix("\x1a")

    def lines(self, path: str) -> list[str]:
        """Each line just as it is written. A lone CR ends one only in a file without any LF."""
        return self._text(path, breaks_at_cr=False).removesuffix("\n").split("\n")

    def _text(self, path: str, *, breaks_at_cr: bool) -> str:
        decoded = self._decoded(path)
        text, guessed = decoded.text, not (self.encoding or decoded.is_unicode)
        if "\r" in text:
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
            text = text.replace("\r", "\n") if breaks_at_cr or "\n" not in text else text
        if "\0" in text:
            raise refusal(
                "this is not a text file, or it is damaged: it holds NUL bytes.",
                "Save it as CSV, JSON, Parquet or xlsx, or narrow `files` so that it is left out.",
                file=path,
                line=line_at(text, text.index("\0")),
            )
        if guessed and (letter := _NOT_ASCII.search(text)):
            self._guesses.append(
                f"{path} is not Unicode and was read as Windows-1252, which gives "
                f"`{_excerpt(text, letter.start())}` on line {line_at(text, letter.start())}."
            )
        return text.removeprefix("\ufeff")

    def warn(self, warnings: Iterable[BuildWarning]) -> None:
        """Note doubts about a file's text, which hold whichever reader asked for it."""
        self._doubts += warnings

    def warnings(self, source: str) -> Iterator[BuildWarning]:
        """Those doubts, and one warning for all the files whose encoding was a guess."""
        yield from self._doubts
        if self._guesses:
            yield BuildWarning(
                NOT_UNICODE,
                f"{min(self._guesses)} If that is wrong, save such files as UTF-8 or set "
                f"`encoding` on source `{source}`, as in `encoding: cp1251`. If it is right, set "
                "`encoding: cp1252`.",
            )

    def _decoded(self, path: str) -> Decoded:
        data = self.data(path)
        try:
            return decode(data, self.encoding)
        except UnicodeError as error:
            raise refusal(
                f"this is not valid {self.encoding}, which is the source's `encoding`.",
                "Correct `encoding`, or save all of the source's files as UTF-8 and remove it.",
                file=path,
                line=data.count(b"\n", 0, getattr(error, "start", 0)) + 1,
            ) from None


def once_per_source(warnings: Collection[BuildWarning]) -> list[BuildWarning]:
    """The warnings of a source that was read in parts, as if it had been read at once."""
    guesses = [warning for warning in warnings if warning.code == NOT_UNICODE]
    others = [warning for warning in warnings if warning.code != NOT_UNICODE]
    return others + sorted(guesses, key=lambda warning: warning.message)[:1]


def damaged(path: str, kind: str, cause: object) -> InputError:
    reason = str(cause).strip().partition("\n")[0].rstrip(".")
    return refusal(
        f"this is not a readable {kind} file, or it is cut short ({reason}).",
        "Write or copy it again. If it is in another format, set `format`.",
        file=path,
    )


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def check_unpacked_size(unpacked: int, packed: int, path: str) -> None:
    if unpacked > (limit := max(_FREE_SIZE, _MAX_RATIO * packed)):
        raise refusal(
            f"this file unpacks to more than {limit // 2**20:,} MB, the limit for its size.",
            "If it is real, unpack it or split it.",
            file=path,
        )


def check_line_length(text: str, path: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        if (end := text.rfind("\n", start, start + MAX_LINE + 1)) < 0:
            raise refusal(
                f"this line is longer than the limit of {MAX_LINE // 2**20} MB.",
                "Write one record a line.",
                file=path,
                line=line_at(text, start),
            )
        start = end + 1


@contextmanager
def _refusing_unreadable(path: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(path, "gzip", error) from None
    except OSError as error:
        raise refusal(f"cannot read this file: {error.strerror or error}.", file=path) from None


@lru_cache
def _encoding_of(start: bytes) -> str:
    """Planning looks at every file, and most files of a source start alike."""
    return decode(start).encoding


def _unzipped(data: bytes, path: str) -> bytes:
    stream, unpacked = gzip.GzipFile(fileobj=BytesIO(data)), BytesIO()
    while block := stream.read(2**24):
        unpacked.write(block)
        check_unpacked_size(unpacked.tell(), len(data), path)
    return unpacked.getvalue()


def _excerpt(text: str, offset: int) -> str:
    """The cell around an offset, or its nearest 40 characters."""
    before = _CELL_END.split(text[max(offset - 20, 0) : offset])[-1]
    after = _CELL_END.split(text[offset : offset + 20])[0]
    return "".join(each if each.isprintable() else "?" for each in before + after).strip()
