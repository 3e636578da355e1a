"""What the config adds to any kind's table: caption, notes, footnotes and shading."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from string import ascii_lowercase

from truedigits.config.study import Study
from truedigits.config.table import TableSpec
from truedigits.formats.numbers import marks_text
from truedigits.layout import labels
from truedigits.layout.marks import UNTESTED
from truedigits.layout.view import View
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import SYSTEM, TASK
from truedigits.model.likeness import grouped
from truedigits.model.table import Cell, Row, Table
from truedigits.model.text import Text
from truedigits.precision.findings import RELATIVE

_MOST_ALIKE = 2
_NONE_WORSE = "no system is shown to be worse than another"


def with_presentation(table: Table, view: View[TableSpec]) -> Table:
    """A kind's table as it is printed, with the warnings' notes and every method behind it."""
    spec, results = view.spec, view.results
    _require_columns(view)
    caption = table.caption if spec.caption is None else Text.of(spec.caption.strip())
    if spec.raw_caption:
        caption = Text.with_raw(caption.plain, spec.raw_caption)
    estimates = results.all_estimates
    methods = [each.method for each in estimates if each.ci or each.p is not None]
    methods += (name for each in estimates for name in each.assumes if name in view.methods)
    if any(each.n_labels for each in estimates) and not {"ppi", "ppi-two-term"} & {*methods}:
        methods.append("ppi-scores")
    own = [Text.of(spec.note.strip())] if spec.note else []
    generated = [*table.notes, *_warning_notes(view, table)]
    notes = (*(() if view.study.rules.notes == "none" else generated), *own)
    table = replace(table, caption=caption, notes=notes)
    table = _with_footnotes(_shaded(table, view), view)
    return replace(
        table,
        notes=tuple(dict.fromkeys(filter(None, table.notes))),
        methods=tuple(dict.fromkeys((*table.methods, *methods))),
    )


def page_warnings(view: View[TableSpec], table: Table, assumed: Text) -> Iterator[BuildWarning]:
    """What the author would not learn from the table itself."""
    rules = view.study.rules
    if rules.notes == "none" and (
        hidden := [*filter(None, [assumed]), *_warning_notes(view, table)]
    ):
        said = Text.join(" ", dict.fromkeys(hidden)).plain
        message = f"`notes: none` keeps this from the reader, so say it in your caption: {said}"
        yield BuildWarning("hidden-note", message)
    asks_for_bold = view.spec.kind in ("leaderboard", "arena") and rules.bold != "none"
    if asks_for_bold and not any(cell.face for cell in table.cells) and _has_ranked(view, table):
        withheld = any("withheld" in each.assumes for each in view.results.all_estimates)
        why = "a score that was selected on itself is not tested" if withheld else _NONE_WORSE
        yield BuildWarning(
            "nothing-bold",
            f"Nothing is bold, because {why}. `bold: highest` marks the best value all the same.",
        )


def _has_ranked(view: View[TableSpec], table: Table) -> bool:
    ranked = {each.entry.key for each in view.results.estimates if each.entry.rank}
    return any(cell.key in ranked for cell in table.cells)


def _warning_notes(view: View[TableSpec], table: Table) -> Iterator[Text]:
    is_full, results = view.study.rules.notes == "full", view.results
    # Where nothing has an interval, the note on bold already says that nothing was tested.
    some_tested = any(c.bold for c in table.cells) and any(e.ci for e in results.all_estimates)
    has_sign = any(UNTESTED in cell.marks for cell in table.cells)
    noted = (
        each
        for each in results.warnings
        if each.note and (each.code != "bold-untested" or (some_tested and not has_sign))
    )
    for together, alike in grouped(noted, lambda each: each.together or each).items():
        notes = dict.fromkeys(_in_labels(each, view.study) for each in alike)
        if isinstance(together, str) and len(notes) > _MOST_ALIKE and not is_full:
            yield Text.of(together.format(n=len(notes), total=sum(each.amount for each in alike)))
        else:
            yield from notes


def _in_labels(warning: BuildWarning, study: Study) -> Text:
    names = {
        f"`{level}`": study.label(factor, level)
        if factor in (SYSTEM, TASK)
        else labels.level_phrase(study, factor, level)
        for factor, level in warning.levels.items()
    }
    if warning.metric:
        names[f"`{warning.metric}`"] = labels.metric_label(study, warning.metric)
    note = (warning.note or "").strip()
    pieces = re.split(f"({'|'.join(map(re.escape, names))})", note) if names else [note]
    return Text.of(*(names.get(piece, piece) for piece in pieces))


def _require_columns(view: View[TableSpec]) -> None:
    if not (view.spec.column_styles or isinstance(view.spec.decimals, dict)):
        return
    spec, levels = view.spec, (level for key in view.keys for level in key.levels.values())
    known = [*dict.fromkeys((*view.metrics, *levels))]
    view.require("styles", spec.column_styles, known)
    if isinstance(spec.decimals, dict):
        view.require("decimals", spec.decimals, [*known, *RELATIVE])


def _systems(cells: Iterable[Cell]) -> set[str | None]:
    """Whose results these are. A comparison belongs to its system, and not to its baseline."""
    keys = [cell.key for cell in cells if cell.key and cell.key.system]
    return {key.system for key in [k for k in keys if k.baseline] or keys}


def _shaded(table: Table, view: View[TableSpec]) -> Table:
    """Shade the rows of the highlighted systems or, where those are columns, the columns."""
    if not view.spec.highlight:
        return table
    known = _systems(c for row in table.rows for c in row.cells if c.key and not c.key.baseline)
    view.require("highlight", view.spec.highlight, sorted(filter(None, known | set(view.systems))))

    def chosen(cells: Iterable[Cell]) -> bool:
        systems = _systems(cells)
        return len(systems) == 1 and systems <= set(view.spec.highlight)

    if any(chosen(row.cells) for row in table.rows):
        groups = (
            replace(
                group, rows=tuple(replace(row, highlight=chosen(row.cells)) for row in group.rows)
            )
            for group in table.groups
        )
        return replace(table, groups=tuple(groups))
    columns = (
        replace(column, highlight=chosen(row.cells[i] for row in table.rows))
        for i, column in enumerate(table.columns)
    )
    return replace(table, columns=tuple(columns))


def _footnotes(table: Table, view: View[TableSpec]) -> Iterator[tuple[Text, str]]:
    """The label and the note of each level and each metric in the table that has a note."""
    study = view.study
    keys = [*view.keys, *(cell.key for cell in table.cells if cell.key)]
    every = dict.fromkeys([*(key.compared for key in keys), *(key.setting for key in keys)])
    for factor, level in dict.fromkeys(pair for levels in every for pair in levels.items()):
        if (named := study.named(factor, level)) and named.note:
            yield study.label(factor, level), named.note.strip()
    for factor in dict.fromkeys(factor for levels in every for factor in levels):
        if note := study.factor(factor).note:
            yield labels.factor_heading(study, factor), note.strip()
    for name in dict.fromkeys(key.metric for key in keys):
        if name is not None and (note := study.metric(name).note):
            yield labels.metric_label(study, name), note.strip()


def _with_footnotes(table: Table, view: View[TableSpec]) -> Table:
    """A letter follows each name that has a note. A name that is not in sight is spelled out."""
    letters: dict[str, str] = {}
    notes = []
    for label, note in list(_footnotes(table, view)):
        letter = letters.get(note) or ascii_lowercase[len(letters) % 26] * (len(letters) // 26 + 1)
        marked = _marked(table, label, letter)
        if marked == table:
            notes.append(Text.of(label, ": ", note))
        else:
            table, letters[note] = marked, letter
            notes.append(Text.of(marks_text((letter,)), note))
    return replace(table, notes=(*table.notes, *notes))


def _marked(table: Table, label: Text, letter: str) -> Table:
    def mark(text: Text) -> Text:
        if not label or text.spans[: len(label.spans)] != label.spans:
            return text
        comma = Text.of(",").styled("superscript") if text.spans[-1].face == "superscript" else ""
        return Text.of(text, comma, marks_text((letter,)))

    def row_marked(row: Row) -> Row:
        cells = (c if c.number or c.key else replace(c, text=mark(c.text)) for c in row.cells)
        return replace(row, cells=tuple(cells))

    return replace(
        table,
        columns=tuple(replace(c, header=tuple(map(mark, c.header))) for c in table.columns),
        groups=tuple(
            replace(group, label=mark(group.label), rows=tuple(map(row_marked, group.rows)))
            for group in table.groups
        ),
    )
