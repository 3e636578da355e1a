"""Which fields hold scores, and which of them a paper would report."""

from __future__ import annotations

import re
from dataclasses import replace

from truedigits.init.evidence import WIDE, Evidence, plain
from truedigits.init.meanings import Reading, read_name
from truedigits.init.words import is_setting
from truedigits.vocabulary import key_of, words

_LABEL = re.compile(
    r"(true_|gold_)?(labels?|class)|y(_true|_test)?|targets?|gold|(ground_)?truth|true"
)
_PREDICTION = re.compile(r"(y_)?(pred|preds|predictions?|predicted)(_label|_class)?|y_?hat")
_PROBABILITY = re.compile(r"(y_|pred_)?(score|prob|proba|probability)")
_MAY_BE_COUNTS = {"correct", "solved", "resolved", "passed"}


def candidates(evidence: Evidence) -> dict[str, Reading]:
    """The numeric fields that may be scores, the most fitting first."""
    found = {}
    for field in [name for name in evidence.fields if name.startswith(WIDE)] or evidence.fields:
        name = plain(field)
        reading = read_name(name)
        if reading is None or field in evidence.defaults.values() or not field:
            continue
        described = WIDE not in field and (key_of(name) or is_setting(name) or _pair_part(name))
        if (described and not reading.meaning) or not (values := evidence.present(field)):
            continue
        if _MAY_BE_COUNTS.intersection(words(name)) and max(values) > 1 and "rate" not in name:
            reading = replace(reading, meaning=None)
        found[field] = reading
    return dict(sorted(found.items(), key=lambda item: (item[1].rank, len(item[1].extra))))


def _pair_part(name: str) -> bool:
    joined = "_".join(words(name))
    return bool(_LABEL.fullmatch(joined) or _PREDICTION.fullmatch(joined))


def predictions(evidence: Evidence) -> tuple[str, str, str] | None:
    """What to compute, from which label and prediction, where the files hold no score."""

    def named(pattern: re.Pattern[str]) -> str | None:
        return next((f for f in evidence.fields if pattern.fullmatch("_".join(words(f)))), None)

    label, guess = named(_LABEL), named(_PREDICTION) or named(_PROBABILITY)
    if not label or not guess:
        return None
    for field, reading in candidates(evidence).items():
        side = reading.meaning is None or reading.meaning.name in ("loss", "nll", "score")
        if not side or (reading.meaning and evidence.is_binary(field)):
            return None
    classes, guesses = ({*evidence.values(f), *evidence.present(f)} for f in (label, guess))
    fractional = any(value % 1 for value in evidence.present(guess))
    if fractional and evidence.is_binary(label):
        return "auc", label, guess
    if fractional and evidence.numbers(label):
        return "rmse", label, guess
    return ("accuracy", label, guess) if classes & guesses else None
