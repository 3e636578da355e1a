"""The results of the truedigits project that a paper lies in, now and in earlier builds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truedigits.audit.document import Place
from truedigits.audit.report import Report
from truedigits.audit.source import Source
from truedigits.errors import InputError
from truedigits.model.keys import Key
from truedigits.pipeline.files import read_or_none, read_record

if TYPE_CHECKING:
    from truedigits.pipeline.project import Project

_RECORDS = Path("results/.build")
_KEY_FIELDS = ("system", "baseline", "task", "metric", "group", "statistic")
_DEFINITION = re.compile(r"^\\truedigitsdefine\{(.*?)\}\{(.*)\}$", re.MULTILINE)
_DECIMAL = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Result:
    key: str
    """That of its macro."""
    systems: tuple[str, ...]
    task: tuple[str, ...]
    metric: tuple[str, ...]
    """Ids and labels."""
    is_difference: bool
    value: float
    printed: str
    numbers: tuple[float, ...]
    """Everything that belongs to it, exact and as printed: limits, SD, effects."""
    former: tuple[str, ...]
    """What earlier builds printed for its value."""


@dataclass(frozen=True)
class Published:
    output: Path
    results: list[Result]

    def generated(self, source: Source) -> bool:
        return source.path.resolve().is_relative_to(self.output)


class Projects:
    """Loads each project once."""

    def __init__(self) -> None:
        self._loaded: dict[Path, Published | None] = {}

    def around(self, source: Source, report: Report) -> Published | None:
        root = project_root(source.path)
        if root is None:
            return None
        if root not in self._loaded:
            self._loaded[root] = _load(root, Place(source, 1), report)
        return self._loaded[root]


def project_root(path: Path) -> Path | None:
    for folder in path.resolve().parents:
        if (folder / "config").is_dir():
            from truedigits.pipeline.project import CONFIG_FILES

            # Other Snakemake workflows have a config/config.yaml too.
            configs = (read_or_none(folder / name) or b"" for name in CONFIG_FILES)
            if any(b"sources:" in config and b"tables:" in config for config in configs):
                return folder
    return None


def _load(root: Path, place: Place, report: Report) -> Published | None:
    from truedigits.pipeline.project import load_project

    try:
        project = load_project(root)
    except InputError:
        report.skip(place, "numbers typed by hand: the project's config fails `truedigits check`")
        return None
    results = list(_results(project))
    if not results:
        report.skip(place, "numbers typed by hand: the project has not been built")
    return Published(project.output.resolve(), results)


def _results(project: Project) -> Iterator[Result]:
    from truedigits.prose.macros import result_key

    former = read_record(project.root / _RECORDS / "former.json")
    macros = (read_or_none(project.output / "truedigits.macros.tex") or b"").decode(errors="ignore")
    printed = dict(_DEFINITION.findall(macros))
    study = project.study
    for table in project.tables:
        published = read_record(project.output / f"{table}.json")
        for row in (*published.get("estimates", ()), *published.get("comparisons", ())):
            if row.get("value") is None:
                continue
            parts = {name: row[name] for name in _KEY_FIELDS if row.get(name) is not None}
            key = result_key(table, Key.of(**parts))
            texts = f"{row.get('text')} {printed.get(key, '')} {printed.get(f'{key}:ci', '')}"
            shown = _DECIMAL.search(row.get("text") or "")
            yield Result(
                key=key,
                systems=_names(study.systems, row.get("system")),
                task=_names(study.tasks, row.get("task")),
                metric=_names(study.metrics, row.get("metric")),
                is_difference=row.get("baseline") is not None,
                value=row["value"],
                printed=shown[0] if shown else f"{row['value']:.3g}",
                numbers=(*_floats(row | {"runs": None}), *map(float, _DECIMAL.findall(texts))),
                former=tuple(_DECIMAL.findall(" ".join(former.get(f"{key}:value", ())))),
            )


def _names(declared: dict[str, Any], name: str | None) -> tuple[str, ...]:
    label = getattr(declared.get(name or ""), "label", None)
    return tuple(filter(None, (name, label)))


def _floats(data: Any) -> Iterator[float]:
    if isinstance(data, float):
        yield data
    elif isinstance(data, list | dict):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _floats(part)
