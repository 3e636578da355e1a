"""The fields that vary within a run: its items, its steps, and those that only count rows."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from truedigits.config.source import STEP
from truedigits.init.choices import answer
from truedigits.init.frame import FILE, ROW, Field, Frame, Origin
from truedigits.init.metric_names import counts_steps
from truedigits.init.names import is_item_name, is_outcome, is_setting, known_as
from truedigits.init.roles import Assignment
from truedigits.init.slots import are_seeds, are_serial
from truedigits.readers import TOOLS
from truedigits.vocabulary import words

OF_RUNS = ("system", "task", "seed", "fold", "run")
"""The keys that tell runs apart."""
SEVERAL, MANY, VERY_MANY = 10, 20, 200

_LONG_TEXT, _MOST_SEEDS = 60, 30
_FILE_NAME = re.compile(r".+\.(png|jpe?g|tiff?|wav|flac|mp[34]|nii(\.gz)?|txt)", re.I)
_MEANINGS = {
    "seed": "independent runs",
    "step": "steps of training",
    "item": "test cases",
    "rows": "set-ups",
}


def bind_item(found: Assignment, fields: list[Field]) -> None:
    """Bind the item: a field that is unique within a run and comes again in the others."""
    frame = found.frame
    if found.from_harness:
        for own in (f for f in fields if f.text == found.records.defaults.get("item")):
            found.bind("item", own, "the format's own")
        return

    def merit(own: Field) -> tuple[bool, bool, int, int]:
        """A sort key. An answer's own text is unique too, but does not come again."""
        values, named = frame.values(own), found.key_named(own) == "item" or is_item_name(own.name)
        return named, 1.5 * len(values) < len(frame), len(values), -len(values[0])

    if items := [own for own in fields if _may_be_item(found, own) and _is_item(found, own)]:
        best = max(items, key=merit)
        why = "by its name" if merit(best)[0] else "each run has one score for each of these"
        found.bind("item", best, why)


def _may_be_item(found: Assignment, own: Field) -> bool:
    frame = found.frame
    if found.key_named(own) in (*OF_RUNS, STEP) or counts_steps(own.name):
        return False
    if own.origin is Origin.PATH:  # A file for each answer.
        return found.per_item and frame.identify([FILE])
    is_id = frame.is_whole(own) or not frame.is_numeric(own)
    return is_id and own.origin in (Origin.COLUMN, Origin.KEY) and not known_as(frame.values(own))


def _is_item(found: Assignment, own: Field) -> bool:
    frame, values = found.frame, found.frame.values(own)
    recurs, is_key = len(values) < len(frame), found.key_named(own) == "item"
    if is_item_name(own.name) and not is_setting(own.name):
        is_id = words(own.name)[-1] == "id" and recurs
        if len(values) >= (SEVERAL / 2 if is_id else SEVERAL):
            return True
    sizes = np.bincount(frame.codes(own) + 1)[1:]
    if found.per_item and (
        is_key or (len(values) >= SEVERAL and np.ptp(sizes) <= sizes.mean() / 2)
    ):
        return True
    if not recurs or len(frame) < MANY:
        return False
    if all(value.count(" ") > 3 and "=" not in value for value in values):  # They are sentences.
        return True
    is_long = np.mean([len(value) for value in values[:MANY]]) > _LONG_TEXT
    like_ids = is_long or len(values) >= VERY_MANY or all(map(_FILE_NAME.fullmatch, values))
    return len(values) >= MANY and (is_key or bool(like_ids and not frame.is_numeric(own)))


def bind_step(found: Assignment, fields: list[Field]) -> None:
    """Bind the step: a field that rises within a run, unlike the epoch at which it stopped."""
    frame, steps = found.frame, []
    for own in fields:
        named = found.key_named(own) == STEP or counts_steps(own.name)
        if not named or is_outcome(own.name) or not frame.is_numeric(own):
            continue
        by_a_tool = own.text == STEP and found.records.family.format in TOOLS
        if own.is_slot and not words(own.name)[-1].endswith("s"):  # `epochs10` is a setting.
            steps.append(own)
        elif own.origin is Origin.COLUMN and frame.filled(own).all():
            steps += [own] if by_a_tool or _rises(frame, own) else []
    if steps:
        finest = max(steps, key=lambda own: (frame.count([FILE, own]), own.text == STEP))
        found.bind(STEP, finest, "it rises in each run")


