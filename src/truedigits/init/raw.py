"""Everything in a family of files as one long DataFrame of text, and which fields are scores."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.typing import SeriesGroupBy

from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.errors import InputError, Problem
from truedigits.init.names import (
    FieldName,
    is_hyperparameter,
    is_setting,
    known_as,
    metric_named,
    parse_name,
)
from truedigits.init.survey import Family, Slot, TextOrSlot, common_pattern
from truedigits.readers.fields import NEST, as_text, dotted
from truedigits.readers.nested import flatten
from truedigits.readers.opening import Opener
from truedigits.readers.sheet import RawFile, Sheet
from truedigits.readers.tools import read_settings
from truedigits.vocabulary import is_summary, key_of, words

# Columns that are no fields of the files go by marks, with a control character that no field has.
FILE, SET_UP = "\1file\1", "\1setup\1"
IN_PATH, IN_FIELD = "\1path", "\1field"
"""Start the mark of a slot in a path, and of one in a field's name."""
WIDE = "\1wide\1"
"""Starts the name of a column that several wide fields were stacked into."""
MARK = re.compile("\1[a-z0-9]+\1")
POSITION = "position"
"""The hint of a slot that is a list's index."""
MANY = 20
"""From this many, values are taken for items and not for systems or seeds."""

_INDEX = "\1index\1"
_LABELLED_MARK = re.compile(f"([A-Za-z]*[-_= ]?){MARK.pattern}")
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_BLANK = {"nan", "na", "n/a", "null", "none", "-", "--", "#n/a"}
_CLOSING_VALUES = 50
_SETTINGS_FILES = (
    *(
        f"{name}.{suffix}"
        for name in ("config", "args", "hparams", "params")
        for suffix in ("json", "yaml", "yml")
    ),
    ".hydra/config.yaml",
)
_LABEL = re.compile(
    r"(true_|gold_)?(labels?|class)|y(_true|_test)?|targets?|gold|(ground_)?truth|true"
)
_PREDICTION = re.compile(r"(y_)?(pred|preds|predictions?|predicted)(_label|_class)?|y_?hat")
_PROBABILITY = re.compile(r"(y_|pred_)?(score|prob|proba|probability)")
_MAY_BE_COUNTS = {"correct", "solved", "resolved", "passed"}

_WideFields = dict[str, tuple[str, tuple[str, ...]]]
"""For a wide field, its long name and its slots' values."""


