"""Choosing and declaring each task's metric."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from truedigits.errors import count, listing
from truedigits.init.binding import SOURCE, Binding
from truedigits.init.evidence import WIDE, Evidence, plain
from truedigits.init.meanings import Reading, read_name
from truedigits.init.scales import declare_direction, declare_scale
from truedigits.init.scores import candidates
from truedigits.init.sizes import declare_sizes
from truedigits.init.words import split_of
from truedigits.vocabulary import words

_MAX_OPTIONS = 6


@dataclass(frozen=True)
class Chosen:
    """The table's metrics by their labels, the first of them by name, and the tasks to show."""

    first: str
    labels: list[str]
    tasks: list[str] | None = None
    others: tuple[str, ...] = ()
    """Fields with further metrics."""


def declare_computed(binding: Binding, compute: str, label: str, guess: str) -> Chosen:
    draft, title = binding.draft, "Accuracy" if compute == "accuracy" else compute.upper()
    draft.put(("metrics", compute, "label"), title)
    draft.put(
        ("metrics", compute, "compute"), compute, f"from `{plain(label)}` and `{plain(guess)}`"
    )
    if compute == "accuracy":
        draft.put(("metrics", compute, "percent"), True)
    for ours, theirs in (("label", label), ("score" if compute == "auc" else "prediction", guess)):
        if ours != theirs:
            draft.put((*SOURCE, "columns", ours), binding.spelled(theirs))
    return Chosen(compute, [title])


def declare_read(binding: Binding, context: list[str]) -> Chosen:
    """`context` holds what the paths and the kept rows say about the metric and the split."""
    data, readings = binding.evidence, candidates(binding.evidence)
    by_task = data.groups(binding.columns("task"))
    known = any(reading.meaning for reading in readings.values())
    tasks: dict[tuple[str, ...], list[str | None]] = {}
    left_out = []
    for key, rows in by_task.items():
        if best := _headline(binding, data.take(rows), readings, known=known):
            tasks.setdefault(best, []).append(key[0] if key else None)
        else:
            left_out.append(str(key[0]))
    names, labels = list[str](), []
    for fields, own in sorted(tasks.items(), key=lambda t: (-len(t[1]), readings[t[0][0]].rank)):
        part = data.take(sorted(row for task in own for row in by_task[(task,) if task else ()]))
        name, label = _declare(binding, part, fields, readings, context, names)
        for task in own if names else ():
            binding.draft.put(("tasks", str(task), "metric"), name, "the best that this task has")
        names.append(name)
        labels.append(label)
    if left_out:
        binding.draft.remarks.append(
            f"Left out {count(len(left_out), 'task')} with no metric of a known direction: "
            f"{listing(left_out, 4)}."
        )
    shown = [task for task in binding.values("task") if task not in left_out]
    used = {field for fields in tasks for field in fields}
    split = readings[next(iter(tasks))[0]].split
    others = [f for f, r in readings.items() if r.meaning and r.split == split and f not in used]
    others.sort(key=lambda field: len(readings[field].extra))
    return Chosen(names[0], labels, shown if left_out else None, tuple(map(plain, others)))


def _headline(
    binding: Binding, task: Evidence, readings: dict[str, Reading], *, known: bool
) -> tuple[str, ...]:
    """The best field for one task, or those that are equally good."""
    systems = task.keys(binding.columns("system"))

    def merit(field: str) -> tuple[object, ...]:
        reading = readings[field]
        pairs = zip(systems, task.columns[field], strict=True)
        covered = len({system for system, cell in pairs if cell})
        return reading.rank[:2], -covered, reading.rank, bool(reading.meaning and reading.extra)

    present = [f for f, r in readings.items() if any(task.columns[f]) and (r.meaning or not known)]
    merits = {field: merit(field) for field in present}
    top = min(merits.values(), default=None)
    distinct: dict[object, str] = {}
    for field in (field for field in present if merits[field] == top):
        distinct.setdefault(tuple(task.columns[field]), field)
    return tuple(distinct.values())


def _declare(
    binding: Binding,
    data: Evidence,
    fields: tuple[str, ...],
    readings: dict[str, Reading],
    context: list[str],
    taken: list[str],
) -> tuple[str, str]:
    draft, field = binding.draft, fields[0]
    if len(fields) > 1:
        options = {binding.spelled(field): field for field in fields[:_MAX_OPTIONS]}
        text = f"Which of {count(len(fields), 'field')} like `{plain(field)}` holds the metric?"
        if readings[field].meaning is None:
            text += " (If they are tasks or systems, the field is '{task}' or '{system}'.)"
        field = options[draft.fork(text, list(options))]
    reading = _in_context(readings[field], context)
    name = _name(field if len(fields) == 1 else "", reading, taken)
    label = _label(data, field, reading, context)
    draft.put(("metrics", name, "label"), label)
    if name != field:
        draft.put((*SOURCE, "columns", name), binding.spelled(field), binding.explained(field))
    if declare_scale(binding, data, name, field, reading):
        declare_sizes(binding, data, field, reading.split)
    declare_direction(binding, data, name, field, reading)
    if reading.split == "training":
        draft.remarks.append(f"`{plain(field)}` is a training metric. No test metric was found.")
    return name, label


def _in_context(reading: Reading, context: list[str]) -> Reading:
    """A field called `value` takes its meaning from a file called `accuracy.csv`."""
    for text in context:
        vague = not reading.extra and (reading.meaning is None or reading.meaning.name == "score")
        if vague and (outer := read_name(text)) and outer.meaning:
            reading = replace(reading, meaning=outer.meaning, extra=outer.extra)
        reading = replace(reading, split=reading.split or split_of(text))
    return reading


def _name(field: str, reading: Reading, taken: list[str]) -> str:
    """The field's own name where that reads well in a config."""
    own = re.fullmatch(r"(?!.*neg|ys$|value$)[A-Za-z]\w*", field, re.ASCII)
    name = field if own else reading.meaning.name if reading.meaning else "score"
    return name if name not in taken else f"{name}{len(taken) + 1}"


def _label(data: Evidence, field: str, reading: Reading, context: list[str]) -> str:
    """A name with words that we do not know, such as `acc_norm`, stays as it is."""
    answers = WIDE in field and data.is_binary(field)
    if reading.extra and not answers:
        return next(t for t in (plain(field), *context) if reading.extra[0] in words(t))
    label = reading.meaning.label if reading.meaning else "accuracy" if answers else "score"
    label = f"{reading.split} {label}" if reading.split else label
    return label[0].upper() + label[1:] if label[:2].islower() and "@" not in label else label
