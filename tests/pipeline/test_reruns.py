"""Which outputs planning throws away. test_snakemake.py shows that Snakemake remakes just those."""

import json
import os

import pytest

from tests.projects import SEEDS, build, configure, project, published, seed_files
from tests.support import write
from truedigits.errors import InputError
from truedigits.pipeline import files as digests
from truedigits.pipeline import plan
from truedigits.pipeline.build_folder import prepare
from truedigits.pipeline.run import run

ORDER = ["validate", "analyze", "round", "render", "draw", "render_paper", "publish"]
ACC = {"percent": True, "higher_is_better": True}


@pytest.fixture
def root(tmp_path):
    build(project(tmp_path))
    return tmp_path


def stages(root):
    return [job.split()[0] for job in build(root)]


def systems(root):
    return [row["system"] for row in json.loads(published(root)["main.json"])["estimates"]]


@pytest.mark.parametrize(
    ("table", "top", "expected"),
    [
        ({}, {}, []),
        ({"caption": "New."}, {}, ["render", "render_paper", "publish"]),
        ({}, {"metrics": {"acc": {**ACC, "label": "Acc."}}}, ORDER[3:]),
        ({"style": "sd"}, {}, ORDER[2:]),
        ({}, {"metrics": {"acc": {**ACC, "sesoi": 1}}}, ORDER[1:]),
        ({}, {"standard": {"level": 0.9}}, ORDER[1:]),
    ],
)
def test_a_config_edit_starts_at_the_first_stage_that_reads_it(root, table, top, expected):
    assert stages(configure(root, table, **top)) == expected


def test_added_and_deleted_raw_files_count(root):
    write(root, seed_files(scores={"third": [60, 61, 62, 63, 64]}))
    os.utime(root / "raw/third.csv", (0, 0))
    assert (stages(root), systems(root)) == (ORDER, ["base", "ours", "third"])
    (root / "raw/ours.csv").unlink()
    assert (stages(root), systems(root)) == (ORDER, ["base", "third"])


def test_a_touched_file_is_no_change(root):
    (root / "raw/ours.csv").touch()
    assert stages(root) == []


def test_a_remembered_digest_is_not_fooled_by_the_same_size_and_time(root, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    assert stages(root) == []
    raw = root / "raw/ours.csv"
    status = raw.stat()
    raw.write_text(raw.read_text().replace("74.2", "74.3"))
    os.utime(raw, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stages(root) == ORDER


def test_a_deleted_output_comes_back(root):
    before = published(root)
    (root / "results/paper/main.tex").unlink()
    assert stages(root) == ORDER[-2:]
    assert published(root) == before


def test_a_renamed_table_leaves_nothing_behind(root):
    table = {"kind": "leaderboard", "source": "runs", "metrics": ["acc"]}
    build(configure(root, tables={"renamed": table}))
    assert "renamed.tex" in published(root)
    assert not list((root / "results").rglob("main.*"))


def test_compiled_templates_are_kept_until_our_code_changes(root, monkeypatch):
    compiled = list(root.glob("results/.build/templates/*/*"))
    assert compiled
    prepare(configure(root, {"caption": "Another."}))
    assert all(path.exists() for path in compiled)
    monkeypatch.setattr(plan, "versions", lambda: {"truedigits": "9.9"})
    prepare(root)
    assert not any(path.exists() for path in compiled)


def test_a_users_template_and_reader_are_watched(root):
    write(root, {"templates/markdown/table.md.j2": "My own table.\n"})
    assert stages(root) == ["render", "render_paper", "publish"]
    assert b"My own table." in published(root)["main.md"]
    write(root, {"read.py": "from mine import read_csv\n", "mine.py": "from pandas import *\n"})
    build(
        configure(
            root, sources={"runs": {"files": "raw/{system}.csv", "reader": "read.py:read_csv"}}
        )
    )
    write(root, {"mine.py": "from pandas import read_csv\n"})
    assert stages(root) == ORDER


def test_one_new_file_rereads_one_shard(tmp_path, monkeypatch):
    many = {f"s{index}": SEEDS["base"] for index in range(12)} | SEEDS
    whole = project(tmp_path / "whole", scores=many)
    build(whole)
    monkeypatch.setattr(plan, "SHARD_FROM_FILES", 2)
    root = project(tmp_path / "shards", scores=many)
    assert stages(root).count("read") > 2
    assert published(root) == published(whole)
    assert stages(write(root, seed_files(scores={"new": SEEDS["ours"]}))) == ["read", *ORDER]


@pytest.mark.parametrize("done_before", [0, 1, 5])
def test_a_raw_file_that_changes_during_a_build_stops_it(root, done_before):
    before = published(root)
    jobs = prepare(write(root, seed_files(scores={"ours": [1, 2, 3]})))
    for job in jobs[:done_before]:
        run(job, root)
    write(root, seed_files(scores={"ours": [4, 5, 6]}))
    with pytest.raises(InputError, match=r"`raw/ours\.csv` changed during the build"):
        [run(job, root) for job in jobs[done_before:]]
    assert published(root) == before
    assert stages(root) == ORDER
    assert b'"value": 5.0' in published(root)["main.json"]
