"""Which parts of the fields' names are data: `cora.gcn.acc` is an `acc` of some task and system."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from truedigits.init.frame import Field, Origin, numbers_in
from truedigits.init.metric_names import may_be_score, metric_named, score_name
from truedigits.init.names import (
    is_benchmark,
    is_generic,
    is_hyperparameter,
    is_section,
    known_as,
    names_columns,
)
from truedigits.init.slots import Slot, marked, pieces_of
from truedigits.readers.fields import NEST
from truedigits.vocabulary import is_summary, key_of, split_of, words

_MANY = 20
_SAMPLE = 50
_VARIANT = re.compile(r"^\W*\d|macro|micro|weighted|top|best|norm|balanced|box|cls|^at", re.I)


@dataclass(frozen=True)
class Nested:
    """One of a file's fields, as one of several alike."""

    text: str
    """With a mark for each slot."""
    slots: tuple[Field, ...] = ()
    values: tuple[str, ...] = ()


@dataclass
class _Level:
    """One level of some fields' names, for all the levels above it that are alike."""

    fields: list[tuple[int, Sequence[str], tuple[str, ...]]] = field(default_factory=list)
    """Each field's number, its remaining levels, and the values of its slots so far."""


def nested(
    names: Sequence[str], texts_of: Callable[[int], list[str]], *, named_metric: bool, by_task: bool
) -> dict[int, Nested]:
    """Find the slots in the names of a file's fields.

    `named_metric` means that something else, such as the file's name, says what the numbers are.
    `by_task` means that no field names a system, so that the columns may be the systems.
    """
    top = _Level([(i, name.split(NEST), ()) for i, name in enumerate(names)])
    return dict(_Walk(texts_of, by_task).below(top, "", (), "", named_metric))


@dataclass(frozen=True)
class _Walk:
    texts_of: Callable[[int], list[str]]
    by_task: bool

    def below(
        self, node: _Level, above: str, slots: tuple[Field, ...], parent: str, named: bool
    ) -> Iterator[tuple[int, Nested]]:
        children: dict[tuple[str, bool], _Level] = {}
        for number, (first, *rest), values in node.fields:
            children.setdefault((first, not rest), _Level()).fields.append((number, rest, values))
        for is_leaf in (True, False):
            own = {name: child for (name, leaf), child in children.items() if leaf == is_leaf}
            groups = self._leaves(own, parent, named) if is_leaf else _branches(own, parent)
            for text, found, members in self._spread(own, groups, parent, len(slots)):
                inner = (*slots, *found)
                if is_leaf:
                    yield from ((n, Nested(above + text, inner, v)) for n, _, v in members.fields)
                else:
                    name = "" if found else text
                    is_named = named or bool(metric_named(name))
                    yield from self.below(members, above + text + NEST, inner, name, is_named)

    def _spread(
        self, own: dict[str, _Level], groups: list[list[str]], parent: str, depth: int
    ) -> Iterator[tuple[str, tuple[Field, ...], _Level]]:
        grouped = {name for group in groups for name in group}
        yield from ((name, (), child) for name, child in own.items() if name not in grouped)
        for group in groups:
            is_list = _are_indices(group)
            whole = is_list or len(group) == 1 or len(group) > 10 * _MANY
            pieces = [Slot(tuple(group), parent)] if whole else pieces_of(group, parent)
            text, slots = marked(pieces, "f", depth)
            origin = Origin.INDEX if is_list else Origin.KEY
            merged = _Level()
            for i, name in enumerate(group):
                more = tuple(slot.values[i] for slot in slots.values())
                merged.fields += [(n, rest, values + more) for n, rest, values in own[name].fields]
            yield text, tuple(Field(origin, mark, s.hint) for mark, s in slots.items()), merged

    def _leaves(self, own: dict[str, _Level], parent: str, named: bool) -> list[list[str]]:
        """The groups of sibling fields that hold one score for several runs, systems or items."""
        if _are_indices(own):
            return [list(own)] if own else []
        if is_section(parent):
            return []
        texts = {name: self._sample(child) for name, child in own.items()}
        numeric = [name for name in own if numbers_in(texts[name]) and not is_summary(name)]
        binary = [name for name in numeric if {*(numbers_in(texts[name]) or ())} <= {0, 1}]
        if len(binary) == len(own) >= _MANY:
            return [binary]
        by_metric: dict[object, list[str]] = {}
        for name in numeric:
            parsed = score_name(name)
            if _run_number(name):
                by_metric.setdefault(re.sub(r"\d+", "", name), []).append(name)
            elif parsed and parsed.extra and may_be_score(name) and not is_hyperparameter(name):
                by_metric.setdefault((parsed.metric, parsed.split), []).append(name)
        any_metric = any(metric_named(name) for name in numeric)
        groups = []
        for kind, names in by_metric.items():
            if len(names) < 2:
                continue
            if isinstance(kind, str):
                groups.append(names)
            elif metric_named(names[0]):
                groups += [names] * self._name_rivals(names)
            elif all(name in binary for name in names):
                groups += [names] * (not any_metric)
            elif not any_metric or names_columns(names):
                alike = _alike_in_size({name: texts[name] for name in names if name not in binary})
                is_sure = named or self.by_task or names_columns(alike)
                groups += [alike] * (len(alike) >= (2 if is_sure else 4))
        return groups

    def _name_rivals(self, names: list[str]) -> bool:
        """Whether `a_acc` and `b_acc` are one metric of two things, unlike `macro_f1`."""
        slots = [piece for piece in pieces_of(names) if isinstance(piece, Slot)]
        if len(slots) != 1 or any(metric_named(value) for value in slots[0].values):
            return False
        return bool(known_as(slots[0].values)) or (
            self.by_task and not any(map(_VARIANT.search, slots[0].values))
        )

    def _sample(self, node: _Level) -> list[str]:
        return [text for n, _, _ in node.fields[:_SAMPLE] for text in self.texts_of(n)[:_SAMPLE]]


