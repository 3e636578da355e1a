"""What an audit found, checked and could not check, and all that as text or JSON."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from truedigits.audit.manuscript import SourceLine
from truedigits.audit.numbers import Number
from truedigits.errors import count

Severity = Literal["error", "warning"]
CODES = (
    "digits", "impossible-value", "average", "difference", "bold", "bold-within-noise", "p-zero",
    "inconsistent-statistics", "bare-significance", "stale-number", "unknown-number",
)  # fmt: skip
_SILENCER = re.compile(r"(?:%|<!--|#)\s*truedigits-ignore\b:?([\w ,-]*)")
_PLURALS = {
    "claim of significance": "claims of significance",
    "number typed by hand": "numbers typed by hand",
}


class Trim(NamedTuple):
    """A number, and the fewer digits that `--fix` puts in its place."""

    number: Number
    digits: str
    assumption: str | None
    """What would have to be stated first."""


@dataclass(frozen=True)
class AuditFinding:
    code: str
    severity: Severity
    place: SourceLine
    message: str
    """What is wrong, with the arithmetic that shows it."""
    remedy: str
    trim: Trim | None = None
    cause: str | None = None
    """Findings of one code and cause in one table are reported once."""
    likewise: list[AuditFinding] = field(default_factory=list)


class AuditNote(NamedTuple):
    """Something that was assumed, or could not be checked."""

    file: str
    line: int
    message: str


@dataclass
class AuditReport:
    ignored: tuple[str, ...] = ()
    findings: list[AuditFinding] = field(default_factory=list)
    checked: Counter[str] = field(default_factory=Counter)
    """By the singular noun of what was checked."""
    numbers: set[Number] = field(default_factory=set)
    """Those that some check could have faulted."""
    unchecked: list[AuditNote] = field(default_factory=list)
    skipped_tables: list[AuditNote] = field(default_factory=list)
    """Those in which no number could be checked, by the start of their captions."""
    assumptions: list[AuditNote] = field(default_factory=list)
    silenced: int = 0
    table: SourceLine | None = None
    """The start of the table that is being checked."""
    _first: dict[tuple[SourceLine, str, str], AuditFinding] = field(default_factory=dict)

    def add(self, finding: AuditFinding) -> None:
        places = [finding.place, *filter(None, [self.table])]
        if finding.code in self.ignored or any(_is_silenced(p, finding.code) for p in places):
            self.silenced += 1
            return
        first = finding
        if finding.cause:
            scope = self.table or finding.place
            first = self._first.setdefault((scope, finding.code, finding.cause), finding)
        (self.findings if first is finding else first.likewise).append(finding)

    def unfolded(self) -> list[AuditFinding]:
        return [each for finding in self.findings for each in (finding, *finding.likewise)]

    def note_checked(self, noun: str, *numbers: Number) -> None:
        self.checked[noun] += len(numbers)
        self.numbers.update(numbers)

    def has_checked(self, number: Number) -> bool:
        return number in self.numbers

    def skip(self, place: SourceLine, why: str) -> None:
        _add_once(self.unchecked, place, why)

    def skip_table(self, place: SourceLine, name: str) -> None:
        _add_once(self.skipped_tables, place, name)

    def assume(self, place: SourceLine, what: str) -> None:
        if all(note.message != what for note in self.assumptions):
            _add_once(self.assumptions, place, what)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self.findings)


def _add_once(notes: list[AuditNote], place: SourceLine, message: str) -> None:
    if (note := AuditNote(str(place.source.path), place.line, message)) not in notes:
        notes.append(note)


def _is_silenced(place: SourceLine, code: str) -> bool:
    """Whether a comment on this line, or by itself on the line above, turns `code` off."""
    comments = [_SILENCER.search(place.source.line(place.line))]
    if place.line > 1:
        comments.append(_SILENCER.match(place.source.line(place.line - 1).lstrip("\ufeff \t")))
    for comment in filter(None, comments):
        words = re.findall(r"[a-z][\w-]*\w", comment[1])
        if not words or code in words:
            return True
    return False


def as_json(report: AuditReport) -> dict[str, Any]:
    def entry(finding: AuditFinding) -> dict[str, Any]:
        return {
            "code": finding.code,
            "severity": finding.severity,
            "file": str(finding.place.source.path),
            "line": finding.place.line,
            "message": finding.message,
            "remedy": finding.remedy,
        }

    checked = {name.replace(" ", "_"): n for name, n in report.checked.items() if n}
    return {
        "findings": [
            entry(finding) | {"likewise": [entry(each) for each in finding.likewise]}
            for finding in report.findings
        ],
        "checked": checked | {"number": len(report.numbers)},
        "assumed": [note._asdict() for note in report.assumptions],
        "unchecked": [note._asdict() for note in report.unchecked],
        "skipped_tables": [note._asdict() for note in report.skipped_tables],
        "silenced": report.silenced,
    }


def as_lines(report: AuditReport) -> Iterator[str]:
    remedies = set()
    for finding in report.findings:
        where = f"{finding.place.source.path}:{finding.place.line}"
        yield f"{where}: {finding.severity} [{finding.code}]: {finding.message}{_more(finding)}"
        if finding.remedy not in remedies:
            remedies.add(finding.remedy)
            yield f"  {finding.remedy}"
    if report.findings:
        yield ""
    yield _summary(report)
    yield from _note_lines("Assumed", report.assumptions)
    yield from _note_lines("Not checked", report.unchecked)
    yield from _note_lines("Tables in which no number could be checked", report.skipped_tables)
    totals = [count(report.count("error"), "error"), count(report.count("warning"), "warning")]
    yield ", ".join(totals + [f"{report.silenced} silenced"] * bool(report.silenced)) + "."


def _more(finding: AuditFinding) -> str:
    if not finding.likewise:
        return ""
    lines = sorted({each.place.line for each in finding.likewise})
    some = ", ".join(map(str, lines[:6])) + ", ..." * (len(lines) > 6)
    return f" Likewise {len(finding.likewise)} more ({'lines' if lines[1:] else 'line'} {some})."


def _summary(report: AuditReport) -> str:
    tables = report.checked["table"]
    kinds = ", ".join(
        count(n, name, _PLURALS.get(name))
        for name, n in report.checked.items()
        if n and name not in ("file", "table", "sentence")
    )
    every = count(tables + len(report.skipped_tables), "table")
    return (
        f"Checked {count(len(report.numbers), 'number')}{f' ({kinds})' * bool(kinds)} in "
        f"{tables} of {every} and the text of {count(report.checked['file'], 'file')}."
    )


def _note_lines(heading: str, notes: list[AuditNote]) -> Iterator[str]:
    """One line for each message, with all its places."""
    lines: dict[str, dict[str, list[str]]] = {}
    for note in notes:
        lines.setdefault(note.message, {}).setdefault(note.file, []).append(str(note.line))
    if notes:
        yield f"{heading}:"
    for message, files in lines.items():
        places = ", ".join(f"{file}:{','.join(numbers)}" for file, numbers in files.items())
        yield f"  {places}: {message}."
