"""Imports are most of what a small job costs, so each stage loads only what it needs."""

import subprocess
import sys

import pytest

from tests.support import write
from truedigits import kinds

NUMERICAL = {"numpy", "scipy", "pandas", "pyarrow", "matplotlib"}


def importing(*modules):
    return "import " + ", ".join(f"truedigits.{module}" for module in modules)


def every(part):
    return [f"kinds.{kind}.{part}" for kind in kinds.KINDS]


STAGES = {
    "planning": (
        importing("pipeline.graph", *every("spec"))
        + "; import pathlib; from truedigits import readers; import truedigits.readers.patterns"
        + "; readers.detect('r.csv', pathlib.Path())",
        {*NUMERICAL, "truedigits.model.rounded"},
    ),
    "analysis": (
        importing("scores.scores", *every("analyze")),
        {"pandera", "matplotlib", "scipy.stats", "scipy.optimize"},
    ),
    "rendering": (
        importing("pipeline.present", "formats.report", *every("layout")),
        NUMERICAL,
    ),
    "one proportion": ("from truedigits import stats; stats.wilson(52, 100)", NUMERICAL),
}


@pytest.mark.parametrize("stage", STAGES)
def test_slow_imports_are_avoided(stage, tmp_path):
    code, slow = STAGES[stage]
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.check_output(command, cwd=write(tmp_path, {"r.csv": "m"}), text=True)
    assert slow & set(loaded.split()) == set()
