"""A family's files as frames: their paths, their settings, and the fields of their records."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.errors import InputError, Problem
from truedigits.init import logs
from truedigits.init.frame import FILE, Field, Frame, Origin, Texts, numbers_in
from truedigits.init.metric_names import metric_named, score_name
from truedigits.init.names import (
    is_benchmark,
    is_generic,
    is_model,
    is_settings_file,
    known_as,
    plain,
)
from truedigits.init.nesting import Nested, nested
from truedigits.init.slots import MARK, are_opaque
from truedigits.init.survey import TEXT, Family, stem
from truedigits.readers.fields import NEST, as_text
from truedigits.readers.opening import Opener
from truedigits.readers.settings import entries_of
from truedigits.readers.sheet import ABSENT, RawFile, Sheet
from truedigits.readers.text_logs import plain_text
from truedigits.stats.arrays import Ints
from truedigits.vocabulary import key_of

HARNESSES = ("lm-eval", "inspect", "trec-eval")
"""The formats that say themselves what every field is."""

_STATE_FILE = "run.json"
_MOST_SHAPES, _MOST_COLUMNS, _LOGS_TO_STUDY = 4, 400, 8


@dataclass(frozen=True, eq=False)
class Records:
    """All values of a family's records, as text, sorted by field."""

    family: Family
    root: Path
    names: list[str]
    """The fields' names, with `NEST` between levels."""
    starts: Ints
    """Where each field's values start, and where the last one's end."""
    rows: Ints
    texts: Texts
    paths: Texts
    """Each record's file."""
    defaults: Mapping[str, str]
    """The format's own field for a key."""
    problems: list[Problem]
    options: Mapping[str, list[str]] = field(default_factory=dict)
    """The options without which a source cannot read the files: `extract`, for text logs."""

    def texts_of(self, number: int) -> list[str]:
        found: list[str] = self.texts[self.starts[number] : self.starts[number + 1]].tolist()
        return found

    def fields_like(self, text: str) -> tuple[dict[str, dict[str, str]], list[str]]:
        """The fields that a text with marks stands for, with the marks' values, and the others."""
        members = {
            self.names[n]: dict(zip(MARK.findall(text), own.values, strict=True))
            for n, own in self._nested.items()
            if own.text == text
        }
        return members, [name for name in self.names if name not in members]

    @cached_property
    def title(self) -> str:
        """What all the files are called, and the two folders above them."""
        parts = self.family.pattern[0].rstrip("\0/").split("/")
        return "/".join(plain(part) for part in (*parts[-3:-1], stem(parts[-1])))

    @cached_property
    def names_in_path(self) -> dict[str, str | None]:
        """What the paths call the only system and the only task."""
        *folders, last = self.family.pattern[0].rstrip("\0").split("/")
        parts = [plain(part) for part in (stem(last), *folders[::-1])]
        parts = [part for part in parts if part and not is_generic(part)]
        named = (word for part in parts for word in re.split(r"[_. ]", part) if is_benchmark(word))
        models = filter(is_model, re.split(r"[-_/. ]", self.family.paths[0]))
        shared = (word for word in models if all(word in path for path in self.family.paths))
        return {
            "task": next((word for word in named if not is_model(word)), None),
            "system": next(chain(filter(is_model, parts), shared, parts), "system"),
        }

    @cached_property
    def settings(self) -> dict[str, dict[Field, dict[str, str | None]]]:
        """The settings files that every run has, and by path the entries that vary."""
        if self.family.format in (*HARNESSES, "mlflow", "wandb", "lightning"):
            return {}
        files = _settings_files(self.family, self.root)
        own = next(
            ((t, v) for t in files if (v := _varying_settings(t, self.family, self.root))), None
        )
        found = dict([own] if own else [])
        # Sacred keeps the state of a run in a file of its own.
        state = _varying_settings(_STATE_FILE, self.family, self.root).items()
        if status := {own: values for own, values in state if own.text == "status"}:
            found[_STATE_FILE] = status
        return found

    def frames(self) -> Iterator[Frame]:
        """A frame for each depth of nesting that may hold scores, the likeliest first."""
        shapes: dict[str, dict[Field, list[int]]] = {}
        for number, own in sorted(self._nested.items()):
            column = Field(Origin.COLUMN, own.text, plain(own.text))
            shapes.setdefault(_shape(own), {}).setdefault(column, []).append(number)
        ranks = {
            shape: min(found)
            for shape, columns in shapes.items()
            if (found := [parsed.rank for c in columns if (parsed := score_name(c.name))])
        }
        for shape in sorted(ranks, key=ranks.__getitem__)[:_MOST_SHAPES]:
            yield self._frame(shape, shapes)

    @cached_property
    def _nested(self) -> dict[int, Nested]:
        if self.family.format in (*HARNESSES, TEXT):
            return {number: Nested(name) for number, name in enumerate(self.names)}
        flat = {name: i for i, name in enumerate(self.names[:_MOST_COLUMNS]) if NEST not in name}
        keys = {key_of(name) for name in flat}
        labels = known_as({*self.texts_of(0)}) if self.names else None
        is_text = (
            not numbers_in(own := self.texts_of(i)[:50]) and len({*own}) > 1 and not are_opaque(own)
            for i in flat.values()
        )
        lone = len(self.family.paths) == 1 and not any(is_text)
        has_value = not {"value", "score", "mean"}.isdisjoint(map(str.casefold, flat))
        return nested(
            self.names,
            self.texts_of,
            named_metric=bool(metric_named(self.title)) or ("metric" in keys and not has_value),
            by_task=("task" in keys or labels == "task" or (lone and len(self.paths) > 1))
            and "system" not in keys
            and not ("metric" in keys and has_value),
        )

    def _frame(self, shape: str, shapes: Mapping[str, Mapping[Field, list[int]]]) -> Frame:
        cells = {column: self._cells(numbers) for column, numbers in shapes[shape].items()}
        slots = self._nested[next(iter(shapes[shape].values()))[0]].slots
        keys = pd.concat([own.index.to_frame(index=False) for own in cells.values()])
        keys = keys.drop_duplicates()
        keys = keys.iloc[np.argsort(keys[0].to_numpy(), kind="stable")]
        indexes = [pd.MultiIndex.from_frame(keys.iloc[:, : n + 1]) for n in range(len(slots) + 1)]
        entries, sizes = [index.unique() for index in indexes], np.diff(self.starts)
        for other, columns in shapes.items():
            for column, numbers in columns.items():
                depth = len(self._nested[numbers[0]].slots)
                if other == shape or depth > len(slots) or len(cells) >= _MOST_COLUMNS:
                    continue
                is_outer = shape.startswith(other)
                if is_outer or sizes[numbers].sum() >= len(entries[depth]):
                    found = self._cells(numbers)
                    if is_outer or _is_parallel(found, entries[depth]):
                        cells[column] = found
        every = {slot: keys[i + 1].to_numpy(object) for i, slot in enumerate(slots)}
        for column, values in cells.items():
            at = values.index.get_indexer(indexes[values.index.nlevels - 1])
            every[column] = np.append(values.to_numpy(object), np.array([None]))[at]
        paths = self.paths[keys[0].to_numpy()]
        return Frame({FILE: paths, **self._of_files(paths), **every})

    def _cells(self, numbers: Sequence[int]) -> pd.Series[str]:
        """The values of alike fields, by their record and their slots."""
        sizes = np.diff(self.starts)[numbers]
        at = np.concatenate([np.arange(self.starts[n], self.starts[n + 1]) for n in numbers])
        slots = np.array([self._nested[n].values for n in numbers], object).repeat(sizes, axis=0)
        index = pd.MultiIndex.from_arrays([self.rows[at], *slots.T])
        cells = pd.Series(self.texts[at], index, dtype=object)
        return cells[~index.duplicated()]

    def _of_files(self, paths: Texts) -> dict[Field, Texts]:
        """The fields that each row gets from its file's path and settings."""
        at = pd.Index(self.family.paths, dtype=object).get_indexer(pd.Index(paths, dtype=object))
        slots = {
            Field(Origin.PATH, mark, slot.hint): slot.values
            for mark, slot in self.family.pattern[1].items()
        }
        settings = {
            own: [*by_path.values()]
            for own, by_path in chain(*(each.items() for each in self.settings.values()))
        }
        return {own: np.array(values, object)[at] for own, values in (slots | settings).items()}


