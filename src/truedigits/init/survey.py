"""The result files under a folder, in families that one source can read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from truedigits import readers
from truedigits.errors import InputError
from truedigits.init.meanings import read_name
from truedigits.init.template import Piece, pieces
from truedigits.init.words import says_nothing, split_of
from truedigits.readers.natural import natural_key
from truedigits.vocabulary import words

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
class Family:
    format: str
    paths: tuple[str, ...]

    def patterns(self) -> tuple[list[Piece], list[str]]:
        """The pieces that all its patterns start with, and how each of them ends."""
        levels = [path.split("/") for path in self.paths]
        globs = {_glob(self.format, parts[-1]) for parts in levels}
        endings = sorted(glob for glob in globs if glob)
        if len({len(parts) for parts in levels}) > 1:
            shared = os.path.commonpath(self.paths)
            return [f"{shared}/"] * bool(shared), [f"**/{ending}" for ending in endings]
        if endings:
            return pieces([[*parts[:-1], ""] for parts in levels], "/", trim=False), endings
        suffix = _suffix(self.paths[0])
        stems = [[*parts[:-1], parts[-1].removesuffix(suffix)] for parts in levels]
        return pieces(stems, "/", trim=True), [suffix]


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
    meanings = {name: (reading := read_name(name)) and reading.meaning for name in names}
    # `adv_training` beside `standard` is a system, but beside `adv` it is a split.
    unsplit = {tuple(word for word in words(name) if not split_of(word)) for name in names}
    by_split = all(map(split_of, names)) or len(unsplit) < len(names)
    by_metric = all(meanings.values())
    crowded = len({path.rpartition("/")[0] for path in paths}) < len(paths)
    groups: dict[object, list[str]] = {}
    for path, name in stems.items():
        general = re.sub(r"\d+", "", name)
        key = (
            crowded and says_nothing(general) and general,
            by_split and split_of(name),
            by_metric and meanings[name],
        )
        groups.setdefault(key, []).append(path)
    return list(groups.values())
