"""Finding the result files under a folder, and the pattern behind their paths or field names."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath

from truedigits import readers
from truedigits.errors import InputError
from truedigits.init.names import is_benchmark, is_generic, is_model, metric_named, split_of
from truedigits.readers.natural import natural_key
from truedigits.vocabulary import key_of, words

STAMP = "time"
"""The hint of a slot that holds time stamps."""

_STAMP = re.compile(r"()(20\d\d-?[01]\d-?[0-3]\d(?:[T_ -]?\d\d(?:[-_:.+]?\d+)*Z?)?)")
_NUMBERED = re.compile(
    r"(?<![a-z])((?:seed|run|fold|trial|rep|repeat|version|step|epoch|iter|checkpoint|ckpt)"
    r"[-_= ]?)(\d+)(?!\.\d)",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r"([-_]s?)(\d+)$")
_GAP = re.compile(r"([-_= ]+)")
_COMMON_SEEDS = {42, 123, 1234, 1337}

_DATA = re.compile(r"\.(csv|tsv|json|jsonl|ndjson|parquet|xlsx|ya?ml|np[yz])(\.gz)?$", re.I)
_PERHAPS_A_TOOLS = re.compile(r"tfevents|\.(eval|txt|out|res|trec|log)$|^[^.]+$")
_NO_RESULTS = re.compile(
    r"(^|[_-])(config|tokenizer|vocab|hparams|args|package|tokens_map|index)(\.|$)", re.I
)
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}

# Names that a tool makes up say nothing, so a wildcard stands for them.
_MADE_UP = {
    "lm-eval": {"results_*.json": r"results_20.*\.json", "samples_*.jsonl": r"samples_.*_20.*l"},
    "inspect": {"*.eval": r".*\.eval", "*_*.json": r"20.*_.*\.json"},
    "tensorboard": {"*tfevents*": r".*tfevents.*"},
}
_SELF_NAMING = ("lm-eval", "inspect")


@dataclass(frozen=True)
class Slot:
    """A part of a pattern that varies."""

    values: tuple[str, ...]
    """One for each name."""
    hint: str
    """The text that stands before it, such as `seed_` or `models`."""


TextOrSlot = str | Slot
_Cut = tuple[Sequence[str], Sequence[TextOrSlot], Sequence[str]]
"""What stands left of a cut in each name, the pattern of the cut, and what stands right of it."""


@dataclass(frozen=True)
class Family:
    """Files that one source can read."""

    format: str
    paths: tuple[str, ...]

    def patterns(self) -> tuple[list[TextOrSlot], list[str]]:
        """The parts that all its patterns start with, and how each of them ends."""
        levels = [path.split("/") for path in self.paths]
        globs = {_glob(self.format, parts[-1]) for parts in levels}
        endings = sorted(glob for glob in globs if glob)
        if len({len(parts) for parts in levels}) > 1:
            shared = os.path.commonpath(self.paths)
            return [f"{shared}/"] * bool(shared), [f"**/{ending}" for ending in endings]
        if endings:
            return common_pattern([[*parts[:-1], ""] for parts in levels], "/", trim=False), endings
        suffix = _suffix(self.paths[0])
        stems = [[*parts[:-1], parts[-1].removesuffix(suffix)] for parts in levels]
        return common_pattern(stems, "/", trim=True), [suffix]


def survey(folder: Path, root: Path, skip: Sequence[Path]) -> list[Family]:
    groups: dict[tuple[object, ...], list[str]] = {}
    for path in sorted(_files(folder, root, skip), key=natural_key):
        name = PurePosixPath(path).name
        if (kind := _format(path, name, root)) is None:
            continue
        made_up = _glob(kind, name) is not None
        depth = None if made_up and kind in _SELF_NAMING else path.count("/")
        groups.setdefault((kind, depth, made_up or _suffix(name)), []).append(path)
    return [
        Family(str(key[0]), tuple(part))
        for key, paths in groups.items()
        for part in ([paths] if key[2] is True else _by_name(paths))
    ]


def stem(path: str) -> str:
    return PurePosixPath(path).name.removesuffix(_suffix(path))


def _files(folder: Path, root: Path, skip: Sequence[Path]) -> Iterator[str]:
    def shown(path: Path) -> str:
        return Path(os.path.relpath(path, root)).as_posix()

    if folder.is_file():
        yield shown(folder)
    seen = {path.resolve() for path in skip} - {folder.resolve()}
    for top, folders, names in os.walk(folder, followlinks=True):
        here = Path(top)
        if here.resolve() in seen or "pyvenv.cfg" in names:
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _SKIPPED_FOLDERS)
        visible = (here / name for name in names if not name.startswith((".", "~$")))
        yield from (shown(path) for path in visible if path.is_file())


def _format(path: str, name: str, root: Path) -> str | None:
    data = _DATA.search(name)
    if (not data and not _PERHAPS_A_TOOLS.search(name)) or _NO_RESULTS.search(name):
        return None
    try:
        found = readers.detect(path, root)
    except InputError:
        found = "csv"  # Reading it will name the fault.
    return found if data or found in readers.TOOLS else None


def _glob(kind: str, name: str) -> str | None:
    made_up = _MADE_UP.get(kind, {})
    return next((glob for glob, shape in made_up.items() if re.fullmatch(shape, name)), None)


def _suffix(path: str) -> str:
    found = _DATA.search(path) or re.search(r"\.[A-Za-z]+$", path)
    return found[0] if found else ""


def _by_name(paths: Sequence[str]) -> list[list[str]]:
    """Set apart `eval_results` from `config`, `x_train` from `x_test` and `x_acc` from `x_f1`."""
    stems = {path: stem(path) for path in paths}
    names = set(stems.values())
    metrics = {name: metric_named(name) for name in names}
    # `adv_training` beside `standard` is a system, but beside `adv` it is a split.
    unsplit = {tuple(word for word in words(name) if not split_of(word)) for name in names}
    by_split = all(map(split_of, names)) or len(unsplit) < len(names)
    by_metric = all(metrics.values())
    crowded = len({path.rpartition("/")[0] for path in paths}) < len(paths)
    groups: dict[object, list[str]] = {}
    for path, name in stems.items():
        general = re.sub(r"\d+", "", name)
        key = (
            crowded and is_generic(general) and general,
            by_split and split_of(name),
            by_metric and metrics[name],
        )
        groups.setdefault(key, []).append(path)
    return list(groups.values())


# --- The pattern behind a set of names -----------------------------------------------------------


def common_pattern(
    levels: Sequence[Sequence[str]], separator: str, *, trim: bool
) -> list[TextOrSlot]:
    """The pattern of names that have equally many levels. `trim` is for a file name's stem."""
    found: list[TextOrSlot] = []
    columns = list(zip(*levels, strict=True))
    for index, values in enumerate(columns):
        above = columns[index - 1] if index else ("",)
        hint = above[0] if len(set(above)) == 1 else ""
        found += [separator] * bool(index)
        found += _level(values, hint, trim and index == len(columns) - 1)
    return [part for part in found if part]


