"""Which of a file's fields holds each key and metric, and how wide data turns long."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from truedigits.config.source import Request, Select
from truedigits.errors import listing, refusal, suggestion
from truedigits.readers.fields import NEST, FieldIndex, dotted
from truedigits.readers.keys import KEYS, SIZE, STEP
from truedigits.readers.nested import VALUE
from truedigits.readers.patterns import Pattern, is_pattern
from truedigits.readers.sheet import Sheet
from truedigits.scores.binding.melting import Melt, melt

_INDEX = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True, kw_only=True)
class Plan(Melt):
    plain: dict[str, str]
    """Our name: their field, for what no placeholder spreads out."""
    unused: tuple[str, ...]


def best_by(request: Request) -> str | None:
    select = request.source.select
    return select.best if isinstance(select, Select) else None


def key_names(request: Request) -> list[str]:
    """The keys to look for. A metric's name outranks a key's."""
    metrics = {need.name for need in request.column_uses if need.role == "metric"}
    return [key for key in (*KEYS, STEP, SIZE) if key not in metrics]


def plan(sheet: Sheet, request: Request, fixed: Collection[str]) -> Plan:
    """Bind every name that is not `fixed` by a constant or the path."""
    source, fields, keys = request.source, sheet.columns, key_names(request)
    candidates = FieldIndex(fields).candidates
    needs = dict.fromkeys(need.name for need in request.column_uses)
    wanted = [*keys, *needs, *source.where, *source.exclude, best_by(request)]
    mapped = {f for theirs in source.columns.values() for f in candidates(theirs)}
    plain, patterns = {}, {}
    for name in dict.fromkeys(name for name in wanted if name and name not in fixed):
        theirs = source.columns.get(name, name)
        found = candidates(theirs)
        if name in keys and name not in source.columns:
            found = [field for field in found if field not in mapped]
        if found:
            plain[name] = _only(found, sheet, name)
        elif name in source.columns and is_pattern(theirs):
            patterns[name] = Pattern(theirs, NEST)
        elif first := [f for f in candidates(f"{theirs}.0") if f.endswith(f"{NEST}0")]:
            patterns[name] = Pattern(f"{dotted(first[0][:-2])}.*", NEST)
        elif name in source.columns and name in keys:
            raise refusal(
                f"there is no field `{theirs}`, which `columns` gives for `{name}`.",
                suggestion(theirs, [dotted(field) for field in fields]),
                file=sheet.file.path,
            )
        elif sheet.defaults.get(name) in fields:
            plain[name] = sheet.defaults[name]
        elif [*needs] == [name] and len(fields) == 1 and VALUE in fields:
            plain[name] = VALUE
    # A key in a placeholder was asked for, so it outranks a column that happens to have its name.
    for name in {name for pattern in patterns.values() for name in pattern.names}:
        mapped.add(plain.pop(name, ""))
    taken = {*mapped, *plain.values(), *(f for name in fixed for f in candidates(name))}
    free = [field for field in fields if field not in taken and not _INDEX.fullmatch(field)]
    melted = melt(patterns, free, request)
    used = {_only([f], sheet, name) for name, each in melted.wide.items() for f in each if f}
    unused = tuple(dotted(field) for field in free if field not in used)
    return Plan(**vars(melted), plain=plain, unused=unused)


def _only(found: Sequence[str], sheet: Sheet, name: str) -> str:
    if len(found) > 1 or found[0] in sheet.repeated:
        what = f"the fields {listing(map(dotted, found))}" if found[1:] else f"`{found[0]}` twice"
        raise refusal(
            f"this file has {what}, so it is unclear which one holds `{name}`.",
            "Rename one of them"
            + (", or name the right one under `columns`." if found[1:] else "."),
            file=sheet.file.path,
        )
    return found[0]
