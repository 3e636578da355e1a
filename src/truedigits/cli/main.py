"""`truedigits`. Only the chosen command is imported, so that the light ones start at once."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from truedigits import __version__
from truedigits.errors import InputError, suggestion, system_failure
from truedigits.model.text import with_codes_shown

COMMANDS = {
    "init": "write a config for a folder of results",
    "check": "check the config and the result files, and print what they hold",
    "build": "make the tables, sentences, figures and report",
    "compare": "compare two result files, with no config",
    "plan": "work out how many seeds or test items an experiment needs",
    "digits": "work out how many digits of a number are worth printing",
    "audit": "check the numbers in any paper's LaTeX, Markdown or CSV",
    "verify": "check that the generated files still match the results and the config",
    "diff": "show which printed results differ between two builds",
    "upgrade": "move the config to the newest format version, and say what changes",
    "schema": "print the config's JSON Schema, for an editor",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if not words or words[0] not in COMMANDS:
        overview = _overview()
        if words and not words[0].startswith("-"):
            overview.error(f"there is no command `{words[0]}`. {suggestion(words[0], [*COMMANDS])}")
        overview.parse_args(words)
        overview.print_help(sys.stderr)
        return 2
    try:
        return _run(words[0], words[1:])
    except InputError as error:
        print(with_codes_shown(str(error)), file=sys.stderr)
    except BrokenPipeError:
        sys.stdout = io.StringIO()
    except OSError as error:
        print(system_failure(error), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _run(name: str, words: list[str]) -> int:
    command = import_module(f"truedigits.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"truedigits {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    args, unknown = parser.parse_known_args(words)
    if unknown and "passed_on" not in args:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.passed_on, args.usage_error = unknown, parser.error
    return int(command.run(args))


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="truedigits",
        usage="truedigits COMMAND [--help] ...",
        description="Turn raw machine-learning results into the tables and sentences of a paper.",
        epilog="commands:\n" + "\n".join(f"  {name:<9}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"truedigits {__version__}")
    return parser
