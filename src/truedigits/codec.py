"""Frozen dataclasses to strict JSON and back, so that stages can run as separate jobs."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")

_adapter = cache(TypeAdapter)


def to_json(value: object) -> str:
    # Unlike pydantic's writer, `json` takes a file name that is not Unicode, and refuses NaN.
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def from_data(kind: type[T], data: object) -> T:
    return cast(T, _adapter(cast(Any, kind)).validate_python(data))


def from_json(kind: type[T], text: str) -> T:
    return from_data(kind, json.loads(text))


def load(kind: type[T], path: Path) -> T:
    return from_json(kind, path.read_text(encoding="utf-8"))


def save_results(value: object, path: Path) -> None:
    """Results may be large, and pydantic's own JSON is several times quicker than `to_json`."""
    adapter = _for_results(cast(Any, type(value)))
    path.write_bytes(
        adapter.dump_json(value, exclude_defaults=True, warnings=False, fallback=_plain)
    )


def load_results(kind: type[T], path: Path) -> T:
    return cast(T, _for_results(cast(Any, kind)).validate_json(path.read_bytes()))


@cache
def _for_results(kind: Any) -> TypeAdapter[Any]:
    # NaN would otherwise be stored as a missing number. A dataclass by itself takes no config.
    strict = ConfigDict(ser_json_inf_nan="constants", allow_inf_nan=False)
    return TypeAdapter(kind | None, config=strict)


def _plain(value: Any) -> Any:
    # Whatever is not a dataclass here is a numpy scalar.
    return vars(value) if is_dataclass(value) else value.item()
