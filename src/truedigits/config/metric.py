"""A metric's declaration, the metrics that `compute` can name, and the columns behind each."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from pydantic import Field, PositiveFloat, field_validator, model_validator

from truedigits.config.base import Count, Decimals, Names, Presentation, Section
from truedigits.config.formula import parsed
from truedigits.config.presentation import Named
from truedigits.errors import count, listing, suggestion

Role = Literal["metric", "number", "sparse", "text", "verbatim"]
"""How a column is read: as a score with its metric's checks; as any finite number; as a number that
only some rows have; as text that names something; or as text just as it is written, even if empty.
"""

Tokenizer = Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]
"""Those of sacreBLEU's that download nothing."""

_OPTIONS = ("k", "positive", "classes", "bins", "tokenize", "word_order")
_MOST_REFERENCES = 16
_OF_ANSWERS = ("accuracy", "precision", "recall", "f1", "macro_f1", "mcc")


@dataclass(frozen=True)
class Computation:
    """What the config must know about one computed metric."""

    usage: str
    """What `of` lists, in words."""
    roles: tuple[tuple[Role, ...], ...]
    """The roles of its columns, for each length that `of` may have. Empty allows any."""
    default: tuple[str, ...] = ()
    """The columns that it reads without `of`."""
    keys: tuple[str, ...] = ()
    """Which of the options, such as `k` or `positive`, it takes."""
    higher_is_better: bool | None = True
    low: float | None = 0.0
    high: float | None = 1.0


_PAIR = ("label", "prediction")
_CLASSES = Computation("the true class and the predicted one", (("text", "text"),), _PAIR)
_BINARY = Computation(_CLASSES.usage, _CLASSES.roles, _PAIR, keys=("positive",))
_RANKING = Computation(
    "the true class and the score", (("text", "number"),), ("label", "score"), ("positive",)
)
_CORRELATION = Computation("two columns of numbers", (("number", "number"),), _PAIR, low=-1.0)
_PASSES = Computation("the metric that says whether a sample passed", (("metric",),), keys=("k",))
_VERBATIM: tuple[Role, ...] = ("verbatim",)
_CORPUS = Computation(
    f"the system's text and then 1 to {_MOST_REFERENCES} references",
    tuple(_VERBATIM * (2 + further) for further in range(_MOST_REFERENCES)),
    ("prediction", "reference"),
    high=100.0,
)

