"""The metrics of a config: which to show, with their labels, scales, directions and sizes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from truedigits.errors import listing, refusal, suggestion
from truedigits.init.choices import Answer, answer
from truedigits.init.draft import SOURCE, TABLE, ConfigDraft
from truedigits.init.frame import PLUS_MINUS, Field, Frame, Origin
from truedigits.init.measures import FEWEST_ANSWERS, Measure
from truedigits.init.metric_names import LABEL, STATED_DIRECTION
from truedigits.init.names import in_settings, is_grade, sounds_unwanted
from truedigits.init.readings import called, wanted
from truedigits.init.roles import Assignment
from truedigits.init.slots import MARK
from truedigits.init.source import SourceWriter
from truedigits.vocabulary import snake_case, sounds_lower_is_better, split_of, words

_MOST_COLUMNS, _MOST_METRICS, _MOST_OFFERED, _FEWEST_ITEMS = 8, 6, 5, 20
_CELLS_TO_SAMPLE = 100
_SIZE = re.compile(
    r"(.*_)?avg_support|(n|num|total)(_(items|examples|samples|questions|instances|count))?"
    r"|size|items|examples|samples"
)
_RUNS = re.compile(r"(n|num|count)(_of)?(_(seeds?|runs?|trials|reps|repeats))?|seeds|runs")
_SPREADS = {"std": "sd", "sd": "sd", "stdev": "sd", "stddev": "sd", "se": "se", "sem": "se"}
_MEANS = {"mean", "avg", "average"}


@dataclass
class MetricWriter:
    found: Assignment
    source: SourceWriter
    draft: ConfigDraft
    labels: dict[str, str] = field(default_factory=dict)
    """By each declared metric's name."""

    def __post_init__(self) -> None:
        self._is_further = bool(self.draft.metric_names)

    def write(self) -> list[str]:
        """Declare the metrics that the table shows, and return their names."""
        found, shown = self.found, self._shown()
        names = [self.declare(each) for each in shown]
        self.draft.metric_names |= {m.kind: name for m, name in zip(shown, names, strict=True)}
        others = [m for m in found.measures if m.is_plausible and not any(m is s for s in shown)]
        runners_up = f"other scores: {listing(map(called, others), 3)}"
        why = runners_up if others else "there is no other score"
        self.draft.put((*TABLE, "metrics"), names, None if "metric" in found.choices else why)
        for task, own in found.stand_ins.items():
            self.draft.put(("tasks", task, "metric"), self.declare(own), "the best that it has")
        if "metric" not in found.choices and (doubt := self._doubt(others)):
            answers = [Answer(listing(map(called, shown)), {"metric": (*map(called, shown),)})]
            answers += (answer(f"`{called(m)}`", metric=called(m)) for m in others[:_MOST_OFFERED])
            found.ask(f"{doubt} Which score do you report?", (*TABLE, "metrics"), *answers)
        if found.measure.parsed.split == "training":
            found.notes.append(
                f"`{found.measure.name}` is a training score. No test metric was found."
            )
        return names

    def _shown(self) -> list[Measure]:
        """The likeliest score, and as many equally likely ones as there is room for."""
        found, first = self.found, self.found.measure
        if given := self.draft.metric_names:
            return [*{m.kind: m for m in found.measures[::-1] if m.kind in given}.values()][::-1]
        if "metric" in found.choices:
            return [first, *map(self._told, found.choices["metric"][1:])]
        tasks = found.frame.count(found.of("task"))
        room = 1 if found.stand_ins else min(_MOST_METRICS, _MOST_COLUMNS // tasks)
        peers = [m for m in found.measures[1:] if self._is_peer(m) and self._direction(m)]
        clear = [each for each in peers if not (each.is_loss or each.is_vague)]
        if clear or not (first.is_loss or first.is_vague):
            peers = clear
        shown: list[Measure] = []
        for each in (first, *peers):
            if not any(self._is_repeat(each, other) for other in shown):
                shown.append(each)
        return shown[: max(room, 1)]

    def _is_repeat(self, one: Measure, other: Measure) -> bool:
        """Whether two fields hold one score, perhaps once rounded for print."""
        own, theirs = (self.found.frame.numbers(each.field) for each in (one, other))
        return np.allclose(own, theirs, 0.01 * (one.kind == other.kind), 0, equal_nan=True)

    def _told(self, name: str) -> Measure:
        if not (own := wanted(self.found.measures, name)):
            message = f"no field `{name}` holds numbers beside `{called(self.found.measure)}`."
            raise refusal(message, suggestion(name, [*map(called, self.found.measures)]))
        return own[0]

    def _is_peer(self, other: Measure) -> bool:
        """Whether a score can stand in the same table as the likeliest one."""
        found, first = self.found, self.found.measure
        alike = other.where == first.where and other.parsed.split == first.parsed.split
        if not (alike and other.is_plausible) or other.is_count or other.compute or first.compute:
            return False
        has, variant = other.rows(found.frame), other.parsed.extra != first.parsed.extra
        if variant and other.parsed.metric == first.parsed.metric and _is_a_part(other):
            return False
        if not found.is_logged_alike(other):
            return False
        if "step" in found.keys:
            return found.frame.where(has).count(found.run) == found.frame.count(found.run)
        return bool(has.all()) and MARK.findall(other.field.text) == MARK.findall(first.field.text)

    def _doubt(self, others: list[Measure]) -> str | None:
        """A reason to ask which score is reported, or None."""
        first = self.found.measure
        rivals = [each for each in others if each.parsed.split != "training" and not each.is_count]
        name, scores = f"`{called(first)}`", [each for each in rivals if not each.is_loss]
        if (
            first.compute == "accuracy"
            and first.label
            and not self.found.frame.is_whole(first.label)
        ):
            return f"Only a `{first.field.name}` that equals `{first.label.name}` counts as right."
        others_named = (f for f in self.found.frame.columns if LABEL.fullmatch(snake_case(f.name)))
        if first.label and (labels := [f.name for f in others_named if f != first.label]):
            return f"`{first.label.name}` is taken as the truth, and not {listing(labels)}."
        if first.is_count and others:
            return f"{name} holds counts."
        if first.is_loss and (scores or any(not (m.is_loss or m.is_vague) for m in others)):
            return f"{name} is a loss."
        if first.parsed.split in ("validation", "training") and scores:
            return f"{name} is a {first.parsed.split} score."
        if self.found.from_harness or (first.is_evident and self.found.per_item):
            return None
        if self.found.records.options:
            return f"{name} is taken from lines of text, which may say more than `init` can read."
        is_main = first.parsed.metric and first.parsed.metric.name == "main_score"
        if (first.is_vague or first.parsed.extra) and rivals and not is_main:
            return f"Nothing shows that {name} is the main score."
        equals = [m for m in scores if m.parsed.split == first.parsed.split and m.tier <= 1]
        if any(len(m.parsed.extra) < 3 and (self._is_peer(m) or m.where) for m in equals):
            return f"The files hold more than {name}."
        return None

    def declare(self, measure: Measure) -> str:
        """Declare a metric, and return its name in the config."""
        found, source, draft = self.found, self.source, self.draft
        if measure.field in source.names and source.names[measure.field] in self.labels:
            return source.names[measure.field]
        metric, plainly = measure.parsed.metric, re.fullmatch(r"[\w /@.()%-]+", measure.name)
        vague = not plainly or re.search(r"(^|[\W_])(neg|ys$|value$)", measure.name)
        name = source.free_name((metric.name if metric else "score") if vague else measure.name)
        if (own := snake_case(measure.name)) and "." in measure.name and not vague:
            name = source.free_name("_".join([w for w in own.split("_") if w != "metrics"][-3:]))
        name = draft.metric_names.get(measure.kind, name) if self._is_further else name
        self.labels[name] = label = self._label(measure)
        if label != name:
            draft.put(("metrics", name, "label"), label)
        if measure.compute and measure.label:
            source.names[measure.field] = name
            about = f"from `{measure.label.name}` and `{measure.field.name}`"
            draft.put(("metrics", name, "compute"), measure.compute, about)
            if measure.compute == "accuracy":
                draft.put(("metrics", name, "percent"), True)
            source.read(measure.label, "label")
            source.read(measure.field, "score" if measure.compute == "auc" else "prediction")
            return name
        source.read(measure.field, name, source.reasons(measure.field.text))
        frame = found.frame.where(measure.rows(found.frame))
        if self._declare_scale(name, measure, frame) and len(self.labels) == 1:
            self._declare_sizes(measure, frame)
        self._declare_spread(name, measure, frame)
        self._declare_direction(name, measure)
        return name

    def _label(self, measure: Measure) -> str:
        """The metric's label. A name with unknown words, such as `acc_norm`, stays as it is."""
        parsed, is_answer = measure.parsed, self.found.frame.is_binary(measure.field)
        if parsed.extra and not measure.is_evident:
            return measure.name
        label = parsed.metric.label if parsed.metric else "accuracy" if is_answer else "score"
        label = f"{parsed.split} {label}" if parsed.split else label
        label = label[0].upper() + label[1:] if label[:2].islower() and "@" not in label else label
        return measure.name if label in self.labels.values() else label

    def _declare_scale(self, name: str, measure: Measure, frame: Frame) -> bool:
        """Declare its type and scale. Returns whether it is a share of items."""
        draft, metric = self.draft, measure.parsed.metric
        values = frame.distinct_numbers(measure.field)
        low, high = (values[0], values[-1]) if len(values) else (0, 0)
        graded = self.found.records.family.format == "inspect" and low >= 0 and high <= 1
        answers = frame.is_binary(measure.field) and len(frame) >= FEWEST_ANSWERS
        scale = "share" if graded or answers else metric and metric.scale
        if metric and not metric.higher_is_better and high <= 0 and low < 0:
            draft.put((*SOURCE, "scale", name), -1, "the files hold it negated")
        has_signs = any("%" in text for text in frame.values(measure.field)[:_CELLS_TO_SAMPLE])
        if scale != "share" and has_signs:
            scale = "percent"
        if scale not in ("share", "percent") or low < 0 or high > 100 or measure.is_count:
            return False
        if scale == "share" and not {"balanced", "macro", "class"} & {*measure.parsed.extra}:
            draft.put(("metrics", name, "type"), "proportion")
        draft.put(("metrics", name, "percent"), True)
        if high > 1 and not has_signs:  # A % sign already divides by 100.
            draft.put((*SOURCE, "scale", name), 0.01, "the files hold percentages")
            self._ask_of_fractions(name, measure, frame)
        return scale == "share"

    def _ask_of_fractions(self, name: str, measure: Measure, frame: Frame) -> None:
        """Ask about systems whose scores never rise above 1, beside others in percent."""
        found, scores = self.found, frame.numbers(measure.field)
        tops = frame.grouped(scores, found.rows).transform("max").to_numpy()
        if not (is_low := (tops > 0) & (tops <= 1)).any():
            return
        text = f"Some systems have `{measure.name}` above 1 and some do not. What are those?"
        taken = "percentages too"
        # A percentage of 0.8 beside others of 70 is far less likely than a fraction.
        if found.of("system") and tops[is_low].min() * 100 > tops[~is_low].min() / 3:
            own = frame.where(is_low).values(found.keys["system"])
            self.draft.in_fractions, taken = [*{*own, *self.draft.in_fractions}], "fractions"
        found.ask(text, (*SOURCE, "scale", name), Answer(taken, {}))

    def _declare_direction(self, name: str, measure: Measure) -> None:
        found, path = self.found, ("metrics", name, "higher_is_better")
        # A negated cost is printed as the cost, whichever of the two `--better` was meant for.
        is_negated = self.draft.get((*SOURCE, "scale", name)) == -1
        if measure is found.measure and "better" in found.choices and not is_negated:
            self.draft.put(path, found.choices["better"] == ("higher",))
        elif (known := self._direction(measure)) is not None:
            self.draft.put(path, known == "higher", "by its name")
        elif found.rows or measure is not found.measure:
            either = ("lower", "higher") if sounds_unwanted(measure.name) else ("higher", "lower")
            self.draft.put(path, either[0] == "higher", "its name does not settle it")
            if measure is found.measure:
                what = f"`{called(measure)}`" if measure.name and called(measure) else "score"
                answers = (answer(each, better=each) for each in either)
                found.ask(f"Is a higher or a lower {what} better?", path, *answers)
            else:
                found.notes.append(
                    f"A {either[0]} `{called(measure)}` is taken to be better. If it is not, "
                    f"change `higher_is_better` of the metric `{name}`."
                )
        else:
            self.draft.put(path, True, "the files do not say; with one system nothing is ranked")

    def _direction(self, measure: Measure) -> str | None:
        """`higher` or `lower` if the name leaves no doubt, and otherwise None."""
        frame, metric = self.found.frame, measure.parsed.metric
        own = snake_case(measure.name)
        if stated := STATED_DIRECTION.search(measure.name):
            return "lower" if stated["lower"] else "higher"
        if metric and not metric.higher_is_better:
            return "lower"
        if metric and metric.name == "score" and self._rises_with_rank(measure):
            return None
        if sounds_unwanted(own) and not sounds_lower_is_better(own):
            return None
        if sounds_lower_is_better(own):
            positive = not (frame.distinct_numbers(measure.field) < 0).any()
            return "lower" if measure.is_vague and positive else None
        if not measure.is_vague:
            return "higher"
        answers = frame.is_binary(measure.field) or self.found.records.family.format == "inspect"
        return "higher" if answers and (not own or is_grade(own)) else None

    def _rises_with_rank(self, measure: Measure) -> bool:
        frame = self.found.frame
        scores = pd.Series(frame.numbers(measure.field))
        ranks = (pd.Series(frame.numbers(f)) for f in frame.columns if words(f.name) == ("rank",))
        return any(scores.nunique() > 1 < own.nunique() and scores.corr(own) > 0 for own in ranks)

    def _declare_spread(self, name: str, measure: Measure, frame: Frame) -> None:
        """For a finished summary, declare the spread beside its mean and the number of runs."""
        found, draft = self.found, self.draft
        typed = any(map(PLUS_MINUS.search, frame.values(measure.field)[:_CELLS_TO_SAMPLE]))
        if typed:
            why = "or `se` or `ci`; the cells do not say"
            draft.put((*SOURCE, "plus_minus"), "sd", why)
        if found.of("seed", "fold", "item", "step"):
            return
        columns = frame.fields(Origin.COLUMN)
        runs = [f for f in columns if _RUNS.fullmatch("_".join(words(f.name)[-3:]))]
        runs = [f for f in runs if frame.is_whole(f) and frame.numbers(f).max() <= _FEWEST_ITEMS]
        own = [word for word in words(measure.field.name) if word not in _MEANS]
        for other in columns if not typed else ():
            rest = [word for word in words(other.name) if word not in _SPREADS]
            kinds = [_SPREADS[word] for word in words(other.name) if word in _SPREADS]
            if rest == own and len(kinds) == 1 and runs:
                draft.put((*SOURCE, kinds[0], name), self.source.spelled(other), "by its name")
                typed = True
        unshown = "The ± in the cells is not shown until the source has `n_seeds`."
        if typed and not runs and unshown not in found.notes:
            found.notes.append(unshown)
        if typed and runs:
            self.source.read(runs[0], "n_seeds", "the number of runs")
            if (*SOURCE, "plus_minus") in draft.entries:
                taken = Answer("standard deviations", {})
                found.ask("What follows the ± in the cells?", (*SOURCE, "plus_minus"), taken)

    def _declare_sizes(self, measure: Measure, frame: Frame) -> None:
        found = self.found
        if "item" in found.keys or found.records.family.format in ("lm-eval", "hf-trainer"):
            return
        fields = [own for own in frame.fields(Origin.COLUMN) if _may_be_size(own, measure)]
        for own in fields[:_MOST_OFFERED]:
            sizes = _sizes(frame, own, measure, found.of("task"))
            for task, size in sizes.items():
                alike = len({*sizes.values()}) == 1 and not found.stand_ins
                path = (*SOURCE, "n_items") if alike else ("tasks", task, "n_items")
                self.draft.put(path, size, f"from `{own.name}`")
            if sizes:
                return


def _is_a_part(measure: Measure) -> bool:
    """Whether it is the score of one task or class, as `acc_task3` is and `recall@5` is not."""
    return bool(re.search(r"(task|class|env|label|client|cls)_?\d", "_".join(measure.parsed.extra)))


def _may_be_size(own: Field, measure: Measure) -> bool:
    rest = "_".join(word for word in words(own.name) if not split_of(word))
    same_split = split_of(own.name) in (None, measure.parsed.split or "test")
    return bool(_SIZE.fullmatch(rest)) and same_split and not in_settings(own.name)


def _sizes(frame: Frame, own: Field, measure: Measure, task: list[Field]) -> dict[str, int]:
    """Each task's N from a field. A bare `n` counts only if the scores are shares of it."""
    if not (frame.filled(own).all() and frame.is_whole(own) and frame.determine(task, own)):
        return {}
    sizes, scores = frame.numbers(own), frame.numbers(measure.field)
    counts = scores / (100 if scores.max() > 1 else 1) * sizes
    whole = (abs(counts - np.round(counts)) < 0.01).all() and (sizes % 100).any()
    if sizes.min() < _FEWEST_ITEMS or not (whole or split_of(own.name)):
        return {}
    names = frame.columns[task[0]] if task else [""] * len(frame)
    return dict(zip(names, map(int, sizes), strict=True))
