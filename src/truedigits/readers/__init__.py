"""The file formats. Each is a module, loaded on demand, that has:

read(files, request, root)   a `sheet.Reader`
recognises(path, head)       for a tool's format: whether a file is its own, from the path and the
                             first `HEAD` bytes (unzipped, and as UTF-8 where they are text)
companions(path, root)       optional: the other files that `read` opens for this one
TOGETHER = True              optional: `read` must see all of a source's files at once

Planning imports the tools' modules, so they import numpy and the like only inside functions.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path, PurePosixPath
from types import ModuleType

from truedigits.config.source import Source
from truedigits.errors import InputError, refusal, suggestion
from truedigits.readers.opening import read_head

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

_SUFFIXES = {"ndjson": "jsonl", "yml": "yaml"} | {name: name for name in GENERIC}
_MAGIC = {b"PAR1": "parquet", b"\x93NUMPY": "npy", b"\xd0\xcf\x11\xe0": "xlsx"}


@cache
def module(name: str) -> ModuleType:
    if name not in FORMATS:
        raise refusal(f"there is no format `{name}`.", suggestion(name, list(FORMATS)))
    return import_module(f"{__name__}.{FORMATS[name]}")


def detect(path: str, root: Path) -> str:
    """A file's format, from its content and its name."""
    head = read_head(path, root)
    for name in TOOLS:
        if module(name).recognises(path, head):
            return name
    for magic, name in _MAGIC.items():
        if head.startswith(magic):
            return name
    suffix = _SUFFIXES.get(PurePosixPath(path.lower().removesuffix(".gz")).suffix[1:])
    if head.startswith(b"PK\x03\x04"):
        return "npz" if suffix == "npz" else "xlsx"
    return suffix or ("json" if head.lstrip()[:1] in (b"{", b"[") else "csv")


def planned(source: Source, path: str, root: Path) -> ModuleType | None:
    """The tool's module that will read this file, as far as planning can tell."""
    if source.reader:
        return None
    try:
        name = source.format or detect(path, root)
    except InputError:
        return None  # Reading reports it, together with every other problem.
    return None if name in GENERIC else module(name)
