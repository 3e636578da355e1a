"""A leaderboard on the page: systems by settings and metrics, either way round."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from truedigits.errors import listing, refusal
from truedigits.formats.numbers import marks_text, negated
from truedigits.kinds.leaderboard.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.cells import DASH
from truedigits.layout.grid import ColumnsAndRows, Position, crossed, grouped
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, NO_LEVELS, SYSTEM, TASK, Key, Levels
from truedigits.model.table import Cell, Table
from truedigits.model.text import Sentence, Text, symbol
from truedigits.prose.notes import bold_note, interval_note
from truedigits.prose.sentences import adjustment, comparison_sentences, estimate_sentences
from truedigits.readers.natural import natural_key

_NUMBER = re.compile(
    r"(?P<value>[-−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)"
    r"(?:\s*(?:±|\+/?-)\s*(?P<spread>\d+(?:\.\d+)?))?"
    r"(?P<suffix>[^\d.,]{0,4})",
    re.ASCII,
)
_CITED, _UNRANKED, _DIFFERS = "†", "‡", "*"


@dataclass(frozen=True, kw_only=True)
class _Benchmark(Position):
    """A setting and a metric, on which the systems are scored: by default a column."""

    metric: str

    def key(self, compared: Levels = NO_LEVELS, against: Levels = NO_LEVELS) -> Key:
        return Key(compared=compared, against=against, setting=self.levels, metric=self.metric)

    @property
    def task(self) -> str | None:
        return self.levels.get(TASK)


@dataclass(frozen=True, kw_only=True)
class _Competitor(Position):
    """A system, or its difference from the baseline: by default a row."""

    about: tuple[Cell, ...]
    """One for each heading under `describe`."""
    scores: tuple[Cell, ...]
    """One for each benchmark."""
    mark: str | None = None
    """Why it is not ranked."""


def layout(view: View[Spec]) -> Table:
    benchmarks = _benchmarks(view)
    systems = _systems(view, benchmarks)
    columns, groups = _arranged(view, benchmarks, [*systems, *_differences(view, benchmarks)])
    metric = (
        labels.metric_heading(view.study, view.metrics[0]) if len(view.metrics) == 1 else Text()
    )
    varied = [f for f in view.setting_factors if len({s[f] for s in view.settings if f in s}) > 1]
    caption = view.say(
        "caption-leaderboard",
        metric=metric,
        factors=labels.series([*view.spec.compared, *varied]),
        has_tasks=TASK in varied,
    )
    notes = tuple(_notes(view, benchmarks, systems, metric))
    return Table(columns=columns, groups=groups, caption=caption, notes=notes)


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return *comparison_sentences(view), *estimate_sentences(view)


def _arranged(
    view: View[Spec], benchmarks: Sequence[_Benchmark], competitors: Sequence[_Competitor]
) -> ColumnsAndRows:
    spec = view.spec
    about = [Position(path=(Text.of(name),), section="about") for name in spec.describe]
    rows: Sequence[Position] = competitors
    columns: Sequence[Position] = [*about, *benchmarks]
    body = [(*each.about, *each.scores) for each in competitors]
    stubs = [", ".join(spec.compared)]
    if spec.transpose:
        rows, columns, body = columns, rows, list(zip(*body, strict=True))
        stubs = [*view.setting_factors, "metric"][: max(len(each.path) for each in benchmarks)]
    stubs = [stub.capitalize() for stub in stubs]
    if spec.heading is not None:
        stubs[0] = spec.heading
    return crossed(stubs, rows, columns, body)


def _benchmarks(view: View[Spec]) -> list[_Benchmark]:
    spec, study = view.spec, view.study
    present = {(key.setting, key.metric) for key in view.entries}
    metrics = dict.fromkeys((*spec.metrics, *view.metrics))
    pairs = [
        (setting, metric)
        for setting in _settings(view)
        for metric in dict.fromkeys((*spec.metrics_of(setting.get(TASK), study), *metrics))
        if (setting, metric) in present
    ]
    has_groups = any(study.task(task).group for task in view.tasks if task != AVERAGE)
    # Where each setting has one metric, neighbours can share that metric's heading.
    metric_first = 1 < len(pairs) == len(view.settings) and not (spec.transpose or has_groups)
    return [
        _Benchmark(
            path=_path(view, Key(setting=setting, metric=metric), metric_first),
            levels=setting,
            group=study.task(setting.get(TASK)).group,
            section=AVERAGE if setting.get(TASK) == AVERAGE else "",
            metric=metric,
        )
        for setting, metric in pairs
    ]


def _settings(view: View[Spec]) -> list[Levels]:
    """In the order of their factors' levels. A group's tasks stand together, the average last."""
    order = {
        factor: [None, *_in_order(view, factor, {s[factor] for s in view.settings if factor in s})]
        for factor in view.setting_factors
    }
    if TASK in order:
        tasks = [task for task in order[TASK] if task not in (None, AVERAGE)]
        by_group = grouped(tasks, lambda task: view.study.task(task).group)
        order[TASK] = [None, *chain.from_iterable(by_group.values()), AVERAGE]
    settings = (setting.only(*order) for setting in (NO_LEVELS, *view.settings))
    return sorted(settings, key=lambda each: [order[f].index(each.get(f)) for f in order])


def _in_order(view: View[Spec], factor: str, levels: Iterable[str]) -> list[str]:
    """As the config lists them, and then the rest in natural order."""
    listed = view.spec.listed(factor) or view.study.declared(factor)
    place = {level: i for i, level in enumerate(listed)}
    return sorted(levels, key=lambda level: (place.get(level, len(place)), natural_key(level)))


def _path(view: View[Spec], key: Key, metric_first: bool) -> tuple[Text, ...]:
    """A benchmark's headings: the levels of its setting, its metric, or both."""
    study, arrows = view.study, view.spec.arrows
    if arrows is None:
        arrows = not all(map(study.higher_is_better, view.metrics))
    arrow = labels.arrow(view.higher_is_better(key)) if arrows else ""
    names = [labels.task_label(study, key.setting)] if key.task is not None else []
    names += labels.factor_labels(study, key.setting)
    if not _names_its_metric(view) or (key.task == AVERAGE and view.averages_unlike(key.metric)):
        return (*names[:-1], Text.of(*names[-1:], arrow))
    heading = labels.metric_heading(study, key.metric) + arrow
    return (heading, *names) if metric_first else (*names, heading)


