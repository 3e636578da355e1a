"""Which jobs share a process, and that sharing one changes nothing."""

from collections import Counter

import pytest

from tests.projects import command, configure, project, published, seed_files
from tests.support import write
from truedigits.pipeline.batches import batches_of
from truedigits.pipeline.build_folder import prepare

TABLE = {"kind": "leaderboard", "source": "runs", "metrics": ["acc"]}


def members(root, stage):
    return [batch.members for batch in batches_of(prepare(root)) if batch.stage == stage]


@pytest.mark.parametrize(("tables", "processes"), [(1, 1), (2, 1), (8, 2), (30, 4)])
def test_each_job_is_in_one_batch_that_follows_those_of_its_inputs(tmp_path, tables, processes):
    jobs = prepare(project(tmp_path, tables={f"t{index}": TABLE for index in range(tables)}))
    batches = batches_of(jobs)
    assert Counter(job.spec for each in batches for job in each.jobs) == {j.spec: 1 for j in jobs}
    counts = Counter(batch.stage for batch in batches)
    assert (counts["analyze"], counts["draw"], counts["render"]) == (processes, processes, 1)
    home = {job.output: batch for batch in batches for job in batch.jobs}
    assert all(home[name].flag in home[job.output].inputs for job in jobs for name in job.inputs)


def test_long_work_and_the_users_code_share_no_process(tmp_path):
    sources = {
        "runs": {"files": "raw/{system}.csv"},
        "own": {"files": "raw/{system}.csv", "reader": "read.py:read"},
    }
    tables = {"a": TABLE, "b": TABLE | {"method": "bootstrap"}, "c": TABLE | {"source": "own"}}
    root = write(project(tmp_path, sources=sources, tables=tables | {"d": TABLE}), {"read.py": ""})
    assert members(root, "validate") == [("own",), ("runs",)]
    assert members(root, "analyze") == [("b",), ("c",), ("a", "d")]


def test_a_table_has_the_same_bytes_alone_and_after_another(tmp_path):
    sources = {"runs": {"files": "raw/{system}.csv"}, "more": {"files": "more/{system}.csv"}}
    last = TABLE | {"baseline": "base"}
    first = {**last, "kind": "comparison", "source": "more"}
    found = []
    for folder, tables in (("one", {"z": last}), ("two", {"a": first, "z": last})):
        root = write(project(tmp_path / folder), seed_files("more", {"base": [1, 3], "x": [5, 9]}))
        configure(root, sources=sources, tables=tables)
        assert command(root, "truedigits", "build").code == 0
        found.append({name: own for name, own in published(root).items() if name.startswith("z.")})
    assert members(root, "draw") == [("a", "z")]
    assert any(name.endswith(".pdf") for name in found[0])
    assert found[0] == found[1]
