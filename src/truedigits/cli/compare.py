"""Compare two result files, with no config. It reports B minus the baseline A.

Each file holds one system's scores, with a row for each seed or for each test item. The score and
the ids are found by their column names where that is clear. The first line of the output says how
the files were read.
"""

from __future__ import annotations

import argparse
import math
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from truedigits import readers
from truedigits.config.document import Document
from truedigits.config.parse import parse
from truedigits.config.source import Source
from truedigits.config.versions import PRESETS
from truedigits.errors import InputError, refusal
from truedigits.formats import file_name
from truedigits.init.frame import numbers_in
from truedigits.init.metric_names import may_be_score, metric_named
from truedigits.init.records import Records, read_records
from truedigits.init.survey import Family, stem
from truedigits.pipeline.direct import run_table
from truedigits.pipeline.one_table import NAME, one_table, sole_metric
from truedigits.pipeline.project import Project
from truedigits.pipeline.warnings import worst_first
from truedigits.readers.fields import dotted
from truedigits.readers.sheet import RawFile
from truedigits.scores.join import join
from truedigits.scores.load import load_source
from truedigits.scores.scores import Scores
from truedigits.vocabulary import key_of, sounds_lower_is_better

_KEYS = {
    "item": "a test case",
    "seed": "an independent run",
    "fold": "a fold of a cross-validation",
    "template": "a wording of the prompt",
    "sample": "one of several answers to a test case",
    "cluster": "a group of related test cases, such as a passage",
    "task": "a task; each is compared by itself",
}
_PASSED_ON = (
    "sesoi",
    "higher_is_better",
    "percent",
    "rows",
    "n_items",
    "paired_seeds",
    "test_share",
    "level",
    "missing",
    "incomplete",
    "filter",
    "encoding",
    "version",
)
_SCALE = "`--scale`, which takes a factor for each file, as in `--scale 1 0.01`"
_KEYS_AS_FLAGS = (
    (
        r"Give `(.+?)` a role in the table: .*?`columns: \{(\w+): .*",
        r"Pass `--task \1` to compare within each value, or `--\2 \1` if it tells runs apart.",
    ),
    (r",? (on|of|in) source `[ab]`|, here or in any other file", ""),
    (r"under `columns` \(as .*?\) or `where`", "with `--seed`, `--item`, `--sample` or `--task`"),
    (rf"`columns: \{{({'|'.join(_KEYS)}): (.+?)\}}`", r"`--\1 \2`"),
    (r"`columns: \{.+: FIELD\}`", "`--metric FIELD`"),
    (r"`(rows|missing|incomplete|filter|encoding): (.+?)`", r"`--\1 \2`"),
    (r"(the source's )?`encoding`", "`--encoding`"),
    (r"`(?:standard|sources\.[ab]|metrics\..+?)\.(level|sesoi|missing)`", r"`--\1`"),
    (r"`sources\.[ab]\.n_items`", "`--n-items`"),
    (r"`(?:sources\.[ab]\.)?test_share(?::( .+?))?`", r"`--test-share\1`"),
    (r"[Ss]et `scale: \{[^`]+: 0\.01\}`", f"divide them by 100 with {_SCALE}"),
    (r"read each in a source of its own and set `scale`", f"use {_SCALE}"),
    (r"read each kind in a source with its own `scale`", "bring the file to one scale"),
    (r"`scale: \{[^`]+: 1\}`", "`--scale 1 1`"),
    (r"`scale`", "`--scale`"),
    (r"Map it as `(fold|template)`", r"Pass it as `--\1`"),
    (r"Declare `n_items` on the task or the source", "Set `--n-items`"),
    (
        r"(Declare it:|State it under `metrics`:) .*",
        "Say `--lower-is-better` or `--higher-is-better`.",
    ),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    switch = partial(add, action="store_true", default=None)
    add("a", metavar="A", help="the baseline's file")
    add("b", metavar="B", help="the other system's file")
    add("--metric", metavar="FIELD", help="the field that holds the score")
    for key, meaning in _KEYS.items():
        add(f"--{key}", metavar="FIELD", help=f"the field that identifies {meaning}")
    rows = ("seeds", "items", "aligned-items", "samples")
    add("--rows", choices=rows, help="what each row is, if the files have no field of ids")
    switch("--higher-is-better", help="a higher score is better")
    lower = "a lower score is better"
    switch("--lower-is-better", action="store_false", dest="higher_is_better", help=lower)
    switch("--percent", help="print fractions as percentages")
    scale = "multiply each file's scores by a factor, such as 0.01 for a file in percent"
    add("--scale", type=float, nargs=2, metavar=("OF_A", "OF_B"), help=scale)
    add("--n-items", type=int, metavar="N", help="the number of test items behind each accuracy")
    switch("--paired-seeds", help="runs with the same seed share their randomness")
    share = "the part of the data that each random split tests on, such as 0.2"
    add("--test-share", type=float, metavar="SHARE", help=share)
    add("--sesoi", type=float, help="the smallest difference that matters, in the printed units")
    add("--level", type=float, help="the confidence level of the intervals (default 0.95)")
    missing = (
        "for an empty score: `error` (default), `drop`, `drop-own`, or the number to count it as"
    )
    add("--missing", metavar="HOW", help=missing)
    incomplete = "if runs lack items: refuse (default), use the shared ones, or fill in `--missing`"
    add("--incomplete", choices=("error", "intersect", "fill"), help=incomplete)
    add("--filter", metavar="NAME", help="the answer filter to report, for results of lm-eval")
    add("--encoding", help="the files' encoding if it is not Unicode, such as cp1251")
    version = "use the defaults of this format version of the config (default 1)"
    add("--format-version", type=int, choices=PRESETS, dest="version", help=version)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add("--latex", action="store_true", help="print the table and sentences as LaTeX")


def run(args: argparse.Namespace) -> int:
    project, scores = load(args)
    presented = run_table(scores, NAME, project.tables[NAME], project.study).presented
    if args.json:
        print(presented.files[f"{NAME}.json"], end="")
        return 0
    if args.latex:
        stems = (NAME, f"{NAME}.sentences")
        print(*(presented.files[file_name(stem, "latex")] for stem in stems), sep="\n")
    else:
        print(how_read(project), end="\n\n")
        print(presented.files[file_name(NAME, "markdown")].partition("\n")[2])
        print(*(sentence.text.plain for sentence in presented.sentences), sep="\n")
    for warning in worst_first(presented.warnings):
        print(f"warning: {_as_flags(warning.message)} [{warning.code}]", file=sys.stderr)
    return 0


def load(args: argparse.Namespace) -> tuple[Project, Scores]:
    """The two files, as a project of one comparison."""
    try:
        return _load(args)
    except InputError as error:
        reworded = (
            replace(each, message=_as_flags(each.message), remedy=_as_flags(each.remedy or ""))
            for each in error.problems
        )
        raise InputError(*dict.fromkeys(reworded)) from None


def _as_flags(message: str) -> str:
    """Reword a message about config keys in terms of this command's flags."""
    for pattern, flag in _KEYS_AS_FLAGS:
        message = re.sub(pattern, flag, message)
    return message


def _load(args: argparse.Namespace) -> tuple[Project, Scores]:
    root, paths = Path.cwd(), {"a": args.a, "b": args.b}
    names = dict(zip(paths, _names(args.a, args.b), strict=True))
    raw = _read(args.a, root, args.encoding)
    free = (dotted(name) for name in raw.names if name not in raw.defaults.values())
    numeric = [name for name in free if name and may_be_score(name) and _numbers(raw, name)]
    metric = args.metric or sole_metric(numeric, {}, "Name one with `--metric`.")
    columns = _columns(args, raw, metric)
    options = {name: value for name in _PASSED_ON if (value := getattr(args, name)) is not None}
    options = {**_by_name(metric, raw, args.n_items), **options, "columns": columns}
    sources: dict[str, dict[str, Any]] = {
        side: {"files": [], "constants": {"system": names[side]}} for side in paths
    }
    for source, factor in zip(sources.values(), args.scale or (), strict=False):
        source["scale"] = {metric: factor}
    table = {"kind": "comparison", "systems": [*names.values()], "baseline": names["a"]}
    project = one_table(sources, metric, {**options, **table}, root)
    # Each file is its source's only one, so a field that it lacks is nowhere else.
    uses = project.tables[NAME].column_uses(project.study)
    requests = {
        side: request.model_copy(update={"column_uses": uses})
        for side, request in project.requests.items()
    }
    scores = join([load_source(requests[side], [RawFile(paths[side])], root) for side in paths])
    # A was taken for percent by its values alone, which does not show that B is in percent too.
    is_guessed = "scale" in options and not args.scale
    if is_guessed and any(each.code == "mixed-scales" for each in scores.warnings):
        raise refusal(
            f"`{metric}` looks like fractions here, but like percentages in {args.a}.",
            "If so, pass `--scale 0.01 1`. If both are in percent, pass `--scale 0.01 0.01`.",
            file=args.b,
        )
    return project, scores


def how_read(project: Project) -> str:
    columns, metric = project.config.sources["a"].columns, project.tables[NAME].metrics[0]
    better = "Higher" if project.study.higher_is_better(metric) else "Lower"
    ids = "".join(f", `{field}` as the {key}" for key, field in columns.items())
    return f"Read `{metric}` as the score{ids}. {better} is better."


def _names(a: str, b: str) -> tuple[str, str]:
    """The shortest part of the two paths that tells them apart."""
    for path in (a, b):
        if not Path(path).is_file():
            found = "this is a folder" if Path(path).is_dir() else "there is no such file"
            raise refusal(f"{found}.", "Name one file for each system.", file=path)
    if Path(a).samefile(b):
        raise refusal("A and B are the same file.", file=a)
    if stem(a) != stem(b):
        return stem(a), stem(b)
    parts = zip(*(reversed(Path(path).absolute().parts) for path in (a, b)), strict=False)
    return next(((first, second) for first, second in parts if first != second), (a, b))


def _read(path: str, root: Path, encoding: str | None) -> Records:
    source = {"files": path, "encoding": encoding}
    parse(Source, source, Document("", source))  # Refuses an unknown encoding before it is used.
    family = Family(readers.detect(path, root, encoding), (path,))
    if (raw := read_records(family, root, encoding)).problems:
        raise InputError(*raw.problems)
    return raw


def _numbers(raw: Records, field: str) -> list[float]:
    own = (i for i, name in enumerate(raw.names) if dotted(name) == field)
    found = numbers_in(list(dict.fromkeys(text for i in own for text in raw.texts_of(i))))
    return [value for value in found or () if not math.isnan(value)]


def _columns(args: argparse.Namespace, raw: Records, metric: str) -> dict[str, str]:
    """The id fields: those given by flags, and those whose names say item, seed or task."""
    columns = {key: getattr(args, key) for key in _KEYS if getattr(args, key)}
    free = [name for name in map(dotted, raw.names) if name not in (metric, *columns.values())]
    for key in ("item", "seed", "task"):
        found = [name for name in free if key_of(name) == key]
        if len(found) == 1 and not args.rows and key not in raw.defaults:
            columns.setdefault(key, found[0])
    return columns


def _by_name(metric: str, raw: Records, n_items: int | None) -> dict[str, Any]:
    """What a well-known name such as `accuracy` or `loss` says about the metric."""
    if (usual := metric_named(metric)) is None:
        return {"type": "proportion"} if n_items else {}
    if n_items and usual.scale != "share":
        message = f"`--n-items` applies only to a share of items, which `{metric}` is not."
        raise refusal(message, "Leave it out, or compare per-item scores.")
    values = _numbers(raw, metric)
    known: dict[str, Any] = {}
    # `brier_score` is a known `score`, but a cost. Left undeclared, it is refused with the flags.
    is_clear = not (usual.higher_is_better and sounds_lower_is_better(metric))
    if is_clear and "neg" not in metric.lower() and min(values, default=0) >= 0:
        known["higher_is_better"] = usual.higher_is_better
    if usual.scale == "share":
        known |= {"type": "proportion", "percent": True}
        if min(values, default=0) > 1:
            known["scale"] = {metric: 0.01}
    return known
