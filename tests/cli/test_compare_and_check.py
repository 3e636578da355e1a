import json
import re
from argparse import ArgumentParser
from importlib import import_module

import pytest
from scipy import stats

from tests.arrays import frame
from tests.projects import SEEDS, project
from tests.support import write
from truedigits.cli.main import COMMANDS, main


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def items(right):
    return "id,correct\n" + "".join(f"q{i},{int(i in right)}\n" for i in range(164))


def seeds(header, values):
    return header + "\n" + "".join(f"{seed},{value}\n" for seed, value in enumerate(values))


def comparison(capsys, *words):
    assert main(["compare", "--json", *words]) == 0
    (row,) = json.loads(capsys.readouterr().out)["comparisons"]
    return row


def test_two_files_of_items_are_paired_by_id(here, capsys):
    write(here, {"old/eval.csv": items(range(100)), "new/eval.csv": items(range(4, 112))})
    row = comparison(capsys, "old/eval.csv", "new/eval.csv")
    assert (row["system"], row["baseline"], row["verdict"]) == ("new", "old", "better")
    # Tango's interval for 12 and 4 discordant items of 164.
    assert row["ci"] == pytest.approx([0.1096, 10.2979], abs=1e-4)
    assert main(["compare", "old/eval.csv", "new/eval.csv"]) == 0
    assert "Read `correct` as the score, `id` as the item." in capsys.readouterr().out


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--format-version", "2"], 1)])
def test_only_version_2_refuses_to_pool_splits(here, capsys, flags, code):
    rows = "".join(f"q{i},{'dev' if i < 10 else 'test'},{i % 3 % 2}\n" for i in range(20))
    write(here, dict.fromkeys(("a.csv", "b.csv"), f"id,split,correct\n{rows}"))
    assert main(["compare", "a.csv", "b.csv", *flags]) == code
    assert "`split`" in capsys.readouterr().err


def test_a_loss_over_seeds(here, capsys):
    write(here, {f"{name}.csv": seeds("seed,val_loss", values) for name, values in SEEDS.items()})
    row = comparison(capsys, "base.csv", "ours.csv")
    assert row["verdict"] == "worse"
    assert row["p"] == pytest.approx(stats.ttest_ind(*SEEDS.values(), equal_var=False).pvalue)


@pytest.mark.parametrize(
    ("a", "b", "words", "message"),
    [
        ("seed,acc,f1\n1,.5,.5\n", "seed,acc,f1\n1,.5,.5\n", [], "`acc`, `f1`.*--metric"),
        ("seed,acc\n1,.5\n2,.6\n", "seed,f1\n1,.5\n2,.6\n", [], r"b\.csv.*`acc`"),
        ("seed,acc\n1,.5\n2,.6\n", "seed,acc\n1,\n2,\n", [], r"b\.csv.*no value of `acc`"),
        ("seed,acc\n1,.5\n", "seed,acc\n1,.5\n", ["--encoding", "cp9"], "`--encoding`.*`cp9`"),
        ("seed,acc\n1,.5\n", "seed,acc\né,.5\n", ["--encoding", "ascii"], "is `--encoding`"),
        ("acc\n.5\n.6\n", "acc\n.5\n.7\n", [], "rows"),
        (
            "seed,acc\n1,.5\n2,.6\n",
            "seed,acc\n1,50\n2,60\n",
            [],
            r"b\.csv, line 2.*divide them by 100",
        ),
        (
            "seed,bleu\n1,.5\n2,.6\n",
            "seed,bleu\n1,.5\n2,.7\n",
            ["--n-items", "9"],
            "share of items",
        ),
    ],
)
def test_what_is_unclear_is_refused(here, capsys, a, b, words, message):
    write(here, {"a.csv": a, "b.csv": b})
    assert main(["compare", "a.csv", "b.csv", *words]) == 1
    assert re.search(message, capsys.readouterr().err, re.DOTALL)


def test_check_says_what_it_found_and_writes_nothing(here, capsys):
    before = sorted(project(here).rglob("*"))
    assert main(["check"]) == 0
    assert "source `runs`: 2 systems × 1 task × 5 seeds" in capsys.readouterr().out
    assert sorted(here.rglob("*")) == before


def test_check_finds_what_only_the_data_can_show(here, capsys):
    project(here, {"baseline": "bsae"})
    assert main(["check"]) == 1
    assert "Did you mean `base`?" in capsys.readouterr().err


@pytest.mark.parametrize("words", [["biuld"], ["check", "--jsno"], ["compare", "a.csv"]])
def test_wrong_usage_exits_2(words):
    with pytest.raises(SystemExit) as caught:
        main(words)
    assert caught.value.code == 2


