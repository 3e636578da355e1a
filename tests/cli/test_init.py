import io
import subprocess
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.leaderboards import Table, init
from tests.support import ROOT, write
from truedigits.cli import init as command
from truedigits.config.document import read_document
from truedigits.init.choices import Question, answer
from truedigits.init.draft import ConfigDraft
from truedigits.init.survey import survey
from truedigits.pipeline import direct

RESULTS = {"raw/a.json": '{"acc": 0.5}', "raw/b.json": '{"acc": 0.75}'}


def test_the_starter_builds_from_the_files_that_it_describes(tmp_path):
    assert init(tmp_path) == 0
    assert (tmp_path / "Snakefile").read_text() == (ROOT / "workflow/project.smk").read_text()
    write(tmp_path, {"results/raw/a/t/seed1.csv": "id,correct\n1,1\n2,0\n3,1\n4,1\n"})
    assert Table(tmp_path).numbers == {"a": 75}


@pytest.mark.parametrize("name", ["config/config.yaml", "config/truedigits.yaml"])
@pytest.mark.parametrize("words", [(), ("raw",)])
def test_a_config_is_never_overwritten(tmp_path, capsys, name, words):
    assert init(write(tmp_path, RESULTS | {name: "mine"}), *words) == 1
    assert [path.read_text() for path in (tmp_path / "config").iterdir()] == ["mine"]
    assert name in capsys.readouterr().err


def test_another_workflow_keeps_its_snakefile_and_config(tmp_path, capsys):
    own = {"Snakefile": "rule train:\n", "config/config.yaml": "lr: 0.1\n"}
    assert init(write(tmp_path, RESULTS | own), "raw") == 0
    assert {name: (tmp_path / name).read_text() for name in own} == own
    assert "module truedigits" in capsys.readouterr().out
    assert Table(tmp_path).numbers == {"a": 50, "b": 75}


@pytest.mark.parametrize("files", [{}, {"raw/notes.md": "x"}, {"raw/a.json": '{"acc": 0.'}])
def test_with_nothing_to_read_nothing_is_written(tmp_path, files):
    assert init(write(tmp_path, files), "raw") == 1
    assert not (tmp_path / "config").exists()


@pytest.mark.parametrize("folder", ["../x [1] {2}/raw", "{root}/x [1] {{2}}/raw/"])
def test_results_outside_the_project(tmp_path, folder):
    write(tmp_path / "x [1] {2}", RESULTS)
    (tmp_path / "paper").mkdir()
    folder = folder.format(root=tmp_path) if "root" in folder else folder
    assert init(tmp_path / "paper", folder) == 0
    assert Table(tmp_path / "paper").numbers == {"a": 50, "b": 75}
    assert str(tmp_path) not in (tmp_path / "paper/config/config.yaml").read_text()


def test_names_that_may_be_garbled_come_with_the_warning(tmp_path, capsys):
    text = "model,acc\nБаза,0.5\nНаша,0.75\n"
    assert init(write(tmp_path, {"raw/r.csv": text.encode("cp1251")}), "raw") == 0
    assert "warning: raw/r.csv is not Unicode" in capsys.readouterr().out


def test_our_own_output_is_no_result(tmp_path):
    output = {f"results/paper/{name}.json": '{"acc": 0.1}' for name in "xyz"}
    assert init(write(tmp_path, RESULTS | output), ".") == 0
    assert Table(tmp_path).numbers == {"a": 50, "b": 75}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("typed", "chosen"), [("9\nx\n2\n", "b"), ("\n", "a"), ("?\n", None), ("", None)]
)
def test_a_terminal_is_asked(monkeypatch, typed, chosen):
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    monkeypatch.setattr("sys.stdout", Terminal())
    given = command._ask(Question("Which?", (answer("a"), answer("b")), None))
    assert (given and given.text) == chosen


def test_only_its_own_unedited_config_is_replaced_and_only_with_a_flag(tmp_path):
    config = tmp_path / "config/config.yaml"
    assert init(write(tmp_path, RESULTS), "raw") == 0
    assert init(tmp_path, "raw") == 1
    assert init(tmp_path, "raw", "--better", "lower") == 0
    assert Table(tmp_path).metric.higher_is_better is False
    config.write_text(edited := config.read_text().replace("Accuracy", "Mine"))
    assert init(tmp_path, "raw", "--yes") == 1
    assert config.read_text() == edited


