import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.audit.papers import tabular
from tests.support import ROOT, write
from truedigits.audit.sizes import KNOWN_SETS
from truedigits.cli.main import main

WRONG = tabular("M|Acc; a|91.0; b|96.8; c|*95.6")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def run(line, files=None):
        write(tmp_path, files or {})
        try:
            code = main(shlex.split(line))
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize(
    ("arguments", "supported", "interval"),
    [
        ("52.34% --n 3000", "52", "52.3 [50.5, 54.2]"),
        ("0.5234 --n 300k", "0.523", "0.5234 [0.5216, 0.5252]"),
        ("52.34 --n 30,000,000", "52.34", "52.340 [52.322, 52.358]"),
        ("110/164", "~67", "67 [59, 74]"),
        ("30 of 30", "~100", "100 [88, 100]"),
        ("2.675 --se 0.008", "2.68", "2.675 [2.659, 2.691]"),
        ("81.2% 81.9% 80.7%", "81", "81.3 [79.7, 82.8]"),
        ("0.4312,0.4312,0.4312", "~0.431", None),
    ],
)
def test_digits(command, arguments, supported, interval):
    verdict = json.loads(command(f"digits {arguments} --json")[1])
    assert (verdict["supported"], verdict["interval"]) == (supported, interval)


@pytest.mark.parametrize(
    ("typed", "needed", "thumb"),
    [("50%", 2_500, "3,000"), ("50.0%", 250_000, "300,000"), ("0.5000", 25_000_000, "30 million")],
)
def test_digits_says_what_the_typed_digits_need(command, typed, needed, thumb):
    assert f"{thumb})" in command(f"digits {typed} --n 3000")[1]
    verdict = json.loads(command(f"digits {typed} --n 3000 --json")[1])
    assert (verdict["n_needed"], verdict["typed_supported"]) == (needed, needed < 3000)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("digits 52.3", 2, "add --n or --se"),
        ("digits nan --n 5", 2, "is not a number"),
        ("digits 52,3 --n 50", 2, "decimal point"),
        ("digits 5 --n 0", 2, "above 0"),
        ("digits 5 --se 0", 2, "above 0"),
        ("digits 152% --n 50", 1, "between 0 and 100%"),
        ("digits 9/5", 1, "more than all"),
        ("audit absent.tex", 1, "no such file"),
        ("audit .", 1, "a folder"),
        ("audit p.pdf", 1, "cannot read this kind"),
        ("audit p.pdf --write", 2, "needs --fix"),
    ],
)
def test_bad_input(command, line, code, message):
    exit_code, _, error = command(line, {"p.pdf": "%PDF"})
    assert exit_code == code and message in error


def test_digits_loads_nothing_heavy():
    code = (
        "import sys; from truedigits.cli.main import main; main(['digits', '52%', '--n', '9'])\n"
        "sys.exit(str({'numpy', 'scipy', 'pandas', 'pydantic'} & {*sys.modules} or '') or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_errors_fail_and_warnings_only_under_strict(command):
    code, out, _ = command("audit t.tex", {"t.tex": WRONG})
    assert code == 1 and out.startswith("t.tex:5: error [bold]: ")
    assert command("audit t.tex --ignore bold --n 500")[0] == 0
    assert command("audit t.tex --ignore bold --n Acc=500 --strict")[0] == 1


@pytest.mark.parametrize(
    ("text", "silenced"),
    [
        (WRONG.replace("{95.6}", "{95.6} % truedigits-ignore: bold (a baseline)"), 1),
        (WRONG.replace("c &", "% truedigits-ignore\nc &"), 1),
        ("% truedigits-ignore: average, bold\n" + WRONG, 1),
        (WRONG.replace("{95.6}", "{95.6} % truedigits-ignore: average"), 0),
        (WRONG.replace("96.8 \\\\", "96.8 \\\\ % truedigits-ignore"), 0),
    ],
)
def test_a_comment_silences_one_finding(command, text, silenced):
    code, out, _ = command("audit t.tex --json", {"t.tex": text})
    assert (code, json.loads(out)["silenced"]) == (1 - silenced, silenced)


def test_a_markdown_comment_silences_a_row(command):
    text = "| M | F1 | p-value |\n|-|-|-|\n| a <!-- truedigits-ignore: p-zero --> | 1.0 | 0.000 |"
    assert json.loads(command("audit t.md --json", {"t.md": text})[1])["silenced"] == 1


FIXES = {
    "t.tex": (
        "\\def\\x{57.77}" + tabular("M|Acc|BLEU; v52.33|*52.33|52.33; b|52.50|1.25; c|\\x|9.99"),
        {"{52.33}": "{52}", "52.50": "52.5"},
    ),
    "t.md": (
        "| M | Acc |\r\n|-|-|\r\n| [é](x/0.5233) | 0.5233 |\r\n| b | $.6178$ |",
        {"| 0.5233": "| 0.52", ".6178": ".62"},
    ),
    "t.csv": ("\ufeffM;Acc\n52,33;52,33\nb;99,97\nc;52,50\n", {";52,33": ";52", "52,50": "52,5"}),
}


@pytest.mark.parametrize("name", FIXES)
def test_fix_trims_digits_and_nothing_else(command, name):
    text, edits = FIXES[name]
    _, diff, _ = command(f"audit {name} --n 3000 --fix", {name: text})
    assert diff.startswith(f"--- a/{name}\n") and Path(name).read_bytes() == text.encode()
    command(f"audit {name} --n 3000 --fix --write")
    for old, new in edits.items():
        text = text.replace(old, new)
    assert Path(name).read_bytes() == text.encode()
    assert command(f"audit {name} --n 3000 --fix")[1] == ""


def test_fix_leaves_raw_files_alone(command):
    name, text = "results/raw/t.csv", "M,Acc\na,52.33\n"
    _, _, summary = command(f"audit {name} --n 3000 --fix --write", {name: text})
    assert Path(name).read_text() == text and "raw or generated" in summary


def test_the_hook_runs_the_audit(command):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert command(hook["entry"].removeprefix("truedigits") + " t.tex", {"t.tex": WRONG})[0] == 1


def test_the_manual_lists_every_test_set():
    manual = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
    assert [each for each in KNOWN_SETS if f"{each.name} ({each.n:,})" not in manual] == []


@pytest.mark.parametrize(
    ("heading", "assumed", "stated"),
    [("RTE", "", "--n RTE=277"), ("Fluency", "--n 277", "--n Fluency=277")],
)
def test_fix_leaves_what_rests_on_an_assumption(command, heading, assumed, stated):
    text = f"| M | {heading} |\n|-|-|\n| a | 71.12 |\n"
    _, diff, summary = command(f"audit t.md {assumed} --fix --write", {"t.md": text})
    assert (diff, Path("t.md").read_text()) == ("", text)
    assert "[digits]" in summary and "--fix: " in summary
    assert "+| a | 71 |" in command(f"audit t.md {stated} --fix")[1]


def test_the_manuals_console_examples_are_what_the_commands_print(command):
    manual = (ROOT / "docs/audit.md").read_text(encoding="utf-8")
    paper = manual.split("```latex\n")[1].split("```")[0]
    shown = re.findall(r"(?s)```console\n\$ truedigits (.*?)\n(.*?)```", manual)
    assert len(shown) == 2
    for words, printed in shown:
        assert command(words, {"paper.tex": paper})[1] == printed
