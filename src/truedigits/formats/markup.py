"""`Text` in each format. Whatever is plain in it comes out as the same characters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

from truedigits.formats.latex.escape import escape_latex
from truedigits.model.text import Face, Span, Text, Words

_LATEX_FACES = {
    "bold": "textbf",
    "italic": "textit",
    "underline": "underline",
    "superscript": "textsuperscript",
}
_HTML_FACES = {"bold": "strong", "italic": "em", "underline": "ins", "superscript": "sup"}
_MARKDOWN_FACES = {"bold": "**", "italic": "*"}

# Only what a parser could take for markup is escaped, so that the source stays readable.
_MARKDOWN_SPECIAL = re.compile(
    r"""(?P<interval> \[ [-<>\d.]+ ,[ ] [-<>\d.]+ \] (?![(\[:]) )
      | [\\`*\[\]|~$]
      | (?<![^\W_])_ | _(?![^\W_])
      | &(?=[\w\#])
      | <(?! [ ] | [\d.]+(?:[ ]|$) )
      | :(?=//) | (?<=www)\.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BLOCK_START = re.compile(r"^(?:[#>+=-]|\d+(?=[.)](?: |$)))")


def latex(words: Words) -> str:
    parts = []
    for face, spans in _runs(words):
        body = "".join(
            escape_latex("".join(span.plain for span in run))
            if plain
            else "".join(span.latex or "" for span in run)
            for plain, run in groupby(spans, key=lambda span: span.latex is None)
        )
        parts.append(rf"\{_LATEX_FACES[face]}{{{body}}}" if face else body)
    return "".join(parts)


def html(words: Words) -> str:
    return "".join(
        _tagged(face, "".join(escape(s.plain) if s.html is None else s.html for s in spans))
        for face, spans in _runs(words)
    )


def markdown(words: Words) -> str:
    """GitHub-flavoured Markdown for a table's cell, or for the middle of a line."""
    runs = [(face, "".join(span.plain for span in spans)) for face, spans in _runs(words)]
    result = ""
    for i, (face, plain) in enumerate(runs):
        body = _MARKDOWN_SPECIAL.sub(lambda found: found["interval"] or "\\" + found[0], plain)
        following = runs[i + 1][1][:1] if i + 1 < len(runs) else ""
        # Asterisks count as emphasis only at the edge of a word.
        at_edges = result[-1:] in " " and following in " ,.;" and plain == plain.strip()
        stars = _MARKDOWN_FACES.get(face or "") if at_edges else None
        result += stars + body + stars if stars else _tagged(face, body)
    return result


def markdown_paragraph(words: Words) -> str:
    """Markdown that starts a line, where `#` or `1.` would begin a heading or a list."""
    return _BLOCK_START.sub(
        lambda found: found[0] + "\\" if found[0].isdigit() else "\\" + found[0],
        markdown(words).strip(),
    )


def _runs(words: Words) -> Iterator[tuple[Face | None, list[Span]]]:
    for face, spans in groupby(Text.of(words).spans, key=lambda span: span.face):
        yield face, list(spans)


def _tagged(face: Face | None, body: str) -> str:
    return f"<{_HTML_FACES[face]}>{body}</{_HTML_FACES[face]}>" if face else body
