"""The files that hold a run's settings, whose entries are fields of all of its results."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, refusal
from truedigits.readers.fields import WITHIN_A_RUN, as_text, candidates, is_one_of, value_of
from truedigits.readers.json_files import json_records
from truedigits.readers.nested import flatten
from truedigits.readers.opening import Opener
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet, frame_of_records
from truedigits.readers.yaml_files import yaml_records


def entries_of(path: str, opener: Opener) -> dict[str, str]:
    """Each entry as text, with `NEST` between levels. One that is null is empty."""
    is_json = path.casefold().removesuffix(".gz").endswith(".json")
    found = json_records(path, opener, as_typed=True) if is_json else yaml_records(path, opener)
    records = [record for _, record in found]
    if len(records) != 1 or not isinstance(records[0], dict):
        message = "this is no mapping of settings to their values."
        raise refusal(message, "Name a JSON or YAML file such as `{lr: 0.1}`.", file=path)
    return {name: as_text(value) or "" for name, value in flatten(records[0], path).items()}


def with_settings(
    output: Iterable[ReaderOutput], files: Sequence[RawFile], request: Request, opener: Opener
) -> Iterator[ReaderOutput]:
    """Of several files, a later one's entry wins.

    A run that `where` or `exclude` rules out by its settings may well have broken results, so
    its problems do not count.
    """

    @cache
    def entries(path: str) -> dict[str, str] | None:
        return entries_of(path, opener) if (opener.root / path).is_file() else None

    def settings_of(file: RawFile) -> dict[str, str]:
        settings: dict[str, str] = {}
        for path in file.settings:
            if (own := entries(path)) is None:
                raise refusal(
                    f"there is no file `{path}` (`settings` of source `{request.name}`).",
                    "The path in `settings` starts at the folder of each result file.",
                    file=file.path,
                )
            settings |= own
        return settings

    def settled(sheet: Sheet) -> Sheet:
        settings = settings_of(sheet.file)
        if _is_ruled_out(sheet.file, settings, sheet.fields, request):
            return _blank(sheet.file, settings, request)
        return replace(sheet, settings=settings)

    by_path, seen, problems = {file.path: file for file in files}, set[str](), list[Problem]()
    for each in output:
        try:
            if isinstance(each, Problem) and each.file in by_path:
                problems.append(each)
            elif isinstance(each, Sheet):
                seen.update(each.fields if request.source.where or request.source.exclude else ())
                yield settled(each)
            else:
                yield each
        except InputError as error:
            yield from error.problems
    for problem in problems:
        file = by_path[problem.file or ""]
        try:
            settings = settings_of(file)
        except InputError:
            yield problem
            continue
        # Only the other files show which fields a broken one would have had.
        ruled_out = _is_ruled_out(file, settings, seen, request)
        yield _blank(file, settings, request) if ruled_out else problem


def _is_ruled_out(
    file: RawFile, settings: Mapping[str, str], own_fields: Collection[str], request: Request
) -> bool:
    source = request.source
    for tests, wanted in ((source.where, True), (source.exclude, False)):
        for name, values in tests.items():
            if name in WITHIN_A_RUN or candidates(source.columns.get(name, name), own_fields):
                continue
            value = value_of(name, request, file, settings)
            if value is not None and is_one_of(value, values) != wanted:
                return True
    return False


def _blank(file: RawFile, settings: Mapping[str, str], request: Request) -> Sheet:
    """One record without results. Binding leaves it out, and so can report what it tested."""
    source = request.source
    named = (*source.columns.values(), *(n for n in source.where if n not in source.columns))
    record = dict.fromkeys(name for name in named if not candidates(name, settings))
    return Sheet(file, frame_of_records(file, [record], [0]), settings=settings)
