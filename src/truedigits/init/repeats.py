"""What tells apart the rows of one system on one task: settings, seeds, samples or steps."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from truedigits.errors import listing
from truedigits.init import axes
from truedigits.init.binding import SOURCE, Binding
from truedigits.init.draft import Question
from truedigits.init.evidence import IN_FIELD, IN_PATH, SET_UP, plain
from truedigits.init.meanings import read_name
from truedigits.init.scores import candidates
from truedigits.init.template import STAMP, are_seeds
from truedigits.init.wide import POSITION
from truedigits.init.words import is_hyperparameter, is_incidental, is_setting
from truedigits.vocabulary import key_of, words

_LONGEST_LIST_OF_SEEDS = 20
_FEW = 4
_YES, _NO = "it does", "it does not"
_SERIES = {"version", "trial", "exp", "experiment", "config", "sweep", "layer", "level", "k"}
_HARNESS_FIELDS = ("n_shot", "task_version", "config.fewshot_seed", "config.random_seed")
_SEEDS, _STEPS, _SETUPS = "they are seeds", "they are steps of training", "they are set-ups"


@dataclass
class Repeats:
    binding: Binding
    score: str
    per_item: bool
    runs: list[str]
    """The axes that only count, and may be runs."""

    def assign(self) -> None:
        self._settings()
        for axis in self.runs:
            self._run(axis)
        self._step()
        self._other_fields()
        self._groups_of_seeds()
        self._rows()
        if not self.binding.determine(SET_UP, "system", "task"):
            remark = "The config files beside one system's runs differ. Check that they are seeds."
            self.binding.draft.remarks.append(remark)

    def _settings(self) -> None:
        """Runs whose hyperparameters differ are not seeds."""
        binding = self.binding
        for name in binding.evidence.fields:
            data = binding.evidence
            if not is_setting(plain(name)) or binding.determine(name, "system", "task"):
                continue
            if (
                data.numbers(name) is None
                and not is_hyperparameter(plain(name))
                and binding.is_each_runs_own(name)
            ):
                continue  # A link or a title.
            run = [*binding.columns("system", "task", "seed"), *self.runs]
            every = [*binding.roles.values(), *self.runs, *binding.named("step")[:1]]
            if data.identify(every) and not data.determine(run, name):
                continue  # It follows a schedule, or describes an item.
            own = [axis for axis in self.runs if data.determine([axis], name)]
            alone = len(data.groups(own[:1])) <= 2 * len(data.groups(self._all_settings()))
            if own and alone and binding.is_free("system") and binding.is_free("seed"):
                why = f"the runs differ in `{plain(name)}`, so they are not seeds"
                binding.bind("system", own[0], why)
            else:
                # A folder named after the setting also reaches the rows that do not state it.
                size = len(data.values(name))
                folders = (a for a in own if a in data.hints and len(data.values(a)) == size)
                binding.set_apart(next(folders, name))

    def _all_settings(self) -> list[str]:
        return [name for name in self.binding.evidence.fields if is_setting(plain(name))]

    def _run(self, axis: str) -> None:
        binding, data = self.binding, self.binding.evidence
        grouping = binding.determine(
            axis, "system", "task", "seed"
        ) and not binding.is_each_runs_own(axis)
        if binding.determine(axis, *binding.roles) and not grouping:
            return
        if binding.determine(axis, "system", "task"):
            return
        hint = data.hints.get(axis, plain(axis))
        ordered = hint == POSITION or key_of(hint) == "sample"
        again = (
            ordered or axis == data.defaults.get("sample") or {"trial", "attempt"} & {*words(hint)}
        )
        if again and not binding.is_free("item") and binding.is_free("sample"):
            binding.bind("sample", axis, "repeated answers to one item")
        elif not binding.is_free("seed"):
            self._beside_seeds(axis, ordered=ordered)
        elif why := self._why_seeds(axis, hint):
            binding.bind("seed", axis, why)
        else:
            text = f"Are {listing(data.values(axis), 3)} independent runs of one set-up?"
            answer = binding.draft.fork(text, [_STEPS if ordered else _SETUPS, _SEEDS])
            if answer == _SETUPS:
                binding.set_apart(axis)
            else:
                binding.bind("seed" if answer == _SEEDS else "step", axis, answer)

    def _beside_seeds(self, axis: str, *, ordered: bool) -> None:
        binding = self.binding
        text = f"Within one run, what are {listing(binding.evidence.values(axis), 3)}?"
        if not ordered or not binding.is_free("step"):
            binding.set_apart(axis)
        else:
            answer = binding.draft.fork(text, [_STEPS, "they are test cases"])
            binding.bind("step" if answer == _STEPS else "item", axis, answer)

    def _why_seeds(self, axis: str, hint: str) -> str | None:
        data = self.binding.evidence
        if hint == POSITION:
            # A list under a metric's own name is as often a history.
            history = bool(words(plain(self.score)))
            history |= axes.drifts(data, self.binding.columns("system", "task"), self.score)
            short = len(data.values(axis)) <= _LONGEST_LIST_OF_SEEDS
            return "a short list of scores with no trend" if short and not history else None
        # Numbered folders with no system above them are as often a series of experiments.
        lone = axis.startswith(IN_PATH) and self.binding.is_free("system")
        unlike = not self.binding.determine(SET_UP, "system", "task")
        if lone or unlike or hint == STAMP or is_setting(hint) or _SERIES.intersection(words(hint)):
            return None
        # The corner of a table may name its columns, as in `Resamples:`.
        corner = plain(data.fields[0]) if axis.startswith(IN_FIELD) else ""
        for name in (hint, corner):
            if key_of(name) in ("run", "seed"):
                shared = words(name)[0].startswith(("fold", "resample"))
                caveat = ", but they share data, so the intervals hold for these data only"
                return f"`{name}` counts repeated runs{caveat * shared}"
        bare = axis.startswith(IN_PATH) and are_seeds(data.values(axis))
        return "numbered as seeds are" if bare else None

    def _step(self) -> None:
        binding, data = self.binding, self.binding.evidence
        run = list(binding.roles.values())
        if binding.is_free("step") and not data.identify(run):
            logged = data.format not in ("csv", "tsv", "json", "jsonl", "xlsx", "parquet")
            for name in binding.varying("step"):
                if logged or axes.is_curve(data, run, name):
                    binding.bind("step", name, "by its name")
                    return

    def _other_fields(self) -> None:
        """A field of another name that is needed to tell the rows apart."""
        binding = self.binding
        scores = candidates(binding.evidence)
        for name in binding.evidence.fields:
            data = binding.evidence
            if binding.identified() or (self.per_item and binding.is_free("item")):
                return
            if data.from_harness:
                if name in _HARNESS_FIELDS and not binding.determine(name, *binding.roles):
                    self._run(name) if "seed" in name else binding.set_apart(name)
                continue
            measured = name == self.score or (
                name in scores and any(v % 1 for v in data.present(name))
            )
            few = 1 < len(data.values(name)) <= len(data) / 2 and all(data.columns[name])
            stopped_at = any(key_of(word) == "step" for word in words(name))
            if (
                few
                and not (measured or stopped_at)
                and data.identify([*binding.roles.values(), name])
            ):
                self._run(name)

    def _groups_of_seeds(self) -> None:
        """A field that sorts one system's seeds into groups may be a setting of unknown name."""
        binding = self.binding
        if binding.is_free("seed") or binding.evidence.from_harness:
            return
        for name in binding.evidence.fields:
            text = f"The seeds differ in `{plain(name)}`. Does that change the set-up?"
            if self._sorts_seeds(name) and binding.draft.fork(text, [_YES, _NO]) == _YES:
                binding.set_apart(name)

    def _sorts_seeds(self, name: str) -> bool:
        binding, data = self.binding, self.binding.evidence
        if name == self.score or is_incidental(plain(name)) or not all(data.columns[name]):
            return False
        reading = read_name(plain(name))
        if data.numbers(name) and (reading is None or reading.meaning):
            return False
        cell = binding.columns("system", "task")
        if not 1 < len(data.values(name)) <= _FEW or data.determine(cell, name):
            return False
        # A design gives each set-up several seeds, and about as many as the others.
        runs = set(data.keys([*cell, name, binding.roles["seed"]]))
        sizes = Counter(run[:-1] for run in runs).values()
        planned = min(sizes) >= max(2, max(sizes) / 2)
        return planned and binding.determine(name, "system", "task", "seed")

    def _rows(self) -> None:
        binding = self.binding
        if binding.identified() or not binding.is_free("item") or binding.evidence.from_harness:
            return
        if self.per_item:
            why = "no ids; if all files list the same items in order, `aligned-items` pairs them"
            binding.draft.put((*SOURCE, "rows"), "items", why)
            return
        keyed = len(binding.evidence.groups(binding.roles.values()))
        if not binding.is_free("seed") and keyed > len(binding.evidence) / 2:
            return  # A few runs were logged twice, and validation names them.
        options = {"seeds": "an independent run"} if binding.is_free("seed") else {}
        text = "Several rows share all their keys. What is a row?"
        binding.draft.decide((*SOURCE, "rows"), Question(text, options | {"items": "a test case"}))
