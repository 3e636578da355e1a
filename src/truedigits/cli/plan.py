"""Work out how many seeds or test items an experiment needs, and what a given number can detect.

Start from pilot results if you have them. `--sesoi` is the smallest difference that matters to you:

  truedigits plan --table main --sesoi 1    a table of the project in this folder
  truedigits plan --pilot A B --sesoi 1     two result files, read as by `compare`

Otherwise state what you expect. This assumes independent runs, and so not folds of one data set:

  truedigits plan --difference 1 --sd 0.8   a difference, and the standard deviation between runs
  truedigits plan --effect 0.5              the difference divided by that standard deviation
  truedigits plan --proportions 0.70 0.72   two accuracies, each on test items of its own
  truedigits plan --proportions 0.70 0.72 --discordance 0.1    both on the same items
"""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Iterator
from dataclasses import asdict

from truedigits.cli import plan_stated
from truedigits.cli.plan_stated import StudySize, Target
from truedigits.errors import refusal

_STATED = ("effect", "difference", "sd", "paired", "proportions", "discordance", "n")
_COMBINATIONS = (
    "effect paired n",
    "difference sd paired n",
    "proportions discordance n",
    "difference discordance n",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("stated numbers").add_argument
    difference = "the smallest difference that matters, in the metric's units"
    add("--difference", "--sesoi", type=float, metavar="X", help=difference)
    effect = "that difference in standard deviations (Cohen's d, or d_z with --paired)"
    add("--effect", type=float, metavar="D", help=effect)
    sd = "the standard deviation between runs, or with --paired between their differences"
    add("--sd", type=float, help=sd)
    add("--paired", action="store_true", default=None, help="the systems share seeds or items")
    proportions = "the two accuracies that you expect, from 0 to 1"
    add("--proportions", type=float, nargs=2, metavar=("BASELINE", "OTHER"), help=proportions)
    discordance = "the share of items that exactly one of the two systems gets right"
    add("--discordance", type=float, metavar="SHARE", help=discordance)
    add("--n", type=int, help="also say what this many seeds or items can detect")
    add = parser.add_argument_group("pilot results").add_mutually_exclusive_group().add_argument
    add("--table", metavar="NAME", help="a table of the project in this folder")
    add("--pilot", nargs=2, metavar=("A", "B"), help="two result files; `compare`'s flags apply")
    add = parser.add_argument
    alpha = "the two-sided significance level (default 0.05, or the project's)"
    add("--alpha", type=float, help=alpha)
    power = "the wanted chance of detecting the difference (default 0.8, or the project's)"
    add("--power", type=float, help=power)
    among = "divide alpha among K tests (default 1, or as many as the table adjusts for)"
    add("--comparisons", type=int, metavar="K", help=among)
    add("--json", action="store_true", help="print the plan as JSON")
    parser.set_defaults(passed_on=[])


def run(args: argparse.Namespace) -> int:
    if args.passed_on and not args.pilot:
        args.usage_error(f"unrecognized arguments: {' '.join(args.passed_on)}")
    _check_ranges(args)
    given = {name for name in _STATED if getattr(args, name) is not None}
    if args.table or args.pilot:
        if stray := sorted(given - {"difference"}):
            args.usage_error(f"--{stray[0]} does not apply to pilot results")
        from truedigits.cli import plan_pilot  # Reading files loads pandas.

        return plan_pilot.run(args)
    if not any(given <= set(names.split()) for names in _COMBINATIONS):
        args.usage_error(f"--{', --'.join(sorted(given))} do not go together; see --help")
    target = Target((args.alpha or 0.05) / (args.comparisons or 1), args.power or 0.8, args.n)
    try:
        plan = _stated(args, target)
    except ValueError as error:
        raise refusal(f"{error}.") from None
    if args.json:
        print(json.dumps(asdict(plan) | asdict(target), indent=2))
    else:
        print(*_lines(plan, target), sep="\n")
    return 0


def _check_ranges(args: argparse.Namespace) -> None:
    def require(name: str, holds: bool, what: str) -> None:
        if not holds:
            args.usage_error(f"--{name} must be {what}")

    for name in ("effect", "difference", "sd"):
        size = getattr(args, name)
        require(name, size is None or 0 < abs(size) < math.inf, "a number other than 0")
    require("sd", args.sd is None or args.sd > 0, "above 0")
    require("alpha", args.alpha is None or 0 < args.alpha < 0.5, "between 0 and 0.5, such as 0.05")
    require(
        "power", args.power is None or 0.5 <= args.power < 1, "from 0.5 to under 1, such as 0.8"
    )
    require("comparisons", args.comparisons is None or args.comparisons >= 1, "at least 1")
    require("n", args.n is None or args.n >= 2, "at least 2")
    share = "from 0 to 1: write 70% as 0.7"
    require("proportions", all(0 <= p <= 1 for p in args.proportions or ()), share)
    require("proportions", len(set(args.proportions or (0, 1))) == 2, "two different numbers")
    require("discordance", args.discordance is None or 0 < args.discordance <= 1, share)


def _stated(args: argparse.Namespace, target: Target) -> StudySize:
    if args.proportions and not args.discordance:
        return plan_stated.for_proportions(args.proportions[0], args.proportions[1], target)
    if not (args.effect or args.difference or args.proportions or args.n):
        args.usage_error("state an effect, a number of runs or pilot results; see --help")
    if args.discordance:
        return plan_stated.for_shared_items(_gap(args), args.discordance, target)
    if args.difference and not args.sd:
        args.usage_error("--difference needs --sd, --discordance, --table or --pilot")
    effect = args.effect or args.difference
    return plan_stated.for_means(effect, args.sd, target, paired=bool(args.paired))


def _gap(args: argparse.Namespace) -> float | None:
    """The difference of two shares of the same items, if their discordance is possible."""
    gap, most = args.difference, 1.0
    if args.proportions:
        a, b = args.proportions
        gap, most = round(b - a, 12), round(min(a + b, 2 - a - b), 12)
    if gap and not abs(gap) <= args.discordance <= most:
        raise refusal(
            f"systems that differ by {abs(gap):g} cannot disagree on {args.discordance:g} of the "
            "items.",
            f"The discordance lies between the difference and {most:g}. All are shares: write "
            "2 points as 0.02.",
        )
    return float(gap) if gap else None


def _lines(plan: StudySize, target: Target) -> Iterator[str]:
    power, unit = f"{100 * target.power:g}% power", " SDs" * plan.standardized
    yield f"{plan.test[0].upper()}{plan.test[1:]}, two-sided, alpha = {target.alpha:.3g}."
    if plan.n_required and plan.n_normal:
        yield (
            f"For {power} at a difference of {plan.effect:.6g}{unit}: "
            f"{plan.n_required:,} {plan.unit}."
        )
        yield f"The normal approximation gives {math.ceil(plan.n_normal):,}."
    if target.n:
        yield f"With {target.n:,} {plan.unit}:"
        if plan.power_at_n is not None:
            percent = min(math.floor(100 * plan.power_at_n), 99)
            yield f"  the power is {'over ' * (percent == 99)}{percent}%;"
        if plan.detectable:
            yield f"  the smallest difference found with {power} is {plan.detectable:.3g}{unit}."
        else:
            yield f"  no possible difference is found with {power}."
