"""Bytes to text, for result files, configs and papers alike."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from charset_normalizer import from_bytes

# The library takes `utf_16` and `utf_32` only with a BOM. Latin-1 stands in for Windows-1252 in a
# file that has one of the five bytes which that leaves undefined.
_NARROW = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]


class Decoded(NamedTuple):
    text: str
    """With its BOM and its own line ends, so that a detected `encoding` gives the bytes back."""
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Text in `encoding`, or else in UTF-8, UTF-16, UTF-32 or Windows-1252.

    Raises a UnicodeError if the bytes do not fit.
    """
    encoding = encoding or _detected(data)
    return Decoded(data.decode(encoding), encoding)


def _detected(data: bytes) -> str:
    # The library ranks readings by how much they look like prose, which scores do not: it would
    # take some short UTF-8 and Windows-1252 files for UTF-16. So it ranks only UTF-16 against
    # UTF-32. With no sample to rank by, it gives the first encoding that fits.
    wide = b"\0" in data[:4]
    match = from_bytes(
        data,
        steps=1,
        chunk_size=512 if wide else 0,
        threshold=inf,
        cp_isolation=_WIDE if wide else _NARROW,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        return "utf_16"  # Decoding then says where it fails.
    if match.encoding in _WIDE:
        # The library drops a BOM's byte order, which writing back needs, and may misjudge it
        # without one. Big-endian text starts with a high byte: 0, or the BOM's 0xFE.
        return match.encoding[:6] + ("_be" if data[0] in (0, 0xFE) else "_le")
    return match.encoding
