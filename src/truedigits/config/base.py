"""What all parts of the config share."""

from __future__ import annotations

import ast
import inspect
import re
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")

_RENDER_ONLY = "render-only"

Presentation = Annotated[T, _RENDER_ONLY]
"""A key that changes only how results look. Analysis never sees it, so an edit is quick."""


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def one_or_more(member: Any) -> BeforeValidator:
    """Lets a single value of this type stand for a list of one."""
    return BeforeValidator(_listed, json_schema_input_type=member | list[member])


Names = Annotated[tuple[str, ...], one_or_more(str)]
"""One name, or a list of them."""


def ungrouped(value: object) -> object:
    """Refuses a count whose point may set its thousands apart."""
    if isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,2}\.000", value.strip()):
        raise ValueError(
            f"`{value}` may mean {value.replace('.', '')} or {value.partition('.')[0]}, so write "
            "it without a point"
        )
    return value


Count = Annotated[int, Field(gt=0), BeforeValidator(ungrouped)]
"""How many there are of something."""

Decimals = Annotated[int, Field(ge=0, le=12)]
"""A fixed count of digits after the point."""


@cache
def _docstrings(model: type) -> dict[str, str]:
    """The docstring under each attribute of this class, on one line."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def _add_descriptions(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Pydantic's `use_attribute_docstrings` would parse the source in every import instead."""
    for base in reversed(model.__mro__):
        for name, text in _docstrings(base).items() if issubclass(base, Section) else ():
            field = model.model_fields.get(name)
            if field and (key := field.alias or name) in schema["properties"]:
                schema["properties"][key]["description"] = text


class Section(BaseModel):
    """A mapping in the config. Its scalars arrive as typed (`007`, `1.10`) and convert here.

    The docstring under a key is written for users: the JSON Schema and the manual both print it.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        populate_by_name=True,
        json_schema_extra=_add_descriptions,
    )

    def stated(self, *, presentation: bool = True) -> dict[str, Any]:
        """The keys that were set, as JSON data; without `presentation`, what analysis reads."""
        return {
            name: _data(getattr(self, name), presentation)
            for name, field in type(self).model_fields.items()
            if name in self.model_fields_set
            and (presentation or _RENDER_ONLY not in field.metadata)
        }


def _data(value: object, presentation: bool) -> object:
    if isinstance(value, Section):
        return value.stated(presentation=presentation)
    if isinstance(value, dict):
        return {key: _data(item, presentation) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_data(item, presentation) for item in value]
    return value
