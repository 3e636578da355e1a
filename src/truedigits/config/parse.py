"""Config data to models, with pydantic's complaints reworded for a tired person."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from truedigits.config.document import Document, KeyPath, dotted
from truedigits.config.metric import Metric
from truedigits.config.source import Source
from truedigits.config.study import Rules, Task
from truedigits.config.table import ScoresSpec
from truedigits.errors import InputError, Problem, listing, suggestion

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound=BaseModel)

_HOMES: dict[str, type[BaseModel]] = {
    "`standard`": Rules,
    "a metric": Metric,
    "a task": Task,
    "a source": Source,
    "a table": ScoresSpec,
}

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number, without separators",
    "float": "a number, with a point for decimals",
    "finite": "a finite number",
    "string": "text",
    "dict": "a mapping (`key: value`)",
    "model": "a mapping (`key: value`)",
    "tuple": "a list",
    "list": "a list",
}
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def parse(model: type[Model], data: object, document: Document, at: KeyPath = ()) -> Model:
    """Validate `data`, which stands at `at` in the document."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        by_key: dict[KeyPath, list[ErrorDetails]] = defaultdict(list)
        for detail in error.errors():
            by_key[_key_of(detail, data)].append(detail)
        # A union fails once per member; the complaint that got furthest is the one that was meant.
        deepest = [key for key in by_key if not any(_is_below(other, key) for other in by_key)]
        problems = (_reword(model, by_key[key], document, at, key) for key in deepest)
        raise InputError(*sorted(problems, key=lambda each: each.line or 0)) from None


def _is_below(key: KeyPath, other: KeyPath) -> bool:
    return len(key) > len(other) > 0 and key[: len(other)] == other


def _key_of(detail: ErrorDetails, data: Any) -> KeyPath:
    """The error's location, less the names that pydantic gives the members of a union."""
    key: list[str | int] = []
    for part in detail["loc"]:
        in_list = isinstance(data, list) and isinstance(part, int) and part < len(data)
        if in_list or (isinstance(data, dict) and part in data):
            key.append(part)
            data = data[part]
    return (*key, detail["loc"][-1]) if detail["type"] == "missing" else tuple(key)


def _reword(
    model: type[BaseModel],
    details: list[ErrorDetails],
    document: Document,
    at: KeyPath,
    key: KeyPath,
) -> Problem:
    path, first = (*at, *key), details[0]
    name, found = dotted(path), first["input"]
    if first["type"] == "extra_forbidden":
        place = f" in `{dotted(path[:-1])}`" if path[:-1] else ""
        remedy = _for_unknown(str(key[-1]), found, sorted(_keys_at(model, key[:-1])))
        return document.problem(path, f"unknown key `{key[-1]}`{place}.", remedy)
    if first["type"] == "missing":
        if isinstance(key[-1], int):
            return document.problem(path, f"`{name}` has too few values.")
        return document.problem(path, f"`{name}` is missing.", f"Add `{key[-1]}:` there.")
    if own := next((each for each in details if each["type"] == "value_error"), None):
        reason = own["msg"].removeprefix("Value error, ").rstrip(".")
        stop = "" if reason.endswith("?") else "."
        return document.problem(path, f"`{name}`: {reason}{stop}" if name else reason + stop)
    choices = [
        choice
        for each in details
        if each["type"] == "literal_error"
        for choice in re.findall(r"'([^']*)'", each["ctx"]["expected"])
    ]
    if first["type"] in ("too_short", "too_long"):
        amount = "few" if first["type"] == "too_short" else "many"
        return document.problem(path, f"`{name}` has too {amount} values.")
    expected = " or ".join(dict.fromkeys(_expectation(each, choices) for each in details))
    message = f"`{name}` is {_shown(found)}, but must be {expected}."
    percent = name.endswith(("level", "power")) and first["type"] == "less_than"
    fraction = "Give it as a fraction, such as 0.9." if percent else None
    return document.problem(
        path, message, fraction or _in_digits(found, details) or _remedy(found, choices)
    )


def _for_unknown(key: str, value: object, valid: list[str]) -> str:
    if value is None and ":" in key:
        return f"Put a space after the colon: `{key.replace(':', ': ', 1)}`."
    nearest = suggestion(key, valid)
    homes = [home for home, model in _HOMES.items() if key in model.model_fields]
    if homes and key not in valid and not nearest.startswith("Did"):
        return f"It belongs under {' or '.join(homes)}."
    if value is None and not nearest.startswith("Did"):
        return (
            "Inside `{...}` a comma ends a value. Put quotes around text that holds one, and "
            "write numbers as `9815` and `0.5`."
        )
    return nearest


def _expectation(detail: ErrorDetails, choices: list[str]) -> str:
    if detail["type"] == "literal_error" and choices:
        return f"one of {listing(choices, 20)}" if len(choices) > 1 else listing(choices)
    if detail["type"] == "string_pattern_mismatch":
        allowed = detail["ctx"]["pattern"].removeprefix("^[").removesuffix("]+$")
        return f"made of the characters `{allowed}`"
    general = re.sub(r"^\w+ should (be )?", "", detail["msg"])
    return _EXPECTED.get(detail["type"].partition("_")[0], general)


def _shown(found: object) -> str:
    if isinstance(found, dict | list):
        return "a mapping" if isinstance(found, dict) else "a list"
    return "empty" if found in (None, "") else f"`{found}`"


def _in_digits(found: object, details: list[ErrorDetails]) -> str | None:
    """The remedy for a number that is spelt out, where a number would do."""
    word = str(found).lower().removesuffix("es").removesuffix("s")
    takes_number = any(each["type"].startswith(("int_", "float_")) for each in details)
    if takes_number and word in _NUMBER_WORDS:
        return f"Did you mean `{_NUMBER_WORDS.index(word)}`?"
    return None


def _remedy(found: object, choices: list[str]) -> str | None:
    if isinstance(found, dict) and found and not any(found.values()):
        return (
            f'YAML reads bare braces as a mapping. Put quotes around it: "{{{next(iter(found))}}}".'
        )
    nearest = suggestion(found, choices) if isinstance(found, str) and choices else ""
    return nearest if nearest.startswith("Did") else None


def _keys_at(hint: Any, path: KeyPath) -> Iterator[str]:
    """The valid keys of whatever mapping stands at `path` within the type `hint`."""
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        fields = {field.alias or name: field for name, field in hint.model_fields.items()}
        if not path:
            yield from fields
        elif path[0] in fields:
            yield from _keys_at(fields[str(path[0])].annotation, path[1:])
    else:
        inner = path[1:] if get_origin(hint) in (dict, tuple, list) else path
        for member in get_args(hint):
            yield from _keys_at(member, inner)
