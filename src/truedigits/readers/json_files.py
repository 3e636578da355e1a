"""JSON and JSON Lines: a list's entries, or else the top-level values, are the records."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from truedigits.config.source import Request
from truedigits.errors import InputError, refusal
from truedigits.readers.nested import check_depth, sheets_of, too_deep
from truedigits.readers.opening import Opener, check_line_length
from truedigits.readers.sheet import RawFile, Sheet, file_by_file

_SPACE = re.compile(r"\s*")


class _RepeatedKeyError(ValueError):
    pass


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in pairs:
            if value is not mapping[key] and value != mapping[key]:
                raise _RepeatedKeyError(key)
    return mapping


_PLAIN = json.JSONDecoder(object_pairs_hook=_unrepeated, strict=False)
# Decimals stay as typed, since 1.10 may be an id.
_AS_TYPED = json.JSONDecoder(object_pairs_hook=_unrepeated, strict=False, parse_float=str)


class _Scanner:
    """Walks over JSON values, and knows which line it is on."""

    def __init__(self, text: str, path: str, decoder: json.JSONDecoder) -> None:
        self.text, self.path, self.decoder = text, path, decoder
        self.at, self.line = 0, 1
        self.move(0)

    def move(self, to: int) -> None:
        space = _SPACE.match(self.text, to)
        end = space.end() if space else to
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def done(self) -> bool:
        return self.at >= len(self.text)

    def skip(self, mark: str) -> bool:
        if found := self.text.startswith(mark, self.at):
            self.move(self.at + 1)
        return found

    def value(self) -> tuple[int, Any]:
        line = self.line
        try:
            value, end = self.decoder.raw_decode(self.text, self.at)
        except json.JSONDecodeError as error:
            raise self.invalid(error.msg, error.pos) from None
        except RecursionError:
            raise too_deep(self.path, line) from None
        except _RepeatedKeyError as error:
            message = f"the record that starts here has the key `{error}` twice, with two values."
            raise refusal(message, "Keep one of them.", file=self.path, line=line) from None
        except ValueError:
            raise self.invalid("A number has too many digits", self.at) from None
        self.move(end)
        return line, value

    def entries(self) -> Iterator[tuple[int, Any]]:
        while not self.skip("]"):
            yield self.value()
            if not self.skip(",") and not self.text.startswith("]", self.at):
                raise self.invalid("Expecting ',' or ']'", self.at)

    def invalid(self, reason: str, position: int) -> InputError:
        line = self.text.count("\n", 0, min(position, len(self.text.rstrip()))) + 1
        start = f" The record starts on line {self.line}." if self.line < line else ""
        if not self.text[position:].strip() or reason.startswith("Unterminated"):
            message = f"the JSON is cut short.{start}"
            remedy = "Finish the run that writes it, or copy the file again."
        else:
            near = self.text[position : position + 20].partition("\n")[0]
            message = f"this is not valid JSON ({reason.removesuffix(' at')} at `{near}`).{start}"
            remedy = "Mend this line. JSON has double quotes, and no comments or trailing commas."
        return refusal(message, remedy, file=self.path, line=line)


def json_records(path: str, opener: Opener, *, as_typed: bool = False) -> Iterator[tuple[int, Any]]:
    """Each record with its first line. `NaN` and `Infinity` are read as Python writes them."""
    text = opener.text(path)
    if path.removesuffix(".gz").endswith(("jsonl", "ndjson")):
        check_line_length(text, path)
    scanner = _Scanner(text, path, _AS_TYPED if as_typed else _PLAIN)
    while not scanner.done():
        if scanner.skip("["):
            yield from scanner.entries()
        else:
            yield scanner.value()
            scanner.skip(",")


def parse_json(text: str, path: str) -> Any:
    """The one JSON value that `text` holds. `path` names it in an error."""
    scanner = _Scanner(text, path, _PLAIN)
    _, value = scanner.value()
    if not scanner.done():
        raise scanner.invalid("Extra data", scanner.at)
    check_depth(value, path)
    return value


def read_json(path: str, opener: Opener) -> Any:
    return parse_json(opener.text(path), path)


@file_by_file
def read(file: RawFile, request: Request, opener: Opener) -> Iterator[Sheet]:
    records = json_records(file.path, opener, as_typed=True)
    return sheets_of(file, records)
