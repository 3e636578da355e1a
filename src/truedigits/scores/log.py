"""What is noticed while a source is read, and what that says about the source's options."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from truedigits.config.source import RUN_COUNT, Request, size_name, spread_name
from truedigits.errors import Problem, count, listing, suggestion
from truedigits.model.findings import BuildWarning
from truedigits.model.levels import are_padded_twins
from truedigits.readers.fields import folded, is_one_of
from truedigits.readers.natural import natural_key
from truedigits.readers.patterns import Pattern
from truedigits.readers.sheet import RunSetup

RECODED = "recode:"
"""Before a name among the logged values, it marks one as the file has it."""

_MAX_LISTED = 8


@dataclass(frozen=True, order=True)
class FileFields:
    """One file's fields, for a message about a field that is not there."""

    file: str = ""
    fields: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()


@dataclass(frozen=True, order=True)
class SuspectValue:
    """A value that a field without a role has in some rows of a cell."""

    field: str
    cell: str
    file: str
    value: str


@dataclass(frozen=True)
class Exclusion:
    """The values of one key or field that a source's `exclude` left out."""

    source: str
    name: str
    noun: str
    values: tuple[str, ...]

    def warning(self) -> BuildWarning:
        what = f"{count(len(self.values), self.noun)}: {listing(self.values)}"
        message = f"`exclude` of source `{self.source}` leaves out {what}."
        return BuildWarning("excluded", message, self.note(self.values))

    def note(self, values: Sequence[str], *, in_part: bool = False) -> str | None:
        """For the reader, about some of the values."""
        if not values:
            return None
        few = f" ({', '.join(values)})" if len(values) <= _MAX_LISTED else ""
        what = count(len(values), self.noun) + few
        if in_part:
            return f"Some results of {what} were excluded."
        return f"{what} {'was' if len(values) == 1 else 'were'} excluded."


@dataclass
class ReadLog:
    """Its lists are in no order, since files may be read in any."""

    problems: list[Problem] = field(default_factory=list)
    warnings: list[BuildWarning] = field(default_factory=list)
    fields: list[FileFields] = field(default_factory=list)
    summaries: list[tuple[str, str]] = field(default_factory=list)
    """The file and the name of each summary row that was left out."""
    values: list[tuple[str, str]] = field(default_factory=list)
    """Values of the fields that `where` and `exclude` test: all that they list, and a few more."""
    suspects: list[SuspectValue] = field(default_factory=list)
    setups: list[RunSetup] = field(default_factory=list)

    def first_file(self) -> FileFields:
        return min(self.fields, default=FileFields())

    def extend(self, other: ReadLog) -> None:
        for name, entries in vars(other).items():
            getattr(self, name).extend(entries)


def summaries_note(names: Sequence[str]) -> str:
    return f"Summaries in the raw files ({', '.join(names[:_MAX_LISTED])}) were left out."


def exclusions(request: Request, log: ReadLog) -> Iterator[Exclusion]:
    for name, values in request.source.exclude.items():
        if found := tuple(value for value in _values_of(log, name) if is_one_of(value, values)):
            noun = name if name in request.roles.keys else f"{name} value"
            yield Exclusion(request.name, name, noun, found)


def option_warnings(request: Request, log: ReadLog) -> Iterator[BuildWarning]:
    """What was left out, and which of a source's options did nothing."""
    source = request.source
    if log.summaries:
        files, names = (
            sorted({*part}, key=natural_key) for part in zip(*log.summaries, strict=True)
        )
        yield BuildWarning(
            "summary-rows",
            f"Left out {listing(names, 20)} in {listing(files, 3)}: these sum up other results "
            "and are none themselves.",
            summaries_note(names),
        )
    yield from (each.warning() for each in exclusions(request, log))
    for option, tests in (("where", source.where), ("exclude", source.exclude)):
        for name, values in tests.items():
            seen = _values_of(log, name)
            owner = request.owner_of(*[name] * (option == "where"))
            others = [value for value in seen if not is_one_of(value, values)]
            listed = {value.casefold() for value in values if value in seen}
            if alike := [value for value in others if value.casefold() in listed]:
                yield BuildWarning(
                    "unmatched-value",
                    f"`{option}` of {owner} does not match the {name} "
                    f"{listing(alike)}, whose case differs. If it should, list that too.",
                )
            if twins := [o for o in others if any(are_padded_twins(o, v) for v in values)]:
                yield BuildWarning(
                    "unmatched-value",
                    f"`{option}` of {owner} does not match the {name} {listing(twins)}, since the "
                    "files have both spellings of that number. If it should, list that too.",
                )
            for value in _unmatched(values, seen):
                yield BuildWarning(
                    "unmatched-value",
                    f"`{option}` of {owner} lists the {name} `{value}`, which no "
                    f"row has. {suggestion(value, others) if others else 'Check its spelling.'}",
                )
    yield from (BuildWarning("unused-name", message) for message in stray_names(request, log))


