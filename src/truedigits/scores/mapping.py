"""What a request asks for, and which of a file's fields holds each key and column."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from truedigits import vocabulary
from truedigits.config.source import RUN_COUNT, SAMPLE, STEP, ColumnUse, Request, Select
from truedigits.errors import listing, refusal, suggestion
from truedigits.model.keys import TASK
from truedigits.model.variance import ITEMS, TEMPLATES
from truedigits.readers.fields import NEST, WITHIN_A_RUN, FieldIndex, dotted, folded
from truedigits.readers.list_ends import LAST, names_last
from truedigits.readers.nested import VALUE
from truedigits.readers.patterns import Pattern, is_pattern, is_star, known_values
from truedigits.readers.sheet import Sheet

_INDEX = re.compile(r"|Unnamed: \d+|__index_level_\d+__")

_Placeholders = frozenset[tuple[str, str]]
"""An entry, in a form that can be a key."""


@dataclass(frozen=True, eq=False)
class FieldMap:
    """Where a sheet has what we look for. With placeholders, a record gives a row an entry."""

    plain: dict[str, str]
    """Our name: their field, for what no placeholder spreads out."""
    entries: list[dict[str, str]]
    """What the placeholders in `columns` stand for, in each row that a record gives."""
    wide: dict[str, list[str | None]]
    """Our name: their field for each entry, where it has one."""
    signs: list[list[str]]
    """For each entry, the fields of which any shows that a record has it."""
    unused: tuple[str, ...]
    settled: dict[str, str]
    """Our name: the entry of the run's settings, for what the sheet itself lacks."""


def key_names(request: Request) -> list[str]:
    """The keys to look for. A metric's name outranks a key's."""
    metrics = {use.name for use in request.column_uses if use.role == "metric"}
    metrics |= {*request.study.metrics} & {*request.elsewhere}
    keys = (*request.roles.keys, *request.source.own_keys)
    return [key for key in keys if key not in metrics or key == RUN_COUNT]


def required_factors(request: Request) -> list[str]:
    """Those that every row must have."""
    roles = request.roles
    return [factor for factor in roles.factors if factor not in (TASK, *roles.optional)]


def numbered_key(request: Request) -> str | None:
    """The key that `rows` gives, by their order, to records that lack it."""
    keys = {"seeds": request.roles.replicates[0], "aligned-items": ITEMS.key, "samples": SAMPLE}
    if request.source.counts_steps and STEP in request.roles.factors:
        return STEP
    return keys.get(request.source.rows or "")


def uses_by_column(request: Request) -> dict[str, list[ColumnUse]]:
    """The tables' uses of each column, without those that a key serves."""
    uses: dict[str, list[ColumnUse]] = {}
    for use in request.column_uses:
        if use.role != "text" or use.name not in request.roles.keys:
            uses.setdefault(use.name, []).append(use)
    return dict(sorted(uses.items()))


def is_fraction(request: Request, name: str) -> bool:
    """Whether a column is a share of 1, once it is read."""
    metric = request.study.metric(name)
    used = any(use.name == name and use.role == "metric" for use in request.column_uses)
    return used and (metric.percent or metric.type == "proportion")


def is_metric(request: Request, name: str, task: str | None) -> bool:
    return any(
        use.name == name and use.role == "metric" and use.applies_to(task)
        for use in request.column_uses
    )


def normal_ends(request: Request, name: str, task: str | None) -> tuple[float, float] | None:
    """The task's `normalize`, where it is about this column."""
    declared = request.study.task(task)
    applies = declared.normalize and declared.metric in (None, name)
    return declared.normalize if applies and is_metric(request, name, task) else None


def distance_factor(request: Request, name: str, task: str | None, *, in_percent: bool) -> float:
    """What takes a spread or an error from the file's scale to that of the scores."""
    if ends := normal_ends(request, name, task):
        return abs(1 / (ends[1] - ends[0]))
    return abs(request.source.scale.get(name, 1.0)) / (100 if in_percent else 1)


