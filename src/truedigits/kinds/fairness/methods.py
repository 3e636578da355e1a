"""The methods of a fairness table, beyond those of any proportion."""

from __future__ import annotations

from truedigits.prose.methods import Method
from truedigits.prose.references import MIETTINEN, WILSON, article

_KORN = article(
    "korn1998",
    "Korn, Edward L. and Graubard, Barry I.",
    "Confidence Intervals for Proportions with Small Expected Number of Positive Counts "
    "Estimated from Survey Data",
    "Survey Methodology",
    "1998 24 193-201",
)
_ZOU = article(
    "zou2008",
    "Zou, G. Y. and Donner, A.",
    "Construction of Confidence Limits about Effect Measures: A General Approach",
    "Statistics in Medicine",
    "2008 27 1693-1702",
)
_SEPARATE = ("the groups are independent samples",)

METHODS = {
    "wilson-effective": Method(
        "Wilson score interval at the effective sample size", _SEPARATE, (WILSON, _KORN)
    ),
    "miettinen-nurminen-effective": Method(
        "Miettinen–Nurminen score interval at the effective sample sizes", _SEPARATE, (MIETTINEN,)
    ),
    "combined-wilson": Method("combination of two Wilson intervals for h", _SEPARATE, (_ZOU,)),
    "guarded-t": Method("t interval widened for small groups", _SEPARATE),
}
