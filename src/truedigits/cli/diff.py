"""Show which printed results differ between two builds.

Changed claims and verdicts come first, and then numbers and marks. A build is an output folder, a
project's folder or a git revision, so `truedigits diff HEAD` shows what changed since the last
commit. A revision whose outputs were not committed is built in a temporary folder.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from truedigits.errors import count
from truedigits.pipeline.changes import Change, changes
from truedigits.pipeline.diff import build_of, changed_claims

_HEADINGS = {
    "claim": "Claims",
    "verdict": "Verdicts",
    "number": "Numbers",
    "mark": "Marks",
    "unprinted": "Not printed",
}
_SHARED = ("seeds", "items", "clusters", "tasks", "sesoi", "method")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", help="the earlier build")
    parser.add_argument(
        "after", nargs="?", default=".", help="the later build (default: the last one here)"
    )
    parser.add_argument(
        "--all", action="store_true", help="also list results that are printed nowhere"
    )
    parser.add_argument("--json", action="store_true", help="print the changes as JSON")
    parser.add_argument("--exit-code", action="store_true", help="exit 1 if anything is listed")


def run(args: argparse.Namespace) -> int:
    before, after = build_of(args.before, Path()), build_of(args.after, Path())
    of_results = changes(before.results, after.results, unprinted=args.all)
    found = [*changed_claims(before, after), *of_results]
    if args.json:
        print(json.dumps({"changes": [vars(change) for change in found]}, indent=2))
    else:
        for sort, own in groupby(found, key=lambda change: change.sort):
            print(f"{_HEADINGS[sort]}:", *(f"  {line}" for line in _merged(list(own))), sep="\n")
        verdicts = sum(change.sort in ("claim", "verdict") for change in found)
        total = f"{count(len(found), 'change')}, {verdicts} of them to a verdict or a claim."
        print(total if found else "No printed result differs.")
    return int(args.exit_code and bool(found))


def _merged(found: Sequence[Change]) -> Iterator[Change]:
    """Merge equal changes of a size or a method into one line for each table."""
    alike: dict[Change, list[Change]] = defaultdict(list)
    for change in found:
        alike[replace(change, subject="") if change.what in _SHARED else change].append(change)
    for first, *rest in alike.values():
        yield replace(first, subject=count(len(rest) + 1, "result")) if rest else first
