"""Numbers typed by hand in a paper that lies in a project."""

import json

import pytest

from tests.audit.papers import audited, found, tabular
from tests.projects import build
from tests.support import write

CONFIG = """version: 1
systems: {ours: {label: FastNet}, base: {label: BERT}}
metrics: {acc: {label: Accuracy, percent: true}}
sources: {runs: {files: runs.csv}}
tables: {main: {kind: leaderboard, source: runs, metrics: [acc]}}
"""
KEY = "main/ours/mnli/acc:value"


def row(system, value):
    key = {"system": system, "task": "mnli", "metric": "acc", "statistic": "mean"}
    return key | {
        "value": value,
        "ci": [value - 0.74, value + 0.74],
        "runs": {"1": 85.9},
        "text": f"{value:.1f} ± 0.8",
    }


@pytest.fixture
def project(tmp_path):
    result = {"estimates": [row("ours", 84.61), row("base", 82.2)], "comparisons": []}
    files = {
        "config/config.yaml": CONFIG,
        "results/paper/main.json": json.dumps(result),
        "results/.build/former.json": json.dumps({KEY: ["85.9"]}),
    }
    return write(tmp_path, files)


def test_a_stale_number_gets_its_macro(project):
    report = audited(project, "Intro.\nFastNet reaches 85.9\\% on MNLI.", "paper/main.tex")
    assert found(report) == [("error", "stale-number", 2)]
    assert "it is now 84.6" in report.findings[0].message
    assert rf"\truedigits{{{KEY}}}" in report.findings[0].remedy


def test_a_macro_that_does_not_exist_is_never_suggested(project):
    macros = "\\truedigitsdefine{main/base/mnli/acc:value}{82.2}\n"
    write(project, {"results/paper/truedigits.macros.tex": macros})
    (finding,) = audited(project, "FastNet reaches 85.9\\% on MNLI.").findings
    assert "it is now 84.6" in finding.message and KEY not in finding.remedy


def test_a_stale_cell_is_found(project):
    report = audited(project, tabular("M|MNLI; BERT|82.2; FastNet|85.9"))
    assert found(report, "stale-number", "unknown-number") == [("error", "stale-number", 4)]


def test_without_earlier_builds_it_is_an_unknown_number(project):
    (project / "results/.build/former.json").unlink()
    report = audited(project, "FastNet reaches 85.9%.", "README.md")
    assert found(report) == [("warning", "unknown-number", 1)]
    assert f"<!-- truedigits: {KEY} -->" in report.findings[0].remedy


@pytest.mark.parametrize(
    "sentence",
    [
        r"FastNet reaches 84.6\%, or about 85\%, and beats BERT (82.2) by 2.4 points.",
        r"FastNet reaches \truedigits{main/ours/mnli/acc:value}.",
        "FastNet has 66.4 million weights and a learning rate of 0.1 (Section 3.2).",
        r"Of all adults, 71.3\% own a phone, on average 1.5.",
    ],
)
def test_current_and_unrelated_numbers_pass(project, sentence):
    assert found(audited(project, sentence)) == []


def test_a_broken_config_is_said_and_stops_nothing_else(project):
    write(project, {"config/config.yaml": CONFIG + "nonsense: 1\n"})
    report = audited(project, "FastNet is better, p = 0.000.")
    assert found(report) == [("error", "p-zero", 1)]
    assert "truedigits check" in report.unchecked[0].message


FACTORS = """version: 2
factors: {method: {levels: {base: Base, fast: FastNet}}}
metrics: {acc: {percent: true}}
sources: {runs: {files: runs.csv}}
tables:
  main: {kind: leaderboard, source: runs, metrics: [acc], rows: [size, method], baseline: base}
"""


def build_with_factors(root, fast_at_7b):
    means = {"base,7b": 70.1, "fast,7b": fast_at_7b, "base,13b": 80.3, "fast,13b": 86.5}
    rows = (
        f"{cell},{seed},{mean + 0.4 * (seed - 1):.1f}%\n"
        for cell, mean in means.items()
        for seed in range(3)
    )
    files = {"config/config.yaml": FACTORS, "runs.csv": "method,size,seed,acc\n" + "".join(rows)}
    build(write(root, files))


def test_a_table_of_factors_is_known_by_its_labels_and_its_own_macros(tmp_path):
    build_with_factors(tmp_path, 74.3)
    build_with_factors(tmp_path, 72.7)
    # The gains are 2.6 and 6.2 points, and their mean is 4.4.
    text = "FastNet reaches 72.7\\% and gains 4.4 points on average.\nFastNet reaches 74.3\\%."
    report = audited(tmp_path, text)
    assert found(report) == [("error", "stale-number", 2)]
    key = "main/fast/acc/size/7b:value"
    assert rf"\truedigits{{{key}}}" in report.findings[0].remedy
    assert f"{{{key}}}{{72.7}}" in (tmp_path / "results/paper/truedigits.macros.tex").read_text()
