"""The result JSON: a table's Findings in their public form. docs/outputs.md lists the names."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from truedigits.config.table import TableSpec
from truedigits.formats import MARK
from truedigits.formats.numbers import interval_text, plain_text
from truedigits.layout.view import View
from truedigits.model.estimate import P_FLOOR, SIZE_FIELDS, Estimate, Style
from truedigits.model.findings import BuildWarning, Quantity, Result
from truedigits.model.keys import KEY_NAMES
from truedigits.model.rounded import Rounded, RoundedComparison, RoundedEntry, RoundedP
from truedigits.pipeline.present import Presented, present, with_printed_effects
from truedigits.pipeline.printed import Printed

FORMAT_VERSION = 1


Record = dict[str, Any]


def present_with_result(view: View[TableSpec], root: Path) -> Presented:
    """A table's files, with its result JSON among them."""
    presented = present(view, root)
    rules = view.spec.under(view.study).rules
    # Analysis does not see which marks the table asks for.
    moot = "bold-untested" if rules.bold == rules.underlined == "none" else None
    every = dict.fromkeys((*view.results.warnings, *presented.warnings))
    warnings = tuple(each for each in every if each.code != moot)
    printed = Printed(presented.table, presented.sentences)
    record = result(with_printed_effects(view), warnings, printed)
    files = {**presented.files, f"{view.name}.json": _one_row_a_line(record)}
    return replace(presented, files=files, warnings=warnings)


def result(view: View[TableSpec], warnings: Iterable[BuildWarning], printed: Printed) -> Record:
    rules, style = view.study.rules, view.results.style
    summaries = [
        _common(each.comparison, each, "interval", printed) | _further(each.comparison, each.extras)
        for each in view.results.summaries
    ]
    return {
        "version": FORMAT_VERSION,
        "about": f"{MARK} from tables.{view.name}",
        "table": view.name,
        "kind": view.spec.kind,
        "level": rules.level,
        "multiplicity": rules.multiplicity,
        "test_set": rules.test_set,
        "style": style,
        "estimates": [_estimate(each, view, printed) for each in view.results.estimates],
        "comparisons": [_comparison(each, printed) for each in view.results.comparisons],
        **({"summaries": summaries} if summaries else {}),
        "warnings": [{"code": each.code, "message": each.message} for each in warnings],
    }


def _estimate(rounded: RoundedEntry, view: View[TableSpec], printed: Printed) -> Record:
    entry = rounded.entry
    row = _common(entry, rounded, rounded.style, printed)
    del row["baseline"]
    own: Record = {"sd": entry.sd, "rank": entry.rank, "runs": entry.runs or None}
    own["marks"] = printed.marks(entry.key)
    if entry.rank_ci:
        own["rank_ci"] = entry.rank_ci
    if view.spec.tune:
        own["tuned"] = view.tuned(entry.key) or None
    return {**row, **own, **_further(entry, rounded.extras)}


def _comparison(rounded: RoundedComparison, printed: Printed) -> Record:
    comparison = rounded.comparison
    return {
        **_common(comparison, rounded, "interval", printed),
        "p_adjusted": comparison.p_adjusted,
        "p_adjusted_text": _p_text(rounded.p_adjusted),
        "verdict": comparison.verdict,
        "sesoi": comparison.sesoi,
        "practical": comparison.practical,
        "mde": None,
        "power": None,
        **_further(comparison, rounded.extras),
        "effects": {
            name: {**_quantity(effect, rounded.effects.get(name)), "magnitude": effect.magnitude}
            for name, effect in comparison.effects.items()
        },
    }


def _common(
    result: Result, rounded: RoundedEntry | RoundedComparison, style: Style, printed: Printed
) -> Record:
    estimate, number = result.estimate, rounded.number
    return {
        **{name: getattr(result.key, name) for name in KEY_NAMES},
        "factors": result.key.factors,
        **_numbers(estimate),
        **{name: getattr(estimate, name) for name in SIZE_FIELDS},
        **({"n_levels": result.n_levels} if result.n_levels else {}),
        **({"crossed": dict(estimate.crossed)} if estimate.crossed else {}),
        **({"test_share": estimate.test_share} if estimate.test_share else {}),
        **({"adjusted_level": estimate.adjusted_level} if estimate.adjusted_level else {}),
        "varies": estimate.varies,
        "df": estimate.df,
        "p": estimate.p,
        **({"p_is_bound": True} if estimate.p is not None and estimate.p <= P_FLOOR else {}),
        "p_text": _p_text(rounded.p),
        "text": number and plain_text(number, style),
        "unit": number and float(f"1e{number.unit}"),
        "ci_text": interval_text(rounded.detailed).plain or None,
        "printed": list(printed.names(result, rounded)),
    }


def _further(result: Result, digits: Mapping[str, Rounded]) -> Record:
    """A number with no interval of its own stands bare, as in `"mde": 0.9`."""
    extras = {
        name: extra.estimate.value if extra.scale.exact else _quantity(extra, digits.get(name))
        for name, extra in result.extras.items()
    }
    texts = {name: plain_text(number) for name, number in digits.items()}
    return {**extras, **result.labels, "texts": texts}


def _quantity(quantity: Quantity, number: Rounded | None) -> Record:
    return {
        **_numbers(quantity.estimate),
        "over": quantity.over,
        "text": number and plain_text(number),
    }


def _numbers(estimate: Estimate) -> Record:
    return {name: getattr(estimate, name) for name in ("value", "ci", "se", "method", "reason")}


def _p_text(p: RoundedP | None) -> str | None:
    return f"{p.relation} {p.value}".removeprefix("= ") if p else None


def _one_row_a_line(document: Record) -> str:
    """So that a version control diff shows which results changed."""
    encode = json.JSONEncoder(
        ensure_ascii=False, allow_nan=False, default=lambda x: x.item()
    ).encode

    def value(item: object) -> str:
        if not (item and isinstance(item, list)):
            return encode(item)
        return "[\n" + ",\n".join(f"    {encode(row)}" for row in item) + "\n  ]"

    return (
        "{\n" + ",\n".join(f'  "{key}": {value(item)}' for key, item in document.items()) + "\n}\n"
    )
