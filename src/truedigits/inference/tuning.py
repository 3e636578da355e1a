"""`tune`: each cell keeps the hyperparameters with the best mean of a validation metric."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from statistics import fmean

import numpy as np

from truedigits.config.study import Study
from truedigits.config.table import ScoresSpec, TableSpec, Tune
from truedigits.errors import count, listing, refusal
from truedigits.inference.design import design_for
from truedigits.inference.observations import Observations, alignment
from truedigits.inference.selection import select_settings, select_systems
from truedigits.inference.warnings import undeclared_direction
from truedigits.model.findings import BuildWarning, Tuning
from truedigits.model.keys import NO_LEVELS, TASK, Key, Levels
from truedigits.model.levels import NO_LEVEL
from truedigits.model.likeness import grouped, without_noise
from truedigits.model.variance import SEEDS
from truedigits.scores.naming import cell_name
from truedigits.scores.scores import ColumnInfo, Scores
from truedigits.scores.warnings import DATA_CODES, data_warnings
from truedigits.stats.arrays import Floats

_Values = dict[Levels, dict[Levels, float]]
"""By candidate, and then by the cell in which it was measured."""

# A correlation from which intervals cover under 90%, and enough runs to see it.
_SHARED_LUCK, _LEAST_DF = 0.7, 10


def tuned(scores: Scores, spec: TableSpec, study: Study) -> tuple[Scores, tuple[Tuning, ...]]:
    """The scores of the chosen runs alone, as if no others had been tried, and the choices."""
    if spec.tune is None:
        return scores, ()
    tuner = _Tuner(scores, spec, spec.tune, study)
    kept: dict[Levels, list[str] | None] = {}
    tunings: list[Tuning] = []
    for place, cells in grouped(tuner.cells, tuner.place_of).items():
        for run, choice in tuner.choices(place, cells):
            tunings.append(choice)
            tuner.check_choice(choice, cells, run)
            for cell in (cell for cell in cells if cell.only(*spec.tune.over) == choice.chosen):
                kept[cell] = None if run is None else [*(kept.get(cell) or ()), run]
    tuner.check(kept, tunings)
    narrowed = replace(scores, info=tuner.info(tunings)).without_factors(spec.tune.over, kept)
    inherited = (
        replace(each, levels=each.levels.without(*spec.tune.over))
        for each in scores.warnings
        if _still_holds(each, kept, spec.tune)
    )
    warnings = dict.fromkeys([*inherited, *data_warnings(narrowed), *tuner.warnings])
    return replace(narrowed, warnings=tuple(warnings)), tuple(tunings)


def _still_holds(warning: BuildWarning, kept: Collection[Levels], tune: Tune) -> bool:
    """Warnings about the data are given again for the chosen runs."""
    if warning.code in DATA_CODES:
        return warning.code == "similar-ids"
    return not warning.levels.only(*tune.over) or warning.levels in kept


@dataclass(frozen=True, eq=False)
class _Tuner:
    scores: Scores
    spec: TableSpec
    tune: Tune
    study: Study
    warnings: list[BuildWarning] = field(default_factory=list)
    _candidates: dict[str, dict[Levels, Observations]] = field(default_factory=dict)

    @cached_property
    def cells(self) -> list[Levels]:
        """A task that the table does not show has no say in a shared choice."""
        select_systems(self.scores, self.spec, self.study)  # It refuses names that match nothing.
        select_settings(self.scores, self.spec, self.study)
        shown = [cell for cell in self.scores.cells if self.spec.shows(cell)]
        return shown or list(self.scores.cells)

    @cached_property
    def validation(self) -> dict[Levels, Observations]:
        return self._observed(self.tune.by, self.cells)

    def place_of(self, cell: Levels) -> Levels:
        """What the cells of one choice have in common."""
        if cell in self._untuned:
            return self._result_of(cell)
        return self._result_of(cell).without(*self.tune.shared)

    def _result_of(self, cell: Levels) -> Levels:
        rolled_up = (factor for factor in self.spec.averaged if factor not in self.tune.per)
        return cell.without(*self.tune.over, *rolled_up)

    @cached_property
    def _untuned(self) -> set[Levels]:
        """Those without hyperparameters, which a choice that they shared would leave out."""
        results = grouped(self.cells, self._result_of).values()
        plain = (
            own for own in results if all(c[f] == NO_LEVEL for c in own for f in self.tune.over)
        )
        return {cell for own in plain for cell in own}

    def choices(
        self, place: Levels, cells: Sequence[Levels]
    ) -> Iterator[tuple[str | None, Tuning]]:
        """One, or with `per_seed` one for each run, by its name."""
        candidates = tuple(dict.fromkeys(cell.only(*self.tune.over) for cell in cells))
        cell, part = place.without(*self.tune.per), place.only(*self.tune.per)
        if len(candidates) == 1:
            yield None, Tuning(cell=cell, part=part, chosen=candidates[0], tried=candidates)
            return
        measured = {each: self.validation[each] for each in cells if each in self.validation}
        runs: list[str | None] = []
        if self.tune.per_seed:
            # A run with only a reported score must be refused, and not just left out.
            scored = (self._reported.get(each, ()) for each in cells)
            runs += dict.fromkeys(chain(*(own.ids.runs for own in measured.values()), *scored))
        unit = next((own.replicate for own in measured.values()), SEEDS)
        for run in runs or [None]:
            values: _Values = {candidate: {} for candidate in candidates}
            for each, own in measured.items():
                if (value := own.value if run is None else own.by_run.get(run)) is not None:
                    values[each.only(*self.tune.over)][each.without(*self.tune.over)] = value
            label = NO_LEVELS if run is None else Levels({unit.key: run})
            means = self._means(values, place | label)
            chosen = max(means, key=means.__getitem__)
            yield run, Tuning(cell=cell, part=part | label, chosen=chosen, tried=tuple(means))

    def check_choice(self, choice: Tuning, cells: Sequence[Levels], run: str | None) -> None:
        """A result that only other candidates have would vanish without a word."""
        for result, own in grouped(cells, lambda each: each.without(*self.tune.over)).items():
            chosen = next((c for c in own if c.only(*self.tune.over) == choice.chosen), None)
            if run is None:
                lost = chosen is None
            else:
                scored = [each for each in own if run in self._reported.get(each, ())]
                lost = bool(scored) and chosen not in scored
            if lost:
                place = result if run is None else result | choice.part
                self.warnings.append(
                    BuildWarning(
                        "chosen-missing",
                        f"{cell_name(place)} has no result with {_name(choice.chosen)}, which "
                        "`tune` chose, so it is left out. Add that run.",
                        "Results that lack the chosen hyperparameters are left out.",
                    )
                )

    @cached_property
    def _reported(self) -> dict[Levels, tuple[str, ...]]:
        """The names of each cell's runs that have a metric of the table."""
        names: dict[Levels, tuple[str, ...]] = {}
        for cell in self.cells:
            for metric in self.spec.metrics_of(cell.get(TASK), self.study):
                columns = self.study.metric(metric).required_columns(metric)
                if runs := self.scores.runs(cell, *columns):
                    names[cell] = (*names.get(cell, ()), *runs.seeds)
        return names

    def check(self, kept: Mapping[Levels, list[str] | None], tunings: Sequence[Tuning]) -> None:
        for metric in self.spec.metrics_in_use(self.study):
            if metric in self._selected:
                self.warnings.append(_on_reported(self.tune, metric))
            elif any(len(each.tried) > 1 for each in tunings):
                self.warnings.extend(self._shared_luck(metric))
            if self.tune.per_seed:
                self._check_items(self._observed(metric, kept))
        self.warnings.extend(self._uneven_searches(tunings))
        self.warnings.extend(undeclared_direction([self.tune.by], self.study))

    def info(self, tunings: Sequence[Tuning]) -> dict[tuple[Levels, str], ColumnInfo]:
        """With the number of candidates from which a column chose its own cell."""
        columns = {name for m in self._selected for name, _ in self.study.metric(m).columns(m)}
        tried: dict[Levels, int] = {}
        for each in tunings:
            place = each.cell | each.part.only(*self.tune.per)
            tried[place] = max(tried.get(place, 1), len(each.tried))
        info = dict(self.scores.info)
        for (cell, column), known in info.items():
            if column in columns and (n := tried.get(place := self.place_of(cell), 1)) > 1:
                own = None if self.tune.per_seed else known.tried and n
                info[cell, column] = replace(known, tried=own, choice=place.name or "")
        return info

    @cached_property
    def _selected(self) -> list[str]:
        """The table's metrics that `by` gives away."""
        metrics = self.spec.metrics_in_use(self.study)
        return [name for name in metrics if self._is_within_by(name) or self._is_a_copy(name)]

    def _of_candidates(self, metric: str) -> dict[Levels, Observations]:
        """Nothing for a judge's corrected score, since people label only the winner's answers."""
        if metric not in self._candidates:
            is_labelled = self.study.metric(metric).human_column
            self._candidates[metric] = self._observed(
                metric, () if is_labelled else self.validation
            )
        return self._candidates[metric]

    def _shared_luck(self, metric: str) -> Iterator[BuildWarning]:
        """A run that is lucky on both scores is chosen for its luck, and then reported with it."""
        luck: list[Floats] = []
        for cell, own in self._of_candidates(metric).items():
            task, chosen_by = cell.get(TASK), self.validation[cell].by_run
            runs = [(x, chosen_by[run]) for run, x in own.by_run.items() if run in chosen_by]
            # Where the items' noise is the larger part of an interval, it has room for the bias.
            if len(runs) > 1 and 2 * own.spread.run_variance > own.spread.variance:
                sign = 1 if self._rises(task) == self.study.higher_is_better(metric, task) else -1
                luck.append((np.array(runs) - np.mean(runs, axis=0)) * [1, sign])
        if sum(len(each) - 1 for each in luck) < _LEAST_DF:
            return
        x, y = np.concatenate(luck).T
        if x @ y > _SHARED_LUCK * np.sqrt((x @ x) * (y @ y)):
            yield BuildWarning(
                "shared-luck",
                f"Runs that do well on `{self.tune.by}` also do well on `{metric}`, so the winners "
                "of `tune` were partly lucky, and their scores are somewhat too good. For a "
                "safe interval, run the chosen settings again on fresh seeds, and report those.",
            )

    def _observed(self, metric: str, cells: Collection[Levels]) -> dict[Levels, Observations]:
        design, roles = design_for(self.scores, self.study, metric), self.scores.roles
        found = {}
        for cell in cells:
            setting = roles.setting_of(cell)
            key = Key(compared=cell.without(*setting), setting=setting, metric=metric)
            if (own := design.metric.observe(key)) is not None:
                found[cell] = own
        return found

    def _means(self, values: _Values, place: Levels) -> dict[Levels, float]:
        """Higher is better. Only means over the same cells can be compared."""
        every = {cell for own in values.values() for cell in own}
        whole = {
            candidate: own for candidate, own in values.items() if own and len(own) == len(every)
        }
        lacks = f"`{self.tune.by}`" + " for all that share the choice" * (len(every) > 1)
        if not whole:
            raise refusal(
                f"no level of {listing(self.tune.over)} has {lacks}, for {cell_name(place)}.",
                "Add those results, or choose by another metric.",
            )
        if len(whole) < len(values):
            left_out = listing(_name(each) for each in values if each not in whole)
            message = f"For {cell_name(place)}, {left_out} could not be chosen: it lacks {lacks}."
            self.warnings.append(BuildWarning("not-tried", message))

        def merit(cell: Levels, value: float) -> float:
            return value if self._rises(cell.get(TASK)) else -value

        weights = self._weights(whole)
        means = {
            candidate: fmean([merit(cell, own[cell]) for cell in weights], [*weights.values()])
            for candidate, own in whole.items()
        }
        # A tie goes to the first.
        return {candidate: without_noise(mean) for candidate, mean in means.items()}

    def _rises(self, task: str | None) -> bool:
        """A task's `normalize` turns `by` round only where it was applied to it."""
        by = self.tune.by
        applied = self.study.metric(by).compute or self.study.task(task).metric in (None, by)
        return self.study.higher_is_better(by, task if applied else None)

    def _weights(self, values: _Values) -> dict[Levels, float]:
        """Rolled-up levels weigh as in the table, and those that share a choice weigh the same."""
        cells, averaged = list(next(iter(values.values()))), self.spec.averaged
        sizes = {
            cell: max(self.validation[cell | each].n_items or 0 for each in values)
            for cell in cells
        }
        by_items = isinstance(self.spec, ScoresSpec) and self.spec.weights == "items"
        by_items = by_items and all(sizes.values())
        weights: dict[Levels, float] = {}
        for result in grouped(cells, lambda cell: cell.without(*averaged)).values():
            shares: dict[Levels, float] = {}
            for task, own in grouped(result, lambda cell: cell.get(TASK)).items():
                each = (self.study.task(task).weight or 1.0) / len(own)
                shares |= {cell: sizes[cell] if by_items else each for cell in own}
            weights |= {cell: share / sum(shares.values()) for cell, share in shares.items()}
        return weights

    def _is_within_by(self, metric: str) -> bool:
        """Whether `by` is made from all that the metric is, as an error rate is from accuracy."""

        def fields(name: str) -> set[str]:
            columns = self.study.metric(name).required_columns(name)
            return {each for column in columns for each in self.study.fields_of(column)}

        exact = self.spec.is_exact(metric, self.study)
        return metric == self.tune.by or (not exact and fields(metric) <= fields(self.tune.by))

    def _is_a_copy(self, metric: str) -> bool:
        """The reported score may have been read a second time, under another name."""
        if len(self.validation) < 2:
            return False
        reported = self._of_candidates(metric)
        return len(reported) == len(self.validation) and all(
            own.runs.tolist() == reported[cell].runs.tolist()
            for cell, own in self.validation.items()
        )

    def _check_items(self, observed: Mapping[Levels, Observations]) -> None:
        for cell, own in grouped(observed, lambda each: each.without(*self.tune.over)).items():
            parts = [observed[each] for each in own]
            if any(p.grid is not None for p in parts) and not alignment(parts).same_items:
                raise refusal(
                    f"the runs that `per_seed` chose for {cell_name(cell)} have different items.",
                    "Give an item the same id in every run.",
                )

    def _uneven_searches(self, tunings: Sequence[Tuning]) -> Iterator[BuildWarning]:
        """A system without hyperparameters had nothing to search."""
        searched = (each for each in tunings if {*each.chosen.values()} != {NO_LEVEL})
        compared = self.spec.compared
        for rivals in grouped(searched, lambda each: each.cell.without(*compared)).values():
            few, many = (pick(rivals, key=lambda each: len(each.tried)) for pick in (min, max))
            if len(few.tried) < len(many.tried):
                yield BuildWarning(
                    "uneven-search",
                    f"{cell_name(many.cell)} was chosen from {len(many.tried)} candidates, but "
                    f"{cell_name(few.cell)} from {count(len(few.tried), 'candidate')}. "
                    "A wider search flatters a system.",
                    "The searches differ in size.",
                )
                return


def _name(candidate: Levels) -> str:
    return ", ".join(f"{factor} {level}" for factor, level in candidate.items())


def _on_reported(tune: Tune, metric: str) -> BuildWarning:
    return BuildWarning(
        "best-on-reported",
        f"`tune` chooses {listing(tune.over)} by `{tune.by}`, the very score that is reported, "
        "which makes it too good. Choose by a validation metric.",
        "Hyperparameters were chosen by the reported score itself, which is optimistic.",
        metric=metric,
    )
