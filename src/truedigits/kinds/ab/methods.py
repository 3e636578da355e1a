"""The methods of an A/B test, beyond those of any comparison."""

from __future__ import annotations

from truedigits.prose.methods import NORMAL_MEAN, Method
from truedigits.prose.references import article

_FIELLER = article(
    "fieller1954",
    "Fieller, E. C.",
    "Some Problems in Interval Estimation",
    "Journal of the Royal Statistical Society, Series B",
    "1954 16 175-185",
)

METHODS = {
    "sample-ratio": Method(
        "chi-square test of the arms' sizes", ("each unit was assigned to its arm independently",)
    ),
    "fieller": Method("Fieller interval for lift", (NORMAL_MEAN,), (_FIELLER,)),
}
