"""What users stored with an earlier release must open whole. Never edit a folder in stored/."""

import shutil

import pytest

from tests.projects import build
from tests.support import ROOT
from truedigits.pipeline.diff import changes, results_of
from truedigits.pipeline.lock import read_lock

STORED = ROOT / "tests/stored"


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.iterdir()))
def test_a_stored_project_builds_to_the_same_results(tmp_path, version):
    root = shutil.copytree(STORED / version, tmp_path / "paper")
    before, locked = results_of(".", root), read_lock(root / "published", "published")
    build(root)
    assert list(changes(before, results_of(".", root))) == []
    assert read_lock(root / "published", "published").inputs == locked.inputs
    assert not list(root.glob("published/*.bak"))
