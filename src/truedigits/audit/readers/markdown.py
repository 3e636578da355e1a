"""Markdown's paragraphs and tables, and the HTML tables that it uses for merged cells."""

from __future__ import annotations

import re
from collections import Counter
from html import unescape
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from truedigits.audit.manuscript import (
    MAX_COLUMNS,
    Glyph,
    GlyphStyle,
    GridCell,
    GridRow,
    LocatedText,
    Manuscript,
    SourceFile,
    TypedGrid,
    glyphs_at,
)
from truedigits.audit.readers.latex import read_embedded, read_formula

_TAG_STYLES = {
    **dict.fromkeys(("b", "strong"), GlyphStyle.BOLD),
    **dict.fromkeys(("i", "em", "u", "ins", "s", "del", "font"), GlyphStyle.SET_APART),
    "span": GlyphStyle.UNKNOWN,
}
_TAG_MARKS = {"sub": "_", "sup": "^", "br": " ", "small": " "}
_FORMULA = re.compile(r"\$(?!\s)([^$\n]{1,300})(?<![\s\\])\$(?!\d)")
_RAW_LATEX = re.compile(r"[ \t]*\\begin(\{(?:table\*?|tabular|longtable)\})")
_TAG = re.compile(r"<(/?)(\w+)")
_LINK_TARGET = re.compile(r"\](\([^)]{0,2000}\)|\[[^\]]{0,200}\])?|>")
_CAPTION = re.compile(r"(Table\b|Tab\.|: )", re.IGNORECASE)
_NOTE = re.compile(r"Notes?\b|[*†‡±^]|.*\b(bold|±|intervals?|CI)\b|.*±", re.IGNORECASE)


def read_markdown(source: SourceFile) -> Manuscript:
    # Without text_join an escape stays a token of its own, which keeps how it was typed.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
    parser.inline.ruler.before("escape", "formula", _formula)
    manuscript = Manuscript()
    blocks: list[TypedGrid | LocatedText] = []
    rows: list[GridRow] | None = None
    locator, raw_end = _Locator(source, 0, 0), 0
    for token in parser.parse(source.text.removeprefix("\ufeff")):
        if token.map and (token.type == "tr_open" or rows is None):
            locator = _Locator(source, *(source.start_of(line + 1) for line in token.map))
        if token.type == "table_open":
            rows = []
            blocks.append(TypedGrid(source.place(locator.at), rows, header_rows=1))
        elif token.type == "table_close":
            rows = None
        elif token.type == "html_block":
            blocks += _read_html_tables(source, locator.at, locator.end)
        elif rows is not None and token.type == "tr_open":
            rows.append(GridRow([]))
        elif rows is not None and token.type == "inline":
            rows[-1].cells.append(GridCell(locator.text(token)))
        elif token.type == "inline" and (raw := _RAW_LATEX.match(source.text, locator.at)):
            if locator.at >= raw_end:
                closing = source.text.find(f"\\end{raw[1]}", raw.end())
                raw_end = closing if closing >= 0 else len(source.text)
                manuscript.grids += read_embedded(source, locator.at, raw_end).grids
        elif token.type == "inline":
            blocks.append(locator.text(token))
    for index, block in enumerate(blocks):
        if isinstance(block, TypedGrid):
            block.caption = block.caption or _caption(blocks, index)
            manuscript.grids.append(block)
        elif block:
            manuscript.paragraphs.append(block)
    return manuscript


def _formula(state: StateInline, silent: bool) -> bool:
    """The `$...$` that GitHub and Pandoc add to CommonMark."""
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.push("formula", "", 0).content = found[1]
        state.pos = found.end()
    return found is not None


def _caption(blocks: list[TypedGrid | LocatedText], index: int) -> str:
    """Markdown has no captions, so the paragraphs that touch a table stand in for one."""

    def text(at: int) -> str:
        block = blocks[at] if 0 <= at < len(blocks) else None
        return block.plain if isinstance(block, LocatedText) else ""

    def grid(at: int) -> bool:
        return 0 <= at < len(blocks) and isinstance(blocks[at], TypedGrid)

    before, after = text(index - 1), text(index + 1)
    if grid(index - 2) and _NOTE.match(before) and not _CAPTION.match(before):
        before = ""
    if grid(index + 2) and (
        _CAPTION.match(before) if _CAPTION.match(after) else not _NOTE.match(after)
    ):
        after = ""
    return f"{before} {after}".strip()


