"""Results whose keys have further factors, and runs that are not seeds."""

from itertools import product
from pathlib import Path

import pytest

from tests.pages import ACCURACY, grid
from truedigits import kinds
from truedigits.config.study import Study
from truedigits.formats.report import Report, ReportedTable, render_report
from truedigits.layout import plots
from truedigits.layout.view import View
from truedigits.model.estimate import Estimate
from truedigits.model.findings import PERCENT, POINTS, Comparison, Entry, Findings, Quantity
from truedigits.model.keys import Key, Levels
from truedigits.pipeline.present import paper_files, present
from truedigits.precision.findings import round_findings
from truedigits.prose.macros import result_key

BASE, OURS = Levels.of(system="base"), Levels.of(system="ours")
# The baseline's score and the gain over it, in an order that is not the printed one.
SCORES = {("rte", "13b"): (40, 4), ("rte", "7b"): (30, 3), ("cb", "7b"): (10, 1)}
SCORES |= {("cb", "13b"): (20, 2)}
SETTINGS = {Levels.of(size=size, task=task): own for (task, size), own in SCORES.items()}
STUDY = {"metrics": {"acc": ACCURACY}, "tasks": {"cb": {"label": "CB"}}}

each_kind = pytest.mark.parametrize("kind", ["leaderboard", "comparison"])


def estimate(value, **fields):
    usual = {"method": "t", "varies": ("seeds",), "n_seeds": 5}
    return Estimate(value=value, ci=(value - 0.5, value + 0.5), **usual | fields)


def findings(settings=SETTINGS, fields=lambda setting: {}):
    entries, comparisons = [], []
    for setting, (score, gain) in settings.items():
        own = fields(setting)
        for side, value in ((BASE, score), (OURS, score + gain)):
            key = Key(compared=side, setting=setting, metric="acc")
            entries.append(Entry(key=key, estimate=estimate(value, **own), scale=PERCENT, sd=0.4))
        difference = estimate(gain, p=0.02, **own)
        comparisons.append(
            Comparison(
                key=Key(compared=OURS, against=BASE, setting=setting, metric="acc"),
                estimate=difference,
                scale=POINTS,
                verdict="better",
                effects={"g": Quantity(estimate(2), over=difference.varies[0])},
            )
        )
    return Findings(estimates=tuple(entries), comparisons=tuple(comparisons))


def view_of(found, kind="leaderboard", study=None, **table):
    table = {"kind": kind, "source": "runs", "metrics": ["acc"], "baseline": "base", **table}
    table |= {"columns": ["task", "size"]} if kind == "leaderboard" else {}
    spec = kinds.part(kind, "spec").Spec.model_validate(table)
    results = round_findings(found, style=spec.style or "pm")
    return View("main", spec, Study.model_validate(STUDY | (study or {})), results)


def made(*arguments, **table):
    return present(view_of(*arguments, **table), Path())


def test_a_leaderboard_has_a_column_for_each_setting():
    board = made(findings(), differences=["ours"])
    assert grid(board.files["main.md"]) == [
        ["System", "CB: Size: 7b", "CB: Size: 13b", "rte: Size: 7b", "rte: Size: 13b"],
        ["base", "10.0 ± 0.5", "20.0 ± 0.5", "30.0 ± 0.5", "40.0 ± 0.5"],
        ["ours", "11.0 ± 0.5", "22.0 ± 0.5", "33.0 ± 0.5", "44.0 ± 0.5"],
        ["Δ ours − base", *(f"+{n}.0 [{n - 1}.5, {n}.5]" for n in (1, 2, 3, 4))],
    ]
    assert r"\multicolumn{2}{c}{CB}" in board.files["main.tex"]
    assert board.table.caption.plain == "Accuracy (%) by system, task and size."


def test_a_transposed_leaderboard_has_a_stub_for_each_factor():
    assert grid(made(findings(), transpose=True).files["main.md"]) == [
        ["Task", "Size", "base", "ours"],
        ["CB", "7b", "10.0 ± 0.5", "11.0 ± 0.5"],
        ["", "13b", "20.0 ± 0.5", "22.0 ± 0.5"],
        ["rte", "7b", "30.0 ± 0.5", "33.0 ± 0.5"],
        ["", "13b", "40.0 ± 0.5", "44.0 ± 0.5"],
    ]


def test_a_published_number_is_not_repeated_for_every_level():
    study = {"systems": {"t5": {"published": {"rte": "91.5"}}}}
    assert "91.5" not in made(findings(), study=study).files["main.md"]


