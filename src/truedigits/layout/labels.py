"""The names of levels, metrics and sources of variance as they are printed."""

from __future__ import annotations

from collections.abc import Iterable

from truedigits.config.study import Study
from truedigits.model.estimate import Estimate
from truedigits.model.keys import TASK, Key, Levels
from truedigits.model.text import Text, Words, symbol
from truedigits.model.variance import SEEDS, SOURCES, VarianceSource

# A label's capital is dropped within a sentence only for these, since `Brier` must keep its own.
_COMMON_WORDS = """accuracy average balanced calibration click conversion correlation cost coverage
episode error exact false final human latency length log loss macro mean median memory micro
normalised normalized pass perplexity precision quality recall resolve retention return revenue
reward robust score sensitivity specificity success test throughput time top train training true
validation win word"""

ETA2 = symbol("η²")
OMEGA2 = symbol("ω²")

_MINUS = Text.marked(" − ", "sign")
_UP = Text.marked(" ↑", "sign")
_DOWN = Text.marked(" ↓", "sign")
_ANY_RUNS = VarianceSource("run", "runs", "runs")


def levels_label(study: Study, levels: Levels) -> Text:
    """`Ours`, or `LoRA, 7B` for two factors."""
    return Text.join(", ", (study.label(factor, level) for factor, level in levels.items()))


def task_label(study: Study, setting: Levels) -> Text:
    """The setting's task, if it has one."""
    return levels_label(study, setting.only(TASK))


def factor_labels(study: Study, setting: Levels) -> list[Text]:
    """`size 7b` for each factor but the task, since such a level does not speak for itself."""
    levels = setting.without(TASK).items()
    return [Text.of(f"{factor} ", study.label(factor, level)) for factor, level in levels]


def setting_label(study: Study, setting: Levels) -> Text:
    """`MNLI`, or `MNLI with size 7b`."""
    return _with_factors(task_label(study, setting), study, setting)


def competitor_label(study: Study, key: Key) -> Text:
    """`Ours`, or `Ours with size 7b`, for a result that spans the tasks."""
    return _with_factors(levels_label(study, key.compared), study, key.setting)


def difference_label(new: Text, old: Text) -> Text:
    """`Ours − BERT`."""
    return Text.of(new, _MINUS, old)


def metric_label(study: Study, name: str | None) -> Text:
    metric = study.metric(name or "")
    return Text.with_raw(name or "" if metric.label is None else metric.label, metric.raw)


def metric_in_sentence(study: Study, name: str | None) -> Text:
    """`accuracy` for the label `Accuracy`, but `BLEU` as it is."""
    metric = study.metric(name or "")
    label = metric.label or name or ""
    if label.replace("-", " ").partition(" ")[0].lower() in _COMMON_WORDS.split():
        label = label[0].lower() + label[1:] if label[1:2].islower() else label
    return Text.with_raw(label, metric.raw)


def metric_heading(study: Study, name: str | None, *, with_arrow: bool = False) -> Text:
    """`Accuracy (%)`, or `Loss ↓`."""
    label = metric_label(study, name)
    if study.metric(name or "").percent and "%" not in label.plain:
        label += " (%)"
    return label + arrow(study.higher_is_better(name or "")) if with_arrow else label


def arrow(higher_is_better: bool) -> Text:
    return _UP if higher_is_better else _DOWN


def run_source(estimates: Iterable[Estimate]) -> VarianceSource:
    """What tells these estimates' runs apart. Where they disagree, the word is just `runs`."""
    every = list(estimates)
    repeated = [each for each in every if (each.n_seeds or 0) > 1] or every
    keys = {each.replicate for each in repeated} or {SEEDS.key}
    return SOURCES[keys.pop()] if len(keys) == 1 else _ANY_RUNS


def percentage(share: float) -> str:
    """`95%` for 0.95."""
    return f"{share * 100:.10g}%"


def comma_list(*parts: Words) -> Text:
    """The parts that are not empty, with commas between them."""
    return Text.join(", ", filter(None, parts))


def series(parts: Iterable[Words], last: str = "and") -> Text:
    """`a`, `a and b`, `a, b and c`."""
    every = list(parts)
    if len(every) < 2:
        return Text.of(*every)
    return Text.of(Text.join(", ", every[:-1]), f" {last} ", every[-1])


def _with_factors(name: Text, study: Study, setting: Levels) -> Text:
    return Text.join(" with ", filter(None, [name, series(factor_labels(study, setting))]))
