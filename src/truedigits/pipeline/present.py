"""Rounded results as all that a paper takes from them: files, macros and the methods text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from truedigits import kinds
from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.formats import stamped
from truedigits.formats.latex.escape import unprintable
from truedigits.formats.latex.fit import Fit, fit
from truedigits.formats.regions import refreshed
from truedigits.formats.tables import latex_table, markdown_table
from truedigits.formats.templates import Templates
from truedigits.formats.venues import Page, page_of
from truedigits.layout.captions import dressed
from truedigits.layout.view import View
from truedigits.model.findings import BuildWarning
from truedigits.model.table import Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.macros import macros, result_key, segment
from truedigits.prose.methods_text import Procedure, methods_paragraph, procedure

# Of 9 pt type on a 9 inch page, beside a header, a caption and a note.
_LINES_ON_A_PAGE = 52


@dataclass(frozen=True, kw_only=True)
class Presented:
    files: dict[str, str]
    """Each output file's content, by its name."""
    table: Table
    sentences: tuple[Sentence, ...]
    macros: dict[str, Text]
    """Whatever a paper can cite, by its key."""
    procedure: Procedure
    """What the methods paragraph says of this table."""
    warnings: tuple[BuildWarning, ...]
    """Those about the page, beyond the results' own."""


def present(view: View[TableSpec], root: Path) -> Presented:
    view = replace(view, root=root)
    layout = kinds.part(view.spec.kind, "layout")
    table = dressed(layout.layout(view), view)
    sentences = tuple(layout.sentences(view))
    files, warnings = _table_files(view, table, view.name)
    if view.spec.appendix:
        twin = _twin(view)
        more, too = _table_files(twin, _in_full(layout.layout(twin), twin), f"{view.name}.appendix")
        files, warnings = files | more, warnings + too
    files |= _sentence_files(view, sentences)
    return Presented(
        files={
            name: stamped(name, content, f"tables.{segment(view.name)}")
            for name, content in files.items()
        },
        table=table,
        sentences=sentences,
        macros=macros(view, table, sentences),
        procedure=procedure(view, table),
        warnings=(*warnings, *_unprintable(files)),
    )


def _table_files(
    view: View[TableSpec], table: Table, stem: str
) -> tuple[dict[str, str], list[BuildWarning]]:
    page = page_of(view.study.venue)
    fitted = fit(table, view.spec, page)
    files = {
        f"{stem}.tex": latex_table(table, fitted, view.spec, page, view.label, view.templates),
        f"{stem}.md": markdown_table(table, view.templates),
    }
    return files, list(_misfits(view, stem, fitted, page))


def _sentence_files(view: View[TableSpec], sentences: tuple[Sentence, ...]) -> dict[str, str]:
    by_key = {f"{result_key(view.name, each.key)}:sentence": each.text for each in sentences}
    return {
        f"{view.name}.sentences.{suffix}": view.templates.render(
            f"{folder}/sentences.{suffix}.j2", sentences=by_key
        )
        for folder, suffix in (("latex", "tex"), ("markdown", "md"))
    }


def _twin(view: View[TableSpec]) -> View[TableSpec]:
    """The same results with their full intervals, free to take whatever room they need."""
    results = replace(
        view.results,
        style="interval",
        estimates=tuple(replace(each, number=each.detailed) for each in view.results.estimates),
        # That warning is about digits that stand alone.
        warnings=tuple(warning for warning in view.results.warnings if warning.code != "digits"),
    )
    environment = view.spec.environment if view.spec.environment != "table" else None
    changes = {"label": f"{view.label}-appendix", "uncertainty": None, "environment": environment}
    return replace(view, results=results, spec=view.spec.model_copy(update=changes))


def _in_full(table: Table, view: View[TableSpec]) -> Table:
    table = dressed(table, view)
    return replace(table, caption=view.say("caption-appendix", caption=table.caption))


def _misfits(view: View[TableSpec], stem: str, fitted: Fit, page: Page) -> Iterator[BuildWarning]:
    if fitted.excess > 0:
        assumed = " (no `venue` is set)" if view.study.venue is None else ""
        yield BuildWarning(
            "too-wide",
            f"{stem}.tex is about {ceil(fitted.excess)} pt too wide: it needs {fitted.width:.0f} "
            f"pt, and the page has {fitted.available:.0f} pt{assumed}. Shorten its labels, show "
            "fewer columns, or use `style: bare` with `appendix: true`.",
        )
    lines = sum(not line.startswith(r"\rowcolor") for g in fitted.tabular.groups for line in g)
    if fitted.environment == "longtable":
        if page.full > page.column:
            remedy = r"Put `\onecolumn` before it, as in an appendix."
            yield BuildWarning(
                "long-table", f"{stem}.tex cannot break across two columns. {remedy}"
            )
    elif lines > _LINES_ON_A_PAGE:
        remedy = "`environment: longtable` lets it break across pages."
        yield BuildWarning(
            "too-long", f"{stem}.tex has {lines} lines, more than a page holds. {remedy}"
        )


def _unprintable(files: dict[str, str]) -> Iterator[BuildWarning]:
    latex = "".join(content for name, content in files.items() if name.endswith(".tex"))
    if characters := unprintable(latex):
        yield BuildWarning(
            "unprintable",
            f"pdflatex cannot print {' '.join(characters[:20])}, so the LaTeX files show code "
            "points in their place. Give the name a `label`, or a `latex` that your paper can set.",
        )


def paper_files(presented: Mapping[str, Presented], study: Study, root: Path) -> dict[str, str]:
    templates = Templates(study.templates, root)
    procedures = [each.procedure for each in presented.values()]
    paragraph, references = methods_paragraph(procedures, study.rules, templates)
    tables = {name: each.macros for name, each in presented.items()}
    files = {
        "truedigits.macros.tex": templates.render("latex/macros.tex.j2", tables=tables),
        "truedigits.methods.tex": templates.render("latex/methods.tex.j2", paragraph=paragraph),
        "truedigits.methods.md": templates.render("markdown/methods.md.j2", paragraph=paragraph),
        "truedigits.bib": "".join(f"\n{entry}\n" for entry in references),
    }
    return {name: stamped(name, content, "tables") for name, content in files.items()}


def refresh_regions(markdown: str, path: str, presented: Mapping[str, Presented]) -> str:
    """`markdown` with today's results between its markers. `path` names it in errors."""
    contents: dict[str, Text | str] = {}
    for name, each in presented.items():
        contents |= each.macros
        for field, suffix in (("", ""), (":sentences", ".sentences"), (":appendix", ".appendix")):
            if (file := each.files.get(f"{name}{suffix}.md")) is not None:
                contents[segment(name) + field] = file.partition("\n")[2].strip()
    return refreshed(markdown, path, contents)
