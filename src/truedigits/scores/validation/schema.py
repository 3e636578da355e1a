"""The pandera schema that every row must pass, and the message for each way to fail it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera
from pandera.errors import SchemaErrors

from truedigits.config.source import Request
from truedigits.errors import MAX_PROBLEMS, Problem, count, listing
from truedigits.readers.keys import ID_KEYS
from truedigits.scores.binding.columns import is_fraction
from truedigits.scores.coded import Floats, Ints, Mask, pack
from truedigits.scores.draft import STEPS, Draft
from truedigits.scores.log import Log
from truedigits.scores.numerals import State
from truedigits.scores.validation.scaling import is_bounded

_NOISE = 1e-6
"""How far single precision may carry a proportion out of its range."""

_MAX_CASES = 10_000
_LARGEST = 1e100


@dataclass(frozen=True)
class _Rule:
    column: str
    """In the frame."""
    holds: Callable[[Any], Any]
    explain: Callable[[int], tuple[str, str]]
    """A message and a remedy for a row that fails."""


def violations(
    draft: Draft, values: Mapping[str, Floats], gaps: Mapping[str, Mask], request: Request, log: Log
) -> Iterator[Problem]:
    """One problem for each rule and file. The draft must be sorted."""
    wording = _Wording(draft, request, log)
    columns: dict[str, Any] = {"id": pack([draft.keys[key] for key in ID_KEYS])}
    rules = [_Rule("id", _differs_from_previous, wording.duplicate)]
    for name, gap in gaps.items():
        columns[f"gap:{name}"] = gap
        rules.append(_Rule(f"gap:{name}", np.logical_not, partial(wording.gap, name)))
    for name, column in values.items():
        columns[f"value:{name}"] = column
        rules.append(_Rule(f"value:{name}", _is_finite, partial(wording.infinite, name)))
        if is_fraction(request, name):
            free = [rows for _, task, rows in draft.blocks() if not is_bounded(request, name, task)]
            holds = partial(_in_range, _lowest(request, name), free)
            rules.append(_Rule(f"value:{name}", holds, partial(wording.out_of_range, name)))
    for rule, rows in _failures(pd.DataFrame(columns, copy=False), rules):
        yield from _by_file(draft, rule, rows)


def _failures(frame: pd.DataFrame, rules: list[_Rule]) -> Iterator[tuple[_Rule, Ints]]:
    checks: dict[str, list[pandera.Check]] = {}
    for i, rule in enumerate(rules):
        check = pandera.Check(_capped(rule), name=str(i), ignore_na=False)
        checks.setdefault(rule.column, []).append(check)
    kinds = {"id": np.int64, "gap": np.bool_, "value": np.float64}
    schema = pandera.DataFrameSchema(
        {
            name: pandera.Column(kinds[name.partition(":")[0]], each, nullable=True)
            for name, each in checks.items()
        }
    )
    try:
        schema.validate(frame, lazy=True, inplace=True)
    except SchemaErrors as errors:
        for check, cases in errors.failure_cases.groupby("check", sort=True):
            yield rules[int(check)], np.sort(cases["index"].to_numpy(np.int64))


def _capped(rule: _Rule) -> Callable[[Any], Any]:
    """The rule as a check that stops failing after `_MAX_CASES`, which keeps a refusal quick."""

    def check(column: Any) -> Any:
        holds = rule.holds(column.to_numpy())
        holds[np.flatnonzero(~holds)[_MAX_CASES:]] = True
        return pd.Series(holds, index=column.index, copy=False)

    return check


def _differs_from_previous(ids: Ints) -> Mask:
    return np.append(True, ids[1:] != ids[:-1])


def _is_finite(values: Floats) -> Mask:
    return ~((values > _LARGEST) | (values < -_LARGEST))


def _lowest(request: Request, name: str) -> float:
    """A percentage of no stated type may be a correlation, but -1 more often marks a failure."""
    kind = request.study.metric(name).type
    return {"proportion": -_NOISE, "continuous": -np.inf, None: -1 + _NOISE}[kind]


def _in_range(lowest: float, exempt: list[slice], values: Floats) -> Mask:
    holds = ~((values < lowest) | (values > 1 + _NOISE)) | ~_is_finite(values)
    for rows in exempt:
        holds[rows] = True
    return holds


def _by_file(draft: Draft, rule: _Rule, rows: Ints) -> Iterator[Problem]:
    files = draft.keys["file"].codes[rows]
    every = np.unique(files).tolist()
    shown = every[: MAX_PROBLEMS // 4]
    at_least = "At least " if len(rows) == _MAX_CASES else ""
    for file in shown:
        here = rows[files == file]
        row = int(here[abs(draft.lines[here]).argmin()])
        more = [f"{count(len(here) - 1, 'more row')} in this file"] * (len(here) > 1)
        if file == shown[-1] and len(every) > len(shown):
            more.append(count(len(every) - len(shown), "more file"))
        detail = f"{at_least}{' and '.join(more)} like it." if more else None
        yield draft.problem(row, *rule.explain(row), detail)


@dataclass(frozen=True)
class _Wording:
    draft: Draft
    request: Request
    log: Log

    @property
    def on_source(self) -> str:
        return f"on source `{self.request.name}`"

    def found(self, name: str, row: int) -> str:
        sign = "%" if self.draft.states[name][row] == State.PERCENT else ""
        return f"`{self.draft.field_at(name, row)}` is {self.draft.numbers[name][row]:.10g}{sign}"

    def gap(self, name: str, row: int) -> tuple[str, str]:
        state = self.draft.states[name][row]
        what = {State.NAN: "is NaN or errored", State.BLANK: "is empty"}.get(state, "is missing")
        count_it = "`missing: 0` to count it as 0, or " * (name not in self.draft.texts)
        return (
            f"`{self.draft.field_at(name, row)}` {what} for {self.draft.identity(row)}.",
            f"Fill it in, or set {count_it}`missing: drop` to leave it out, {self.on_source}.",
        )

    def infinite(self, name: str, row: int) -> tuple[str, str]:
        return (
            f"{self.found(name, row)}, which is infinite or too large to average.",
            f"If the run failed, write NaN and set `missing` {self.on_source}.",
        )

    def out_of_range(self, name: str, row: int) -> tuple[str, str]:
        value, factor = self.draft.numbers[name][row], self.request.source.scale.get(name, 1)
        declared = self.request.study.metric(name).type == "proportion"
        kind = "a proportion (0 to 1)" if declared else "a fraction (`percent: true`, at most 1)"
        after = f" ({value * factor:.10g} after `scale`)" if factor != 1 else ""
        subject = "it is declared as" if self.draft.field_at(name, row) == name else f"`{name}` is"
        message = f"{self.found(name, row)}{after}, but {subject} {kind}."
        if value * factor < 0:
            return message, (
                f"If {value:.10g} marks a failed item, leave the cell empty and set `missing: 0` "
                f"or `missing: drop` {self.on_source}. If it is a score, set `type: continuous`."
            )
        if value > 100 or factor != 1:
            return message, "Check `columns` and `scale`, or do not declare the metric as a share."
        remedy = f"If the values are in percent, set `scale: {{{name}: 0.01}}` {self.on_source}."
        others = self.draft.numbers[name]
        if (fractions := (others > 0) & (others < 1) & (self.draft.states[name] == State.OK)).any():
            other = int(fractions.argmax())
            remedy += (
                f" But {self.draft.place(other)} has {others[other]:.10g}: if percent and "
                "fractions are mixed, read each kind in a source with its own `scale`."
            )
        return message, remedy

    def duplicate(self, row: int) -> tuple[str, str]:
        draft, keys = self.draft, self.draft.keys
        other = draft.place(row - 1)
        also = f"; it is also in {other}" if other != draft.place(row) else ""
        message = f"duplicate result: {draft.identity(row)} occurs more than once{also}."
        steps = draft.numbers.get(STEPS)
        if steps is not None and abs(steps[row] - steps[row - 1]) > 0:
            return message, (
                f"These are steps of a curve. Pick one {self.on_source} with `select: last`, "
                "`select: {step: N}` or `select: {best: METRIC}`."
            )
        if keys["file"].codes[row] != keys["file"].codes[row - 1]:
            return message, (
                "If the files are separate runs, put `{seed}` (or `{system}`, `{task}`) in `files` "
                f"{self.on_source}. Otherwise narrow `files` or `where` to the one that counts."
            )
        field = next((draft.field_at(name, row) for name in draft.fields), "")
        if other == draft.place(row) and (listed := re.fullmatch(r"(.+)\.[0-9]+", field)):
            return message, (
                f"`{listed[1]}` is a list. Say what its entries are under `columns` "
                f"{self.on_source}, as in `{listed[1]}.{{sample}}` or `{listed[1]}.{{seed}}`."
            )
        remedy = (
            "Remove the repeat, or name the field that tells them apart under `columns` (as "
            f"`seed`, `item`, `sample`, `task` or `step`) or `where` {self.on_source}."
        )
        if keys["item"].codes[row] < 0:
            remedy += " If each row is a run, set `rows: seeds`; if a test case, `rows: items`."
        else:
            remedy += " If the system answered each item several times, set `rows: samples`."
        if unused := self.log.first_seen().unused:
            remedy += f" Fields not in use: {listing(unused)}."
        return message, remedy