def is_bounded(request: Request, name: str, task: str | None) -> bool:
    """Whether a fraction's range applies in this task."""
    return is_metric(request, name, task) and not normal_ends(request, name, task)


def may_exceed_one(request: Request, name: str) -> bool:
    """Whether a percentage is no share of anything, as a word error rate is not."""
    metric = request.study.metric(name)
    names = name, metric.label or "", request.source.columns.get(name, "")
    is_unbounded = metric.type is None and any(map(vocabulary.is_unbounded_rate, names))
    return metric.type == "continuous" or is_unbounded


def best_by(request: Request) -> str | None:
    select = request.source.select
    return select.best if isinstance(select, Select) else None


def map_fields(sheet: Sheet, request: Request, fixed: Collection[str]) -> FieldMap:
    """Bind every name that is not `fixed` by a constant or the path."""
    source, fields, keys = request.source, dict.fromkeys(sheet.fields), key_names(request)
    candidates = FieldIndex(fields).candidates
    inputs = (request.study.fields_of(use.name) for use in request.column_uses)
    columns = dict.fromkeys(chain.from_iterable(inputs))
    wanted = [*keys, *columns, *source.where, *source.exclude, *request.fields()]
    mapped = {f for theirs in source.columns.values() for f in candidates(theirs)}
    optional = (*request.roles.optional, *request.roles.tentative)
    entries_called = FieldIndex(sheet.settings).candidates
    mapped.update(f for theirs in source.columns.values() for f in entries_called(theirs))
    unsettled = {*WITHIN_A_RUN, *(u.name for u in request.column_uses if u.role == "metric")}
    plain, settled, patterns = dict[str, str](), dict[str, str](), {}
    for name in dict.fromkeys(name for name in wanted if name and name not in fixed):
        theirs = source.columns.get(name, name)
        found = candidates(theirs)
        if not found and (name in source.columns or name not in unsettled):
            found = entries_called(theirs)
        if name in keys and name not in source.columns:
            found = [field for field in found if field not in mapped]
            # A column called `template` usually holds a prompt's text, or the kind of an item.
            if name == TEMPLATES.key and name in request.roles.replicates:
                found = []
        if found:
            (plain if found[0] in fields else settled)[name] = _only(found, sheet, name)
        elif name in source.columns and is_pattern(theirs):
            patterns[name] = Pattern(theirs, NEST)
        elif first := [f for f in candidates(f"{theirs}.0") if f.endswith(f"{NEST}0")]:
            patterns[name] = Pattern(f"{dotted(first[0][:-2])}.*", NEST)
        elif name in source.columns and name in keys and name not in optional:
            raise refusal(
                f"there is no field `{theirs}`, which `columns` gives for `{name}`.",
                suggestion(theirs, [dotted(field) for field in (*fields, *sheet.settings)]),
                file=sheet.file.path,
            )
        elif sheet.defaults.get(name) in fields:
            plain[name] = sheet.defaults[name]
        elif [*columns] == [name] and len(fields) == 1 and VALUE in fields:
            plain[name] = VALUE
    # A key in a placeholder was asked for, so it outranks a column that happens to have its name.
    for name in {name for pattern in patterns.values() for name in pattern.names}:
        mapped.add(plain.pop(name, ""))
        settled.pop(name, "")
    reserved = (*fixed, *request.elsewhere, *request.study.metrics)
    taken = {*mapped, *plain.values(), *(f for name in reserved for f in candidates(name))}
    free = [field for field in fields if field not in taken and not _INDEX.fullmatch(field)]
    entries, wide, signs = _melt(patterns, free, request)
    used = {_only([f], sheet, name) for name, each in wide.items() for f in each if f}
    idle = [f for f in sheet.settings if f not in (*settled.values(), *fixed) and f not in fields]
    unused = tuple(dotted(field) for field in (*free, *idle) if field not in used)
    # A hyperparameter without a role is read too, so that no cell pools its values unnoticed.
    suspects = (f for f in map(dotted, idle) if is_suspect_setting(f, request))
    settled |= {name: entries_called(name)[0] for name in suspects}
    return FieldMap(plain, entries, wide, signs, unused, settled)


