"""Frozen dataclasses to strict JSON and back, so that stages can run as separate jobs."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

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
    """A large dataclass for `load`. pydantic writes it several times faster than `json` does."""
    try:
        content = _stored(cast(Any, type(value))).dump_json(
            value, exclude_defaults=True, warnings="error"
        )
    except ValueError:
        content = None
    if content is None or b"NaN" in content or b"Infinity" in content:
        content = to_json(value).encode()
    path.write_bytes(content)


def load(kind: type[T], path: Path) -> T:
    content = path.read_bytes()
    try:
        return cast(T, _stored(cast(Any, kind)).validate_json(content))
    except ValidationError:
        # pydantic's parser refuses the escapes of a file name that is not Unicode.
        return from_json(kind, content.decode())


@cache
def _stored(kind: Any) -> TypeAdapter[Any]:
    # By default NaN would be written as null. Only a type that is no dataclass takes a config.
    return TypeAdapter(kind | None, config=ConfigDict(ser_json_inf_nan="constants"))


def _plain(value: Any) -> Any:
    # Whatever is not a dataclass here is a numpy scalar.
    return vars(value) if is_dataclass(value) else value.item()
