"""Table cells from rounded results."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from truedigits.config.table import DeltaForm
from truedigits.formats.numbers import rank_text
from truedigits.model.estimate import Style
from truedigits.model.findings import Entry, Result
from truedigits.model.keys import Key
from truedigits.model.rounded import Rounded, RoundedComparison, RoundedEntry, RoundedP
from truedigits.model.table import Cell
from truedigits.model.text import Text, Words

DASH = Text.marked("–", "sign")
MISSING = Cell(text=DASH)
RANK_CI = "rank_ci"
_DELTA_SIGNS = {"difference": "", "percent": "%", "ratio": "×"}


def text_cell(words: Words) -> Cell:
    return Cell(text=Text.of(words))


def number_cell(
    number: Rounded | None,
    key: Key | None = None,
    part: str | None = None,
    *,
    style: Style = "interval",
    signed: bool = False,
) -> Cell:
    """Any number, such as one of a result's extras. An undefined one prints as a dash."""
    if number is None:
        return Cell(text=DASH, key=key, part=part)
    return Cell(number=number, style=style, signed=signed, key=key, part=part)


def entry_cell(rounded: RoundedEntry | None, style: Style | None = None) -> Cell:
    """An estimate in its column's style, with its marks."""
    if rounded is None or rounded.number is None:
        return number_cell(None, rounded.entry.key if rounded else None)
    entry = rounded.entry
    return Cell(
        number=rounded.number,
        style=(style or rounded.style) if entry.scale.null is None else "interval",
        key=entry.key,
        face=rounded.face,
        marks=rounded.signs,
    )


def failures_of(entry: Entry) -> str:
    """`1 of 5`, or nothing where no run failed."""
    if "converged-runs" not in entry.estimate.assumes or "n_failed" not in entry.extras:
        return ""
    return " of ".join(f"{entry.extras[name].estimate.value:,}" for name in ("n_failed", "n_runs"))


def failure_cells(entry: Entry) -> list[Cell]:
    """The aside that counts a score's failed runs, if it has any."""
    if not (tally := failures_of(entry)):
        return []
    return [Cell(text=Text.of(f"{tally} failed"), key=entry.key, part="n_failed", aside=True)]


def rank_cell(rounded: RoundedEntry | None) -> Cell:
    """The interval for its rank. One that takes no part in a contest has a dash."""
    if rounded is None:
        return MISSING
    return Cell(text=rank_text(rounded.entry.rank_ci) or DASH, key=rounded.entry.key, part=RANK_CI)


def difference_cell(rounded: RoundedComparison | None) -> Cell:
    """A difference always has its sign and its interval."""
    if rounded is None:
        return MISSING
    return number_cell(rounded.number, rounded.comparison.key, signed=True)


def difference_heading(
    level: str, differences: Iterable[RoundedComparison], name: str = "Difference"
) -> str:
    """It promises an interval only where there is one."""
    has_limits = any(each.number and each.number.low for each in differences)
    return f"{name} [{level} CI]" if has_limits else name


def delta_cell(rounded: RoundedComparison, form: DeltaForm, style: Style) -> Cell:
    """A difference in one of its forms. Under `sd` and `bare` it goes without its interval."""
    part = None if form == "difference" else form
    number = rounded.extras.get(part) if part else rounded.number
    if style not in ("pm", "interval"):
        number, style = rounded.bare.get(form), "bare"
    return _in_form(number_cell(number, rounded.comparison.key, part, style=style), form)


def exact_delta_cell(rounded: RoundedEntry, form: DeltaForm) -> Cell:
    """An exact value's difference in one of its forms."""
    cell = number_cell(rounded.extras.get(form), rounded.entry.key, form, style="bare")
    return _in_form(cell, form)


def _in_form(cell: Cell, form: DeltaForm) -> Cell:
    if cell.number is None:
        return cell
    return replace(cell, text=Text.of(_DELTA_SIGNS[form]), signed=form != "ratio")


def detectable_cell(result: Result, mde: Rounded | None, part: str | None = "mde") -> Cell:
    if result.detects_nothing:
        return Cell(text=Text.of("none"), key=result.key, part=part)
    return number_cell(mde, result.key, part)


def p_cell(p: RoundedP | None, key: Key | None = None) -> Cell:
    if p is None:
        return number_cell(None, key, "p")
    value = p.value if p.relation == "=" else p.relation + p.value
    rule = "A p value has two decimals, one digit below 0.01, and more only next to alpha."
    return number_cell(as_printed(value, rule), key, "p")


def comparison_p_cell(rounded: RoundedComparison) -> Cell:
    """The p value that the verdict rests on."""
    return p_cell(rounded.p_adjusted or rounded.p, rounded.comparison.key)


def count_cell(n: int | None, key: Key | None = None) -> Cell:
    return number_cell(None if n is None else as_printed(f"{n:,}", "A count is exact."), key, "n")


def as_printed(value: str, rule: str) -> Rounded:
    """Digits that were settled elsewhere."""
    return Rounded(value=value, unit=-len(value.partition(".")[2]), rule=rule)
