"""The source of a config, from the roles of the fields."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from truedigits.config.source import SAMPLE, SIZE, STEP, Request, Roles, Source
from truedigits.errors import InputError, count
from truedigits.init.choices import Answer
from truedigits.init.draft import SOURCE, ConfigDraft
from truedigits.init.frame import FILE, ROW, Field, Origin
from truedigits.init.patterns import SlotValues, file_patterns, limits_for, spelled
from truedigits.init.roles import Assignment
from truedigits.init.slots import MARK
from truedigits.readers.fields import NEST, dotted, folded
from truedigits.readers.patterns import find_files
from truedigits.vocabulary import snake_case

_KEYS = (*Roles().keys, STEP, SIZE, "fold", "n_seeds")
"""A field with one of these names is bound unasked."""
_RESERVED = (*_KEYS, "template", "metric", "file", "line", "average")
_ROWS = {"seed": "seeds", "fold": "seeds", "item": "items", SAMPLE: "samples", STEP: "steps"}
_CLUSTER = re.compile(
    r"(doc_)?(cluster|passage|context|article|story|repo|patient|speaker|conversation)(_id|_name)?"
)


class SourceWriter:
    """Writes the draft's source, and gives each field that it reads a name."""

    def __init__(self, found: Assignment, draft: ConfigDraft) -> None:
        self.found, self.draft = found, draft
        self.names: dict[Field, str] = {own: key for key, own in found.keys.items()}
        """What the config calls each field."""
        draft.put((*SOURCE, "files"), "")  # It leads the source, but is known last.
        for own in (*found.rows, *found.tuned, *found.where, *found.told("ignore")):
            if own not in self.names:
                self.names[own] = self.free_name(found.handles[own])
        for own in [*self.names]:
            self._write_field(own)

    def free_name(self, wanted: str) -> str:
        """A name like `wanted` that reads well in a config and is not yet in use."""
        last = re.sub(r"(\.\*)+$", "", wanted).rpartition(".")[2]
        name = last if re.fullmatch(r"[A-Za-z]\w*", last, re.ASCII) else snake_case(wanted)
        name = name if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) else "field"
        taken = {*map(folded, (*_RESERVED, *self.names.values()))}
        options = (name, f"{name}_name", *(f"{name}{n}" for n in range(2, len(taken) + 3)))
        return next(option for option in options if folded(option) not in taken)

    def read(self, own: Field, name: str, why: str | None = None) -> None:
        """Have the source read a field of the files under this name."""
        self.names.setdefault(own, name)
        if self.found.records.options and own.origin is Origin.COLUMN:
            self._extract(own, name)
            return
        default = self.found.records.defaults.get(name)
        if own.text not in (name, default) or (own.text != name and self._has_field(name)):
            self.draft.put((*SOURCE, "columns", name), self.spelled(own), why)
            self.draft.places[own] = (*SOURCE, "columns", name)
            for slot in self._slots_in(own.text):
                self.draft.places.setdefault(slot, (*SOURCE, "columns", name))

    def spelled(self, own: Field) -> str:
        """A field's entry for `columns`, with placeholders that match no other field."""
        slots, names = self._slots_in(own.text), self._placeholders
        if not slots:
            return dotted(own.text)
        text, (members, others) = dotted(own.text), self.found.records.fields_like(own.text)
        taken = {f.text for f in self.names if not f.is_slot}
        strays = [name for name in others if name not in taken and name]
        return spelled(text, names, limits_for(text, names, members, strays, NEST))

    def reasons(self, text: str) -> str | None:
        """Why each placeholder in a path or a field is what it is."""
        found = self.found
        slots = [own for own in self._slots_in(text) if found.reasons.get(own)]
        return "; ".join(f"{self.names[s]}: {found.reasons[s]}" for s in slots) or None

    def finish(self) -> None:
        """Write the rest of the source. Call it once the metrics are declared."""
        found, draft = self.found, self.draft
        files = [text for text, own in found.records.settings.items() if own.keys() & self.names]
        for slot in self._slots_in("".join(files)):
            self.names.setdefault(slot, self.free_name(found.handles[slot]))
        if files := [spelled(text, self._placeholders) for text in files]:
            draft.put((*SOURCE, "settings"), files if files[1:] else files[0])
        self._write_files()
        self._set_aside()
        self._name_constants()
        self._suggest_cluster()
        if filters := found.filters:
            alike = len({*filters.values()}) == 1
            draft.put((*SOURCE, "filter"), next(iter(filters.values())) if alike else filters)
        if ignored := [self.names[own] for own in found.told("ignore")]:
            draft.put((*SOURCE, "ignore"), ignored)
        for option in ("missing", "incomplete"):
            for value in found.choices.get(option, ()):
                draft.put((*SOURCE, option), int(value) if value.isdecimal() else value)

    @property
    def _placeholders(self) -> dict[str, str]:
        return {own.text: name for own, name in self.names.items() if own.is_slot}

    def _slots_in(self, text: str) -> list[Field]:
        return [own for own in self.found.whole.columns if own.is_slot and own.text in text]

    def _is_spelled_out(self, own: Field) -> bool:
        return own.origin is Origin.PATH and len(self.found.where.get(own, ())) == 1

    def _has_field(self, name: str) -> bool:
        return any(own.text == name for own in self.found.whole.columns if own is not FILE)

    def _write_field(self, own: Field) -> None:
        found, draft, name = self.found, self.draft, self.names[own]
        why = found.reasons.get(own) or None
        if own is ROW:
            if name != STEP or not found.records.options:
                paired = "; if all files list the same ones in order, `aligned-items` pairs them"
                why = why and why + paired * (name == "item")
                draft.put((*SOURCE, "rows"), _ROWS.get(name, "seeds"), why)
            draft.places[own] = (*SOURCE, "select" if name == STEP else "rows")
        elif own.origin is Origin.PATH:
            draft.places[own] = (*SOURCE, "files")
        elif not own.is_slot:
            self.read(own, name, None if own in found.where else why)
        if own in found.where and not self._is_spelled_out(own):
            values = found.where[own]
            draft.put((*SOURCE, "where", name), [*values] if values[1:] else values[0], why)
            draft.places[own] = (*SOURCE, "where", name)

    def _extract(self, own: Field, name: str) -> None:
        every = self.found.records.options["extract"]
        group = f"(?P<{own.text}>"
        new = [each.replace(group, f"(?P<{name}>") for each in every if group in each]
        self.draft.put((*SOURCE, "extract"), [*self.draft.get((*SOURCE, "extract"), []), *new])

    def _write_files(self) -> None:
        found, family = self.found, self.found.records.family
        start, deep = family.pattern[0].rstrip("\0"), "**/" * family.pattern[0].endswith("\0")
        for own, levels in found.where.items():
            start = start.replace(own.text, levels[0]) if self._is_spelled_out(own) else start
        patterns = [spelled(start, self._placeholders) + deep + end for end in family.endings]
        patterns = patterns or self._patterns(start)
        files = patterns if patterns[1:] else patterns[0]
        self.draft.put((*SOURCE, "files"), files, self.reasons(start))

    def _patterns(self, start: str) -> list[str]:
        found, family = self.found, self.found.records.family
        matches = self._matches(spelled(start, {}))
        members = self._scored() & matches
        self._ask_of_lost(
            matches - members - {*found.superseded, *found.choices.get("without", ())}, members
        )
        slots = family.pattern[1]
        values: dict[str, SlotValues] = {
            path: {mark: slot.values[i] for mark, slot in slots.items()}
            for i, path in enumerate(family.paths)
            if path in members
        }
        if limits_for(start, self._placeholders, values, matches - members, "/") is None:
            # Only a placeholder with a name can be narrowed.
            for slot in self._slots_in(start):
                if found.frame.determine([*found.cell, *found.where], slot):
                    self.names.setdefault(slot, self.free_name(found.handles[slot]))
        return file_patterns(start, self._placeholders, values, matches - members)

    def _scored(self) -> set[str]:
        """The files with a score. Any other would stop the build, except in MLflow's store."""
        found, records = self.found, self.found.records
        if records.family.format == "mlflow":
            return {*records.family.paths}
        fields = (each.field for each in (found.measure, *found.stand_ins.values()))
        scored = found.whole.where(np.logical_or.reduce([*map(found.whole.filled, fields)]))
        return {*scored.values(FILE)} - {
            *found.superseded,
            *found.choices.get("without", ()),
            *(p.file for p in records.problems),
        }

    def _ask_of_lost(self, strays: set[str], members: set[str]) -> None:
        """Ask before leaving out a file that is named like a run."""
        found, records = self.found, self.found.records

        def shape(path: str) -> str:
            return re.sub(r"\d+", "0", path.rpartition("/")[2])

        shapes, own = {*map(shape, members)}, {*records.family.paths}
        if lost := sorted(path for path in strays if path in own or shape(path) in shapes):
            problems = (each.message for each in records.problems if each.file == lost[0])
            why = next(problems, f"it has no `{found.measure.name}`.")
            text = f"Left out {count(len(lost), 'file')}, such as `{lost[0]}`: {why}"
            found.ask(f"{text} Is that right?", ("files",), Answer("yes", {}))

    def _matches(self, pattern: str) -> set[str]:
        source = Source(files=(pattern,), format="csv")
        request = Request(name="main", source=source, column_uses=(), ignore=("results/paper",))
        try:
            return {file.path for file in find_files(request, self.found.records.root)}
        except InputError:
            return set()  # Loading the config reports it.

    def _set_aside(self) -> None:
        """Map a field that has a key's name but not its role to `unused_...`."""
        found, used = self.found, {*self.names.values()}
        if found.from_harness:
            return
        # These keys do no harm if they have one value.
        harmless = (
            [STEP] if ROW in found.of("seed") else [STEP, "system", "task", "seed", "n_seeds"]
        )
        for own in found.whole.columns:
            name = folded(own.text)
            if own.is_slot or own in self.names or name not in _KEYS or name == SIZE:
                continue
            if name in used and ROW not in found.of(name):
                continue
            if name not in harmless or len(found.frame.values(own)) != 1:
                self.draft.put((*SOURCE, "columns", f"unused_{name}"), dotted(own.text))

    def _name_constants(self) -> None:
        """Name the only system and the only task, by a field or after the path."""
        found, frame = self.found, self.found.frame
        from_path = found.records.names_in_path
        varies = {"task": "task" in found.keys, "system": bool(found.rows)}
        for key in (key for key in varies if not varies[key]):
            if own := next(self._constant_fields(key), None):
                self.read(own, key)
            elif from_path[key] and not any(found.key_named(f) == key for f in frame.columns):
                why = f"there is one {key}, named after the path"
                self.draft.put((*SOURCE, "constants", key), from_path[key], why)
            elif key == "system":
                self.draft.put((*SOURCE, "constants", key), from_path[key])

    def _constant_fields(self, key: str) -> Iterator[Field]:
        found, frame = self.found, self.found.frame
        for own in frame.columns:
            is_one = own.origin is Origin.COLUMN and frame.count([own]) == 1
            whole = is_one and found.whole.filled(own).all() and not MARK.search(own.text)
            if whole and found.key_named(own) == key and not frame.is_numeric(own):
                yield own

    def _suggest_cluster(self) -> None:
        """Note a field that groups the items, as a passage groups its questions."""
        found, frame = self.found, self.found.frame
        for item in found.of("item"):
            for own in frame.columns:
                if (
                    _CLUSTER.fullmatch(snake_case(own.name))
                    and own not in self.names
                    and 1 < len(frame.values(own)) < len(frame.values(item))
                    and frame.determine([*found.of("task"), item], own)
                ):
                    found.notes.append(
                        f"Several items share one `{own.name}`. If they are alike in difficulty, "
                        f"add `cluster: {own.name}` to `columns`, or the intervals are too narrow."
                    )
                    return
