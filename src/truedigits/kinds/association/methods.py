"""The methods of an association."""

from __future__ import annotations

from truedigits.prose.methods import FISHER_Z, NONCENTRAL_F, STEIGER, Method
from truedigits.prose.references import article

_INDEPENDENT = ("the units counted in a table of frequencies are an independent sample",)
_WOOLF = article(
    "woolf1955",
    "Woolf, Barnet",
    "On Estimating the Relation between Blood Group and Disease",
    "Annals of Human Genetics",
    "1955 19 251-253",
)

METHODS = {
    "fisher-z": FISHER_Z,
    "noncentral-chi2": Method("noncentral chi-square interval", _INDEPENDENT, (STEIGER,)),
    "noncentral-f": NONCENTRAL_F,
    "woolf": Method("Woolf's interval", _INDEPENDENT, (_WOOLF,)),
    "woolf-haldane": Method("Woolf's interval with 0.5 added", _INDEPENDENT, (_WOOLF,)),
}
