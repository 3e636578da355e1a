"""Audit files: read each one, and put every table and sentence through the checks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from textwrap import shorten

from truedigits.audit import sentences
from truedigits.audit.checks.averages import check_averages
from truedigits.audit.checks.bold import check_bold
from truedigits.audit.checks.differences import check_differences, check_gain
from truedigits.audit.checks.shares import check_prose_shares, check_shares
from truedigits.audit.checks.statistics import (
    check_row_statistics,
    check_sentence,
    check_significance,
)
from truedigits.audit.checks.typed_numbers import (
    ProjectCache,
    PublishedResults,
    check_typed_cells,
    check_typed_numbers,
)
from truedigits.audit.manuscript import (
    LocatedText,
    Manuscript,
    SourceFile,
    SourceLine,
    TypedGrid,
    read_source,
)
from truedigits.audit.readers.delimited import read_delimited
from truedigits.audit.readers.latex import read_latex
from truedigits.audit.readers.markdown import read_markdown
from truedigits.audit.report import AuditReport
from truedigits.audit.sizes import GivenSizes, TableSizes
from truedigits.audit.table import tables_of, unread_cells
from truedigits.audit.words import mentions
from truedigits.errors import count, listing, refusal

READERS: dict[str, Callable[[SourceFile], Manuscript]] = {
    **dict.fromkeys((".tex", ".ltx"), read_latex),
    **dict.fromkeys((".md", ".markdown", ".qmd", ".rmd"), read_markdown),
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
}


def audit(
    paths: Iterable[Path], given: GivenSizes | None = None, ignored: Iterable[str] = ()
) -> AuditReport:
    run = _Auditor(given or GivenSizes(), AuditReport(tuple(ignored)))
    manuscripts = [
        (source, READERS[source.path.suffix.lower()](source)) for source in map(_read, paths)
    ]
    # A file that another one includes is best read there, under that file's macros and caption.
    included = {path for _, manuscript in manuscripts for path in manuscript.included}
    for source, manuscript in manuscripts:
        if (path := source.path.resolve()) not in included:
            included.add(path)
            run.check(source, manuscript)
    for name in run.unused_names if manuscripts else ():
        first_line = SourceLine(manuscripts[0][0], 1)
        run.report.skip(first_line, f"--n {name}: no row or column has that name")
    run.report.findings.sort(key=lambda finding: finding.severity)
    return run.report


def _read(path: Path) -> SourceFile:
    if path.suffix.lower() not in READERS and path.is_file():
        remedy = f"Give the paper's source: {listing(READERS)}."
        raise refusal("the audit cannot read this kind of file.", remedy, file=str(path))
    return read_source(path)


class _Auditor:
    def __init__(self, given: GivenSizes, report: AuditReport) -> None:
        self.given, self.report = given, report
        self.unused_names = list(given.n_by_name)
        self._projects = ProjectCache()

    def check(self, source: SourceFile, manuscript: Manuscript) -> None:
        first = len(self.report.findings)
        self.report.checked["file"] += 1 + len(manuscript.included)
        for place, why in manuscript.unread:
            self.report.skip(place, why)
        published = self._projects.around(source, self.report)
        for grid in manuscript.grids:
            self.report.table = grid.place
            self._check_grid(grid, published)
        self.report.table = None
        for paragraph in manuscript.paragraphs:
            for sentence in sentences.of_paragraph(paragraph):
                self._check_sentence(sentence, published)
        found = self.report.findings[first:]
        found.sort(key=lambda finding: (finding.place.source.path, finding.place.line))
        self.report.findings[first:] = found

    def _check_grid(self, grid: TypedGrid, published: PublishedResults | None) -> None:
        report, tables = self.report, tables_of(grid)
        if unread := unread_cells(grid):
            what = (
                f"{count(len(unread), 'cell')} in an unknown form, such as `{unread[0].plain[:40]}`"
            )
            report.skip(unread[0].place(), what)
        checked_before = report.checked.total()
        for table in tables:
            if not any(column.name for column in table.columns):
                report.skip(table.place, "most of this table: its columns have no headings")
            names = [lane.name for lane in table.lanes]
            self.unused_names = [
                given for given in self.unused_names if not any(mentions(n, given) for n in names)
            ]
            sizes = TableSizes(table, self.given)
            check_shares(table, sizes, report)
            check_row_statistics(table, sizes, report)
            for values in (table, *table.after_slashes()):
                check_differences(values, report)
                check_averages(values, sizes, report)
                check_bold(values, self.given, report)
            if published:
                check_typed_cells(table, published, report)
        if report.checked.total() > checked_before:
            report.checked["table"] += 1
        elif tables or grid.caption:
            report.skip_table(grid.place, _name_of(grid))

    def _check_sentence(self, sentence: LocatedText, published: PublishedResults | None) -> None:
        if len(sentence.plain) > sentences.MAX_SENTENCE:
            self.report.skip(sentence.place(), "a sentence that is too long to follow")
            return
        self.report.checked["sentence"] += 1
        check_sentence(sentence, self.report)
        check_significance(sentence, self.report)
        check_gain(sentence, self.report)
        check_prose_shares(sentence, self.given, self.report)
        if published:
            check_typed_numbers(sentence, published, self.report)


def _name_of(grid: TypedGrid) -> str:
    headings = (cell.text.plain for row in grid.rows[:1] for cell in row.cells if cell.text)
    return f"`{shorten(grid.caption or ', '.join(headings), 60, placeholder=' ...')}`"
