"""What to say of the builds of one run of Snakemake, which may load our module several times."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import Any

from truedigits.codec import from_json, load, to_json
from truedigits.pipeline.job import BUILD, Job
from truedigits.pipeline.publishing import Receipt

LISTENER = "TRUEDIGITS_ANNOUNCE"
"""`truedigits build` sets this variable, to learn where Snakemake's flags and Snakefile lead."""
_ANNOUNCEMENT = "truedigits plans: "


@dataclass(frozen=True)
class Planned:
    root: str
    folder: str = BUILD
    output: str | None = None

    def summary(self, *, touched: bool = False) -> str:
        """Planning removes the receipt of tables that are out of date."""
        receipt = Path(self.root, Job("publish", "paper", self.folder).output)
        if not receipt.is_file():
            cause = "`--touch` builds nothing" if touched else "This run built no tables"
            late = f"warning: {cause}, and {self.output}/ is not up to date. Run a whole build."
            return late if self.output else ""
        if touched:
            return f"Nothing was built. {self.output}/ is up to date."
        home = Path(self.root).resolve()
        shown = home.relative_to(Path.cwd()) if home.is_relative_to(Path.cwd()) else home
        return f"In {shown.as_posix()}:\n" * (shown != Path()) + load(Receipt, receipt).summary()

    def errors(self) -> Iterator[str]:
        for log in sorted(Path(self.root, self.folder).glob("logs/*/*.log")):
            yield from filter(None, re.split("(?m)^(?=error: )", log.read_text(encoding="utf-8")))


_workflows: dict[Planned, Any] = {}


def announce(planned: Planned, workflow: Any) -> None:
    _workflows[planned] = workflow
    if LISTENER in environ:
        print(_ANNOUNCEMENT + to_json(planned), file=sys.stderr)


def announced(line: str) -> Planned | None:
    is_one = line.startswith(_ANNOUNCEMENT)
    return from_json(Planned, line.removeprefix(_ANNOUNCEMENT)) if is_one else None


def planned_here() -> list[Planned]:
    return [*_workflows] or [Planned(".")]


def was_touched() -> bool:
    return any(workflow.touch for workflow in _workflows.values())
