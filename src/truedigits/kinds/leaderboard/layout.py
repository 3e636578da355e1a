"""A leaderboard on the page: systems by tasks and metrics, either way round."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from truedigits.errors import listing, refusal
from truedigits.formats.numbers import marks_text, negated, symbol
from truedigits.kinds.leaderboard.spec import Spec
from truedigits.layout import cells, labels
from truedigits.layout.cells import DASH, text_cell
from truedigits.layout.labels import difference_label, system_label
from truedigits.layout.view import View
from truedigits.model.keys import AVERAGE, Key
from truedigits.model.table import Cell, Column, Row, RowGroup, Table
from truedigits.model.text import Sentence, Text
from truedigits.prose.notes import bold_note, interval_note
from truedigits.prose.sentences import adjustment, comparison_sentences, estimate_sentences
from truedigits.readers.natural import natural_key


@dataclass(frozen=True)
class Measure:
    task: str | None
    metric: str
    group: str | None
    path: tuple[Text, ...]
    """Its heading: the task, the metric, or both."""

    def key(self, system: str, baseline: str | None = None) -> Key:
        return Key.of(system=system, baseline=baseline, task=self.task, metric=self.metric)


def measures(view: View[Spec]) -> list[Measure]:
    spec, study = view.spec, view.study
    present = {(key.task, key.metric) for key in view.entries}
    named = in_order(set(view.tasks) - {AVERAGE}, spec.tasks or list(study.tasks))
    groups = [study.task(task).group for task in named]
    tasks = [None, *sorted(named, key=lambda task: groups.index(study.task(task).group)), AVERAGE]
    metrics = dict.fromkeys((*spec.metrics, *view.metrics))
    pairs = [
        (task, metric)
        for task in tasks
        for metric in dict.fromkeys((*spec.metrics_of(task, study), *metrics))
        if (task, metric) in present
    ]
    # Where each task has one metric, neighbours can share that metric's heading.
    metric_first = 1 < len(pairs) == len(view.tasks) and not (spec.transpose or any(groups))
    return [
        Measure(t, m, study.task(t).group, _path(view, t, m)[:: -1 if metric_first else 1])
        for t, m in pairs
    ]


def names_its_metric(view: View[Spec]) -> bool:
    """Whether the headings name the metrics. One metric on many tasks is named once, elsewhere."""
    return len(view.metrics) > 1 or len(view.tasks) < 2


def in_order(names: Iterable[str], declared: Sequence[str]) -> list[str]:
    """As the config lists them, and then the rest in natural order."""
    place = {name: i for i, name in enumerate(declared)}
    return sorted(names, key=lambda name: (place.get(name, len(place)), natural_key(name)))


def _path(view: View[Spec], task: str | None, metric: str) -> tuple[Text, ...]:
    study, arrows = view.study, view.spec.arrows
    if arrows is None:
        arrows = not all(map(study.higher_is_better, view.metrics))
    name = labels.task_label(study, task)
    arrow = labels.arrow(view.higher_is_better(task, metric)) if arrows else ""
    if not names_its_metric(view) or (task == AVERAGE and view.averages_unlike(metric)):
        return (name + arrow,)
    heading = labels.metric_heading(study, metric) + arrow
    return (heading,) if task is None else (name, heading)


_NUMBER = re.compile(
    r"(?P<value>[-−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)"
    r"(?:\s*(?:±|\+/?-)\s*(?P<spread>\d+(?:\.\d+)?))?"
    r"(?P<suffix>[^\d.,]{0,4})",
    re.ASCII,
)


def published(view: View[Spec], system: str, measure: Measure) -> str | None:
    """By task, by task and then metric, or, where the table has one task, by metric."""
    given = view.study.system(system).published
    of_task = given.get(measure.task or "")
    if isinstance(of_task, dict):
        return of_task.get(measure.metric)
    if of_task is not None:
        first = view.spec.metrics_of(measure.task, view.study)[0]
        return of_task if measure.metric == first else None
    of_metric = given.get(measure.metric)
    return of_metric if isinstance(of_metric, str) and len(view.tasks) < 2 else None


def typed_cell(typed: str | None) -> Cell:
    """The very digits that were typed, aligned like any others."""
    if typed is None or not typed.strip():
        return cells.MISSING
    if not (found := _NUMBER.fullmatch(typed.strip())):
        return cells.text_cell(typed.strip())
    number = cells.as_printed(found["value"].replace("−", "-"), "The config gives these digits.")
    return Cell(
        number=replace(number, sd=found["spread"]), style="sd", text=Text.of(found["suffix"])
    )


CITED, UNRANKED, DIFFERS = "†", "‡", "*"


@dataclass(frozen=True)
class Line:
    system: str
    label: Text
    group: str | None
    about: tuple[Cell, ...]
    scores: tuple[Cell, ...]
    """One for each measure."""
    mark: str | None = None


def system_lines(view: View[Spec], measures: Sequence[Measure]) -> list[Line]:
    spec, study = view.spec, view.study
    cited = _cited(view, measures)
    names = in_order({*view.systems, *cited}, spec.systems or list(study.systems))
    described = dict.fromkeys(heading for name in names for heading in study.system(name).about)
    view.require("describe", spec.describe, list(described))
    lines = [_line(view, name, measures, cited=name not in view.systems) for name in names]
    groups = list(dict.fromkeys(line.group for line in lines))
    if spec.sort or spec.sort_by:
        lines = _sorted(view, lines, measures)
    return sorted(lines, key=lambda line: groups.index(line.group))


def difference_lines(view: View[Spec], measures: Sequence[Measure]) -> list[Line]:
    spec, study = view.spec, view.study
    view.require("differences", spec.differences, [s for s in view.systems if s != spec.baseline])
    return [
        Line(
            name,
            Text.of(symbol("Δ", r"\Delta"), " ", difference_label(study, name, spec.baseline)),
            None,
            (Cell(),) * len(spec.describe),
            tuple(_difference(view, name, measure) for measure in measures),
        )
        for name in spec.differences
    ]


def merit(view: View[Spec], cell: Cell, measure: Measure) -> float | None:
    """The cell's unrounded value, with its sign turned so that more is better."""
    if cell.number is None:
        return None
    entry = view.entries.get(cell.key) if cell.key else None
    value = entry.entry.estimate.value if entry else float(cell.number.value.replace(",", ""))
    return value if value is None or view.higher_is_better(measure.task, measure.metric) else -value


