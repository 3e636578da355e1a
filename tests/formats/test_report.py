import json
import os
import re
import subprocess
from dataclasses import replace
from html import unescape

import pytest

from tests.make_scores import from_rows
from tests.pages import ACCURACY, seeds, shown, view_of
from tests.support import program, write
from truedigits.errors import InputError
from truedigits.formats.figures.canvas import as_svg
from truedigits.formats.report import (
    Report,
    ReportedClaim,
    ReportedRule,
    ReportedTable,
    render_report,
    render_table,
)
from truedigits.layout import plots
from truedigits.model.findings import Findings
from truedigits.model.text import Text
from truedigits.pipeline.present import present
from truedigits.scores.categoricals import categorical
from truedigits.scores.tidy import FILE

MARKUP = "<img src=x onerror=\"document.title='run'\"></script><!-- &amp; {{ 1 }} $x_1$"
OURS, BASE = f"ours {MARKUP}", "<b>base</b>"

# Points at cells as a reader would, and leaves what it saw in the page.
READER = """<script>addEventListener("load", () => {
  const why = document.getElementById("why"), seen = () => why.hidden ? null : why.innerText;
  const [base, ours] = document.querySelectorAll("td[data-why]");
  const mouse = (type, target) => target.dispatchEvent(new MouseEvent(type, {bubbles: true}));
  const found = {atFirst: seen()};
  mouse("mouseover", ours); found.hovered = seen();
  const box = why.getBoundingClientRect();
  found.inSight = box.left >= 0 && box.top >= 0 && box.bottom <= innerHeight;
  mouse("mouseover", document.body); found.left = seen();
  mouse("mousedown", base); mouse("mouseover", ours); found.clicked = seen();
  dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"})); found.escaped = seen();
  ours.focus(); found.focused = seen();
  found.title = document.title;
  found.names = [...document.querySelectorAll(".truedigits td.left")].map((td) => td.textContent);
  found.images = [...document.images].map((image) => image.naturalWidth > 0);
  found.requests = performance.getEntriesByType("resource").length;
  found.text = document.querySelector("main").textContent;
  document.body.replaceChildren(JSON.stringify(found));
})</script>"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    scores = from_rows(seeds({BASE: 0.80, OURS: 0.83}))
    files = categorical(f"raw/{system}.csv" for system in scores.frame["system"])
    scores = replace(scores, frame=scores.frame.assign(**{FILE: files}))
    study = {"metrics": {"acc": ACCURACY | {"sesoi": 0.5}}, "systems": [BASE, OURS]}
    view = view_of(scores, study, baseline=BASE, caption=f"caption {MARKUP}")
    presented = present(view, tmp_path_factory.getbasetemp())
    table = ReportedTable(
        name="main",
        table=presented.table,
        results=view.results,
        sentences=presented.sentences,
        warnings=(f"warning {MARKUP}",),
        macros={f"key {MARKUP}": f"macro {MARKUP}"},
        figures={
            name: as_svg(f)
            for name, f in plots.figures(Findings(), view.results, view.spec, view.study).items()
        },
    )
    claim = ReportedClaim(
        name="c", statement=f"claim {MARKUP}", holds=True, evidence=(f"evidence {MARKUP}",)
    )
    rule = ReportedRule(rule="min_seeds: 9", status="waived", reason=f"reason {MARKUP}")
    methods = Text.of(f"methods {MARKUP}")
    return Report(
        tables=(table,), study=view.study, claims=(claim,), rules=(rule,), methods=methods
    )


def test_a_browser_shows_names_as_text_and_explains_each_cell(report, tmp_path):
    write(tmp_path, {"report.html": render_report(report) + READER})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom window-size=1000,800"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [program("chromium"), *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    seen = json.loads(unescape(re.search("<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))

    assert (seen["title"], seen["requests"], seen["images"]) == ("Results", 0, [True, True])
    assert seen["names"] == [BASE, OURS]
    for place in "caption warning key macro claim evidence reason methods".split():  # noqa: SIM905
        assert f"{place} {MARKUP}" in seen["text"]
    assert seen["atFirst"] is seen["left"] is seen["escaped"] is None
    assert seen["inSight"] and seen["focused"] == seen["hovered"]
    # Five runs with an SD of 0.4 points: 2.776 × 0.4 / √5 = 0.50.
    assert re.search(r"half-width is 0\.50?\b", seen["hovered"])
    assert f"raw/{OURS}.csv" in seen["hovered"] and f"raw/{BASE}.csv" not in seen["hovered"]
    assert f"raw/{BASE}.csv" in seen["clicked"]


def test_the_page_is_marked_and_stands_alone(report):
    page = render_report(report)
    assert re.match(r"<!DOCTYPE html>\n<!-- Generated by truedigits", page)
    assert set(re.findall(r'(?:src|href)="(#|\w+)', page)) == {"#", "data"}


def test_power_says_what_would_help(report):
    (row,) = re.findall(
        r'<table class="power">.*?<tbody>(.*?)</tbody>', render_report(report), re.DOTALL
    )
    cells = [shown(cell) for cell in re.findall("<td.*?</td>", row)]
    # By the noncentral t with 8 df and an SE of 0.4 × √(2 / 5).
    assert cells[1:] == ["0.81 points", "0.5 points", "0.41", "About 12 seeds in all."]


def test_a_users_template_comes_first_and_its_mistakes_have_a_line(report, tmp_path):
    write(tmp_path, {"html/report.css": "body { color: red; }"})
    assert "body { color: red; }" in render_report(report, [tmp_path])
    write(tmp_path, {"html/section.html.j2": "\n{{ each.nmae }}"})
    with pytest.raises(InputError, match=r"section.html.j2, line 2"):
        render_report(report, [tmp_path])


def test_a_table_for_a_notebook_has_no_script_and_styles_only_itself(report):
    html = render_table(report.tables[0].table)
    assert OURS in shown(html) and "<script" not in html and "data-why" not in html
    selectors = re.findall(r"([^{}]+)\{", re.search("<style>(.*)</style>", html, re.DOTALL)[1])
    assert all(s.strip().startswith(".truedigits") for each in selectors for s in each.split(","))
