"""Make the tables, sentences, figures and report of the project in the current folder.

Only what has changed since the last build is computed again. Every flag is passed on to Snakemake,
as in `truedigits build --cores 4`, or `truedigits build -n` to list the work without doing it.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import product, takewhile
from pathlib import Path
from typing import Any

from truedigits.bundled_files import bundled
from truedigits.errors import refusal
from truedigits.pipeline.outcome import LISTENER, Planned, announced

_STARTED = re.compile(r"(?:Job \d+|progress): (.*)")
_STAGE = re.compile(r"(Reading|Validating|Analysing|Rounding|Rendering|Drawing) .*")
_ERROR = re.compile(r"^error: .*\n(?:  \S.*\n|\.\.\. and .*\n)*", re.MULTILINE)
_FINISHED = re.compile(r"steps \(100%\) done|Nothing to be done")
_TOUCHES = re.compile(r"--touch|-[Ffknp]*t[Ffknp]*")
_SETS_CORES = re.compile(r"-[cj]\w*|--(cores|jobs|profile)(=.*)?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(passed_on=[])


def run(args: argparse.Namespace) -> int:
    given = args.passed_on
    targets = [*takewhile(lambda word: not word.startswith("-"), given)]
    known = _early_flags(given)
    _check_config(known.configfile, known.config)
    if known.executor == "touch" or any(map(_TOUCHES.fullmatch, given)):
        remedy = "To mark the outputs of your own rules as new, run `snakemake --touch`."
        raise refusal("`--touch` would build no table, and leave old ones as they are.", remedy)
    command = [sys.executable, "-P", "-m", "snakemake", *targets, *_workflow(known.directory)]
    command += _flags(given[len(targets) :])
    planned: list[Planned] = []
    options: dict[str, Any] = {"env": {**os.environ, LISTENER: "1"}, "errors": "replace"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        assert process.stderr
        log = "".join(_with_progress(process.stderr, planned))
    if process.returncode == 0 and _FINISHED.search(log):
        for each in planned:
            print(each.summary())
    else:
        errors = dict.fromkeys(_ERROR.findall(log)) if process.returncode else {}
        sys.stderr.write("".join(errors) or log)
    return process.returncode if process.returncode in (0, 2) else 1


def _early_flags(given: list[str]) -> argparse.Namespace:
    """Parse those flags of Snakemake that matter before it starts."""
    parser = argparse.ArgumentParser("truedigits build", add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "--dir", "-d", default=".")
    parser.add_argument("--executor", "-e")
    parser.add_argument("--configfile", "--configfiles", nargs="+", default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    return parser.parse_known_args(given)[0]


def _check_config(files: list[str], values: list[str]) -> None:
    """Check `--config` and `--configfile` first, since Snakemake would end in a traceback."""
    if not (files or values):
        return
    from snakemake.common.configfile import load_configfile

    from truedigits.config.document import read_document
    from truedigits.pipeline.overrides import values_of

    values_of(values)
    for name in files:
        try:
            load_configfile(name)
        except Exception as error:
            read_document(Path(name), name)
            raise refusal(f"Snakemake cannot read it: {error}", file=name) from None


def _workflow(directory: str) -> list[str]:
    """The user's Snakefile if it uses our rules, since its own may make the raw files."""
    for folder, name in product((directory, "."), ("Snakefile", "workflow/Snakefile")):
        path = Path(folder, name)
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        if "as truedigits_*" in text:
            return ["truedigits_all", "--snakefile", str(path)]
    return ["--snakefile", str(bundled("workflow") / "project.smk")]


def _flags(given: list[str]) -> list[str]:
    # Progress is read from the jobs' lines, so this takes the place of a profile's `quiet`.
    flags = ["--quiet", "host"]
    # The workflow holds a lock of its own which, unlike Snakemake's, does not outlive a kill.
    flags += [
        "--keep-going",
        "--rerun-incomplete",
        "--nolock",
        "--nocolor",
        "--scheduler",
        "greedy",
    ]
    if not any(_SETS_CORES.fullmatch(word) for word in given):
        flags += ["--cores", "all"]
    return [*flags, *given]


def _with_progress(lines: Iterable[str], planned: list[Planned]) -> Iterator[str]:
    """Name each of our stages once, however many jobs it has."""
    stages = set()
    for line in lines:
        if build := announced(line):
            planned.append(build)
            continue
        if started := _STARTED.match(line):
            stage = _STAGE.match(started[1])
            if (step := stage[1] if stage else started[1]) not in stages:
                print(f"{step} ...", file=sys.stderr, flush=True)
            stages.add(step)
        yield line
