"""The keys of a fairness table, and the rates that it can measure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from truedigits.config.base import Names
from truedigits.config.source import ColumnUse
from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.errors import count, suggestion


@dataclass(frozen=True)
class Definition:
    """A share of the confusion matrix's cells: those in `hits`, among those in `trials`."""

    label: str
    hits: tuple[str, ...] = ()
    trials: tuple[str, ...] = ("tp", "fp", "fn", "tn")
    higher_is_better: bool = True
    undefined: str = ""


CALIBRATION = "calibration"

_NO_POSITIVE, _NO_NEGATIVE = "no item is positive", "no item is negative"

RATES = {
    "selection_rate": Definition("Selection rate", ("tp", "fp")),
    "base_rate": Definition("Base rate", ("tp", "fn")),
    "accuracy": Definition("Accuracy", ("tp", "tn")),
    "tpr": Definition("True positive rate", ("tp",), ("tp", "fn"), True, _NO_POSITIVE),
    "tnr": Definition("True negative rate", ("tn",), ("tn", "fp"), True, _NO_NEGATIVE),
    "fpr": Definition("False positive rate", ("fp",), ("fp", "tn"), False, _NO_NEGATIVE),
    "fnr": Definition("False negative rate", ("fn",), ("fn", "tp"), False, _NO_POSITIVE),
    "ppv": Definition("Positive predictive value", ("tp",), ("tp", "fp"), True, "none is selected"),
    "npv": Definition("Negative predictive value", ("tn",), ("tn", "fn"), True, "all are selected"),
    CALIBRATION: Definition("Calibration surplus"),
}


_USUAL = ("selection_rate", "fpr", "fnr", "ppv")


class Spec(TableSpec):
    """A binary classifier's rates in each group, and each group's gap to a reference group. It
    reads each item's `label`, and its `prediction` or `score`. It takes no `baseline`."""

    replicates = ("seed", "template")
    adjusts_intervals = False

    metrics: Names = ()
    """The rates to compare: `selection_rate` (predicted positive), `base_rate` (truly positive),
    `accuracy`, `tpr` and `tnr` (true positive and negative rate), `fpr` and `fnr` (false positive
    and negative rate), `ppv` and `npv` (positive and negative predictive value), and `calibration`.
    By default `selection_rate`, `fpr`, `fnr` and `ppv`, and with a `threshold` also
    `calibration`."""
    by: Names = ("group",)
    """The field that makes the groups, whose labels go under `factors`. Several fields give their
    intersections, as in `[race, sex]`."""
    reference: Names = ()
    """The group that the others are compared with, as one value for each field of `by`. By default,
    the largest group."""
    threshold: float | None = None
    """A `score` at or above this is a positive prediction. It is on the files' scale. Without it,
    `prediction` is read."""
    positive: str | None = None
    """The positive class. It is needed unless the classes are 0 and 1, yes and no, or the like."""
    sesoi: PositiveFloat | None = None
    """The largest gap that you would tolerate, in points. A `sesoi` declared under a rate's name in
    `metrics` comes first. By default it is 5 or, if that is less, a fifth of the reference group's
    distance from 0 or 100, to one digit."""

    @model_validator(mode="after")
    def _is_about_groups(self) -> Self:
        for name in self.metrics:
            if name not in RATES:
                raise ValueError(f"`{name}` is not a fairness metric. {suggestion(name, [*RATES])}")
        if self.baseline is not None:
            raise ValueError("a fairness table compares groups: use `reference`, not `baseline`")
        if not self.by or len(set(self.by)) < len(self.by):
            raise ValueError("`by` must name one or more different columns")
        if self.reference and len(self.reference) != len(self.by):
            raise ValueError(
                f"`reference` needs {count(len(self.by), 'value')}: one for each of `by`"
            )
        return self

    def metrics_in_use(self, study: Study) -> tuple[str, ...]:
        usual = _USUAL if self.threshold is None else (*_USUAL, CALIBRATION)
        return tuple(dict.fromkeys(self.metrics or usual))

    def columns(self, study: Study) -> dict[str, Literal["number", "text"]]:
        """The score comes first, since the first column's scale is the one that is kept."""
        wanted = set(self.metrics_in_use(study))
        columns: dict[str, Literal["number", "text"]] = {}
        if self.threshold is not None or CALIBRATION in wanted:
            columns["score"] = "number"
        if wanted != {"selection_rate"}:
            columns["label"] = "text"
        if self.threshold is None and wanted - {"base_rate", CALIBRATION}:
            columns["prediction"] = "text"
        return columns | dict.fromkeys(self.by, "text")

    def column_uses(self, study: Study) -> tuple[ColumnUse, ...]:
        columns = self.columns(study).items()
        return tuple(ColumnUse(name=name, role=role, tasks=self.tasks) for name, role in columns)
