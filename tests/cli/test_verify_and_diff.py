import json
import shutil
import subprocess

import pytest

from tests.projects import build, configure, project, published, seed_files
from tests.support import program, write
from truedigits.cli.main import main
from truedigits.pipeline.files import digest

TIED = {"ours": [70.2, 70.3, 69.9, 70.6, 70.0]}


@pytest.fixture
def root(tmp_path, monkeypatch):
    build(project(tmp_path / "paper"))
    monkeypatch.chdir(tmp_path / "paper")
    return tmp_path / "paper"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_fresh_clone_verifies_and_is_not_written_to(root):
    shutil.rmtree(root / "results/.build")
    before = sorted(root.rglob("*"))
    assert main(["verify"]) == 0
    assert sorted(root.rglob("*")) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda root: edit(root / "results/paper/main.tex", "74", "75"), "main.tex: was edited"),
        (lambda root: (root / "results/paper/main.md").unlink(), "main.md: is missing"),
        (lambda root: edit(root / "raw/ours.csv", "74.2", "74.20"), "raw/ours.csv: has changed"),
        (lambda root: edit(root / "raw/ours.csv", "74.2", "oops"), "raw/ours.csv: differs"),
        (lambda root: write(root, seed_files(scores={"new": [1, 2]})), "raw/new.csv: is new"),
        (lambda root: configure(root, {"caption": "New."}), "config/config.yaml: has changed"),
        (lambda root: write(root, {"results/paper/truedigits.unfinished": "{}"}), "was cut off"),
    ],
)
def test_verify_fails(root, capsys, change, message):
    change(root)
    assert main(["verify"]) == 1
    assert message in capsys.readouterr().err


def test_line_endings_that_git_changed_are_named(root, capsys):
    table = root / "results/paper/main.tex"
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
    assert main(["verify"]) == 1
    assert "line endings" in capsys.readouterr().err


def test_diff_does_not_take_a_damaged_result_for_a_removed_table(root, capsys):
    edit(root / "results/paper/main.json", '"estimates"', '<<<<<<< HEAD\n"estimates"')
    assert main(["diff", "."]) == 1
    assert "main.json: is damaged" in capsys.readouterr().err


def test_an_edit_with_a_lock_to_match_is_still_found(root, capsys):
    table = root / "results/paper/main.tex"
    before = digest(table.read_bytes())
    edit(table, "74", "75")
    edit(root / "results/paper/truedigits.lock", before, digest(table.read_bytes()))
    assert main(["verify"]) == 1
    assert "main.tex: differs from a fresh build" in capsys.readouterr().err


def test_other_library_versions_only_get_a_warning(root, capsys):
    edit(root / "results/paper/truedigits.lock", '"scipy": "', '"scipy": "0.')
    assert main(["verify", "--json"]) == 0
    assert "scipy" in json.loads(capsys.readouterr().out)["warnings"][0]


def differences(capsys, *builds):
    assert main(["diff", "--json", *builds]) == 0
    changes = json.loads(capsys.readouterr().out)["changes"]
    return {(each["subject"], each["what"]): (each["before"], each["after"]) for each in changes}


def test_diff_of_folders_names_numbers_verdicts_and_thresholds(root, capsys):
    shutil.copytree(root / "results/paper", root / "submitted")
    assert differences(capsys, "submitted") == {}
    write(root, seed_files(scores=TIED))
    metrics = {"acc": {"percent": True, "higher_is_better": True, "sesoi": 2}}
    build(configure(root, metrics=metrics, standard={"level": 0.9}))
    found = differences(capsys, "submitted", "results/paper")
    assert found["ours - base, acc", "verdict"] == ("better", "unresolved")
    assert found["ours - base, acc", "sesoi"] == (None, 2)
    assert found["", "level"] == (0.95, 0.9)
    assert [text[:4] for text in found["ours, acc", "value"]] == ["74.4", "70.2"]
    assert main(["diff", "submitted", "--exit-code"]) == 1


@pytest.mark.parametrize("tracked", [["."], ["raw", "config"]])
def test_diff_of_a_revision_with_or_without_its_outputs(root, capsys, tracked):
    git = [program("git"), "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in (["init", "-q"], ["add", *tracked], ["commit", "-qm", "Submit"]):
        subprocess.run([*git, *words], check=True)
    build(write(root, seed_files(scores=TIED)))
    before = published(root)
    assert differences(capsys, "HEAD")["ours - base, acc", "verdict"] == ("better", "unresolved")
    assert published(root) == before
    assert main(["diff", "no-such-revision"]) == 1


def test_diff_does_not_take_todays_files_for_a_revisions(root, capsys):
    sources = {"runs": {"files": f"{root}/raw/{{system}}.csv"}}
    configure(root, sources=sources, output=f"{root}/results/paper")
    git = [program("git"), "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in (["init", "-q"], ["add", "config"], ["commit", "-qm", "Submit"]):
        subprocess.run([*git, *words], check=True)
    assert main(["diff", "HEAD"]) == 1
    assert "holds neither its results nor" in capsys.readouterr().err
