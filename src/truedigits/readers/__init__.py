"""Raw files to DataFrames. Each format is a module, loaded on demand, that has:

read(files, request, opener)   a `sheet.Reader`
recognises(path, head)         for a tool's format: whether a file is its own
companions(path, root)         optional: the other files that `read` opens for this one
TOGETHER = True                optional: `read` must see all of a source's files at once

Planning imports the tools' modules, so they import pandas and the like only inside functions.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path, PurePosixPath
from types import ModuleType

from truedigits.config.source import Request, Source
from truedigits.errors import InputError, Problem, refusal, suggestion
from truedigits.readers.opening import Opener
from truedigits.readers.sheet import RawFile, ReaderOutput, Sheet

TOOLS = {
    "lm-eval": "lm_eval",
    "inspect": "inspect_ai",
    "wandb": "wandb",
    "mlflow": "mlflow",
    "hf-trainer": "hf_trainer",
    "lightning": "lightning",
    "tensorboard": "tensorboard",
    "trec-eval": "trec_eval",
}
"""Formats that are found by content, in this order, before the generic ones."""

GENERIC = {
    "csv": "delimited",
    "tsv": "delimited",
    "json": "json_files",
    "jsonl": "json_files",
    "parquet": "parquet",
    "xlsx": "xlsx",
    "yaml": "yaml_files",
    "npy": "arrays",
    "npz": "arrays",
}
FORMATS = GENERIC | TOOLS
_BY_OPTION = {"reader": "frames", "references": "lines", "extract": "text_logs"}
"""The options of a source that take the place of a format."""

_SUFFIXES = {"ndjson": "jsonl", "yml": "yaml"} | {name: name for name in GENERIC}
_MAGIC = {b"PAR1": "parquet", b"\x93NUMPY": "npy", b"\xd0\xcf\x11\xe0": "xlsx"}


def read(files: Sequence[RawFile], request: Request, root: Path) -> Iterator[ReaderOutput]:
    """The sheets of a source's files, each read in its format, with the warnings and problems."""
    from truedigits.readers.list_ends import names_last, with_list_ends

    source = request.source
    opener = Opener(root, source.encoding)
    output = _read(files, request, opener)
    if source.settings:
        from truedigits.readers.settings import with_settings

        output = with_settings(output, files, request, opener)
    ends = list(filter(names_last, source.columns.values()))
    for each in output:
        yield with_list_ends(each, ends) if ends and isinstance(each, Sheet) else each
    yield from opener.warnings(request.name)


def _read(files: Sequence[RawFile], request: Request, opener: Opener) -> Iterator[ReaderOutput]:
    source = request.source
    if own := next((_BY_OPTION[key] for key in _BY_OPTION if getattr(source, key)), None):
        yield from import_module(f"{__name__}.{own}").read(files, request, opener)
        return
    by_format: dict[str, list[RawFile]] = {}
    for file in files:
        try:
            name = source.format or file.format or detect(file.path, opener.root, source.encoding)
            by_format.setdefault(name, []).append(file)
        except InputError as error:
            yield from error.problems
    if source.filter and by_format and "lm-eval" not in by_format:
        yield Problem(
            f"`filter` is lm-eval's answer filter, but source `{request.name}` has no such file.",
            "To keep only some rows, use `where`, as in `where: {split: test}`.",
        )
    for name, group in by_format.items():
        try:
            yield from _module(name).read(group, request, opener)
        except InputError as error:
            yield from error.problems


def detect(path: str, root: Path, encoding: str | None = None) -> str:
    """A file's format, from its content and its name."""
    head = Opener(root, encoding).head(path)
    for name in TOOLS:
        if _module(name).recognises(path, head):
            return name
    for magic, name in _MAGIC.items():
        if head.raw.startswith(magic):
            return name
    suffix = _SUFFIXES.get(PurePosixPath(path.lower().removesuffix(".gz")).suffix[1:])
    if head.raw.startswith(b"PK\x03\x04"):
        return "npz" if suffix == "npz" else "xlsx"
    return suffix or ("json" if head.text.lstrip().startswith(("{", "[")) else "csv")


def planned_format(source: Source, path: str, root: Path) -> str | None:
    """The format in which this file will be read, as far as planning can tell."""
    if any(getattr(source, key) for key in _BY_OPTION):
        return None
    try:
        return source.format or detect(path, root, source.encoding)
    except InputError:
        return None  # Reading reports it, together with every other problem.


def tool(name: str | None) -> ModuleType | None:
    """The module of a tool's format. Those of the generic formats would load pandas."""
    return None if name is None or name in GENERIC else _module(name)


@cache
def _module(name: str) -> ModuleType:
    if name not in FORMATS:
        raise refusal(f"there is no format `{name}`.", suggestion(name, list(FORMATS)))
    return import_module(f"{__name__}.{FORMATS[name]}")