class _Locator:
    """Finds inline tokens in their block's lines, since markdown-it keeps no columns."""

    def __init__(self, source: SourceFile, at: int, end: int) -> None:
        self.source, self.at, self.end = source, at, end

    def text(self, inline: Token) -> LocatedText:
        glyphs: list[Glyph] = []
        opened = Counter[str]()
        for token in inline.children or []:
            style = GlyphStyle.PLAIN
            for tag in +opened:
                style |= _TAG_STYLES.get(tag, GlyphStyle.PLAIN)
            tag, nesting = token.tag, token.nesting
            if token.type == "html_inline":
                self._find(token.content)
                if found := _TAG.match(token.content):
                    tag, nesting = found[2].lower(), -1 if found[1] else 1
            elif token.type in ("link_close", "image"):
                target = _LINK_TARGET.search(self.source.text, self.at, self.end)
                self.at = target.end() if target else self.at
            else:
                glyphs += self._glyphs(token, style)
            if nesting >= 0 and tag in _TAG_MARKS:
                glyphs += glyphs_at(
                    _TAG_MARKS[tag], self.source, self.at, style | GlyphStyle.INDIRECT
                )
            if tag in _TAG_STYLES:
                opened[tag] = max(opened[tag] + nesting, 0)
        return LocatedText(glyphs)

    def _glyphs(self, token: Token, style: GlyphStyle) -> list[Glyph]:
        special = token.type == "text_special"
        offset = self._find(token.markup if special else token.content)
        if offset is None or special:
            offset, style = self.at - 1 if special else self.at, style | GlyphStyle.INDIRECT
        if token.type == "formula":
            return read_formula(token.content, self.source, offset, style)
        return list(glyphs_at(token.content, self.source, offset, style))

    def _find(self, typed_text: str) -> int | None:
        offset = self.source.text.find(typed_text, self.at, self.end)
        if offset < 0:
            return None
        self.at = offset + len(typed_text)
        return offset


# --- HTML tables ---------------------------------------------------------------------------------


def _read_html_tables(source: SourceFile, start: int, end: int) -> list[TypedGrid]:
    if "<table" not in source.text[start:end].lower():
        return []
    # A blank line ends Markdown's block, but not the table.
    closing = source.text.find("</table>", start)
    parser = _HtmlTableParser(source, start, max(end, closing + len("</table>")))
    # Some versions of the parser raise on a `<![` that opens no marked section.
    parser.feed(parser.html.text.replace("<![", "<!-"))
    return parser.grids


class _HtmlTableParser(HTMLParser):
    def __init__(self, source: SourceFile, start: int, end: int) -> None:
        super().__init__(convert_charrefs=False)
        self.source, self.start = source, start
        self.html = SourceFile(source.path, source.text[start:end].replace("\r", " "))
        self.grids: list[TypedGrid] = []
        self._glyphs: list[Glyph] | None = None
        self._spans = (1, 1)
        self._style = GlyphStyle.PLAIN
        self._hanging: dict[int, int] = {}
        """For each column, the last row that a cell from above reaches."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("table", "tr", "td", "th"):
            self._close_cell()
        if tag == "table":
            self.grids.append(TypedGrid(self.source.place(self._here()), []))
            self._hanging = {}
        elif tag == "tr" and self.grids:
            self.grids[-1].rows.append(GridRow([]))
        elif tag in ("td", "th") and self.grids and self.grids[-1].rows:
            self._glyphs, self._style = [], GlyphStyle.PLAIN
            self._spans = _span(dict(attrs).get("colspan")), _span(dict(attrs).get("rowspan"))
        elif tag in _TAG_MARKS:
            self._add(_TAG_MARKS[tag], GlyphStyle.INDIRECT)
        self._style |= _TAG_STYLES.get(tag, GlyphStyle.PLAIN)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("table", "tr", "td", "th"):
            self._close_cell()
        self._style &= ~_TAG_STYLES.get(tag, GlyphStyle.PLAIN)

    def handle_data(self, data: str) -> None:
        self._add(data, GlyphStyle.PLAIN)

    def handle_entityref(self, name: str) -> None:
        self._add(unescape(f"&{name};"), GlyphStyle.INDIRECT)

    def handle_charref(self, name: str) -> None:
        self.handle_entityref(f"#{name[:9]}")

    def _here(self) -> int:
        line, column = self.getpos()
        return self.start + self.html.start_of(line) + column

    def _add(self, chars: str, style: GlyphStyle) -> None:
        if self._glyphs is not None:
            self._glyphs += glyphs_at(chars, self.source, self._here(), self._style | style)

    def _close_cell(self) -> None:
        if self._glyphs is None:
            return
        rows = self.grids[-1].rows
        cells = rows[-1].cells
        column = sum(cell.columns for cell in cells[: MAX_COLUMNS + 1])
        while self._hanging.get(column, 0) >= len(rows):
            cells.append(GridCell(LocatedText()))
            column += 1
        width, height = self._spans
        self._hanging.update(dict.fromkeys(range(column, column + width), len(rows) + height - 1))
        cells.append(GridCell(LocatedText(self._glyphs), width, height))
        self._glyphs = None


def _span(value: str | None) -> int:
    return max(int(value), 1) if value and value.isdecimal() and len(value) < 4 else 1
