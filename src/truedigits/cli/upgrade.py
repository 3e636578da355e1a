"""Move the config to the newest format version, and say what that changes in the tables.

Only the value of `version` is rewritten. If the paper would not build with the new version, the
config stays as it is.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from truedigits.config.versions import NEWEST, version_of
from truedigits.errors import InputError, Problem, count, listing
from truedigits.pipeline.changes import Change, changes, rows_of
from truedigits.pipeline.direct import Outcome
from truedigits.pipeline.files import refuse_changes
from truedigits.pipeline.project import Project, load_project
from truedigits.pipeline.publishing import replace_document
from truedigits.pipeline.result import Record
from truedigits.pipeline.upgrade import (
    Trial,
    keeping,
    moved_options,
    surprises,
    trial,
    upgraded,
    with_newest_version,
)
from truedigits.pipeline.warnings import each_kind_once

_MAX_VERDICTS = 10
_MARKS = {"underline": "underlined", "°": "° (too uncertain to rank)"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-n", "--dry-run", action="store_true", help="say what would change, and write nothing"
    )


def run(args: argparse.Namespace) -> int:
    old = load_project(Path.cwd())
    name, version = old.document.name, version_of(old.document)
    if version == NEWEST:
        print(f"{name} has version {NEWEST}, the newest. Nothing was changed.")
        return 0
    path = old.root / name
    content = path.read_bytes()
    edited = with_newest_version(content, old.document)
    new = _or_refused(old)
    before, after = trial(old), trial(new)
    moved = moved_options(old, new)
    if before.tables and after.tables:
        print(f"From version {version} to {NEWEST}:", *_effects(before, after), sep="\n")
    if after.problems and set(after.problems) <= set(before.problems):
        raise _refusal(name, after.problems, f"It fails as version {version} too. Fix that first.")
    if moved:
        print(*_how_to_keep(old, moved), sep="\n", flush=True)
    if after.problems:
        raise _refusal(name, after.problems, "Fix that, or keep an old option as shown above.")
    for surprise in surprises(old, new):
        print(f"warning: {surprise}")
    if args.dry_run:
        print(f"Nothing was written. `truedigits upgrade` would set `version: {NEWEST}` in {name}.")
        return 0
    refuse_changes([] if path.read_bytes() == content else [name])
    replace_document(path, edited)
    print(f"Set `version: {NEWEST}` in {name}. Run `truedigits build` to make the new tables.")
    return 0


def _or_refused(old: Project) -> Project:
    try:
        return upgraded(old)
    except InputError as error:
        raise _refusal(old.document.name, error.problems, "Fix that first.") from None


def _refusal(name: str, problems: Sequence[Problem], remedy: str) -> InputError:
    message = f"would not build as version {NEWEST}, so it stays as it is."
    # Only so many problems are printed, and this one must be among them.
    return InputError(*problems[:10], Problem(message, remedy, name))


def _how_to_keep(project: Project, moved: dict[str, tuple[Any, Any]]) -> Iterator[str]:
    stated = project.document.data.get("standard")
    if isinstance(stated, str):
        where = "replace the config's `standard` by these lines"
    else:
        where = "add these lines to the config" + ("" if stated is None else "'s `standard`")
    yield f"\nTo keep the old tables, {where}. Each option works by itself too."
    yield from keeping(project, moved)
    yield ""


def _effects(before: Trial, after: Trial) -> Iterator[str]:
    old, new = ({name: _result(own) for name, own in t.tables.items()} for t in (before, after))
    found = changes(old, new)
    verdicts = [change for change in found if change.sort == "verdict"]
    yield (
        f"  {count(len(verdicts), 'verdict')} would change:"
        if verdicts
        else "  No verdict changes."
    )
    yield from (f"    {change}" for change in verdicts[:_MAX_VERDICTS])
    if len(verdicts) > _MAX_VERDICTS:
        yield f"    ... and {len(verdicts) - _MAX_VERDICTS:,} more."
    for names, outcome in (
        (before.claims - after.claims, "No longer supported"),
        (after.claims - before.claims, "Newly supported"),
        (before.claims & after.claims, "Still supported"),
    ):
        if names:
            yield f"  {outcome}: {count(len(names), 'claim')} ({listing(sorted(names))})."
    same = []
    for name, table in after.tables.items():
        own = [change for change in found if change.table == name]
        rows = rows_of(old[name]), rows_of(new[name])
        lines = [*_marks(own, *rows), *_numbers(own, *rows), *_words(before.tables[name], table)]
        if lines:
            yield from (f"  {name}:", *(f"    {line}" for line in lines))
        else:
            same.append(name)
    if same:
        yield f"  Unchanged: {', '.join(same)}."
    known = {each.code for table in before.tables.values() for each in table.presented.warnings}
    warnings = {
        name: [each for each in table.presented.warnings if each.code not in known]
        for name, table in after.tables.items()
    }
    yield from (f"  New warning: {line}" for line in each_kind_once(warnings))


def _result(table: Outcome) -> Record:
    return dict(json.loads(table.presented.files[f"{table.view.name}.json"]))


def _marks(own: Sequence[Change], old: dict[str, Record], new: dict[str, Record]) -> Iterator[str]:
    if n := sum(change.sort == "mark" for change in own):
        was, now = (
            Counter(mark for row in rows.values() for mark in row.get("marks", ()))
            for rows in (old, new)
        )
        totals = (f"{_MARKS.get(mark, mark)} {was[mark]} -> {now[mark]}" for mark in was + now)
        yield f"Other marks on {count(n, 'cell')}: {', '.join(totals)}."


def _numbers(
    own: Sequence[Change], old: dict[str, Record], new: dict[str, Record]
) -> Iterator[str]:
    """Sum up the changed numbers, with new digits of a result apart from new results."""
    sorts: dict[str, dict[str, Change]] = {}
    for change in (each for each in own if each.sort == "number"):
        was, now = old.get(change.subject, {}), new.get(change.subject, {})
        same = all(was.get(name) == now.get(name) for name in ("value", "ci", "p", "p_adjusted"))
        sort = "Other digits for" if same else "Another value, interval or p for"
        sort = sort if was and now else "Adds" if now else "Drops"
        sorts.setdefault(sort, {}).setdefault(change.subject, change)
    for sort, by_subject in sorts.items():
        first = next(iter(by_subject.values()))
        example = f"{first.before or 'nothing'} -> {first.after or 'nothing'}"
        if None in (first.before, first.after) and sort in ("Adds", "Drops"):
            example = str(first.after or first.before or "a tally")
        yield f"{sort} {count(len(by_subject), 'result')}, such as {example} ({first.subject})."


def _words(before: Outcome, after: Outcome) -> Iterator[str]:
    old, new = before.presented, after.presented
    texts = {
        "note": (old.table.notes, new.table.notes),
        "sentences": tuple([each.text for each in own.sentences] for own in (old, new)),
    }
    sizes = [
        f"{name} {' -> '.join(f'{sum(len(text.plain.split()) for text in own):,}' for own in pair)}"
        for name, pair in texts.items()
        if pair[0] != pair[1]
    ]
    if sizes:
        yield f"Reworded: {' words, '.join(sizes)} words."
    if gone := [key for key in old.macros if key not in new.macros]:
        yield f"The paper can no longer cite {listing(gone, 3)}."
