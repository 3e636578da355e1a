"""LaTeX: booktabs tables that are fitted to the venue's page, and a macro for every result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from truedigits.formats import PaperFormat, TableFile
from truedigits.formats.latex.macro_files import split_if_large
from truedigits.formats.latex.markup import latex, unprintable
from truedigits.formats.latex.tabular import Fit, fit
from truedigits.formats.misfits import too_small, too_wide
from truedigits.formats.templates import Templates
from truedigits.formats.venues import Page
from truedigits.model.findings import BuildWarning
from truedigits.model.text import Text, Words

_MOST_PAGES = 5
# The lines that a float of one page leaves free, in case its caption or its note is long.
_SPARE_LINES = 14
_NEXT_PAGE = "\\clearpage\\addtocounter{table}{-1}\n"


class Latex(PaperFormat):
    suffix = ".tex"
    comment = "% {}"
    # Braces are LaTeX's own.
    delimiters = ("<%", "%>", "<<", ">>", "<#", "#>")

    def markup(self, words: Words) -> str:
        return latex(words)

    def table(self, file: TableFile, templates: Templates) -> tuple[str, list[BuildWarning]]:
        page = file.page
        fitted = fit(file.table, file.presentation, page)
        parts = (_fragment(*each, page, templates) for each in _pages(file, fitted))
        return _NEXT_PAGE.join(parts), list(_misfits(file, fitted, page))

    def macros(
        self, tables: Mapping[str, Mapping[str, Text]], templates: Templates
    ) -> dict[str, str]:
        content = templates.render("latex/macros.tex.j2", tables=tables)
        keys = {key for texts in tables.values() for key in texts}
        return split_if_large(content, keys, templates)

    def check(self, content: str) -> list[BuildWarning]:
        if not (characters := unprintable(content)):
            return []
        message = (
            f"pdflatex cannot print {' '.join(characters[:20])}, so the LaTeX files show code "
            "points in their place. Give the name a `label`, or a `latex` that your paper can set."
        )
        return [BuildWarning("unprintable", message)]


FORMAT = Latex()


def _pages(file: TableFile, fitted: Fit) -> Iterator[tuple[TableFile, Fit]]:
    """A float of very many pages is more than TeX can hold, so it becomes a float for each."""
    groups = fitted.tabular.groups
    is_float = fitted.environment.startswith("table")
    if not is_float or sum(map(len, groups)) <= _MOST_PAGES * file.page.lines:
        yield file, fitted
        return
    pages: list[list[list[str]]] = [[]]
    for group in groups:
        pages[-1].append([])
        for i, line in enumerate(group):
            # A heading, a rule and the first of two lines stay with what follows them.
            ends_row = i > 1 and group[i - 1].endswith("\\\\")
            if (ends_row or i == 0) and sum(map(len, pages[-1])) >= file.page.lines - _SPARE_LINES:
                pages.append([[]])
            pages[-1][-1].append(line)
    for i, page in enumerate(pages):
        table = replace(file.table, notes=file.table.notes * (i == len(pages) - 1))
        own = replace(file, table=table)
        if i:
            table = replace(table, caption=Text.of("Continued."))
            own = replace(file, table=table, label=f"{file.label}-{i + 1}")
        tabular = replace(fitted.tabular, groups=tuple(tuple(lines) for lines in page if lines))
        yield own, replace(fitted, tabular=tabular)


def _fragment(file: TableFile, fitted: Fit, page: Page, templates: Templates) -> str:
    table, presentation = file.table, file.presentation
    caption, note = file.caption_and_note(fitted.environment)
    return templates.render(
        "latex/table.tex.j2",
        table=table,
        environment=fitted.environment,
        placement=presentation.placement,
        caption=caption,
        caption_position=file.caption_position,
        label=file.label,
        note=note,
        note_size=page.note_size,
        font_size=fitted.font_size,
        column_sep=fitted.column_sep,
        tall_rows=fitted.tall_rows,
        class_column_sep=page.column_sep,
        has_bold=any(cell.bold for cell in table.cells),
        siunitx=presentation.siunitx,
        cites=any(r"\cite{" in line for line in chain(fitted.tabular.head, *fitted.tabular.groups)),
        columns=fitted.tabular.columns,
        head=fitted.tabular.head,
        groups=fitted.tabular.groups,
    )


def _misfits(file: TableFile, fitted: Fit, page: Page) -> Iterator[BuildWarning]:
    name = file.stem + Latex.suffix
    yield from too_wide(file, Latex.suffix, fitted)
    yield from too_small(file)
    if fitted.environment == "longtable":
        if page.full > page.column:
            remedy = r"Put `\onecolumn` before it, as in an appendix."
            yield BuildWarning("long-table", f"{name} cannot break across two columns. {remedy}")
    elif fitted.n_lines > page.lines:
        remedy = "`environment: longtable` lets it break across pages."
        yield BuildWarning(
            "too-long", f"{name} has {fitted.n_lines} lines, more than a page holds. {remedy}"
        )
