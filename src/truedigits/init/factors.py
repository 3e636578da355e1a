"""Among the fields of whole runs: which are factors, which replicates, and which only names."""

from __future__ import annotations

import re

from truedigits.errors import listing
from truedigits.init.choices import Answer, answer
from truedigits.init.evidence import Evidence
from truedigits.init.frame import FILE, ROW, Field, Origin
from truedigits.init.metric_names import counts_steps
from truedigits.init.names import is_hyperparameter, is_incidental, is_model, is_setting, known_as
from truedigits.init.slots import are_opaque, are_seeds, are_serial
from truedigits.vocabulary import key_of, words

_SERIES = {"version", "trial", "exp", "experiment", "config", "sweep"}
_MOST_FACTORS = 3


def find_factors(evidence: Evidence) -> list[Field]:
    """Bind the seed and the fold, and return the fields that are factors."""
    finder = _FactorFinder(evidence)
    finder.bind_replicates()
    finder.gather()
    finder.name_crowded_runs()
    finder.tell_apart()
    return finder.without_implied()


def _is_run(own: Field) -> bool:
    return key_of(own.name) == "run" or own.name.casefold() == "s"


class _FactorFinder:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.found, self.told = evidence, evidence.found, evidence.told
        self.factors = self.found.told("rows", "columns", "tune")
        self.spare: list[Field] = []
        """The fields that may only name a run."""
        defaults = {} if self.found.from_harness else self.found.records.defaults
        self.tracker_name = defaults.get("system")
        """The field in which a tracker such as W&B names its runs."""

    def bind_replicates(self) -> None:
        found, runs = self.found, self.evidence.runs
        for key in ("seed", "fold"):
            named = [own for own in self.evidence.fields if found.key_named(own) == key]
            named = [own for own in named if own not in self.told and runs.filled(own).all()]
            if key not in found.keys and named:
                best = max(named, key=lambda own: (runs.count([own]), own.is_slot))
                plain = self.evidence.plainest(best)
                found.bind(key, best if plain in self.found.replicates else plain, "by its name")

    def gather(self) -> None:
        """Sort the remaining fields into factors and those that may only name a run."""
        found, runs, is_pooled = self.found, self.evidence.runs, False
        free = [
            own for own in self.evidence.fields if own not in (*self.told, *self.found.replicates)
        ]
        for own in sorted(free, key=self._order):
            if self._is_implied(own, self.factors):
                continue
            run = [*self.factors, *self.found.replicates]
            if runs.is_numeric(own) and own.origin is Origin.COLUMN:
                run += (other for other in self.spare if other.origin is not Origin.PATH)
            if self._may_name_runs(own) or (is_pooled and self._is_unfamiliar(own)):
                self.spare.append(own)
            elif numbers := self._numbering_of(own):
                self._pool(own, numbers)
                is_pooled = True
            elif not runs.determine(run, own) or self._is_by_design(own):
                self.factors.append(own)
            elif self._sorts_seeds(own) and not found.from_harness:
                self.factors.append(own)
                self._ask_of_set_up(own)

    def _is_implied(self, own: Field, others: list[Field]) -> bool:
        """Whether `others` determine it. A number, such as a model's own lr, implies no name."""
        runs = self.evidence.runs
        is_name = not runs.is_numeric(own) and (own.is_slot or self.evidence.is_system(own))
        is_name &= not are_serial(runs.values(own))
        return runs.determine([f for f in others if not (is_name and runs.is_numeric(f))], own)

    def _order(self, own: Field) -> tuple[bool, int, int]:
        """A sort key that puts the likeliest factors first."""
        runs, key = self.evidence.runs, self.found.key_named(own)
        is_text = not runs.is_numeric(own)
        ranks = (
            own.is_slot and self.found.from_harness and known_as(runs.values(own)) == "system",
            key in ("system", "task") and own.text != self.tracker_name,
            own.is_slot or key == "run",
            own.origin is Origin.COLUMN and is_text,
            is_hyperparameter(own.name),
            is_text,
            True,
        )
        size = 0 if own.is_slot else runs.count([own])
        return not runs.filled(own).all(), ranks.index(True), size

    def _may_name_runs(self, own: Field) -> bool:
        """Whether it only counts, is an id, or has a value of its own for each seed."""
        runs, key = self.evidence.runs, self.found.key_named(own)
        values = runs.values(own)
        if own is ROW or are_opaque(values) or own.text == self.tracker_name:
            return True
        if own.origin is Origin.COLUMN and len(values) == len(runs) and are_seeds(values):
            return True  # A rank, or a row's number.
        if is_hyperparameter(own.name) or (key in ("system", "task") and runs.is_numeric(own)):
            return False
        if any(self._goes_with(own, each) for each in self.found.replicates):
            return True
        if key in ("system", "task"):
            return False
        numbers = {number for value in values for number in re.findall(r"\d+", value)[-1:]}
        if own.is_slot or key in ("run", "sample", "item"):
            return are_serial(values) and (_is_run(own) or bool(numbers and are_seeds(numbers)))
        return is_incidental(own.name) and words(own.name)[-1:] != ("name",)

    def _goes_with(self, own: Field, seed: Field) -> bool:
        runs = self.evidence.runs
        pairs = zip(runs.columns[own], runs.columns[seed], strict=True)
        is_name = self._is_unfamiliar(own) or are_serial(runs.values(own))
        return runs.determine([own], seed) and (is_name or all(str(b) in str(a) for a, b in pairs))

    def _is_unfamiliar(self, own: Field) -> bool:
        is_familiar = is_hyperparameter(own.name) or self.found.key_named(own)
        return own.origin is Origin.SETTING and not is_familiar

    def _is_by_design(self, own: Field) -> bool:
        named = self.found.key_named(own) in ("system", "task") or is_setting(own.name)
        declared = own.is_slot or own.origin is Origin.SETTING
        return not self.found.from_harness and (named or declared)

    def _sorts_seeds(self, own: Field) -> bool:
        """Whether each of its values has several seeds, and about as many as the others."""
        runs = self.evidence.runs
        sizes = runs.grouped(runs.codes(own), [*self.factors, own]).size()
        return not counts_steps(own.name) and sizes.min() >= max(2, sizes.max() / 2)

    def _numbering_of(self, own: Field) -> Field | None:
        """The number by which the paths count repeats, if an unfamiliar setting goes with it."""
        runs, named = self.evidence.runs, map(self.evidence.plainest, self.factors)
        if not (self._is_unfamiliar(own) and any(each.origin is Origin.PATH for each in named)):
            return None
        numbers = (f for f in (*self.spare, *self.found.replicates) if f.origin is Origin.PATH)
        counting = (f for f in numbers if not are_opaque(runs.values(f)))
        return next((f for f in counting if runs.determine([*self.factors, own], f)), None)

    def _pool(self, setting: Field, numbers: Field) -> None:
        found = self.found
        self.spare.append(setting)
        found.bind("seed", numbers, "numbered as repeats are")
        found.notes.append(
            f"The numbered runs are pooled as seeds, though their `{setting.name}` differs "
            f"({listing(found.levels(setting), 4)})."
        )
        self._ask_of_set_up(setting, numbers)

    def _ask_of_set_up(self, own: Field, seed: Field | None = None) -> None:
        """Ask whether a field changes the set-up. With `seed`, the draft has pooled the runs."""
        found, handle = self.found, self.found.handles[own]
        more = {"seed": found.handles[seed]} if seed else {}
        does, pooled = found.as_rows("it does", own), answer("it does not", ignore=handle, **more)
        text = f"The seeds differ in `{handle}`. Does that change the set-up?"
        found.ask(text, seed or own, *((pooled, does) if seed else (does, pooled)))

    def name_crowded_runs(self) -> None:
        """Where runs differ in many settings, make their names the factor instead."""
        evidence, runs = self.evidence, self.evidence.runs
        settings = [own for own in self.factors if not own.is_slot and own not in self.told]
        rivals = [own for own in self.factors if not evidence.is_task(own)]
        crowded = len(settings) > _MOST_FACTORS and runs.count(self.factors) > 0.7 * len(runs)
        patchy = len(rivals) == 1 and not runs.filled(rivals[0]).all()
        names = (f for f in self.spare if f.is_slot or f.text == self.tracker_name)
        if (crowded or patchy) and (name := next((f for f in names if runs.identify([f])), None)):
            self.factors = [f for f in self.factors if f not in settings or evidence.is_task(f)]
            self.factors.append(name)
        elif not rivals:  # With a seed of its own for each, systems look like runs.
            taken = (*self.spare, *self.told, *self.found.replicates)
            texts = (f for f in evidence.fields if f not in taken and not runs.is_numeric(f))
            telling = (f for f in texts if not runs.determine(self.factors, f))
            self.factors += [own for own in telling if runs.filled(own).all()][:1]

    def tell_apart(self) -> None:
        """Give a role to each spare field that is needed to tell the runs apart."""
        found = self.found
        for own in sorted(self.spare, key=lambda each: (not _is_run(each), not each.is_slot)):
            runs, known = self.evidence.runs, [*self.factors, *found.of("seed", "fold", "sample")]
            if runs.determine(known, own) or not runs.filled(own).all():
                continue
            again = found.key_named(own) == "sample" or {"trial", "attempt"} & {*words(own.name)}
            if again and "item" in found.keys and own.origin is not Origin.PATH:
                found.bind("sample", own, "repeated answers to one item")
            elif "seed" not in found.keys:
                self._as_seeds_or_not(own)
            elif own.origin is Origin.PATH and are_opaque(runs.values(own)):
                self._keep_latest(own, known)
            elif own.is_slot or runs.count(known) < 0.8 * len(runs):
                self.factors.append(own)

    def _as_seeds_or_not(self, own: Field) -> None:
        """Take a field that counts runs as the seed or as a factor, and ask if that is unsure."""
        found, runs = self.found, self.evidence.runs
        values, in_path = runs.values(own), own.origin is Origin.PATH
        about = {*words(own.name), *words(values[0])}
        # The corner of a table may name its columns, as in `Resamples:`.
        corner = [f for f in runs.columns if f.origin is Origin.COLUMN and not in_path][:1]
        is_run = any(map(_is_run, [own, *corner])) or bool({"run", "s"} & about)
        is_series = bool(_SERIES & about) or are_opaque(values)
        is_bare = all(map(str.isdecimal, values)) and not (in_path and found.is_named(own))
        # Numbered folders with nothing beside them are as often a series of experiments.
        beside = (f.origin in (Origin.PATH, Origin.SETTING) for f in self.factors)
        alone = in_path and not (any(beside) or any(map(self.evidence.is_system, self.factors)))
        alone &= not any(map(is_model, found.records.title.split("/")))
        is_tracked = own.text == self.tracker_name
        as_seeds = (is_run or is_series or is_bare) and not alone
        as_seeds &= not is_tracked or (bool(self.factors) and not found.records.options)
        seeds = answer("independent runs", seed=found.handles[own])
        answers = (seeds, found.as_rows("set-ups", own))[:: 1 if as_seeds else -1]
        if as_seeds:
            found.bind("seed", own, "they repeat under equal settings")
        else:
            self.factors.append(own)
        if not is_tracked and (is_series if as_seeds else are_serial(values)):
            found.ask(f"What are {found.shown(own)}?", own, *answers)

    def _keep_latest(self, own: Field, known: list[Field]) -> None:
        """Of the runs that repeat a seed, keep the last by name."""
        found, runs = self.found, self.evidence.runs
        again = runs.grouped(runs.codes(own), known).cumcount(ascending=False).to_numpy() > 0
        found.superseded = runs.where(again).values(FILE)
        found.frame = found.frame.where(~found.frame.among(FILE, found.superseded))
        self.evidence.runs = runs.where(~again)
        text = f"Some seeds were run again, as in `{found.superseded[0]}`. Which runs count?"
        found.ask(text, ("files",), Answer("the last by name", {}), found.as_rows("all", own))

    def without_implied(self) -> list[Field]:
        """The factors without those that others imply, as a model implies its organisation."""
        evidence, runs, factors = self.evidence, self.evidence.runs, self.factors
        for own in sorted(factors, key=lambda each: (evidence.is_task(each), runs.count([each]))):
            others = [other for other in factors if other != own]
            is_last_task = evidence.is_task(own) and not any(map(evidence.is_task, others))
            if own not in self.told and not is_last_task and self._is_implied(own, others):
                factors = others
        return [own if own in self.told else evidence.plainest(own) for own in factors]
