"""Show which printed numbers, verdicts and thresholds differ between two builds.

Each build is an output folder, a project's folder or a git revision. A revision whose outputs were
not committed is built aside.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from truedigits.errors import count
from truedigits.pipeline.diff import changes, results_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before")
    parser.add_argument("after", nargs="?", default=".", help="by default, the last build here")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--exit-code", action="store_true", help="exit 1 if anything differs")


def run(args: argparse.Namespace) -> int:
    found = list(changes(results_of(args.before, Path()), results_of(args.after, Path())))
    if args.json:
        print(json.dumps({"changes": [vars(change) for change in found]}, indent=2))
    else:
        verdicts = sum(change.what in ("verdict", "practical", "decision") for change in found)
        total = f"{count(len(found), 'change')}, {verdicts} of them to a verdict."
        print(*found, total if found else "No printed result differs.", sep="\n")
    return int(args.exit_code and bool(found))
