"""Rows that belong in no table together: other splits, metrics and filters, and summaries."""

from __future__ import annotations

from truedigits.errors import listing
from truedigits.init.binding import SOURCE, Binding
from truedigits.init.draft import Question
from truedigits.init.evidence import WIDE, Evidence, plain
from truedigits.init.meanings import read_name
from truedigits.init.scores import candidates
from truedigits.init.words import says_nothing, split_of, split_rank
from truedigits.vocabulary import is_summary, key_of, words

_FEW = 50
_FINISHED = {"finished", "complete", "completed", "success", "succeeded", "done", "ok"}


def without_summaries(evidence: Evidence) -> Evidence:
    """Without the rows and columns, such as Mean, that reading will leave out."""
    if evidence.defaults:
        return evidence
    names = [name for name in evidence.fields if key_of(plain(name)) in ("seed", "run", "task")]
    for name in (*evidence.fields[:1], *names):
        summaries = set(filter(is_summary, evidence.values(name)[-_FEW:]))
        rows = [row for row, cell in enumerate(evidence.columns[name]) if cell not in summaries]
        evidence = evidence.take(rows) if rows else evidence
    return evidence


def narrow(binding: Binding) -> list[str]:
    """Keep one split and one metric where a column lists several. Gives the values kept."""
    if binding.evidence.format == "lm-eval":
        _choose_filters(binding)
    if binding.evidence.format in ("lm-eval", "inspect"):
        return []
    _keep_finished(binding)
    kept = []
    for axis in (*binding.evidence.hints, *binding.evidence.fields):
        values = binding.evidence.values(axis)
        if WIDE in axis or not 0 < len(values) <= _FEW or not all(binding.evidence.columns[axis]):
            continue
        key = key_of(binding.evidence.hints.get(axis) or plain(axis))
        splits = all(split_of(value) and says_nothing(value) for value in values)
        readings = {value: r for value in values if (r := read_name(value)) and r.meaning}
        plainly = [value for value, reading in readings.items() if not reading.extra]
        if splits and (key == "split" or len(values) > 1):
            name, best = "split", min(values, key=lambda value: split_rank(split_of(value)))
        elif readings and (key == "metric" or (key is None and len(plainly) > 1)):
            name, best = "metric", min(readings, key=lambda v: (readings[v].rank, len(v)))
        elif key == "metric" and len(values) > 1:
            kept.append(binding.choose(axis, "metric", "Which metric is to be shown?"))
            continue
        else:
            continue
        if len(values) > 1:
            binding.keep(axis, name, best, f"of {listing(values)}")
        kept.append(best)
    return kept


def _keep_finished(binding: Binding) -> None:
    for field in binding.evidence.fields:
        if words(plain(field))[-1:] in (("status",), ("state",)):
            values = binding.evidence.values(field)
            good = [value for value in values if value.casefold() in _FINISHED]
            if len(good) == 1 < len(values) and not _answers(binding.evidence):
                others = listing(value for value in values if value not in good)
                binding.keep(field, "status", good[0], "the other runs did not finish")
                binding.draft.remarks.append(
                    f"Runs whose `{plain(field)}` is {others} are left out."
                )


def _answers(evidence: Evidence) -> bool:
    """Whether rows are test cases. One that failed is a wrong answer, and must not be dropped."""
    itemised = any(
        key_of(plain(field)) == "item" and len(evidence.values(field)) >= _FEW / 2
        for field in evidence.fields
    )
    return itemised or any(map(evidence.is_binary, list(candidates(evidence))[:1]))


def _choose_filters(binding: Binding) -> None:
    data = binding.evidence
    run = [name for name in (*data.hints, "model_name", "task") if name in data.columns]
    names, tasks = data.columns["filter"], data.columns.get("task") or [None] * len(data)
    choices: dict[str | None, tuple[str, ...]] = {}
    undecided: set[int] = set()
    for rows in data.groups(run).values():
        if len(own := {names[row] or "" for row in rows}) > 1:
            choices[tasks[rows[0]]] = tuple(sorted(own))
            undecided.update(rows)
    # Tasks with the same filters, such as one benchmark's languages, share one answer.
    alike = len(set(choices.values())) == 1
    chosen: dict[str | None, str] = {}
    for together in [list(choices)] if alike else [[task] for task in choices]:
        subject = listing(filter(None, together), 3) or "this task"
        options = dict.fromkeys(choices[together[0]], "")
        question = Question(f"Which answer filter do you report for {subject}?", options)
        path = (*SOURCE, "filter") if alike else (*SOURCE, "filter", str(together[0]))
        chosen |= dict.fromkeys(together, binding.draft.decide(path, question))
    binding.evidence = data.take(
        [
            row
            for row, name in enumerate(names)
            if row not in undecided or name == chosen[tasks[row]]
        ]
    )
