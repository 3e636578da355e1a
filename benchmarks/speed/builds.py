"""Whole builds, beside the first release and a no-op run of a one-rule Snakefile (the floor).

Run `python -m benchmarks.speed builds [PART ...]`.
"""

import argparse
import json
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np
import yaml

from benchmarks.release.install import (
    Installation,
    add_environment_option,
    first_release,
    working_tree_alone,
)
from benchmarks.speed import workloads
from benchmarks.speed.harness import Cost, Row, cost, median, report

Measure = Callable[[], Cost]

NOISE = 0.03
"""Allowed on "no longer than the release", which equal code would otherwise miss half the time."""


@dataclass(frozen=True)
class Project:
    root: Path
    installation: Installation

    def run(self, program: str, *words: str) -> Cost:
        path = self.installation.python.with_name(program)
        return cost(path, *words, cwd=self.root, env=self.installation.environment())

    def build(self) -> Cost:
        return self.run("snakemake", "--cores", "2")

    def build_cold(self) -> Cost:
        for made in (".snakemake", "results"):
            shutil.rmtree(self.root / made, ignore_errors=True)
        return self.build()


def edit_caption(project: Project) -> Cost:
    caption = uuid4().hex
    workloads.paper(project.root, caption)
    spent = project.build()
    if caption not in (project.root / "results/paper/scores-tree.tex").read_text():
        sys.exit("The new caption did not reach the table.")
    return spent


def build_scores(project: Project, expected: workloads.Cells) -> Cost:
    """A cold build, each of whose cells must be the one that numpy gives."""
    spent = project.build_cold()
    found = json.loads((project.root / "results/paper/main.json").read_text())["estimates"]
    cells = sorted((_place(row), row["value"]) for row in found if row["task"] != "average")
    places = sorted(expected)
    np.testing.assert_equal([place for place, _ in cells], places)
    values = [value for _, value in cells]
    np.testing.assert_allclose(values, [expected[place] for place in places], rtol=1e-12)
    return spent


def _place(row: dict[str, Any]) -> tuple[str, ...]:
    # The release's JSON has no `factors`.
    return tuple(filter(None, (row["system"], row.get("factors", {}).get("size"), row["task"])))


def cold_build(project: Project, write: Callable[..., workloads.Cells], *sizes: Any) -> Measure:
    return partial(build_scores, project, write(project.root, *sizes))


def init(project: Project) -> Cost:
    """`truedigits init` on a sweep's results alone. It must find what to tune."""
    for made in ("config", "profiles"):
        shutil.rmtree(project.root / made, ignore_errors=True)
    (project.root / "Snakefile").unlink(missing_ok=True)
    spent = project.run("truedigits", "init", "--yes", "outputs")
    (table,) = yaml.safe_load((project.root / "config/config.yaml").read_text())["tables"].values()
    if sorted(table["tune"]["over"]) != ["lr", "wd"]:
        sys.exit(f"`init` tunes {table['tune']}.")
    return spent


def in_turns(measures: list[Measure], rounds: int, clock: str = "seconds") -> list[float]:
    """Each measure's median time. A machine's speed drifts, so the order flips every round."""
    seconds: list[list[float]] = [[] for _ in measures]
    turns = list(zip(measures, seconds, strict=True))
    for _ in range(rounds):
        for measure, taken in turns:
            taken.append(getattr(measure(), clock))
        turns.reverse()
    return [statistics.median(taken) for taken in seconds]


def ratio(work: str, seconds: float, name: str, peer: float, most: float, noise: float = 0) -> Row:
    target = f"≤ {most:.3g}" + (f", + {noise} for noise" if noise else "")
    cells = f"{seconds:.2f} s", f"{name}, {peer:.2f} s", f"{seconds / peer:.3f}", target
    return work, *cells, seconds / peer <= most + noise


def growth(work: str, tenth: Cost, whole: Cost) -> Iterator[Row]:
    yield ratio(f"{work}: time", whole.seconds, "a tenth of it", tenth.seconds, 10)
    times = whole.megabytes / tenth.megabytes
    cells = f"{whole.megabytes:.0f} MB", f"a tenth of it, {tenth.megabytes:.0f} MB", f"{times:.2f}"
    yield f"{work}: memory", *cells, "≤ 10, under 4 GB", times <= 10 and whole.megabytes < 4000


@dataclass
class Bench:
    """What the parts share. Each thing is made when a part first needs it."""

    folder: Path
    environment: Path | None
    scale: float
    rounds: int | None

    @cached_property
    def ours(self) -> Installation:
        return working_tree_alone()

    @cached_property
    def release(self) -> Installation:
        return first_release(self.environment)

    @cached_property
    def floor(self) -> Project:
        project = Project(self.folder / "floor", self.ours)
        project.root.mkdir()
        rule = 'rule one:\n    output: "x"\n    shell: "touch {output}"\n'
        (project.root / "Snakefile").write_text(rule)
        project.build()
        return project

    @cached_property
    def papers(self) -> list[Project]:
        projects = self.projects("paper")
        for project in projects:
            workloads.paper(project.root)
            project.build()
        return projects

    @property
    def sides(self) -> dict[str, Installation]:
        return {"ours": self.ours, "release": self.release}

    def projects(self, name: str) -> list[Project]:
        """Ours and the release's, apart, since neither should see what the other has built."""
        return [Project(self.folder / side / name, each) for side, each in self.sides.items()]

    def scaled(self, size: int) -> int:
        return max(2, round(size * self.scale))

    def build_once(self, seeds: int, items: int, suffix: str) -> Cost:
        with TemporaryDirectory(dir=self.folder) as root:
            project = Project(Path(root), self.ours)
            return cold_build(project, workloads.item_scores, seeds, items, suffix)()

    def compare(
        self,
        work: str,
        measures: list[Measure],
        *,
        rounds: int,
        releases: float,
        floors: float,
        noise: float = 0,
    ) -> Iterator[Row]:
        """Our measure may take `releases` times the release's, and `floors` times the floor."""
        ours, release, floor = in_turns([*measures, self.floor.build], self.rounds or rounds)
        yield ratio(work, ours, "first release", release, releases, noise)
        yield ratio(work, ours, "floor", floor, floors)

    def share(
        self, work: str, write: Callable[..., list[float]], size: int, *, most: float
    ) -> Iterator[Row]:
        """A cold build may take this share of the release's CPU time."""
        projects = self.projects(write.__name__)
        builds = [cold_build(each, write, self.scaled(size)) for each in projects]
        ours, release = in_turns(builds, self.rounds or 1, "cpu_seconds")
        yield ratio(f"CPU of {work}", ours, "first release", release, most)


