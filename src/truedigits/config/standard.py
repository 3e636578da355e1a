"""A lab's standard, and how one extends another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import Field

from truedigits.config.base import Count, Names, Section
from truedigits.config.document import Document, KeyPath, as_path, dotted, read_document
from truedigits.config.parse import parse
from truedigits.config.study import Declarations, Rules
from truedigits.config.versions import PRESETS, version_of
from truedigits.errors import InputError, Problem, listing, suggestion

SHIPPED = Path(__file__).parent / "standards"

_NOT_INHERITED = ("version", "extend", "locked", "templates")


class Requirements(Section):
    """Rules that every table must meet. A breach stops the build with exit code 1, unless the
    paper's config waives the rule."""

    min_seeds: Count | None = None
    """The fewest runs that a system may have, unless it is `deterministic`."""
    sesoi: bool = False
    """Every metric in which systems are compared must have a `sesoi`."""
    intervals: bool = False
    """Every value must be printed with its interval, which rules out styles such as `sd` and
    `bare`."""
    min_power: float | None = Field(default=None, gt=0, lt=1)
    """The least power that a comparison may have at the `sesoi`. One without a `sesoi` or an
    interval is a breach too, and kinds without a power check are held only to that."""
    supported_digits: bool = False
    """Makes the warning `unsupported-digits` a breach. `decimals` may then not exceed the digit
    rule, unless an uncertainty is printed beside the value."""


class Standard(Rules, Declarations):
    """A lab's conventions. They stand in a file of their own, or under `standard` in a paper's
    config."""

    version: str | None = None
    """The version of the format, which a standard's own file must state. It chooses no defaults:
    only the config's `version` does."""
    name: str | None = None
    """A name for the standard, for those who read the file."""
    extend: str | None = None
    """Another standard to start from, named as under the config's `standard`. A path starts from
    this file's folder."""
    templates: str | None = None
    """A folder of templates, which is searched after the paper's own."""
    require: Requirements = Requirements.model_construct()
    """Rules that every table must meet. A paper can loosen an inherited rule only with `waive`."""
    locked: Names = ()
    """Keys that a paper, or a standard that extends this one, may not change, such as `level` or
    `metrics.acc.sesoi`. A lock covers everything under its key, though a paper may still add
    metrics and tasks of its own. A locked option such as `bold` binds the tables and metrics
    too."""


@dataclass(frozen=True)
class Override:
    """A locked setting that was changed all the same."""

    key: str
    lock: str
    """The entry of `locked` that covers it."""
    problem: Problem


@dataclass(frozen=True)
class Resolved:
    """A chain of standards, flattened."""

    settings: dict[str, Any]
    locked: tuple[str, ...] = ()
    templates: tuple[Path, ...] = ()
    files: tuple[tuple[str, Path], ...] = ()
    overrides: tuple[Override, ...] = ()

    @property
    def standard(self) -> Standard:
        return Standard.model_validate(self.settings)

    def overlaid(self, layer: Mapping[str, Any], document: Document, at: KeyPath) -> Resolved:
        """With `layer` on top. Whatever it changes against a lock is recorded."""
        before = dict(_leaves(self.standard.model_dump(mode="json")))
        broken = [
            override
            for path, value in _leaves(layer)
            if (path not in before or before[path] != value)
            and (path[0] not in ("metrics", "tasks") or path[1] in self.settings.get(path[0], {}))
            for override in self.breaks(dotted(path), document, (*at, *path))
        ]
        settings = _merged(self.settings, layer)
        parse(Standard, settings, document, at)  # Keys that are valid apart may clash together.
        return replace(self, settings=settings, overrides=(*self.overrides, *broken))

    def breaks(self, key: str, document: Document, at: KeyPath) -> tuple[Override, ...]:
        """What changing `key` would break: one override, or none."""
        lock = next(
            (name for name in self.locked if _is_within(key, name) or _is_within(name, key)), None
        )
        if lock is None:
            return ()
        message = f"`{dotted(at)}` changes `{key}`, which the standard locks."
        remedy = f"Remove it, or give your reason in the paper's config: `waive: {{{key}: why}}`."
        return (Override(key, lock, document.problem(at, message, remedy)),)


def resolve(config: Document, root: Path) -> Resolved:
    """The standard that a paper's config names or spells out."""
    stated = config.data.get("standard") or "default"
    chain = _Chain(root, Resolved(PRESETS[version_of(config)]))
    read = _named if isinstance(stated, str) else _layer
    return read(stated, config, ("standard",), root, chain)


@dataclass(frozen=True)
class _Chain:
    root: Path
    preset: Resolved
    """What the last standard in the chain extends. Only the config's version chooses it."""
    seen: tuple[Path, ...] = ()


