"""A metric's declaration, the metrics that `compute` can name, and the columns behind each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from truedigits.config.base import Names
from truedigits.config.presentation import Named
from truedigits.errors import count, listing, suggestion

Role = Literal["metric", "number", "text"]
"""How a column is read: as a score with its metric's checks, as any finite number, or as text."""


@dataclass(frozen=True)
class Formula:
    """What the config must know about one computed metric."""

    usage: str
    """What `of` lists, in words."""
    roles: tuple[tuple[Role, ...], ...]
    """The roles of its columns, for each length that `of` may have. Empty allows any."""
    default: tuple[str, ...] = ()
    """The columns that it reads without `of`."""
    keys: tuple[str, ...] = ()
    """Which of `k`, `positive`, `classes` and `bins` it takes."""
    higher_is_better: bool | None = True
    low: float | None = 0.0
    high: float | None = 1.0


_PAIR = ("label", "prediction")
_CLASSES = Formula("the true class and the predicted one", (("text", "text"),), _PAIR)
_BINARY = Formula(_CLASSES.usage, _CLASSES.roles, _PAIR, keys=("positive",))
_CORRELATION = Formula("two columns of numbers", (("number", "number"),), _PAIR, low=-1.0)
_PASSES = Formula("the metric that says whether a sample passed", (("metric",),), keys=("k",))

FORMULAS = {
    "accuracy": _CLASSES,
    "precision": _BINARY,
    "recall": _BINARY,
    "f1": _BINARY,
    "macro_f1": Formula(_CLASSES.usage, _CLASSES.roles, _PAIR, keys=("classes",)),
    "mcc": Formula(_CLASSES.usage, _CLASSES.roles, _PAIR, low=-1.0),
    "auc": Formula(
        "the true class and the score", (("text", "number"),), ("label", "score"), ("positive",)
    ),
    "pearson": _CORRELATION,
    "spearman": _CORRELATION,
    "ece": Formula(
        "the true class and the probability of the positive one; "
        "or the true class, the predicted one and the confidence in it",
        (("text", "number"), ("text", "text", "number")),
        ("label", "score"),
        ("positive", "bins"),
        higher_is_better=False,
    ),
    "rmse": Formula(
        "the true value and the predicted one",
        _CORRELATION.roles,
        _PAIR,
        higher_is_better=False,
        high=None,
    ),
    "ratio": Formula(
        "the numerator and the denominator, such as `[errors, words]`",
        _CORRELATION.roles,
        higher_is_better=None,
        low=None,
        high=None,
    ),
    "perplexity": Formula(
        "each item's natural log-likelihood and its number of tokens; "
        "or the log-likelihood alone, where a row is one token",
        (("number", "number"), ("number",)),
        ("log_likelihood", "n_tokens"),
        higher_is_better=False,
        low=1.0,
        high=None,
    ),
    "pass_at_k": _PASSES,
    "pass_hat_k": _PASSES,
}

OWN_FUNCTION = Formula("its arguments", (), _PAIR, higher_is_better=None, low=None, high=None)

OTHER_NAMES = {
    "acc": "accuracy",
    "auroc": "auc",
    "binary_f1": "f1",
    "calibration_error": "ece",
    "correlation": "pearson",
    "f1_macro": "macro_f1",
    "f1_score": "f1",
    "matthews": "mcc",
    "matthews_corrcoef": "mcc",
    "matthews_correlation": "mcc",
    "micro_f1": "accuracy",
    "pass@k": "pass_at_k",
    "pass^k": "pass_hat_k",
    "ppl": "perplexity",
    "roc_auc": "auc",
    "cer": "ratio",
    "wer": "ratio",
}
"""What people type for these metrics. It only improves the suggestion."""


class Metric(Named):
    type: Literal["proportion", "continuous"] | None = None
    percent: bool = False
    higher_is_better: bool | None = None
    sesoi: PositiveFloat | None = None
    compute: str | None = None
    of: Names = ()
    """The columns that `compute` reads, where they are not its usual ones."""
    k: PositiveInt | None = None
    positive: str | None = None
    """The positive class. Without it the classes must be 0 and 1, or the like."""
    classes: Names | None = Field(default=None, min_length=1)
    """The classes that a macro average runs over, where that is not all of them."""
    bins: int = Field(default=10, ge=1, le=1000)

    @field_validator("compute")
    @classmethod
    def _known(cls, compute: str | None) -> str | None:
        if compute is None or compute in FORMULAS:
            return compute
        if ":" in compute or compute.endswith(".py"):
            file, _, function = compute.rpartition(":")
            if file.endswith(".py") and function.isidentifier():
                return compute
            raise ValueError(f"`{compute}` must have the form `path/to/file.py:function`.")
        meant = OTHER_NAMES.get(compute.casefold().replace("-", "_"), compute)
        raise ValueError(f"`{compute}` is not a known metric. {suggestion(meant, list(FORMULAS))}")

    @model_validator(mode="after")
    def _keys_suit_the_formula(self) -> Self:
        formula = self.formula
        given = [k for k in ("k", "positive", "classes", "bins") if k in self.model_fields_set]
        given = [key for key in given if getattr(self, key) is not None]
        if formula is None:
            if stray := [*["of"] * bool(self.of), *given]:
                raise ValueError(f"`{stray[0]}` applies only with `compute`.")
            return self
        if stray := [key for key in given if key not in formula.keys]:
            takers = [name for name, other in FORMULAS.items() if stray[0] in other.keys]
            raise ValueError(f"`{stray[0]}` applies to {listing(takers)}, not to `{self.compute}`.")
        if "k" in formula.keys and self.k is None:
            raise ValueError(f"`{self.compute}` needs `k`, the number of attempts.")
        if not self.inputs:
            raise ValueError(f"`{self.compute}` needs `of`: {formula.usage}.")
        if formula.roles and len(self.inputs) not in map(len, formula.roles):
            raise ValueError(
                f"`of` names {count(len(self.of), 'column')}, "
                f"but for `{self.compute}` it lists {formula.usage}."
            )
        if len(set(self.of)) < len(self.of):
            raise ValueError("`of` names one column twice.")
        return self

    @property
    def formula(self) -> Formula | None:
        """What is known about `compute`; None for a metric that is read from the files."""
        return None if self.compute is None else FORMULAS.get(self.compute, OWN_FUNCTION)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that `compute` reads, in the order of its arguments."""
        return self.of or (self.formula.default if self.formula else ())

    @property
    def direction(self) -> bool | None:
        """Whether higher is better, where that is stated or follows from `compute`."""
        if self.higher_is_better is None and self.formula:
            return self.formula.higher_is_better
        return self.higher_is_better

    @property
    def function(self) -> str | None:
        """The user's own `file.py:function`, where `compute` names one."""
        return self.compute if self.compute and ":" in self.compute else None

    def columns(self, name: str) -> tuple[tuple[str, Role], ...]:
        """What must be read from the files to get this metric."""
        if self.formula is None:
            return ((name, "metric"),)
        for roles in self.formula.roles:
            if len(roles) == len(self.inputs):
                return tuple(zip(self.inputs, roles, strict=True))
        return tuple((column, "text") for column in self.inputs)
