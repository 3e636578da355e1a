"""The methods of a reliability report."""

from __future__ import annotations

from truedigits.prose.methods import FISHER_Z, ITEMS, Method
from truedigits.prose.references import article

METHODS = {
    "feldt": Method(
        "Feldt's interval for Cronbach's alpha",
        (ITEMS, "respondents are independent, and items alike in variance"),
        (
            article(
                "cronbach1951",
                "Cronbach, Lee J.",
                "Coefficient Alpha and the Internal Structure of Tests",
                "Psychometrika",
                "1951 16 297-334",
            ),
            article(
                "feldt1965",
                "Feldt, Leonard S.",
                "The Approximate Sampling Distribution of Kuder-Richardson Reliability "
                "Coefficient Twenty",
                "Psychometrika",
                "1965 30 357-370",
            ),
        ),
    ),
    "fisher-z": FISHER_Z,
}
