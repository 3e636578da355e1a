import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write
from truedigits.config.document import read_document
from truedigits.errors import InputError
from truedigits.pipeline.project import load_project
from truedigits.vocabulary import sounds_lower_is_better

CONFIG = """\
version: 1
metrics:
  acc: {type: proportion, percent: true}
systems:
  007:
  1.10: {label: No}
sources:
  runs:
    files: raw/{system}.csv
tables:
  main:
    kind: leaderboard
    source: runs
    metrics: [acc]
    baseline: 007
"""


def load(root, content):
    return load_project(write(root, {"config/config.yaml": content}))


def test_ids_stay_as_typed(tmp_path):
    project = load(tmp_path, CONFIG)
    assert list(project.study.systems) == ["007", "1.10"]
    assert project.study.systems["1.10"].label == "No"
    assert project.tables["main"].baseline == "007"


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("  ", "\xa0\xa0").replace("kind: ", "kind:\xa0").encode(),
        f"```yaml\n{CONFIG}```\n".encode(),
        CONFIG.replace("\n", "\r\n").encode(),
        f"---\n# notes\n\n{CONFIG}...\n".encode(),
        CONFIG.replace("true", "True").replace("[acc]", "acc").encode(),
    ],
)
def test_a_config_saved_another_way_means_the_same(tmp_path, saved):
    project, clean = load(tmp_path / "a", saved), load(tmp_path / "b", CONFIG)
    assert (project.study, project.tables) == (clean.study, clean.tables)


def test_a_system_or_a_task_may_be_declared_by_its_label(tmp_path):
    short = CONFIG.replace("{label: No}", "No") + "tasks: {mnli: MNLI, rte: {n_items: 277}}\n"
    long = CONFIG + "tasks: {mnli: {label: MNLI}, rte: {n_items: 277}}\n"
    study = load(tmp_path / "a", short).study
    assert (study.label("system", "1.10").plain, study.tasks["mnli"].label) == ("No", "MNLI")
    assert study == load(tmp_path / "b", long).study


def test_accents_are_composed_as_in_the_data(tmp_path):
    project = load(tmp_path, CONFIG.replace("007", "cafe\u0301"))
    assert project.tables["main"].baseline == next(iter(project.study.systems)) == "caf\xe9"


