"""What users stored with an earlier release must open whole. Never edit a folder in stored/."""

import re
import shutil
import subprocess

import pytest

from benchmarks.release.install import COMMIT, export
from tests.projects import build
from tests.support import ROOT
from truedigits.config.versions import PRESETS
from truedigits.pipeline.aside import rebuild
from truedigits.pipeline.changes import changes
from truedigits.pipeline.diff import build_of
from truedigits.pipeline.lock import LOCK_FILE, read_lock
from truedigits.pipeline.project import load_project
from truedigits.pipeline.wording import altered

STORED = ROOT / "tests/stored"


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.iterdir()))
def test_a_stored_project_builds_to_the_same_results(tmp_path, version):
    root = shutil.copytree(STORED / version, tmp_path / "paper")
    before, locked = build_of(".", root).results, read_lock(root / "published", "published")
    tables = {path: path.read_text() for path in root.glob("published/*.md")}
    build(root)
    assert [each for path in tables for each in altered(tables[path], path.read_text())] == []
    assert changes(before, build_of(".", root).results, unprinted=True) == []
    assert read_lock(root / "published", "published").inputs == locked.inputs
    assert not list(root.glob("published/*.bak"))


def test_every_format_version_has_a_stored_project():
    stored = {load_project(root).config.version for root in STORED.iterdir()}
    assert stored == set(map(str, PRESETS))


def test_copies_of_the_first_releases_templates_still_work(tmp_path):
    if subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True).returncode:
        pytest.skip("this is no clone with the first release in its history")
    export(tmp_path, "results/raw", "config")
    shipped = rebuild(load_project(tmp_path))
    export(tmp_path, "templates")
    copied = rebuild(load_project(tmp_path))
    assert b"table.tex.j2" in copied[LOCK_FILE]
    printed = [name for name in shipped if name.endswith((".tex", ".md", ".html"))]
    assert [name for name in printed if bare(copied[name]) != bare(shipped[name])] == []


def bare(content):
    """Without the lines that give a note its width, which the first release set otherwise."""
    content = re.sub(rb"\\parbox\{[^}]*\}\{(\\raggedright)?", b"", content)
    frame = (b"tdtablebox", b"lrbox", b"begingroup", b"endgroup", rb"\par\smallskip")
    return [line for line in content.splitlines() if not any(word in line for word in frame)]
