"""What `truedigits.stats` promises of all its functions."""

import doctest
import inspect
import math
import pkgutil
import re

import pytest

from tests.support import ROOT
from truedigits import stats

DOCS = ROOT / "docs/stats.md"
X, Y, GRID = [0.3, 0.5, 0.9, 0.6], [0.2, 0.6, 0.4, 0.1], [[1, 0, 1], [0, 0, 1], [1, 1, 1]]
BY_NAME = {
    **dict.fromkeys(("x", "a", "shares", "differences", "effects", "score", "p"), X),
    **dict.fromkeys(("y", "b", "variances"), Y),
    **dict.fromkeys(("scores", "groups", "tasks"), GRID),
    **dict.fromkeys(("k", "k_a", "k1", "only_a", "only_x", "n_systems", "upper"), 5),
    **dict.fromkeys(("k_b", "k2", "only_b", "only_y", "gap"), 2),
    **dict.fromkeys(("n", "n_a", "n_b", "n1", "n2", "n_tasks"), 20),
    **dict.fromkeys(("d", "p1", "mean", "sd"), 0.5),
    **dict.fromkeys(("p2", "lower"), 0.2),
    **dict.fromkeys(("label", "clusters"), (0, 1, 1, 0)),
    "table": [[5, 2], [1, 6]],
}
OWN = {
    "two_term_difference": [GRID, GRID[::-1]],
    "bootstrap_interval": [lambda x: sum(x) / len(x), X],
    "mcnemar_power": [0.2, 0.1, 50],
    "mcnemar_sample_size": [0.2, 0.1],
}


def arguments(name):
    parameters = inspect.signature(getattr(stats, name)).parameters.values()
    return OWN.get(name) or [BY_NAME[p.name] for p in parameters if p.default is p.empty]


def spoiled(value):
    return [spoiled(value[0]), *value[1:]] if isinstance(value, list | tuple) else math.nan


@pytest.mark.parametrize("name", stats.__all__)
def test_takes_lists_and_refuses_bad_input(name):
    function, good = getattr(stats, name), arguments(name)
    assert "nan" not in repr(function(*good))
    calls = [
        ([*good[:i], bad, *good[i + 1 :]], {})
        for i, value in enumerate(good)
        if not callable(value)
        for bad in [spoiled(value), *[[]] * (isinstance(value, list) and name != "adjust_p")]
    ]
    options = inspect.signature(function).parameters
    calls += [(good, {key: 95}) for key in ("level", "alpha", "power") if key in options]
    calls += [(good, {key: "?"}) for key in ("method", "correction", "pooling") if key in options]
    for args, keywords in calls:
        with pytest.raises(ValueError):
            function(*args, **keywords)


def test_the_docs_list_every_name():
    assert sorted(re.findall(r"`(\w+)\(", DOCS.read_text(encoding="utf-8"))) == stats.__all__


def test_no_module_has_the_name_of_a_function():
    modules = {module.name for module in pkgutil.iter_modules(stats.__path__)}
    assert "means" in modules
    assert not modules & set(stats.__all__)


def test_the_docs_give_the_real_parameters():
    for name, listed in re.findall(r"`(\w+)\((.*?)\)`", DOCS.read_text(encoding="utf-8")):
        real = set(inspect.signature(getattr(stats, name)).parameters) - {"level", "alpha", "power"}
        assert set(re.findall(r"(?:^|, )\*?(\w+)", listed)) - {"alpha"} == real, name


def test_the_examples_in_the_docs_run():
    failed, attempted = doctest.testfile(str(DOCS), module_relative=False, encoding="utf-8")
    assert attempted and not failed
