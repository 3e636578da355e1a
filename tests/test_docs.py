"""The manual's examples run, and its links lead somewhere."""

import doctest
import json
import re
import shutil

import pandas as pd
import pytest
import yaml
from PIL import Image

from tests.projects import command
from tests.support import ROOT, program, write
from truedigits.config.document import read_document
from truedigits.config.paper import Config
from truedigits.config.parse import parse
from truedigits.config.standard import Standard
from truedigits.pipeline.project import load_project, parse_table
from truedigits.pipeline.verification import rebuild

README = ROOT / "README.md"
PLACES = ("*.md", "config/*.md", "docs/**/*.md", "examples/*/*.md")
PAGES = [page for place in PLACES for page in sorted(ROOT.glob(place))]
OTHER_YAML = {"repos", "jobs"}
"""Keys that show a YAML block to be pre-commit's config or a GitHub workflow."""
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def tuned_accuracy(method, size, task):
    """The example's cell, worked out with pandas alone."""
    runs = pd.concat(
        pd.read_csv(path).assign(lr=path.name.split("_")[0])
        for path in (ROOT / f"results/raw/methods/{method}/size{size}").iterdir()
    )
    chosen = runs[runs.lr == runs.groupby("lr").val_acc.mean().idxmax()]
    return 100 * chosen[chosen.task == task].test_acc.mean()


def test_the_tutorial(tmp_path):
    program("pdflatex")
    shutil.copytree(ROOT / "results/raw/methods", tmp_path / "my-results")
    console = ""
    for language, code in blocks(ROOT / "docs/tutorial.md"):
        if language == "sh":
            done = command(tmp_path, "bash", "-ec", code)
            assert done.code == 0, done.output
            console += done.output
        elif language == "csv":
            assert code == (tmp_path / "my-results/augment/size500/lr0.1_seed0.csv").read_text()
        else:
            write(tmp_path, {{"yaml": "config/config.yaml", "latex": "paper.tex"}[language]: code})
    assert "FILL_IN" in console
    assert "power" in console
    text = " ".join(command(tmp_path, program("pdftotext"), "paper.pdf", "-").output.split())
    assert f"Augmentation reaches {tuned_accuracy('augment', 500, 'shifted'):.1f}% on" in text
    # Without `same_items`, the tutorial's interval would be narrower than the example study's.
    assert re.search(r"points higher, 95% CI \[.*?\]", README.read_text())[0] in text


def compile_paper(root, name):
    latex = (program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", name)
    for words in (latex, ("bibtex", "paper"), latex, latex):
        done = command(root, *words)
        assert done.code == 0, done.output
    assert not re.findall("Overfull.*|.*undefined.*", done.output)


def test_the_example_study_builds_and_the_readme_shows_it(tmp_path):
    for folder in ("config", "results/raw"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in ("Snakefile", "README.md", "examples/paper.tex"):
        write(tmp_path, {name: (ROOT / name).read_bytes()})
    for words in (("snakemake", "--cores", "8"), ("truedigits", "audit", "examples/paper.tex")):
        done = command(tmp_path, *words)
        assert done.code == 0, done.output
    compile_paper(tmp_path, "examples/paper")

    result = json.loads((tmp_path / "results/paper/main.json").read_text())
    outputs = ROOT / "docs/outputs.md"
    names = {*result}.union(*result["estimates"], *result["comparisons"], *result["summaries"])
    assert names <= {*re.findall(r"`(\w+)`", outputs.read_text())}
    (script,) = (code for language, code in blocks(outputs) if language == "python")
    assert "augment" in command(tmp_path, "python", "-c", script).output

    cells = [cell for cell in result["estimates"] if cell["task"] != "average"]
    expected = [tuned_accuracy(c["system"], c["factors"]["size"], c["task"]) for c in cells]
    assert len(cells) == 4 * 2 * 3
    assert [cell["value"] for cell in cells] == pytest.approx(expected)

    table = (tmp_path / "results/paper/main.md").read_text(encoding="utf-8")
    with Image.open(ROOT / "docs/img/example.png") as picture:
        assert picture.text["table"] == table, "run: make docs"
    assert (tmp_path / "README.md").read_text() == README.read_text(), "run: make docs"


def test_the_readme_quotes_the_examples_config():
    (shown,) = (yaml.safe_load(code) for language, code in blocks(README) if language == "yaml")
    whole = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    assert shown["tables"]["main"].items() <= whole["tables"]["main"].items()


def test_the_five_classifiers_build_and_their_paper_compiles(tmp_path):
    study = ROOT / "examples/classifiers"
    write(tmp_path / "results/paper", rebuild(load_project(study)))
    shutil.copy(study / "paper.tex", tmp_path)
    compile_paper(tmp_path, "paper")


def test_our_snakefile_is_the_one_that_init_writes():
    assert (ROOT / "Snakefile").read_text() == (ROOT / "workflow/project.smk").read_text()
    profile = "profiles/default/config.yaml"
    assert (ROOT / profile).read_text() == (ROOT / "workflow" / profile).read_text()


@pytest.mark.filterwarnings("ignore::truedigits.InputWarning")
def test_the_notebook_example():
    failed, tried = doctest.testfile(str(ROOT / "docs/api.md"), module_relative=False)
    assert (failed, tried > 0) == (0, True)


def test_every_config_shown_has_valid_keys(tmp_path):
    # The recipes are run whole by their own test.
    pages = [page for page in PAGES if page.name != "recipes.md"]
    shown = [code for page in pages for language, code in blocks(page) if language == "yaml"]
    configs = [code for code in shown if OTHER_YAML.isdisjoint(yaml.safe_load(code))]
    assert len(configs) > 15
    for code in configs:
        document = read_document(write(tmp_path, {"shown.yaml": code}) / "shown.yaml", code)
        if "extend" in document.data:
            parse(Standard, document.data, document)
            continue
        config = parse(
            Config, {"version": 1, "sources": {}, "tables": {}, **document.data}, document
        )
        for table in config.tables.values():
            parse_table(table, document)


def without_blocks(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    prose = re.sub(r"`[^`]*`", "", without_blocks(page))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
