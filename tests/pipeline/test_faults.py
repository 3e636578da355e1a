"""Real builds that are killed, or that meet another."""

import os
import signal
import subprocess
import sys

import pytest

from tests.projects import build, command, project, published, seed_files
from tests.support import environment, write
from truedigits.pipeline.batches import JobBatch
from truedigits.pipeline.build_folder import prepare
from truedigits.pipeline.run import run

NEW = seed_files(scores={"ours": [60.1, 61.5, 60.7, 62.0, 61.1]})

# Dies without any clean-up, at the moment that the job's work would be renamed into place.
KILLED_JOB = """
import os, pathlib, signal, sys
from truedigits.pipeline.run import main
rename, left = pathlib.Path.replace, int(sys.argv[2])
def dying(*arguments):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return rename(*arguments)
pathlib.Path.replace = dying
main(sys.argv[1])
"""

SLOW_READER = """
import pathlib, time, pandas
def read(path):
    while pathlib.Path("hold").exists():
        time.sleep(0.1)
    return pandas.read_csv(path)
"""


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    root = write(project(tmp_path_factory.mktemp("clean")), NEW)
    build(root)
    return published(root)


@pytest.mark.parametrize(
    ("stage", "renames"),
    [
        *(
            (stage, 0)
            for stage in ("validate", "analyze", "round", "render", "draw", "render_paper")
        ),
        ("publish", 0),
        ("publish", 3),
    ],
)
def test_a_kill_in_any_stage_leaves_whole_files_and_the_next_build_recovers(
    tmp_path, expected, stage, renames
):
    build(root := project(tmp_path))
    old = published(root)
    for job in prepare(write(root, NEW)):
        if job.stage == stage:
            spec = JobBatch(job.stage, job.name).spec
            killed = command(root, sys.executable, "-c", KILLED_JOB, spec, str(renames))
            break
        run(job, root)
    assert killed.code == -signal.SIGKILL
    now = {name: content for name, content in published(root).items() if name in old}
    assert all(content in (old[name], expected[name]) for name, content in now.items())
    assert (now != old) == ("truedigits.unfinished" in published(root)) == (renames > 0)
    build(root)
    assert published(root) == expected


def test_a_second_build_is_refused_and_a_killed_one_leaves_no_lock(tmp_path, expected):
    sources = {"runs": {"files": "raw/{system}.csv", "reader": "read.py:read"}}
    root = write(project(tmp_path, sources=sources), {**NEW, "read.py": SLOW_READER, "hold": ""})
    options = {"cwd": root, "env": environment(), "text": True, "start_new_session": True}
    with subprocess.Popen(["truedigits", "build"], stderr=subprocess.PIPE, **options) as first:
        try:
            assert first.stderr.readline().startswith("Validating")
            second = command(root, "truedigits", "build")
        finally:
            os.killpg(first.pid, signal.SIGKILL)
            (root / "hold").unlink()
    assert second.code == 1
    assert "another build is running" in second.output
    assert command(root, "truedigits", "build").code == 0
    assert published(root)["main.tex"] == expected["main.tex"]