def nothing_left(request: Request, log: ReadLog, tasks: Sequence[str]) -> Problem:
    found = [
        f"`{name}` has {listing(seen, 20)}."
        for name in request.source.where
        if (seen := _values_of(log, name))
    ]
    if tasks and not any(use.applies_to(task) for use in request.column_uses for task in tasks):
        found.append(f"Its tasks are {listing(tasks, 20)}.")
    elif not tasks and request.column_uses and all(use.tasks for use in request.column_uses):
        found.append("Its tables list `tasks`, but it has no `task` key.")
    users, keys = "its tables", "the tables' `tasks`"
    if request.narrowed:
        users, keys = f"table `{request.table}`", "the table's `where` and `tasks`"
    return Problem(
        f"source `{request.name}` has no rows that {users} can use.",
        f"Check its `files`, `where` and `exclude`, and {keys}.",
        details=tuple(found),
    )


def _values_of(log: ReadLog, name: str) -> list[str]:
    return sorted({value for field, value in log.values if field == name}, key=natural_key)


def _unmatched(values: Sequence[str], seen: Sequence[str]) -> list[str]:
    loose = {*values} - {*seen, ""}
    return [v for v in values if v in loose and not any(is_one_of(each, [v]) for each in seen)]


def stray_names(request: Request, log: ReadLog) -> Iterator[str]:
    """`clusters: repo` under `columns` would otherwise leave the items unclustered."""
    source, keys = request.source, [*request.roles.keys, *request.source.own_keys]
    columns = [use.name for use in request.column_uses]
    known = {*keys, *columns, *request.study.metrics, *source.where, *source.exclude}
    known.update(request.fields(), request.suspects, request.elsewhere, source.ignore)
    known.update(map(spread_name, source.spreads), map(size_name, source.size_fields))
    in_paths = [name for text in source.files for name in Pattern(text).names]
    named = {"columns": source.columns, "constants": source.constants, "files": in_paths}
    fields = {field for each in log.fields for field in each.fields}
    for option, names in named.items():
        for name in sorted(set(names) - known):
            found = f"`{name}` under `{option}` of source `{request.name}` is no key"
            theirs = source.columns.get(name)
            if name == RUN_COUNT:
                yield f"{found} without `sd`, `se` or `plus_minus`, so each row is read as one run."
            elif theirs in (*keys, *columns) and name in fields and theirs not in fields:
                yield f"{found}. Our name comes first, and then your field: `{theirs}: {name}`."
            elif near := get_close_matches(folded(name), keys, 1, 0.75):
                yield f"{found}, and nothing uses it. Did you mean `{near[0]}`?"
    for name in sorted(source.recode.keys() - known - {*in_paths} - source.columns.keys()):
        meant = (ours for ours, theirs in source.columns.items() if theirs == name)
        yield (
            f"`recode` of source `{request.name}` names `{name}`, which no table reads. "
            f"{suggestion(next(meant, name), sorted(known))}"
        )
    options: dict[str, Collection[str]] = {"sd": source.sd, "se": source.se}
    options |= {"n_items": source.own_sizes, "scale": source.scale}
    for option, by_metric in options.items():
        for name in sorted({*by_metric} - known - source.columns.keys()):
            meant = (ours for ours, theirs in source.columns.items() if theirs == name)
            yield (
                f"`{option}` of source `{request.name}` names `{name}`, which is no metric, so it "
                f"has no effect. {suggestion(next(meant, name), sorted(set(columns)))}"
            )
