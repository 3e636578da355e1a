"""The files under a folder, in families that one source each can read."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from truedigits import readers
from truedigits.errors import InputError
from truedigits.init.logs import topics
from truedigits.init.metric_names import metric_named
from truedigits.init.names import is_generic, is_left_over, is_settings_file
from truedigits.init.slots import Piece, Slot, marked, pieces_of
from truedigits.readers.natural import natural_key
from truedigits.readers.opening import Opener
from truedigits.readers.patterns import is_shortcut
from truedigits.vocabulary import is_summary, key_of, words

TEXT = "text"
"""The format of a family of logs, which may also turn out to be tables."""

_DATA = re.compile(
    r"\.(csv|tsv|json|jsonl|ndjson|parquet|xlsx|ya?ml|np[yz]|jsonl?\.[a-z]{5,})(\.gz)?$", re.I
)
_TEXT = re.compile(r"(\.(txt|out|res|log|dat|md)|^(log|stdout)[^.]*)(\.gz)?$", re.I)
_PERHAPS_A_TOOLS = re.compile(r"tfevents|\.(eval|trec|db|sqlite3?)$|^[^.]+$")
_NO_RESULTS = re.compile(
    r"(^|[_-])(tokenizer|vocab|package|tokens_map|index|requirements|license|readme)(\.|$)", re.I
)
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}
_RUN_NUMBER = re.compile(
    r"(?<![a-z])(seed|fold|checkpoint|run|trial)[-_= ]?\d(?!\d{5})|(\(\d\)| copy)$", re.I
)
_JSON_KEY = re.compile(r'"([^"\\\n]{1,60})"\s*:')
_FIRST_KEYS = 60
_START = "\n"
"""Marks how a file starts: with which column of labels, or with a list."""
_YAML_KEY = re.compile(r"^[ -]*([\w .@/]{1,60}):", re.M)

# Names that a tool makes up say nothing, so a wildcard stands for them.
_MADE_UP = {
    "lm-eval": {"results_*.json": r"results_20.*\.json", "samples_*.jsonl": r"samples_.*_20.*l"},
    "inspect": {"*.eval": r".*\.eval", "*_*.json": r"20.*_.*\.json"},
    "tensorboard": {"*tfevents*": r".*tfevents.*"},
}
_SELF_NAMING = ("lm-eval", "inspect")


@dataclass(frozen=True)
class Family:
    """Files that one source can read."""

    format: str
    paths: tuple[str, ...]

    @cached_property
    def endings(self) -> list[str]:
        """Wildcards for the names of its files, where a tool has made those up."""
        found = {_glob(self.format, path.rpartition("/")[2]) for path in self.paths}
        return sorted(glob for glob in found if glob)

    @cached_property
    def pattern(self) -> tuple[str, dict[str, Slot]]:
        """Its paths up to `endings`, with a mark for each slot."""
        levels = [path.split("/") for path in self.paths]
        if len({len(parts) for parts in levels}) > 1:
            shared = os.path.commonpath(self.paths)
            return f"{shared}/" * bool(shared) + "\0", {}
        pieces: list[Piece] = []
        hint = ""
        for names in zip(*(parts[:-1] for parts in levels), strict=True):
            pieces += [*pieces_of(names, hint), "/"]
            hint = names[0] if len(set(names)) == 1 else ""
        if not self.endings:
            pieces += [*pieces_of([*map(stem, self.paths)], hint, trim=True), suffix(self.paths[0])]
        return marked(pieces, "p")


def survey(folder: Path, root: Path, skip: Sequence[Path]) -> list[Family]:
    """Group the files: those of a family have paths of one shape, and fields that overlap."""
    groups: dict[tuple[object, ...], list[str]] = {}
    for path in sorted(_files(folder, root, skip), key=natural_key):
        *folders, name = path.split("/")
        if (kind := _format(path, name, root)) is None:
            continue
        if _glob(kind, name):
            shape: tuple[object, ...] = (True, kind in _SELF_NAMING or len(folders))
        else:
            parts = tuple(map(_part_shape, (*folders, stem(name))))
            shape = (False, suffix(name), parts, any(map(is_left_over, folders)))
        groups.setdefault((kind, *shape), []).append(path)
    return [
        Family(str(kind), tuple(part))
        for (kind, made_up, *_), paths in groups.items()
        for named in ([paths] if made_up else _by_name(paths))
        for part in ([named] if kind in readers.TOOLS else _by_fields(named, str(kind), root))
    ]


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.removesuffix(suffix(name))


def suffix(path: str) -> str:
    found = _DATA.search(path) or re.search(r"\.[A-Za-z]+(\.gz)?$", path)
    return found[0] if found else ""


def _files(folder: Path, root: Path, skip: Sequence[Path]) -> Iterator[str]:
    """The visible files, relative to `root`. A folder that links reach twice is entered once."""
    start = Path(os.path.relpath(folder, root)).as_posix()
    seen = {os.path.realpath(path) for path in skip} - {os.path.realpath(folder)}

    def below(real: str, prefix: str) -> Iterator[str]:
        try:
            entries = {e.name: e for e in os.scandir(real) if not _is_broken_link(e)}
        except OSError:
            return
        if real in seen or "pyvenv.cfg" in entries:
            return
        seen.add(real)
        visible = sorted(name for name in entries if not name.startswith((".", "~$")))
        yield from (prefix + name for name in visible if entries[name].is_file())
        folders = [n for n in visible if n not in _SKIPPED_FOLDERS and entries[n].is_dir()]
        here = Path(real)
        for entry in (entries[name] for name in folders if not is_shortcut(here, name, folders)):
            inner = os.path.realpath(entry) if entry.is_symlink() else entry.path
            yield from below(inner, f"{prefix}{entry.name}/")

    if folder.is_file():
        yield start
    yield from below(os.path.realpath(folder), "" if start == "." else f"{start}/")


def _is_broken_link(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and not os.access(entry, os.F_OK)


def _part_shape(name: str) -> tuple[object, ...]:
    """Which run numbers a folder's or file's name has, and whether it names a summary."""
    return *_RUN_NUMBER.findall(name), is_summary(name)


def _format(path: str, name: str, root: Path) -> str | None:
    """The file's format, or None if it cannot hold results."""
    data, text = _DATA.search(name), _TEXT.search(name)
    if not (data or text or _PERHAPS_A_TOOLS.search(name)):
        return None
    if _NO_RESULTS.search(name) or is_settings_file(name):
        return None
    try:
        found = readers.detect(path, root)
    except InputError:
        found = "csv"  # Reading it will name the fault.
    return found if data or found in readers.TOOLS else TEXT if text else None