def test_compare_gives_its_remedies_as_flags(here, capsys):
    write(here, {"a.txt": "0.1\n0.2\n", "b.txt": "0.3\n0.5\n"})
    assert main(["compare", "a.txt", "b.txt"]) == 1
    said = capsys.readouterr().err
    assert "`--rows seeds`" in said
    assert "source" not in said


def test_compare_takes_the_encoding_that_its_warning_asks_for(here, capsys):
    texts = {f"{name}.csv": seeds("seed,балл", values) for name, values in SEEDS.items()}
    write(here, {name: text.encode("cp1251") for name, text in texts.items()})
    assert main(["compare", *texts]) == 0
    assert "or set `--encoding`, as in `--encoding cp1251`" in capsys.readouterr().err
    assert main(["compare", *texts, "--encoding", "cp1251"]) == 0
    printed = capsys.readouterr()
    assert "Read `балл` as the score" in printed.out
    assert "Unicode" not in printed.err


def test_check_fails_where_a_build_would(here, capsys):
    project(here, claims={"wrong": {"table": "main", "system": "base", "is": "best"}})
    assert main(["check"]) == 1
    assert "do not support the claim `wrong`" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["brier_score", "toxicity_score"])
def test_a_score_that_sounds_like_a_cost_needs_its_direction(here, capsys, name):
    write(here, {f"{each}.csv": seeds(f"seed,{name}", values) for each, values in SEEDS.items()})
    assert main(["compare", "base.csv", "ours.csv"]) == 1
    assert "`--lower-is-better`" in capsys.readouterr().err
    assert comparison(capsys, "base.csv", "ours.csv", "--lower-is-better")["verdict"] == "worse"


@pytest.mark.parametrize(("name", "said"), [("attack_success", "Higher"), ("loss", "Lower")])
def test_compare_says_which_direction_it_took(here, capsys, name, said):
    write(here, {f"{each}.csv": seeds(f"seed,{name}", values) for each, values in SEEDS.items()})
    assert main(["compare", "base.csv", "ours.csv"]) == 0
    assert capsys.readouterr().out.partition("\n")[0].endswith(f"{said} is better.")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_has_help(name):
    import_module(f"truedigits.cli.{name}").add_arguments(parser := ArgumentParser())
    assert [action.dest for action in parser._actions if not action.help] == []
    assert parser.format_help()


@pytest.mark.parametrize(
    ("files", "factors", "gap"), [("share percent", "1 0.01", 3), ("percent share", "0.01 1", -3)]
)
def test_a_file_in_percent_and_one_in_fractions(here, capsys, files, factors, gap):
    values = {"share": [0.81, 0.82, 0.8], "percent": [83, 84, 85]}
    write(here, {f"{name}.csv": seeds("seed,acc", own) for name, own in values.items()})
    words = ["compare", *(f"{name}.csv" for name in files.split())]
    assert main(words) == 1
    assert f"`--scale {factors}`" in capsys.readouterr().err
    words += ["--scale", *factors.split()]
    assert main(words) == 0
    assert "mixed-scales" not in capsys.readouterr().err
    assert comparison(capsys, *words[1:])["value"] == pytest.approx(gap)


def test_an_unknown_metric_may_really_differ_a_hundredfold(here, capsys):
    write(here, {"a.csv": seeds("seed,x", [0.8, 0.9]), "b.csv": seeds("seed,x", [83, 84])})
    assert main(["compare", "a.csv", "b.csv"]) == 0
    assert "use `--scale`" in capsys.readouterr().err


def test_check_counts_only_what_competes_as_systems(here, capsys):
    axes = {"system": ["a", "b"], "size": [1, 2], "lr": [1, 2, 3], "seed": 2}
    rows = frame(axes, acc=[0.5, 0.6], val=[[0.1], [0.2], [0.3]])
    config = """version: 2
sources: {runs: {files: runs.csv}}
metrics: {val: {higher_is_better: true}}
tables:
  main:
    {kind: leaderboard, source: runs, metrics: acc, rows: [size, system], tune: {over: lr, by: val}}
"""
    write(here, {"runs.csv": rows.to_csv(index=False), "config/config.yaml": config})
    assert main(["check"]) == 0
    first, second, *_ = capsys.readouterr().out.splitlines()
    sizes = {"2 systems", "2 levels of `size`", "3 candidates of `lr`", "1 task", "2 seeds"}
    assert {*first.partition(": ")[2].split(" × ")} == sizes
    assert second == "  systems: `a`, `b`"
