"""Numbers typed by hand in a paper that lies in a project."""

import json

import pytest

from tests.audit.papers import audited, found, tabular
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