def _glob(kind: str, name: str) -> str | None:
    made_up = _MADE_UP.get(kind, {})
    return next((glob for glob, shape in made_up.items() if re.fullmatch(shape, name)), None)


def _by_name(paths: Sequence[str]) -> list[list[str]]:
    """Set apart `eval_results` from `history`, `x_train` from `x_test` and `x_acc` from `x_f1`.

    Alone, such words may be part of a system's name, as in `adv_training`.
    """

    def parted(path: str) -> tuple[tuple[str, ...], tuple[object, ...]]:
        every = words(stem(path))
        own = [w for w in every if (is_generic(w) and not key_of(w)) or _is_metric(w)]
        return tuple(own), (path.rpartition("/")[0], *(w for w in every if w not in own))

    parts = {path: parted(path) for path in paths}
    runs = Counter(rest for _, rest in set(parts.values()))
    telling = {own for own, rest in parts.values() if runs[rest] > 1}
    crowded = len({path.rpartition("/")[0] for path in paths}) < len(paths)
    groups: dict[object, list[str]] = {}
    for path, (own, rest) in parts.items():
        apart = own in telling or (crowded and len(rest) == 1)
        groups.setdefault(apart and own, []).append(path)
    return list(groups.values())


def _is_metric(word: str) -> bool:
    return metric_named(word) is not None


def _by_fields(paths: Sequence[str], kind: str, root: Path) -> list[list[str]]:
    """Group the files whose fields overlap."""
    groups: list[tuple[set[str], list[str]]] = []
    unknown = []
    for path in paths:
        if not (own := _field_names(path, kind, root)):
            unknown.append(path)
            continue
        alike = (group for group in groups if _overlap(group[0], own, kind))
        if (group := next(alike, None)) is None:
            groups.append(group := (own, []))
        group[1].append(path)
    # A broken file stays with its likes, where it will be missed.
    largest = max((members for _, members in groups), key=len, default=None)
    if largest is None:
        return [unknown]
    largest[:] = sorted([*largest, *unknown], key=natural_key)
    return [members for _, members in groups]


def _overlap(one: set[str], other: set[str], kind: str) -> bool:
    """Whether two files share enough fields. Nested keys may be tasks, so fewer need agree."""
    size = max if kind in ("csv", "tsv") else min
    start_alike = not any(name.startswith(_START) for name in one ^ other)
    return start_alike and 2 * len(one & other) >= size(len(one), len(other))


def _field_names(path: str, kind: str, root: Path) -> set[str]:
    """A rough set of a file's field names, taken from its start."""
    if kind not in ("csv", "tsv", "json", "jsonl", "yaml", TEXT):
        return set()
    try:
        text = Opener(root).head(path).text
    except InputError:
        return set()
    if kind == TEXT:
        return topics(text) or {_START}
    if kind in ("csv", "tsv"):
        lines = (re.split("[,;\t|]", line) for line in text.split("\n", 5)[:5] if line[:1] != "#")
        names = max(lines, key=len, default=[])
        names += [_START + first.strip('"') for first in names[:1] if not metric_named(first)]
    else:
        first = text.partition("}\n{")[0]
        names = (_YAML_KEY if kind == "yaml" else _JSON_KEY).findall(first)[:_FIRST_KEYS]
        names += [f"{_START}list"] * (bool(names) and text.lstrip().startswith("["))
    return {re.sub(r"[\d.]+", "0", name.strip('" \r').casefold()) for name in set(names)} - {""}
