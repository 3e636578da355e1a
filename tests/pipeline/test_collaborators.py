"""A clone on another machine, and templates wherever people keep them."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.pages import grid, typst
from tests.projects import build, project, published
from tests.support import pdflatex, program, write
from truedigits.errors import InputError
from truedigits.pipeline.build_folder import prepare
from truedigits.pipeline.project import load_project
from truedigits.pipeline.verification import verify

MINE = "MINE {{ system }} {{ value }}.\n"
FILES = {
    "lab.yaml": "version: 1\nlevel: 0.9\n",
    "templates/sentences/estimate.txt.j2": MINE,
    "read.py": "import pandas as pd\n\ndef read(path):\n    open('gold.txt')\n"
    "    return pd.read_csv(path)\n",
    "gold.txt": "a\nb\n",
    "README.md": "# Ours\n\n<!-- truedigits: main -->\n<!-- /truedigits -->\n",
}


def git(root, *words):
    who = ("-c", "user.name=A", "-c", "user.email=a@example.org")
    return subprocess.run([program("git"), *who, *words], cwd=root, check=True, capture_output=True)


def problems(root):
    return [(each.file, each.message) for each in verify(load_project(root)).problems]


@pytest.mark.parametrize("version", [1, 2])
def test_a_clone_with_other_line_endings_verifies_and_builds_cleanly(tmp_path, version):
    sources = {"runs": {"files": "raw/{system}.csv", "reader": "read.py:read"}}
    keys = {"version": version, "standard": "lab.yaml", "refresh": "README.md", "sources": sources}
    build(first := write(project(tmp_path / "first", **keys), FILES))
    for words in (["init"], ["add", "."], ["commit", "-m", "Paper"]):
        git(first, *words)
    git(tmp_path, "clone", "-c", "core.autocrlf=true", "first", "second")
    second = tmp_path / "second"
    assert all(
        b"\r\n" in (second / name).read_bytes() for name in (*FILES, "results/paper/main.tex")
    )
    assert problems(second) == []
    build(second)
    here, there = published(first), published(second)
    assert [name for name in there if there[name] != here.get(name)] == ["truedigits.lock"]

    # The way back: this lock has the digests of files with CRLF.
    write(first, {"results/paper/truedigits.lock": there["truedigits.lock"]})
    assert problems(first) == []
    write(first, {"gold.txt": "a\r\nc\r\n"})
    assert problems(first) == [("gold.txt", "has changed since the published build.")]


def test_an_edit_is_found_and_kept_whatever_its_line_endings(tmp_path):
    build(root := project(tmp_path))
    edited = published(root)["main.tex"].replace(b"\n", b"\r\n").replace(b"74", b"75")
    write(root, {"results/paper/main.tex": edited})
    assert ("results/paper/main.tex", "was edited after the build.") in problems(root)
    build(root)
    assert [content for name, content in published(root).items() if ".bak" in name] == [edited]


@pytest.mark.parametrize("version", [1, 2])
def test_control_characters_in_a_name_reach_no_page(tmp_path, version):
    names = ["base", "\x1b[1;32mours\x1b[0m", "a\0b\x0c\u202ec\uffff", "\x1b[0m"]
    rows = (
        json.dumps({"system": name, "seed": seed, "acc": 0.7 + seed / 100 + place / 200})
        for place, name in enumerate(names)
        for seed in range(2 + place % 2)
    )
    formats, sources = ["latex", "markdown", "typst"], {"runs": {"files": "r.jsonl"}}
    root = project(tmp_path, version=version, formats=formats, sources=sources)
    build(write(root, {"r.jsonl": "\n".join(rows)}))
    pages = {
        name: content.decode()
        for name, content in published(root).items()
        if not name.endswith((".pdf", ".json"))
    }
    assert all(text.replace("\n", "").isprintable() for text in map(plain_spaces, pages.values()))
    assert [row[0] for row in grid(pages["main.md"])[1:]].count("ours") == 1
    assert "a b c" in pages["main.tex"]
    assert "32m" not in pages["main.tex"] + pages["main.typ"] + pages["main.sentences.md"]
    assert "a\\x00b" in pages["report.html"]
    assert {row["system"] for row in json.loads(published(root)["main.json"])["estimates"]} == {
        *names
    }
    folder = root / "results/paper"
    figure = subprocess.run(
        [program("pdftotext"), "main.seeds.pdf", "-"], cwd=folder, capture_output=True, text=True
    )
    assert "ours" in figure.stdout.split()
    pdflatex(folder, r"\input{truedigits.macros}\input{main}\input{main.sentences}")
    typst(folder, pages["main.typ"] + pages["main.sentences.typ"])


def plain_spaces(text):
    return re.sub("[\xa0\u2009\u202f\u2060]", " ", text)


def says(root):
    build(root)
    return published(root)["main.sentences.md"].decode()


def test_templates_are_watched_when_they_move_and_through_links(tmp_path):
    root = project(tmp_path / "paper", {"baseline": None}, templates="tpl")
    write(tmp_path, {"paper/tpl/estimate.txt.j2": MINE, "lab/estimate.txt.j2": "LAB one."})
    assert "MINE" not in says(root)
    (root / "tpl/sentences").mkdir()
    (root / "tpl/estimate.txt.j2").rename(root / "tpl/sentences/estimate.txt.j2")
    assert "MINE" in says(root)

    (root / "tpl/sentences").rename(root / "tpl/old")
    (root / "tpl/sentences").symlink_to(tmp_path / "lab")
    (tmp_path / "lab/loop").symlink_to(root / "tpl")
    assert "LAB one" in says(root)
    write(tmp_path, {"lab/estimate.txt.j2": "LAB two."})
    assert ("sentences/estimate.txt.j2", "has changed since the published build.") in problems(root)
    assert "LAB two" in says(root)

    older = json.loads(published(root)["truedigits.lock"])
    del (
        older["opened"],
        older["versions"]["release"],
        older["templates"]["sentences/estimate.txt.j2"],
    )
    assert problems(write(root, {"results/paper/truedigits.lock": json.dumps(older)})) == []


@pytest.mark.parametrize("name", ["sentences", "sentences/estimate.txt.j2"])
def test_a_link_to_a_template_that_is_gone_is_not_passed_over(tmp_path, name):
    link = project(tmp_path) / "templates" / name
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "gone")
    with pytest.raises(InputError, match=f"templates/{name}: is a link to nothing"):
        prepare(tmp_path)


def test_a_new_file_that_a_pattern_just_misses_is_pointed_out_at_once(tmp_path):
    build(root := project(tmp_path))
    build(write(root, {"raw/late.CSV": "seed,acc\n0,1%\n"}))
    assert "raw/late.CSV" in (root / "results/.build/publish/paper.json").read_text()


def test_a_link_from_the_templates_to_the_root_sees_nothing_that_a_build_writes(tmp_path):
    root = write(project(tmp_path), {"templates/sentences/estimate.txt.j2": "One."})
    (root / "templates/root").symlink_to("..")
    jobs = prepare(root)
    assert prepare(write(root, {"results/paper/main.md": "", ".snakemake/log": ""})) == jobs


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_unicode_can_be_warned_of(tmp_path):
    root = project(tmp_path)
    rows = "seed,acc,note\n0,61%,café\n1,62%,café\n2,64%,café\n"
    (root / os.fsdecode(b"raw/caf\xe9.csv")).write_bytes(rows.encode("cp1252"))
    build(root)
    result = json.loads(published(root)["main.json"])
    assert "caf?" in {row["system"] for row in result["estimates"]}
    assert any("raw/caf?.csv is not Unicode" in each["message"] for each in result["warnings"])
