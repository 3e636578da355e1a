"""Snakemake's flags and directives. A run takes seconds, so most of these plan, and build here."""

import json
import shlex
import shutil
from argparse import Namespace
from contextlib import chdir
from dataclasses import replace
from importlib.metadata import requires
from pathlib import Path

import pytest
import yaml
from snakemake.shell import shell
from snakemake.utils import cmd_exe_quote
from snakemake.utils import format as format_command

from tests.projects import build, command, project, published, seed_files, snakemake
from tests.support import ROOT, write
from truedigits.cli.main import main
from truedigits.codec import load, to_json
from truedigits.errors import InputError
from truedigits.pipeline.batches import JobBatch
from truedigits.pipeline.graph import Graph, job_command
from truedigits.pipeline.job import Job
from truedigits.pipeline.lock import LOCK_FILE, Lock, Overrides, read_lock
from truedigits.pipeline.outcome import Planned
from truedigits.pipeline.overrides import only_ours
from truedigits.pipeline.project import load_project
from truedigits.pipeline.run import main as run_batch
from truedigits.pipeline.run import run
from truedigits.pipeline.verification import under_prefix

SNAKEFILE = (ROOT / "workflow/project.smk").read_text()
PAPER = """

rule paper:
    input:
        "results/paper/main.tex",
    output:
        "paper.txt",
    shell:
        "cp {input} {output}"
"""


def planned(cwd, *flags, home=".", folder="results/.build"):
    """Let Snakemake plan, and run its jobs in this process."""
    done = snakemake(cwd, "-n", *flags)
    assert done.code == 0, done.output
    root = cwd / home
    for batch in load(Graph, root / folder / "graph.json").batches:
        for job in batch.jobs:
            run(load(Job, root / job.spec), root)
    return done


def result(folder):
    return json.loads((folder / "main.json").read_text())


