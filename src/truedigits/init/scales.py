"""A metric's scale and direction, from its name and its values."""

from __future__ import annotations

import re

from truedigits.init.binding import SOURCE, Binding
from truedigits.init.draft import Question
from truedigits.init.evidence import Evidence, plain
from truedigits.init.meanings import Reading
from truedigits.vocabulary import sounds_lower_is_better, words

_GRADER = re.compile(r"match|exact|includes|answer|choice|pattern|graded|scorer|verify|correct")
_UNWANTED = re.compile(r"attack|forget|jailbreak|refus|bias|harm|halluc|false|incorrect|not_")
_ENOUGH_ANSWERS = 10


def declare_scale(
    binding: Binding, data: Evidence, name: str, field: str, reading: Reading
) -> bool:
    """Gives whether the metric is a share of items."""
    draft, values, meaning = binding.draft, data.present(field), reading.meaning
    low, high = min(values), max(values)
    graded = data.format == "inspect" and low >= 0 and high <= 1
    answers = data.is_binary(field) and len(values) >= _ENOUGH_ANSWERS
    scale = "share" if graded or answers else meaning and meaning.scale
    if meaning and not meaning.higher_is_better and high <= 0 and low < 0:
        draft.put((*SOURCE, "scale", name), -1, "the files hold it negated")
    if scale != "share" and any(text.endswith("%") for text in data.values(field)):
        scale = "percent"
    if scale not in ("share", "percent") or low < 0 or high > 100:
        return False
    if scale == "share":
        draft.put(("metrics", name, "type"), "proportion", "a share of the test items")
    draft.put(("metrics", name, "percent"), True)
    if high > 1 and _has_fractions(binding, data, field):
        text = (
            f"Some runs have `{plain(field)}` above 1 and some do not. If fractions are mixed "
            "with percentages, give each kind a source of its own, with its `scale`."
        )
        draft.decide((*SOURCE, "scale", name), Question(text, {"0.01": "all are percentages"}))
    elif high > 1:
        draft.put((*SOURCE, "scale", name), 0.01, f"the files hold percentages, up to {high:g}")
    return scale == "share"


def _has_fractions(binding: Binding, data: Evidence, field: str) -> bool:
    """Whether some run never rises above 1."""
    numbers = [number or 0 for number in data.numbers(field) or ()]
    if binding.is_free("step") and binding.is_free("item"):
        return any(0 < number <= 1 for number in numbers)
    runs = data.groups(binding.columns("system", "task", "seed")).values()
    return any(0 < max(numbers[row] for row in rows) <= 1 for rows in runs)


def declare_direction(
    binding: Binding, data: Evidence, name: str, field: str, reading: Reading
) -> None:
    path = ("metrics", name, "higher_is_better")
    if found := _direction(data, field, reading):
        binding.draft.put(path, *found)
    elif binding.is_free("system"):
        binding.draft.put(path, True, "the files do not say; with one system nothing is ranked")
    else:
        text = f"Is a higher `{plain(field) or name}` better?"
        binding.draft.decide(path, Question(text, {"true": "", "false": ""}))


def _direction(data: Evidence, field: str, reading: Reading) -> tuple[bool, str] | None:
    """Whether higher is better, and why, where the name leaves no doubt."""
    own, meaning = "_".join(words(plain(field))), reading.meaning
    if meaning and not meaning.higher_is_better:
        return False, "by its name"
    if _UNWANTED.search(own):
        return None
    if sounds_lower_is_better(own):
        plainly = (meaning is None or meaning.name == "score") and min(data.present(field)) >= 0
        return (False, "by its name") if plainly else None
    if meaning and meaning.name != "score":
        return True, "by its name"
    if meaning and not reading.extra:
        return True, "as for most scores"
    answers = data.is_binary(field) or data.format == "inspect"
    return (True, "1 is a right answer") if answers and (not own or _GRADER.search(own)) else None
