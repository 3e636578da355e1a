"""lm-evaluation-harness's results file, before and since version 0.4."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from truedigits.errors import refusal
from truedigits.readers.json_files import read_json
from truedigits.readers.tools import mapping, number, scalars

STDERR = "_stderr"
NO_FILTER = "none"

_NOT_METRICS = ("alias", "name", "sample_len", "samples", " ")
# In the order in which the harness itself picks `model_name`.
_MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "path", "engine")


@dataclass
class Total:
    """What a results file says about one task or group."""

    values: dict[str, dict[str, float]]
    """By filter and then metric. A standard error's name ends in `_stderr`."""
    n_items: int | None
    n_available: int | None = None
    about: dict[str, object] = field(default_factory=dict)
    averaged: dict[str, bool] = field(default_factory=dict)
    """For a metric, whether it is the mean of its documents' values, where the file says."""


@dataclass
class Totals:
    path: str
    about: dict[str, object]
    tasks: dict[str, Total]
    groups: dict[str, list[str]]

    def members(self, group: str) -> list[str]:
        """Every group and task under a group, at any depth."""
        found = list(self.groups.get(group, []))
        for name in found:
            found += [member for member in self.groups.get(name, []) if member not in found]
        return [name for name in found if name != group]

    def leaves(self, group: str) -> list[str]:
        return [name for name in self.members(group) if name not in self.groups]


def read_totals(path: str, root: Path) -> Totals:
    content = mapping(read_json(path, root))
    results = mapping(content.get("results"))
    if not results:
        message = "this is neither a results nor a samples file of lm-evaluation-harness."
        raise refusal(message, "Narrow `files`, or leave `format` out.", file=path)
    groups = {
        name: [member for member in members if isinstance(member, str) and member in results]
        for name, members in mapping(content.get("group_subtasks")).items()
        if isinstance(members, list) and members
    }
    tasks = {name: _total(name, content) for name in results}
    totals = Totals(path, _about(content), tasks, groups or _indented(results))
    for group in totals.groups.keys() & tasks.keys():
        tasks[group].n_items = _pooled_size(tasks[group], [tasks[n] for n in totals.leaves(group)])
    return totals


def _about(content: Mapping[str, Any]) -> dict[str, object]:
    config = mapping(content.get("config"))
    arguments = config.get("model_args")
    if isinstance(arguments, str):
        arguments = dict(part.strip().partition("=")[::2] for part in arguments.split(","))
    arguments = scalars(arguments)
    names = (content.get("model_name"), *map(arguments.get, _MODEL_ARGUMENTS), config.get("model"))
    model = next((name for name in names if name and isinstance(name, str)), None)
    return (
        scalars({"model_name": model})
        | scalars(arguments, "model_args.")
        | {name: value for name, value in scalars(config, "config.").items() if "seed" in name}
    )


def _total(task: str, content: Mapping[str, Any]) -> Total:
    def section(name: str) -> Any:
        return mapping(content.get(name)).get(task)

    values: dict[str, dict[str, float]] = {}
    for key, cell in mapping(section("results")).items():
        metric, _, name = key.partition(",")
        if key not in _NOT_METRICS and (value := number(cell)) is not None:
            values.setdefault(name or NO_FILTER, {})[metric] = value
    shots = section("n-shot")
    if "n-shot" not in content:
        shots = mapping(content.get("config")).get("num_fewshot")
    listed = mapping(section("configs")).get("metric_list")
    averaged = {
        str(metric.get("metric")): metric["aggregation"] in ("mean", "nanmean")
        for metric in map(mapping, listed if isinstance(listed, list) else [])
        if metric.get("aggregation")
    }
    sizes = mapping(section("n-samples"))
    return Total(
        values,
        _size(sizes.get("effective")) or next(_implied_sizes(values), None),
        _size(sizes.get("original")),
        scalars({"task_version": section("versions"), "n_shot": shots}),
        averaged,
    )


def _size(value: object) -> int | None:
    size = number(value)
    return int(size) if size and size >= 1 else None


def _implied_sizes(values: Mapping[str, Mapping[str, float]]) -> Iterator[int]:
    """Old files state no N, but for 0/1 scores SE² = p(1 − p)/(N − 1) gives it exactly."""
    for metrics in values.values():
        for metric, share in metrics.items():
            error = metrics.get(metric + STDERR, 0)
            if 0 < share < 1 and 1e-4 < error < 1:
                size = share * (1 - share) / error**2 + 1
                if all(abs(x - round(x)) < 1e-6 for x in (size, size * share)):
                    yield round(size)


def _pooled_size(group: Total, leaves: list[Total]) -> int | None:
    """The sum of the tasks' N, if the group is the mean over their documents and not over them."""
    sizes = [leaf.n_items or 0 for leaf in leaves]
    if not sizes or not all(sizes):
        return None
    for name, metrics in group.values.items():
        for metric in (metric for metric in metrics if not metric.endswith(STDERR)):
            parts = (leaf.values.get(name, {}).get(metric, math.nan) for leaf in leaves)
            pooled = sum(part * size for part, size in zip(parts, sizes, strict=True)) / sum(sizes)
            if not math.isclose(pooled, metrics[metric], rel_tol=1e-9):
                return None
    return sum(sizes)


def _indented(results: Mapping[str, Any]) -> dict[str, list[str]]:
    """Versions 0.4.0 and 0.4.1 show groups only by indenting each alias, as in `  - anatomy`."""
    groups: dict[str, list[str]] = {}
    above: list[tuple[int, str]] = []
    for name, entry in results.items():
        alias = str(mapping(entry).get("alias", ""))
        depth = alias.index("-") if alias.lstrip().startswith("- ") else 0
        above = [parent for parent in above if parent[0] < depth]
        if above:
            groups.setdefault(above[-1][1], []).append(name)
        above.append((depth, name))
    return groups
