"""Everything in a table that a paper can cite, by keys such as `main/ours/vs/base/mnli/acc:ci`.

A key depends on its own names alone, so adding a system or a task never changes another key.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

from truedigits.config.table import TableSpec
from truedigits.errors import refusal
from truedigits.formats.numbers import digits, interval_text, number_text, p_text, rank_text
from truedigits.layout.labels import level_label, series
from truedigits.layout.tunings import searched
from truedigits.layout.view import View
from truedigits.model.estimate import SIZE_FIELDS
from truedigits.model.findings import Result
from truedigits.model.keys import TASK, Key, Levels
from truedigits.model.rounded import Rounded, RoundedComparison, RoundedEntry, RoundedResult
from truedigits.model.table import Table
from truedigits.model.text import Sentence, Text
from truedigits.precision.findings import RELATIVE
from truedigits.prose.sentences import reported_p

_JOINING_WORDS = ("vs", "in")

# What TeX, a Markdown table or an HTML comment would not pass through, and our own notation.
_UNSAFE = re.compile(r"[^\w !\"'()*+,./:;?@-]|(?<=-)-|(?<= ) |^ | $")

_FieldTexts = Iterator[tuple[str, Text]]


def result_key(table: str, key: Key) -> str:
    """`table/system/vs/baseline/task/metric/statistic/in/group`, without what does not apply.

    `/factor/level` follows for each other factor of the setting, in the order of their names.
    """
    statistic = None if key.statistic == "mean" else key.statistic
    parts = [
        ("", table),
        ("", key.system),
        ("vs/", key.baseline),
        ("", key.task),
        ("", key.metric),
        ("", statistic),
        ("in/", key.group),
    ]
    parts += [(f"{segment(f)}/", level) for f, level in sorted(key.setting.items()) if f != TASK]
    return "/".join([word + segment(name) for word, name in parts if name is not None])


@lru_cache(maxsize=4096)
def segment(name: str) -> str:
    """A name as it is, but `a#b` as `a=23b` and `meta/llama` as `[meta/llama]`."""
    safe = _UNSAFE.sub(lambda found: "".join(f"={byte:02X}" for byte in found[0].encode()), name)
    return f"[{safe}]" if "/" in safe or ":" in safe or safe in _JOINING_WORDS else safe


def macros(view: View[TableSpec], table: Table, sentences: Sequence[Sentence]) -> dict[str, Text]:
    """Each text of a table that a paper can cite, by its key."""
    found = {f"{segment(view.name)}:note": Text.join(" ", table.notes)}
    for factor, levels in searched(view).items():
        found[f"{segment(view.name)}:searched.{segment(factor)}"] = series(levels)
    results = [
        (key, _entry(view, each)) for key, each in view.entries.items() if each.entry.citable
    ]
    results += [(key, _comparison(view, each)) for key, each in view.comparisons.items()]
    results += [(each.comparison.key, _difference(each)) for each in view.results.summaries]
    against = getattr(view.spec, "against", None)
    by_key = {sentence.key: sentence.text for sentence in sentences}
    for key, fields in results:
        own = dict(fields)
        if (sentence := by_key.pop(key, None)) is not None:
            own["sentence"] = sentence
        # Which system is the best of the rest can change with the results, and a key must not.
        aliases = (
            [replace(key, against=Levels.of(system=against))] if against and key.against else []
        )
        bases = (result_key(view.name, each) for each in (key, *aliases))
        for base, (field, text) in product(bases, own.items()):
            if (name := f"{base}:{field}" if field else base) in found:
                raise refusal(
                    f"two results of table `{view.name}` would both be cited as `{name}`.",
                    "Rename the system, task or metric that has the name of another.",
                )
            found[name] = text
    return found | {f"{result_key(view.name, key)}:sentence": text for key, text in by_key.items()}


def _entry(view: View[TableSpec], rounded: RoundedEntry) -> _FieldTexts:
    if rounded.number:
        style = rounded.style if rounded.entry.scale.null is None else "interval"
        yield "", number_text(rounded.number, style)
        yield "value", digits(rounded.number.value)
        for name, spread in (("sd", rounded.number.sd), ("se", rounded.number.se)):
            if spread is not None:
                yield name, digits(spread)
    if rounded.p:
        yield "p", p_text(rounded.p)
    if rounded.entry.rank_ci:
        yield "rank_ci", rank_text(rounded.entry.rank_ci)
    tunings = view.tunings_of(rounded.entry.key)
    for factor in tunings[0].chosen if tunings else ():
        chosen = (level_label(view.study, factor, each.chosen[factor]) for each in tunings)
        yield f"tuned.{segment(factor)}", Text.join(", ", chosen)
    yield from _common(rounded, rounded.entry)


def _comparison(view: View[TableSpec], rounded: RoundedComparison) -> _FieldTexts:
    comparison = rounded.comparison
    yield from _difference(rounded)
    if p := reported_p(view, rounded):
        yield "p", p
    if rounded.p:
        yield "p_unadjusted", p_text(rounded.p)
    for form in filter(rounded.extras.__contains__, RELATIVE):
        yield f"{form}.value", digits(rounded.extras[form].value)
        if interval := interval_text(rounded.extras[form]):
            yield f"{form}.ci", interval
    yield "verdict", Text.of(comparison.verdict)
    yield from _further(rounded.effects)


def _difference(rounded: RoundedComparison) -> _FieldTexts:
    if rounded.number:
        yield "", number_text(rounded.number, signed=True)
        yield "value", digits(rounded.number.value)
        yield "size", digits(rounded.number.value.removeprefix("-"))
    yield from _common(rounded, rounded.comparison)


def _common(rounded: RoundedResult, result: Result) -> _FieldTexts:
    if interval := interval_text(rounded.detailed):
        yield "ci", interval
    for name in SIZE_FIELDS:
        if (n := getattr(result.estimate, name)) is not None and name not in rounded.extras:
            yield name, Text.of(f"{n:,}")
    yield from _further(rounded.extras)


def _further(numbers: Mapping[str, Rounded]) -> _FieldTexts:
    return ((segment(name), number_text(number)) for name, number in numbers.items())
