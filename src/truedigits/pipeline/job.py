"""One stage's work on one source or table, and where its files are."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

BUILD = "results/.build"

Stage = Literal["read", "validate", "analyze", "round", "render", "draw", "render_paper", "publish"]

_USAGE = ".usage.json"
_SUFFIXES: dict[Stage, tuple[str, ...]] = {
    "read": (".rows", _USAGE),
    "validate": (".scores", ".digests.json", _USAGE),
    "analyze": (".json", _USAGE),
    "round": (".json",),
    "render": (".json",),
    "draw": (".zip",),
    "render_paper": (".zip",),
    "publish": (".json",),
}


@dataclass(frozen=True)
class Job:
    """Written out as JSON, this is the job's spec: all that its outputs depend on."""

    stage: Stage
    name: str
    folder: str = BUILD
    inputs: tuple[str, ...] = ()
    """Files that other jobs make."""
    settings: dict[str, Any] = field(default_factory=dict)
    """This stage's slice of the config."""
    digests: dict[str, str | None] = field(default_factory=dict)
    """Of the files that it reads outside the build folder."""
    lineage: str = ""
    """A digest of our code, and of the specs of the jobs before it."""
    megabytes: int = 1000
    runs_alone: bool = False
    """It may take long, or it runs the user's code, so it shares its process with no other."""

    @property
    def spec(self) -> str:
        return f"{self.folder}/specs/{self.stage}/{self.name}.json"

    @property
    def outputs(self) -> tuple[str, ...]:
        stem = f"{self.folder}/{self.stage}/{self.name}"
        return tuple(stem + suffix for suffix in _SUFFIXES[self.stage])

    @property
    def output(self) -> str:
        return self.outputs[0]

    @property
    def usage(self) -> str | None:
        """The last output of a stage that may run the user's code: the files which that used."""
        return self.outputs[-1] if _USAGE in _SUFFIXES[self.stage] else None

    @property
    def compiled_templates(self) -> str:
        """The folder that all jobs which render share, until a template or our code changes."""
        return f"{self.folder}/templates/{self.settings['templates'][:16]}"

    def is_done(self, root: Path) -> bool:
        return all((root / name).exists() for name in self.outputs)
