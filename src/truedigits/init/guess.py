"""From a folder to a config: choosing the files, then drafting the source and the table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from truedigits import readers
from truedigits.config.source import Request, Source
from truedigits.errors import InputError, Problem, count, listing, refusal
from truedigits.init.binding import SOURCE, Binding, narrow
from truedigits.init.draft import Ask, ConfigDraft, drafted
from truedigits.init.keys import KeyFinder
from truedigits.init.metrics import TableMetrics, declare_computed, declare_read
from truedigits.init.names import is_benchmark, is_generic, is_model, spelling, split_of, split_rank
from truedigits.init.raw import (
    FILE,
    IN_PATH,
    MARK,
    RawResults,
    as_long,
    marked,
    plain,
    prediction_fields,
    read_raw,
    score_fields,
    with_set_ups,
    with_slots,
    without_summaries,
)
from truedigits.init.survey import Family, stem, survey
from truedigits.readers.patterns import find_files
from truedigits.vocabulary import key_of, words

_FILES_TO_TRY = 3
_TABLE = ("tables", "main")
_BASELINES = ("baseline", "base", "control")
_MAX_COLUMNS, _MAX_ROWS, _MAX_LISTED = 6, 55, 20


def guess(folder: Path, root: Path, ask: Ask) -> ConfigDraft:
    """The config for the results under `folder`, with paths relative to `root`."""
    families = survey(folder, root, [root / "results/paper", root / "config"])
    merits, whole, problems = {}, {}, []
    for family in families:
        # A tool's files may be failed runs or parts of one run, so a few do not show the rest.
        step = 1 if family.format in readers.TOOLS else max(1, len(family.paths) // _FILES_TO_TRY)
        raw, unread = _look_at(replace(family, paths=family.paths[::step]), root)
        problems += unread
        if merit := _merit(family, raw):
            merits[family], whole[family] = merit, raw if step == 1 else None
    if not merits:
        raise InputError(*problems) if problems else _nothing_found(folder, families)
    best = min(merits, key=lambda family: merits[family])
    raw = with_set_ups(whole[best] or _look_at(best, root)[0], root)
    others = [family for family in merits if family != best]
    return drafted(ask, lambda draft: _fill(draft, best, raw, others, root))


def _look_at(family: Family, root: Path) -> tuple[RawResults, list[Problem]]:
    raw, problems = read_raw(family, root)
    return as_long(without_summaries(raw), stem(family.paths[0])), problems


def _merit(family: Family, raw: RawResults) -> tuple[object, ...] | None:
    """The lower, the likelier that these are the results. None if they hold no score."""
    field, parsed = next(iter(score_fields(raw).items()), ("", None))
    predicted = prediction_fields(raw) is not None
    if parsed is None and not predicted:
        return None
    known = predicted or (parsed and parsed.metric) or raw.hints or raw.defaults
    per_item = predicted or "item" in raw.defaults or raw.is_binary(field)
    split = (parsed and parsed.split) or split_of(stem(family.paths[0]))
    return (
        not known,
        split == "training",
        any(re.search(r"checkpoint.\d", path) for path in family.paths),
        len(family.paths) == 1,  # Beside others, a single file is their summary.
        not per_item,
        split_rank(split or "evaluation"),
        "step" in raw.frame,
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
    draft: ConfigDraft, family: Family, raw: RawResults, others: Sequence[Family], root: Path
) -> None:
    start, endings = family.patterns()
    path, slots = marked(
        [re.sub("[{}]", "*", p) if isinstance(p, str) else p for p in start], IN_PATH
    )
    binding = Binding(with_slots(raw, family.paths, slots), draft)
    draft.put((*SOURCE, "files"), "")  # It leads the source, but is known last.
    literal = [plain(part) for part in path.split("/")]
    context = [*narrow(binding), *literal[::-1][:2]]
    computed = prediction_fields(binding.raw)
    score = computed[2] if computed else _keep_scored(binding)
    KeyFinder(binding, score, bool(computed) or binding.raw.is_binary(score), literal).assign()
    patterns = [binding.spelled(path) + ending for ending in endings]
    draft.put(
        (*SOURCE, "files"), patterns if patterns[1:] else patterns[0], binding.explained(path)
    )
    _name_constants(binding, literal, root)
    binding.write_columns()
    chosen = declare_computed(binding, *computed) if computed else declare_read(binding, context)
    crowded = any(len(MARK.findall(part)) > 1 for part in path.split("/"))
    _declare_table(binding, chosen, list_all=crowded)
    read = _keep_to_family(binding, family, patterns, root)
    unused = [paths for other in others if (paths := [p for p in other.paths if p not in read])]
    if unused:
        draft.notes.append(
            f"Not used: {count(sum(map(len, unused)), 'file')} of another shape, such as "
            f"{listing((paths[0] for paths in unused), 4)}."
        )


def _keep_scored(binding: Binding) -> str:
    """The best field. Rows that only hold other splits are no evidence about the keys."""
    raw, scores = binding.raw, score_fields(binding.raw)
    if not scores:
        raise InputError(Problem("these rows hold no score.", file=raw.values(FILE)[0]))
    best = next(iter(scores))
    alike = [field for field in scores if scores[field].split == scores[best].split]
    binding.raw = raw.where(raw.filled[alike].any(axis="columns"))
    return best


def _name_constants(binding: Binding, literal: Sequence[str], root: Path) -> None:
    """Name the only system, and the only task, after the path."""
    parts = [part for part in literal if part and not is_generic(part)][::-1]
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


# --- The table -----------------------------------------------------------------------------------


def _declare_table(binding: Binding, chosen: TableMetrics, *, list_all: bool) -> None:
    """`list_all` declares every name, which settles how a path with several keys splits."""
    draft, systems = binding.draft, binding.values("system")
    tasks = chosen.tasks or binding.values("task")
    for key, names in (("system", systems), ("task", tasks)):
        for name, label in _labels(binding, key, names).items():
            if list_all or (label != name and len(names) <= _MAX_LISTED):
                draft.put((f"{key}s", name, "label"), label)
    draft.put((*_TABLE, "kind"), "leaderboard")
    draft.put((*_TABLE, "source"), "main")
    also = f"the files also hold {listing(chosen.others, 3)}" if chosen.others else None
    draft.put((*_TABLE, "metrics"), [chosen.first], also)
    if chosen.tasks:
        draft.put((*_TABLE, "tasks"), chosen.tasks)
    baseline = next((name for name in systems if name.casefold() in _BASELINES), None)
    if baseline and len(systems) > 1:
        draft.put((*_TABLE, "baseline"), baseline, "by its name")
    draft.put((*_TABLE, "caption"), _caption(binding, chosen.labels))
    transposed = len(tasks) > max(_MAX_COLUMNS, len(systems))
    if transposed:
        draft.put((*_TABLE, "transpose"), True, f"{len(tasks)} tasks fit better as rows")
    if len(tasks if transposed else systems) > _MAX_ROWS:
        draft.put((*_TABLE, "environment"), "longtable", "too long for one page")
        draft.notes.append(r"The table breaks across pages, so it needs \usepackage{longtable}.")


def _labels(binding: Binding, key: str, names: list[str]) -> dict[str, str]:
    column = plain(binding.roles.get(key, ""))
    if column and key in binding.settings:
        return {name: f"{column.rpartition('.')[2]} = {name}" for name in names}
    hint = binding.raw.hints.get(binding.roles.get(key, ""), "")
    if key_of(hint) and all(name.isdecimal() for name in names):
        return {name: f"{words(hint)[-1]} {name}" for name in names}
    if all(re.fullmatch(r"[a-z]+(_[a-z]+)*|[a-z]+\d+", name) for name in names):
        labels = {name: " ".join(map(spelling, name.split("_"))) for name in names}
    else:
        labels = {name: _shortened(name) for name in names}
    distinct = len(set(labels.values())) == len(names) and all(labels.values())
    return labels if distinct else {name: name for name in names}


def _shortened(name: str) -> str:
    """A local model goes by its path, and a tracker's run by a long id."""
    if re.match(r"[./~]|.:\\", name):
        return re.split(r"[\\/]", name.rstrip("\\/"))[-1]
    return name[:8] if re.fullmatch(r"[0-9a-f]{32}", name) else name


def _caption(binding: Binding, labels: list[str]) -> str:
    first, *others = dict.fromkeys(labels)
    split = first.partition(" ")[0].lower()
    others = [
        label.partition(" ")[2]
        if split_of(split) and label.lower().startswith(f"{split} ")
        else label
        for label in others
    ]
    others = [label.lower() if label[1:].islower() else label for label in others]
    text = " and ".join(filter(None, [", ".join([first, *others[:-1]]), *others[-1:]]))
    if "task" in binding.fixed and not binding.is_free("task"):
        text += f" on {binding.raw.values(binding.fixed['task'])[0]}"
    return text.removesuffix(".") + "."