def idle(bench: Bench) -> Iterator[Row]:
    builds = [project.build for project in bench.papers]
    return bench.compare("Nothing changed", builds, rounds=15, releases=1, floors=1.5, noise=NOISE)


def caption(bench: Bench) -> Iterator[Row]:
    edits = [partial(edit_caption, project) for project in bench.papers]
    return bench.compare("A caption changed", edits, rounds=15, releases=1, floors=2.5, noise=NOISE)


def cold(bench: Bench) -> Iterator[Row]:
    builds = [project.build_cold for project in bench.papers]
    return bench.compare("Cold: 200 files, 8 tables", builds, rounds=5, releases=1, floors=8)


def many_tables(bench: Bench) -> Iterator[Row]:
    builds = [
        cold_build(Project(bench.folder / side / f"tables{n}", each), workloads.small_tables, n)
        for side, each in bench.sides.items()
        for n in (bench.scaled(30), 1)
    ]
    many, one, released_many, released_one = in_turns(builds, bench.rounds or 1, "cpu_seconds")
    yield ratio("CPU of 30 small tables", many, "one table", one, 6)
    *cells, _target, _met = ratio(
        "The same, first release", released_many, "one table", released_one, 6
    )
    yield *cells, "", None


def large_leaderboard(bench: Bench) -> Iterator[Row]:
    return bench.share("300 systems × 60 tasks", workloads.leaderboard, 300, most=1 / 5)


def auc(bench: Bench) -> Iterator[Row]:
    return bench.share("AUC bootstrap, 50,000 items", workloads.auc, 50_000, most=1 / 3)


def sweep(bench: Bench) -> Iterator[Row]:
    sizes = [bench.scaled(10_000), bench.scaled(1000)]
    projects = [Project(bench.folder / f"sweep{size}", bench.ours) for size in sizes]
    builds = [cold_build(each, workloads.sweep, n) for each, n in zip(projects, sizes, strict=True)]
    # `init` comes second, since it replaces the config.
    parts = {"a tuned table": builds, "`init`": [partial(init, each) for each in projects]}
    for work, measures in parts.items():
        whole, tenth, floor = in_turns([*measures, bench.floor.build], bench.rounds or 3)
        yield ratio(f"10,000 runs: {work}", whole, "floor", floor, 25)
        yield ratio(f"10,000 runs: {work}", whole, "a tenth of it", tenth, 10)


def ten_million_rows(bench: Bench) -> Iterator[Row]:
    sizes = 10, bench.scaled(100_000), "parquet"
    builds = [cold_build(each, workloads.item_scores, *sizes) for each in bench.projects("rows")]
    return bench.compare(
        "Cold: 10M rows of Parquet", builds, rounds=5, releases=1, floors=10, noise=NOISE
    )


def fifty_million_rows(bench: Bench) -> Iterator[Row]:
    sizes = (bench.build_once(10, bench.scaled(items), "parquet") for items in (50_000, 500_000))
    return growth("50M rows", *sizes)


def many_files(bench: Bench) -> Iterator[Row]:
    sizes = (bench.build_once(bench.scaled(seeds), 200, "csv") for seeds in (100, 1000))
    return growth("10,000 files", *sizes)


def light_commands(bench: Bench) -> Iterator[Row]:
    def seconds(*command: str | Path) -> float:
        measure = partial(cost, *command, env=bench.ours.environment())
        return median(measure, bench.rounds or 9).seconds

    pandas = seconds(bench.ours.python, "-c", "import pandas")
    for words in (["--help"], ["digits", "52.34%", "--n", "3000"]):
        ours = seconds(bench.ours.python.with_name("truedigits"), *words)
        yield ratio(f"`truedigits {words[0]}`", ours, "`import pandas`", pandas, 0.5)


PARTS = {
    "idle": idle,
    "caption": caption,
    "cold": cold,
    "tables": many_tables,
    "systems": large_leaderboard,
    "auc": auc,
    "sweep": sweep,
    "10m": ten_million_rows,
    "50m": fifty_million_rows,
    "files": many_files,
    "commands": light_commands,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed builds", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    add_environment_option(parser)
    parser.add_argument("--rounds", type=int, help="timed runs of each side (default: 1 to 15)")
    parser.add_argument("--scale", type=float, default=1, help="shrink the generated inputs")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}. The parts are {', '.join(PARTS)}.")
    if args.scale != 1:
        print(f"Generated inputs have {args.scale} times the size that their rows name.\n")
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args.environment, args.scale, args.rounds)
        rows = (row for name in dict.fromkeys(args.parts or PARTS) for row in PARTS[name](bench))
        return report(["Work", "Ours", "Peer", "Ratio", "Target"], rows)


if __name__ == "__main__":
    sys.exit(main())
