"""The methods behind a table of ranks."""

from __future__ import annotations

from truedigits.prose.methods import SAMPLED_TASKS, Method
from truedigits.prose.references import article

_TASKS = (SAMPLED_TASKS,)
_DEMSAR = article(
    "demsar2006",
    r"Dem{\v{s}}ar, Janez",
    "Statistical Comparisons of Classifiers over Multiple Data Sets",
    "Journal of Machine Learning Research",
    "2006 7 1-30",
)
_HODGES = article(
    "hodges1963",
    "Hodges, J. L. and Lehmann, E. L.",
    "Estimates of Location Based on Rank Tests",
    "The Annals of Mathematical Statistics",
    "1963 34 598-611",
)

METHODS = {
    "bounded-rank": Method("t interval adjusted for the range of ranks", _TASKS),
    "friedman": Method("Friedman test", _TASKS, (_DEMSAR,)),
    "iman-davenport": Method("Iman–Davenport test", _TASKS),
    "nemenyi": Method("Nemenyi test", _TASKS),
    "hodges-lehmann": Method(
        "Wilcoxon signed-rank test with the Hodges–Lehmann interval",
        (SAMPLED_TASKS, "two systems' differences are symmetric over tasks"),
        (_HODGES,),
    ),
}
