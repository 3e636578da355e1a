"""The pattern behind a set of paths or field names: what they share, and the slots that vary."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from truedigits.init.meanings import read_name
from truedigits.init.words import is_benchmark, is_model, says_nothing
from truedigits.vocabulary import key_of, words

STAMP = "time"

_STAMP = re.compile(r"()(20\d\d-?[01]\d-?[0-3]\d(?:[T_ -]?\d\d(?:[-_:.+]?\d+)*Z?)?)")
_NUMBERED = re.compile(
    r"(?<![a-z])((?:seed|run|fold|trial|rep|repeat|version|step|epoch|iter|checkpoint|ckpt)"
    r"[-_= ]?)(\d+)(?!\.\d)",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r"([-_]s?)(\d+)$")
_GAP = re.compile(r"([-_= ]+)")
_COMMON_SEEDS = {42, 123, 1234, 1337}


@dataclass(frozen=True)
class Slot:
    values: tuple[str, ...]
    """One for each name."""
    hint: str
    """The text that stands before it, such as `seed_` or `models`."""


Piece = str | Slot


def pieces(levels: Sequence[Sequence[str]], separator: str, *, trim: bool) -> list[Piece]:
    """The pattern of names that have equally many levels. `trim` is for a file name's stem."""
    found: list[Piece] = []
    columns = list(zip(*levels, strict=True))
    for index, values in enumerate(columns):
        above = columns[index - 1] if index else ("",)
        hint = above[0] if len(set(above)) == 1 else ""
        found += [separator] * bool(index)
        found += _level(values, hint, trim and index == len(columns) - 1)
    return [piece for piece in found if piece]


def are_seeds(values: Collection[str]) -> bool:
    """Whether these are numbers as people pick seeds, rather than sizes or rates."""
    if not all(value.isdecimal() and len(value) < 20 for value in values):
        return False
    numbers = sorted(set(map(int, values)))
    counted = numbers[-1] - numbers[0] == len(numbers) - 1 and (numbers[0] < 2 or len(numbers) > 2)
    return counted or bool(_COMMON_SEEDS.intersection(numbers))


def _level(values: Sequence[str], hint: str, trim: bool) -> Iterator[Piece]:
    if len(set(values)) == 1:
        yield values[0]
    elif len({value[-1:] for value in values}) == 1 and _GAP.fullmatch(values[0][-1:]):
        yield from _level([value[:-1] for value in values], hint, trim)
        yield values[0][-1]
    elif len({value[:1] for value in values}) == 1 and _GAP.fullmatch(values[0][:1]):
        yield values[0][0]
        yield from _level([value[1:] for value in values], hint, trim)
    elif split := _around_number(values) or _around_benchmark(values):
        left, middle, right = split
        yield from _level(left, hint, trim)
        yield from middle
        yield from _level(right, "", trim)
    else:
        yield from _trimmed(values, hint, trim)


_Split = tuple[Sequence[str], Sequence[Piece], Sequence[str]]


def _around_number(values: Sequence[str]) -> _Split | None:
    for pattern in (_STAMP, _NUMBERED, _LAST_NUMBER):
        found = [match for value in values if (match := pattern.search(value))]
        if len(found) < len(values) or len({match[1] for match in found}) > 1:
            continue
        numbers = tuple(match[2] for match in found)
        left = [match.string[: match.start()] for match in found]
        right = [match.string[match.end() :] for match in found]
        if any(0 < sum(map(bool, side)) < len(values) for side in (left, right)):
            continue
        shared = set(left)
        if pattern is _LAST_NUMBER and not (
            are_seeds(numbers) and len(set(values)) >= 2 * len(shared)
        ):
            continue
        hint = STAMP if pattern is _STAMP else found[0][1]
        if pattern is _LAST_NUMBER and len(shared) == 1:
            hint = left[0]
        slot = Slot(numbers, hint) if len(set(numbers)) > 1 else numbers[0]
        return left, (found[0][1], slot), right
    return None


def _around_benchmark(values: Sequence[str]) -> _Split | None:
    """Split `bert_mnli` and `mnli-bert` where one side names benchmarks and the other does not."""
    for gap, at in product(("__", "_", "-"), (-1, 1, -2, 2, -3, 3)):
        parts = [value.split(gap) for value in values]
        if min(map(len, parts)) <= abs(at):
            continue
        left, right = [gap.join(p[:at]) for p in parts], [gap.join(p[at:]) for p in parts]
        if min(len(set(left)), len(set(right))) < 2 or not _crossed(left, right):
            continue
        for edge, other in ((at, left), (at - 1, right)):
            known = sum(is_benchmark(part[edge]) for part in parts)
            if 2 * known >= len(parts) and not any(map(is_benchmark, other)):
                return left, (gap,), right
    return None


def _crossed(left: Sequence[str], right: Sequence[str]) -> bool:
    return len(set(zip(left, right, strict=True))) > max(len(set(left)), len(set(right)))


def _trimmed(values: Sequence[str], hint: str, trim: bool) -> Iterator[Piece]:
    """One slot, between the words that all values start and end with and that name nothing."""

    def spare(part: str) -> bool:
        reading = read_name(part)
        general = says_nothing(part) or bool(reading and reading.meaning)
        return general or (trim and not is_model(part))

    parts = [_GAP.split(value) for value in values]
    start = _shared(parts, spare)
    end = _shared([part[start:][::-1] for part in parts], spare)
    middles = tuple("".join(part[start : len(part) - end]) for part in parts)
    prefix, suffix = "".join(parts[0][:start]), "".join(parts[0][len(parts[0]) - end :])
    last = words(prefix)[-1:]
    if last and not key_of(last[0]) and not says_nothing(prefix) and middles[0][:1].isdigit():
        prefix, middles = "", tuple(prefix + middle for middle in middles)  # `lr_0.1` is a name.
    yield from (prefix, Slot(middles, last[0] if last and prefix else hint), suffix)


def _shared(parts: Sequence[Sequence[str]], spare: Callable[[str], bool]) -> int:
    """How many leading words and gaps all have in common, leaving each at least a word."""
    size = 0
    while all(len(part) > size + 2 and part[size + 2] for part in parts):
        if len({tuple(part[size : size + 2]) for part in parts}) > 1 or not spare(parts[0][size]):
            break
        size += 2
    return size
