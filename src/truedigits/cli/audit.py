"""Check the numbers in a paper's LaTeX, Markdown or CSV. It needs no raw results and no config.

It exits 1 if it finds an error. To silence one finding, put `% truedigits-ignore: CODE` (in
Markdown, `<!-- truedigits-ignore: CODE -->`) on its line or on the line above.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from truedigits.audit.fix import patches
from truedigits.audit.report import CODES, as_json, as_lines
from truedigits.audit.run import audit
from truedigits.audit.sizes import GivenSizes
from truedigits.cli.digits import positive_count
from truedigits.errors import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="the files to check")
    add(
        "--n",
        action="append",
        default=[],
        type=_named_count,
        metavar="[NAME=]N",
        help="the number of test items, everywhere or in the column or row NAME (repeatable)",
    )
    add("--seeds", type=positive_count, help="how many runs each value is the mean of")
    add("--fix", action="store_true", help="print a diff that removes digits which are only noise")
    add("--write", action="store_true", help="with --fix, change the files")
    add(
        "--ignore",
        action="append",
        default=[],
        choices=CODES,
        metavar="CODE",
        help=f"turn a check off (repeatable): {', '.join(CODES)}",
    )
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    if args.write and not args.fix:
        args.usage_error("--write needs --fix.")
    by_name = dict(args.n)
    report = audit(args.files, GivenSizes(by_name.pop("", None), by_name, args.seeds), args.ignore)
    fixes = list(patches(report)) if args.fix else []
    diff = "".join(patch.diff() for patch in fixes)
    for patch in fixes if args.write else ():
        patch.write()
    if args.json:
        print(json.dumps(as_json(report) | ({"diff": diff} if args.fix else {}), indent=2))
    else:
        lines = list(as_lines(report))
        if args.fix:
            trimmed = count(sum(patch.trimmed for patch in fixes), "number")
            lines.append(f"Trimmed {trimmed}." if args.write else f"--write would trim {trimmed}.")
        # The diff has the standard output to itself, so that it can be piped to `git apply`.
        print(*lines, sep="\n", file=sys.stderr if args.fix else sys.stdout)
        sys.stdout.write(diff)
    return int(bool(report.count("error") or (args.strict and report.findings)))


def _named_count(text: str) -> tuple[str, int]:
    name, _, n = text.rpartition("=")
    return name.strip(), positive_count(n)