def read_records(family: Family, root: Path, encoding: str | None = None) -> Records:
    options = _log_options(family, root) if family.format == TEXT else {}
    own = {} if family.format == TEXT else {"format": family.format}
    source = Source.model_validate({"files": family.paths, "encoding": encoding, **own, **options})
    request = Request(name="main", source=source, column_uses=())
    found = list(readers.read([RawFile(path) for path in family.paths], request, root))
    sheets = [each for each in found if isinstance(each, Sheet)]
    numbers: dict[str, int] = {}
    rows, fields, cells = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros(0, object)]
    paths: list[str] = []
    for sheet in sheets:
        block = sheet.frame.to_numpy(object)[:, : len(sheet.fields)]
        own_numbers = [numbers.setdefault(_escaped(name), len(numbers)) for name in sheet.fields]
        present = pd.notna(block)
        present[present] = block[present] != ABSENT
        own_rows, own_fields = present.nonzero()
        rows.append(own_rows + len(paths))
        fields.append(np.array(own_numbers, int)[own_fields])
        cells.append(block[present])
        paths += [sheet.file.path] * len(block)
    texts = np.fromiter(map(as_text, np.concatenate(cells)), object)
    filled = np.flatnonzero(pd.notna(texts))
    order = filled[np.argsort(np.concatenate(fields)[filled], kind="stable")]
    return Records(
        family,
        root,
        list(numbers),
        np.searchsorted(np.concatenate(fields)[order], np.arange(len(numbers) + 1)),
        np.concatenate(rows)[order],
        texts[order],
        np.array(paths, object),
        {"system": logs.HEADING}
        if options
        else {k: f for s in sheets for k, f in s.defaults.items()},
        [each for each in found if isinstance(each, Problem)],
        options,
    )