def test_anchors_share_keys_between_tables(tmp_path):
    shared = CONFIG.replace("  main:", "  main: &main") + "  other: {<<: *main, style: bare}\n"
    other = load(tmp_path, shared).tables["other"]
    assert (other.baseline, other.style) == ("007", "bare")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("baseline:", "basline:", r"line 15: unknown key `basline` in `tables.main`.*`baseline`"),
        ("percent:", "precent:", r"line 3: unknown key `precent`.*Did you mean `percent`"),
        ("sources:", "source:", r"line 7: unknown key `source`.*Did you mean `sources`"),
        ("leaderboard", "leaderbord", r"line 12: .*`leaderbord`.*Did you mean `leaderboard`"),
        ("proportion", "proportions", r"line 3: `metrics.acc.type` is .*Did you mean `proportion`"),
        ("source: runs", "source: run", r"line 13: .*`run`.*Did you mean `runs`"),
        ("true", "maybe", r"`metrics.acc.percent` is `maybe`, but must be true or false"),
        ("percent: true", "sesoi: -1", r"`metrics.acc.sesoi` is `-1`, but must be greater than 0"),
        ("percent: true", "sesoi: nan", r"must be a finite number"),
        (
            "csv\n",
            "csv\n    missing: skip\n",
            r"line 10: .*one of `error`, `drop`, `drop-own` or a number",
        ),
        ("csv\n", "csv\n    missing: zero\n", r"is `zero`.*Did you mean `0`"),
        ("csv\n", "csv\n    missing: eror\n", r"Did you mean `error`"),
        ("csv\n", "csv\n    select: {bset: x}\n", r"unknown key `bset`.*Did you mean `best`"),
        ("csv\n", "csv\n    columns:\n      acc: {seed}\n", r'quotes around it: "\{seed\}"'),
        ("csv\n", "csv\n    rows: FILL_IN  # seeds or items\n", r"line 10: .*seeds or items"),
        ("    files: raw/{system}.csv\n", "    rows: seeds\n", r"`sources.runs.files` is missing"),
        ("    kind:", "    style: pm\n    style: sd\n    kind:", r"line 13: .*set twice.*line 12"),
        ("    kind:", "\tkind:", r"line 12: not valid YAML.*Indent with spaces"),
        ("007\n", "007\n    caption: Ours: best\n", r"line 16: not valid YAML.*quotes"),
        ("label: No", r'latex: "\textbf{A}"', r"line 6: a backslash .*single quotes"),
        ("label: No", r'latex: "\ours"', r"line 6: not valid YAML.*single quotes"),
        ("007\n", "007\n    caption: On task #1 only\n", r"line 16: .*would end before `#1 only`"),
        ("percent: true", "sesoi: 1,5", r"a comma ends a value"),
        ("percent: true", "percent:true", r"space after the colon"),
        ("csv\n", "csv\n    baseline: a\n", r"It belongs under a table"),
        ("csv\n", "csv\n    scale: {acc: 0}\n", r"every score into 0"),
        ("csv\n", "csv\n    select: {step: 1, best: x}\n", r"either `step` or `best`"),
        ("csv\n", "csv\n    reader: read.py\n", r"line 10: .*file.py:function"),
        ("version: 1", "version: 1\nstandard: {level: 95}", r"as a fraction"),
        ("version: 1", "version: 3", r"line 1: `version` is 3.*upgrade"),
        ("version: 1\n", "", r"`version` is missing"),
        ("{label: No}", "86.4", r"line 6: `systems.1.10` is `86.4`, but must be a mapping"),
        (
            "sources:",
            "tasks:\n  cola:\n  metric: mcc\nsources:",
            r"line 9: `tasks.metric` is `mcc`",
        ),
        ("sources:", "tasks: {a: {normalize: [0, 1, 2]}}\nsources:", r"has too many values"),
        (
            "    kind:",
            "    tune: {over: [], by: v}\n    kind:",
            r"`tables.main.tune.over` has too few",
        ),
        ("    kind:", "    placement: here\n    kind:", r"must be made of the characters `htbpH!`"),
        ("  main:", "  ../main:", r"cannot be used as a file name"),
        ("[acc]", "[val_loss]", r"`val_loss` sounds as if lower is better.*higher_is_better"),
        ("csv\n", "csv\n    columns: {acc: evalLoss}\n", r"`evalLoss` sounds as if lower"),
        ("version: 1", "version: 1\nx: &a [*a]", r"nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_remedy(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        load(tmp_path, CONFIG.replace(old, new, 1) if old != "007\n" else CONFIG[:-4] + new)


@pytest.mark.parametrize(("typed", "meant"), [('""', "."), ("~/t", "../t"), (r"a\b/", "a/b")])
def test_output_is_a_path_as_people_type_one(tmp_path, monkeypatch, typed, meant):
    monkeypatch.setenv("HOME", str(tmp_path))
    project = load(tmp_path / "paper", f"{CONFIG}output: {typed}\n")
    assert project.output.resolve() == (project.root / meant).resolve()


def test_keys_that_clash_only_with_the_standards(tmp_path):
    standard = "standard: {metrics: {acc: {compute: pass_at_k, of: ok, k: 2}}}\n"
    with pytest.raises(InputError, match=r"line 3: `metrics.acc`: `k` applies to"):
        load(tmp_path, CONFIG.replace("type: proportion", "compute: mcc") + standard)


def test_a_config_that_is_nearby_is_pointed_out(tmp_path):
    write(tmp_path, {"a/config.yaml": CONFIG, "b/config/config.yaml": CONFIG})
    with pytest.raises(InputError, match=r"If `config.yaml` is meant"):
        load_project(tmp_path / "a")
    with pytest.raises(InputError, match="further up"):
        load_project(tmp_path / "b/config")


def test_all_mistakes_show_in_one_run(tmp_path):
    with pytest.raises(InputError) as caught:
        load(tmp_path, CONFIG.replace("percent:", "pct:").replace("baseline:", "base:"))
    assert [problem.line for problem in caught.value.problems] == [3, 15]


def test_our_own_file_name_leaves_config_yaml_to_another_workflow(tmp_path):
    write(tmp_path, {"config/truedigits.yaml": CONFIG})
    assert list(load(tmp_path, "epochs: 3").tables) == ["main"]


def test_names_that_must_state_their_direction():
    costs = ["loss", "eval_loss", "logloss", "Top-1 Error", "WER", "val/rmse", "wordPerplexity"]
    assert all(map(sounds_lower_is_better, costs))
    assert not any(map(sounds_lower_is_better, ["acc", "answer", "power", "gloss", "reward"]))


@given(
    at=st.integers(0, len(CONFIG)), cut=st.integers(0, 12), junk=st.text("{}[]:,-&*!|>#'\n \0a1")
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, at, cut, junk):
    root = write(
        tmp_path_factory.getbasetemp(), {"c.yaml": CONFIG[:at] + junk + CONFIG[at + cut :]}
    )
    try:
        assert isinstance(read_document(root / "c.yaml", "c.yaml").data, dict)
    except InputError as error:
        assert str(error).startswith("error: c.yaml")