COMPUTATIONS = {
    "accuracy": _CLASSES,
    "precision": _BINARY,
    "recall": _BINARY,
    "f1": _BINARY,
    "macro_f1": Computation(_CLASSES.usage, _CLASSES.roles, _PAIR, keys=("classes",)),
    "mcc": Computation(_CLASSES.usage, _CLASSES.roles, _PAIR, low=-1.0),
    "kappa": Computation("the classes that two raters gave", _CLASSES.roles, _PAIR, low=-1.0),
    "auc": _RANKING,
    "average_precision": _RANKING,
    "pearson": _CORRELATION,
    "spearman": _CORRELATION,
    "ece": Computation(
        "the true class and the probability of the positive one; "
        "or the true class, the predicted one and the confidence in it",
        (("text", "number"), ("text", "text", "number")),
        ("label", "score"),
        ("positive", "bins"),
        higher_is_better=False,
    ),
    "rmse": Computation(
        "the true value and the predicted one",
        _CORRELATION.roles,
        _PAIR,
        higher_is_better=False,
        high=None,
    ),
    "ratio": Computation(
        "the numerator and the denominator, such as `[errors, words]`",
        _CORRELATION.roles,
        higher_is_better=None,
        low=None,
        high=None,
    ),
    "perplexity": Computation(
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
    "judged": Computation(
        "the judge's score and the human one, which may be empty; or the judge's alone",
        (("number", "sparse"), ("number",)),
        ("judge", "human"),
        higher_is_better=None,
        low=None,
        high=None,
    ),
    "best_run": Computation(
        "the metric whose best run it gives",
        (("metric",),),
        higher_is_better=None,
        low=None,
        high=None,
    ),
    "bleu": replace(_CORPUS, keys=("tokenize",)),
    "chrf": replace(_CORPUS, keys=("word_order",)),
}

OWN_FUNCTION = Computation("its arguments", (), _PAIR, higher_is_better=None, low=None, high=None)

OTHER_NAMES = {
    "acc": "accuracy",
    "ap": "average_precision",
    "auprc": "average_precision",
    "auroc": "auc",
    "best": "best_run",
    "binary_f1": "f1",
    "calibration_error": "ece",
    "cohen_kappa": "kappa",
    "cohens_kappa": "kappa",
    "correlation": "pearson",
    "f1_macro": "macro_f1",
    "f1_score": "f1",
    "matthews": "mcc",
    "matthews_corrcoef": "mcc",
    "matthews_correlation": "mcc",
    "max": "best_run",
    "micro_f1": "accuracy",
    "pass@k": "pass_at_k",
    "pass^k": "pass_hat_k",
    "ppi": "judged",
    "ppl": "perplexity",
    "pr_auc": "average_precision",
    "roc_auc": "auc",
    "sacrebleu": "bleu",
    "cer": "ratio",
    "wer": "ratio",
}
"""What people type for these metrics. It only improves the suggestion."""


class Failed(Section):
    """The scores at which a run counts as failed. They are on the files' scale, before `scale` and
    `normalize`. For a computed metric they are on its own scale, where a share is a fraction."""

    below: float | None = None
    """A run whose score is below this has failed."""
    above: float | None = None
    """A run whose score is above this has failed."""

    @model_validator(mode="after")
    def _leaves_a_range(self) -> Self:
        if self.below is None and self.above is None:
            raise ValueError("give `below` or `above`")
        if self.below is not None and self.above is not None and self.below >= self.above:
            raise ValueError("every run would fail, since `below` is not less than `above`")
        return self


class Metric(Named):
    """Something that is measured. A metric that is not declared is read from the field of its name,
    and higher is taken to be better."""

    type: Literal["proportion", "continuous"] | None = None
    """`proportion` for a share of test cases, such as accuracy, and `continuous` for anything else,
    F1, AUC and BLEU included. Only a proportion's interval can use `n_items`. Per-item scores that
    are all 0 or 1 count as a proportion."""
    percent: bool = False
    """Prints 100 times the value. The files must hold fractions, unless a cell ends in `%` or the
    source has a `scale`."""
    higher_is_better: bool | None = None
    """Whether a higher score is better. By default it is, or it follows from `compute`. A metric
    with a name such as `loss` or `error` must state it."""
    sesoi: PositiveFloat | None = None
    """The smallest effect size of interest: the least difference that would matter to you, on the
    printed scale. With it, a comparison also says whether a difference matters, and how many seeds
    or items would find one."""
    unit: Presentation[str | None] = None
    """A unit such as `ms`. It follows the name in a heading, and the number in a sentence."""
    decimals: Presentation[Decimals | None] = None
    """A fixed count of decimals, in place of the digit rule. It comes before a table's single
    count."""
    group: Presentation[str | None] = None
    """A heading over this metric and the others of the same group."""
    exact: bool = False
    """Set it to `true` for a fact without noise, such as a count of parameters. It gets no
    interval, bold or test, and must be the same in every run."""
    failed: Failed | None = None
    """The scores at which a run has failed, as in `{below: 0.6}`. The table counts such runs, and
    averages the rest."""
    formula: str | None = None
    """Arithmetic on each row's fields, such as `seconds / 60`, which is worked out before any
    statistics. It may hold numbers, fields, other formulas, brackets, `+ - * / ^`, `min`, `max`,
    `abs`, `log`, `exp` and `sqrt`, in at most 1,000 characters."""
    compute: str | None = None
    """Computes the metric for each run from its per-item rows. Give a built-in metric such as
    `macro_f1`, or your own function as `path/to/file.py:function`."""
    of: Names = ()
    """The columns that `compute` reads, in its order, where they are not its usual ones."""
    depends_on: Names = ()
    """Files, folders or patterns that your own function uses in a way that the build cannot see."""
    k: Count | None = None
    """The number of attempts, for `pass_at_k` and `pass_hat_k`."""
    positive: str | None = None
    """The positive class, for a binary metric such as `f1` or `auc`. It is needed unless the
    classes are 0 and 1, yes and no, or the like."""
    classes: Names | None = Field(default=None, min_length=1)
    """The classes that `macro_f1` averages over. By default, all that occur as a label or a
    prediction."""
    bins: int = Field(default=10, ge=1, le=1000)
    """The number of equal bins, for `ece`."""
    tokenize: Tokenizer | dict[str, Tokenizer] | None = None
    """The tokenizer for `bleu`: one for all tasks, or one for each task that needs another than the
    default, `13a`. The two for MeCab need `sacrebleu[ja]` or `sacrebleu[ko]`."""
    word_order: int | None = Field(default=None, ge=0, le=4)
    """The longest word n-grams, for `chrf`. `2` gives chrF++."""

    @model_validator(mode="before")
    @classmethod
    def _best_run_is_exact(cls, given: object) -> object:
        """No interval holds for a maximum."""
        if isinstance(given, dict) and given.get("compute") == "best_run":
            return given | {"exact": True}
        return given

    @field_validator("tokenize", mode="before")
    @classmethod
    def _is_offline(cls, tokenize: object) -> object:
        for name in tokenize.values() if isinstance(tokenize, dict) else [tokenize]:
            if name is not None and name not in (known := get_args(Tokenizer)):
                raise ValueError(
                    f"`{name}` is none of {listing(known, len(known))}. "
                    "A tokenizer that downloads a model, such as `flores200`, is not offered."
                )
        return tokenize

    @field_validator("formula")
    @classmethod
    def _is_arithmetic(cls, formula: str | None) -> str | None:
        if formula is not None:
            parsed(formula)
        return formula

    @field_validator("compute")
    @classmethod
    def _known(cls, compute: str | None) -> str | None:
        if compute is None or compute in COMPUTATIONS:
            return compute
        if ":" in compute or compute.endswith(".py"):
            file, _, function = compute.rpartition(":")
            if file.endswith(".py") and function.isidentifier():
                return compute
            raise ValueError(f"`{compute}` must have the form `path/to/file.py:function`.")
        meant = OTHER_NAMES.get(compute.casefold().replace("-", "_"), compute)
        raise ValueError(
            f"`{compute}` is not a known metric. {suggestion(meant, list(COMPUTATIONS))}"
        )

    @model_validator(mode="after")
    def _keys_suit_the_computation(self) -> Self:
        computation = self.computation
        if self.formula and computation:
            raise ValueError("give either `formula` or `compute`")
        if self.depends_on and not self.function:
            raise ValueError("`depends_on` applies only with `compute: path/to/file.py:function`.")
        given = [key for key in _OPTIONS if key in self.model_fields_set]
        given = [key for key in given if getattr(self, key) is not None]
        if computation is None:
            if stray := [*["of"] * bool(self.of), *given]:
                raise ValueError(f"`{stray[0]}` applies only with `compute`.")
            return self
        if stray := [key for key in given if key not in computation.keys]:
            takers = [name for name, other in COMPUTATIONS.items() if stray[0] in other.keys]
            raise ValueError(f"`{stray[0]}` applies to {listing(takers)}, not to `{self.compute}`.")
        if self.is_corpus and self.percent:
            raise ValueError(f"`{self.compute}` runs from 0 to 100 already, so remove `percent`.")
        if "k" in computation.keys and self.k is None:
            raise ValueError(f"`{self.compute}` needs `k`, the number of attempts.")
        if not self.inputs:
            raise ValueError(f"`{self.compute}` needs `of`: {computation.usage}.")
        if computation.roles and len(self.inputs) not in map(len, computation.roles):
            raise ValueError(
                f"`of` names {count(len(self.of), 'column')}, "
                f"but for `{self.compute}` it lists {computation.usage}."
            )
        if len(set(self.of)) < len(self.of):
            raise ValueError("`of` names one column twice.")
        return self

    @property
    def computation(self) -> Computation | None:
        """What is known about `compute`; None for a metric that is read from the files."""
        return None if self.compute is None else COMPUTATIONS.get(self.compute, OWN_FUNCTION)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that `compute` reads, in the order of its arguments."""
        return self.of or (self.computation.default if self.computation else ())

    @property
    def direction(self) -> bool | None:
        """Whether higher is better, where that is stated or follows from `compute`."""
        if self.higher_is_better is None and self.computation:
            return self.computation.higher_is_better
        return self.higher_is_better

    @property
    def function(self) -> str | None:
        """The user's own `file.py:function`, where `compute` names one."""
        return self.compute if self.compute and ":" in self.compute else None

    @property
    def is_corpus(self) -> bool:
        """Whether sacreBLEU computes it."""
        return self.compute in ("bleu", "chrf")

    @property
    def human_column(self) -> str | None:
        """The column whose few labels correct a judge's scores."""
        return self.inputs[1] if self.compute == "judged" and len(self.inputs) > 1 else None

    @property
    def answer_column(self) -> str | None:
        """The column with a system's class or text, where giving none is a wrong answer."""
        if self.is_corpus:
            return self.inputs[0]
        if self.function:
            return "prediction" if "prediction" in self.inputs else None
        return self.inputs[1] if self.compute in _OF_ANSWERS else None

    @property
    def class_column(self) -> str | None:
        """The column with each item's true class."""
        has_classes = self.compute in (*_OF_ANSWERS, "auc", "average_precision", "ece")
        return self.inputs[0] if has_classes else None

    @property
    def best_run_of(self) -> str | None:
        """The metric whose best run it gives."""
        return self.inputs[0] if self.compute == "best_run" else None

    def tokenizer(self, task: str | None) -> Tokenizer | None:
        """The one that is stated for this task."""
        return self.tokenize.get(task or "") if isinstance(self.tokenize, dict) else self.tokenize

    def columns(self, name: str) -> tuple[tuple[str, Role], ...]:
        """What must be read from the files to get this metric."""
        if self.computation is None:
            return ((name, "metric"),)
        for roles in self.computation.roles:
            if len(roles) == len(self.inputs):
                return tuple(zip(self.inputs, roles, strict=True))
        return tuple((column, "text") for column in self.inputs)

    def required_columns(self, name: str) -> tuple[str, ...]:
        """Those that every row of a run must have."""
        return tuple(column for column, role in self.columns(name) if role != "sparse")
