"""Everything public describes its arguments and its result, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import truedigits
from truedigits import stats, workflow

NAMES = {
    name: getattr(module, name)
    for module in (truedigits, stats, workflow)
    for name in module.__all__
}
METHODS = {
    f"Table.{name}": getattr(member, "fget", member)
    for name, member in vars(truedigits.Table).items()
    if not name.startswith("_")
}
PUBLIC = {name: each for name, each in (NAMES | METHODS).items() if callable(each)}
each_name = pytest.mark.parametrize("name", PUBLIC)


def section(name, title):
    match = re.search(rf"^{title}:\n((?:    .*\n*)+)", inspect.getdoc(PUBLIC[name]), re.MULTILINE)
    return match[1] if match else ""


def parameters(name):
    function = PUBLIC[name].__init__ if inspect.isclass(PUBLIC[name]) else PUBLIC[name]
    every = inspect.signature(function).parameters if inspect.isfunction(function) else ()
    return [each for each in every if each != "self" and not each.startswith("_")]


@each_name
def test_every_argument_is_described(name):
    described = re.findall(r"^    \**(\w+): \S", section(name, "Args"), re.MULTILINE)
    assert described == parameters(name)


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isfunction(PUBLIC[name])])
def test_a_result_is_described(name):
    returns = inspect.signature(PUBLIC[name]).return_annotation != "None"
    assert bool(section(name, "Returns")) == returns


@each_name
@pytest.mark.filterwarnings("ignore::truedigits.InputWarning")
def test_the_example_runs_with_the_public_names_alone(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(section(name, "Examples"), NAMES, name, None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.DocTestRunner(verbose=False, optionflags=flags).run(example)
    assert (failed, attempted > 0) == (0, True)
