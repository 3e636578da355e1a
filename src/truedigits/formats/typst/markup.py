"""Text as Typst markup, which needs no package and nothing defined."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from itertools import groupby

from truedigits.formats.typography import in_unicode
from truedigits.model.text import Span, Words

FACES = {"bold": "strong", "italic": "emph", "underline": "underline", "superscript": "super"}
_IN_NUMBERS = str.maketrans({"-": "−", " ": "\xa0"})
_CALLS = ("distances", "symbol", "power", "reference", "citation", "paragraph")

_SPECIAL = re.compile(
    r"""[\\#$*_`<>@\[\]~]
      | /(?=/) | \.(?=\.\.)      # a comment or a link, and an ellipsis
      | -(?![^\W_]) | (?<![^\W_])-   # a dash, a soft hyphen or a minus sign
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^\s*(?:\d+(?=\.(?:\s|$))|(?=(?:=+|[+/])(?:\s|$)))")
_PLAIN_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9:._-]*")


def typst(words: Words) -> str:
    pieces: list[tuple[str, bool]] = []
    for face, spans in in_unicode(words, ("°", "*")).by_face():
        own = _pieces(spans)
        pieces += [(f"#{FACES[face]}[{_joined(own)}]", True)] if face else own
    return _joined(pieces)


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def label(name: str) -> str:
    """An expression. The short form does not take every character."""
    return f"<{name}>" if _PLAIN_LABEL.fullmatch(name) else f"label({string(name)})"


def _pieces(spans: Iterable[Span]) -> list[tuple[str, bool]]:
    """Stretches of markup, each with whether it is a call."""
    pieces = []
    for is_call, run in groupby(spans, key=lambda span: span.notation in _CALLS):
        if is_call:
            pieces += [(_call(span), span.notation != "paragraph") for span in run]
        else:
            pieces.append((_escaped("".join(map(_characters, run))), False))
    return pieces


def _joined(pieces: list[tuple[str, bool]]) -> str:
    result, after_call = "", False
    for markup, is_call in pieces:
        if after_call and re.match(r"[(;]|\.[^\s]", markup):
            # These would continue the call.
            result += ";"
        elif not result or result.endswith("\n"):
            markup = _BLOCK_START.sub(lambda found: found[0] + "\\", markup)
        result += markup
        after_call = is_call and not markup.endswith("$")
    return result


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace("\xa0", "~")


def _characters(span: Span) -> str:
    match span.notation:
        case "number" | "spread":
            return span.plain.translate(_IN_NUMBERS)
        case "relation" | "unbroken" | "sign":
            return span.plain.replace(" ", "\xa0")
        case _:
            return span.plain


def _call(span: Span) -> str:
    match span.notation:
        case "distances":
            above, below = span.plain.strip().translate(_IN_NUMBERS).split("/")
            return f'$thin""^{string(above)}_{string(below)}$'
        case "symbol":
            letter, _, subscript = span.plain.partition("_")
            return f"#emph[{typst(letter)}]" + (f"#sub[{typst(subscript)}]" if subscript else "")
        case "power":
            return f"×10#super[{span.target.translate(_IN_NUMBERS)}]"
        case "reference":
            # A table that the paper leaves out must not stop it from compiling.
            own = label(span.target)
            return (
                f"#context {{ if query({own}) == () [{typst(span.plain)}] "
                f"else {{ ref({own}, supplement: none) }} }}"
            )
        case "citation":
            return "~" + "".join(f"#cite({label(key.strip())})" for key in span.target.split(","))
        case _:
            return "\n\n"
