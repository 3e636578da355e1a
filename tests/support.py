"""Helpers that many tests use."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def unavailable(reason, required_by):
    """Skip, or fail if the environment variable `required_by` is set."""
    if os.environ.get(required_by):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def shared(path):
    """A file or folder under `../shared`, which `.ci/run` has and GitHub's runners do not."""
    if not (SHARED / path).exists():
        unavailable(f"../shared/{path} is absent", "REQUIRE_SHARED")
    return SHARED / path


def reference(family, statistic):
    """The cases of one statistic in `tests/reference`, whose values come from R."""
    cases = json.loads((ROOT / f"tests/reference/{family}.json").read_text(encoding="utf-8"))
    found = [case for case in cases if case["name"].split("/")[0] == statistic]
    assert found, f"no cases of {statistic} in {family}"
    return found


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed", "CI")


def git_url():
    """What pip takes to install this checkout's last commit."""
    program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    # Older pips want a host in `name @ URL`, even for a file.
    return f"git+{ROOT.as_uri().replace('//', '//localhost', 1)}"


def environment(**variables):
    """This environment, with its own `truedigits` and `snakemake` first on the path."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, **variables}


def pdflatex(folder, body, preamble="", document_class="{article}"):
    """Compile `body` with only the packages that a fragment may need, and return the log."""
    (folder / "check.tex").write_text(
        f"\\documentclass{document_class}\\usepackage[T1]{{fontenc}}\n"
        "\\usepackage{booktabs,xcolor,colortbl,graphicx}\n"
        f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n",
        encoding="utf-8",
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "check.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def write(root, files):
    """Write `{relative path: text or bytes}` under `root`."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root
