"""Inspect AI's logs, `.eval` and JSON: a record for each sample and epoch, a field a scorer."""

from __future__ import annotations

import math
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from truedigits.config.source import Request
from truedigits.errors import InputError, Problem, count, listing, refusal
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import TASK, Levels
from truedigits.model.variance import CLUSTERS, FOLDS, ITEMS
from truedigits.readers import fields, inspect_header
from truedigits.readers.harnesses import VERSION, RunDifferences, has_other_sources
from truedigits.readers.inspect_items import ItemIds
from truedigits.readers.json_files import parse_json, read_json
from truedigits.readers.opening import Head, Opener, check_unpacked_size, damaged
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet, frame_of_records
from truedigits.readers.tools import (
    entries,
    file_name,
    mapping,
    number,
    scalars,
    shown_as,
    text_or_number,
    used,
)

TOGETHER = True

_DEFAULTS = {"system": "model", "item": "id", "sample": "epoch"}
_SETTINGS = ("task_args.", "model_args.", "config.", "solver")
"""How the fields start that may tell two runs of one model and task apart."""

_START = re.compile(r'\s*\{\s*"version"\s*:\s*\d+\s*,\s*"status"\s*:\s*"\w+"\s*,\s*"eval"')
# As Inspect's `value_to_float` reads them: correct, partial, incorrect, no answer.
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}

_ZSTANDARD = 93
_ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)

_SampleFields = dict[str, object]
_FileAndSettings = tuple[RawFile, dict[str, object]]


class _ScoredSamples(NamedTuple):
    records: list[_SampleFields]
    scorers: list[str]
    """Which of their fields are scores."""
    stated: list[inspect_header.StatedMetric]
    """What the header says of those."""


def recognises(path: str, head: Head) -> bool:
    name = file_name(path)
    if not name.endswith(".json"):
        return name.endswith(".eval") and (head.raw.startswith(b"PK") or not head.raw)
    marks = ('"eval"', '"task_id"', '"task_args"', '"run_id"')
    return bool(_START.match(head.text)) or all(mark in head.text for mark in marks)


def read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    runs: dict[tuple[str | None, ...], list[_FileAndSettings]] = {}
    reader = _LogReader(request)
    for file in files:
        try:
            log = _log(file.path, opener)
            about = _about(log)
            if not _kept(request, file, about):
                continue
            scored = _scored(log, about, request, file.path)
            first = scored.records[0] | {"epoch": 1}
            keys = dict.fromkeys(("system", "task", *request.roles.run, "sample"))
            key = [fields.value_of(name, request, file, first) for name in keys]
            same = runs.setdefault((key[0] or str(about["model"]), *key[1:]), [])
            same.append((file, about))
            if len(same) == 1 or not request.column_uses:
                yield from reader.sheets(file, log, scored)
        except InputError as error:
            yield from error.problems
    for (system, task, *_), same in runs.items():
        if len(same) > 1 and request.column_uses:
            yield _repeated(str(system), task, same)
    yield from reader.differences()


