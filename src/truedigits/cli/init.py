"""Write a config for a folder of results, and print the table that it gives.

It works out which fields are the score, the systems, the tasks and the seeds. It then writes
config/config.yaml and a Snakefile in the current folder. What the files leave open is asked in a
terminal, and is otherwise written as FILL_IN for you to replace.

If the table is wrong, run it again with a flag. A flag settles one point, and the rest is still
guessed. You can name a FIELD by its name or by one of its values.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from truedigits.config.document import FILL_IN
from truedigits.errors import count, listing, refusal
from truedigits.init import scaffold
from truedigits.init.choices import Answer, Flags, Question
from truedigits.init.draft import STARTER

if TYPE_CHECKING:
    from truedigits.init.guess import Candidate

_LISTS = {
    "metric": "the scores to show; each gets a column",
    "rows": "the fields that label the rows; the values of the last are compared with each other",
    "tune": "the hyperparameters to choose by a validation score, or `none`",
    "ignore": "fields that make no difference, so that their rows may be averaged",
}
_FLAGS = {
    "columns": ("FIELD", "the field of the tasks, which become the columns, or `none`"),
    "seed": ("FIELD", "the field that tells independent runs apart, or `row` if each row is one"),
    "fold": ("FIELD", "the field that numbers the folds of a cross-validation"),
    "item": ("FIELD", "the field that identifies a test case"),
    "step": ("FIELD", "the field that counts the steps or epochs of training"),
    "where": ("FIELD=VALUE", "keep only the rows with this value (repeatable)"),
    "files": ("FILE", "read this file and those like it"),
    "without": ("FILE", "leave this file out (repeatable)"),
    "filter": ("NAME", "the answer filter to report, for results of lm-eval (repeatable)"),
    "missing": ("HOW", "for an empty score: `drop`, `drop-own`, or the number to count it as"),
}
_ONE_OF = {
    "better": (
        ("higher", "lower"),
        "whether a higher or a lower value of the first score is better",
    ),
    "select": (("last", "best"), "which step of each training run to report"),
    "incomplete": (
        ("intersect", "fill"),
        "if runs lack test cases: use the shared ones, or fill in `--missing`",
    ),
}
_REPEATABLE = (*_LISTS, "where", "files", "without", "filter")
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 24, 9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, help="your results; without it, a starter config is written"
    )
    parser.add_argument(
        "--yes", "-y", action="store_true", help="take the recommended answer to every question"
    )
    for name, text in _LISTS.items():
        parser.add_argument(f"--{name}", action="append", metavar="FIELD,...", help=text)
    for name, (metavar, text) in _FLAGS.items():
        parser.add_argument(f"--{name}", action="append", metavar=metavar, help=text)
    for name, (values, text) in _ONE_OF.items():
        parser.add_argument(f"--{name}", action="append", choices=values, help=text)


def run(args: argparse.Namespace) -> int:
    root, choices = Path.cwd(), _choices(args)
    name = scaffold.config_name(root, may_replace=bool(args.folder and (args.yes or choices)))
    if args.folder is None:
        if choices:
            raise refusal(f"`--{min(choices)}` is about a folder of results.", "Name the folder.")
        print(scaffold.write(root, name, STARTER))
        print(f"Describe your result files in {name}, then run `truedigits build`.")
        return 0
    if not args.folder.exists():
        raise refusal(f"there is no folder `{args.folder}`.", "Name the folder with your results.")

    from truedigits.init.guess import guess

    best = guess(args.folder.absolute(), root, choices, None if args.yes else _ask)
    print(scaffold.write(root, name, scaffold.sealed(best.draft.text()), args.folder))
    for note in best.draft.notes:
        print(f"note: {note}")
    if best.error:
        print(f"{name} does not build yet. Fix this, then run `truedigits build`:", flush=True)
        raise best.error
    _print_questions(best)
    _print_found(best)
    if best.draft.open:
        print(
            f"That is the table with the recommended answers. To take them, run this command again "
            f"with `--yes`, and add the flag of any other answer. Or replace {FILL_IN} in {name}."
        )
    else:
        print(f"If that is your table, run `truedigits build`. If not, edit {name}, or run this")
        print("command again with a flag such as `--metric` or `--rows` (`--help` lists them).")
    return 0


def _choices(args: argparse.Namespace) -> Flags:
    given = {name: own for name in (*_LISTS, *_FLAGS, *_ONE_OF) if (own := getattr(args, name))}
    if wrong := [text for text in given.get("where", ()) if "=" not in text]:
        raise refusal(f"`--where {wrong[0]}` has no value.", "Write it as `--where split=test`.")
    choices = {}
    for name, texts in given.items():
        values = dict.fromkeys(",".join(texts).split(",") if name in _LISTS else texts)
        if len(values) > 1 and name not in _REPEATABLE:
            remedy = "Give it once. Anything more can be set in the config afterwards."
            raise refusal(f"`--{name}` takes one value, but got {listing(values)}.", remedy)
        choices[name] = tuple(values)
    return choices


def _ask(question: Question) -> Answer | None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return None
    print(question.text)
    for number, each in enumerate(question.answers, 1):
        print(f"  {number}. {each.text}" + " (recommended)" * (number == 1))
    while True:
        try:
            typed = input("Type a number, Enter for 1, or ? to decide later: ").strip() or "1"
        except EOFError:
            return None
        if typed == "?":
            return None
        if typed.isdecimal() and 1 <= int(typed) <= len(question.answers):
            return question.answers[int(typed) - 1]


def _print_questions(best: Candidate) -> None:
    if best.draft.open:
        print(f"\nOnly you can answer {count(len(best.draft.open), 'question')}:")
    for question in best.draft.open:
        first, *others = question.answers
        print(f"  {question.text}\n    {first.text} (recommended)")
        for each in others:
            print(f"    {each.text}: {each.flags}")


def _print_found(best: Candidate) -> None:
    from truedigits.formats import file_name
    from truedigits.readers.opening import NOT_UNICODE

    assert best.outcome
    # The other warnings can wait for the build, but this one explains the names below.
    for warning in best.outcome.presented.warnings:
        if warning.code == NOT_UNICODE:
            print(f"warning: {warning.message}")
    lines = best.outcome.presented.files[file_name("main", "markdown")].splitlines()[1:]
    rows = [i for i, line in enumerate(lines) if line.startswith("|")]
    if hidden := rows[_PREVIEW_ROWS + 2 :]:
        lines[hidden[0] : hidden[-1] + 1] = [f"... and {count(len(hidden), 'more row')}"]
    print("", *map(_narrowed, lines), "", sep="\n")


def _narrowed(line: str) -> str:
    cells = line.split(" | ")
    is_wide = line.startswith("|") and len(cells) > _PREVIEW_COLUMNS + 1
    return " | ".join([*cells[:_PREVIEW_COLUMNS], "..."]) if is_wide else line
