"""The top level of a paper's config."""

from __future__ import annotations

import os
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator

from truedigits.config.base import Names, Section
from truedigits.config.document import as_path
from truedigits.config.presentation import DEFAULT_FORMATS, Formats, Venue
from truedigits.config.source import Source
from truedigits.config.study import Declarations, Declared, DeclaredOrLabelled, Factor, System
from truedigits.model.keys import SYSTEM, TASK


class Claim(Section):
    """A statement of the paper. If the results do not support it, the build shows the numbers,
    exits 1 and publishes nothing. In a fairness table, a claim is about each group against the
    reference."""

    table: str
    """The table whose results the claim is about."""
    system: str | dict[str, str]
    """The system that the claim is about. Where several factors are compared, give a mapping with a
    level of each."""
    baseline: str | dict[str, str] | None = None
    """The system that it is compared with, written like `system`. Without it, the claim must hold
    in every comparison that the table has for the system."""
    task: str | None = None
    """The task that the claim is about. Without it, the claim must hold on every task and on the
    average."""
    metric: str | None = None
    """The metric that the claim is about. Without it, the claim must hold for every metric."""
    where: dict[str, Names] = {}
    """Narrows the claim to some levels of the table's other factors, as in `{size: 7b}`."""
    is_: Literal["better", "worse", "meaningfully-better", "negligible", "best"] = Field(alias="is")
    """What is claimed. `better` and `worse` hold if the comparison has that verdict, after p is
    adjusted. `meaningfully-better` also needs the whole interval beyond the metric's `sesoi`.
    `negligible` needs the whole interval within ± the `sesoi`. `best` holds if a test tells the
    system apart from every other, or from the rest of its group under `best_within: group`; cited
    and unranked rows do not count."""


class Config(Declarations):
    """The keys that stand at the top of `config/config.yaml`."""

    version: str
    """The version of the config's format: `2` for a new paper, or `1`. It chooses the defaults of
    the standard's options."""
    standard: Any = None
    """The statistical conventions. Give a file's path, `package:file.yaml` in an installed package,
    one of the shipped `default` and `strict`, or the standard's keys themselves. Without it,
    `default` applies."""
    output: str = "results/paper"
    """The folder to which a build writes the tables, sentences and report."""
    venue: Venue | None = None
    """The page that tables and figures must fit: a venue's name, the text width in points, or the
    widths of a column and of the page. Without it, the page is that of `neurips`."""
    formats: Formats = DEFAULT_FORMATS
    """The formats to write. The JSON, the figures, the bibliography and the report are always
    written."""
    templates: str | None = None
    """A folder of your own templates, which replace the shipped ones of the same name. By default
    it is `templates`, if that exists."""
    refresh: Names = ()
    """Markdown files, such as a README, whose marked regions each build rewrites."""
    systems: DeclaredOrLabelled[System] = {}
    """The systems' order and their names in print. A plain list gives only the order, and
    `mlp: MLP` gives only a label. Systems that are not declared come after these."""
    factors: Declared[Factor] = {}
    """The names in print and the order of levels for any factor other than `system` and `task`."""
    sources: dict[str, Source]
    """The result files to read, under names of your choice. A name may hold letters, digits, `_`
    and `-`."""
    tables: dict[str, dict[str, Any]]
    """The tables to make. A table's name becomes the name of its files, and may hold letters,
    digits, `_` and `-`."""
    claims: dict[str, Claim] = {}
    """Statements of the paper that every build tests, under names of your choice."""
    waive: dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = {}
    """Exceptions to the standard. Each entry is a `require` rule or a locked key, with your reason
    for breaking it. The build's summary and the report show the reason."""

    @field_validator("factors")
    @classmethod
    def _has_levels_once(cls, factors: dict[str, Factor]) -> dict[str, Factor]:
        for name in (SYSTEM, TASK):
            if name in factors and factors[name].levels:
                raise ValueError(f"the levels of `{name}` belong under `{name}s`, at the top level")
        return factors

    @field_validator("output")
    @classmethod
    def _as_a_path(cls, output: str) -> str:
        return os.path.normpath(as_path(output))
