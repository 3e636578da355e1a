"""Choosing the family of files to report, and drafting its config."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.errors import InputError, Problem, count, listing, refusal
from truedigits.init import scores
from truedigits.init.beside import with_set_ups
from truedigits.init.binding import SOURCE, Binding
from truedigits.init.draft import Ask, Draft, drafted
from truedigits.init.evidence import FILE, IN_PATH, Evidence, gather, marked, plain, with_slots
from truedigits.init.keys import Keys
from truedigits.init.metrics import declare_computed, declare_read
from truedigits.init.narrowing import narrow, without_summaries
from truedigits.init.survey import Family, stem, survey
from truedigits.init.table import declare_table
from truedigits.init.wide import lengthened
from truedigits.init.words import is_benchmark, is_model, says_nothing, split_of, split_rank
from truedigits.readers.patterns import find_files

_SAMPLE = 3


def guess(folder: Path, root: Path, ask: Ask) -> Draft:
    """The config for the results under `folder`, with paths relative to `root`."""
    families = survey(folder, root, [root / "results/paper", root / "config"])
    merits, whole, problems = {}, {}, []
    for family in families:
        # A tool's files may be failed runs or parts of one run, so a few are no fair sample.
        step = 1 if family.format in readers.TOOLS else max(1, len(family.paths) // _SAMPLE)
        evidence, unread = _look_at(replace(family, paths=family.paths[::step]), root)
        problems += unread
        if merit := _merit(family, evidence):
            merits[family], whole[family] = merit, evidence if step == 1 else None
    if not merits:
        raise InputError(*problems) if problems else _nothing_found(folder, families)
    best = min(merits, key=lambda family: merits[family])
    evidence = with_set_ups(whole[best] or _look_at(best, root)[0], root)
    others = [family for family in merits if family != best]
    return drafted(ask, lambda draft: _fill(draft, best, evidence, others, root))


def _look_at(family: Family, root: Path) -> tuple[Evidence, list[Problem]]:
    evidence, problems = gather(family, root)
    return lengthened(without_summaries(evidence), stem(family.paths[0])), problems


def _merit(family: Family, evidence: Evidence) -> tuple[object, ...] | None:
    """The lower, the likelier that these are the results. None if they hold no score."""
    field, reading = next(iter(scores.candidates(evidence).items()), ("", None))
    predicted = scores.predictions(evidence) is not None
    if reading is None and not predicted:
        return None
    known = predicted or (reading and reading.meaning) or evidence.hints or evidence.defaults
    per_item = predicted or "item" in evidence.defaults or evidence.is_binary(field)
    split = (reading and reading.split) or split_of(stem(family.paths[0]))
    return (
        not known,
        split == "training",
        any(re.search(r"checkpoint.\d", path) for path in family.paths),
        len(family.paths) == 1,  # Beside others, a single file is their summary.
        not per_item,
        split_rank(split or "evaluation"),
        "step" in evidence.columns,
        -len({PurePosixPath(path).parent for path in family.paths}),
        -len(family.paths),
    )


def _nothing_found(folder: Path, families: Sequence[Family]) -> InputError:
    paths = [path for family in families for path in family.paths]
    if not paths:
        return refusal(
            f"there is no result file in `{folder.name}`.",
            "Name the folder that holds your CSV, JSON, Parquet, xlsx or log files.",
        )
    return refusal(
        f"no field of {listing(paths, 3)} holds a score, or a label with a prediction.",
        "Run `truedigits init` with no folder and name the fields under `columns`. For a shape "
        "that `columns` cannot reach, such as lists of who solved what, write a `reader`.",
    )


def _fill(
    draft: Draft, family: Family, evidence: Evidence, others: Sequence[Family], root: Path
) -> None:
    start, endings = family.patterns()
    path, slots = marked(
        [re.sub("[{}]", "*", p) if isinstance(p, str) else p for p in start], IN_PATH
    )
    binding = Binding(with_slots(evidence, family.paths, slots), draft)
    draft.put((*SOURCE, "files"), "")  # It leads the source, but is known last.
    literal = [plain(part) for part in path.split("/")]
    context = [*narrow(binding), *literal[::-1][:2]]
    computed = scores.predictions(binding.evidence)
    score = computed[2] if computed else _keep_scored(binding)
    Keys(binding, score, bool(computed) or binding.evidence.is_binary(score), literal).assign()
    patterns = [binding.spelled(path) + ending for ending in endings]
    draft.put(
        (*SOURCE, "files"), patterns if patterns[1:] else patterns[0], binding.explained(path)
    )
    _name_constants(binding, literal, root)
    binding.write_columns()
    chosen = declare_computed(binding, *computed) if computed else declare_read(binding, context)
    crowded = any(part.count("\0") > 2 for part in path.split("/"))
    declare_table(binding, chosen, list_all=crowded)
    read = _keep_to_family(binding, family, patterns, root)
    unused = [paths for other in others if (paths := [p for p in other.paths if p not in read])]
    if unused:
        draft.remarks.append(
            f"Not used: {count(sum(map(len, unused)), 'file')} of another shape, such as "
            f"{listing((paths[0] for paths in unused), 4)}."
        )


def _keep_scored(binding: Binding) -> str:
    """The best field. Rows that only hold other splits are no evidence about the keys."""
    data, readings = binding.evidence, scores.candidates(binding.evidence)
    if not readings:
        raise InputError(Problem("these rows hold no score.", file=data.columns[FILE][0]))
    best = next(iter(readings))
    alike = [field for field in readings if readings[field].split == readings[best].split]
    binding.evidence = data.take([row for row, cells in enumerate(data.keys(alike)) if any(cells)])
    return best


def _name_constants(binding: Binding, literal: Sequence[str], root: Path) -> None:
    """Name the only system, and the only task, after the path."""
    parts = [part for part in literal if part and not says_nothing(part)][::-1]
    if not binding.values("task"):
        named = (word for part in parts for word in re.split(r"[_. ]", part) if is_benchmark(word))
        if task := next((word for word in named if not is_model(word)), None):
            binding.draft.put((*SOURCE, "constants", "task"), task, "from the path")
    if not binding.values("system"):
        name = next(filter(is_model, parts), None) or next(iter(parts), root.name or "system")
        why = "there is one system, named after the path"
        binding.draft.put((*SOURCE, "constants", "system"), name, why)


def _keep_to_family(binding: Binding, family: Family, patterns: list[str], root: Path) -> set[str]:
    """Keep out other files that the pattern matches. Gives those that will be read all the same."""
    request = Request(name="main", source=Source(files=tuple(patterns)), column_uses=())
    own = set(family.paths)
    try:
        strays = [file for file in find_files(request, root) if file.path not in own]
    except InputError:
        return set()  # Loading the config reports it, if the declared names do not settle it.
    for key, mark in binding.roles.items():
        values = binding.values(key)
        if mark.startswith(IN_PATH) and any(file.keys[key] not in values for file in strays):
            why = f"leaves out {listing((file.path for file in strays), 2)}"
            binding.draft.put((*SOURCE, "where", key), values, why)
            return set()
    return {file.path for file in strays}
