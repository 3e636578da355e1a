"""Opening a raw file: gzip, encodings, and the limits on size."""

from __future__ import annotations

import codecs
import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from truedigits.errors import InputError, refusal

HEAD = 2**16
MAX_LINE = 2**26
MAX_DEPTH = 100
_FREE_SIZE, _MAX_RATIO = 2**28, 200

_GZIP = b"\x1f\x8b"
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BARE_UTF16 = {
    re.compile(rb"([\t-~]\x00){4}"): "utf-16-le",
    re.compile(rb"(\x00[\t-~]){4}"): "utf-16-be",
}


def unpacked_limit(packed_size: int) -> int:
    """The most bytes that a compressed file of this size may unpack to."""
    return max(_FREE_SIZE, _MAX_RATIO * packed_size)


def too_large(path: str, limit: int) -> InputError:
    return refusal(
        f"this file unpacks to more than {limit // 2**20:,} MB, the limit for its size.",
        "If it is real, unpack it or split it.",
        file=path,
    )


def damaged(path: str, kind: str, cause: object) -> InputError:
    reason = str(cause).strip().partition("\n")[0].rstrip(".")
    return refusal(
        f"this is not a readable {kind} file, or it is cut short ({reason}).",
        "Write or copy it again. If it is in another format, set `format`.",
        file=path,
    )


@contextmanager
def _opened(path: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(path, "gzip", error) from None
    except OSError as error:
        raise refusal(f"cannot read this file: {error.strerror or error}.", file=path) from None


def read_head(path: str, root: Path) -> bytes:
    """The first `HEAD` bytes: unzipped, and as UTF-8 without a BOM where they are text."""
    with _opened(path), (root / path).open("rb") as stream:
        head = stream.read(HEAD)
        if head.startswith(_GZIP):
            stream.seek(0)
            head = gzip.GzipFile(fileobj=stream).read(HEAD)
    if encoding := _wide_encoding(head):
        return head.decode(encoding, "replace").encode()
    return head.removeprefix(codecs.BOM_UTF8)


def read_bytes(path: str, root: Path) -> bytes:
    """A whole file, unzipped if it is gzip."""
    with _opened(path):
        data = (root / path).read_bytes()
        if data.startswith(_GZIP):
            limit = unpacked_limit(len(data))
            stream, unpacked = gzip.GzipFile(fileobj=BytesIO(data)), BytesIO()
            while block := stream.read(2**24):
                if unpacked.write(block) and unpacked.tell() > limit:
                    raise too_large(path, limit)
            data = unpacked.getvalue()
    if data.startswith(b"version https://git-lfs"):
        raise refusal(
            "this is a Git LFS pointer, not the file itself.", "Run `git lfs pull`.", file=path
        )
    if not data or data.isspace():
        raise refusal(
            "this file is empty.", "Finish the run that writes it, or remove it.", file=path
        )
    return data


def read_zip(path: str, root: Path, kind: str) -> BytesIO:
    """A zip archive whose members stay within the limit on unpacked size."""
    data = read_bytes(path, root)
    try:
        members = zipfile.ZipFile(BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise damaged(path, kind, error) from None
    if sum(member.file_size for member in members) > (limit := unpacked_limit(len(data))):
        raise too_large(path, limit)
    return BytesIO(data)


def read_text(path: str, root: Path) -> str:
    """A whole file as text with plain newlines: UTF-8, UTF-16 or UTF-32, else Windows-1252."""
    text = _decoded(read_bytes(path, root), path)
    if "\0" in text:
        raise refusal(
            "this is not a text file, or it is damaged: it holds NUL bytes.",
            "Save it as CSV, JSON, Parquet or xlsx, or narrow `files` so that it is left out.",
            file=path,
            line=text.count("\n", 0, text.index("\0")) + 1,
        )
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined with `cat` keep their BOMs.
    return text.replace("\ufeff", "").removesuffix("\x1a")


def check_line_length(text: str, path: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        if (end := text.rfind("\n", start, start + MAX_LINE + 1)) < 0:
            raise refusal(
                f"this line is longer than the limit of {MAX_LINE // 2**20} MB.",
                "Write one record a line.",
                file=path,
                line=text.count("\n", 0, start) + 1,
            )
        start = end + 1


def _wide_encoding(data: bytes) -> str | None:
    marked = (name for bom, name in _BOMS.items() if data.startswith(bom))
    bare = (name for start, name in _BARE_UTF16.items() if start.match(data))
    return next(marked, None) or next(bare, None)


def _decoded(data: bytes, path: str) -> str:
    encoding = _wide_encoding(data)
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if not encoding and (b"\0" in data or data.decode(errors="ignore").isascii()):
            return data.decode("cp1252", "replace")
        raise refusal(
            f"this is not valid {(encoding or 'utf-8').upper()}: it is cut short, mixes encodings "
            "or is not text.",
            "Save it again as UTF-8.",
            file=path,
            line=data.count(b"\n", 0, error.start) + 1,
        ) from None
