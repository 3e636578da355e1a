"""Keys that say how things look on the page."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PositiveFloat,
    StringConstraints,
    model_validator,
)

from truedigits.config.base import Decimals, Names, Presentation, Section, one_or_more
from truedigits.model.estimate import Style
from truedigits.model.levels import as_switch


class Widths(Section):
    """The widths of a page that has several columns, in points."""

    column: PositiveFloat
    r"""The width of one column. In LaTeX, `\the\columnwidth` prints it."""
    page: PositiveFloat
    r"""The width of the text across all columns. In LaTeX, `\the\textwidth` prints it."""

    @model_validator(mode="after")
    def _column_fits(self) -> Self:
        if self.column > self.page:
            raise ValueError(f"the column ({self.column:g}) is wider than the page ({self.page:g})")
        return self


_Known = Literal["neurips", "iclr", "icml", "acl", "aaai", "cvpr", "ieee", "acm", "lncs"]
Venue = _Known | PositiveFloat | Widths
"""A venue, the text width in points, or the widths of a column and of the page."""


def _some(formats: tuple[str, ...]) -> tuple[str, ...]:
    if not formats:
        raise ValueError("name at least one of `latex`, `markdown` and `typst`")
    return formats


_Written = Literal["latex", "markdown", "typst"]
Formats = Annotated[tuple[_Written, ...], one_or_more(_Written), AfterValidator(_some)]
DEFAULT_FORMATS: Formats = ("latex", "markdown")

Uncertainty = Literal["inline", "subscript", "stacked"]
FontSize = Literal["normalsize", "small", "footnotesize", "scriptsize"]


def _tied_or_none(value: object) -> object:
    switch = as_switch(str(value))
    return value if switch is None else "tied" if switch else "none"


_BoldRule = Literal["best", "highest", "tied", "none"]
_UnderlineRule = Literal["tied", "second", "none"]
Bold = Annotated[_BoldRule, BeforeValidator(_tied_or_none, json_schema_input_type=_BoldRule | bool)]
Underline = Annotated[
    _UnderlineRule, BeforeValidator(_tied_or_none, json_schema_input_type=_UnderlineRule | bool)
]
Ties = Literal["holm", "elimination"]
OneRun = Literal["fixed", "borrow"]
SeedVariance = Literal["own", "borrowed"]
Intervals = Literal["each", "adjusted"]
Selected = Literal["warn", "correct"]
Scope = Literal["cell", "column"]
Length = Literal["full", "short"]
Notes = Literal["full", "short", "none"]


class Named(Section):
    label: Presentation[str | None] = None
    """The name in print. It is plain text, and is escaped for each format."""
    latex: Presentation[str | None] = None
    """Raw LaTeX that replaces `label` in `.tex` files. Put it in single quotes."""
    note: Presentation[str | None] = None
    """A footnote. Its letter follows the name."""

    @property
    def raw(self) -> dict[str, str]:
        """The name in the user's own markup, by format."""
        return {} if self.latex is None else {"latex": self.latex}


class SystemPresentation(Named):
    about: Presentation[dict[str, str]] = {}
    """Facts about the system by column heading, as in `{Params: 110M}`. They print as typed, in the
    leaderboards that list the heading under `describe`."""


class TablePresentation(Section):
    """How a table looks. Every kind takes these keys."""

    caption: Presentation[str | None] = None
    """The caption, as plain text. By default one is generated."""
    caption_latex: Presentation[str | None] = None
    """Raw LaTeX that replaces `caption` in `.tex` files."""
    caption_position: Presentation[Literal["above", "below"] | None] = None
    """Where the caption stands. By default, where the venue wants it."""
    label: Presentation[
        Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9:._/+-]+$")] | None
    ] = None
    """The label to refer to in LaTeX and Typst. By default it is `tab:` and the table's name."""
    note: Presentation[str | None] = None
    """Plain text to add to the generated note."""
    note_position: Presentation[Literal["below", "caption"] | None] = None
    """Whether the note stands below the table or joins the caption. By default it stands below, but
    under `notes: short` it joins a caption that is below the table."""
    style: Presentation[Style | None] = None
    """What follows each value, as under the standard's `style`, which is the default."""
    bold: Presentation[Bold | None] = None
    """Which values are bold, as under the standard's `bold`, which is the default."""
    underline: Presentation[Underline | None] = None
    """Which values are underlined, as under the standard's `underline`, which is the default."""
    skewed: Presentation[Scope | None] = None
    """How a lopsided interval prints, as under the standard's `skewed`, which is the default."""
    rounding: Presentation[Scope | None] = None
    """Whether a column has one count of decimals, as under the standard's `rounding`, which is the
    default."""
    notes: Presentation[Notes | None] = None
    """How much the note says, as under the standard's `notes`, which is the default."""
    sentences: Presentation[Length | None] = None
    """How much each sentence says, as under the standard's `sentences`, which is the default."""
    decimals: Presentation[Decimals | dict[str, Decimals] | None] = None
    """A fixed count of decimals, in place of the digit rule. A mapping gives a count to some
    columns, each named by its metric, its task or a level. In it, `percent` and `ratio` stand for
    the differences of `delta_as`."""
    environment: Presentation[Literal["table", "table*", "tabular", "longtable"] | None] = None
    r"""The LaTeX environment. By default it is `table`, or `table*` where one column is too narrow.
    `longtable` breaks across one-column pages. `tabular` has no float, caption or note, so put
    `\truedigits{NAME:note}` in your own caption."""
    placement: Presentation[Annotated[str, StringConstraints(pattern=r"^[htbpH!]+$")]] = "t"
    """The position of the LaTeX float, such as `t` or `htb`."""
    uncertainty: Presentation[Uncertainty | None] = None
    """Where the uncertainty stands: beside the value, as a subscript, or on a second line. By
    default, the first of these that fits the venue."""
    font_size: Presentation[FontSize | None] = None
    """The size of the type. By default it is `small`, or `footnotesize` for `venue: ieee`."""
    siunitx: Presentation[bool] = False
    """Aligns numbers with the `S` columns of the LaTeX package `siunitx`, version 3."""
    appendix: Presentation[bool] = False
    """Also writes `NAME.appendix.tex` and `.md`, the same table with full intervals. Its label is
    the table's with `-appendix` added."""
    highlight: Presentation[Names] = ()
    """Systems to shade. LaTeX needs the packages `xcolor` and `colortbl`. Markdown has no
    shading."""

    @property
    def raw_caption(self) -> dict[str, str]:
        """The caption in the user's own markup, by format."""
        return {} if self.caption_latex is None else {"latex": " ".join(self.caption_latex.split())}
