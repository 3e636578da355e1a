"""The package as others get it: built, installed away from the checkout, and run there."""

import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.projects import build, command, project, published, seed_files
from tests.support import ROOT, environment, git_url, pdflatex, program, shared, write
from tests.test_docs import blocks, tuned_accuracy


def pip_install(what, target):
    flags = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *flags, "--target", target, what], check=True
    )
    # This copy comes first on the path; the dependencies are the test environment's own.
    installed = {"PYTHONPATH": str(target)}
    where = "from truedigits.workflow import SNAKEFILE; print(SNAKEFILE)"
    assert str(target) in command(target.parent, sys.executable, "-c", where, **installed).output
    return installed


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    words = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(words, check=True, capture_output=True)
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


def test_the_wheel_holds_the_workflow_and_templates_and_nothing_stray(dist):
    names = {name for name in zipfile.ZipFile(dist[1]).namelist() if ".dist-info/" not in name}
    sources = {
        "truedigits": "src/truedigits",
        "truedigits/bundled/workflow": "workflow",
        "truedigits/bundled/templates": "templates",
    }
    assert names == {
        f"{inside}/{path.relative_to(ROOT / folder).as_posix()}"
        for inside, folder in sources.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert not [name for name in names if "/." in name]


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_the_tutorial_runs_to_a_compiled_paper(tmp_path, request, form):
    program("pdflatex")
    what = git_url() if form == "git" else request.getfixturevalue("dist")[1]
    installed, root = pip_install(what, tmp_path / "site packages"), tmp_path / "my paper"
    shutil.copytree(ROOT / "results/raw/methods", root / "my-results")
    saved_as = {"yaml": "config/config.yaml", "latex": "paper.tex"}
    for language, code in blocks(ROOT / "docs/tutorial.md"):
        if language in saved_as:
            write(root, {saved_as[language]: code})
        elif language == "sh":
            done = command(root, "bash", "-ec", code, **installed)
            assert done.code == 0, done.output
    text = " ".join(command(root, program("pdftotext"), "paper.pdf", "-").output.split())
    assert f"Augmentation reaches {tuned_accuracy('augment', 500, 'shifted'):.1f}% on" in text


def test_init_and_snakemake_from_the_sdist_make_a_table_of_real_files(tmp_path, dist):
    root = tmp_path / "my paper"
    shutil.copytree(shared("data/tabular-seeds-rtdl/output"), root / "my results")
    installed = pip_install(dist[0], tmp_path / "site packages")
    assert command(root, "truedigits", "init", "my results", "--yes", **installed).code == 0
    done = command(root, "snakemake", "--cores", "8", **installed)
    assert done.code == 0, done.output
    table = (root / "results/paper/main.md").read_text()
    # FT-Transformer's accuracy on adult and its RMSE on California housing, as in the data's paper.
    assert "85.9" in table
    assert "0.459" in table
    assert "Overfull" not in pdflatex(root, r"\input{results/paper/main}")


def test_the_citation_and_the_release_notes_name_this_release(dist):
    version = dist[1].name.split("-")[1]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == version
    assert f" to {version.removesuffix('.0')}\n" in (ROOT / "docs/releases.md").read_text()


def test_the_workflow_passes_snakemakes_lint(tmp_path):
    done = command(project(tmp_path), "snakemake", "--lint")
    assert done.code == 0, done.output


def test_a_build_elsewhere_gives_the_same_bytes(tmp_path):
    """Through a cluster executor, in another locale and hash seed, with the rows reversed."""
    build(project(tmp_path / "here"))
    root = project(tmp_path / "over there")
    for name, text in seed_files().items():
        header, *rows = text.splitlines(keepends=True)
        write(root, {name: header + "".join(reversed(rows))})
    write(root, {"bin/sbatch": SBATCH}).joinpath("bin/sbatch").chmod(0o755)
    path = f"{root / 'bin'}:{environment()['PATH']}"
    flags = [
        "--profile",
        str(ROOT / "workflow/profiles/slurm"),
        "--seconds-between-status-checks",
        "1",
    ]
    done = command(root, "snakemake", *flags, PATH=path, LC_ALL="C", PYTHONHASHSEED="7")
    assert done.code == 0, done.output
    assert (
        "--job-name=truedigits_analyze --cpus-per-task=1 --mem=1000M"
        in (root / "submitted").read_text()
    )
    here, there = published(tmp_path / "here"), published(root)
    assert here.pop("truedigits.lock") != there.pop("truedigits.lock")
    assert here == there


SBATCH = """#!/bin/sh
echo "$@" >> submitted
for script; do :; done
sh "$script" >/dev/null 2>&1 &
echo $!
"""
