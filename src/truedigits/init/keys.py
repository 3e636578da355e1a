"""Finding the axes along which the results vary, and which are systems, tasks and items."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from truedigits.errors import listing
from truedigits.init import axes
from truedigits.init.binding import Binding
from truedigits.init.evidence import IN_FIELD, plain
from truedigits.init.repeats import Repeats
from truedigits.init.template import STAMP
from truedigits.init.wide import POSITION
from truedigits.init.words import is_benchmark, is_model, is_setting, known_as
from truedigits.vocabulary import key_of, words

_MANY = 20
_NAMED = ("system", "task")
_NUMBERED = (*_NAMED, "seed", "step", "item")
_CLUSTER = re.compile(
    r"(doc_)?(cluster|passage|context|article|story|repo|patient|speaker|conversation)(_id|_name)?"
)
_VAGUE_ITEMS = {"id", "idx", "index", "uid", "guid", "task"}


@dataclass
class Keys:
    binding: Binding
    score: str
    per_item: bool
    """The scores are right-or-wrong answers, or predictions."""
    folders: list[str]
    """The parts of the path that all files share."""
    _unnamed: list[str] = field(default_factory=list)
    _runs: list[str] = field(default_factory=list)

    def assign(self) -> None:
        self._bind_named()
        self._bind_item()
        for mark in self.binding.evidence.hints:
            self._sort_slot(mark)
        self._find_text_axes()
        self._bind_unnamed()
        Repeats(self.binding, self.score, self.per_item, self._runs).assign()
        self._suggest_cluster()

    def _suggest_cluster(self) -> None:
        """Questions about one passage succeed or fail together, and so count for less."""
        binding, data = self.binding, self.binding.evidence
        if binding.is_free("item"):
            return
        for name in data.fields:
            if (
                _CLUSTER.fullmatch("_".join(words(name)))
                and name not in binding.roles.values()
                and 1 < len(data.values(name)) < len(data.values(binding.roles["item"]))
                and binding.determine(name, "task", "item")
            ):
                binding.draft.remarks.append(
                    f"Several items share one `{plain(name)}`. If they are alike in difficulty, "
                    f"intervals are too narrow until you add `cluster: {plain(name)}` to `columns`."
                )
                return

    def _bind_named(self) -> None:
        binding = self.binding
        for key in ("system", "task", "seed"):
            if varying := binding.varying(key):
                binding.bind(key, varying[0], "by its name")
            elif key != "seed" and (named := binding.named(key)):
                binding.fixed[key] = named[0]
        if self._only_names_runs():
            self._runs.append(binding.roles.pop("system"))
        for name in binding.varying("run") + binding.varying("sample"):
            numbering = axes.is_numbering(binding.evidence.values(name))
            (self._runs if numbering else self._unnamed).append(name)

    def _only_names_runs(self) -> bool:
        """Whether a tracker's runs have seeds, and names that say nothing about their system."""
        binding, data = self.binding, self.binding.evidence
        name = data.defaults.get("system", "")
        if data.from_harness or binding.is_free("seed") or binding.roles.get("system") != name:
            return False
        settings = [field for field in data.fields if is_setting(plain(field))]
        repeated = len(data.groups(settings)) * 2 <= len(data.values(name))
        return bool(settings) and repeated and axes.is_numbering(data.values(name))

    def _bind_item(self) -> None:
        binding, data = self.binding, self.binding.evidence
        if default := data.defaults.get("item"):
            binding.bind("item", default, "the format's own")
            self._runs += [name for name in binding.named("sample") if name not in self._runs]
            return
        ids = binding.varying("item") or binding.varying("sample")
        if not ids:
            return
        best = max(ids, key=lambda name: (len(data.values(name)), -len(data.values(name)[0])))
        vague = (
            _VAGUE_ITEMS.issuperset(words(plain(best).rpartition(".")[2]))
            or words(best)[0] == "episode"
        )
        shared = _MANY <= len(data.values(best)) < len(data) and words(best)[0] != "episode"
        if self.per_item or shared or not vague:
            binding.bind("item", best, "by its name")
            self._runs = [name for name in self._runs if name != best]
            self._unnamed = [name for name in self._unnamed if name != best]

    def _sort_slot(self, mark: str) -> None:
        binding, data = self.binding, self.binding.evidence
        values, hint = data.values(mark), data.hints[mark]
        key, numbering = key_of(hint), axes.is_numbering(values)
        if len(values) < 2 or mark in binding.placeholders:
            return
        for role in ("system", "task", "seed"):
            if (own := binding.roles.get(role)) and self._stands_for(mark, role, own):
                binding.bind(role, mark, f"as in the files' `{plain(own)}`")
                return
        if binding.determine(mark, "system", "task") or self._names_one_run(mark):
            return
        answers = self.per_item and mark.startswith(IN_FIELD) and len(values) >= _MANY
        if answers and binding.is_free("item") and not known_as(values):
            paired = ", in the same order for all systems" * (hint == POSITION)
            binding.bind("item", mark, f"right-or-wrong answers{paired}")
        elif key and binding.is_free(key) and key in (_NUMBERED if numbering else _NAMED):
            binding.bind(key, mark, f"it follows `{hint}`")
        else:
            (self._runs if numbering or hint == STAMP else self._unnamed).append(mark)

    def _names_one_run(self, mark: str) -> bool:
        """Whether a slot is each run's own folder, called by an id or after its seed."""
        binding, data = self.binding, self.binding.evidence
        if not binding.is_each_runs_own(mark):
            return False
        pairs = set(data.keys([mark, binding.roles["seed"]]))
        return axes.is_numbering(data.values(mark)) or all(str(s) in str(n) for n, s in pairs)

    def _stands_for(self, mark: str, role: str, own: str) -> bool:
        data = self.binding.evidence
        if data.columns[mark] == data.columns[own]:
            return True
        # One model goes by several names in lm-eval's files, but has one folder.
        others = [column for key, column in self.binding.roles.items() if key != role]
        folder = data.format == "lm-eval" and known_as(data.values(mark)) == role == "system"
        return folder and data.identify([mark, *others])

    def _find_text_axes(self) -> None:
        """Add the columns of names that are needed to tell the rows apart."""
        binding, data = self.binding, self.binding.evidence
        if data.from_harness:
            return
        settings = [name for name in data.fields if is_setting(plain(name))]
        known = [*binding.roles.values(), *self._unnamed, *self._runs, *binding.named("step")]
        texts = [n for n in data.fields if data.numbers(n) is None and all(data.columns[n])]
        unnumbered = self.per_item and binding.is_free("item")
        for name in sorted(texts, key=lambda name: len(data.values(name))):
            if data.identify(known + settings):
                return
            if name in known + settings or data.determine(known, name):
                continue
            if unnumbered and len(data.values(name)) >= _MANY and data.identify([*known, name]):
                binding.bind("item", name, "it tells the answers apart")
                return
            # Among answers with no ids, most columns of names describe the item.
            alone = binding.is_free("system") and not self._unnamed
            even = len({len(rows) for rows in data.groups([name]).values()}) == 1
            if not unnumbered or known_as(data.values(name)) == "system" or (alone and even):
                known.append(name)
                numbering = axes.is_numbering(data.values(name))
                (self._runs if numbering else self._unnamed).append(name)

    def _bind_unnamed(self) -> None:
        binding, data = self.binding, self.binding.evidence
        item = binding.roles.get("item")
        leanings = {axis: axes.leaning(data, axis, self.score, item) for axis in self._unnamed}
        # Of an organisation and its models, or a folder and the file in it, one is enough.
        innermost_first = self._unnamed[::-1]
        for axis in sorted(innermost_first, key=lambda axis: leanings[axis] is not None):
            rest = [other for other in self._unnamed if other != axis]
            if any(data.determine([other], axis) for other in rest):
                self._unnamed = rest
        for axis in list(self._unnamed):
            if (found := leanings[axis]) and binding.is_free(found[0]):
                binding.bind(found[0], axis, found[1])
                self._unnamed.remove(axis)
        if len(self._unnamed) > 1 and binding.is_free("system") and binding.is_free("task"):
            self._bind_pair(*self._unnamed[:2])
            del self._unnamed[:2]
        for axis in self._unnamed:
            if self._may_be_tasks() and self._are_tasks(axis):
                binding.bind("task", axis, "what the system was run on")
            else:
                binding.set_apart(axis)

    def _may_be_tasks(self) -> bool:
        """Whether the files or their path already name a system, but no task."""
        binding = self.binding
        if not (binding.is_free("system") and binding.is_free("task")):
            return False
        named = "system" in binding.fixed or any(map(is_model, self.folders))
        return named and "task" not in binding.fixed and not any(map(is_benchmark, self.folders))

    def _are_tasks(self, axis: str) -> bool:
        text = f"What are {listing(self.binding.evidence.values(axis), 3)}?"
        options = ["they are systems", "they are tasks"]
        return self.binding.draft.fork(text, options) == options[1]

    def _bind_pair(self, one: str, other: str) -> None:
        binding, data = self.binding, self.binding.evidence
        few, many = sorted((one, other), key=lambda axis: len(data.values(axis)))
        why = "there are far more of them than files" if self._far_more(many, few) else None
        if why is None:
            options = {listing(data.values(axis), 3): axis for axis in (one, other)}
            few = options[binding.draft.fork("Which are the systems?", list(options))]
            many = other if few == one else one
        binding.bind("task", many, why or "what the systems were run on")
        binding.bind("system", few, "each has results on the tasks")

    def _far_more(self, many: str, few: str) -> bool:
        data = self.binding.evidence
        # A file for each system with a row for each data set is the usual form of such results.
        by_file = few in data.hints and many not in data.hints
        return by_file and len(data.values(many)) >= max(_MANY, 3 * len(data.values(few)))
