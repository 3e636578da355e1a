"""Choosing each task's metric, and declaring its label, scale, direction and N."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from truedigits.errors import count, listing
from truedigits.init.binding import SOURCE, Binding
from truedigits.init.draft import Question
from truedigits.init.names import FieldName, in_settings, parse_name, split_of
from truedigits.init.raw import WIDE, RawResults, plain, score_fields
from truedigits.vocabulary import sounds_lower_is_better, words

_MAX_OPTIONS = 6
_GRADER = re.compile(r"match|exact|includes|answer|choice|pattern|graded|scorer|verify|correct")
_UNWANTED = re.compile(r"attack|forget|jailbreak|refus|bias|harm|halluc|false|incorrect|not_")
_ENOUGH_ANSWERS = 10
_SIZE = re.compile(
    r"(.*_)?avg_support|(n|num|total)(_(items|examples|samples|questions|instances))?"
    r"|size|items|examples|samples"
)
_FEWEST_ITEMS = 20


@dataclass(frozen=True)
class TableMetrics:
    """The table's metrics by their labels, the first of them by name, and the tasks to show."""

    first: str
    labels: list[str]
    tasks: list[str] | None = None
    others: tuple[str, ...] = ()
    """Fields with further metrics."""


def declare_computed(binding: Binding, compute: str, label: str, prediction: str) -> TableMetrics:
    draft, title = binding.draft, "Accuracy" if compute == "accuracy" else compute.upper()
    draft.put(("metrics", compute, "label"), title)
    draft.put(
        ("metrics", compute, "compute"), compute, f"from `{plain(label)}` and `{plain(prediction)}`"
    )
    if compute == "accuracy":
        draft.put(("metrics", compute, "percent"), True)
    for ours, theirs in (
        ("label", label),
        ("score" if compute == "auc" else "prediction", prediction),
    ):
        if ours != theirs:
            draft.put((*SOURCE, "columns", ours), binding.spelled(theirs))
    return TableMetrics(compute, [title])


def declare_read(binding: Binding, context: list[str]) -> TableMetrics:
    """`context` holds what the paths and the kept rows say about the metric and the split."""
    raw, scores = binding.raw, score_fields(binding.raw)
    known = any(parsed.metric for parsed in scores.values())
    by_task = binding.roles.get("task")
    tasks: dict[tuple[str, ...], list[str | None]] = {}
    left_out = []
    for task, part in raw.split_by(by_task):
        if best := _headline(binding, part, scores, known=known):
            tasks.setdefault(best, []).append(task)
        else:
            left_out.append(str(task))
    names, labels = list[str](), []
    for fields, own in sorted(tasks.items(), key=lambda t: (-len(t[1]), scores[t[0][0]].rank)):
        part = raw.where(raw.frame[by_task].isin(own)) if by_task else raw
        name, label = _declare(binding, part, fields, scores, context, names)
        for task in own if names else ():
            binding.draft.put(("tasks", str(task), "metric"), name, "the best that this task has")
        names.append(name)
        labels.append(label)
    if left_out:
        binding.draft.notes.append(
            f"Left out {count(len(left_out), 'task')} with no metric of a known direction: "
            f"{listing(left_out, 4)}."
        )
    shown = [task for task in binding.values("task") if task not in left_out]
    used = {field for fields in tasks for field in fields}
    split = scores[next(iter(tasks))[0]].split
    others = [f for f, p in scores.items() if p.metric and p.split == split and f not in used]
    others.sort(key=lambda field: len(scores[field].extra))
    return TableMetrics(names[0], labels, shown if left_out else None, tuple(map(plain, others)))


