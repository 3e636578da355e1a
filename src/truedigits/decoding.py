"""Bytes to text, for result files, configs and papers alike."""

from __future__ import annotations

from json import detect_encoding
from math import inf
from typing import NamedTuple

from charset_normalizer import from_bytes


class Decoded(NamedTuple):
    text: str
    """With its own line ends, and with the BOM of UTF-8, so that it can be written back."""
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Text in `encoding`, or else in UTF-8, UTF-16, UTF-32 or Windows-1252.

    Raises a UnicodeError if the bytes do not fit a given `encoding`.
    """
    if encoding is None:
        # Latin-1 serves a file with one of the five bytes that Windows-1252 leaves undefined.
        candidates = [detect_encoding(data).removesuffix("-sig"), "cp1252", "latin_1"]
        # Scores are no prose, and judged by a sample of it, small UTF-8 files pass for
        # Windows-1252. With an empty sample, the first candidate that fits is taken.
        matches = from_bytes(
            data,
            steps=1,
            chunk_size=0,
            threshold=inf,
            cp_isolation=candidates,
            preemptive_behaviour=False,
        )
        encoding = matches[0].encoding
    return Decoded(data.decode(encoding), encoding)
