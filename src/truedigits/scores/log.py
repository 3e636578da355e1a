"""What was noticed while files were read, and the shards that store it with their rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from truedigits.errors import Problem
from truedigits.model.codec import from_json, to_json
from truedigits.model.findings import BuildWarning
from truedigits.scores import archive
from truedigits.scores.draft import Draft, concatenated


@dataclass(frozen=True)
class Seen:
    """One file's fields, for a message about a field that is not there."""

    file: str
    fields: tuple[str, ...]
    unused: tuple[str, ...]


@dataclass
class Log:
    """Its lists are in no order, since files may be read in any."""

    problems: list[Problem] = field(default_factory=list)
    warnings: list[BuildWarning] = field(default_factory=list)
    seen: list[Seen] = field(default_factory=list)
    summaries: list[tuple[str, str]] = field(default_factory=list)
    """The file and the name of each summary row that was left out."""
    values: list[tuple[str, str]] = field(default_factory=list)
    """Values of the fields that `where` and `exclude` test: all that they list, and a few more."""

    def first_seen(self) -> Seen:
        return min(self.seen, key=lambda seen: (seen.file, seen.fields), default=Seen("", (), ()))

    def save(self, draft: Draft, path: Path) -> None:
        header = _Header(**{name: tuple(entries) for name, entries in vars(self).items()})
        archive.write(path, to_json(header), draft.columns())


@dataclass(frozen=True)
class _Header:
    problems: tuple[Problem, ...]
    warnings: tuple[BuildWarning, ...]
    seen: tuple[Seen, ...]
    summaries: tuple[tuple[str, str], ...]
    values: tuple[tuple[str, str], ...]


def load_shards(paths: Sequence[Path]) -> tuple[Draft, Log]:
    log = Log()

    def load(path: Path) -> Draft:
        header, columns = archive.read(path)
        for name, entries in vars(from_json(_Header, header)).items():
            getattr(log, name).extend(entries)
        return Draft.of_columns(columns)

    return concatenated([load(path) for path in paths]), log
