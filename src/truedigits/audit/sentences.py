"""Sentences, and the statistics that they state."""

from __future__ import annotations

import re
from collections.abc import Iterator

from truedigits.audit.manuscript import LocatedText
from truedigits.audit.numbers import NUMBER, UNSIGNED, Limits, Number, captured
from truedigits.audit.sizes import ITEMS, RUNS

MAX_SENTENCE = 1_500
_END = re.compile(
    r"(?<!\bvs)(?<!\bal)(?<!\b[ei]\.[ge])(?<!Fig)(?<!Tab)(?<!\bcf)[.!?][)\"']? (?![a-z\d])"
)
_BRACKETS = rf"[\[(]\ ?(?P<low>{NUMBER})\ ?%?\ ?(?:[,;–]|to)\ ?(?P<high>{NUMBER})\ ?%?\ ?[\])]"
_IS = r"\ ?(?:=|:|≈|of|is|was)?\ ?"

P_VALUE = re.compile(
    rf"(?<![\w-])[pP](?P<word>[- ]values?)?(?:_\ ?\w+|\ \(\w+\))?\ ?"
    rf"(?:(?:=|≈|(?(word)(?:of|is|was|:)|=))\ ?|(?=[<>≤≥]))(?P<a>{NUMBER})(?!\ ?[%^/])"
)
EFFECT = re.compile(
    rf"(?<![\w-])(?P<name>d_?\ ?z|[dg])\ ?=\ ?(?P<a>{NUMBER})(?:\ ?(?=\[){_BRACKETS})?"
)
TEST = re.compile(
    rf"(?<![\w-])(?P<name>t|F|χ\^?[2²]|z)\ ?(?:_?\(\ ?(?P<df>\d{{1,7}}(?:\.\d+)?)"
    rf"(?:,\ ?(?:(?P<df2>\d{{1,7}}(?:\.\d+)?)|[Nn]\ ?=\ ?[\d,]+))?\))?\ ?=\ ?(?P<a>{NUMBER})"
)
SD = re.compile(rf"\b(?:SD|s\.d\.|std\.?|standard deviation){_IS}(?P<a>{UNSIGNED})")
SE = re.compile(rf"\b(?:SEM?|s\.e\.|standard error){_IS}(?P<a>{UNSIGNED})")
N_EQUALS = re.compile(r"(?<![\w-])[nN]\ ?=\ ?(?P<a>\d{1,3}(?:,\d{3})+|\d{1,9})(?!\.?\d)")
CI = re.compile(
    rf"(?:\d\d(?:\.\d)?\ ?%\ ?(?:[\w-]+\ )?)?(?:\bCI\b|confidence\ interval)(?:\ \(CI\))?,?{_IS}"
    rf"(?:from\ )?[\[(]?\ ?(?P<low>{NUMBER})\ ?%?\ ?(?:[,;–]|to|-)\ ?(?P<high>{NUMBER})\ ?%?[\])]?"
)
BRACKETED = re.compile(rf"(?<![\w.-])(?P<a>{NUMBER})\ ?%?\ ?(?=\[){_BRACKETS}")
_FREE = re.compile(rf"(?<![\w.^@/-])(?<!\w–)(?=[-+\d.]){NUMBER}(?![\w@]|\.\d|-[^\W\d])")
_LABELLED = re.compile(
    r"(?:Table|Tab\.|Figure|Fig\.|Section|Sec\.|Appendix|Eq\.|Equation|version|§)s? ?[\d.]+"
    r"|\d\d(?:\.\d)? ?% ?(?:CI|conf|power)|[αβλτε] ?= ?[\d.]+",
    re.IGNORECASE,
)


def of_paragraph(paragraph: LocatedText) -> Iterator[LocatedText]:
    return split(paragraph, _END)


def split(text: LocatedText, separator: re.Pattern[str]) -> Iterator[LocatedText]:
    start = 0
    for end in [*(match.end() for match in separator.finditer(text.plain)), len(text.plain)]:
        if part := text.part(start, end):
            yield part
        start = end


def limits_of(text: LocatedText, match: re.Match[str]) -> Limits:
    return Limits(captured(text, match, "low"), captured(text, match, "high"))


def free_numbers(text: LocatedText) -> list[tuple[re.Match[str], Number]]:
    """The numbers that are not a named statistic, a limit, a count or part of a name."""
    patterns = (P_VALUE, EFFECT, TEST, SD, SE, N_EQUALS, CI, RUNS, ITEMS, _LABELLED)
    taken = [match.span() for pattern in patterns for match in pattern.finditer(text.plain)]
    taken += [(m.end("a"), m.end()) for m in BRACKETED.finditer(text.plain)]
    return [
        (match, captured(text, match, 0))
        for match in _FREE.finditer(text.plain)
        if not any(start < match.end() and match.start() < end for start, end in taken)
    ]