def _cited(view: View[Spec], measures: Sequence[Measure]) -> list[str]:
    """Those that the table lists or, if it lists none, those with a number that belongs in it."""
    cited = []
    for name in view.spec.systems or view.study.systems:
        if any(published(view, name, measure) for measure in measures):
            cited.append(name)
        elif view.spec.systems and view.study.system(name).published:
            raise refusal(
                f"`systems.{name}.published` has no number for table `{view.name}`.",
                f"Give its numbers under {listing(view.tasks or view.metrics)}.",
            )
    return cited


def _line(view: View[Spec], name: str, measures: Sequence[Measure], *, cited: bool) -> Line:
    system = view.study.system(name)
    label = system_label(view.study, name)
    if system.cite:
        label += Text.marked(f" [{system.cite}]", rf"~\cite{{{system.cite}}}")
    mark = CITED if cited else None if system.ranked else UNRANKED
    scores = (
        replace(typed_cell(published(view, name, measure)), key=measure.key(name))
        if cited
        else _score(view, name, measure)
        for measure in measures
    )
    return Line(
        name,
        label + marks_text((mark,)) if mark else label,
        system.group,
        tuple(typed_cell(system.about.get(heading)) for heading in view.spec.describe),
        tuple(scores),
        mark,
    )


def _score(view: View[Spec], name: str, measure: Measure) -> Cell:
    spec, rounded = view.spec, view.entries.get(measure.key(name))
    cell = cells.entry_cell(rounded, view.results.style)
    if rounded is None or cell.number is None:
        return cell
    rank = rounded.entry.rank
    shown = spec.second_best if rank == "second" else spec.bold
    marks = (DIFFERS,) if spec.significance and _differs(view, name, measure) else ()
    return replace(cell, rank=rank if shown else None, marks=marks)


