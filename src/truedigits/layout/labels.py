"""The names of levels, metrics and sources of variance as they are printed."""

from __future__ import annotations

from collections.abc import Iterable

from truedigits.config.study import Study, System
from truedigits.model.estimate import Estimate
from truedigits.model.keys import AVERAGE, SYSTEM, TASK, Key, Levels
from truedigits.model.levels import NO_LEVEL, as_size, as_switch
from truedigits.model.text import Text, Words, symbol
from truedigits.model.variance import RUNS, SEEDS, SOURCES, VarianceSource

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


def factor_name(study: Study, factor: str) -> Text:
    """`learning rate` for the label `Learning rate`, but `EMA` as it is.

    An empty label blanks a heading, but a sentence still needs a word.
    """
    declared = study.factor(factor)
    label = (
        declared.label if declared.label and declared.label.strip() else factor.replace("_", " ")
    )
    if label[1:].islower() and declared.print != "check":
        label = label.lower()
    return Text.with_raw(label, declared.raw)


def factor_heading(study: Study, factor: str) -> Text:
    """`Size`. An abbreviation such as `lr` gets no capital."""
    declared, name = study.factor(factor), factor.replace("_", " ")
    usual = name[0].upper() + name[1:] if len(name) > 3 else name
    return Text.with_raw(usual if declared.label is None else declared.label, declared.raw)


def is_switch(study: Study, factor: str) -> bool:
    return study.factor(factor).print == "check"


def level_label(study: Study, factor: str, level: str) -> Text:
    """A level as it stands under its factor's heading."""
    if is_switch(study, factor):
        return Text.of("✓" if as_switch(level) else "✗")
    if _does_not_apply(study, factor, level):
        return Text.marked("–", "sign")
    return study.label(factor, level)


def speaks_for_itself(study: Study, factor: str, level: str) -> bool:
    """`LoRA` does, and so does whatever the config calls a level, but `8` does not."""
    named = study.named(factor, level)
    labelled = named is not None and (named.label is not None or named.latex is not None)
    is_word = as_size(level) is None and level.lower() not in ("true", "false")
    return factor in (SYSTEM, TASK) or (not is_switch(study, factor) and (labelled or is_word))


def level_phrase(study: Study, factor: str, level: str) -> Text:
    """`size 7B`, `EMA` or `no EMA`."""
    name = factor_name(study, factor)
    if is_switch(study, factor) or _does_not_apply(study, factor, level):
        return name if as_switch(level) else "no " + name
    return Text.of(name, " ", study.label(factor, level))


def level_name(study: Study, factor: str, level: str) -> Text:
    """A level where no heading names its factor: `LoRA`, or `rank 8`."""
    if speaks_for_itself(study, factor, level) and not _does_not_apply(study, factor, level):
        return study.label(factor, level)
    return level_phrase(study, factor, level)


def levels_label(study: Study, levels: Levels) -> Text:
    """`Ours`. For several factors it is `LoRA (rank 8)`, or the parts that are switched on."""
    if len(levels) < 2:
        return Text.of(*(level_name(study, *each) for each in levels.items()))
    if (own := study.systems.get(levels.name or "")) and own.label is not None:
        return Text.with_raw(own.label, own.raw)
    switches = [factor for factor in levels if is_switch(study, factor)]
    others = (each for each in levels.without(*switches).items() if each[1] != NO_LEVEL)
    names = [level_name(study, *each) for each in others]
    parts = [Text.of(names[0], " (", comma_list(*names[1:]), ")") if names[1:] else Text.of(*names)]
    parts += (factor_name(study, factor) for factor in switches if as_switch(levels[factor]))
    return Text.join(" + ", filter(None, parts)) or Text.of("the plain variant")


def citation(declared: System) -> Text:
    """What follows the name of a level that has a `cite`."""
    return (
        Text.marked(f" [{declared.cite}]", "citation", declared.cite) if declared.cite else Text()
    )


def task_label(study: Study, setting: Levels) -> Text:
    """The setting's task, if it has one."""
    return levels_label(study, setting.only(TASK))


def factor_labels(study: Study, setting: Levels) -> list[Text]:
    """`size 7b` for each factor but the task."""
    levels = sorted(setting.without(TASK).items())
    return [level_phrase(study, *each) for each in levels if not _does_not_apply(study, *each)]


def place_label(study: Study, key: Key) -> Text:
    """The setting, and for a group's average the group: `Average of NLI with size 7b`."""
    group = f" of {key.group}" if key.group and key.task == AVERAGE else ""
    return _with_factors(task_label(study, key.setting) + group, study, key.setting)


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
    elif unit := study.metric(name or "").unit:
        label += f" ({unit})"
    return label + arrow(study.higher_is_better(name or "")) if with_arrow else label


def arrow(higher_is_better: bool) -> Text:
    return _UP if higher_is_better else _DOWN


def run_source(estimates: Iterable[Estimate]) -> VarianceSource:
    """What tells these estimates' runs apart. Where they disagree, the word is just `runs`."""
    every = list(estimates)
    repeated = [each for each in every if (each.n_seeds or 0) > 1] or every
    keys = {each.replicate for each in repeated} or {SEEDS.key}
    return SOURCES[keys.pop()] if len(keys) == 1 else RUNS


def percentage(share: float) -> str:
    """`95%` for 0.95."""
    return f"{share * 100:.10g}%"


def comma_list(*parts: Words) -> Text:
    """The parts that are not empty, with commas between them."""
    return Text.join(", ", filter(None, parts))


def series(parts: Iterable[Words], last: str = "and") -> Text:
    """`a`, `a and b`, `a, b and c`. Empty parts are left out."""
    every = list(filter(None, parts))
    if len(every) < 2:
        return Text.of(*every)
    return Text.of(Text.join(", ", every[:-1]), f" {last} ", every[-1])


def _does_not_apply(study: Study, factor: str, level: str) -> bool:
    plain = factor not in (SYSTEM, TASK) and not is_switch(study, factor)
    return level == NO_LEVEL and plain and study.named(factor, level) is None


def _with_factors(name: Text, study: Study, setting: Levels) -> Text:
    return Text.join(" with ", filter(None, [name, series(factor_labels(study, setting))]))