def _alike_in_size(columns: dict[str, list[str]]) -> list[str]:
    """The columns on a common scale, which leaves out a column of sizes or times."""
    sizes = {name: np.nanmax(np.abs(numbers_in(own) or [0])) for name, own in columns.items()}
    usual = np.median([*sizes.values()])
    return [name for name, size in sizes.items() if usual / 100 <= size <= 10 * usual]


def _run_number(name: str) -> bool:
    """Whether a name numbers a run, as `seed0`, `acc_fold_1` and a bare number do."""
    found = re.search(r"([A-Za-z]+)[-_ ]?\d+", name)
    word = found[1].casefold() if found else ""
    return name.isdecimal() or word == "split" or key_of(word) in ("seed", "run")


def _are_indices(names: Sequence[str] | dict[str, _Level]) -> bool:
    return {*names} == {*map(str, range(len(names)))}


def _branches(own: dict[str, _Level], parent: str) -> list[list[str]]:
    """The largest set of siblings that hold alike fields, and whose names are no part of those."""
    if _are_indices(own):
        return [list(own)] if own else []
    if is_section(parent):
        return []
    headings = {name for name, child in own.items() if _is_heading(name, child)}
    if len(own) > _MANY and len(headings) < len(own) / 10:
        headings.clear()  # Among many names, one that reads like a metric is a name all the same.
    shapes = {
        name: {re.sub(r"\d+", "0", rest[-1]) for _, rest, _ in child.fields}
        for name, child in own.items()
        if name not in headings
    }
    common = Counter(leaf for shape in shapes.values() for leaf in shape)
    usual = {leaf for leaf, times in common.items() if times > 1}
    alike = [name for name, shape in shapes.items() if 2 * len(shape & usual) >= len(shape)]
    if len(alike) > 1:  # One may have details of its own, beside the score that all have.
        direct = {n: {rest[0] for _, rest, _ in own[n].fields if not rest[1:]} for n in shapes}
        scores = {*filter(metric_named, set.intersection(*(direct[n] for n in alike)))}
        alike = [name for name in shapes if name in alike or scores & direct[name]]
    if known_as(alike):  # A task may have a metric of its own.
        own_metric = (name for name, shape in shapes.items() if any(map(metric_named, shape)))
        alike = [*dict.fromkeys([*alike, *own_metric, *filter(is_benchmark, shapes)])]
    return [alike] if len(alike) > 1 else []


def _is_heading(name: str, node: _Level) -> bool:
    """Whether a level says what its numbers are, rather than whose."""
    parsed = score_name(name)
    own_metrics = any(metric_named(rest[-1]) for _, rest, _ in node.fields[:_SAMPLE])
    if parsed and parsed.metric and not (parsed.extra and own_metrics):
        return True
    plain = all(is_generic(word) and not key_of(word) for word in words(name))
    counts = key_of(name) and not any(map(str.isdigit, name))
    in_list = all(rest[0].isdecimal() for _, rest, _ in node.fields[:_SAMPLE])
    is_split = split_of(name) and not known_as([name]) and words(name)[-1] != "training"
    return bool(
        plain
        or counts
        or is_section(name)
        or is_summary(name)
        or name.casefold().endswith("avg")
        or (in_list and parsed is None)
        or is_split
    )