def _names_its_metric(view: View[Spec]) -> bool:
    """Whether the headings do. One metric in many settings is named once, in the caption."""
    return len(view.metrics) > 1 or len(view.settings) < 2


def _systems(view: View[Spec], benchmarks: Sequence[_Benchmark]) -> list[_Competitor]:
    spec, study = view.spec, view.study
    names = _in_order(view, SYSTEM, {*view.systems, *_cited(view, benchmarks)})
    described = dict.fromkeys(heading for name in names for heading in study.system(name).about)
    view.require("describe", spec.describe, list(described))
    systems = [_system(view, name, benchmarks, cited=name not in view.systems) for name in names]
    groups = list(dict.fromkeys(each.group for each in systems))
    if spec.sort or spec.sort_by:
        systems = _sorted(view, systems, benchmarks)
    return sorted(systems, key=lambda each: groups.index(each.group))


def _system(
    view: View[Spec], name: str, benchmarks: Sequence[_Benchmark], *, cited: bool
) -> _Competitor:
    system, levels = view.study.system(name), view.levels_of(name)
    label = view.system_label(name)
    if system.cite:
        label += Text.marked(f" [{system.cite}]", "citation", system.cite)
    mark = _CITED if cited else None if system.ranked else _UNRANKED
    scores = (
        replace(_typed_cell(_published(view, name, benchmark)), key=benchmark.key(levels))
        if cited
        else _score(view, levels, benchmark)
        for benchmark in benchmarks
    )
    return _Competitor(
        path=(label + marks_text((mark,)) if mark else label,),
        levels=levels,
        group=system.group,
        about=tuple(_typed_cell(system.about.get(heading)) for heading in view.spec.describe),
        scores=tuple(scores),
        mark=mark,
    )


