import pytest

from tests.projects import configure
from tests.support import write
from truedigits.config.study import Rules
from truedigits.errors import InputError
from truedigits.pipeline.project import load_project

LAB = """\
version: 1
level: 0.99
style: interval
metrics:
  acc: {percent: true, higher_is_better: true, sesoi: 1}
tasks:
  mnli: {n_items: 9815}
require: {min_seeds: 5}
locked: [level, style, metrics.acc.sesoi, tasks, templates, bold, underline, ties, decimals]
"""


def load(root, table=(), **top):
    write(root, {"lab/standard.yaml": LAB})
    return load_project(configure(root, table, **{"standard": "lab/standard.yaml", **top}))


def test_the_shipped_default_spells_out_the_built_in_rules(tmp_path):
    assert load(tmp_path, standard="default").study.rules.model_dump() == Rules().model_dump()


def test_a_paper_adds_to_the_labs_metrics_and_tasks(tmp_path):
    study = load(
        tmp_path, metrics={"acc": {"label": "Acc."}}, tasks={"rte": {"n_items": 277}}
    ).study
    assert (study.metrics["acc"].label, study.metrics["acc"].sesoi) == ("Acc.", 1)
    assert {name: task.n_items for name, task in study.tasks.items()} == {"rte": 277, "mnli": 9815}


def test_a_paper_replaces_a_mapping_of_the_labs_by_a_plain_value(tmp_path):
    lab = {"acc": {"failed": {"below": 0.5}}, "b": {"compute": "bleu", "tokenize": {"zh": "zh"}}}
    own = {"acc": {"failed": None}, "b": {"compute": "bleu", "tokenize": "char"}}
    metrics = load(tmp_path, standard={"metrics": lab}, metrics=own).study.metrics
    assert (metrics["acc"].failed, metrics["b"].tokenize) == (None, "char")
    locking = {"metrics": lab, "locked": ["metrics.acc.failed.below"]}
    with pytest.raises(InputError, match=r"changes `metrics.acc.failed`, which the standard locks"):
        load(tmp_path, standard=locking, metrics=own)


def test_extend_is_relative_to_the_file_that_says_it(tmp_path):
    write(tmp_path, {"lab/group.yaml": "version: 1\nextend: standard.yaml\nmultiplicity: bh\n"})
    rules = load(tmp_path, standard="lab/group.yaml").study.rules
    assert (rules.level, rules.multiplicity) == (0.99, "bh")


def test_a_standard_comes_from_an_installed_package(tmp_path, monkeypatch):
    files = {"mylab/__init__.py": "raise SystemExit", "mylab/s.yaml": "version: 1\nextend: strict"}
    monkeypatch.syspath_prepend(write(tmp_path / "site", files))
    standard = load(tmp_path, standard={"extend": "mylab:s.yaml"}).standard
    assert standard.standard.require.min_seeds == 5
    assert [name for name, _ in standard.files][-2:] == ["truedigits:strict", "mylab:s.yaml"]


@pytest.mark.parametrize(
    ("key", "table", "top"),
    [
        ("level", {}, {"standard": {"extend": "lab/standard.yaml", "level": 0.9}}),
        ("style", {"style": "bare"}, {}),
        ("bold", {"bold": "highest"}, {}),
        ("ties", {"ties": "elimination"}, {}),
        ("underline", {"second_best": True}, {}),
        ("decimals", {"decimals": {"acc": 2}}, {}),
        ("decimals", {}, {"metrics": {"acc": {"decimals": 2}}}),
        ("metrics.acc.sesoi", {}, {"metrics": {"acc": {"sesoi": 0.1}}}),
        ("tasks.mnli.n_items", {}, {"tasks": {"mnli": {"n_items": 10**6}}}),
        ("templates", {}, {"templates": "lab"}),
        (
            "require.min_seeds",
            {},
            {"standard": {"extend": "lab/standard.yaml", "require": {"min_seeds": 1}}},
        ),
    ],
)
def test_a_locked_setting_changes_only_with_a_reason(tmp_path, key, table, top):
    with pytest.raises(InputError, match=f"changes `{key}`, which the standard locks"):
        load(tmp_path, table, **top)
    waived = load(tmp_path, table, **top, waive={key: "The venue asks for it."})
    assert [override.key for override in waived.standard.overrides] == [key]


@pytest.mark.parametrize(("config", "lab", "bold"), [(1, 2, "tied"), (2, 1, "best")])
def test_only_the_configs_version_picks_the_defaults(tmp_path, config, lab, bold):
    write(tmp_path, {"s.yaml": f"version: {lab}\nextend: default\nnotes: none"})
    rules = load(tmp_path, standard="s.yaml", version=config).study.rules
    assert (rules.bold, rules.notes) == (bold, "none")


@pytest.mark.parametrize(("table", "expected"), [({}, {"acc": 1}), ({"decimals": 3}, {})])
def test_a_standards_decimals_hold_where_a_table_has_none(tmp_path, table, expected):
    project = load(tmp_path, table, standard={"decimals": 1})
    (spec,) = project.tables.values()
    assert spec.digit_options(project.study)["decimals_by_name"] == expected


def test_a_kinds_own_default_breaks_no_lock(tmp_path):
    locking = {"style": "pm", "locked": ["style"]}
    anova = {"kind": "anova", "source": "runs", "metrics": ["acc"]}
    assert not load(tmp_path, standard=locking, tables={"main": anova}).standard.overrides
    with pytest.raises(InputError, match="changes `style`, which the standard locks"):
        load(tmp_path, standard=locking, tables={"main": anova | {"style": "interval"}})


def test_restating_a_locked_value_breaks_nothing(tmp_path):
    project = load(tmp_path, {"style": "interval"}, metrics={"acc": {"sesoi": "1.0"}})
    assert not project.standard.overrides


@pytest.mark.parametrize(
    ("text", "top", "message"),
    [
        ("version: 1\nextend: s.yaml", {}, "extends itself"),
        ("version: 1\nextend: gone.yaml", {}, "s.yaml, line 2: there is no standard `gone.yaml`"),
        ("version: 1\nlocked: [levle]", {}, "Did you mean `level`"),
        ("version: 1\nlevel: 95", {}, "s.yaml, line 2: `level` is `95`, but must be less than 1"),
        ("level: 0.9", {}, "s.yaml: `version` is missing"),
        ("version: 1", {"waive": {"min_seed": "x"}}, "Did you mean `min_seeds`"),
        ("version: 1", {"waive": {"min_seeds": " "}}, "`waive.min_seeds`"),
    ],
)
def test_mistakes(tmp_path, text, top, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path, {"s.yaml": text}), standard="s.yaml", **top)