def _named(
    reference: str, document: Document, at: KeyPath, folder: Path, chain: _Chain
) -> Resolved:
    path, name = _locate(reference, folder, chain.root)
    if not path.is_file():
        shipped = listing(sorted(each.stem for each in SHIPPED.glob("*.yaml")))
        start = "the project's root" if folder == chain.root else "this file's folder"
        remedy = (
            f"Name a file by its path from {start}, `package:file.yaml` of an installed package, "
            f"or one of {shipped}."
        )
        raise InputError(document.problem(at, f"there is no standard `{reference}`.", remedy))
    if path in chain.seen:
        message = f"`{reference}` extends itself, directly or through others."
        raise InputError(document.problem(at, message, "Remove one `extend`."))
    own = read_document(path, name)
    version_of(own)
    resolved = _layer(own.data, own, (), path.parent, replace(chain, seen=(*chain.seen, path)))
    return replace(resolved, files=(*resolved.files, (name, path)))


def _layer(data: object, document: Document, at: KeyPath, folder: Path, chain: _Chain) -> Resolved:
    own = parse(Standard, data, document, at)
    base = chain.preset
    if own.extend:
        base = _named(own.extend, document, (*at, "extend"), folder, chain)
    if at:
        # A paper loosens a requirement only by a waiver, which the report shows.
        required = (
            f"require.{rule}" for rule, on in base.settings.get("require", {}).items() if on
        )
        base = replace(base, locked=(*base.locked, *required))
    settings = {key: value for key, value in own.stated().items() if key not in _NOT_INHERITED}
    resolved = base.overlaid(settings, document, at)
    if own.templates:
        resolved = with_templates(resolved, folder / own.templates, document, (*at, "templates"))
    _check_locks(own.locked, resolved, document, (*at, "locked"))
    return replace(resolved, locked=(*resolved.locked, *own.locked))


def with_templates(resolved: Resolved, folder: Path, document: Document, at: KeyPath) -> Resolved:
    """With one more folder of templates, searched before the others."""
    if not folder.is_dir():
        message = f"`{dotted(at)}` names `{folder.name}`, which is not a folder."
        raise InputError(document.problem(at, message, "Correct the path, or remove the key."))
    overrides = (*resolved.overrides, *resolved.breaks("templates", document, at))
    return replace(resolved, templates=(folder, *resolved.templates), overrides=overrides)


def _check_locks(locks: Names, resolved: Resolved, document: Document, at: KeyPath) -> None:
    paths = [path for path, _ in _leaves(resolved.standard.model_dump(mode="json"))]
    known = {dotted(path[:size]) for path in paths for size in range(1, len(path) + 1)}
    known = (known | {"metrics", "tasks"}) - {"version", "extend", "locked", "name"}
    if unknown := [name for name in locks if name not in known]:
        message = f"`locked` names `{unknown[0]}`, which is no setting of this standard."
        raise InputError(document.problem(at, message, suggestion(unknown[0], sorted(known))))


def _locate(reference: str, folder: Path, root: Path) -> tuple[Path, str]:
    """The file, and a name for it that holds no absolute path."""
    if reference.isidentifier() and (SHIPPED / f"{reference}.yaml").is_file():
        return SHIPPED / f"{reference}.yaml", f"truedigits:{reference}"
    package, colon, inner = reference.partition(":")
    top, *below = package.split(".")
    found = find_spec(top) if colon and top.isidentifier() else None
    if found and found.submodule_search_locations:
        return Path(next(iter(found.submodule_search_locations)), *below, inner), reference
    path = (folder / as_path(reference)).resolve()
    inside = path.is_relative_to(root.resolve())
    return path, path.relative_to(root.resolve()).as_posix() if inside else f".../{path.name}"


def _is_within(key: str, outer: str) -> bool:
    return f"{key}.".startswith(f"{outer}.")


def _leaves(data: Mapping[str, Any], at: tuple[str, ...] = ()) -> Iterator[tuple[Any, Any]]:
    for key, value in data.items():
        if isinstance(value, dict) and (*at, key) != ("bands",):
            yield from _leaves(value, (*at, key))
        else:
            yield (*at, key), value


def _merged(base: Mapping[str, Any], layer: Mapping[str, Any], top: bool = True) -> dict[str, Any]:
    """Mappings merge key by key, in the upper layer's order. `bands` are replaced whole."""
    merged = dict(layer)
    for key, value in base.items():
        if key not in layer:
            merged[key] = value
        elif (
            isinstance(value, dict)
            and isinstance(layer[key], dict)
            and not (top and key == "bands")
        ):
            merged[key] = _merged(value, layer[key], top=False)
    return merged
