"""Finding a file's field by the name that a config gives it, and testing it against `where`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

from truedigits.config.source import SAMPLE, STEP, Request, Roles
from truedigits.model.levels import as_decimal, same_level, visibly
from truedigits.model.variance import CLUSTERS, ITEMS
from truedigits.readers.sheet import ABSENT, RawFile

NEST = "\x1f"
"""Joins the levels of a nested field, so that they stay apart from the dots in a name."""

WITHIN_A_RUN = (ITEMS.key, CLUSTERS.key, SAMPLE, STEP)
"""An entry of a run's settings with such a name says how the run was made, and names no row."""

IN_PERCENT = re.compile(r"\s*(\(%\)|\[%\]|%)$")
"""How the name of a field in percent ends."""

_GAPS = re.compile(r"[\s_-]+")


def dotted(field: str) -> str:
    """A field as a config names it."""
    return field.replace(NEST, ".")


@lru_cache(maxsize=2**12)
def folded(name: str) -> str:
    """A name without what people vary: case, spaces for underscores, and a closing `(%)`."""
    plain = IN_PERCENT.sub("", normalize("NFKC", dotted(name)).strip())
    return _GAPS.sub("_", plain.casefold())


class FieldIndex:
    """A file's fields, for looking up many names."""

    def __init__(self, fields: Collection[str]) -> None:
        self._fields = fields
        self._loosely: dict[str, list[str]] = {}
        for field in fields:
            self._loosely.setdefault(folded(field), []).append(field)

    def candidates(self, name: str) -> list[str]:
        """What `name` may mean: itself, else by following its dots, else in any case."""
        if name in self._fields:
            return [name]
        loose = self._loosely.get(folded(name), [])
        return [field for field in loose if dotted(field) == name] or loose


def candidates(name: str, fields: Collection[str]) -> list[str]:
    return [name] if name in fields else FieldIndex(fields).candidates(name)


def sought(request: Request) -> frozenset[str]:
    """The folded names of the fields that reading will look for."""
    source = request.source
    keys = (*request.roles.keys, *source.own_keys, *request.suspects)
    names = (*keys, *request.fields(), *source.columns.values(), *source.where, *source.exclude)
    return frozenset(folded(name) for name in names if name)


def setting_factors(roles: Roles) -> list[str]:
    """Those that a contest holds fixed."""
    return [name for name in roles.factors if name not in (*roles.compared, *roles.tuned)]


def as_text(cell: object) -> str | None:
    """A cell as an id. It stays as typed, but for surrounding space; None if it is blank."""
    if type(cell) is str and cell.isascii():
        return cell.strip() or None
    if cell is None or cell is ABSENT or cell != cell:
        return None
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell).strip()
    if not text.isascii():
        text = normalize("NFC", text.encode(errors="replace").decode().strip("\u200b "))
    return text or None


def is_one_of(cell: object, values: Sequence[str]) -> bool:
    """Whether `where` keeps this cell. Numbers compare as numbers, and true is 1."""
    text = as_text(cell) or ""
    if as_decimal(text) is not None:
        return text in values or any(same_level(text, value) for value in values)
    return text in values or (not text.isascii() and visibly(text) in values)


def recoded(text: str | None, name: str, request: Request) -> str | None:
    """Our value for theirs, which stays as it is unless `recode` lists it."""
    listed = request.source.recode.get(name, {})
    return listed[found] if (found := listed_as(text, listed)) is not None else text


def listed_as(text: str | None, listed: Collection[str]) -> str | None:
    """The entry that is this text, else the same number, else the same but for case."""
    if (text or "") in listed:
        return text or ""
    alike = [each for each in listed if is_one_of(text, [each])]
    alike = alike or [each for each in listed if each.casefold() == (text or "").casefold()]
    return alike[0] if len(alike) == 1 else None


def fixed_keys(request: Request, file: RawFile) -> dict[str, str]:
    """What `constants` and the path say about every row of a file."""
    # macOS spells the accents in a path differently from an editor.
    in_path = {key: normalize("NFC", value) for key, value in file.keys.items()}
    return in_path | request.source.constants


def value_of(
    name: str,
    request: Request,
    file: RawFile,
    record: Mapping[str, object],
    defaults: Mapping[str, str] | None = None,
) -> str | None:
    """A key or field of one record: from `constants`, the path, a field or the format's default."""
    if name in (fixed := fixed_keys(request, file)):
        return recoded(fixed[name], name, request)
    found = candidates(request.source.columns.get(name, name), record)
    text = as_text(record.get(found[0] if found else (defaults or {}).get(name, "")))
    return text and recoded(text, name, request)


def keeps(
    request: Request,
    file: RawFile,
    record: Mapping[str, object] | None = None,
    defaults: Mapping[str, str] | None = None,
) -> bool:
    """False if `where` rules out this file or record, going by what is known of it so far."""
    return all(
        (value := value_of(name, request, file, record or {}, defaults)) is None
        or is_one_of(value, values)
        for name, values in request.source.where.items()
    )
