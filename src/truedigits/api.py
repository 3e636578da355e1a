"""truedigits in a notebook: a DataFrame in, the same results as a build's out."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from truedigits.errors import InputWarning, refusal
from truedigits.formats.report import render_table
from truedigits.pipeline.direct import Outcome, run_table
from truedigits.pipeline.one_table import NAME, check_standard, needs_metric, one_table, sole_metric
from truedigits.pipeline.unused import unused
from truedigits.readers.fields import as_text, folded
from truedigits.scores.load import from_frame
from truedigits.vocabulary import LIKE_SYSTEM

Metrics = str | Sequence[str] | Mapping[str, Mapping[str, Any]] | None


@dataclass(frozen=True, repr=False)
class Table:
    """A finished table. Jupyter shows it, and `print` gives its Markdown."""

    _outcome: Outcome = field(compare=False)

    def to_latex(self) -> str:
        return self._outcome.presented.files[f"{NAME}.tex"]

    def to_markdown(self) -> str:
        return self._outcome.presented.files[f"{NAME}.md"]

    def to_dict(self) -> dict[str, Any]:
        """The result JSON."""
        return dict(json.loads(self._outcome.presented.files[f"{NAME}.json"]))

    def to_frame(self, part: str = "estimates") -> pd.DataFrame:
        """One row for each of the `estimates` or `comparisons`, with `ci` as `low` and `high`."""
        if part not in ("estimates", "comparisons"):
            raise ValueError(f"part must be 'estimates' or 'comparisons', not {part!r}")
        return pd.DataFrame([_flat(row) for row in self.to_dict()[part]])

    @property
    def sentences(self) -> list[str]:
        return [sentence.text.plain for sentence in self._outcome.presented.sentences]

    def _repr_html_(self) -> str:
        return render_table(self._outcome.presented.table)

    def __repr__(self) -> str:
        return self.to_markdown()


def table(frame: pd.DataFrame, metric: Metrics = None, **options: Any) -> Table:
    """A table of any `kind` (by default a leaderboard) from long or wide data.

    `metric` is a column's name, a list of them, or the config's `metrics` mapping. It may be left
    out where only one column could be meant. `options` are the config's keys for a table
    (`baseline`), a metric (`percent`), a source (`columns`) or the standard (`level`).
    """
    return _table(frame, metric, options)


def estimate(frame: pd.DataFrame, metric: Metrics = None, **options: Any) -> pd.DataFrame:
    """Each system's value and interval, one row for each task and metric. Arguments as `table`."""
    return _table(frame, metric, options).to_frame()


def compare(
    frame: pd.DataFrame, metric: Metrics = None, *, baseline: str | None = None, **options: Any
) -> pd.DataFrame:
    """Each system minus `baseline`, or all pairs without one, each with its `sentence`."""
    rivals = {"pairs": "all"} if baseline is None else {"baseline": baseline}
    result = _table(frame, metric, {"kind": "comparison", **rivals, **options})
    said = {sentence.key: sentence.text.plain for sentence in result._outcome.presented.sentences}
    sentences = [said.get(each.key) for each in result._outcome.findings.comparisons]
    return result.to_frame("comparisons").assign(sentence=pd.Series(sentences, dtype=object))


def _table(frame: pd.DataFrame, metric: Metrics, options: dict[str, Any]) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not {type(frame).__name__}")
    options = {key: _typed(value) for key, value in options.items() if value is not None}
    metric = options.pop("metrics", None) if metric is None else _typed(metric)
    for key in ("columns", "constants"):
        if not isinstance(options.setdefault(key, {}), dict):
            raise refusal(f"`{key}` must be a mapping.", f'Write `{key}={{"system": ...}}`.')
    if metric is None and needs_metric(options):
        numeric = map(str, frame.select_dtypes(["number", "bool"]).columns)
        metric = sole_metric(numeric, options["columns"], "Name one with `metric=`.")
    if _is_one_system(frame, options):
        options["constants"]["system"] = "system"
    project = one_table({NAME: {"files": []}}, metric, options, Path.cwd())
    scores = from_frame(frame, project.requests[NAME])
    outcome = run_table(scores, NAME, project.tables[NAME], project.study)
    check_standard(project, outcome)
    mistyped = unused(project, {NAME: outcome.view.results})
    for message in (*mistyped, *(warning.message for warning in outcome.presented.warnings)):
        warn(message, InputWarning, stacklevel=3)
    return Table(outcome)


def _typed(value: Any) -> Any:
    """A Python value as a config would give it, so that `1.0` or `True` names such a cell."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {_typed(key): _typed(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        items = [_typed(item) for item in value]
        return sorted(items) if isinstance(value, set) else items
    return as_text(value) or str(value)


def _is_one_system(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    """Scores that name no system are one system's, unless a column such as `model` varies."""
    fields = {str(name): cells for name, cells in (*frame.index.to_frame().items(), *frame.items())}
    theirs = [str(field) for field in options["columns"].values()]
    named = map(folded, (*fields, *options["columns"], *options["constants"]))
    if "system" in named or any("{system" in field for field in theirs):
        return False
    mentioned = str(options)
    for name, column in fields.items():
        if folded(name) in LIKE_SYSTEM and repr(name) not in mentioned and column.nunique() > 1:
            remedy = f"If it names the systems, pass `columns={{'system': {name!r}}}`."
            raise refusal(f"there is no column `system`, and `{name}` has several values.", remedy)
    return True


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """Nested numbers become columns: `dz`, `dz_low`, `dz_high`."""
    flat: dict[str, Any] = {}
    for name, value in {**row, **row.get("effects", {})}.items():
        if name == "ci":
            flat["low"], flat["high"] = value or (None, None)
        elif isinstance(value, dict) and "ci" in value:
            flat[name] = value["value"]
            flat[f"{name}_low"], flat[f"{name}_high"] = value["ci"] or (None, None)
        elif name not in ("effects", "texts", "runs"):
            flat[name] = value
    return flat
