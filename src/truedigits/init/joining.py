"""Further systems of the same table, whose files have another shape or lie elsewhere."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from truedigits.init.draft import SOURCE, TABLE, ConfigDraft
from truedigits.init.frame import FILE
from truedigits.init.ranking import is_side_family
from truedigits.init.roles import Assignment
from truedigits.init.table import drafted


def further_systems(best: Assignment, readings: Sequence[Assignment]) -> Iterator[Assignment]:
    """The readings that bring only new systems, where each system has files of its own."""
    if best.rows != best.of("system") or not best.rows or best.stand_ins:
        return
    if not best.frame.determine([FILE], best.rows[0]):
        return
    files, systems = {*best.frame.values(FILE)}, best.values(best.of("system"))
    scores = {*best.frame.distinct_numbers(best.measure.field)}
    for other in (each for each in readings if not is_side_family(each.records.family)):
        own, tasks = (
            other.values(other.of("system")) or _lone_system(other, best),
            other.values(other.of("task")),
        )
        is_new = files.isdisjoint(other.frame.values(FILE)) and not _overlap(own, systems)
        is_copy = scores >= {*other.frame.distinct_numbers(other.measure.field)}
        fits = other.rows == other.of("system") and not (other.tuned or other.stand_ins)
        fits &= all(own.is_slot or own not in other.guessed for own in other.rows)
        on_tasks = tasks & best.values(best.of("task")) if best.of("task") else not tasks
        alike = other.measure.kind == best.measure.kind and bool(other.of("item")) == bool(
            best.of("item")
        )
        if own and is_new and not is_copy and fits and on_tasks and alike:
            files, systems = files | {*other.frame.values(FILE)}, systems | own
            yield other


def joined(draft: ConfigDraft, other: Assignment) -> ConfigDraft:
    """The draft with one more source, which reads the table's metrics under the same names."""
    wider = replace(draft, entries={**draft.entries}, notes=[*draft.notes])
    sources = draft.get((*TABLE, "source"))
    sources = [sources] if isinstance(sources, str) else sources
    name = f"more{len(sources)}"
    theirs = drafted(other, draft.metric_names)
    for path, entry in theirs.entries.items():
        if path[: len(SOURCE)] == SOURCE:
            wider.entries["sources", name, *path[len(SOURCE) :]] = entry
        elif path[0] == "metrics" and path[1] not in draft.metric_names.values():
            wider.entries[path] = entry
    wider.put((*TABLE, "source"), [*sources, name], "each holds other systems")
    return wider


def _lone_system(found: Assignment, best: Assignment) -> set[str]:
    """The name of a reading's only system, if its paths have it where the others' have theirs."""
    name, pattern = found.records.names_in_path["system"], best.records.family.pattern[0]
    above, is_slot, _ = pattern.partition(best.keys["system"].text)
    is_alike = is_slot and found.records.family.paths[0].startswith(f"{above}{name}")
    return {name} if name and is_alike and not found.rows else set()


def _overlap(one: set[str], other: set[str]) -> bool:
    """Whether two sets share a name, ignoring case and punctuation."""

    def letters(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    return not {*map(letters, one)}.isdisjoint(map(letters, other))