@pytest.mark.parametrize("version", [1, 2])
def test_overrides_merge_in_order_and_keep_names_as_typed(tmp_path, version):
    files = {
        "a.yaml": "standard: {level: 0.9}\nsystems: {3.10: {label: New}}",
        "b.yaml": "output: b",
    }
    root = write(project(tmp_path, version=version), files)
    values = {"output": "c", "tables": {"main": {"caption": "Mine."}}}
    loaded = load_project(root, Overrides(("a.yaml", "b.yaml"), values))
    table = loaded.tables["main"]
    assert (loaded.study.rules.level, [*loaded.study.systems]) == (0.9, ["3.10"])
    assert (loaded.config.output, table.caption, table.source) == ("c", "Mine.", ("runs",))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (Overrides(("a.yaml",)), "a.yaml, line 3: unknown key `captoin`"),
        (Overrides(values={"level": 0.9}), "--config: unknown key `level`"),
        (Overrides(("a.yaml",), replaces=True), "a.yaml: `version` is missing"),
    ],
)
def test_a_mistake_is_reported_where_it_was_made(tmp_path, overrides, message):
    root = write(project(tmp_path), {"a.yaml": "tables:\n  main:\n    captoin: x\n"})
    with pytest.raises(InputError, match=message):
        load_project(root, overrides)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--configfile", "none.yaml"], "none.yaml: cannot be read"),
        (["--configfile", "bad.yaml"], "bad.yaml, line 2: not valid YAML"),
        (["--config", "standard.level=0.9"], "standard={level: 0.99}"),
        (["-Ft"], "would build no table"),
    ],
)
def test_build_names_a_bad_flag(tmp_path, capsys, words, message):
    with chdir(write(tmp_path, {"bad.yaml": "a: b\nc: d: e\n"})):
        assert main(["build", *words]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("theirs", [{"lr": 0.3, "output": "models"}, {"metrics": ["loss"]}])
def test_the_config_of_the_users_own_rules_is_left_to_them(tmp_path, theirs):
    files = {
        "theirs.yaml": theirs,
        "ours.yaml": {"venue": "acl"},
        "both.yaml": {"tables": {}, "n": 1},
    }
    write(tmp_path, {name: yaml.safe_dump(data) for name, data in files.items()})
    ours, left = only_ours(Overrides((*files,), theirs), tmp_path)
    assert (ours.files, ours.values) == (("ours.yaml", "both.yaml"), {})
    assert left == [*theirs, "theirs.yaml", "n"]


def test_directory_configfile_and_config_reach_the_tables_and_verify(tmp_path, capsys):
    build(
        here := project(tmp_path / "here", tables={"wrong": {"kind": "counts", "source": "runs"}})
    )
    there = project(tmp_path / "there")
    write(here, {"alt.yaml": "standard: {level: 0.99}"})
    flags = ("-d", "../there", "--configfile", "alt.yaml", "--config", "formats=[latex]")
    done = command(here, "truedigits", "build", *flags)
    assert (done.code, "main.tex" in done.output, "wrong" in done.output) == (0, True, False)
    assert result(there / "results/paper")["level"] == 0.99
    assert "main.md" not in published(there)
    with chdir(there):
        assert main(["verify"]) == 0
        assert "alt.yaml`, `formats` from the command line" in capsys.readouterr().err
        write(here, {"alt.yaml": "standard: {level: 0.9}"})
        assert main(["verify"]) == 1
        assert "alt.yaml: has changed" in capsys.readouterr().err
    build(there)
    assert result(there / "results/paper")["level"] == 0.95


def test_touch_reports_no_build(tmp_path):
    build(root := project(tmp_path))
    old = published(root)
    write(root, seed_files(scores={"ours": [1, 2, 3]}))
    done = snakemake(root, "--touch")
    assert "`--touch` builds nothing, and results/paper/ is not up to date" in done.output
    assert published(root) == old
    build(root)
    assert result(root / "results/paper")["estimates"][1]["value"] == pytest.approx(2)


def test_a_published_file_is_a_target_and_an_input(tmp_path):
    code = "import pandas as p\nread = lambda path: p.read_csv(open('from').read() + path.name)"
    sources = {"runs": {"files": "raw/{system}.csv", "reader": "r.py:read"}}
    root = project(tmp_path, sources=sources)
    write(root, seed_files("new", {"base": [11, 12, 13], "ours": [21, 22, 23]}))
    write(root, {"Snakefile": SNAKEFILE + PAPER, "r.py": code, "from": "raw/"})
    build(root)
    write(root, {"paper.txt": "old"})
    table = root / "results/paper/main.tex"
    table.write_bytes(edited := table.read_bytes() + b"% mine\n")

    # No spec changes with this file, and both targets exist and are newer than every spec.
    write(root, {"from": "nowhere/"})
    failed = snakemake(root, "results/paper/main.tex")
    assert (failed.code, "nowhere/" in failed.output) == (1, True)
    assert table.read_bytes() == edited
    write(root, {"from": "new/"})
    assert snakemake(root, "paper.txt").code == 0
    assert "22" in (root / "paper.txt").read_text()
    assert [path.read_bytes() for path in root.glob("results/paper/*.bak")] == [edited]


def with_module(*directives):
    lines = "".join(f"    {each}\n" for each in directives)
    return SNAKEFILE.replace("tables.SNAKEFILE\n", f"tables.SNAKEFILE\n{lines}")


def test_a_prefix_that_holds_a_project(tmp_path):
    project(tmp_path / "paper")
    done = snakemake(write(tmp_path, {"Snakefile": with_module('prefix: "paper"')}))
    assert (done.code, "In paper:" in done.output) == (0, True)
    assert "main.tex" in published(tmp_path / "paper")
    assert not (tmp_path / "results").exists()


def test_a_prefix_moves_inputs_and_outputs_and_a_module_has_its_config(tmp_path):
    module = with_module('prefix: "x"', 'config: {"standard": {"level": 0.9}}')
    root = write(project(tmp_path), {"Snakefile": module})
    write(root, seed_files("x/raw", {"base": [1, 2, 3], "ours": [4, 5, 6]}))
    planned(root, home="x")
    found = result(root / "x/results/paper")
    assert (found["level"], found["estimates"][0]["value"]) == (0.9, pytest.approx(2))
    assert under_prefix(root / "x", Overrides()).root == root / "x"

    shutil.rmtree(root / "x")
    planned(root, folder="x/results/.build")
    assert result(root / "x/results/paper")["estimates"][0]["value"] == pytest.approx(70.2)
    assert not (root / "results").exists()
    with chdir(root / "x"):
        assert main(["verify"]) == 0


def test_a_target_that_no_rule_makes_gets_a_remedy(tmp_path):
    graph = Graph(
        (JobBatch("render", "main", members=("main",)),), "", "results/paper", is_moved=False
    )
    assert graph.advice("results/paper/main.tex", []) is None
    assert "snakemake results/paper/main.tex" in graph.advice(
        f"{Path.cwd()}/results/paper/main.tex", []
    )
    assert all("no target" in graph.advice(each, ["N.md"]) for each in ("results/paper/", "N.md"))

    job = Job("publish", "paper", settings={"output": "out"})
    batch = JobBatch("publish", "paper", members=("paper",))
    files = {job.spec: to_json(job), batch.spec: to_json(batch), "out/main.tex": ""}
    with chdir(write(tmp_path, files)):
        assert run_batch(batch.spec, "main.tex") == 0
        assert run_batch(batch.spec, "main.typ") == 1
        assert "`formats`" in next(Planned(".").errors())


def test_a_lock_is_of_version_2_only_with_keys_that_version_1_lacks(tmp_path):
    parts = {name: {} for name in ("config", "standard", "templates", "inputs", "outputs")}
    plain = Lock(versions={"release": "x"}, claims={}, opened=[], **parts)
    assert json.loads(plain.text()).keys() == {"version", "about", "versions", *parts}
    for version, lock in enumerate((plain, replace(plain, opened=["gold"])), 1):
        assert json.loads(lock.text())["version"] == version
        assert read_lock(write(tmp_path, {LOCK_FILE: lock.text()}), "") == lock


def test_a_workflows_configfile_that_is_handed_to_the_module(tmp_path):
    text = 'configfile: "all.yaml"\n' + with_module("config: config")
    own = yaml.safe_dump({"epochs": 3, "standard": {"level": 0.9}, "output": "a", "tables": {}})
    root = write(project(tmp_path), {"Snakefile": text, "all.yaml": own})
    planned(root, "--config", "output=b")
    assert result(root / "b")["level"] == 0.9
    assert "`epochs`" in (root / "results/.build/publish/paper.json").read_text()


def test_what_report_needs_is_installed_with_us():
    assert "snakemake[reports]" in (ROOT / "pyproject.toml").read_text()
    assert any("pygments" in each and "reports" in each for each in requires("snakemake"))


def test_the_job_command_is_quoted_for_the_shell_in_use(monkeypatch):
    python, spec = r"C:\Program Files\{3}\python.exe", Namespace(spec="my paper/a.json")
    line = format_command(job_command(python), input=spec)
    assert shlex.split(line) == [python, "-P", "-m", "truedigits.pipeline", spec.spec]
    monkeypatch.setattr(shell, "get_executable", lambda: None)
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        text = job_command(python)
    line = format_command(text, input=spec, quote_func=cmd_exe_quote)
    assert line == f'"{python}" -P -m truedigits.pipeline "my paper/a.json"'
