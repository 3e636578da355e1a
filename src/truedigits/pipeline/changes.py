"""Which printed results differ between two builds."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from truedigits.errors import refusal
from truedigits.formats.stamp import MARK

Row = dict[str, Any]

_IDENTITY = ("system", "baseline", "task", "metric", "group", "statistic")
_SETTINGS = ("kind", "level", "multiplicity", "test_set", "style")
_PRINTED = {
    "text": "value",
    "rank": "rank",
    "n_seeds": "seeds",
    "n_items": "items",
    "method": "method",
    "p_text": "p",
    "p_adjusted_text": "adjusted p",
    "verdict": "verdict",
    "sesoi": "sesoi",
    "practical": "practical",
    "decision": "decision",
}


@dataclass(frozen=True)
class Change:
    table: str
    subject: str
    what: str
    before: object
    after: object

    def __str__(self) -> str:
        before, after = ("none" if each is None else each for each in (self.before, self.after))
        subject = f"{self.subject}: " if self.subject else ""
        return f"{self.table}: {subject}{self.what} {before} -> {after}"


def results_in(files: Mapping[str, bytes]) -> dict[str, Row]:
    """The result JSONs among a folder's files, by table."""
    found = {}
    for name, content in files.items():
        try:
            data = json.loads(content) if name.endswith(".json") else None
        except ValueError:
            if MARK.encode() in content:
                remedy = "Restore it from version control, or build again."
                raise refusal("is damaged, perhaps by a merge.", remedy, file=name) from None
            continue
        if (
            isinstance(data, dict)
            and {"version", "table", "estimates", "comparisons"} <= data.keys()
        ):
            if data["version"] != 1:
                message = (
                    f"has format version {data['version']}, which this truedigits cannot read."
                )
                raise refusal(message, "Upgrade truedigits.", file=name)
            if name == f"{data['table']}.json":
                found[data["table"]] = data
    return found


def changes(before: Mapping[str, Row], after: Mapping[str, Row]) -> Iterator[Change]:
    for table in {**before, **after}:
        old, new = before.get(table), after.get(table)
        if old is None or new is None:
            yield Change(table, "", "table", old and old["kind"], new and new["kind"])
            continue
        for setting in _SETTINGS:
            if old.get(setting) != new.get(setting):
                yield Change(table, "", setting, old.get(setting), new.get(setting))
        was, now = _printed(old), _printed(new)
        for subject in {**was, **now}:
            first, second = was.get(subject, {}), now.get(subject, {})
            for what in {**first, **second} if first and second else ["value"]:
                if first.get(what) != second.get(what):
                    yield Change(table, subject, what, first.get(what), second.get(what))


def _printed(result: Row) -> dict[str, Row]:
    rows = {}
    for row in (*result["estimates"], *result["comparisons"]):
        system, baseline, *place = (row.get(part) for part in _IDENTITY)
        who = f"{system} - {baseline}" if baseline else system
        subject = ", ".join(part for part in (who, *place) if part and part != "mean")
        effects = {name: effect["text"] for name, effect in row.get("effects", {}).items()}
        own = {what: row.get(name) for name, what in _PRINTED.items()}
        rows[subject] = {**own, **row.get("texts", {}), **effects}
    return rows
