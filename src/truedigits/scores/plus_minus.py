"""A mean and its spread as they are written: cells such as `81.2 ± 0.6`, and their last digits."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truedigits.readers.fields import as_text
from truedigits.scores.parsing import Numbers, RawValues, as_objects, means_missing, to_numbers
from truedigits.stats.arrays import Floats

_SIGN = r"±|\+\s*/?\s*[-−–]|\\(?:text)?pm|&plusmn;"
_MARKUP = re.compile(
    r"\\(?:text(?:bf|it|rm|subscript)?|math(?:bf|rm)|bm|boldsymbol|underline|emph|bf"
    r"|tiny|scriptsize|footnotesize|small)(?![a-z])|\\[,;! ]|_(?=\{\s*(?:\\pm|±|\())|\*\*|[${}~]"
)
_WITH_SIGN = re.compile(rf"(?P<mean>[^()]*?\d[^()]*?)(?:{_SIGN})(?P<spread>[^()]*)")
_IN_BRACKETS = re.compile(rf"(?P<mean>[^()]*?\d[^()]*?)\(\s*(?P<sign>{_SIGN})?(?P<spread>[^()]*)\)")
_ALL_IN_PERCENT = re.compile(r"\((.*)\)\s*%")
_LONGEST = 200
_FLOAT_DIGITS = 12
"""Beyond these, digits are binary noise, as in 0.8119999999999999."""


class WrittenNumbers(NamedTuple):
    numbers: Numbers
    steps: Floats
    """What each one's last digit stands for, such as 0.1 for `81.2`."""


def split_cell(text: str) -> tuple[str, str] | None:
    """The texts of the mean and of the spread, or None where the cell is no such pair."""
    if len(text) > _LONGEST:
        return None
    plain, percent = _plain(text), ""
    if whole := _ALL_IN_PERCENT.fullmatch(plain):
        plain, percent = whole[1], "%"
    if not (found := _WITH_SIGN.fullmatch(plain) or _IN_BRACKETS.fullmatch(plain)):
        return None
    mean, spread = found["mean"].strip(), found["spread"].strip()
    if not spread or means_missing(spread):
        return mean + percent, ""
    # `81.2 (+0.6)` is a gain. `81.2 (6)` may be a rank, a count, or 0.6 in physicists' notation.
    is_other = found.re is _IN_BRACKETS and not found["sign"] and spread.isdigit()
    if not re.match(r"[.,]?\d", spread) or (is_other and re.search("[.,]", mean)):
        return None
    return mean + percent, spread + percent


def split_cells(raw: RawValues) -> tuple[RawValues, RawValues]:
    """The means and the spreads. Any other cell stands as a mean, beside a blank."""
    means = as_objects(raw).copy()
    spreads = np.full(len(means), None, object)
    for row, cell in enumerate(means.tolist()):
        if isinstance(cell, str):
            means[row], spreads[row] = split_cell(cell) or (_plain(cell), None)
    return means, spreads


def read_together(
    means: RawValues,
    spreads: RawValues,
    sheets: Sequence[slice],
    decimal: str | None,
    delimiter: str | None,
) -> tuple[WrittenNumbers, WrittenNumbers]:
    """Both as numbers. Within a sheet, either may show which mark is the decimal one."""
    cells = np.stack([as_objects(means), as_objects(spreads)], axis=1).ravel()
    doubled = [slice(2 * rows.start, 2 * rows.stop) for rows in sheets]
    values, states = to_numbers(cells, doubled, decimal, delimiter)
    steps = np.array([*map(last_step, cells.tolist(), values.tolist())], float)
    mean, spread = (
        WrittenNumbers(Numbers(values[i::2], states[i::2]), steps[i::2]) for i in (0, 1)
    )
    return mean, spread


def last_step(cell: object, value: float) -> float:
    """What the last digit stands for in a cell that was read as `value`. NaN for no number."""
    found = re.search(r"([\d.,\s'’]*\d)(?:e([+-]?\d{1,3}))?", as_text(cell) or "", re.IGNORECASE)
    if not found or not math.isfinite(value):
        return math.nan
    if not value:
        decimals = re.search(r"[.,](\d+)$", found[1])
        return float(f"1e{int(found[2] or 0) - (len(decimals[1]) if decimals else 0)}")
    mantissa, _, exponent = f"{abs(value):.{_FLOAT_DIGITS - 1}e}".partition("e")
    n = len(re.sub(r"\D", "", found[1]).lstrip("0"))
    if n > _FLOAT_DIGITS:
        n = len(mantissa.replace(".", "").rstrip("0"))
    return float(f"1e{int(exponent) - n + 1}")


def _plain(text: str) -> str:
    """Without LaTeX and Markdown. Spaces take their place, so that no digits run together."""
    return _MARKUP.sub(" ", text.replace("{,}", ",")).replace("\\%", "%").strip()
