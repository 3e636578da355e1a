"""A build's results and claims, from a folder or a git revision."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from posixpath import normpath
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from truedigits.config.document import as_path
from truedigits.errors import refusal, unknown_format
from truedigits.formats import MARK
from truedigits.pipeline.aside import rebuild
from truedigits.pipeline.changes import Change
from truedigits.pipeline.claims import stated_claims
from truedigits.pipeline.files import Digests
from truedigits.pipeline.lock import read_lock
from truedigits.pipeline.project import CONFIG_FILES, has_config, load_project
from truedigits.pipeline.result import FORMAT_VERSION, Record

_FACE_OF_RANK = {"best": ("bold", "**"), "tied": ("bold", "**"), "second": ("underline", "<ins>")}


@dataclass(frozen=True)
class Build:
    results: dict[str, Record]
    claims: dict[str, str] | None
    """None where the build does not say which it tested."""


def results_in(files: Mapping[str, bytes]) -> dict[str, Record]:
    """The result JSONs among a folder's files, by table."""
    found = {}
    for name, content in files.items():
        try:
            data = json.loads(content) if name.endswith(".json") else None
        except ValueError:
            if MARK.encode() in content:
                remedy = "Restore it from version control, or build again."
                raise refusal("is damaged, perhaps by a merge.", remedy, file=name) from None
            continue
        if (
            isinstance(data, dict)
            and {"version", "table", "estimates", "comparisons"} <= data.keys()
        ):
            if data["version"] != FORMAT_VERSION:
                raise unknown_format(data["version"], name)
            if name == f"{data['table']}.json":
                found[data["table"]] = _with_faces(data, files.get(f"{data['table']}.md"))
    return found


def _with_faces(result: Record, markdown: bytes | None) -> Record:
    """The first release recorded no marks. It set them by rank, if its table has any."""
    if markdown is not None:
        for row in (row for row in result["estimates"] if "marks" not in row):
            face, markup = _FACE_OF_RANK.get(row.get("rank"), (None, ""))
            value = (row.get("text") or "").partition(" ")[0]
            row["marks"] = [face] if face and (markup + value).encode() in markdown else []
    return result


def changed_claims(before: Build, after: Build) -> Iterator[Change]:
    """A claim that fails stops the build, so these were added, dropped or restated."""
    if before.claims is not None and after.claims is not None:
        for name in {**before.claims, **after.claims}:
            if (old := before.claims.get(name)) != (new := after.claims.get(name)):
                yield Change("", name, "claim", old, new, "claim")


def build_of(reference: str, root: Path) -> Build:
    """`reference` is an output folder, a project's folder, or a revision of the project `root`."""
    if (root / reference).is_dir():
        if found := _published(root / reference):
            return found
        remedy = "Name an output folder or a project's root, after a build."
        raise refusal("holds no results of truedigits.", remedy, file=reference)
    with TemporaryDirectory(prefix="truedigits-") as folder:
        ZipFile(BytesIO(_archive(reference, root))).extractall(folder)
        if not has_config(Path(folder)):
            raise refusal(f"the revision `{reference}` has no {CONFIG_FILES[-1]} in this folder.")
        project = load_project(Path(folder))
        if not _is_outside(project.config.output) and (found := _published(Path(folder))):
            return found
        # Where outputs are not committed, the revision's raw files and config give them again.
        patterns = (text for each in project.requests.values() for text in each.source.files)
        if outside := next(filter(_is_outside, patterns), None):
            raise refusal(
                f"the revision `{reference}` holds neither its results nor the files `{outside}`.",
                "Compare with a copy of the output folder that was made at that time.",
            )
        return Build(results_in(rebuild(project)), stated_claims(project.config))


def _is_outside(path: str) -> bool:
    """What lies beyond the project's folder is today's, and no part of a revision."""
    return normpath(as_path(path)).split("/")[0] in ("", "..")


def _published(folder: Path) -> Build | None:
    project = load_project(folder) if has_config(folder) else None
    output = project.output if project else folder
    paths = sorted(path for end in ("*.json", "*.md") for path in output.glob(end))
    if not (results := results_in({p.name: p.read_bytes() for p in paths if p.is_file()})):
        return None
    lock = read_lock(output, output.name)
    claims = lock.claims if lock else None
    # The first release's lock has no claims, but vouches for the config that states them.
    if claims is None and project and lock:
        is_same = not Digests(folder).changed_beyond_line_ends(lock.config)
        claims = stated_claims(project.config) if is_same else None
    return Build(results, claims)


def _archive(revision: str, root: Path) -> bytes:
    command = ["git", "archive", "--format=zip", "-0", "--end-of-options", revision]
    try:
        return subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    except (FileNotFoundError, subprocess.CalledProcessError):
        message = f"`{revision}` is neither a folder nor a git revision of this project."
        raise refusal(message, "Name an output folder, or a revision such as `HEAD~1`.") from None
