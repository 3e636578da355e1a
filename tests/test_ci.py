"""Our GitHub workflow, and the one that docs/ci.md gives for a paper's own repository."""

import re

import pytest
import yaml

from tests.projects import SEEDS, build, command, project, seed_files
from tests.support import ROOT, git_url, program, write

OURS = (ROOT / ".github/workflows/ci.yml").read_text()
(RECIPE,) = re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs/ci.md").read_text())

PAPER = r"""\documentclass{article}
\usepackage{booktabs}
\input{results/paper/truedigits.macros}
\begin{document}
The base system has an accuracy of \truedigits{main/base/acc:value}\%.
Ours has an accuracy of 74.4\%.
\input{results/paper/main}
\end{document}
"""


def scripts(workflow):
    (job,) = yaml.safe_load(workflow)["jobs"].values()
    return [step["run"] for step in job["steps"] if "run" in step]


def make_targets(script):
    return re.findall(r"(?m)^make((?: [a-z-]+)+)", script)


@pytest.mark.parametrize("workflow", [OURS, RECIPE], ids=["ours", "recipe"])
def test_actionlint_finds_nothing(tmp_path, workflow):
    write(tmp_path, {"workflow.yml": workflow})
    done = command(tmp_path, program("actionlint"), "workflow.yml")
    assert (done.code, done.output) == (0, "")


def test_github_makes_the_same_targets_as_our_ci_script():
    expected = make_targets((ROOT / ".ci/run").read_text())
    assert make_targets("\n".join(scripts(OURS))) == expected != []


def test_the_recipe_passes_a_good_paper_and_fails_a_stale_table_and_a_wrong_number(tmp_path):
    author = write(project(tmp_path / "author", version=2), {"paper.tex": PAPER})
    write(author, {".gitignore": "/results/.build/\n"})
    build(author)
    install, *checks = scripts(RECIPE)
    packages = tmp_path / "packages"
    # pip installs only truedigits itself, into a folder that comes first on the path.
    pip = {"PIP_TARGET": str(packages), "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1"}
    pip |= {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_COMPILE": "0"}  # pip reads these two inverted.

    def step(folder, script, **variables):
        return command(folder, "bash", "-e", "-c", script, **variables)

    def push(name, files):
        """What each check gives in a fresh clone, once the author has committed these files."""
        write(author, files)
        git = (program("git"), "-c", "user.name=A", "-c", "user.email=a@example.org")
        for words in (["init"], ["add", "."], ["commit", "-m", name], ["clone", ".", f"../{name}"]):
            assert command(author, *git, *words).code == 0
        return [step(tmp_path / name, script, PYTHONPATH=str(packages)) for script in checks]

    assert "Actions variable" in step(tmp_path, install, TRUEDIGITS_URL="", **pip).output
    done = step(tmp_path, install, TRUEDIGITS_URL=git_url(), **pip)
    assert (packages / "truedigits").is_dir(), done.output

    verified, audited = push("good", {})
    assert (verified.code, audited.code) == (0, 0), verified.output + audited.output
    assert "1 number typed by hand" in audited.output

    verified, audited = push("mistyped", {"paper.tex": PAPER.replace("74.4", "77.4")})
    assert (verified.code, audited.code) == (0, 1)
    assert r"\truedigits{main/ours/acc:value}" in audited.output

    one_more_seed = seed_files(scores=SEEDS | {"ours": [*SEEDS["ours"], 71.0]})
    verified, audited = push("stale", {"paper.tex": PAPER, **one_more_seed})
    assert (verified.code, audited.code) == (1, 0)
    assert "main.tex: differs from a fresh build" in verified.output