def _rises(frame: Frame, own: Field) -> bool:
    """Whether a field rises within each file, apart from runs that start again."""
    steps = pd.Series(frame.numbers(own))
    by_file = frame.grouped(steps, [FILE])
    changes = by_file.diff()
    rises, falls = changes[changes > 0], (changes < 0) & (steps > by_file.transform("min"))
    regular = rises.nunique() == 1 or len(rises) > 5 or ((changes < 0) & ~falls).any()
    return bool(len(rises) and regular and falls.sum() <= len(rises) / 8)


def doubt_flat_steps(found: Assignment, step: Field, others: list[Field]) -> None:
    """Rebind a step such as `iteration` as the seed if the scores show no trend along it."""
    size = len(found.frame.values(step))
    is_short = 2 < size <= _MOST_SEEDS and len(found.frame) >= 2 * MANY and not found.per_item
    is_free = not any(_is_seed(found, own) for own in others) and "epoch" not in words(step.name)
    if is_short and is_free and not _has_trend(found, step, others, size):
        found.bind("seed", found.keys.pop(STEP), "the scores show no trend along it")
        _ask(found, step, ["seed", STEP])


def only_counts(found: Assignment, own: Field) -> bool:
    """Whether a field numbers the rows and does not say what they are."""
    frame, key = found.frame, found.key_named(own) if own is not FILE else None
    if own.origin is Origin.INDEX:
        return True
    if own is FILE or own.origin in (Origin.PATH, Origin.SETTING) or key in OF_RUNS:
        return False
    if key in ("sample", "item"):
        return are_serial(frame.values(own))
    many = frame.is_numeric(own) and len(frame.values(own)) >= SEVERAL
    return many and not is_setting(own.name) and _rises(frame, own)


def bind_counter(found: Assignment, axis: Field, others: list[Field], fields: list[Field]) -> None:
    """Decide what a field that only counts rows is, by how the scores run along it."""
    keys, name = found.keys, found.key_named(axis)
    size = int(found.frame.grouped(found.frame.codes(axis), others).size().median())
    seeded = "seed" in keys or any(_is_seed(found, own) for own in fields if own != axis)
    # A column or a key of an unknown name may as well be an amount that was varied.
    may_be_amount = axis.origin in (Origin.COLUMN, Origin.KEY) and not name
    is_sure = not may_be_amount
    if "item" in keys and (STEP in keys or not counts_steps(axis.name)):
        key, why = "sample", "repeated answers to one item"
    elif axis is ROW and STEP in keys and seeded:
        key, why, is_sure = STEP, "some runs started again, and their last rows count", False
    elif found.per_item and STEP not in keys and size >= SEVERAL:
        key, why, is_sure = "item", "right-or-wrong answers", True
    elif name in ("seed", "run", "fold") and not seeded:
        key, why = "fold" if name == "fold" else "seed", "by its name"
    elif STEP not in keys and (_has_trend(found, axis, others, size) or counts_steps(axis.name)):
        key, why = STEP, "the scores follow a curve along it"
    else:
        is_history = seeded or found.records.options or {"val", "train"} & {*words(axis.name)}
        key = "item" if seeded or size > _MOST_SEEDS else "seed"
        key = STEP if is_history and STEP not in keys else key
        is_bare = axis.origin is Origin.INDEX and not words(found.measure.name)
        why = f"they look like {_MEANINGS[key]}"
        is_sure = is_bare if key == "seed" else key == "item" and STEP in keys
    found.bind(key, axis, why)
    if not is_sure:
        free = (other for other in ("seed", STEP, "item") if other not in keys)
        _ask(found, axis, [key, *free, *["rows"] * may_be_amount])


def _ask(found: Assignment, axis: Field, keys: Iterable[str]) -> None:
    answers = (answer(_MEANINGS.get(k, "repeats"), **{k: found.handles[axis]}) for k in keys)
    found.ask(f"What are {found.shown(axis)}?", axis, *answers)


def _is_seed(found: Assignment, own: Field) -> bool:
    numbered = own.origin is Origin.PATH and are_seeds(found.frame.values(own))
    return numbered or found.key_named(own) in ("seed", "fold")


def _has_trend(found: Assignment, axis: Field, others: list[Field], size: int) -> bool:
    """Whether each score is near the one before it, or they move one way."""
    frame = found.frame
    scores = frame.grouped(frame.numbers(found.measure.field), others).rank()
    places = frame.grouped(frame.numbers(axis), others).rank()
    x, y = (own - frame.grouped(own, others).transform("mean") for own in (places, scores))
    if size < 3 or not (y * y).sum():
        return False
    slope = (x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum())
    memory = (y * frame.grouped(y, others).shift()).sum() / (y * y).sum()
    chance = 1 / np.sqrt(len(frame) - frame.count(others))
    return bool(max(abs(slope), memory) > min(max(3 * chance, 0.1), 0.99))