@dataclass
class _LogReader:
    """Makes the sheets of one source, and notes how its logs differ."""

    request: Request
    _differences: RunDifferences = field(default_factory=lambda: RunDifferences("sample"))
    _items: dict[tuple[object, ...], ItemIds] = field(default_factory=dict)
    _limited: dict[tuple[object, ...], tuple[str | None, set[object], int]] = field(
        default_factory=dict
    )

    def sheets(
        self, file: RawFile, log: dict[str, Any], scored: _ScoredSamples
    ) -> Iterator[ReaderOutput]:
        request, about, (records, scorers, stated) = self.request, _about(log), scored
        task = fields.value_of(TASK, request, file, about)
        if request.column_uses:
            self._compare(file, log, records, task)
        yield from _warnings(log, records, task, file.path)
        reducers = inspect_header.reducers(log)
        check = inspect_header.HeaderCheck(stated, reducers, records, request, file.path, task)
        totals: _SampleFields = {}
        for score, metric in shown_as(request, scorers):
            if headline := check.perplexity(score, metric):
                totals[score] = headline.value
                yield check.perplexity_used(headline, metric)
            else:
                yield from check.warnings(score, metric)
        if totals:
            records = [{k: v for k, v in each.items() if k not in totals} for each in records]
        if _asks_for(request, "results."):
            totals |= {each.field: each.value for each in stated}
        if asked := used(request, totals):
            frame = frame_of_records(file, [about | totals], [0])
            errors = inspect_header.standard_errors(stated)
            yield Sheet(file, frame, {"system": "model"}, stderr=errors)
        if not asked or used(request, records[0]):
            # Of several, the coarsest claims the least.
            named = (f"metadata.{key}" for key in inspect_header.cluster_keys(stated))
            clusters = sorted(named, key=lambda name: len({each.get(name) for each in records}))
            if CLUSTERS.key not in request.source.columns:
                yield from _lost_clusters(clusters, records, task, file.path)
            defaults = _DEFAULTS | ({CLUSTERS.key: clusters[0]} if clusters else {})
            yield Sheet(file, frame_of_records(file, records, [0] * len(records)), defaults)

    def _compare(
        self, file: RawFile, log: dict[str, Any], records: list[_SampleFields], task: str | None
    ) -> None:
        """Also gives each record the id that its item has in the earlier logs."""
        request, roles, about = self.request, self.request.roles, _about(log)

        def levels(*names: str) -> tuple[object, ...]:
            own = (fields.value_of(name, request, file, about, _DEFAULTS) for name in names)
            return task or about["task"], *own

        self._differences.add_settings(task, file.path, {VERSION: about.get("task_version")})
        if request.source.columns.get(ITEMS.key, "id") == "id":
            items = ItemIds(task, self._differences)
            test_set = levels(*fields.setting_factors(roles), FOLDS.key)
            ids = self._items.setdefault(test_set, items).add(log, file.path)
            for record in records if ids else ():
                record["id"] = ids.get(str(record.get("id")))
        config, dataset = (mapping(log["eval"].get(name)) for name in ("config", "dataset"))
        size = number(dataset.get("samples")) or 0
        if (config.get("limit") or config.get("sample_id")) and 0 < size < math.inf:
            # One run may be split over several logs.
            _, seen, _ = self._limited.setdefault(levels(*roles.run), (task, set(), int(size)))
            seen.update(record.get("id") for record in records)

    def differences(self) -> Iterator[ReaderOutput]:
        for task, seen, size in self._limited.values():
            self._differences.add_limit(task, len(seen), size)
        yield from self._differences.output(self.request)
        for items in self._items.values():
            yield from items.warnings[:1]
            if has_other_sources(self.request):
                yield from items.beside_other_sources()


def _asks_for(request: Request, part: str) -> bool:
    """Some fields exist only when they are named, so that no pattern takes them for scores."""
    return any(part in theirs for theirs in request.source.columns.values())


def _kept(request: Request, file: RawFile, about: Mapping[str, object]) -> bool:
    """A log that lacks an argument which `where` tests is left out too."""
    tested = (name for name in request.source.where if name.startswith(_SETTINGS))
    stated = all(fields.value_of(name, request, file, about) for name in tested)
    return stated and fields.keeps(request, file, about, _DEFAULTS)


def _log(path: str, opener: Opener) -> dict[str, Any]:
    if opener.head(path).raw.startswith(b"PK"):
        log = _archived_log(path, opener)
    else:
        log = mapping(read_json(path, opener))
    if not {"task", "model"} <= scalars(log.get("eval")).keys():
        remedy = "Narrow `files`, or leave `format` out."
        raise refusal("this is no Inspect log: it names no task and model.", remedy, file=path)
    return log


