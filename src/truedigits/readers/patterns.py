"""From a source's `files` to the files on disk. This runs at planning, so it stays light."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from itertools import islice, product
from pathlib import Path

from truedigits import readers
from truedigits.config.source import Request, Roles
from truedigits.errors import InputError, Problem, listing, refusal
from truedigits.model.keys import SYSTEM, TASK
from truedigits.readers.fields import fixed_keys, keeps, value_of
from truedigits.readers.natural import natural_key
from truedigits.readers.sheet import RawFile

_TOKEN = re.compile(r"\{(\w+)(?:,((?:[^{}]|\{[0-9,]+\})+))?\}|\*\*/?|\*")
_BACKSLASH = re.compile(r"(\{\w+,(?:[^{}]|\{[0-9,]+\})+\})|\\")
_SHELL_LIST = re.compile(r"\{([^\W\d][\w-]*),([\w, -]+)\}")
_MAX_SPLITS = 200
# Hidden files, Excel's lock files, and what archives and Python leave behind.
_CLUTTER = (".", "~$", "__MACOSX", "__pycache__")
_LATEST = re.compile(r"(latest|last|current)([-_.].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class _RegexPart:
    name: str | None
    """None for literal text. Stars are called `*1`, `*2`, …"""
    regex: str
    lazy: str


def is_pattern(text: str) -> bool:
    return bool(_TOKEN.search(text))


def is_star(name: str) -> bool:
    return name.startswith("*")


class Pattern:
    """No placeholder reaches across `level`, the mark between folders or levels of nesting."""

    def __init__(self, text: str, level: str = "/") -> None:
        self.text = text
        self._pieces = list(_pieces(text, level))
        self.names = tuple(dict.fromkeys(piece.name for piece in self._pieces if piece.name))
        try:
            self._greedy, self._lazy = self._compiled(lazy=False), self._compiled(lazy=True)
        except re.error as error:
            raise refusal(f"`{text}` has an invalid regular expression: {error.msg}.") from None

    def _compiled(self, *, lazy: bool) -> re.Pattern[str]:
        parts, seen = [], set()
        for piece in self._pieces:
            if piece.name is None:
                parts.append(piece.regex)
                continue
            group = f"g{self.names.index(piece.name)}"
            regex = piece.lazy if lazy else piece.regex
            parts.append(f"(?P={group})" if group in seen else f"(?P<{group}>{regex})")
            seen.add(group)
        return re.compile("".join(parts), re.DOTALL)

    def matches(self, text: str) -> bool:
        return bool(self._greedy.fullmatch(text))

    def resembles(self, text: str) -> bool:
        """Whether it matches in any case."""
        return bool(re.fullmatch(self._greedy.pattern, text, re.DOTALL | re.IGNORECASE))

    def fill(self, values: Mapping[str, str]) -> str:
        return _TOKEN.sub(lambda token: values.get(token[1], token[0]), self.text)

    def split(self, text: str, known: Mapping[str, Collection[str]]) -> dict[str, str] | None:
        """What each placeholder stands for. Of two ways, the one with more `known` values wins."""
        greedy, lazy = self._greedy.fullmatch(text), self._lazy.fullmatch(text)
        if not (greedy and lazy):
            return None
        if greedy.groups() == lazy.groups():
            return {name: greedy[f"g{i}"] for i, name in enumerate(self.names)}
        ways = list(islice(self._ways(text, 0, {}), _MAX_SPLITS))
        merits = [sum(value in known.get(key, ()) for key, value in way.items()) for way in ways]
        best = [way for way, merit in zip(ways, merits, strict=True) if merit == max(merits)]
        readings = list(dict.fromkeys(map(_reading, best)))
        if len(readings) > 1:
            raise refusal(
                f"`{self.text}` can split `{text.replace(chr(31), '.')}` in two ways: "
                f"{readings[0]}, or {readings[1]}.",
                "Declare the names under `systems`, `tasks` or `factors`, or narrow a placeholder "
                "with a regular expression, as in `{seed,[0-9]+}`.",
            )
        return best[0]

    def _ways(self, text: str, index: int, found: dict[str, str]) -> Iterator[dict[str, str]]:
        if index == len(self._pieces):
            yield from [] if text else [found]
            return
        piece = self._pieces[index]
        regex = re.escape(found[piece.name]) if piece.name in found else piece.regex
        fits = re.compile(regex, re.DOTALL).fullmatch
        for end in range(len(text) + 1):
            if fits(text, 0, end):
                more = found | {piece.name: text[:end]} if piece.name else found
                yield from self._ways(text[end:], index + 1, more)


def known_values(request: Request) -> dict[str, Collection[str]]:
    """The names that the config spells out, which settle how a pattern splits."""
    known: dict[str, Collection[str]] = dict(request.source.where)
    for factor in (SYSTEM, TASK, *request.study.factors):
        known[factor] = {*known.get(factor, ()), *request.study.declared(factor)}
    return known


def _reading(way: Mapping[str, str]) -> str:
    return " and ".join(f"{key} `{value}`" for key, value in way.items() if not is_star(key))


def _pieces(text: str, level: str) -> Iterator[_RegexPart]:
    def literal(part: str) -> _RegexPart:
        regex = re.escape(part) if level == "/" else re.escape(part).replace(r"\.", f"[.{level}]")
        return _RegexPart(None, regex, regex)

    start = stars = 0
    for token in _TOKEN.finditer(text):
        yield literal(text[start : token.start()])
        start = token.end()
        if token[1]:
            regex = f"(?:{token[2]})" if token[2] else f"[^{level}]+"
            yield _RegexPart(token[1], regex, regex if token[2] else f"{regex}?")
        else:
            stars += 1
            regex = {"*": f"[^{level}]*", "**": ".*", "**/": "(?:[^/]+/)*"}[token[0]]
            yield _RegexPart(f"*{stars}", regex, f"{regex}?")
    yield literal(text[start:])


_segment = cache(Pattern)


def _walk(pattern: str, root: Path, ignore: Sequence[str]) -> Iterator[str]:
    """Files that may match, relative to `root`."""
    return (path for path, is_folder in _reach(pattern, root, ignore) if not is_folder)


def _nearest(pattern: str, root: Path, ignore: Sequence[str]) -> str:
    """A remedy for a pattern that matches nothing: what lies where it stops matching."""
    parts = pattern.split("/")
    for below in ("*", "*/*", "*/*/*"):
        if inside := next(_walk(f"{pattern}/{below}", root, ignore), None):
            example = f"{pattern}/{below}{posixpath.splitext(inside)[1]}"
            return f"It names folders. Add the files in them, as in `{example}`."
    if any(f"{pattern}/".startswith(f"{posixpath.normpath(folder)}/") for folder in ignore):
        return "That folder holds generated output, which is never read. Keep raw files elsewhere."
    for depth in range(len(parts) - 1, -1, -1):
        prefix = "/".join([*parts[:depth], "*"])
        if near := sorted(path for path, _ in islice(_reach(prefix, root, ignore), 2000)):
            wanted = "/".join(parts[: depth + 1])
            best = get_close_matches(wanted, near, n=4, cutoff=0)
            return f"Nearest to `{wanted}`: {listing(best)}. Paths start at the project's root."
    return "Paths start at the project's root, which is empty."


def _reach(pattern: str, root: Path, ignore: Sequence[str]) -> Iterator[tuple[str, bool]]:
    ignored = {os.path.relpath(root / folder, root) for folder in ignore}

    def step(
        folder: str, parts: Sequence[str], above: frozenset[str]
    ) -> Iterator[tuple[str, bool]]:
        part, rest = parts[0], parts[1:]
        deep = "**" in part
        if part == "**" and rest:
            yield from step(folder, rest, above)
        for name, is_folder, is_link in _entries(f"{root}/{folder}", part, deep):
            path = folder + name
            if path in ignored:
                continue
            if not rest or (deep and part != "**"):
                yield path, is_folder
            if is_folder and (deep or rest):
                # A link that leads back up would make `**` endless.
                target = os.path.realpath(root / path) if deep and is_link else None
                if target is None:
                    yield from step(f"{path}/", parts if deep else rest, above)
                elif target not in above and not (root / folder).resolve().is_relative_to(target):
                    yield from step(f"{path}/", parts, above | {target})

    return step("", pattern.split("/"), frozenset())


def _entries(folder: str, part: str, deep: bool) -> list[tuple[str, bool, bool]]:
    """Each fitting name in a folder, whether it is a folder, and whether it is a link.

    The folder is text that ends in a slash, since making a Path takes as long as listing it.
    """
    try:
        if not is_pattern(part):
            is_folder = os.path.isdir(path := folder + part)  # noqa: PTH112
            return [(part, is_folder, False)] if is_folder or os.path.lexists(path) else []
        with os.scandir(folder) as entries:
            return [
                (entry.name, entry.is_dir(), entry.is_symlink())
                for entry in entries
                if (part.startswith(".") or not entry.name.startswith(_CLUTTER))
                and (deep or _segment(part).matches(entry.name))
            ]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        message = f"cannot look into the folder `{Path(folder).name}`: {error.strerror}."
        raise refusal(message, "Make it readable, or narrow `files`.") from None


def is_shortcut(folder: Path, name: str, beside: Collection[str]) -> bool:
    """Whether it is a link to the newest of the runs `beside` it, which would then count twice."""
    if not _LATEST.fullmatch(name):
        return False
    # Copying a folder may turn W&B's link into a folder, or leave it pointing nowhere.
    if name == "latest-run" and any(own.startswith(("run-", "offline-run-")) for own in beside):
        return True
    target = Path(os.path.realpath(folder / name))
    return target.name != name and target.name in beside and target.parent == folder.resolve()


def _without_shortcuts(files: Sequence[RawFile], request: Request, root: Path) -> list[RawFile]:
    """A link stays where it is the only way to its run, or gives that a cell of its own."""
    by_path = {file.path: file for file in files}

    @cache
    def beside(folder: str) -> set[str]:
        inside = (path.removeprefix(folder) for path in by_path if path.startswith(folder))
        return {path.partition("/")[0] for path in inside}

    def cell(file: RawFile) -> list[str | None]:
        return [value_of(factor, request, file, {}) for factor in request.roles.factors]

    def counts_twice(file: RawFile) -> bool:
        folder = ""
        for name in file.path.split("/"):
            if _LATEST.fullmatch(name) and is_shortcut(root / folder, name, beside(folder)):
                target = Path(os.path.realpath(root / folder / name)).name
                twin = by_path.get(folder + target + file.path.removeprefix(folder + name))
                if name == "latest-run" or (twin and cell(twin) == cell(file)):
                    return True
            folder += f"{name}/"
        return False

    return [file for file in files if not counts_twice(file)]


def find_files(request: Request, root: Path) -> tuple[RawFile, ...]:
    """The files of a source, sorted, without those that `where` rules out by their path."""
    if not request.source.files:
        raise refusal(f"`files` of source `{request.name}` is empty.", "Give a path or a pattern.")
    files: dict[str, RawFile] = {}
    problems: list[Problem] = []
    for text in request.source.files:
        pattern = Pattern(_relative(text, request, root))
        try:
            found = _spelled_out(pattern, request) or list(_matched(pattern, request, root))
        except InputError as error:
            problems += error.problems
            continue
        for file in found:
            if files.setdefault(file.path, file).keys != file.keys:
                message = f"two patterns of source `{request.name}` give this file different keys."
                problems.append(Problem(message, "Narrow one of them.", file.path))
    if problems:
        raise InputError(*problems)
    kept = [files[path] for path in sorted(files) if keeps(request, files[path])]
    if not kept:
        raise _nothing_kept(request, list(files.values()))
    if not request.source.expand:
        kept = _without_shortcuts(kept, request, root)
    if request.source.references:
        kept = list(_with_references(kept, request, root))
    kept = [_with_settings(_with_format(file, request, root), request) for file in kept]
    # A pattern such as `*.json` may match the settings too.
    settings = {path for file in kept for path in file.settings}
    return tuple([file for file in kept if file.path not in settings] or kept)


def shardable(request: Request, files: Sequence[RawFile], root: Path) -> bool:
    """Whether any subset of these files can be read without the others."""
    source = request.source
    if source.expand and not (source.format or source.reader or source.extract):
        # The files may not exist yet, so only their names can rule out such a format.
        return all(file.path.endswith((".csv", ".tsv", ".parquet")) for file in files)
    formats = {file.format or readers.planned_format(source, file.path, root) for file in files}
    return not any(getattr(readers.tool(name), "TOGETHER", False) for name in formats)


def near_misses(requests: Iterable[Request], root: Path) -> list[str]:
    """Files that no source reads, though one would if their case or a `.gz` did not count."""
    matched, nearly = set[str](), set[str]()
    # Tables that read one source in different ways have the same patterns.
    patterns = {
        (_relative(text, request, root), request.ignore): None
        for request in requests
        for text in (() if request.source.expand else request.source.files)
    }
    for text, ignore in patterns:
        pattern = Pattern(text)
        *folders, _ = text.split("/")
        wide = ["**" if "**" in part else "*" if is_pattern(part) else part for part in folders]
        for path in _walk("/".join([*wide, "*"]), root, ignore):
            if pattern.matches(path):
                matched.add(path)
            elif pattern.names and pattern.resembles(path.removesuffix(".gz")):
                nearly.add(path)
    return sorted(path for path in nearly if matched.isdisjoint((path, path.removesuffix(".gz"))))


def _relative(text: str, request: Request, root: Path) -> str:
    # A backslash parts folders as on Windows, except in a placeholder's regular expression.
    text = _BACKSLASH.sub(lambda found: found[1] or "/", text)
    if (listed := _SHELL_LIST.search(text)) and listed[1] not in (
        *Roles().keys,
        *request.roles.keys,
    ):
        names = re.split(", *", listed[0][1:-1])
        remedy = f"Name what the choice stands for, as in `{{task,{'|'.join(names)}}}`."
        raise refusal(f"`{listed[0]}` in `{text}` is not read as a list, as a shell would.", remedy)
    if text.startswith("~/"):
        text = f"{Path.home()}{text[1:]}"
    if text.startswith("/"):
        text = os.path.relpath(text, root.resolve())
    return posixpath.normpath(text)


def _spelled_out(pattern: Pattern, request: Request) -> list[RawFile]:
    expand = request.source.expand
    if not expand:
        return []
    if unknown := [name for name in pattern.names if not expand.get(name)]:
        what = "`*`" if is_star(unknown[0]) else f"`{{{unknown[0]}}}`"
        raise refusal(
            f"`expand` of source `{request.name}` has no values for {what} in `{pattern.text}`.",
            "With `expand`, list the values of every placeholder, and use no `*`.",
        )
    choices = product(*(expand[name] for name in pattern.names))
    every = (dict(zip(pattern.names, values, strict=True)) for values in choices)
    return [RawFile(pattern.fill(keys), keys) for keys in every]


def _matched(pattern: Pattern, request: Request, root: Path) -> Iterator[RawFile]:
    paths = sorted({*_walk(pattern.text, root, request.ignore)})
    paths = [path for path in paths if pattern.matches(path)]
    if not paths:
        verb = "no file matches" if is_pattern(pattern.text) else "there is no file"
        raise refusal(
            f"{verb} `{pattern.text}` (`files` of source `{request.name}`).",
            _nearest(pattern.text, root, request.ignore),
        )
    known = known_values(request)
    named = not all(map(is_star, pattern.names))
    for path in paths:
        keys = (named and pattern.split(path, known)) or {}
        yield RawFile(path, {key: value for key, value in keys.items() if not is_star(key)})


def _nothing_kept(request: Request, files: Sequence[RawFile]) -> InputError:
    fixed = [fixed_keys(request, file) for file in files]
    found = {
        name: sorted({keys[name] for keys in fixed if name in keys}, key=natural_key)
        for name in request.source.where
    }
    return refusal(
        f"`where` of {request.owner_of(*found)} keeps none of its files.",
        " ".join(f"`{name}` has {listing(values)}." for name, values in found.items() if values),
    )


def _with_references(files: Sequence[RawFile], request: Request, root: Path) -> tuple[RawFile, ...]:
    """A reference that `files` matches too, since it lies among the predictions, is no system."""
    patterns = [Pattern(_relative(text, request, root)) for text in request.source.references]

    found = [
        replace(f, companions=tuple(_filled(each, f, "references", request) for each in patterns))
        for f in files
    ]
    references = {path for file in found for path in file.companions}
    if predictions := tuple(file for file in found if file.path not in references):
        return predictions
    raise refusal(
        f"`files` of source `{request.name}` matches only its `references`.",
        "Name the systems' outputs in `files`.",
    )


def _with_settings(file: RawFile, request: Request) -> RawFile:
    if not request.source.settings:
        return file
    patterns = (_segment(text.replace("\\", "/")) for text in request.source.settings)
    names = (_filled(pattern, file, "settings", request) for pattern in patterns)
    folder = posixpath.dirname(file.path)
    paths = tuple(posixpath.normpath(posixpath.join(folder, name)) for name in names)
    return replace(file, companions=tuple(dict.fromkeys(file.companions + paths)), settings=paths)


def _filled(pattern: Pattern, file: RawFile, option: str, request: Request) -> str:
    keys = file.keys | request.source.constants
    if unknown := [name for name in pattern.names if name not in keys]:
        what = "`*`" if is_star(unknown[0]) else f"`{{{unknown[0]}}}`"
        raise refusal(
            f"{what} in `{option}` of source `{request.name}` has no value for {file.path}.",
            "Name each file in full, and use only placeholders that `files` has too.",
        )
    return pattern.fill(keys)


def _with_format(file: RawFile, request: Request, root: Path) -> RawFile:
    """With its format, and the other files that the format's reader opens."""
    name = readers.planned_format(request.source, file.path, root)
    companions = getattr(readers.tool(name), "companions", None)
    if companions and (root / file.path).exists():
        file = replace(file, companions=tuple(sorted(companions(file.path, root))))
    # A job's spec must not change when a rule has made the file.
    return file if request.source.expand else replace(file, format=name)
