"""Inspect's `.eval` file: a zip of JSON members, with deflate or Zstandard."""

from __future__ import annotations

import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from truedigits.errors import refusal
from truedigits.readers.json_files import parse_json
from truedigits.readers.opening import damaged, too_large, unpacked_limit
from truedigits.readers.tools import mapping

_ZSTANDARD = 93
_KIND = "Inspect .eval"
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def read_log(path: str, root: Path) -> dict[str, Any]:
    """The log in the shape of a JSON log. The transcripts are not unpacked if summaries exist."""
    try:
        with (root / path).open("rb") as stream:
            return _Archive(stream, path, unpacked_limit((root / path).stat().st_size)).log()
    except _ZIP_ERRORS as error:
        raise damaged(path, _KIND, error) from None


class _Archive:
    def __init__(self, stream: BinaryIO, path: str, limit: int) -> None:
        self.stream, self.path, self.limit, self.unpacked = stream, path, limit, 0
        self.zip = zipfile.ZipFile(stream)

    def log(self) -> dict[str, Any]:
        names = dict.fromkeys(self.zip.namelist())
        if "header.json" not in names:
            if "_journal/start.json" not in names:
                raise ValueError("it has no header.json")
            return mapping(self._json("_journal/start.json")) | {"status": "started"}
        if "summaries.json" in names:
            samples = self._json("summaries.json")
        else:
            each = (n for n in names if n.startswith("samples/") and n.endswith(".json"))
            samples = [self._json(name) for name in each]
        return mapping(self._json("header.json")) | {"samples": samples}

    def _json(self, name: str) -> Any:
        member = self.zip.getinfo(name)
        self.unpacked += member.file_size
        if self.unpacked > self.limit:
            raise too_large(self.path, self.limit)
        if member.compress_type == _ZSTANDARD:
            data = self._zstandard(member)
        else:
            with self.zip.open(member) as stream:
                data = stream.read(member.file_size)
        return parse_json(data.decode(), f"{self.path}, member {name}")

    def _zstandard(self, member: zipfile.ZipInfo) -> bytes:
        """`zipfile` knows this method only from Python 3.14."""
        try:
            import zstandard
        except ImportError:
            message = "this log is compressed with Zstandard, which needs the extra `inspect`."
            raise refusal(message, "Run `pip install zstandard`.", file=self.path) from None
        self.stream.seek(member.header_offset + 26)
        self.stream.seek(sum(struct.unpack("<HH", self.stream.read(4))), 1)
        packed = self.stream.read(min(member.compress_size, self.limit))
        frames = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        try:
            data = frames.read(member.file_size)
        except zstandard.ZstdError as error:
            raise ValueError(error) from None
        if zlib.crc32(data) != member.CRC:
            raise ValueError(f"{member.filename} fails its checksum")
        return data
