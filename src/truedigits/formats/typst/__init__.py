"""Typst: tables in the look of booktabs, and a function that gives every result by its key."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from truedigits.formats import PaperFormat, TableFile
from truedigits.formats.latex.tabular import fit
from truedigits.formats.misfits import too_small, too_wide
from truedigits.formats.templates import Templates
from truedigits.formats.typst.cells import TableLines
from truedigits.formats.typst.markup import label, string, typst
from truedigits.model.findings import BuildWarning
from truedigits.model.text import Text, Words


class Typst(PaperFormat):
    suffix = ".typ"
    comment = "// {}"
    # `{#` is common in Typst.
    delimiters = ("<%", "%>", "<<", ">>", "<#", "#>")
    filters = MappingProxyType({"typst_string": string})

    def markup(self, words: Words) -> str:
        return typst(words)

    def table(self, file: TableFile, templates: Templates) -> tuple[str, list[BuildWarning]]:
        """A venue's page is the same in Typst, so the table gives way as it does in LaTeX."""
        table, page = file.table, file.page
        fitted = fit(table, file.presentation.model_copy(update={"siunitx": False}), page)
        # What does not fit on a page would run off its foot.
        is_long = fitted.environment.startswith("table") and fitted.n_lines > page.lines
        environment = "longtable" if is_long else fitted.environment
        caption, note = file.caption_and_note(environment)
        lines, own_label = TableLines(table, fitted, page), label(file.label)
        content = templates.render(
            "typst/table.typ.j2",
            table=table,
            environment=environment,
            placement=_placement(file.presentation.placement, environment),
            caption=caption,
            caption_position=file.caption_position,
            label=own_label if own_label.startswith("<") else f"#{own_label}",
            note=note,
            note_size=f"{getattr(page, page.note_size):g}pt",
            font_size=f"{getattr(page, fitted.font_size):g}pt",
            column_sep=fitted.column_sep,
            flush=fitted.tabular.flush,
            tall_rows=fitted.tall_rows,
            aligns=["left" if column.align == "left" else "center" for column in table.columns],
            head=lines.head,
            groups=lines.groups,
        )
        return content, [*too_wide(file, self.suffix, fitted), *too_small(file)]

    def macros(
        self, tables: Mapping[str, Mapping[str, Text]], templates: Templates
    ) -> dict[str, str]:
        return {"truedigits.macros.typ": templates.render("typst/macros.typ.j2", tables=tables)}


FORMAT = Typst()


def _placement(letters: str, environment: str) -> str:
    """Typst has one place for a float, so the first of LaTeX's decides."""
    first = letters.replace("!", "")[:1]
    if environment == "longtable" or (first in ("h", "H") and environment != "table*"):
        return "none"
    return {"t": "top", "b": "bottom"}.get(first, "auto")