def test_git_entries_are_added_once_and_nothing_is_lost(tmp_path):
    own = {".gitignore": b"caf\xe9\r\n.snakemake\r\n*.pyc"}
    for _ in range(2):
        assert init(write(tmp_path, RESULTS | own), "raw", "--yes") == 0
        own = {}
    added = b"caf\xe9\r\n.snakemake\r\n*.pyc\n# truedigits\n/results/.build/\n"
    assert (tmp_path / ".gitignore").read_bytes() == added
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    paths = ["raw/a.json", "results/paper/main.tex"]
    told = subprocess.check_output(["git", "check-attr", "text", *paths], cwd=tmp_path, text=True)
    assert told.splitlines() == [f"{path}: text: unset" for path in paths]


@given(
    st.text(min_size=1, max_size=30).filter(
        lambda text: text not in ("FILL_IN", "<<") and "\0" not in text
    )
)
def test_any_name_reads_back_as_written(tmp_path_factory, name):
    draft = ConfigDraft(notes=[name])
    draft.put(("tasks", name, "label"), name, why=name)
    draft.put(("tables", "main", "tasks"), [name, name])
    path = tmp_path_factory.getbasetemp() / "drafted.yaml"
    path.write_text(draft.text(), encoding="utf-8")
    data = read_document(path, "config").data
    assert data["tasks"] == {name: {"label": name}}
    assert data["tables"] == {"main": {"tasks": [name, name]}}


def seeded(header, **systems):
    rows = (f"{name},{seed},{v}\n" for name, own in systems.items() for seed, v in enumerate(own))
    return {"raw/r.csv": f"model,seed,{header}\n{''.join(rows)}"}


@pytest.mark.parametrize(
    "words",
    [("--better", "higher", "--better", "lower"), ("--seed", "seed", "--seed", "model")],
)
def test_a_flag_of_one_value_refuses_two(tmp_path, capsys, words):
    assert init(write(tmp_path, seeded("acc", a=[0.5, 0.6], b=[0.7, 0.8])), "raw", *words) == 1
    assert f"`{words[0]}` takes one value" in capsys.readouterr().err


def test_a_flag_may_be_given_twice_with_one_value(tmp_path):
    assert init(write(tmp_path, RESULTS), "raw", *["--better", "higher"] * 2) == 0
    assert Table(tmp_path).metric.higher_is_better is True


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_negated_cost_is_printed_as_a_cost(tmp_path, better):
    files = seeded("neg_mse", a=[-1.1, -1.3], b=[-2.1, -2.3])
    assert init(write(tmp_path, files), "raw", "--better", better) == 0
    assert Table(tmp_path).numbers == pytest.approx({"a": 1.2, "b": 2.2})
    assert Table(tmp_path).metric.higher_is_better is False


def test_percent_signs_above_100_are_not_scaled_again(tmp_path):
    files = seeded("wer", a=["120.5%", "124.5%"], b=["35.5%", "36.5%"])
    assert init(write(tmp_path, files), "raw") == 0
    assert Table(tmp_path).numbers == pytest.approx({"a": 122.5, "b": 36})


def test_the_direction_of_a_further_score_is_not_guessed_in_silence(tmp_path, capsys):
    files = seeded("acc,foo", a=["0.5,0.31", "0.6,0.32"], b=["0.7,0.41", "0.8,0.43"])
    assert init(write(tmp_path, files), "raw", "--metric", "acc,foo") == 0
    assert "note: A higher `foo` is taken to be better." in capsys.readouterr().out


def test_broken_links_and_links_in_a_circle_are_passed_over(tmp_path):
    write(tmp_path, RESULTS)
    for name, target in {"gone.json": "nowhere", "self.json": "self.json", "up": "."}.items():
        (tmp_path / "raw" / name).symlink_to(target)
    assert [family.paths for family in survey(tmp_path / "raw", tmp_path, [])] == [(*RESULTS,)]


def test_a_sweep_is_validated_once_and_tuned(tmp_path, monkeypatch, capsys):
    scores = {
        "0.1": '{"val_acc": 0.8%d, "test_acc": 0.6%d}',
        "1": '{"val_acc": 0.7%d, "test_acc": 0.9%d}',
    }
    files = {
        f"raw/method={method},lr={lr},seed={seed}/metrics.json": text % (seed, seed + gain)
        for method, gain in (("base", 0), ("ours", 3))
        for lr, text in scores.items()
        for seed in (1, 2, 3)
    }
    monkeypatch.setattr(direct, "load_source", load := Mock(wraps=direct.load_source))
    assert init(write(tmp_path, files), "raw", "--yes") == 0
    assert load.call_count == 1
    assert "| Method |" in capsys.readouterr().out
    assert Table(tmp_path).numbers == pytest.approx({"base": 62, "ours": 65})