def _score(view: View[Spec], system: Levels, benchmark: _Benchmark) -> Cell:
    spec, rounded = view.spec, view.entries.get(benchmark.key(system))
    cell = cells.entry_cell(rounded, view.results.style)
    if rounded is None or cell.number is None:
        return cell
    rank = rounded.entry.rank
    shown = spec.second_best if rank == "second" else spec.bold
    marks = (_DIFFERS,) if spec.significance and _differs(view, system, benchmark) else ()
    return replace(cell, rank=rank if shown else None, marks=marks)


def _differs(view: View[Spec], system: Levels, benchmark: _Benchmark) -> bool:
    baseline = view.levels_of(view.spec.baseline)
    either = (benchmark.key(system, baseline), benchmark.key(baseline, system))
    found = (view.comparisons[key] for key in either if key in view.comparisons)
    return any(each.comparison.verdict != "unresolved" for each in found)


def _differences(view: View[Spec], benchmarks: Sequence[_Benchmark]) -> Iterator[_Competitor]:
    spec = view.spec
    view.require("differences", spec.differences, [s for s in view.systems if s != spec.baseline])
    for name in spec.differences:
        label = labels.difference_label(view.system_label(name), view.system_label(spec.baseline))
        yield _Competitor(
            path=(Text.of(symbol("Δ"), " ", label),),
            section="differences",
            about=(Cell(),) * len(spec.describe),
            scores=tuple(_difference(view, view.levels_of(name), each) for each in benchmarks),
        )


def _difference(view: View[Spec], system: Levels, benchmark: _Benchmark) -> Cell:
    baseline = view.levels_of(view.spec.baseline)
    if direct := view.comparisons.get(benchmark.key(system, baseline)):
        return cells.difference_cell(direct)
    # Among all pairs, this one may have been taken the other way round.
    cell = cells.difference_cell(view.comparisons.get(benchmark.key(baseline, system)))
    return replace(cell, number=cell.number and negated(cell.number))


def _cited(view: View[Spec], benchmarks: Sequence[_Benchmark]) -> list[str]:
    """Those that the table lists or, if it lists none, those with a number that belongs in it."""
    cited = []
    for name in view.spec.systems or view.study.systems:
        if any(_published(view, name, benchmark) for benchmark in benchmarks):
            cited.append(name)
        elif view.spec.systems and view.study.system(name).published:
            raise refusal(
                f"`systems.{name}.published` has no number for table `{view.name}`.",
                f"Give its numbers under {listing(view.tasks or view.metrics)}.",
            )
    return cited


def _published(view: View[Spec], system: str, benchmark: _Benchmark) -> str | None:
    """By task, by task and then metric, or, where the table has one task, by metric."""
    if benchmark.levels.without(TASK):
        # The config cannot say to which of these levels a number belongs.
        return None
    given = view.study.system(system).published
    of_task = given.get(benchmark.task or "")
    if isinstance(of_task, dict):
        return of_task.get(benchmark.metric)
    if of_task is not None:
        first = view.spec.metrics_of(benchmark.task, view.study)[0]
        return of_task if benchmark.metric == first else None
    of_metric = given.get(benchmark.metric)
    return of_metric if isinstance(of_metric, str) and len(view.tasks) < 2 else None


def _typed_cell(typed: str | None) -> Cell:
    """The very digits that were typed, aligned like any others."""
    if typed is None or not typed.strip():
        return cells.MISSING
    if not (found := _NUMBER.fullmatch(typed.strip())):
        return cells.text_cell(typed.strip())
    number = cells.as_printed(found["value"].replace("−", "-"), "The config gives these digits.")
    return Cell(
        number=replace(number, sd=found["spread"]), style="sd", text=Text.of(found["suffix"])
    )


def _sorted(
    view: View[Spec], systems: list[_Competitor], benchmarks: Sequence[_Benchmark]
) -> list[_Competitor]:
    wanted = view.spec.sort_by
    if wanted is not None:
        view.require("sort_by", [wanted], [*view.tasks, *view.metrics])
    matching = [i for i, m in enumerate(benchmarks) if wanted in (None, m.task, m.metric)]
    column = next((i for i in matching if benchmarks[i].task == AVERAGE), matching[0])
    sign = 1 if view.spec.sort == "best-last" else -1

    def place(system: _Competitor) -> float:
        value = _merit(view, system.scores[column], benchmarks[column])
        return math.inf if value is None else sign * value

    return sorted(systems, key=place)


