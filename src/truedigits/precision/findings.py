"""The digits of a whole table's results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from truedigits.errors import count
from truedigits.model.estimate import Estimate, Style
from truedigits.model.findings import BuildWarning, Comparison, Entry, Findings, Quantity, Scale
from truedigits.model.rounded import (
    Rounded,
    RoundedComparison,
    RoundedEntry,
    RoundedFindings,
    RoundedP,
)
from truedigits.precision import rule
from truedigits.precision.decimals import decimal
from truedigits.precision.rule import ColumnDigits


def round_findings(
    findings: Findings,
    *,
    style: Style = "pm",
    digits: Literal["default", "strict"] = "default",
    alpha: float = 0.05,
) -> RoundedFindings:
    """Every number of a table as digits. No p value is rounded onto or across `alpha`."""
    cells: dict[object, list[Entry]] = defaultdict(list)
    for entry in findings.estimates:
        cells[_column_of(entry)].append(entry)
    columns = {place: ColumnDigits(own, strict=digits == "strict") for place, own in cells.items()}
    estimates = tuple(
        _entry(entry, columns[_column_of(entry)], style, alpha) for entry in findings.estimates
    )
    return RoundedFindings(
        style=style,
        estimates=estimates,
        comparisons=tuple(_comparison(each, alpha) for each in findings.comparisons),
        warnings=(*findings.warnings, *_unsupported(estimates)),
    )


def _column_of(entry: Entry) -> object:
    return entry.key.setting, entry.key.metric, entry.key.statistic, entry.scale


def _entry(entry: Entry, column: ColumnDigits, style: Style, alpha: float) -> RoundedEntry:
    return RoundedEntry(
        entry=entry,
        number=column.in_style(entry, style),
        detailed=column.detailed(entry),
        p=_p(entry.estimate.p, alpha),
        extras=_quantities(entry.extras),
    )


def _comparison(comparison: Comparison, alpha: float) -> RoundedComparison:
    number = _rounded(comparison.estimate, comparison.scale)
    return RoundedComparison(
        comparison=comparison,
        number=number,
        detailed=number,
        p=_p(comparison.estimate.p, alpha),
        p_adjusted=_p(comparison.p_adjusted, alpha),
        sesoi=None if comparison.sesoi is None else f"{decimal(comparison.sesoi):f}",
        effects=_quantities(comparison.effects),
        extras=_quantities(comparison.extras),
    )


def _rounded(estimate: Estimate, scale: Scale) -> Rounded | None:
    if estimate.value is None:
        return None
    if scale.exact:
        return rule.statistic(estimate.value, scale)
    return rule.with_interval(estimate.value, estimate.ci, scale)


def _quantities(quantities: Mapping[str, Quantity]) -> dict[str, Rounded]:
    return {
        name: number
        for name, quantity in quantities.items()
        if (number := _rounded(quantity.estimate, quantity.scale))
    }


def _unsupported(estimates: Sequence[RoundedEntry]) -> Iterator[BuildWarning]:
    doubtful = [each.entry for each in estimates if each.number and each.number.unsupported]
    noisy = sum(rule.has_width(entry.estimate.ci) for entry in doubtful)
    if noisy:
        yield BuildWarning(
            "digits",
            f"The data do not support the last printed digit of {count(noisy, 'value')}. "
            "`style: pm` or `style: interval` shows how uncertain they are.",
            note=f"The data do not support the last digit of {_share(noisy, len(estimates))}.",
        )
    if unknown := len(doubtful) - noisy:
        yield BuildWarning(
            "no-interval",
            f"No interval can be given for {count(unknown, 'value')}, so no digit there is known "
            "to be true. Add seeds or per-item scores, or declare `n_items` for a proportion.",
            note="Values of unknown uncertainty are given to at most three significant digits.",
        )


def _share(part: int, whole: int) -> str:
    return "these values" if part == whole else f"{part} of these values"


def _p(p: float | None, alpha: float) -> RoundedP | None:
    return None if p is None else rule.p_value(p, alpha)
