"""Which fields identify a run, and which vary within one."""

from __future__ import annotations

import re
from enum import IntEnum, auto

import numpy as np

from truedigits.init import axes
from truedigits.init.axes import MANY, OF_RUNS, VERY_MANY
from truedigits.init.frame import FILE, ROW, Field, Origin, is_list
from truedigits.init.metric_names import counts_steps, score_name
from truedigits.init.names import is_incidental, is_setting, known_as
from truedigits.init.roles import ROLE_FLAGS, Assignment
from truedigits.init.slots import are_opaque
from truedigits.vocabulary import split_of

_HARNESS_FIELDS = re.compile(r"n_shot|task_version|config\.\w+_seed|(task|model)_args\..+")
_INDEX = re.compile(r"|Unnamed: \d+")


class _Standing(IntEnum):
    """How likely a field is to be part of the design, from the least."""

    TALLY = auto()
    INCIDENTAL = auto()
    NUMBER = auto()
    SETTING = auto()
    TEXT = auto()
    AXIS = auto()
    KEY = auto()
    CERTAIN = auto()


def find_runs(found: Assignment) -> tuple[list[Field], list[Field]]:
    """Bind what varies within a run. Returns the fields that identify a run, and all it has."""
    frame, told, ignored = found.frame, found.told(*ROLE_FLAGS), found.told("ignore")
    fields = [own for own in frame.columns if own in told or _may_tell(found, own)]
    fields = [own for own in fields if own.is_slot or own not in ignored]
    needed = _bind_axes(found, fields, told)
    taken = (*told, *found.keys.values())
    counters = [own for own in needed if own not in taken and axes.only_counts(found, own)]
    if ROW in told or _needs_row(found, needed):
        needed = [own for own in needed if own in counters or _is_planned(found, own, needed)]
        places = frame.grouped(np.zeros(len(frame)), needed).cumcount().astype(str)
        found.frame = frame.with_columns({ROW: places.to_numpy(object)})
        needed, counters = [*needed, ROW], counters + [ROW] * (ROW not in told)
    step = found.of("step")  # The order of the rows may take its place.
    for axis in sorted(counters, key=lambda own: -len(found.frame.values(own))):
        axes.bind_counter(found, axis, [own for own in needed if own != axis], fields)
    within = [*step, *found.of("step", "item", "sample")]
    run = [own for own in needed if own not in within]
    if any(own.origin is Origin.PATH for own in within):
        run.remove(FILE)
    known = [own for own in run if own is not ROW]
    of_runs = [own for own in fields if own not in within and found.frame.determine(known, own)]
    return run, of_runs + [ROW] * (ROW in run)


def _bind_axes(found: Assignment, fields: list[Field], told: list[Field]) -> list[Field]:
    """Bind the item and the step, if needed. Returns the fields that tell the rows apart."""
    for key in ("seed", "fold", "item", "step"):
        for own in found.told(key)[:1]:
            found.bind(key, own, "")
    for key, bind in (("item", axes.bind_item), ("step", axes.bind_step)):
        if key not in found.keys:
            bind(found, [own for own in fields if own not in (*told, *found.keys.values())])
    needed = _needed(found, fields)
    for key in ("item", "step"):
        if found.keys.get(key) not in (*needed, ROW):
            found.keys.pop(key, None)
    for step in {*found.of("step")} - {*told}:
        axes.doubt_flat_steps(found, step, [own for own in needed if own != step])
    return needed


def _may_tell(found: Assignment, own: Field) -> bool:
    """Whether a field may be part of the design, unlike one that was measured."""
    frame = found.frame
    if own is FILE or own in (found.measure.field, found.measure.label) or frame.count([own]) < 2:
        return False
    if own.origin is not Origin.COLUMN:
        return True
    if found.from_harness:
        return bool(found.key_named(own) or _HARNESS_FIELDS.fullmatch(own.text))
    if not frame.is_numeric(own) or found.key_named(own) or counts_steps(own.name):
        return not is_list(frame.values(own)[0]) or is_setting(own.name)
    values, parsed = frame.distinct_numbers(own), score_name(own.name)
    is_measured = split_of(own.name) and not frame.is_whole(own) and len(values) >= MANY
    if is_measured or _INDEX.fullmatch(own.text):
        return False
    if is_setting(own.name):
        return True
    if (parsed and parsed.metric) or (found.per_item and frame.is_binary(own)):
        return False
    is_round = frame.is_whole(own) or all(float(f"{v:.3g}") == v for v in values[:VERY_MANY])
    first = frame.fields(Origin.COLUMN)[0]
    return is_round and (own == first or 2 * len(values) <= len(frame))