def _escaped(text: str) -> str:
    """Escape the lone surrogates that a JSON key may have and a label in pandas may not."""
    return text.encode(errors="backslashreplace").decode()


def _shape(own: Nested) -> str:
    """A field's name up to its last slot."""
    marks = [*MARK.finditer(own.text)]
    return own.text[: marks[-1].end()] if marks else ""


def _is_parallel(cells: pd.Series[str], entries: pd.MultiIndex) -> bool:
    """Whether another list or mapping has the same entries, as `xs` has beside `ys`."""
    return len(entries) == len(cells) and bool(cells.index.isin(entries).all())


def _log_options(family: Family, root: Path) -> dict[str, list[str]]:
    """The `extract` option for text logs. It is empty if they turn out to be tables or JSON."""
    texts = []
    for path in family.paths[:: max(1, len(family.paths) // _LOGS_TO_STUDY)]:
        with suppress(InputError):
            texts.append(plain_text(path, Opener(root)))
    is_structured = all(text.lstrip().startswith(('{"', "{\n", "|")) for text in texts)
    if is_structured or family.paths[0].endswith(".md") or all(map(_is_delimited, texts)):
        return {}
    return {"extract": [*found.values()]} if (found := logs.expressions(texts)) else {}


def _is_delimited(text: str) -> bool:
    """Whether it is one table from its first line on, with words for headings."""
    lines = text.strip().split("\n", 20)[:20]
    widths = ({line.count(mark) for line in lines} for mark in ",\t")
    is_header = not re.search(r"[:=]|(^|[,\t]) *-?\d", lines[0])
    return is_header and any(len(own) == 1 and own != {0} for own in widths)


def _settings_files(family: Family, root: Path) -> Iterator[str]:
    """The settings files near the first result file, each as it is and with slots marked."""
    folder = posixpath.dirname(family.paths[0])
    values = {mark: slot.values[0] for mark, slot in family.pattern[1].items()}
    for where in ("*", "*/*", "../*", "../.hydra/*", "../../*"):
        near = (root / folder).glob(where)
        for path in sorted(each for each in near if is_settings_file(each.name)):
            yield (text := path.relative_to(root / folder).as_posix())
            for mark in sorted(values, key=lambda mark: -len(values[mark])):
                text = text if MARK.search(values[mark]) else _with_mark(text, values, mark)
            yield text


def _with_mark(text: str, values: Mapping[str, str], mark: str) -> str:
    parts = MARK.split(text)
    marks = [*MARK.findall(text), ""]
    return "".join(p.replace(values[mark], mark) + m for p, m in zip(parts, marks, strict=True))


def _varying_settings(text: str, family: Family, root: Path) -> dict[Field, dict[str, str | None]]:
    """Each entry of a settings file that varies between the runs, by result file."""
    slots, entries = family.pattern[1], cache(lambda path: entries_of(path, Opener(root)))
    found = {}
    for i, path in enumerate(family.paths):
        name = text
        for mark in MARK.findall(text):
            name = name.replace(mark, slots[mark].values[i])
        try:
            found[path] = entries(posixpath.normpath(posixpath.join(posixpath.dirname(path), name)))
        except InputError:
            return {}  # It need not be an input, so its faults stop nothing.
    names = dict.fromkeys(name for own in found.values() for name in own)
    by_name = {name: {path: own.get(name) or None for path, own in found.items()} for name in names}
    return {
        Field(Origin.SETTING, name, plain(name)): values
        for name, values in by_name.items()
        if len({*values.values()}) > 1
    }
