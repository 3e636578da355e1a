"""Frozen dataclasses to strict JSON and back, so that stages can run as separate jobs."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

T = TypeVar("T")

_adapter = cache(TypeAdapter)


def to_json(value: object) -> str:
    # Unlike pydantic's writer, `json` takes a file name that is not Unicode, and refuses NaN.
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def from_data(kind: type[T], data: object) -> T:
    return cast(T, _adapter(cast(Any, kind)).validate_python(data))


def from_json(kind: type[T], text: str) -> T:
    return from_data(kind, json.loads(text))


def save(value: object, path: Path) -> None:
    """A large dataclass for `load`. Without its defaults, it is read in half the time."""
    data = _adapter(cast(Any, type(value))).dump_python(
        value, exclude_defaults=True, warnings=False
    )
    path.write_text(to_json(data), encoding="utf-8")


def load(kind: type[T], path: Path) -> T:
    return from_json(kind, path.read_text(encoding="utf-8"))


def _plain(value: Any) -> Any:
    # Whatever is not a dataclass here is a numpy scalar.
    return vars(value) if is_dataclass(value) else value.item()