def _headline(
    binding: Binding, task: RawResults, scores: dict[str, FieldName], *, known: bool
) -> tuple[str, ...]:
    """The best field for one task, or those that are equally good."""
    by_system, held = binding.columns("system"), task.filled.any().to_dict()
    present = [f for f in scores if held[f] and (scores[f].metric or not known)]
    likeliest = min((scores[field].rank[:2] for field in present), default=None)
    present = [field for field in present if scores[field].rank[:2] == likeliest]
    if len(present) < 2:
        return tuple(present)

    def merit(field: str) -> tuple[object, ...]:
        parsed, systems = scores[field], task.where(task.filled[field]).count(by_system)
        return -systems, parsed.rank, bool(parsed.metric and parsed.extra)

    merits = {field: merit(field) for field in present}
    top = min(merits.values())
    distinct: dict[object, str] = {}
    for field in (field for field in present if merits[field] == top):
        distinct.setdefault(tuple(task.frame[field].fillna("")), field)
    return tuple(distinct.values())


def _declare(
    binding: Binding,
    raw: RawResults,
    fields: tuple[str, ...],
    scores: dict[str, FieldName],
    context: list[str],
    taken: list[str],
) -> tuple[str, str]:
    draft, field = binding.draft, fields[0]
    if len(fields) > 1:
        options = {binding.spelled(field): field for field in fields[:_MAX_OPTIONS]}
        text = f"Which of {count(len(fields), 'field')} like `{plain(field)}` holds the metric?"
        if scores[field].metric is None:
            text += " (If they are tasks or systems, the field is '{task}' or '{system}'.)"
        field = options[draft.fork(text, list(options))]
    parsed = _in_context(scores[field], context)
    name = _name(field if len(fields) == 1 else "", parsed, taken)
    label = _label(raw, field, parsed, context)
    draft.put(("metrics", name, "label"), label)
    if name != field:
        draft.put((*SOURCE, "columns", name), binding.spelled(field), binding.explained(field))
    if _declare_scale(binding, raw, name, field, parsed):
        _declare_sizes(binding, raw, field, parsed.split)
    _declare_direction(binding, raw, name, field, parsed)
    if parsed.split == "training":
        draft.notes.append(f"`{plain(field)}` is a training metric. No test metric was found.")
    return name, label


def _in_context(parsed: FieldName, context: list[str]) -> FieldName:
    """A field called `value` takes its meaning from a file called `accuracy.csv`."""
    for text in context:
        vague = not parsed.extra and (parsed.metric is None or parsed.metric.name == "score")
        if vague and (outer := parse_name(text)) and outer.metric:
            parsed = replace(parsed, metric=outer.metric, extra=outer.extra)
        parsed = replace(parsed, split=parsed.split or split_of(text))
    return parsed


def _name(field: str, parsed: FieldName, taken: list[str]) -> str:
    """The field's own name where that reads well in a config."""
    own = re.fullmatch(r"(?!.*neg|ys$|value$)[A-Za-z]\w*", field, re.ASCII)
    name = field if own else parsed.metric.name if parsed.metric else "score"
    return name if name not in taken else f"{name}{len(taken) + 1}"


def _label(raw: RawResults, field: str, parsed: FieldName, context: list[str]) -> str:
    """A name with words that we do not know, such as `acc_norm`, stays as it is."""
    answers = WIDE in field and raw.is_binary(field)
    if parsed.extra and not answers:
        return next(t for t in (plain(field), *context) if parsed.extra[0] in words(t))
    label = parsed.metric.label if parsed.metric else "accuracy" if answers else "score"
    label = f"{parsed.split} {label}" if parsed.split else label
    return label[0].upper() + label[1:] if label[:2].islower() and "@" not in label else label