def _differs(view: View[Spec], name: str, measure: Measure) -> bool:
    baseline = view.spec.baseline or ""
    either = (measure.key(name, baseline), measure.key(baseline, name))
    found = (view.comparisons[key] for key in either if key in view.comparisons)
    return any(each.comparison.verdict != "unresolved" for each in found)


def _difference(view: View[Spec], name: str, measure: Measure) -> Cell:
    baseline = view.spec.baseline or ""
    if direct := view.comparisons.get(measure.key(name, baseline)):
        return cells.difference_cell(direct)
    # Among all pairs, this one may have been taken the other way round.
    cell = cells.difference_cell(view.comparisons.get(measure.key(baseline, name)))
    return replace(cell, number=cell.number and negated(cell.number))


def _sorted(view: View[Spec], lines: list[Line], measures: Sequence[Measure]) -> list[Line]:
    wanted = view.spec.sort_by
    if wanted is not None:
        view.require("sort_by", [wanted], [*view.tasks, *view.metrics])
    matching = [i for i, m in enumerate(measures) if wanted in (None, m.task, m.metric)]
    column = next((i for i in matching if measures[i].task == AVERAGE), matching[0])
    sign = 1 if view.spec.sort == "best-last" else -1

    def place(line: Line) -> float:
        value = merit(view, line.scores[column], measures[column])
        return math.inf if value is None else sign * value

    return sorted(lines, key=place)


Grid = tuple[tuple[Column, ...], tuple[RowGroup, ...]]


def layout(view: View[Spec]) -> Table:
    shown = measures(view)
    lines, differences = system_lines(view, shown), difference_lines(view, shown)
    arrange = _systems_as_columns if view.spec.transpose else _systems_as_rows
    columns, groups = arrange(view, shown, lines, differences)
    metric = (
        labels.metric_heading(view.study, view.metrics[0]) if len(view.metrics) == 1 else Text()
    )
    return Table(
        columns=columns,
        groups=groups,
        caption=view.say("caption-leaderboard", metric=metric, has_tasks=len(view.tasks) > 1),
        notes=tuple(_notes(view, shown, lines, metric)),
    )


def sentences(view: View[Spec]) -> tuple[Sentence, ...]:
    return *comparison_sentences(view), *estimate_sentences(view)


def _systems_as_rows(
    view: View[Spec], shown: Sequence[Measure], lines: list[Line], differences: list[Line]
) -> Grid:
    def rows(some: Sequence[Line]) -> tuple[Row, ...]:
        return tuple(Row((text_cell(line.label), *line.about, *line.scores)) for line in some)

    heading = "System" if view.spec.heading is None else view.spec.heading
    columns = [Column((Text.of(heading),), "left")]
    columns += [Column((Text.of(name),)) for name in view.spec.describe]
    columns += [Column(_under(measure.group, measure.path)) for measure in shown]
    groups = [
        RowGroup(rows(list(members)), Text.of(group or ""))
        for group, members in groupby(lines, key=lambda line: line.group)
    ]
    return tuple(columns), (*groups, *([RowGroup(rows(differences))] if differences else []))


