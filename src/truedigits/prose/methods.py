"""How each `Estimate.method` is named under a table, what it assumes, and whom to cite."""

from __future__ import annotations

import re
from dataclasses import dataclass

from truedigits.formats.numbers import symbol
from truedigits.model.text import Text
from truedigits.prose import references as by
from truedigits.prose.references import article

RUNS = "runs are independent and roughly normal, with no rare failures"
ITEMS = "items (or their clusters, if any) are an independent sample"
CLUSTERS = "a cluster's size is unrelated to its score"
NORMAL_MEAN = "the values behind a mean are independent, and the mean roughly normal"
FIXED_TASKS = "an average is over a fixed set of tasks"
OWN_ITEMS = "no two tasks share items"
OWN_RUNS = "each task has runs of its own"
SAMPLED_TASKS = "tasks are an independent sample"
ONE_VARIANCE = "scores are roughly normal, with the same variance in every group"
MANY_UNITS = "the resampled units are independent and numerous"


_SYMBOL = re.compile(r"\b([Fhptz])\b")


@dataclass(frozen=True)
class Method:
    phrase: str
    """A noun phrase, without an article."""
    assumes: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    """BibTeX entries."""

    @property
    def name(self) -> Text:
        """The phrase, with the `t` of `t interval` set as a symbol."""
        pieces = _SYMBOL.split(self.phrase)
        return Text.of(*(symbol(piece) if i % 2 else piece for i, piece in enumerate(pieces)))


_UNPAIRED = "the two samples are independent (which is conservative if they share items)"

METHODS: dict[str, Method] = {
    "t": Method("Student's t interval", (NORMAL_MEAN,), (by.STUDENT,)),
    "paired-t": Method("paired t interval", (NORMAL_MEAN,), (by.STUDENT,)),
    "welch": Method("Welch's t interval", (NORMAL_MEAN,), (by.WELCH,)),
    "per-term-t": Method("t interval with each system's own degrees of freedom", (NORMAL_MEAN,)),
    "wilson": Method("Wilson score interval", (ITEMS,), (by.WILSON, by.BROWN)),
    "clopper-pearson": Method("Clopper–Pearson interval", (ITEMS,), (by.CLOPPER,)),
    "tango": Method("Tango's paired score interval", (ITEMS,), (by.TANGO, by.MCNEMAR)),
    "miettinen-nurminen": Method(
        "Miettinen–Nurminen score interval",
        (ITEMS, _UNPAIRED),
        (by.MIETTINEN,),
    ),
    "bounded-t": Method("t interval adjusted for scores between 0 and 1", (ITEMS,), (by.WILSON,)),
    "two-term": Method("t interval with seed and item variance", (RUNS, ITEMS)),
    "seeds-binomial": Method(
        "t interval with seed variance and binomial item variance",
        (RUNS, ITEMS, "the score is a mean over items (the binomial variance is an upper bound)"),
    ),
    "cluster-jackknife": Method("cluster jackknife interval", (ITEMS, CLUSTERS), (by.BELL,)),
    "two-term-clustered": Method(
        "t interval with seed variance and jackknife cluster variance",
        (RUNS, ITEMS, CLUSTERS),
        (by.BELL,),
    ),
    "unpaired-items": Method(
        "unpaired t interval with each system's own item variance",
        (ITEMS, _UNPAIRED),
        (by.SATTERTHWAITE,),
    ),
    "reported-se": Method(
        "interval from the reported standard error",
        ("the reported standard error is right, and its estimate roughly normal",),
    ),
    "average": Method(
        "t interval from the tasks' summed variances",
        (FIXED_TASKS, OWN_RUNS, OWN_ITEMS),
        (by.SATTERTHWAITE,),
    ),
    "average-by-item": Method("t interval from per-item averages", (ITEMS, FIXED_TASKS)),
    "average-by-run": Method("t interval from per-run averages", (RUNS, FIXED_TASKS, OWN_ITEMS)),
    # Effect sizes.
    "noncentral-t": Method(
        "noncentral t interval for effect sizes",
        ("the values behind an effect size are normal",),
        (by.HEDGES,),
    ),
    "scaled-difference": Method("rescaled difference interval for effect sizes", (ITEMS,)),
    # Computed metrics, and what the table key `method` can choose.
    "delta": Method("delta-method interval", (ITEMS,)),
    "delta-two-term": Method(
        "t interval with seed variance and delta-method item variance", (RUNS, ITEMS)
    ),
    "bootstrap": Method("percentile bootstrap interval", (MANY_UNITS,), (by.EFRON,)),
    "bca": Method("BCa bootstrap interval", (MANY_UNITS,), (by.EFRON,)),
    "expanded-bootstrap": Method(
        "percentile bootstrap interval widened for small samples", (ITEMS,), (by.EFRON,)
    ),
    "bootstrap-two-term": Method(
        "percentile bootstrap interval over both seeds and items", (RUNS, ITEMS), (by.EFRON,)
    ),
    "bca-two-term": Method(
        "BCa bootstrap interval over both seeds and items", (RUNS, ITEMS), (by.EFRON,)
    ),
    "exact-mcnemar": Method("interval that matches McNemar's exact test", (ITEMS,), (by.MCNEMAR,)),
    "permutation": Method(
        "permutation interval", ("two systems' distributions differ only by a shift",)
    ),
    "wilcoxon": Method(
        "t interval with p from Wilcoxon's signed-rank test",
        ("paired differences are independent and symmetric",),
        (by.WILCOXON,),
    ),
    "mann-whitney": Method(
        "t interval with p from the Mann–Whitney test",
        ("two systems' scores are independent and equally spread",),
        (by.MANN_WHITNEY,),
    ),
}
"""The methods of estimates and differences. A kind keeps further ones in its own folder."""


STEIGER = article(
    "steiger2004",
    "Steiger, James H.",
    "Beyond the F Test: Effect Size Confidence Intervals and Tests of Close Fit in the Analysis "
    "of Variance and Contrast Analysis",
    "Psychological Methods",
    "2004 9 164-182",
)
_FISHER = article(
    "fisher1915",
    "Fisher, R. A.",
    "Frequency Distribution of the Values of the Correlation Coefficient in Samples from an "
    "Indefinitely Large Population",
    "Biometrika",
    "1915 10 507-521",
)

NONCENTRAL_F = Method("noncentral F interval", (ONE_VARIANCE,), (STEIGER,))
FISHER_Z = Method(
    "Fisher's z interval",
    ("the pairs behind a correlation are independent and roughly normal",),
    (_FISHER,),
)
