"""Do the published files still follow from the inputs?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from truedigits.codec import from_json
from truedigits.errors import InputError, Problem, refusal
from truedigits.formats import printed_suffixes
from truedigits.pipeline.files import Digests, digest, read_archive, read_or_none
from truedigits.pipeline.lock import LOCK_FILE, Lock, read_lock, versions
from truedigits.pipeline.plan import plan
from truedigits.pipeline.project import Project
from truedigits.pipeline.publishing import MANIFEST, UNFINISHED, Manifest
from truedigits.pipeline.run import run

_REBUILD = "If that is intended, run `truedigits build`."


@dataclass(frozen=True)
class Verification:
    n_inputs: int
    n_outputs: int
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]


def rebuild(project: Project) -> dict[str, bytes]:
    """What a build from nothing would publish. The project's folder is only read."""
    with TemporaryDirectory(prefix="truedigits-") as folder:
        *jobs, _publish = plan(project, Digests(project.root), folder)
        for job in jobs:
            run(job, project.root)
        return read_archive(Path(jobs[-1].output))


def verify(project: Project) -> Verification:
    output = project.config.output
    if (project.output / UNFINISHED).exists():
        message = (
            "the last build was cut off while it published, so old and new files may be mixed."
        )
        raise refusal(message, "Run `truedigits build`.", file=output)
    if (locked := read_lock(project.output, output)) is None:
        raise refusal(f"has no {LOCK_FILE}.", "Run `truedigits build` first.", file=output)
    problems = list(_edited(project, locked))
    warnings = [
        f"{name} is {now} here, and was {locked.versions[name]} in the published build."
        for name, now in versions().items()
        if locked.versions.get(name, now) != now
    ]
    try:
        files = rebuild(project)
    except InputError as error:
        recorded = Digests(project.root).changed({**locked.inputs, **locked.config})
        problems += [Problem("differs from the lock.", _REBUILD, name) for name in recorded]
        problems += error.problems
    else:
        fresh = from_json(Lock, files[LOCK_FILE].decode())
        problems += [*_inputs(locked, fresh), *_printed(project, locked, files)]
        # Full-precision JSON and figures may differ in their last bits between library versions.
        unprinted = [name for name in fresh.outputs if not name.endswith(printed_suffixes())]
        if not problems and (
            other := [n for n in unprinted if fresh.outputs[n] != locked.outputs.get(n)]
        ):
            warnings.append(f"{', '.join(other)} would not be rebuilt byte for byte.")
    return Verification(len(locked.inputs), len(locked.outputs), tuple(problems), tuple(warnings))


def _edited(project: Project, locked: Lock) -> Iterator[Problem]:
    for name, recorded in locked.outputs.items():
        content = read_or_none(project.output / name)
        if content is None or digest(content) != recorded:
            state = "is missing" if content is None else "was edited after the build"
            remedy = "Make the change in the config instead, and run `truedigits build`."
            if content and digest(content.replace(b"\r\n", b"\n")) == recorded:
                state = "has had its line endings changed"
                remedy = "If git did that, put `* -text` in .gitattributes, and check out again."
            yield Problem(f"{state}.", remedy, f"{project.config.output}/{name}")


def _inputs(locked: Lock, fresh: Lock) -> Iterator[Problem]:
    for part in ("config", "standard", "templates", "inputs"):
        before, now = getattr(locked, part), getattr(fresh, part)
        for name in sorted(before.keys() | now.keys()):
            # A shipped standard changes with our own version, which only gets a warning.
            if before.get(name) != now.get(name) and not name.startswith("truedigits:"):
                state = (
                    "is new" if name not in before else "has changed" if name in now else "is gone"
                )
                yield Problem(f"{state} since the published build.", _REBUILD, name)


def _printed(project: Project, locked: Lock, files: Mapping[str, bytes]) -> Iterator[Problem]:
    manifest = from_json(Manifest, files[MANIFEST].decode())
    expected = {name: document.text.encode() for name, document in manifest.documents.items()}
    for name in sorted({*files, *locked.outputs}):
        if name.endswith(printed_suffixes()):
            expected[f"{project.config.output}/{name}"] = files.get(name, b"")
    for name, content in expected.items():
        if (present := read_or_none(project.root / name) or b"") != content:
            old, new = (each.decode(errors="replace").splitlines() for each in (present, content))
            changes = (
                line for line in islice(unified_diff(old, new, n=0), 2, None) if line[0] in "+-"
            )
            details = tuple(line[:200] for line in islice(changes, 6))
            yield Problem("differs from a fresh build (+).", _REBUILD, name, details=details)
