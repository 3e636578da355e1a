"""The least cramped way of setting a table that fits the venue. Nothing is ever scaled."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from truedigits.config.presentation import TablePresentation, Uncertainty
from truedigits.formats.latex.tabular import Setting, Tabular, set_tabular, width_of
from truedigits.formats.latex.widths import Ruler
from truedigits.formats.venues import Page
from truedigits.model.table import Table

# Room for the error of the estimate.
_MARGIN = 1.015

_COLUMN_SEPS = (6, 4, 3)


@dataclass(frozen=True)
class Fit:
    tabular: Tabular
    uncertainty: Uncertainty
    column_sep: int
    environment: str
    font_size: str
    width: float
    available: float

    @property
    def excess(self) -> float:
        """By how many points the table is too wide, if positive."""
        return self.width - self.available


def fit(table: Table, presentation: TablePresentation, page: Page) -> Fit:
    """Try spacing, the uncertainty's place, both columns of the page, and then broken names."""
    size = presentation.font_size or "small"
    ruler = Ruler(page, getattr(page, size))
    tabular = cache(lambda setting: set_tabular(table, setting, ruler))
    tried = []
    choices = (
        (environment, replace(setting, wrap_names=wrap), sep)
        for wrap, environment in product((False, True), _environments(presentation, page))
        for setting, sep in product(_settings(table, presentation, page), _COLUMN_SEPS)
    )
    for environment, setting, sep in choices:
        # A long table needs a one-column page.
        available = page.full if environment in ("table*", "longtable") else page.column
        width = width_of(table, tabular(setting), sep, ruler)
        tried.append(
            Fit(tabular(setting), setting.uncertainty, sep, environment, size, width, available)
        )
        if width * _MARGIN <= available:
            return tried[-1]
    return min(tried, key=lambda each: each.excess)


def _environments(presentation: TablePresentation, page: Page) -> tuple[str, ...]:
    if presentation.environment:
        return (presentation.environment,)
    return ("table", "table*") if page.full > page.column else ("table",)


def _settings(table: Table, presentation: TablePresentation, page: Page) -> Iterator[Setting]:
    numbers = [(cell.number, cell.style) for row in table.rows for cell in row.cells]
    has_limits = any(number and number.low and style == "interval" for number, style in numbers)
    # Two limits in a subscript are too small to read.
    places: tuple[Uncertainty, ...] = ("inline", "subscript", "stacked")
    if has_limits or not page.small_print:
        places = ("inline", "stacked")
    long = presentation.environment == "longtable"
    for place, wrap in product(
        (presentation.uncertainty,) if presentation.uncertainty else places, (False, True)
    ):
        yield Setting(
            place,
            wrap,
            small_print=page.small_print,
            siunitx=presentation.siunitx,
            breaks_pages=long,
        )