def _merit(view: View[Spec], cell: Cell, benchmark: _Benchmark) -> float | None:
    """The cell's unrounded value, with its sign turned so that more is better."""
    if cell.number is None:
        return None
    entry = view.entries.get(cell.key) if cell.key else None
    value = entry.entry.estimate.value if entry else float(cell.number.value.replace(",", ""))
    return value if value is None or view.higher_is_better(benchmark.key()) else -value


def _notes(
    view: View[Spec], benchmarks: Sequence[_Benchmark], systems: list[_Competitor], metric: Text
) -> Iterator[Text]:
    spec = view.spec
    scores = [cell for system in systems for cell in system.scores]
    if not _names_its_metric(view) and not _caption_names(spec, metric):
        yield metric + "."
    # Column by column, so that the note lists the tasks as the table does.
    keys = (system.scores[i].key for i in range(len(benchmarks)) for system in systems)
    entries = [view.entries[key] for key in keys if key in view.entries]
    differences = [each for key, each in view.comparisons.items() if key.system in spec.differences]
    yield interval_note(view, (*entries, *differences))
    if any(cell.rank for cell in scores):
        yield bold_note(
            view,
            per="row" if spec.transpose else "column",
            within_group=spec.best_within == "group",
            ranked_only=any(system.mark for system in systems),
            bold=spec.bold,
            second=spec.second_best,
        )
    reasons = (each.entry.estimate.reason for each in entries if each.number is None)
    weighted = any(view.study.task(task).weight for task in view.tasks)
    yield view.say(
        "note-leaderboard",
        average=AVERAGE in view.tasks and ("weighted" if weighted else "unweighted"),
        normalized=_normalized(view),
        missing=any(cell.text == DASH for cell in scores),
        undefined=[Text.of(reason.rstrip(".")) for reason in dict.fromkeys(reasons) if reason],
        differs=marks_text((_DIFFERS,)) if spec.significance else Text(),
        baseline=view.system_label(spec.baseline),
        adjustment=adjustment(view),
        family=view.family,
        alpha=view.alpha,
        cited=_outsiders(view, benchmarks, systems, _CITED),
        unranked=_outsiders(view, benchmarks, systems, _UNRANKED),
    )


def _caption_names(spec: Spec, metric: Text) -> bool:
    """The default caption names the metric, but the user's own may not."""
    own = [each for each in (spec.caption, *spec.raw_caption.values()) if each is not None]
    named = all(metric.plain.casefold() in caption.casefold() for caption in own)
    return named and spec.environment != "tabular"


def _normalized(view: View[Spec]) -> dict[str, Text] | None:
    tasks = [task for task in view.tasks if task != AVERAGE]
    some = [view.study.label(TASK, task) for task in tasks if view.is_normalized(task)]
    return {"only": labels.series(some if len(some) < len(tasks) else [])} if some else None


def _outsiders(
    view: View[Spec], benchmarks: Sequence[_Benchmark], systems: list[_Competitor], mark: str
) -> dict[str, object] | None:
    """The rows outside the contest for bold, and those of them that beat its winner."""
    marked = [system for system in systems if system.mark == mark]
    if not marked:
        return None

    def beats_bold(system: _Competitor, i: int) -> bool:
        rivals = (x for x in systems if view.spec.best_within == "table" or x.group == system.group)
        bold = (_merit(view, x.scores[i], benchmarks[i]) for x in rivals if x.scores[i].bold)
        best = max((value for value in bold if value is not None), default=None)
        own = _merit(view, system.scores[i], benchmarks[i])
        return own is not None and best is not None and own > best

    ahead = [
        system for system in marked if any(beats_bold(system, i) for i in range(len(benchmarks)))
    ]
    return {
        "mark": marks_text((mark,)),
        "has_spread": any(c.number and c.number.sd for system in marked for c in system.scores),
        "ahead": labels.series(labels.levels_label(view.study, system.levels) for system in ahead),
        "n_ahead": len(ahead),
    }
