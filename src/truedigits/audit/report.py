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


@dataclass(frozen=True)
class AuditFinding:
    code: str
    severity: Severity
    place: SourceLine
    message: str
    """With the arithmetic."""
    remedy: str
    trims: tuple[Trim, ...] = ()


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
    unchecked: list[AuditNote] = field(default_factory=list)
    assumptions: list[AuditNote] = field(default_factory=list)
    silenced: int = 0
    table: SourceLine | None = None
    """The start of the table that is being checked."""

    def add(self, finding: AuditFinding) -> None:
        places = [finding.place, *filter(None, [self.table])]
        if finding.code in self.ignored or any(_is_silenced(p, finding.code) for p in places):
            self.silenced += 1
        else:
            self.findings.append(finding)

    def skip(self, place: SourceLine, why: str) -> None:
        _add_once(self.unchecked, place, why)

    def assume(self, place: SourceLine, what: str) -> None:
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
    return {
        "findings": [
            {
                "code": finding.code,
                "severity": finding.severity,
                "file": str(finding.place.source.path),
                "line": finding.place.line,
                "message": finding.message,
                "remedy": finding.remedy,
            }
            for finding in report.findings
        ],
        "checked": {name.replace(" ", "_"): n for name, n in report.checked.items() if n},
        "assumed": [note._asdict() for note in report.assumptions],
        "unchecked": [note._asdict() for note in report.unchecked],
        "silenced": report.silenced,
    }


def as_lines(report: AuditReport) -> Iterator[str]:
    for finding in report.findings:
        where = f"{finding.place.source.path}:{finding.place.line}"
        yield f"{where}: {finding.severity} [{finding.code}]: {finding.message}"
        yield f"  {finding.remedy}"
    if report.findings:
        yield ""
    checked = [count(n, name, _PLURALS.get(name)) for name, n in report.checked.items() if n]
    yield f"Checked {', '.join(checked)}."
    yield from _note_lines("Assumed", report.assumptions)
    yield from _note_lines("Not checked", report.unchecked)
    totals = [count(report.count("error"), "error"), count(report.count("warning"), "warning")]
    yield ", ".join(totals + [f"{report.silenced} silenced"] * bool(report.silenced)) + "."


def _note_lines(heading: str, notes: list[AuditNote]) -> Iterator[str]:
    if notes:
        yield f"{heading}:"
    yield from (f"  {note.file}:{note.line}: {note.message}." for note in notes)