def _archived_log(path: str, opener: Opener) -> dict[str, Any]:
    """An `.eval` file, a zip of JSON members, in the shape of a JSON log."""
    try:
        with zipfile.ZipFile(opener.root / path) as archive:
            return _Members(archive, path, (opener.root / path).stat().st_size).log()
    except _ZIP_ERRORS as error:
        raise damaged(path, "Inspect .eval", error) from None


@dataclass
class _Members:
    """Reads an archive's members, within the limit on their unpacked size."""

    archive: zipfile.ZipFile
    path: str
    packed: int
    unpacked: int = 0

    def log(self) -> dict[str, Any]:
        """The transcripts are not unpacked if there are summaries."""
        names = dict.fromkeys(self.archive.namelist())
        if "header.json" not in names:
            if "_journal/start.json" not in names:
                raise ValueError("it has no header.json")
            return mapping(self._json("_journal/start.json")) | {"status": "started"}
        if "summaries.json" in names:
            samples = self._json("summaries.json")
        else:
            each = (n for n in names if n.startswith("samples/") and n.endswith(".json"))
            samples = [self._json(name) for name in each]
        return mapping(self._json("header.json")) | {"samples": samples}

    def _json(self, name: str) -> Any:
        member = self.archive.getinfo(name)
        self.unpacked += member.file_size
        check_unpacked_size(self.unpacked, self.packed, self.path)
        if member.compress_type == _ZSTANDARD:
            data = self._zstandard(member)
        else:
            with self.archive.open(member) as stream:
                data = stream.read(member.file_size)
        return parse_json(data.decode(), f"{self.path}, member {name}")

    def _zstandard(self, member: zipfile.ZipInfo) -> bytes:
        """Inspect writes a large member as several frames, of which `zipfile` would read one."""
        try:
            zstd = import_module(_ZSTD_MODULE)
        except ImportError:
            message = "this log is compressed with Zstandard, which needs the extra `inspect`."
            raise refusal(message, "Install `truedigits[inspect]`.", file=self.path) from None
        packed = copy(member)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        del packed.CRC
        try:
            with self.archive.open(packed) as stream, zstd.open(stream) as frames:
                data: bytes = frames.read(member.file_size)
        except zstd.ZstdError as error:
            raise ValueError(error) from None
        if zlib.crc32(data) != member.CRC:
            raise ValueError(f"{member.filename} fails its checksum")
        return data


def _about(log: Mapping[str, Any]) -> dict[str, object]:
    spec = log["eval"]
    own = ("task", "model", "solver", "task_version", "created")
    return (
        {name: value for name, value in scalars(spec).items() if name in own}
        | {"status": str(log.get("status", "started"))}
        | scalars(spec.get("task_args"), "task_args.")
        | scalars(spec.get("model_args"), "model_args.")
        | scalars(spec.get("model_generate_config"), "config.")
    )


def _scored(
    log: Mapping[str, Any], about: _SampleFields, request: Request, path: str
) -> _ScoredSamples:
    if about["status"] != "success":
        raise refusal(
            f"this run did not finish: its status is `{about['status']}`.",
            "Complete it with `inspect eval-retry`, or leave such logs out with "
            "`where: {status: success}`.",
            file=path,
        )
    if not (listed := entries(log.get("samples"))):
        remedy = "Run it again without `--no-log-samples`."
        raise refusal("this log holds no samples.", remedy, file=path)
    # A sample that was run again is listed again.
    samples = {(str(s.get("id")), str(s.get("epoch", 1))): s for s in listed}.values()
    scores = [dict(_scores(sample)) for sample in samples]
    unscored = dict.fromkeys((name for each in scores for name in each), math.nan)
    if not unscored:
        raise refusal("this log is unscored.", "Score it with `inspect score`.", file=path)
    has_details = _asks_for(request, ".metadata.")
    stated = inspect_header.stated_metrics(log, unscored)
    clusters = inspect_header.cluster_keys(stated)
    records = [
        unscored
        | each
        | (_details(sample) if has_details else {})
        | about
        | scalars({"id": sample.get("id"), "epoch": sample.get("epoch", 1)})
        | _metadata(mapping(sample.get("metadata")), clusters)
        for sample, each in zip(samples, scores, strict=True)
    ]
    return _ScoredSamples(records, list(unscored), stated)


