"""The top level of a paper's config."""

from __future__ import annotations

import os
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator

from truedigits.config.base import Names, Section
from truedigits.config.document import as_path
from truedigits.config.presentation import Venue
from truedigits.config.source import Source
from truedigits.config.study import Declarations, Declared, System


class Claim(Section):
    """A statement of the paper that the build tests. What is omitted means all of them."""

    table: str
    system: str
    baseline: str | None = None
    task: str | None = None
    metric: str | None = None
    is_: Literal["better", "worse", "meaningfully-better", "negligible", "best"] = Field(alias="is")


class Config(Declarations):
    version: str
    standard: Any = None
    output: str = "results/paper"
    venue: Venue | None = None
    templates: str | None = None
    refresh: Names = ()
    systems: Declared[System] = {}
    sources: dict[str, Source]
    tables: dict[str, dict[str, Any]]
    claims: dict[str, Claim] = {}
    waive: dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = {}

    @field_validator("output")
    @classmethod
    def _as_a_path(cls, output: str) -> str:
        return os.path.normpath(as_path(output))
