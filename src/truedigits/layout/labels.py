"""The names of systems, tasks and metrics as they are printed."""

from __future__ import annotations

from collections.abc import Iterable

from truedigits.config.presentation import Named
from truedigits.config.study import Study
from truedigits.formats.numbers import symbol
from truedigits.model.keys import AVERAGE
from truedigits.model.text import Text, Words

# A label's capital is dropped within a sentence only for these, since `Brier` must keep its own.
_COMMON_WORDS = """accuracy average balanced calibration click conversion correlation cost coverage
episode error exact false final human latency length log loss macro mean median memory micro
normalised normalized pass perplexity precision quality recall resolve retention return revenue
reward robust score sensitivity specificity success test throughput time top train training true
validation win word"""

ETA2 = symbol("η²", r"\eta^2")
OMEGA2 = symbol("ω²", r"\omega^2")

_MINUS = Text.marked(" − ", " $-$ ")
_UP = Text.marked(" ↑", r"\,$\uparrow$")
_DOWN = Text.marked(" ↓", r"\,$\downarrow$")


def system_label(study: Study, name: str | None) -> Text:
    return _label(study.system(name or ""), name or "")


def task_label(study: Study, name: str | None) -> Text:
    return _label(study.task(name), "Average" if name == AVERAGE else name or "")


def metric_label(study: Study, name: str | None) -> Text:
    return _label(study.metric(name or ""), name or "")


def level_label(study: Study, field: str | None, name: str | None) -> Text:
    """One value of a field. Only those of `system`, the default field, can declare a label."""
    return system_label(study, name) if field in (None, "system") else Text.of(name or "")


def difference_label(
    study: Study, new: str | None, old: str | None, field: str | None = None
) -> Text:
    """`Ours − BERT`."""
    return Text.join(_MINUS, (level_label(study, field, name) for name in (new, old)))


def metric_in_sentence(study: Study, name: str | None) -> Text:
    """`accuracy` for the label `Accuracy`, but `BLEU` as it is."""
    metric = study.metric(name or "")
    label = metric.label or name or ""
    if label.replace("-", " ").partition(" ")[0].lower() in _COMMON_WORDS.split():
        label = label[0].lower() + label[1:] if label[1:2].islower() else label
    return Text.of(label) if metric.latex is None else Text.marked(label, metric.latex)


def metric_heading(study: Study, name: str | None, *, with_arrow: bool = False) -> Text:
    """`Accuracy (%)`, or `Loss ↓`."""
    label = metric_label(study, name)
    if study.metric(name or "").percent and "%" not in label.plain:
        label += " (%)"
    return label + arrow(study.higher_is_better(name or "")) if with_arrow else label


def arrow(higher_is_better: bool) -> Text:
    return _UP if higher_is_better else _DOWN


def percentage(share: float) -> str:
    """`95%` for 0.95."""
    return f"{share * 100:.10g}%"


def series(parts: Iterable[Words], last: str = "and") -> Text:
    """`a`, `a and b`, `a, b and c`."""
    every = list(parts)
    if len(every) < 2:
        return Text.of(*every)
    return Text.of(Text.join(", ", every[:-1]), f" {last} ", every[-1])


def _label(named: Named, name: str) -> Text:
    plain = name if named.label is None else named.label
    return Text.of(plain) if named.latex is None else Text.marked(plain, named.latex)