def are_seeds(values: Collection[str]) -> bool:
    """Whether these are numbers as people pick seeds, rather than sizes or rates."""
    if not all(value.isdecimal() and len(value) < 20 for value in values):
        return False
    numbers = sorted(set(map(int, values)))
    counted = numbers[-1] - numbers[0] == len(numbers) - 1 and (numbers[0] < 2 or len(numbers) > 2)
    return counted or bool(_COMMON_SEEDS.intersection(numbers))


def _level(values: Sequence[str], hint: str, trim: bool) -> Iterator[TextOrSlot]:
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


def _around_number(values: Sequence[str]) -> _Cut | None:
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


def _around_benchmark(values: Sequence[str]) -> _Cut | None:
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


def _trimmed(values: Sequence[str], hint: str, trim: bool) -> Iterator[TextOrSlot]:
    """One slot, between the words that all values start and end with and that name nothing."""

    def spare(part: str) -> bool:
        return is_generic(part) or bool(metric_named(part)) or (trim and not is_model(part))

    parts = [_GAP.split(value) for value in values]
    start = _shared(parts, spare)
    end = _shared([part[start:][::-1] for part in parts], spare)
    middles = tuple("".join(part[start : len(part) - end]) for part in parts)
    prefix, suffix = "".join(parts[0][:start]), "".join(parts[0][len(parts[0]) - end :])
    last = words(prefix)[-1:]
    if last and not key_of(last[0]) and not is_generic(prefix) and middles[0][:1].isdigit():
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