def test_a_comparison_has_a_row_for_each_setting():
    rows = grid(made(findings(), "comparison", show=["scores"]).files["main.md"])
    assert [row[:3] for row in rows] == [
        ["Setting", "Accuracy (%): ours", "Accuracy (%): base"],
        ["rte with size 13b", "44.0 ± 0.5", "40.0 ± 0.5"],
        ["rte with size 7b", "33.0 ± 0.5", "30.0 ± 0.5"],
        ["CB with size 7b", "11.0 ± 0.5", "10.0 ± 0.5"],
        ["CB with size 13b", "22.0 ± 0.5", "20.0 ± 0.5"],
    ]


def test_a_lone_setting_is_named_too():
    found = findings({Levels.of(size="7b"): (30, 3)})
    assert made(found, "comparison").table.caption.plain == "ours compared with base, for size 7b."
    assert grid(made(found).files["main.md"])[0] == ["System", "size 7b: Accuracy (%)"]


@each_kind
def test_sentences_name_the_setting_and_macro_keys_tell_it(kind):
    macros = {key: text.plain for key, text in made(findings(), kind).macros.items()}
    for (task, size), (score, gain) in SCORES.items():
        assert macros[f"main/base/{task}/acc/size/{size}:value"] == f"{score}.0"
        assert macros[f"main/ours/vs/base/{task}/acc/size/{size}:value"] == f"{gain}.0"
    assert macros["main/ours/vs/base/cb/acc/size/13b:sentence"].startswith(
        "ours improved accuracy on CB with size 13b over base by 2.0 points"
    )
    if kind == "leaderboard":
        assert macros["main/ours/rte/acc/size/7b:sentence"].startswith(
            "The accuracy of ours on rte with size 7b was 33.0%"
        )


def test_the_factors_of_a_macro_key_are_sorted_and_escaped():
    key = Key(compared=OURS, setting=Levels.of(size="7b", task="rte", lr="1/2"), metric="acc")
    assert result_key("main", key) == "main/ours/rte/acc/lr/[1/2]/size/7b"


def test_a_note_names_the_level_that_has_fewer_runs():
    found = findings(fields=lambda setting: {"n_seeds": 3 if setting["size"] == "7b" else 5})
    assert "3 (size 7b) and 5 (size 13b) seeds." in made(found).macros["main:note"].plain


def test_a_task_shares_its_digits_over_the_levels_of_other_factors():
    def entry(system, size, half_width):
        key = Key(compared=Levels.of(system=system), setting=Levels.of(size=size), metric="acc")
        ci = (50 - half_width, 50 + half_width)
        return Entry(key=key, estimate=Estimate(value=50, ci=ci, method="t"), scale=PERCENT)

    entries = (entry("a", "7b", 8), entry("b", "7b", 8), entry("a", "13b", 0.5))
    rounded = round_findings(Findings(estimates=entries))
    assert [each.number.value for each in rounded.estimates] == ["50", "50", "50"]


def test_the_figure_and_the_report_name_the_setting():
    view = view_of(findings())
    forest = plots.figures(findings(), view.results, view.spec, view.study)["forest"]
    labels = {f"{task} with size {size}" for task, size in product(("CB", "rte"), ("7b", "13b"))}
    assert labels <= {text.get_text() for text in forest.texts}
    shown = ReportedTable(name="main", table=present(view, Path()).table, results=view.results)
    assert "ours · size 7b · CB · Accuracy" in render_report(
        Report(tables=(shown,), study=view.study)
    )


@each_kind
@pytest.mark.parametrize("style", ["pm", "sd"])
@pytest.mark.parametrize("items", [{}, {"method": "two-term", "n_items": 200}])
def test_runs_go_by_the_name_of_their_source(kind, style, items):
    fields = {"replicate": "template", "varies": ("templates", *["items"] * bool(items)), **items}
    table = made(findings(fields=lambda setting: fields), kind, style=style)
    methods = paper_files({"main": table}, Study(), Path())["truedigits.methods.md"]
    note = table.macros["main:note"].plain
    assert all("across 5 templates" in sentence.text.plain for sentence in table.sentences)
    assert "over templates" in note
    assert "5 templates" in note
    assert "Each result rests on 5 templates." in methods
    if items:
        assert "t interval with template and item variance" in methods
        assert "over templates on this test set" in table.sentences[0].text.plain
    else:
        assert "the wording of prompts only, on the given test set" in methods
    assert "seed" not in "".join([methods, *table.files.values()])


def test_runs_of_two_sources_are_counted_as_runs():
    own = {"replicate": "template", "varies": ("templates",)}
    table = made(findings(fields=lambda setting: own if setting["task"] == "cb" else {}))
    assert " 5 runs." in table.macros["main:note"].plain
    assert "across 5 seeds" in table.macros["main/ours/rte/acc/size/7b:sentence"].plain
    assert "across 5 templates" in table.macros["main/ours/cb/acc/size/7b:sentence"].plain
