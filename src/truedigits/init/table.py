"""A whole config, from the roles of the fields."""

from __future__ import annotations

import re
from collections.abc import Mapping

from truedigits.init.choices import answer
from truedigits.init.draft import SOURCE, TABLE, ConfigDraft
from truedigits.init.frame import Field
from truedigits.init.metrics import MetricWriter
from truedigits.init.names import as_printed
from truedigits.init.readings import called
from truedigits.init.roles import Assignment
from truedigits.init.source import SourceWriter
from truedigits.vocabulary import other_names, words

_BASELINES = ("baseline", "base", "control")
_MOST_COLUMNS, _MOST_ROWS, _MOST_LABELS = 8, 55, 12


def drafted(found: Assignment, metric_names: Mapping[object, str] | None = None) -> ConfigDraft:
    """The config for a reading. With `metric_names`, its table shows those metrics."""
    draft = ConfigDraft(metric_names={**(metric_names or {})})
    source = SourceWriter(found, draft)
    metrics = MetricWriter(found, source, draft)
    draft.put((*TABLE, "kind"), "leaderboard")
    draft.put((*TABLE, "source"), "main")
    shown = metrics.write()
    _select(found, metrics, draft)
    _place(found, source, metrics, draft)
    source.finish()
    _label(found, source, draft)
    _fit(found, len(shown), draft)
    _set_fractions_apart(found, draft)
    draft.notes += found.notes
    draft.questions += found.questions
    return draft


def _set_fractions_apart(found: Assignment, draft: ConfigDraft) -> None:
    """Give the systems in fractions a source of their own, since a source has one scale."""
    if not (own := sorted(draft.in_fractions)):
        return
    for path, entry in [*draft.entries.items()]:
        if path[: len(SOURCE)] == SOURCE and path[len(SOURCE)] != "scale":
            draft.entries["sources", "fractions", *path[len(SOURCE) :]] = entry
    others = [name for name in found.levels(found.keys["system"]) if name not in own]
    draft.put((*SOURCE, "where", "system"), others)
    draft.put(("sources", "fractions", "where", "system"), own, "their scores are fractions")
    draft.put((*TABLE, "source"), ["main", "fractions"])


def _select(found: Assignment, metrics: MetricWriter, draft: ConfigDraft) -> None:
    told, path = found.choices.get("select", ("",))[0], (*SOURCE, "select")
    if "step" not in found.keys and not told:
        return
    by = found.validation()
    by = by if by and (found.measure.parsed.split or not by.is_loss) else None
    if told == "best" or (by and not told):
        why = None if told else "the step with the best validation score; or `last`"
        draft.put(path, {"best": metrics.declare(by or found.measure)}, why)
    else:
        why = "each run's last value; `{best: METRIC}` picks by a validation score"
        draft.put(path, "last", None if told else why)
    if by and not told:
        best = answer(f"the best by `{called(by)}`", select="best")
        found.ask("Which step of each run counts?", path, best, answer("the last", select="last"))
    elif not told and _is_unsteady(found):
        mean = answer("the mean over all steps", item=found.handles[found.keys["step"]])
        best = answer("the best, which flatters", select="best")
        text = "Many runs end far from their best score. Which step counts?"
        found.ask(text, path, answer("the last", select="last"), mean, best)


def _is_unsteady(found: Assignment) -> bool:
    """Whether runs end far below their best, beside the gaps between the systems."""
    frame = found.frame
    if not found.rows or found.of("item") or found.measure.compute:
        return False
    scores = frame.numbers(found.measure.field)
    by_run, metric = frame.grouped(scores, found.run), found.measure.parsed.metric
    best = by_run.transform("min" if metric and not metric.higher_is_better else "max")
    last = by_run.transform("last")
    spread = frame.grouped(last, found.of("task")).transform("std")
    return bool(((best - last).abs() > spread).mean() > 0.25)


def _place(
    found: Assignment, source: SourceWriter, metrics: MetricWriter, draft: ConfigDraft
) -> None:
    frame, rows = found.frame, [source.names[own] for own in found.rows]
    # With one row to a block, the blocks compete too.
    alone = frame.count(found.rows) < 1.5 * frame.count(found.rows[:-1])
    rows = sorted(rows, key=lambda name: alone and name != "system")
    if rows and rows != ["system"]:
        draft.put((*TABLE, "rows"), rows, "the runs differ in these" if rows[1:] else None)
        for own in found.rows:
            draft.places.setdefault(own, (*TABLE, "rows"))
    if rows[1:] and (alone or "system" not in rows):
        draft.put((*TABLE, "compare"), rows)
    if found.tuned:
        by = found.validation()
        tune = {"over": [source.names[own] for own in found.tuned]}
        draft.put((*TABLE, "tune"), {**tune, "by": metrics.declare(by or found.measure)})
    if "system" in found.keys and (len(rows) == 1 or not alone):
        systems = found.levels(found.keys["system"])
        if baseline := next((name for name in systems if name.casefold() in _BASELINES), None):
            draft.put((*TABLE, "baseline"), baseline, "by its name")


def _label(found: Assignment, source: SourceWriter, draft: ConfigDraft) -> None:
    """Add labels where a paper would print a name in another way."""
    for key in ("system", "task"):
        for own in found.of(key):
            labels = _labels(own, found.levels(own))
            if len(labels) <= _MOST_LABELS and len({*labels.values()}) == len(labels):
                for name, label in labels.items():
                    if label and label != name:
                        draft.put((f"{key}s", name, "label"), label)
    for own in found.of("system"):
        if named := {*words(own.name)} & {*other_names("system")}:
            draft.put(("factors", "system", "label"), min(named).capitalize())
    for own in found.rows:
        if re.fullmatch(r"part\d+", source.names[own]):
            draft.put(("factors", source.names[own], "label"), "Setting")


def _labels(own: Field, names: list[str]) -> dict[str, str]:
    if own.is_slot and words(own.name) and all(name.isdecimal() for name in names):
        return {name: f"{words(own.name)[-1]} {name}" for name in names}
    if all(re.fullmatch(r"[a-z]+(_[a-z]+)*|[a-z]+\d+", name) for name in names):
        labels = {name: " ".join(map(as_printed, name.split("_"))) for name in names}
        if any(not label[1:].islower() and not label.istitle() for label in labels.values()):
            return labels
    return {name: _shortened(name) for name in names}


def _shortened(name: str) -> str:
    """A local model goes by its path, and a tracker's run by a long id."""
    if re.match(r"[./~]|.:\\", name):
        return re.split(r"[\\/]", name.rstrip("\\/"))[-1]
    return name[:8] if re.fullmatch(r"[0-9a-f]{32}", name) else name


def _fit(found: Assignment, n_metrics: int, draft: ConfigDraft) -> None:
    """Transpose a wide table, and let a long one break across pages."""
    tasks, systems = (found.frame.count(own) for own in (found.of("task"), found.rows))
    transposed = tasks * n_metrics > _MOST_COLUMNS and tasks > systems and len(found.rows) < 2
    if transposed:
        draft.put((*TABLE, "transpose"), True, f"{tasks} tasks fit better as rows")
    if (tasks if transposed else systems) > _MOST_ROWS:
        draft.put((*TABLE, "environment"), "longtable", "too long for one page")
        found.notes.append(r"The table breaks across pages, so it needs \usepackage{longtable}.")
