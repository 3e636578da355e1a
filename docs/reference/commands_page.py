"""The page of every command and flag, from the argument parsers."""

import argparse
import re
import textwrap
from importlib import import_module

from docs.reference.markdown import table
from truedigits.cli.main import COMMANDS

SOURCE = "the docstrings and help texts in src/truedigits/cli/"

_INTRODUCTION = """\
# Command reference

This page lists every command and its flags. `truedigits COMMAND --help` prints the same, and
`truedigits --version` prints the release.

A command exits with 0 on success, with 1 after bad input or a failed check, and with 2 after wrong
usage."""


def page():
    overview = [[f"[`{name}`](#{name})", text] for name, text in COMMANDS.items()]
    sections = (part for name in COMMANDS for part in _section(name))
    return "\n\n".join([_INTRODUCTION, table(["Command", "Purpose"], overview), *sections])


def _section(name):
    command = import_module(f"truedigits.cli.{name}")
    parser = argparse.ArgumentParser(add_help=False)
    command.add_arguments(parser)
    yield f"## {name}"
    for paragraph in command.__doc__.strip().split("\n\n"):
        has_examples = re.search(r"(?m)^ *truedigits \w", paragraph)
        yield f"```text\n{textwrap.dedent(paragraph)}\n```" if has_examples else paragraph
    # The text of `--help` differs between releases of Python, so the actions are read instead.
    actions = [each for each in parser._actions if each.help != argparse.SUPPRESS]
    if actions:
        yield table(["Argument", "Meaning"], [[_usage(each), _meaning(each)] for each in actions])


def _usage(action):
    choices = action.choices and f"{{{','.join(map(str, action.choices))}}}"
    metavar = action.metavar or choices or action.dest.upper()
    if isinstance(metavar, tuple):
        values = " ".join(metavar)
    elif isinstance(action.nargs, int):
        values = " ".join([metavar] * action.nargs)
    else:
        forms = {"?": "[{}]", "*": "[{} ...]", "+": "{} ..."}
        values = forms.get(action.nargs, "{}").format(metavar)
    return ", ".join(f"`{f'{flag} {values}'.strip()}`" for flag in action.option_strings or [""])


def _meaning(action):
    return (action.help or "") % vars(action)
