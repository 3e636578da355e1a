"""The ways to read a folder as a table, the likeliest first."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from truedigits import readers
from truedigits.errors import InputError, count, listing, refusal, suggestion
from truedigits.init.choices import Flags
from truedigits.init.evidence import Evidence
from truedigits.init.factors import find_factors
from truedigits.init.frame import FILE, Frame, Origin
from truedigits.init.measures import Measure, measures
from truedigits.init.names import split_rank
from truedigits.init.narrowing import narrow
from truedigits.init.placing import keep_one_file, place
from truedigits.init.ranking import is_side_family, ranked
from truedigits.init.records import Records, read_records
from truedigits.init.roles import Assignment
from truedigits.init.runs import find_runs
from truedigits.init.survey import TEXT, Family
from truedigits.readers.fields import dotted, folded
from truedigits.vocabulary import key_of

_FILES_TO_SAMPLE, _FAMILIES_TO_READ, _MOST_FAMILIES = 4, 12, 300
_MEASURES_TO_COUNT, _SHARE_SCORED = 50, 0.7
_LARGE = 2**22
"""In bytes."""


@dataclass(frozen=True, eq=False)
class _ReadFamily:
    records: Records

    @cached_property
    def frames(self) -> list[tuple[Frame, list[Measure]]]:
        return [(frame, measures(frame, self.records)) for frame in self.records.frames()]


@dataclass(eq=False)
class Folder:
    """The families of a folder. Each is read only once."""

    root: Path
    families: list[Family]
    _read: dict[Family, _ReadFamily] = field(default_factory=dict)

    def readings(self, choices: Flags) -> list[Assignment]:
        families = [each for each in self.families if self._is_wanted(each, choices)]
        families = sorted(families, key=lambda each: -len(each.paths))[:_MOST_FAMILIES]
        ranks = {family: self._promise(family, choices) for family in families}
        likely = sorted((f for f in families if ranks[f]), key=ranks.__getitem__)
        found, refused = list[Assignment](), []
        for family in likely[:_FAMILIES_TO_READ]:
            if self._size(family.paths) > _LARGE and _outranked(family, ranks[family], found):
                continue
            try:
                found += self._assignments(family, choices)
            except InputError as error:  # A flag names a field that only other files have.
                refused.append(error)
        if not found:
            raise refused[0] if refused else self._nothing_plausible(families, choices)
        return ranked(found)

    def _is_wanted(self, family: Family, choices: Flags) -> bool:
        paths = (
            os.path.relpath(self.root / path, self.root)
            for path in choices.get("files") or choices.get("family", ())
        )
        return all(Path(path).as_posix() in family.paths for path in paths)

    def _whole(self, family: Family) -> _ReadFamily:
        if family not in self._read:
            self._read[family] = _ReadFamily(read_records(family, self.root))
        return self._read[family]

    def _few(self, family: Family) -> _ReadFamily:
        """A few of the files, or all of a tool's, which may be failed runs or parts of one run."""
        if family.format in readers.TOOLS:
            return self._whole(family)
        paths = family.paths[:: max(1, len(family.paths) // _FILES_TO_SAMPLE)]
        paths = paths[:1] if self._size(paths) > _LARGE / 4 else paths
        return self._whole(replace(family, paths=paths))

    def _size(self, paths: Sequence[str]) -> int:
        return sum((self.root / path).stat().st_size for path in paths)

    def _promise(self, family: Family, choices: Flags) -> tuple[int, ...]:
        """A sort key from a few of the files. It is empty if they hold no score."""
        frames = self._few(family).frames
        best = min((m.rank for _, own in frames for m in _wanted(own, choices)[:1]), default=())
        return best and (best[0], is_side_family(family), -len(family.paths), *best)

    def _assignments(self, family: Family, choices: Flags) -> Iterator[Assignment]:
        for frame, every in self._whole(family).frames:
            if best := _wanted(_by_coverage(every, frame), choices):
                ordered = [best[0], *(each for each in every if each is not best[0])]
                found = _assigned(self._whole(family).records, frame, ordered, choices)
                scored = {*frame.where(frame.filled(best[0].field)).values(FILE)}
                # Where many files lack the score, those are of another kind after all.
                if (
                    len(scored) < _SHARE_SCORED * len(family.paths)
                    and not found.stand_ins
                    and not family.endings
                    and family.format != "mlflow"
                ):
                    paths = tuple(path for path in family.paths if path in scored)
                    yield from self._assignments(replace(family, paths=paths), choices)
                else:
                    yield found

    def _nothing_plausible(self, families: Sequence[Family], choices: Flags) -> InputError:
        samples = [self._few(family) for family in families]
        problems = [problem for each in samples for problem in each.records.problems]
        if problems and not any(each.records.names for each in samples):
            return InputError(*problems)
        if not samples:
            what = listing(choices["files"]) if "files" in choices else "there"
            remedy = "Name the folder that holds your CSV, JSON, Parquet, xlsx or log files."
            return refusal(f"found no result file {what}.", remedy)
        names = [
            name
            for each in samples
            for frame in each.records.frames()
            for own in frame.fields(Origin.COLUMN)
            if (name := own.starred)
        ] or [dotted(name) for each in samples for name in each.records.names]
        fields = list(dict.fromkeys(names))
        for name in choices.get("metric", ())[:1]:
            return refusal(f"no field `{name}` holds numbers.", suggestion(name, fields))
        files = [path for family in families for path in family.paths]
        return refusal(
            f"nothing in {count(len(files), 'file')} such as `{files[0]}` looks like a score, or "
            f"like a label with a prediction. The fields are {listing(fields, 30) or 'empty'}.",
            "If one of them is the score, name it with `--metric`. Otherwise run `truedigits init` "
            "with no folder, and write the config yourself.",
        )


def called(measure: Measure) -> str:
    """The score's name for `--metric`. It has no comma, since that separates names."""
    own = measure.name == measure.field.name
    return (measure.field.starred if own else measure.name).replace(",", ";")


def _wanted(every: list[Measure], choices: Flags) -> list[Measure]:
    """The scores that `--metric` names, or without it the plausible ones."""
    if told := choices.get("metric") or choices.get("score"):
        return wanted(every, told[0])
    return [each for each in every if each.is_plausible]


def wanted(every: list[Measure], name: str) -> list[Measure]:
    """The scores with this whole name, or else with this last level of nesting."""
    exact = [each for each in every if called(each) == name]
    names = ((each.name, each.name.rpartition(".")[2]) for each in every)
    return exact or [
        m for m, own in zip(every, names, strict=True) if folded(name) in map(folded, own)
    ]


def _by_coverage(every: list[Measure], frame: Frame) -> list[Measure]:
    """Move the scores that only a few files and tasks have behind the others."""
    places = frame.groups([FILE, *(own for own in frame.columns if key_of(own.name) == "task")])
    counted = every[:_MEASURES_TO_COUNT]
    files = {id(each): len(np.unique(places[each.rows(frame)])) for each in counted}
    # In a table with a row for each metric, only what is no score fills every row.
    scores = [each for each in counted if each.where and not each.tier] or counted
    most = max((files[id(each)] for each in scores), default=0)
    return sorted(every, key=lambda each: (each.tier > 2, 2 * files.get(id(each), 0) < most))


def _assigned(records: Records, frame: Frame, every: list[Measure], choices: Flags) -> Assignment:
    """Give every field a role. A task that lacks the first score gets one of its own."""
    first = every[0]
    others = [
        each
        for each in every[1:]
        if each.tier == 0 and not each.compute and each.where == first.where
        if split_rank(each.parsed.split) == split_rank(first.parsed.split)
    ]
    rows = first.rows(frame)
    wider = np.logical_or.reduce([rows, *(each.rows(frame) for each in others)])
    if (wider & ~rows).any():
        found = _with_roles(Assignment(records, frame, frame.where(wider), every, choices))
        if _find_stand_ins(found, others):
            return found
    return _with_roles(Assignment(records, frame, frame.where(rows), every, choices))


def _with_roles(found: Assignment) -> Assignment:
    narrow(found)
    while True:
        asked = len(found.questions)
        run, fields = find_runs(found)
        runs = found.frame.first_rows(run)
        evidence = Evidence(found, runs, [own for own in fields if runs.count([own]) > 1])
        factors = find_factors(evidence)
        if not keep_one_file(evidence, factors):
            place(evidence, factors)
            return found
        # Fewer rows may leave the other fields other roles.
        found.keys.clear()
        del found.questions[asked:-1]


def _find_stand_ins(found: Assignment, others: Sequence[Measure]) -> bool:
    frame = found.frame
    for task in found.of("task"):
        has = {*frame.where(found.measure.rows(frame)).values(task)}
        for each in others:
            for name in frame.where(each.rows(frame)).values(task):
                if name not in has:
                    found.stand_ins.setdefault(name, each)
    return bool(found.stand_ins)


def _outranked(family: Family, promise: tuple[int, ...], found: Sequence[Assignment]) -> bool:
    """Whether a table was already found that these files are unlikely to beat."""
    tiers = [each.measure.tier for each in found if each.frame.count(each.rows) > 1]
    return bool(tiers) and min(tiers) < promise[0] + (family.format == TEXT)
