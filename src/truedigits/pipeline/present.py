"""Rounded results as all that a paper takes from them: files, macros and the methods text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

from truedigits import formats, kinds
from truedigits.config.presentation import TablePresentation
from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec, TableSpec
from truedigits.formats.regions import refreshed
from truedigits.formats.templates import Templates
from truedigits.formats.typography import in_one_line
from truedigits.formats.venues import page_of
from truedigits.layout.marks import marked
from truedigits.layout.presentation import page_warnings, with_presentation
from truedigits.layout.tunings import tuning_table
from truedigits.layout.view import View
from truedigits.model.findings import BuildWarning
from truedigits.model.table import Table
from truedigits.model.text import Method, Sentence, Text
from truedigits.prose.assumptions import assumption_note, with_failures_named
from truedigits.prose.effects import with_agreeing_effects
from truedigits.prose.macros import macros, result_key, segment
from truedigits.prose.methods import METHODS
from truedigits.prose.methods_text import (
    TableMethods,
    methods_paragraph,
    short_methods,
    table_methods,
)
from truedigits.prose.notes import design_notes, tuning_note
from truedigits.prose.summaries import summary_sentences


@dataclass(frozen=True, kw_only=True)
class Presented:
    """All that is made of one table."""

    files: dict[str, str]
    """Each output file's content, by its name."""
    unpublished: dict[str, str]
    """The Markdown, which regions and commands show even where `formats` leaves it out."""
    table: Table
    sentences: tuple[Sentence, ...]
    macros: dict[str, Text]
    """Whatever a paper can cite, by its key."""
    methods: TableMethods
    """What the methods paragraph says of this table."""
    warnings: tuple[BuildWarning, ...]
    """Those about the page, beyond the results' own."""

    def markdown(self, stem: str) -> str:
        """Without its first line. Empty where there is no such file."""
        name = formats.file_name(stem, "markdown")
        return (self.files | self.unpublished).get(name, "").partition("\n")[2]


def present(view: View[TableSpec], root: Path) -> Presented:
    """Lay a table out, and write it and its sentences in every format."""
    spec = view.spec.with_baseline_among(s for k in view.keys for s in (k.compared, k.against))
    study = spec.under(view.study)
    view = replace(view, spec=spec, study=study, root=root, methods=methods_of(spec.kind))
    view = with_printed_effects(view)
    table = _laid_out(view)
    sentences = tuple(kinds.part(view.spec.kind, "layout").sentences(view))
    if isinstance(spec, ScoresSpec):
        sentences = (*summary_sentences(cast("View[ScoresSpec]", view)), *sentences)
    sentences = tuple(with_failures_named(sentences, view))
    tables = [_table_file(view.name, table, view)]
    if view.spec.appendix:
        tables.append(_appendix(view))
    if view.results.tunings:
        tables.append(_tuned(view))
    by_key = {f"{result_key(view.name, each.key)}:sentence": each.text for each in sentences}
    origin = f"tables.{segment(view.name)}"
    write = partial(
        formats.table_files, tables, view.name, _legible(by_key, study), origin, view.templates
    )
    files, warnings = write(study.formats)
    return Presented(
        files=files,
        unpublished={} if "markdown" in study.formats else write(["markdown"])[0],
        table=table,
        sentences=sentences,
        macros=_legible(macros(view, table, sentences), study),
        methods=table_methods(view, table),
        warnings=(*warnings, *page_warnings(view, table, assumption_note(view, table))),
    )


def with_printed_effects(view: View[TableSpec]) -> View[TableSpec]:
    """A short sentence names only an effect size that agrees with its difference."""
    is_short = view.spec.under(view.study).rules.sentences == "short"
    return replace(view, results=with_agreeing_effects(view.results)) if is_short else view


def methods_of(kind: str) -> dict[str, Method]:
    """The shared methods and the kind's own, by their id."""
    return METHODS | getattr(kinds.part(kind, "layout"), "METHODS", {})


def paper_files(presented: Mapping[str, Presented], study: Study, root: Path) -> dict[str, str]:
    """The files that all tables share, by their names."""
    templates = Templates(study.templates, root)
    described = [each.methods for each in presented.values()]
    paragraph, references = methods_paragraph(described, study.rules, templates)
    by_table = {name: each.macros for name, each in presented.items()}
    texts = {"methods": paragraph}
    if study.rules.methods == "short":
        short = short_methods(described, study.rules, templates)
        texts = {"methods": short, "methods.appendix": paragraph}
    return formats.shared_files(by_table, texts, references, templates, study.formats)


def refresh_regions(markdown: str, path: str, presented: Mapping[str, Presented]) -> str:
    """`markdown` with today's results between its markers. `path` names it in errors."""
    contents: dict[str, Text | str] = {}
    for name, each in presented.items():
        contents |= each.macros
        for part in ("", ".sentences", ".appendix", ".tuned"):
            if file := each.markdown(name + part).strip():
                contents[segment(name) + part.replace(".", ":")] = file
    return refreshed(markdown, path, contents)


def _legible(texts: dict[str, Text], study: Study) -> dict[str, Text]:
    if page_of(study.venue).small_print:
        return texts
    return {key: in_one_line(text) for key, text in texts.items()}


def _laid_out(view: View[TableSpec]) -> Table:
    view = replace(view, results=marked(view.results, view.spec, view.study))
    table = kinds.part(view.spec.kind, "layout").layout(view)
    notes = (*table.notes, *design_notes(view), assumption_note(view, table))
    return with_presentation(replace(table, notes=notes), view)


def _tuned(view: View[TableSpec]) -> formats.TableFile:
    """The chosen hyperparameters, for an appendix."""
    table = tuning_table(view, tuning_note(view, most_levels=20))
    presentation = TablePresentation(caption_position=view.spec.caption_position)
    file = _table_file(f"{view.name}.tuned", table, view)
    return replace(file, label=f"{view.label}-tuned", presentation=presentation)


def _table_file(stem: str, table: Table, view: View[TableSpec]) -> formats.TableFile:
    is_short = view.study.rules.notes == "short"
    return formats.TableFile(stem, table, view.label, view.spec, view.study.venue, is_short)


def _appendix(view: View[TableSpec]) -> formats.TableFile:
    """The same results with their full intervals, free to take whatever room they need."""
    results = replace(
        view.results,
        style="interval",
        estimates=tuple(
            replace(each, number=each.detailed, style="interval") for each in view.results.estimates
        ),
        # That warning is about digits that stand alone.
        warnings=tuple(warning for warning in view.results.warnings if warning.code != "digits"),
    )
    environment = view.spec.environment if view.spec.environment != "table" else None
    changes = {"label": f"{view.label}-appendix", "uncertainty": None, "environment": environment}
    if getattr(view.spec, "delta", None) == "inline":
        changes["delta"] = "row"
    view = replace(view, results=results, spec=view.spec.model_copy(update=changes))
    table = _laid_out(view)
    table = replace(table, caption=view.say("caption-appendix", caption=table.caption))
    return _table_file(f"{view.name}.appendix", table, view)