@dataclass(frozen=True, eq=False)
class RawResults:
    format: str
    frame: pd.DataFrame
    """A column for each field, with `NEST` between levels, and for each mark. Blanks are None."""
    defaults: Mapping[str, str]
    """The format's own field for a key."""
    hints: dict[str, str] = field(default_factory=dict)
    """For each slot's mark, the text that stands before it."""
    lookalikes: tuple[str, ...] = ()
    """Fields that a wide column's pattern would also match, but that are no scores."""
    _values: dict[str, list[str]] = field(default_factory=dict, init=False)
    _numbers: dict[str, dict[str, float]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def fields(self) -> list[str]:
        return [name for name in self.frame.columns if name not in (FILE, SET_UP, *self.hints)]

    @cached_property
    def settings(self) -> list[str]:
        """The fields that are part of the set-up."""
        return [name for name in self.fields if is_setting(plain(name))]

    @property
    def from_harness(self) -> bool:
        """Whether the format itself says what every field is."""
        return self.format in ("lm-eval", "inspect", "trec-eval")

    @cached_property
    def filled(self) -> pd.DataFrame:
        """Whether each cell holds some text."""
        return self.frame.astype(bool)

    def is_complete(self, name: str) -> bool:
        return bool(self.filled[name].all())

    def values(self, name: str) -> list[str]:
        """The distinct values of a column."""
        if name not in self._values:
            self._values[name] = [v for v in self.frame[name].unique() if isinstance(v, str)]
        return self._values[name]

    def numbers(self, name: str) -> list[float]:
        """The numbers among a column's distinct values. A column of text has none."""
        return list(self._number_by_text(name).values())

    def as_numbers(self, name: str) -> pd.Series[float]:
        return self.frame[name].map(self._number_by_text(name)).astype(float)

    def _number_by_text(self, name: str) -> dict[str, float]:
        """A stray word does not make a column text: it is for validation to find."""
        if name not in self._numbers:
            texts = [text for text in self.values(name) if text.casefold() not in _BLANK]
            parsed = {text: value for text in texts if (value := _number(text)) is not None}
            self._numbers[name] = parsed if len(parsed) > 0.6 * len(texts) else {}
        return self._numbers[name]

    def is_binary(self, name: str) -> bool:
        return bool(values := set(self.numbers(name))) and values <= {0, 1}

    def count(self, names: Iterable[str]) -> int:
        """How many combinations of these columns' values there are."""
        return _combinations(self.frame, names)

    def identify(self, names: Iterable[str]) -> bool:
        """Whether no two rows agree in all of these columns."""
        return self.count(names) == len(self)

    def determine(self, names: Sequence[str], other: str) -> bool:
        """Whether rows that agree in these columns agree in `other`, where they have it."""
        if len(self.values(other)) < 2:
            return True
        rows = self.frame.loc[self.filled[other], list(dict.fromkeys([*names, other]))]
        return _combinations(rows, names) == _combinations(rows, [*names, other])

    def grouped(self, column: pd.Series[Any], by: Sequence[str]) -> SeriesGroupBy[Any, Any]:
        """Without `by`, all rows are one group."""
        keys = [self.frame[name] for name in by] or [pd.Series(0, column.index)]
        return column.groupby(keys, sort=False, dropna=False)

    def split_by(self, name: str | None) -> Iterator[tuple[str | None, RawResults]]:
        """The rows with each value of a column, or all rows under None if there is no column."""
        if name is None:
            yield None, self
            return
        for _, rows in self.frame.groupby(name, sort=False, dropna=False):
            yield rows[name].iloc[0], replace(self, frame=rows)

    def where(self, rows: pd.Series[bool]) -> RawResults:
        return self if rows.all() else replace(self, frame=self.frame[rows])

    def with_columns_by_file(self, columns: Mapping[str, Mapping[str, str | None]]) -> RawResults:
        """Add columns that have one value for each path."""
        paths, frame = self.frame[FILE].tolist(), self.frame.copy(deep=False)
        for name, by_path in columns.items():
            texts = {path: text and _escaped(text) for path, text in by_path.items()}
            frame[name] = pd.Series([texts[path] for path in paths], frame.index, "object")
        return replace(self, frame=frame)


def _escaped(text: str) -> str:
    """A path or a JSON key need not be Unicode, but a label in pandas must."""
    return text.encode(errors="backslashreplace").decode()


def _combinations(frame: pd.DataFrame, names: Iterable[str]) -> int:
    columns = list(dict.fromkeys(names))
    if len(columns) > 1:
        return int((~frame[columns].duplicated()).sum())
    return frame[columns[0]].nunique(dropna=False) if columns else min(len(frame), 1)


def _number(text: str) -> float | None:
    try:
        value = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return _TRUTH.get(text.casefold())
    return (value / 100 if text.endswith("%") else value) if math.isfinite(value) else None


@cache
def plain(field: str) -> str:
    """A field as the user knows it, without its slots."""
    text = _LABELLED_MARK.sub(lambda found: "" if key_of(found[1]) else found[1], field)
    return re.sub(r"\.{2,}", ".", dotted(text)).strip("._- ")


def marked(pattern: Sequence[TextOrSlot], prefix: str) -> tuple[str, dict[str, Slot]]:
    """A pattern's text with a mark for each slot, and the slots by their marks."""
    marks = [f"{prefix}{i}\1" if isinstance(p, Slot) else p for i, p in enumerate(pattern)]
    slots = {mark: p for mark, p in zip(marks, pattern, strict=True) if isinstance(p, Slot)}
    return "".join(marks), slots


# --- Reading -------------------------------------------------------------------------------------


def read_raw(
    family: Family, root: Path, encoding: str | None = None
) -> tuple[RawResults, list[Problem]]:
    """Read every field, as text."""
    source = Source(files=family.paths, format=family.format, encoding=encoding)
    request = Request(name="main", source=source, column_uses=())
    files = [RawFile(path) for path in family.paths]
    found = list(readers.read(files, request, root))
    sheets = [each for each in found if isinstance(each, Sheet)]
    frames = [_as_text(sheet) for sheet in sheets] or [pd.DataFrame(columns=[FILE])]
    frame = pd.concat(frames, ignore_index=True)
    defaults = {key: name for sheet in sheets for key, name in sheet.defaults.items()}
    problems = [each for each in found if isinstance(each, Problem)]
    return RawResults(family.format, _as_one_block(frame), defaults), problems


def _as_text(sheet: Sheet) -> pd.DataFrame:
    cells = _cells(sheet.frame)[:, : len(sheet.fields)]
    columns = pd.Index([FILE, *map(_escaped, sheet.fields)], dtype="object")
    paths = np.full(len(cells), sheet.file.path, object)
    texts = np.column_stack([paths, np.vectorize(as_text, [object])(cells)])
    return pd.DataFrame(texts, columns=columns, dtype=object)


def _as_one_block(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows are taken quickly from one block, however wide it is."""
    return pd.DataFrame(_cells(frame), columns=frame.columns, dtype=object)


def _cells(frame: pd.DataFrame) -> NDArray[np.object_]:
    """With None for every blank, since `duplicated` tells None from NaN."""
    cells = frame.to_numpy(object)
    return np.where(pd.isna(cells), np.array(None), cells)


def with_slots(raw: RawResults, paths: Sequence[str], slots: Mapping[str, Slot]) -> RawResults:
    columns = {mark: dict(zip(paths, slot.values, strict=True)) for mark, slot in slots.items()}
    hints = {mark: slot.hint for mark, slot in slots.items()}
    return replace(raw.with_columns_by_file(columns), hints=hints | raw.hints)


def with_set_ups(raw: RawResults, root: Path) -> RawResults:
    """Add a column that is equal where the settings files beside the results agree."""
    folders = {path: PurePosixPath(path).parent for path in raw.values(FILE)}
    set_ups = {folder: _hyperparameters(folder, root) for folder in set(folders.values())}
    return raw.with_columns_by_file({SET_UP: {path: set_ups[folders[path]] for path in folders}})


def _hyperparameters(folder: PurePosixPath, root: Path) -> str | None:
    found = []
    for path in (str(folder / n) for n in _SETTINGS_FILES if (root / folder / n).is_file()):
        with suppress(InputError):  # It is no input, so its faults stop nothing.
            settings = flatten(read_settings(path, Opener(root)), path)
            found += [f"{key}={value}" for key, value in settings.items() if is_hyperparameter(key)]
    return "\n".join(sorted(found)) or None


def without_summaries(raw: RawResults) -> RawResults:
    """Without the rows, such as Mean, that a build will leave out."""
    if raw.defaults:
        return raw
    names = [name for name in raw.fields if key_of(plain(name)) in ("seed", "run", "task")]
    for name in (*raw.fields[:1], *names):
        summaries = list(filter(is_summary, raw.values(name)[-_CLOSING_VALUES:]))
        if (others := ~raw.frame[name].isin(summaries)).any():
            raw = raw.where(others)
    return raw


# --- Fields that hold scores ---------------------------------------------------------------------


def score_fields(raw: RawResults) -> dict[str, FieldName]:
    """The numeric fields that may be scores, the likeliest to be reported first."""
    found = {}
    for column in [name for name in raw.fields if name.startswith(WIDE)] or raw.fields:
        name = plain(column)
        parsed = parse_name(name)
        if parsed is None or column in raw.defaults.values() or not column:
            continue
        other_role = WIDE not in column and (key_of(name) or is_setting(name) or _is_answer(name))
        if (other_role and not parsed.metric) or not (values := raw.numbers(column)):
            continue
        if _MAY_BE_COUNTS.intersection(words(name)) and max(values) > 1 and "rate" not in name:
            parsed = replace(parsed, metric=None)
        found[column] = parsed
    return dict(sorted(found.items(), key=lambda item: (item[1].rank, len(item[1].extra))))


def _is_answer(name: str) -> bool:
    joined = "_".join(words(name))
    return bool(_LABEL.fullmatch(joined) or _PREDICTION.fullmatch(joined))


def prediction_fields(raw: RawResults) -> tuple[str, str, str] | None:
    """What to compute, from which label and prediction, where the files hold no score."""

    def named(pattern: re.Pattern[str]) -> str | None:
        return next((f for f in raw.fields if pattern.fullmatch("_".join(words(f)))), None)

    label, prediction = named(_LABEL), named(_PREDICTION) or named(_PROBABILITY)
    if not label or not prediction:
        return None
    for column, parsed in score_fields(raw).items():
        if parsed.metric and (
            parsed.metric.name not in ("loss", "nll", "score") or raw.is_binary(column)
        ):
            return None
    classes, predicted = ({*raw.values(f), *raw.numbers(f)} for f in (label, prediction))
    fractional = any(value % 1 for value in raw.numbers(prediction))
    if fractional and raw.is_binary(label):
        return "auc", label, prediction
    if fractional and raw.numbers(label):
        return "rmse", label, prediction
    return ("accuracy", label, prediction) if classes & predicted else None


# --- From wide to long ---------------------------------------------------------------------------


def as_long(raw: RawResults, title: str) -> RawResults:
    """Stack the fields whose names hold keys.

    `title` is a file's name. If it names the metric, columns of other names are keys.
    """
    raw = _stack_parallel_lists(raw)
    names = _fields_of_one_metric(raw)
    if len(names) < 2:
        return raw
    pattern = common_pattern([name.split(NEST) for name in names], NEST, trim=False)
    text, slots = marked(pattern, IN_FIELD)
    titled = metric_named(title) and not any(map(metric_named, names))
    if not (NEST in text or titled or all(_is_key(raw, slot, names) for slot in slots.values())):
        return raw
    wide, lookalikes = _matching(raw, text, names)
    hints = {}
    for mark, slot in slots.items():
        listed = "0" in slot.values and f"{NEST}{mark}" in text and not key_of(slot.hint)
        hints[mark] = POSITION if listed else slot.hint
    frame = _stack(raw.frame, _siblings(raw, text, list(slots)) | wide, list(slots))
    return replace(raw, frame=frame, hints=raw.hints | hints, lookalikes=lookalikes)


def _stack_parallel_lists(raw: RawResults) -> RawResults:
    """Lists beside a list of steps or seeds, as in `{"steps": [...], "acc": [...]}`."""
    wide: _WideFields = {}
    for name in raw.fields:
        head, _, index = name.rpartition(NEST)
        if head and index.isdecimal():
            wide[name] = (head, (index,))
    lists = {head for head, _ in wide.values()}
    if len(lists) < 2 or not any(key_of(head.rpartition(NEST)[2]) for head in lists):
        return raw
    return replace(raw, frame=_stack(raw.frame, wide, [_INDEX]).drop(columns=_INDEX))


def _fields_of_one_metric(raw: RawResults) -> list[str]:
    """The fields that hold one metric for several systems, tasks, seeds or items."""
    groups: dict[tuple[object, ...], list[str]] = defaultdict(list)
    scores = score_fields(raw)
    for name, parsed in scores.items():
        if not is_summary(name):
            groups[parsed.metric, parsed.split, name.count(NEST)].append(name)
    for names in groups.values():
        if NEST in names[0] and len(names) >= MANY and all(map(raw.is_binary, names)):
            return names
    best = min(groups.values(), key=lambda names: (scores[names[0]].rank, -len(names)), default=[])
    return [] if any(scores[name].metric and not scores[name].extra for name in best) else best


def _is_key(raw: RawResults, slot: Slot, names: Sequence[str]) -> bool:
    """Whether flat columns are systems, tasks or seeds, rather than different metrics."""
    numbered = all(value.isdecimal() for value in slot.values)
    answers = len(raw) >= MANY and all(map(raw.is_binary, names))
    return (
        numbered or bool(known_as(slot.values)) or (answers and "item" in map(key_of, raw.fields))
    )


def _matching(raw: RawResults, text: str, names: list[str]) -> tuple[_WideFields, tuple[str, ...]]:
    """The fields that the pattern stands for, and the others that it would match."""
    pattern = re.compile(f"([^{NEST}]+)".join(map(re.escape, MARK.split(text))))
    matches = {name: found for name in raw.fields if (found := pattern.fullmatch(name))}
    members = set(names)
    # Among many nested names, one that reads like a count or a metric is a name all the same.
    many = NEST in text and len({name.partition(NEST)[0] for name in names}) >= MANY / 2
    wide: _WideFields = {
        name: (WIDE + text, found.groups())
        for name, found in matches.items()
        if name in members or (many and raw.numbers(name))
    }
    return wide, tuple(name for name in matches if name not in wide and name)


def _siblings(raw: RawResults, text: str, marks: list[str]) -> _WideFields:
    """Beside `{task}.acc` there may be `{task}.f1`, for other tasks too."""
    levels = text.split(NEST)[:-1]
    if sum(level in marks for level in levels) < len(marks):
        return {}
    wide: _WideFields = {}
    for name in raw.fields:
        *own, last = name.split(NEST)
        pairs = list(zip(levels, own, strict=False))
        if len(own) == len(levels) and all(a == b or a in marks for a, b in pairs):
            values = tuple(b for a, b in pairs if a in marks)
            wide[name] = (WIDE + NEST.join([*levels, last]), values)
    return wide


def _stack(frame: pd.DataFrame, wide: _WideFields, marks: list[str]) -> pd.DataFrame:
    """A row for each old row and combination of slots that has a value, in the files' order."""
    # `DataFrame.stack` goes column by column, and a JSON file may give many thousands.
    texts = frame[list(wide)].to_numpy()
    rows, fields = pd.notna(texts).nonzero()
    names = [(long, *values) for long, values in wide.values()]
    cells = pd.DataFrame(names, columns=["long", *marks], dtype=object).iloc[fields]
    cells = cells.assign(row=rows, text=texts[rows, fields])
    cells["new_row"] = cells.groupby(["row", *marks], sort=False).ngroup()
    longs = cells.pivot(index="new_row", columns="long", values="text")
    longs = longs.reindex(columns=list(dict.fromkeys(long for long, _ in wide.values())))
    first = cells.drop_duplicates("new_row").set_index("new_row")
    kept = frame.drop(columns=[*wide, *longs.columns], errors="ignore").iloc[first["row"]]
    return _as_one_block(pd.concat([kept.set_axis(first.index), longs, first[marks]], axis=1))
