"""What varies among a set of names, such as the paths of runs or the fields of a record."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from truedigits.init.metric_names import metric_named
from truedigits.init.names import is_benchmark, is_generic, is_model, is_quantity, known_as
from truedigits.vocabulary import key_of, words

MARK = re.compile("\1[a-z0-9]+\1")
"""Stands for a slot in a text. No path and no field has its control character."""
STAMP = re.compile(r"(?<!\d)20\d\d[-_]?[01]\d[-_]?[0-3]\d(?:[T_ -]?\d\d(?:[-_:.+]?\d\d+)*Z?)?")

_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_NUMBERED = re.compile(
    rf"(?<![A-Za-z])(?!(?<=\d)e[-+\d])([A-Za-z]+[-_ ]?)({_NUMBER})(?![A-Za-z0-9]|\.\d)"
)
_RUN_NUMBER = re.compile(r"(?<!\de)[-_](seed|run|fold|s)?[-_]?\d+$", re.IGNORECASE)
_FRACTION = re.compile(r"\d+\.\d+(e[-+]?\d+)?|\d+e-\d+")
_GAP = re.compile(r"([-_=, ]+)")
_GAPS = ("__", "_", "-", ",", " ", ".", "/")
_RANDOM_ID = re.compile(
    r"(?=.*\d)[0-9a-f-]{6,}|(?=.*\d.*[a-z].*\d)[0-9a-z]{8,}|[a-z]{4,}-[a-z]{3,}-\d+"
)
_COMMON_SEEDS = {42, 123, 1234, 1337}
_SMALLEST_GRID, _NEARLY_FULL = 6, 0.8


@dataclass(frozen=True)
class Slot:
    """A part that varies among a set of names."""

    values: tuple[str, ...]
    """One for each name."""
    hint: str
    """The word that stands before it, such as `seed` or `models`."""


Piece = str | Slot
_Cut = tuple[Sequence[str], Sequence[Piece], Sequence[str]]
"""What stands left of a cut in each name, the cut itself, and what stands right of it."""


def marked(pieces: Sequence[Piece], prefix: str, first: int = 0) -> tuple[str, dict[str, Slot]]:
    """The text with a mark for each slot, and the slots by their marks."""
    text, slots = "", dict[str, Slot]()
    for piece in pieces:
        if isinstance(piece, Slot):
            slots[mark := f"\1{prefix}{first + len(slots)}\1"] = piece
        text += mark if isinstance(piece, Slot) else piece
    return text, slots


def pieces_of(names: Sequence[str], hint: str = "", *, trim: bool = False) -> list[Piece]:
    """Split names into the text that they share and the slots in which they vary.

    `trim` keeps any word that all names start or end with out of the slots, unless it is a model.
    """
    distinct = {name: i for i, name in enumerate(dict.fromkeys(names))}
    return [
        Slot(tuple(p.values[distinct[n]] for n in names), p.hint) if isinstance(p, Slot) else p
        for p in _pieces(list(distinct), hint, trim)
        if p
    ]


def are_seeds(values: Collection[str]) -> bool:
    """Whether these are numbers as people pick seeds, rather than sizes or rates."""
    if not all(value.isdecimal() and len(value) < 20 for value in values):
        return False
    numbers = sorted(set(map(int, values)))
    counted = numbers[-1] - numbers[0] == len(numbers) - 1 and (numbers[0] < 2 or len(numbers) > 2)
    return counted or bool(_COMMON_SEEDS.intersection(numbers))


def are_serial(values: Collection[str]) -> bool:
    """Whether names only count, as `0` and `Run 1` do, or are time stamps or random ids."""
    if known_as(values):
        return False
    shapes = {re.sub(r"\d+", "0", value) for value in values}
    counted = len(shapes) == 1 and "0.0" not in min(shapes) and "0e-0" not in min(shapes)
    return counted or are_opaque(values)


def are_opaque(values: Collection[str]) -> bool:
    """Whether names are time stamps or random ids, which mean nothing to a reader."""
    return all(STAMP.match(v) or _RANDOM_ID.fullmatch(v) for v in values) and not known_as(values)


def _pieces(names: Sequence[str], hint: str, trim: bool) -> Iterator[Piece]:
    if len(set(names)) == 1:
        yield names[0]
    elif len({name[-1:] for name in names}) == 1 and _GAP.fullmatch(names[0][-1:]):
        yield from _pieces([name[:-1] for name in names], hint, trim)
        yield names[0][-1]
    elif len({name[:1] for name in names}) == 1 and _GAP.fullmatch(names[0][:1]):
        yield names[0][0]
        yield from _pieces([name[1:] for name in names], hint, trim)
    elif cut := _at_key(names):
        left, middle, right = cut
        yield from (*_pieces(left, hint, trim), *middle)
        yield from _value(right, str(middle[0]).strip("-_=, "))
    elif cut := _at_stamp(names) or _at_number(names) or _at_crossing(names):
        left, middle, right = cut
        yield from (*_pieces(left, hint, trim), *middle, *_pieces(right, "", trim))
    else:
        yield from _trimmed(names, hint, trim)


def _value(values: Sequence[str], key: str) -> Iterator[Piece]:
    """The pieces of what follows `key=`: one slot, unless it holds a time stamp or run number."""
    if len({*values}) > 1 and not any(STAMP.search(v) or _RUN_NUMBER.search(v) for v in values):
        yield Slot(tuple(values), key)
    else:
        yield from _pieces(values, key, False)


def _at_key(names: Sequence[str]) -> _Cut | None:
    """Cut at the last `key=`, if all names have the same key."""
    heads, signs, values = zip(*(name.rpartition("=") for name in names), strict=True)
    if not all(signs) or not all(values):
        return None
    from_the_end = zip(*map(reversed, heads), strict=False)
    shared = "".join(own[0] for own in takewhile(lambda own: len({*own}) == 1, from_the_end))[::-1]
    if len(set(heads)) == 1 and "=" not in shared and "," not in shared:
        return [""] * len(names), (f"{shared}=",), values
    key = re.search(r",[^,=]+$", shared) or re.search(r"(?:[-_ ][A-Za-z.]+){1,2}$", shared)
    return key and ([head[: -len(key[0])] for head in heads], (f"{key[0]}=",), values)


def _around(found: Sequence[re.Match[str] | None], group: int, hint: str) -> _Cut | None:
    matches = [match for match in found if match]
    left = [match.string[: match.start()] for match in matches]
    right = [match.string[match.end() :] for match in matches]
    if len(matches) < len(found) or any(any(side) and not all(side) for side in (left, right)):
        return None
    values = tuple(match[group] for match in matches)
    return left, (hint, Slot(values, hint.strip("-_ ")) if len({*values}) > 1 else values[0]), right


def _at_stamp(names: Sequence[str]) -> _Cut | None:
    return _around([STAMP.search(name) for name in names], 0, "")


def _at_number(names: Sequence[str]) -> _Cut | None:
    """Cut at a word and a number, such as `seed3`. A name such as `resnet18` stays whole."""
    found = [{match[1]: match for match in _NUMBERED.finditer(name)} for name in names]
    for word in sorted(found[0], key=lambda word: key_of(word) not in ("seed", "run")):
        if cut := _around([own.get(word) for own in found], 2, word):
            left, (_, slot), right = cut
            rest = [f"{one}/{other}" for one, other in zip(left, right, strict=True)]
            named = key_of(word) in ("seed", "run", "step", "split") or is_quantity(word)
            named |= word.casefold() == "s"
            crossed = isinstance(slot, Slot) and _fill(slot.values, rest) >= _NEARLY_FULL
            if named or (crossed and not is_model(word) and not is_benchmark(word)):
                return cut
    return None


def _fill(left: Sequence[str], right: Sequence[str]) -> float:
    """The share of all combinations that occur, or 0 if one side follows from the other."""
    pairs, sizes = len(set(zip(left, right, strict=True))), (len(set(left)), len(set(right)))
    return pairs / (sizes[0] * sizes[1]) if pairs > max(sizes) else 0.0


def _at_crossing(names: Sequence[str]) -> _Cut | None:
    """Cut between two parts that vary independently, as in `bert_mnli` and `bert_3`."""
    best, merit = None, (False, 0.0, 0)
    for gap, places in _cuts(names):
        left = [name[:at] for name, at in zip(names, places, strict=True)]
        right = [name[at + len(gap) :] for name, at in zip(names, places, strict=True)]
        sides, fill = ({*left}, {*right}), _fill(left, right)
        repeated = len({*names}) >= 2 * len(sides[0]) and len(sides[1]) > 1
        seeds = (repeated and are_seeds(sides[1])) or (fill > 0 and are_seeds(sides[0]))
        tasks = fill > 0 and _are_tasks(*sides, edge=0) != _are_tasks(*sides[::-1], edge=-1)
        grid = fill >= _NEARLY_FULL and len({*names}) >= _SMALLEST_GRID
        own = (seeds or tasks, fill, -len(sides[0]) - len(sides[1]))
        if (seeds or tasks or grid) and (best is None or own > merit):
            counted = Slot(tuple(right), left[0]) if len(sides[0]) == 1 else ""
            best = (left, (gap, counted), [""] * len(names) if counted else right)
            merit = own
    return best


def _are_tasks(others: Collection[str], names: Collection[str], edge: int) -> bool:
    """Whether benchmarks stand on one side of a cut, next to it, and none on the other."""
    known = sum(is_benchmark(_GAP.split(name)[edge]) for name in names)
    return 2 * known >= len(names) and not any(map(is_benchmark, others))


def _cuts(names: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """Gaps that all names have, and where: counted from either end, or where both sides recur."""
    masked = [_FRACTION.sub(lambda number: "0" * len(number[0]), name) for name in names]
    for gap in _GAPS:
        inner = re.compile(rf"(?<=[^{gap}]){re.escape(gap)}(?=[^{gap}])")
        places = [[match.start() for match in inner.finditer(name)] for name in masked]
        if not (fewest := min(map(len, places))):
            continue
        for nth in range(min(fewest, 5)):
            yield gap, [own[-1 - nth] for own in places]
            yield gap, [own[nth] for own in places]
        distinct = dict(zip(names, places, strict=True)).items()
        starts = Counter(name[:at] for name, own in distinct for at in own)
        ends = Counter(name[at:] for name, own in distinct for at in own)
        recurring = (
            max(own, key=lambda at: (starts[name[:at]] - 1) * (ends[name[at:]] - 1))
            for name, own in zip(names, places, strict=True)
        )
        yield gap, list(recurring)


def _trimmed(names: Sequence[str], hint: str, trim: bool) -> Iterator[Piece]:
    """One slot, between the words that all names start and end with and that name nothing."""

    def shared(parts: Sequence[Sequence[str]]) -> int:
        size = 0
        while all(len(part) > size + 2 and part[size + 2] for part in parts):
            word = parts[0][size]
            spare = is_generic(word) or metric_named(word) or (trim and not is_model(word))
            if len({tuple(part[size : size + 2]) for part in parts}) > 1 or not spare:
                break
            size += 2
        return size

    parts = [_GAP.split(name) for name in names]
    start = shared(parts)
    end = shared([part[start:][::-1] for part in parts])
    middles = tuple("".join(part[start : len(part) - end]) for part in parts)
    prefix, suffix = "".join(parts[0][:start]), "".join(parts[0][len(parts[0]) - end :])
    last = words(prefix)[-1:]
    if last and not key_of(last[0]) and not is_generic(prefix) and middles[0][:1].isdigit():
        prefix, middles = "", tuple(prefix + middle for middle in middles)  # `gpt_2` is a name.
    yield from (prefix, Slot(middles, last[0] if last and prefix else hint), suffix)
