"""What makes a harness's runs of one task less comparable than they look."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from truedigits.config.source import Request
from truedigits.errors import count
from truedigits.model.findings import BuildWarning
from truedigits.model.keys import Levels
from truedigits.model.likeness import grouped
from truedigits.readers.sheet import ReaderOutput, RunSetup

VERSION = "task version"


@dataclass
class RunDifferences:
    """Collects them over a source's files."""

    noun: str
    """The harness's word for an item."""
    _setups: dict[tuple[str | None, ...], RunSetup] = field(default_factory=dict)
    _changed: dict[str | None, tuple[set[str], str, str]] = field(default_factory=dict)
    _limited: dict[str | None, tuple[int | None, int | None]] = field(default_factory=dict)

    def add_settings(
        self, task: str | None, path: str, settings: Mapping[str, object], subtask: str = ""
    ) -> None:
        for setting, value in settings.items():
            if value not in (None, "N/A"):
                own = task, subtask, setting, str(value).removesuffix(".0")
                self._setups.setdefault(own, RunSetup(*own, path))

    def add_limit(self, task: str | None, size: int | None, available: int | None) -> None:
        """The items that were run, and those of the whole task, as far as the file says."""
        if size is None or available is None or size < available:
            self._limited[task] = size, available

    def add_changed(self, task: str | None, items: Iterable[str], one: str, other: str) -> None:
        """These ids stand for other content in two files."""
        for item in items:
            self._changed.setdefault(task, (set(), one, other))[0].add(item)

    def output(self, request: Request) -> Iterator[ReaderOutput]:
        """The warnings, and the setups if there are other sources to hold them against."""
        yield from setup_warnings(self._setups.values())
        yield from self._setups.values() if has_other_sources(request) else ()
        for task, (items, one, other) in self._changed.items():
            some = count(len(items), self.noun)
            yield BuildWarning(
                "doc-hash",
                f"{some}{_of(task)} have the same id but other content in {one} and {other}. "
                "They are paired by id all the same: check that both runs used the same data.",
                note=f"The runs{_of(task)} differ in {some}.",
                together=f"On {{n}} tasks, the runs differ in some {self.noun}s.",
                levels=Levels.of(task=task),
            )
        for task, (size, available) in self._limited.items():
            whole = f" {available:,}" if available else ""
            part = (f"{size:,}" if size else "some") + f" of the{whole} {self.noun}s"
            yield BuildWarning(
                "limit",
                f"Only {part}{_of(task)} were evaluated (`--limit`).",
                note=f"Evaluated on {part}{_of(task)}.",
                together=f"{{n}} tasks were evaluated on only some of their {self.noun}s.",
                levels=Levels.of(task=task),
            )


def setup_warnings(setups: Iterable[RunSetup]) -> Iterator[BuildWarning]:
    """One for each task and each thing in which its runs differ."""
    said = set()
    alike = grouped(setups, lambda setup: (setup.task, setup.name, setup.subtask))
    for (task, name, subtask), own in alike.items():
        paths = {setup.value: setup.path for setup in reversed(own)}
        if len(paths) > 1 and (task, name) not in said:
            said.add((task, name))
            each = "; ".join(f"{value} in {path}" for value, path in sorted(paths.items()))
            inside = f", as in `{subtask}`" * bool(subtask)
            yield BuildWarning(
                "task-version" if name == VERSION else "task-setup",
                f"The {name} differs between the runs{_of(task)}{inside}: {each}.",
                note=f"The {name} differs between the runs{_of(task)}.",
                together=f"On {{n}} tasks, the {name} differs between the runs.",
                levels=Levels.of(task=task),
            )


def has_other_sources(request: Request) -> bool:
    """Whether a table joins this source with others."""
    return bool(request.column_uses) and all(use.optional for use in request.column_uses)


def _of(task: str | None) -> str:
    return f" of `{task}`" if task else ""
