"""From result files to a table's estimates, in this process."""

from contextlib import chdir

import yaml

from tests.support import shared, write
from truedigits.cli.main import main
from truedigits.pipeline.analysis import analyze
from truedigits.pipeline.direct import read_sources
from truedigits.pipeline.project import load_project

SHARE = {"type": "proportion", "percent": True, "higher_is_better": True}
PLAIN = {"higher_is_better": True}


class Table(dict):
    """Estimates by system, or by system and task where there are several tasks."""

    def __init__(self, root):
        self.project = load_project(root)
        spec = self.project.tables["main"]
        scores = read_sources(self.project)[spec.source[0]]
        findings = analyze(scores, "main", spec, self.project.study)
        entries = [entry for entry in findings.estimates if entry.estimate.value is not None]
        self.tasks = {entry.key.task for entry in entries}
        self.warnings = {warning.code: warning.message for warning in findings.warnings}
        several = len(self.tasks) > 1
        super().__init__(
            {(e.key.system, e.key.task) if several else e.key.system: e.estimate for e in entries}
        )

    @property
    def numbers(self):
        return {key: estimate.value for key, estimate in self.items()}

    @property
    def sizes(self):
        """Each combination of the number of seeds and of items."""
        return {(estimate.n_seeds or 1, estimate.n_items) for estimate in self.values()}

    @property
    def metric(self):
        """The declaration of the table's first metric."""
        return self.project.study.metric(self.project.tables["main"].metrics[0])


def link(root, folder):
    """Make a folder of real results the project's `raw`."""
    (root / "raw").symlink_to(shared(f"data/{folder}"))
    return root


def table(root, metric, files, declared=SHARE, tasks=None, **source):
    """The leaderboard of one metric in one source."""
    main = {"kind": "leaderboard", "source": "main", "metrics": [metric]}
    config = {
        "version": 1,
        "metrics": {metric: declared},
        "sources": {"main": {"files": files, **source}},
        "tables": {"main": main | ({"tasks": tasks} if tasks else {})},
    }
    return Table(write(root, {"config/config.yaml": yaml.safe_dump(config)}))


def init(root, *words):
    with chdir(root):
        return main(["init", *words])
