"""Check that the generated files still match the result files and the config.

It computes every table again, and writes nothing. It exits 1 if an input, the config or a printed
output differs from the lock file, or if a table was edited by hand. Other library versions, and the
wording of another release, only get a warning.
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

from truedigits.errors import InputError, count
from truedigits.pipeline.overrides import overrides_of, values_of
from truedigits.pipeline.project import Project, load_project
from truedigits.pipeline.verification import as_published, under_prefix, verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
    again = "as for `build` (default: those of the last build)"
    add = partial(parser.add_argument, nargs="+", default=[])
    add("--configfile", "--configfiles", metavar="FILE", help=f"further config files, {again}")
    add("--config", "-C", metavar="KEY=VALUE", help=f"values that override the config, {again}")


def run(args: argparse.Namespace) -> int:
    outcome = verify(_project(args, Path.cwd()))
    if args.json:
        print(json.dumps({"verified": not outcome.problems, **asdict(outcome)}, indent=2))
        return int(bool(outcome.problems))
    for warning in outcome.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if outcome.problems:
        raise InputError(*outcome.problems)
    outputs, inputs = count(outcome.n_outputs, "published file"), count(outcome.n_inputs, "input")
    print(f"Verified: {outputs} follow from {inputs}.")
    return 0


def _project(args: argparse.Namespace, root: Path) -> Project:
    given = overrides_of(args.configfile, values_of(args.config), root)
    if moved := under_prefix(root, given):
        return moved
    if given.files or given.values:
        return load_project(root, given)
    return as_published(load_project(root))
