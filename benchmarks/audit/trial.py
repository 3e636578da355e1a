"""One table through the audit, clean and then with its error."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.audit.printing import Sheet, Typed, typed
from benchmarks.audit.tables import FAMILIES
from truedigits.audit.report import AuditFinding
from truedigits.audit.run import audit


@dataclass(frozen=True)
class Trial:
    seed: int
    code: str
    false_errors: list[str]
    false_warnings: int
    """Those of the planted kind, on the clean table."""
    outcome: str | None
    """`error`, `warning` or `missed`. None if nothing was planted."""


def trial(seed: int, folder: Path) -> Trial:
    """The files stay in `folder`, named by their seed."""
    case = FAMILIES[seed % len(FAMILIES)](Random(seed))
    _, clean = _audited(case.sheet, seed, folder / f"{seed}-clean")
    errors = [finding.message for finding in clean if finding.severity == "error"]
    warnings = sum(f.severity == "warning" and f.code == case.code for f in clean)
    if case.plant is None:
        return Trial(seed, case.code, errors, warnings, None)
    case.plant()
    file, findings = _audited(case.sheet, seed, folder / f"{seed}-planted")
    hits = [
        f.severity for f in findings if f.code == case.code and f.place.line in file.planted_lines
    ]
    return Trial(seed, case.code, errors, warnings, min(hits, default="missed"))


def _audited(sheet: Sheet, seed: int, stem: Path) -> tuple[Typed, list[AuditFinding]]:
    file = typed(sheet, Random(f"style {seed}"))
    path = stem.with_suffix(file.suffix)
    path.write_text("\n".join(file.lines) + "\n", encoding="utf-8")
    return file, audit([path]).findings