def is_suspect_setting(field: str, request: Request) -> bool:
    return is_setting(field, request) or folded(field) in vocabulary.LIKE_FACTOR


def is_setting(field: str, request: Request) -> bool:
    """Whether the config calls it a factor, or its name is that of a hyperparameter."""
    theirs = (request.source.columns.get(name, name) for name in request.suspects)
    usual = folded(field).rpartition(".")[2] in vocabulary.LIKE_HYPERPARAMETER
    # In a random search, each trial draws values of its own.
    usual = usual and request.refuses_pooling and not request.roles.tuned
    return usual or folded(field) in map(folded, theirs)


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


def _melt(
    patterns: Mapping[str, Pattern], free: Sequence[str], request: Request
) -> tuple[list[dict[str, str]], dict[str, list[str | None]], list[list[str]]]:
    """The `entries`, `wide` and `signs` of a FieldMap."""
    found = _matches(patterns, free, request)
    if not found:
        return [], {}, []
    fullest = max((patterns[name] for name in found), key=lambda pattern: len(pattern.names))
    signs: dict[_Placeholders, list[str]] = {}
    for name, fields in found.items():
        if not {*patterns[name].names} <= {*fullest.names}:
            raise refusal(
                f"in `columns` of source `{request.name}`, `{patterns[name].text}` and "
                f"`{fullest.text}` have different placeholders.",
                "Use the same placeholders in each, or make a source for each.",
            )
        if len(patterns[name].names) == len(fullest.names):
            for entry, theirs in (
                *fields.items(),
                *_scoreless(patterns[name], fields, free, request),
            ):
                signs.setdefault(entry, []).append(theirs)
    entries = [dict(sorted(entry)) for entry in signs]
    wide = {
        name: [
            fields.get(frozenset((key, entry[key]) for key in patterns[name].names))
            for entry in entries
        ]
        for name, fields in found.items()
    }
    return entries, wide, list(signs.values())


def _matches(
    patterns: Mapping[str, Pattern], free: Sequence[str], request: Request
) -> dict[str, dict[_Placeholders, str]]:
    known, found = known_values(request), {}
    # `{system}_f1` takes its fields before a bare `{system}` takes the rest.
    for name, pattern in sorted(patterns.items(), key=lambda pair: -_literal_length(pair[1])):
        own = free if names_last(pattern.text) else [f for f in free if f"{NEST}{LAST}" not in f]
        splits = {theirs: entry for theirs in own if (entry := pattern.split(theirs, known))}
        if splits:
            found[name] = {frozenset(entry.items()): theirs for theirs, entry in splits.items()}
        if sum(other.text == pattern.text for other in patterns.values()) == 1:
            free = [theirs for theirs in free if theirs not in splits]
    return found


def _literal_length(pattern: Pattern) -> int:
    return len(pattern.fill(dict.fromkeys(pattern.names, "")))


def _scoreless(
    pattern: Pattern, fields: Mapping[_Placeholders, str], free: Sequence[str], request: Request
) -> Iterator[tuple[_Placeholders, str]]:
    """Under `{item}.ok`, an entry that holds only an error is an item too, with a missing score."""
    last = pattern.names[-1]
    example, theirs = next(iter(fields.items()))
    levels = theirs.split(NEST)
    depth = next((i for i in range(len(levels), 0, -1) if dict(example)[last] == levels[i - 1]), 0)
    if not 0 < depth < len(levels) or last in request.roles.factors:
        return
    # Beside numbered entries, or seeds of any kind, `config` is not one of them.
    numbered = all(_has_digit(dict(entry)[last]) for entry in fields)
    if not (numbered or last == "item" or is_star(last)):
        return
    known = known_values(request)
    for other in free:
        head = other.split(NEST)[:depth]
        entry = len(head) == depth and pattern.split(NEST.join([*head, *levels[depth:]]), known)
        if entry and (not numbered or _has_digit(entry[last])):
            yield frozenset(entry.items()), other


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))
