"""The methods of an analysis of variance."""

from __future__ import annotations

from truedigits.prose.methods import ITEMS, NONCENTRAL_F, ONE_VARIANCE, STEIGER, Method
from truedigits.prose.references import SATTERTHWAITE, article

_GREENHOUSE = article(
    "greenhouse1959",
    "Greenhouse, Samuel W. and Geisser, Seymour",
    "On Methods in the Analysis of Profile Data",
    "Psychometrika",
    "1959 24 95-112",
)
_WELCH = article(
    "welch1951",
    "Welch, B. L.",
    "On the Comparison of Several Mean Values: An Alternative Approach",
    "Biometrika",
    "1951 38 330-336",
)

METHODS = {
    "anova": Method("analysis of variance", (ONE_VARIANCE,)),
    "anova-contrast": Method(
        "t interval on the analysis of variance's error term", (ONE_VARIANCE,)
    ),
    "repeated-anova": Method(
        "repeated-measures analysis of variance with the Greenhouse–Geisser correction",
        ("the seeds or items that all systems share are an independent sample",),
        (_GREENHOUSE,),
    ),
    "quasi-f": Method("quasi-F test", (ONE_VARIANCE, ITEMS), (SATTERTHWAITE,)),
    "welch-f": Method("Welch's one-way test", ("scores are roughly normal",), (_WELCH,)),
    "noncentral-f": NONCENTRAL_F,
    "noncentral-f-combined": Method(
        "noncentral F interval widened for further sources of variance", (ONE_VARIANCE,), (STEIGER,)
    ),
}
