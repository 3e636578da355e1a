"""Running one command in a project, and keeping its outcome."""

import hashlib
import json
import re
import subprocess
import zipfile
from contextlib import chdir
from pathlib import Path
from tempfile import NamedTemporaryFile

from benchmarks.release.differences import Outcome
from benchmarks.release.install import COMMIT, Installation

_SCRATCH = {".snakemake", ".build", "__pycache__"}
_PROGRESS = re.compile(r"^(?!error: | ).* \.\.\.\n", re.MULTILINE)
_HEADER = ".outcome"


def run(installation: Installation, words: list[str], root: Path) -> Outcome:
    """The outcome of `truedigits WORDS` in `root`."""
    before = _files(root)
    # One core keeps the errors of several jobs in one order.
    flags = ["--cores", "1"] if words[0] == "build" else []
    done = subprocess.run(
        installation.command("truedigits", *words, *flags),
        cwd=root,
        env=installation.environment(),
        capture_output=True,
        encoding="utf-8",
    )
    # A build's progress lines repeat Snakemake's log, and depend on how long a job takes.
    stderr = _PROGRESS.sub("", done.stderr) if flags else done.stderr
    printed = {"stdout": done.stdout, "stderr": stderr}
    return Outcome(
        done.returncode,
        {stream: text.replace(str(root), "<project>") for stream, text in printed.items()},
        {name: content for name, content in _files(root).items() if before.get(name) != content},
    )


def build_directly(root: Path) -> Outcome:
    """The outcome of the stages in this process, as `verify` runs them. It prints no summary."""
    from truedigits.errors import InputError
    from truedigits.pipeline.project import load_project
    from truedigits.pipeline.verification import rebuild

    try:
        with chdir(root):
            project = load_project(root)
            files = rebuild(project)
    except InputError as error:
        return Outcome(1, {"stdout": "", "stderr": f"{error}\n"}, {})
    folder = project.config.output
    published = {f"{folder}/{name}": files[name] for name in files if not name.startswith(".")}
    return Outcome(0, {"stdout": "", "stderr": ""}, published)


def fingerprint(words: list[str], root: Path) -> str:
    """A name for the release's outcome, which changes with the command and with any input."""
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in _files(root).items()}
    return hashlib.sha256(json.dumps([COMMIT, words, digests]).encode()).hexdigest()[:16]


def store(outcome: Outcome, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Another run may be reading the same folder.
    with NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(_HEADER, json.dumps([outcome.exit_code, outcome.printed]))
            for name, content in outcome.files.items():
                archive.writestr(name, content)
        draft.flush()
        Path(draft.name).replace(path)


def load(path: Path) -> Outcome:
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    exit_code, printed = json.loads(files.pop(_HEADER))
    return Outcome(exit_code, printed, files)


def _files(root: Path) -> dict[str, bytes]:
    paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return {p.as_posix(): (root / p).read_bytes() for p in paths if _SCRATCH.isdisjoint(p.parts)}
