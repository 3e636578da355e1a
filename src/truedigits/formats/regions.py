"""Marked regions of a Markdown file: `<!-- truedigits: key -->…<!-- /truedigits -->`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate

from truedigits.errors import InputError, Problem, suggestion
from truedigits.formats.html import html
from truedigits.formats.markdown import markdown, markdown_paragraph
from truedigits.model.text import Text

_MARKER = re.compile(
    r"<!--[ \t]*(?:truedigits[ \t]*:[ \t]*(?P<key>[^\r\n]*?)|/[ \t]*truedigits)[ \t]*-->"
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)", re.DOTALL)
_CONTAINERS = re.compile(r"\ufeff?(?:[ \t>]|(?:[-*+]|\d+[.)])[ \t])*")
_CLOSE = "<!-- /truedigits -->"


def refreshed(document: str, path: str, contents: Mapping[str, Text | str]) -> str:
    """`document` with each region filled from `contents`. `path` names it in errors.

    A `str` in `contents` is finished Markdown, which needs lines of its own.
    """
    pieces, problems, done = [], [], 0

    def problem(marker: re.Match[str], message: str, remedy: str) -> None:
        line = len(_LINE.findall(document[: marker.end()])) - 1
        problems.append(Problem(message, remedy, path, line))

    opened: re.Match[str] | None = None
    for marker in (*_markers(document), None):
        if marker is None or marker["key"] is not None:
            if opened:
                problem(
                    opened, f"the region `{opened['key']}` is never closed.", f"Add `{_CLOSE}`."
                )
            opened = marker
            continue
        if opened is None:
            problem(marker, "this marker closes no region.", "Add `<!-- truedigits: KEY -->`.")
        elif (key := opened["key"]) not in contents:
            problem(opened, f"no result has the key `{key}`.", suggestion(key, list(contents)))
        elif (content := _content(opened, marker, contents[key])) is None:
            problem(opened, f"`{key}` cannot stand within a line.", "Start a line with its marker.")
        else:
            pieces += [document[done : opened.end()], content]
            done = marker.start()
        opened = None
    if problems:
        raise InputError(*problems)
    return "".join(pieces) + document[done:]


def _content(opened: re.Match[str], closed: re.Match[str], content: Text | str) -> str | None:
    document = opened.string
    start = max(document.rfind(end, 0, opened.start()) for end in "\r\n") + 1
    before = document[start : opened.start()]
    if not _CONTAINERS.fullmatch(before):
        return markdown(content) if isinstance(content, Text) else None
    if isinstance(content, Text):
        if not re.search(r"[\r\n]", document[opened.end() : closed.start()]):
            # A line that starts with a comment is HTML, where Markdown's escapes would show.
            return html(content)
        content = markdown_paragraph(content)
    ending = re.search(r"\r\n|\r|\n", document)
    indent = re.sub(r"[^>\t]", " ", before.removeprefix("\ufeff"))
    lines = [(indent + line).rstrip() for line in ("", *content.split("\n"), "")]
    return (ending[0] if ending else "\n").join(["", *lines, indent])


def _markers(document: str) -> Iterator[re.Match[str]]:
    """Those that are not shown as code."""
    # Slow to import, and most builds refresh no file.
    from markdown_it import MarkdownIt

    starts = [0, *accumulate(map(len, _LINE.findall(document)))]
    code: list[tuple[int, int]] = []
    for token in MarkdownIt("commonmark").enable("table").parse(document.removeprefix("\ufeff")):
        if token.map:
            span = starts[token.map[0]], starts[token.map[1]]
            if token.type in ("fence", "code_block"):
                code.append(span)
            elif token.type == "inline":
                code += (found.span() for found in _CODE_SPAN.finditer(document, *span))
    for marker in _MARKER.finditer(document):
        if not any(start <= marker.start() < end for start, end in code):
            yield marker
