"""Read a few files as one source, for the tests of `scores`."""

import pytest

from tests.support import write
from truedigits.config.source import ColumnUse, Request, Roles, Source
from truedigits.config.study import Study
from truedigits.errors import InputError
from truedigits.model.keys import Levels
from truedigits.readers.patterns import find_files
from truedigits.scores.load import load_source

SHARE = {"metrics": {"m": {"type": "proportion"}}}


def request_for(files, needs=("m",), study=None, ignore=(), roles=None, **source):
    """A need is a metric's name or a `ColumnUse`."""
    needs = [
        ColumnUse(name=need, role="metric") if isinstance(need, str) else need for need in needs
    ]
    return Request(
        name="runs",
        source=Source(files=files, **source),
        column_uses=needs,
        study=Study(**study or {}),
        ignore=ignore,
        roles=roles or Roles(),
    )


def read(root, content, files=None, **options):
    """`content` is `{path: text}`, or the text of `r.csv`."""
    content = content if isinstance(content, dict) else {"r.csv": content}
    request = request_for(files or list(content), **options)
    return load_source(request, find_files(request, write(root, content)), root)


def refusal(root, content, files=None, **options):
    with pytest.raises(InputError) as caught:
        read(root, content, files, **options)
    return str(caught.value)


def runs_of(scores, system="a", task=None, column="m", *more):
    return scores.runs(Levels.of(system=system, task=task), column, *more)


def grid(scores, system="a", task=None, column="m"):
    return runs_of(scores, system, task, column).values.round(12).tolist()


def totals(scores, system="a", task=None, column="m"):
    return [value for (value,) in grid(scores, system, task, column)]


def codes(scores):
    return sorted(warning.code for warning in scores.warnings)


def warning(scores, code):
    (found,) = (each for each in scores.warnings if each.code == code)
    return found
