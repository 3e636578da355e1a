"""A config in the making: its values, the reason for each, and what is left to the user."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from textwrap import wrap
from typing import Any

import yaml

from truedigits.config.document import FILL_IN, KeyPath
from truedigits.config.versions import NEWEST
from truedigits.init.choices import Question

STARTER = """\
# Describe your results here, then run `truedigits build`. `truedigits check` tries it first.
# To have this file written for you, delete it and run `truedigits init RESULTS_FOLDER`.
version: 2

sources:
  main:
    # {system}, {task} and {seed} are read from each path. They may be columns instead.
    files: results/raw/{system}/{task}/seed{seed}.csv
    # Our name: the field in your files. Dots reach into JSON, as in metrics.test.accuracy.
    # Leave `item` out where a file holds one total.
    columns: {item: id, acc: correct}
    # scale: {acc: 0.01}      # where the files hold 81.2 rather than 0.812
    # select: last            # where they hold training curves

metrics:
  acc: {label: Accuracy, type: proportion, percent: true, higher_is_better: true}
  # rmse: {label: RMSE, higher_is_better: false}

# Names in print, and their order.
# systems:
#   base: {label: BERT}
#   ours: {label: Ours}
# tasks:
#   mnli: {label: MNLI, n_items: 9815}    # N, where the files hold only totals
#   housing: {metric: rmse}               # a task's own metric

tables:
  main:
    kind: leaderboard
    source: main
    metrics: [acc]
    caption: Test accuracy.
    # baseline: base          # adds comparisons, and sentences for the text
"""
"""The config for a project that has no results to look at."""

SOURCE, TABLE = ("sources", "main"), ("tables", "main")

_WIDTH = 100
_SECTIONS = ("sources", "metrics", "factors", "systems", "tasks", "tables")


@dataclass(frozen=True)
class _DraftValue:
    value: Any
    why: str | None
    question: str | None = None


@dataclass
class ConfigDraft:
    notes: list[str] = field(default_factory=list)
    """What was seen and left out. It is printed, and heads the config."""
    questions: list[Question] = field(default_factory=list)
    """The values are those of the recommended answers."""
    open: list[Question] = field(default_factory=list)
    """The questions that are left to the user, each as a FILL_IN."""
    places: dict[object, KeyPath] = field(default_factory=dict)
    """The key that gives each field its role."""
    metric_names: dict[object, str] = field(default_factory=dict)
    """By the `kind` of each measure that the table shows."""
    in_fractions: list[str] = field(default_factory=list)
    """The systems whose scores are fractions, where those of the others are percentages."""
    entries: dict[KeyPath, _DraftValue] = field(default_factory=dict)

    def put(self, path: KeyPath, value: object, why: str | None = None) -> None:
        """Set a value. With `why`, it gets a comment that marks it as a guess."""
        self.entries[path] = _DraftValue(value, why)

    def get(self, path: KeyPath, default: Any = None) -> Any:
        return self.entries[path].value if path in self.entries else default

    def text(self) -> str:
        head = "Written by `truedigits init`. Check each guess, then run `truedigits build`."
        lines = [line for note in (head, *self.notes) for line in _comment(note, "")]
        lines.append(f"version: {NEWEST}")
        tree: dict[Any, Any] = {}
        for (*above, key), entry in self._with_questions().items():
            reduce(lambda node, name: node.setdefault(name, {}), above, tree)[key] = entry
        for section in filter(tree.__contains__, _SECTIONS):
            depth = 2 if section in (SOURCE[0], TABLE[0]) else 1
            lines += ["", *_block({section: tree[section]}, "", depth)]
        return "".join(f"{line}\n" for line in lines)

    def _with_questions(self) -> dict[KeyPath, _DraftValue]:
        """The entries, with each open question attached to the key that it is about."""
        entries, asked = dict(self.entries), dict[KeyPath, list[str]]()
        for question in self.open:
            about = question.about
            paths = [about, SOURCE + about, TABLE + about] if isinstance(about, tuple) else []
            paths += [self.places.get(about, ()), (*SOURCE, "files")]
            first, *others = question.answers
            asked.setdefault(next(filter(entries.__contains__, paths)), []).extend(
                [
                    f"{question.text} Recommended: {first.text}.",
                    *(f"For {each.text}, run `init` with `{each.flags}`." for each in others),
                ]
            )
        for path, texts in asked.items():
            value = entries[path].value
            last = f"For what is recommended, write: {_flow(value)}"
            entries[path] = _DraftValue(value, None, " ".join([*texts, last]))
        return entries


def _block(node: Mapping[str, Any], indent: str, depth: int) -> Iterator[str]:
    """The lines of a mapping. Below `depth`, it stands on one line if it fits."""
    for key, child in node.items():
        start = f"{indent}{_flow(key)}:"
        if isinstance(child, dict) and depth <= 0 and not any(v.question for v in child.values()):
            values = {name: each.value for name, each in child.items()}
            reasons = dict.fromkeys(each.why for each in child.values() if each.why)
            if len(f"{start} {_flow(values)}") <= _WIDTH and len(reasons) < 2:
                child = _DraftValue(values, next(iter(reasons), None))
        if isinstance(child, dict):
            yield start
            yield from _block(child, indent + "  ", depth - 1)
        elif child.question:
            # The build repeats the comment that stands on a FILL_IN's own line.
            yield f"{start} {FILL_IN}  # {_printable(child.question)}"
        else:
            yield from _entry(start, child, indent)


def _entry(start: str, entry: _DraftValue, indent: str) -> Iterator[str]:
    line, comment = f"{start} {_flow(entry.value)}", f"guess: {entry.why}"
    if entry.why and len(line) + len(comment) + 4 <= _WIDTH:
        yield f"{line}  # {_printable(comment)}"
        return
    yield from _comment(comment, indent) if entry.why else ()
    if len(line) > _WIDTH and isinstance(entry.value, list):
        yield from (start, *(f"{indent}  - {_flow(each)}" for each in entry.value))
    else:
        yield line


def _flow(value: object) -> str:
    """One line of YAML that reads back as `value`, whatever characters it holds."""
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_flow(key)}: {_flow(own)}' for key, own in value.items())}}}"
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    text = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=1 << 30
    )
    return text.strip()[1:-1]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _comment(text: str, indent: str) -> list[str]:
    start = f"{indent}# "
    return wrap(
        _printable(text),
        _WIDTH,
        initial_indent=start,
        subsequent_indent=start,
        break_long_words=False,
        break_on_hyphens=False,
    )
