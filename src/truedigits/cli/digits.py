"""Work out how many digits of a number are worth printing, given its noise.

truedigits digits 52.34% --n 3000      an accuracy on 3,000 test items
truedigits digits 110/164              110 correct answers out of 164
truedigits digits 3.14159 --se 0.1     a value with its standard error
truedigits digits 81.2% 81.9% 80.7%    one value for each seed; --n adds the test set's noise
"""

from __future__ import annotations

import argparse
import json
import re
from decimal import Decimal

from truedigits.audit import digits
from truedigits.audit.digits import DigitSupport

_WHOLE = r"(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})"
_NUMBER = re.compile(
    r"([-+]?(?:\d{1,15}\.?\d{0,20}|\.\d{1,20})(?:[eE][-+]?\d\d?)?) ?(%?)", re.ASCII
)
_COUNTS = re.compile(rf"({_WHOLE}) ?(?:/|of) ?({_WHOLE})")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "values",
        nargs="+",
        metavar="VALUE",
        help="a number such as 52.34%%, 0.5234 or 110/164, or one for each seed",
    )
    add("--n", type=positive_count, help="the number of test items")
    add("--se", help="the standard error, in the same units as the value")
    add("--json", action="store_true", help="print the answer as JSON")


def run(args: argparse.Namespace) -> int:
    support = _support(args)
    print(json.dumps(vars(support), indent=2) if args.json else "\n".join(digits.describe(support)))
    return 0


def positive_count(text: str) -> int:
    """`3000`, `3,000`, `3k` or `30M`."""
    found = re.fullmatch(rf"({_WHOLE})([kKM]?)", text.strip().replace("_", ""))
    n = int(found[1].replace(",", "")) * {"": 1, "M": 10**6}.get(found[2], 10**3) if found else 0
    if n < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return n


def _support(args: argparse.Namespace) -> DigitSupport:
    text = " ".join(args.values).replace("−", "-").strip()
    if counts := _COUNTS.fullmatch(text):
        k, n = (int(part.replace(",", "")) for part in counts.groups())
        if not n or args.se or args.n not in (None, n):
            args.usage_error("a count needs a total above 0, and neither --n nor --se.")
        return digits.of_counts(k, n)
    if re.fullmatch(r"\d+,\d+ ?%?", text):
        args.usage_error(f"`{text}` is unclear. Use a decimal point, and spaces between values.")
    typed = [_number(word, args) for word in re.split(r"[ ,;]+(?!%)", text.strip(" ,;"))]
    values, percent = [value for value, _ in typed], any(sign for _, sign in typed)
    if args.se and (args.n or len(values) > 1):
        args.usage_error("--se goes with one value, and without --n.")
    if len(values) > 1:
        return digits.of_seeds(values, percent, args.n)
    if args.n:
        return digits.of_share(values[0], percent, args.n)
    if not args.se:
        args.usage_error("one number says nothing of its noise: add --n or --se, or more seeds.")
    se, se_percent = _number(args.se, args)
    if se <= 0 or (se_percent and not percent):
        args.usage_error("--se must be above 0, and on the value's own scale.")
    return digits.of_value(values[0], percent, float(se))


def _number(word: str, args: argparse.Namespace) -> tuple[Decimal, bool]:
    """A number as it was typed, and whether it has a percent sign."""
    if not (found := _NUMBER.fullmatch(word)):
        args.usage_error(f"`{word}` is not a number, such as 52.34%, 0.5234 or 110/164.")
    assert found
    return Decimal(found[1]), bool(found[2])