def _metadata(metadata: Mapping[str, Any], clusters: Sequence[str]) -> _SampleFields:
    """A list or a mapping is no field, but it may name a cluster."""
    named = {key: str(metadata[key]) for key in clusters if metadata.get(key)}
    return scalars(named, "metadata.") | scalars(metadata, "metadata.")


def _lost_clusters(
    clusters: Sequence[str], records: list[_SampleFields], task: str | None, path: str
) -> Iterator[BuildWarning]:
    for name in (name for name in clusters if not any(name in each for each in records)):
        yield BuildWarning(
            "clusters-ignored",
            f"{path} clusters its standard error by `{name}`, which its samples lack, so the "
            "intervals may be too narrow. Name their clusters with `columns: {cluster: FIELD}`.",
            levels=Levels.of(task=task),
        )


def _scores(sample: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for scorer, score in mapping(sample.get("scores")).items():
        value = mapping(score).get("value")
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", _as_number(part)) for key, part in value.items())
        else:
            yield scorer, _as_number(value)


def _details(sample: Mapping[str, Any]) -> _SampleFields:
    """The metadata of each score, such as a perplexity's number of tokens."""
    found: _SampleFields = {}
    for scorer, score in mapping(sample.get("scores")).items():
        found |= scalars(mapping(score).get("metadata"), f"{scorer}.metadata.")
    return found


def _as_number(value: object) -> object:
    """What is no score stays text, to be refused if a table uses it. Inspect would count it 0."""
    if value is None:
        return math.nan
    if (plain := number(value)) is not None:
        return plain
    text = str(value)
    return _LETTERS.get(text, _WORDS.get(text.lower(), text_or_number(text)))


def _warnings(
    log: Mapping[str, Any], records: list[_SampleFields], task: str | None, path: str
) -> Iterator[BuildWarning]:
    results = mapping(log.get("results"))
    if (planned := number(results.get("total_samples")) or 0) > len(records):
        message = f"{path} holds {len(records):,} of the {planned:,.0f} samples that were planned."
        yield BuildWarning("partial-run", message)
    if log.get("invalidated") is True:
        yield BuildWarning(
            "invalidated", f"{path} has invalidated samples. They are counted as scored."
        )
    if failed := sum(bool(s.get("error") and s.get("scores")) for s in entries(log["samples"])):
        yield BuildWarning(
            "scored-errors",
            f"In {path}, {count(failed, 'sample')} ended in an error and were scored all the "
            "same. Those scores are used, as Inspect uses them.",
            levels=Levels.of(task=task),
        )


def _repeated(system: str, task: str | None, runs: Sequence[_FileAndSettings]) -> Problem:
    names = sorted({name for _, about in runs for name in about if name.startswith(_SETTINGS)})
    differing = [name for name in names if len({about.get(name) for _, about in runs}) > 1]
    remedy = (
        "Narrow `files` to one of them, or, if they are repeats, set `columns: {sample: created}`."
    )
    if differing:
        name = differing[0]
        value = next(fields.as_text(about[name]) for _, about in runs if name in about)
        remedy = (
            f"They differ in {listing(differing)}. Keep one with `where: {{{name}: "
            f"{value}}}`, or both with `columns: {{task: {name}}}`."
        )
    place = f"`{system}`" if task is None else f"`{system}` on `{task}`"
    return Problem(
        f"{count(len(runs), 'log')} hold a run of {place}, and are not merged.",
        remedy,
        details=tuple(file.path for file, _ in runs),
    )
