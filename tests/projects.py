"""A small project, and ways to run one."""

import subprocess
from dataclasses import dataclass, replace
from typing import get_args

import yaml

from tests.support import ROOT, environment, write
from truedigits.config.document import Document
from truedigits.pipeline.build_folder import prepare
from truedigits.pipeline.direct import read_sources, run_tables
from truedigits.pipeline.job import BUILD, Stage
from truedigits.pipeline.project import project_of
from truedigits.pipeline.run import run

SEEDS = {"base": [70.1, 70.6, 69.8, 70.3, 70.2], "ours": [74.2, 74.9, 73.8, 74.4, 74.6]}


def seed_files(folder="raw", scores=SEEDS):
    return {
        f"{folder}/{system}.csv": "seed,acc\n"
        + "".join(f"{seed},{value}%\n" for seed, value in enumerate(values))
        for system, values in scores.items()
    }


def configure(root, table=(), **top):
    """Write a config with one leaderboard, `main`. `table` and `top` add or replace keys."""
    main = {"kind": "leaderboard", "source": "runs", "metrics": ["acc"], "baseline": "base"}
    config = {
        "version": 1,
        "metrics": {"acc": {"percent": True, "higher_is_better": True}},
        "sources": {"runs": {"files": "raw/{system}.csv"}},
        "tables": {"main": {**main, **dict(table)}},
        **top,
    }
    return write(root, {"config/config.yaml": yaml.safe_dump(config, sort_keys=False)})


def project(root, table=(), scores=SEEDS, **top):
    write(root, seed_files(scores=scores))
    write(root, {"Snakefile": (ROOT / "workflow/project.smk").read_text()})
    return configure(root, table, **top)


def build(root):
    """Run, in this process, each job whose output is missing. Returns them as `stage name`."""
    ran = []
    for job in prepare(root):
        if not (root / job.output).exists():
            run(job, root)
            ran.append(f"{job.stage} {job.name}")
    return ran


@dataclass
class Done:
    code: int
    output: str
    jobs: frozenset = frozenset()
    """Those whose outputs Snakemake's run wrote, as (stage, name)."""


def command(root, *words, **variables):
    done = subprocess.run(
        words,
        cwd=root,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "Traceback" not in done.stdout, done.stdout
    return Done(done.returncode, done.stdout)


def snakemake(root, *flags):
    def outputs():
        found = (path for stage in get_args(Stage) for path in root.glob(f"{BUILD}/{stage}/*"))
        return {
            (path.parent.name, path.name.split(".")[0], path.stat().st_mtime_ns) for path in found
        }

    before = outputs()
    done = command(root, "snakemake", "--cores", "8", "--printshellcmds", *flags)
    return replace(done, jobs=frozenset((stage, name) for stage, name, _ in outputs() - before))


def published(root):
    return {path.name: path.read_bytes() for path in sorted((root / "results/paper").iterdir())}


def outcomes(root, **config):
    """Each table's Outcome, in the config's order."""
    project = project_of(Document("", {"version": 1, **config}), root)
    return list(run_tables(project, read_sources(project)))