def _declare_scale(
    binding: Binding, raw: RawResults, name: str, field: str, parsed: FieldName
) -> bool:
    """Gives whether the metric is a share of items."""
    draft, values, metric = binding.draft, raw.numbers(field), parsed.metric
    low, high = min(values), max(values)
    graded = raw.format == "inspect" and low >= 0 and high <= 1
    answers = raw.is_binary(field) and raw.as_numbers(field).count() >= _ENOUGH_ANSWERS
    scale = "share" if graded or answers else metric and metric.scale
    if metric and not metric.higher_is_better and high <= 0 and low < 0:
        draft.put((*SOURCE, "scale", name), -1, "the files hold it negated")
    if scale != "share" and any(text.endswith("%") for text in raw.values(field)):
        scale = "percent"
    if scale not in ("share", "percent") or low < 0 or high > 100:
        return False
    if scale == "share":
        draft.put(("metrics", name, "type"), "proportion", "a share of the test items")
    draft.put(("metrics", name, "percent"), True)
    if high > 1 and _has_fractions(binding, raw, field):
        text = (
            f"Some runs have `{plain(field)}` above 1 and some do not. If fractions are mixed "
            "with percentages, give each kind a source of its own, with its `scale`."
        )
        draft.decide((*SOURCE, "scale", name), Question(text, {"0.01": "all are percentages"}))
    elif high > 1:
        draft.put((*SOURCE, "scale", name), 0.01, f"the files hold percentages, up to {high:g}")
    return scale == "share"


def _has_fractions(binding: Binding, raw: RawResults, field: str) -> bool:
    """Whether some run never rises above 1."""
    numbers = raw.as_numbers(field)
    if not (binding.is_free("step") and binding.is_free("item")):
        numbers = raw.grouped(numbers, binding.columns("system", "task", "seed")).max()
    return bool(numbers.between(0, 1, inclusive="right").any())


def _declare_direction(
    binding: Binding, raw: RawResults, name: str, field: str, parsed: FieldName
) -> None:
    path = ("metrics", name, "higher_is_better")
    if found := _direction(raw, field, parsed):
        binding.draft.put(path, *found)
    elif binding.is_free("system"):
        binding.draft.put(path, True, "the files do not say; with one system nothing is ranked")
    else:
        text = f"Is a higher `{plain(field) or name}` better?"
        binding.draft.decide(path, Question(text, {"true": "", "false": ""}))


def _direction(raw: RawResults, field: str, parsed: FieldName) -> tuple[bool, str] | None:
    """Whether higher is better, and why, where the name leaves no doubt."""
    own, metric = "_".join(words(plain(field))), parsed.metric
    if metric and not metric.higher_is_better:
        return False, "by its name"
    if _UNWANTED.search(own):
        return None
    if sounds_lower_is_better(own):
        plainly = (metric is None or metric.name == "score") and min(raw.numbers(field)) >= 0
        return (False, "by its name") if plainly else None
    if metric and metric.name != "score":
        return True, "by its name"
    if metric and not parsed.extra:
        return True, "as for most scores"
    answers = raw.is_binary(field) or raw.format == "inspect"
    return (True, "1 is a right answer") if answers and (not own or _GRADER.search(own)) else None


def _declare_sizes(binding: Binding, raw: RawResults, score: str, split: str | None) -> None:
    if not binding.is_free("item") or raw.format in ("lm-eval", "hf-trainer"):
        return
    for name, task in raw.split_by(binding.roles.get("task")):
        for field in task.fields:
            if size := _size(task, field, score, split):
                path = (*SOURCE, "n_items") if name is None else ("tasks", name, "n_items")
                binding.draft.put(path, size, f"from `{plain(field)}`")
                break


def _size(task: RawResults, field: str, score: str, split: str | None) -> int | None:
    name = plain(field)
    rest = "_".join(word for word in words(name) if not split_of(word))
    if in_settings(name) or not _SIZE.fullmatch(rest) or len(task.values(field)) != 1:
        return None
    size = next(iter(task.numbers(field)), 0)
    if size < _FEWEST_ITEMS or size % 1 or split_of(name) not in (None, split or "test"):
        return None
    # A bare `n` may count seeds or training data, unless every score is a whole number of items.
    scale = 100 if max(task.numbers(score)) > 1 else 1
    counts = [value / scale * size for value in task.numbers(score)]
    whole = all(abs(each - round(each)) < 0.01 for each in counts)
    return int(size) if split_of(name) or (whole and size % 100) else None