def _standing(found: Assignment, own: Field) -> _Standing:
    frame = found.frame
    if own is FILE or own.origin in (Origin.PATH, Origin.KEY, Origin.SETTING):
        return _Standing.CERTAIN
    key = found.key_named(own)
    is_key = key in OF_RUNS and not are_opaque(frame.values(own))
    is_tally = counts_steps(own.name) or score_name(own.name) is None
    holds = {
        _Standing.CERTAIN: own in found.told(*ROLE_FLAGS),
        _Standing.KEY: is_key and key != "run",
        _Standing.AXIS: is_key or own in found.keys.values() or key == "sample",
        _Standing.SETTING: is_setting(own.name),
        _Standing.NUMBER: own.origin is Origin.INDEX or (frame.is_numeric(own) and not is_tally),
        _Standing.TALLY: frame.is_numeric(own),
        _Standing.INCIDENTAL: is_incidental(own.name) and own.name.casefold() != "name",
    }
    return next((standing for standing in holds if holds[standing]), _Standing.TEXT)


def _needed(found: Assignment, fields: list[Field]) -> list[Field]:
    """The likeliest fields that tell the rows apart as well as all of them do."""
    frame = found.frame
    standings = {own: _standing(found, own) for own in fields if _may_be_needed(found, own)}
    needed = [FILE, *(own for own in standings if standings[own] is _Standing.CERTAIN)]
    certain, size = len(needed), frame.count(needed)

    def likeliest_first(own: Field) -> tuple[int, bool, int, str]:
        return -standings[own], own.origin is not Origin.INDEX, len(frame.values(own)), own.text

    for own in sorted(standings.keys() - {*needed}, key=likeliest_first):
        if size < len(frame) and (more := frame.count([*needed, own])) > size:
            needed, size = [*needed, own], more
    for own in reversed(needed[certain:]):
        if frame.count(others := [other for other in needed if other != own]) == size:
            needed = others
    return needed


def _may_be_needed(found: Assignment, own: Field) -> bool:
    standing, size = _standing(found, own), len(found.frame.values(own))
    if standing >= _Standing.AXIS or own.is_slot:
        return True
    if "item" in found.keys or found.per_item:  # What else varies in a run is about an answer.
        return standing >= _Standing.NUMBER and size < VERY_MANY
    if standing is _Standing.TALLY and counts_steps(own.name):
        return False
    # Other counters and clocks run along with a step.
    return "step" not in found.keys or standing > _Standing.NUMBER or size < MANY


def _needs_row(found: Assignment, needed: list[Field]) -> bool:
    """Whether only their order tells many rows apart. A few duplicates are left to validation."""
    frame = found.frame
    if found.from_harness:
        return False
    if "item" not in found.keys and found.per_item:
        sure = [own for own in needed if own.is_slot or _standing(found, own) >= _Standing.SETTING]
        return not frame.identify(sure) and len(frame) > 2 * frame.count([FILE])
    counted = found.keys or any(found.key_named(own) in ("seed", "fold") for own in needed)
    return frame.count(needed) <= 0.7 * len(frame) if counted else not frame.identify(needed)


def _is_planned(found: Assignment, own: Field, needed: list[Field]) -> bool:
    """Whether a field is part of the design, which gives its levels equally many rows."""
    frame = found.frame
    if own.is_slot or _standing(found, own) >= _Standing.AXIS or known_as(frame.values(own)):
        return True
    sizes = np.bincount(frame.codes(own) + 1)[1:]
    is_even = bool(sizes.min() >= 0.8 * sizes.max())
    if found.per_item:  # Most fields describe the item, unless nothing else can be the system.
        has_system = any(found.key_named(other) == "system" for other in needed)
        return is_even and frame.count([FILE]) == 1 and not has_system
    return is_even or (not frame.is_numeric(own) and len(frame) < 10 * len(sizes) ** 2)
