"""The two installations that are compared: the first release and the working tree."""

import argparse
import os
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "9d3ff79"
ROOT = Path(__file__).resolve().parents[2]
_PINNED = ["--constraint", "constraints.txt"]


@dataclass(frozen=True)
class Installation:
    python: Path
    source: Path | None = None
    """A folder to import truedigits from, in place of the environment's own copy."""

    def command(self, module: str, *words: str) -> list[str]:
        return [str(self.python), "-P", "-m", module, *words]

    def environment(self) -> dict[str, str]:
        variables = dict(os.environ)
        # It would make the release import the working tree.
        variables.pop("PYTHONPATH", None)
        # pip compiled the release, so this would slow only the working tree.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        variables["PATH"] = os.pathsep.join([str(self.python.parent), os.environ["PATH"]])
        return variables | ({"PYTHONPATH": str(self.source)} if self.source else {})


WORKING_TREE = Installation(Path(sys.executable), ROOT / "src")


def add_environment_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--environment",
        type=Path,
        metavar="FOLDER",
        help="a virtual environment that has the first release (default: make .venv-release)",
    )


def export(folder: Path, *paths: str) -> None:
    """Write the first release's files, or only those under `paths`, into `folder`."""
    archive = subprocess.run(["git", "archive", COMMIT, *paths], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"This needs a clone whose history holds commit {COMMIT}.")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)


def installed(name: str, words: list[str], stamp: str = "", cwd: Path = ROOT) -> Installation:
    """The environment `.venv-<name>` with `pip install WORDS`. It is made once for each `stamp`."""
    folder = ROOT / f".venv-{name}"
    made, done = Installation(folder / "bin" / "python"), folder / f"has-{stamp or name}"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = made.command("pip", "install", "--quiet", *words)
        subprocess.run(pip, cwd=cwd, env=made.environment(), check=True)
        done.touch()
    return made


def first_release(environment: Path | None = None) -> Installation:
    """The release in `environment`, or else in `.venv-release`, which the first call makes."""
    with TemporaryDirectory() as folder:
        export(source := Path(folder))
        if environment:
            release = Installation(environment.absolute() / "bin" / "python")
        else:
            release = installed("release", [*_PINNED, ".[all]"], COMMIT, source)
        _require_released_code(release, source)
    return release


def working_tree_alone() -> Installation:
    """The working tree in `.venv-bench`, without the test packages, which slow Snakemake too."""
    pins = zlib.crc32((ROOT / "constraints.txt").read_bytes())
    return installed("bench", [*_PINNED, "--editable", ".[all]"], f"{pins:x}")


def _require_released_code(release: Installation, source: Path) -> None:
    """An environment that held the working tree would agree with it in everything."""
    if not release.python.exists():
        sys.exit(f"There is no {release.python}.")
    where = [release.python, "-P", "-c", "import truedigits; print(*truedigits.__path__)"]
    found = subprocess.run(where, env=release.environment(), capture_output=True, text=True)
    expected = _modules(source / "src" / "truedigits")
    if found.returncode or _modules(Path(found.stdout.strip())) != expected:
        sys.exit(f"{release.python} does not import the truedigits of commit {COMMIT}.")


def _modules(package: Path) -> dict[Path, bytes]:
    return {path.relative_to(package): path.read_bytes() for path in package.rglob("*.py")}
