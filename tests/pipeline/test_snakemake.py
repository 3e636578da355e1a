"""Real Snakemake runs. Each takes seconds, so one test walks through several steps."""

import os
import shutil

from tests.projects import SEEDS, command, configure, project, published, seed_files, snakemake
from tests.support import write

PAPER = {("render_paper", "paper"), ("publish", "paper")}
TABLES = {
    name: {"kind": "leaderboard", "source": source, "metrics": ["acc"]}
    for name, source in (("main", "runs"), ("other", "more"))
}
SOURCES = {"runs": {"files": "raw/{system}.csv"}, "more": {"files": "more/{system}.csv"}}


def downstream_of(source, table):
    stages = ("analyze", "round", "render", "draw")
    return {("validate", source), *((stage, table) for stage in stages), *PAPER}


def test_only_what_an_edit_touches_runs_again(tmp_path):
    root = write(project(tmp_path / "my paper", sources=SOURCES, tables=TABLES), seed_files("more"))
    assert snakemake(root).jobs == downstream_of("runs", "main") | downstream_of("more", "other")
    shutil.rmtree(root / ".snakemake")
    assert snakemake(root).jobs == set()

    tables = {**TABLES, "main": {**TABLES["main"], "caption": "A new caption."}}
    configure(root, sources=SOURCES, tables=tables)
    assert snakemake(root).jobs == {("render", "main"), *PAPER}
    assert b"A new caption." in published(root)["main.tex"]

    raw, before = root / "more/ours.csv", published(root)
    raw.write_text(raw.read_text().replace("74.", "94."))
    os.utime(raw, (0, 0))
    shutil.rmtree(root / ".snakemake")
    assert snakemake(root).jobs == downstream_of("more", "other")
    assert published(root)["main.tex"] == before["main.tex"]
    assert published(root)["other.tex"] != before["other.tex"]


def test_only_a_run_of_our_own_rules_discards_what_it_forces(tmp_path):
    root = project(tmp_path)
    write(
        root, {"Snakefile": (root / "Snakefile").read_text() + FAILING.replace("train", "analyze")}
    )
    assert snakemake(root).code == 0
    assert snakemake(root, "--forceall", "--dag").code == 0
    assert snakemake(root, "-R", "truedigits_render").jobs == {("render", "main"), *PAPER}
    assert snakemake(root, "-k", "-R", "analyze").jobs == set()
    assert snakemake(root, "--forceall").jobs == downstream_of("runs", "main")


def test_one_build_names_each_bad_source_of_a_batch_and_keeps_the_good_ones(tmp_path):
    names = ["runs", "more", "third"]
    sources = {name: {"files": f"{name}/{{system}}.csv"} for name in names}
    tables = {name: TABLES["main"] | {"source": name} for name in names}
    root = project(tmp_path, sources=sources, tables=tables)
    for name in names:
        write(root, seed_files(name, {"ours": [1, 2 if name == "third" else "oops", 3]}))
    failed = command(root, "truedigits", "build")
    assert failed.code == 1
    assert [failed.output.count(f"{name}/ours.csv, line 3") for name in names] == [1, 1, 0]
    write(root, seed_files("runs") | seed_files("more"))
    validated = {name for stage, name in snakemake(root).jobs if stage == "validate"}
    assert validated == {"runs", "more"}


def test_a_failed_build_fails_again_and_keeps_the_last_good_tables(tmp_path):
    root = project(tmp_path)
    done = snakemake(root)
    assert done.code == 0
    assert "main.tex" in done.output
    good = published(root)

    write(root, seed_files(scores={"ours": [74.2, "oops", 73.8]}))
    first, again = snakemake(root), command(root, "truedigits", "build")
    assert (first.code, again.code) == (1, 1)
    assert "raw/ours.csv, line 3" in "".join(first.output.splitlines()[-8:])
    assert again.output.count("raw/ours.csv, line 3") == 1
    assert "Error in rule" not in again.output
    assert published(root) == good

    write(root, seed_files())
    assert command(root, "truedigits", "build").code == 0
    assert published(root) == good


FAILING = """

rule train:
    output:
        "model.pt",
    shell:
        "echo out of memory >&2; exit 3"
"""


def test_the_profile_that_init_writes_is_quiet_but_for_errors_and_what_is_asked_for(tmp_path):
    assert command(tmp_path, "truedigits", "init").code == 0
    root = write(project(tmp_path), {"Snakefile": (tmp_path / "Snakefile").read_text() + FAILING})
    assert "Rendering table main" in snakemake(root, "-n").output
    done = command(root, "snakemake", "--cores", "8")
    assert (done.code, "main.tex" in done.output) == (0, True)
    assert len(done.output.splitlines()) < 15
    failed = command(root, "snakemake", "--cores", "1", "model.pt")
    assert failed.code == 1
    assert "out of memory" in failed.output
    assert "Snakefile" in failed.output


def test_a_run_with_nothing_to_do_loads_no_pandas(tmp_path):
    assert snakemake(project(tmp_path)).code == 0
    imports = command(tmp_path, "snakemake", "--cores", "1", PYTHONPROFILEIMPORTTIME="1").output
    assert "| truedigits.pipeline.graph" in imports
    assert " pandas" not in imports


def test_a_config_mistake_ends_the_run_at_once(tmp_path):
    done = snakemake(project(tmp_path, {"basline": "base"}))
    assert done.code == 1
    assert done.output.startswith("error: config/config.yaml, line")
    assert len(done.output.splitlines()) == 2


TRAINING = """

rule train:
    output:
        "raw/{system}/{seed}.csv",
    shell:
        "printf 'acc\\\\n7{wildcards.seed}%%\\\\n' > {output}"
"""


def test_one_snakemake_goes_from_training_to_table(tmp_path):
    expand = {"system": list(SEEDS), "seed": [0, 1, 2]}
    sources = {"runs": {"files": "raw/{system}/{seed}.csv", "expand": expand}}
    root = project(tmp_path, {"style": "interval"}, scores={}, sources=sources)
    write(root, {"Snakefile": (root / "Snakefile").read_text() + TRAINING})
    assert snakemake(root).code == 0
    # 70, 71 and 72 give 71 ± t(2) / sqrt(3) = 71 ± 2.48.
    assert b"71.0 [68.5, 73.5]" in published(root)["main.json"]

    os.utime(write(root, {"raw/ours/2.csv": "acc\n75%\n"}) / "raw/ours/2.csv", (0, 0))
    assert command(root, "truedigits", "build").code == 0
    assert b'"value": 72.0' in published(root)["main.json"]

    # Planning sees no change here, since the file is made again only later in the same run.
    assert snakemake(root, "-R", "train").code == 0
    assert b'"value": 72.0' not in published(root)["main.json"]
    assert b"71.0 [68.5, 73.5]" in published(root)["main.json"]
