"""The table itself: names fit for print, a caption, and a shape that fits the page."""

from __future__ import annotations

import re

from truedigits.errors import listing
from truedigits.init.binding import Binding
from truedigits.init.evidence import plain
from truedigits.init.metrics import Chosen
from truedigits.init.words import spelling, split_of
from truedigits.vocabulary import key_of, words

_TABLE = ("tables", "main")
_BASELINES = ("baseline", "base", "control")
_MAX_COLUMNS, _MAX_ROWS, _MAX_LISTED = 6, 55, 20


def declare_table(binding: Binding, chosen: Chosen, *, list_all: bool) -> None:
    """`list_all` declares every name, which settles how a path with several keys splits."""
    draft, systems = binding.draft, binding.values("system")
    tasks = chosen.tasks or binding.values("task")
    for key, names in (("system", systems), ("task", tasks)):
        for name, label in _labels(binding, key, names).items():
            if list_all or (label != name and len(names) <= _MAX_LISTED):
                draft.put((f"{key}s", name, "label"), label)
    draft.put((*_TABLE, "kind"), "leaderboard")
    draft.put((*_TABLE, "source"), "main")
    also = f"the files also hold {listing(chosen.others, 3)}" if chosen.others else None
    draft.put((*_TABLE, "metrics"), [chosen.first], also)
    if chosen.tasks:
        draft.put((*_TABLE, "tasks"), chosen.tasks)
    baseline = next((name for name in systems if name.casefold() in _BASELINES), None)
    if baseline and len(systems) > 1:
        draft.put((*_TABLE, "baseline"), baseline, "by its name")
    draft.put((*_TABLE, "caption"), _caption(binding, chosen.labels))
    transposed = len(tasks) > max(_MAX_COLUMNS, len(systems))
    if transposed:
        draft.put((*_TABLE, "transpose"), True, f"{len(tasks)} tasks fit better as rows")
    if len(tasks if transposed else systems) > _MAX_ROWS:
        draft.put((*_TABLE, "environment"), "longtable", "too long for one page")
        draft.remarks.append(r"The table breaks across pages, so it needs \usepackage{longtable}.")


def _labels(binding: Binding, key: str, names: list[str]) -> dict[str, str]:
    column = plain(binding.roles.get(key, ""))
    if column and key in binding.settings:
        return {name: f"{column.rpartition('.')[2]} = {name}" for name in names}
    hint = binding.evidence.hints.get(binding.roles.get(key, ""), "")
    if key_of(hint) and all(name.isdecimal() for name in names):
        return {name: f"{words(hint)[-1]} {name}" for name in names}
    if all(re.fullmatch(r"[a-z]+(_[a-z]+)*|[a-z]+\d+", name) for name in names):
        labels = {name: " ".join(map(spelling, name.split("_"))) for name in names}
    else:
        labels = {name: _shortened(name) for name in names}
    distinct = len(set(labels.values())) == len(names) and all(labels.values())
    return labels if distinct else {name: name for name in names}


def _shortened(name: str) -> str:
    """A local model goes by its path, and a tracker's run by a long id."""
    if re.match(r"[./~]|.:\\", name):
        return re.split(r"[\\/]", name.rstrip("\\/"))[-1]
    return name[:8] if re.fullmatch(r"[0-9a-f]{32}", name) else name


def _caption(binding: Binding, labels: list[str]) -> str:
    first, *others = dict.fromkeys(labels)
    split = first.partition(" ")[0].lower()
    others = [
        label.partition(" ")[2]
        if split_of(split) and label.lower().startswith(f"{split} ")
        else label
        for label in others
    ]
    others = [label.lower() if label[1:].islower() else label for label in others]
    text = " and ".join(filter(None, [", ".join([first, *others[:-1]]), *others[-1:]]))
    if "task" in binding.fixed and not binding.is_free("task"):
        text += f" on {binding.evidence.values(binding.fixed['task'])[0]}"
    return text.removesuffix(".") + "."