def _systems_as_columns(
    view: View[Spec], shown: Sequence[Measure], lines: list[Line], differences: list[Line]
) -> Grid:
    every = [*lines, *differences]
    depth = max(len(measure.path) for measure in shown)
    stubs = ["Task", "Metric"] if depth == 2 else ["Task" if view.tasks else "Metric"]
    if view.spec.heading is not None:
        stubs[0] = view.spec.heading

    def row(path: Sequence[Text], cells: Sequence[Cell]) -> Row:
        return Row((*map(text_cell, path), *[Cell()] * (depth - len(path)), *cells))

    def scores(i: int) -> Row:
        repeated = depth == 2 and i > 0 and shown[i - 1].task == shown[i].task
        path = (Text(), *shown[i].path[1:]) if repeated else shown[i].path
        return row(path, [line.scores[i] for line in every])

    about = [
        row([Text.of(name)], [line.about[i] for line in every])
        for i, name in enumerate(view.spec.describe)
    ]
    blocks = groupby(range(len(shown)), key=lambda i: (shown[i].group, shown[i].task == AVERAGE))
    groups = [RowGroup(tuple(map(scores, block)), Text.of(key[0] or "")) for key, block in blocks]
    columns = [Column((Text.of(stub),), "left") for stub in stubs]
    columns += [Column(_under(line.group, (line.label,))) for line in every]
    return tuple(columns), (*([RowGroup(tuple(about))] if about else []), *groups)


def _under(group: str | None, path: tuple[Text, ...]) -> tuple[Text, ...]:
    return (Text.of(group), *path) if group else path


def _notes(
    view: View[Spec], shown: Sequence[Measure], lines: list[Line], metric: Text
) -> Iterator[Text]:
    spec = view.spec
    scores = [cell for line in lines for cell in line.scores]
    if not names_its_metric(view) and not _caption_names(spec, metric):
        yield metric + "."
    # Column by column, so that the note lists the tasks as the table does.
    keys = (line.scores[i].key for i in range(len(shown)) for line in lines)
    entries = [view.entries[key] for key in keys if key in view.entries]
    differences = [each for key, each in view.comparisons.items() if key.system in spec.differences]
    yield interval_note(view, (*entries, *differences))
    if any(cell.rank for cell in scores):
        yield bold_note(
            view,
            per="row" if spec.transpose else "column",
            within_group=spec.best_within == "group",
            ranked_only=any(line.mark for line in lines),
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
        differs=marks_text((DIFFERS,)) if spec.significance else Text(),
        baseline=labels.system_label(view.study, spec.baseline),
        adjustment=adjustment(view),
        family=view.family,
        alpha=view.alpha,
        cited=_outsiders(view, shown, lines, CITED),
        unranked=_outsiders(view, shown, lines, UNRANKED),
    )


def _caption_names(spec: Spec, metric: Text) -> bool:
    """The default caption names the metric, but the user's own may not."""
    own = [caption for caption in (spec.caption, spec.caption_latex) if caption is not None]
    named = all(metric.plain.casefold() in caption.casefold() for caption in own)
    return named and spec.environment != "tabular"


def _normalized(view: View[Spec]) -> dict[str, Text] | None:
    tasks = [task for task in view.tasks if task != AVERAGE]
    some = [labels.task_label(view.study, task) for task in tasks if view.is_normalized(task)]
    return {"only": labels.series(some if len(some) < len(tasks) else [])} if some else None


def _outsiders(
    view: View[Spec], shown: Sequence[Measure], lines: list[Line], mark: str
) -> dict[str, object] | None:
    """The rows outside the contest for bold, and those of them that beat its winner."""
    marked = [line for line in lines if line.mark == mark]

    def beats_bold(line: Line, i: int) -> bool:
        rivals = (x for x in lines if view.spec.best_within == "table" or x.group == line.group)
        bold = (merit(view, x.scores[i], shown[i]) for x in rivals if x.scores[i].bold)
        best = max((value for value in bold if value is not None), default=None)
        own = merit(view, line.scores[i], shown[i])
        return own is not None and best is not None and own > best

    ahead = [line for line in marked if any(beats_bold(line, i) for i in range(len(shown)))]
    if not marked:
        return None
    return {
        "mark": marks_text((mark,)),
        "has_spread": any(c.number and c.number.sd for line in marked for c in line.scores),
        "ahead": labels.series(labels.system_label(view.study, line.system) for line in ahead),
        "n_ahead": len(ahead),
    }
