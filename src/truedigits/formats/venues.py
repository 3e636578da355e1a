"""The page of each venue, as its style file and its instructions to authors set it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from truedigits.config.presentation import Venue
from truedigits.formats.latex.fonts import COMPUTER_MODERN, TIMES, Font


@dataclass(frozen=True)
class Page:
    """Lengths and font sizes are in TeX points."""

    column: float
    full: float
    caption: Literal["above", "below"]
    font: Font = TIMES
    normalsize: float = 10
    small: float = 9
    footnotesize: float = 9
    scriptsize: float = 7
    small_print: bool = True
    """Whether a table may hold type below 9 pt."""
    citation: str = "(Author et al., 2020)"
    """Stands in for a citation when its width is estimated."""


_PAGES = {
    "neurips": Page(397.4, 397.4, "above"),
    "iclr": Page(397.4, 397.4, "above"),
    "icml": Page(234.8, 487.8, "above"),
    "acl": Page(219.0, 455.2, "below", normalsize=10.95),
    "aaai": Page(239.3, 505.8, "below", small_print=False),
    "cvpr": Page(237.1, 496.8, "above", footnotesize=8, citation="[20]"),
}


def page_of(venue: Venue | None) -> Page:
    """A bare width is taken to be set in Computer Modern, which is wider than Times."""
    if venue is None or isinstance(venue, str):
        return _PAGES[venue or "neurips"]
    return replace(
        _PAGES["neurips"], column=venue, full=venue, font=COMPUTER_MODERN, footnotesize=8
    )
